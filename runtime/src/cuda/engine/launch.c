/* One launch: passes on the same tiles, as a chain of steps from the first load to the last store.
 */
#include "cuda/engine/adjoint.h"

enum { BITS = QV_GPU_REGISTER_BITS };

static qv_draft *last_draft(const qv_builder *builder) {
  return builder->drafts.count ? &builder->drafts.data[builder->drafts.count - 1] : NULL;
}

static qv_draft *add_group(qv_builder *builder, size_t pass, size_t first, size_t end) {
  qv_draft draft = {
      .kind = QV_GPU_STEP_GROUP, .flags = QV_GROUP_KEEPS, .pass = pass, .first = first, .end = end};
  qv_shape_group(builder, &draft, NULL, 0, 0);
  QV_PUSH(builder->scratch, builder->drafts, draft);
  return last_draft(builder);
}

/* Gives a group these lanes, unless its flips or the lanes that it has already stand in the way. */
static bool try_lanes(const qv_builder *builder, qv_draft *draft, const uint64_t *lanes, int count,
                      int needed) {
  if (draft->lane_count == 0) return qv_shape_group(builder, draft, lanes, count, needed);
  for (int i = 0; i < needed; i++)
    if (i >= draft->lane_count || draft->directions[i] != lanes[i]) return false;
  return true;
}

/* A warp moves whole runs of the state, which are the lowest vectors of every tile. */
bool qv_try_runs(const qv_builder *builder, qv_draft *draft) {
  const qv_pass *pass = qv_pass_of(builder, draft);
  qv_span tile = qv_sorted_span(pass, pass->tile_bits);
  int count = QV_MIN(builder->plan->geometry.run_bits, pass->tile_bits - BITS);
  return try_lanes(builder, draft, tile.basis, count, count);
}

/* A warp must fill sectors of 32 bytes, and should fill lines of 128. */
static bool try_columns(const qv_builder *builder, qv_draft *draft) {
  const qv_pass *pass = qv_pass_of(builder, draft);
  qv_span tile = qv_sorted_span(pass, pass->tile_bits);
  qv_linear columns = qv_readout_columns(builder, pass->readout, 0);
  qv_sort_by_image(tile.basis, tile.rank, &columns);
  int sector_bits = 6 - builder->amplitude_bits;
  return try_lanes(builder, draft, tile.basis, sector_bits + 2,
                   QV_MIN(sector_bits, pass->tile_bits - BITS));
}

/* The last group stores to memory if its lanes can suit that, and else one without ops follows. */
static void store_by(qv_builder *builder, size_t pass, unsigned flag,
                     bool (*try_lanes_of)(const qv_builder *, qv_draft *)) {
  qv_draft *draft = last_draft(builder);
  if (draft->kind != QV_GPU_STEP_GROUP || draft->pass != pass || !try_lanes_of(builder, draft)) {
    draft = add_group(builder, pass, 0, 0);
    try_lanes_of(builder, draft);
  }
  draft->flags |= flag;
}

static int woven_bits(const qv_builder *builder, int handed_bits) {
  return handed_bits ? qv_woven_bits(builder->engine, handed_bits) : 0;
}

static bool any_lanes(const qv_builder *builder, qv_draft *draft) {
  (void)builder;
  (void)draft;
  return true;
}

void qv_draft_save(qv_builder *builder, size_t number, unsigned flags) {
  store_by(builder, number, QV_GROUP_SAVES | flags,
           woven_bits(builder, builder->job.handed_bits) ? any_lanes : qv_try_runs);
}

static size_t end_of_group(const qv_pass *pass, size_t first) {
  qv_span flips = {0};
  size_t end = first;
  for (; end < pass->action_count; end++) {
    const qv_action *action = &pass->actions[end];
    if (action->target_count) qv_span_add(&flips, action->flips[0]);
    if (action->primitive == QV_PRIMITIVE_MATRIX || flips.rank > BITS ||
        (action->starts_group && end > first))
      break;
  }
  return end;
}

void qv_draft_actions(qv_builder *builder, size_t number, unsigned arrival) {
  const qv_pass *pass = &builder->plan->passes[number];
  size_t first = 0;
  if (arrival) {
    qv_draft *draft = add_group(builder, number, 0, end_of_group(pass, 0));
    draft->flags |= arrival;
    if (arrival == QV_GROUP_FETCHES && !woven_bits(builder, builder->job.taken_bits) &&
        !qv_try_runs(builder, draft)) {
      draft->end = 0;
      qv_try_runs(builder, draft);
    }
    first = draft->end;
  }
  for (size_t end; first < pass->action_count; first = end) {
    end = end_of_group(pass, first);
    qv_draft *draft = add_group(builder, number, first, end);
    if (end > first) continue;
    draft->kind = QV_GPU_STEP_MATRIX;
    draft->end = ++end;
  }
}

