/* Expressions, by precedence climbing. */
#include "syntax/parser.h"

#include "support/report.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* Zero for what is no binary operator, and for the power, which binds tighter than a sign. */
static const int precedence[OP_COUNT] = {
    [OP_CONCATENATE] = 1, [OP_OR] = 2,          [OP_AND] = 3,        [OP_BIT_OR] = 4,
    [OP_BIT_XOR] = 5,     [OP_BIT_AND] = 6,     [OP_EQUAL] = 7,      [OP_NOT_EQUAL] = 7,
    [OP_LESS] = 8,        [OP_LESS_EQUAL] = 8,  [OP_GREATER] = 8,    [OP_GREATER_EQUAL] = 8,
    [OP_SHIFT_LEFT] = 9,  [OP_SHIFT_RIGHT] = 9, [OP_ADD] = 10,       [OP_SUBTRACT] = 10,
    [OP_MULTIPLY] = 11,   [OP_DIVIDE] = 11,     [OP_REMAINDER] = 11,
};

qv_qasm_expression *qv_qasm_new_expression(qv_qasm_parser *parser, qv_qasm_expression_kind kind) {
  qv_qasm_expression *expression =
      qv_qasm_allocate(parser->unit, &parser->unit->syntax, 1, sizeof *expression);
  expression->kind = kind;
  expression->place = parser->token.place;
  return expression;
}

/* Stops before `closer`. A trailing comma is allowed. */
qv_qasm_list qv_qasm_parse_list(qv_qasm_parser *parser,
                                qv_qasm_expression *(*parse_item)(qv_qasm_parser *),
                                qv_qasm_token_kind closer) {
  qv_qasm_list list = {0};
  qv_qasm_expression **tail = &list.first;
  while (parser->token.kind != closer) {
    *tail = parse_item(parser);
    tail = &(*tail)->next;
    list.count++;
    if (!qv_qasm_accept(parser, TOKEN_COMMA)) break;
  }
  return list;
}

static qv_qasm_operator current_operator(const qv_qasm_parser *parser) {
  if (parser->token.kind != TOKEN_OPERATOR) return OP_NONE;
  return parser->version == 2 && parser->token.op == OP_BIT_XOR ? OP_POWER : parser->token.op;
}

static qv_qasm_expression *parse_literal(qv_qasm_parser *parser, qv_qasm_expression_kind kind) {
  qv_qasm_expression *literal = qv_qasm_new_expression(parser, kind);
  literal->name = parser->token.name;
  if (kind == EXPRESSION_INTEGER || kind == EXPRESSION_PHYSICAL_QUBIT)
    literal->integer = parser->token.integer;
  else
    literal->real = parser->token.real;
  qv_qasm_advance(parser);
  return literal;
}

static qv_qasm_expression *parse_bits(qv_qasm_parser *parser) {
  const qv_qasm_token *token = &parser->token;
  qv_qasm_expression *bits = qv_qasm_new_expression(parser, EXPRESSION_BITS);
  char *digits = qv_qasm_allocate(parser->unit, &parser->unit->syntax, token->length, 1);
  size_t count = 0;
  bool valid = true;
  for (size_t i = 1; i + 1 < token->length; i++) {
    if (token->text[i] == '_') continue;
    valid &= token->text[i] == '0' || token->text[i] == '1';
    digits[count++] = token->text[i];
  }
  if (!valid || count == 0)
    qv_qasm_fail(parser->unit, token->place, "a string in an expression must consist of 0 and 1");
  bits->name = qv_qasm_intern(parser->unit, digits, count);
  qv_qasm_advance(parser);
  return bits;
}

static qv_qasm_expression *parse_cast(qv_qasm_parser *parser) {
  qv_qasm_expression *cast = qv_qasm_new_expression(parser, EXPRESSION_CAST);
  cast->type = qv_qasm_parse_type(parser);
  qv_qasm_expect(parser, TOKEN_LEFT_PAREN, "'(' and the value to cast");
  cast->operand = qv_qasm_parse_expression(parser);
  qv_qasm_expect(parser, TOKEN_RIGHT_PAREN, "')'");
  return cast;
}

/* The statements are only timed, never run, and only a device knows how long they take. */
static qv_qasm_expression *parse_durationof(qv_qasm_parser *parser) {
  qv_qasm_expression *duration = qv_qasm_new_expression(parser, EXPRESSION_DURATION);
  duration->real = NAN;
  qv_qasm_advance(parser);
  qv_qasm_expect(parser, TOKEN_LEFT_PAREN, "'('");
  qv_qasm_parse_block(parser);
  qv_qasm_expect(parser, TOKEN_RIGHT_PAREN, "')'");
  return duration;
}

