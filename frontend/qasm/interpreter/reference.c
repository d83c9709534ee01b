/* Reading and writing variables and their parts. */
#include "interpreter/machine.h"

#include <string.h>

static qv_qasm_reference refer_to_name(qv_qasm_machine *machine, const qv_qasm_expression *name) {
  const qv_qasm_symbol *symbol = qv_qasm_find_symbol(machine, name->name);
  if (!symbol) qv_qasm_fail_on_unknown_name(machine, name);
  if (symbol->storage.type.kind == KIND_NONE)
    qv_qasm_fail(machine->unit, name->place, "'%s' is an empty register", name->name->text);
  if (symbol->storage.type.kind == KIND_QUBITS && symbol->scope == 0 && machine->gate_depth > 0)
    qv_qasm_fail(machine->unit, name->place,
                 "a gate can act only on its own qubits; pass '%s' as an operand",
                 name->name->text);
  return (qv_qasm_reference){.storage = symbol->storage, .symbol = symbol};
}

static qv_qasm_reference refer_to_temporary(qv_qasm_machine *machine, qv_qasm_value value) {
  if (qv_qasm_is_view(value.type.kind)) return (qv_qasm_reference){.storage = value};
  qv_qasm_view cell = qv_qasm_new_cells(&machine->memory, 1);
  *qv_qasm_cell(&machine->memory, cell, 0) = value;
  return (qv_qasm_reference){.storage = {.type = value.type, .view = cell}};
}

qv_qasm_reference qv_qasm_refer(qv_qasm_machine *machine, const qv_qasm_expression *expression) {
  if (expression->kind == EXPRESSION_NAME && !expression->means_builtin)
    return refer_to_name(machine, expression);
  if (expression->kind != EXPRESSION_INDEX)
    return refer_to_temporary(machine, qv_qasm_evaluate(machine, expression));
  qv_qasm_descend(machine->unit, expression->place);
  qv_qasm_reference reference =
      qv_qasm_index(machine, qv_qasm_refer(machine, expression->operand), expression);
  qv_qasm_ascend(machine->unit);
  return reference;
}

/* The chosen bits of `all`, which is a scalar's representation. */
static qv_qasm_value choose_bits(qv_qasm_machine *machine, const qv_qasm_reference *reference,
                                 qv_qasm_view all) {
  uint32_t count = reference->bits.count;
  uint32_t *list = qv_qasm_allocate(machine->unit, &machine->unit->scratch, count, sizeof *list);
  for (size_t i = 0; i < count; i++)
    list[i] = qv_qasm_view_at(all, qv_qasm_view_at(reference->bits, i));
  return (qv_qasm_value){.type = {KIND_BITS, reference->is_lone_bit ? 0 : count},
                         .view = {list, 0, count}};
}

qv_qasm_value qv_qasm_load(qv_qasm_machine *machine, const qv_qasm_reference *reference) {
  if (qv_qasm_is_view(reference->storage.type.kind)) return reference->storage;
  qv_qasm_value value = *qv_qasm_cell(&machine->memory, reference->storage.view, 0);
  if (value.type.kind == KIND_NONE && reference->symbol)
    qv_qasm_fail_with_note(
        machine->unit, machine->circuit->place, reference->symbol->place, "it is declared here",
        "'%s' is read before it has a value; assign one, or declare it as an 'input'",
        reference->symbol->name->text);
  if (reference->bits.count == 0) return value;
  return choose_bits(machine, reference, qv_qasm_representation(&machine->memory, value).view);
}

static void store_bit(qv_qasm_machine *machine, uint32_t cell, qv_qasm_value bit) {
  const qv_qasm_value *held = &machine->memory.cells.items[cell];
  qv_qasm_event *measure =
      held->is_result ? qv_qasm_circuit_find_measure(machine->circuit, bit.node) : NULL;
  if (measure) measure->is_recorded = true;
  bit.is_measured |= held->is_measured;
  qv_qasm_write_cell(&machine->paths, cell, bit);
}

static void store_bits(qv_qasm_machine *machine, qv_qasm_value storage, qv_qasm_value value) {
  qv_qasm_memory *memory = &machine->memory;
  value = qv_qasm_convert(memory, value, storage.type, false);
  /* Through a copy, since the two may overlap. */
  if (value.view.count > 1) value = qv_qasm_copy_cells(memory, value);
  for (size_t i = 0; i < storage.view.count; i++)
    store_bit(machine, qv_qasm_view_at(storage.view, i), *qv_qasm_cell(memory, value.view, i));
}

