/* The parser's cursor, and the version of a file. */
#include "syntax/parser.h"

#include "support/report.h"

#include <string.h>
#include <strings.h>

enum { LONGEST_QUOTE = 60 };

void qv_qasm_advance(qv_qasm_parser *parser) {
  parser->previous_end = parser->lexer.place;
  qv_qasm_lexer_next(&parser->lexer, &parser->token);
}

bool qv_qasm_accept(qv_qasm_parser *parser, qv_qasm_token_kind kind) {
  if (parser->token.kind != kind) return false;
  qv_qasm_advance(parser);
  return true;
}

void qv_qasm_fail_expecting(qv_qasm_parser *parser, const char *what) {
  const qv_qasm_token *token = &parser->token;
  if (token->kind == TOKEN_END)
    qv_qasm_fail(parser->unit, parser->previous_end, "expected %s, but the file ends", what);
  size_t length = token->length;
  if (length > LONGEST_QUOTE)
    for (length = LONGEST_QUOTE; length > 0 && (token->text[length] & 0xC0) == 0x80;) length--;
  qv_qasm_fail(parser->unit, token->place, "expected %s, found '%.*s'", what, (int)length,
               token->text);
}

void qv_qasm_expect(qv_qasm_parser *parser, qv_qasm_token_kind kind, const char *what) {
  if (qv_qasm_accept(parser, kind)) return;
  /* The fault is on the line that lacks its end, not on the next one. */
  if (kind == TOKEN_SEMICOLON && parser->token.place.line > parser->previous_end.line)
    qv_qasm_fail(parser->unit, parser->previous_end, "expected ';' at the end of the statement");
  qv_qasm_fail_expecting(parser, what);
}

qv_qasm_keyword qv_qasm_current_keyword(const qv_qasm_parser *parser) {
  if (parser->token.kind != TOKEN_NAME) return KEYWORD_NONE;
  qv_qasm_keyword keyword = (qv_qasm_keyword)parser->token.name->keyword;
  return parser->version == 2 && qv_qasm_keyword_needs_version_3(keyword) ? KEYWORD_NONE : keyword;
}

bool qv_qasm_accept_keyword(qv_qasm_parser *parser, qv_qasm_keyword keyword) {
  if (qv_qasm_current_keyword(parser) != keyword) return false;
  qv_qasm_advance(parser);
  return true;
}

qv_qasm_name *qv_qasm_expect_name(qv_qasm_parser *parser, const char *what) {
  qv_qasm_name *name = parser->token.name;
  if (qv_qasm_current_keyword(parser) != KEYWORD_NONE)
    qv_qasm_fail(parser->unit, parser->token.place, "expected %s, but '%s' is a reserved word",
                 what, name->text);
  qv_qasm_expect(parser, TOKEN_NAME, what);
  return name;
}

static bool token_is(const qv_qasm_token *token, const char *text) {
  return token->length == strlen(text) && strncasecmp(token->text, text, token->length) == 0;
}

static bool shows_version_3(const qv_qasm_token *token, const qv_qasm_token *previous) {
  if (token->kind == TOKEN_ASSIGN || token->kind == TOKEN_AT || token->kind == TOKEN_HASH ||
      token->kind == TOKEN_COLON || token->kind == TOKEN_PHYSICAL_QUBIT ||
      token->kind == TOKEN_DURATION)
    return true;
  if (token->kind == TOKEN_STRING)
    return token_is(token, "\"stdgates.inc\"") || token_is(token, "'stdgates.inc'");
  /* Elsewhere than at a statement's start, the word may be a register of version 2. Qiskit writes
   * delay as a gate there. */
  bool starts = previous->kind == TOKEN_SEMICOLON || previous->kind == TOKEN_LEFT_BRACE ||
                previous->kind == TOKEN_RIGHT_BRACE;
  return starts && token->kind == TOKEN_NAME &&
         qv_qasm_keyword_needs_version_3(token->name->keyword) &&
         token->name->keyword != KEYWORD_DELAY;
}

/* Version 2 if the text has a sign of it and none of version 3. */
static int infer_version(const qv_qasm_parser *parser) {
  qv_qasm_lexer lexer = parser->lexer;
  qv_qasm_token previous = {.kind = TOKEN_SEMICOLON};
  bool shows_version_2 = false;
  for (qv_qasm_token token = parser->token; token.kind != TOKEN_END;
       qv_qasm_lexer_next(&lexer, &token)) {
    if (shows_version_3(&token, &previous)) return 3;
    shows_version_2 |= token_is(&token, "qreg") || token_is(&token, "\"qelib1.inc\"");
    previous = token;
  }
  return shows_version_2 ? 2 : 3;
}

static int parse_version(qv_qasm_parser *parser) {
  qv_qasm_advance(parser);
  const qv_qasm_token *token = &parser->token;
  if (token->kind != TOKEN_INTEGER && token->kind != TOKEN_REAL)
    qv_qasm_fail_expecting(parser, "a version number");
  if (token->real < 2 || token->real >= 4)
    qv_qasm_fail(parser->unit, token->place, "OpenQASM %.*s is not supported; versions 2 and 3 are",
                 (int)token->length, token->text);
  int version = (int)token->real;
  qv_qasm_advance(parser);
  qv_qasm_expect(parser, TOKEN_SEMICOLON, "';'");
  return version;
}

qv_qasm_parser qv_qasm_parser_start(qv_qasm_unit *unit, const qv_qasm_source *source, int version) {
  qv_qasm_parser parser = {
      .unit = unit, .lexer = qv_qasm_lexer_start(unit, source), .version = version};
  qv_qasm_advance(&parser);
  if (token_is(&parser.token, "OPENQASM"))
    parser.version = parse_version(&parser);
  else if (version == 0)
    parser.version = infer_version(&parser);
  return parser;
}
