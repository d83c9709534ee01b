#include "cpu/special/foresee.h"

#include "base/error.h"
#include "cpu/cpu.h"
#include "layouts.h"

#include <stdlib.h>

static qv_status visit_plan(const qv_portfolio *portfolio, const qv_plan_visitor *visitor) {
  qv_sink sink = {0};
  qv_put_portfolio(&sink, portfolio);
  sink = (qv_sink){.data = malloc(sink.size), .capacity = sink.size};
  if (!sink.data) return qv_status_out_of_memory();
  qv_put_portfolio(&sink, portfolio);
  qv_status status = visitor->visit(visitor->user, sink.data, sink.size);
  free(sink.data);
  return status;
}

qv_status qv_special_foresee(const qv_cpu_runner *runner) {
  qv_portfolio *portfolio = qv_portfolio_create(runner);
  if (!portfolio) return qv_status_out_of_memory();
  qv_status status =
      portfolio->sketch_count ? visit_plan(portfolio, runner->device->visitor) : QV_OK;
  qv_portfolio_destroy(portfolio);
  return status;
}

qv_status qv_foresee_plans(const qv_program *program, const qv_request *request,
                           qv_plan_visitor visitor) {
  qv_status status = QV_OK;
#if defined(__x86_64__)
  static const qv_kernels *const sets[][2] = {{&qv_kernels_avx512_f64, &qv_kernels_avx512_f32},
                                              {&qv_kernels_avx2_f64, &qv_kernels_avx2_f32}};
  /* Planning runs no kernel and allocates no state, so neither need suit this machine. */
  qv_context *context;
  QV_TRY(qv_context_create(
      &(qv_context_options){.device = QV_DEVICE_CPU, .threads = 1, .memory_limit = QV_BIT(48)},
      &context));
  qv_cpu_device *device = context->device;
  device->visitor = &visitor;
  for (size_t i = 0; i < QV_LENGTH(sets) && status == QV_OK; i++) {
    device->kernels[QV_PRECISION_F64] = sets[i][0];
    device->kernels[QV_PRECISION_F32] = sets[i][1];
    qv_executable *executable;
    status = qv_executable_create(context, program, request, &executable);
    /* A small state has a second plan. */
    if (status == QV_OK) status = qv_executable_set_batch_rows(executable, 1);
    qv_executable_destroy(executable);
  }
  qv_context_destroy(context);
#else
  (void)program, (void)request, (void)visitor;
#endif
  return status;
}
