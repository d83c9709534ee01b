/* Checks a caller's arguments, takes the context's turn, and hands the work to the back end. */
#include "backend.h"
#include "base/error.h"

#include <stdlib.h>

struct qv_executable {
  qv_context *context;
  qv_plan *plan;
  void *runner;
  qv_executable_info info;
  qv_progress_callback progress;
  void *progress_user;
};

static qv_executable_info describe_plan(const qv_plan *plan, qv_precision precision) {
  qv_executable_info info = {
      .result_count = plan->result_count,
      .parameter_count = plan->parameter_count,
      .result_bits = plan->results[0].kind == QV_RESULT_PROBS ? plan->results[0].bits : 0,
      .columns = plan->results[0].columns,
      .element_size = precision == QV_PRECISION_F32 ? sizeof(float) : sizeof(double),
      .simulated_qubits = (uint32_t)plan->live_qubits,
      .passes = plan->pass_count,
  };
  info.state_bytes = (uint64_t)2 * info.element_size << plan->live_qubits;
  for (size_t i = plan->shared_pass_count; i < plan->pass_count; i++)
    info.operations_per_amplitude += qv_pass_share(plan, i) * plan->passes[i].operations;
  return info;
}

static qv_status prepare(qv_executable *executable, const qv_program *program,
                         const qv_request *request, const qv_geometry *geometry) {
  qv_context *context = executable->context;
  uint64_t limit = context->options.memory_limit;
  QV_TRY(qv_plan_create(program, request, geometry, limit, &executable->plan));
  executable->info = describe_plan(executable->plan, request->precision);
  size_t columns = executable->plan->columns;
  double row_bytes = (double)columns * (double)executable->info.element_size;
  if (row_bytes > (double)limit)
    return qv_status_create(QV_CODE_OUT_OF_MEMORY,
                            "one row of %zu results takes %s, and the memory limit is %s", columns,
                            qv_size_format(row_bytes).text, qv_size_format((double)limit).text);
  pthread_mutex_lock(&context->turn);
  qv_status status = context->backend->create_runner(context->device, executable->plan,
                                                     request->precision, &executable->runner);
  pthread_mutex_unlock(&context->turn);
  return status == QV_OK ? qv_executable_limit_memory(executable, limit) : status;
}

qv_status qv_executable_create_with(qv_context *context, const qv_program *program,
                                    const qv_request *request, const qv_geometry *geometry,
                                    qv_executable **out_executable) {
  qv_executable *executable = calloc(1, sizeof *executable);
  if (!executable) return qv_status_out_of_memory();
  executable->context = context;
  qv_status status = prepare(executable, program, request, geometry);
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
  if (!request) request = &everything;
  qv_geometry geometry = context->backend->geometry(context->device, request->precision);
  return qv_executable_create_with(context, program, request, &geometry, out_executable);
}

void qv_executable_destroy(qv_executable *executable) {
  if (!executable) return;
  pthread_mutex_lock(&executable->context->turn);
  if (executable->runner) executable->context->backend->destroy_runner(executable->runner);
  pthread_mutex_unlock(&executable->context->turn);
  qv_plan_destroy(executable->plan);
  free(executable);
}

qv_executable_info qv_executable_describe(const qv_executable *executable) {
  if (!executable) return (qv_executable_info){0};
  pthread_mutex_lock(&executable->context->turn);
  qv_executable_info info = executable->info;
  pthread_mutex_unlock(&executable->context->turn);
  return info;
}

size_t qv_executable_result_columns(const qv_executable *executable, size_t result) {
  if (!executable || result >= executable->plan->result_count) return 0;
  return executable->plan->results[result].columns;
}

qv_status qv_executable_limit_memory(qv_executable *executable, uint64_t bytes) {
  QV_REQUIRE_POINTER(executable);
  qv_context *context = executable->context;
  pthread_mutex_lock(&context->turn);
  qv_status status = context->backend->limit_memory(
      executable->runner, QV_MIN(bytes, context->options.memory_limit), &executable->info);
  pthread_mutex_unlock(&context->turn);
  return status;
}

void qv_executable_set_progress(qv_executable *executable, qv_progress_callback callback,
                                void *user) {
  if (!executable) return;
  pthread_mutex_lock(&executable->context->turn);
  executable->progress = callback;
  executable->progress_user = user;
  pthread_mutex_unlock(&executable->context->turn);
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

static qv_status check_buffers(const qv_executable *executable, const qv_run *run,
                               size_t table_count) {
  const qv_plan *plan = executable->plan;
  size_t columns = 0;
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
                       executable->info.element_size));
  return QV_OK;
}

qv_status qv_executable_run(qv_executable *executable, const qv_table *tables, size_t table_count,
                            const qv_slice *out_results, size_t result_count) {
  QV_REQUIRE_POINTER(executable);
  QV_REQUIRE(result_count == executable->plan->result_count,
             "the request has %zu result(s), and the run has room for %zu",
             executable->plan->result_count, result_count);
  QV_REQUIRE_POINTER(out_results);
  if (table_count > 0) QV_REQUIRE_POINTER(tables);
  qv_context *context = executable->context;
  pthread_mutex_lock(&context->turn);
  qv_run run = {{tables, table_count ? tables->rows : out_results->rows},
                out_results,
                executable->progress,
                executable->progress_user};
  qv_status status = check_buffers(executable, &run, table_count);
  if (status == QV_OK && run.inputs.rows > 0)
    status = context->backend->run(executable->runner, &run);
  pthread_mutex_unlock(&context->turn);
  return status;
}

qv_status qv_executable_probs(qv_executable *executable, qv_table params, qv_slice out_probs) {
  QV_REQUIRE_POINTER(executable);
  return qv_executable_run(executable, &params, 1, &out_probs, 1);
}
