/* Powers of a constant gate, through the eigenvectors of its matrix. */
#include "circuit/power.h"

#include "circuit/real.h"
#include "circuit/schur.h"
#include "support/report.h"

#include <complex.h>
#include <math.h>
#include <string.h>

/* The bit of a matrix index that stands for `qubit`. */
static size_t bit_of(const qv_qasm_support *support, uint32_t qubit) {
  size_t position = 0;
  while (support->qubits[position] != qubit) position++;
  return (size_t)1 << position;
}

/* Multiplies `product` by the gate from the left. */
static void multiply(qv_qasm_circuit *circuit, const qv_qasm_support *support,
                     const qv_qasm_primitive *gate, double complex *product) {
  size_t size = (size_t)1 << support->qubit_count, small = (size_t)1 << gate->target_count;
  qv_qasm_spend(circuit->unit, 8 + size * size * small / 4);
  const qv_control *wires = &circuit->wires.items[gate->first_wire];
  size_t mask = 0, wanted = 0;
  for (size_t i = support->shared_controls; i < gate->control_count; i++) {
    mask |= bit_of(support, wires[i].qubit);
    if (!wires[i].negated) wanted |= bit_of(support, wires[i].qubit);
  }
  size_t offsets[1 << QV_QASM_MAX_POWER_QUBITS] = {0};
  for (size_t i = 0; i < gate->target_count; i++) {
    size_t bit = bit_of(support, wires[gate->control_count + i].qubit);
    mask |= bit;
    for (size_t j = 0; j < (size_t)1 << i; j++) offsets[j | (size_t)1 << i] = offsets[j] | bit;
  }
  qv_qasm_arena_mark mark = qv_qasm_arena_save(&circuit->unit->scratch);
  const double complex *matrix = qv_qasm_primitive_matrix(circuit, gate);
  double complex *before =
      qv_qasm_allocate(circuit->unit, &circuit->unit->scratch, small, sizeof *before);
  for (size_t base = 0; base < size; base++) {
    if ((base & mask) != wanted) continue;
    for (size_t column = 0; column < size; column++) {
      for (size_t j = 0; j < small; j++) before[j] = product[(base | offsets[j]) * size + column];
      for (size_t i = 0; i < small; i++) {
        double complex sum = 0;
        for (size_t j = 0; j < small; j++) sum += matrix[i * small + j] * before[j];
        product[(base | offsets[i]) * size + column] = sum;
      }
    }
  }
  qv_qasm_arena_restore(&circuit->unit->scratch, mark);
}

static double principal_phase(double complex eigenvalue) {
  double phase = carg(eigenvalue);
  return fabs(phase) > M_PI - QV_QASM_BRANCH_TOLERANCE ? M_PI : phase;
}

/* V diag(e^{i exponent phase}) V^H as one matrix. */
static void add_constant_power(const qv_qasm_power *power, const qv_qasm_support *support,
                               const double *phases, const double complex *vectors,
                               double complex *result) {
  size_t size = (size_t)1 << support->qubit_count;
  memset(result, 0, size * size * sizeof *result);
  for (size_t k = 0; k < size; k++) {
    double complex eigenvalue = cexp(I * phases[k] * power->exponent.constant);
    for (size_t i = 0; i < size; i++)
      for (size_t j = 0; j < size; j++)
        result[i * size + j] += vectors[i * size + k] * eigenvalue * conj(vectors[j * size + k]);
  }
  qv_qasm_circuit_add_matrix(power->circuit, support->qubits, support->qubit_count, result);
}

/* The same as three steps, of which only the phases depend on the inputs. */
static void add_variable_power(const qv_qasm_power *power, const qv_qasm_support *support,
                               const double *phases, const double complex *vectors,
                               double complex *adjoint) {
  qv_qasm_circuit *circuit = power->circuit;
  size_t size = (size_t)1 << support->qubit_count;
  for (size_t i = 0; i < size * size; i++) adjoint[i] = conj(vectors[i % size * size + i / size]);
  qv_qasm_circuit_add_matrix(circuit, support->qubits, support->qubit_count, adjoint);
  for (size_t k = 0; k < size; k++) {
    if (phases[k] == 0) continue;
    for (size_t i = 0; i < support->qubit_count; i++)
      qv_qasm_circuit_push_control(circuit, support->qubits[i], !(k >> i & 1));
    qv_qasm_circuit_add_phase(circuit, qv_qasm_scale(circuit, power->exponent, phases[k]));
    circuit->controls.count -= support->qubit_count;
  }
  qv_qasm_circuit_add_matrix(circuit, support->qubits, support->qubit_count, vectors);
}

bool qv_qasm_raise_constant_gate(const qv_qasm_power *power) {
  qv_qasm_circuit *circuit = power->circuit;
  qv_qasm_unit *unit = circuit->unit;
  qv_qasm_support support;
  if (!qv_qasm_find_support(power, &support) || !support.is_constant || support.qubit_count == 0)
    return false;
  size_t size = (size_t)1 << support.qubit_count;
  qv_qasm_spend(unit, 100 + 4 * size * size * size);
  qv_qasm_arena_mark mark = qv_qasm_arena_save(&unit->scratch);
  double complex *matrix = qv_qasm_allocate(unit, &unit->scratch, size * size, sizeof *matrix);
  double complex *vectors = qv_qasm_allocate(unit, &unit->scratch, size * size, sizeof *vectors);
  double *phases = qv_qasm_allocate(unit, &unit->scratch, size, sizeof *phases);
  for (size_t i = 0; i < size; i++) matrix[i * size + i] = 1;
  for (size_t i = power->first; i < circuit->gates.count; i++)
    multiply(circuit, &support, &circuit->gates.items[i], matrix);
  if (!qv_qasm_schur(size, matrix, vectors))
    qv_qasm_fail(unit, circuit->place,
                 "the gate's matrix could not be diagonalised for this power");
  for (size_t i = 0; i < size; i++) phases[i] = principal_phase(matrix[i * size + i]);

  size_t outer_controls = qv_qasm_remove_tail(power, support.shared_controls);
  if (power->exponent.node)
    add_variable_power(power, &support, phases, vectors, matrix);
  else
    add_constant_power(power, &support, phases, vectors, matrix);
  circuit->controls.count = outer_controls;
  qv_qasm_arena_restore(&unit->scratch, mark);
  return true;
}
