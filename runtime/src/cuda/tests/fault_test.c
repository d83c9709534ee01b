/* Each fault gives its cause and leaks nothing, and a later call works where CUDA allows it. */
#include "fixture.h"
#include "host/tests/heap_watch.h"

#include <math.h>
#include <stdlib.h>

static const char *spoil_start(int way) {
  switch (way) {
  case 0:
    setenv("QVMAP_CUDA_DRIVER", "/no/such/driver", 1);
    return "needs NVIDIA's driver, which did not load (/no/such/driver";
  case 1:
    setenv("QVMAP_CUDA_DRIVER", "libm.so.6", 1);
    return "is no CUDA driver: it lacks cuDriverGetVersion";
  case 2:
    mock_configure()->gpus = 0;
    return "finds no GPU";
  case 3:
    mock_configure()->driver_version = 11040;
    return "too old: it supports CUDA 11.4";
  case 4:
    mock_configure()->capability = 75;
    return "GPU 0 (Mock GPU 0) is sm_75, and the kernels need sm_80";
  case 5:
    mock_fail("cuInit", 0, CUDA_ERROR_SYSTEM_DRIVER_MISMATCH);
    return "the CUDA driver could not start: mock error 803";
  default:
    mock_fail("cuModuleLoad", 0, CUDA_ERROR_UNSUPPORTED_PTX_VERSION);
    return "GPU 0 could not load the kernels";
  }
}

START_TEST(a_start_that_fails_says_why_at_every_call) {
  const char *cause = spoil_start(_i / 2);
  qv_context *context;
  qv_status status = qv_context_create(
      &(qv_context_options){.device = QV_DEVICE_CUDA, .starts_in_background = _i % 2}, &context);
  if (_i % 2) {
    CHECK_OK(status);
    qv_program *program = test_layered_program(2, 1);
    qv_executable *executable;
    qv_stream *stream;
    qv_gpu_info gpu;
    void *data;
    CHECK_FAILS(qv_executable_create(context, program, NULL, &executable), QV_CODE_UNAVAILABLE,
                cause);
    CHECK_FAILS(qv_stream_create(context, &stream), QV_CODE_UNAVAILABLE, cause);
    CHECK_FAILS(qv_memory_allocate(context, QV_MEMORY_PINNED, 1, &data), QV_CODE_UNAVAILABLE,
                cause);
    ck_assert(!qv_context_describe_gpu(context, 0, &gpu));
    qv_program_destroy(program);
    status = qv_context_synchronize(context);
  }
  CHECK_FAILS(status, QV_CODE_UNAVAILABLE, cause);
  qv_context_destroy(context);
}
END_TEST

START_TEST(a_start_may_fail_at_any_call_of_the_driver) {
  mock_configure()->gpus = 2;
  const qv_context_options options = {
      .device = QV_DEVICE_CUDA, .gpus = QV_ALL_GPUS, .memory_limit = 1 << 20};
  int failures = 0;
  for (int skipped = 0;; skipped++) {
    mock_fail("cu", skipped, CUDA_ERROR_OUT_OF_MEMORY);
    qv_context *context;
    qv_status status = qv_context_create(&options, &context);
    qv_context_destroy(context);
    CHECK(mock_count().live == 0, "a failure at call %d leaks", skipped);
    CHECK((status != QV_OK) == mock_has_failed(), "the failure of call %d is lost", skipped);
    if (status == QV_OK) break;
    qv_status_destroy(status);
    failures++;
  }
  ck_assert_int_gt(failures, 30);
}
END_TEST

/* A failure to time a step loses only its time, so a run may still succeed. */
START_TEST(a_run_may_fail_at_any_call_of_the_driver_and_the_next_works) {
  mock_configure()->gpus = 2;
  mock_configure()->eager = _i == ORDINARY ? MOCK_UPLOADS : 0;
  qv_context *context = fixture_context((qv_context_options){
      .gpus = QV_ALL_GPUS, .memory_limit = 1 << 18, .gpu_memory_limit = batch_limit(3, 8 << 10)});
  int failures = 0;
  for (bool has_failed = true; has_failed; failures++) {
    batch b = batch_create(context, 3, 150, (place)_i, (place)_i);
    mock_fail("cu", failures, CUDA_ERROR_UNKNOWN);
    qv_status status = batch_run(&b);
    has_failed = mock_has_failed();
    mock_fail(NULL, 0, CUDA_SUCCESS);
    CHECK(mock_count().queued == 0, "a failure at call %d leaves work queued", failures);
    if (status != QV_OK) {
      CHECK_FAILS(status, QV_CODE_DEVICE, "mock error 999");
      CHECK_OK(batch_run(&b));
    }
    batch_check(&b);
    batch_destroy(&b);
  }
  ck_assert_int_gt(failures, 10);
  qv_context_destroy(context);
}
END_TEST

