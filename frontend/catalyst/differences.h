/* Catalyst's method="fd": forward differences, in a loop that is batched like a vmap. */
#ifndef QV_CATALYST_DIFFERENCES_H
#define QV_CATALYST_DIFFERENCES_H

#include "support/builder.h"
#include "support/graph.h"

/* A call, and the operands that it is differentiated by. Those and its results are real tensors of
 * static shape. */
typedef struct qv_varied_call {
  MlirOperation op;
  QV_ARRAY(size_t) positions;
  int64_t rows; /* the elements of all its results */
} qv_varied_call;

static inline MlirValue qv_varied_operand(const qv_varied_call *call, size_t index) {
  return qv_operand(call->op, call->positions.items[index]);
}

/* The derivatives by one of those operands, as qv.derivatives would yield them. */
MlirValue qv_emit_differences(qv_builder builder, const qv_varied_call *call, size_t index,
                              double step);

#endif
