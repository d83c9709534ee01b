/* Shares steps among threads: whole rows where those are many and short, and else each step's
 * items.
 */
#include "shots/crew.h"

#include "base/error.h"
#include "cpu/inputs.h"

#include <stdatomic.h>

/* In nanoseconds. */
#define WORTH_A_THREAD 2e4
#define WORTH_A_CLAIM 1e4
#define WORTH_A_REPORT 1e7
#define LONG_ROW 1e6

typedef struct crew {
  const qv_shot_chunk *chunk;
  const qv_shot_step *steps;
  size_t step_count;     /* 1 if threads share rows */
  uint64_t units, claim; /* rows, or the items of all rows */
  double unit_time, time_before, all_time, unreported;
  atomic_uint_fast64_t next, first_unsound;
  atomic_bool is_cancelled;
} crew;

void qv_sampling_fill_values(const qv_sampling *sampling, const qv_inputs *inputs, size_t row,
                             double *out_values) {
  const qv_survey *survey = sampling->survey;
  for (size_t i = 0; i < survey->inputs.count; i++) {
    uint32_t value = survey->inputs.data[i].value;
    out_values[value] = qv_inputs_read(inputs, row, survey->nodes.data[value].a);
  }
  qv_survey_evaluate(survey, out_values);
}

static void tally(const qv_shot_chunk *chunk, const qv_shot_step *step, uint64_t row,
                  uint64_t first, uint64_t end) {
#if defined(__x86_64__)
  if (chunk->device->kernels[QV_PRECISION_F64] != &qv_kernels_portable_f64) {
    qv_tally_step_run_avx2(&chunk->job, step, row, first, end);
    return;
  }
#endif
  qv_tally_step_run(&chunk->job, step, row, first, end);
}

static void run_items(crew *self, const qv_shot_step *step, uint64_t row, uint64_t first,
                      uint64_t end) {
  const qv_shot_job *job = &self->chunk->job;
  if (step->kind == QV_SHOT_VALUES)
    qv_sampling_fill_values(self->chunk->sampling, &self->chunk->inputs, row,
                            job->records + row * job->layout.length + job->layout.values);
  if (step->kind == QV_SHOT_DEAL) qv_deal_step_run(job, step, row, first, end);
  if (step->kind == QV_SHOT_TALLY) tally(self->chunk, step, row, first, end);
  if (qv_plain_step_run(job, step, row, first, end)) return;
  uint_fast64_t least = atomic_load(&self->first_unsound);
  while (row < least && !atomic_compare_exchange_weak(&self->first_unsound, &least, row)) {
  }
}

static void run_units(crew *self, uint64_t first, uint64_t end) {
  const qv_shot_step *steps = self->steps;
  if (!self->chunk->job.shares_rows) {
    for (uint64_t row = first; row < end; row++)
      for (size_t i = 0; i < self->step_count; i++)
        run_items(self, &steps[i], row, 0, steps[i].items);
    return;
  }
  for (uint64_t count; first < end; first += count) {
    uint64_t item = first % steps->items;
    count = QV_MIN(steps->items - item, end - first);
    run_items(self, steps, first / steps->items, item, item + count);
  }
}

static void report(crew *self, uint64_t units_done) {
  const qv_shot_chunk *chunk = self->chunk;
  self->unreported += (double)self->claim * self->unit_time;
  if (self->unreported < WORTH_A_REPORT) return;
  self->unreported = 0;
  double time = self->time_before + (double)units_done * self->unit_time;
  if (!chunk->progress(chunk->progress_user, time / self->all_time))
    atomic_store(&self->is_cancelled, true);
}

static void work(void *argument, size_t number) {
  crew *self = argument;
  for (uint64_t first; !atomic_load_explicit(&self->is_cancelled, memory_order_relaxed) &&
                       (first = atomic_fetch_add(&self->next, self->claim)) < self->units;) {
    run_units(self, first, QV_MIN(first + self->claim, self->units));
    if (number == 0 && self->chunk->progress) report(self, first);
  }
}

static void share(crew *self, uint64_t units, double unit_time) {
  const qv_cpu_device *device = self->chunk->device;
  double time = (double)units * unit_time;
  self->units = units;
  self->unit_time = unit_time;
  self->claim = (uint64_t)(WORTH_A_CLAIM / unit_time) + 1;
  atomic_store(&self->next, 0);
  size_t threads = (size_t)fmin((double)QV_MIN(device->threads, units), time / WORTH_A_THREAD + 1);
  qv_pool_run(device->pool, threads, work, self);
  self->time_before += time;
}

qv_status qv_crew_run(qv_shot_chunk *chunk, const qv_round *round) {
  const qv_shot_step *steps = chunk->sampling->steps.data + round->first_step;
  size_t rows = chunk->inputs.rows;
  double row_time = 0;
  for (size_t i = 0; i < round->step_count; i++)
    row_time += (double)steps[i].items * steps[i].item_nanoseconds;
  crew self = {.chunk = chunk,
               .steps = steps,
               .step_count = round->step_count,
               .all_time = row_time * (double)rows,
               .first_unsound = UINT64_MAX};
  chunk->job.shares_rows =
      row_time > (rows < 2 * chunk->device->threads ? 2 * WORTH_A_THREAD : LONG_ROW);
  if (!chunk->job.shares_rows) share(&self, rows, row_time);
  for (; chunk->job.shares_rows && self.steps < steps + round->step_count; self.steps++)
    share(&self, rows * self.steps->items, self.steps->item_nanoseconds);
  if (self.is_cancelled) return qv_status_create(QV_CODE_CANCELLED, "the run was cancelled");
  return self.first_unsound == UINT64_MAX ? QV_OK : qv_sampling_blame((int64_t)self.first_unsound);
}
