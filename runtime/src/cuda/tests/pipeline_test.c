/* Chunks, streams and transfers, by what the mock driver counts and simulates. */
#include "fixture.h"
#include "host/tests/heap_watch.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { KIB = 1 << 10, MIB = 1 << 20 };

START_TEST(chunks_agree_whichever_work_runs_early) {
  mock_configure()->eager = (unsigned)_i % MOCK_SCHEDULES;
  mock_configure()->gpus = 1 + _i / MOCK_SCHEDULES * 2;
  uint64_t limit = batch_limit(4, 8UL * KIB);
  qv_context *context = fixture_context((qv_context_options){
      .gpus = QV_ALL_GPUS, .memory_limit = 64UL * KIB, .gpu_memory_limit = limit});
  for (int places = 0; places < 9; places++) {
    batch b = batch_create(context, 4, 211, (place)(places % 3), (place)(places / 3));
    qv_context_reset_profile(context);
    CHECK_OK(batch_submit(&b, NULL));
    CHECK_OK(qv_context_synchronize(context));
    batch_check(&b);
    qv_profile profile = qv_context_profile(context);
    ck_assert(profile.peak_gpu_bytes <= limit && (places == 0 || profile.chunks > 2));
    batch_destroy(&b);
  }
  for (int gpu = 0; gpu < mock_configure()->gpus; gpu++) ck_assert(mock_count().launches[gpu]);
  qv_context_destroy(context);
}
END_TEST

/* All runs share one block of memory, so even those on different streams must take turns. */
START_TEST(submissions_return_before_their_work_and_keep_apart) {
  mock_configure()->eager = (unsigned)_i;
  qv_context *context =
      fixture_context((qv_context_options){.gpu_memory_limit = batch_limit(4, 16UL * KIB)});
  batch batches[] = {batch_create(context, 4, 200, PINNED, PINNED),
                     batch_create(context, 3, 300, PINNED, PINNED)};
  qv_stream *streams[2];
  for (size_t i = 0; i < 2; i++) {
    CHECK_OK(qv_stream_create(context, &streams[i]));
    CHECK_OK(batch_run(&batches[i]));
    batch_check(&batches[i]);
  }
  double before = mock_count().seconds;
  for (size_t i = 0; i < 2; i++) CHECK_OK(batch_submit(&batches[i], streams[i]));
  ck_assert_double_eq(mock_count().seconds, before);
  for (size_t i = 2; i-- > 0;) {
    CHECK_OK(qv_stream_synchronize(streams[i]));
    batch_check(&batches[i]);
    qv_stream_destroy(streams[i]);
  }
  batch_destroy(&batches[0]);
  fixture_destroy(&batches[1]);
}
END_TEST

START_TEST(a_block_grows_only_once_the_run_that_uses_it_is_done) {
  qv_context *context = fixture_context((qv_context_options){0});
  batch small = batch_create(context, 3, 9, PINNED, PINNED);
  batch large = batch_create(context, 3, 900, PINNED, PINNED);
  CHECK_OK(batch_submit(&small, NULL));
  CHECK_OK(batch_submit(&large, NULL));
  batch_check(&small);
  CHECK_OK(qv_context_synchronize(context));
  batch_check(&large);
  batch_destroy(&small);
  fixture_destroy(&large);
}
END_TEST

/* Rows that run backwards are packed by the host, which must wait for the copy that fills them. */
START_TEST(a_pinned_table_is_read_in_its_stream_s_order) {
  batch b = batch_create(fixture_context((qv_context_options){0}), 3, 9, PINNED, ON_DEVICE);
  double *rows = (double *)b.table.data;
  void *source = test_copy_to(b.context, ON_DEVICE, rows, b.table_bytes);
  memset(rows, 0, b.table_bytes);
  qv_stream *stream;
  CHECK_OK(qv_stream_create(b.context, &stream));
  CHECK_OK(qv_memory_copy(b.context, rows, source, b.table_bytes, stream));
  batch reversed = b;
  reversed.table.data += (b.rows - 1) * TEST_PARAMETERS;
  reversed.table.row_stride = -TEST_PARAMETERS;
  reversed.out.data = (double *)b.out.data + (b.rows - 1) * b.columns;
  reversed.out.row_stride = -b.out.row_stride;
  CHECK_OK(batch_submit(&reversed, stream));
  qv_stream_destroy(stream);
  batch_check(&b);
  fixture_destroy(&b);
}
END_TEST