static bool is_straight(const qv_plan *plan, const qv_readout *readout) {
  return !readout->of_amplitudes && !readout->has_picks &&
         readout->measured == QV_BIT(plan->vector_bits) - 1;
}

static void draft_pass(qv_builder *builder, size_t number, bool is_first, bool saves) {
  const qv_plan *plan = builder->plan;
  const qv_pass *pass = &plan->passes[number];
  unsigned arrival = 0;
  if (number > 0)
    arrival = is_first ? QV_GROUP_FETCHES : pass[-1].spread_count ? QV_GROUP_SPREADS : 0;
  else if (plan->source)
    qv_draft_prepare(builder, number);
  else
    arrival = QV_GROUP_CREATES;
  qv_draft_actions(builder, number, arrival);
  if (saves) qv_draft_save(builder, number, builder->job.handed_bits ? QV_GROUP_SAVES_NORMAL : 0);
  if (pass->readout && is_straight(plan, pass->readout))
    store_by(builder, number, QV_GROUP_WRITES, try_columns);
  else if (pass->readout)
    qv_draft_readout(builder, number);
  if (pass->measurement) qv_draft_measurement(builder, number);
}

/* The byte of an index in a stage's packed state. One outside it repeats one within. */
static qv_linear state_bytes(const qv_builder *builder, const qv_pass *pass, int handed_bits) {
  qv_span span = qv_sorted_span(pass, pass->state_bits);
  uint64_t images[QV_MAX_DIMENSIONS] = {0};
  for (int i = 0; i < span.rank; i++) images[i] = QV_BIT(i);
  for (int i = 0; i < pass->spread_count; i++) qv_span_add(&span, pass->spreads[i].flip);
  return qv_linear_on(span.basis, images, span.rank,
                      builder->amplitude_bits + woven_bits(builder, handed_bits));
}

/* The same for a stage that is in the tile. */
static qv_linear spread_bytes(const qv_builder *builder, const qv_pass *pass) {
  uint64_t basis[QV_MAX_DIMENSIONS] = {0}, images[QV_MAX_DIMENSIONS] = {0};
  for (int i = 0; i < pass->state_bits; i++) {
    basis[i] = pass->basis[i];
    images[i] = qv_linear_step(&builder->tile_bytes, basis[i]);
  }
  for (int i = 0; i < pass->spread_count; i++) basis[pass->state_bits + i] = pass->spreads[i].flip;
  return qv_linear_on(basis, images, pass->state_bits + pass->spread_count, 0);
}

static void write_group(qv_builder *builder, qv_draft *draft, qv_gpu_step *step,
                        bool brings_slots) {
  const qv_pass *pass = qv_pass_of(builder, draft);
  for (int i = 0; i < BITS; i++)
    step->first[i] = (uint32_t)qv_linear_step(&builder->tile_bytes, draft->registers[i]);
  if (draft->flags & (QV_GROUP_FETCHES | QV_GROUP_SPREADS)) {
    qv_linear in =
        draft->flags & QV_GROUP_FETCHES ? builder->fetched : spread_bytes(builder, pass - 1);
    step->in = qv_image_add_map(builder, draft, &in);
  }
  const struct qv_pass_cells *cells = &builder->cells.passes[draft->pass];
  if (brings_slots && !builder->binds_in_place) {
    step->group.first_slot = cells->first_slot;
    step->group.slot_count = cells->slot_count;
  }
  if (brings_slots && cells->constants) {
    step->flags |= QV_GROUP_BRINGS_CONSTANTS;
    step->group.constants = cells->constants;
    step->count = cells->constant_bytes / QV_CELL_BYTES;
  }
  bool is_backward = qv_is_backward(builder, draft->pass);
  (is_backward ? qv_write_undo_ops : qv_write_ops)(builder, draft, step);
  if (draft->flags & QV_GROUP_SAVES) {
    qv_linear out = is_backward ? qv_saved_bytes(builder, draft->pass)
                                : state_bytes(builder, pass, builder->job.handed_bits);
    step->out = qv_image_add_map(builder, draft, &out);
  }
  if (draft->flags & QV_GROUP_WRITES) {
    qv_linear columns = qv_readout_columns(builder, pass->readout, builder->amplitude_bits - 1);
    step->columns = qv_image_add_map(builder, draft, &columns);
    step->result = (uint32_t)pass->readout->result;
  }
}

