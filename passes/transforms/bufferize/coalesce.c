/* Removes a copy by making its two sides one: a temporary on either side is replaced by the other
 * side, so that whatever wrote it writes in place, and whatever read it reads in place. */
#include "transforms/bufferize/interference.h"
#include "transforms/bufferize/moves.h"
#include "transforms/bufferize/obstacles.h"

/* However costly earlier copies were, one between near neighbours still goes. */
enum { MIN_FUEL = 1024 };

typedef struct coalescer {
  qv_bufferizer *self;
  const qv_function_facts *function;
  qv_usage_cache places;   /* one buffer may take in thousands of temporaries */
  qv_value_list snapshots; /* for the copy at hand */
} coalescer;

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

static qv_usage *usage_of_place(coalescer *run, MlirValue place) {
  return qv_usage_cached(&run->places, run->self, run->function, qv_root_of(place));
}

static bool replace_by(coalescer *run, MlirValue temporary, MlirValue place) {
  if (!qv_op_is(qv_definition(temporary), "memref.alloc")) return false;
  MlirType type = type_in_place(temporary, place);
  if (!type.ptr || qv_same(qv_root_of(place), temporary) ||
      usage_of_place(run, temporary)->count > run->self->fuel)
    return false;
  qv_sharing pair = {temporary, place, qv_usage_of(run->self, run->function, temporary),
                     *usage_of_place(run, place), run->snapshots};
  qv_mover plan = {.function = run->function, .anchor = pair.temporary_usage.first};
  if (!pair.temporary_usage.is_owned || !qv_plan_moves(&plan, place, temporary) ||
      !qv_can_retype(temporary, type) || !qv_can_share(run->self, &pair))
    return false;

  qv_usage *merged = usage_of_place(run, place);
  merged->access |= pair.temporary_usage.access;
  merged->count += pair.temporary_usage.count;
  MlirOperation last =
      qv_ancestor_in(qv_block_of(qv_root_of(place)), pair.temporary_usage.last_access);
  if (last.ptr) qv_usage_extend(merged, last);
  qv_apply_moves(&plan);
  qv_usage_forget(&run->places, temporary);
  qv_retype(temporary, qv_emit_cast(qv_builder_before(plan.anchor), place, type));
  mlirOperationDestroy(qv_definition(temporary));
  return true;
}

/* Makes a copy of a reshaped buffer a copy of the buffer, to a target that is reshaped back. */
static bool undo_reshape(MlirOperation copy, MlirOperation reshape, MlirValue target) {
  bool expands = qv_op_is(reshape, "memref.collapse_shape");
  if (!expands && !qv_op_is(reshape, "memref.expand_shape")) return false;
  MlirValue source = qv_operand(reshape, 0);
  MlirType type = mlirValueGetType(source);
  qv_layout shape;
  if (!qv_op_is(qv_definition(qv_root_of(source)), "memref.alloc") || !qv_is_whole(source) ||
      !qv_layout_of(type, &shape) || !mlirShapedTypeHasStaticShape(type) ||
      !mlirShapedTypeHasStaticShape(mlirValueGetType(target)))
    return false;
  MlirValue view =
      qv_emit(qv_builder_before(copy), expands ? "memref.expand_shape" : "memref.collapse_shape",
              type, 1, &target);
  MlirOperation inverse = qv_definition(view);
  mlirOperationSetAttributeByName(inverse, qv_ref("reassociation"),
                                  qv_attribute(reshape, "reassociation"));
  if (expands)
    mlirOperationSetAttributeByName(
        inverse, qv_ref("static_output_shape"),
        mlirDenseI64ArrayGet(mlirTypeGetContext(type), shape.rank, shape.extents));
  type = qv_view_type(inverse, mlirValueGetType(target));
  if (!type.ptr) {
    mlirOperationDestroy(inverse);
    return false;
  }
  mlirValueSetType(view, type);
  mlirOperationSetOperands(copy, 2, (MlirValue[]){source, view});
  if (qv_is_unused(qv_result(reshape))) mlirOperationDestroy(reshape);
  return true;
}

/* A copy shows that its sides have the same extents only if it runs whenever the temporary is made.
 */
static bool merge_into(coalescer *run, MlirOperation copy, MlirValue temporary, MlirValue place) {
  return (mlirBlockEqual(qv_block_of(temporary), mlirOperationGetBlock(copy)) ||
          qv_same_extents(temporary, place)) &&
         replace_by(run, temporary, place);
}

/* The later buffer is tried as the temporary first: its life is the shorter one to scan. */
static bool merge(coalescer *run, MlirOperation copy, MlirValue source, MlirValue target) {
  MlirOperation a = qv_definition(source);
  MlirOperation b = qv_definition(target);
  if (a.ptr && b.ptr && mlirBlockEqual(qv_block_of(source), qv_block_of(target)) &&
      mlirOperationIsBeforeInBlock(a, b))
    return merge_into(run, copy, target, source) || merge_into(run, copy, source, target);
  return merge_into(run, copy, source, target) || merge_into(run, copy, target, source);
}

