/* The public interface of lists of results, prepared states and several tables. */
#include "circuit.h"
#include "support.h"

#include <math.h>
#include <stdlib.h>

static const qv_code invalid = QV_CODE_INVALID_ARGUMENT;
static const qv_location nowhere = {0};

static qv_request *new_request(void) {
  qv_request *request;
  CHECK_OK(qv_request_create(&request));
  return request;
}

static qv_program *new_program(uint32_t qubits, uint32_t parameters) {
  qv_program *program;
  CHECK_OK(qv_program_create(qubits, 0, parameters, &program));
  return program;
}

static qv_status add_term(qv_request *request, qv_observable_term term) {
  return qv_request_add_expval(request, (qv_observable){&term, 1});
}

static qv_observable_term word(const qv_pauli *paulis, size_t count) {
  return (qv_observable_term){{.constant = 1}, paulis, count, NULL, 0};
}

static qv_observable_term product(const qv_hermitian *matrices, size_t count) {
  return (qv_observable_term){{.constant = 1}, NULL, 0, matrices, count};
}

START_TEST(a_malformed_observable_is_refused_and_adds_no_result) {
  qv_request *request = new_request();
  const uint32_t qubits[9] = {0};
  qv_real entries[8] = {[2] = {.constant = 1}};
  CHECK_FAILS(qv_request_add_variance(request, (qv_observable){NULL, 2}), invalid, "NULL");
  CHECK_FAILS(add_term(request, word(NULL, 1)), invalid, "NULL but not empty");
  CHECK_FAILS(add_term(request, word(&(qv_pauli){0, 'I'}, 1)), invalid, "'X', 'Y' or 'Z'");
  CHECK_FAILS(add_term(request, product(&(qv_hermitian){qubits, 9, entries}, 1)), invalid, "not 9");
  CHECK_FAILS(add_term(request, product(&(qv_hermitian){qubits, 1, NULL}, 1)), invalid, "NULL");
  CHECK_FAILS(add_term(request, product(&(qv_hermitian){qubits, 1, entries}, 1)), invalid,
              "not Hermitian: entry (0, 1)");
  entries[2].constant = INFINITY;
  CHECK_FAILS(add_term(request, product(&(qv_hermitian){qubits, 1, entries}, 1)),
              QV_CODE_NON_FINITE, "an entry of an observable is infinite");
  CHECK_FAILS(add_term(request, (qv_observable_term){.coefficient = {.constant = NAN}}),
              QV_CODE_NON_FINITE, "a coefficient of an observable is not a number");
  CHECK_FAILS(qv_request_add_probs(request, NULL, 1), invalid, "qubits is NULL");
  CHECK_FAILS(qv_request_add_state(NULL), invalid, "request is NULL");

  qv_context *context = test_context(1, 0);
  CHECK_OK(qv_request_add_state(request));
  qv_executable *executable = test_executable(context, new_program(3, 5), request);
  qv_executable_info info = qv_executable_describe(executable);
  ck_assert(info.result_count == 1 && info.columns == 16 && info.parameter_count == 5);
  ck_assert_uint_eq(qv_executable_result_columns(executable, 1), 0);
  qv_executable_destroy(executable);
  qv_context_destroy(context);
  qv_request_destroy(request);
}
END_TEST

static qv_status plan_term(qv_observable_term term) {
  qv_context *context = test_context(1, 0);
  qv_program *program = test_layered_program(11, 1);
  qv_request *request = new_request();
  CHECK_OK(add_term(request, term));
  qv_executable *executable;
  qv_status status = qv_executable_create(context, program, request, &executable);
  qv_executable_destroy(executable);
  qv_request_destroy(request);
  qv_program_destroy(program);
  qv_context_destroy(context);
  return status;
}

