/* The pieces of a run, each on one thread: seating a batch, and a pass's tasks. */
#include "cpu/job.h"

#include <string.h>

qv_destination qv_job_destination(const qv_job *job, const qv_seat *seat, size_t result) {
  const qv_slice *out = &job->run->results[result];
  ptrdiff_t row_bytes = out->row_stride * (ptrdiff_t)job->runner->element_size;
  /* Zeros that a batch has just written are in the cache. */
  bool streams = job->streams && !(job->clears && job->runner->plan->results[result].has_zeros);
  return (qv_destination){(char *)out->data + (ptrdiff_t)seat->batch.first_row * row_bytes,
                          row_bytes, seat->batch.rows, streams};
}

bool qv_job_evaluate(const qv_job *job, qv_seat *seat, size_t batch) {
  const qv_cpu_runner *runner = job->runner;
  size_t first_row = batch * runner->batch_rows;
  seat->batch =
      (qv_batch){first_row, QV_MIN(runner->batch_rows, job->run->inputs.rows - first_row)};
  return runner->kernels->evaluate(runner->plan, &job->run->inputs, seat->batch, seat->values);
}

bool qv_job_seat_batch(const qv_job *job, qv_seat *seat, size_t batch) {
  const qv_cpu_runner *runner = job->runner;
  const qv_plan *plan = runner->plan;
  if (!qv_job_evaluate(job, seat, batch)) return false;
  qv_norms *norms = &seat->norms[job->first_pass % 2];
  if (job->first_pass > 0)
    *norms = runner->start_norms;
  else
    for (size_t lane = 0; lane < QV_MAX_LANES; lane++) norms->lanes[lane] = plan->first_norm;
  if (job->end_pass < plan->pass_count) return true;

  if (plan->has_amplitudes) runner->kernels->find_phase(&plan->phase, seat->values, &seat->phase);
  if (plan->sum_count)
    memset(seat->sums, 0, plan->sum_count * sizeof(double) << runner->kernels->lane_bits);
  for (size_t i = 0; job->clears && i < plan->result_count; i++) {
    if (!plan->results[i].has_zeros) continue;
    qv_destination destination = qv_job_destination(job, seat, i);
    qv_cpu_clear_rows(&destination, plan->results[i].columns * runner->element_size);
  }
  return true;
}

qv_turn qv_job_first_turn(const qv_job *job) {
  const qv_pass *first = &job->runner->plan->passes[job->first_pass];
  return (qv_turn){.pass = job->first_pass < job->end_turn ? first : NULL,
                   .number = job->first_pass};
}

void qv_job_next_turn(const qv_job *job, qv_turn *turn) {
  const qv_plan *plan = job->runner->plan;
  turn->number++;
  if (turn->number == job->end_turn || turn->number < plan->pass_count) {
    turn->pass = turn->number < job->end_turn ? turn->pass + 1 : NULL;
    return;
  }
  const qv_gradient *gradient = plan->gradient;
  if (!turn->seed) {
    turn->seed = gradient->seeds;
  } else if (++turn->step == turn->seed->pass_count + gradient->pass_count) {
    turn->step = 0;
    turn->round = (turn->round + 1) % turn->seed->round_count;
    if (turn->round == 0) turn->seed++;
  }
  while (turn->seed->term_count == 0) turn->seed++;
  turn->pass = turn->step < turn->seed->pass_count
                   ? &turn->seed->passes[turn->step]
                   : &gradient->passes[turn->step - turn->seed->pass_count];
}

