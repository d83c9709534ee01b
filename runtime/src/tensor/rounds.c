/* Cuts a long row's tasks into rounds, after each of which its keeper gets the sums. */
#include "base/error.h"
#include "tensor/runner.h"

#include <math.h>
#include <string.h>

/* Each round repeats the steps that no slice changes, and ranks wait for each other at its end. So
 * rounds grow with the time that has passed, up to what a kill may cost. */
#define SHORTEST_SECONDS 0.25
#define LONGEST_SECONDS 60.0
#define SHARE_OF_THE_PAST 0.25
#define KEPT_BYTES_A_SECOND 4096.0

void qv_tensor_set_keeper(qv_executable *executable, const qv_slice_keeper *keeper) {
  if (executable->method == &qv_tensor_method)
    ((qv_tensor_runner *)executable->state)->keeper = keeper;
}

static uint64_t mix(uint64_t digest, uint64_t word) { return qv_scramble(digest + 1) ^ word; }

static qv_slice_sums describe_sums(const qv_tensor_plan *plan) {
  qv_slice_sums kept = {0};
  for (size_t i = 0; i < plan->contraction_count; i++) {
    const qv_contraction *c = &plan->contractions[i];
    const qv_contraction_facts *facts = &plan->facts[i];
    kept.task_count += facts->task_count;
    kept.count += qv_answer_length(c);
    kept.plan = mix(mix(mix(kept.plan, facts->first_slice), facts->task_slices), facts->task_count);
    for (const qv_tensor *t = c->tensors; t < c->tensors + c->tensor_count; t++)
      kept.plan = mix(mix(kept.plan, t->slices), t->rank);
  }
  return kept;
}

static bool is_sliced(const qv_tensor_plan *plan) {
  for (size_t i = 0; i < plan->contraction_count; i++)
    if (plan->contractions[i].sliced_count) return true;
  return false;
}

qv_status qv_tensor_rounds_begin(qv_tensor_chunk *chunk, qv_tensor_rounds *out_rounds) {
  qv_tensor_runner *runner = chunk->runner;
  *out_rounds = (qv_tensor_rounds){.start = qv_trace_now()};
  chunk->first_task = 0;
  chunk->end_task = UINT64_MAX;
  if (chunk->run->inputs.rows != 1 || !is_sliced(runner->plan)) return QV_OK;
  qv_slice_sums *kept = &out_rounds->kept;
  *kept = describe_sums(runner->plan);
  chunk->task_count = kept->task_count;
  QV_TRY(qv_communicator_agree(runner->communicator, QV_RESIZE(runner->answers, kept->count)
                                                         ? QV_OK
                                                         : qv_status_out_of_memory()));
  kept->sums = memset(runner->answers.data, 0, kept->count * sizeof(double));
  if (runner->keeper) runner->keeper->restore(runner->keeper->user, kept);
  if (kept->tasks_done >= kept->task_count) kept->tasks_done = 0;
  uint64_t done = runner->keeper ? kept->tasks_done : UINT64_MAX;
  QV_TRY(qv_communicator_least(runner->communicator, done, &done));
  if (done == UINT64_MAX) return QV_OK;
  chunk->end_task = out_rounds->first_task = done;
  return qv_tensor_rounds_advance(chunk, out_rounds);
}

/* A multiple of the ranks. Rounds never shrink: a short one may be mostly what each repeats. */
static uint64_t size_round(const qv_tensor_chunk *chunk, qv_tensor_rounds *rounds) {
  const qv_tensor_runner *runner = chunk->runner;
  qv_contraction_cost cost = runner->costs[runner->options.device == QV_DEVICE_CUDA];
  double past = qv_trace_now() - rounds->start, tasks = (double)chunk->task_count;
  double done = (double)(chunk->first_task - rounds->first_task);
  double each = done > 0 ? past / done : (cost.shared_seconds + cost.row_seconds) / tasks;
  double seconds = fmax(fmin(SHARE_OF_THE_PAST * past, LONGEST_SECONDS), SHORTEST_SECONDS);
  seconds = fmax(seconds, (double)(rounds->kept.count * sizeof(double)) / KEPT_BYTES_A_SECOND);
  double ranks = runner->communicator ? runner->communicator->size : 1;
  double size = ranks * ceil(fmin(seconds / each, tasks) / ranks);
  rounds->size = QV_MAX(rounds->size, (uint64_t)fmax(size, ranks));
  return rounds->size;
}

qv_status qv_tensor_rounds_advance(qv_tensor_chunk *chunk, qv_tensor_rounds *rounds) {
  const qv_tensor_runner *runner = chunk->runner;
  const qv_slice_keeper *keeper = runner->keeper;
  chunk->first_task = rounds->kept.tasks_done = chunk->end_task;
  rounds->kept.sums = runner->answers.data;
  if (keeper && chunk->first_task > rounds->first_task) keeper->save(keeper->user, &rounds->kept);
  uint64_t end = keeper ? chunk->first_task + size_round(chunk, rounds) : UINT64_MAX;
  return qv_communicator_least(runner->communicator, end < chunk->task_count ? end : UINT64_MAX,
                               &chunk->end_task);
}
