/* Outcomes of measurements in mid-circuit that classical code reads after the circuit. */
#ifndef QV_CATALYST_STAGE_OUTCOMES_H
#define QV_CATALYST_STAGE_OUTCOMES_H

#include "stage/function.h"

/* Takes a circuit whose tape is erased, and erases its stand-ins. Those that are still in use
 * become the bits of one more result, of a new call. False after an error. */
bool qv_return_outcomes(qv_ops *ops, qv_staged_circuit *built);

#endif