START_TEST(a_synchronous_context_or_call_leaves_nothing_queued) {
  batch b = batch_create(fixture_context((qv_context_options){.synchronous = _i == 0}), 3, 9,
                         ON_DEVICE, ON_DEVICE);
  CHECK_OK(qv_executable_submit(b.executable, &b.table, 1, &b.out, 1,
                                &(qv_submit_options){.synchronous = _i == 1}));
  ck_assert((mock_count().queued == 0) == (_i < 2));
  fixture_destroy(&b);
}
END_TEST

START_TEST(a_warm_run_asks_neither_the_driver_nor_the_heap_for_memory) {
  batch b = batch_create(fixture_context((qv_context_options){0}), 5, 100, (place)_i, (place)_i);
  ck_assert_uint_eq(mock_count().kernel_loads, 0);
  CHECK_OK(batch_run(&b));
  mock_counts cold = mock_count();
  ck_assert_uint_eq(qv_context_profile(b.context).kernel_loads, cold.kernel_loads);
  size_t heap_calls = test_heap.calls; /* after the assertions, as Check allocates */
  /* More than the ring of steps holds. */
  for (int i = 0; i < 600; i++) {
    batch part = b;
    part.table.rows = part.out.rows = i ? 1 : b.rows;
    CHECK_OK(batch_submit(&part, NULL));
  }
  CHECK_OK(qv_context_synchronize(b.context));
  mock_counts warm = mock_count();
  ck_assert_uint_eq(test_heap.calls, heap_calls);
  ck_assert(warm.allocations == cold.allocations && warm.kernel_loads == cold.kernel_loads);
  ck_assert((warm.uploads + warm.downloads == cold.uploads + cold.downloads) == (_i == ON_DEVICE));
  qv_profile profile = qv_context_profile(b.context);
  ck_assert(profile.cold_runs == 1 && profile.warm_runs == 600 && profile.chunks == 601);
  batch_check(&b);
  fixture_destroy(&b);
}
END_TEST

/* In simulated time, with the bus slower than the kernels, as fast, and faster. */
START_TEST(copies_overlap_kernels_unless_the_context_is_synchronous) {
  bool is_serial = _i >= 3;
  mock_configure()->bytes_per_second = 2e6 * pow(3, _i % 3);
  batch b =
      batch_create(fixture_context((qv_context_options){
                       .gpu_memory_limit = batch_limit(5, 24UL * KIB), .synchronous = is_serial}),
                   5, 800, PINNED, PINNED);
  CHECK_OK(batch_run(&b));
  qv_context_reset_profile(b.context);
  double start = mock_count().seconds;
  CHECK_OK(batch_run(&b));
  double seconds = mock_count().seconds - start;
  qv_profile p = qv_context_profile(b.context);
  ck_assert_uint_ge(p.chunks, 8);
  ck_assert_double_eq_tol(
      p.download.gigabytes_per_second * 1e9 / mock_configure()->bytes_per_second, 1, 1e-4);
  if (is_serial)
    ck_assert_double_eq_tol(seconds, p.upload.seconds + p.compute_seconds + p.download.seconds,
                            1e-6);
  else
    ck_assert_double_le(seconds, 1.25 * fmax(p.compute_seconds, p.download.seconds));
  batch_check(&b);
  fixture_destroy(&b);
}
END_TEST

START_TEST(a_batch_larger_than_the_gpu_runs_in_chunks) {
  size_t bytes = batch_limit(6, 40UL * KIB);
  *(_i ? &mock_configure()->largest_allocation : &mock_configure()->memory_bytes) = bytes;
  batch b = batch_create(fixture_context((qv_context_options){0}), 6, 4 * bytes / 512, ORDINARY,
                         ORDINARY);
  CHECK_OK(batch_run(&b));
  batch_check(&b);
  uint64_t allocations = mock_count().allocations;
  CHECK_OK(batch_run(&b));
  ck_assert_uint_eq(mock_count().allocations, allocations);
  fixture_destroy(&b);
}
END_TEST

