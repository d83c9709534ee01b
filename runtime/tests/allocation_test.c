/* Counts and fails the library's allocations. The linker sends its calls through the wrappers. */
#include "question.h"
#include "support.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static size_t calls, failing_call = SIZE_MAX, aligned_bytes, huge_bytes;

static bool is_refused(void) { return calls++ == failing_call; }

/* NOLINTBEGIN(bugprone-reserved-identifier,bugprone-macro-parentheses,misc-use-internal-linkage) */
#define WRAP(type, name, refusal, parameters, arguments)                                           \
  type __real_##name parameters;                                                                   \
  type __wrap_##name parameters;                                                                   \
  type __wrap_##name parameters { return is_refused() ? refusal : __real_##name arguments; }

WRAP(void *, malloc, NULL, (size_t n), (n))
WRAP(void *, calloc, NULL, (size_t n, size_t m), (n, m))
WRAP(void *, realloc, NULL, (void *p, size_t n), (p, n))
WRAP(void *, aligned_alloc, NULL, (size_t a, size_t n), (a, n))
WRAP(int, posix_memalign, ENOMEM, (void **p, size_t a, size_t n), (p, a, (aligned_bytes += n, n)))
WRAP(int, pthread_create, EAGAIN,
     (pthread_t * t, const pthread_attr_t *a, void *(*f)(void *), void *p), (t, a, f, p))
int __real_madvise(void *data, size_t bytes, int advice);
int __wrap_madvise(void *data, size_t bytes, int advice);
int __wrap_madvise(void *data, size_t bytes, int advice) {
  if (advice == MADV_HUGEPAGE) huge_bytes += bytes;
  return __real_madvise(data, bytes, advice);
}
/* NOLINTEND(bugprone-reserved-identifier,bugprone-macro-parentheses,misc-use-internal-linkage) */

START_TEST(a_warm_run_allocates_nothing_and_a_cold_one_keeps_the_limit) {
  uint32_t qubits = (uint32_t[]){4, 13, 19}[_i];
  size_t rows = (size_t[]){5000, 20, 3}[_i];
  qv_context *context = test_context(3, (uint64_t)9 << 20);
  qv_executable *executable = test_executable(context, test_layered_program(qubits, 3), NULL);
  double *table = test_table(rows), *out = test_allocate(rows << qubits, sizeof *out);
  aligned_bytes = 0;
  CHECK_OK(test_run(executable, table, rows, out));
  size_t cold = calls;
  CHECK_OK(test_run(executable, table, rows, out));
  CHECK_OK(test_run(executable, table, 1, out));
  size_t warm = calls;
  ck_assert_uint_eq(warm, cold);
  qv_executable_info info = qv_executable_describe(executable);
  ck_assert_uint_ge(aligned_bytes, info.state_bytes);
  ck_assert_uint_le(aligned_bytes, info.workspace_bytes);
  free(table);
  free(out);
  qv_executable_destroy(executable);
  qv_context_destroy(context);
}
END_TEST

/* A run after a pause takes fewer threads than one that follows at once. Here the start that all
 * rows share is more work than either. */
START_TEST(a_pause_leaves_no_allocation_to_a_later_run) {
  enum { QUBITS = 8, MOST_ROWS = 512 };
  test_circuit circuit = test_layered_circuit(QUBITS, 400);
  for (size_t i = 0; i < circuit.gate_count - circuit.gate_count / 200; i++)
    for (size_t j = 0; j < 3; j++)
      circuit.gates[i].angles[j] = (test_angle){0.3 + (double)(i + j), 0, 0};
  qv_context *context = test_context(4, 0);
  qv_executable *executable = test_executable(context, test_program(&circuit), NULL);
  double *table = test_table(MOST_ROWS), *out = test_allocate(MOST_ROWS << QUBITS, sizeof *out);
  for (size_t rows = 8; rows <= MOST_ROWS; rows *= 2) {
    usleep(1000);
    CHECK_OK(test_run(executable, table, rows, out));
    size_t cold = calls;
    for (int run = 0; run < 3; run++) CHECK_OK(test_run(executable, table, rows, out));
    size_t warm = calls;
    ck_assert_uint_eq(warm, cold);
  }
  free(table);
  free(out);
  qv_executable_destroy(executable);
  qv_context_destroy(context);
  test_circuit_destroy(&circuit);
}
END_TEST

START_TEST(a_small_state_takes_a_huge_page_only_once_its_runs_repay_it) {
  enum { QUBITS = 14, RUNS = 1000 };
  qv_context *context = test_context(1, 0);
  qv_executable *executable = test_executable(context, test_layered_program(QUBITS, 3), NULL);
  double *table = test_table(1), *out = test_allocate((size_t)2 << QUBITS, sizeof *out);
  double *later = out + ((size_t)1 << QUBITS);
  huge_bytes = 0;
  CHECK_OK(test_run(executable, table, 1, out));
  ck_assert_uint_eq(huge_bytes, 0);
  for (int run = 0; run < RUNS && !huge_bytes; run++)
    CHECK_OK(test_run(executable, table, 1, later));
  CHECK_OK(test_run(executable, table, 1, later));
  ck_assert_uint_eq(huge_bytes, 2 << 20);
  ck_assert_mem_eq(out, later, sizeof *out << QUBITS);
  free(table);
  free(out);
  qv_executable_destroy(executable);
  qv_context_destroy(context);
}
END_TEST

