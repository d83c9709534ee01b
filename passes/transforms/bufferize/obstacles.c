#include "transforms/bufferize/obstacles.h"

#include "transforms/bufferize/moves.h"

enum { MAX_SNAPSHOTS = 8 };

typedef struct search {
  qv_bufferizer *self;
  MlirValue root;
  unsigned access;
} search;

static MlirWalkResult note_access(MlirOperation op, void *user) {
  search *run = user;
  if (run->self->fuel-- < 0) {
    run->access |= QV_UPDATES;
    return MlirWalkResultInterrupt;
  }
  for (size_t i = 0; i < qv_operand_count(op); i++) {
    unsigned access = qv_access_of(run->self, op, i);
    if (access && qv_same(qv_root_of(qv_operand(op, i)), run->root)) run->access |= access;
  }
  return MlirWalkResultAdvance;
}

/* What the ops from `first` up to `end`, which is left out, do to a root through its views. */
static unsigned access_between(qv_bufferizer *self, MlirValue root, MlirOperation first,
                               MlirOperation end) {
  search run = {.self = self, .root = root};
  for (MlirOperation op = first; op.ptr != end.ptr && (run.access & QV_UPDATES) != QV_UPDATES;
       op = mlirOperationGetNextInBlock(op))
    mlirOperationWalk(op, note_access, &run, MlirWalkPreOrder);
  return run.access;
}

static bool is_allocated(MlirValue buffer) {
  return qv_op_is(qv_definition(buffer), "memref.alloc");
}

static bool only_overwrites(qv_bufferizer *self, MlirOperation op, MlirValue root) {
  size_t i = 0;
  while (i < qv_operand_count(op) && !qv_same(qv_operand(op, i), root)) i++;
  return i < qv_operand_count(op) && qv_access_of(self, op, i) == QV_OVERWRITES &&
         access_between(self, root, op, mlirOperationGetNextInBlock(op)) == QV_OVERWRITES;
}

bool qv_sink_source(qv_bufferizer *self, const qv_function_facts *function, MlirOperation copy) {
  MlirValue source = qv_strip_casts(qv_operand(copy, 0));
  MlirBlock block = mlirOperationGetBlock(copy);
  if (!is_allocated(source) || mlirBlockEqual(qv_block_of(source), block) ||
      !qv_is_loop(mlirOperationGetParentOperation(copy)))
    return false;
  MlirOperation first = copy;
  QV_EACH_USE(use, source) {
    MlirOperation user = qv_ancestor_in(block, mlirOpOperandGetOwner(use));
    if (!user.ptr || self->fuel-- < 0) return false;
    if (mlirOperationIsBeforeInBlock(user, first)) first = user;
  }
  if (!qv_usage_of(self, function, source).is_owned || !only_overwrites(self, first, source))
    return false;
  qv_move_before(qv_definition(source), first);
  return true;
}

/* The copy that fills the whole of a fresh buffer before any other use, but by views; or null. */
static MlirOperation first_copy_to(qv_bufferizer *self, MlirValue root) {
  for (MlirOperation op = qv_definition(root); op.ptr; op = mlirOperationGetNextInBlock(op))
    if (access_between(self, root, op, mlirOperationGetNextInBlock(op)))
      return qv_op_is(op, "memref.copy") && qv_same(qv_operand(op, 1), root) ? op
                                                                             : (MlirOperation){0};
  return (MlirOperation){0};
}

bool qv_advance_target(qv_bufferizer *self, const qv_function_facts *function, MlirOperation copy) {
  MlirValue source = qv_root_of(qv_operand(copy, 0));
  MlirValue root = qv_root_of(qv_operand(copy, 1));
  if (!is_allocated(source) || !is_allocated(root) || qv_same(source, root) ||
      !mlirBlockEqual(qv_block_of(source), qv_block_of(root)))
    return false;
  MlirOperation start = first_copy_to(self, root);
  qv_mover plan = {.function = function, .anchor = qv_usage_of(self, function, source).first};
  if (!start.ptr || mlirOperationEqual(start, copy) ||
      !mlirOperationIsBeforeInBlock(plan.anchor, start) ||
      !qv_usage_of(self, function, root).is_owned)
    return false;
  MlirValue old = qv_root_of(qv_operand(start, 0));
  if ((!qv_constant_of(self, old).ptr && !qv_usage_of(self, function, old).is_unaliased) ||
      (access_between(self, old, plan.anchor, start) & QV_WRITES) ||
      !qv_plan_moves(&plan, qv_operand(start, 0), source) || !qv_plan_moves(&plan, root, source))
    return false;
  qv_apply_moves(&plan);
  qv_move_before(start, plan.anchor);
  return true;
}

/* Whether no loop repeats `op` that does not also repeat `copy`. */
static bool runs_no_more_than(MlirOperation op, MlirOperation copy) {
  while (!qv_ancestor_in(mlirOperationGetBlock(op), copy).ptr) {
    op = mlirOperationGetParentOperation(op);
    if (!qv_is_branch(op)) return false;
  }
  return true;
}

/* If it could be a snapshot, a slice that is made after the copy moves before it. */
static bool is_worth_a_snapshot(qv_bufferizer *self, const qv_function_facts *function,
                                MlirOperation subview, MlirOperation copy) {
  MlirValue slice = qv_result(subview);
  qv_usage usage = qv_usage_of(self, function, slice);
  MlirOperation around = qv_ancestor_in(qv_block_of(slice), copy);
  if (usage.access != QV_READS || !runs_no_more_than(subview, copy) ||
      (around.ptr && mlirOperationIsBeforeInBlock(usage.last, around)) ||
      !qv_can_retype(slice, qv_identity_type(mlirValueGetType(slice))))
    return false;
  bool is_late = around.ptr && mlirOperationIsBeforeInBlock(around, subview);
  qv_mover plan = {.function = function, .anchor = around};
  if ((access_between(self, qv_root_of(slice), is_late ? around : subview,
                      mlirOperationGetNextInBlock(usage.last)) &
       QV_WRITES) ||
      (is_late && !qv_plan_moves(&plan, slice, qv_root_of(qv_operand(copy, 1)))))
    return false;
  qv_apply_moves(&plan);
  return true;
}

qv_value_list qv_choose_snapshots(qv_bufferizer *self, const qv_function_facts *function,
                                  MlirOperation copy) {
  MlirValue source = qv_strip_casts(qv_operand(copy, 0));
  qv_value_list slices = {0};
  if (!is_allocated(qv_strip_casts(qv_operand(copy, 1))) ||
      !qv_usage_of(self, function, qv_root_of(source)).is_unaliased)
    return slices;
  double saved = qv_guess_elements(source);
  QV_EACH_USE(use, source) {
    MlirOperation user = mlirOpOperandGetOwner(use);
    if (slices.count == MAX_SNAPSHOTS || self->fuel < 0) break;
    if (!qv_op_is(user, "memref.subview") || qv_guess_elements(qv_result(user)) >= saved ||
        !is_worth_a_snapshot(self, function, user, copy))
      continue;
    saved -= qv_guess_elements(qv_result(user));
    QV_PUSH(slices, qv_result(user));
  }
  return slices;
}

void qv_take_snapshot(MlirValue slice) {
  MlirOperation subview = qv_definition(slice);
  MlirOperation twin = mlirOperationClone(subview);
  mlirBlockInsertOwnedOperationBefore(mlirOperationGetBlock(subview), subview, twin);
  qv_retype(slice, qv_emit_fresh_copy(qv_builder_before(subview), qv_result(twin)));
  mlirOperationDestroy(subview);
}
