/* Takes lanes out of the gates' flips. A flip with a part in the lanes costs a shuffle for each
 * FMA, and CX gives one to many. So each vector may keep its lanes in another order: lane l lies at
 * l ^ t, for a twist t that is linear in the vector's index. A group that ends by flipping the
 * lanes of its registers, once each, may then run under a twist that suits its own gates.
 *
 * The results need no twist, so this goes from the end backwards. Vector parts of flips stay as
 * they are, and so does the schedule. */
#include "plan/planner.h"

#include <math.h>

/* In operations on an amplitude. */
#define SHUFFLE_COST 2.0
#define DISPATCH_COST 0.5

static unsigned lanes_of(const qv_twist *twist, uint64_t vector) {
  unsigned lanes = 0;
  for (int i = 0; i < QV_MAX_LANE_BITS; i++) lanes |= qv_parity(twist->forms[i] & vector) << i;
  return lanes;
}

static uint64_t twisted_flip(const qv_planner *planner, const qv_twist *twist, uint64_t flip) {
  return flip ^ lanes_of(twist, qv_vector_part(planner, flip));
}

qv_form qv_twisted_form(const qv_planner *planner, const qv_twist *twist, qv_form form) {
  if (!twist) return form;
  return form ^ qv_combine(twist->forms, qv_lane_part(planner, form)) << planner->plan->lane_qubits;
}

static double shuffles_of(const qv_planner *planner, const qv_twist *twist, const qv_task *first,
                          const qv_task *end) {
  double cost = 0;
  for (const qv_task *task = first; task < end; task++)
    if (task->gate && qv_lane_part(planner, twisted_flip(planner, twist, task->gate->flips[0])))
      cost += SHUFFLE_COST;
  return cost;
}

/* The twist that frees a group's first independent flips, and differs from `after` only along its
 * registers. Returns what the op that undoes the difference costs. */
static double suit(const qv_planner *planner, const qv_twist *after, const qv_task *first,
                   const qv_task *end, qv_twist *out_twist) {
  qv_span flips, changes, least;
  flips.rank = changes.rank = 0;
  uint64_t lanes[QV_MAX_DIMENSIONS] = {0};
  for (const qv_task *task = first; task < end; task++) {
    uint64_t flip = task->gate ? twisted_flip(planner, after, task->gate->flips[0]) : 0;
    if (!qv_span_add(&flips, qv_vector_part(planner, flip))) continue;
    lanes[flips.rank - 1] = qv_lane_part(planner, flip);
    qv_span_add(&changes, lanes[flips.rank - 1]);
  }
  /* Each vector of a least basis alone has its top bit, which so reads its coordinate. */
  least = flips;
  qv_span_sort(&least);
  *out_twist = *after;
  for (int i = 0; i < least.rank; i++) {
    uint64_t change = qv_combine(lanes, qv_span_coordinates(&flips, least.basis[i]));
    for (int j = 0; j < QV_MAX_LANE_BITS; j++)
      out_twist->forms[j] ^= (change >> j & 1) << (63 - __builtin_clzll(least.basis[i]));
  }
  return DISPATCH_COST + SHUFFLE_COST * (1 - ldexp(1, -changes.rank));
}

/* A matrix takes other registers than its group's. A controlled gate skips fewer of them where its
 * sets are aligned to a twist. */
static bool may_change_twist(const qv_task *first, const qv_task *end) {
  for (const qv_task *task = first; task < end; task++)
    if (task->gate && (task->gate->primitive == QV_PRIMITIVE_MATRIX ||
                       (task->gate->condition_count && !task->gate->forks)))
      return false;
  return true;
}

/* Gives the tasks their twists, and returns what that saves on a vector of their stage. */
static double twist_stage(qv_planner *planner, qv_tasks tasks, const qv_twist **twist) {
  double saved = 0;
  for (qv_task *end = tasks.data + tasks.count, *first; end > tasks.data; end = first) {
    for (first = end - 1; first > tasks.data && first[-1].registers == first->registers;) first--;
    const qv_twist *after = *twist;
    double cost = shuffles_of(planner, after, first, end);
    if (cost > SHUFFLE_COST && may_change_twist(first, end) &&
        first->registers->rank == qv_set_bits(planner)) {
      qv_twist own;
      double own_cost = suit(planner, after, first, end, &own);
      own_cost += shuffles_of(planner, &own, first, end);
      if (own_cost < cost) *twist = qv_arena_copy(planner->scratch, &own, 1, sizeof own);
      cost = fmin(cost, own_cost);
    }
    saved += shuffles_of(planner, &(qv_twist){0}, first, end) - cost;
    for (qv_task *task = first; task < end; task++) {
      task->twist = *twist;
      task->next_twist = after;
    }
  }
  return saved;
}

void qv_choose_twists(qv_planner *planner, const qv_tasks *of_stages) {
  /* Less would not repay the wider tables that twisted forms may need. */
  const double least_gain = 4;
  if (!planner->plan->lane_qubits || planner->is_backward || qv_is_prepared(planner)) return;
  const qv_twist *twist = QV_NEW(planner->scratch, qv_twist, 1);
  double saved = 0;
  for (size_t i = planner->stages.count; i-- > 0;)
    saved += ldexp(twist_stage(planner, of_stages[i], &twist),
                   planner->stages.data[i].basis.rank - planner->plan->vector_bits);
  for (size_t i = 0; saved < least_gain && i < planner->stages.count; i++)
    for (qv_task *task = of_stages[i].data; task < of_stages[i].data + of_stages[i].count; task++)
      task->twist = task->next_twist = NULL;
}

static const qv_frame_op *twisted_op(qv_planner *planner, const qv_twist *twist, qv_frame_op op) {
  size_t form_count = op.condition_count + op.target_count;
  uint64_t *forms = QV_NEW(planner->scratch, uint64_t, form_count + op.target_count);
  uint64_t *flips = forms + form_count;
  op.all_flips = op.all_reads = 0;
  for (size_t i = 0; i < form_count; i++) forms[i] = qv_twisted_form(planner, twist, op.forms[i]);
  for (size_t i = 0; i < op.read_count; i++) op.all_reads |= forms[i];
  for (size_t i = 0; i < op.target_count; i++)
    op.all_flips |= flips[i] = twisted_flip(planner, twist, op.flips[i]);
  op.forms = forms;
  op.flips = flips;
  return qv_arena_copy(planner->scratch, &op, 1, sizeof op);
}

void qv_apply_twists(qv_planner *planner) {
  const qv_task *end = planner->tasks.data + planner->tasks.count;
  for (qv_task *task = planner->tasks.data; task < end && task->twist; task++) {
    if (task->gate) task->gate = twisted_op(planner, task->twist, *task->gate);
    for (size_t i = 0; i < task->phase_count; i++)
      task->phases[i] = twisted_op(planner, task->twist, *task->phases[i]);
    if (task + 1 < end && task[1].stage == task->stage) continue;
    qv_stage *stage = &planner->stages.data[task->stage - planner->stages.data];
    for (int i = 0; i < stage->spread_count; i++)
      stage->spreads[i] = twisted_flip(planner, task->next_twist, stage->spreads[i]);
  }
}

unsigned qv_untwisting_lanes(const qv_task *task, uint64_t vector) {
  return lanes_of(task->twist, vector) ^ lanes_of(task->next_twist, vector);
}
