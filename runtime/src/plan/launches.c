/* Schedules the backward passes for a GPU, where each is a launch that moves two states however few
 * its gates. The greedy search often leaves a last pass with next to nothing, and where it does
 * depends on the stages and on the end that it starts from. So this tries some, and counts. */
#include "plan/planner.h"

#include <math.h>

/* In the time of a gate, as measured on an H100. */
enum { TABLE_COST = 4, GROUP_COST = 5, PASS_COST = 6, LEAST_PASS_COST = 25 };

static double cost_of(const qv_task *tasks, size_t count) {
  double total = 0, pass = PASS_COST;
  for (size_t i = 0; i < count; i++) {
    const qv_task *task = &tasks[i];
    pass += task->gate ? 1 : (double)QV_MIN(task->phase_count, TABLE_COST);
    if (i == 0 || task->registers != task[-1].registers) pass += GROUP_COST;
    if (i + 1 < count && task[1].tile == task->tile) continue;
    total += ldexp(fmax(pass, LEAST_PASS_COST), task->stage->basis.rank);
    pass = PASS_COST;
  }
  return total;
}

void qv_plan_launches(qv_planner *planner) {
  static const int stage_costs[] = {12, 7};
  bool is_short = planner->row_ops.count < QV_SHORT_CIRCUIT;
  bool has_tiles = planner->plan->vector_bits > planner->plan->geometry.whole_bits;
  qv_planner best = *planner;
  double least = INFINITY;
  for (size_t i = 0; i < (is_short && has_tiles ? QV_LENGTH(stage_costs) : 1); i++) {
    qv_planner trial = *planner;
    trial.stage_cost = stage_costs[i];
    qv_plan_backward_stages(&trial);
    double cost = 0;
    if (is_short)
      cost = qv_schedule_from_either_end(&trial, cost_of);
    else
      qv_plan_schedule(&trial);
    if (cost >= least) continue;
    least = cost;
    best = trial;
  }
  *planner = best;
}
