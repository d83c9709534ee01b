/* Cuts the plan's passes into legs and launches, and lays out shared memory and a row's record. */
#include "cuda/engine/adjoint.h"
#include "cuda/engine/ptx/ptx.h"

#include <string.h>

enum { BITS = QV_GPU_REGISTER_BITS, LINE_BYTES = 128, RECORD_ALIGNMENT = 256 };

static uint64_t round_up(uint64_t bytes, uint64_t unit) { return (bytes + unit - 1) / unit * unit; }

/* A matrix taps while the tile is in use, so it needs the tally that sums have. */
static size_t count_tally_lines(const qv_plan *plan, size_t first_pass, size_t end_pass) {
  size_t lines = 0;
  for (const qv_pass *pass = plan->passes + first_pass; pass < plan->passes + end_pass; pass++) {
    if (pass->measurement || (pass->readout && pass->tile_bits - pass->readout->total_bits > BITS))
      lines = 1;
    for (size_t i = 0; pass->undos && i < pass->action_count; i++)
      if (pass->actions[i].primitive == QV_PRIMITIVE_MATRIX) return 2;
  }
  return lines;
}

static bool is_adjoint(const qv_builder *builder, size_t end_pass) {
  return end_pass > builder->plan->pass_count ||
         (builder->adjoint && builder->engine->is_resident && end_pass == builder->end_pass);
}

static qv_gpu_kernel kernel_of(const qv_builder *builder, bool adjoint) {
  bool is_f32 = builder->engine->is_f32;
  if (adjoint) return is_f32 ? QV_KERNEL_ADJOINT_F32 : QV_KERNEL_ADJOINT_F64;
  if (builder->engine->has_forks)
    return is_f32 ? QV_KERNEL_FULL_TILES_F32 : QV_KERNEL_FULL_TILES_F64;
  return is_f32 ? QV_KERNEL_TILES_F32 : QV_KERNEL_TILES_F64;
}

/* Shared memory has slots and lasting cells, a pass's constants, a tally for sums, and one or two
 * tiles. Until the first step, the binding's other cells lie over all but the first. */
static qv_job shape_job(const qv_builder *builder, size_t first_pass, size_t end_pass, int row_bits,
                        bool binds_in_place) {
  const qv_plan *plan = builder->plan;
  const qv_pass *widest = &plan->passes[QV_MAX(QV_MIN(end_pass, plan->pass_count) - 1, first_pass)];
  bool adjoint = is_adjoint(builder, end_pass);
  const qv_cells *cells = &builder->cells;
  uint64_t coefficients = 0;
  for (size_t pass = first_pass; pass < end_pass; pass++) {
    uint64_t slots = binds_in_place
                         ? (uint64_t)cells->kept_end * QV_CELL_BYTES
                         : (uint64_t)cells->passes[pass].slot_count << builder->amplitude_bits;
    coefficients = QV_MAX(coefficients, (slots << row_bits) + cells->passes[pass].constant_bytes);
  }
  uint64_t scratch = binds_in_place ? (uint64_t)cells->count * QV_CELL_BYTES << row_bits : 0;
  int team_bits = widest->tile_bits - BITS;
  uint64_t tally = round_up(coefficients, LINE_BYTES), tile = tally;
  uint64_t tally_bytes = count_tally_lines(plan, first_pass, end_pass) * sizeof(double);
  tile += round_up(tally_bytes << (team_bits + row_bits), LINE_BYTES);
  uint64_t tile_bytes = QV_BIT(widest->tile_bits + builder->amplitude_bits + row_bits);
  uint64_t end = tile + (tile_bytes << adjoint);
  return (qv_job){.kernel = kernel_of(builder, adjoint),
                  .adjoint = {.tile_bytes = adjoint ? (uint32_t)tile_bytes : 0},
                  .shape = {.row_bits = (uint32_t)row_bits,
                            .team_bits = (uint32_t)team_bits,
                            .tile_number_bits = (uint32_t)(widest->state_bits - widest->tile_bits),
                            .nibbles = qv_nibbles(widest->state_bits - BITS),
                            .tile_offset = (uint32_t)tile,
                            .tally_offset = (uint32_t)QV_MIN(tally, UINT32_MAX)},
                  .shared_bytes = (uint32_t)QV_MIN(QV_MAX(end, scratch), UINT32_MAX)};
}

static bool fits(const qv_builder *builder, const qv_job *job, uint64_t spare_bytes) {
  uint64_t tile = QV_BIT(job->shape.row_bits + job->shape.team_bits + BITS)
                  << builder->amplitude_bits;
  if (job->adjoint.tile_bytes) tile *= 2;
  return job->shape.tally_offset <= QV_MAX_SLOT_BYTES &&
         job->shared_bytes <= QV_MIN(tile + spare_bytes, builder->engine->card.shared_bytes);
}