static bool remove_copy(coalescer *run, MlirOperation copy) {
  if (run->self->fuel < MIN_FUEL) run->self->fuel = MIN_FUEL;
  for (;;) {
    MlirValue source = qv_strip_casts(qv_operand(copy, 0));
    MlirValue target = qv_strip_casts(qv_operand(copy, 1));
    if (qv_same_view(source, target) || merge(run, copy, source, target)) {
      MlirValue root = qv_root_of(qv_operand(copy, 0));
      if (mlirOperationEqual(usage_of_place(run, root)->last_access, copy))
        qv_usage_forget(&run->places, root);
      mlirOperationDestroy(copy);
      return true;
    }
    if (!undo_reshape(copy, qv_definition(source), target)) return false;
  }
}

static bool remove_copies(qv_bufferizer *self, const qv_function_facts *function) {
  coalescer run = {.self = self, .function = function};
  qv_op_list copies = qv_collect_ops(function->op, "memref.copy");
  bool changed = false;
  /* Copies of arguments and constants wait: one that looks needless now may be the working copy
   * that later temporaries merge into. */
  size_t waiting = 0;
  for (size_t i = 0; i < copies.count; i++) {
    if (qv_is_local(self, qv_root_of(qv_operand(copies.items[i], 0))))
      changed |= remove_copy(&run, copies.items[i]);
    else
      copies.items[waiting++] = copies.items[i];
  }
  for (size_t i = 0; i < waiting; i++) changed |= remove_copy(&run, copies.items[i]);
  free(copies.items);
  qv_usage_cache_clear(&run.places);
  return changed;
}

/* A few slices of the old contents are cheaper to keep than all of them. A function that came on
 * memrefs keeps the buffers whose old value it reads. */
static bool remove_by_snapshots(coalescer *run, MlirOperation copy) {
  run->snapshots = qv_choose_snapshots(run->self, run->function, copy);
  bool is_merged =
      run->snapshots.count && merge_into(run, copy, qv_strip_casts(qv_operand(copy, 1)),
                                         qv_strip_casts(qv_operand(copy, 0)));
  for (size_t i = 0; is_merged && i < run->snapshots.count; i++)
    qv_take_snapshot(run->snapshots.items[i]);
  if (is_merged) mlirOperationDestroy(copy);
  free(run->snapshots.items);
  run->snapshots = (qv_value_list){0};
  return is_merged;
}

static bool remove_blocked_copies(qv_bufferizer *self, const qv_function_facts *function) {
  coalescer run = {.self = self, .function = function};
  qv_op_list copies = qv_collect_ops(function->op, "memref.copy");
  bool changed = false;
  for (size_t i = 0; i < copies.count && self->fuel >= 0; i++) {
    MlirOperation copy = copies.items[i];
    if (qv_sink_source(self, function, copy) || qv_advance_target(self, function, copy))
      changed |= remove_copy(&run, copy);
    else if (function->has_tensors)
      changed |= remove_by_snapshots(&run, copy);
    /* The ops that the usages name may have moved. */
    qv_usage_cache_clear(&run.places);
  }
  free(copies.items);
  return changed;
}

bool qv_coalesce(qv_bufferizer *self, const qv_function_facts *function) {
  int round = 0;
  for (; round < QV_MAX_ROUNDS; round++) {
    bool removed = remove_copies(self, function);
    if (!qv_drop_dead_stores(self, function) && !removed && !remove_blocked_copies(self, function))
      break;
  }
  return round > 0;
}

static void reuse_input(coalescer *run, MlirOperation op) {
  size_t last = qv_operand_count(op) - 1;
  MlirValue result = qv_operand(op, last);
  MlirAttribute map = qv_permutation_of(op, last);
  for (size_t i = 0; map.ptr && i < last; i++) {
    MlirValue input = qv_operand(op, i);
    if (qv_permutation_of(op, i).ptr == map.ptr && qv_op_is(qv_definition(input), "memref.alloc") &&
        mlirTypeEqual(mlirValueGetType(input), mlirValueGetType(result)) &&
        replace_by(run, result, input))
      return;
  }
}

void qv_reuse_inputs(qv_bufferizer *self, const qv_function_facts *function) {
  coalescer run = {.self = self, .function = function};
  qv_op_list ops = qv_collect_ops(function->op, "linalg.generic");
  for (size_t i = 0; i < ops.count; i++)
    if (qv_operand_count(ops.items[i])) reuse_input(&run, ops.items[i]);
  free(ops.items);
  qv_usage_cache_clear(&run.places);
}