static void store_array(qv_qasm_machine *machine, qv_qasm_value storage, qv_qasm_value value) {
  qv_qasm_memory *memory = &machine->memory;
  const qv_qasm_shape *shape = storage.shape;
  if (value.type.kind != KIND_ARRAY || value.shape->rank != shape->rank ||
      memcmp(value.shape->dimensions, shape->dimensions, shape->rank * sizeof *shape->dimensions) !=
          0)
    QV_QASM_FAIL_HERE(machine, "expected %s, found %s", qv_qasm_describe(memory, &storage),
                      qv_qasm_describe(memory, &value));
  value = qv_qasm_copy_cells(memory, value);
  for (size_t i = 0; i < storage.view.count; i++) {
    qv_qasm_value element = *qv_qasm_cell(memory, value.view, i);
    if (element.type.kind != KIND_NONE)
      element = qv_qasm_convert(memory, element, shape->element, false);
    qv_qasm_write_cell(&machine->paths, qv_qasm_view_at(storage.view, i), element);
  }
}

void qv_qasm_store(qv_qasm_machine *machine, qv_qasm_value storage, qv_qasm_value value) {
  if (storage.type.kind == KIND_BITS) {
    store_bits(machine, storage, value);
  } else if (storage.type.kind == KIND_ARRAY) {
    store_array(machine, storage, value);
  } else {
    qv_qasm_write_cell(&machine->paths, qv_qasm_view_at(storage.view, 0),
                       qv_qasm_convert(&machine->memory, value, storage.type, false));
  }
}

static void store_in_scalar_bits(qv_qasm_machine *machine, const qv_qasm_reference *target,
                                 qv_qasm_value value) {
  qv_qasm_memory *memory = &machine->memory;
  qv_qasm_value whole = *qv_qasm_cell(memory, target->storage.view, 0);
  if (whole.type.kind == KIND_NONE)
    whole = qv_qasm_make_scalar(target->storage.type, qv_qasm_constant(0));
  qv_qasm_value all = qv_qasm_representation(memory, whole);
  qv_qasm_store(machine, choose_bits(machine, target, all.view), value);
  qv_qasm_store(machine, target->storage, qv_qasm_convert(memory, all, target->storage.type, true));
}

static void require_assignable(qv_qasm_machine *machine, const qv_qasm_reference *target) {
  const qv_qasm_symbol *symbol = target->symbol;
  if (!symbol) QV_QASM_FAIL_HERE(machine, "only a variable can be assigned");
  if (target->storage.type.kind == KIND_QUBITS)
    QV_QASM_FAIL_HERE(machine, "'%s' is quantum, and cannot be assigned", symbol->name->text);
  if (symbol->is_constant)
    qv_qasm_fail_with_note(machine->unit, machine->circuit->place, symbol->place,
                           "it is declared here", "'%s' is read-only, and cannot be assigned",
                           symbol->name->text);
  /* A modifier runs the body once, however often the gate is applied. */
  for (size_t i = 0; machine->gate_depth > 0 && i < target->storage.view.count; i++)
    if (qv_qasm_view_at(target->storage.view, i) < machine->gate_cells)
      QV_QASM_FAIL_HERE(machine, "a gate cannot change '%s', which is outside it",
                        symbol->name->text);
}

static void require_room_for_outcomes(qv_qasm_machine *machine, const qv_qasm_reference *target,
                                      qv_qasm_value outcomes) {
  qv_qasm_memory *memory = &machine->memory;
  if (target->storage.type.kind == KIND_BITS && target->storage.view.count != outcomes.view.count)
    QV_QASM_FAIL_HERE(machine, "%u measured qubit%s cannot go into %s; the sizes must match",
                      outcomes.view.count, qv_qasm_plural(outcomes.view.count),
                      qv_qasm_describe(memory, &target->storage));
}

void qv_qasm_assign(qv_qasm_machine *machine, const qv_qasm_statement *statement) {
  qv_qasm_reference target = qv_qasm_refer(machine, statement->target);
  qv_qasm_move_to(machine, statement->target->place);
  require_assignable(machine, &target);
  if (statement->op == OP_NONE && target.storage.type.kind == KIND_ARRAY) {
    /* A list may read the elements that it replaces. */
    qv_qasm_value staged = qv_qasm_copy_cells(&machine->memory, target.storage);
    qv_qasm_initialize(machine, staged, statement->value);
    qv_qasm_store(machine, target.storage, staged);
    return;
  }
  qv_qasm_value value = qv_qasm_evaluate(machine, statement->value);
  if (statement->value->kind == EXPRESSION_MEASURE)
    require_room_for_outcomes(machine, &target, value);
  if (statement->op != OP_NONE) {
    qv_qasm_move_to(machine, statement->target->place);
    qv_qasm_value before = qv_qasm_load(machine, &target);
    qv_qasm_move_to(machine, statement->name_place);
    value = qv_qasm_apply_binary(&machine->memory, statement->op, before, value, NULL);
  }
  if (target.bits.count > 0)
    store_in_scalar_bits(machine, &target, value);
  else
    qv_qasm_store(machine, target.storage, value);
}
