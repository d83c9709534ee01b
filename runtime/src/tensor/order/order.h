/* The order in which a network is contracted, and the search for it. Nothing here knows a gate or
 * reads a clock: effort is counted, so the same network always gets the same order. */
#ifndef QV_TENSOR_ORDER_ORDER_H
#define QV_TENSOR_ORDER_ORDER_H

#include "base/memo.h"
#include "tensor/contraction.h"

#include <string.h>

typedef struct qv_outline_tensor {
  const qv_index *indices;
  uint32_t rank;
  bool varies;
} qv_outline_tensor;

/* A network without its entries. An index lies on two tensors or more, or is an output. */
typedef struct qv_outline {
  const qv_outline_tensor *tensors;
  uint32_t tensor_count, index_count;
  const qv_index *outputs;
  uint32_t output_count;
} qv_outline;

/* With n tensors, step i makes tensor n + i. */
typedef struct qv_merge {
  uint32_t left, right;
} qv_merge;

typedef struct qv_order {
  qv_merge *steps; /* one fewer than the tensors */
  qv_index sliced[QV_TENSOR_MAX_SLICED];
  uint32_t sliced_count;
  uint32_t width; /* of a slice */
  /* Of all slices: the complex multiply-adds, and those with the traffic counted in. */
  double products, cost;
  bool is_abandoned; /* as too wide to finish: there are no steps, and the figures are of a part */
} qv_order;

/* What an entry that is read or written costs, and a step, in multiply-adds; and their time. */
#define QV_ENTRY_COST 4.0
#define QV_STEP_COST 200.0
#define QV_COST_SECONDS 0.12e-9

/* Of a step that is the same for all rows, in a network that is not. */
#define QV_SHARED_WEIGHT 0.0625

enum { QV_MAX_EXPONENT = 900 };

static inline double qv_two_to(uint32_t exponent) {
  uint64_t bits = (uint64_t)(QV_MIN(exponent, QV_MAX_EXPONENT) + 1023) << 52;
  double power;
  memcpy(&power, &bits, sizeof power);
  return power;
}

/* One thread's means. `effort` adds up the seconds that the work takes on a usual core. */
typedef struct qv_searcher {
  qv_arena kept;  /* until a trial ends */
  qv_arena brief; /* each of the functions below releases it before it returns */
  uint64_t random;
  double effort;
} qv_searcher;

static inline uint64_t qv_searcher_draw(qv_searcher *searcher) {
  return qv_scramble(searcher->random += UINT64_C(0x9e3779b97f4a7c15));
}

/* From 0 to below 1. */
static inline double qv_searcher_uniform(qv_searcher *searcher) {
  return (double)(qv_searcher_draw(searcher) >> 11) * 0x1p-53;
}

/* A network after the steps that make no tensor larger, which need no search. */
typedef struct qv_core {
  qv_outline outline;
  const qv_merge *steps;
  uint32_t step_count;
  const uint32_t *tensors; /* what each of the outline's is, among the network's and those steps' */
  const qv_index *indices; /* the network's number for each of the outline's */
} qv_core;

/* core.c. The result lies in `arena`. */
qv_core qv_core_find(qv_searcher *searcher, const qv_outline *network, qv_arena *arena);

/* greedy.c: sums one index after another, each time the one with the lowest score. */
typedef struct qv_greed {
  /* The score is the rank of the result, less this much of the largest operand's: with 0 all
   * tensors stay small for as long as they can, and with 1 a single one grows. */
  double growth;
  double noise;
  bool follows_numbers; /* in place of all that; for a circuit it is a state vector's order */
  double cost_to_beat;  /* it is abandoned there; 0 for none */
} qv_greed;

/* The steps lie in the searcher's `kept`. */
qv_order qv_order_greedily(qv_searcher *searcher, const qv_outline *outline, qv_greed greed);

/* anneal.c: turns pairs of steps at random, ever less often for the worse. */
typedef struct qv_cooling {
  double seconds;
  double first_beta; /* the inverse of the temperature that it starts at */
  uint32_t width;    /* wider tensors are penalised */
} qv_cooling;

/* For a move at each step. */
static inline double qv_sweep_seconds(const qv_outline *outline) {
  return outline->tensor_count * (17e-9 + 1.5e-9 / 64 * outline->index_count);
}

/* It keeps the sliced indices, and leaves the figures stale. */
void qv_order_anneal(qv_searcher *searcher, const qv_outline *outline, qv_cooling cooling,
                     qv_order *order);

/* slice.c. The first fills in the figures. The second slices the order until it is no wider than
 * `width`, or has all the sliced indices that it may, and anneals it for about `seconds`. */
void qv_order_measure(qv_searcher *searcher, const qv_outline *outline, qv_order *order);
void qv_order_slice(qv_searcher *searcher, const qv_outline *outline, uint32_t width,
                    double seconds, qv_order *order);

/* Into steps that `to` has already. */
static inline void qv_order_assign(qv_order *to, const qv_order *from, const qv_outline *outline) {
  qv_merge *steps = to->steps;
  if (!from->is_abandoned) memcpy(steps, from->steps, (outline->tensor_count - 1) * sizeof *steps);
  *to = *from;
  to->steps = steps;
}

static inline qv_order qv_order_copy(qv_arena *arena, const qv_order *order,
                                     const qv_outline *outline) {
  qv_order copy = {.steps = QV_NEW(arena, qv_merge, outline->tensor_count)};
  qv_order_assign(&copy, order, outline);
  return copy;
}

#endif
