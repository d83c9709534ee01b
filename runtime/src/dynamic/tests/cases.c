/* Dynamic circuits whose answers are known, on any device. An even index defers, and an odd one
 * branches. */
#include "trial.h"

#include <stdlib.h>
#include <string.h>

static qv_dynamic_way way_of(int index) { return index % 2 ? QV_WAY_BRANCHED : QV_WAY_DEFERRED; }

static qv_table table_of(const double *rows, size_t count) {
  return (qv_table){rows, count, TEST_PARAMETERS, TEST_PARAMETERS, 1};
}

/* Qubit 0 starts at the polar angle p0 and the azimuth p1, and ends in qubit 2. */
static qv_program *teleportation(void) {
  qv_program *p = dynamic_program(3, 2);
  dynamic_turn(p, QV_GATE_RY, 0, test_parameter(p, 0));
  dynamic_turn(p, QV_GATE_RZ, 0, test_parameter(p, 1));
  dynamic_gate(p, QV_GATE_H, 1, -1);
  dynamic_gate(p, QV_GATE_X, 2, 1);
  dynamic_gate(p, QV_GATE_X, 1, 0);
  dynamic_gate(p, QV_GATE_H, 0, -1);
  qv_value phase = dynamic_measure(p, 0, 0), flip = dynamic_measure(p, 1, 1);
  dynamic_gate_if(p, flip, QV_GATE_X, 2);
  dynamic_gate_if(p, phase, QV_GATE_Z, 2);
  return p;
}

static qv_executable *teleporter(qv_dynamic_way way, qv_precision precision) {
  qv_request *request = shot_request(0);
  CHECK_OK(qv_request_set_precision(request, precision));
  shot_add_word(request, QV_RESULT_EXPVAL, "IIY");
  shot_add_word(request, QV_RESULT_VARIANCE, "IIZ");
  shot_add_word(request, QV_RESULT_EXPVAL, "X");
  CHECK_OK(qv_request_add_probs(request, NULL, 0));
  return dynamic_executable(teleportation(), request, way);
}

enum { TELEPORTED_COLUMNS = 7 };

static double teleported(const double *row, size_t column) {
  double values[] = {sin(row[0]) * sin(row[1]), sin(row[0]) * sin(row[0]), 0, 0.25};
  return values[QV_MIN(column, 3)];
}

static void teleportation_moves_each_rows_state(int index) {
  enum { ROWS = 50 };
  double *rows = test_table(ROWS);
  qv_executable *executable = teleporter(way_of(index), QV_PRECISION_F64);
  shot_results results = dynamic_run(executable, table_of(rows, ROWS));
  for (size_t i = 0; i < (size_t)ROWS * TELEPORTED_COLUMNS; i++) {
    size_t row = i / TELEPORTED_COLUMNS, column = i % TELEPORTED_COLUMNS,
           result = QV_MIN(column, 3);
    CHECK_NEAR(shot_real(&results, result, row, column - result),
               teleported(rows + row * TEST_PARAMETERS, column), 1e-13);
  }
  qv_walk_counts counts = dynamic_of(executable)->walker.counts;
  CHECK(index % 2 == 0 || counts.leaves == 4 * (uint64_t)ROWS, "%ju leaves",
        (uintmax_t)counts.leaves);
  shot_results_destroy(&results);
  qv_executable_destroy(executable);
  free(rows);
}

static void *on_device(const void *data, size_t bytes) {
  void *copy;
  CHECK_OK(qv_memory_allocate(shot_context(false), QV_MEMORY_DEVICE, bytes, &copy));
  CHECK_OK(qv_memory_copy(shot_context(false), copy, data, bytes, NULL));
  return copy;
}

