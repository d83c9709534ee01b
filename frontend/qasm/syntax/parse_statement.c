/* Statements that act: gate calls, assignments, measurements and control flow. */
#include "syntax/parser.h"

#include "support/report.h"

#include <string.h>

static qv_qasm_statement *new_statement(qv_qasm_parser *parser, qv_qasm_statement_kind kind) {
  qv_qasm_statement *statement =
      qv_qasm_allocate(parser->unit, &parser->unit->syntax, 1, sizeof *statement);
  statement->kind = kind;
  statement->place = parser->token.place;
  return statement;
}

qv_qasm_statement *qv_qasm_parse_block(qv_qasm_parser *parser) {
  qv_qasm_place opening = parser->token.place;
  qv_qasm_expect(parser, TOKEN_LEFT_BRACE, "'{'");
  qv_qasm_statement *first = NULL;
  for (qv_qasm_statement **tail = &first; !qv_qasm_accept(parser, TOKEN_RIGHT_BRACE);
       tail = &(*tail)->next) {
    if (parser->token.kind == TOKEN_END)
      qv_qasm_fail(parser->unit, opening, "this '{' has no closing '}'");
    *tail = qv_qasm_parse_statement(parser);
  }
  return first;
}

static qv_qasm_statement *parse_body(qv_qasm_parser *parser) {
  return parser->token.kind == TOKEN_LEFT_BRACE ? qv_qasm_parse_block(parser)
                                                : qv_qasm_parse_statement(parser);
}

static qv_qasm_expression *parse_parenthesized(qv_qasm_parser *parser) {
  qv_qasm_expect(parser, TOKEN_LEFT_PAREN, "'('");
  qv_qasm_expression *expression = qv_qasm_parse_expression(parser);
  qv_qasm_expect(parser, TOKEN_RIGHT_PAREN, "an operator or ')'");
  return expression;
}

static void parse_operands(qv_qasm_parser *parser, qv_qasm_statement *statement,
                           qv_qasm_statement_kind kind) {
  statement->kind = kind;
  statement->operands = qv_qasm_parse_list(parser, qv_qasm_parse_qubit_operand, TOKEN_SEMICOLON);
  qv_qasm_expect(parser, TOKEN_SEMICOLON, "',' or ';'");
}

/* A chain of "else if" is a loop here and wherever it is walked, so that it costs no depth. */
static void parse_if(qv_qasm_parser *parser, qv_qasm_statement *statement) {
  for (;;) {
    statement->kind = STATEMENT_IF;
    statement->value = parse_parenthesized(parser);
    statement->body = parse_body(parser);
    if (!qv_qasm_accept_keyword(parser, KEYWORD_ELSE)) return;
    statement->otherwise = new_statement(parser, STATEMENT_BLOCK);
    statement = statement->otherwise;
    if (!qv_qasm_accept_keyword(parser, KEYWORD_IF)) break;
  }
  statement->body = parse_body(parser);
}

/* Empty for a default. */
static qv_qasm_list parse_labels(qv_qasm_parser *parser) {
  if (qv_qasm_accept_keyword(parser, KEYWORD_DEFAULT)) return (qv_qasm_list){0};
  if (!qv_qasm_accept_keyword(parser, KEYWORD_CASE))
    qv_qasm_fail_expecting(parser, "'case', 'default' or '}'");
  qv_qasm_list labels = qv_qasm_parse_list(parser, qv_qasm_parse_expression, TOKEN_LEFT_BRACE);
  if (labels.count == 0) qv_qasm_fail_expecting(parser, "the case's values");
  return labels;
}

/* Also in the form of a draft, which Qiskit can write: "case 0: case 1: { ... } break;". */
static void parse_case(qv_qasm_parser *parser, qv_qasm_statement *option) {
  qv_qasm_list *labels = &option->arguments;
  *labels = parse_labels(parser);
  bool is_draft = parser->token.kind == TOKEN_COLON;
  while (qv_qasm_accept(parser, TOKEN_COLON) && parser->token.kind != TOKEN_LEFT_BRACE) {
    qv_qasm_list more = parse_labels(parser);
    qv_qasm_expression **end = &more.first;
    while (*end) end = &(*end)->next;
    *end = labels->first;
    *labels = labels->count && more.count ? (qv_qasm_list){more.first, more.count + labels->count}
                                          : (qv_qasm_list){0};
  }
  option->body = qv_qasm_parse_block(parser);
  if (!is_draft) return;
  if (!qv_qasm_accept_keyword(parser, KEYWORD_BREAK))
    qv_qasm_fail_expecting(parser, "'break', since a case with a colon cannot fall through");
  qv_qasm_expect(parser, TOKEN_SEMICOLON, "';'");
}

