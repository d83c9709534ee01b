/* The steps of --qv-batch, in their order. */
#ifndef QV_PASSES_TRANSFORMS_BATCH_REWRITES_H
#define QV_PASSES_TRANSFORMS_BATCH_REWRITES_H

#include "transforms/batch/callees.h"

/* Inlines the functions that have no effect and call circuits, and folds their callers. False after
 * an error has been reported. */
bool qv_flatten_circuit_callers(qv_callees *callees, MlirOperation module);

/* Takes out of an scf.for what calls and batches it can. It erases the loop if nothing is left, and
 * changes no op that follows it. */
void qv_batch_loop(qv_callees *callees, MlirOperation loop);

/* Folds the transposes and reshapes around each call or batch in `root` into its axes. */
void qv_absorb_layouts(qv_callees *callees, MlirOperation root);

#endif