/* The table is by columns, far apart and backwards. The results fill their rows, or leave a gap. */
static void dynamic_tables_and_results_may_lie_on_the_device(int index) {
  enum { ROWS = 9, APART = 70000 };
  bool is_f32 = index / 2 % 2;
  size_t stride = TELEPORTED_COLUMNS + (size_t)index / 4,
         size = is_f32 ? sizeof(float) : sizeof(double);
  qv_program *p = dynamic_program(1, 1);
  dynamic_gate(p, QV_GATE_H, 0, -1);
  qv_value bit = dynamic_measure(p, 0, 0);
  for (uint32_t i = 0; i < TEST_PARAMETERS; i += 2)
    dynamic_turn(p, QV_GATE_RY, 0, test_operation(p, QV_OPERATOR_MUL, bit, test_parameter(p, i)));
  qv_request *request = shot_request(0);
  CHECK_OK(qv_request_set_precision(request, is_f32 ? QV_PRECISION_F32 : QV_PRECISION_F64));
  shot_add_word(request, QV_RESULT_EXPVAL, "Z");
  for (size_t i = 0; i < 3; i++) CHECK_OK(qv_request_add_probs(request, NULL, 0));
  qv_executable *executable = dynamic_executable(p, request, way_of(index));

  double *rows = test_table(ROWS),
         *columns = test_allocate((size_t)TEST_PARAMETERS * APART, sizeof *columns);
  for (size_t i = 0; i < (size_t)ROWS * TEST_PARAMETERS; i++)
    columns[i % TEST_PARAMETERS * APART + ROWS - 1 - i / TEST_PARAMETERS] = rows[i];
  unsigned char *out = memset(test_allocate(ROWS * stride, size), TEST_GUARD, ROWS * stride * size);
  double *table = on_device(columns, (size_t)TEST_PARAMETERS * APART * sizeof *columns);
  char *results = on_device(out, ROWS * stride * size);
  qv_slice slices[4];
  for (size_t i = 0; i < 4; i++)
    slices[i] =
        (qv_slice){results + (i ? 2 * i - 1 : 0) * size, ROWS, i ? 2 : 1, (ptrdiff_t)stride};
  CHECK_OK(qv_executable_run(
      executable, &(qv_table){table + ROWS - 1, ROWS, TEST_PARAMETERS, -1, APART}, 1, slices, 4));
  CHECK_OK(qv_memory_copy(shot_context(false), out, results, ROWS * stride * size, NULL));
  for (size_t i = 0; i < ROWS * stride; i++) {
    const double *row = rows + i / stride * TEST_PARAMETERS;
    if (i % stride == TELEPORTED_COLUMNS)
      CHECK(out[i * size] == TEST_GUARD, "a gap was written");
    else
      CHECK_NEAR(is_f32 ? ((float *)out)[i] : ((double *)out)[i],
                 i % stride ? 0.5 : (1 - cos(row[0] + row[2] + row[4])) / 2, is_f32 ? 1e-5 : 1e-13);
  }
  qv_memory_free(shot_context(false), table);
  qv_memory_free(shot_context(false), results);
  qv_executable_destroy(executable);
  free(out);
  free(columns);
  free(rows);
}

/* The phase has 48 bits, and each outcome turns the later ones. The table holds it times 2^48. */
static void iterative_phase_estimation_takes_one_branch(int index) {
  enum { BITS = 48 };
  const uint64_t phase = 0xb5a3c1d2e4f7;
  qv_program *p = dynamic_program(2, BITS);
  qv_value known = test_constant(p, 0), half = test_constant(p, 0.5);
  dynamic_gate(p, QV_GATE_X, 1, -1);
  for (uint32_t bit = 0; bit < BITS; bit++) {
    qv_value turns = test_operation(p, QV_OPERATOR_MUL, test_parameter(p, 0),
                                    test_constant(p, ldexp(1, -(int)bit - 1)));
    turns = test_operation(p, QV_OPERATOR_FMOD, turns, test_constant(p, 1));
    qv_value angle = test_operation(p, QV_OPERATOR_MUL, turns, test_constant(p, 2 * M_PI));
    dynamic_gate(p, QV_GATE_H, 0, -1);
    CHECK_OK(qv_program_add_gate(
        p, &(qv_gate){QV_GATE_P, (uint32_t[]){1}, 1, &(qv_control){0}, 1, &angle, 1, {0}}));
    dynamic_turn(p, QV_GATE_P, 0,
                 test_operation(p, QV_OPERATOR_MUL, known, test_constant(p, -M_PI)));
    dynamic_gate(p, QV_GATE_H, 0, -1);
    known = test_operation(p, QV_OPERATOR_MUL, half,
                           test_operation(p, QV_OPERATOR_ADD, known, dynamic_measure(p, 0, bit)));
    dynamic_reset(p, 0);
  }
  qv_request *request = shot_request(index ? 5 : 0);
  bool bits[BITS];
  for (size_t i = 0; i < BITS; i++) bits[i] = phase >> i & 1;
  CHECK_OK(index ? qv_request_add_samples(request, NULL, 0)
                 : qv_request_add_outcome(request, bits, BITS));
  qv_executable *executable = dynamic_executable(p, request, QV_WAY_CHEAPER);
  const double rows[2 * TEST_PARAMETERS] = {(double)phase, [TEST_PARAMETERS] = (double)phase - 1};
  shot_results results = dynamic_run(executable, table_of(rows, 2));
  for (size_t row = 0; row < 2; row++)
    if (index)
      CHECK(shot_samples(&results, 0, row)[4] == phase - row, "the phase is wrong");
    else
      CHECK_NEAR(shot_real(&results, 0, row, 0), row == 0, 1e-12);
  CHECK(dynamic_of(executable)->walker.counts.leaves == 2, "a certain outcome branched");
  shot_results_destroy(&results);
  qv_executable_destroy(executable);
}