static void parse_switch(qv_qasm_parser *parser, qv_qasm_statement *statement) {
  statement->kind = STATEMENT_SWITCH;
  statement->value = parse_parenthesized(parser);
  qv_qasm_expect(parser, TOKEN_LEFT_BRACE, "'{'");
  for (qv_qasm_statement **tail = &statement->body; !qv_qasm_accept(parser, TOKEN_RIGHT_BRACE);
       tail = &(*tail)->next) {
    *tail = new_statement(parser, STATEMENT_CASE);
    parse_case(parser, *tail);
  }
}

static void parse_for(qv_qasm_parser *parser, qv_qasm_statement *statement) {
  statement->kind = STATEMENT_FOR;
  if (qv_qasm_is_type_keyword(qv_qasm_current_keyword(parser)))
    statement->type = qv_qasm_parse_type(parser);
  statement->name_place = parser->token.place;
  statement->name = qv_qasm_expect_name(parser, "a loop variable, as in 'for int i in [0:3]'");
  if (!qv_qasm_accept_keyword(parser, KEYWORD_IN)) qv_qasm_fail_expecting(parser, "'in'");
  if (qv_qasm_accept(parser, TOKEN_LEFT_BRACKET)) {
    statement->value = qv_qasm_parse_index(parser);
    if (statement->value->kind != EXPRESSION_RANGE)
      qv_qasm_fail_expecting(parser, "':' (a list of values takes braces)");
    qv_qasm_expect(parser, TOKEN_RIGHT_BRACKET, "']'");
  } else {
    statement->value = qv_qasm_parse_initializer(parser);
  }
  statement->body = parse_body(parser);
}

static void parse_include(qv_qasm_parser *parser, qv_qasm_statement *statement) {
  statement->kind = STATEMENT_INCLUDE;
  statement->name_place = parser->token.place;
  if (parser->token.kind != TOKEN_STRING || parser->token.length == 2)
    qv_qasm_fail_expecting(parser, "a file's name in quotes");
  statement->name = qv_qasm_intern(parser->unit, parser->token.text + 1, parser->token.length - 2);
  qv_qasm_advance(parser);
  qv_qasm_expect(parser, TOKEN_SEMICOLON, "';'");
}

static void parse_measure(qv_qasm_parser *parser, qv_qasm_statement *statement) {
  statement->kind = STATEMENT_EXPRESSION;
  statement->value = qv_qasm_parse_initializer(parser);
  if (qv_qasm_accept(parser, TOKEN_ARROW)) {
    statement->kind = STATEMENT_ASSIGNMENT;
    statement->target = qv_qasm_parse_postfix(parser);
  }
  qv_qasm_expect(parser, TOKEN_SEMICOLON, statement->target ? "';'" : "'->' or ';'");
}

static void parse_modifiers(qv_qasm_parser *parser, qv_qasm_statement *statement) {
  qv_qasm_modifier **tail = &statement->modifiers;
  for (qv_qasm_keyword keyword;
       (keyword = qv_qasm_current_keyword(parser)) >= KEYWORD_CTRL && keyword <= KEYWORD_POW;) {
    qv_qasm_modifier *modifier =
        qv_qasm_allocate(parser->unit, &parser->unit->syntax, 1, sizeof *modifier);
    modifier->keyword = keyword;
    modifier->place = parser->token.place;
    qv_qasm_advance(parser);
    if (keyword == KEYWORD_POW ||
        (keyword != KEYWORD_INV && parser->token.kind == TOKEN_LEFT_PAREN))
      modifier->argument = parse_parenthesized(parser);
    qv_qasm_expect(parser, TOKEN_AT, "'@' after the modifier");
    *tail = modifier;
    tail = &modifier->next;
  }
}

static bool starts_a_statement(const qv_qasm_name *name) {
  return name->keyword != KEYWORD_NONE || name->gate;
}

