/* Plans the work for one back end, runs it there, and counts the run in the profile. */
#include "auto/auto.h"
#include "base/error.h"
#include "executable.h"
#include "shots/sampling.h"

static qv_executable_info describe_plan(const qv_plan *plan, qv_precision precision) {
  qv_result_kind first = plan->results[0].kind;
  qv_executable_info info = {
      .result_count = plan->result_count,
      .parameter_count = plan->parameter_count,
      .result_bits =
          first == QV_RESULT_PROBS || first == QV_RESULT_SAMPLES ? plan->results[0].bits : 0,
      .columns = plan->results[0].columns,
      .element_size = precision == QV_PRECISION_F32 ? sizeof(float) : sizeof(double),
      .simulated_qubits = (uint32_t)plan->live_qubits,
      .passes = plan->pass_count,
  };
  info.state_bytes = (uint64_t)2 * info.element_size << plan->live_qubits;
  for (size_t i = plan->shared_pass_count; i < plan->pass_count; i++)
    info.operations_per_amplitude += qv_pass_share(plan, i) * plan->passes[i].operations;
  info.operations_per_amplitude += qv_gradient_operations(plan);
  return info;
}

/* The memory that a state may take. A GPU has started. */
static uint64_t state_limit(const qv_binding_order *order) {
  const qv_gpu_calls *gpu = order->backend->gpu;
  if (!gpu) return order->context->options.memory_limit;
  return QV_MIN(order->context->options.gpu_memory_limit, gpu->traits(order->device).memory_bytes);
}

static qv_status make_plan(const qv_binding_order *order, qv_binding *binding) {
  qv_precision precision = order->request->precision;
  qv_geometry geometry =
      order->geometry ? *order->geometry : order->backend->geometry(order->device, precision);
  if (order->batch_rows) geometry.batch_rows = order->batch_rows;
  uint64_t limit = state_limit(order);
  QV_TRY((order->request->shots ? qv_sampling_create : qv_plan_create)(
      order->program, order->request, &geometry, limit, &binding->plan));
  if (order->request->shots && !order->backend->gpu) binding->backend = &qv_cpu_sampler;
  binding->info = describe_plan(binding->plan, precision);
  binding->info.device = order->backend->device;
  size_t columns = binding->plan->columns;
  double row_bytes = (double)columns * (double)binding->info.element_size;
  if (row_bytes <= (double)limit) return QV_OK;
  return qv_status_create(QV_CODE_OUT_OF_MEMORY,
                          "one row of %zu results takes %s, and the memory limit is %s", columns,
                          qv_size_format(row_bytes).text, qv_size_format((double)limit).text);
}

static qv_status make_runner(const qv_binding_order *order, qv_binding *binding) {
  QV_TRY(binding->backend->create_runner(order->device, binding->plan, order->request->precision,
                                         &binding->runner));
  return binding->backend->limit_memory(binding->runner, order->memory_limit, &binding->info);
}

qv_status qv_binding_create(const qv_binding_order *order, qv_binding *out_binding) {
  qv_context *context = order->context;
  *out_binding = (qv_binding){.backend = order->backend};
  qv_trace_span span =
      qv_trace_begin(context->options.trace, order->backend->gpu ? "plan for the GPU" : "plan");
  qv_status status = make_plan(order, out_binding);
  qv_context_begin_turn(context);
  if (status == QV_OK) status = make_runner(order, out_binding);
  if (status == QV_OK)
    out_binding->row_seconds = qv_estimate_row(out_binding, context);
  else
    qv_binding_destroy(out_binding);
  qv_context_end_turn(context, QV_OK);
  qv_trace_end(span);
  return status;
}

qv_status qv_binding_borrow(qv_context *context, qv_plan *plan, qv_binding *out_binding) {
  *out_binding = (qv_binding){.backend = context->backend,
                              .plan = plan,
                              .info = describe_plan(plan, QV_PRECISION_F64),
                              .borrows_plan = true};
  out_binding->info.device = context->backend->device;
  out_binding->row_seconds = qv_estimate_row(out_binding, context);
  return make_runner(&(qv_binding_order){.device = context->device,
                                         .request = &(qv_request){.precision = QV_PRECISION_F64},
                                         .memory_limit = context->options.memory_limit},
                     out_binding);
}

void qv_binding_destroy(qv_binding *binding) {
  if (binding->runner) binding->backend->destroy_runner(binding->runner);
  if (binding->borrows_plan) binding->plan = NULL;
  if (binding->plan && binding->plan->sampling)
    qv_sampling_destroy(binding->plan->sampling);
  else
    qv_plan_destroy(binding->plan);
  *binding = (qv_binding){0};
}

static uint64_t preparations_of(const qv_profile *profile) {
  return profile->allocations + profile->kernel_loads;
}

qv_run_count qv_run_count_begin(qv_context *context, bool is_gpu) {
  return (qv_run_count){context, is_gpu, preparations_of(&context->profile),
                        qv_trace_begin(context->options.trace, is_gpu ? "run" : "compute")};
}

qv_status qv_run_count_end(qv_run_count count, const qv_run *run, bool *has_run, qv_status status) {
  qv_profile *profile = &count.context->profile;
  double seconds = qv_trace_end(count.span);
  if (*has_run && count.preparations == preparations_of(profile)) {
    profile->warm_runs++;
    profile->warm_seconds += seconds;
  } else {
    profile->cold_runs++;
    profile->cold_seconds += seconds;
  }
  *has_run = true;
  if (!count.is_gpu) profile->compute_seconds += seconds;
  if (status == QV_OK)
    *(count.is_gpu ? &profile->gpu_rows : &profile->cpu_rows) += run->inputs.rows;
  return status;
}

qv_status qv_binding_run(qv_binding *binding, qv_context *context, const qv_run *run) {
  qv_run_count count = qv_run_count_begin(context, binding->backend->gpu != NULL);
  return qv_run_count_end(count, run, &binding->has_run,
                          binding->backend->run(binding->runner, run));
}
