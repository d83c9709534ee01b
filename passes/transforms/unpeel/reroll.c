/* Two steps that differ only in integer constants become a loop: the later step's ops move into it,
 * with each such constant a linear function of the counter. */
#include "transforms/batch/rows.h"
#include "transforms/unpeel/match.h"
#include "transforms/unpeel/rewrites.h"

/* How many results a step may have, and how far apart their writes may stand. */
enum { MAX_RESULTS = 64, MAX_DISTANCE = 4096 };

/* Each attempt may read the whole block. They stop once they have read it this many times. */
enum { MAX_READINGS = 32 };

typedef struct search {
  qv_callees *callees;
  size_t read, size;
} search;

static bool is_update(MlirOperation op) {
  return qv_writes_window(op) || (strcmp(qv_hlo_name(op), "scatter") == 0 &&
                                  qv_operand_count(op) == 3 && qv_count_results(op) == 1);
}

/* Whether `op` updates a tensor that another update in its block has just made for it. */
static bool is_second_update(MlirOperation op) {
  if (!is_update(op) || !qv_only_use(qv_windowed(op)).ptr) return false;
  MlirOperation first = qv_definition(qv_windowed(op));
  return first.ptr && is_update(first) &&
         mlirBlockEqual(mlirOperationGetBlock(first), mlirOperationGetBlock(op));
}

typedef struct roller {
  qv_matcher matcher;
  qv_op_list updates; /* the later step's, one for each result */
  qv_op_list later;
  qv_map is_later, is_shared;
} roller;

static bool match_steps(roller *self) {
  qv_matcher *matcher = &self->matcher;
  for (size_t k = 0; k < self->updates.count; k++)
    qv_matcher_add_carried(matcher, qv_windowed(self->updates.items[k]));
  for (size_t k = 0; k < self->updates.count; k++)
    if (!qv_match_ops(matcher, self->updates.items[k], qv_definition(matcher->carried.items[k])))
      return false;
  if (!qv_match_finish(matcher)) return false;

  bool has_call = false;
  for (size_t i = 0; i < matcher->pairs.count; i++) {
    MlirOperation op = matcher->pairs.items[i].later;
    has_call |= qv_op_is(op, "func.call");
    /* An op in a region of another moves with it. */
    if (!qv_ancestor_in(mlirOperationGetBlock(op), matcher->end).ptr) continue;
    QV_PUSH(self->later, op);
    qv_mark(&self->is_later, op);
  }
  qv_sort_ops(&self->later);
  for (size_t i = 0; i < matcher->pairs.count; i++)
    if (qv_is_marked(&self->is_later, matcher->pairs.items[i].earlier)) return false;
  return has_call;
}

static bool is_a_result(const roller *self, MlirOperation op) {
  for (size_t k = 0; k < self->updates.count; k++)
    if (mlirOperationEqual(op, self->updates.items[k])) return true;
  return false;
}

/* The later step's op that has this use; null if the use is outside the step. */
static MlirOperation user_of(const roller *self, MlirOpOperand use) {
  MlirOperation user = mlirOpOperandGetOwner(use);
  while (user.ptr && !qv_is_marked(&self->is_later, user))
    user = mlirOperationGetParentOperation(user);
  return user;
}

static bool is_after_the_step(const roller *self, MlirOpOperand use) {
  MlirOperation end = self->matcher.end;
  MlirOperation user = qv_ancestor_in(mlirOperationGetBlock(end), mlirOpOperandGetOwner(use));
  return !user.ptr || mlirOperationIsBeforeInBlock(end, user);
}

/* The step's results must be used only after its end. Another op that is used outside it is shared:
 * a copy will stay behind. */
static bool can_move(roller *self) {
  for (size_t i = self->later.count; i-- > 0;) {
    MlirOperation op = self->later.items[i];
    for (size_t r = 0; r < qv_count_results(op); r++) {
      QV_EACH_USE(use, qv_nth_result(op, r)) {
        MlirOperation user = user_of(self, use);
        if (is_a_result(self, op)) {
          if (!is_after_the_step(self, use)) return false;
        } else if (!user.ptr || qv_is_marked(&self->is_shared, user)) {
          qv_mark(&self->is_shared, op);
        }
      }
    }
    bool is_outer =
        !mlirBlockEqual(mlirOperationGetBlock(op), mlirOperationGetBlock(self->matcher.end));
    if ((is_outer || qv_is_marked(&self->is_shared, op)) &&
        !qv_may_repeat(self->matcher.callees, op))
      return false;
  }
  return true;
}

