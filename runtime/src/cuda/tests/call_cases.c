/* How runs are carried out, as far as any driver shows it: memory, streams, the profile, faults. */
#include "auto/auto.h"
#include "batch.h"
#include "harness.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static size_t many_rows(void) { return harness.is_quick ? 301 : 100003; }

static qv_context *create_context(qv_context_options options) {
  qv_context *context;
  options.device = QV_DEVICE_CUDA;
  options.gpus = harness.gpus;
  CHECK_OK(qv_context_create(&options, &context));
  return context;
}

static void a_warm_run_allocates_nothing_and_moves_only_what_is_on_the_host(int index) {
  qv_context *context = harness_context(index / 9);
  batch b = batch_create(context, 6, many_rows(), (place)(index % 3), (place)(index / 3 % 3));
  CHECK_OK(batch_run(&b));
  batch_check(&b);
  qv_context_reset_profile(context);
  CHECK_OK(batch_run(&b));
  qv_profile p = qv_context_profile(context);
  batch_check(&b);
  CHECK(p.warm_runs == 1 && !p.cold_runs && !p.allocations && !p.kernel_loads, "it was cold");
  CHECK(p.upload.bytes == (b.table_place == ON_DEVICE ? 0 : b.table_bytes) &&
            p.download.bytes == (b.result_place == ON_DEVICE ? 0 : b.result_bytes),
        "%g bytes went up, and %g down", (double)p.upload.bytes, (double)p.download.bytes);
  CHECK((p.staging_seconds > 0) == (b.table_place == ORDINARY || b.result_place == ORDINARY),
        "staging took %g s", p.staging_seconds);
  CHECK(p.gpu_rows == b.rows && p.compute_seconds > 0 && p.launches >= p.chunks, "no compute");
  batch_destroy(&b);
}

static void rows_may_run_backwards_or_repeat(int index) {
  batch b = batch_create(harness_context(true), 4, 301, (place)(index % 3), (place)(index / 3));
  qv_table table = b.table;
  table.data += (b.rows - 1) * TEST_PARAMETERS;
  table.row_stride = -TEST_PARAMETERS;
  qv_slice out = b.out;
  out.data = (double *)out.data + (b.rows - 1) * b.columns;
  out.row_stride = -out.row_stride;
  CHECK_OK(qv_executable_probs(b.executable, table, out));
  batch_check(&b);

  /* One number for every parameter of every row, and then that row spelled out. */
  CHECK_OK(qv_executable_probs(b.executable,
                               (qv_table){b.table.data, b.rows, TEST_PARAMETERS, 0, 0}, b.out));
  for (size_t i = 1; i < b.rows * TEST_PARAMETERS; i++) b.rows_on_host[i] = b.rows_on_host[0];
  CHECK_OK(test_run(b.executable, b.rows_on_host, b.rows, b.expected));
  batch_check(&b);
  batch_destroy(&b);
}

/* Copy, run, and copy again, each on another stream, with only events between them. */
static void events_order_work_across_streams(int index) {
  qv_context *context = harness_context(false);
  batch b = batch_create(context, 5, many_rows(), PINNED, PINNED), there = b;
  qv_stream *streams[3];
  qv_event *events[3];
  for (size_t i = 0; i < 3; i++) {
    CHECK_OK(index && i == 1 ? qv_stream_wrap(context, NULL, &streams[i])
                             : qv_stream_create(context, &streams[i]));
    CHECK_OK(qv_event_create(context, &events[i]));
  }
  void *table;
  CHECK_OK(qv_memory_allocate(context, QV_MEMORY_DEVICE, b.table_bytes, &table));
  CHECK_OK(qv_memory_allocate(context, QV_MEMORY_DEVICE, b.result_bytes, &there.out.data));
  there.table.data = table;
  CHECK_OK(qv_memory_copy(context, table, b.table.data, b.table_bytes, streams[0]));
  CHECK_OK(qv_event_record(events[0], streams[0]));
  CHECK_OK(qv_stream_wait_for(streams[1], events[0]));
  CHECK_OK(batch_submit(&there, streams[1]));
  CHECK_OK(qv_event_record(events[1], streams[1]));
  CHECK_OK(qv_stream_wait_for(streams[2], events[1]));
  CHECK_OK(qv_memory_copy(context, b.out.data, there.out.data, b.result_bytes, streams[2]));
  CHECK_OK(qv_event_record(events[2], streams[2]));
  for (bool happened = false; !happened;) CHECK_OK(qv_event_query(events[2], &happened));
  batch_check(&b);
  double seconds;
  CHECK_OK(qv_event_seconds_between(events[0], events[2], &seconds));
  CHECK(seconds > 0, "a run took %g s", seconds);
  for (size_t i = 0; i < 3; i++) {
    qv_stream_destroy(streams[i]);
    qv_event_destroy(events[i]);
  }
  qv_memory_free(context, table);
  qv_memory_free(context, there.out.data);
  batch_destroy(&b);
}

