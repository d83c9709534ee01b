/* The walk over a statement before it runs. It also enters definitions under their names. */
#include "interpreter/machine.h"

#include "classical/builtin.h"

#include <string.h>

/* Where a statement stands. */
typedef struct context {
  qv_qasm_gate *gate;
  const qv_qasm_statement *subroutine;
  qv_qasm_statement *loop;
  const struct context *outside_loop;
  bool is_conditional; /* within its definition, it may not run */
} context;

static void check_statements(qv_qasm_machine *machine, qv_qasm_statement *statements,
                             const context *where);
static void check_expression(qv_qasm_machine *machine, qv_qasm_expression *expression,
                             const context *where);

static void check_list(qv_qasm_machine *machine, qv_qasm_list list, const context *where) {
  for (qv_qasm_expression *item = list.first; item; item = item->next)
    check_expression(machine, item, where);
}

static void check_type(qv_qasm_machine *machine, const qv_qasm_type_syntax *type,
                       const context *where) {
  for (; type; type = type->element) {
    check_expression(machine, type->width, where);
    check_expression(machine, type->rank, where);
    check_list(machine, type->dimensions, where);
  }
}

static bool names_a_function(const qv_qasm_name *name) {
  return name->function || name->subroutine;
}
static bool names_a_gate(const qv_qasm_name *name) { return name->gate; }

static _Noreturn void fail_on_unknown_gate(qv_qasm_machine *machine, const qv_qasm_name *name,
                                           qv_qasm_place place, bool may_be_function) {
  qv_qasm_unit *unit = machine->unit;
  if (name->subroutine)
    qv_qasm_fail(unit, place,
                 "'%s' is a subroutine, not a gate: it takes no modifiers, and its qubits go in "
                 "the parentheses",
                 name->text);
  if (qv_qasm_library_find(name->text))
    qv_qasm_fail(unit, place, "unknown gate '%s'; add 'include \"%s\";' before it", name->text,
                 machine->version == 2 ? "qelib1.inc" : "stdgates.inc");
  const char *vendor = qv_qasm_library_vendor_include(name->text);
  if (vendor)
    qv_qasm_fail(unit, place, "unknown gate '%s'; define it, or take it from 'include \"%s\";'",
                 name->text, vendor);
  const char *way_out = may_be_function ? qv_qasm_suggest(unit, name, names_a_function) : "";
  if (!*way_out) way_out = qv_qasm_suggest(unit, name, names_a_gate);
  qv_qasm_fail(unit, place, "unknown %s '%s'%s", may_be_function ? "gate or subroutine" : "gate",
               name->text, way_out);
}

static void check_call(qv_qasm_machine *machine, qv_qasm_expression *call) {
  const qv_qasm_name *name = call->name;
  call->means_builtin = !name->subroutine;
  if (!names_a_function(name))
    qv_qasm_fail(machine->unit, call->place, "unknown function '%s'%s", name->text,
                 qv_qasm_suggest(machine->unit, name, names_a_function));
  if (name->subroutine && name->subroutine->kind == STATEMENT_EXTERN) return;
  uint32_t least =
      name->subroutine ? name->subroutine->arguments.count : name->function->least_arguments;
  uint32_t most = name->subroutine ? least : name->function->most_arguments;
  uint32_t wanted = call->items.count < least ? least : most;
  if (call->items.count < least || call->items.count > most)
    qv_qasm_fail(machine->unit, call->place, "'%s' takes %u argument%s, not %u", name->text, wanted,
                 qv_qasm_plural(wanted), call->items.count);
}

