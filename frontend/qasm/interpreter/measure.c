/* Measurements and resets, and the bits that make up the result. */
#include "interpreter/machine.h"

qv_qasm_value qv_qasm_measure(qv_qasm_machine *machine, const qv_qasm_expression *measure) {
  if (machine->gate_depth > 0) QV_QASM_FAIL_HERE(machine, "a gate cannot measure; use 'def'");
  qv_qasm_value qubits = qv_qasm_evaluate_qubits(machine, measure->operand);
  qv_qasm_value outcomes = qv_qasm_new_bits(&machine->memory, qubits.type.width);
  qv_qasm_move_to(machine, measure->place);
  for (size_t i = 0; i < qubits.view.count && qv_qasm_is_reached(&machine->paths); i++) {
    qv_qasm_value *cell = qv_qasm_cell(&machine->memory, outcomes.view, i);
    *cell = qv_qasm_bool_value(
        qv_qasm_circuit_add_measure(machine->circuit, qv_qasm_view_at(qubits.view, i)));
    cell->is_measured = true;
  }
  return outcomes;
}

void qv_qasm_reset(qv_qasm_machine *machine, const qv_qasm_statement *statement) {
  qv_qasm_unit *unit = machine->unit;
  bool is_modified = machine->circuit->open_modifiers > 0 || machine->circuit->controls.count > 0;
  if (machine->gate_depth > 0 && (machine->version != 2 || is_modified))
    qv_qasm_fail(unit, statement->place, "a gate cannot reset; use 'def'");
  /* All operands first, since an index may yet narrow the path. */
  qv_qasm_view *views =
      qv_qasm_allocate(unit, &unit->scratch, statement->operands.count, sizeof *views);
  size_t count = 0;
  for (const qv_qasm_expression *operand = statement->operands.first; operand;
       operand = operand->next)
    views[count++] = qv_qasm_evaluate_qubits(machine, operand).view;
  qv_qasm_move_to(machine, statement->place);
  for (size_t i = 0; i < count && qv_qasm_is_reached(&machine->paths); i++)
    for (size_t j = 0; j < views[i].count; j++)
      qv_qasm_circuit_add_reset(machine->circuit, qv_qasm_view_at(views[i], j));
}

static bool is_of_the_result(const qv_qasm_value *cell, const bool *depends_on_outcome) {
  return cell->is_measured || depends_on_outcome[cell->node];
}

void qv_qasm_collect_bits(qv_qasm_machine *machine) {
  qv_qasm_circuit *circuit = machine->circuit;
  const bool *depends_on_outcome = qv_qasm_circuit_trace_outcomes(circuit);
  size_t kept = 0;
  uint32_t first_bit = 0;
  for (size_t i = 0; i < circuit->bit_registers.count; i++) {
    qv_qasm_register bits = circuit->bit_registers.items[i];
    size_t before = circuit->result_bits.count;
    for (uint32_t j = 0; j < bits.count; j++) {
      const qv_qasm_value *cell = &machine->memory.cells.items[bits.first + j];
      if (is_of_the_result(cell, depends_on_outcome))
        *QV_QASM_EXTEND(machine->unit, circuit->result_bits, 1) =
            (qv_qasm_result_bit){first_bit + j, qv_qasm_scalar_real(cell), bits.place};
    }
    /* Bits that start with a value and take no outcome, such as an oracle's secret, are a variable.
     */
    if (bits.is_initialized && circuit->result_bits.count == before) continue;
    circuit->bit_registers.items[kept++] = bits;
    first_bit += bits.count;
  }
  circuit->bit_registers.count = kept;
}