START_TEST(threads_share_large_copies_of_any_alignment) {
  enum { BYTES = 9 * MIB + 13 };
  qv_context *context =
      fixture_context((qv_context_options){.threads = 3, .memory_limit = 80UL * MIB});
  unsigned char *from = test_allocate(BYTES + 8, 1), *to = test_allocate(BYTES + 8, 1);
  uint64_t seed = 1;
  for (size_t i = 0; i < BYTES; i++) from[i] = (unsigned char)test_random(&seed, 256);
  char *first, *second;
  CHECK_OK(qv_memory_allocate(context, QV_MEMORY_DEVICE, BYTES, (void **)&first));
  CHECK_OK(qv_memory_allocate(context, QV_MEMORY_DEVICE, BYTES, (void **)&second));
  CHECK_OK(qv_memory_copy(context, first, from + 1, BYTES, NULL));
  CHECK_OK(qv_memory_copy(context, second, first, BYTES, NULL));
  CHECK_OK(qv_memory_copy(context, to + 3, second, BYTES, NULL));
  ck_assert(memcmp(to + 3, from + 1, BYTES) == 0 && !to[2] && !to[BYTES + 3]);
  free(from);
  free(to);
  qv_context_destroy(context);
}
END_TEST

typedef struct watcher {
  int calls, last_call;
  double fraction;
} watcher;

static bool watch(void *user, double fraction) {
  watcher *w = user;
  CHECK(fraction > w->fraction && fraction <= 1, "%g follows %g", fraction, w->fraction);
  w->fraction = fraction;
  return ++w->calls != w->last_call;
}

START_TEST(a_run_reports_progress_and_can_be_cancelled) {
  batch b = batch_create(
      fixture_context((qv_context_options){.gpu_memory_limit = batch_limit(4, 8UL * KIB)}), 4, 500,
      ORDINARY, (place)_i);
  watcher w = {0};
  qv_executable_set_progress(b.executable, watch, &w);
  CHECK_OK(batch_submit(&b, NULL));
  batch_check(&b);
  ck_assert_int_ge(w.calls, 3);
  uint64_t whole = fixture_launches();
  w = (watcher){.last_call = 1};
  CHECK_FAILS(batch_submit(&b, NULL), QV_CODE_CANCELLED, "cancelled");
  ck_assert(w.calls == 1 && fixture_launches() < 2 * whole && mock_count().queued == 0);
  fixture_destroy(&b);
}
END_TEST

START_TEST(a_lone_row_can_be_cancelled_between_its_passes) {
  enum { QUBITS = 14, LAYERS = 150 };
  qv_context *context = fixture_context((qv_context_options){0});
  qv_executable *executable = test_executable(context, test_layered_program(QUBITS, LAYERS), NULL);
  double *table = test_table(1);
  size_t columns = (size_t)1 << QUBITS;
  double *watched = test_allocate(columns, sizeof(double));
  watcher w = {.last_call = 1};
  qv_executable_set_progress(executable, watch, &w);
  CHECK_FAILS(test_run(executable, table, 1, watched), QV_CODE_CANCELLED, "cancelled");
  uint64_t cancelled = fixture_launches();
  ck_assert(w.calls == 1 && mock_count().queued == 0);
  w = (watcher){0};
  CHECK_OK(test_run(executable, table, 1, watched));
  ck_assert(w.calls > 0 && fixture_launches() > 2 * cancelled);
  double total = 0;
  for (size_t i = 0; i < columns; i++) total += watched[i];
  ck_assert_double_eq_tol(total, 1, 1e-10);
  free(watched);
  free(table);
  qv_executable_destroy(executable);
  qv_context_destroy(context);
}
END_TEST