/* Small states fill a warp with rows, as far as their slots allow. */
static int most_row_bits(const qv_builder *builder, size_t first_pass, size_t end_pass) {
  const qv_plan *plan = builder->plan;
  if (builder->course == &builder->engine->start || qv_is_backward(builder, first_pass)) return 0;
  int bits = plan->passes[QV_MIN(end_pass, plan->pass_count) - 1].state_bits;
  return QV_MAX(QV_WARP_BITS - (bits - BITS), 0);
}

static bool try_binding_in_place(qv_builder *builder, size_t first_pass, size_t end_pass) {
  int most = most_row_bits(builder, first_pass, end_pass);
  for (int bits = most; builder->engine->is_resident && bits >= QV_MAX(most - 2, 0); bits--) {
    builder->job = shape_job(builder, first_pass, end_pass, bits, true);
    if (fits(builder, &builder->job, QV_MAX_SLOT_BYTES)) return true;
  }
  return false;
}

/* Smaller teams waste less on the narrow levels. Beside a large state only their latency counts. */
static void add_binding(qv_builder *builder) {
  enum { LARGE_BITS = 15 };
  uint32_t team_bits = QV_WARP_BITS, rounds = builder->plan->vector_bits < LARGE_BITS ? 4 : 2;
  while (QV_BIT(team_bits) < QV_MIN(builder->cells.widest_level / rounds, QV_GPU_PLAIN_THREADS))
    team_bits++;
  QV_PUSH(&builder->engine->arena, builder->course->jobs,
          (qv_job){.kernel = QV_KERNEL_BIND, .shape = {.team_bits = team_bits}});
}

bool qv_has_same_tiles(const qv_pass *a, const qv_pass *b) {
  return a->tile_bits == b->tile_bits && a->state_bits == b->state_bits &&
         memcmp(a->basis, b->basis, (size_t)a->state_bits * sizeof *a->basis) == 0;
}

/* A pass that the planner ended only for its slots goes on in the same launch. */
static bool continues(const qv_builder *builder, size_t first_pass, size_t number) {
  const qv_pass *pass = &builder->plan->passes[number], *before = pass - 1;
  if (builder->engine->is_resident) return true;
  if (qv_is_backward(builder, number)) return qv_backward_continues(builder, first_pass, number);
  return !before->spread_count && !before->readout && !before->measurement &&
         pass->action_count > 0 && qv_has_same_tiles(pass, before);
}

static void build_bound_launches(qv_builder *builder, size_t first_pass, size_t end_pass) {
  add_binding(builder);
  for (size_t first = first_pass, end; first < end_pass; first = end) {
    for (end = first + 1; end < end_pass && continues(builder, first, end);) end++;
    int bits = most_row_bits(builder, first, end);
    do builder->job = shape_job(builder, first, end, bits, false);
    while (!fits(builder, &builder->job, QV_MAX_SLOT_BYTES) && bits-- > 0);
    (qv_is_backward(builder, first) ? qv_build_backward_launch : qv_build_launch)(builder, first,
                                                                                  end);
  }
}

/* Gives the course's jobs from `first` on the builder's binding. */
static void bind_jobs(const qv_builder *builder, size_t first) {
  for (size_t i = first; i < builder->course->jobs.count; i++) {
    builder->course->jobs.data[i].binding = builder->binding;
    builder->course->jobs.data[i].binds_in_place = builder->binds_in_place;
  }
}

/* Returns the cells that a record needs. */
static uint32_t build_leg(qv_builder *builder, size_t first_pass, size_t end_pass) {
  size_t first_job = builder->course->jobs.count;
  qv_build_cells(builder, first_pass, end_pass);
  builder->binds_in_place = try_binding_in_place(builder, first_pass, end_pass);
  (builder->binds_in_place ? qv_build_launch : build_bound_launches)(builder, first_pass, end_pass);
  bind_jobs(builder, first_job);
  if (!builder->binds_in_place) return builder->cells.count;
  return builder->cells.slope_count ? builder->cells.first_slope + builder->cells.slope_count : 0;
}

static uint32_t build_course(qv_builder *builder, qv_course *course, size_t first_pass,
                             size_t end_pass) {
  uint32_t cells = 0;
  builder->course = course;
  for (size_t first = first_pass, end = first + 1; first < end_pass; end++) {
    if (end < end_pass && !qv_hands_over(builder, end - 1)) continue;
    uint32_t own = build_leg(builder, first, end);
    cells = QV_MAX(cells, own);
    first = end;
  }
  return cells;
}

/* The backward passes change psi in place, unless another round or another tile still reads it. */
static bool keeps_psi(const qv_builder *builder) {
  const qv_gradient *gradient = builder->plan->gradient;
  for (size_t i = 0; i < gradient->seeds->term_count; i++)
    if (qv_is_far_term(builder, &gradient->seeds->terms[i])) return true;
  return gradient->round_count > 1;
}