static qv_status start_plan_and_run(qv_device device, qv_jit jit, const qv_program *program) {
  qv_context *context;
  qv_executable *executable = NULL;
  double row[TEST_PARAMETERS] = {0}, out[1 << 8];
  qv_status status = qv_context_create(
      &(qv_context_options){.device = device, .threads = 1, .memory_limit = 1 << 24, .jit = jit},
      &context);
  if (status == QV_OK) status = qv_executable_create(context, program, NULL, &executable);
  qv_executable_expect_rows(executable, 1000000000);
  if (status == QV_OK) status = test_run(executable, row, 1, out);
  qv_executable_destroy(executable);
  qv_context_destroy(context);
  return status;
}

START_TEST(the_heap_may_fail_at_any_call) {
  mock_configure()->multiprocessors = 100;
  qv_device device = _i == 1 ? QV_DEVICE_AUTO : QV_DEVICE_CUDA;
  qv_jit jit = _i == 2 ? QV_JIT_ON : QV_JIT_OFF;
  qv_program *program = test_layered_program(_i == 2 ? 4 : 8, 2);
  test_heap.calls = 0;
  CHECK_OK(start_plan_and_run(device, jit, program));
  ck_assert_uint_gt(fixture_launches(), 0);
  for (size_t call = test_heap.calls; call > 0; call--) {
    test_heap = (test_heap_watch){.failing_call = call};
    qv_status status = start_plan_and_run(device, jit, program);
    test_heap.failing_call = 0;
    if (status != QV_OK) CHECK_FAILS(status, QV_CODE_OUT_OF_MEMORY, "memory");
    CHECK(fixture_leaks() == 0, "a failure of allocation %zu leaks", call);
  }
  qv_program_destroy(program);
}
END_TEST

START_TEST(a_launch_that_is_refused_leaves_the_gpu_usable) {
  batch b = batch_create(fixture_context((qv_context_options){0}), 3, 9, PINNED, PINNED);
  mock_fail("cuLaunchKernel", 0, CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES);
  CHECK_FAILS(batch_submit(&b, NULL), QV_CODE_DEVICE, "GPU 0 could not launch a kernel");
  ck_assert_uint_eq(mock_count().queued, 0);
  CHECK_OK(batch_submit(&b, NULL));
  CHECK_OK(qv_context_synchronize(b.context));
  batch_check(&b);
  fixture_destroy(&b);
}
END_TEST

START_TEST(a_kernel_that_crashes_fails_every_later_call) {
  const char *cause = "(CUDA_ERROR_ILLEGAL_ADDRESS); CUDA lets only a new process use it again";
  batch b = batch_create(fixture_context((qv_context_options){0}), 3, 9, (place)_i, (place)_i);
  mock_crash(0);
  qv_status status = batch_submit(&b, NULL);
  CHECK_FAILS(status ? status : qv_context_synchronize(b.context), QV_CODE_DEVICE, cause);
  CHECK_FAILS(batch_run(&b), QV_CODE_DEVICE, cause);
  fixture_destroy(&b);
}
END_TEST

