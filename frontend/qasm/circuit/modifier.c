/* The inverse, whole powers, and the choice of a method for the other powers. */
#include "circuit/modifier.h"

#include "circuit/power.h"
#include "circuit/real.h"
#include "support/report.h"

#include <math.h>

enum {
  /* Every gate of the table without angles has an order that divides this. */
  FIXED_GATE_ORDER = 8,
  /* Beyond this many gates, a power is computed rather than written out, where it can be. */
  LONGEST_REPETITION = 4096,
};

static void invert(qv_qasm_circuit *circuit, qv_qasm_primitive *gate) {
  /* Fresh operands, since the copies that a power made share theirs. */
  uint32_t first = (uint32_t)circuit->operands.count;
  qv_qasm_real *inverse = QV_QASM_EXTEND(circuit->unit, circuit->operands, gate->operand_count);
  const qv_qasm_real *original = &circuit->operands.items[gate->first_operand];
  qv_qasm_spend(circuit->unit, 1 + gate->operand_count);
  if (gate->kind == QV_GATE_MATRIX) {
    size_t size = (size_t)1 << gate->target_count;
    for (size_t i = 0; i < size * size; i++) {
      size_t mirror = i % size * size + i / size;
      inverse[2 * i] = original[2 * mirror];
      inverse[2 * i + 1] = qv_qasm_neg(circuit, original[2 * mirror + 1]);
    }
  } else {
    for (size_t i = 0; i < gate->operand_count; i++)
      inverse[i] = qv_qasm_neg(circuit, original[gate->kind == QV_GATE_U && i > 0 ? 3 - i : i]);
  }
  gate->kind = qv_gate_describe(gate->kind)->inverse;
  gate->first_operand = first;
}

void qv_qasm_invert_tail(qv_qasm_circuit *circuit, size_t first) {
  qv_qasm_primitive *gates = circuit->gates.items;
  for (size_t i = first; i < circuit->gates.count; i++) invert(circuit, &gates[i]);
  for (size_t low = first, high = circuit->gates.count; low + 1 < high; low++, high--) {
    qv_qasm_primitive swapped = gates[low];
    gates[low] = gates[high - 1];
    gates[high - 1] = swapped;
  }
}

static void repeat_tail(qv_qasm_circuit *circuit, size_t first, double times) {
  if (times < 0) qv_qasm_invert_tail(circuit, first);
  size_t length = circuit->gates.count - first;
  if (times == 0) {
    circuit->gates.count = first;
    return;
  }
  double added = (fabs(times) - 1) * (double)length;
  qv_qasm_circuit_require_room(circuit, added);
  for (size_t i = 0; i < (size_t)added; i++) {
    qv_qasm_primitive copy = circuit->gates.items[first + i];
    qv_qasm_spend(circuit->unit, 1 + copy.control_count + copy.operand_count);
    *QV_QASM_EXTEND(circuit->unit, circuit->gates, 1) = copy;
  }
}

static bool has_own_conditions(const qv_qasm_circuit *circuit, size_t first) {
  qv_qasm_spend(circuit->unit, circuit->gates.count - first);
  for (size_t i = first; i < circuit->gates.count; i++)
    if (circuit->gates.items[i].guard != circuit->guard.node) return true;
  return false;
}

void qv_qasm_raise_tail(qv_qasm_circuit *circuit, size_t first, qv_qasm_real exponent,
                        bool is_whole) {
  size_t length = circuit->gates.count - first;
  if (length == 0) return;
  bool repeats = !exponent.node && exponent.constant == floor(exponent.constant);
  const qv_qasm_primitive *gate = &circuit->gates.items[first];
  if (repeats && length == 1 && gate->operand_count == 0) {
    repeat_tail(circuit, first, remainder(exponent.constant, FIXED_GATE_ORDER));
    return;
  }
  if (repeats && fabs(exponent.constant) <= 1) {
    repeat_tail(circuit, first, exponent.constant);
    return;
  }
  if (has_own_conditions(circuit, first)) {
    if (!repeats)
      qv_qasm_fail(circuit->unit, circuit->place,
                   "this gate has a condition that depends on an input or a measurement, so its "
                   "power must be a constant integer");
    repeat_tail(circuit, first, exponent.constant);
    return;
  }
  qv_qasm_power power = {circuit, first, exponent, repeats || is_whole};
  if (qv_qasm_raise_rotation(&power)) return;
  if (!repeats || fabs(exponent.constant) * (double)length > LONGEST_REPETITION) {
    if (qv_qasm_raise_constant_gate(&power) || qv_qasm_raise_one_qubit_gate(&power)) return;
  }
  if (!repeats)
    qv_qasm_fail(circuit->unit, circuit->place,
                 "a power that is fractional or depends on an input is supported for a single "
                 "rotation, a gate on one qubit, and a gate on up to %d qubits whose angles are "
                 "constant; write this one out",
                 QV_QASM_MAX_POWER_QUBITS);
  repeat_tail(circuit, first, exponent.constant);
}