static void check_expression(qv_qasm_machine *machine, qv_qasm_expression *expression,
                             const context *where) {
  if (!expression) return;
  qv_qasm_descend(machine->unit, expression->place);
  if (expression->kind == EXPRESSION_NAME && !qv_qasm_find_symbol(machine, expression->name)) {
    if (expression->name->constant == 0) qv_qasm_fail_on_unknown_name(machine, expression);
    expression->means_builtin = true;
  }
  if (expression->kind == EXPRESSION_NAME && expression->name->symbol)
    expression->name->symbol->is_mentioned = true;
  if (expression->kind == EXPRESSION_CALL) check_call(machine, expression);
  if (expression->kind == EXPRESSION_CAST) check_type(machine, expression->type, where);
  if (expression->kind == EXPRESSION_MEASURE && where->gate)
    qv_qasm_fail(machine->unit, expression->place, "a gate cannot measure; use 'def'");
  check_expression(machine, expression->operand, where);
  check_list(machine, expression->items, where);
  qv_qasm_ascend(machine->unit);
}

/* Qiskit passes a Pauli gate its word, as in pauli(XYZ), and the body ignores it. */
static void drop_pauli_word(qv_qasm_machine *machine, qv_qasm_statement *call) {
  const qv_qasm_statement *definition = call->gate->definition;
  qv_qasm_expression *word = call->arguments.first;
  if (!definition || call->arguments.count != 1 || !definition->arguments.first->is_unused ||
      word->kind != EXPRESSION_NAME || qv_qasm_find_symbol(machine, word->name) ||
      strspn(word->name->text, "IXYZ") != word->name->length)
    return;
  *word = (qv_qasm_expression){.kind = EXPRESSION_REAL, .place = word->place};
}

static void check_gate_call(qv_qasm_machine *machine, qv_qasm_statement *call,
                            const context *where) {
  const qv_qasm_gate *gate = call->name->gate;
  if (where->gate && where->gate->definition->name == call->name)
    qv_qasm_fail(machine->unit, call->name_place,
                 "gate '%s' calls itself, so it would expand without end", call->name->text);
  if (!gate) fail_on_unknown_gate(machine, call->name, call->name_place, false);
  if (call->arguments.count != gate->parameter_count)
    qv_qasm_fail(machine->unit, call->name_place, "gate '%s' takes %u parameter%s, not %u",
                 gate->name, gate->parameter_count, qv_qasm_plural(gate->parameter_count),
                 call->arguments.count);
  /* With modifiers, the count needs their values. */
  if (!call->modifiers && gate->qubit_count > 0 && call->operands.count != gate->qubit_count)
    qv_qasm_fail(machine->unit, call->name_place, "gate '%s' takes %u qubit%s, not %u", gate->name,
                 gate->qubit_count, qv_qasm_plural(gate->qubit_count), call->operands.count);
  call->gate = gate;
  drop_pauli_word(machine, call);
  if (machine->is_for_braket && call->modifiers && strcmp(gate->name, "U") == 0)
    qv_qasm_warn(machine->unit, call->name_place,
                 "U has the phase of OpenQASM 3 here, which shows under a modifier; for Amazon "
                 "Braket's matrix write 'u'");
  for (const qv_qasm_modifier *modifier = call->modifiers; modifier; modifier = modifier->next)
    check_expression(machine, modifier->argument, where);
  if (where->gate && !where->is_conditional) where->gate->least_steps += 1 + gate->least_steps;
}

/* "name(arguments);" may be a gate without operands, as gphase is. */
static void reread_as_gate_call(qv_qasm_machine *machine, qv_qasm_statement *statement) {
  const qv_qasm_expression *call = statement->value;
  if (call->kind != EXPRESSION_CALL || names_a_function(call->name)) return;
  if (!call->name->gate) fail_on_unknown_gate(machine, call->name, call->place, true);
  statement->kind = STATEMENT_GATE_CALL;
  statement->name = call->name;
  statement->name_place = call->place;
  statement->arguments = call->items;
  statement->value = NULL;
}

static void require_top_level(qv_qasm_machine *machine, const qv_qasm_statement *statement,
                              const char *what) {
  if (machine->scope > 0)
    qv_qasm_fail(machine->unit, statement->place, "%s belongs at the top level, outside all braces",
                 what);
}

