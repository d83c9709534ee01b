/* The steps of qv_stablehlo_lower, in their order. Those that return a bool return false after an
 * error. */
#ifndef QV_PASSES_TRANSFORMS_STABLEHLO_STEPS_H
#define QV_PASSES_TRANSFORMS_STABLEHLO_STEPS_H

#include "transforms/stablehlo/op.h"

/* Inlines the private functions with StableHLO in `root`, a module or a function. `out_functions`
 * gets those functions that still run and have StableHLO. If `prunes`, the private ones that no
 * longer run are erased. */
bool qv_calls_inline(MlirOperation root, bool prunes, qv_op_list *out_functions);

/* Whether the function, or one that it calls, takes or returns an integer with a sign. */
bool qv_signs_cross(MlirOperation function);

/* Makes every integer in `root` signless. Functions and StableHLO ops note which were unsigned. */
void qv_signs_strip(MlirOperation root);

/* Replaces every StableHLO op but scatters, which must be gone. */
bool qv_ops_lower(MlirOperation function);

/* Replaces checked element-wise ops, given in their order, with a linalg.generic for each chain. */
void qv_chains_lower(const qv_op_list *ops);

/* Replaces the integer ops that the ranges of their operands decide. False if there were none. */
bool qv_ranges_fold(MlirOperation function);

#endif
