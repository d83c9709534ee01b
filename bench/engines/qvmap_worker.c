#include "qvmap_worker.h"

#include "qvmap/qvmap.h"
#include "worker_errors.h"

#include <stdlib.h>

struct worker {
  qv_context *context;
  qv_executable *executable;
  size_t parameter_count;
  size_t outcome_count;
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

worker *worker_create(const char *path, bool f32, uint32_t threads, const char *instruction_set) {
  const qv_context_options options = {
      .device = QV_DEVICE_CPU, .threads = threads, .instruction_set = instruction_set};
  worker *self = calloc(1, sizeof *self);
  qv_compiled *compiled =
      qv_driver_compile_file(path, (qv_diagnostic_sink){print_diagnostic, stderr});
  qv_request *request = NULL;
  if (self && compiled && succeeded(qv_context_create(&options, &self->context)) &&
      succeeded(qv_request_create(&request)) &&
      succeeded(qv_request_set_precision(request, f32 ? QV_PRECISION_F32 : QV_PRECISION_F64)) &&
      succeeded(qv_executable_create(self->context, compiled->circuit->program, request,
                                     &self->executable))) {
    self->parameter_count = qv_program_parameter_count(compiled->circuit->program);
    self->outcome_count = qv_executable_describe(self->executable).columns;
  } else {
    worker_destroy(self);
    self = NULL;
  }
  qv_request_destroy(request);
  qv_compiled_destroy(compiled);
  return self;
}

bool worker_run(const worker *self, const double *table, size_t rows, void *out_probs) {
  const qv_table params = {table, rows, self->parameter_count, (ptrdiff_t)self->parameter_count, 1};
  const qv_slice probs = {out_probs, rows, self->outcome_count, (ptrdiff_t)self->outcome_count};
  return succeeded(qv_executable_probs(self->executable, params, probs));
}

void worker_destroy(worker *self) {
  if (!self) return;
  qv_executable_destroy(self->executable);
  qv_context_destroy(self->context);
  free(self);
}
