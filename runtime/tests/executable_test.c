/* The public interface of a run: buffers, errors, limits, progress and threads. */
#include "reference.h"
#include "support.h"

#include <fenv.h>
#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define MIB (UINT64_C(1) << 20)

static bool same_bits(const void *a, const void *b, size_t doubles) {
  return memcmp(a, b, doubles * sizeof(double)) == 0;
}

START_TEST(tables_and_results_may_have_any_strides) {
  enum { ROWS = 21, COLUMNS = 32, LAST = (ROWS - 1) * COLUMNS };
  qv_context *context = test_context(2, 0);
  qv_executable *executable = test_executable(context, test_layered_program(5, 2), NULL);
  double *table = test_table(ROWS), by_column[ROWS * TEST_PARAMETERS];
  double expected[ROWS * COLUMNS], out[ROWS * COLUMNS];
  CHECK_OK(test_run(executable, table, ROWS, expected));
  for (size_t i = 0; i < (size_t)ROWS * TEST_PARAMETERS; i++)
    by_column[i % TEST_PARAMETERS * ROWS + i / TEST_PARAMETERS] = table[i];

  CHECK_OK(qv_executable_probs(executable,
                               (qv_table){by_column + ROWS - 1, ROWS, TEST_PARAMETERS, -1, ROWS},
                               (qv_slice){out + LAST, ROWS, COLUMNS, -COLUMNS}));
  ck_assert(same_bits(out, expected, (size_t)ROWS * COLUMNS));
  CHECK_OK(qv_executable_probs(executable, (qv_table){table, ROWS, TEST_PARAMETERS, 0, 1},
                               (qv_slice){out, ROWS, COLUMNS, COLUMNS}));
  ck_assert(same_bits(out + LAST, expected, COLUMNS));
  CHECK_OK(test_run(executable, NULL, 0, NULL));
  free(table);
  qv_executable_destroy(executable);
  qv_context_destroy(context);
}
END_TEST

/* Results this large take streaming stores where they are aligned, and plain ones where not. */
START_TEST(large_results_are_the_same_at_any_alignment) {
  uint32_t qubits = _i ? 14 : 6;
  size_t rows = ((size_t)5 << 19 >> qubits) + 3, count = rows << qubits;
  qv_context *context = test_context(2, 0);
  qv_executable *executable = test_executable(context, test_layered_program(qubits, 1), NULL);
  double *table = test_table(rows), *aligned = aligned_alloc(64, count * sizeof(double));
  double *shifted = aligned_alloc(64, (count + 8) * sizeof(double));
  CHECK_OK(test_run(executable, table, rows, aligned));
  CHECK_OK(test_run(executable, table, rows, shifted + 1));
  ck_assert(same_bits(aligned, shifted + 1, count));
  double sum = 0;
  for (size_t i = 0; i < count; i++) sum += aligned[i];
  ck_assert_double_eq_tol(sum, (double)rows, 1e-6);
  free(table);
  free(aligned);
  free(shifted);
  qv_executable_destroy(executable);
  qv_context_destroy(context);
}
END_TEST

START_TEST(buffers_of_the_wrong_shape_are_refused) {
  const qv_code invalid = QV_CODE_INVALID_ARGUMENT;
  qv_context *context = test_context(1, 0);
  qv_executable *executable = test_executable(context, test_layered_program(2, 1), NULL);
  double data[2 * TEST_PARAMETERS] = {0}, out[9];
  const qv_table table = {data, 2, TEST_PARAMETERS, TEST_PARAMETERS, 1};
  const qv_slice slice = {out, 2, 4, 4};
  CHECK_FAILS(qv_executable_probs(executable, (qv_table){data, 2, 5, 5, 1}, slice), invalid,
              "5 columns, and the program takes 6");
  CHECK_FAILS(qv_executable_probs(executable, table, (qv_slice){out, 1, 4, 4}), invalid,
              "shape (1, 4), and the results have shape (2, 4)");
  CHECK_FAILS(qv_executable_probs(executable, table, (qv_slice){out, 2, 4, 3}), invalid, "overlap");
  CHECK_FAILS(qv_executable_probs(executable, table, (qv_slice){out, 2, 4, PTRDIFF_MIN}), invalid,
              "address space");
  CHECK_FAILS(test_run(executable, NULL, 2, out), invalid, "table's data is NULL");
  CHECK_FAILS(test_run(executable, data, 2, NULL), invalid, "output's data is NULL");
  CHECK_FAILS(test_run(executable, data, 2, (char *)out + 4), invalid, "aligned");
  CHECK_FAILS(qv_executable_probs(NULL, table, slice), invalid, "executable is NULL");
  qv_executable_destroy(executable);
  qv_context_destroy(context);
}
END_TEST

