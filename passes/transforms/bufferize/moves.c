#include "transforms/bufferize/moves.h"

/* A branch or an empty loop may be all that keeps any other view within its buffer. */
static bool surely_fits(MlirOperation view) {
  MlirValue source = qv_operand(view, 0);
  if (qv_operand_count(view) == 1 && mlirShapedTypeHasStaticShape(mlirValueGetType(source)))
    return true;
  if (qv_op_is(view, "memref.cast")) return qv_same_extents(source, qv_result(view));
  return qv_op_is(view, "memref.collapse_shape");
}

static bool can_move_up(const qv_mover *plan, MlirOperation op) {
  if (qv_op_is(op, "memref.reshape")) return false;
  if ((qv_is_view(op) && surely_fits(op)) || qv_op_is(op, "memref.dim") ||
      qv_op_is(op, "memref.get_global") || qv_op_is(op, "qv.columns") ||
      qv_op_is(op, "arith.constant"))
    return true;
  /* The rest may trap or be needed once a step, so they do not leave their block. */
  if (!mlirBlockEqual(mlirOperationGetBlock(op), mlirOperationGetBlock(plan->anchor))) return false;
  if (qv_op_is(op, "memref.load")) {
    const qv_parameter *source = qv_parameter_of(plan->function, qv_root_of(qv_operand(op, 0)));
    return source && source->is_isolated && source->access == QV_READS;
  }
  return qv_is_view(op) || qv_op_is(op, "memref.alloc") || qv_op_has_prefix(op, "arith.") ||
         qv_op_has_prefix(op, "index.");
}

bool qv_plan_moves(qv_mover *plan, MlirValue value, MlirValue temporary) {
  if (qv_same(value, temporary)) return false;
  MlirOperation op = qv_definition(value);
  MlirOperation outer =
      qv_ancestor_in(mlirOperationGetBlock(plan->anchor),
                     op.ptr ? op : mlirBlockGetParentOperation(qv_block_of(value)));
  if (!outer.ptr || mlirOperationIsBeforeInBlock(outer, plan->anchor)) return true;
  for (size_t i = 0; i < plan->count; i++)
    if (plan->ops[i].ptr == op.ptr) return true;
  if (!op.ptr || plan->visited++ == QV_MAX_MOVED || !can_move_up(plan, op)) return false;
  for (size_t i = 0; i < qv_operand_count(op); i++)
    if (!qv_plan_moves(plan, qv_operand(op, i), temporary)) return false;
  plan->ops[plan->count++] = op;
  return true;
}

/* mlirOperationMoveBefore would have the whole block numbered anew for the next comparison. An op
 * that is inserted, and compared at once, mostly gets a number between its neighbours'. */
void qv_move_before(MlirOperation op, MlirOperation anchor) {
  mlirOperationRemoveFromParent(op);
  mlirBlockInsertOwnedOperationBefore(mlirOperationGetBlock(anchor), anchor, op);
  mlirOperationIsBeforeInBlock(op, anchor);
}

void qv_apply_moves(const qv_mover *plan) {
  for (size_t i = 0; i < plan->count; i++) qv_move_before(plan->ops[i], plan->anchor);
}
