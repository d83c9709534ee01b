/* What holds of shots exactly, on any device. */
#include "shot_trial.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static void add_gate(qv_program *program, qv_gate_kind kind, uint32_t target, int control) {
  qv_control own = {(uint32_t)control, false};
  CHECK_OK(qv_program_add_gate(program, &(qv_gate){.kind = kind,
                                                   .targets = &target,
                                                   .target_count = 1,
                                                   .controls = &own,
                                                   .control_count = control >= 0}));
}

static void check_same(const shot_results *a, const shot_results *b, bool wanted,
                       const char *what) {
  bool same = true;
  for (size_t i = 0; i < a->count; i++)
    same = same && !memcmp(a->data[i], b->data[i], a->rows * a->columns[i] * a->sizes[i]);
  CHECK(same == wanted, "%s %s the results", what, wanted ? "changes" : "does not change");
}

/* Many short rows and few long ones, drawn and dealt, with and without a kept state. */
static void no_division_of_the_work_changes_an_outcome(int index) {
  size_t rows = (size_t[]){700, 3, 5, 40}[index / 2];
  uint32_t qubits = (uint32_t[]){3, 6, 12, 5}[index / 2];
  uint64_t shots = (uint64_t[]){21, 40000, 60000, 300}[index / 2], seed = 7 + (uint64_t)index;
  test_circuit circuit = test_layered_circuit(qubits, index / 2 == 3 ? 30 : 2);
  qv_program *program = test_program(&circuit);
  question q = {0};
  question_add(&q, &seed, 3, QV_RESULT_EXPVAL, 6);
  question_add(&q, &seed, qubits, QV_RESULT_PROBS, 0);
  qv_request *request = question_request(&q, program);
  CHECK_OK(qv_request_set_shots(request, shots));
  shot_add_word(request, QV_RESULT_VARIANCE, "XZ+YY+ZIX");
  CHECK_OK(index % 2 ? qv_request_add_samples(request, NULL, 0)
                     : qv_request_add_probs(request, NULL, 0));
  if (index % 3 == 1) CHECK_OK(qv_request_set_precision(request, QV_PRECISION_F32));
  double *data = test_table(rows);
  qv_table table = {data, rows, TEST_PARAMETERS, TEST_PARAMETERS, 1};
  qv_executable *one = shot_executable(false, program, request);
  qv_executable *other = shot_executable(true, program, request);
  shot_results first = shot_results_for(one, rows);
  CHECK_OK(shot_run_rows(one, table, 9, 0, rows, &first));

  static const char *const ways[] = {"another context", "a cut", "the least memory", "a seed"};
  for (size_t way = 0; way < 4; way++) {
    shot_results again = shot_results_for(one, rows);
    size_t cut = way == 1 ? rows / 3 : 0;
    if (way == 2)
      CHECK_OK(
          qv_executable_limit_memory(other, qv_executable_describe(other).min_workspace_bytes));
    CHECK_OK(shot_run_rows(other, table, way == 3 ? 10 : 9, cut, rows, &again));
    CHECK_OK(shot_run_rows(other, table, 9, 0, cut, &again));
    check_same(&first, &again, way < 3, ways[way]);
    shot_results_destroy(&again);
  }
  shot_results_destroy(&first);
  qv_executable_destroy(one);
  qv_executable_destroy(other);
  qv_request_destroy(request);
  qv_program_destroy(program);
  question_destroy(&q);
  test_circuit_destroy(&circuit);
  free(data);
}

static void samples_frequencies_and_diagonal_terms_are_of_the_same_shots(int index) {
  enum { ROWS = 5, SHOTS = 3333 };
  qv_request *request = shot_request(SHOTS);
  CHECK_OK(qv_request_set_bit_order(request, index ? QV_BIT_ORDER_MSB : QV_BIT_ORDER_LSB));
  shot_add_word(request, QV_RESULT_EXPVAL, "X");
  CHECK_OK(qv_request_add_probs(request, (uint32_t[]){3, 1}, 2));
  CHECK_OK(qv_request_add_samples(request, NULL, 0));
  CHECK_OK(qv_request_add_samples(request, (uint32_t[]){2}, 1));
  shot_add_word(request, QV_RESULT_EXPVAL, "ZIZ+IZ");
  shot_add_word(request, QV_RESULT_VARIANCE, "ZIZ+IZ");
  shot_results results = shot_run(test_layered_program(4, 2), request, shot_same_rows(ROWS), 1);
  for (size_t row = 0; row < ROWS; row++) {
    double counts[4] = {0}, sum = 0, squares = 0;
    for (size_t shot = 0; shot < SHOTS; shot++) {
      uint64_t bits[4];
      for (size_t i = 0; i < 4; i++)
        bits[i] = shot_samples(&results, 2, row)[shot] >> (index ? 3 - i : i) & 1;
      counts[index ? 2 * bits[3] + bits[1] : bits[3] + 2 * bits[1]]++;
      CHECK(shot_samples(&results, 3, row)[shot] == bits[2], "two samples differ");
      double value = 2 - 2 * (double)((bits[0] ^ bits[2]) + bits[1]);
      sum += value;
      squares += value * value;
    }
    for (size_t i = 0; i < 4; i++)
      CHECK(shot_real(&results, 1, row, i) == counts[i] / SHOTS, "frequency %zu differs", i);
    CHECK(shot_real(&results, 4, row, 0) == sum / SHOTS, "the mean differs");
    CHECK(fabs(shot_real(&results, 5, row, 0) - (squares / SHOTS - pow(sum / SHOTS, 2))) < 1e-14,
          "the variance differs");
  }
  shot_results_destroy(&results);
}