/* A repetition code keeps RY(1)|0>. Each round flips a qubit where a fair coin says so, finds it by
 * two parities, and flips it back. The coins alone take a branch's norm below the least double. */
static void hundreds_of_rounds_of_error_correction_keep_a_state(int unused) {
  (void)unused;
  enum { SHOTS = 6, WORDS = 29 };
  uint32_t rounds = 600, qubits = 4;
  qv_program *p = dynamic_program(qubits, 3 * rounds);
  dynamic_turn(p, QV_GATE_RY, 0, test_constant(p, 1));
  for (uint32_t qubit = 1; qubit < 3; qubit++) dynamic_gate(p, QV_GATE_X, qubit, 0);
  for (uint32_t round = 0; round < rounds; round++) {
    for (size_t i = 0; i < 2; i++) {
      dynamic_reset(p, 3);
      dynamic_gate(p, QV_GATE_H, 3, -1);
    }
    dynamic_gate_if(p, dynamic_measure(p, 3, 3 * round), QV_GATE_X, round % 3);
    qv_value syndrome = test_constant(p, 0);
    for (uint32_t pair = 0; pair < 2; pair++) {
      dynamic_reset(p, 3);
      for (int i = 0; i < 2; i++) dynamic_gate(p, QV_GATE_X, 3, (int)pair + i);
      qv_value parity =
          test_operation(p, QV_OPERATOR_MUL, dynamic_measure(p, 3, 3 * round + 1 + pair),
                         test_constant(p, pair + 1));
      syndrome = test_operation(p, QV_OPERATOR_ADD, syndrome, parity);
    }
    for (uint32_t qubit = 0; qubit < 3; qubit++)
      dynamic_gate_if(p,
                      test_operation(p, QV_OPERATOR_EQUAL, syndrome,
                                     test_constant(p, (double[]){1, 3, 2}[qubit])),
                      QV_GATE_X, qubit);
  }
  for (uint32_t qubit = 1; qubit < 3; qubit++) dynamic_gate(p, QV_GATE_X, qubit, 0);
  dynamic_turn(p, QV_GATE_RY, 0, test_constant(p, -1));
  qv_request *request = shot_request(SHOTS);
  CHECK_OK(qv_request_add_samples(request, NULL, 0));
  CHECK_OK(qv_request_add_probs(request, (uint32_t[]){0, 1, 2}, 3));
  qv_executable *executable;
  CHECK_OK(dynamic_try(shot_context(false), p, request, QV_WAY_CHEAPER,
                       (qv_walk_tuning){.device_qubits = 1}, &executable));
  shot_results results = dynamic_run(executable, shot_same_rows(1));
  CHECK(results.columns[0] == (size_t)SHOTS * WORDS, "%zu columns", results.columns[0]);
  CHECK_NEAR(shot_real(&results, 1, 0, 0), 1, 0);
  double flips = 0;
  for (size_t i = 0; i < (size_t)SHOTS * rounds; i++) {
    const uint64_t *bits = shot_samples(&results, 0, 0) + i / rounds * WORDS;
    size_t round = i % rounds;
    bool flip = qv_bit_at(bits, 3 * round);
    CHECK(qv_bit_at(bits, 3 * round + 1) == (flip && round % 3 < 2) &&
              qv_bit_at(bits, 3 * round + 2) == (flip && round % 3 > 0),
          "round %zu has a wrong syndrome", round);
    flips += flip;
  }
  CHECK_NORMAL((2 * flips - SHOTS * rounds) / sqrt(SHOTS * rounds), "the number of flips");
  qv_walk_counts counts = dynamic_of(executable)->walker.counts;
  CHECK(counts.leaves == SHOTS && counts.most_forks == 1, "%ju leaves, %zu forks",
        (uintmax_t)counts.leaves, counts.most_forks);
  shot_results_destroy(&results);
  qv_executable_destroy(executable);
  qv_request_destroy(request);
  qv_program_destroy(p);
}

