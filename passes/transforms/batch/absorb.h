/* The steps of qv_absorb_layouts. */
#ifndef QV_PASSES_TRANSFORMS_BATCH_ABSORB_H
#define QV_PASSES_TRANSFORMS_BATCH_ABSORB_H

#include "transforms/batch/body.h"
#include "transforms/batch/site.h"

/* Each moves the site's ports to the tensors beyond such ops, with the axes that they have there.
 * False if there is nothing to cross, and the ports are then of no use. */
bool qv_cross_transposes(qv_site *site);
bool qv_cross_reshapes(qv_site *site);

/* A transpose that only axes of size 1 keep from `result` comes before their reshape instead. */
void qv_advance_transpose(MlirValue result);

/* The last tensor in the chain of reshapes that alone use `result`. */
MlirValue qv_final_shape(MlirValue result);

#endif
