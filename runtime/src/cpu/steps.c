#include "base/error.h"
#include "cpu/job.h"

#include <math.h>
#include <string.h>

static qv_destination destination_of(const qv_job *job, const qv_seat *seat) {
  const qv_slice *out = &job->run->out;
  ptrdiff_t row_bytes = out->row_stride * (ptrdiff_t)job->runner->element_size;
  return (qv_destination){(char *)out->data + (ptrdiff_t)seat->batch.first_row * row_bytes,
                          row_bytes, seat->batch.rows, job->streams};
}

static bool evaluate(const qv_job *job, qv_seat *seat, size_t batch) {
  const qv_cpu_runner *runner = job->runner;
  size_t first_row = batch * runner->batch_rows;
  seat->batch =
      (qv_batch){first_row, QV_MIN(runner->batch_rows, job->run->params.rows - first_row)};
  return runner->kernels->evaluate(runner->plan, &job->run->params, seat->batch, seat->values);
}

bool qv_job_seat_batch(const qv_job *job, qv_seat *seat, size_t batch) {
  const qv_cpu_runner *runner = job->runner;
  if (!evaluate(job, seat, batch)) return false;
  qv_norms *norms = &seat->norms[job->first_pass % 2];
  if (job->first_pass > 0)
    *norms = runner->start_norms;
  else
    for (size_t lane = 0; lane < QV_MAX_LANES; lane++)
      norms->lanes[lane] = runner->plan->first_norm;
  if (runner->plan->readout.has_zeros && job->end_pass == runner->plan->pass_count) {
    qv_destination destination = destination_of(job, seat);
    qv_cpu_clear_results(runner, &destination);
  }
  return true;
}

qv_status qv_job_blame(const qv_job *job, qv_seat *seat) {
  const qv_plan *plan = job->runner->plan;
  for (size_t batch = 0; batch < job->batches; batch++) {
    if (evaluate(job, seat, batch)) continue;
    for (size_t lane = 0; lane < seat->batch.rows; lane++) {
      for (const qv_value_use *use = plan->uses; use < plan->uses + plan->use_count; use++) {
        double value = seat->values[((size_t)use->value << job->runner->kernels->lane_bits) + lane];
        if (isfinite(value)) continue;
        qv_status status = qv_status_create(QV_CODE_NON_FINITE, "%s of '%s' is %s",
                                            use->kind == QV_GATE_MATRIX ? "an entry" : "an angle",
                                            qv_gate_describe(use->kind)->name,
                                            isnan(value) ? "not a number" : "infinite");
        return qv_status_locate(status, use->location, (int64_t)(seat->batch.first_row + lane));
      }
    }
  }
  return qv_status_create(QV_CODE_INVALID_ARGUMENT, "the table changed during the run");
}

uint64_t qv_job_task_count(const qv_job *job, size_t pass) {
  const qv_plan *plan = job->runner->plan;
  if (pass + 1 == plan->pass_count) return qv_readout_tasks(plan);
  return QV_BIT(plan->passes[pass].state_bits - plan->passes[pass].tile_bits);
}

void qv_job_bind(const qv_job *job, qv_worker *worker, const qv_seat *seat, size_t number) {
  const qv_pass *pass = &job->runner->plan->passes[number];
  worker->norms = seat->norms[number % 2];
  job->runner->kernels->bind(pass, worker->bound_pass == pass ? pass->shared_formula_count : 0,
                             seat->values, worker->slots, &worker->norms);
  worker->bound_pass = pass;
}

static void copy_start(const qv_cpu_runner *runner, const qv_tile_work *work) {
  int run_bits = QV_MIN(runner->plan->geometry.run_bits, work->pass->tile_bits);
  size_t run_bytes = (size_t)1 << (run_bits + runner->kernels->vector_byte_bits);
  uint64_t address = qv_tile_origin(work->pass, work->tile);
  for (uint64_t next = 1; next <= QV_BIT(work->pass->tile_bits - run_bits); next++) {
    address &= ~(run_bytes - 1);
    memcpy(work->state + address, runner->start + address, run_bytes);
    address ^= work->pass->tile_steps[run_bits + __builtin_ctzll(next)];
  }
}

static void run_tile(const qv_job *job, size_t pass, qv_tile_work *work, uint64_t end_tile) {
  const qv_cpu_runner *runner = job->runner;
  bool copies = pass > 0 && pass == job->first_pass;
  if (copies) copy_start(runner, work);
  work->fetches_next = work->tile + 1 < end_tile && !copies &&
                       runner->state_bytes > runner->device->second_cache_bytes;
  runner->kernels->run_tile(work);
  if (!work->pass->spread_count) return;
  int spread_bits = work->pass->state_bits + work->pass->spread_count;
  runner->kernels->spread_tile(work, QV_BIT(spread_bits + runner->kernels->vector_byte_bits) >
                                         QV_STREAMING_BYTES);
}

static void run_last_tasks(const qv_job *job, qv_worker *worker, qv_seat *seat, qv_tile_work *work,
                           uint64_t first, uint64_t end) {
  const qv_cpu_runner *runner = job->runner;
  const qv_plan *plan = runner->plan;
  const qv_readout *readout = &plan->readout;
  qv_destination destination = destination_of(job, seat);
  int tile_bits = readout->summed_tile_bits - readout->part_bits;
  size_t length = runner->totals_bytes / sizeof(double);
  for (uint64_t task = first; task < end; task++) {
    double *totals = readout->part_bits ? seat->parts + task * length : worker->totals;
    if (!readout->is_straight) memset(totals, 0, runner->totals_bytes);
    for (work->tile = task << tile_bits; work->tile < (task + 1) << tile_bits; work->tile++) {
      run_tile(job, plan->pass_count - 1, work, end << tile_bits);
      if (readout->is_straight)
        runner->kernels->write_tile(plan, work, &worker->norms, &destination);
      else
        runner->kernels->sum_tile(plan, work, &worker->norms, totals);
    }
    if (!readout->is_straight && !readout->part_bits)
      qv_cpu_write_section(runner, task, totals, &destination);
  }
}

void qv_job_run_tasks(const qv_job *job, qv_worker *worker, qv_seat *seat, size_t pass,
                      uint64_t first, uint64_t end) {
  const qv_plan *plan = job->runner->plan;
  qv_tile_work work = {&plan->passes[pass], seat->state, worker->slots, worker->cursors, 0, false};
  if (pass + 1 == plan->pass_count) {
    run_last_tasks(job, worker, seat, &work, first, end);
    return;
  }
  for (work.tile = first; work.tile < end; work.tile++) run_tile(job, pass, &work, end);
  if (first == 0) seat->norms[(pass + 1) % 2] = worker->norms;
}

void qv_job_finish_batch(const qv_job *job, qv_seat *seat) {
  if (job->end_pass < job->runner->plan->pass_count || !job->runner->plan->readout.part_bits)
    return;
  qv_destination destination = destination_of(job, seat);
  qv_cpu_write_parts(job->runner, seat->parts, &destination);
}