/* A resident row needs memory only for the lambda that a prepared state's derivatives are in. */
static void lay_out_adjoint(qv_builder *builder) {
  enum { MAX_ROUNDS_AT_ONCE = 32 };
  qv_engine *engine = builder->engine;
  const qv_gradient *gradient = builder->plan->gradient;
  uint64_t state = QV_BIT(builder->plan->vector_bits + builder->amplitude_bits);
  /* The forward passes' parts have been added up by then. */
  engine->first_own_sum = round_up(builder->first_part, QV_CELL_BYTES / sizeof(double));
  engine->rounds_at_once = 1;
  if (engine->is_resident) {
    if (gradient->reaches_source) (void)qv_take_own_sums(builder, state / sizeof(double));
    engine->rounds_at_once =
        QV_MIN(gradient->round_count, gradient->reaches_source ? 2 : MAX_ROUNDS_AT_ONCE);
  } else if (gradient->pass_count > 0) {
    engine->lambda_offset = state;
    engine->undone_offset = keeps_psi(builder) ? 2 * state : 0;
    engine->cell_offset = QV_MAX(engine->undone_offset, state) + state;
  }
}

static void finish_adjoint(qv_builder *builder) {
  qv_engine *engine = builder->engine;
  qv_course *course = &engine->rest;
  qv_build_chain(builder);
  bind_jobs(builder, 0);
  size_t first = 0;
  while (first < course->jobs.count && !course->jobs.data[first].adjoint.tile_bytes &&
         course->jobs.data[first].kernel != QV_KERNEL_CHAIN)
    first++;
  course->round_jobs = course->jobs.count - first;
  engine->sums_per_round = round_up(builder->adjoint->own_sums, QV_CELL_BYTES / sizeof(double));
  builder->sum_count = QV_MAX(
      builder->sum_count, engine->first_own_sum + engine->rounds_at_once * engine->sums_per_round);
  if (engine->is_resident)
    engine->lambda_offset = engine->sum_offset + engine->first_own_sum * sizeof(double);
}

static void add_outline(qv_builder *builder) {
  const qv_engine *engine = builder->engine;
  const qv_course *rest = &engine->rest;
  qv_gpu_job *jobs = QV_NEW(builder->scratch, qv_gpu_job, rest->jobs.count + 1);
  for (size_t i = 0; i < rest->jobs.count; i++) {
    const qv_job *job = &rest->jobs.data[i];
    jobs[i] =
        (qv_gpu_job){.shape = job->shape,
                     .shared_bytes = job->shared_bytes,
                     .first_step = job->first_step,
                     .binds = job->first_step ? job->binds_in_place : job->kernel == QV_KERNEL_BIND,
                     .binds_in_place = job->binds_in_place,
                     .from = qv_states_of(engine, job, false),
                     .to = qv_states_of(engine, job, true),
                     .tap_count = job->adjoint.tap_count,
                     .tile_bytes = job->adjoint.tile_bytes,
                     .first_part = job->adjoint.first_part,
                     .binding = job->binding};
  }
  qv_gpu_outline outline = {.jobs = qv_image_add(builder, jobs, rest->jobs.count, sizeof *jobs),
                            .job_count = (uint32_t)rest->jobs.count,
                            .result_count = (uint32_t)builder->plan->result_count,
                            .is_f32 = engine->is_f32,
                            .has_start = engine->start.jobs.count > 0,
                            .card_shared_bytes = engine->card.shared_bytes,
                            .record_bytes = engine->record_bytes,
                            .cell_offset = engine->cell_offset,
                            .sum_offset = engine->sum_offset,
                            .sums_per_round = engine->sums_per_round};
  qv_image_add(builder, &outline, 1, sizeof outline);
}

void qv_build_courses(qv_builder *builder) {
  const qv_plan *plan = builder->plan;
  qv_engine *engine = builder->engine;
  builder->sums = QV_NEW(builder->scratch, qv_sum_list, plan->sum_count + 1);
  builder->is_checked = QV_NEW(builder->scratch, bool, plan->use_count + 1);
  builder->first_part = qv_most_totals(plan);
  /* Offset 0 is none. */
  qv_image_add(builder, NULL, 1, 1);
  qv_lay_out_states(builder);
  if (builder->adjoint) lay_out_adjoint(builder);
  size_t shared = plan->shared_pass_count;
  uint32_t start_cells = shared ? build_course(builder, &engine->start, 0, shared) : 0;
  uint32_t cells = build_course(builder, &engine->rest, shared, builder->end_pass);
  engine->sum_offset = engine->cell_offset + (uint64_t)QV_MAX(cells, start_cells) * QV_CELL_BYTES;
  if (builder->adjoint) finish_adjoint(builder);
  uint64_t bytes = engine->sum_offset + builder->sum_count * sizeof(double);
  engine->record_bytes = round_up(bytes, engine->cell_offset ? RECORD_ALIGNMENT : QV_CELL_BYTES);
  add_outline(builder);
}