START_TEST(a_full_gpu_says_what_is_free_and_works_once_there_is_room) {
  enum { MEMORY = 1 << 20 };
  mock_configure()->memory_bytes = MEMORY;
  batch b = batch_create(fixture_context((qv_context_options){0}), 12, 2, ORDINARY, ORDINARY);
  CHECK_OK(batch_run(&b));
  batch_check(&b);
  /* This fits only if the idle block makes way. */
  size_t bytes = MEMORY - qv_context_profile(b.context).peak_gpu_bytes + 1;
  void *hog, *rest;
  CHECK_OK(qv_memory_allocate(b.context, QV_MEMORY_DEVICE, bytes, &hog));
  mock_configure()->memory_bytes = bytes;
  CHECK_FAILS(batch_run(&b), QV_CODE_OUT_OF_MEMORY, "GPU 0 has no room for");
  CHECK_FAILS(qv_memory_allocate(b.context, QV_MEMORY_PINNED, SIZE_MAX / 4, &rest),
              QV_CODE_OUT_OF_MEMORY, "could not pin that much memory");
  qv_memory_free(b.context, hog);
  CHECK_OK(batch_run(&b));
  batch_check(&b);
  fixture_destroy(&b);
}
END_TEST

START_TEST(limits_that_one_row_passes_are_refused_with_the_sizes) {
  batch b = batch_create(fixture_context((qv_context_options){0}), 9, 3, ON_DEVICE, ON_DEVICE);
  qv_executable_info info = qv_executable_describe(b.executable);
  CHECK_FAILS(qv_executable_limit_memory(b.executable, info.min_workspace_bytes - 1),
              QV_CODE_OUT_OF_MEMORY, "copies to and from a GPU take");
  fixture_destroy(&b);
  uint64_t limit = info.min_gpu_bytes > info.state_bytes ? info.min_gpu_bytes : info.state_bytes;
  b = batch_create(fixture_context((qv_context_options){.gpu_memory_limit = limit}), 9, 3,
                   ON_DEVICE, ON_DEVICE);
  CHECK_OK(batch_run(&b));
  batch_check(&b);
  if (limit - info.min_gpu_bytes < b.columns * sizeof(double))
    CHECK_FAILS(test_run(b.executable, b.rows_on_host, 1, b.expected), QV_CODE_OUT_OF_MEMORY,
                "one row with its results takes");
  fixture_destroy(&b);
}
END_TEST

START_TEST(a_fault_goes_to_its_own_stream_and_outlives_its_executable) {
  mock_configure()->gpus = 3;
  qv_context *context = fixture_context(
      (qv_context_options){.gpus = QV_ALL_GPUS, .gpu_memory_limit = batch_limit(3, 8 << 10)});
  batch bad = batch_create(context, 3, 600, PINNED, PINNED);
  batch good = batch_create(context, 3, 9, PINNED, PINNED);
  qv_stream *stream;
  CHECK_OK(qv_stream_create(context, &stream));
  size_t first = 97 * (size_t)_i;
  for (size_t row = first; row < bad.rows; row++) batch_set(&bad, row, NAN);
  CHECK_OK(batch_submit(&bad, stream));
  CHECK_OK(batch_run(&good));
  CHECK_OK(qv_context_synchronize(context));
  batch_check(&good);
  batch_destroy(&bad);
  qv_status status = qv_stream_synchronize(stream);
  ck_assert_int_eq(qv_status_row(status), (int64_t)first);
  CHECK_FAILS(status, QV_CODE_NON_FINITE, "not a number");
  CHECK_OK(qv_stream_synchronize(stream));
  qv_stream_destroy(stream);
  fixture_destroy(&good);
}
END_TEST

void test_register(TCase *tests) {
  fixture_install(tests);
  tcase_add_loop_test(tests, a_start_that_fails_says_why_at_every_call, 0, 14);
  tcase_add_test(tests, a_start_may_fail_at_any_call_of_the_driver);
  tcase_add_loop_test(tests, a_run_may_fail_at_any_call_of_the_driver_and_the_next_works, 0, 3);
  tcase_add_loop_test(tests, the_heap_may_fail_at_any_call, 0, 3);
  tcase_add_test(tests, a_launch_that_is_refused_leaves_the_gpu_usable);
  tcase_add_loop_test(tests, a_kernel_that_crashes_fails_every_later_call, 0, 3);
  tcase_add_test(tests, a_full_gpu_says_what_is_free_and_works_once_there_is_room);
  tcase_add_test(tests, limits_that_one_row_passes_are_refused_with_the_sizes);
  tcase_add_loop_test(tests, a_fault_goes_to_its_own_stream_and_outlives_its_executable, 0, 6);
}
