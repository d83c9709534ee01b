#include "circuit.h"

#include "helpers.h"

#include <math.h>
#include <stdlib.h>

uint64_t test_random(uint64_t *seed, uint64_t bound) {
  *seed = *seed * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
  return ((*seed ^ (*seed >> 29)) >> 20) % bound;
}

double test_uniform(uint64_t *seed, double low, double high) {
  return low + (high - low) * ldexp((double)test_random(seed, UINT64_C(1) << 40), -40);
}

void test_shuffle(uint64_t *seed, uint32_t *numbers, size_t count) {
  for (; count > 1; count--) {
    uint32_t *other = &numbers[test_random(seed, count)], last = numbers[count - 1];
    numbers[count - 1] = *other;
    *other = last;
  }
}

void test_prepare(test_circuit *circuit, uint64_t *seed, uint32_t count) {
  for (uint32_t i = 0; i < circuit->qubit_count; i++) circuit->prepared[i] = i;
  if (test_random(seed, 4)) test_shuffle(seed, circuit->prepared, circuit->qubit_count);
  circuit->is_prepared = true;
  circuit->prepared_count = count;
}

size_t test_columns(const test_circuit *circuit) {
  return TEST_PARAMETERS + (circuit->is_prepared ? (size_t)2 << circuit->prepared_count : 0);
}

test_gate *test_add(test_circuit *circuit, test_gate gate) {
  if (circuit->gate_count == circuit->capacity) {
    circuit->capacity = 2 * circuit->capacity + 16;
    circuit->gates = test_resize(circuit->gates, circuit->capacity, sizeof gate);
  }
  circuit->gates[circuit->gate_count] = gate;
  return &circuit->gates[circuit->gate_count++];
}

void test_add_simple(test_circuit *circuit, qv_gate_kind kind, uint32_t target, int control,
                     test_angle angle) {
  test_add(circuit, (test_gate){.kind = kind,
                                .target_count = 1,
                                .targets = {target},
                                .control_count = control >= 0,
                                .controls = {{(uint32_t)control, false}},
                                .angles = {angle}});
}

static test_angle random_angle(uint64_t *seed) {
  uint32_t parameter = (uint32_t)test_random(seed, TEST_PARAMETERS);
  switch (test_random(seed, 4)) {
  case 0:
    return (test_angle){.offset = M_PI_2 * ((double)test_random(seed, 17) - 8)};
  case 1:
    return (test_angle){.offset = test_uniform(seed, -7, 7)};
  case 2:
    return (test_angle){.factor = 1, .parameter = parameter};
  default:
    return (test_angle){test_uniform(seed, -1, 1), test_uniform(seed, -2, 2), parameter};
  }
}

/* Gram-Schmidt on random rows. */
static double complex *random_unitary(uint64_t *seed, size_t size) {
  double complex *m = test_allocate(size * size, sizeof *m);
  for (size_t i = 0; i < size; i++) {
    double complex *row = m + i * size;
    for (size_t k = 0; k < size; k++) {
      row[k] = test_uniform(seed, -1, 1);
      row[k] += I * test_uniform(seed, -1, 1);
    }
    for (size_t j = 0; j < 2 * i; j++) {
      const double complex *other = m + j % i * size;
      double complex dot = 0;
      for (size_t k = 0; k < size; k++) dot += conj(other[k]) * row[k];
      for (size_t k = 0; k < size; k++) row[k] -= dot * other[k];
    }
    double norm = 0;
    for (size_t k = 0; k < size; k++) norm += creal(row[k] * conj(row[k]));
    for (size_t k = 0; k < size; k++) row[k] /= sqrt(norm);
  }
  return m;
}