START_TEST(another_library_s_memory_stream_and_current_context_are_respected) {
  mock_configure()->gpus = 3;
  CUcontext contexts[3], current;
  CUstream streams[3];
  CUdeviceptr buffers[3];
  batch b = batch_create(fixture_context((qv_context_options){.gpus = 6}), 3, 20, ORDINARY, PINNED);
  for (int gpu = 3; gpu-- > 0;)
    ck_assert(!cuDevicePrimaryCtxRetain(&contexts[gpu], gpu) && !cuCtxSetCurrent(contexts[gpu]) &&
              !cuStreamCreate(&streams[gpu], 0) && !cuMemAlloc(&buffers[gpu], b.result_bytes));
  qv_stream *stream;
  CHECK_FAILS(qv_stream_wrap(b.context, streams[0], &stream), QV_CODE_INVALID_ARGUMENT,
              "primary context of GPU 1");
  CHECK_OK(qv_stream_wrap(b.context, streams[1], &stream));
  batch foreign = b;
  for (int gpu = 1; gpu < 3; gpu++) {
    memcpy((void *)&foreign.out.data, &buffers[gpu], sizeof(void *));
    CHECK_OK(batch_submit(&foreign, stream));
    ck_assert(!cuMemcpyAsync((uintptr_t)b.out.data, buffers[gpu], b.result_bytes, streams[1]) &&
              !cuStreamSynchronize(streams[1]));
    batch_check(&b);
    ck_assert(mock_count().launches[gpu] && !mock_count().launches[gpu + 1]);
  }
  memcpy((void *)&foreign.table.data, &buffers[1], sizeof(void *));
  CHECK_FAILS(batch_run(&foreign), QV_CODE_INVALID_ARGUMENT, "on GPU 1 and on GPU 2");
  memcpy((void *)&foreign.table.data, &buffers[0], sizeof(void *));
  CHECK_FAILS(batch_run(&foreign), QV_CODE_INVALID_ARGUMENT, "GPU 0, which the context does not");
  qv_stream_destroy(stream);
  fixture_destroy(&b);
  ck_assert(!cuCtxGetCurrent(&current) && current == contexts[0]);
  for (int gpu = 0; gpu < 3; gpu++)
    ck_assert(!cuMemFree(buffers[gpu]) && !cuStreamDestroy(streams[gpu]) &&
              !cuDevicePrimaryCtxRelease(gpu));
}
END_TEST

static void *submit_often(void *argument) {
  batch *b = argument;
  qv_stream *stream;
  CHECK_OK(qv_stream_create(b->context, &stream));
  for (int i = 0; i < 20; i++) {
    CHECK_OK(batch_submit(b, stream));
    CHECK_OK(qv_stream_synchronize(stream));
    batch_check(b);
  }
  qv_stream_destroy(stream);
  return NULL;
}

START_TEST(threads_submit_to_one_context) {
  qv_context *context = fixture_context((qv_context_options){0});
  batch batches[3];
  pthread_t threads[3];
  for (uint32_t i = 0; i < 3; i++) batches[i] = batch_create(context, 2 + i, 9, ORDINARY, (place)i);
  for (size_t i = 0; i < 3; i++)
    ck_assert_int_eq(pthread_create(&threads[i], NULL, submit_often, &batches[i]), 0);
  for (size_t i = 0; i < 3; i++) {
    pthread_join(threads[i], NULL);
    batch_destroy(&batches[i]);
  }
  qv_context_destroy(context);
}
END_TEST

START_TEST(a_context_starts_behind_its_caller_and_traces_the_gpu) {
  qv_trace *trace;
  CHECK_OK(qv_trace_create(&trace));
  mock_configure()->holds_start = true;
  qv_context *context =
      fixture_context((qv_context_options){.starts_in_background = true, .trace = trace});
  ck_assert(qv_context_describe(context).device == QV_DEVICE_CUDA && mock_count().inits == 0);
  ck_assert_double_eq(qv_context_profile(context).start_seconds, 0);
  mock_release_start();
  batch b = batch_create(context, 3, 5, ORDINARY, ORDINARY);
  CHECK_OK(batch_run(&b));
  batch_check(&b);
  ck_assert_double_gt(qv_context_profile(context).start_seconds, 0);
  fixture_destroy(&b);
  char text[16 * KIB] = "";
  FILE *file = fmemopen(text, sizeof text, "w");
  CHECK_OK(qv_trace_write(trace, file));
  ck_assert_int_eq(fclose(file), 0);
  static const char *const parts[] = {"start CUDA",    "load a kernel",  "GPU 0 upload",
                                      "GPU 0 compute", "GPU 0 download", "\"wait\"",
                                      "unpack"};
  for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
    CHECK(strstr(text, parts[i]), "%s is not in the trace", parts[i]);
  qv_trace_destroy(trace);
}
END_TEST

