/* Deals a chunk's tasks to the ranks in turn, and adds their sums in the order of the slices. So
 * the bits of an answer do not depend on how many ranks there are. */
#include "base/error.h"
#include "base/parcel.h"
#include "tensor/runner.h"

#include <stdlib.h>
#include <string.h>

/* A walk through a chunk's tasks. */
typedef struct deal {
  const qv_tensor_chunk *chunk;
  uint32_t ranks;
  size_t *lengths;            /* for each rank: the doubles of its tasks so far */
  size_t contraction, number; /* the number counts this round's tasks */
  uint64_t passed;            /* the tasks of the contractions before */
  uint64_t next;              /* of the contraction's tasks */
  /* The present task. Its sums, and then their errors, start at `offset` among its rank's. */
  uint64_t first_slice;
  uint32_t rank;
  size_t rows, offset;
} deal;

static deal start_deal(const qv_tensor_chunk *chunk) {
  qv_tensor_runner *runner = chunk->runner;
  deal d = {.chunk = chunk,
            .ranks = runner->communicator ? runner->communicator->size : 1,
            .lengths = runner->rank_lengths};
  memset(d.lengths, 0, d.ranks * sizeof *d.lengths);
  return d;
}

/* What is the same for all rows is left from the run's first chunk. */
static bool is_due(const qv_tensor_chunk *chunk, size_t contraction) {
  return chunk->first_row == 0 ||
         qv_contraction_varies(&chunk->runner->plan->contractions[contraction]);
}

static bool next_task(deal *d) {
  const qv_tensor_plan *plan = d->chunk->runner->plan;
  for (; d->contraction < plan->contraction_count; d->contraction++, d->next = 0) {
    const qv_contraction *contraction = &plan->contractions[d->contraction];
    const qv_contraction_facts *facts = &plan->facts[d->contraction];
    if (!is_due(d->chunk, d->contraction)) continue;
    if (d->passed + d->next < d->chunk->first_task) d->next = d->chunk->first_task - d->passed;
    if (d->next >= facts->task_count || d->passed + d->next >= d->chunk->end_task) {
      d->passed += facts->task_count;
      continue;
    }
    d->first_slice = facts->first_slice + d->next++ * facts->task_slices;
    d->rank = (uint32_t)(d->number++ % d->ranks);
    d->rows = qv_contraction_varies(contraction) ? d->chunk->rows : 1;
    d->offset = d->lengths[d->rank];
    d->lengths[d->rank] += d->rows * qv_answer_length(contraction);
    return true;
  }
  return false;
}

static qv_status list_own_tasks(const qv_tensor_chunk *chunk) {
  qv_tensor_runner *runner = chunk->runner;
  const qv_tensor_plan *plan = runner->plan;
  deal d = start_deal(chunk);
  size_t longest = 0;
  while (next_task(&d)) longest = QV_MAX(longest, d.lengths[d.rank]);
  if (!QV_RESIZE(runner->own_sums, longest) || !QV_RESIZE(runner->tasks, d.number / d.ranks + 1) ||
      (runner->communicator && !QV_RESIZE(runner->all_sums, longest * d.ranks)))
    return qv_status_out_of_memory();
  memset(runner->own_sums.data, 0, longest * sizeof(double));
  runner->tasks.count = 0;
  for (d = start_deal(chunk); next_task(&d);) {
    if (runner->communicator && d.rank != runner->communicator->rank) continue;
    double *sums = runner->own_sums.data + d.offset;
    size_t numbers = d.rows * (qv_answer_length(&plan->contractions[d.contraction]) - 1);
    runner->tasks.data[runner->tasks.count++] =
        (qv_contraction_task){.contraction = d.contraction,
                              .first_slice = d.first_slice,
                              .slice_count = plan->facts[d.contraction].task_slices,
                              .sums = sums,
                              .errors = runner->options.compression > 0 ? sums + numbers : NULL};
  }
  return QV_OK;
}

static bool report(void *user, double fraction) {
  const qv_tensor_chunk *chunk = user;
  const qv_run *run = chunk->run;
  if (chunk->task_count) {
    double first = (double)chunk->first_task;
    double end = (double)QV_MIN(chunk->end_task, chunk->task_count);
    fraction = (first + fraction * (end - first)) / (double)chunk->task_count;
  }
  double rows = (double)chunk->first_row + fraction * (double)chunk->rows;
  return run->progress(run->progress_user, rows / (double)run->inputs.rows);
}