/* The observable is 3 b Z1 + b, where qubit 1 is b. */
static void an_observable_may_depend_on_bits(int index) {
  qv_program *p = dynamic_program(2, 1);
  dynamic_turn(p, QV_GATE_RY, 0, test_parameter(p, 0));
  dynamic_gate(p, QV_GATE_X, 1, 0);
  qv_value bit = dynamic_measure(p, 0, 0);
  qv_observable_term terms[] = {
      {.coefficient = {0, true, test_operation(p, QV_OPERATOR_MUL, bit, test_constant(p, 3))},
       .paulis = &(qv_pauli){1, 'Z'},
       .pauli_count = 1},
      {.coefficient = {0, true, bit}}};
  qv_request *request = shot_request(index / 2 ? UINT64_C(1) << 40 : 0);
  CHECK_OK(qv_request_add_expval(request, (qv_observable){terms, 2}));
  CHECK_OK(qv_request_add_variance(request, (qv_observable){terms, 2}));
  qv_executable *executable = dynamic_executable(p, request, way_of(index));
  shot_results results = dynamic_run(executable, shot_same_rows(1));
  double one = pow(sin(shot_same_rows(1).data[0] / 2), 2), tolerance = index / 2 ? 1e-5 : 1e-13;
  CHECK_NEAR(shot_real(&results, 0, 0, 0), -2 * one, tolerance);
  CHECK_NEAR(shot_real(&results, 1, 0, 0), 4 * one * (1 - one), tolerance);
  shot_results_destroy(&results);
  qv_executable_destroy(executable);
}

static void check_failure(qv_executable *executable, qv_table table, qv_code code,
                          const char *words, const char *file, int64_t row) {
  shot_results results = shot_results_for(executable, table.rows);
  qv_status status = shot_run_rows(executable, table, 1, 0, table.rows, &results);
  CHECK(status && qv_status_row(status) == row, "row %jd is blamed",
        (intmax_t)qv_status_row(status));
  CHECK(qv_status_location(status).file && strcmp(qv_status_location(status).file, file) == 0,
        "the place is wrong");
  CHECK_FAILS(status, code, words);
  shot_results_destroy(&results);
}

/* Row 1 fails only in a branch, and row 2 before it. Row 0 skips the gate with the bad angle. */
static void the_first_row_with_a_bad_angle_or_condition_is_named(int index) {
  qv_program *p = dynamic_program(1, 1);
  dynamic_turn(p, QV_GATE_RY, 0, test_parameter(p, 0));
  qv_value bit = dynamic_measure(p, 0, 0);
  CHECK_OK(qv_program_begin_if(p, test_operation(p, QV_OPERATOR_MUL, bit, test_parameter(p, 1)),
                               (qv_location){"if.qasm", 1, 1}));
  dynamic_turn(p, QV_GATE_RX, 0, test_parameter(p, 2));
  CHECK_OK(qv_program_end_if(p));
  qv_executable *executable = dynamic_executable(p, NULL, way_of(index));
  double rows[3][TEST_PARAMETERS] = {{1, 0, NAN}, {1, 1, INFINITY}, {NAN}};
  check_failure(executable, table_of(*rows, 3), QV_CODE_NON_FINITE, "an angle of 'rx' is infinite",
                "turn.qasm", 1);
  rows[1][1] = NAN;
  rows[1][2] = 0;
  check_failure(executable, table_of(*rows, 3), QV_CODE_NON_FINITE,
                "the condition of 'if' is not a number", "if.qasm", 1);
  shot_results results = dynamic_run(executable, table_of(*rows, 1));
  CHECK_NEAR(shot_real(&results, 0, 0, 0), pow(cos(0.5), 2), 1e-14);
  shot_results_destroy(&results);
  qv_executable_destroy(executable);
}

