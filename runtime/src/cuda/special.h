/* The second tier on a GPU: a module for each job of a plan, which the driver compiles from PTX. */
#ifndef QV_CUDA_SPECIAL_H
#define QV_CUDA_SPECIAL_H

#include "cuda/engine/ptx/ptx.h"
#include "cuda/gpu.h"

/* An errand's own hold on the context's GPUs, as it may outlive the context. */
typedef struct qv_holding {
  qv_driver driver;
  pid_t process;
  size_t job_count, gpu_count, threads;
  int shared_bytes;
  struct qv_held_gpu {
    int number, capability;
    CUdevice handle;
    CUcontext context;
  } gpus[];
} qv_holding;

#define QV_HELD_TRY(held, gpu, action, call)                                                       \
  QV_TRY(qv_driver_status(&(held)->driver, (held)->driver.call, (gpu)->number, action))

/* The code starts with one of these for each GPU and then each job. */
typedef struct qv_cubin {
  uint64_t offset, size;         /* 0 for a job that stays with the first tier */
  uint32_t joined, shared_bytes; /* as in qv_ptx_block */
} qv_cubin;

typedef struct qv_cuda_special_kernel {
  CUmodule module;
  CUfunction function;
  uint32_t joined, shared_bytes;
} qv_cuda_special_kernel;

/* compile.c: from a runner to an order, and from that to code. */
void qv_cuda_special_write_order(const void *runner, qv_sink *sink);
qv_status qv_cuda_special_compile(void *holding, const qv_kernel_order *order,
                                  qv_kernel_code *out_code);

/* special.c */
qv_tier qv_cuda_special_create_tier(qv_cuda_runner *runner);
qv_status qv_cuda_special_begin_run(qv_cuda_runner *runner, const qv_run *run);
/* Of what qv_tier_kernels gave. NULL for a launch that stays with the first tier. */
const qv_cuda_special_kernel *qv_cuda_special_find(const qv_cuda_runner *runner,
                                                   const void *kernels, const qv_gpu *gpu,
                                                   size_t job);

static inline qv_gpu_image qv_image_of(const qv_cuda_runner *runner) {
  return (qv_gpu_image){runner->info.image, runner->info.image_bytes};
}

#endif