/* Of 150 qubits, three are entangled and every seventh is flipped. Bit 150 repeats qubit 0. */
static void samples_may_have_more_than_64_bits(int index) {
  enum { QUBITS = 150, BITS = 151, WORDS = 3, SHOTS = 200 };
  qv_program *program;
  CHECK_OK(qv_program_create(QUBITS, BITS, 0, &program));
  for (uint32_t qubit = 7; qubit < QUBITS; qubit += 7) add_gate(program, QV_GATE_X, qubit, -1);
  add_gate(program, QV_GATE_H, 0, -1);
  add_gate(program, QV_GATE_X, 64, 0);
  add_gate(program, QV_GATE_X, 140, 64);
  for (uint32_t bit = 0; bit < BITS; bit++)
    CHECK_OK(qv_program_add_measure(program, bit % QUBITS, bit));
  qv_request *request = shot_request(SHOTS);
  CHECK_OK(qv_request_set_bit_order(request, index ? QV_BIT_ORDER_MSB : QV_BIT_ORDER_LSB));
  CHECK_OK(qv_request_add_samples(request, NULL, 0));
  char all_z[QUBITS + 1] = {0};
  shot_add_word(request, QV_RESULT_EXPVAL, memset(all_z, 'Z', QUBITS));
  shot_results results = shot_run(program, request, (qv_table){.rows = 2}, 3);
  CHECK(results.columns[0] == (size_t)SHOTS * WORDS, "a row has %zu columns", results.columns[0]);
  double signs = 0;
  for (size_t shot = 0; shot < SHOTS; shot++) {
    const uint64_t *words = shot_samples(&results, 0, 1) + shot * WORDS;
    uint64_t coin = index ? words[0] & 1 : words[1] & 1, wanted[WORDS] = {0}, parity = 0;
    for (size_t bit = 0; bit < BITS; bit++) {
      bool follows = bit == 0 || bit == 64 || bit == 140 || bit == 150;
      uint64_t value = (bit && bit % 7 == 0) ^ (follows & coin);
      size_t place = index ? BITS - 1 - bit : bit;
      wanted[place / 64] |= value << place % 64;
      parity ^= bit < QUBITS && value;
    }
    CHECK(!memcmp(words, wanted, sizeof wanted), "shot %zu is wrong", shot);
    signs += parity ? -1 : 1;
  }
  CHECK_NORMAL(signs / sqrt(SHOTS), "the coin");
  CHECK(shot_real(&results, 1, 1, 0) == signs / SHOTS, "the parity is not of the samples");
  shot_results_destroy(&results);
}

static void certain_outcomes_need_no_state(int index) {
  qv_program *program;
  CHECK_OK(qv_program_create(3, 0, 0, &program));
  add_gate(program, QV_GATE_X, 1, -1);
  qv_request *request = shot_request(index ? 1000 : 1);
  CHECK_OK(qv_request_set_precision(request, index ? QV_PRECISION_F32 : QV_PRECISION_F64));
  CHECK_OK(qv_request_add_probs(request, NULL, 0));
  shot_add_word(request, QV_RESULT_EXPVAL, "ZZ+I+IZ");
  shot_add_word(request, QV_RESULT_VARIANCE, "ZZ+I+IZ");
  CHECK_OK(qv_request_add_expval(request, (qv_observable){0}));
  CHECK_OK(qv_request_add_probs(request, (uint32_t[]){0}, 0));
  shot_results results = shot_run(program, request, (qv_table){.rows = 3}, 0);
  for (size_t i = 0; i < 8; i++) CHECK(shot_real(&results, 0, 2, i) == (i == 2), "column %zu", i);
  for (size_t i = 1; i < 5; i++)
    CHECK(shot_real(&results, i, 2, 0) == ((double[]){0, -1, 0, 0, 1})[i], "result %zu", i);
  shot_results_destroy(&results);
}

