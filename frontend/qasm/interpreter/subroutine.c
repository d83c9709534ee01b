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

/* The result leaves the cells, since the scopes that it passes on its way out free theirs. */
void qv_qasm_return(qv_qasm_machine *machine, const qv_qasm_statement *statement) {
  qv_qasm_value result = {0};
  if (statement->value) {
    result = qv_qasm_evaluate(machine, statement->value);
    result = qv_qasm_convert(&machine->memory, result, machine->result_type, false);
  }
  machine->result = result;
  machine->result_bits.count = 0;
  for (size_t i = 0; result.type.kind == KIND_BITS && i < result.view.count; i++) {
    qv_qasm_value bit = *qv_qasm_cell(&machine->memory, result.view, i);
    bit.is_result = false;
    *QV_QASM_EXTEND(machine->unit, machine->result_bits, 1) = bit;
  }
}

static qv_qasm_value take_result(qv_qasm_machine *machine) {
  if (machine->result.type.kind != KIND_BITS) return machine->result;
  qv_qasm_value bits = qv_qasm_new_bits(&machine->memory, machine->result.type.width);
  for (size_t i = 0; i < bits.view.count; i++)
    *qv_qasm_cell(&machine->memory, bits.view, i) = machine->result_bits.items[i];
  return bits;
}

qv_qasm_value qv_qasm_call_subroutine(qv_qasm_machine *machine, const qv_qasm_expression *call) {
  qv_qasm_unit *unit = machine->unit;
  const qv_qasm_statement *definition = call->name->subroutine;
  if (definition->kind == STATEMENT_EXTERN)
    QV_QASM_FAIL_HERE(machine, "'%s' is extern, so there is nothing to run; define it with 'def'",
                      call->name->text);
  const qv_qasm_value *values = evaluate_arguments(machine, definition, call);
  machine->subroutine_calls++;
  machine->frame++;
  qv_qasm_scope scope = qv_qasm_open_scope(machine);
  const qv_qasm_expression *argument = call->items.first;
  for (const qv_qasm_parameter *parameter = definition->parameters; parameter;
       parameter = parameter->next, argument = argument->next)
    bind_parameter(machine, parameter, argument, *values++);

  qv_qasm_call_site site = {"the call of subroutine", call->name->text, call->place, unit->calls};
  qv_qasm_type outer_type = machine->result_type;
  bool in_condition = machine->memory.in_condition;
  unit->calls = &site;
  machine->result_type = definition->type ? qv_qasm_evaluate_type(machine, definition->type)
                                          : (qv_qasm_type){KIND_NONE, 0};
  machine->memory.in_condition = false;
  if (qv_qasm_execute(machine, definition->body) != FLOW_RETURN)
    machine->result = (qv_qasm_value){0};
  if (definition->type && machine->result.type.kind == KIND_NONE)
    qv_qasm_fail(unit, definition->name_place, "'%s' ends without returning a value",
                 call->name->text);
  machine->memory.in_condition = in_condition;
  machine->result_type = outer_type;
  unit->calls = site.outer;
  qv_qasm_close_scope(machine, scope);
  machine->frame--;
  return take_result(machine);
}
