/* One recursive-descent parser for both versions. It yields a top-level statement at a time, so
 * that a long file's tree is never whole. */
#ifndef QV_QASM_PARSER_H
#define QV_QASM_PARSER_H

#include "syntax/ast.h"
#include "syntax/lexer.h"

typedef struct qv_qasm_parser {
  qv_qasm_unit *unit;
  qv_qasm_lexer lexer;
  qv_qasm_token token;
  qv_qasm_place previous_end;
  int version;
} qv_qasm_parser;

/* Reads the version line. Without one it takes `version`, or infers it if that is 0. */
qv_qasm_parser qv_qasm_parser_start(qv_qasm_unit *unit, const qv_qasm_source *source, int version);

/* The tree is in the unit's syntax arena. */
qv_qasm_statement *qv_qasm_parse_statement(qv_qasm_parser *parser);

/* The rest is shared between the parser's files. */
void qv_qasm_advance(qv_qasm_parser *parser);
bool qv_qasm_accept(qv_qasm_parser *parser, qv_qasm_token_kind kind);
void qv_qasm_expect(qv_qasm_parser *parser, qv_qasm_token_kind kind, const char *what);
_Noreturn void qv_qasm_fail_expecting(qv_qasm_parser *parser, const char *what);
qv_qasm_name *qv_qasm_expect_name(qv_qasm_parser *parser, const char *what);
/* What the current token is in this version. */
qv_qasm_keyword qv_qasm_current_keyword(const qv_qasm_parser *parser);
bool qv_qasm_accept_keyword(qv_qasm_parser *parser, qv_qasm_keyword keyword);

qv_qasm_expression *qv_qasm_new_expression(qv_qasm_parser *parser, qv_qasm_expression_kind kind);
qv_qasm_list qv_qasm_parse_list(qv_qasm_parser *parser,
                                qv_qasm_expression *(*parse_item)(qv_qasm_parser *),
                                qv_qasm_token_kind closer);
qv_qasm_expression *qv_qasm_parse_expression(qv_qasm_parser *parser);
/* A primary expression with its indices. */
qv_qasm_expression *qv_qasm_parse_postfix(qv_qasm_parser *parser);
qv_qasm_expression *qv_qasm_parse_qubit_operand(qv_qasm_parser *parser);
qv_qasm_expression *qv_qasm_parse_index(qv_qasm_parser *parser);
/* What may follow '=': an expression, a measurement or a list in braces. */
qv_qasm_expression *qv_qasm_parse_initializer(qv_qasm_parser *parser);
/* "[expression]", or NULL if there is none. */
qv_qasm_expression *qv_qasm_parse_designator(qv_qasm_parser *parser);

bool qv_qasm_is_type_keyword(qv_qasm_keyword keyword);
qv_qasm_type_syntax *qv_qasm_parse_type(qv_qasm_parser *parser);
/* False if the current token starts no declaration or definition. */
bool qv_qasm_parse_declaration(qv_qasm_parser *parser, qv_qasm_statement *statement);
/* "{ statements }", as a list. */
qv_qasm_statement *qv_qasm_parse_block(qv_qasm_parser *parser);

#endif
