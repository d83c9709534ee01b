/* The conditions that a sweep is inside. Gates under the same ones have the same scope. */
#ifndef QV_PASSES_TRANSFORMS_SIMPLIFY_CONDITIONS_H
#define QV_PASSES_TRANSFORMS_SIMPLIFY_CONDITIONS_H

#include "transforms/simplify/angles.h"

/* Zero is outside all conditions. */
typedef struct qv_conditions {
  uint32_t scope;
  QV_ARRAY(uint32_t) parents; /* of scope n at n - 1 */
  qv_map scope_by_condition;
  QV_ARRAY(MlirOperation) begins;
} qv_conditions;

void qv_conditions_begin(qv_conditions *conditions, MlirOperation begin_if);
void qv_conditions_end(qv_conditions *conditions);

/* Erases the pairs that hold nothing and cannot fail, and frees the tables. */
void qv_conditions_finish(qv_conditions *conditions, const qv_angles *angles);

#endif
