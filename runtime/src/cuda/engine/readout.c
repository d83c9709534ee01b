/* The steps between a tile and the caller's rows: prepared states, amplitudes and marginals. */
#include "cuda/engine/builder.h"

#include <stdlib.h>
#include <string.h>

enum { BITS = QV_GPU_REGISTER_BITS };

/* The bits that `mask` picks, side by side. */
static qv_linear packed(uint64_t mask) {
  qv_linear function = {0};
  for (int count = 0; mask; mask &= mask - 1)
    function.of_bit[__builtin_ctzll(mask)] = QV_BIT(count++);
  return function;
}

qv_linear qv_readout_columns(const qv_builder *builder, const qv_readout *readout, int shift) {
  qv_linear columns = {.constant = readout->first_column << shift};
  for (int i = 0, pads = 0; i < builder->plan->vector_bits; i++) {
    columns.of_bit[i] = readout->bit_columns[i] << shift;
    if (readout->of_amplitudes && !(readout->measured >> i & 1))
      columns.of_bit[i] = QV_BIT(QV_GPU_PADDING_SHIFT + pads++);
  }
  return columns;
}

static qv_linear source_amplitudes(const qv_source *source) {
  qv_linear amplitudes = {.constant = source->lane_amplitudes[0]};
  memcpy(amplitudes.of_bit, source->bit_amplitudes, sizeof amplitudes.of_bit);
  return amplitudes;
}

/* The first `summed` of the tile's vectors come first. Of the others, the threads get those whose
 * images are least, so that neighbours reach neighbouring elements. */
static void add_draft(qv_builder *builder, qv_draft draft, const uint64_t *sorted, int summed) {
  int rank = qv_pass_of(builder, &draft)->tile_bits, spare = QV_MAX(BITS - summed, 0);
  uint64_t basis[QV_MAX_DIMENSIONS] = {0};
  for (int i = 0; i < rank; i++) {
    if (i < summed)
      basis[i] = sorted[i < BITS ? summed - 1 - i : i - BITS];
    else
      basis[i] = sorted[i < BITS ? rank - 1 - (i - summed) : i - spare];
  }
  qv_shape_in_order(builder, &draft, basis);
  QV_PUSH(builder->scratch, builder->drafts, draft);
}

void qv_draft_prepare(qv_builder *builder, size_t number) {
  const qv_pass *pass = &builder->plan->passes[number];
  qv_span tile = qv_sorted_span(pass, pass->tile_bits);
  qv_linear amplitudes = source_amplitudes(builder->plan->source);
  qv_sort_by_image(tile.basis, tile.rank, &amplitudes);
  add_draft(builder, (qv_draft){.kind = QV_GPU_STEP_PREPARE, .pass = number}, tile.basis, 0);
}

void qv_write_prepare(qv_builder *builder, const qv_draft *draft, qv_gpu_step *step) {
  qv_linear amplitudes = source_amplitudes(builder->plan->source);
  step->in = qv_image_add_map(builder, draft, &amplitudes);
  step->prepare.first_column = (uint32_t)builder->plan->source->first_column;
}

/* The measured parts of a marginal's directions within the tile, and those directions. */
static qv_span find_totals(const qv_builder *builder, const qv_draft *draft,
                           uint64_t *out_vectors) {
  const qv_pass *pass = qv_pass_of(builder, draft);
  qv_span totals = {0};
  for (int i = draft->summed_bits; i < pass->tile_bits; i++) {
    out_vectors[totals.rank] = i < BITS ? draft->registers[i] : draft->directions[i - BITS];
    qv_span_add(&totals, out_vectors[totals.rank] & pass->readout->measured);
  }
  return totals;
}

/* Starts each tile at a total whose measured bits are least. Those then name the tile's section. */
static void align_tiles(const qv_builder *builder, qv_draft *draft) {
  const qv_pass *pass = qv_pass_of(builder, draft);
  uint64_t vectors[QV_MAX_DIMENSIONS];
  qv_span totals = find_totals(builder, draft, vectors);
  for (int i = pass->tile_bits - BITS; i < pass->state_bits - BITS; i++)
    draft->directions[i] ^= qv_combine(
        vectors, qv_span_coordinates(&totals, draft->directions[i] & pass->readout->measured));
}