/* False if this very definition has been read before, from a file that is included twice. */
static bool is_new_definition(qv_qasm_machine *machine, const qv_qasm_statement *statement) {
  require_top_level(machine, statement, "a definition");
  const qv_qasm_name *name = statement->name;
  const qv_qasm_statement *earlier =
      name->gate && name->gate->definition ? name->gate->definition : name->subroutine;
  if (!earlier) return true;
  if (qv_qasm_same_place(earlier->place, statement->place)) return false;
  qv_qasm_fail_with_note(machine->unit, statement->name_place, earlier->name_place,
                         "the first definition is here", "'%s' is already defined", name->text);
}

/* Qiskit declares each further length of delay as a gate of its own, with a number in its name. */
static const qv_qasm_gate *find_in_library(const char *name) {
  static const char delay[] = "delay_";
  size_t length = sizeof delay - 1;
  bool is_delay = strncmp(name, delay, length) == 0 &&
                  strspn(name + length, "0123456789") == strlen(name + length);
  return qv_qasm_library_find(is_delay ? "delay" : name);
}

static void define_gate(qv_qasm_machine *machine, qv_qasm_statement *statement) {
  if (!is_new_definition(machine, statement)) return;
  qv_qasm_name *name = statement->name;
  /* "opaque" with a library's name and signature, as Qiskit writes for delay, means that gate. */
  const qv_qasm_gate *known =
      statement->kind == STATEMENT_OPAQUE ? find_in_library(name->text) : NULL;
  if (known && known->parameter_count == statement->arguments.count &&
      known->qubit_count == statement->operands.count) {
    name->gate = known;
    return;
  }
  qv_qasm_gate *gate = qv_qasm_allocate(machine->unit, &machine->unit->lasting, 1, sizeof *gate);
  *gate = (qv_qasm_gate){.name = name->text,
                         .parameter_count = statement->arguments.count,
                         .qubit_count = statement->operands.count,
                         .definition = statement};
  gate->least_steps = 2.0 * gate->qubit_count + gate->parameter_count;
  if (gate->qubit_count == 0)
    qv_qasm_fail(machine->unit, statement->name_place,
                 "a gate needs at least one qubit, as in 'gate %s q'", name->text);
  qv_qasm_scope scope = qv_qasm_open_scope(machine);
  for (const qv_qasm_expression *formal = statement->arguments.first; formal; formal = formal->next)
    qv_qasm_bind(machine, formal->name, formal->place, (qv_qasm_value){0});
  for (const qv_qasm_expression *formal = statement->operands.first; formal; formal = formal->next)
    qv_qasm_bind(machine, formal->name, formal->place, (qv_qasm_value){0});
  check_statements(machine, statement->body, &(context){.gate = gate});
  for (qv_qasm_expression *formal = statement->arguments.first; formal; formal = formal->next)
    formal->is_unused = !formal->name->symbol->is_mentioned;
  qv_qasm_close_scope(machine, scope);
  name->gate = gate;
}

static void define_subroutine(qv_qasm_machine *machine, qv_qasm_statement *statement) {
  if (!is_new_definition(machine, statement)) return;
  /* Before its body, which may call it. */
  statement->name->subroutine = statement;
  context inside = {.subroutine = statement};
  qv_qasm_scope scope = qv_qasm_open_scope(machine);
  for (const qv_qasm_parameter *parameter = statement->parameters; parameter;
       parameter = parameter->next) {
    check_type(machine, parameter->type, &inside);
    qv_qasm_bind(machine, parameter->name, parameter->place, (qv_qasm_value){0});
  }
  check_type(machine, statement->type, &inside);
  check_statements(machine, statement->body, &inside);
  qv_qasm_close_scope(machine, scope);
}

static void check_declaration(qv_qasm_machine *machine, const qv_qasm_statement *statement) {
  if (statement->type && statement->type->keyword == KEYWORD_QUBIT)
    require_top_level(machine, statement, "a declaration of qubits");
  if (statement->qualifier == KEYWORD_INPUT || statement->qualifier == KEYWORD_OUTPUT)
    require_top_level(machine, statement, "an input or output");
  /* A global one is bound when it runs, which is next. */
  if (machine->scope > 0)
    qv_qasm_bind(machine, statement->name, statement->name_place, (qv_qasm_value){0});
}

