/* Checks a caller's arguments, takes the context's turn, and hands the work to the back end. */
#include "executable.h"

#include "auto/auto.h"
#include "base/error.h"

#include <stdlib.h>

static bool chooses(const qv_context *context) { return context->options.device == QV_DEVICE_AUTO; }

qv_status qv_executable_create_with(qv_context *context, const qv_program *program,
                                    const qv_request *request, const qv_geometry *geometry,
                                    qv_executable **out_executable) {
  QV_TRY(qv_context_wait_until_started(context));
  qv_executable *executable = calloc(1, sizeof *executable);
  if (!executable) return qv_status_out_of_memory();
  executable->context = context;
  executable->memory_limit = context->options.memory_limit;
  qv_binding_order order = {.context = context,
                            .backend = context->backend,
                            .device = context->device,
                            .program = program,
                            .request = request,
                            .geometry = geometry,
                            .memory_limit = executable->memory_limit};
  qv_status status = chooses(context) ? qv_auto_create(executable, &order)
                                      : qv_binding_create(&order, &executable->bound);
  executable->shape = executable->bound.plan;
  if (status == QV_OK)
    *out_executable = executable;
  else
    qv_executable_destroy(executable);
  return status;
}

qv_status qv_executable_create(qv_context *context, const qv_program *program,
                               const qv_request *request, qv_executable **out_executable) {
  QV_REQUIRE_POINTER(out_executable);
  *out_executable = NULL;
  QV_REQUIRE_POINTER(context);
  QV_REQUIRE_POINTER(program);
  const qv_request everything = {0};
  return qv_executable_create_with(context, program, request ? request : &everything, NULL,
                                   out_executable);
}

void qv_executable_destroy(qv_executable *executable) {
  if (!executable) return;
  qv_context_begin_turn(executable->context);
  qv_auto_destroy(&executable->choice);
  qv_binding_destroy(&executable->bound);
  qv_context_end_turn(executable->context, QV_OK);
  free(executable);
}

qv_executable_info qv_executable_describe(const qv_executable *executable) {
  if (!executable) return (qv_executable_info){0};
  qv_context_begin_turn(executable->context);
  qv_executable_info info = executable->bound.info;
  qv_context_end_turn(executable->context, QV_OK);
  return info;
}

size_t qv_executable_result_columns(const qv_executable *executable, size_t result) {
  if (!executable || result >= executable->shape->result_count) return 0;
  return executable->shape->results[result].columns;
}

qv_status qv_executable_limit_memory(qv_executable *executable, uint64_t bytes) {
  QV_REQUIRE_POINTER(executable);
  qv_context *context = executable->context;
  qv_binding *bound = &executable->bound;
  bytes = QV_MIN(bytes, context->options.memory_limit);
  qv_context_begin_turn(context);
  qv_status status = bound->backend->limit_memory(bound->runner, bytes, &bound->info);
  if (status == QV_OK) executable->memory_limit = bytes;
  return qv_context_end_turn(context, status);
}

void qv_executable_set_progress(qv_executable *executable, qv_progress_callback callback,
                                void *user) {
  if (!executable) return;
  qv_context_begin_turn(executable->context);
  executable->progress = callback;
  executable->progress_user = user;
  qv_context_end_turn(executable->context, QV_OK);
}

void qv_executable_expect_rows(qv_executable *executable, uint64_t rows) {
  if (!executable || !chooses(executable->context)) return;
  qv_context_begin_turn(executable->context);
  qv_auto_expect(executable, rows);
  qv_context_end_turn(executable->context, QV_OK);
}

void qv_executable_expect_at_least(qv_executable *executable, uint64_t rows) {
  if (!chooses(executable->context)) return;
  qv_context_begin_turn(executable->context);
  if (executable->choice.expected_rows < rows) qv_auto_expect(executable, rows);
  qv_context_end_turn(executable->context, QV_OK);
}

bool qv_executable_finds_on_gpu(qv_executable *executable, const void *data) {
  qv_context *context = executable->context;
  if (!context->backend->gpu) return false;
  qv_context_begin_turn(context);
  bool holds = context->backend->gpu->holds(context->device, data);
  qv_context_end_turn(context, QV_OK);
  return holds;
}

/* Whether `count` steps of `stride` elements can be counted in bytes. */
static bool is_addressable(size_t count, ptrdiff_t stride) {
  ptrdiff_t bytes;
  return count <= PTRDIFF_MAX && !__builtin_mul_overflow((ptrdiff_t)count, stride, &bytes) &&
         !__builtin_mul_overflow(bytes, (ptrdiff_t)(2 * sizeof(double)), &bytes);
}