START_TEST(an_observable_is_checked_against_its_program) {
  CHECK_FAILS(plan_term(word(&(qv_pauli){11, 'Z'}, 1)), invalid, "qubit 11; the program has 11");
  CHECK_FAILS(plan_term(word((qv_pauli[]){{2, 'Z'}, {2, 'X'}}, 2)), invalid, "qubit 2 twice");
  CHECK_FAILS(plan_term((qv_observable_term){.coefficient = {.varies = true, .value = 9999}}),
              invalid, "value 9999 is not of this program");
  qv_real entries[8] = {0};
  for (size_t i = 0; i < 8; i++) entries[i].constant = (double[]){1, 0, 2, 3, 2, -3, 4, 0}[i];
  uint32_t qubits[11];
  qv_hermitian matrices[11];
  for (uint32_t i = 0; i < 11; i++) {
    qubits[i] = i;
    matrices[i] = (qv_hermitian){&qubits[i], 1, entries};
  }
  CHECK_FAILS(plan_term(product(matrices, 11)), QV_CODE_UNSUPPORTED, "Pauli words");
}
END_TEST

START_TEST(a_state_is_prepared_once_first_and_within_the_table) {
  qv_program *program = new_program(3, 9);
  const uint32_t pair[] = {2, 0};
  CHECK_FAILS(qv_program_prepare_state(program, pair, 2, 2, nowhere), invalid, "the program has 9");
  CHECK_FAILS(qv_program_prepare_state(program, pair, 99, 0, nowhere), invalid, "2^100 columns");
  CHECK_FAILS(qv_program_prepare_state(program, (uint32_t[]){1, 1}, 2, 0, nowhere), invalid,
              "twice");
  CHECK_FAILS(qv_program_prepare_state(program, (uint32_t[]){3}, 1, 0, nowhere), invalid,
              "no qubit 3");
  CHECK_FAILS(qv_program_prepare_state(program, NULL, 1, 0, nowhere), invalid, "NULL");
  CHECK_OK(qv_program_prepare_state(program, pair, 2, 1, nowhere));
  CHECK_FAILS(qv_program_prepare_state(program, pair, 2, 1, nowhere), invalid, "already");
  qv_program_destroy(program);
  program = test_layered_program(3, 1);
  CHECK_FAILS(qv_program_prepare_state(program, pair, 1, 0, nowhere), invalid, "first gate");
  qv_program_destroy(program);
}
END_TEST

START_TEST(tables_and_slices_must_fit_each_other_and_the_request) {
  qv_context *context = test_context(1, 0);
  qv_request *request = new_request();
  CHECK_OK(qv_request_add_probs(request, (uint32_t[]){1}, 1));
  CHECK_OK(add_term(request, word(NULL, 0)));
  qv_executable *executable = test_executable(context, test_layered_program(2, 1), request);
  double data[8] = {0}, out[6];
  qv_table tables[] = {{data, 2, 4, 4, 1}, {NULL, 2, 0, 0, 0}, {data, 2, 2, 0, 1}};
  qv_slice slices[] = {{out, 2, 2, 3}, {out + 2, 2, 1, 3}};
  CHECK_OK(qv_executable_run(executable, tables, 3, slices, 2));
  ck_assert(out[2] == 1 && out[5] == 1);
  CHECK_FAILS(qv_executable_run(executable, tables, 2, slices, 2), invalid,
              "tables have 4 columns");
  CHECK_FAILS(qv_executable_run(executable, tables, 3, slices, 1), invalid, "has 2 result(s)");
  CHECK_FAILS(qv_executable_run(executable, NULL, 3, slices, 2), invalid, "tables is NULL");
  CHECK_FAILS(qv_executable_run(executable, tables, 3, NULL, 2), invalid, "out_results is NULL");
  slices[1].columns = 2;
  CHECK_FAILS(qv_executable_run(executable, tables, 3, slices, 2), invalid, "shape (2, 1)");
  tables[2].rows = 1;
  CHECK_FAILS(qv_executable_run(executable, tables, 3, slices, 2), invalid, "another has 1");
  qv_executable_destroy(executable);
  qv_request_destroy(request);
  qv_context_destroy(context);
}
END_TEST

static void check_blame(qv_status status, int64_t row, const char *words) {
  ck_assert_int_eq(qv_status_row(status), row);
  CHECK_FAILS(status, QV_CODE_NON_FINITE, words);
}

