#include "syntax/lexer.h"

#include "support/report.h"
#include "support/unicode.h"

#include <stdio.h>
#include <string.h>

enum { DOS_END_OF_FILE = 0x1A };

qv_qasm_lexer qv_qasm_lexer_start(qv_qasm_unit *unit, const qv_qasm_source *source) {
  return (qv_qasm_lexer){unit, source->text, source->text + source->length, {source->index, 1, 1}};
}

void qv_qasm_lexer_advance(qv_qasm_lexer *lexer, size_t bytes) {
  /* In a local, since a store through `lexer` might change the text for all the compiler knows. */
  qv_qasm_place place = lexer->place;
  for (size_t i = 0; i < bytes; i++) {
    char c = lexer->at[i];
    if (c == '\n' || (c == '\r' && qv_qasm_lexer_peek(lexer, i + 1) != '\n')) {
      place.line++;
      place.column = 1;
    } else if ((c & 0xC0) != 0x80) {
      place.column++;
    }
  }
  lexer->place = place;
  lexer->at += bytes;
}

void qv_qasm_lexer_skip_line(qv_qasm_lexer *lexer) {
  while (lexer->at < lexer->end && *lexer->at != '\n' && *lexer->at != '\r')
    qv_qasm_lexer_advance(lexer, 1);
}

static void skip_block_comment(qv_qasm_lexer *lexer) {
  const char *close = memmem(lexer->at + 2, (size_t)(lexer->end - lexer->at - 2), "*/", 2);
  if (!close) qv_qasm_fail(lexer->unit, lexer->place, "this comment has no closing '*/'");
  qv_qasm_lexer_advance(lexer, (size_t)(close + 2 - lexer->at));
}

static void skip_blanks(qv_qasm_lexer *lexer) {
  while (lexer->at < lexer->end) {
    char c = *lexer->at;
    if (c == ' ' || (c >= '\t' && c <= '\r') || c == DOS_END_OF_FILE) {
      qv_qasm_lexer_advance(lexer, 1);
    } else if (c == '/' && qv_qasm_lexer_peek(lexer, 1) == '/') {
      qv_qasm_lexer_skip_line(lexer);
    } else if (c == '/' && qv_qasm_lexer_peek(lexer, 1) == '*') {
      skip_block_comment(lexer);
    } else {
      if (!(c & 0x80)) return;
      uint32_t code;
      size_t length = qv_qasm_decode_utf8(lexer->at, lexer->end, &code);
      if (length == 0 || !qv_qasm_is_wide_space(code)) return;
      qv_qasm_lexer_advance(lexer, length);
    }
  }
}

void qv_qasm_lexer_skip_braces(qv_qasm_lexer *lexer, qv_qasm_place opening) {
  for (size_t depth = 1; depth > 0; qv_qasm_lexer_advance(lexer, 1)) {
    skip_blanks(lexer);
    if (lexer->at == lexer->end) qv_qasm_fail(lexer->unit, opening, "this '{' has no closing '}'");
    if (*lexer->at == '{') depth++;
    if (*lexer->at == '}') depth--;
  }
}

size_t qv_qasm_lexer_name_length(const qv_qasm_lexer *lexer, const char *from) {
  const char *at = from;
  while (at < lexer->end) {
    char lower = (char)(*at | 0x20);
    if ((lower >= 'a' && lower <= 'z') || *at == '_' || qv_qasm_is_digit(*at)) {
      at++;
      continue;
    }
    if (!(*at & 0x80)) break;
    uint32_t code;
    size_t length = qv_qasm_decode_utf8(at, lexer->end, &code);
    if (length == 0 || !qv_qasm_is_wide_letter(code)) break;
    at += length;
  }
  return (size_t)(at - from);
}

static void lex_string(qv_qasm_lexer *lexer, qv_qasm_token *token) {
  size_t length = 1;
  for (char c; (c = qv_qasm_lexer_peek(lexer, length)) != *lexer->at; length++)
    if (c == 0 || c == '\n' || c == '\r')
      qv_qasm_fail(lexer->unit, lexer->place, "this string has no closing quote");
  token->kind = TOKEN_STRING;
  qv_qasm_lexer_advance(lexer, length + 1);
}

static void lex_physical_qubit(qv_qasm_lexer *lexer, qv_qasm_token *token) {
  qv_qasm_lexer_advance(lexer, 1);
  if (!qv_qasm_is_digit(qv_qasm_lexer_peek(lexer, 0)))
    qv_qasm_fail(lexer->unit, token->place, "expected a qubit's number after '$'");
  int64_t number = 0;
  for (; qv_qasm_is_digit(qv_qasm_lexer_peek(lexer, 0)); qv_qasm_lexer_advance(lexer, 1)) {
    number = 10 * number + (*lexer->at - '0');
    if (number > INT32_MAX)
      qv_qasm_fail(lexer->unit, token->place, "a physical qubit's number may be at most %d",
                   INT32_MAX);
  }
  /* Spelled anew, so that $07 and $7 are one name. */
  char text[16];
  (void)snprintf(text, sizeof text, "$%d", (int)number);
  token->kind = TOKEN_PHYSICAL_QUBIT;
  token->integer = number;
  token->name = qv_qasm_intern_string(lexer->unit, text);
}

