/* What QV_DEVICE_AUTO chooses. Announcing many rows moves the few that are run to the mock GPU. */
#include "fixture.h"
#include "question.h"

#include <math.h>
#include <stdlib.h>
#include <sys/mman.h>

#define MANY_ROWS UINT64_C(1000000000)

static qv_context *auto_context(qv_context_options options) {
  mock_configure()->multiprocessors = 100;
  options.threads = 1;
  qv_context *context;
  CHECK_OK(qv_context_create(&options, &context));
  return context;
}

static qv_device device_of(const batch *b) { return qv_executable_describe(b->executable).device; }

START_TEST(small_work_never_reaches_the_driver) {
  batch b = batch_create(auto_context((qv_context_options){0}), 10, 8, PINNED, ON_DEVICE);
  for (int i = 0; i < 200; i++) CHECK_OK(batch_submit(&b, NULL));
  qv_executable_expect_rows(b.executable, 1000);
  CHECK_OK(qv_context_synchronize(b.context));
  batch_check(&b);
  ck_assert(device_of(&b) == QV_DEVICE_CPU && qv_context_profile(b.context).cpu_rows == 1600);
  fixture_destroy(&b);
  ck_assert_uint_eq(mock_count().calls, 0);
}
END_TEST

START_TEST(announced_rows_run_on_the_gpu_and_a_later_small_run_does_not) {
  batch b = batch_create(auto_context((qv_context_options){0}), 8, 3, ORDINARY, ORDINARY);
  qv_executable_expect_rows(b.executable, MANY_ROWS);
  ck_assert(device_of(&b) == QV_DEVICE_CUDA);
  CHECK_OK(batch_submit(&b, NULL));
  batch_check(&b);
  qv_executable_expect_rows(b.executable, 0);
  CHECK_OK(batch_run(&b));
  batch_check(&b);
  qv_profile profile = qv_context_profile(b.context);
  ck_assert(profile.gpu_rows == 3 && profile.cpu_rows == 3 && device_of(&b) == QV_DEVICE_CPU);
  fixture_destroy(&b);
}
END_TEST

START_TEST(middling_batches_start_the_gpu_once_their_gains_would_have_paid_for_it) {
  batch b = batch_create(auto_context((qv_context_options){0}), 12, 1, ORDINARY, ORDINARY);
  int batches = 0;
  for (; batches < 1000 && device_of(&b) == QV_DEVICE_CPU; batches++)
    qv_executable_expect_rows(b.executable, 1000);
  ck_assert(batches > 3 && batches < 1000 && mock_count().inits == 1);
  fixture_destroy(&b);
}
END_TEST

/* Of 200 rows, with the probabilities of two qubits and perhaps their Jacobian. */
static int count_batches_before_the_gpu(bool differentiates) {
  qv_context *context = auto_context((qv_context_options){0});
  qv_request *request;
  CHECK_OK(qv_request_create(&request));
  CHECK_OK(qv_request_add_probs(request, (uint32_t[]){0, 1}, 2));
  if (differentiates) CHECK_OK(qv_request_add_jacobian(request, NULL, 0));
  qv_executable *executable = test_executable(context, test_layered_program(12, 3), request);
  int batches = 0;
  for (; batches < 10000 && qv_executable_describe(executable).device == QV_DEVICE_CPU; batches++)
    qv_executable_expect_rows(executable, 200);
  qv_request_destroy(request);
  qv_executable_destroy(executable);
  qv_context_destroy(context);
  return batches;
}

/* Each of the four rounds takes at least twice as long as the values. */
START_TEST(derivatives_pay_for_the_gpu_sooner) {
  ck_assert_int_lt(8L * count_batches_before_the_gpu(true), count_batches_before_the_gpu(false));
}
END_TEST

/* A prepared state's amplitudes, and its results, would cross the bus for no arithmetic. */
START_TEST(work_that_the_bus_would_slow_stays_on_the_cpu) {
  qv_context *context;
  CHECK_OK(qv_context_create(&(qv_context_options){.threads = 16}, &context));
  test_circuit circuit = {.qubit_count = 10};
  uint64_t seed = 1;
  test_prepare(&circuit, &seed, 10);
  qv_executable *executable = test_executable(context, test_program(&circuit), NULL);
  qv_executable_expect_rows(executable, MANY_ROWS);
  ck_assert_uint_eq(mock_count().calls, 0);
  qv_executable_destroy(executable);
  qv_context_destroy(context);
}
END_TEST