START_TEST(non_finite_amplitudes_coefficients_and_entries_name_their_row) {
  enum { ROWS = 11 };
  uint32_t count = (uint32_t[]){2, 13, 18}[_i];
  uint64_t seed = 1;
  test_circuit circuit = {.qubit_count = count};
  test_prepare(&circuit, &seed, count);
  qv_program *program = test_program(&circuit);
  qv_real entries[8] = {[6] = {.varies = true, .value = test_parameter(program, 1)}};
  qv_observable_term term = {.coefficient = {.varies = true, .value = test_parameter(program, 0)},
                             .matrices = &(qv_hermitian){(uint32_t[]){1}, 1, entries},
                             .matrix_count = 1};
  qv_request *request = new_request();
  CHECK_OK(add_term(request, term));
  qv_context *context = test_context(3, 0);
  qv_executable *executable = test_executable(context, program, request);
  size_t columns = test_columns(&circuit);
  double *data = test_allocate(ROWS * columns, sizeof *data), out[ROWS];
  const qv_table table = {data, ROWS, columns, (ptrdiff_t)columns, 1};
  const qv_slice slice = {out, ROWS, 1, 1};

  data[10 * columns + TEST_PARAMETERS + 7] = -INFINITY;
  qv_status status = qv_executable_run(executable, &table, 1, &slice, 1);
  ck_assert_str_eq(qv_status_location(status).file, "state.mlir");
  check_blame(status, 10, "amplitude 3 of the prepared state is infinite");
  data[9 * columns + 1] = NAN;
  check_blame(qv_executable_run(executable, &table, 1, &slice, 1), 9,
              "an entry of an observable is not a number");
  data[3 * columns] = INFINITY;
  check_blame(qv_executable_run(executable, &table, 1, &slice, 1), 3,
              "a coefficient of an observable is infinite");
  data[3 * columns - 1] = NAN;
  check_blame(qv_executable_run(executable, &table, 1, &slice, 1), 2, "prepared state");
  free(data);
  qv_executable_destroy(executable);
  qv_request_destroy(request);
  qv_context_destroy(context);
}
END_TEST

/* A coefficient of the identity comes out as it is, so this reads the kernels' arithmetic. */
START_TEST(comparisons_and_choices_agree_with_their_definitions_in_every_lane) {
  enum { KINDS = 6, ROWS = KINDS * KINDS };
  const double numbers[KINDS] = {-1.5, -0.0, 0, 2, INFINITY, NAN};
  qv_operator op = (qv_operator[]){QV_OPERATOR_LESS, QV_OPERATOR_EQUAL, QV_OPERATOR_KEEP}[_i];
  double data[ROWS][2], out[ROWS];
  for (size_t row = 0; row < ROWS; row++) {
    data[row][0] = numbers[row / KINDS];
    data[row][1] = numbers[row % KINDS];
    if (!isfinite(qv_operator_evaluate(op, data[row][0], data[row][1]))) data[row][0] = 7;
  }
  qv_program *program = new_program(1, 2);
  qv_value result =
      test_operation(program, op, test_parameter(program, 0), test_parameter(program, 1));
  qv_request *request = new_request();
  CHECK_OK(
      add_term(request, (qv_observable_term){.coefficient = {.varies = true, .value = result}}));
  qv_context *context = test_context(1, 0);
  qv_executable *executable = test_executable(context, program, request);
  CHECK_OK(qv_executable_run(executable, &(qv_table){data[0], ROWS, 2, 2, 1}, 1,
                             &(qv_slice){out, ROWS, 1, 1}, 1));
  for (size_t row = 0; row < ROWS; row++)
    ck_assert_double_eq(out[row], qv_operator_evaluate(op, data[row][0], data[row][1]));
  qv_executable_destroy(executable);
  qv_request_destroy(request);
  qv_context_destroy(context);
}
END_TEST

