/* Checks a caller's arguments, takes the context's turn, and hands the work to a method. */
#include "executable.h"

#include "auto/auto.h"
#include "base/error.h"
#include "pieces/pieces.h"
#include "tensor/tensor.h"

#include <math.h>
#include <stdlib.h>

/* The first that takes the work gets it. */
static const qv_method *const methods[] = {&qv_dynamic_method, &qv_tensor_method,
                                           &qv_direct_method};

static const qv_method *method_for(const qv_program *program, const qv_request *request) {
  for (size_t i = 0; i + 1 < QV_LENGTH(methods); i++)
    if (methods[i]->takes(program, request)) return methods[i];
  return methods[QV_LENGTH(methods) - 1];
}

qv_status qv_executable_add_result(qv_executable *executable, qv_result_kind kind, size_t columns,
                                   qv_precision precision) {
  if (!QV_RESERVE(executable->results, 1)) return qv_status_out_of_memory();
  executable->results.data[executable->results.count++] =
      (qv_result_shape){kind, columns, qv_element_size(kind, precision)};
  return QV_OK;
}

qv_executable *qv_executable_start(qv_context *context, const qv_method *method) {
  qv_executable *executable = malloc(sizeof *executable);
  if (executable)
    *executable = (qv_executable){
        .context = context, .method = method, .memory_limit = context->options.memory_limit};
  return executable;
}

static qv_status create(qv_context *context, const qv_program *program, const qv_request *request,
                        const qv_geometry *geometry, bool is_callers,
                        qv_executable **out_executable) {
  QV_TRY(qv_request_check_shots(request));
  QV_TRY(qv_request_check_method(request));
  QV_TRY(qv_context_wait_until_started(context));
  qv_executable *executable = qv_executable_start(context, method_for(program, request));
  if (!executable) return qv_status_out_of_memory();
  executable->shots = request->shots;
  /* A seed gives the same shots however the rows are cut, so their probabilities have one plan. */
  executable->follows_batches = is_callers && !request->shots;
  qv_status status = executable->method->create(executable, program, request, geometry);
  if (status == QV_OK)
    *out_executable = executable;
  else
    qv_executable_destroy(executable);
  return status;
}

qv_status qv_executable_create_with(qv_context *context, const qv_program *program,
                                    const qv_request *request, const qv_geometry *geometry,
                                    qv_executable **out_executable) {
  return create(context, program, request, geometry, false, out_executable);
}

qv_plan *qv_executable_plan_for_cpu(const qv_executable *executable) {
  return executable->bound.backend->gpu ? executable->choice.other.plan : executable->bound.plan;
}

qv_status qv_executable_create_twin(qv_context *context, const qv_executable *original,
                                    qv_executable **out_twin) {
  qv_executable *twin = malloc(sizeof *twin);
  if (!twin) return qv_status_out_of_memory();
  *twin = (qv_executable){.context = context,
                          .method = &qv_direct_method,
                          .parameter_count = original->parameter_count,
                          .memory_limit = context->options.memory_limit};
  qv_status status = qv_binding_borrow(context, qv_executable_plan_for_cpu(original), &twin->bound);
  for (size_t i = 0; i < original->results.count && !status; i++)
    status = qv_executable_add_result(twin, original->results.data[i].kind,
                                      original->results.data[i].columns, QV_PRECISION_F64);
  if (status == QV_OK)
    *out_twin = twin;
  else
    qv_executable_destroy(twin);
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
  bool resets_are_idle;
  QV_TRY(qv_plan_check_resets(program, &resets_are_idle));
  qv_program view = *program;
  view.is_dynamic = false;
  if (resets_are_idle) program = &view;
  qv_status status = create(context, program, request, NULL, true, out_executable);
  status = qv_tensor_offer(context, program, request, status, out_executable);
  return qv_pieces_offer(&(qv_pieces_order){context, program, request, NULL, 0}, status,
                         out_executable);
}

void qv_executable_destroy(qv_executable *executable) {
  if (!executable) return;
  qv_context_begin_turn(executable->context);
  executable->method->destroy(executable);
  qv_context_end_turn(executable->context, QV_OK);
  free(executable->results.data);
  free(executable);
}

qv_executable_info qv_executable_describe(const qv_executable *executable) {
  if (!executable) return (qv_executable_info){0};
  qv_context_begin_turn(executable->context);
  qv_executable_info info = executable->method->describe(executable);
  qv_context_end_turn(executable->context, QV_OK);
  info.result_count = executable->results.count;
  info.columns = executable->results.data[0].columns;
  info.parameter_count = executable->parameter_count;
  if (info.ranks == 0) info.ranks = 1;
  if (info.method == QV_METHOD_AUTO) info.method = QV_METHOD_STATEVECTOR;
  if (info.method == QV_METHOD_STATEVECTOR)
    info.row_operations = ldexp(info.operations_per_amplitude, (int)info.simulated_qubits);
  info.error_estimate = fmax(info.error_estimate, executable->error_estimate);
  return info;
}

