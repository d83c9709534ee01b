/* A device and its threads. The library keeps no state outside the handles that it returns. */
#ifndef QVMAP_CONTEXT_H
#define QVMAP_CONTEXT_H

#include "qvmap/communicator.h"
#include "qvmap/jit.h"
#include "qvmap/status.h"
#include "qvmap/trace.h"

/* Any thread may use a context. Runs on one context take turns; runs on two go on at once. */
typedef struct qv_context qv_context;

/* AUTO runs rows where they finish first, counting a GPU's start-up and its bus; a run with a
 * buffer on a GPU runs there. CUDA takes such buffers too, and the CPU refuses them. */
typedef enum qv_device { QV_DEVICE_AUTO, QV_DEVICE_CPU, QV_DEVICE_CUDA } qv_device;

#define QV_ALL_GPUS UINT64_MAX

/* Zero is the default of every field. Here and in other structs, later fields take the place of
 * `reserved`, so the size stays. Options that set such a word are QV_CODE_UNSUPPORTED. */
typedef struct qv_context_options {
  qv_device device;
  /* The most threads that a run uses, the caller's included. Default: the cores that the process's
   * affinity mask and cgroup allow. */
  uint32_t threads;
  /* The most bytes of the host's memory that an executable's runs take. Default: the memory that
   * the machine and the process's cgroup have left. */
  uint64_t memory_limit;
  /* "avx512", "avx2" or "portable". Default: the variable QVMAP_ISA, or else the best there is. */
  const char *instruction_set;
  /* Bit n stands for CUDA's device n; several share a run's rows. Default: device 0, or with
   * AUTO the one whose buffer makes it start a GPU. */
  uint64_t gpus;
  /* The most bytes that a run takes on each GPU, which is never more than is free there. Default:
   * `memory_limit` if that is given, and else UINT64_MAX. */
  uint64_t gpu_memory_limit;
  /* Every submission and copy waits for its work, and a GPU's copies do not overlap its kernels. */
  bool synchronous;
  /* With CUDA, creating the context returns at once and the GPUs start on another thread. */
  bool starts_in_background;
  /* A promise that no buffer lies on a GPU. On a machine that has one, it saves a CPU or AUTO
   * context a system call for each buffer of each run. */
  bool host_buffers_only;
  qv_trace *trace;
  qv_jit jit;
  /* Of kernels for one plan. Without one, in any mode, the CPU has only those that an embedded
   * program brings. */
  qv_kernel_source kernel_source;
  /* The ranks that share a row's slices, or a state too large for one. It outlives the context. All
   * of them create the same executables in the same order; see qv_executable_info's `ranks`. */
  const qv_communicator *communicator;
  /* This process's number among those of its machine that divide `gpus` between them, and their
   * count. They take the GPUs in turn, and share them if there are too few. If `gpus` names none,
   * each takes one of all there are. */
  uint32_t local_rank, local_ranks;
  uint64_t reserved[16];
} qv_context_options;

/* `options` may be NULL. A device or instruction set that is not there is QV_CODE_UNAVAILABLE. */
QV_API QV_MUST_USE qv_status qv_context_create(const qv_context_options *options,
                                               qv_context **out_context);

/* Destroy its executables, streams and events first. Accepts NULL. */
QV_API void qv_context_destroy(qv_context *context);

/* The options in force, with every default filled in. AUTO becomes CPU on a machine that has no
 * GPU. It does not wait for a start. */
QV_API qv_context_options qv_context_describe(const qv_context *context);

#endif