static void leave_copy(const roller *self, MlirOperation op) {
  MlirOperation copy = mlirOperationClone(op);
  mlirBlockInsertOwnedOperationBefore(mlirOperationGetBlock(op), op, copy);
  qv_op_list inside = {0};
  for (size_t r = 0; r < qv_count_results(op); r++) {
    inside.count = 0;
    QV_EACH_USE(use, qv_nth_result(op, r)) {
      if (user_of(self, use).ptr) QV_PUSH(inside, mlirOpOperandGetOwner(use));
    }
    mlirValueReplaceAllUsesExcept(qv_nth_result(op, r), qv_nth_result(copy, r),
                                  (intptr_t)inside.count, inside.items);
  }
  free(inside.items);
}

/* From the first effect to the end, they must be the earlier step's and then the later step's. */
static bool keeps_effects_in_order(const roller *self) {
  const qv_matcher *matcher = &self->matcher;
  qv_map pair_index = {0};
  for (size_t i = 0; i < matcher->pairs.count; i++)
    qv_map_set(&pair_index, qv_key_pointer(matcher->pairs.items[i].later.ptr), (uint32_t)i);
  qv_op_list expected = {0};
  for (int is_later = 0; is_later < 2; is_later++) {
    for (size_t i = 0; i < self->later.count; i++) {
      qv_op_pair pair =
          matcher->pairs.items[qv_map_get(&pair_index, qv_key_pointer(self->later.items[i].ptr))];
      if (qv_has_effect(matcher->callees, pair.later))
        QV_PUSH(expected, is_later ? pair.later : pair.earlier);
    }
  }
  size_t seen = 0;
  MlirOperation op = expected.count ? expected.items[0] : matcher->end;
  for (; op.ptr && !mlirOperationEqual(op, matcher->end); op = mlirOperationGetNextInBlock(op)) {
    if (!qv_has_effect(matcher->callees, op)) continue;
    if (seen == expected.count || !mlirOperationEqual(op, expected.items[seen])) break;
    seen++;
  }
  bool in_order = mlirOperationEqual(op, matcher->end) && seen == expected.count;
  free(expected.items);
  qv_map_clear(&pair_index);
  return in_order;
}

/* The arithmetic wraps round, so it is exact at both steps. */
static qv_index emit_number(qv_builder builder, const qv_progression *numbers, int64_t i,
                            MlirValue counter) {
  qv_index first = {.constant = numbers->earlier[i]};
  int64_t rise = (int64_t)((uint64_t)numbers->later[i] - (uint64_t)numbers->earlier[i]);
  if (!rise) return first;
  return qv_emit_sum(builder, qv_emit_product(builder, (qv_index){.value = counter}, rise), first);
}

static void vary_operand(const qv_progression *numbers, MlirValue counter) {
  qv_builder builder = qv_builder_before(numbers->user);
  MlirValue old = qv_operand(numbers->user, numbers->place), elements[QV_MAX_FOLDED] = {0};
  for (int64_t i = 0; i < numbers->count; i++) {
    elements[i] = qv_emit_index(builder, emit_number(builder, numbers, i, counter));
    if (!mlirTypeIsAIndex(qv_element_type(old)))
      elements[i] = qv_emit(builder, "arith.index_cast", qv_element_type(old), 1, &elements[i]);
  }
  mlirOperationSetOperand(numbers->user, (intptr_t)numbers->place,
                          qv_is_tensor(old)
                              ? qv_emit(builder, "tensor.from_elements", mlirValueGetType(old),
                                        (size_t)numbers->count, elements)
                              : elements[0]);
}

/* Takes the `count` offsets of one slice. */
static void vary_offsets(const qv_progression *offsets, size_t count, MlirValue counter) {
  MlirOperation slice = offsets->user;
  qv_builder builder = qv_builder_before(slice);
  qv_window_axis window[QV_MAX_RANK];
  qv_read_window(slice, window);
  for (size_t i = 0; i < count; i++)
    window[offsets[i].place].offset = emit_number(builder, &offsets[i], 0, counter);
  MlirValue varied =
      qv_writes_window(slice)
          ? qv_emit_insert_slice(builder, qv_operand(slice, 0), qv_windowed(slice), window)
          : qv_emit_extract_slice(builder, mlirValueGetType(qv_result(slice)), qv_windowed(slice),
                                  window);
  qv_replace_op(slice, qv_definition(varied));
}