/* The batch has shape (2, 3). The results' two batch axes are swapped, or else all three. */
START_TEST(a_map_rearranges_host_views_and_uses_device_views_where_they_lie) {
  enum { COLUMNS = 4 };
  bool is_transposed = _i / 3;
  batch b = batch_create(fixture_context((qv_context_options){0}), 2, 6, (place)(_i % 3),
                         (place)(_i % 3));
  qv_view in = {(void *)b.table.data, QV_DTYPE_FLOAT64, 3, {2, 3, 6}, {18, 6, 1}};
  qv_view out = {b.out.data, QV_DTYPE_FLOAT64, 3, {2, 3, COLUMNS}, {4, 8, 1}};
  if (is_transposed) out = (qv_view){b.out.data, QV_DTYPE_FLOAT64, 3, {2, 3, COLUMNS}, {1, 2, 6}};
  const int32_t axes[] = {0, 1};
  qv_status status = qv_executable_map(b.executable, 2, &(qv_mapped_view){&in, axes}, 1,
                                       &(qv_mapped_view){&out, axes}, 1, NULL);
  if (is_transposed && b.result_place == ON_DEVICE) {
    CHECK_FAILS(status, QV_CODE_UNSUPPORTED, "views on a GPU");
  } else {
    CHECK_OK(status);
    double plain[6 * COLUMNS];
    memcpy(plain, b.expected, sizeof plain);
    for (int64_t i = 0; i < 6L * COLUMNS; i++)
      b.expected[i / 12 * out.strides[0] + i / 4 % 3 * out.strides[1] + i % 4 * out.strides[2]] =
          plain[i];
    batch_check(&b);
  }
  fixture_destroy(&b);
}
END_TEST

START_TEST(a_tape_runs_on_the_gpu_and_keeps_its_plans) {
  qv_context *context = fixture_context((qv_context_options){0});
  qv_tape *tape;
  CHECK_OK(qv_tape_create(context, &tape));
  enum { STRUCTURES = 8 };
  qv_work_counts counts = {0};
  for (int i = 0; i < 2 * STRUCTURES; i++) {
    double angle = 0.3 + i, probs[2];
    int64_t qubit = i % STRUCTURES;
    CHECK_OK(qv_tape_begin(tape, STRUCTURES, (qv_location){0}));
    CHECK_OK(qv_tape_add_gate(
        tape, &(qv_tape_gate){
                  .kind = QV_GATE_RY, .qubits = &qubit, .target_count = 1, .angles = &angle}));
    CHECK_OK(qv_tape_add_result(tape, QV_RESULT_PROBS, &qubit, 1, (qv_location){0}));
    CHECK_OK(qv_tape_run(tape, &(qv_view){probs, QV_DTYPE_FLOAT64, 1, {2}, {1}}, 1, &counts));
    ck_assert_double_eq_tol(probs[1], pow(sin(angle / 2), 2), 1e-14);
  }
  ck_assert_uint_eq(qv_context_profile(context).gpu_rows, 2UL * STRUCTURES);
  ck_assert_uint_eq(counts.plans, STRUCTURES);
  qv_tape_destroy(tape);
  qv_context_destroy(context);
}
END_TEST

void test_register(TCase *tests) {
  fixture_install(tests);
  tcase_add_loop_test(tests, chunks_agree_whichever_work_runs_early, 0, 2 * MOCK_SCHEDULES);
  tcase_add_loop_test(tests, submissions_return_before_their_work_and_keep_apart, 0,
                      MOCK_SCHEDULES);
  tcase_add_test(tests, a_block_grows_only_once_the_run_that_uses_it_is_done);
  tcase_add_test(tests, a_pinned_table_is_read_in_its_stream_s_order);
  tcase_add_loop_test(tests, a_synchronous_context_or_call_leaves_nothing_queued, 0, 3);
  tcase_add_loop_test(tests, a_warm_run_asks_neither_the_driver_nor_the_heap_for_memory, 0, 3);
  tcase_add_loop_test(tests, copies_overlap_kernels_unless_the_context_is_synchronous, 0, 4);
  tcase_add_loop_test(tests, a_batch_larger_than_the_gpu_runs_in_chunks, 0, 2);
  tcase_add_test(tests, threads_share_large_copies_of_any_alignment);
  tcase_add_loop_test(tests, a_run_reports_progress_and_can_be_cancelled, 0, 3);
  tcase_add_test(tests, a_lone_row_can_be_cancelled_between_its_passes);
  tcase_add_test(tests, another_library_s_memory_stream_and_current_context_are_respected);
  tcase_add_test(tests, threads_submit_to_one_context);
  tcase_add_test(tests, a_context_starts_behind_its_caller_and_traces_the_gpu);
  tcase_add_loop_test(tests, a_map_rearranges_host_views_and_uses_device_views_where_they_lie, 0,
                      6);
  tcase_add_test(tests, a_tape_runs_on_the_gpu_and_keeps_its_plans);
}
