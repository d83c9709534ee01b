/* Schedules the backward passes for a GPU, where each is a launch that moves two states however few
 * its gates. The greedy search often leaves a last pass with next to nothing, and where it does
 * depends on the stages and on the end that it starts from. So this tries some, and counts. */
#include "plan/planner.h"

#include <math.h>

/* In the time of a gate, as measured on an H100. */
enum { TABLE_COST = 4, GROUP_COST = 5, PASS_COST = 6, LEAST_PASS_COST = 25 };

typedef struct task_run {
  qv_task *tasks;
  size_t count;
} task_run;

static double cost_of(task_run run) {
  double total = 0, pass = PASS_COST;
  for (size_t i = 0; i < run.count; i++) {
    const qv_task *task = &run.tasks[i];
    pass += task->gate ? 1 : (double)QV_MIN(task->phase_count, TABLE_COST);
    if (i == 0 || task->registers != task[-1].registers) pass += GROUP_COST;
    if (i + 1 < run.count && task[1].tile == task->tile) continue;
    total += ldexp(fmax(pass, LEAST_PASS_COST), task->stage->basis.rank);
    pass = PASS_COST;
  }
  return total;
}

static void reverse_ops(qv_planner *planner) {
  for (size_t i = 0; i < planner->stages.count; i++) qv_reverse_order(&planner->stages.data[i].ops);
}

static void reverse_tasks(task_run run) {
  for (size_t i = 0; i < run.count / 2; i++) {
    qv_task task = run.tasks[i];
    run.tasks[i] = run.tasks[run.count - 1 - i];
    run.tasks[run.count - 1 - i] = task;
  }
}

static task_run take_stage(qv_tasks *tasks) {
  task_run run = {tasks->data, 0};
  while (run.count < tasks->count && run.tasks[run.count].stage == run.tasks->stage) run.count++;
  tasks->data += run.count;
  tasks->count -= run.count;
  return run;
}

static qv_tasks schedule(qv_planner *planner) {
  planner->tasks = (qv_tasks){0};
  qv_plan_schedule(planner);
  return planner->tasks;
}

/* Returns the cost. Ops conflict in either order, so a schedule may be turned round. */
static double schedule_from_either_end(qv_planner *planner) {
  qv_tasks from_end = schedule(planner);
  reverse_ops(planner);
  qv_tasks from_start = schedule(planner);
  reverse_ops(planner);
  planner->tasks = (qv_tasks){0};
  double total = 0;
  while (from_end.count) {
    task_run best = take_stage(&from_end), other = take_stage(&from_start);
    reverse_tasks(other);
    if (cost_of(other) < cost_of(best)) best = other;
    total += cost_of(best);
    for (size_t i = 0; i < best.count; i++)
      QV_PUSH(planner->scratch, planner->tasks, best.tasks[i]);
  }
  return total;
}

void qv_plan_launches(qv_planner *planner) {
  enum { SHORT_CIRCUIT = 2000 }; /* in a longer one, a pass more or less does not count */
  static const int stage_costs[] = {12, 7};
  bool is_short = planner->row_ops.count < SHORT_CIRCUIT;
  bool has_tiles = planner->plan->vector_bits > planner->plan->geometry.whole_bits;
  qv_planner best = *planner;
  double least = INFINITY;
  for (size_t i = 0; i < (is_short && has_tiles ? QV_LENGTH(stage_costs) : 1); i++) {
    qv_planner trial = *planner;
    trial.stage_cost = stage_costs[i];
    qv_plan_backward_stages(&trial);
    double cost = 0;
    if (is_short)
      cost = schedule_from_either_end(&trial);
    else
      qv_plan_schedule(&trial);
    if (cost >= least) continue;
    least = cost;
    best = trial;
  }
  *planner = best;
}