START_TEST(a_request_is_checked_against_its_program) {
  const qv_code invalid = QV_CODE_INVALID_ARGUMENT;
  qv_context *context = test_context(1, 0);
  qv_program *program = test_layered_program(3, 1);
  qv_executable *executable;
  qv_request *request;
  CHECK_OK(qv_request_create(&request));
  CHECK_OK(qv_request_set_qubits(request, (uint32_t[]){0, 3}, 2));
  CHECK_FAILS(qv_executable_create(context, program, request, &executable), invalid, "qubit 3");
  CHECK_OK(qv_request_set_qubits(request, (uint32_t[]){1, 1}, 2));
  CHECK_FAILS(qv_executable_create(context, program, request, &executable), invalid, "twice");
  CHECK_OK(qv_request_set_qubits(request, (uint32_t[]){1}, 1));
  CHECK_OK(qv_request_add_outcome(request, (bool[]){0, 1}, 2));
  CHECK_FAILS(qv_request_add_outcome(request, (bool[]){0}, 1), invalid, "those before it have 2");
  CHECK_FAILS(qv_executable_create(context, program, request, &executable), invalid,
              "2 bits, and the result has 1");
  ck_assert_ptr_null(executable);
  qv_request_destroy(request);
  qv_program_destroy(program);
  qv_context_destroy(context);
}
END_TEST

/* The last phase cannot change a probability, and its angle is checked all the same. */
START_TEST(a_non_finite_angle_names_the_first_such_row_and_its_gate) {
  enum { ROWS = 300 };
  uint32_t qubits = _i ? 18 : 2;
  qv_context *context = test_context(3, 0);
  qv_program *program = test_layered_program(qubits, 1);
  qv_value angle = test_operation(program, QV_OPERATOR_DIV, test_constant(program, 1),
                                  test_parameter(program, 2));
  CHECK_OK(test_rotate(program, QV_GATE_P, 1, angle, (qv_location){"last.qasm", 9, 3}));
  qv_request *request;
  CHECK_OK(qv_request_create(&request));
  CHECK_OK(qv_request_add_outcome(request, (bool[18]){0}, qubits));
  qv_executable *executable = test_executable(context, program, request);
  double *table = test_table(ROWS), out[ROWS];
  table[21 * TEST_PARAMETERS + 2] = 0;
  table[22 * TEST_PARAMETERS + 1] = table[(size_t)250 * TEST_PARAMETERS] = NAN;

  qv_status status = test_run(executable, table, ROWS, out);
  ck_assert_int_eq(qv_status_row(status), 21);
  ck_assert_str_eq(qv_status_location(status).file, "last.qasm");
  ck_assert_uint_eq(qv_status_location(status).column, 3);
  CHECK_FAILS(status, QV_CODE_NON_FINITE, "an angle of 'p' is infinite");
  CHECK_FAILS(test_run(executable, table + (size_t)22 * TEST_PARAMETERS, 1, out),
              QV_CODE_NON_FINITE, "'rz' is not a number");
  CHECK_OK(test_run(executable, table, 3, out));
  free(table);
  qv_request_destroy(request);
  qv_executable_destroy(executable);
  qv_context_destroy(context);
}
END_TEST

START_TEST(what_cannot_fit_is_refused_with_its_size) {
  const qv_code memory = QV_CODE_OUT_OF_MEMORY;
  qv_context *context = test_context(4, 10 * MIB);
  qv_program *program = test_layered_program(20, 2), *idle, *wide;
  qv_executable *executable;
  CHECK_FAILS(qv_executable_create(context, program, NULL, &executable), memory,
              "20 qubits takes 16 MiB, and the memory limit is 10 MiB");
  CHECK_OK(qv_program_create(30, 0, 0, &idle));
  CHECK_FAILS(qv_executable_create(context, idle, NULL, &executable), memory, "takes 8 GiB");
  CHECK_OK(qv_program_create(200, 0, 0, &wide));
  CHECK_FAILS(qv_executable_create(context, wide, NULL, &executable), memory, "2^200");
  qv_request *request;
  CHECK_OK(qv_request_create(&request));
  CHECK_OK(qv_request_add_outcome(request, (bool[200]){0}, 200));
  CHECK_OK(qv_request_set_method(request, QV_METHOD_STATEVECTOR));
  for (uint32_t qubit = 0; qubit < 200; qubit++)
    CHECK_OK(test_rotate(wide, QV_GATE_RX, qubit, test_constant(wide, 1), (qv_location){0}));
  CHECK_FAILS(qv_executable_create(context, wide, request, &executable), memory, "200 qubits");

  executable = test_executable(context, test_layered_program(16, 2), NULL);
  qv_executable_info info = qv_executable_describe(executable);
  ck_assert_uint_eq(info.state_bytes, MIB);
  ck_assert(info.workspace_bytes > 4 * MIB && info.workspace_bytes <= 10 * MIB);
  CHECK_FAILS(qv_executable_limit_memory(executable, info.min_workspace_bytes - 1), memory,
              "16 qubits");
  CHECK_OK(qv_executable_limit_memory(executable, 3 * MIB));
  ck_assert_uint_le(qv_executable_describe(executable).workspace_bytes, 3 * MIB);
  qv_executable_destroy(executable);
  qv_request_destroy(request);
  qv_program_destroy(program);
  qv_program_destroy(idle);
  qv_program_destroy(wide);
  qv_context_destroy(context);
}
END_TEST

