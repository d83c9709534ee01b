/* What the kernels do in their own way: operators, angles, joined ops, legs, and long circuits. */
#include "base/array.h"
#include "families.h"
#include "harness.h"

#include <math.h>

/* Runs RY(angle) on one qubit, and checks the probability of 1 in each row. */
static void check_angles(qv_program *program, qv_value angle, const qv_table *tables, size_t count,
                         const double *expected) {
  enum { MAX_ROWS = 16 };
  double out[MAX_ROWS][2];
  CHECK_OK(test_rotate(program, QV_GATE_RY, 0, angle, (qv_location){0}));
  qv_executable *executable = test_executable(harness_context(false), program, NULL);
  CHECK_OK(qv_executable_run(executable, tables, count, &(qv_slice){out, tables->rows, 2, 2}, 1));
  qv_executable_destroy(executable);
  for (size_t row = 0; row < tables->rows; row++)
    CHECK(fabs(out[row][1] - pow(sin(expected[row] / 2), 2)) < 1e-12,
          "row %zu: %g is not of the angle %g", row, out[row][1], expected[row]);
}

/* The offset makes an angle's sign show in its probability. */
static void each_operator_agrees_with_the_hosts(int index) {
  static const double operands[][2] = {{0.3, 0.8}, {0.8, 0.3},  {0.6, 0.6},  {0.7, 0},
                                       {0, -0.4},  {-0.9, 2.0}, {2.6, -0.7}, {-2.6, -0.7}};
  qv_operator op = (qv_operator)index;
  double table[QV_LENGTH(operands)][2], expected[QV_LENGTH(operands)];
  size_t rows = 0;
  for (size_t i = 0; i < QV_LENGTH(operands); i++) {
    table[rows][0] = operands[i][0];
    table[rows][1] = operands[i][1];
    expected[rows] = qv_operator_evaluate(op, operands[i][0], operands[i][1]) + 0.4;
    rows += isfinite(expected[rows]) != 0;
  }
  qv_program *program;
  CHECK_OK(qv_program_create(1, 0, 2, &program));
  qv_value a = test_parameter(program, 0), b = test_parameter(program, 1);
  qv_value angle = test_operation(program, QV_OPERATOR_ADD, test_operation(program, op, a, b),
                                  test_constant(program, 0.4));
  check_angles(program, angle, &(qv_table){table[0], rows, 2, 2, 1}, 1, expected);
}

/* More than a launch's argument holds, and a chain of values with as many levels. */
static void a_table_for_each_parameter_agrees(int index) {
  enum { ROWS = 3, MOST = 300 };
  uint32_t count = index ? MOST : 12;
  double columns[MOST][ROWS], expected[ROWS] = {0};
  qv_table tables[MOST];
  uint64_t seed = seed_of(30, index);
  qv_program *program;
  CHECK_OK(qv_program_create(1, 0, count, &program));
  qv_value angle = test_constant(program, 0);
  for (uint32_t i = 0; i < count; i++) {
    tables[i] = (qv_table){columns[i], ROWS, 1, 1, 1};
    angle = test_operation(program, QV_OPERATOR_SUB, test_parameter(program, i), angle);
    for (size_t row = 0; row < ROWS; row++) {
      columns[i][row] = test_uniform(&seed, -1, 1);
      expected[row] = columns[i][row] - expected[row];
    }
  }
  check_angles(program, angle, tables, count, expected);
}

/* Two slots serve all gates, but the rescales' own slots outgrow shared memory. */
static void a_long_circuit_of_one_angle_agrees(int index) {
  enum { GATES = 40000 };
  test_circuit circuit = {.qubit_count = 2};
  for (uint32_t i = 0; i < GATES; i++) {
    test_add_simple(&circuit, i % 3 ? QV_GATE_RX : QV_GATE_RY, i % 2, -1, (test_angle){0, 1, 0});
    if (i % 5 == 0) test_add_simple(&circuit, QV_GATE_X, i % 2, (int)(1 - i % 2), (test_angle){0});
  }
  check_and_destroy(&circuit,
                    (trial){.seed = seed_of(31, index), .rows = 3, .f32_tolerance = 5e-3});
}

/* The gates on a few of the qubits come first, within the launch or in one of their own. */
static void brickwork_agrees_at_each_resident_size(int index) {
  test_circuit circuit = test_brickwork_circuit(9 + (uint32_t)index / 2, index % 2 ? 6 : 12);
  check_and_destroy(&circuit, (trial){.seed = seed_of(32, index), .rows = 2});
}

/* An early stage hands its state over, in rows that interleave, and each leg has its own binding.
 */
static void results_agree_after_a_stage_with_its_own_launch(int index) {
  static const qv_result_kind kinds[] = {QV_RESULT_STATE, QV_RESULT_EXPVAL, QV_RESULT_VARIANCE,
                                         QV_RESULT_PROBS};
  uint64_t seed = seed_of(33, index);
  uint32_t qubits = 8 + (uint32_t)index % 3;
  test_circuit circuit = test_brickwork_circuit(qubits, 10);
  if (index >= 3) test_prepare(&circuit, &seed, 2);
  question q = {0};
  for (size_t i = 0; i < QV_LENGTH(kinds); i++) question_add(&q, &seed, qubits, kinds[i], 4);
  check_and_destroy(&circuit, (trial){.seed = seed, .rows = 19, .question = &q});
  question_destroy(&q);
}

