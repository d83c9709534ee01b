/* A sampling on the CPU. Rows go through all rounds in chunks whose records stay in the cache. */
#include "base/error.h"
#include "host/map.h"
#include "shots/crew.h"

#include <stdlib.h>

#define REPORT_NANOSECONDS 1e7

typedef struct simulator {
  void *runner;
  uint64_t least_bytes;
} simulator;

typedef struct sampler {
  const qv_sampling *sampling;
  const qv_cpu_device *device;
  simulator *simulators; /* for each plan */
  qv_shot_buffer *results;
  QV_ARRAY(qv_table) tables;
  double *records;
  size_t record_count, chunk_rows;
} sampler;

/* The part of a run that is under way, as shares of the whole. */
typedef struct meter {
  const qv_run *run;
  double done, span, reported;
  double unreported_time;
} meter;

static void destroy_runner(void *opaque) {
  sampler *self = opaque;
  for (size_t i = 0; self->simulators && i < self->sampling->plans.count; i++)
    if (self->simulators[i].runner) qv_cpu_backend.destroy_runner(self->simulators[i].runner);
  free(self->simulators);
  free(self->results);
  free(self->tables.data);
  free(self->records);
  free(self);
}

static qv_status create_simulators(sampler *self, void *device) {
  const qv_sampling *sampling = self->sampling;
  self->simulators = calloc(sampling->plans.count, sizeof *self->simulators);
  self->results = calloc(sampling->front.result_count, sizeof *self->results);
  if (!self->simulators || !self->results) return qv_status_out_of_memory();
  for (size_t i = 0; i < sampling->plans.count; i++) {
    simulator *own = &self->simulators[i];
    qv_executable_info info = {0};
    QV_TRY(qv_cpu_backend.create_runner(device, sampling->plans.data[i], sampling->precision,
                                        &own->runner));
    QV_TRY(qv_cpu_backend.limit_memory(own->runner, UINT64_MAX, &info));
    own->least_bytes = info.min_workspace_bytes;
  }
  return QV_OK;
}

static qv_status create_runner(void *device, const qv_plan *plan, qv_precision precision,
                               void **out_runner) {
  (void)precision;
  sampler *self = malloc(sizeof *self);
  if (!self) return qv_status_out_of_memory();
  *self = (sampler){.sampling = plan->sampling, .device = device};
  qv_status status = create_simulators(self, device);
  if (status == QV_OK)
    *out_runner = self;
  else
    destroy_runner(self);
  return status;
}

static void release_records(sampler *self) {
  free(self->records);
  self->records = NULL;
  self->record_count = 0;
}

/* Beyond what one row needs, the simulations get half, and the records what they leave. */
static qv_status limit_memory(void *opaque, uint64_t bytes, qv_executable_info *info) {
  sampler *self = opaque;
  size_t plans = self->sampling->plans.count;
  uint64_t record = self->sampling->layout.length * sizeof(double), least = record, used = 0;
  for (size_t i = 0; i < plans; i++) least += self->simulators[i].least_bytes;
  if (bytes < least)
    return qv_status_create(
        QV_CODE_OUT_OF_MEMORY,
        "a state of %d qubits and the tables of its shots take %s, and the memory limit leaves %s",
        self->sampling->front.live_qubits, qv_size_format((double)least).text,
        qv_size_format((double)bytes).text);
  release_records(self);
  size_t multiple = 1;
  for (const simulator *own = self->simulators; own < self->simulators + plans; own++) {
    QV_TRY(qv_cpu_backend.limit_memory(own->runner, own->least_bytes + (bytes - least) / 2 / plans,
                                       info));
    used += info->workspace_bytes;
    multiple = QV_MAX(multiple, info->row_multiple);
  }
  size_t cached = self->device->threads * self->device->second_cache_bytes / record;
  self->chunk_rows = QV_MIN(QV_MAX(cached / multiple, 1) * multiple, (bytes - used) / record);
  info->min_workspace_bytes = least;
  info->workspace_bytes = used + self->chunk_rows * record;
  info->row_multiple = QV_MIN(multiple, self->chunk_rows);
  return QV_OK;
}