static qv_qasm_expression *parse_word(qv_qasm_parser *parser) {
  qv_qasm_keyword keyword = qv_qasm_current_keyword(parser);
  if (qv_qasm_is_type_keyword(keyword)) return parse_cast(parser);
  if (keyword == KEYWORD_DURATIONOF) return parse_durationof(parser);
  if (keyword == KEYWORD_TRUE || keyword == KEYWORD_FALSE) {
    qv_qasm_expression *truth = parse_literal(parser, EXPRESSION_BOOL);
    truth->integer = keyword == KEYWORD_TRUE;
    return truth;
  }
  if (keyword != KEYWORD_NONE && keyword != KEYWORD_POW)
    qv_qasm_fail_expecting(parser, "an expression");
  qv_qasm_expression *word = parse_literal(parser, EXPRESSION_NAME);
  if (qv_qasm_accept(parser, TOKEN_LEFT_PAREN)) {
    word->kind = EXPRESSION_CALL;
    word->items = qv_qasm_parse_list(parser, qv_qasm_parse_expression, TOKEN_RIGHT_PAREN);
    qv_qasm_expect(parser, TOKEN_RIGHT_PAREN, "an operator, ',' or ')'");
  }
  return word;
}

static qv_qasm_expression *parse_primary(qv_qasm_parser *parser) {
  switch (parser->token.kind) {
  case TOKEN_NAME:
    return parse_word(parser);
  /* Version 2 has only real arithmetic, which is why 1/2 is a half there. */
  case TOKEN_INTEGER:
    return parse_literal(parser, parser->version == 2 ? EXPRESSION_REAL : EXPRESSION_INTEGER);
  case TOKEN_REAL:
    return parse_literal(parser, EXPRESSION_REAL);
  case TOKEN_IMAGINARY:
    return parse_literal(parser, EXPRESSION_IMAGINARY);
  case TOKEN_DURATION:
    return parse_literal(parser, EXPRESSION_DURATION);
  case TOKEN_PHYSICAL_QUBIT:
    return parse_literal(parser, EXPRESSION_PHYSICAL_QUBIT);
  case TOKEN_STRING:
    return parse_bits(parser);
  default:
    break;
  }
  qv_qasm_expect(parser, TOKEN_LEFT_PAREN, "an expression");
  qv_qasm_expression *inner = qv_qasm_parse_expression(parser);
  qv_qasm_expect(parser, TOKEN_RIGHT_PAREN, "an operator or ')'");
  return inner;
}

static qv_qasm_expression *parse_range_part(qv_qasm_parser *parser) {
  qv_qasm_token_kind kind = parser->token.kind;
  if (kind == TOKEN_COLON || kind == TOKEN_COMMA || kind == TOKEN_RIGHT_BRACKET)
    return qv_qasm_new_expression(parser, EXPRESSION_OMITTED);
  return qv_qasm_parse_expression(parser);
}

qv_qasm_expression *qv_qasm_parse_index(qv_qasm_parser *parser) {
  if (parser->token.kind == TOKEN_LEFT_BRACE) return qv_qasm_parse_initializer(parser);
  qv_qasm_expression *start = parser->token.kind == TOKEN_COLON
                                  ? qv_qasm_new_expression(parser, EXPRESSION_OMITTED)
                                  : qv_qasm_parse_expression(parser);
  if (!qv_qasm_accept(parser, TOKEN_COLON)) return start;
  qv_qasm_expression *range = qv_qasm_new_expression(parser, EXPRESSION_RANGE);
  range->place = start->place;
  range->items = (qv_qasm_list){start, 3};
  qv_qasm_expression *second = parse_range_part(parser);
  if (qv_qasm_accept(parser, TOKEN_COLON)) {
    start->next = second;
    second->next = parse_range_part(parser);
  } else {
    start->next = qv_qasm_new_expression(parser, EXPRESSION_OMITTED);
    start->next->next = second;
  }
  return range;
}

static qv_qasm_expression *parse_indices(qv_qasm_parser *parser, qv_qasm_expression *base) {
  while (qv_qasm_accept(parser, TOKEN_LEFT_BRACKET)) {
    qv_qasm_expression *indexed = qv_qasm_new_expression(parser, EXPRESSION_INDEX);
    indexed->place = base->place;
    indexed->operand = base;
    indexed->items = qv_qasm_parse_list(parser, qv_qasm_parse_index, TOKEN_RIGHT_BRACKET);
    if (indexed->items.count == 0) qv_qasm_fail_expecting(parser, "an index");
    qv_qasm_expect(parser, TOKEN_RIGHT_BRACKET, "']'");
    base = indexed;
  }
  return base;
}

qv_qasm_expression *qv_qasm_parse_postfix(qv_qasm_parser *parser) {
  return parse_indices(parser, parse_primary(parser));
}

qv_qasm_expression *qv_qasm_parse_qubit_operand(qv_qasm_parser *parser) {
  if (parser->token.kind == TOKEN_PHYSICAL_QUBIT) return parse_primary(parser);
  qv_qasm_expression *name = qv_qasm_new_expression(parser, EXPRESSION_NAME);
  name->name = qv_qasm_expect_name(parser, "a qubit");
  return parse_indices(parser, name);
}