/* Before the operands, which would not parse if the word was meant as a keyword. */
static void catch_misspelling(qv_qasm_parser *parser, const qv_qasm_expression *word) {
  /* Every short name is close to some keyword. */
  if (word->name->gate || word->name->subroutine || word->name->length < 4) return;
  qv_qasm_spend(parser->unit, parser->unit->name_count);
  const qv_qasm_name *meant = qv_qasm_closest_name(parser->unit, word->name, starts_a_statement);
  if (meant && !meant->gate)
    qv_qasm_fail(parser->unit, word->place, "unknown gate '%s'; did you mean '%s'?",
                 word->name->text, meant->text);
}

static void parse_gate_call(qv_qasm_parser *parser, qv_qasm_statement *statement,
                            const qv_qasm_expression *head) {
  /* A duration in brackets may follow the gate. */
  if (head->kind == EXPRESSION_INDEX) {
    statement->value = head->items.first;
    head = head->operand;
  }
  if (head->kind != EXPRESSION_NAME && head->kind != EXPRESSION_CALL)
    qv_qasm_fail_expecting(parser, "'='");
  if (head->kind == EXPRESSION_NAME) catch_misspelling(parser, head);
  statement->name = head->name;
  statement->name_place = head->place;
  statement->arguments = head->items;
  parse_operands(parser, statement, STATEMENT_GATE_CALL);
}

/* All that starts with a name or a modifier. */
static void parse_named(qv_qasm_parser *parser, qv_qasm_statement *statement) {
  parse_modifiers(parser, statement);
  if (parser->token.kind != TOKEN_NAME || qv_qasm_current_keyword(parser) != KEYWORD_NONE)
    qv_qasm_fail_expecting(parser, statement->modifiers ? "a gate" : "a statement");
  const qv_qasm_name *word = parser->token.name;
  if (word->keyword != KEYWORD_NONE && !word->gate && !word->symbol &&
      word->keyword != KEYWORD_DELAY)
    qv_qasm_fail(parser->unit, parser->token.place,
                 "'%s' needs OpenQASM 3; start the file with 'OPENQASM 3.0;', where '^' becomes "
                 "'**' and 1/2 becomes 1.0/2",
                 word->text);
  qv_qasm_expression *head = qv_qasm_parse_postfix(parser);
  if (parser->token.kind == TOKEN_OPERATOR && parser->token.op == OP_CONCATENATE)
    qv_qasm_fail(parser->unit, parser->token.place, "'++' joins registers; to count, write '+= 1'");
  if (!statement->modifiers && parser->token.kind == TOKEN_ASSIGN) {
    statement->kind = STATEMENT_ASSIGNMENT;
    statement->target = head;
    statement->op = parser->token.op;
    statement->name_place = parser->token.place;
    qv_qasm_advance(parser);
    statement->value = qv_qasm_parse_initializer(parser);
    qv_qasm_expect(parser, TOKEN_SEMICOLON, "an operator or ';'");
  } else if (!statement->modifiers && head->kind == EXPRESSION_CALL &&
             parser->token.kind != TOKEN_NAME && parser->token.kind != TOKEN_PHYSICAL_QUBIT) {
    statement->kind = STATEMENT_EXPRESSION;
    statement->value = head;
    qv_qasm_expect(parser, TOKEN_SEMICOLON, "a qubit or ';'");
  } else {
    parse_gate_call(parser, statement, head);
  }
}

/* A pragma or an annotation runs to the end of its line. */
static void skip_directive(qv_qasm_parser *parser) {
  const char *text = parser->lexer.at;
  qv_qasm_lexer_skip_line(&parser->lexer);
  size_t length = (size_t)(parser->lexer.at - text);
  /* Amazon Braket writes gates and noise as pragmas; to skip those would change the result. */
  if (memmem(text, length, "braket ", 7) &&
      (memmem(text, length, " unitary", 8) || memmem(text, length, " noise", 6)))
    qv_qasm_fail(parser->unit, parser->token.place,
                 "this pragma acts on the state, and is not supported; write it as gates");
  if (memmem(text, length, "braket result ", 14))
    qv_qasm_warn(parser->unit, parser->token.place,
                 "this request for a result is ignored; the measurements and the flags choose the "
                 "result");
  qv_qasm_advance(parser);
}