/* Only the first leg reads the parameter of the first gate, and only the last that of the last. */
static void each_leg_finds_a_parameter_that_is_not_finite(int index) {
  enum { QUBITS = 8, ROWS = 3 };
  test_circuit circuit = test_brickwork_circuit(QUBITS, 8);
  for (size_t i = 0; i < circuit.gate_count; i++) circuit.gates[i].angles[0].parameter = 0;
  test_gate *gate = &circuit.gates[index ? circuit.gate_count - 1 : 0];
  gate->angles[0] = (test_angle){0, 1, 1};
  double table[ROWS][TEST_PARAMETERS] = {[1] = {[1] = INFINITY}}, out[ROWS << QUBITS];
  qv_executable *executable = test_executable(harness_context(false), test_program(&circuit), NULL);
  qv_status status = test_run(executable, table[0], ROWS, out);
  qv_executable_destroy(executable);
  test_circuit_destroy(&circuit);
  CHECK(status != QV_OK && qv_status_row(status) == 1, "row 1 is not named");
  CHECK_FAILS(status, QV_CODE_NON_FINITE, "an angle of 'ry' is infinite");
}

/* Half turns have the greatest tangents, and from 2^21 on a rotation takes the toolkit's sine. */
static void angles_of_every_size_agree(int index) {
  static const double angles[] = {0,       M_PI, -M_PI, M_PI_2,        3 * M_PI, 1e-300,
                                  -5e-9,   -4.0, 7.5,   1001 * M_PI,   -1234.5,  0x1p21 - 1e-3,
                                  -0x1p21, 3e6,  -1e15, 600001 * M_PI, 1e300};
  double table[QV_LENGTH(angles)][TEST_PARAMETERS];
  for (size_t row = 0; row < QV_LENGTH(angles); row++)
    for (size_t i = 0; i < TEST_PARAMETERS; i++)
      table[row][i] = angles[(row + i / 4 * i) % QV_LENGTH(angles)];
  test_circuit circuit = test_brickwork_circuit(index ? 8 : 3, 8);
  for (size_t i = 0; i < circuit.gate_count; i++) circuit.gates[i].angles[0].offset = 0;
  check_and_destroy(
      &circuit, (trial){.seed = seed_of(34, index), .rows = QV_LENGTH(angles), .table = table[0]});
}

/* In either order, with constant angles or not, and with controls in registers, lanes and tiles. */
static void an_ry_beside_a_controlled_one_agrees(int index) {
  uint64_t seed = seed_of(35, index);
  uint32_t qubits = 2 + (uint32_t)index % 7;
  test_circuit circuit = test_layered_circuit(qubits, 1);
  for (int i = 0; i < 16; i++) {
    uint32_t target = (uint32_t)test_random(&seed, qubits);
    uint32_t other = (target + 1 + (uint32_t)test_random(&seed, qubits - 1)) % qubits;
    for (uint64_t left = 2 + test_random(&seed, 3); left > 0; left--) {
      test_angle angle = {test_uniform(&seed, -3, 3), (double)test_random(&seed, 2),
                          (uint32_t)left};
      test_add_simple(&circuit, QV_GATE_RY, target, test_random(&seed, 2) ? (int)other : -1, angle);
      uint64_t between = test_random(&seed, 8);
      if (between < 2)
        test_add_simple(&circuit, between ? QV_GATE_X : QV_GATE_RX, other, -1, angle);
    }
    test_add_simple(&circuit, i % 2 ? QV_GATE_X : QV_GATE_RX, target, i % 4 == 1 ? (int)other : -1,
                    (test_angle){0, 1, 0});
  }
  check_and_destroy(&circuit, (trial){.seed = seed, .rows = 3, .small_geometry = index % 2});
}

/* Forks with their forms in registers, lanes and tiles, also in a start that the rows share. */
static void dense_constant_gates_agree(int index) {
  uint64_t seed = seed_of(36, index);
  uint32_t qubits = (uint32_t[]){3, 5, 7, 10}[index / 2];
  test_circuit circuit = test_volume(qubits);
  for (size_t i = 0; index % 2 && i < circuit.gate_count; i++)
    circuit.gates[i].angles[0].factor = 0;
  test_add_simple(&circuit, QV_GATE_RX, 1, -1, (test_angle){0, 1, 0});
  question q = {0};
  question_add(&q, &seed, qubits, QV_RESULT_STATE, 0);
  check_and_destroy(
      &circuit, (trial){.seed = seed, .rows = 2, .question = &q, .small_geometry = index % 3 == 1});
  question_destroy(&q);
}

/* The slots of a later pass lie where the constants of an earlier one were, and the reverse. */
static void passes_of_constants_and_of_slots_take_turns(int index) {
  enum { GATES = 1500 };
  test_circuit circuit = test_layered_circuit(5, 1);
  for (uint32_t i = 0; i < 3 * GATES; i++)
    test_add_simple(&circuit, i % 2 ? QV_GATE_RX : QV_GATE_RY, i % 5, (int)((i + 2) % 5),
                    (test_angle){.offset = 0.001 * (i + 1), .factor = i / GATES != 1});
  check_and_destroy(&circuit,
                    (trial){.seed = seed_of(37, index), .rows = 2, .f32_tolerance = 1e-3});
}

const test_case kernel_cases[] = {
    TEST_CASE(each_operator_agrees_with_the_hosts, QV_OPERATOR_COUNT),
    TEST_CASE(a_table_for_each_parameter_agrees, 2),
    TEST_CASE(a_long_circuit_of_one_angle_agrees, 1),
    TEST_CASE(brickwork_agrees_at_each_resident_size, 10),
    TEST_CASE(results_agree_after_a_stage_with_its_own_launch, 6),
    TEST_CASE(each_leg_finds_a_parameter_that_is_not_finite, 2),
    TEST_CASE(angles_of_every_size_agree, 2),
    TEST_CASE(an_ry_beside_a_controlled_one_agrees, 14),
    TEST_CASE(dense_constant_gates_agree, 8),
    TEST_CASE(passes_of_constants_and_of_slots_take_turns, 1),
    {0},
};