static bool lex_punctuation(qv_qasm_lexer *lexer, qv_qasm_token *token) {
  static const qv_qasm_token_kind kinds[128] = {
      ['('] = TOKEN_LEFT_PAREN,   [')'] = TOKEN_RIGHT_PAREN,
      ['['] = TOKEN_LEFT_BRACKET, [']'] = TOKEN_RIGHT_BRACKET,
      ['{'] = TOKEN_LEFT_BRACE,   ['}'] = TOKEN_RIGHT_BRACE,
      [';'] = TOKEN_SEMICOLON,    [','] = TOKEN_COMMA,
      [':'] = TOKEN_COLON,        ['@'] = TOKEN_AT,
      ['#'] = TOKEN_HASH,         ['='] = TOKEN_ASSIGN,
  };
  unsigned char c = (unsigned char)*lexer->at;
  if (c == '-' && qv_qasm_lexer_peek(lexer, 1) == '>') {
    token->kind = TOKEN_ARROW;
    qv_qasm_lexer_advance(lexer, 2);
    return true;
  }
  if (c >= 128 || kinds[c] == TOKEN_END || (c == '=' && qv_qasm_lexer_peek(lexer, 1) == '='))
    return false;
  token->kind = kinds[c];
  qv_qasm_lexer_advance(lexer, 1);
  return true;
}

static bool has_compound_form(qv_qasm_operator op) {
  return (op >= OP_BIT_OR && op <= OP_BIT_AND) || (op >= OP_SHIFT_LEFT && op <= OP_POWER);
}

static bool lex_operator(qv_qasm_lexer *lexer, qv_qasm_token *token) {
  size_t longest = 0;
  for (qv_qasm_operator op = OP_NONE + 1; op < OP_COUNT; op++) {
    const char *spelling = qv_qasm_operator_spelling(op);
    size_t length = spelling[1] ? 2 : 1;
    if (spelling[0] != *lexer->at || length <= longest) continue;
    if (length == 2 && spelling[1] != qv_qasm_lexer_peek(lexer, 1)) continue;
    longest = length;
    token->op = op;
  }
  if (longest == 0) return false;
  bool assigns = has_compound_form(token->op) && qv_qasm_lexer_peek(lexer, longest) == '=';
  token->kind = assigns ? TOKEN_ASSIGN : TOKEN_OPERATOR;
  qv_qasm_lexer_advance(lexer, longest + assigns);
  return true;
}

static _Noreturn void fail_on_character(const qv_qasm_lexer *lexer) {
  uint32_t code;
  int length = (int)qv_qasm_decode_utf8(lexer->at, lexer->end, &code);
  if (length == 0)
    qv_qasm_fail(lexer->unit, lexer->place,
                 "the byte 0x%02X is not UTF-8; save the file as UTF-8 text", code);
  if (code < ' ' || (code >= 0x7F && code < 0xA0))
    qv_qasm_fail(lexer->unit, lexer->place,
                 "unexpected control character U+%04X; is this a text file?", code);
  char plain = qv_qasm_ascii_lookalike(code);
  if (plain)
    qv_qasm_fail(lexer->unit, lexer->place, "unexpected character '%.*s' (U+%04X); write '%c'",
                 length, lexer->at, code, plain);
  qv_qasm_fail(lexer->unit, lexer->place, "unexpected character '%.*s'", length, lexer->at);
}

static void lex_token(qv_qasm_lexer *lexer, qv_qasm_token *token) {
  char c = *lexer->at;
  if (qv_qasm_is_digit(c) || (c == '.' && qv_qasm_is_digit(qv_qasm_lexer_peek(lexer, 1)))) {
    qv_qasm_lexer_number(lexer, token);
    return;
  }
  size_t length = qv_qasm_lexer_name_length(lexer, lexer->at);
  if (length > 0) {
    token->kind = TOKEN_NAME;
    token->name = qv_qasm_intern(lexer->unit, lexer->at, length);
    qv_qasm_lexer_advance(lexer, length);
  } else if (c == '"' || c == '\'') {
    lex_string(lexer, token);
  } else if (c == '$') {
    lex_physical_qubit(lexer, token);
  } else if (!lex_punctuation(lexer, token) && !lex_operator(lexer, token)) {
    fail_on_character(lexer);
  }
}

void qv_qasm_lexer_next(qv_qasm_lexer *lexer, qv_qasm_token *out_token) {
  skip_blanks(lexer);
  *out_token = (qv_qasm_token){.kind = TOKEN_END, .place = lexer->place, .text = lexer->at};
  if (lexer->at < lexer->end) lex_token(lexer, out_token);
  out_token->length = (size_t)(lexer->at - out_token->text);
}