static void skip_directives(qv_qasm_parser *parser) {
  for (;;) {
    qv_qasm_place place = parser->token.place;
    if (parser->token.kind == TOKEN_HASH) {
      const qv_qasm_lexer *lexer = &parser->lexer;
      if (qv_qasm_lexer_name_length(lexer, lexer->at) != 6 || memcmp(lexer->at, "pragma", 6) != 0)
        qv_qasm_fail(parser->unit, place, "'#' starts only '#pragma'; a comment starts with '//'");
    } else if (parser->token.kind == TOKEN_AT) {
      if (qv_qasm_lexer_name_length(&parser->lexer, parser->lexer.at) == 0)
        qv_qasm_fail_expecting(parser, "a statement");
    } else if (qv_qasm_current_keyword(parser) != KEYWORD_PRAGMA) {
      return;
    }
    skip_directive(parser);
  }
}

static void parse_jump(qv_qasm_parser *parser, qv_qasm_statement *statement,
                       qv_qasm_statement_kind kind) {
  statement->kind = kind;
  if (kind == STATEMENT_RETURN && parser->token.kind != TOKEN_SEMICOLON)
    statement->value = qv_qasm_parse_initializer(parser);
  qv_qasm_expect(parser, TOKEN_SEMICOLON, "';'");
}

static void parse_after_keyword(qv_qasm_parser *parser, qv_qasm_statement *statement,
                                qv_qasm_keyword keyword) {
  const char *word = parser->token.name->text;
  qv_qasm_advance(parser);
  switch (keyword) {
  case KEYWORD_INCLUDE:
    parse_include(parser, statement);
    break;
  case KEYWORD_IF:
    parse_if(parser, statement);
    break;
  case KEYWORD_SWITCH:
    parse_switch(parser, statement);
    break;
  case KEYWORD_FOR:
    parse_for(parser, statement);
    break;
  case KEYWORD_BREAK:
    parse_jump(parser, statement, STATEMENT_BREAK);
    break;
  case KEYWORD_CONTINUE:
    parse_jump(parser, statement, STATEMENT_CONTINUE);
    break;
  case KEYWORD_RETURN:
    parse_jump(parser, statement, STATEMENT_RETURN);
    break;
  case KEYWORD_END:
    parse_jump(parser, statement, STATEMENT_END);
    break;
  case KEYWORD_RESET:
    if (parser->token.kind == TOKEN_SEMICOLON) qv_qasm_fail_expecting(parser, "a qubit");
    parse_operands(parser, statement, STATEMENT_RESET);
    break;
  case KEYWORD_DELAY:
  case KEYWORD_BARRIER:
  case KEYWORD_NOP:
    if (keyword == KEYWORD_DELAY) statement->value = qv_qasm_parse_designator(parser);
    parse_operands(parser, statement, STATEMENT_IDLE);
    break;
  case KEYWORD_WHILE:
    statement->kind = STATEMENT_WHILE;
    statement->value = parse_parenthesized(parser);
    statement->body = parse_body(parser);
    break;
  case KEYWORD_BOX:
    statement->kind = STATEMENT_BLOCK;
    statement->value = qv_qasm_parse_designator(parser);
    statement->body = qv_qasm_parse_block(parser);
    break;
  case KEYWORD_OPENQASM:
    qv_qasm_fail(parser->unit, statement->place,
                 "the version line must be the file's first statement");
  default:
    qv_qasm_fail(parser->unit, statement->place, "expected a statement, found '%s'", word);
  }
}

qv_qasm_statement *qv_qasm_parse_statement(qv_qasm_parser *parser) {
  const char *start = parser->token.text;
  skip_directives(parser);
  qv_qasm_statement *statement = new_statement(parser, STATEMENT_EMPTY);
  bool at_end = parser->token.kind == TOKEN_END || parser->token.kind == TOKEN_RIGHT_BRACE;
  if ((at_end && parser->token.text != start) || qv_qasm_accept(parser, TOKEN_SEMICOLON))
    return statement;
  qv_qasm_descend(parser->unit, statement->place);
  qv_qasm_keyword keyword = qv_qasm_current_keyword(parser);
  if (parser->token.kind == TOKEN_LEFT_BRACE) {
    statement->kind = STATEMENT_BLOCK;
    statement->body = qv_qasm_parse_block(parser);
  } else if (keyword == KEYWORD_NONE || (keyword >= KEYWORD_CTRL && keyword <= KEYWORD_POW)) {
    parse_named(parser, statement);
  } else if (keyword == KEYWORD_MEASURE) {
    parse_measure(parser, statement);
  } else if (!qv_qasm_parse_declaration(parser, statement)) {
    parse_after_keyword(parser, statement, keyword);
  }
  qv_qasm_ascend(parser->unit);
  return statement;
}