size_t qv_executable_result_columns(const qv_executable *executable, size_t result) {
  if (!executable || result >= executable->results.count) return 0;
  return executable->results.data[result].columns;
}

size_t qv_executable_result_element_size(const qv_executable *executable, size_t result) {
  if (!executable || result >= executable->results.count) return 0;
  return executable->results.data[result].element_size;
}

qv_status qv_executable_limit_memory(qv_executable *executable, uint64_t bytes) {
  QV_REQUIRE_POINTER(executable);
  qv_context *context = executable->context;
  bytes = QV_MIN(bytes, context->options.memory_limit);
  qv_context_begin_turn(context);
  qv_status status = executable->method->limit_memory(executable, bytes);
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

static void expect_rows(qv_executable *executable, uint64_t rows, bool at_least) {
  if (!executable) return;
  qv_context_begin_turn(executable->context);
  if (!at_least || executable->rows_to_come < rows) executable->rows_to_come = rows;
  if (qv_context_chooses(executable->context))
    executable->method->expect_rows(executable, rows, at_least);
  qv_context_end_turn(executable->context, QV_OK);
}

void qv_executable_expect_rows(qv_executable *executable, uint64_t rows) {
  expect_rows(executable, rows, false);
}

void qv_executable_expect_at_least(qv_executable *executable, uint64_t rows) {
  expect_rows(executable, rows, true);
}

bool qv_executable_finds_on_gpu(qv_executable *executable, const void *data) {
  return qv_context_finds_on_gpu(executable->context, data);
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
  if (rows == 0 || columns == 0) return QV_OK;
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
  size_t columns = 0, table_count = run->table_count;
  for (size_t i = 0; i < table_count; i++) {
    QV_TRY(check_table(run->inputs.tables[i], run->inputs.rows));
    if (__builtin_add_overflow(columns, run->inputs.tables[i].columns, &columns))
      columns = SIZE_MAX;
  }
  QV_REQUIRE(columns == executable->parameter_count,
             "%s %zu columns, and the program takes %zu parameters",
             table_count == 1 ? "the table has" : "the tables have", columns,
             executable->parameter_count);
  for (size_t i = 0; i < executable->results.count; i++)
    QV_TRY(check_slice(run->results[i], run->inputs.rows, executable->results.data[i].columns,
                       executable->results.data[i].element_size));
  return QV_OK;
}

static qv_status run_in_turn(qv_executable *executable, qv_run *run) {
  QV_TRY(check_buffers(executable, run));
  if (run->inputs.rows == 0) return QV_OK;
  qv_context *context = executable->context;
  if (context->probes_buffers)
    QV_TRY(qv_auto_find_buffers(context, executable->results.count, run));
  run->rows_to_come = executable->rows_to_come;
  executable->rows_to_come -= QV_MIN(executable->rows_to_come, run->inputs.rows);
  run->progress = executable->progress;
  run->progress_user = executable->progress_user;
  if (qv_context_chooses(context)) {
    run->stream = &context->stream;
    run->waits = true;
  }
  return executable->method->run(executable, run);
}

qv_status qv_executable_submit_part(qv_executable *executable, uint64_t batch_rows,
                                    const qv_table *tables, size_t table_count,
                                    const qv_slice *out_results, size_t result_count,
                                    const qv_submit_options *options) {
  QV_REQUIRE_POINTER(executable);
  QV_REQUIRE(result_count == executable->results.count,
             "the request has %zu result(s), and the run has room for %zu",
             executable->results.count, result_count);
  QV_REQUIRE_POINTER(out_results);
  if (table_count > 0) QV_REQUIRE_POINTER(tables);
  qv_context *context = executable->context;
  qv_run run = {.inputs = {tables, table_count ? tables->rows : out_results->rows},
                .table_count = table_count,
                .results = out_results,
                .stream = options ? options->stream : NULL,
                .waits = context->options.synchronous || (options && options->synchronous)};
  run.batch_rows = QV_MAX(batch_rows, run.inputs.rows);
  if (options) run.randomness = options->randomness;
  QV_TRY(qv_stream_resolve(context, &run.stream));
  qv_context_begin_turn(context);
  return qv_context_end_turn(context, run_in_turn(executable, &run));
}

qv_status qv_executable_submit(qv_executable *executable, const qv_table *tables,
                               size_t table_count, const qv_slice *out_results, size_t result_count,
                               const qv_submit_options *options) {
  if (options) QV_REQUIRE_KNOWN(*options);
  return qv_executable_submit_part(executable, 0, tables, table_count, out_results, result_count,
                                   options);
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
