/* Chooses a circuit's arguments, which hold the columns that its formulas read. */
#ifndef QV_CATALYST_STAGE_INPUTS_H
#define QV_CATALYST_STAGE_INPUTS_H

#include "stage/trace.h"

typedef struct qv_input_column {
  uint32_t argument;
  int64_t column;
} qv_input_column;

typedef struct qv_circuit_inputs {
  QV_ARRAY(MlirValue) values; /* what the call passes */
  qv_input_column *columns;   /* one for each of the formulas */
  uint32_t amplitudes;        /* the argument that holds them */
} qv_circuit_inputs;

/* Takes formulas of which some are columns, and `amplitudes` or QV_NONE. The classical code that
 * the arguments need is built before `user`. The caller frees both lists. */
qv_circuit_inputs qv_circuit_inputs_build(qv_trace *trace, const qv_formula *formulas, size_t count,
                                          qv_node_id amplitudes, MlirOperation user);

#endif
