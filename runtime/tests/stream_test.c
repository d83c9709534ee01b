/* The CPU takes the calls that are made for a GPU: streams, events, buffers, the profile, traces.
 */
#include "circuit.h"
#include "support.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { ROWS = 5, QUBITS = 3, COLUMNS = 1 << QUBITS };

START_TEST(a_submission_is_done_when_it_returns) {
  qv_context *context = test_context(1, 0);
  qv_executable *executable = test_executable(context, test_layered_program(QUBITS, 2), NULL);
  double *table = test_table(ROWS), expected[ROWS * COLUMNS], got[ROWS * COLUMNS];
  CHECK_OK(test_run(executable, table, ROWS, expected));
  qv_stream *stream;
  qv_event *before, *after;
  void *rows, *results;
  size_t table_bytes = sizeof(double) * ROWS * TEST_PARAMETERS;
  CHECK_OK(qv_stream_create(context, &stream));
  CHECK_OK(qv_event_create(context, &before));
  CHECK_OK(qv_event_create(context, &after));
  CHECK_OK(qv_memory_allocate(context, QV_MEMORY_PINNED, table_bytes, &rows));
  CHECK_OK(qv_memory_allocate(context, QV_MEMORY_DEVICE, sizeof got, &results));
  ck_assert_uint_eq((uintptr_t)results % 256, 0);
  double seconds;
  CHECK_FAILS(qv_event_seconds_between(before, after, &seconds), QV_CODE_INVALID_ARGUMENT,
              "has not been recorded");

  CHECK_OK(qv_event_record(before, NULL));
  CHECK_OK(qv_stream_wait_for(stream, before));
  CHECK_OK(qv_memory_copy(context, rows, table, table_bytes, stream));
  CHECK_OK(qv_executable_submit(
      executable, &(qv_table){rows, ROWS, TEST_PARAMETERS, TEST_PARAMETERS, 1}, 1,
      &(qv_slice){results, ROWS, COLUMNS, COLUMNS}, 1, &(qv_submit_options){.stream = stream}));
  CHECK_FAILS(qv_executable_submit(executable, NULL, 0, &(qv_slice){got, ROWS, COLUMNS, COLUMNS}, 1,
                                   &(qv_submit_options){.reserved[3] = 1}),
              QV_CODE_UNSUPPORTED, "qv_executable_submit: the options' reserved[3]");
  CHECK_OK(qv_memory_copy(context, got, results, sizeof got, stream));
  CHECK_OK(qv_event_record(after, stream));
  bool happened;
  CHECK_OK(qv_event_query(after, &happened));
  ck_assert(happened && !qv_stream_native(stream));
  ck_assert_mem_eq(got, expected, sizeof got);
  CHECK_OK(qv_event_seconds_between(before, after, &seconds));
  ck_assert_double_ge(seconds, 0);
  CHECK_OK(qv_stream_synchronize(stream));
  CHECK_OK(qv_context_synchronize(context));

  qv_profile profile = qv_context_profile(context);
  ck_assert(profile.cold_runs == 1 && profile.warm_runs == 1 && profile.cpu_rows == 2UL * ROWS);
  ck_assert_double_eq_tol(profile.compute_seconds, profile.cold_seconds + profile.warm_seconds,
                          1e-12);
  ck_assert(!profile.gpu_rows && !profile.upload.bytes && profile.wait_seconds == 0);
  qv_context_reset_profile(context);
  ck_assert_uint_eq(qv_context_profile(context).cpu_rows, 0);
  qv_memory_free(context, rows); /* and the context frees the other */
  qv_event_destroy(before);
  qv_event_destroy(after);
  qv_stream_destroy(stream);
  qv_executable_destroy(executable);
  qv_context_destroy(context);
  free(table);
}
END_TEST