static void a_long_kernel_is_not_billed_to_the_copy_after_it(int index) {
  qv_context *context = harness_context(false);
  uint32_t qubits = harness.is_quick ? 8 : 20;
  qv_request *request;
  CHECK_OK(qv_request_create(&request));
  CHECK_OK(qv_request_set_qubits(request, (uint32_t[]){0}, 1));
  qv_executable *executable =
      test_executable(context, test_layered_program(qubits, harness.is_quick ? 40 : 400), request);
  qv_request_destroy(request);
  enum { ROWS = 16 };
  double *table = test_table(ROWS), out[2 * ROWS] = {0};
  double *there = test_copy_to(context, index ? ON_DEVICE : ORDINARY, out, sizeof out);
  CHECK_OK(test_run(executable, table, ROWS, there));
  qv_context_reset_profile(context);
  CHECK_OK(qv_executable_submit(executable,
                                &(qv_table){table, ROWS, TEST_PARAMETERS, TEST_PARAMETERS, 1}, 1,
                                &(qv_slice){there, ROWS, 2, 2}, 1, NULL));
  if (index) CHECK_OK(qv_memory_copy(context, out, there, sizeof out, NULL));
  qv_profile p = qv_context_profile(context);
  CHECK(fabs(out[0] + out[1] - 1) < 1e-9 && p.download.bytes == sizeof out, "no result came");
  CHECK(p.download.seconds < p.compute_seconds / 10 && p.wait_seconds > 0,
        "compute %g s, download %g s, wait %g s", p.compute_seconds, p.download.seconds,
        p.wait_seconds);
  if (index) qv_memory_free(context, there);
  qv_executable_destroy(executable);
  free(table);
}

static void the_first_row_that_is_not_finite_is_named_once(int index) {
  qv_context *context =
      create_context((qv_context_options){.gpu_memory_limit = batch_limit(5, 32 << 10)});
  batch b = batch_create(context, 5, 1001, (place)index, (place)index);
  double kept[] = {b.rows_on_host[(size_t)700 * TEST_PARAMETERS],
                   b.rows_on_host[(size_t)900 * TEST_PARAMETERS]};
  batch_set(&b, 700, NAN);
  batch_set(&b, 900, INFINITY);
  qv_status status = batch_submit(&b, NULL);
  CHECK((status != QV_OK) == (index == ORDINARY), "only a call that waits has the fault");
  if (status == QV_OK) status = qv_context_synchronize(context);
  CHECK(qv_status_row(status) == 700, "row %d is named", (int)qv_status_row(status));
  CHECK_FAILS(status, QV_CODE_NON_FINITE, "an angle of 'ry'");
  CHECK_OK(qv_context_synchronize(context));
  batch_set(&b, 700, kept[0]);
  batch_set(&b, 900, kept[1]);
  CHECK_OK(batch_run(&b));
  batch_check(&b);
  batch_destroy(&b);
  qv_context_destroy(context);
}

static void a_run_works_after_memory_has_run_out(int index) {
  (void)index;
  enum { MAX_HOGS = 4096 };
  qv_context *context = create_context((qv_context_options){0});
  qv_gpu_info gpu;
  CHECK(qv_context_describe_gpu(context, 0, &gpu), "there is no GPU");
  void *hogs[MAX_HOGS];
  CHECK_FAILS(qv_memory_allocate(context, QV_MEMORY_DEVICE, 2 * gpu.memory_bytes, hogs),
              QV_CODE_OUT_OF_MEMORY, "has no room for");
  qv_executable *executable;
  qv_program *program = test_layered_program(TEST_MAX_QUBITS, 1);
  qv_context *small = create_context((qv_context_options){.gpu_memory_limit = 1 << 20});
  CHECK_FAILS(qv_executable_create(small, program, NULL, &executable), QV_CODE_OUT_OF_MEMORY,
              "a state of 24 qubits takes 256 MiB");
  qv_program_destroy(program);
  qv_context_destroy(small);
  batch b = batch_create(context, harness.is_quick ? 4 : 22, 5, ORDINARY, ORDINARY);
  CHECK_OK(qv_executable_probs(b.executable, (qv_table){b.table.data, 1, TEST_PARAMETERS, 0, 1},
                               (qv_slice){b.out.data, 1, b.columns, 0}));

  /* Taking all of a GPU is left to those who ask for the large cases. */
  size_t count = 0;
  for (size_t bytes = gpu.memory_bytes; harness.is_large && bytes >= 4 << 20 && count < MAX_HOGS;) {
    qv_status status = qv_memory_allocate(context, QV_MEMORY_DEVICE, bytes, &hogs[count]);
    if (status == QV_OK)
      count++;
    else
      bytes /= 2;
    qv_status_destroy(status);
  }
  if (count && !harness.is_quick) CHECK_FAILS(batch_run(&b), QV_CODE_OUT_OF_MEMORY, "no room");
  while (count) qv_memory_free(context, hogs[--count]);
  CHECK_OK(batch_run(&b));
  batch_check(&b);
  batch_destroy(&b);
  qv_context_destroy(context);
}

