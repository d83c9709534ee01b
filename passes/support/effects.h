/* Which ops do nothing but compute their results, and the removal of those that nothing uses. */
#ifndef QV_PASSES_SUPPORT_EFFECTS_H
#define QV_PASSES_SUPPORT_EFFECTS_H

#include "support/ir.h"

/* Covers the ops in its regions too. False where it cannot tell, as for a call or a loop. */
bool qv_is_pure(MlirOperation op);

/* How many of a linalg op's first operands it only reads. */
size_t qv_linalg_input_count(MlirOperation linalg);

/* Erases an op whose results are unused, and then the pure ops that only it kept alive. */
void qv_erase_with_producers(MlirOperation op);

/* The same, after giving the uses of each result to its entry of `values`. */
void qv_replace_with_values(MlirOperation op, const MlirValue *values);

#endif
