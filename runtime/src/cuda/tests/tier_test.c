/* When a GPU's plan gets kernels of its own, and how they take over. qvmap-conformance --jit checks
 * their numbers. */
#include "fixture.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { QUBITS = 5, ROWS = 40 };

static const uint64_t many_rows = UINT64_C(1) << 40;

static batch small_batch(qv_context_options options) {
  return batch_create(fixture_context(options), QUBITS, ROWS, ORDINARY, ORDINARY);
}

static void run_and_check(const batch *b) {
  CHECK_OK(batch_run(b));
  batch_check(b);
}

static void run_until_settled(const batch *b) {
  for (qv_profile p = {0}; !p.jit_runs && !p.jit_failures; p = qv_context_profile(b->context))
    run_and_check(b);
}

START_TEST(little_work_and_off_compile_nothing) {
  batch b = small_batch((qv_context_options){.jit = _i ? QV_JIT_OFF : QV_JIT_AUTO});
  if (_i) qv_executable_expect_rows(b.executable, many_rows);
  /* An errand starts with this call. */
  mock_fail("cuDevicePrimaryCtxRetain", 0, CUDA_ERROR_UNKNOWN);
  for (int i = 0; i < 3; i++) run_and_check(&b);
  ck_assert(!mock_has_failed());
  ck_assert_uint_eq(mock_count().compiles, 0);
  fixture_destroy(&b);
}
END_TEST

START_TEST(on_compiles_once_for_gpus_of_a_kind) {
  mock_configure()->gpus = 2;
  batch b =
      batch_create(fixture_context((qv_context_options){.jit = QV_JIT_ON, .gpus = QV_ALL_GPUS}), 9,
                   130, ORDINARY, ORDINARY);
  run_and_check(&b);
  run_and_check(&b);
  mock_counts counts = mock_count();
  ck_assert_uint_eq(counts.compiles, 1);
  ck_assert_uint_gt(counts.launches[1], 0);
  ck_assert_uint_eq(counts.compiled_launches, fixture_launches());
  ck_assert_uint_eq(qv_context_profile(b.context).jit_compiles, 1);
  ck_assert_uint_eq(qv_context_profile(b.context).jit_runs, 2);
  fixture_destroy(&b);
}
END_TEST

/* The compiler may go at the first report. Its thread then needs some time to load the kernel. */
static bool finish_compiling(void *loads_before, double fraction) {
  (void)fraction;
  mock_release_compiles();
  while (mock_count().kernel_loads == *(uint64_t *)loads_before) sched_yield();
  if (!mock_count().compiled_launches) nanosleep(&(struct timespec){.tv_nsec = 20000000}, NULL);
  return true;
}

START_TEST(kernels_take_over_between_chunks_and_change_no_bit) {
  qv_context_options options = {.gpu_memory_limit = batch_limit(QUBITS, 8 << 10)};
  batch b = batch_create(fixture_context(options), QUBITS, 10 * (size_t)ROWS, ORDINARY, ORDINARY);
  CHECK_OK(batch_run(&b));
  void *first = memcpy(test_allocate(b.result_bytes, 1), b.out.data, b.result_bytes);
  batch_check(&b);
  uint64_t before = fixture_launches();

  uint64_t loads = mock_count().kernel_loads;
  mock_configure()->holds_compiles = true;
  qv_executable_expect_rows(b.executable, many_rows);
  qv_executable_set_progress(b.executable, finish_compiling, &loads);
  CHECK_OK(batch_run(&b));
  ck_assert_uint_gt(mock_count().compiled_launches, 0);
  ck_assert_uint_lt(mock_count().compiled_launches, fixture_launches() - before);
  ck_assert_mem_eq(first, b.out.data, b.result_bytes);
  free(first);
  fixture_destroy(&b);
}
END_TEST

START_TEST(a_compile_may_outlive_its_context) {
  mock_configure()->holds_compiles = true;
  batch b = small_batch((qv_context_options){0});
  qv_executable_expect_rows(b.executable, many_rows);
  run_and_check(&b);
  while (!mock_count().compiles) sched_yield();
  fixture_destroy(&b);
  ck_assert_int_gt(mock_count().live, 0);
  mock_release_compiles();
  ck_assert_int_eq(fixture_leaks(), 0);
}
END_TEST

