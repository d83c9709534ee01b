/* Qubits and what has happened to each. Here are all the rules that keep measurements terminal. */
#include "interpreter/machine.h"

#include <string.h>

qv_qasm_value qv_qasm_add_qubits(qv_qasm_machine *machine, qv_qasm_register qubits) {
  qv_qasm_circuit *circuit = machine->circuit;
  const qv_qasm_register *first = circuit->qubit_registers.items;
  if (first && (first->physical_number < 0) != (qubits.physical_number < 0))
    qv_qasm_fail_with_note(
        machine->unit, qubits.place, first->place, "the other kind is here",
        "a program has either physical qubits such as $0 or declared ones, not both");
  if (machine->qubits.count + qubits.count > QV_QASM_MAX_ELEMENTS)
    qv_qasm_fail(machine->unit, qubits.place, "the program passes the limit of %d qubits",
                 QV_QASM_MAX_ELEMENTS);
  qubits.first = (uint32_t)machine->qubits.count;
  *QV_QASM_EXTEND(machine->unit, circuit->qubit_registers, 1) = qubits;
  memset(QV_QASM_EXTEND(machine->unit, machine->qubits, qubits.count), 0,
         qubits.count * sizeof(qv_qasm_qubit));
  return (qv_qasm_value){.type = {KIND_QUBITS, qubits.indexed ? qubits.count : 0},
                         .view = {NULL, qubits.first, qubits.count}};
}

qv_qasm_value qv_qasm_physical_qubit(qv_qasm_machine *machine,
                                     const qv_qasm_expression *expression) {
  qv_qasm_name *name = expression->name;
  if (machine->gate_depth > 0)
    QV_QASM_FAIL_HERE(machine, "a gate can act only on its own qubits; pass '%s' as an operand",
                      name->text);
  if (!name->global) {
    qv_qasm_value qubit = qv_qasm_add_qubits(
        machine, (qv_qasm_register){.name = name->text,
                                    .place = expression->place,
                                    .count = 1,
                                    .physical_number = (int64_t)expression->integer});
    name->global =
        qv_qasm_allocate(machine->unit, &machine->unit->lasting, 1, sizeof(qv_qasm_symbol));
    name->global->storage = qubit;
  }
  return name->global->storage;
}

qv_qasm_value qv_qasm_evaluate_qubits(qv_qasm_machine *machine,
                                      const qv_qasm_expression *expression) {
  qv_qasm_value value = qv_qasm_evaluate(machine, expression);
  if (value.type.kind != KIND_QUBITS)
    QV_QASM_FAIL_HERE(machine, "expected a qubit, found %s",
                      qv_qasm_describe(&machine->memory, &value));
  return value;
}

const char *qv_qasm_qubit_name(qv_qasm_machine *machine, uint32_t qubit) {
  const qv_qasm_register *holder = machine->circuit->qubit_registers.items;
  while (qubit >= holder->first + holder->count) holder++;
  return holder->indexed
             ? qv_qasm_format(machine->unit, "%s[%u]", holder->name, qubit - holder->first)
             : holder->name;
}

void qv_qasm_claim_qubit(qv_qasm_machine *machine, uint32_t qubit, qv_qasm_place place) {
  qv_qasm_qubit *state = &machine->qubits.items[qubit];
  qv_qasm_spend(machine->unit, 1);
  if (state->claim == machine->claims)
    qv_qasm_fail(machine->unit, place, "qubit %s is given twice; the qubits must differ",
                 qv_qasm_qubit_name(machine, qubit));
  state->claim = machine->claims;
}

void qv_qasm_require_unmeasured(qv_qasm_machine *machine, uint32_t qubit, qv_qasm_place place,
                                const char *what) {
  const qv_qasm_qubit *state = &machine->qubits.items[qubit];
  if (state->is_measured)
    qv_qasm_fail_with_note(machine->unit, place, state->measured_at, "the measurement is here",
                           "%s after a measurement of %s is not supported yet; a qubit's "
                           "measurement must be the last thing done to it",
                           what, qv_qasm_qubit_name(machine, qubit));
}

