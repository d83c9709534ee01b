/* The rules of the qv dialect. */
#ifndef QV_PASSES_VERIFY_H
#define QV_PASSES_VERIFY_H

#include "mlir-c/IR.h"

/* Takes a module that MLIR's verifier accepts. The first fault goes to the context's handlers. */
bool qv_verify(MlirModule module);

#endif