static void check_body(qv_qasm_machine *machine, qv_qasm_statement *statement,
                       const context *where) {
  context inside = *where;
  inside.is_conditional = true;
  if (statement->kind == STATEMENT_FOR || statement->kind == STATEMENT_WHILE) {
    inside.loop = statement;
    inside.outside_loop = where;
  }
  qv_qasm_scope scope = qv_qasm_open_scope(machine);
  if (statement->kind == STATEMENT_FOR)
    qv_qasm_bind(machine, statement->name, statement->name_place, (qv_qasm_value){0});
  check_statements(machine, statement->body, &inside);
  qv_qasm_close_scope(machine, scope);
}

static void check_jump(qv_qasm_machine *machine, const qv_qasm_statement *statement,
                       const context *where) {
  qv_qasm_unit *unit = machine->unit;
  if (statement->kind == STATEMENT_BREAK || statement->kind == STATEMENT_CONTINUE) {
    if (!where->loop)
      qv_qasm_fail(unit, statement->place, "'%s' is outside any loop",
                   statement->kind == STATEMENT_BREAK ? "break" : "continue");
    where->loop->may_exit_early |= statement->kind == STATEMENT_BREAK;
    return;
  }
  if (statement->kind == STATEMENT_RETURN) {
    if (!where->subroutine)
      qv_qasm_fail(unit, statement->place, "'return' is outside any subroutine");
    if (statement->value && !where->subroutine->type)
      qv_qasm_fail(unit, statement->place,
                   "'%s' declares no result; add its type, as in '-> float'",
                   where->subroutine->name->text);
  }
  for (; where->loop; where = where->outside_loop) {
    qv_qasm_spend(unit, 1);
    where->loop->may_exit_early = true;
  }
}

static void check_statement(qv_qasm_machine *machine, qv_qasm_statement *statement,
                            const context *where) {
  if (statement->kind == STATEMENT_GATE || statement->kind == STATEMENT_OPAQUE) {
    define_gate(machine, statement);
    return;
  }
  if (statement->kind == STATEMENT_SUBROUTINE || statement->kind == STATEMENT_EXTERN) {
    define_subroutine(machine, statement);
    return;
  }
  if (statement->kind == STATEMENT_EXPRESSION) reread_as_gate_call(machine, statement);
  if (statement->kind == STATEMENT_GATE_CALL) check_gate_call(machine, statement, where);
  check_type(machine, statement->type, where);
  check_list(machine, statement->arguments, where);
  check_list(machine, statement->operands, where);
  check_expression(machine, statement->value, where);
  check_expression(machine, statement->target, where);
  switch (statement->kind) {
  case STATEMENT_INCLUDE:
    require_top_level(machine, statement, "an include");
    break;
  case STATEMENT_DECLARATION:
  case STATEMENT_ALIAS:
    check_declaration(machine, statement);
    break;
  case STATEMENT_RESET:
    /* Qiskit exports `initialize` to version 2 as a gate that starts with resets. */
    if (where->gate && machine->version != 2)
      qv_qasm_fail(machine->unit, statement->place, "a gate cannot reset; use 'def'");
    break;
  case STATEMENT_BREAK:
  case STATEMENT_CONTINUE:
  case STATEMENT_RETURN:
  case STATEMENT_END:
    check_jump(machine, statement, where);
    break;
  default:
    if (statement->body) check_body(machine, statement, where);
  }
}

static void check_statements(qv_qasm_machine *machine, qv_qasm_statement *statements,
                             const context *where) {
  for (qv_qasm_statement *statement = statements; statement; statement = statement->next) {
    qv_qasm_descend(machine->unit, statement->place);
    for (qv_qasm_statement *branch = statement; branch; branch = branch->otherwise)
      check_statement(machine, branch, where);
    qv_qasm_ascend(machine->unit);
  }
}

void qv_qasm_check(qv_qasm_machine *machine, qv_qasm_statement *statement) {
  check_statements(machine, statement, &(context){0});
}
