/* The passes, each in the file of its name. One takes a verified builtin.module, and returns false
 * only after it has reported an error. */
#ifndef QV_PASSES_TRANSFORMS_TRANSFORMS_H
#define QV_PASSES_TRANSFORMS_TRANSFORMS_H

#include "mlir-c/IR.h"

bool qv_batch_run(MlirOperation module);
bool qv_bufferize_run(MlirOperation module);
bool qv_differentiate_run(MlirOperation module);
bool qv_scatter_run(MlirOperation module);
bool qv_simplify_run(MlirOperation module);
bool qv_unpeel_run(MlirOperation module);

#endif
