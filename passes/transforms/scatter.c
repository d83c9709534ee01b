/* --qv-scatter-to-slice: a scatter, as one op or as a loop over a table of its elements, becomes an
 * update of one slice where it has that shape, and otherwise a loop without a table. The ops are
 * rewritten as a step of qv_stablehlo_lower, which then lowers the rest. */
#include "transforms/transforms.h"

#include "dialect/ops.h"
#include "passes/stablehlo.h"
#include "transforms/scatter/rewrites.h"
#include "transforms/stablehlo/op.h"

static MlirWalkResult collect(MlirOperation op, void *found) {
  if (qv_op_is(op, "scf.for")) QV_PUSH(*(qv_op_list *)found, op);
  return MlirWalkResultAdvance;
}

static void rewrite_loop(MlirOperation op) {
  qv_table_loop loop;
  if (!qv_table_loop_match(op, &loop) || qv_table_loop_to_slices(&loop)) return;
  qv_table_loop_guard(&loop);
  qv_table_loop_drop_table(&loop);
}

bool qv_scatter_run(MlirOperation module) {
  /* Inner ops come first, so that no rewrite erases one that is still to come. A circuit may have a
   * million ops, and has no tensor to update. */
  qv_op_list found = {0};
  QV_EACH_OP(op, qv_body(module)) {
    if (!qv_is_circuit(op)) mlirOperationWalk(op, collect, &found, MlirWalkPostOrder);
  }
  for (size_t i = 0; i < found.count; i++) rewrite_loop(found.items[i]);
  free(found.items);
  return qv_stablehlo_lower(module);
}
