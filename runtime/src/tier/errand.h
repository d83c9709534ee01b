/* One fetch of a plan's kernels. It owns all that it touches, so that its tier can leave it
 * running.
 */
#ifndef QV_TIER_ERRAND_H
#define QV_TIER_ERRAND_H

#include "tier/tier.h"

#include <stdatomic.h>
#include <sys/types.h>

typedef struct qv_errand {
  qv_kernel_order order;
  qv_kernel_source source;
  qv_precompiled precompiled; /* only of one that runs on its tier's thread */
  const qv_tier_calls *calls;
  void *held;
  pid_t process;
  atomic_uint holders, is_done;
  atomic_bool is_abandoned;
  /* These may be read once it is done. */
  void *kernels;
  qv_status status;
  bool has_compiled;
  double start, end;
} qv_errand;

/* Writes the tier's plan. NULL without memory. */
qv_errand *qv_errand_create(const qv_tier *tier, bool may_compile);

/* Does it on this thread. */
void qv_errand_run(qv_errand *errand);

/* Does it on a thread of its own. Without one, it is done at once, with a failure. */
void qv_errand_start(qv_errand *errand);

static inline bool qv_errand_is_done(qv_errand *errand) {
  return atomic_load_explicit(&errand->is_done, memory_order_acquire);
}

/* Returns whether it is done. */
bool qv_errand_wait(qv_errand *errand, long milliseconds);

/* In a forked child, which does not have the errand's thread. */
bool qv_errand_is_lost(qv_errand *errand);

/* The last of the tier and the thread to leave unloads the kernels. Accepts NULL. */
void qv_errand_abandon(qv_errand *errand);

#endif
