/* Text in, a token at a time out. */
#ifndef QV_QASM_LEXER_H
#define QV_QASM_LEXER_H

#include "support/source.h"
#include "syntax/token.h"

typedef struct qv_qasm_lexer {
  qv_qasm_unit *unit;
  const char *at;
  const char *end;
  qv_qasm_place place; /* of `at` */
} qv_qasm_lexer;

qv_qasm_lexer qv_qasm_lexer_start(qv_qasm_unit *unit, const qv_qasm_source *source);
void qv_qasm_lexer_next(qv_qasm_lexer *lexer, qv_qasm_token *out_token);

/* These skip text in some other grammar: a pragma's, and a calibration's after its '{'. */
void qv_qasm_lexer_skip_line(qv_qasm_lexer *lexer);
void qv_qasm_lexer_skip_braces(qv_qasm_lexer *lexer, qv_qasm_place opening);

/* Between lexer.c and number.c. */
void qv_qasm_lexer_advance(qv_qasm_lexer *lexer, size_t bytes);
size_t qv_qasm_lexer_name_length(const qv_qasm_lexer *lexer, const char *from);
void qv_qasm_lexer_number(qv_qasm_lexer *lexer, qv_qasm_token *out_token);

/* The byte `offset` ahead, or 0 past the end. */
static inline char qv_qasm_lexer_peek(const qv_qasm_lexer *lexer, size_t offset) {
  if (offset >= (size_t)(lexer->end - lexer->at)) return 0;
  return lexer->at[offset];
}

static inline bool qv_qasm_is_digit(char c) { return c >= '0' && c <= '9'; }

#endif
