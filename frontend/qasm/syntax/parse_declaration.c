/* Types, declarations and definitions. */
#include "syntax/parser.h"

#include "support/report.h"

#include <string.h>

bool qv_qasm_is_type_keyword(qv_qasm_keyword keyword) {
  return keyword >= KEYWORD_QUBIT && keyword <= KEYWORD_ARRAY;
}

static qv_qasm_type_syntax *new_type(qv_qasm_parser *parser, qv_qasm_keyword keyword) {
  qv_qasm_type_syntax *type =
      qv_qasm_allocate(parser->unit, &parser->unit->syntax, 1, sizeof *type);
  type->keyword = keyword;
  type->place = parser->token.place;
  qv_qasm_advance(parser);
  return type;
}

static void parse_array_type(qv_qasm_parser *parser, qv_qasm_type_syntax *type) {
  qv_qasm_expect(parser, TOKEN_LEFT_BRACKET, "'[', as in array[float, 4]");
  qv_qasm_keyword element = qv_qasm_current_keyword(parser);
  if (element == KEYWORD_ARRAY || element == KEYWORD_QUBIT)
    qv_qasm_fail_expecting(parser, "a classical scalar type for the elements");
  type->element = qv_qasm_parse_type(parser);
  qv_qasm_expect(parser, TOKEN_COMMA, "',' and the array's size");
  if (qv_qasm_accept(parser, TOKEN_HASH)) {
    if (parser->token.kind != TOKEN_NAME || strcmp(parser->token.name->text, "dim") != 0)
      qv_qasm_fail_expecting(parser, "'dim'");
    qv_qasm_advance(parser);
    qv_qasm_expect(parser, TOKEN_ASSIGN, "'='");
    type->rank = qv_qasm_parse_expression(parser);
  } else {
    type->dimensions = qv_qasm_parse_list(parser, qv_qasm_parse_expression, TOKEN_RIGHT_BRACKET);
    if (type->dimensions.count == 0) qv_qasm_fail_expecting(parser, "the array's size");
  }
  qv_qasm_expect(parser, TOKEN_RIGHT_BRACKET, "']'");
}

qv_qasm_type_syntax *qv_qasm_parse_type(qv_qasm_parser *parser) {
  qv_qasm_keyword keyword = qv_qasm_current_keyword(parser);
  if (!qv_qasm_is_type_keyword(keyword)) qv_qasm_fail_expecting(parser, "a type");
  qv_qasm_type_syntax *type = new_type(parser, keyword);
  if (keyword == KEYWORD_ARRAY) {
    parse_array_type(parser, type);
  } else if (keyword == KEYWORD_COMPLEX) {
    if (!qv_qasm_accept(parser, TOKEN_LEFT_BRACKET)) return type;
    if (!qv_qasm_accept_keyword(parser, KEYWORD_FLOAT)) qv_qasm_fail_expecting(parser, "'float'");
    type->width = qv_qasm_parse_designator(parser);
    qv_qasm_expect(parser, TOKEN_RIGHT_BRACKET, "']'");
  } else if (keyword != KEYWORD_BOOL && keyword != KEYWORD_DURATION && keyword != KEYWORD_STRETCH) {
    type->width = qv_qasm_parse_designator(parser);
  }
  return type;
}

/* "type name", or the older "qreg name[size]" that early drafts also had for qubit and bit. */
static void parse_typed_name(qv_qasm_parser *parser, qv_qasm_parameter *out) {
  qv_qasm_keyword keyword = qv_qasm_current_keyword(parser);
  if (keyword == KEYWORD_QREG || keyword == KEYWORD_CREG)
    out->type = new_type(parser, keyword == KEYWORD_QREG ? KEYWORD_QUBIT : KEYWORD_BIT);
  else
    out->type = qv_qasm_parse_type(parser);
  out->place = parser->token.place;
  out->name = qv_qasm_expect_name(parser, "a name");
  if (parser->token.kind != TOKEN_LEFT_BRACKET) return;
  if (out->type->width ||
      (out->type->keyword != KEYWORD_QUBIT && out->type->keyword != KEYWORD_BIT))
    qv_qasm_fail(parser->unit, parser->token.place,
                 "a size belongs to the type, as in 'array[float, 4] %s'", out->name->text);
  out->type->width = qv_qasm_parse_designator(parser);
}

static void parse_variable(qv_qasm_parser *parser, qv_qasm_statement *statement) {
  qv_qasm_parameter variable = {0};
  parse_typed_name(parser, &variable);
  statement->kind = STATEMENT_DECLARATION;
  statement->type = variable.type;
  statement->name = variable.name;
  statement->name_place = variable.place;
  if (parser->token.kind == TOKEN_ASSIGN && parser->token.op == OP_NONE) {
    qv_qasm_advance(parser);
    statement->value = qv_qasm_parse_initializer(parser);
  }
  if (parser->token.kind == TOKEN_COMMA)
    qv_qasm_fail(parser->unit, parser->token.place,
                 "a declaration takes one name; give each its own");
  qv_qasm_expect(parser, TOKEN_SEMICOLON, "';'");
}

static void parse_defined_name(qv_qasm_parser *parser, qv_qasm_statement *statement,
                               qv_qasm_statement_kind kind) {
  qv_qasm_advance(parser);
  statement->kind = kind;
  statement->name_place = parser->token.place;
  statement->name = qv_qasm_expect_name(parser, "a name");
}

