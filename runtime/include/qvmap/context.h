/* A device and its threads. The library keeps no state outside the handles that it returns. */
#ifndef QVMAP_CONTEXT_H
#define QVMAP_CONTEXT_H

#include "qvmap/status.h"

/* Any thread may use a context. Runs on one context take turns; runs on two go on at once. */
typedef struct qv_context qv_context;

typedef enum qv_device { QV_DEVICE_AUTO, QV_DEVICE_CPU, QV_DEVICE_CUDA } qv_device;

/* Zero is the default of every field. */
typedef struct qv_context_options {
  qv_device device;
  /* The most threads that a run uses, the caller's included. Default: the cores that the process's
   * affinity mask and cgroup allow. */
  uint32_t threads;
  /* The most bytes that an executable's states and coefficients take. Default: the memory that the
   * machine and the process's cgroup have left. */
  uint64_t memory_limit;
  /* "avx512", "avx2" or "portable". Default: the variable QVMAP_ISA, or else the best there is. */
  const char *instruction_set;
} qv_context_options;

/* `options` may be NULL. A device or instruction set that is not there is QV_CODE_UNAVAILABLE. */
QV_API QV_MUST_USE qv_status qv_context_create(const qv_context_options *options,
                                               qv_context **out_context);

/* Destroy its executables first. Accepts NULL. */
QV_API void qv_context_destroy(qv_context *context);

/* The options in force, with every default filled in. */
QV_API qv_context_options qv_context_describe(const qv_context *context);

#endif
