#include "adapter.h"

#include "../sum_of_z.h"

#include <math.h>
#include <string.h>

qv_status adapter_create_context(const char *device, qv_jit jit, qv_context **out_context) {
  qv_context_options options = {
      .jit = jit, .device = strcmp(device, "cpu") == 0 ? QV_DEVICE_CPU : QV_DEVICE_CUDA};
  return qv_context_create(&options, out_context);
}

static qv_status add_angle(qv_program *program, int32_t column, double factor,
                           qv_value *out_angle) {
  if (column < 0) return qv_program_add_constant(program, factor, out_angle);
  qv_status status = qv_program_add_parameter(program, (uint32_t)column, out_angle);
  if (status != QV_OK || factor == 1) return status;
  qv_value scale;
  status = qv_program_add_constant(program, factor, &scale);
  if (status != QV_OK) return status;
  return qv_program_add_operation(program, QV_OPERATOR_MUL, scale, *out_angle, out_angle);
}

qv_status adapter_add_gate(qv_program *program, const char *name, uint32_t target,
                           uint64_t controls, int32_t column, double factor) {
  qv_value angle = 0;
  qv_control listed[64];
  qv_gate gate = {.targets = &target,
                  .target_count = 1,
                  .controls = listed,
                  .operands = &angle,
                  .operand_count = !isnan(factor)};
  for (; controls; controls &= controls - 1)
    listed[gate.control_count++] = (qv_control){.qubit = (uint32_t)__builtin_ctzll(controls)};
  if (!qv_gate_find(name, strlen(name), &gate.kind))
    return qv_status_create(QV_CODE_INVALID_ARGUMENT, "there is no gate '%s'", name);
  qv_status status = gate.operand_count ? add_angle(program, column, factor, &angle) : QV_OK;
  return status != QV_OK ? status : qv_program_add_gate(program, &gate);
}

qv_status adapter_plan(qv_context *context, const qv_program *program, bool f32,
                       qv_executable **out_executable) {
  qv_request *request = NULL;
  qv_status status = qv_request_create(&request);
  if (status == QV_OK && f32) status = qv_request_set_precision(request, QV_PRECISION_F32);
  if (status == QV_OK) status = qv_executable_create(context, program, request, out_executable);
  qv_request_destroy(request);
  return status;
}

qv_status adapter_run(qv_executable *executable, const double *table, size_t rows,
                      void *out_probs) {
  qv_executable_info info = qv_executable_describe(executable);
  return qv_executable_probs(
      executable, (qv_table){table, rows, info.parameter_count, (ptrdiff_t)info.parameter_count, 1},
      (qv_slice){out_probs, rows, info.columns, (ptrdiff_t)info.columns});
}

qv_status adapter_plan_sum(qv_context *context, const qv_program *program, bool f32,
                           uint32_t qubits, bool differentiates, qv_executable **out_executable) {
  qv_request *request = NULL;
  qv_status status = qv_request_create(&request);
  if (status == QV_OK && f32) status = qv_request_set_precision(request, QV_PRECISION_F32);
  if (status == QV_OK) status = ask_sum_of_z(request, qubits, differentiates);
  if (status == QV_OK) status = qv_executable_create(context, program, request, out_executable);
  qv_request_destroy(request);
  return status;
}

qv_status adapter_differentiate(qv_executable *executable, const double *table, size_t rows,
                                void *out_values, void *out_gradients) {
  size_t columns = qv_executable_describe(executable).parameter_count;
  qv_slice out[] = {{out_values, rows, 1, 1}, {out_gradients, rows, columns, (ptrdiff_t)columns}};
  return qv_executable_run(executable, &(qv_table){table, rows, columns, (ptrdiff_t)columns, 1}, 1,
                           out, 2);
}

double adapter_operations_per_amplitude(const qv_executable *executable) {
  return qv_executable_describe(executable).operations_per_amplitude;
}

size_t adapter_passes(const qv_executable *executable) {
  return qv_executable_describe(executable).passes;
}

uint64_t adapter_chunks(qv_context *context) { return qv_context_profile(context).chunks; }

uint64_t adapter_jit_runs(qv_context *context) { return qv_context_profile(context).jit_runs; }

double adapter_jit_seconds(qv_context *context) { return qv_context_profile(context).jit_seconds; }
