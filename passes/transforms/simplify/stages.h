/* Where arithmetic goes in a run of gates: as early as its operands allow. Each op that yields an
 * outcome starts a stage, and a value stands before the first gate or event of its own stage. */
#ifndef QV_PASSES_TRANSFORMS_SIMPLIFY_STAGES_H
#define QV_PASSES_TRANSFORMS_SIMPLIFY_STAGES_H

#include "dialect/ops.h"

/* Zero is a new run. */
typedef struct qv_stages {
  MlirOperation at_hand;          /* the op that the sweep has reached */
  uint32_t current;               /* its stage */
  QV_ARRAY(MlirOperation) starts; /* by stage; the current one may have none yet */
  qv_map by_value;                /* but for those of stage 0 */
} qv_stages;

/* The op at hand is a gate or an event, and stays where it is. */
void qv_stages_pass(qv_stages *stages);

/* 0 for a null value. */
uint32_t qv_stages_of(const qv_stages *stages, MlirValue value);

/* Moves an op with one result, which is the op at hand or stands before it, to its stage. */
void qv_stages_hoist(qv_stages *stages, MlirOperation op);

void qv_stages_end_run(qv_stages *stages);

#endif