START_TEST(handles_of_another_context_and_null_pointers_are_refused) {
  const qv_code invalid = QV_CODE_INVALID_ARGUMENT;
  qv_context *context = test_context(1, 0), *other = test_context(1, 0);
  qv_stream *stream;
  qv_event *event;
  void *data;
  qv_gpu_info gpu;
  CHECK_FAILS(qv_stream_wrap(context, NULL, &stream), invalid, "QV_DEVICE_CUDA");
  CHECK_OK(qv_stream_create(other, &stream));
  CHECK_OK(qv_event_create(context, &event));
  CHECK_FAILS(qv_event_record(event, stream), invalid, "another context");
  CHECK_FAILS(qv_memory_copy(context, &gpu, &gpu, 1, stream), invalid, "another context");
  CHECK_FAILS(qv_memory_copy(context, NULL, &gpu, 1, NULL), invalid, "to is NULL");
  CHECK_FAILS(qv_stream_synchronize(NULL), invalid, "stream is NULL");
  CHECK_FAILS(qv_memory_allocate(context, (qv_memory_kind)-1, 1, &data), /* NOLINT(*EnumCast*) */
              invalid, "no kind of memory");
  ck_assert(!qv_context_describe_gpu(context, 0, &gpu));
  qv_event_destroy(event);
  qv_stream_destroy(stream);
  qv_context_destroy(context);
  qv_context_destroy(other);
}
END_TEST

static char *text_of(qv_trace *trace) {
  char *text;
  size_t length;
  FILE *file = open_memstream(&text, &length);
  CHECK_OK(qv_trace_write(trace, file));
  ck_assert_int_eq(fclose(file), 0);
  return text;
}

START_TEST(a_trace_holds_the_library_s_spans_and_the_caller_s) {
  qv_trace *trace;
  qv_context *context;
  CHECK_OK(qv_trace_create(&trace));
  CHECK_OK(
      qv_context_create(&(qv_context_options){.device = QV_DEVICE_CPU, .trace = trace}, &context));
  qv_trace_span span = qv_trace_begin(trace, "a \"stage\"\n");
  qv_executable *executable = test_executable(context, test_layered_program(QUBITS, 1), NULL);
  double *table = test_table(1), out[COLUMNS];
  CHECK_OK(test_run(executable, table, 1, out));
  qv_trace_end(span);
  char *text = text_of(trace);
  static const char *const parts[] = {"\"name\":\"plan\"", "\"name\":\"compute\"", "main thread",
                                      "\"a \\u0022stage\\u0022\\u000a\"", "\"dropped_spans\":0"};
  for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
    CHECK(strstr(text, parts[i]), "%s is not in %s", parts[i], text);
  free(text);
  free(table);
  qv_executable_destroy(executable);
  qv_context_destroy(context);
  qv_trace_destroy(trace);
}
END_TEST

START_TEST(a_trace_counts_microseconds_from_its_first_span_and_cuts_whole_characters) {
  qv_trace *trace;
  CHECK_OK(qv_trace_create(&trace));
  qv_trace_add(trace, "θθθθθθθθθθθθθ", "late", 10.5, 10.50000205);
  qv_trace_add(trace, "disk", "early", 10, 11);
  qv_trace_add(trace, "disk", "never", NAN, 11);
  char *text = text_of(trace);
  CHECK(strstr(text, "\"tid\":1,\"ts\":500000.000,\"dur\":2.050}") &&
            strstr(text, "\"tid\":2,\"ts\":0.000,\"dur\":1000000.000}") &&
            strstr(text, "\"θθθθθθθθθθθ\"") && strstr(text, "\"dropped_spans\":1"),
        "%s", text);
  free(text);
  FILE *full = fopen("/dev/full", "w");
  ck_assert_ptr_nonnull(full);
  CHECK_FAILS(qv_trace_write(trace, full), QV_CODE_IO, "cannot write the trace");
  (void)fclose(full);
  qv_trace_destroy(trace);
}
END_TEST

void test_register(TCase *tests) {
  tcase_add_test(tests, a_submission_is_done_when_it_returns);
  tcase_add_test(tests, handles_of_another_context_and_null_pointers_are_refused);
  tcase_add_test(tests, a_trace_holds_the_library_s_spans_and_the_caller_s);
  tcase_add_test(tests, a_trace_counts_microseconds_from_its_first_span_and_cuts_whole_characters);
}
