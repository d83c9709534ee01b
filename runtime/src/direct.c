/* The method that has a binding run the whole request. QV_DEVICE_AUTO chooses between two. */
#include "auto/auto.h"
#include "base/error.h"

static bool takes(const qv_program *program, const qv_request *request) {
  (void)program;
  (void)request;
  return true;
}

static qv_status create(qv_executable *executable, const qv_program *program,
                        const qv_request *request, const qv_geometry *geometry) {
  qv_context *context = executable->context;
  qv_binding_order order = {.context = context,
                            .backend = context->backend,
                            .device = context->device,
                            .program = program,
                            .request = request,
                            .geometry = geometry,
                            .memory_limit = executable->memory_limit};
  if (executable->follows_batches)
    order.batch_rows = request->batch_rows ? request->batch_rows : request->likely_rows;
  QV_TRY(qv_context_chooses(context) ? qv_auto_create(executable, &order)
                                     : qv_binding_create(&order, &executable->bound));
  const qv_plan *plan = executable->bound.plan;
  executable->parameter_count = plan->parameter_count;
  for (const qv_result *r = plan->results; r < plan->results + plan->result_count; r++)
    QV_TRY(qv_executable_add_result(executable, r->kind, r->columns, request->precision));
  return qv_layouts_create(executable, program, request);
}

static void destroy(qv_executable *executable) {
  qv_layouts_destroy(executable->layouts);
  qv_auto_destroy(&executable->choice);
  qv_binding_destroy(&executable->bound);
}

static qv_executable_info describe(const qv_executable *executable) {
  qv_executable_info info = executable->bound.info;
  info.row_seconds = executable->bound.row_seconds;
  info.plan_digest = qv_layouts_digest(executable->layouts);
  return info;
}

static qv_status limit_memory(qv_executable *executable, uint64_t bytes) {
  qv_binding *bound = &executable->bound;
  QV_TRY(bound->backend->limit_memory(bound->runner, bytes, &bound->info));
  qv_layouts_release(executable->layouts);
  return QV_OK;
}

static void expect_rows(qv_executable *executable, uint64_t rows, bool at_least) {
  if (!at_least || executable->choice.expected_rows < rows) qv_auto_expect(executable, rows);
}

static qv_status run_rows(qv_executable *executable, const qv_run *run) {
  if (qv_context_chooses(executable->context)) return qv_auto_run(executable, run);
  return qv_layouts_run(executable, run);
}

const qv_method qv_direct_method = {takes,        create,      destroy, describe,
                                    limit_memory, expect_rows, run_rows};