static void vary(const qv_matcher *matcher, MlirValue counter) {
  const qv_progression *all = matcher->progressions.items;
  size_t count = matcher->progressions.count;
  for (size_t i = 0; i < count; i++)
    if (!all[i].is_offset) vary_operand(&all[i], counter);
  /* These replace their users, so they come last. */
  for (size_t i = 0, end = 1; i < count; i = end++) {
    if (!all[i].is_offset) continue;
    while (end < count && mlirOperationEqual(all[end].user, all[i].user)) end++;
    vary_offsets(&all[i], end - i, counter);
  }
}

static MlirOperation emit_loop(const roller *self) {
  for (size_t i = self->later.count; i-- > 0;)
    if (qv_is_marked(&self->is_shared, self->later.items[i]))
      leave_copy(self, self->later.items[i]);
  size_t count = self->updates.count;
  MlirValue carried[MAX_RESULTS];
  memcpy(carried, self->matcher.initial.items, count * sizeof *carried);
  qv_builder outer = qv_builder_before(self->matcher.end), builder = outer;
  MlirValue counter = qv_open_for(&builder, (qv_index){.constant = 2}, count, carried);
  MlirBlock body = builder.cursor.block;
  for (size_t k = 0; k < count; k++)
    mlirValueReplaceAllUsesOfWith(self->matcher.carried.items[k], carried[k]);
  qv_close(&builder, outer, count, carried);
  MlirOperation yield = mlirBlockGetTerminator(body);
  for (size_t i = 0; i < self->later.count; i++)
    mlirOperationMoveBefore(self->later.items[i], yield);
  for (size_t k = 0; k < count; k++) {
    MlirValue result = qv_result(self->updates.items[k]);
    mlirValueReplaceAllUsesOfWith(result, carried[k]);
    mlirOperationSetOperand(yield, (intptr_t)k, result);
  }
  vary(&self->matcher, counter);
  return mlirBlockGetParentOperation(body);
}

typedef enum outcome { NO_MATCH, NEEDS_MORE, ROLLED } outcome;

static outcome try_to_roll(search *scan, qv_op_list updates, MlirOperation *out_loop) {
  roller self = {.matcher = {.callees = scan->callees,
                             .end = updates.items[updates.count - 1],
                             .allows_progress = true},
                 .updates = updates};
  qv_op_list retired = {0};
  outcome result = NO_MATCH;
  if (match_steps(&self))
    result = can_move(&self) && keeps_effects_in_order(&self) &&
                     qv_plan_retirement(&self.matcher, &self.matcher.carried, &retired)
                 ? ROLLED
                 : NEEDS_MORE;
  scan->read += self.matcher.pairs.count;
  if (result == ROLLED) {
    *out_loop = emit_loop(&self);
    qv_retire(&retired);
  }
  qv_matcher_destroy(&self.matcher);
  free(self.later.items);
  free(retired.items);
  qv_map_clear(&self.is_later);
  qv_map_clear(&self.is_shared);
  return result;
}

/* Adds the updates that follow until they are all of a step. Returns the loop, or else `first`. */
static MlirOperation roll_from(search *scan, MlirOperation first) {
  qv_op_list updates = {0};
  MlirOperation op = first, done = first;
  for (int distance = 0; op.ptr && distance < MAX_DISTANCE && updates.count < MAX_RESULTS;
       distance++, op = mlirOperationGetNextInBlock(op)) {
    if (!is_second_update(op)) continue;
    QV_PUSH(updates, op);
    if (try_to_roll(scan, updates, &done) != NEEDS_MORE) break;
  }
  free(updates.items);
  return done;
}

static MlirWalkResult count_op(MlirOperation op, void *scan) {
  (void)op;
  ((search *)scan)->size++;
  return MlirWalkResultAdvance;
}

void qv_reroll_pairs(qv_callees *callees, MlirBlock block) {
  search scan = {.callees = callees};
  QV_EACH_OP(op, block) mlirOperationWalk(op, count_op, &scan, MlirWalkPreOrder);
  for (MlirOperation op = mlirBlockGetFirstOperation(block); op.ptr;
       op = mlirOperationGetNextInBlock(op))
    if (scan.read < MAX_READINGS * scan.size && is_second_update(op)) op = roll_from(&scan, op);
}