/* RY(pi) makes the outcome certain, and Y keeps a phase of i across the reset. */
static void only_a_single_branch_has_a_state(int index) {
  qv_program *p = dynamic_program(2, 1);
  dynamic_turn(p, QV_GATE_RY, 0, test_parameter(p, 0));
  dynamic_gate_if(p, dynamic_measure(p, 0, 0), QV_GATE_Y, 1);
  dynamic_reset(p, 0);
  qv_request *request = shot_request(0);
  CHECK_OK(qv_request_set_bit_order(request, index ? QV_BIT_ORDER_MSB : QV_BIT_ORDER_LSB));
  CHECK_OK(qv_request_add_state(request));
  qv_executable *executable = dynamic_executable(p, request, QV_WAY_CHEAPER);
  const double rows[3][TEST_PARAMETERS] = {{0}, {M_PI}, {1}};
  shot_results results = dynamic_run(executable, table_of(*rows, 2));
  for (size_t column = 0; column < 8; column++) {
    CHECK_NEAR(shot_real(&results, 0, 0, column), column == 0, 1e-15);
    CHECK_NEAR(shot_real(&results, 0, 1, column), column == (index ? 3 : 5), 1e-15);
  }
  check_failure(executable, table_of(*rows, 3), QV_CODE_UNSUPPORTED,
                "after this measurement of qubit 0 the circuit is in a mixture of 2 branches",
                "measure.qasm", 2);
  shot_results_destroy(&results);
  qv_executable_destroy(executable);
}

/* Wide enough for states that stay on a GPU, and for the heaviest child to go last. */
static void wide_branches_agree_with_the_deferred_circuit(int index) {
  enum { QUBITS = 13, ROWS = 2 };
  double *rows = test_table(ROWS);
  shot_results results[2];
  for (int way = 0; way < 2; way++) {
    qv_program *p = test_layered_program(QUBITS, 1);
    for (uint32_t bit = 0; bit < 2; bit++) {
      dynamic_gate_if(p, dynamic_measure(p, 3 + bit, bit), QV_GATE_H, 9);
      dynamic_gate(p, QV_GATE_H, 3 + bit, 9);
    }
    qv_request *request = shot_request(way && index ? UINT64_C(1) << 40 : 0);
    CHECK_OK(qv_request_add_probs(request, (uint32_t[]){9, 4, 3, 12}, 4));
    qv_executable *executable = dynamic_executable(p, request, way_of(way));
    results[way] = dynamic_run(executable, table_of(rows, ROWS));
    qv_executable_destroy(executable);
  }
  for (size_t i = 0; i < (size_t)16 * ROWS; i++)
    CHECK_NEAR(shot_real(&results[1], 0, i / 16, i % 16), shot_real(&results[0], 0, i / 16, i % 16),
               index ? 5e-6 : 1e-13);
  for (int way = 0; way < 2; way++) shot_results_destroy(&results[way]);
  free(rows);
}

const test_case dynamic_cases[] = {
    TEST_CASE(teleportation_moves_each_rows_state, 2),
    TEST_CASE(dynamic_tables_and_results_may_lie_on_the_device, 8),
    TEST_CASE(iterative_phase_estimation_takes_one_branch, 2),
    TEST_CASE(hundreds_of_rounds_of_error_correction_keep_a_state, 1),
    TEST_CASE(an_observable_may_depend_on_bits, 4),
    TEST_CASE(the_first_row_with_a_bad_angle_or_condition_is_named, 2),
    TEST_CASE(only_a_single_branch_has_a_state, 2),
    TEST_CASE(wide_branches_agree_with_the_deferred_circuit, 2),
    {0},
};
