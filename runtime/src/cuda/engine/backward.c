/* The backward launches: their steps from the seed on, their states, and the sums of their taps. */
#include "cuda/engine/adjoint.h"

bool qv_backward_continues(const qv_builder *builder, size_t first_pass, size_t number) {
  const qv_pass *pass = &builder->plan->passes[number];
  if (number == builder->plan->pass_count) return false;
  size_t taps = 0;
  for (size_t i = first_pass; pass->tile_bits < pass->state_bits && i <= number; i++)
    taps += qv_backward_of(builder, i)->most_taps;
  return taps <= QV_TAPS_PER_LAUNCH && pass->origin == pass[-1].origin &&
         qv_has_same_tiles(pass, pass - 1);
}

static qv_linear whole_state_bytes(const qv_builder *builder) {
  qv_linear bytes = {0};
  for (int i = 0; i < builder->plan->vector_bits; i++)
    bytes.of_bit[i] = QV_BIT(i + builder->amplitude_bits);
  return bytes;
}

qv_linear qv_saved_bytes(const qv_builder *builder, size_t pass) {
  qv_linear bytes = whole_state_bytes(builder);
  if (pass + 1 == builder->end_pass) return bytes;
  const qv_pass *next = &builder->plan->passes[pass + 1];
  qv_span span = qv_sorted_span(next, next->state_bits);
  uint64_t images[QV_MAX_DIMENSIONS] = {0};
  for (int i = 0, shift = QV_GPU_PADDING_SHIFT; i < builder->plan->vector_bits; i++)
    if (qv_span_add(&span, QV_BIT(i)) && shift < 64) images[span.rank - 1] = QV_BIT(shift++);
  qv_linear outside = qv_linear_on(span.basis, images, span.rank, 0);
  for (int i = 0; i < builder->plan->vector_bits; i++) bytes.of_bit[i] |= outside.of_bit[i];
  bytes.constant = qv_linear_step(&outside, next->origin);
  return bytes;
}

static qv_draft *draft_seed(qv_builder *builder, unsigned flags) {
  qv_draft draft = {.kind = QV_GPU_STEP_SEED, .flags = flags, .pass = builder->plan->pass_count};
  qv_try_runs(builder, &draft);
  QV_PUSH(builder->scratch, builder->drafts, draft);
  return &builder->drafts.data[builder->drafts.count - 1];
}

void qv_draft_backward(qv_builder *builder, size_t first_pass, size_t end_pass) {
  for (size_t pass = first_pass; pass < end_pass; pass++) {
    unsigned arrival = pass == first_pass ? QV_GROUP_FETCHES : 0;
    if (pass == builder->plan->pass_count) {
      draft_seed(builder, QV_STEP_NORMALISES | (builder->engine->is_resident ? 0 : arrival));
      arrival = QV_STEP_NORMALISES;
    }
    qv_draft_actions(builder, pass, arrival);
  }
  if (end_pass < builder->end_pass)
    qv_draft_save(builder, end_pass - 1, 0);
  else if (builder->plan->gradient->reaches_source)
    qv_draft_save(builder, end_pass - 1, QV_GROUP_DROPS_PSI);
}

static void finish_launch(qv_builder *builder, size_t first_pass) {
  qv_shape_layout(builder, &builder->plan->passes[first_pass]);
  qv_finish_job(builder);
}

/* A variance applies H twice, and the second time needs all tiles of the first. The psi that the
 * backward passes change is not there yet, so its room holds what lies between. */
static void add_far_variances(qv_builder *builder, const qv_seed *seed) {
  const qv_engine *engine = builder->engine;
  const qv_job main_job = builder->job;
  bool adds = false;
  for (size_t i = 0; i < seed->term_count; i++) {
    const qv_seed_term *term = &seed->terms[i];
    if (term->kind != QV_RESULT_VARIANCE || !qv_is_far_term(builder, term)) continue;
    for (int half = 0; half < 2; half++) {
      builder->job.is_of_one_round = true;
      builder->job.adjoint.first_round = seed->first_round;
      builder->job.from = half ? engine->undone_offset : 0;
      builder->job.to = half ? engine->lambda_offset : engine->undone_offset;
      qv_draft *draft =
          draft_seed(builder, QV_GROUP_FETCHES | QV_GROUP_SAVES | (half ? 0U : QV_STEP_NORMALISES));
      draft->variance = term;
      draft->adds = half && adds;
      finish_launch(builder, builder->plan->pass_count);
      builder->job = main_job;
    }
    adds = true;
  }
}

