/* Compares the ops before a loop with a copy of its body at the counter's previous value. */
#include "passes/stablehlo.h"
#include "support/inline.h"
#include "support/types.h"
#include "transforms/batch/rows.h"
#include "transforms/unpeel/match.h"
#include "transforms/unpeel/rewrites.h"

/* A function that is in no module. Its arguments are the carried values, and it returns the next.
 */
static MlirOperation copy_step(MlirOperation loop, int64_t counter) {
  MlirLocation location = mlirOperationGetLocation(loop);
  MlirOperationState state = mlirOperationStateGet(qv_ref("func.func"), location);
  MlirRegion region = mlirRegionCreate();
  MlirBlock body = mlirBlockCreate(0, NULL, NULL);
  mlirRegionAppendOwnedBlock(region, body);
  mlirOperationStateAddOwnedRegions(&state, 1, &region);
  MlirOperation step = mlirOperationCreate(&state);

  size_t count = qv_count_results(loop);
  MlirValue *values = qv_allocate(1 + (2 * count), sizeof *values), *yielded = values + 1 + count;
  qv_builder builder = {{.block = body}, location};
  values[0] = qv_emit_index(builder, (qv_index){.constant = counter});
  for (size_t k = 0; k < count; k++)
    values[1 + k] = mlirBlockAddArgument(body, mlirValueGetType(qv_nth_result(loop, k)), location);
  qv_copy_body(builder.cursor, loop, values, yielded);
  qv_build(builder.cursor, (qv_op_parts){.name = "func.return",
                                         .location = location,
                                         .operands = yielded,
                                         .operand_count = count});
  free(values);
  return step;
}

typedef struct closure {
  MlirOperation step;
  qv_value_list outer, inner;
  qv_map index;
} closure;

/* The folder must see a constant. Any other value from outside becomes an argument. */
static MlirValue bring_inside(closure *self, MlirValue outer) {
  uint32_t index = qv_map_get(&self->index, qv_key_pointer(outer.ptr));
  if (index != QV_NONE) return self->inner.items[index];
  MlirBlock body = qv_body(self->step);
  MlirValue inner;
  if (qv_op_is(qv_definition(outer), "arith.constant")) {
    MlirOperation copy = mlirOperationClone(qv_definition(outer));
    mlirBlockInsertOwnedOperation(body, 0, copy);
    inner = qv_result(copy);
  } else {
    inner = mlirBlockAddArgument(body, mlirValueGetType(outer), mlirValueGetLocation(outer));
    QV_PUSH(self->outer, outer);
  }
  qv_map_set(&self->index, qv_key_pointer(outer.ptr), (uint32_t)self->inner.count);
  QV_PUSH(self->inner, inner);
  return inner;
}

static MlirWalkResult close_over(MlirOperation op, void *user) {
  closure *self = user;
  for (size_t i = 0; i < qv_operand_count(op); i++)
    if (!qv_is_inside(qv_operand(op, i), self->step))
      mlirOperationSetOperand(op, (intptr_t)i, bring_inside(self, qv_operand(op, i)));
  return MlirWalkResultAdvance;
}

/* Folds the copy as the peeled ops may have been folded, with their counter a constant. */
static bool fold_step(MlirOperation step) {
  intptr_t carried = mlirBlockGetNumArguments(qv_body(step));
  closure self = {.step = step};
  mlirOperationWalk(step, close_over, &self, MlirWalkPreOrder);
  qv_update_function_type(step);
  mlirOperationSetAttributeByName(step, qv_ref("sym_name"),
                                  qv_string_attribute(mlirOperationGetContext(step), "step"));
  bool ok = qv_function_fold(step);
  for (size_t i = 0; i < self.outer.count; i++)
    mlirValueReplaceAllUsesOfWith(mlirBlockGetArgument(qv_body(step), carried + (intptr_t)i),
                                  self.outer.items[i]);
  free(self.outer.items);
  free(self.inner.items);
  qv_map_clear(&self.index);
  return ok;
}

typedef struct scanner {
  qv_callees *callees;
  /* The block's ops with an effect, as far as `unread`. */
  qv_op_list effects;
  MlirOperation unread;
  bool ok;
} scanner;

/* The step's effects must be the last ones before the loop, in their order. */
static bool match_effects(scanner *self, qv_matcher *matcher, const qv_op_list *effects) {
  for (; !mlirOperationEqual(self->unread, matcher->end);
       self->unread = mlirOperationGetNextInBlock(self->unread))
    if (qv_has_effect(self->callees, self->unread)) QV_PUSH(self->effects, self->unread);
  if (self->effects.count < effects->count) return false;
  for (size_t i = 0; i < effects->count; i++)
    qv_match_ops(matcher, effects->items[i],
                 self->effects.items[self->effects.count - effects->count + i]);
  return true;
}

