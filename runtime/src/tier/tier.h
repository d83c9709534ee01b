/* Decides whether one plan gets kernels of its own, fetches them, and holds them. */
#ifndef QV_TIER_TIER_H
#define QV_TIER_TIER_H

#include "backend.h"
#include "tier/precompiled.h"

/* What a back end gives its tier. `owner` is used only during qv_tier_begin_run. */
typedef struct qv_tier_calls {
  /* One frame, whose magic names the generator. It is called twice, to measure and to write. */
  void (*write_plan)(const void *owner, qv_sink *sink);
  /* Optional. What `load` and `unload` need, as they may run after the owner and its context are
   * gone, on another thread. NULL if it cannot be had. */
  void *(*hold)(void *owner);
  void (*release)(void *held);
  /* Optional. With it, the tier needs no source. */
  qv_status (*compile)(void *held, const qv_kernel_order *order, qv_kernel_code *out_code);
  /* It keeps nothing of `code`. */
  qv_status (*load)(void *held, const void *code, size_t size, void **out_kernels);
  void (*unload)(void *held, void *kernels);
  /* Loading takes so long that even kept code is fetched beside the run. */
  bool loads_slowly;
} qv_tier_calls;

/* Estimates, in seconds on the clock. */
typedef struct qv_tier_costs {
  double saved_per_row; /* 0 or less where the kernels do not win, and then AUTO leaves them */
  double compile;
  double recall;  /* writing the plan, finding its code in a cache, and loading that */
  double overlap; /* the share of its speed that a run keeps during a compile; 0 is cautious */
} qv_tier_costs;

typedef enum qv_tier_stage {
  QV_TIER_UNASKED,
  QV_TIER_NOT_KEPT, /* the source had no code at hand */
  QV_TIER_ORDERED,
  QV_TIER_SETTLED,
} qv_tier_stage;

typedef struct qv_tier {
  qv_context *context;
  const qv_tier_calls *calls;
  void *owner;
  qv_kernel_source source;
  qv_precompiled precompiled;
  qv_jit mode;
  qv_tier_stage stage;
  double forgone_seconds; /* that the kernels would have saved the runs so far */
  struct qv_errand *errand;
} qv_tier;

/* All of these but qv_tier_kernels need the context's turn. */
qv_tier qv_tier_create(qv_context *context, const qv_tier_calls *calls, void *owner);

/* False once qv_tier_begin_run has nothing left to do, so that its costs need no estimate. */
static inline bool qv_tier_is_open(const qv_tier *tier) { return tier->stage != QV_TIER_SETTLED; }

/* Whether qv_tier_begin_run would write the plan, for an owner that prepares that only on need. */
bool qv_tier_will_ask(const qv_tier *tier, const qv_run *run, qv_tier_costs costs);

/* Only QV_JIT_ON waits or fails. While it waits, the run's progress callback may cancel it. */
qv_status qv_tier_begin_run(qv_tier *tier, const qv_run *run, qv_tier_costs costs);

/* What `load` gave, or NULL until then. Any of a run's threads may ask, between any two chunks. */
void *qv_tier_kernels(const qv_tier *tier);

/* Brings a finished compile to the profile and the trace, and counts a run that used kernels. */
void qv_tier_end_run(qv_tier *tier, bool used_kernels);

/* Waits for no compile. The kernels must be idle. Accepts a zeroed tier. */
void qv_tier_destroy(qv_tier *tier);

#endif
