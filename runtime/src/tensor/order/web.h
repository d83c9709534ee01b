/* A network while it is being contracted, in outline: which tensors are left, and their indices. */
#ifndef QV_TENSOR_ORDER_WEB_H
#define QV_TENSOR_ORDER_WEB_H

#include "tensor/order/order.h"

/* An index with more holders is a *crowd*, as where thousands of gates share a control. No step may
 * look at all of those, or planning would be quadratic. */
enum { QV_MAX_SCANNED = 256 };

typedef struct qv_web_index {
  uint32_t *holders, holder_count; /* the tensors that are left with it */
  bool is_output, is_sliced;       /* a sliced one is on no tensor */
  uint32_t stamp, tally;           /* for counting */
} qv_web_index;

typedef struct qv_web {
  qv_arena *arena;
  qv_outline_tensor *tensors; /* the outline's, and then the steps' */
  bool *is_used;              /* by a step */
  uint32_t leaf_count, tensor_count;
  qv_merge *steps;
  qv_web_index *indices;
  uint32_t **places; /* with crowds: where each tensor stands among each of its indices' holders */
  uint32_t stamp;
  double shared_weight;
  /* Of the steps so far. `visits` counts the indices that were looked at. */
  double products, cost, visits;
  uint32_t width;
} qv_web;

#define QV_VISIT_SECONDS 4e-9

qv_web qv_web_create(qv_arena *arena, const qv_outline *outline, const qv_index *sliced,
                     uint32_t sliced_count);

/* The rank of the product of these distinct tensors. */
uint32_t qv_web_rank_of(qv_web *web, const uint32_t *tensors, uint32_t count);

/* Takes the step, and returns the number of its result. */
uint32_t qv_web_merge(qv_web *web, uint32_t left, uint32_t right);

/* A web with all of the order's steps taken. */
qv_web qv_web_replay(qv_arena *arena, const qv_outline *outline, const qv_order *order);

/* Gives the order the web's figures. */
void qv_web_sum_up(const qv_web *web, qv_order *order);

/* Lists the steps of a tree so that each follows its operands, the left one's first. Step i of
 * `tree` makes tensor leaf_count + i as usual, but may stand anywhere; the root is the last. */
void qv_steps_sort(qv_arena *scratch, const qv_merge *tree, uint32_t leaf_count, qv_merge *out);

#endif