void qv_draft_readout(qv_builder *builder, size_t number) {
  const qv_pass *pass = &builder->plan->passes[number];
  const qv_readout *readout = pass->readout;
  qv_span tile = qv_sorted_span(pass, pass->tile_bits);
  qv_linear order =
      readout->has_picks ? packed(readout->measured) : qv_readout_columns(builder, readout, 0);
  qv_sort_by_image(tile.basis, tile.rank, &order);
  int summed = 0;
  while (summed < tile.rank && !qv_linear_step(&order, tile.basis[summed])) summed++;
  qv_gpu_step_kind kind = readout->of_amplitudes ? QV_GPU_STEP_AMPLITUDES : QV_GPU_STEP_MARGINAL;
  add_draft(builder, (qv_draft){.kind = kind, .pass = number, .summed_bits = summed}, tile.basis,
            summed);
  if (readout->has_picks && !readout->of_amplitudes)
    align_tiles(builder, &builder->drafts.data[builder->drafts.count - 1]);
}

/* Numbers the tiles that add into the same totals, and returns how many bits that takes. */
static int number_parts(const qv_builder *builder, const qv_draft *draft, qv_linear *out_parts) {
  const qv_pass *pass = qv_pass_of(builder, draft);
  uint64_t basis[QV_MAX_DIMENSIONS], images[QV_MAX_DIMENSIONS] = {0};
  qv_span results = find_totals(builder, draft, basis);
  int bits = 0;
  for (int i = 0; i < pass->state_bits; i++) {
    basis[i] = i < QV_MAX(pass->tile_bits, BITS) ? pass->basis[i] : draft->directions[i - BITS];
    if (i >= pass->tile_bits && !qv_span_add(&results, basis[i] & pass->readout->measured))
      images[i] = QV_BIT(bits++);
  }
  *out_parts = qv_linear_on(basis, images, pass->state_bits, 0);
  return bits;
}

static int compare_picks(const void *left, const void *right) {
  const qv_gpu_pick *a = left, *b = right;
  if (a->key != b->key) return a->key < b->key ? -1 : 1;
  return (a->number > b->number) - (a->number < b->number);
}

/* Returns the list of their columns, for a reduction. */
static uint32_t write_picks(qv_builder *builder, const qv_draft *draft, qv_gpu_step *step) {
  const qv_readout *readout = qv_pass_of(builder, draft)->readout;
  uint64_t vectors[QV_MAX_DIMENSIONS];
  qv_span totals = find_totals(builder, draft, vectors);
  qv_gpu_pick *picks = QV_NEW(builder->scratch, qv_gpu_pick, readout->pick_count + 1);
  uint32_t *columns = QV_NEW(builder->scratch, uint32_t, readout->pick_count + 1);
  for (uint32_t i = 0; i < readout->pick_count; i++) {
    uint64_t index = readout->picks[i].index;
    uint64_t total = qv_combine(vectors, qv_span_coordinates(&totals, index));
    columns[i] = (uint32_t)readout->picks[i].column;
    picks[i] = (qv_gpu_pick){qv_span_reduce(&totals, index),
                             (uint32_t)qv_linear_step(&builder->tile_bytes, total),
                             step->flags & QV_MARGINAL_IN_PARTS ? i : columns[i]};
  }
  qsort(picks, readout->pick_count, sizeof *picks, compare_picks);
  qv_linear key = {0};
  for (int i = 0; i < QV_MAX_DIMENSIONS; i++) key.of_bit[i] = readout->measured & QV_BIT(i);
  step->flags |= QV_MARGINAL_PICKS;
  step->in = qv_image_add_map(builder, draft, &key);
  step->count = (uint32_t)readout->pick_count;
  step->list = qv_image_add(builder, picks, readout->pick_count, sizeof *picks);
  return qv_image_add(builder, columns, readout->pick_count, sizeof *columns);
}