static void a_gpu_that_is_not_there_is_named(int index) {
  qv_context *context;
  qv_context_options options = {
      .device = QV_DEVICE_CUDA, .gpus = UINT64_C(1) << 63, .starts_in_background = index};
  qv_status status = qv_context_create(&options, &context);
  CHECK((status == QV_OK) == index, "only a context that starts in the background is made");
  if (index) status = qv_context_wait_until_started(context);
  CHECK_FAILS(status, QV_CODE_UNAVAILABLE, "there is no GPU 63");
  qv_context_destroy(context);
}

static void a_buffer_that_leaves_its_allocation_is_refused(int index) {
  (void)index;
  batch b = batch_create(harness_context(false), 4, 64, ON_DEVICE, ON_DEVICE), wrong = b;
  wrong.out.row_stride = 1 << 20;
  CHECK_FAILS(batch_run(&wrong), QV_CODE_INVALID_ARGUMENT, "passes the end of its allocation");
  CHECK_OK(batch_run(&b));
  batch_check(&b);
  batch_destroy(&b);
}

static bool is_refused_after_fork(qv_status status) {
  return qv_status_code(status) == QV_CODE_UNAVAILABLE && strstr(qv_status_message(status), "fork");
}

static void a_forked_child_is_told_and_its_parent_goes_on(int index) {
  (void)index;
  batch b = batch_create(harness_context(false), 4, 9, ORDINARY, ORDINARY);
  CHECK_OK(batch_run(&b));
  pid_t child = fork();
  if (child == 0) {
    qv_context *fresh;
    bool is_told = is_refused_after_fork(batch_run(&b)) &&
                   is_refused_after_fork(
                       qv_context_create(&(qv_context_options){.device = QV_DEVICE_CUDA}, &fresh));
    batch_destroy(&b);
    qv_context_destroy(b.context);
    _exit(!is_told);
  }
  int outcome = -1;
  CHECK(child > 0 && waitpid(child, &outcome, 0) == child && outcome == 0, "the child gave %d",
        outcome);
  CHECK_OK(batch_run(&b));
  batch_check(&b);
  batch_destroy(&b);
}

/* The mock's memory is the host's, so there both contexts just run on the CPU. */
static void other_contexts_follow_or_refuse_a_buffer_on_the_gpu(int index) {
  batch b = batch_create(harness_context(false), 4, 3, ON_DEVICE, ON_DEVICE);
  qv_context *context;
  qv_device device = index ? QV_DEVICE_CPU : QV_DEVICE_AUTO;
  CHECK_OK(qv_context_create(&(qv_context_options){.device = device}, &context));
  batch own = batch_create(context, 4, 3, ORDINARY, ORDINARY);
  bool is_hidden = qv_is_beyond_host(context, b.out.data);
  qv_status status = qv_executable_probs(own.executable, b.table, b.out);
  if (is_hidden && device == QV_DEVICE_CPU) {
    CHECK_FAILS(status, QV_CODE_INVALID_ARGUMENT, "a table lies where the CPU cannot read it");
  } else {
    CHECK_OK(status);
    batch_check(&b);
    CHECK((qv_context_profile(context).gpu_rows > 0) == is_hidden, "it ran on the other device");
  }
  batch_destroy(&own);
  qv_context_destroy(context);
  batch_destroy(&b);
}

const test_case call_cases[] = {
    TEST_CASE(a_warm_run_allocates_nothing_and_moves_only_what_is_on_the_host, 18),
    TEST_CASE(rows_may_run_backwards_or_repeat, 9),
    TEST_CASE(events_order_work_across_streams, 2),
    TEST_CASE(a_long_kernel_is_not_billed_to_the_copy_after_it, 2),
    TEST_CASE(the_first_row_that_is_not_finite_is_named_once, 3),
    TEST_CASE(a_run_works_after_memory_has_run_out, 1),
    TEST_CASE(a_gpu_that_is_not_there_is_named, 2),
    TEST_CASE(a_buffer_that_leaves_its_allocation_is_refused, 1),
    TEST_CASE(other_contexts_follow_or_refuse_a_buffer_on_the_gpu, 2),
    TEST_CASE(a_forked_child_is_told_and_its_parent_goes_on, 1),
    {0},
};