START_TEST(many_threads_take_little_memory_beyond_their_states) {
  enum { THREADS = 64 };
  qv_context *context = test_context(THREADS, 0);
  qv_executable *executable =
      test_executable(context, test_layered_program(13 + (uint32_t)_i, 3), NULL);
  qv_executable_info info = qv_executable_describe(executable);
  ck_assert_uint_le(info.workspace_bytes, THREADS * info.state_bytes + 40 * MIB);
  qv_executable_destroy(executable);
  qv_context_destroy(context);
}
END_TEST

START_TEST(a_thousand_qubits_run_when_few_are_in_superposition) {
  enum { QUBITS = 1000 };
  qv_program *program;
  CHECK_OK(qv_program_create(QUBITS, 0, TEST_PARAMETERS, &program));
  CHECK_OK(test_rotate(program, QV_GATE_RY, 900, test_parameter(program, 0), (qv_location){0}));
  CHECK_OK(test_rotate(program, QV_GATE_RX, 70, test_constant(program, M_PI), (qv_location){0}));
  qv_request *request;
  CHECK_OK(qv_request_create(&request));
  CHECK_OK(qv_request_add_outcome(request, (bool[QUBITS]){[70] = 1, [900] = 1}, QUBITS));
  CHECK_OK(qv_request_add_outcome(request, (bool[QUBITS]){[900] = 1}, QUBITS));
  qv_context *context = test_context(1, 0);
  qv_executable *executable = test_executable(context, program, request);
  double out[2] = {-1, -1};
  CHECK_OK(test_run(executable, (double[TEST_PARAMETERS]){1}, 1, out));
  ck_assert_double_eq_tol(out[0], sin(0.5) * sin(0.5), 1e-15);
  ck_assert_double_eq(out[1], 0);
  qv_executable_destroy(executable);
  qv_request_destroy(request);
  qv_context_destroy(context);
}
END_TEST

typedef struct watcher {
  size_t calls, patience;
  double fraction;
  pthread_t thread;
} watcher;

static bool watch(void *user, double fraction) {
  watcher *w = user;
  ck_assert(fraction >= w->fraction && fraction <= 1 && pthread_equal(w->thread, pthread_self()));
  w->fraction = fraction;
  return ++w->calls < w->patience;
}

START_TEST(progress_rises_and_can_cancel_a_run) {
  uint32_t qubits = _i ? 20 : 10;
  size_t rows = _i == 0 ? 2048 : _i == 1 ? 1 : 8;
  qv_context *context = test_context(_i == 2 ? 3 : 1, 0);
  qv_executable *executable = test_executable(context, test_layered_program(qubits, 24), NULL);
  double *table = test_table(rows), *out = test_allocate(rows << qubits, sizeof *out);
  watcher w = {.patience = 2, .thread = pthread_self()};
  qv_executable_set_progress(executable, watch, &w);
  CHECK_FAILS(test_run(executable, table, rows, out), QV_CODE_CANCELLED, "cancelled");
  ck_assert(w.calls == 2 && w.fraction > 0 && w.fraction < 1);
  qv_executable_set_progress(executable, NULL, NULL);
  CHECK_OK(test_run(executable, table, 1, out));
  ck_assert_uint_eq(w.calls, 2);
  free(table);
  free(out);
  qv_executable_destroy(executable);
  qv_context_destroy(context);
}
END_TEST

enum { SHARED_QUBITS = 9, SHARED_ROWS = 100, SHARED_RESULTS = SHARED_ROWS << SHARED_QUBITS };

typedef struct caller {
  qv_context *context;
  qv_executable *executable;
  const qv_program *program;
  const double *table, *expected;
  bool agrees;
} caller;

/* Runs the shared executable, and in turn ones of its own on the same context. */
static void *call_repeatedly(void *argument) {
  caller *c = argument;
  double *out = test_allocate(SHARED_RESULTS, sizeof *out);
  c->agrees = true;
  for (int i = 0; i < 10; i++) {
    qv_executable *own = NULL;
    qv_status status = i % 2 ? qv_executable_create(c->context, c->program, NULL, &own) : QV_OK;
    if (status == QV_OK) status = test_run(own ? own : c->executable, c->table, SHARED_ROWS, out);
    c->agrees = c->agrees && status == QV_OK && same_bits(out, c->expected, SHARED_RESULTS);
    qv_status_destroy(status);
    qv_executable_destroy(own);
  }
  free(out);
  return NULL;
}

