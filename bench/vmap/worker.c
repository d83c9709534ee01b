#include "worker.h"

#include "../engines/worker_errors.h"

#include <stdlib.h>
#include <string.h>

struct vmap_worker {
  qv_context *context;
  qv_compiled *compiled;
  qv_view argument, result;
};

static bool shape_view(const qv_array_type *type, qv_view *out_view) {
  *out_view = (qv_view){.dtype = type->dtype, .rank = type->rank};
  memcpy(out_view->shape, type->shape, sizeof type->shape);
  size_t bytes;
  return qv_view_make_dense(out_view, &bytes);
}

vmap_worker *vmap_worker_create(const char *path, const char *passes, uint32_t threads) {
  vmap_worker *self = calloc(1, sizeof *self);
  if (!self) return NULL;
  const qv_compile_options options = {.wants_function = true, .passes = passes};
  self->compiled =
      qv_driver_compile_file_with(path, &options, (qv_diagnostic_sink){print_diagnostic, stderr});
  const qv_context_options device = {.device = QV_DEVICE_CPU, .threads = threads};
  if (self->compiled && succeeded(qv_context_create(&device, &self->context))) {
    qv_function_info info = qv_function_describe(self->compiled->function);
    if (info.argument_count == 1 && info.result_count == 1 &&
        shape_view(info.arguments, &self->argument) && shape_view(info.results, &self->result))
      return self;
  }
  vmap_worker_destroy(self);
  return NULL;
}

bool vmap_worker_run(vmap_worker *self, double *argument, double *out_result, size_t calls) {
  self->argument.data = argument;
  self->result.data = out_result;
  const qv_call call = {.context = self->context,
                        .arguments = &self->argument,
                        .argument_count = 1,
                        .results = &self->result,
                        .result_count = 1};
  for (size_t i = 0; i < calls; i++)
    if (!succeeded(qv_function_call(self->compiled->function, &call, NULL))) return false;
  return true;
}

void vmap_worker_destroy(vmap_worker *self) {
  if (!self) return;
  qv_compiled_destroy(self->compiled);
  qv_context_destroy(self->context);
  free(self);
}