static qv_status check_table(qv_table table, size_t rows) {
  QV_REQUIRE(table.rows == rows, "one table has %zu rows, and another has %zu", rows, table.rows);
  if (rows == 0) return QV_OK;
  QV_REQUIRE(table.data || table.columns == 0, "the table's data is NULL");
  QV_REQUIRE((uintptr_t)table.data % sizeof(double) == 0,
             "the table is not aligned to the size of its elements");
  QV_REQUIRE(is_addressable(rows, table.row_stride) &&
                 is_addressable(table.columns, table.column_stride),
             "a stride reaches beyond the address space");
  return QV_OK;
}

static qv_status check_slice(qv_slice out, size_t rows, size_t columns, size_t element_size) {
  QV_REQUIRE(out.rows == rows && out.columns == columns,
             "the output has shape (%zu, %zu), and the results have shape (%zu, %zu)", out.rows,
             out.columns, rows, columns);
  if (rows == 0) return QV_OK;
  QV_REQUIRE(out.data, "the output's data is NULL");
  QV_REQUIRE((uintptr_t)out.data % element_size == 0,
             "the output is not aligned to the size of its elements");
  QV_REQUIRE(is_addressable(rows, out.row_stride), "a stride reaches beyond the address space");
  QV_REQUIRE(rows == 1 || (size_t)llabs(out.row_stride) >= columns,
             "the output's rows overlap: its stride is %td, and a row has %zu results",
             out.row_stride, columns);
  return QV_OK;
}

static qv_status check_buffers(const qv_executable *executable, const qv_run *run) {
  const qv_plan *plan = executable->shape;
  size_t columns = 0, table_count = run->table_count;
  for (size_t i = 0; i < table_count; i++) {
    QV_TRY(check_table(run->inputs.tables[i], run->inputs.rows));
    if (__builtin_add_overflow(columns, run->inputs.tables[i].columns, &columns))
      columns = SIZE_MAX;
  }
  QV_REQUIRE(
      columns == plan->parameter_count, "%s %zu columns, and the program takes %u parameters",
      table_count == 1 ? "the table has" : "the tables have", columns, plan->parameter_count);
  for (size_t i = 0; i < plan->result_count; i++)
    QV_TRY(check_slice(run->results[i], run->inputs.rows, plan->results[i].columns,
                       executable->bound.info.element_size));
  return QV_OK;
}

static qv_status run_in_turn(qv_executable *executable, qv_run *run) {
  QV_TRY(check_buffers(executable, run));
  if (run->inputs.rows == 0) return QV_OK;
  qv_context *context = executable->context;
  run->progress = executable->progress;
  run->progress_user = executable->progress_user;
  if (!chooses(context)) return qv_binding_run(&executable->bound, context, run);
  run->stream = &context->stream;
  run->waits = true;
  return qv_auto_run(executable, run);
}

qv_status qv_executable_submit(qv_executable *executable, const qv_table *tables,
                               size_t table_count, const qv_slice *out_results, size_t result_count,
                               const qv_submit_options *options) {
  QV_REQUIRE_POINTER(executable);
  QV_REQUIRE(result_count == executable->shape->result_count,
             "the request has %zu result(s), and the run has room for %zu",
             executable->shape->result_count, result_count);
  QV_REQUIRE_POINTER(out_results);
  if (table_count > 0) QV_REQUIRE_POINTER(tables);
  qv_context *context = executable->context;
  qv_run run = {.inputs = {tables, table_count ? tables->rows : out_results->rows},
                .table_count = table_count,
                .results = out_results,
                .stream = options ? options->stream : NULL,
                .waits = context->options.synchronous || (options && options->synchronous)};
  QV_TRY(qv_stream_resolve(context, &run.stream));
  qv_context_begin_turn(context);
  return qv_context_end_turn(context, run_in_turn(executable, &run));
}

qv_status qv_executable_run(qv_executable *executable, const qv_table *tables, size_t table_count,
                            const qv_slice *out_results, size_t result_count) {
  QV_REQUIRE_POINTER(executable);
  QV_REQUIRE_POINTER(out_results);
  if (table_count > 0) QV_REQUIRE_POINTER(tables);
  return qv_executable_submit(executable, tables, table_count, out_results, result_count,
                              &(qv_submit_options){.synchronous = true});
}

qv_status qv_executable_probs(qv_executable *executable, qv_table params, qv_slice out_probs) {
  QV_REQUIRE_POINTER(executable);
  return qv_executable_run(executable, &params, 1, &out_probs, 1);
}
