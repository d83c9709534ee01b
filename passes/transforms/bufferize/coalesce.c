/* Removes a copy by making its two sides one: a temporary on either side is replaced by the other
 * side, so that whatever wrote it writes in place, and whatever read it reads in place. */
#include "transforms/bufferize/interference.h"

/* How many ops may move up so that a view exists where the temporary is first used. */
enum { MAX_MOVED = 64 };

typedef struct mover {
  const qv_function_facts *function;
  MlirOperation anchor;
  MlirOperation ops[MAX_MOVED];
  size_t count, visited;
} mover;

static bool can_move_up(const mover *plan, MlirOperation op) {
  if (qv_op_is(op, "memref.reshape")) return false;
  if (qv_is_view(op) || qv_op_is(op, "memref.dim") || qv_op_is(op, "memref.get_global") ||
      qv_op_is(op, "qv.columns") || qv_op_is(op, "arith.constant"))
    return true;
  /* The rest may trap or be needed once a step, so they do not leave their block. */
  if (!mlirBlockEqual(mlirOperationGetBlock(op), mlirOperationGetBlock(plan->anchor))) return false;
  if (qv_op_is(op, "memref.load"))
    return qv_is_tensor_argument(plan->function, qv_root_of(qv_operand(op, 0)));
  return qv_op_is(op, "memref.alloc") || qv_op_has_prefix(op, "arith.") ||
         qv_op_has_prefix(op, "index.");
}

/* Lists the ops to move, producers first. */
static bool plan_moves(mover *plan, MlirValue value, MlirValue temporary) {
  if (qv_same(value, temporary)) return false;
  MlirOperation op = qv_definition(value);
  MlirOperation outer =
      qv_ancestor_in(mlirOperationGetBlock(plan->anchor),
                     op.ptr ? op : mlirBlockGetParentOperation(qv_block_of(value)));
  if (!outer.ptr || mlirOperationIsBeforeInBlock(outer, plan->anchor)) return true;
  for (size_t i = 0; i < plan->count; i++)
    if (plan->ops[i].ptr == op.ptr) return true;
  if (!op.ptr || plan->visited++ == MAX_MOVED || !can_move_up(plan, op)) return false;
  for (size_t i = 0; i < qv_operand_count(op); i++)
    if (!plan_moves(plan, qv_operand(op, i), temporary)) return false;
  plan->ops[plan->count++] = op;
  return true;
}

/* The type of `place` with the extents that the temporary's type gives. */
static MlirType type_in_place(MlirValue temporary, MlirValue place) {
  qv_layout wanted;
  qv_layout layout;
  MlirType type = mlirValueGetType(temporary);
  if (!qv_layout_of(type, &wanted) || !qv_layout_of(mlirValueGetType(place), &layout) ||
      mlirMemRefTypeGetMemorySpace(type).ptr !=
          mlirMemRefTypeGetMemorySpace(mlirValueGetType(place)).ptr ||
      !qv_is_identity(type))
    return (MlirType){0};
  if (qv_is_identity(mlirValueGetType(place))) return type;
  memcpy(layout.extents, wanted.extents, sizeof layout.extents);
  return qv_strided_type(type, &layout);
}

static bool replace_by(qv_bufferizer *self, const qv_function_facts *function, MlirValue temporary,
                       MlirValue place) {
  if (!qv_op_is(qv_definition(temporary), "memref.alloc")) return false;
  MlirType type = type_in_place(temporary, place);
  if (!type.ptr || qv_same(qv_root_of(place), temporary)) return false;
  qv_sharing pair = {temporary, place, qv_usage_of(self, function, temporary), {0}};
  mover plan = {.function = function, .anchor = pair.temporary_usage.first};
  if (!pair.temporary_usage.is_owned || !plan_moves(&plan, place, temporary) ||
      !qv_can_retype(temporary, type))
    return false;
  pair.place_usage = qv_usage_of(self, function, qv_root_of(place));
  if (!qv_can_share(self, &pair)) return false;

  for (size_t i = 0; i < plan.count; i++) mlirOperationMoveBefore(plan.ops[i], plan.anchor);
  qv_retype(temporary, qv_emit_cast(qv_builder_before(plan.anchor), place, type));
  mlirOperationDestroy(qv_definition(temporary));
  return true;
}

static bool coalesce(qv_bufferizer *self, const qv_function_facts *function, MlirOperation copy) {
  MlirValue source = qv_strip_casts(qv_operand(copy, 0));
  MlirValue target = qv_strip_casts(qv_operand(copy, 1));
  if (!qv_same_view(source, target) &&
      (self->fuel < 0 || (!replace_by(self, function, source, target) &&
                          !replace_by(self, function, target, source))))
    return false;
  mlirOperationDestroy(copy);
  return true;
}

bool qv_coalesce(qv_bufferizer *self, const qv_function_facts *function) {
  qv_op_list copies = qv_collect_ops(function->op, "memref.copy");
  bool changed = false;
  for (size_t i = 0; i < copies.count; i++) changed |= coalesce(self, function, copies.items[i]);
  free(copies.items);
  return changed;
}