/* They lie in the GPU's image, so their many entries cost a row nothing there. */
START_TEST(constant_matrices_do_not_keep_a_batch_from_the_gpu) {
  mock_configure()->multiprocessors = 100;
  qv_context *context;
  CHECK_OK(qv_context_create(&(qv_context_options){.threads = 16}, &context));
  test_circuit circuit = {.qubit_count = 8};
  uint64_t seed = 1;
  for (int i = 0; i < 4; i++) {
    test_add_layer(&circuit, &seed);
    test_add_random(&circuit, &seed, QV_GATE_MATRIX, 6, 0)->angles[0] = (test_angle){0};
  }
  qv_executable *executable = test_executable(context, test_program(&circuit), NULL);
  qv_executable_expect_rows(executable, MANY_ROWS);
  qv_executable_expect_rows(executable, 256);
  ck_assert(qv_executable_describe(executable).device == QV_DEVICE_CUDA);
  test_circuit_destroy(&circuit);
  qv_executable_destroy(executable);
  qv_context_destroy(context);
}
END_TEST

START_TEST(the_cpu_takes_over_from_a_gpu_that_is_missing_slow_full_or_broken) {
  batch b = batch_create(auto_context((qv_context_options){0}), 8, 3, ORDINARY, ORDINARY);
  mock_settings *settings = mock_configure();
  if (_i == 0) settings->gpus = 0;
  if (_i == 1) settings->capability = 70;
  if (_i == 2) settings->multiprocessors = 1;
  if (_i == 2) settings->f64_slowdown = 64;
  if (_i == 3) settings->largest_allocation = 0;
  if (_i == 4) mock_crash(0);
  qv_executable_expect_rows(b.executable, MANY_ROWS);
  if (_i == 4) CHECK_FAILS(batch_run(&b), QV_CODE_DEVICE, "ILLEGAL_ADDRESS");
  for (int i = 0; i < 2; i++) {
    CHECK_OK(batch_run(&b));
    batch_check(&b);
    qv_executable_expect_rows(b.executable, MANY_ROWS);
    ck_assert(device_of(&b) == QV_DEVICE_CPU && mock_count().inits == 1);
  }
  fixture_destroy(&b);
}
END_TEST

START_TEST(a_state_that_only_the_gpu_can_hold_runs_there) {
  qv_context_options options = {.memory_limit = 32 << 10, .gpu_memory_limit = 1 << 24};
  batch b = batch_create(auto_context(options), 12, 1, ORDINARY, ORDINARY);
  CHECK_OK(batch_run(&b));
  batch_check(&b);
  ck_assert(device_of(&b) == QV_DEVICE_CUDA);
  fixture_destroy(&b);
}
END_TEST

/* The GPU's plan is made from copies, after the program and the request are gone. */
START_TEST(both_devices_answer_the_same_request) {
  enum { QUBITS = 6 };
  uint64_t seed = 77 + (uint64_t)_i;
  test_circuit circuit = test_layered_circuit(QUBITS, 12);
  test_add_random(&circuit, &seed, QV_GATE_MATRIX, 2, 1);
  if (_i % 4 == 0) test_prepare(&circuit, &seed, 2);
  qv_program *program = test_program(&circuit);
  question q = {.reversed = true};
  if (_i % 2) question_of_probs(&q, &seed, program, true);
  for (int kind = 0; _i % 2 == 0 && kind < 4; kind++)
    question_add(&q, &seed, QUBITS, (qv_result_kind)kind, 4);
  qv_request *request = question_request(&q, program);
  qv_context *context = auto_context((qv_context_options){0});
  qv_executable *executable = test_executable(context, program, request);
  qv_request_destroy(request);

  double *row = test_table(3), *out = test_allocate(2 * q.columns, sizeof *out);
  for (size_t device = 0; device < 2; device++) {
    qv_slice slices[TEST_MAX_RESULTS];
    for (size_t i = 0, at = device * q.columns; i < q.result_count; at += q.results[i++].columns)
      slices[i] = (qv_slice){out + at, 1, q.results[i].columns, 0};
    qv_executable_expect_rows(executable, device * MANY_ROWS);
    CHECK_OK(qv_executable_run(executable, &(qv_table){row, 1, test_columns(&circuit), 0, 1}, 1,
                               slices, q.result_count));
  }
  ck_assert_uint_eq(qv_context_profile(context).gpu_rows, 1);
  for (size_t i = 0; i < q.columns; i++)
    ck_assert_double_eq_tol(out[i], out[q.columns + i], 1e-9 * (1 + fabs(out[i])));
  free(row);
  free(out);
  question_destroy(&q);
  test_circuit_destroy(&circuit);
  qv_executable_destroy(executable);
  qv_context_destroy(context);
}
END_TEST