static qv_status contract_own_tasks(qv_tensor_chunk *chunk) {
  qv_tensor_runner *runner = chunk->runner;
  const qv_tensor_plan *plan = runner->plan;
  if (!QV_RESIZE(runner->answers,
                 chunk->stride * runner->answer_offsets[plan->contraction_count]) ||
      !QV_RESIZE(runner->columns, chunk->rows * plan->base.columns))
    return qv_status_out_of_memory();
  QV_TRY(qv_tensor_read_tables(chunk));
  QV_TRY(qv_tensor_find_entries(chunk));
  QV_TRY(list_own_tasks(chunk));
  if (chunk->first_row && chunk->run->progress && !report(chunk, 0))
    return qv_status_create(QV_CODE_CANCELLED, "the run was cancelled");
  if (runner->tasks.count == 0) return QV_OK;
  const size_t *counts = plan->stock.entry_counts;
  qv_contractor_run run = {.entries = {.constants = runner->constants,
                                       .constant_count = counts[false],
                                       .varying = runner->entries.data,
                                       .varying_count = counts[true],
                                       .rows = chunk->rows},
                           .tasks = runner->tasks.data,
                           .task_count = runner->tasks.count,
                           .progress = chunk->run->progress ? report : NULL,
                           .progress_user = chunk};
  return qv_contractor_run_tasks(runner->contractor, &run);
}

static void add_tasks(const qv_tensor_chunk *chunk) {
  const qv_tensor_runner *runner = chunk->runner;
  const qv_tensor_plan *plan = runner->plan;
  for (size_t i = 0; i < plan->contraction_count; i++)
    if (is_due(chunk, i) && chunk->first_task == 0)
      memset(qv_answer_at(chunk, i, 0), 0,
             chunk->rows * qv_answer_length(&plan->contractions[i]) * sizeof(double));
  const double *all = runner->communicator ? runner->all_sums.data : runner->own_sums.data;
  for (deal d = start_deal(chunk); next_task(&d);) {
    size_t numbers = qv_answer_length(&plan->contractions[d.contraction]) - 1;
    const double *sums = all + d.rank * runner->own_sums.count + d.offset;
    double *answer = qv_answer_at(chunk, d.contraction, 0);
    for (size_t row = 0; row < d.rows; row++, answer += numbers + 1) {
      for (size_t i = 0; i < numbers; i++) answer[i] += sums[row * numbers + i];
      answer[numbers] += sums[d.rows * numbers + row];
    }
  }
}

static qv_status run_round(qv_tensor_chunk *chunk) {
  qv_tensor_runner *runner = chunk->runner;
  const qv_communicator *ranks = runner->communicator;
  QV_TRY(qv_communicator_agree_by_name(ranks, contract_own_tasks(chunk)));
  if (ranks)
    QV_TRY(ranks->all_gather(ranks->user, runner->own_sums.data,
                             runner->own_sums.count * sizeof(double), runner->all_sums.data));
  add_tasks(chunk);
  return QV_OK;
}

static qv_status run_chunk(qv_tensor_chunk *chunk) {
  qv_tensor_rounds rounds;
  QV_TRY(qv_tensor_rounds_begin(chunk, &rounds));
  QV_TRY(run_round(chunk));
  while (chunk->end_task != UINT64_MAX) {
    QV_TRY(qv_tensor_rounds_advance(chunk, &rounds));
    QV_TRY(run_round(chunk));
  }
  qv_tensor_add_up(chunk);
  return qv_communicator_agree(chunk->runner->communicator, qv_tensor_write_results(chunk));
}

qv_status qv_tensor_run(qv_tensor_runner *runner, const qv_run *run) {
  const qv_context *context = runner->executable->context;
  /* Work that is still on the stream may write a pinned table. */
  if (context->backend->gpu)
    QV_TRY(qv_communicator_agree(
        runner->communicator,
        context->backend->gpu->block(context->device, run->stream->native, NULL)));
  size_t rows = run->inputs.rows;
  qv_tensor_chunk chunk = {runner, run, .stride = QV_MIN(rows, runner->chunk_rows)};
  for (; chunk.first_row < rows; chunk.first_row += chunk.rows) {
    chunk.rows = QV_MIN(chunk.stride, rows - chunk.first_row);
    QV_TRY(run_chunk(&chunk));
  }
  return QV_OK;
}