static void start_earlier(MlirOperation loop, int64_t counter, const qv_value_list *initial) {
  qv_builder builder = qv_builder_before(loop);
  MlirValue old_start = qv_operand(loop, QV_FOR_START);
  MlirValue old_end = qv_operand(loop, QV_FOR_END);
  int64_t end = 0;
  /* The peeled step ran even where the loop had none. */
  if (!qv_fold_index(qv_index_of(old_end), &end))
    mlirOperationSetOperand(loop, QV_FOR_END,
                            qv_emit_binary(builder, "arith.maxsi", old_end, old_start));
  else if (end <= counter)
    mlirOperationSetOperand(loop, QV_FOR_END, old_start);
  mlirOperationSetOperand(loop, QV_FOR_START,
                          qv_emit_index(builder, (qv_index){.constant = counter}));
  for (size_t k = 0; k < initial->count; k++) qv_set_carried_initial(loop, k, initial->items[k]);
}

static bool take_back(scanner *self, MlirOperation loop, MlirOperation step, int64_t counter) {
  MlirBlock body = qv_body(step);
  qv_matcher matcher = {.callees = self->callees, .end = loop};
  for (size_t k = 0; k < qv_count_results(loop); k++)
    qv_matcher_add_carried(&matcher, mlirBlockGetArgument(body, (intptr_t)k));
  qv_op_list effects = qv_list_effects(self->callees, body), retired = {0};
  qv_value_list results = {0};
  bool same = match_effects(self, &matcher, &effects);
  for (size_t k = 0; same && k < qv_count_results(loop); k++) {
    MlirValue next = qv_operand(mlirBlockGetTerminator(body), k);
    same = qv_match_values(&matcher, next, qv_carried_initial(loop, k));
    if (!qv_same(next, matcher.carried.items[k])) QV_PUSH(results, qv_carried_initial(loop, k));
  }
  same = same && results.count && qv_match_finish(&matcher);
  /* The copy's uses would keep ops alive. */
  mlirOperationDestroy(step);
  same = same && qv_plan_retirement(&matcher, &results, &retired);
  if (same) {
    start_earlier(loop, counter, &matcher.initial);
    self->effects.count -= effects.count;
    qv_retire(&retired);
  }
  qv_matcher_destroy(&matcher);
  free(effects.items);
  free(retired.items);
  free(results.items);
  return same;
}

/* A quick test: each value that the loop changes comes from a computation just before it. */
static bool may_be_peeled(MlirOperation loop) {
  size_t changed = 0;
  for (size_t k = 0; k < qv_count_results(loop); k++) {
    if (qv_same(qv_carried_yield(loop, k), qv_carried_argument(loop, k))) continue;
    MlirOperation maker = qv_definition(qv_carried_initial(loop, k));
    if (!maker.ptr || !mlirBlockEqual(mlirOperationGetBlock(maker), mlirOperationGetBlock(loop)) ||
        !qv_operand_count(maker) || qv_op_is(maker, "tensor.empty") ||
        qv_op_is(maker, "linalg.fill"))
      return false;
    changed++;
  }
  return changed;
}

static MlirWalkResult find_call(MlirOperation op, void *found) {
  *(bool *)found = qv_op_is(op, "func.call");
  return *(bool *)found ? MlirWalkResultInterrupt : MlirWalkResultAdvance;
}

static bool unpeel(scanner *self, MlirOperation loop) {
  qv_rows rows = qv_rows_of(loop);
  int64_t start = 0, stride = 0, counter = 0;
  if (!may_be_peeled(loop) || !qv_fold_index(rows.start, &start) ||
      !qv_fold_index(rows.step, &stride) || stride <= 0 ||
      __builtin_sub_overflow(start, stride, &counter))
    return false;
  if (take_back(self, loop, copy_step(loop, counter), counter)) return true;

  /* Folding takes a millisecond, which only a loop of calls repays. */
  bool has_call = false;
  mlirOperationWalk(loop, find_call, &has_call, MlirWalkPreOrder);
  if (!has_call) return false;
  MlirOperation step = copy_step(loop, counter);
  self->ok = fold_step(step);
  if (self->ok) return take_back(self, loop, step, counter);
  mlirOperationDestroy(step);
  return false;
}

bool qv_unpeel_loops(qv_callees *callees, MlirBlock block) {
  scanner self = {.callees = callees, .unread = mlirBlockGetFirstOperation(block), .ok = true};
  for (MlirOperation op = self.unread; op.ptr && self.ok; op = mlirOperationGetNextInBlock(op))
    while (qv_is_counted_loop(op) && unpeel(&self, op)) {
    }
  free(self.effects.items);
  return self.ok;
}
