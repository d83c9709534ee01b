/* A loop over a table that is no slice stays a loop. Catalyst checks no bounds in it, so here it
 * gains the guard that drops a window which does not fit. */
#include "transforms/scatter/rewrites.h"

#include "transforms/scatter/evaluate.h"

/* A step fits along one axis if `start` and the `length` - 1 indices after it are inside. */
typedef struct reach {
  MlirValue start;
  int64_t length;
} reach;

static qv_affine evaluate(const qv_table_loop *loop, MlirValue index) {
  return qv_evaluate(loop->op, &loop->grid, index, (qv_place){0});
}

/* True where it cannot tell, or has run out of visits. */
static bool may_vary_along(const qv_table_loop *loop, MlirValue value, int64_t axis, int *visits) {
  if (!qv_is_inside(value, loop->op)) return false;
  if (--*visits < 0) return true;
  qv_affine formula = evaluate(loop, value);
  if (formula.exact) return formula.steps[axis] != 0;
  MlirOperation op = qv_definition(value);
  if (!op.ptr || mlirOperationGetNumRegions(op)) return true;
  for (size_t i = 0; i < qv_operand_count(op); i++)
    if (may_vary_along(loop, qv_operand(op, i), axis, visits)) return true;
  return false;
}

/* Where the index is not seen to run through a window, its element is a window of its own. */
static reach reach_of(const qv_table_loop *loop, MlirValue index, int64_t extent) {
  qv_window_index window;
  int visits = 64;
  if (qv_table_loop_split(loop, index, extent, &window) && window.along != QV_NO_AXIS &&
      loop->grid.extents[window.along] <= extent &&
      !may_vary_along(loop, window.start, window.along, &visits))
    return (reach){window.start, loop->grid.extents[window.along]};
  return (reach){index, 1};
}

static bool is_before(MlirValue value, MlirOperation op) {
  MlirOperation producer = qv_definition(value);
  return !producer.ptr || !mlirBlockEqual(qv_block_of(value), mlirOperationGetBlock(op)) ||
         mlirOperationIsBeforeInBlock(producer, op);
}

/* The op from which on a step is guarded: the first to use the tensor. Null unless the step writes
 * one element, at indices that are known by then. */
static MlirOperation find_first_access(MlirBlock body, MlirOperation write) {
  MlirValue carried = mlirBlockGetArgument(body, 1);
  if (!qv_op_is(write, "tensor.insert") || !qv_same(qv_operand(write, 1), carried))
    return (MlirOperation){0};
  MlirOperation first = write;
  for (MlirOpOperand use = mlirValueGetFirstUse(carried); use.ptr;
       use = mlirOpOperandGetNextUse(use)) {
    MlirOperation user = mlirOpOperandGetOwner(use);
    if (!mlirBlockEqual(mlirOperationGetBlock(user), body)) return (MlirOperation){0};
    if (mlirOperationIsBeforeInBlock(user, first)) first = user;
  }
  for (size_t i = 2; i < qv_operand_count(write); i++)
    if (!is_before(qv_operand(write, i), first)) return (MlirOperation){0};
  return first;
}

/* Null if every step surely fits. */
static MlirValue emit_guard(qv_builder builder, const qv_table_loop *loop, MlirOperation write) {
  MlirValue tensor = qv_operand(write, 1);
  MlirValue guard = {0};
  for (int64_t axis = 0; axis < qv_rank(tensor); axis++) {
    MlirValue index = qv_operand(write, (size_t)axis + 2);
    int64_t extent = qv_extent(tensor, axis);
    qv_affine bounds = evaluate(loop, index);
    if (extent > 0 && qv_affine_is_within(&bounds, 0, extent - 1)) continue;
    reach needed = reach_of(loop, index, extent);
    qv_index end = qv_emit_extent(builder, tensor, axis);
    end.constant -= needed.length - 1;
    guard =
        qv_emit_and(builder, guard,
                    qv_emit_compare(builder, QV_ULT, qv_emit_to_index(builder, needed.start), end));
  }
  return guard;
}

void qv_table_loop_guard(const qv_table_loop *loop) {
  if (mlirOperationGetNumResults(loop->op) != 1 || !qv_table_loop_is_pure(loop)) return;
  MlirBlock body = qv_body(loop->op);
  MlirOperation yield = mlirBlockGetTerminator(body);
  MlirValue written = qv_operand(yield, 0);
  MlirOperation first = find_first_access(body, qv_definition(written));
  if (!first.ptr) return;
  MlirValue guard = emit_guard(qv_builder_before(first), loop, qv_definition(written));
  if (!guard.ptr) return;

  qv_builder outer = qv_builder_before(first);
  qv_builder builder = outer;
  qv_open_if(&builder, guard, 1, (MlirValue[]){mlirBlockGetArgument(body, 1)});
  for (MlirOperation op = first, next; !mlirOperationEqual(op, yield); op = next) {
    next = mlirOperationGetNextInBlock(op);
    mlirOperationRemoveFromParent(op);
    mlirBlockAppendOwnedOperation(builder.cursor.block, op);
  }
  qv_close(&builder, outer, 1, &written);
  mlirOperationSetOperand(yield, 0, written);
}
