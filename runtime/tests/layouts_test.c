/* The two plans of a small state: which batches take which, and that nothing else moves a bit. */
#include "executable.h"
#include "families.h"
#include "program/request.h"
#include "question.h"
#include "support.h"

#include <stdlib.h>
#include <string.h>

enum { QUBITS = 9, COLUMNS = 1 << QUBITS, MANY = 70 };

static const size_t row_bytes = COLUMNS * sizeof(double);

static bool has_qubits_in_lanes(const qv_executable *executable) {
  return executable->bound.plan->lane_qubits > 0;
}

static qv_executable *make(qv_context *context, qv_request request) {
  return test_executable(context, test_layered_program(QUBITS, 3), &request);
}

/* Of the first rows of the usual table, in runs of up to `chunk`. The caller frees them. */
static double *probs_of(qv_executable *executable, size_t rows, size_t chunk) {
  double *table = test_table(MANY), *out = test_allocate(rows, row_bytes);
  for (size_t row = 0; row < rows; row += chunk)
    CHECK_OK(test_run(executable, table + row * TEST_PARAMETERS, QV_MIN(chunk, rows - row),
                      out + row * COLUMNS));
  free(table);
  return out;
}

/* Takes both. */
static bool are_same(double *a, double *b, size_t rows) {
  bool same = memcmp(a, b, rows * row_bytes) == 0;
  free(a);
  free(b);
  return same;
}

/* The table of docs/planner.md. */
START_TEST(few_rows_follow_from_the_qubits_and_the_lanes) {
  static const uint64_t few[][9] = {
      {0, 1, 2, 3, 4, 5, 7, 15, 0}, {0, 1, 2, 3, 4, 7, 15, 31, 0}, {0, 1, 2, 3, 7, 15, 31, 63, 0}};
  qv_context *context = test_context(1, 0);
  qv_geometry geometry = context->backend->geometry(context->device, QV_PRECISION_F64);
  geometry.lane_bits = 2 + _i;
  geometry.whole_bits = 11;
  for (uint32_t qubits = 4; qubits <= 12; qubits++) {
    qv_program *program = test_layered_program(qubits, 1);
    uint64_t last = few[_i][qubits - 4];
    for (geometry.batch_rows = last; geometry.batch_rows <= last + 1; geometry.batch_rows++) {
      qv_plan *plan;
      CHECK_OK(qv_plan_create(program, &(qv_request){0}, &geometry, UINT64_MAX, &plan));
      ck_assert_uint_eq(plan->few_rows, last);
      ck_assert_int_eq(plan->lane_qubits > 0, qubits > 11 || (last && geometry.batch_rows == last));
      qv_plan_destroy(plan);
    }
    qv_program_destroy(program);
  }
  qv_context_destroy(context);
}
END_TEST

START_TEST(constant_gates_make_more_rows_few) {
  qv_context *context = test_context(1, 0);
  qv_geometry geometry = context->backend->geometry(context->device, QV_PRECISION_F64);
  geometry.lane_bits = 4;
  geometry.whole_bits = 11;
  test_circuit circuit = test_volume(_i ? 11 : 7);
  qv_program *program = test_program(&circuit);
  qv_plan *plan;
  CHECK_OK(qv_plan_create(program, &(qv_request){0}, &geometry, UINT64_MAX, &plan));
  ck_assert_uint_eq(plan->few_rows, _i ? 127 : 7);
  qv_plan_destroy(plan);
  qv_program_destroy(program);
  test_circuit_destroy(&circuit);
  qv_context_destroy(context);
}
END_TEST