/* Buffers of another context, as another library's would be, on the second of two GPUs. */
static batch foreign_batch(place table, place results) {
  mock_configure()->gpus = 2;
  mock_configure()->hides_memory = true;
  return batch_create(fixture_context((qv_context_options){.gpus = 2}), 5, 3, table, results);
}

START_TEST(a_run_with_a_buffer_on_a_gpu_runs_on_that_gpu) {
  batch b = foreign_batch(_i & 1 ? ON_DEVICE : ORDINARY, _i & 2 ? ON_DEVICE : ORDINARY);
  batch small = batch_create(auto_context((qv_context_options){0}), 5, 3, ORDINARY, ORDINARY);
  for (int i = 0; i < 2; i++) {
    CHECK_OK(qv_executable_probs(small.executable, b.table, b.out));
    batch_check(&b);
    uint64_t calls = mock_count().calls;
    CHECK_OK(batch_run(&small));
    batch_check(&small);
    ck_assert_uint_eq(mock_count().calls, calls);
  }
  qv_profile profile = qv_context_profile(small.context);
  ck_assert(profile.gpu_rows == 6 && profile.cpu_rows == 6 && mock_count().launches[0] == 0);
  fixture_destroy(&small);
  fixture_destroy(&b);
}
END_TEST

/* Too many measurements to defer, of which only the first is random. */
static qv_executable *branching_executable(qv_context *context) {
  qv_program *program = test_layered_program(5, 1);
  for (uint32_t round = 0; round < 40; round++) {
    qv_value outcome;
    CHECK_OK(qv_program_add_outcome(program, 0, (qv_location){0}, &outcome));
    qv_value angle = test_operation(program, QV_OPERATOR_MUL, outcome, test_parameter(program, 2));
    /* The planner does not see that this is 0, or it would take all outcomes for copies. */
    qv_value nothing = test_operation(program, QV_OPERATOR_SUB, angle, angle);
    CHECK_OK(test_rotate(program, QV_GATE_RX, 0, nothing, (qv_location){0}));
    CHECK_OK(test_rotate(program, QV_GATE_RY, 1, angle, (qv_location){0}));
  }
  return test_executable(context, program, NULL);
}

START_TEST(a_circuit_that_branches_takes_buffers_on_a_gpu) {
  batch b = foreign_batch(_i & 1 ? ON_DEVICE : ORDINARY, _i & 2 ? ON_DEVICE : ORDINARY);
  qv_context *context = auto_context((qv_context_options){0});
  uint64_t calls = mock_count().calls;
  qv_executable *executable = branching_executable(context);
  CHECK_OK(test_run(executable, b.rows_on_host, b.rows, b.expected));
  ck_assert_uint_eq(mock_count().calls, calls);
  ck_assert_uint_gt(qv_context_profile(context).cpu_rows, 40 * b.rows);
  CHECK_OK(qv_executable_probs(executable, b.table, b.out));
  batch_check(&b);
  qv_executable_destroy(executable);
  qv_context_destroy(context);
  fixture_destroy(&b);
}
END_TEST