START_TEST(a_list_of_results_on_a_prepared_state_is_counted_and_warm_too) {
  uint32_t qubits = (uint32_t[]){4, 13, 18}[_i];
  size_t rows = (size_t[]){500, 9, 2}[_i];
  uint64_t seed = 3;
  test_circuit circuit = test_layered_circuit(qubits, 2);
  test_prepare(&circuit, &seed, qubits);
  qv_program *program = test_program(&circuit);
  question q = {0};
  for (qv_result_kind kind = QV_RESULT_PROBS; kind <= QV_RESULT_VARIANCE; kind++)
    question_add(&q, &seed, qubits, kind, 30);
  qv_request *request = question_request(&q, program);
  qv_context *context = test_context(3, (uint64_t)9 << 20);
  qv_executable *executable = test_executable(context, program, request);
  double *row = test_allocate(test_columns(&circuit), sizeof *row);
  double *out = test_allocate(rows * q.columns, sizeof *out);
  const qv_table table = {row, rows, test_columns(&circuit), 0, 1};
  qv_slice slices[4];
  for (size_t i = 0, first = 0; i < 4; first += q.results[i++].columns)
    slices[i] = (qv_slice){out + first, rows, q.results[i].columns, (ptrdiff_t)q.columns};
  aligned_bytes = 0;
  CHECK_OK(qv_executable_run(executable, &table, 1, slices, 4));
  size_t cold = calls;
  CHECK_OK(qv_executable_run(executable, &table, 1, slices, 4));
  size_t warm = calls;
  ck_assert_uint_eq(warm, cold);
  ck_assert_uint_le(aligned_bytes, qv_executable_describe(executable).workspace_bytes);
  free(row);
  free(out);
  qv_executable_destroy(executable);
  qv_context_destroy(context);
  qv_request_destroy(request);
  question_destroy(&q);
  test_circuit_destroy(&circuit);
}
END_TEST

START_TEST(derivatives_are_counted_and_warm_too) {
  uint32_t qubits = (uint32_t[]){4, 13, 17}[_i];
  size_t rows = (size_t[]){500, 9, 2}[_i];
  uint64_t seed = 3;
  test_circuit circuit = test_layered_circuit(qubits, 2);
  qv_program *program = test_program(&circuit);
  question q = {0};
  question_add(&q, &seed, qubits, QV_RESULT_EXPVAL, 9);
  question_add(&q, &seed, qubits, QV_RESULT_VARIANCE, 9);
  question_differentiate(&q, &seed, &circuit, QV_RESULT_JACOBIAN, true);
  question_omit_values(&q);
  qv_request *request = question_request(&q, program);
  qv_context *context = test_context(3, (uint64_t)9 << 20);
  qv_executable *executable = test_executable(context, program, request);
  double *table = test_table(rows), *out = test_allocate(rows * q.columns, sizeof *out);
  aligned_bytes = 0;
  CHECK_OK(test_run(executable, table, rows, out));
  size_t cold = calls;
  CHECK_OK(test_run(executable, table, rows, out));
  size_t warm = calls;
  ck_assert_uint_eq(warm, cold);
  ck_assert_uint_le(aligned_bytes, qv_executable_describe(executable).workspace_bytes);
  free(table);
  free(out);
  qv_executable_destroy(executable);
  qv_context_destroy(context);
  qv_request_destroy(request);
  question_destroy(&q);
  test_circuit_destroy(&circuit);
}
END_TEST

START_TEST(a_result_that_finds_no_memory_is_not_added) {
  qv_request *request;
  CHECK_OK(qv_request_create(&request));
  failing_call = calls;
  qv_status status = qv_request_add_state(request);
  failing_call = SIZE_MAX;
  CHECK_FAILS(status, QV_CODE_OUT_OF_MEMORY, "memory");
  CHECK_OK(qv_request_add_probs(request, NULL, 0));
  qv_context *context = test_context(1, 0);
  qv_executable *executable = test_executable(context, test_layered_program(2, 1), request);
  ck_assert_uint_eq(qv_executable_describe(executable).result_count, 1);
  qv_executable_destroy(executable);
  qv_context_destroy(context);
  qv_request_destroy(request);
}
END_TEST