void qv_qasm_use_qubit(qv_qasm_machine *machine, uint32_t qubit, qv_qasm_place place) {
  machine->qubits.items[qubit].is_used = true;
  machine->qubits.items[qubit].used_at = place;
}

qv_qasm_value qv_qasm_measure(qv_qasm_machine *machine, const qv_qasm_expression *measure) {
  if (machine->gate_depth > 0) QV_QASM_FAIL_HERE(machine, "a gate cannot measure; use 'def'");
  qv_qasm_value qubits = qv_qasm_evaluate_qubits(machine, measure->operand);
  qv_qasm_value outcomes = qv_qasm_new_bits(&machine->memory, qubits.type.width);
  for (size_t i = 0; i < qubits.view.count; i++) {
    uint32_t qubit = qv_qasm_view_at(qubits.view, i);
    machine->qubits.items[qubit].is_measured = true;
    machine->qubits.items[qubit].measured_at = measure->place;
    *qv_qasm_cell(&machine->memory, outcomes.view, i) =
        (qv_qasm_value){.type = {KIND_MEASURED, 0}, .integer = qubit};
  }
  return outcomes;
}

/* A qubit that nothing has touched is in |0> already. */
void qv_qasm_reset(qv_qasm_machine *machine, const qv_qasm_statement *statement) {
  bool is_modified = machine->circuit->open_modifiers > 0 || machine->circuit->controls.count > 0;
  if (machine->gate_depth > 0 && (machine->version != 2 || is_modified))
    qv_qasm_fail(machine->unit, statement->place, "a gate cannot reset; use 'def'");
  for (const qv_qasm_expression *operand = statement->operands.first; operand;
       operand = operand->next) {
    qv_qasm_view qubits = qv_qasm_evaluate_qubits(machine, operand).view;
    qv_qasm_spend(machine->unit, qubits.count);
    for (size_t i = 0; i < qubits.count; i++) {
      uint32_t qubit = qv_qasm_view_at(qubits, i);
      qv_qasm_require_unmeasured(machine, qubit, statement->place, "a reset");
      const qv_qasm_qubit *state = &machine->qubits.items[qubit];
      if (state->is_used)
        qv_qasm_fail_with_note(machine->unit, statement->place, state->used_at, "the gate is here",
                               "a reset of %s after a gate has acted on it is not supported yet",
                               qv_qasm_qubit_name(machine, qubit));
    }
  }
}

/* Bits that start with a value and take no outcome, such as an oracle's secret, are a variable. */
static void drop_mere_variables(qv_qasm_machine *machine) {
  qv_qasm_circuit *circuit = machine->circuit;
  size_t kept = 0;
  for (size_t i = 0; i < circuit->bit_registers.count; i++) {
    qv_qasm_register bits = circuit->bit_registers.items[i];
    bool keep = !bits.is_initialized;
    for (size_t j = 0; j < bits.count; j++)
      keep |= machine->memory.cells.items[bits.first + j].type.kind == KIND_MEASURED;
    if (keep) circuit->bit_registers.items[kept++] = bits;
  }
  circuit->bit_registers.count = kept;
}

void qv_qasm_collect_measurements(qv_qasm_machine *machine) {
  qv_qasm_circuit *circuit = machine->circuit;
  drop_mere_variables(machine);
  uint32_t bit = 0;
  for (size_t i = 0; i < circuit->bit_registers.count; i++) {
    const qv_qasm_register *bits = &circuit->bit_registers.items[i];
    for (size_t j = 0; j < bits->count; j++, bit++) {
      const qv_qasm_value *cell = &machine->memory.cells.items[bits->first + j];
      if (cell->type.kind != KIND_MEASURED) continue;
      uint32_t qubit = (uint32_t)cell->integer;
      *QV_QASM_EXTEND(machine->unit, circuit->measurements, 1) =
          (qv_qasm_measurement){qubit, bit, machine->qubits.items[qubit].measured_at};
    }
  }
  for (size_t qubit = 0; qubit < machine->qubits.count; qubit++) {
    const qv_qasm_qubit *state = &machine->qubits.items[qubit];
    if (state->is_measured && !state->is_recorded)
      qv_qasm_warn(
          machine->unit, state->measured_at,
          "this outcome is not stored in a bit of the top level, so it is no bit of the result");
  }
}