START_TEST(each_run_takes_the_plan_for_its_rows_and_agrees_with_the_reference) {
  uint64_t seed = 7 + (uint64_t)_i;
  uint32_t qubits = 5 + (uint32_t)_i;
  test_circuit circuit = test_layered_circuit(qubits, 2);
  qv_program *program = test_program(&circuit);
  question q = {0};
  question_add(&q, &seed, qubits, QV_RESULT_EXPVAL, 5);
  question_differentiate(&q, &seed, &circuit, QV_RESULT_JACOBIAN, true);
  qv_request *request = question_request(&q, program);
  qv_context *context = test_context(2, 0);
  qv_executable *executable = test_executable(context, program, request);
  qv_request_destroy(request);
  enum { WIDTH = 1 + TEST_PARAMETERS };
  double *table = test_table(MANY), expected[WIDTH], scales[2];
  question_answer(&q, &circuit, table, expected, scales);
  const qv_plan *plans[2] = {0};
  for (size_t turn = 0; turn < 4; turn++) {
    size_t rows = executable->bound.plan->few_rows + turn % 2;
    double out[MANY][WIDTH] = {{0}};
    const qv_slice slices[] = {{out, rows, 1, WIDTH}, {&out[0][1], rows, TEST_PARAMETERS, WIDTH}};
    CHECK_OK(qv_executable_run(
        executable, &(qv_table){table, rows, TEST_PARAMETERS, TEST_PARAMETERS, 1}, 1, slices, 2));
    ck_assert_int_eq(has_qubits_in_lanes(executable), turn % 2 == 0);
    if (turn >= 2) ck_assert_ptr_eq(executable->bound.plan, plans[turn % 2]);
    plans[turn % 2] = executable->bound.plan;
    for (size_t i = 0; i < WIDTH; i++)
      ck_assert_double_eq_tol(out[0][i], expected[i], 1e-9 * scales[i > 0]);
  }
  free(table);
  qv_executable_destroy(executable);
  qv_context_destroy(context);
  question_destroy(&q);
  test_circuit_destroy(&circuit);
}
END_TEST

START_TEST(earlier_runs_hints_threads_and_limits_change_no_bit) {
  qv_context *one = test_context(1, 0), *three = test_context(3, 0);
  qv_executable *plain = make(one, (qv_request){0});
  qv_executable *other = make(three, (qv_request){.likely_rows = _i ? 1 : MANY});
  ck_assert_int_eq(has_qubits_in_lanes(other), _i);
  uint64_t least = 0; /* for either plan */
  for (size_t turn = 0; turn < 6; turn++) {
    if (turn == 2) CHECK_OK(qv_executable_limit_memory(other, least));
    size_t rows = turn % 2 ? 3 : MANY;
    ck_assert(are_same(probs_of(plain, rows, rows), probs_of(other, rows, rows), rows));
    qv_executable_info info = qv_executable_describe(other);
    least = QV_MAX(least, info.min_workspace_bytes);
    ck_assert_uint_le(info.workspace_bytes, other->memory_limit);
    ck_assert_uint_eq(info.plan_digest, 0);
  }
  qv_executable_destroy(plain);
  qv_executable_destroy(other);
  qv_context_destroy(one);
  qv_context_destroy(three);
}
END_TEST

START_TEST(the_plan_in_use_stands_in_for_one_that_passes_the_limit) {
  qv_context *context = test_context(2, 0);
  qv_executable *few = make(context, (qv_request){.batch_rows = 1});
  qv_executable *many = make(context, (qv_request){.batch_rows = MANY});
  qv_executable *tight = make(context, (qv_request){.likely_rows = 1});
  uint64_t needed = qv_executable_describe(many).min_workspace_bytes;
  CHECK_OK(qv_executable_limit_memory(tight, needed - 1));
  ck_assert(are_same(probs_of(few, MANY, MANY), probs_of(tight, MANY, MANY), MANY));
  ck_assert_uint_lt(qv_executable_describe(tight).workspace_bytes, needed);
  ck_assert_uint_ne(qv_executable_describe(tight).plan_digest, 0);
  CHECK_OK(qv_executable_limit_memory(tight, needed));
  ck_assert(are_same(probs_of(many, MANY, MANY), probs_of(tight, MANY, MANY), MANY));
  qv_executable_destroy(few);
  qv_executable_destroy(many);
  qv_executable_destroy(tight);
  qv_context_destroy(context);
}
END_TEST