static qv_status reserve(sampler *self, const qv_run *run) {
  if (!QV_RESERVE(self->tables, run->table_count + QV_SAMPLING_TABLES))
    return qv_status_out_of_memory();
  size_t rows = QV_MIN(run->inputs.rows, self->chunk_rows);
  if (rows <= self->record_count) return QV_OK;
  release_records(self);
  size_t bytes = rows * self->sampling->layout.length * sizeof(double);
  self->records = (double *)qv_cpu_acquire(bytes);
  if (!self->records)
    return qv_status_create(QV_CODE_OUT_OF_MEMORY, "the system refused %s of memory for a run",
                            qv_size_format((double)bytes).text);
  self->record_count = rows;
  return QV_OK;
}

static void bind_rows(sampler *self, const qv_run *run, size_t first, size_t rows) {
  const qv_sampling *sampling = self->sampling;
  qv_tables_from_row(run->inputs.tables, run->table_count, first, rows, self->tables.data);
  for (size_t i = 0; i < sampling->front.result_count; i++) {
    self->results[i] = qv_sampling_buffer(sampling, i, run->results[i]);
    self->results[i].data = qv_shot_row(self->results[i], first);
  }
}

static bool report(void *user, double fraction) {
  meter *m = user;
  m->unreported_time = 0;
  m->reported = fmin(fmax(m->reported, m->done + m->span * fraction), 1);
  return m->run->progress(m->run->progress_user, m->reported);
}

static qv_status simulate(sampler *self, const qv_shot_chunk *chunk, const qv_round *round,
                          meter *m) {
  qv_slice result;
  qv_run run = *m->run;
  run.rows_to_come =
      QV_MAX(run.rows_to_come, run.inputs.rows) - (chunk->job.first_row - run.randomness.first_row);
  run.inputs.rows = chunk->inputs.rows;
  run.inputs.tables = qv_round_bind(self->sampling, round, &chunk->job, self->sampling->angles,
                                    run.inputs.rows, self->tables.data, &run.table_count, &result);
  run.results = &result;
  run.progress = chunk->progress;
  run.progress_user = m;
  return qv_cpu_backend.run(self->simulators[round->plan].runner, &run);
}

/* Simulations and steps report only if they are long, so this does for the many short ones. */
static qv_status run_rounds(sampler *self, qv_shot_chunk *chunk, meter *m) {
  const qv_sampling *sampling = self->sampling;
  double rows = (double)chunk->inputs.rows, rounds = (double)sampling->rounds.count;
  m->span = rows / (double)m->run->inputs.rows / (2 * rounds);
  for (size_t i = 0; i < sampling->rounds.count; i++) {
    const qv_round *round = &sampling->rounds.data[i];
    if (round->plan != QV_NO_PLAN) QV_TRY(simulate(self, chunk, round, m));
    m->done += m->span;
    QV_TRY(qv_crew_run(chunk, round));
    m->done += m->span;
    m->unreported_time += rows * (sampling->step_nanoseconds + sampling->operations / 4) / rounds;
    if (chunk->progress && m->unreported_time > REPORT_NANOSECONDS && !report(m, 0))
      return qv_status_create(QV_CODE_CANCELLED, "the run was cancelled");
  }
  return QV_OK;
}

static qv_status run_chunks(void *opaque, const qv_run *run) {
  sampler *self = opaque;
  QV_TRY(reserve(self, run));
  meter m = {.run = run};
  qv_shot_chunk chunk = {.sampling = self->sampling,
                         .device = self->device,
                         .job = qv_sampling_job(self->sampling, run->randomness),
                         .inputs.tables = self->tables.data,
                         .progress = run->progress ? report : NULL,
                         .progress_user = &m};
  chunk.job.results = self->results;
  chunk.job.records = self->records;
  for (size_t first = 0; first < run->inputs.rows; first += self->chunk_rows) {
    chunk.inputs.rows = QV_MIN(self->chunk_rows, run->inputs.rows - first);
    chunk.job.first_row = run->randomness.first_row + first;
    bind_rows(self, run, first, chunk.inputs.rows);
    qv_status status = run_rounds(self, &chunk, &m);
    if (status == QV_OK) continue;
    int64_t row = qv_status_row(status);
    return row < 0 ? status : qv_status_with_row(status, row + (int64_t)first);
  }
  return QV_OK;
}

const qv_backend qv_cpu_sampler = {.device = QV_DEVICE_CPU,
                                   .create_runner = create_runner,
                                   .destroy_runner = destroy_runner,
                                   .limit_memory = limit_memory,
                                   .run = run_chunks};