/* Rows that are copied or cleared, in runs short and long, packed, padded and backwards. */
START_TEST(results_that_no_parameter_reaches_fill_exactly_their_rows) {
  uint32_t qubits = (uint32_t[]){1, 5, 11, 17}[_i % 4];
  size_t columns = (size_t)1 << qubits, rows = ((size_t)9 << 18 >> qubits) + 3;
  size_t stride = columns + (_i / 4 == 1), count = rows * stride + 2;
  qv_program *program = new_program(qubits, 1);
  CHECK_OK(test_rotate(program, QV_GATE_RY, qubits - 1, test_constant(program, 1), nowhere));
  CHECK_OK(test_rotate(program, QV_GATE_RZ, 0, test_parameter(program, 0), nowhere));
  qv_context *context = test_context(3, 0);
  qv_executable *executable = test_executable(context, program, NULL);
  double *angles = test_allocate(rows, sizeof *angles), *out = test_allocate(count, sizeof *out);
  for (size_t i = 0; i < count; i++) out[i] = -1;
  qv_slice slice = {out + 1, rows, columns, (ptrdiff_t)stride};
  if (_i / 4 == 2)
    slice = (qv_slice){out + 1 + (rows - 1) * stride, rows, columns, -slice.row_stride};
  CHECK_OK(qv_executable_probs(executable, (qv_table){angles, rows, 1, 1, 1}, slice));
  double low = cos(0.5) * cos(0.5);
  for (size_t i = 0; i < count; i++) {
    size_t column = i == 0 || i + 1 == count ? columns : (i - 1) % stride;
    double expected = column == columns       ? -1
                      : column == 0           ? low
                      : column == columns / 2 ? 1 - low
                                              : 0;
    CHECK(fabs(out[i] - expected) < 1e-15, "element %zu is %g, not %g", i, out[i], expected);
  }
  angles[rows - 2] = NAN;
  check_blame(qv_executable_probs(executable, (qv_table){angles, rows, 1, 1, 1}, slice),
              (int64_t)rows - 2, "'rz'");
  free(angles);
  free(out);
  qv_executable_destroy(executable);
  qv_context_destroy(context);
}
END_TEST

/* Large enough for streaming stores. The state goes in and comes out with its bits reversed. */
START_TEST(a_large_prepared_state_comes_back_exactly) {
  enum { QUBITS = 20, ROWS = 2, COLUMNS = 2 << QUBITS };
  uint32_t qubits[QUBITS];
  for (uint32_t i = 0; i < QUBITS; i++) qubits[i] = i;
  qv_program *program = new_program(QUBITS, COLUMNS);
  CHECK_OK(qv_program_prepare_state(program, qubits, QUBITS, 0, nowhere));
  qv_request *request = new_request();
  CHECK_OK(qv_request_add_state(request));
  CHECK_OK(qv_request_set_bit_order(request, QV_BIT_ORDER_MSB));
  qv_context *context = test_context(2, 0);
  qv_executable *executable = test_executable(context, program, request);
  qv_executable_info info = qv_executable_describe(executable);
  ck_assert_uint_le(info.min_workspace_bytes, info.state_bytes + 4096);
  double *data = test_allocate(COLUMNS, sizeof *data);
  double *out = aligned_alloc(64, (size_t)ROWS * COLUMNS * sizeof *out);
  for (size_t i = 0; i < COLUMNS; i++) data[i] = (double)i;
  CHECK_OK(qv_executable_run(executable, &(qv_table){data, ROWS, COLUMNS, 0, 1}, 1,
                             &(qv_slice){out, ROWS, COLUMNS, COLUMNS}, 1));
  for (size_t i = 0; i < (size_t)ROWS * COLUMNS; i++) {
    size_t from = i % 2;
    for (size_t bit = 0; bit < QUBITS; bit++) from |= (i >> (1 + bit) & 1) << (QUBITS - bit);
    CHECK(out[i] == data[from], "element %zu is %g, not %g", i, out[i], data[from]);
  }
  free(data);
  free(out);
  qv_executable_destroy(executable);
  qv_request_destroy(request);
  qv_context_destroy(context);
}
END_TEST

void test_register(TCase *tests) {
  tcase_add_test(tests, a_malformed_observable_is_refused_and_adds_no_result);
  tcase_add_test(tests, an_observable_is_checked_against_its_program);
  tcase_add_test(tests, a_state_is_prepared_once_first_and_within_the_table);
  tcase_add_test(tests, tables_and_slices_must_fit_each_other_and_the_request);
  tcase_add_loop_test(tests, non_finite_amplitudes_coefficients_and_entries_name_their_row, 0, 3);
  tcase_add_loop_test(tests, comparisons_and_choices_agree_with_their_definitions_in_every_lane, 0,
                      3);
  tcase_add_loop_test(tests, results_that_no_parameter_reaches_fill_exactly_their_rows, 0, 12);
  tcase_add_test(tests, a_large_prepared_state_comes_back_exactly);
}
