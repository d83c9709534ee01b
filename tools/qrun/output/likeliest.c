#include "output/likeliest.h"

#include <math.h>

static bool is_single(const qv_result_shape *shape) { return shape->element_size == sizeof(float); }

/* Outcomes that are equal in exact arithmetic should keep their order whatever the rounding. */
static double clearly_above(const qv_result_shape *shape, double probability) {
  return probability * (1 + (is_single(shape) ? 1e-5 : 1e-11));
}

static void insert(qv_likeliest *picked, size_t most, const qv_result_shape *shape,
                   qv_likely_outcome outcome) {
  if (picked->count < most) picked->count++;
  size_t at = picked->count - 1;
  for (; at > 0; at--) {
    if (outcome.probability <= clearly_above(shape, picked->outcomes[at - 1].probability)) break;
    picked->outcomes[at] = picked->outcomes[at - 1];
  }
  picked->outcomes[at] = outcome;
}

qv_likeliest qv_likeliest_pick(const qv_result_shape *shape, const qv_result_chunk *chunk,
                               size_t row, size_t most) {
  /* What is left of an amplitude that cancels is about the square of a rounding error. */
  double noise = is_single(shape) ? 1e-12 : 1e-28;
  if (shape->outcomes) noise = -1;
  qv_likeliest picked = {0};
  double threshold = noise;
  bool is_state = shape->quantity == QV_QUANTITY_AMPLITUDES;
  size_t possible = 0;
  double total = 0;
  for (size_t column = 0; column < shape->columns >> is_state; column++) {
    double p = qv_result_cell(shape, chunk, row, column << is_state);
    if (is_state) p = p * p + pow(qv_result_cell(shape, chunk, row, 2 * column + 1), 2);
    possible += p > noise;
    total += p;
    if (p <= threshold) continue;
    insert(&picked, most, shape, (qv_likely_outcome){column, p});
    if (picked.count == most)
      threshold = clearly_above(shape, picked.outcomes[most - 1].probability);
  }
  for (size_t i = 0; i < picked.count; i++) total -= picked.outcomes[i].probability;
  picked.other_count = possible - picked.count;
  picked.other_probability = total > 0 ? total : 0;
  return picked;
}

qv_likeliest qv_likeliest_pick_counted(const qv_tally *tally, size_t most) {
  const qv_result_shape *shape = tally->shape;
  /* Counts are exact, whatever the precision. */
  const qv_result_shape exact = {.element_size = sizeof(double)};
  qv_likeliest picked = {0};
  for (size_t i = 0; i < tally->count; i++) {
    double share = (double)tally->entries[i].count / (double)shape->shots;
    if (picked.count < most || share > picked.outcomes[most - 1].probability)
      insert(&picked, most, &exact, (qv_likely_outcome){i, share});
  }
  uint64_t others = 0;
  for (size_t i = 0; i < tally->count; i++) others += tally->entries[i].count;
  for (size_t i = 0; i < picked.count; i++)
    others -= tally->entries[picked.outcomes[i].column].count;
  picked.other_count = tally->count - picked.count;
  picked.other_probability = (double)others / (double)shape->shots;
  return picked;
}

bool qv_likeliest_exceeds(const qv_result_shape *shape, const qv_result_chunk *chunk, size_t row,
                          double probability) {
  double threshold = clearly_above(shape, probability);
  if (shape->quantity == QV_QUANTITY_AMPLITUDES)
    return qv_likeliest_pick(shape, chunk, row, 1).outcomes[0].probability > threshold;
  size_t columns = shape->columns;
  /* Without an early exit, so that the loops are vectorised. */
  size_t above = 0;
  if (is_single(shape)) {
    const float *values = (const float *)chunk->values + row * columns;
    for (size_t i = 0; i < columns; i++) above |= values[i] > (float)threshold;
  } else {
    const double *values = (const double *)chunk->values + row * columns;
    for (size_t i = 0; i < columns; i++) above |= values[i] > threshold;
  }
  return above;
}