void qv_build_backward_launch(qv_builder *builder, size_t first_pass, size_t end_pass) {
  const qv_gradient *gradient = builder->plan->gradient;
  bool is_first = first_pass == builder->plan->pass_count;
  builder->fetched = whole_state_bytes(builder);
  for (size_t i = 0; is_first && i < gradient->seed_count; i++)
    add_far_variances(builder, &gradient->seeds[i]);
  builder->job.to = builder->engine->undone_offset;
  builder->job.from = is_first ? 0 : builder->job.to;
  qv_draft_backward(builder, first_pass, end_pass);
  builder->drafts.data[builder->drafts.count - 1].flags &= ~(unsigned)QV_GROUP_KEEPS;
  finish_launch(builder, first_pass);
}

uint64_t qv_take_own_sums(qv_builder *builder, uint64_t count) {
  builder->adjoint->own_sums += count;
  return builder->engine->first_own_sum + builder->adjoint->own_sums - count;
}

/* Parts that the launch's reductions add up are not needed after them, so launches share room. */
static uint64_t take_spare_sums(qv_builder *builder, uint64_t count) {
  struct qv_adjoint_builder *self = builder->adjoint;
  if (count > self->spare_sums) {
    if (self->first_spare + self->spare_sums == builder->engine->first_own_sum + self->own_sums)
      self->own_sums -= self->spare_sums;
    self->spare_sums = self->spare_sums ? count + count / 2 : count;
    self->first_spare = qv_take_own_sums(builder, self->spare_sums);
  }
  return self->first_spare;
}

/* Returns the first total. Very many parts take two launches, so that enough blocks share them. */
static uint64_t reduce_parts(qv_builder *builder, uint64_t taps, uint32_t part_bits) {
  enum { MAX_PART_BITS = 10 };
  uint32_t kept_bits = part_bits > MAX_PART_BITS ? part_bits / 2 : 0;
  uint64_t totals = qv_take_own_sums(builder, taps);
  uint64_t parts = take_spare_sums(builder, (taps << part_bits) + (taps << kept_bits));
  uint64_t between = kept_bits ? parts + (taps << part_bits) : totals;
  builder->job.adjoint.first_part = parts;
  qv_add_reduction(builder,
                   (qv_gpu_reduction){.first_part = parts,
                                      .outputs = taps << kept_bits,
                                      .first_total = between,
                                      .part_bits = part_bits - kept_bits},
                   0);
  if (kept_bits)
    qv_add_reduction(
        builder,
        (qv_gpu_reduction){
            .first_part = between, .outputs = taps, .first_total = totals, .part_bits = kept_bits},
        0);
  return totals;
}

void qv_place_taps(qv_builder *builder) {
  enum { UNREDUCED_BITS = 4 }; /* the chain rule adds up so few parts itself */
  struct qv_adjoint_builder *self = builder->adjoint;
  qv_job *job = &builder->job;
  uint32_t count = (uint32_t)self->taps.count, tile_bits = job->shape.tile_number_bits;
  uint32_t part_bits = QV_MAX(job->shape.team_bits, QV_WARP_BITS) - QV_WARP_BITS + tile_bits;
  self->taps.count = self->flushed = 0;
  if (count == 0) return;
  job->adjoint.tap_count = count;
  bool reduces = tile_bits > 0 && part_bits > UNREDUCED_BITS;
  uint64_t first = reduces ? reduce_parts(builder, count, part_bits)
                           : qv_take_own_sums(builder, (uint64_t)count << part_bits);
  if (!reduces) job->adjoint.first_part = first;
  for (uint32_t i = 0; i < count; i++) {
    qv_tap tap = self->taps.data[i];
    if (tap.value == QV_NO_VALUE) continue;
    QV_PUSH(builder->scratch, self->adjoints[tap.value],
            (qv_gpu_share){.first = first + i,
                           .other = QV_GPU_NO_SUM,
                           .factor = tap.factor,
                           .round = QV_GPU_NO_SUM,
                           .count = reduces ? 1 : tap.warps << tile_bits,
                           .stride = count,
                           .cell = QV_GPU_NONE});
  }
}
