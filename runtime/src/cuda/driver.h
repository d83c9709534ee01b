/* The functions of NVIDIA's driver, found at run time so that one build serves any machine. */
#ifndef QV_CUDA_DRIVER_H
#define QV_CUDA_DRIVER_H

#include "qvmap/status.h"

#include <cuda.h>

/* The toolkit's header turns some of these names into those of their current versions. */
#define QV_DRIVER_FUNCTIONS(X)                                                                     \
  X(cuDriverGetVersion)                                                                            \
  X(cuGetErrorName)                                                                                \
  X(cuGetErrorString)                                                                              \
  X(cuInit)                                                                                        \
  X(cuDeviceGetCount)                                                                              \
  X(cuDeviceGet)                                                                                   \
  X(cuDeviceGetName)                                                                               \
  X(cuDeviceGetAttribute)                                                                          \
  X(cuDeviceTotalMem)                                                                              \
  X(cuDevicePrimaryCtxRetain)                                                                      \
  X(cuDevicePrimaryCtxRelease)                                                                     \
  X(cuCtxGetCurrent)                                                                               \
  X(cuCtxSetCurrent)                                                                               \
  X(cuLinkCreate)                                                                                  \
  X(cuLinkAddData)                                                                                 \
  X(cuLinkComplete)                                                                                \
  X(cuLinkDestroy)                                                                                 \
  X(cuModuleLoadData)                                                                              \
  X(cuModuleUnload)                                                                                \
  X(cuModuleGetFunction)                                                                           \
  X(cuFuncSetAttribute)                                                                            \
  X(cuLaunchKernel)                                                                                \
  X(cuMemGetInfo)                                                                                  \
  X(cuMemAlloc)                                                                                    \
  X(cuMemFree)                                                                                     \
  X(cuMemHostAlloc)                                                                                \
  X(cuMemFreeHost)                                                                                 \
  X(cuPointerGetAttributes)                                                                        \
  X(cuMemcpyAsync)                                                                                 \
  X(cuMemcpy2DAsync)                                                                               \
  X(cuStreamCreate)                                                                                \
  X(cuStreamDestroy)                                                                               \
  X(cuStreamGetCtx)                                                                                \
  X(cuStreamSynchronize)                                                                           \
  X(cuStreamWaitEvent)                                                                             \
  X(cuEventCreate)                                                                                 \
  X(cuEventDestroy)                                                                                \
  X(cuEventRecord)                                                                                 \
  X(cuEventQuery)                                                                                  \
  X(cuEventSynchronize)                                                                            \
  X(cuEventElapsedTime)

typedef struct qv_driver {
#define QV_DRIVER_FIELD(name) __typeof__(name) *name; /* NOLINT(bugprone-macro-parentheses) */
  QV_DRIVER_FUNCTIONS(QV_DRIVER_FIELD)
#undef QV_DRIVER_FIELD
  int version;
} qv_driver;

/* Whether loading the driver has a chance. It loads nothing. */
bool qv_driver_may_be_present(void);

/* Loads and initialises it. It stays loaded, as its own threads outlive every context. */
qv_status qv_driver_load(qv_driver *out_driver, int *out_gpu_count);

/* QV_OK for CUDA_SUCCESS. `action` continues "GPU 0 could not"; a negative `gpu` is the driver. */
qv_status qv_driver_status(const qv_driver *driver, CUresult result, int gpu, const char *action);

#endif