test_gate *test_add_random(test_circuit *circuit, uint64_t *seed, qv_gate_kind kind,
                           size_t matrix_targets, size_t controls) {
  size_t targets = kind == QV_GATE_MATRIX ? matrix_targets : qv_gate_describe(kind)->target_count;
  if (targets + controls > circuit->qubit_count) return NULL;
  test_gate gate = {.kind = kind, .target_count = targets, .control_count = controls};
  uint32_t taken = 0;
  for (size_t i = 0; i < targets + controls; i++) {
    uint32_t qubit;
    do qubit = (uint32_t)test_random(seed, circuit->qubit_count);
    while (taken >> qubit & 1);
    taken |= 1U << qubit;
    if (i < targets)
      gate.targets[i] = qubit;
    else
      gate.controls[i - targets] = (qv_control){qubit, test_random(seed, 4) == 0};
  }
  for (size_t i = 0; i < 3; i++) gate.angles[i] = random_angle(seed);
  if (kind == QV_GATE_MATRIX) gate.matrix = random_unitary(seed, (size_t)1 << targets);
  return test_add(circuit, gate);
}

void test_add_layer(test_circuit *circuit, uint64_t *seed) {
  for (uint32_t qubit = 0; qubit < circuit->qubit_count; qubit++) {
    test_gate *gate = test_add_random(circuit, seed, QV_GATE_U, 0, 0);
    gate->targets[0] = qubit;
    gate->angles[0] = (test_angle){test_uniform(seed, 1, 2), 0.1, qubit % TEST_PARAMETERS};
  }
}

test_circuit test_layered_circuit(uint32_t qubits, size_t layers) {
  test_circuit circuit = {.qubit_count = qubits};
  for (size_t layer = 0; layer < layers; layer++) {
    for (uint32_t q = 0; q < 2 * qubits; q++)
      test_add_simple(&circuit, q % 2 ? QV_GATE_RZ : QV_GATE_RY, q / 2, -1,
                      (test_angle){0.01 * (double)circuit.gate_count, 1, q % TEST_PARAMETERS});
    for (uint32_t q = 0; q < qubits; q++)
      test_add_simple(&circuit, QV_GATE_X, (q + 1) % qubits, (int)q, (test_angle){0});
  }
  return circuit;
}

test_circuit test_brickwork_circuit(uint32_t qubits, uint32_t layers) {
  test_circuit circuit = {.qubit_count = qubits};
  for (uint32_t layer = 0; layer < layers; layer++) {
    for (uint32_t q = 0; q < qubits; q++)
      test_add_simple(&circuit, (q + layer) % 2 ? QV_GATE_RX : QV_GATE_RY, q, -1,
                      (test_angle){0.1 * layer, 1, q % TEST_PARAMETERS});
    for (uint32_t q = layer % 2; q + 1 < qubits; q += 2)
      test_add_simple(&circuit, QV_GATE_RY, q + 1, (int)q, (test_angle){0.1 * q, 1, 0});
  }
  return circuit;
}

test_circuit test_random_circuit(uint64_t *seed, uint32_t qubits, size_t gates) {
  test_circuit circuit = {.qubit_count = qubits};
  uint64_t start = test_random(seed, 4), flips = test_random(seed, 3);
  uint64_t control_odds = 2 + test_random(seed, 8);
  bool starts_constant = test_random(seed, 4) == 0;
  qv_gate_kind favourite = (qv_gate_kind)test_random(seed, QV_GATE_KIND_COUNT);
  test_angle common = random_angle(seed);
  if (start >= 2) test_add_layer(&circuit, seed);
  for (uint32_t qubit = 0; start == 1 && qubit < qubits; qubit++)
    test_add_simple(&circuit, QV_GATE_H, qubit, -1, common);
  for (size_t i = 0; i < gates; i++) {
    for (uint64_t j = test_random(seed, flips + 1); j > 0; j--)
      test_add_random(&circuit, seed, QV_GATE_X, 0, 1);
    bool repeats = test_random(seed, 3) == 0;
    qv_gate_kind kind = repeats ? favourite : (qv_gate_kind)test_random(seed, QV_GATE_KIND_COUNT);
    size_t controls = test_random(seed, 40) == 0 ? test_random(seed, qubits + 1) : 0;
    while (test_random(seed, control_odds) == 0) controls++;
    test_gate *gate = test_add_random(&circuit, seed, kind, 1 + test_random(seed, 3), controls);
    if (gate && repeats) gate->angles[0] = common;
  }
  for (size_t i = 0; starts_constant && i < circuit.gate_count * 3 / 4; i++)
    for (size_t j = 0; j < 3; j++) circuit.gates[i].angles[j].factor = 0;
  return circuit;
}