/* LeakSanitizer adds that none of these failures leaks. */
START_TEST(any_allocation_may_fail) {
  enum { ROWS = 8 };
  uint32_t qubits = _i ? 11 : 12; /* so few rows of 11 need a second plan */
  qv_program *program = test_layered_program(qubits, 3);
  double *table = test_table(ROWS), *out = test_allocate((size_t)ROWS << qubits, sizeof *out);
  size_t failures = 0;
  for (size_t failing = 0, made = 1; failing < made; failing++) {
    qv_context *context = NULL;
    qv_executable *executable = NULL;
    out[0] = -1;
    calls = 0;
    failing_call = failing;
    qv_status status = qv_context_create(&(qv_context_options){.threads = 2}, &context);
    if (status == QV_OK) status = qv_executable_create(context, program, NULL, &executable);
    if (status == QV_OK) status = test_run(executable, table, ROWS, out);
    failing_call = SIZE_MAX;
    made = calls + (status != QV_OK);
    failures += status != QV_OK;
    if (status != QV_OK) CHECK_FAILS(status, QV_CODE_OUT_OF_MEMORY, "memory");
    if (status != QV_OK && executable) CHECK_OK(test_run(executable, table, ROWS, out));
    ck_assert(!executable || out[0] > 0);
    qv_executable_destroy(executable);
    qv_context_destroy(context);
  }
  ck_assert_uint_gt(failures, 20);
  qv_program_destroy(program);
  free(table);
  free(out);
}
END_TEST

/* The circuit is long enough for its state to be kept, and the observables have matrices. */
START_TEST(shots_are_warm_keep_the_limit_and_survive_any_failed_allocation) {
  enum { QUBITS = 4, ROWS = 600, RESULTS = 3, LIMIT = 300000 };
  uint64_t seed = 5 + (uint64_t)_i;
  qv_program *program = test_layered_program(QUBITS, _i ? 25 : 1);
  question q = {0};
  question_add(&q, &seed, QUBITS, QV_RESULT_PROBS, 0);
  test_observable *observable = &question_add(&q, &seed, QUBITS, QV_RESULT_EXPVAL, 9)->observable;
  test_add_hermitian(test_add_term(observable, (test_angle){1, 1, 0}), &seed, (uint32_t[]){0, 2},
                     2);
  question_add(&q, &seed, QUBITS, QV_RESULT_VARIANCE, 3);
  qv_request *request = question_request(&q, program);
  CHECK_OK(qv_request_set_shots(request, 50));
  double *data = test_table(ROWS), *out = test_allocate(ROWS * q.columns, sizeof *out);
  const qv_table table = {data, ROWS, TEST_PARAMETERS, TEST_PARAMETERS, 1};
  qv_slice slices[RESULTS];
  for (size_t i = 0, first = 0; i < RESULTS; first += q.results[i++].columns)
    slices[i] = (qv_slice){out + first, ROWS, q.results[i].columns, (ptrdiff_t)q.columns};
  qv_context *context = test_context(1, LIMIT);
  size_t failures = 0;
  for (bool has_failed = true; has_failed; failures++) {
    qv_executable *executable = NULL;
    calls = aligned_bytes = 0;
    failing_call = failures;
    qv_status status = qv_executable_create(context, program, request, &executable);
    if (status == QV_OK) status = qv_executable_run(executable, &table, 1, slices, RESULTS);
    failing_call = SIZE_MAX;
    has_failed = calls > failures;
    if (!has_failed) CHECK_OK(status);
    if (has_failed) CHECK_FAILS(status, QV_CODE_OUT_OF_MEMORY, "memory");
    size_t cold = calls;
    if (executable) CHECK_OK(qv_executable_run(executable, &table, 1, slices, RESULTS));
    CHECK(has_failed || calls == cold, "a warm run allocates");
    CHECK(has_failed || (aligned_bytes > LIMIT / 2 && aligned_bytes <= LIMIT),
          "the run takes %zu bytes", aligned_bytes);
    qv_executable_destroy(executable);
  }
  ck_assert_uint_gt(failures, 50);
  free(data);
  free(out);
  qv_context_destroy(context);
  qv_request_destroy(request);
  qv_program_destroy(program);
  question_destroy(&q);
}
END_TEST

void test_register(TCase *tests) {
  tcase_add_loop_test(tests, a_warm_run_allocates_nothing_and_a_cold_one_keeps_the_limit, 0, 3);
  tcase_add_test(tests, a_pause_leaves_no_allocation_to_a_later_run);
  tcase_add_test(tests, a_small_state_takes_a_huge_page_only_once_its_runs_repay_it);
  tcase_add_loop_test(tests, a_list_of_results_on_a_prepared_state_is_counted_and_warm_too, 0, 3);
  tcase_add_loop_test(tests, derivatives_are_counted_and_warm_too, 0, 3);
  tcase_add_test(tests, a_result_that_finds_no_memory_is_not_added);
  tcase_add_loop_test(tests, any_allocation_may_fail, 0, 2);
  tcase_add_loop_test(tests, shots_are_warm_keep_the_limit_and_survive_any_failed_allocation, 0, 2);
}
