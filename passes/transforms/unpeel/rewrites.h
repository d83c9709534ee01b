/* The two rewrites of --qv-unpeel. Each changes only the ops of one block. */
#ifndef QV_PASSES_TRANSFORMS_UNPEEL_REWRITES_H
#define QV_PASSES_TRANSFORMS_UNPEEL_REWRITES_H

#include "transforms/batch/callees.h"

/* Starts each loop earlier by the steps that stand before it. False after an error. */
bool qv_unpeel_loops(qv_callees *callees, MlirBlock block);

/* With two rows, a peeled loop has one step, and the canonicalizer leaves only its body. This makes
 * a loop of two such steps that write neighbouring rows. */
void qv_reroll_pairs(qv_callees *callees, MlirBlock block);

#endif
