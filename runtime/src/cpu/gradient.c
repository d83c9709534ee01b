/* The pieces of a run that follow the forward passes: seeds, backward passes, and each round's
 * derivatives. */
#include "cpu/job.h"

#include <math.h>
#include <string.h>

static size_t count_lanes(const qv_cpu_runner *runner) {
  return (size_t)1 << runner->kernels->lane_bits;
}

static double scaled_in(const qv_cpu_runner *runner, const qv_seat *seat, qv_scaled x,
                        size_t lane) {
  if (x.value == QV_NO_VALUE) return x.factor;
  return x.factor * seat->values[x.value * count_lanes(runner) + lane];
}

static double sum_in(const qv_cpu_runner *runner, const qv_seat *seat, uint32_t sum, size_t lane) {
  if (sum == QV_NO_VALUE) return 1;
  return qv_cpu_sum_lanes(runner->plan, seat->sums + sum * count_lanes(runner),
                          runner->plan->lane_qubits ? 0 : lane, 0);
}

static size_t backward_step(const qv_turn *turn) { return turn->step - turn->seed->pass_count; }

void qv_job_bind_backward(const qv_job *job, qv_worker *worker, const qv_seat *seat,
                          const qv_turn *turn) {
  const qv_pass *pass = turn->pass;
  if (!pass->taps) return;
  worker->norms = seat->norms[backward_step(turn) % 2];
  qv_coefficients work = qv_take_slots(job->runner, worker, seat, pass);
  worker->rescales = job->runner->kernels->bind_pair(pass, &work, &worker->norms, &seat->tap_scale,
                                                     worker->scratch);
}

static void seed_tile(const qv_job *job, const qv_seat *seat, const qv_pass *pass, size_t round,
                      uint64_t tile, double *bins) {
  const qv_cpu_runner *runner = job->runner;
  const qv_seeding *seeding = pass->seeding;
  qv_seed_work seed = {.factor = seat->unit,
                       .to = seeding->to_spare ? seat->spare : seat->lambda,
                       .values = seat->values,
                       .bins = bins,
                       .phase = &seat->phase,
                       .inputs = runner->plan->gradient->has_cotangents ? &job->run->inputs : NULL,
                       .batch = seat->batch,
                       .round = round};
  for (size_t lane = 0; seeding->from_spare && lane < count_lanes(runner); lane++)
    seed.factor.lanes[lane] = scaled_in(runner, seat, seeding->term->scale, lane);
  for (size_t lane = 0; seeding->to_spare && lane < count_lanes(runner); lane++)
    seed.own_factor.lanes[lane] =
        -2 * sum_in(runner, seat, seeding->term->mean, lane) * seat->unit.lanes[lane];
  qv_tile_work work = {
      .pass = pass, .tile = tile, .state = seeding->from_spare ? seat->spare : seat->state};
  runner->kernels->seed_tile(&work, &seed);
}

void qv_job_run_backward(const qv_job *job, qv_worker *worker, qv_seat *seat, const qv_turn *turn,
                         qv_tasks tasks) {
  const qv_cpu_runner *runner = job->runner;
  const qv_pass *pass = turn->pass;
  if (pass->seeding) {
    for (uint64_t tile = tasks.first; tile < tasks.end; tile++)
      seed_tile(job, seat, pass, turn->round, tile, worker->scratch);
    return;
  }
  bool keeps_state = runner->rounds > 1;
  const qv_pass *joined = backward_step(turn) == 0 ? turn->seed->joined : NULL;
  bool copies = backward_step(turn) == 0 && (keeps_state || seat->scales_state);
  qv_tile_work work = {
      .pass = pass, .state = keeps_state ? seat->spare : seat->state, .slots = worker->slots};
  qv_pair_work pair = {.lambda = seat->lambda,
                       .scales = worker->scratch,
                       .bins = worker->scratch + (pass->rescale_count + 1) * count_lanes(runner),
                       .sums = seat->adjoints,
                       .rescales = worker->rescales,
                       .lanes_are_qubits = runner->plan->lane_qubits};
  int tile_bits = qv_task_tile_bits(pass);
  size_t length = qv_part_length(runner, pass);
  for (uint64_t task = tasks.first; task < tasks.end; task++) {
    if (qv_has_parts(pass))
      pair.sums = memset(seat->parts + task * length, 0, length * sizeof *pair.sums);
    for (work.tile = task << tile_bits; work.tile < (task + 1) << tile_bits; work.tile++) {
      if (joined) seed_tile(job, seat, joined, turn->round, work.tile, pair.bins);
      if (copies) runner->kernels->copy_tile(&work, seat->state, &seat->state_scale);
      work.fetches_next =
          work.tile + 1 < (tasks.end + tasks.continues) << tile_bits && qv_cpu_fetches(runner, 2);
      qv_special_choose(runner, &work);
      runner->kernels->run_pair_tile(&work, &pair);
    }
  }
  if (tasks.first == 0) seat->norms[(backward_step(turn) + 1) % 2] = worker->norms;
}

static void add_parts(const qv_cpu_runner *runner, qv_seat *seat, const qv_pass *pass) {
  size_t lanes = count_lanes(runner), length = qv_part_length(runner, pass);
  qv_cpu_add_parts(seat->parts, seat->parts + length, qv_task_count(pass) - 1, length);
  for (size_t i = 0; i < pass->taps->sum_count; i++)
    qv_cpu_add_parts(seat->adjoints + pass->taps->values[i] * lanes, seat->parts + i * lanes, 1,
                     lanes);
}

/* Follows the parts of a prepared state through lambda. Neighbours differ in few bits. */
typedef struct part_finder {
  uint64_t amplitude, index, address;
} part_finder;

