#include "function_harness.h"

#include <unistd.h>

qv_call_report report;
qv_progress_callback progress;

static qv_context *context;
static qv_compiled *compiled;

void end_function(void) {
  qv_compiled_destroy(compiled);
  qv_context_destroy(context);
  compiled = NULL;
  context = NULL;
  progress = NULL;
}

static void show(void *user, const qv_diagnostic *diagnostic) {
  qv_diagnostic_print(user, diagnostic);
}

qv_function *compile_function(const char *text, way wanted, uint64_t memory_limit) {
  static const char prefetch[] = "%cell = memref.alloca() : memref<f64> "
                                 "memref.prefetch %cell[], read, locality<3>, data : memref<f64> ";
  const char *exit = text;
  for (const char *next; (next = strstr(exit + 1, "return"));) exit = next;
  char *path;
  ck_assert_int_gt(asprintf(&path, "%s/function-XXXXXX.mlir", getenv("TMPDIR") ?: P_tmpdir), 0);
  int file = mkstemps(path, sizeof ".mlir" - 1);
  dprintf(file, "%.*s%s%s", (int)(exit - text), text, wanted == BY_LLVM ? prefetch : "", exit);
  close(file);
  compiled = qv_driver_compile_file_with(path, &(qv_compile_options){.passes = ""},
                                         (qv_diagnostic_sink){show, stderr});
  unlink(path);
  free(path);
  ck_assert_ptr_nonnull(compiled);
  ck_assert(qv_function_describe(compiled->function).has_machine_code == (wanted == BY_LLVM));
  qv_context_options options = {.threads = 1, .memory_limit = memory_limit};
  expect_success(qv_context_create(&options, &context));
  return compiled->function;
}

qv_status call(size_t argument_count, const qv_view *arguments, size_t result_count,
               qv_view *results) {
  qv_call one = {.context = context,
                 .arguments = arguments,
                 .argument_count = argument_count,
                 .results = results,
                 .result_count = result_count,
                 .progress = progress};
  return qv_function_call(compiled->function, &one, &report);
}

qv_view doubles(void *data, int64_t rows, int64_t columns) {
  qv_view view = {
      .data = data, .rank = (size_t)(rows >= 0) + (columns >= 0), .shape = {rows, columns}};
  size_t bytes;
  ck_assert(qv_view_make_dense(&view, &bytes));
  return view;
}

void expect_success(qv_status status) { ck_assert_str_eq(qv_status_message(status), "ok"); }

void expect_failure(qv_status status, qv_code code, uint32_t line, const char *message) {
  ck_assert_msg(strstr(qv_status_message(status), message), "%s", qv_status_message(status));
  ck_assert_int_eq(qv_status_code(status), code);
  ck_assert_uint_eq(qv_status_location(status).line, line);
  qv_status_destroy(status);
}

void expect_counts(uint64_t allocations, uint64_t bytes_allocated, uint64_t copies,
                   uint64_t bytes_copied) {
  const qv_work_counts *counts = &report.counts;
  uint64_t counted[] = {counts->allocations, counts->bytes_allocated, counts->copies,
                        counts->bytes_copied};
  uint64_t expected[] = {allocations, bytes_allocated, copies, bytes_copied};
  for (size_t i = 0; i < 4; i++) ck_assert_uint_eq(counted[i], expected[i]);
}
