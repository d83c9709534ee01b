/* Two Y rotations with one flip turn by the sum of their angles where their forms agree, and else
 * by the difference. As one op, a fork, they take the arithmetic of one. The two cosines that it
 * leaves out differ, so their ratio goes into a table of phases before it. */
#include "plan/planner.h"

#include <math.h>

bool qv_makes_a_fork(double angle, double other) {
  /* The sum of large angles would lose their digits, and the kernels cap a steep tangent. */
  double a = fabs(cos(angle + other)), b = fabs(cos(angle - other));
  return fabs(angle) + fabs(other) < 8 && fmin(a, b) > 0x1p-12 &&
         ldexp(fmin(a, b), QV_MAX_SHRINKING_BITS / 2) > fmax(a, b);
}

static bool is_constant_turn(const qv_frame_op *op) {
  return op->primitive == QV_PRIMITIVE_ROTATE_Y && !op->condition_count &&
         op->angle.value == QV_NO_VALUE;
}

/* NULL if they make none. */
static const qv_frame_op *fork_of(qv_planner *planner, const qv_frame_op *a, const qv_frame_op *b) {
  if (!is_constant_turn(a) || !is_constant_turn(b) || a->flips[0] != b->flips[0]) return NULL;
  qv_form differ = a->forms[0] ^ b->forms[0];
  double sum = a->angle.factor + b->angle.factor, difference = a->angle.factor - b->angle.factor;
  if (!(differ & ~QV_FORM_NOT) || !qv_makes_a_fork(a->angle.factor, b->angle.factor)) return NULL;
  bool sum_is_steeper = fabs(cos(sum)) < fabs(cos(difference));
  qv_form *forms = QV_NEW(planner->scratch, qv_form, 2);
  forms[0] = differ ^ (sum_is_steeper ? QV_FORM_NOT : 0);
  forms[1] = a->forms[0];
  qv_frame_op fork = *a;
  fork.condition_count = 1;
  fork.read_count = 2;
  fork.forms = forms;
  fork.all_reads |= differ;
  fork.angle.factor = sum_is_steeper ? sum : difference;
  fork.other_angle = (qv_angle){QV_NO_VALUE, sum_is_steeper ? difference : sum};
  fork.forks = true;
  return qv_arena_copy(planner->scratch, &fork, 1, sizeof fork);
}

static void join_in(qv_planner *planner, qv_op_list *list) {
  size_t kept = 0;
  for (size_t i = 0; i < list->count; i++) {
    const qv_frame_op *fork = kept ? fork_of(planner, list->data[kept - 1], list->data[i]) : NULL;
    if (fork)
      list->data[kept - 1] = fork;
    else
      list->data[kept++] = list->data[i];
  }
  list->count = kept;
}

void qv_plan_forks(qv_planner *planner) {
  if (planner->plan->geometry.lists_actions && !qv_gains_from_forks(planner)) return;
  join_in(planner, &planner->shared_ops);
  join_in(planner, &planner->row_ops);
}

const qv_frame_op *qv_shrinking_of(qv_planner *planner, const qv_frame_op *fork) {
  qv_frame_op op = {.primitive = QV_PRIMITIVE_PHASE,
                    .condition_count = 1,
                    .read_count = 1,
                    .forms = fork->forms,
                    .all_reads = fork->forms[0],
                    .angle = {QV_NO_VALUE, cos(fork->angle.factor) / cos(fork->other_angle.factor)},
                    .shrinks = true};
  return qv_arena_copy(planner->scratch, &op, 1, sizeof op);
}
