/* A call of a subroutine. Qubits and arrays are passed by reference, and all else by value. */
#include "interpreter/machine.h"

static bool shape_fits(const qv_qasm_shape *wanted, const qv_qasm_shape *given) {
  if (wanted->rank != given->rank || wanted->element.kind != given->element.kind) return false;
  for (size_t axis = 0; axis < wanted->rank; axis++)
    if (wanted->dimensions[axis] && wanted->dimensions[axis] != given->dimensions[axis])
      return false;
  return true;
}

static void bind_parameter(qv_qasm_machine *machine, const qv_qasm_parameter *parameter,
                           const qv_qasm_expression *argument, qv_qasm_value value) {
  qv_qasm_memory *memory = &machine->memory;
  qv_qasm_value storage = {.type = qv_qasm_evaluate_type(machine, parameter->type)};
  const qv_qasm_shape *shape =
      storage.type.kind == KIND_ARRAY ? qv_qasm_evaluate_shape(machine, parameter->type) : NULL;
  qv_qasm_move_to(machine, argument->place);
  if (shape) {
    if (value.type.kind != KIND_ARRAY || !shape_fits(shape, value.shape))
      qv_qasm_fail_with_note(machine->unit, argument->place, parameter->place,
                             "the parameter is declared here",
                             "%s does not have the shape and element type of '%s'",
                             qv_qasm_describe(memory, &value), parameter->name->text);
    storage = value;
  } else if (storage.type.kind == KIND_QUBITS) {
    if (value.type.kind != KIND_QUBITS ||
        value.view.count != (storage.type.width ? storage.type.width : 1))
      QV_QASM_FAIL_HERE(machine, "expected %s, found %s", qv_qasm_describe(memory, &storage),
                        qv_qasm_describe(memory, &value));
    storage.view = value.view;
  } else {
    storage = qv_qasm_new_storage(machine, storage.type);
    qv_qasm_store(machine, storage, value);
  }
  qv_qasm_bind(machine, parameter->name, parameter->place, storage)->is_constant =
      shape && !parameter->is_mutable;
}

static qv_qasm_value evaluate_argument(qv_qasm_machine *machine, const qv_qasm_parameter *parameter,
                                       const qv_qasm_expression *argument) {
  if (!parameter->is_mutable) return qv_qasm_evaluate(machine, argument);
  qv_qasm_reference reference = qv_qasm_refer(machine, argument);
  qv_qasm_move_to(machine, argument->place);
  if (reference.symbol && reference.symbol->is_constant)
    QV_QASM_FAIL_HERE(machine, "'%s' is read-only, and cannot be passed as 'mutable'",
                      reference.symbol->name->text);
  return qv_qasm_load(machine, &reference);
}

static qv_qasm_value *evaluate_arguments(qv_qasm_machine *machine,
                                         const qv_qasm_statement *definition,
                                         const qv_qasm_expression *call) {
  qv_qasm_value *values =
      qv_qasm_allocate(machine->unit, &machine->unit->scratch, call->items.count, sizeof *values);
  const qv_qasm_expression *argument = call->items.first;
  size_t i = 0;
  for (const qv_qasm_parameter *parameter = definition->parameters; parameter;
       parameter = parameter->next, argument = argument->next)
    values[i++] = evaluate_argument(machine, parameter, argument);
  machine->claims++;
  for (i = 0, argument = call->items.first; argument; argument = argument->next, i++)
    for (size_t j = 0; values[i].type.kind == KIND_QUBITS && j < values[i].view.count; j++)
      qv_qasm_claim_qubit(machine, qv_qasm_view_at(values[i].view, j), argument->place);
  return values;
}

static _Noreturn void fail_on_missing_result(qv_qasm_machine *machine) {
  const qv_qasm_statement *definition = machine->call->definition;
  qv_qasm_fail(machine->unit, definition->name_place, "'%s' ends without returning a value",
               definition->name->text);
}

void qv_qasm_return(qv_qasm_machine *machine, const qv_qasm_statement *statement) {
  qv_qasm_call *call = machine->call;
  if (statement->value)
    qv_qasm_initialize(machine, call->result, statement->value);
  else if (call->definition->type)
    fail_on_missing_result(machine);
  qv_qasm_jump(&machine->paths, &call->exit);
}

/* Takes the result out of the scope, whose cells are freed. */
static qv_qasm_value close_call(qv_qasm_machine *machine, qv_qasm_scope scope,
                                qv_qasm_value result) {
  qv_qasm_memory *memory = &machine->memory;
  machine->returned.count = 0;
  for (size_t i = 0; i < result.view.count; i++)
    *QV_QASM_EXTEND(machine->unit, machine->returned, 1) = *qv_qasm_cell(memory, result.view, i);
  qv_qasm_close_scope(machine, scope);
  if (result.type.kind == KIND_NONE) return result;
  if (result.type.kind != KIND_BITS)
    /* After an `end`, the rest of the statement is evaluated for no path, and any number will do.
     */
    return qv_qasm_is_reached(&machine->paths)
               ? machine->returned.items[0]
               : qv_qasm_make_scalar(result.type, qv_qasm_constant(1));
  result = qv_qasm_new_bits(memory, result.type.width);
  for (size_t i = 0; i < result.view.count; i++) {
    machine->returned.items[i].saved_at = 0;
    *qv_qasm_cell(memory, result.view, i) = machine->returned.items[i];
  }
  return result;
}

qv_qasm_value qv_qasm_call_subroutine(qv_qasm_machine *machine, const qv_qasm_expression *call) {
  qv_qasm_unit *unit = machine->unit;
  const qv_qasm_statement *definition = call->name->subroutine;
  if (definition->kind == STATEMENT_EXTERN)
    QV_QASM_FAIL_HERE(machine, "'%s' is extern, so there is nothing to run; define it with 'def'",
                      call->name->text);
  const qv_qasm_value *values = evaluate_arguments(machine, definition, call);
  machine->frame++;
  qv_qasm_scope scope = qv_qasm_open_scope(machine);
  const qv_qasm_expression *argument = call->items.first;
  for (const qv_qasm_parameter *parameter = definition->parameters; parameter;
       parameter = parameter->next, argument = argument->next)
    bind_parameter(machine, parameter, argument, *values++);

  qv_qasm_call_site site = {"the call of subroutine", call->name->text, call->place, unit->calls};
  unit->calls = &site;
  qv_qasm_call inner = {.definition = definition}, *outer = machine->call;
  if (definition->type)
    inner.result = qv_qasm_new_storage(machine, qv_qasm_evaluate_type(machine, definition->type));
  inner.exit = qv_qasm_open_join(&machine->paths);
  machine->call = &inner;
  qv_qasm_execute_definition(machine, definition);
  if (definition->type && qv_qasm_is_reached(&machine->paths)) fail_on_missing_result(machine);
  qv_qasm_rejoin(&machine->paths, &inner.exit);
  machine->call = outer;
  unit->calls = site.outer;
  machine->frame--;
  return close_call(machine, scope, inner.result);
}
