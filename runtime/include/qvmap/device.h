/* Which device does the work: starting a GPU, describing it, and what QV_DEVICE_AUTO chooses by. */
#ifndef QVMAP_DEVICE_H
#define QVMAP_DEVICE_H

#include "qvmap/executable.h"

/* Waits for a context that starts in the background, and says whether its GPUs started. Any call
 * that needs them waits too, and fails in the same way. */
QV_API QV_MUST_USE qv_status qv_context_wait_until_started(qv_context *context);

typedef struct qv_gpu_info {
  int number;
  char name[128];
  int compute_capability; /* 90 for sm_90 */
  int driver_version;     /* the CUDA version that it supports: 13000 for 13.0 */
  int multiprocessors;
  uint64_t memory_bytes;
  uint64_t reserved[8];
} qv_gpu_info;

/* Describes the context's GPUs, from index 0 on. False past the last, and for a context that has
 * started none. */
QV_API bool qv_context_describe_gpu(qv_context *context, size_t index, qv_gpu_info *out_info);

/* Tells QV_DEVICE_AUTO that this many rows will come, in any number of runs. It chooses now, starts
 * the GPU if that will finish first, and keeps the choice for them; qv_executable_describe then
 * describes the chosen device. After them each run chooses again. QV_JIT_AUTO counts them too, on
 * any context. */
QV_API void qv_executable_expect_rows(qv_executable *executable, uint64_t rows);

#endif
