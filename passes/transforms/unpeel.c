/* --qv-unpeel: ops that are a loop's body at the counter's previous value go back into the loop. */
#include "transforms/transforms.h"

#include "dialect/ops.h"
#include "transforms/unpeel/rewrites.h"

typedef struct visitor {
  qv_callees callees;
  bool rerolls, ok;
} visitor;

static MlirWalkResult visit_blocks(MlirOperation op, void *user) {
  visitor *self = user;
  /* The ops in an unknown op's region may stand in any order, and need no terminator. */
  if (!qv_op_is(op, "func.func") && !qv_op_has_prefix(op, "scf.")) return MlirWalkResultAdvance;
  for (intptr_t r = 0; r < mlirOperationGetNumRegions(op); r++) {
    MlirBlock block = mlirRegionGetFirstBlock(mlirOperationGetRegion(op, r));
    for (; block.ptr && self->ok; block = mlirBlockGetNextInRegion(block)) {
      if (self->rerolls)
        qv_reroll_pairs(&self->callees, block);
      else
        self->ok = qv_unpeel_loops(&self->callees, block);
    }
  }
  return MlirWalkResultAdvance;
}

bool qv_unpeel_run(MlirOperation module) {
  visitor self = {.callees = qv_callees_create(module), .ok = true};
  QV_EACH_OP(function, qv_body(module)) {
    if (qv_is_circuit(function)) continue;
    /* Loops come first: two steps that stand before a loop belong in it, and not in their own. */
    self.rerolls = false;
    mlirOperationWalk(function, visit_blocks, &self, MlirWalkPostOrder);
    self.rerolls = true;
    mlirOperationWalk(function, visit_blocks, &self, MlirWalkPostOrder);
  }
  qv_callees_destroy(&self.callees);
  return self.ok;
}
