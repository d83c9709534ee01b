/* The parts of qv_pauli_sum_parse: tokens, the algebra of sums, and the grammar that joins them. */
#ifndef QV_PAULI_READER_H
#define QV_PAULI_READER_H

#include "base/arena.h"
#include "qvmap/observable.h"

#include <complex.h>
#include <locale.h>

typedef enum qv_pauli_token_kind {
  QV_PAULI_END,
  QV_PAULI_NEWLINE,
  QV_PAULI_NUMBER,    /* 0.5, 2j */
  QV_PAULI_OPERATOR,  /* Z3, Z(3) */
  QV_PAULI_LABEL,     /* IZX */
  QV_PAULI_SPARSE_OP, /* SparsePauliOp */
  QV_PAULI_COEFFS,    /* coeffs= */
  QV_PAULI_PLUS,
  QV_PAULI_MINUS,
  QV_PAULI_TIMES,
  QV_PAULI_DIVIDE,
  QV_PAULI_COMMA,
  QV_PAULI_OPEN,
  QV_PAULI_CLOSE,
  QV_PAULI_QUOTE,
} qv_pauli_token_kind;

typedef struct qv_pauli_token {
  qv_pauli_token_kind kind;
  const char *start, *end;
  double complex number; /* or the number of an operator's qubit */
  char letter;
} qv_pauli_token;

typedef struct qv_pauli_reader {
  const char *text, *end, *file;
  uint32_t qubit_count;
  /* With physical qubits, each one's number above its index, ascending. */
  const uint64_t *numbered;
  locale_t c_locale;
  qv_arena arena; /* any failure leaves by its jump */
  qv_status status;
  qv_pauli_token token;
  const char *first_line, *line; /* their first tokens */
  size_t depth;                  /* of brackets, in which a line's end is a blank */
  size_t budget;                 /* the terms and factors that multiplying sums may still make */
} qv_pauli_reader;

_Noreturn void qv_pauli_fail(qv_pauli_reader *reader, const char *at, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* The first token from `at` on. */
qv_pauli_token qv_pauli_scan(qv_pauli_reader *reader, const char *at);

typedef struct qv_pauli_factor {
  qv_pauli pauli;
  struct qv_pauli_factor *next;
} qv_pauli_factor;

/* Its factors are as written: in any order, and maybe several on a qubit. */
typedef struct qv_pauli_term {
  double complex coefficient;
  qv_pauli_factor *first, *last;
  const char *at;
  struct qv_pauli_term *next;
} qv_pauli_term;

/* Never empty. Adding and multiplying use their arguments up. */
typedef struct qv_pauli_terms {
  qv_pauli_term *first, *last;
} qv_pauli_terms;

qv_pauli_terms qv_pauli_constant(qv_pauli_reader *reader, double complex value, const char *at);
bool qv_pauli_is_constant(qv_pauli_terms terms);
/* Multiplies a term by `letter`, which may be 'I', on the qubit that the text calls `number`. */
void qv_pauli_apply(qv_pauli_reader *reader, qv_pauli_term *term, char letter, uint64_t number,
                    const char *at);
qv_pauli_terms qv_pauli_add(qv_pauli_terms a, qv_pauli_terms b);
qv_pauli_terms qv_pauli_multiply(qv_pauli_reader *reader, qv_pauli_terms a, qv_pauli_terms b);

/* One term for each distinct word, in order of first appearance. Its lists are in `arena`. */
qv_observable qv_pauli_collect(qv_pauli_reader *reader, qv_pauli_terms terms, qv_arena *arena);

qv_pauli_terms qv_pauli_parse(qv_pauli_reader *reader);

#endif