void qv_job_bind(const qv_job *job, qv_worker *worker, const qv_seat *seat, const qv_turn *turn) {
  if (turn->seed) {
    qv_job_bind_backward(job, worker, seat, turn);
    return;
  }
  const qv_pass *pass = turn->pass;
  worker->norms = seat->norms[turn->number % 2];
  worker->first_tile = UINT64_MAX;
  if (pass->formula_count == 0) return;
  qv_coefficients work = qv_take_slots(job->runner, worker, seat, pass);
  job->runner->kernels->bind(pass, &work, &worker->norms);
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

static void write_tile(const qv_job *job, const qv_tile_turn *turn) {
  const qv_kernels *kernels = job->runner->kernels;
  const qv_plan *plan = job->runner->plan;
  const qv_readout *readout = turn->work.pass->readout;
  qv_destination destination = qv_job_destination(job, turn->seat, readout->result);
  if (readout->of_amplitudes)
    kernels->write_amplitudes(plan, &turn->work, turn->norms, &turn->seat->phase, &destination);
  else
    kernels->write_tile(plan, &turn->work, turn->norms, &destination);
}

void qv_job_run_tile(const qv_job *job, const qv_tile_turn *turn) {
  const qv_kernels *kernels = job->runner->kernels;
  const qv_tile_work *work = &turn->work;
  const qv_pass *pass = work->pass;
  if (turn->copies_start) copy_start(job->runner, work);
  if (pass->growth) kernels->grow_tile(work);
  kernels->run_tile(work);
  if (pass->spread_count) {
    int byte_bits = pass->state_bits + pass->spread_count + kernels->vector_byte_bits;
    kernels->spread_tile(work, QV_BIT(byte_bits) > QV_STREAMING_BYTES);
  }
  if (pass->readout && pass->readout->is_straight) write_tile(job, turn);
}

/* Takes from a finished tile what else its pass measures. `sums` are its task's. */
static void read_tile(const qv_job *job, qv_worker *worker, const qv_tile_turn *turn,
                      double *sums) {
  const qv_kernels *kernels = job->runner->kernels;
  const qv_tile_work *work = &turn->work;
  const qv_readout *readout = work->pass->readout;
  if (work->pass->measurement)
    kernels->measure_tile(work, turn->norms,
                          &(qv_tally){turn->seat->values, sums, worker->scratch});
  if (!readout || readout->is_straight) return;
  if (readout->of_amplitudes)
    write_tile(job, turn);
  else
    kernels->sum_tile(work, turn->norms, sums);
}

/* Results that outgrow the cache would each wait for their line, unless their stores pass it. */
static const char *far_row_of(const qv_job *job, const qv_seat *seat, const qv_pass *pass) {
  const qv_cpu_runner *runner = job->runner;
  size_t bytes = job->batches * runner->plan->columns * runner->element_size;
  if (!qv_cpu_fetches_results(runner, pass) ||
      bytes + runner->state_bytes <= runner->device->second_cache_bytes)
    return NULL;
  qv_destination to = qv_job_destination(job, seat, pass->readout->result);
  return qv_streams_to(&to, QV_BIT(runner->kernels->vector_byte_bits - 1)) ? NULL : to.first_row;
}

bool qv_job_run_tasks(qv_job *job, qv_worker *worker, qv_seat *seat, const qv_turn *turn,
                      qv_tasks tasks) {
  if (turn->seed) {
    qv_job_run_backward(job, worker, seat, turn, tasks);
    return true;
  }
  const qv_cpu_runner *runner = job->runner;
  const qv_pass *pass = turn->pass;
  size_t number = turn->number;
  const qv_source *source = number == 0 ? runner->plan->source : NULL;
  qv_tile_turn own = {.work = {.pass = pass, .state = seat->state, .slots = worker->slots},
                      .copies_start = number > 0 && number == job->first_pass,
                      .seat = seat,
                      .norms = &worker->norms};
  qv_tile_work *work = &own.work;
  work->next_moves =
      pass->growth && number + 1 == runner->plan->pass_count && !runner->plan->gradient;
  work->far_row = far_row_of(job, seat, pass);
  int tile_bits = qv_task_tile_bits(pass);
  size_t length = qv_part_length(runner, pass);
  bool has_parts = qv_has_parts(pass), has_sections = !has_parts && pass->readout && length;
  for (uint64_t task = tasks.first; task < tasks.end; task++) {
    double *sums = has_parts      ? seat->parts + task * length
                   : has_sections ? worker->scratch
                                  : seat->sums;
    if (has_parts || has_sections) memset(sums, 0, length * sizeof *sums);
    for (work->tile = task << tile_bits; work->tile < (task + 1) << tile_bits; work->tile++) {
      if (worker->first_tile == UINT64_MAX) worker->first_tile = work->tile;
      if (work->next_moves) work->moved = work->tile ^ worker->first_tile;
      if (source && !runner->kernels->load_tile(source, work, &job->run->inputs, seat->batch))
        return false;
      work->fetches_next = work->tile + 1 < (tasks.end + tasks.continues) << tile_bits &&
                           !own.copies_start && qv_cpu_fetches(runner, 1);
      qv_special_choose(runner, work);
      qv_job_offer_tile(job, worker, &own);
      read_tile(job, worker, &own, sums);
    }
    if (!has_sections) continue;
    qv_destination destination = qv_job_destination(job, seat, pass->readout->result);
    qv_cpu_write_section(runner, pass->readout, task, sums, &destination);
  }
  if (tasks.first == 0 && (number + 1 < runner->plan->pass_count || runner->plan->gradient))
    seat->norms[(number + 1) % 2] = worker->norms;
  return true;
}

void qv_job_finish_pass(const qv_job *job, qv_seat *seat, const qv_turn *turn) {
  if (turn->seed) {
    qv_job_finish_backward(job, seat, turn);
    return;
  }
  const qv_cpu_runner *runner = job->runner;
  const qv_plan *plan = runner->plan;
  const qv_pass *pass = turn->pass;
  if (qv_has_parts(pass) && pass->readout) {
    qv_destination destination = qv_job_destination(job, seat, pass->readout->result);
    qv_cpu_write_parts(runner, pass, seat->parts, &destination);
  } else if (qv_has_parts(pass)) {
    qv_cpu_add_parts(seat->sums, seat->parts, qv_task_count(pass), qv_part_length(runner, pass));
  }
  if (turn->number + 1 < plan->pass_count) return;
  if (plan->gradient) qv_job_start_backward(job, seat);
  for (size_t i = 0; plan->sum_count && i < plan->result_count; i++) {
    if (!qv_is_observable(plan->results[i].kind)) continue;
    qv_destination destination = qv_job_destination(job, seat, i);
    qv_cpu_write_observable(runner, &plan->results[i], seat, &destination);
  }
}
