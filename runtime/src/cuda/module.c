#include "cuda/module.h"

#include "base/error.h"

#include <stdlib.h>

struct qv_loaded_kernel {
  const qv_module_kernel *kernel;
  CUmodule module;
  bool owns_module;
  CUfunction function; /* NULL if it failed to load */
};

static qv_loaded_kernel *find(const qv_gpu *gpu, const qv_module_kernel *kernel) {
  for (size_t i = 0; i < gpu->loaded.count; i++)
    if (gpu->loaded.data[i].kernel == kernel) return &gpu->loaded.data[i];
  return NULL;
}

static qv_status add(qv_gpu *gpu, const qv_module_kernel *kernel) {
  if (!QV_RESERVE(gpu->loaded, 1)) return qv_status_out_of_memory();
  qv_loaded_kernel added = {.kernel = kernel};
  for (size_t i = 0; i < gpu->loaded.count; i++)
    if (gpu->loaded.data[i].kernel->fatbin == kernel->fatbin)
      added.module = gpu->loaded.data[i].module;
  added.owns_module = !added.module;
  if (added.owns_module)
    QV_GPU_TRY(gpu, "load the kernels", cuModuleLoadData(&added.module, kernel->fatbin));
  gpu->loaded.data[gpu->loaded.count++] = added;
  return QV_OK;
}

static qv_status load(qv_gpu *gpu, const qv_module_kernel *kernel) {
  qv_gpu_select(gpu);
  if (!find(gpu, kernel)) QV_TRY(add(gpu, kernel));
  qv_loaded_kernel *loaded = find(gpu, kernel);
  return qv_gpu_find_kernel(gpu, loaded->module, kernel->name, &loaded->function);
}

qv_status qv_gpu_prepare(qv_gpu *gpu, const qv_module_kernel *kernel) {
  const qv_loaded_kernel *loaded = find(gpu, kernel);
  if (loaded && loaded->function) return QV_OK;
  qv_trace_span span = qv_trace_begin(gpu->device->context->options.trace, "load a kernel");
  qv_status status = load(gpu, kernel);
  qv_gpu_profile(gpu)->load_seconds += qv_trace_end(span);
  return status;
}

qv_status qv_gpu_launch(qv_route route, const qv_module_kernel *kernel, qv_gpu_grid grid,
                        const void *argument) {
  qv_gpu *gpu = route.gpu;
  QV_TRY(qv_gpu_prepare(gpu, kernel));
  void *arguments[] = {(void *)argument};
  QV_GPU_TRY(gpu, "launch a kernel",
             cuLaunchKernel(find(gpu, kernel)->function, grid.blocks, 1, 1, grid.threads, 1, 1,
                            grid.shared_bytes, route.stream, arguments, NULL));
  qv_gpu_profile(gpu)->launches++;
  return QV_OK;
}

void qv_gpu_unload_modules(qv_gpu *gpu) {
  for (size_t i = 0; i < gpu->loaded.count; i++)
    if (gpu->loaded.data[i].owns_module)
      (void)gpu->driver->cuModuleUnload(gpu->loaded.data[i].module);
  free(gpu->loaded.data);
}
