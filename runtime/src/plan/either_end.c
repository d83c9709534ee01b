/* The greedy search for a schedule depends on the end that it starts from. Ops conflict in either
 * order, so a schedule may be turned round, and this tries both. */
#include "plan/planner.h"

typedef struct task_run {
  qv_task *tasks;
  size_t count;
} task_run;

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

double qv_schedule_from_either_end(qv_planner *planner, qv_stage_cost *cost_of) {
  qv_tasks from_end = schedule(planner);
  reverse_ops(planner);
  qv_tasks from_start = schedule(planner);
  reverse_ops(planner);
  planner->tasks = (qv_tasks){0};
  double total = 0;
  while (from_end.count) {
    task_run best = take_stage(&from_end), other = take_stage(&from_start);
    reverse_tasks(other);
    if (cost_of(other.tasks, other.count) < cost_of(best.tasks, best.count)) best = other;
    total += cost_of(best.tasks, best.count);
    for (size_t i = 0; i < best.count; i++)
      QV_PUSH(planner->scratch, planner->tasks, best.tasks[i]);
  }
  return total;
}