START_TEST(threads_and_forked_children_may_share_a_context) {
  qv_context *context = test_context(3, 0);
  qv_program *program = test_layered_program(SHARED_QUBITS, 4);
  double *table = test_table(SHARED_ROWS),
         *expected = test_allocate(SHARED_RESULTS, sizeof(double));
  caller callers[4] = {{context, NULL, program, table, expected, false}};
  CHECK_OK(qv_executable_create(context, program, NULL, &callers[0].executable));
  CHECK_OK(test_run(callers[0].executable, table, SHARED_ROWS, expected));
  pthread_t threads[4];
  for (int i = 1; i < 4; i++) callers[i] = callers[0];
  for (int i = 0; i < 4; i++)
    ck_assert_int_eq(pthread_create(&threads[i], NULL, call_repeatedly, &callers[i]), 0);
  for (int i = 0; i < 4; i++) pthread_join(threads[i], NULL);
  for (int i = 0; i < 4; i++) ck_assert(callers[i].agrees);

  pid_t child = fork();
  if (child == 0) call_repeatedly(&callers[0]);
  qv_executable_destroy(callers[0].executable);
  qv_context_destroy(context);
  if (child == 0) _exit(!callers[0].agrees);
  int status;
  ck_assert(waitpid(child, &status, 0) == child && status == 0);
  qv_program_destroy(program);
  free(table);
  free(expected);
}
END_TEST

START_TEST(a_run_leaves_the_floating_point_mode_as_it_was) {
  qv_context *context = test_context(1, 0);
  qv_executable *executable = test_executable(context, test_layered_program(3, 2), NULL);
  double *table = test_table(1), out[8];
  fesetround(FE_UPWARD);
  CHECK_OK(test_run(executable, table, 1, out));
  volatile double tiny = 0x1p-1022, one = 1;
  ck_assert(tiny / 4 > 0 && one + tiny > one);
  fesetround(FE_TONEAREST);
  free(table);
  qv_executable_destroy(executable);
  qv_context_destroy(context);
}
END_TEST

START_TEST(a_context_fills_in_its_defaults_and_refuses_what_is_not_there) {
  qv_context *context;
  setenv("QVMAP_ISA", "portable", 1);
  setenv("QVMAP_CUDA_DRIVER", "/no/such/driver", 1);
  CHECK_OK(qv_context_create(NULL, &context));
  qv_context_options options = qv_context_describe(context);
  ck_assert_str_eq(options.instruction_set, "portable");
  ck_assert(options.device != QV_DEVICE_CUDA && options.threads >= 1 && options.memory_limit > MIB);
  qv_context_destroy(context);
  setenv("QVMAP_ISA", "sse9", 1);
  CHECK_FAILS(qv_context_create(NULL, &context), QV_CODE_INVALID_ARGUMENT, "QVMAP_ISA is 'sse9'");
  unsetenv("QVMAP_ISA");
  CHECK_FAILS(qv_context_create(&(qv_context_options){.device = QV_DEVICE_CUDA}, &context),
              QV_CODE_UNAVAILABLE, "CUDA");
  CHECK_FAILS(qv_context_create(&(qv_context_options){.threads = 1 << 20}, &context),
              QV_CODE_INVALID_ARGUMENT, "too many");
  CHECK_FAILS(qv_context_create(&(qv_context_options){.reserved[15] = 1}, &context),
              QV_CODE_UNSUPPORTED, "reserved[15] is not 0");
}
END_TEST

void test_register(TCase *tests) {
  tcase_add_test(tests, tables_and_results_may_have_any_strides);
  tcase_add_loop_test(tests, large_results_are_the_same_at_any_alignment, 0, 2);
  tcase_add_test(tests, buffers_of_the_wrong_shape_are_refused);
  tcase_add_test(tests, a_request_is_checked_against_its_program);
  tcase_add_loop_test(tests, a_non_finite_angle_names_the_first_such_row_and_its_gate, 0, 2);
  tcase_add_test(tests, what_cannot_fit_is_refused_with_its_size);
  tcase_add_loop_test(tests, many_threads_take_little_memory_beyond_their_states, 0, 5);
  tcase_add_test(tests, a_thousand_qubits_run_when_few_are_in_superposition);
  tcase_add_loop_test(tests, progress_rises_and_can_cancel_a_run, 0, 3);
  tcase_add_test(tests, threads_and_forked_children_may_share_a_context);
  tcase_add_test(tests, a_run_leaves_the_floating_point_mode_as_it_was);
  tcase_add_test(tests, a_context_fills_in_its_defaults_and_refuses_what_is_not_there);
}