START_TEST(a_driver_that_refuses_fails_on_and_leaves_auto_running) {
  mock_configure()->refuses_ptx = true;
  batch b = small_batch((qv_context_options){.jit = _i ? QV_JIT_ON : QV_JIT_AUTO});
  qv_executable_expect_rows(b.executable, many_rows);
  if (_i)
    CHECK_FAILS(
        batch_run(&b), QV_CODE_UNAVAILABLE,
        "could not compile a plan's kernels: mock error 222 (no name): plan: unsupported version");
  else
    run_until_settled(&b);
  ck_assert_uint_eq(qv_context_profile(b.context).jit_failures, 1);
  ck_assert_uint_eq(mock_count().compiled_launches, 0);
  fixture_destroy(&b);
}
END_TEST

START_TEST(any_call_of_the_compiler_may_fail_and_the_next_run_works) {
  static const char *const calls[] = {"cuLinkCreate", "cuLinkAddData",       "cuLinkComplete",
                                      "cuModuleLoad", "cuModuleGetFunction", "cuFuncSet"};
  batch b = small_batch((qv_context_options){.jit = QV_JIT_ON});
  mock_fail(calls[_i], 0, CUDA_ERROR_UNKNOWN);
  CHECK_FAILS(batch_run(&b), QV_CODE_DEVICE, "GPU 0 could not");
  run_and_check(&b);
  ck_assert_uint_eq(mock_count().compiled_launches, 1);
  fixture_destroy(&b);
}
END_TEST

/* A source that keeps one order and its code. */
typedef struct keeper {
  void *plan;
  size_t plan_size;
  qv_kernel_code code;
} keeper;

static void *copy_of(const void *bytes, size_t size) {
  return memcpy(test_allocate(size, 1), bytes, size);
}

static qv_status keep(void *user, const qv_kernel_order *order, qv_kernel_code *out_code) {
  keeper *k = user;
  if (order->plan_size == k->plan_size && memcmp(order->plan, k->plan, k->plan_size) == 0) {
    *out_code = (qv_kernel_code){copy_of(k->code.bytes, k->code.size), k->code.size, false};
    return QV_OK;
  }
  qv_status status = order->may_compile ? order->compile(order, out_code) : QV_OK;
  if (out_code->bytes && !k->plan)
    *k = (keeper){copy_of(order->plan, order->plan_size),
                  order->plan_size,
                  {copy_of(out_code->bytes, out_code->size), out_code->size, false}};
  return status;
}

START_TEST(kept_code_serves_the_same_plan_on_the_same_card_and_driver) {
  keeper k = {0};
  qv_context_options options = {.jit = QV_JIT_ON, .kernel_source = {keep, &k}};
  static const uint64_t compiles[] = {1, 1, 2, 3, 4};
  for (size_t i = 0; i < 5; i++) {
    mock_configure()->capability = i == 2 ? 80 : 90;
    mock_configure()->driver_version = CUDA_VERSION + (i == 3 ? 10 : 0);
    batch b =
        batch_create(fixture_context(options), QUBITS + (i == 4), ROWS + i, ORDINARY, ORDINARY);
    run_and_check(&b);
    ck_assert_uint_eq(mock_count().compiles, compiles[i]);
    ck_assert_uint_eq(mock_count().compiled_launches, i + 1);
    fixture_destroy(&b);
    ck_assert_int_eq(fixture_leaks(), 0);
  }
  free(k.plan);
  free(k.code.bytes);
}
END_TEST

void test_register(TCase *tests) {
  fixture_install(tests);
  tcase_add_loop_test(tests, little_work_and_off_compile_nothing, 0, 2);
  tcase_add_test(tests, on_compiles_once_for_gpus_of_a_kind);
  tcase_add_test(tests, kernels_take_over_between_chunks_and_change_no_bit);
  tcase_add_test(tests, a_compile_may_outlive_its_context);
  tcase_add_loop_test(tests, a_driver_that_refuses_fails_on_and_leaves_auto_running, 0, 2);
  tcase_add_loop_test(tests, any_call_of_the_compiler_may_fail_and_the_next_run_works, 0, 6);
  tcase_add_test(tests, kept_code_serves_the_same_plan_on_the_same_card_and_driver);
}
