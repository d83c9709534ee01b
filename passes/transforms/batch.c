/* --qv-batch: from the innermost loop outwards, each circuit call or batch whose inputs depend on
 * no earlier row leaves its loop, as a batch with one more axis. */
#include "transforms/transforms.h"

#include "dialect/ops.h"
#include "transforms/batch/body.h"
#include "transforms/batch/rewrites.h"

static MlirWalkResult batch_loop(MlirOperation op, void *callees) {
  if (qv_op_is(op, "scf.for")) qv_batch_loop(callees, op);
  return MlirWalkResultAdvance;
}

static MlirWalkResult list_op(MlirOperation op, void *ops) {
  QV_PUSH(*(qv_op_list *)ops, op);
  /* Nothing is known about the ops in an unknown op's regions. */
  return mlirOperationGetTypeID(op).ptr ? MlirWalkResultAdvance : MlirWalkResultSkip;
}

/* An outer loop's batch leaves the destinations of the inner one unused. */
static void erase_unused_tensors(qv_callees *callees, MlirOperation function) {
  qv_op_list ops = {0};
  mlirOperationWalk(function, list_op, &ops, MlirWalkPreOrder);
  bool has_batch = false;
  for (size_t i = 0; i < ops.count; i++) has_batch |= qv_op_is(ops.items[i], "qv.batch");
  for (size_t i = ops.count; has_batch && i-- > 0;) {
    MlirOperation op = ops.items[i];
    if (qv_count_results(op) && qv_is_tensor(qv_result(op)) && qv_results_are_unused(op) &&
        !qv_has_effect(callees, op))
      mlirOperationDestroy(op);
  }
  free(ops.items);
}

bool qv_batch_run(MlirOperation module) {
  qv_callees callees = qv_callees_create(module);
  bool ok = qv_flatten_circuit_callers(&callees, module);
  QV_EACH_OP(function, qv_body(module)) {
    if (!ok || !qv_op_is(function, "func.func") || qv_is_circuit(function)) continue;
    /* After its body, so that the walk is done with a loop when it is erased. */
    mlirOperationWalk(function, batch_loop, &callees, MlirWalkPostOrder);
    qv_absorb_layouts(&callees, function);
    erase_unused_tensors(&callees, function);
  }
  qv_callees_destroy(&callees);
  return ok;
}
