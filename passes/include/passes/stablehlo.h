/* From the classical code that JAX emits to upstream MLIR on tensors. Both functions need a context
 * that has had qv_dialect_add_upstream, and return false only after reporting an error. */
#ifndef QV_PASSES_STABLEHLO_H
#define QV_PASSES_STABLEHLO_H

#include "mlir-c/IR.h"

/* Takes a module, or one function of a module. Inlines the private functions with StableHLO that it
 * calls, replaces every StableHLO op, scatters too, and folds each function that changed. It leaves
 * ops of other dialects where they are, and does nothing where there is no StableHLO.
 *
 * Integers lose their signs; an argument or result that was unsigned is marked `qv.unsigned`. If
 * that changes a signature, the whole module is lowered. Unused private functions with StableHLO
 * are erased only if `root` is the module. */
bool qv_stablehlo_lower(MlirOperation root);

/* Simplifies a function's classical ops, and decides the comparisons, clamps and selects of indices
 * whose range constants and loop bounds prove. JAX's x[i] in a loop is then a bare slice. */
bool qv_function_fold(MlirOperation function);

#endif