static qv_qasm_expression *start_chain(qv_qasm_parser *parser, qv_qasm_expression *first) {
  qv_qasm_expression *chain = qv_qasm_new_expression(parser, EXPRESSION_CHAIN);
  chain->place = first->place;
  chain->items = (qv_qasm_list){first, 1};
  return chain;
}

static qv_qasm_expression *parse_unary(qv_qasm_parser *parser);

static qv_qasm_expression *parse_power(qv_qasm_parser *parser) {
  qv_qasm_expression *base = qv_qasm_parse_postfix(parser);
  if (current_operator(parser) != OP_POWER) return base;
  qv_qasm_expression *chain = start_chain(parser, base);
  qv_qasm_place place = parser->token.place;
  qv_qasm_advance(parser);
  base->next = parse_unary(parser);
  base->next->join = OP_POWER;
  base->next->join_place = place;
  chain->items.count++;
  return chain;
}

static qv_qasm_expression *parse_unary(qv_qasm_parser *parser) {
  qv_qasm_descend(parser->unit, parser->token.place);
  qv_qasm_operator op = current_operator(parser);
  qv_qasm_expression *result;
  if (op == OP_SUBTRACT || op == OP_ADD || op == OP_NOT || op == OP_BIT_NOT) {
    result = qv_qasm_new_expression(parser, EXPRESSION_UNARY);
    result->op = op;
    qv_qasm_advance(parser);
    result->operand = parse_unary(parser);
  } else {
    result = parse_power(parser);
  }
  qv_qasm_ascend(parser->unit);
  return result;
}

/* A register may be compared with a decimal integer that no float holds exactly. It becomes a
 * string of bits. Inlined, the buffer would be in each frame of the recursion. */
static __attribute__((noinline)) void keep_all_digits(qv_qasm_parser *parser, const char *text,
                                                      size_t length, qv_qasm_expression *literal) {
  if (literal->kind != EXPRESSION_REAL || literal->real < 0x1p53) return;
  char bits[DBL_MAX_EXP];
  memset(bits, '0', sizeof bits);
  size_t first = sizeof bits;
  for (size_t i = 0; i < length; i++) {
    if (text[i] == '_') continue;
    int carry = text[i] - '0';
    if (carry < 0 || carry > 9) return;
    for (size_t at = sizeof bits; at > 0 && (at > first || carry); carry /= 2) {
      carry += 10 * (bits[--at] - '0');
      bits[at] = (char)('0' + carry % 2);
      if (at < first) first = at;
    }
  }
  literal->kind = EXPRESSION_BITS;
  literal->name = qv_qasm_intern(parser->unit, bits + first, sizeof bits - first);
}

/* Precedence never rises along one chain, so folding it from the left is right. */
static qv_qasm_expression *parse_binary(qv_qasm_parser *parser, int least) {
  qv_qasm_expression *last = parse_unary(parser);
  if (precedence[current_operator(parser)] < least) return last;
  qv_qasm_expression *chain = start_chain(parser, last);
  for (qv_qasm_operator op; precedence[op = current_operator(parser)] >= least;) {
    qv_qasm_place place = parser->token.place;
    qv_qasm_advance(parser);
    qv_qasm_descend(parser->unit, place);
    const char *text = parser->token.text;
    size_t length = parser->token.length;
    last->next = parse_binary(parser, precedence[op] + 1);
    if (op == OP_EQUAL || op == OP_NOT_EQUAL) keep_all_digits(parser, text, length, last->next);
    qv_qasm_ascend(parser->unit);
    last = last->next;
    last->join = op;
    last->join_place = place;
    chain->items.count++;
  }
  return chain;
}

qv_qasm_expression *qv_qasm_parse_expression(qv_qasm_parser *parser) {
  return parse_binary(parser, 1);
}

qv_qasm_expression *qv_qasm_parse_initializer(qv_qasm_parser *parser) {
  if (qv_qasm_current_keyword(parser) == KEYWORD_MEASURE) {
    qv_qasm_expression *measure = qv_qasm_new_expression(parser, EXPRESSION_MEASURE);
    qv_qasm_advance(parser);
    measure->operand = qv_qasm_parse_qubit_operand(parser);
    return measure;
  }
  if (parser->token.kind != TOKEN_LEFT_BRACE) return qv_qasm_parse_expression(parser);
  qv_qasm_expression *set = qv_qasm_new_expression(parser, EXPRESSION_SET);
  qv_qasm_descend(parser->unit, set->place);
  qv_qasm_advance(parser);
  set->items = qv_qasm_parse_list(parser, qv_qasm_parse_initializer, TOKEN_RIGHT_BRACE);
  qv_qasm_expect(parser, TOKEN_RIGHT_BRACE, "',' or '}'");
  qv_qasm_ascend(parser->unit);
  return set;
}

qv_qasm_expression *qv_qasm_parse_designator(qv_qasm_parser *parser) {
  if (!qv_qasm_accept(parser, TOKEN_LEFT_BRACKET)) return NULL;
  qv_qasm_expression *size = qv_qasm_parse_expression(parser);
  qv_qasm_expect(parser, TOKEN_RIGHT_BRACKET, "']'");
  return size;
}
