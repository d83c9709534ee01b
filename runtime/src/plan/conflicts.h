/* Tells which of 64 ops conflict with another, as qv_ops_conflict would for each. */
#ifndef QV_PLAN_CONFLICTS_H
#define QV_PLAN_CONFLICTS_H

#include "plan/planner.h"

/* The reads, and the flips, of an op that the matrices hold. */
enum { QV_CONFLICT_PLANES = 2 };

/* Zero is empty. A matrix has a word for each dimension and plane, and a bit in it for each slot.
 * So one sum over a form's dimensions gives its parity with a flip of every slot. */
typedef struct qv_conflicts {
  uint64_t reads[QV_MAX_DIMENSIONS][QV_CONFLICT_PLANES];
  uint64_t flips[QV_MAX_DIMENSIONS][QV_CONFLICT_PLANES];
  uint64_t filled, wide; /* slots; a wide one's op is in no matrix */
  const qv_frame_op *ops[64];
} qv_conflicts;

/* The op must not change until it is removed. */
void qv_conflicts_add(qv_conflicts *self, size_t slot, const qv_frame_op *op);
void qv_conflicts_remove(qv_conflicts *self, size_t slot);

/* A bit for each slot. */
uint64_t qv_conflicts_with(const qv_conflicts *self, const qv_frame_op *op);

#endif
