#include "qvmap_worker.h"

#include "../sum_of_z.h"
#include "driver/kernels.h"
#include "qvmap/qvmap.h"
#include "worker_errors.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct worker {
  qv_executable *executable;
  size_t parameter_count;
  size_t outcome_count;
  uint32_t qubits;
  bool has_gradients;
};

const char *worker_version(void) { return qv_version(); }

const char *worker_default_instruction_set(void) {
  static char name[32];
  qv_context *context = NULL;
  if (!succeeded(qv_context_create(&(qv_context_options){.device = QV_DEVICE_CPU}, &context)))
    return "";
  snprintf(name, sizeof name, "%s", qv_context_describe(context).instruction_set);
  qv_context_destroy(context);
  return name;
}

qv_context *worker_open_context(uint32_t threads, const char *instruction_set, qv_jit jit) {
  qv_context_options options = {.device = QV_DEVICE_CPU,
                                .threads = threads,
                                .instruction_set = instruction_set,
                                .host_buffers_only = true,
                                .jit = jit};
  qv_context *context = NULL;
  bool ok = succeeded(qv_driver_kernel_source(NULL, &options.kernel_source)) &&
            succeeded(qv_context_create(&options, &context));
  return ok ? context : NULL;
}

worker *worker_create(qv_context *context, const char *qasm, size_t rows, bool f32,
                      bool gradients) {
  worker *self = calloc(1, sizeof *self);
  qv_source source = {.name = "<circuit>", .text = (char *)qasm, .length = strlen(qasm)};
  qv_compiled *compiled = qv_driver_compile_source(&source, QV_LANGUAGE_QASM, NULL,
                                                   (qv_diagnostic_sink){print_diagnostic, stderr});
  const qv_program *program = compiled ? compiled->circuit->program : NULL;
  qv_request *request = NULL;
  if (self && program && succeeded(qv_request_create(&request)) &&
      succeeded(qv_request_set_precision(request, f32 ? QV_PRECISION_F32 : QV_PRECISION_F64)) &&
      succeeded(qv_request_set_batch_rows(request, rows)) &&
      (!gradients || succeeded(ask_sum_of_z(request, qv_program_qubit_count(program), true))) &&
      succeeded(qv_executable_create(context, program, request, &self->executable))) {
    self->parameter_count = qv_program_parameter_count(program);
    self->outcome_count = qv_executable_describe(self->executable).columns;
    self->qubits = qv_program_qubit_count(program);
    self->has_gradients = gradients;
  } else {
    worker_destroy(self);
    self = NULL;
  }
  qv_request_destroy(request);
  qv_compiled_destroy(compiled);
  return self;
}

double worker_operations(const worker *self) {
  const qv_executable_info info = qv_executable_describe(self->executable);
  return ldexp(info.operations_per_amplitude, (int)info.simulated_qubits - (int)self->qubits);
}

bool worker_run(const worker *self, const double *table, size_t rows, void *out) {
  const size_t columns = self->parameter_count;
  const qv_table params = {table, rows, columns, (ptrdiff_t)columns, 1};
  if (self->has_gradients) {
    const ptrdiff_t stride = 1 + (ptrdiff_t)columns;
    const qv_slice both[] = {{out, rows, 1, stride}, {(double *)out + 1, rows, columns, stride}};
    return succeeded(qv_executable_run(self->executable, &params, 1, both, 2));
  }
  const qv_slice probs = {out, rows, self->outcome_count, (ptrdiff_t)self->outcome_count};
  return succeeded(qv_executable_probs(self->executable, params, probs));
}

void worker_destroy(worker *self) {
  if (!self) return;
  qv_executable_destroy(self->executable);
  free(self);
}
