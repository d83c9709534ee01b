/* The module that a front end yields: a circuit, and the loop that calls it for each row. */
#ifndef QV_PASSES_DIALECT_CIRCUIT_MODULE_H
#define QV_PASSES_DIALECT_CIRCUIT_MODULE_H

#include "mlir-c/IR.h"

/* Takes over `body`, which has the row as its one argument and no ending yet. */
MlirModule qv_circuit_module_create(MlirBlock body, uint32_t input_count, MlirLocation location);

#endif
