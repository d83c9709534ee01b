/* A measurement that a gate follows collapses the state, and a terminal one does not (see
 * qvmap/program.h). So one whose later gates all cancel has its bit read, which collapses too. */
#ifndef QV_PASSES_TRANSFORMS_SIMPLIFY_COLLAPSE_H
#define QV_PASSES_TRANSFORMS_SIMPLIFY_COLLAPSE_H

#include "dialect/ops.h"

/* The set of qv.measure ops from `first` on whose qubit is acted on later. The caller clears it. */
qv_map qv_find_collapses(qv_ops *ops, MlirOperation first);

/* Makes those of an earlier qv_find_collapses collapse still. */
void qv_keep_collapses(qv_ops *ops, MlirOperation first, const qv_map *before);

#endif
