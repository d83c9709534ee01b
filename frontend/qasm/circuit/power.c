/* What the methods for a power share. */
#include "circuit/power.h"

#include <complex.h>

static uint32_t count_shared_controls(const qv_qasm_power *power) {
  const qv_qasm_circuit *circuit = power->circuit;
  const qv_qasm_primitive *head = &circuit->gates.items[power->first];
  const qv_control *expected = &circuit->wires.items[head->first_wire];
  uint32_t shared = head->control_count;
  for (size_t i = power->first + 1; i < circuit->gates.count; i++) {
    const qv_qasm_primitive *gate = &circuit->gates.items[i];
    const qv_control *wires = &circuit->wires.items[gate->first_wire];
    uint32_t same = 0;
    while (same < shared && same < gate->control_count &&
           wires[same].qubit == expected[same].qubit &&
           wires[same].negated == expected[same].negated)
      same++;
    qv_qasm_spend(circuit->unit, 1 + same);
    shared = same;
  }
  return shared;
}

static bool include_qubit(qv_qasm_support *support, uint32_t qubit) {
  for (uint32_t i = 0; i < support->qubit_count; i++)
    if (support->qubits[i] == qubit) return true;
  if (support->qubit_count == QV_QASM_MAX_POWER_QUBITS) return false;
  support->qubits[support->qubit_count++] = qubit;
  return true;
}

bool qv_qasm_find_support(const qv_qasm_power *power, qv_qasm_support *out_support) {
  const qv_qasm_circuit *circuit = power->circuit;
  *out_support =
      (qv_qasm_support){.shared_controls = count_shared_controls(power), .is_constant = true};
  for (size_t i = power->first; i < circuit->gates.count; i++) {
    const qv_qasm_primitive *gate = &circuit->gates.items[i];
    for (uint32_t j = out_support->shared_controls; j < gate->control_count + gate->target_count;
         j++)
      if (!include_qubit(out_support, circuit->wires.items[gate->first_wire + j].qubit))
        return false;
    for (uint32_t j = 0; j < gate->operand_count; j++)
      if (circuit->operands.items[gate->first_operand + j].node) out_support->is_constant = false;
  }
  return true;
}

size_t qv_qasm_remove_tail(const qv_qasm_power *power, uint32_t shared_controls) {
  qv_qasm_circuit *circuit = power->circuit;
  size_t outer_controls = circuit->controls.count;
  const qv_control *wires = &circuit->wires.items[circuit->gates.items[power->first].first_wire];
  for (size_t i = outer_controls; i < shared_controls; i++)
    qv_qasm_circuit_push_control(circuit, wires[i].qubit, wires[i].negated);
  circuit->gates.count = power->first;
  return outer_controls;
}

double complex *qv_qasm_primitive_matrix(qv_qasm_circuit *circuit, const qv_qasm_primitive *gate) {
  size_t entries = (size_t)1 << 2 * gate->target_count;
  double complex *matrix =
      qv_qasm_allocate(circuit->unit, &circuit->unit->scratch, entries, sizeof *matrix);
  const qv_qasm_real *operands = &circuit->operands.items[gate->first_operand];
  if (gate->kind == QV_GATE_MATRIX) {
    for (size_t i = 0; i < entries; i++)
      matrix[i] = operands[2 * i].constant + I * operands[2 * i + 1].constant;
    return matrix;
  }
  double angles[3] = {0};
  for (size_t i = 0; i < gate->operand_count; i++) angles[i] = operands[i].constant;
  /* It fails only for QV_GATE_MATRIX. */
  qv_status_destroy(qv_gate_matrix(gate->kind, angles, (double *)matrix));
  return matrix;
}
