/* MLIR's own passes, run from one of ours. */
#ifndef QV_PASSES_SUPPORT_UPSTREAM_H
#define QV_PASSES_SUPPORT_UPSTREAM_H

#include "mlir-c/Pass.h"
#include "support/ir.h"

/* Runs a pipeline in MLIR's notation, as "canonicalize,cse", on a module or a function. The context
 * must have had qv_dialect_add_upstream. False after an error has been reported. */
bool qv_run_upstream(MlirOperation op, const char *pipeline);

/* Adds such a pipeline to a manager. False, with no report, if it is not one. */
bool qv_add_upstream(MlirOpPassManager manager, MlirStringRef pipeline);

#endif