void test_circuit_destroy(test_circuit *circuit) {
  for (size_t i = 0; i < circuit->gate_count; i++) free(circuit->gates[i].matrix);
  free(circuit->gates);
}

qv_value test_angle_value(qv_program *program, test_angle angle) {
  if (angle.factor == 0) return test_constant(program, angle.offset);
  qv_value scaled = test_operation(program, QV_OPERATOR_MUL, test_constant(program, angle.factor),
                                   test_parameter(program, angle.parameter));
  return test_operation(program, QV_OPERATOR_ADD, scaled, test_constant(program, angle.offset));
}

static void matrix_values(qv_program *program, const test_gate *gate, qv_value *values) {
  size_t size = (size_t)1 << gate->target_count;
  for (size_t i = size; i < size * size; i++) {
    values[2 * i] = test_constant(program, creal(gate->matrix[i]));
    values[2 * i + 1] = test_constant(program, cimag(gate->matrix[i]));
  }
  for (size_t i = 0; i < 2 * size; i++) {
    test_angle angle = gate->angles[0];
    angle.offset += carg(gate->matrix[i / 2]);
    qv_value unit = test_operation(program, i % 2 ? QV_OPERATOR_SIN : QV_OPERATOR_COS,
                                   test_angle_value(program, angle), 0);
    values[i] = test_operation(program, QV_OPERATOR_MUL, unit,
                               test_constant(program, cabs(gate->matrix[i / 2])));
  }
}

void test_program_add(qv_program *program, const test_gate *gate, const qv_value *shift) {
  size_t count = gate->matrix ? (size_t)2 << (2 * gate->target_count)
                              : qv_gate_describe(gate->kind)->operand_count;
  qv_value *values = test_allocate(count, sizeof *values);
  if (gate->matrix) matrix_values(program, gate, values);
  for (size_t j = 0; !gate->matrix && j < count; j++)
    values[j] = test_angle_value(program, gate->angles[j]);
  if (shift && count) values[0] = test_operation(program, QV_OPERATOR_ADD, values[0], *shift);
  CHECK_OK(qv_program_add_gate(program, &(qv_gate){.kind = gate->kind,
                                                   .targets = gate->targets,
                                                   .target_count = gate->target_count,
                                                   .controls = gate->controls,
                                                   .control_count = gate->control_count,
                                                   .operands = values,
                                                   .operand_count = count}));
  free(values);
}

qv_program *test_program(const test_circuit *circuit) {
  qv_program *program;
  CHECK_OK(qv_program_create(circuit->qubit_count, circuit->qubit_count,
                             (uint32_t)test_columns(circuit), &program));
  if (circuit->is_prepared)
    CHECK_OK(qv_program_prepare_state(program, circuit->prepared, circuit->prepared_count,
                                      TEST_PARAMETERS, (qv_location){"state.mlir", 4, 2}));
  for (size_t i = 0; i < circuit->gate_count; i++)
    test_program_add(program, &circuit->gates[i], NULL);
  return program;
}

qv_program *test_layered_program(uint32_t qubits, size_t layers) {
  test_circuit circuit = test_layered_circuit(qubits, layers);
  qv_program *program = test_program(&circuit);
  test_circuit_destroy(&circuit);
  return program;
}

double *test_table(size_t rows) {
  uint64_t seed = 1;
  double *table = test_allocate(rows * TEST_PARAMETERS, sizeof *table);
  for (size_t i = 0; i < rows * TEST_PARAMETERS; i++) table[i] = test_uniform(&seed, -7, 7);
  return table;
}

qv_status test_run(qv_executable *executable, const double *table, size_t rows, void *out) {
  size_t columns = qv_executable_describe(executable).columns;
  return qv_executable_probs(executable,
                             (qv_table){table, rows, TEST_PARAMETERS, TEST_PARAMETERS, 1},
                             (qv_slice){out, rows, columns, (ptrdiff_t)columns});
}
