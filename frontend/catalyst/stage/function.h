/* Stages the tapes of one function, for given values of some of its arguments. */
#ifndef QV_CATALYST_STAGE_FUNCTION_H
#define QV_CATALYST_STAGE_FUNCTION_H

#include "dialect/ops.h"
#include "stage/stage.h"
#include "support/graph.h"

typedef struct qv_staged_circuit {
  MlirOperation circuit, call; /* neither has a name yet */
  qv_op_list stand_ins;        /* of its outcomes, until the function is staged */
} qv_staged_circuit;

typedef struct qv_staged_function {
  /* A changed copy, in no module. Null if no tape could be staged. */
  MlirOperation function;
  QV_ARRAY(qv_staged_circuit) circuits;
  bool has_undecided_tape; /* one that more constants might decide */
  bool has_error;          /* which has been reported */
} qv_staged_function;

/* `function` has one block and stays as it is. `constants` has an attribute, or null, for each of
 * its arguments. The copy is right only for calls that pass those. */
qv_staged_function qv_stage_function(qv_ops *ops, MlirOperation function,
                                     const MlirAttribute *constants, qv_naming naming);

/* Destroys the ops too. */
void qv_staged_function_discard(qv_staged_function *staged);

#endif