/* The projector on (cos t, sin t), for each row's own t, is certain on that very state. */
static void a_rows_own_matrix_is_measured_in_its_eigenbasis(int index) {
  enum { ROWS = 50 };
  (void)index;
  qv_program *program;
  CHECK_OK(qv_program_create(1, 0, TEST_PARAMETERS, &program));
  qv_value t = test_parameter(program, 0);
  qv_value parts[] = {test_operation(program, QV_OPERATOR_COS, t, t),
                      test_operation(program, QV_OPERATOR_SIN, t, t)};
  CHECK_OK(test_rotate(program, QV_GATE_RY, 0, test_operation(program, QV_OPERATOR_ADD, t, t),
                       (qv_location){0}));
  qv_real entries[8] = {0};
  for (size_t i = 0; i < 4; i++)
    entries[2 * i] =
        (qv_real){0, true, test_operation(program, QV_OPERATOR_MUL, parts[i / 2], parts[i % 2])};
  qv_observable_term term = {.coefficient = {0, true, test_parameter(program, 1)},
                             .matrices = &(qv_hermitian){(uint32_t[]){0}, 1, entries},
                             .matrix_count = 1};
  qv_request *request = shot_request(10);
  CHECK_OK(qv_request_add_expval(request, (qv_observable){&term, 1}));
  double *data = test_table(ROWS);
  shot_results results =
      shot_run(program, request, (qv_table){data, ROWS, TEST_PARAMETERS, TEST_PARAMETERS, 1}, 2);
  for (size_t row = 0; row < ROWS; row++)
    CHECK(fabs(shot_real(&results, 0, row, 0) - data[row * TEST_PARAMETERS + 1]) < 1e-13,
          "row %zu has an outcome of the other eigenvalue", row);
  free(data);
  shot_results_destroy(&results);
}

static void check_fault(qv_status status, qv_code code, const char *words, int64_t row) {
  CHECK(qv_status_row(status) == row, "the fault is in row %jd", (intmax_t)qv_status_row(status));
  CHECK_FAILS(status, code, words);
}

/* A row is an angle, a coefficient, and the amplitudes of a qubit. */
static void a_fault_names_its_row_and_cause(int index) {
  enum { ROWS = 9000, COLUMNS = 6 };
  qv_program *program;
  CHECK_OK(qv_program_create(1, 0, COLUMNS, &program));
  CHECK_OK(qv_program_prepare_state(program, (uint32_t[]){0}, 1, 2, (qv_location){0}));
  CHECK_OK(test_rotate(program, QV_GATE_RX, 0, test_parameter(program, 0), (qv_location){0}));
  qv_observable_term term = {.coefficient = {0, true, test_parameter(program, 1)},
                             .paulis = &(qv_pauli){0, 'X'},
                             .pauli_count = 1};
  qv_request *request = shot_request(index ? 5000 : 3);
  shot_add_word(request, QV_RESULT_EXPVAL, "Z");
  CHECK_OK(qv_request_add_expval(request, (qv_observable){&term, 1}));
  qv_executable *executable = shot_executable(index, program, request);
  double (*data)[COLUMNS] = test_allocate(ROWS, sizeof *data);
  for (size_t row = 0; row < ROWS; row++) data[row][2] = 3;
  qv_table table = {*data, ROWS, COLUMNS, COLUMNS, 1};
  shot_results results = shot_results_for(executable, ROWS);
  data[8900][2] = 0;
  check_fault(shot_run_rows(executable, table, 0, 0, ROWS, &results), QV_CODE_INVALID_ARGUMENT,
              "norm is 0", 8900);
  data[8900][2] = 3;
  data[8700][0] = NAN;
  check_fault(shot_run_rows(executable, table, 0, 8000, ROWS, &results), QV_CODE_NON_FINITE,
              "an angle of 'rx' is not a number", 700);
  data[8699][1] = INFINITY;
  check_fault(shot_run_rows(executable, table, 0, 8000, ROWS, &results), QV_CODE_NON_FINITE,
              "a coefficient of an observable is infinite", 699);
  CHECK_OK(shot_run_rows(executable, table, 0, 0, 10, &results));
  CHECK(shot_real(&results, 0, 9, 0) == 1, "shots do not normalise the state");
  free(data);
  shot_results_destroy(&results);
  qv_executable_destroy(executable);
  qv_request_destroy(request);
  qv_program_destroy(program);
}

const test_case shot_cases[] = {
    TEST_CASE(no_division_of_the_work_changes_an_outcome, 8),
    TEST_CASE(samples_frequencies_and_diagonal_terms_are_of_the_same_shots, 2),
    TEST_CASE(samples_may_have_more_than_64_bits, 2),
    TEST_CASE(certain_outcomes_need_no_state, 2),
    TEST_CASE(a_rows_own_matrix_is_measured_in_its_eigenbasis, 1),
    TEST_CASE(a_fault_names_its_row_and_cause, 2),
    {0}};