START_TEST(copies_reach_a_gpu_that_has_not_started) {
  batch b = foreign_batch(ON_DEVICE, ORDINARY);
  qv_context *context = auto_context((qv_context_options){0});
  double got[2];
  CHECK_OK(qv_memory_copy(context, got, b.table.data, sizeof got, NULL));
  ck_assert_mem_eq(got, b.rows_on_host, sizeof got);
  qv_context_destroy(context);
  fixture_destroy(&b);
}
END_TEST

START_TEST(buffers_that_a_context_cannot_use_are_refused) {
  static const struct {
    qv_context_options options;
    const char *cause;
  } cases[] = {{{.device = QV_DEVICE_CPU}, "an output lies where the CPU cannot read it"},
               {{.gpus = 1}, "lies on GPU 1, which the context does not use"},
               {{0}, "an output lies neither in the host's memory nor in a GPU's"}};
  batch b = foreign_batch(ORDINARY, ON_DEVICE);
  batch own = batch_create(auto_context(cases[_i].options), 5, 3, ORDINARY, ORDINARY);
  qv_slice out = b.out;
  if (_i == 2) out.data = mmap(NULL, b.result_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  CHECK_FAILS(qv_executable_probs(own.executable, b.table, out), QV_CODE_INVALID_ARGUMENT,
              cases[_i].cause);
  if (_i != 1)
    CHECK_FAILS(qv_memory_copy(own.context, out.data, b.table.data, 8, NULL),
                QV_CODE_INVALID_ARGUMENT, "a copy's target lies");
  if (_i == 2) munmap(out.data, b.result_bytes);
  CHECK_OK(batch_run(&own));
  batch_check(&own);
  fixture_destroy(&own);
  fixture_destroy(&b);
}
END_TEST

START_TEST(tensors_move_to_the_gpu_for_many_rows_and_back_for_few) {
  qv_context *context = auto_context((qv_context_options){0});
  qv_request *request;
  CHECK_OK(qv_request_create(&request));
  CHECK_OK(qv_request_set_method(request, QV_METHOD_TENSOR));
  CHECK_OK(qv_request_set_qubits(request, (uint32_t[]){5}, 1));
  qv_executable *executable = test_executable(context, test_layered_program(6, 3), request);
  double *table = test_table(1), probs[2][2];
  for (size_t i = 0; i < 2; i++) {
    qv_executable_expect_rows(executable, i ? 0 : MANY_ROWS);
    CHECK_OK(test_run(executable, table, 1, probs[i]));
    qv_profile profile = qv_context_profile(context);
    ck_assert(profile.gpu_rows == 1 && profile.cpu_rows == i);
  }
  ck_assert_double_eq_tol(probs[0][0], probs[1][0], 1e-13);
  free(table);
  qv_request_destroy(request);
  qv_executable_destroy(executable);
  qv_context_destroy(context);
}
END_TEST

void test_register(TCase *tests) {
  fixture_install(tests);
  tcase_add_test(tests, small_work_never_reaches_the_driver);
  tcase_add_test(tests, announced_rows_run_on_the_gpu_and_a_later_small_run_does_not);
  tcase_add_test(tests, middling_batches_start_the_gpu_once_their_gains_would_have_paid_for_it);
  tcase_add_test(tests, derivatives_pay_for_the_gpu_sooner);
  tcase_add_test(tests, work_that_the_bus_would_slow_stays_on_the_cpu);
  tcase_add_test(tests, constant_matrices_do_not_keep_a_batch_from_the_gpu);
  tcase_add_loop_test(tests, the_cpu_takes_over_from_a_gpu_that_is_missing_slow_full_or_broken, 0,
                      5);
  tcase_add_loop_test(tests, a_run_with_a_buffer_on_a_gpu_runs_on_that_gpu, 1, 4);
  tcase_add_loop_test(tests, a_circuit_that_branches_takes_buffers_on_a_gpu, 1, 4);
  tcase_add_test(tests, tensors_move_to_the_gpu_for_many_rows_and_back_for_few);
  tcase_add_test(tests, copies_reach_a_gpu_that_has_not_started);
  tcase_add_loop_test(tests, buffers_that_a_context_cannot_use_are_refused, 0, 3);
  tcase_add_test(tests, a_state_that_only_the_gpu_can_hold_runs_there);
  tcase_add_loop_test(tests, both_devices_answer_the_same_request, 0, 12);
}