static double read_part(const qv_cpu_runner *runner, const qv_seat *seat, part_finder *at,
                        uint64_t part, size_t row) {
  const qv_plan *plan = runner->plan;
  uint64_t index = at->index ^ qv_combine(plan->gradient->source_flips, at->amplitude ^ (part / 2));
  at->address ^= qv_combine(plan->addresses, (index ^ at->index) >> plan->lane_qubits);
  at->amplitude = part / 2;
  at->index = index;
  size_t lane = plan->lane_qubits ? index % count_lanes(runner) : row;
  size_t element = part % 2 * count_lanes(runner) + lane;
  const char *vector = seat->lambda + at->address;
  return runner->element_size == sizeof(double) ? ((const double *)vector)[element]
                                                : ((const float *)vector)[element];
}

static void write_row(const qv_cpu_runner *runner, const qv_seat *seat, const qv_seed *seed,
                      const qv_derivative *derivative, size_t row, char *out) {
  const qv_plan *plan = runner->plan;
  const qv_gradient *gradient = plan->gradient;
  bool has_parts = gradient->reaches_source && seed->term_count;
  part_finder at = {0, gradient->source_origin,
                    qv_combine(plan->addresses, gradient->source_origin >> plan->lane_qubits)};
  double scale = has_parts ? 2 / sqrt(seat->norms[gradient->pass_count % 2].lanes[row]) : 0;
  const double *adjoints = seat->adjoints + row;
  const qv_partial *partials = derivative->partials;
  size_t lanes = count_lanes(runner);
  bool is_f64 = runner->element_size == sizeof(double);
  for (size_t i = 0, count = derivative->count; i < count; i++) {
    double x = partials[i].value == QV_NO_VALUE ? 0 : adjoints[partials[i].value * lanes];
    if (has_parts && partials[i].part != QV_NO_PART)
      x += scale * read_part(runner, seat, &at, partials[i].part, row);
    if (is_f64)
      ((double *)out)[i] = x;
    else
      ((float *)out)[i] = (float)x;
  }
}

static void start_round(const qv_cpu_runner *runner, qv_seat *seat) {
  memset(seat->adjoints, 0, runner->plan->value_count * count_lanes(runner) * sizeof(double));
  for (size_t lane = 0; lane < QV_MAX_LANES; lane++) seat->norms[0].lanes[lane] = 1;
}

static void finish_round(const qv_job *job, qv_seat *seat, const qv_seed *seed, size_t round) {
  const qv_cpu_runner *runner = job->runner;
  const qv_plan *plan = runner->plan;
  const qv_gradient *gradient = plan->gradient;
  size_t lanes = count_lanes(runner);
  for (size_t i = 0; plan->lane_qubits && i < plan->value_count; i++)
    seat->adjoints[i * lanes] = qv_cpu_sum_lanes(plan, seat->adjoints + i * lanes, 0, 0);
  for (const qv_direct_term *d = seed->directs; d < seed->directs + seed->direct_count; d++)
    for (size_t lane = 0; lane < runner->batch_rows; lane++)
      seat->adjoints[d->value * lanes + lane] += scaled_in(runner, seat, d->scale, lane) *
                                                 sum_in(runner, seat, d->sums[0], lane) *
                                                 sum_in(runner, seat, d->sums[1], lane);
  runner->kernels->follow_edges(gradient, seat->values, seat->adjoints);
  for (size_t i = 0; i < gradient->derivative_count; i++) {
    const qv_derivative *derivative = &gradient->derivatives[i];
    if (derivative->count == 0) continue;
    qv_destination to = qv_job_destination(job, seat, derivative->result);
    char *first =
        to.first_row + (seed->first_round + round) * derivative->count * runner->element_size;
    for (size_t row = 0; row < to.rows; row++)
      write_row(runner, seat, seed, derivative, row, first + (ptrdiff_t)row * to.row_bytes);
  }
}

/* Lambda starts from psi without its norm. Psi keeps that where its products stay in range. */
static void choose_scales(const qv_cpu_runner *runner, qv_seat *seat) {
  const double max_single_root = 0x1p8;
  const qv_norms *norms = &seat->norms[runner->plan->pass_count % 2];
  seat->scales_state = false;
  for (size_t lane = 0; lane < count_lanes(runner); lane++) {
    double unit = 1 / sqrt(norms->lanes[lane]);
    bool scales = runner->element_size == sizeof(float) &&
                  (unit > max_single_root || unit < 1 / max_single_root);
    seat->unit.lanes[lane] = unit;
    seat->state_scale.lanes[lane] = scales ? (float)unit : 1;
    seat->tap_scale.lanes[lane] = scales ? unit / (float)unit : unit;
    seat->scales_state |= scales;
  }
}

void qv_job_start_backward(const qv_job *job, qv_seat *seat) {
  const qv_gradient *gradient = job->runner->plan->gradient;
  choose_scales(job->runner, seat);
  for (const qv_seed *seed = gradient->seeds; seed < gradient->seeds + gradient->seed_count;
       seed++) {
    for (size_t round = 0; seed->term_count == 0 && round < seed->round_count; round++) {
      start_round(job->runner, seat);
      finish_round(job, seat, seed, round);
    }
  }
  start_round(job->runner, seat);
}

void qv_job_finish_backward(const qv_job *job, qv_seat *seat, const qv_turn *turn) {
  const qv_cpu_runner *runner = job->runner;
  if (qv_has_parts(turn->pass)) add_parts(runner, seat, turn->pass);
  if (turn->step + 1 < turn->seed->pass_count + runner->plan->gradient->pass_count) return;
  finish_round(job, seat, turn->seed, turn->round);
  if (turn->number + 1 < job->end_turn) start_round(runner, seat);
}
