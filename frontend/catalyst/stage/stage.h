/* From functions that record on a tape to circuits, wherever compiling can decide their gates. */
#ifndef QV_CATALYST_STAGE_STAGE_H
#define QV_CATALYST_STAGE_STAGE_H

#include "mlir-c/IR.h"

/* What errors call qubit q of n: that, or wire n - 1 - q as PennyLane does. */
typedef enum qv_naming { QV_NAME_QUBITS, QV_NAME_WIRES } qv_naming;

/* Takes a module in which each tape, from qv.tape_begin to qv.tape_run, lies in one function that
 * holds no StableHLO. Such a function becomes classical code around calls of circuits, or stays as
 * it is. False after an error has been reported. */
bool qv_stage_tapes(MlirOperation module, qv_naming naming);

#endif