static void write_steps(qv_builder *builder) {
  size_t slots_of = SIZE_MAX; /* the pass whose slots the block has */
  for (size_t i = 0; i < builder->drafts.count; i++) {
    qv_draft *draft = &builder->drafts.data[i];
    qv_gpu_step step = {.kind = (uint16_t)draft->kind,
                        .flags = (uint16_t)draft->flags,
                        .members = 1U << (qv_pass_of(builder, draft)->tile_bits - BITS)};
    switch (draft->kind) {
    case QV_GPU_STEP_GROUP:
      write_group(builder, draft, &step, draft->pass != slots_of);
      slots_of = draft->pass;
      break;
    case QV_GPU_STEP_MATRIX:
      qv_write_matrix(builder, draft, &step);
      if (!qv_is_backward(builder, draft->pass)) break;
      qv_write_undo_matrix(builder, draft, step);
      continue;
    case QV_GPU_STEP_PREPARE:
      qv_write_prepare(builder, draft, &step);
      break;
    case QV_GPU_STEP_AMPLITUDES:
    case QV_GPU_STEP_MARGINAL:
      qv_write_readout(builder, draft, &step);
      break;
    case QV_GPU_STEP_MEANS:
    case QV_GPU_STEP_MOMENTS:
      qv_write_measurement(builder, draft, &step);
      break;
    case QV_GPU_STEP_OBSERVABLES:
      qv_write_observables(builder, &step);
      break;
    case QV_GPU_STEP_SEED:
      qv_write_seed(builder, draft, &step);
      break;
    case QV_GPU_STEP_EXPORT:
      step.list = builder->cells.first_slope;
      step.count = builder->cells.slope_count;
      break;
    case QV_GPU_STEP_UNDO:
    case QV_GPU_STEP_TAP_MATRIX: /* These are drafted as groups and matrices. */
      break;
    }
    qv_image_add_step(builder, draft, step);
  }
}

void qv_finish_job(qv_builder *builder) {
  builder->last_step = 0;
  builder->next_part = builder->first_part;
  builder->job.first_byte = (uint32_t)builder->engine->image.count;
  write_steps(builder);
  builder->job.end_byte = (uint32_t)builder->engine->image.count;
  if (builder->adjoint) qv_place_taps(builder);
  qv_arena *arena = &builder->engine->arena;
  QV_PUSH(arena, builder->course->jobs, builder->job);
  for (size_t i = 0; i < builder->reductions.count; i++)
    QV_PUSH(arena, builder->course->jobs, builder->reductions.data[i]);
  builder->drafts.count = builder->reductions.count = 0;
}

/* For a step that does not touch the tile. */
static void draft_plain(qv_builder *builder, qv_gpu_step_kind kind) {
  QV_PUSH(builder->scratch, builder->drafts,
          (qv_draft){.kind = kind, .pass = builder->plan->pass_count - 1});
}

static bool has_observables(const qv_plan *plan) {
  for (size_t i = 0; i < plan->result_count; i++)
    if (qv_is_observable(plan->results[i].kind)) return true;
  return false;
}

static int handed_bits(const qv_builder *builder, size_t pass) {
  return qv_hands_over(builder, pass) ? builder->plan->passes[pass].state_bits : 0;
}

void qv_build_launch(qv_builder *builder, size_t first_pass, size_t end_pass) {
  const qv_plan *plan = builder->plan;
  bool goes_on = end_pass<builder->end_pass, goes_back = end_pass> plan->pass_count;
  end_pass = QV_MIN(end_pass, plan->pass_count);
  bool is_last = end_pass == plan->pass_count, changes = first_pass == 0;
  for (size_t pass = first_pass; pass < end_pass; pass++)
    changes |=
        plan->passes[pass].action_count > 0 || (pass > 0 && plan->passes[pass - 1].spread_count);
  /* The rows' first launch leaves the start alone, so later ones need a state of their own. */
  builder->job.reads_start = first_pass > 0 && first_pass == plan->shared_pass_count;
  changes |= builder->job.reads_start;
  builder->job.to = qv_state_offset(builder, end_pass - 1);
  builder->job.handed_bits = handed_bits(builder, end_pass - 1);
  if (first_pass > 0) {
    builder->job.from = qv_state_offset(builder, first_pass - 1);
    builder->job.taken_bits = handed_bits(builder, first_pass - 1);
    builder->fetched = state_bytes(builder, &plan->passes[first_pass - 1], builder->job.taken_bits);
  }

  for (size_t pass = first_pass; pass < end_pass; pass++)
    draft_pass(builder, pass, pass == first_pass, pass + 1 == end_pass && changes && goes_on);
  if (goes_back) qv_draft_backward(builder, end_pass, builder->end_pass);
  last_draft(builder)->flags &= ~(unsigned)QV_GROUP_KEEPS;
  qv_shape_layout(builder, &plan->passes[end_pass - 1]);
  bool observes = is_last && has_observables(plan);
  if (observes && builder->engine->is_resident) draft_plain(builder, QV_GPU_STEP_OBSERVABLES);
  if (builder->binds_in_place && builder->cells.slope_count)
    draft_plain(builder, QV_GPU_STEP_EXPORT);
  qv_finish_job(builder);
  if (!observes || builder->engine->is_resident) return;

  builder->job = (qv_job){.kernel = builder->job.kernel,
                          .shape = {.team_bits = QV_WARP_BITS, .nibbles = qv_nibbles(0)}};
  draft_plain(builder, QV_GPU_STEP_OBSERVABLES);
  qv_finish_job(builder);
}
