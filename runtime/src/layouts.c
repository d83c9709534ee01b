#include "layouts.h"

#include "auto/auto.h"
#include "base/error.h"
#include "tier/precompiled.h"

#include <stdlib.h>

struct qv_layouts {
  qv_program *program; /* with the request, until the second plan is made */
  qv_request *request;
  qv_precompiled precompiled; /* on offer when the first was made */
  qv_binding idle;
  bool is_released;  /* the idle runner holds no states, and does not know the limit */
  bool has_stood_in; /* a plan has run a batch of the other, for which the limit was too low */
};

qv_status qv_layouts_create(qv_executable *executable, const qv_program *program,
                            const qv_request *request) {
  if (!executable->follows_batches || request->batch_rows || !executable->bound.plan->few_rows)
    return QV_OK;
  qv_layouts *layouts = executable->layouts = calloc(1, sizeof *layouts);
  if (!layouts) return qv_status_out_of_memory();
  qv_context *context = executable->context;
  qv_context_begin_turn(context);
  if (context->precompiled) layouts->precompiled = *context->precompiled;
  qv_context_end_turn(context, QV_OK);
  QV_TRY(qv_program_copy(program, &layouts->program));
  return qv_request_copy(request, &layouts->request);
}

static void drop_copies(qv_layouts *layouts) {
  qv_program_destroy(layouts->program);
  qv_request_destroy(layouts->request);
  layouts->program = NULL;
  layouts->request = NULL;
}

void qv_layouts_destroy(qv_layouts *layouts) {
  if (!layouts) return;
  drop_copies(layouts);
  qv_binding_destroy(&layouts->idle);
  free(layouts);
}

/* Or the least that the plan can run in. */
static qv_status keep_limit(qv_binding *binding, uint64_t bytes) {
  return binding->backend->limit_memory(
      binding->runner, QV_MAX(bytes, binding->info.min_workspace_bytes), &binding->info);
}

void qv_layouts_release(qv_layouts *layouts) {
  if (layouts && layouts->idle.runner) qv_status_destroy(keep_limit(&layouts->idle, 0));
  if (layouts) layouts->is_released = true;
}

static qv_status plan_second(qv_executable *executable, uint64_t rows) {
  qv_layouts *layouts = executable->layouts;
  if (layouts->idle.runner) return QV_OK;
  qv_context *context = executable->context;
  const qv_precompiled *offered = context->precompiled;
  context->precompiled = &layouts->precompiled;
  qv_status status = qv_binding_create(&(qv_binding_order){.context = context,
                                                           .backend = context->backend,
                                                           .device = context->device,
                                                           .program = layouts->program,
                                                           .request = layouts->request,
                                                           .batch_rows = rows,
                                                           .memory_limit = UINT64_MAX},
                                       &layouts->idle);
  context->precompiled = offered;
  if (status != QV_OK) return status;
  drop_copies(layouts);
  layouts->is_released = true;
  return QV_OK;
}

static bool suits(const qv_plan *plan, uint64_t rows) {
  return (rows <= plan->few_rows) == (plan->lane_qubits > 0);
}

static qv_status exchange(qv_executable *executable, qv_binding *cpu) {
  qv_layouts *layouts = executable->layouts;
  if (layouts->is_released) QV_TRY(keep_limit(&layouts->idle, executable->memory_limit));
  qv_binding next = layouts->idle;
  layouts->idle = *cpu;
  layouts->is_released = false;
  *cpu = next;
  if (layouts->idle.info.workspace_bytes + next.info.workspace_bytes > executable->memory_limit)
    qv_layouts_release(layouts);
  return QV_OK;
}

qv_status qv_layouts_run(qv_executable *executable, const qv_run *run) {
  qv_binding *bound = &executable->bound;
  qv_layouts *layouts = executable->layouts;
  if (layouts && !bound->backend->gpu && !suits(bound->plan, run->batch_rows)) {
    QV_TRY(plan_second(executable, run->batch_rows));
    if (layouts->idle.info.min_workspace_bytes <= executable->memory_limit)
      QV_TRY(exchange(executable, bound));
    else
      layouts->has_stood_in = true;
  }
  return qv_binding_run(bound, executable->context, run);
}

uint64_t qv_layouts_digest(const qv_layouts *layouts) { return layouts && layouts->has_stood_in; }

qv_status qv_executable_set_batch_rows(qv_executable *executable, uint64_t rows) {
  if (!executable->layouts || !rows) return QV_OK;
  qv_context_begin_turn(executable->context);
  qv_binding *cpu = executable->bound.backend->gpu ? &executable->choice.other : &executable->bound;
  qv_status status = QV_OK;
  if (!suits(cpu->plan, rows)) {
    status = plan_second(executable, rows);
    if (status == QV_OK) status = exchange(executable, cpu);
  }
  if (status == QV_OK) {
    qv_layouts_destroy(executable->layouts);
    executable->layouts = NULL;
  }
  return qv_context_end_turn(executable->context, status);
}
