/* Moves an executable between the CPU and the GPU. Starting the GPU, and planning for it, are paid
 * once: that happens when this run's gain and those forgone before it have reached the price. */
#include "auto/auto.h"

#include "base/error.h"

#define START_SECONDS 0.4
#define PLAN_SECONDS 0.005

/* What is assumed of a GPU until it has started. */
static const qv_gpu_traits usual_gpu = {.multiprocessors = 100, .f64_slowdown = 2};

static void drop_copies(qv_choice *choice) {
  qv_program_destroy(choice->program);
  qv_request_destroy(choice->request);
  choice->program = NULL;
  choice->request = NULL;
}

void qv_auto_destroy(qv_choice *choice) {
  drop_copies(choice);
  qv_binding_destroy(&choice->other);
}

/* The CPU can do the work, so the reason for a failure is of no use. */
static bool succeeded(qv_status status) {
  bool is_ok = status == QV_OK;
  qv_status_destroy(status);
  return is_ok;
}

static bool start_gpu(qv_context *context) {
  if (!context->gpu && !context->lacks_gpu)
    context->lacks_gpu = !succeeded(qv_cuda_backend->open_device(context, &context->gpu));
  return !context->lacks_gpu;
}

/* It has started. */
static qv_status plan_for_gpu(qv_executable *executable, const qv_program *program,
                              const qv_request *request, qv_binding *out_binding) {
  qv_context *context = executable->context;
  qv_binding_order order = {.context = context,
                            .backend = qv_cuda_backend,
                            .device = context->gpu,
                            .program = program,
                            .request = request,
                            .memory_limit = executable->memory_limit};
  return qv_binding_create(&order, out_binding);
}

static qv_status plan_from_copies(qv_executable *executable) {
  qv_choice *choice = &executable->choice;
  QV_TRY(plan_for_gpu(executable, choice->program, choice->request, &choice->other));
  drop_copies(choice);
  return QV_OK;
}

qv_status qv_auto_create(qv_executable *executable, const qv_binding_order *order) {
  qv_choice *choice = &executable->choice;
  qv_status status = qv_binding_create(order, &executable->bound);
  if (status == QV_OK) {
    const qv_plan *plan = executable->bound.plan;
    for (size_t i = 0; i < plan->value_count; i++)
      choice->constants += plan->values[i].kind == QV_NODE_CONSTANT;
    QV_TRY(qv_program_copy(order->program, &choice->program));
    return qv_request_copy(order->request, &choice->request);
  }
  /* A state that the host cannot hold may fit a GPU, unless one limit holds for both. */
  const qv_context_options *options = &order->context->options;
  if (qv_status_code(status) != QV_CODE_OUT_OF_MEMORY ||
      options->gpu_memory_limit <= options->memory_limit)
    return status;
  qv_context_begin_turn(order->context);
  if (start_gpu(order->context) &&
      succeeded(plan_for_gpu(executable, order->program, order->request, &executable->bound))) {
    qv_status_destroy(status);
    status = QV_OK;
  }
  return qv_context_end_turn(order->context, status);
}

static bool is_on_gpu(const qv_executable *executable) {
  return executable->bound.backend == qv_cuda_backend;
}

/* It fails if the other device cannot keep the memory limit. */
static qv_status swap_bindings(qv_executable *executable) {
  qv_binding other = executable->choice.other;
  if (other.info.workspace_bytes > executable->memory_limit)
    QV_TRY(other.backend->limit_memory(other.runner, executable->memory_limit, &other.info));
  executable->choice.other = executable->bound;
  executable->bound = other;
  return QV_OK;
}

static bool change_device(qv_executable *executable) {
  return executable->choice.other.runner && succeeded(swap_bindings(executable));
}

static double gain_on_gpu(const qv_executable *executable, uint64_t rows) {
  const qv_context *context = executable->context;
  const qv_binding *cpu = is_on_gpu(executable) ? &executable->choice.other : &executable->bound;
  qv_gpu_traits gpu = context->gpu ? qv_cuda_backend->gpu->traits(context->gpu) : usual_gpu;
  return qv_estimate_on_cpu(cpu, context->options.threads, (double)rows) -
         qv_estimate_on_gpu(cpu, executable->choice.constants, gpu, (double)rows);
}

static bool has_paid(double *forgone, double gain, double price) {
  if (gain > 0) *forgone += gain;
  return gain > 0 && *forgone >= price;
}

bool qv_auto_gpu_repays(qv_context *context, double gain) {
  if (context->gpu) return gain > 0;
  return has_paid(&context->forgone_seconds, gain, START_SECONDS) && start_gpu(context);
}

static void choose(qv_executable *executable, uint64_t rows) {
  qv_context *context = executable->context;
  qv_choice *choice = &executable->choice;
  if (choice->program && !choice->has_given_up) {
    if (!context->gpu &&
        !has_paid(&context->forgone_seconds, gain_on_gpu(executable, rows), START_SECONDS))
      return;
    /* The real card may be slower than the usual one. */
    if (start_gpu(context) &&
        !has_paid(&choice->forgone_seconds, gain_on_gpu(executable, rows), PLAN_SECONDS))
      return;
    choice->has_given_up = !context->gpu || !succeeded(plan_from_copies(executable));
  }
  if (!choice->other.runner) return;
  if ((!choice->has_given_up && gain_on_gpu(executable, rows) > 0) != is_on_gpu(executable))
    (void)change_device(executable);
}

void qv_auto_expect(qv_executable *executable, uint64_t rows) {
  executable->choice.expected_rows = rows;
  if (rows) choose(executable, rows);
}

/* The CPU cannot stand in, so every failure is the caller's to see. */
static qv_status run_on_gpu(qv_executable *executable, const qv_run *run) {
  qv_choice *choice = &executable->choice;
  choice->expected_rows = 0;
  if (choice->program) QV_TRY(plan_from_copies(executable));
  if (!is_on_gpu(executable)) QV_TRY(swap_bindings(executable));
  return qv_binding_run(&executable->bound, executable->context, run);
}

qv_status qv_auto_run(qv_executable *executable, const qv_run *run) {
  qv_choice *choice = &executable->choice;
  if (run->has_gpu_buffers) return run_on_gpu(executable, run);
  if (!choice->expected_rows) choose(executable, run->inputs.rows);
  choice->expected_rows -= QV_MIN(choice->expected_rows, run->inputs.rows);
  qv_status status = qv_layouts_run(executable, run);
  qv_code code = qv_status_code(status);
  if (!is_on_gpu(executable) ||
      (code != QV_CODE_OUT_OF_MEMORY && code != QV_CODE_UNAVAILABLE && code != QV_CODE_DEVICE))
    return status;
  /* A GPU that is full or out of reach is no error. One that failed is, but only once. */
  choice->has_given_up = true;
  if (!change_device(executable) || code == QV_CODE_DEVICE) return status;
  qv_status_destroy(status);
  return qv_layouts_run(executable, run);
}
