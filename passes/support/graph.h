/* Finding one's way in IR: lists of ops and values, a value's uses, and the ops around an op. */
#ifndef QV_PASSES_SUPPORT_GRAPH_H
#define QV_PASSES_SUPPORT_GRAPH_H

#include "support/array.h"
#include "support/ir.h"

typedef QV_ARRAY(MlirOperation) qv_op_list;
typedef QV_ARRAY(MlirValue) qv_value_list;

/* The body may not change the uses of `value`. */
#define QV_EACH_USE(use, value)                                                                    \
  /* NOLINTNEXTLINE(bugprone-macro-parentheses): a declared name takes none */                     \
  for (MlirOpOperand use = mlirValueGetFirstUse(value); (use).ptr;                                 \
       (use) = mlirOpOperandGetNextUse(use))

static inline size_t qv_count_results(MlirOperation op) {
  return (size_t)mlirOperationGetNumResults(op);
}
static inline MlirValue qv_nth_result(MlirOperation op, size_t index) {
  return mlirOperationGetResult(op, (intptr_t)index);
}

/* The first block of that region; null if the region is empty. */
static inline MlirBlock qv_nth_body(MlirOperation op, intptr_t region) {
  return mlirRegionGetFirstBlock(mlirOperationGetRegion(op, region));
}

bool qv_is_private(MlirOperation symbol);

/* The ops in `root` and itself, inner ones first; with a `name`, only those. Free the items. */
qv_op_list qv_collect_ops(MlirOperation root, const char *name);

/* `op`, or the op around it, that stands in `block`; null if there is none. */
MlirOperation qv_ancestor_in(MlirBlock block, MlirOperation op);

/* Null unless there is exactly one. */
MlirOpOperand qv_only_use(MlirValue value);

#endif
