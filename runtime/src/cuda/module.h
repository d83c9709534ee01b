/* Kernels in a fatbin of their own, which a GPU loads when one of them is first wanted. Their
 * folder declares them with qv_add_gpu_module, and their source includes module.cuh. */
#ifndef QV_CUDA_MODULE_H
#define QV_CUDA_MODULE_H

#include "cuda/gpu.h"

/* A constant, whose address names it. */
typedef struct qv_module_kernel {
  const char *fatbin; /* `extern const char qv_fatbin_NAME[]` */
  const char *name;
} qv_module_kernel;

typedef struct qv_gpu_grid {
  uint32_t blocks, threads, shared_bytes;
} qv_gpu_grid;

/* Does nothing the second time. Call it before opening a step, whose time would hold the load. */
qv_status qv_gpu_prepare(qv_gpu *gpu, const qv_module_kernel *kernel);

/* Prepares the kernel and queues it, with a copy of its one parameter. */
qv_status qv_gpu_launch(qv_route route, const qv_module_kernel *kernel, qv_gpu_grid grid,
                        const void *argument);

void qv_gpu_unload_modules(qv_gpu *gpu);

#endif
