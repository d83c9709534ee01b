/* Proves that the ops of an earlier step compute what those of a later step do, by following both
 * back from their results. Integers that fold to constants are compared by their values. */
#ifndef QV_PASSES_TRANSFORMS_UNPEEL_MATCH_H
#define QV_PASSES_TRANSFORMS_UNPEEL_MATCH_H

#include "support/window.h"
#include "transforms/batch/body.h"
#include "transforms/batch/callees.h"

/* The most integers of a tensor that are compared by their values. */
#define QV_MAX_FOLDED 8

typedef struct qv_op_pair {
  MlirOperation later, earlier;
} qv_op_pair;

/* Integers that a later op uses, and what stands for them in the earlier one. */
typedef struct qv_progression {
  MlirOperation user;
  bool is_offset;
  size_t place; /* the operand, or the axis of a slice's offset */
  int64_t count, earlier[QV_MAX_FOLDED], later[QV_MAX_FOLDED];
} qv_progression;

typedef struct qv_matcher {
  qv_callees *callees;
  /* The earlier step stands before this op, in its block. */
  MlirOperation end;
  /* Whether the later step stands there too. Its constants may then differ, and the caller checks
   * the order of its effects. Otherwise they must be given to qv_match_ops. */
  bool allows_progress;

  /* What the later step starts from, and what the earlier one was found to start from. */
  qv_value_list carried, initial;
  QV_ARRAY(qv_op_pair) pairs;
  QV_ARRAY(qv_progression) progressions;

  size_t checked;
  QV_ARRAY(const void *) partners;
  qv_map partner_index, carried_index;
} qv_matcher;

void qv_matcher_add_carried(qv_matcher *self, MlirValue value);
void qv_matcher_destroy(qv_matcher *self);

/* These state what is to be proved, and qv_match_finish proves it. All return false on a mismatch.
 */
bool qv_match_ops(qv_matcher *self, MlirOperation later, MlirOperation earlier);
bool qv_match_values(qv_matcher *self, MlirValue later, MlirValue earlier);
bool qv_match_finish(qv_matcher *self);

/* False unless the index is a constant, or is computed from constants. */
bool qv_fold_index(qv_index index, int64_t *out_number);

/* The ops of a block that have an effect. The caller frees the list. */
qv_op_list qv_list_effects(qv_callees *callees, MlirBlock block);

/* retire.c */

/* Whether doing `op` twice is harmless: it has no effect, and holds no loop and no call. */
bool qv_may_repeat(qv_callees *callees, MlirOperation op);

/* Plans the removal of the earlier step, whose `results` have one use each, which will go. False if
 * an op must stay that is costly or has an effect, since the loop would repeat it. The caller frees
 * the list. */
bool qv_plan_retirement(const qv_matcher *self, const qv_value_list *results, qv_op_list *out_ops);
void qv_retire(const qv_op_list *ops);

#endif
