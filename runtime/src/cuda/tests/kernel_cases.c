/* What the kernels do in their own way: operators, long lists of tables, and long circuits. */
#include "base/array.h"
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

const test_case kernel_cases[] = {
    TEST_CASE(each_operator_agrees_with_the_hosts, QV_OPERATOR_COUNT),
    TEST_CASE(a_table_for_each_parameter_agrees, 2),
    TEST_CASE(a_long_circuit_of_one_angle_agrees, 1),
    TEST_CASE(brickwork_agrees_at_each_resident_size, 10),
    {0},
};