/* An amplitude's key is its whole index, which it returns. */
static qv_linear write_picked_amplitudes(qv_builder *builder, const qv_readout *readout,
                                         qv_gpu_step *step) {
  qv_gpu_pick *picks = QV_NEW(builder->scratch, qv_gpu_pick, readout->pick_count + 1);
  for (size_t i = 0; i < readout->pick_count; i++)
    picks[i] =
        (qv_gpu_pick){.key = readout->picks[i].index, .number = (uint32_t)readout->picks[i].column};
  qsort(picks, readout->pick_count, sizeof *picks, compare_picks);
  step->flags |= QV_MARGINAL_PICKS;
  step->count = (uint32_t)readout->pick_count;
  step->list = qv_image_add(builder, picks, readout->pick_count, sizeof *picks);
  return packed(QV_BIT(builder->plan->vector_bits) - 1);
}

void qv_add_reduction(qv_builder *builder, qv_gpu_reduction reduction, uint32_t nibbles) {
  enum { BLOCK_BITS = 8, RUN_BITS = 3 };
  if (reduction.outputs == 0) return;
  uint32_t team_bits =
      QV_MIN(reduction.part_bits, BLOCK_BITS - (reduction.outputs > 16 ? RUN_BITS : 0U));
  builder->sum_count =
      QV_MAX(builder->sum_count, reduction.first_part + (reduction.outputs << reduction.part_bits));
  QV_PUSH(
      builder->scratch, builder->reductions,
      (qv_job){
          .kernel = QV_KERNEL_REDUCE,
          .shape = {.row_bits = BLOCK_BITS - team_bits, .team_bits = team_bits, .nibbles = nibbles},
          .shared_bytes = QV_GPU_PLAIN_THREADS * sizeof(double),
          .reduction = reduction});
}

/* A marginal's outputs are numbered by its measured bits. */
static void reduce_to_columns(qv_builder *builder, const qv_readout *readout,
                              qv_gpu_reduction reduction) {
  uint64_t columns[QV_MAX_DIMENSIONS] = {0};
  int bits = 0;
  for (uint64_t mask = readout->measured; mask; mask &= mask - 1)
    columns[bits++] = readout->bit_columns[__builtin_ctzll(mask)];
  reduction.outputs = QV_BIT(bits);
  reduction.map = qv_image_add_nibbles(builder, columns, qv_nibbles(bits), readout->first_column);
  qv_add_reduction(builder, reduction, qv_nibbles(bits));
}

void qv_write_readout(qv_builder *builder, const qv_draft *draft, qv_gpu_step *step) {
  const qv_readout *readout = qv_pass_of(builder, draft)->readout;
  qv_linear columns = qv_readout_columns(builder, readout, 0), parts = {0};
  step->result = (uint32_t)readout->result;
  qv_gpu_reduction reduction = {.result = step->result};
  if (readout->of_amplitudes) {
    step->amplitudes.phase_cell = builder->cells.phase_cell;
  } else {
    step->marginal.summed_bits = (uint32_t)draft->summed_bits;
    reduction.part_bits = (uint32_t)number_parts(builder, draft, &parts);
    if (reduction.part_bits) step->flags |= QV_MARGINAL_IN_PARTS;
  }
  if (readout->has_picks && readout->of_amplitudes) {
    columns = write_picked_amplitudes(builder, readout, step);
  } else if (readout->has_picks) {
    columns = parts;
    reduction.list = write_picks(builder, draft, step);
    reduction.outputs = readout->pick_count;
    if (reduction.part_bits) qv_add_reduction(builder, reduction, 0);
  } else if (reduction.part_bits) {
    columns = packed(readout->measured);
    for (int i = 0; i < QV_MAX_DIMENSIONS; i++)
      columns.of_bit[i] |= parts.of_bit[i] << __builtin_popcountll(readout->measured);
    reduce_to_columns(builder, readout, reduction);
  }
  step->columns = qv_image_add_map(builder, draft, &columns);
}
