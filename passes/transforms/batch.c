/* --qv-batch: from the innermost loop outwards, each circuit call or batch whose inputs depend on
 * no earlier row leaves its loop, as a batch with one more axis. */
#include "transforms/transforms.h"

#include "dialect/ops.h"
#include "transforms/batch/rewrites.h"

static MlirWalkResult batch_loop(MlirOperation op, void *callees) {
  if (qv_op_is(op, "scf.for")) qv_batch_loop(callees, op);
  return MlirWalkResultAdvance;
}

bool qv_batch_run(MlirOperation module) {
  qv_callees callees = qv_callees_create(module);
  bool ok = qv_flatten_circuit_callers(&callees, module);
  QV_EACH_OP(function, qv_body(module)) {
    if (!ok || !qv_op_is(function, "func.func") || qv_is_circuit(function)) continue;
    /* After its body, so that the walk is done with a loop when it is erased. */
    mlirOperationWalk(function, batch_loop, &callees, MlirWalkPostOrder);
    qv_absorb_layouts(&callees, function);
  }
  qv_callees_destroy(&callees);
  return ok;
}
