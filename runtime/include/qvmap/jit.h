/* The second tier: kernels that are compiled for one plan. A GPU's driver compiles them.
 * The library has no compiler for the CPU, so a context is given one as a callback. docs/jit.md has
 * the method. */
#ifndef QVMAP_JIT_H
#define QVMAP_JIT_H

#include "qvmap/status.h"

/* AUTO runs the first tier at once. Where the work repays it, kernels are compiled beside that and
 * take over; a failure leaves the first tier running. ON waits for them before a plan's first run,
 * and a failure fails that run. No mode changes a bit of a result. */
typedef enum qv_jit { QV_JIT_AUTO, QV_JIT_ON, QV_JIT_OFF } qv_jit;

/* Machine code, from malloc; the library frees it. NULL bytes mean that there is none. */
typedef struct qv_kernel_code {
  void *bytes;
  size_t size;
  bool is_new; /* compiled for this order, and not kept from before */
} qv_kernel_code;

typedef struct qv_kernel_order {
  /* A serialised plan, which names its target and is all that the code depends on. It is private to
   * one version of the library. */
  const void *plan;
  size_t plan_size;
  /* Without this the call is on a run's own thread, and may only look for code that it has kept. */
  bool may_compile;
  /* True once nobody wants the code. A long compile should ask now and then. */
  bool (*is_abandoned)(const struct qv_kernel_order *order);
  /* For a GPU, whose driver has a compiler, and else NULL. A source that has not kept the code
   * calls it if it may compile. A context without a source calls it itself. */
  qv_status (*compile)(const struct qv_kernel_order *order, qv_kernel_code *out_code);
} qv_kernel_order;

/* Any number of threads may call `supply` at once. Nothing waits for an abandoned call, so it may
 * end after its context is gone or while the process exits: `user` must last for ever. The library
 * runs the code that it gets. */
typedef struct qv_kernel_source {
  qv_status (*supply)(void *user, const qv_kernel_order *order, qv_kernel_code *out_code);
  void *user;
} qv_kernel_source;

#endif
