/* Files and statements, one after another. */
#include "interpreter/machine.h"

#include "syntax/parser.h"

static void include(qv_qasm_machine *machine, const qv_qasm_statement *statement) {
  qv_qasm_unit *unit = machine->unit;
  const char *file = statement->name->text;
  if (qv_qasm_library_include(unit, file)) return;
  if (!machine->reads_files)
    qv_qasm_fail(unit, statement->name_place, "cannot include '%s': reading files is turned off",
                 file);
  if (machine->include_depth == QV_QASM_MAX_INCLUDE_DEPTH)
    qv_qasm_fail(unit, statement->name_place, "includes nest more than %d deep",
                 QV_QASM_MAX_INCLUDE_DEPTH);
  qv_qasm_watermark watermark = qv_qasm_save_temporaries(machine);
  qv_qasm_source *source = qv_qasm_source_from_include(unit, file, statement->name_place);
  qv_qasm_free_temporaries(machine, watermark);
  qv_qasm_call_site site = {"the include of", file, statement->place, unit->calls};
  unit->calls = &site;
  machine->include_depth++;
  qv_qasm_run_source(machine, source);
  machine->include_depth--;
  unit->calls = site.outer;
}

/* Time does not pass in a simulation, but the operands must still be qubits. */
static void idle(qv_qasm_machine *machine, const qv_qasm_statement *statement) {
  for (const qv_qasm_expression *operand = statement->operands.first; operand;
       operand = operand->next)
    qv_qasm_evaluate_qubits(machine, operand);
}

/* The statements in which an index may depend on an input or a measurement. */
static void act(qv_qasm_machine *machine, const void *what) {
  const qv_qasm_statement *statement = what;
  if (statement->kind == STATEMENT_GATE_CALL)
    qv_qasm_call_gate(machine, statement);
  else if (statement->kind == STATEMENT_ASSIGNMENT)
    qv_qasm_assign(machine, statement);
  else if (statement->kind == STATEMENT_EXPRESSION)
    qv_qasm_evaluate(machine, statement->value);
  else if (statement->kind == STATEMENT_RESET)
    qv_qasm_reset(machine, statement);
  else
    idle(machine, statement);
}

static void end_program(qv_qasm_machine *machine, const qv_qasm_statement *statement) {
  if (machine->gate_depth > 0)
    qv_qasm_fail(machine->unit, statement->place, "a gate cannot end the program");
  qv_qasm_jump(&machine->paths, &machine->end);
  if (machine->paths.arrivals == machine->end.arrivals) longjmp(machine->unit->exit, OUTCOME_ENDED);
}

static void perform(qv_qasm_machine *machine, const qv_qasm_statement *statement) {
  switch (statement->kind) {
  case STATEMENT_INCLUDE:
    include(machine, statement);
    break;
  case STATEMENT_DECLARATION:
    qv_qasm_declare(machine, statement);
    break;
  case STATEMENT_ALIAS:
    qv_qasm_declare_alias(machine, statement);
    break;
  case STATEMENT_GATE_CALL:
  case STATEMENT_ASSIGNMENT:
  case STATEMENT_EXPRESSION:
  case STATEMENT_RESET:
  case STATEMENT_IDLE:
    qv_qasm_for_each_choice(machine, act, statement);
    break;
  case STATEMENT_BLOCK:
    qv_qasm_execute_block(machine, statement->body);
    break;
  case STATEMENT_IF:
    qv_qasm_execute_if(machine, statement);
    break;
  case STATEMENT_SWITCH:
    qv_qasm_execute_switch(machine, statement);
    break;
  case STATEMENT_FOR:
  case STATEMENT_WHILE:
    qv_qasm_execute_loop(machine, statement);
    break;
  case STATEMENT_BREAK:
    qv_qasm_jump(&machine->paths, &machine->loop->exit);
    break;
  case STATEMENT_CONTINUE:
    qv_qasm_jump(&machine->paths, &machine->loop->next_turn);
    break;
  case STATEMENT_RETURN:
    qv_qasm_return(machine, statement);
    break;
  case STATEMENT_END:
    end_program(machine, statement);
    break;
  default:
    break; /* the checker has entered the definitions */
  }
}

static bool declares(qv_qasm_statement_kind kind) {
  return kind == STATEMENT_INCLUDE || kind == STATEMENT_DECLARATION || kind == STATEMENT_ALIAS;
}

static bool defines(qv_qasm_statement_kind kind) {
  return kind == STATEMENT_INCLUDE || (kind >= STATEMENT_GATE && kind <= STATEMENT_EXTERN);
}

void qv_qasm_execute(qv_qasm_machine *machine, const qv_qasm_statement *statements) {
  struct qv_qasm_choices *choices = machine->choices;
  machine->choices = NULL;
  for (const qv_qasm_statement *statement = statements;
       statement && qv_qasm_is_reached(&machine->paths); statement = statement->next) {
    qv_qasm_spend(machine->unit, 1);
    qv_qasm_descend(machine->unit, statement->place);
    qv_qasm_watermark watermark = qv_qasm_save_temporaries(machine);
    perform(machine, statement);
    if (!declares(statement->kind)) qv_qasm_free_temporaries(machine, watermark);
    qv_qasm_ascend(machine->unit);
  }
  machine->choices = choices;
}

void qv_qasm_execute_block(qv_qasm_machine *machine, const qv_qasm_statement *statements) {
  qv_qasm_scope scope = qv_qasm_open_scope(machine);
  qv_qasm_execute(machine, statements);
  qv_qasm_close_scope(machine, scope);
}

/* A call takes more stack than a bracket or a block, so it counts once more. */
void qv_qasm_execute_definition(qv_qasm_machine *machine, const qv_qasm_statement *definition) {
  qv_qasm_descend(machine->unit, machine->unit->calls->place);
  qv_qasm_execute(machine, definition->body);
  qv_qasm_ascend(machine->unit);
}

void qv_qasm_run_source(qv_qasm_machine *machine, qv_qasm_source *source) {
  qv_qasm_unit *unit = machine->unit;
  qv_qasm_parser parser = qv_qasm_parser_start(unit, source, machine->version);
  if (machine->version == 0) {
    machine->version = parser.version;
    qv_qasm_library_install_builtins(unit, parser.version);
    machine->is_for_braket =
        parser.version == 3 && qv_qasm_library_suits_braket(source->text, source->length);
    if (machine->is_for_braket) qv_qasm_library_include(unit, QV_QASM_BRAKET_INCLUDE);
  }
  source->is_open = true;
  while (parser.token.kind != TOKEN_END) {
    qv_qasm_arena_mark mark = qv_qasm_arena_save(&unit->syntax);
    qv_qasm_statement *statement = qv_qasm_parse_statement(&parser);
    unit->statement = statement->place;
    qv_qasm_check(machine, statement);
    qv_qasm_execute(machine, statement);
    if (!defines(statement->kind)) qv_qasm_arena_restore(&unit->syntax, mark);
  }
  source->is_open = false;
}