static qv_qasm_expression *parse_formal(qv_qasm_parser *parser) {
  qv_qasm_expression *formal = qv_qasm_new_expression(parser, EXPRESSION_NAME);
  formal->name = qv_qasm_expect_name(parser, "a name");
  return formal;
}

static void parse_gate(qv_qasm_parser *parser, qv_qasm_statement *statement,
                       qv_qasm_statement_kind kind) {
  parse_defined_name(parser, statement, kind);
  if (qv_qasm_accept(parser, TOKEN_LEFT_PAREN)) {
    statement->arguments = qv_qasm_parse_list(parser, parse_formal, TOKEN_RIGHT_PAREN);
    qv_qasm_expect(parser, TOKEN_RIGHT_PAREN, "',' or ')'");
  }
  statement->operands = qv_qasm_parse_list(
      parser, parse_formal, kind == STATEMENT_GATE ? TOKEN_LEFT_BRACE : TOKEN_SEMICOLON);
  if (kind == STATEMENT_GATE)
    statement->body = qv_qasm_parse_block(parser);
  else
    qv_qasm_expect(parser, TOKEN_SEMICOLON, "';'");
}

static void parse_subroutine(qv_qasm_parser *parser, qv_qasm_statement *statement) {
  parse_defined_name(parser, statement, STATEMENT_SUBROUTINE);
  qv_qasm_expect(parser, TOKEN_LEFT_PAREN, "'('");
  qv_qasm_parameter **tail = &statement->parameters;
  while (parser->token.kind != TOKEN_RIGHT_PAREN) {
    qv_qasm_parameter *parameter =
        qv_qasm_allocate(parser->unit, &parser->unit->syntax, 1, sizeof *parameter);
    parameter->is_mutable = qv_qasm_accept_keyword(parser, KEYWORD_MUTABLE);
    if (!parameter->is_mutable && !qv_qasm_accept_keyword(parser, KEYWORD_READONLY))
      qv_qasm_accept_keyword(parser, KEYWORD_CONST);
    parse_typed_name(parser, parameter);
    *tail = parameter;
    tail = &parameter->next;
    statement->arguments.count++;
    if (!qv_qasm_accept(parser, TOKEN_COMMA)) break;
  }
  qv_qasm_expect(parser, TOKEN_RIGHT_PAREN, "',' or ')'");
  if (qv_qasm_accept(parser, TOKEN_ARROW)) statement->type = qv_qasm_parse_type(parser);
  statement->body = qv_qasm_parse_block(parser);
}

static void skip_to(qv_qasm_parser *parser, qv_qasm_token_kind kind, const char *what) {
  for (; parser->token.kind != kind; qv_qasm_advance(parser))
    if (parser->token.kind == TOKEN_END) qv_qasm_fail_expecting(parser, what);
}

/* Pulses say how a device makes a gate, not what the gate is. */
static void skip_calibration(qv_qasm_parser *parser) {
  qv_qasm_warn(parser->unit, parser->token.place,
               "calibrations are ignored; gates act as they are defined");
  skip_to(parser, TOKEN_LEFT_BRACE, "'{'");
  qv_qasm_lexer_skip_braces(&parser->lexer, parser->token.place);
  qv_qasm_advance(parser);
}

static void parse_alias(qv_qasm_parser *parser, qv_qasm_statement *statement) {
  parse_defined_name(parser, statement, STATEMENT_ALIAS);
  if (parser->token.op != OP_NONE) qv_qasm_fail_expecting(parser, "'='");
  qv_qasm_expect(parser, TOKEN_ASSIGN, "'='");
  statement->value = parser->token.kind == TOKEN_LEFT_BRACE ? qv_qasm_parse_initializer(parser)
                                                            : qv_qasm_parse_expression(parser);
  qv_qasm_expect(parser, TOKEN_SEMICOLON, "';'");
}

bool qv_qasm_parse_declaration(qv_qasm_parser *parser, qv_qasm_statement *statement) {
  qv_qasm_keyword keyword = qv_qasm_current_keyword(parser);
  switch (keyword) {
  case KEYWORD_GATE:
    parse_gate(parser, statement, STATEMENT_GATE);
    return true;
  case KEYWORD_OPAQUE:
    parse_gate(parser, statement, STATEMENT_OPAQUE);
    return true;
  case KEYWORD_DEF:
    parse_subroutine(parser, statement);
    return true;
  case KEYWORD_LET:
    parse_alias(parser, statement);
    return true;
  case KEYWORD_CAL:
  case KEYWORD_DEFCAL:
    skip_calibration(parser);
    return true;
  case KEYWORD_DEFCALGRAMMAR:
    qv_qasm_advance(parser);
    qv_qasm_expect(parser, TOKEN_STRING, "a grammar's name in quotes");
    qv_qasm_expect(parser, TOKEN_SEMICOLON, "';'");
    return true;
  case KEYWORD_EXTERN:
    parse_defined_name(parser, statement, STATEMENT_EXTERN);
    skip_to(parser, TOKEN_SEMICOLON, "';'");
    qv_qasm_advance(parser);
    return true;
  case KEYWORD_CONST:
  case KEYWORD_INPUT:
  case KEYWORD_OUTPUT:
    statement->qualifier = keyword;
    qv_qasm_advance(parser);
    break;
  default:
    if (keyword != KEYWORD_QREG && keyword != KEYWORD_CREG && !qv_qasm_is_type_keyword(keyword))
      return false;
  }
  parse_variable(parser, statement);
  return true;
}
