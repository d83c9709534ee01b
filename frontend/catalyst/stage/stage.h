/* From functions that record on a tape to circuits, wherever compiling can decide their gates. */
#ifndef QV_CATALYST_STAGE_STAGE_H
#define QV_CATALYST_STAGE_STAGE_H

#include "mlir-c/IR.h"

/* Takes a module in which each tape, from qv.tape_begin to qv.tape_run, lies in one function that
 * holds no StableHLO. Such a function becomes classical code around calls of circuits, or stays as
 * it is. False after an error has been reported. */
bool qv_stage_tapes(MlirOperation module);

#endif