START_TEST(with_the_batchs_rows_given_no_cut_changes_a_bit) {
  size_t rows = _i ? 3 : MANY;
  qv_context *context = test_context(2, 0);
  qv_request request = {0};
  qv_executable *whole = make(context, request), *late = make(context, request);
  CHECK_OK(qv_executable_set_batch_rows(late, rows));
  CHECK_OK(qv_request_set_batch_rows(&request, rows));
  qv_executable *early = make(context, request);
  for (size_t chunk = 1; chunk <= 2; chunk++) {
    ck_assert(are_same(probs_of(whole, rows, rows), probs_of(early, rows, chunk), rows));
    ck_assert(are_same(probs_of(whole, rows, rows), probs_of(late, rows, chunk), rows));
  }
  /* Nor does a longer run than was said. */
  ck_assert(are_same(probs_of(whole, rows, rows), probs_of(early, MANY, MANY), rows));
  qv_executable_destroy(whole);
  qv_executable_destroy(early);
  qv_executable_destroy(late);
  qv_context_destroy(context);
}
END_TEST

/* The results are transposed, so they pass through a buffer of 256 rows. */
START_TEST(the_last_chunk_of_a_map_is_not_a_batch_of_its_own) {
  enum { ROWS = 257 };
  qv_context *context = test_context(1, 0);
  qv_executable *executable = make(context, (qv_request){0});
  double *table = test_table(ROWS), *out = test_allocate(ROWS, row_bytes);
  const qv_view in = {table, QV_DTYPE_FLOAT64, 2, {ROWS, TEST_PARAMETERS}, {TEST_PARAMETERS, 1}};
  const qv_view to = {out, QV_DTYPE_FLOAT64, 2, {ROWS, COLUMNS}, {1, ROWS}};
  const int32_t axis = 0;
  qv_work_counts counts = {0};
  CHECK_OK(qv_executable_map(executable, 1, &(qv_mapped_view){&in, &axis}, 1,
                             &(qv_mapped_view){&to, &axis}, 1, &counts));
  ck_assert_uint_eq(counts.runs, 2);
  ck_assert(!has_qubits_in_lanes(executable));
  free(table);
  free(out);
  qv_executable_destroy(executable);
  qv_context_destroy(context);
}
END_TEST

START_TEST(a_circuit_without_parameters_has_only_the_plan_for_one_row) {
  test_circuit circuit = test_layered_circuit(4 + (uint32_t)_i, 2);
  for (size_t i = 0; i < circuit.gate_count; i++)
    circuit.gates[i].angles[0] = (test_angle){1, 0, 0};
  qv_context *context = test_context(1, 0);
  qv_executable *executable = test_executable(context, test_program(&circuit), NULL);
  ck_assert_ptr_null(executable->layouts);
  ck_assert_int_eq(has_qubits_in_lanes(executable), _i > 0);
  qv_executable_destroy(executable);
  qv_context_destroy(context);
  test_circuit_destroy(&circuit);
}
END_TEST

START_TEST(shots_have_one_plan) {
  qv_context *context = test_context(1, 0);
  qv_executable *executable = make(context, (qv_request){.shots = 10, .likely_rows = 1});
  ck_assert_ptr_null(executable->layouts);
  ck_assert(!has_qubits_in_lanes(executable));
  qv_executable_destroy(executable);
  qv_context_destroy(context);
}
END_TEST

void test_register(TCase *tests) {
  tcase_add_loop_test(tests, few_rows_follow_from_the_qubits_and_the_lanes, 0, 3);
  tcase_add_loop_test(tests, constant_gates_make_more_rows_few, 0, 2);
  tcase_add_loop_test(tests, each_run_takes_the_plan_for_its_rows_and_agrees_with_the_reference, 0,
                      5);
  tcase_add_loop_test(tests, earlier_runs_hints_threads_and_limits_change_no_bit, 0, 2);
  tcase_add_test(tests, the_plan_in_use_stands_in_for_one_that_passes_the_limit);
  tcase_add_loop_test(tests, with_the_batchs_rows_given_no_cut_changes_a_bit, 0, 2);
  tcase_add_test(tests, the_last_chunk_of_a_map_is_not_a_batch_of_its_own);
  tcase_add_loop_test(tests, a_circuit_without_parameters_has_only_the_plan_for_one_row, 0, 3);
  tcase_add_test(tests, shots_have_one_plan);
}
