/* The computation that makes a scatter's new elements from the old ones and the updates. */
#ifndef QV_PASSES_TRANSFORMS_SCATTER_COMBINER_H
#define QV_PASSES_TRANSFORMS_SCATTER_COMBINER_H

#include "transforms/stablehlo/tensors.h"

/* One tensor's part in it. Each is a scalar or a tensor of rank 0; the first two may be null. */
typedef struct qv_combiner_port {
  MlirValue old, update, result;
} qv_combiner_port;

/* It borrows ops that are still in the IR. Any other value that they use is the same for all
 * elements. Zero is empty. */
typedef struct qv_combiner {
  QV_ARRAY(qv_combiner_port) ports;
  QV_ARRAY(MlirOperation) ops;
} qv_combiner;

/* Reads the region of a scatter with well-formed operands. False after an error. */
bool qv_combiner_read(MlirOperation scatter, qv_combiner *out_combiner);

void qv_combiner_clear(qv_combiner *combiner);

/* The block that can stand in for a pure call or a linalg.generic of rank 0; otherwise null. */
MlirBlock qv_inlinable_block(MlirOperation op);

/* Whether it can be emitted on whole tensors. */
bool qv_combiner_is_elementwise(const qv_combiner *combiner);

/* Emits it on tensors of `shape`, or on scalars if that is null. `values` has an entry for each of
 * the ports, and gets its results. */
void qv_combiner_emit(qv_builder builder, const qv_combiner *combiner, const qv_shape *shape,
                      qv_combiner_port *values);

#endif
