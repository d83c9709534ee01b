/* Layout: a finished tile in the second cache; bins, sums and a tile of H psi in f64.
 * Bound by: the loads from that cache, two vectors for each product. */
#ifndef QV_CPU_KERNELS_MEASURE_H
#define QV_CPU_KERNELS_MEASURE_H

#include "cpu/kernels/ops.h"

typedef struct __attribute__((may_alias)) cwide {
  wide re, im;
} cwide;

typedef enum product_kind { SQUARE, REAL_PART, BOTH_PARTS } product_kind;

/* Unscaled: in f64 the square of a stored amplitude is in range. */
INLINE cwide load_wide(const char *state, uint64_t address, bool across, ivec pattern) {
  cvec v = partner(*(const cvec *)(state + address), across, pattern);
  return (cwide){widen(v.re), widen(v.im)};
}

INLINE void fill_bins(const qv_sweep *sweep, const char *state, uint64_t address, wide *bins,
                      product_kind kind, bool across) {
  ivec pattern = flip_pattern(sweep->lane_flip);
  const qv_cursor *steps = sweep->steps;
  uint64_t count = QV_BIT(sweep->bin_bits), terms = QV_BIT(sweep->walk_bits - sweep->bin_bits);
  uint64_t flip = sweep->partner, next = 1;
  for (uint64_t bin = 0; bin < count; bin++) {
    cwide sum = {{0}, {0}};
    for (uint64_t end = next + terms; next < end; next++) {
      cwide v = load_wide(state, address, false, pattern);
      cwide p = kind == SQUARE ? v : load_wide(state, address ^ flip, across, pattern);
      sum.re += p.re * v.re + p.im * v.im;
      if (kind == BOTH_PARTS) sum.im += p.re * v.im - p.im * v.re;
      address ^= steps[__builtin_ctzll(next)].address;
    }
    bins[bin] = sum.re;
    if (kind == BOTH_PARTS) bins[count + bin] = sum.im;
  }
}

INLINE void fold(qv_fold f, wide *bins) {
  for (wide *low = bins + f.first, *high = low + f.half, *end = high; low < end; low++, high++) {
    wide a = *low, b = *high;
    *low = a + b;
    *high = a - b;
  }
}

INLINE wide signed_weight(const qv_word *word, const wide *values, uint64_t tile) {
  wide weight = splat_wide(word->weight.factor);
  if (word->weight.value != QV_NO_VALUE) weight *= values[word->weight.value];
  int64_t lanes = (int64_t)word->negated_lanes ^ -(int64_t)qv_parity(word->tile_signs & tile);
  return negate_where(lanes >> wide_lane_numbers(), weight);
}

static void add_means(const qv_sweep *sweep, const qv_tile_work *work, const qv_tally *tally,
                      const wide *scale) {
  wide *bins = (wide *)tally->scratch, *sums = (wide *)tally->sums;
  uint64_t origin = qv_work_origin(work);
  if (sweep->has_imaginary)
    fill_bins(sweep, work->state, origin, bins, BOTH_PARTS, sweep->lane_flip);
  else if (sweep->partner || sweep->lane_flip)
    fill_bins(sweep, work->state, origin, bins, REAL_PART, sweep->lane_flip);
  else
    fill_bins(sweep, work->state, origin, bins, SQUARE, false);
  for (size_t i = 0; i < sweep->fold_count; i++) fold(sweep->folds[i], bins);
  /* An observable's words are neighbours, so their total stays in a register. */
  for (const qv_word *word = sweep->words, *end = word + sweep->word_count; word < end;) {
    uint32_t sum = word->sum;
    wide total = {0};
    for (; word < end && word->sum == sum; word++)
      total += signed_weight(word, (const wide *)tally->values, work->tile) * bins[word->bin];
    sums[sum] += total * *scale;
  }
}

INLINE void add_partners(const qv_sweep *sweep, const char *state, uint64_t origin,
                         const wide *bins, cwide *image, bool has_imaginary) {
  ivec pattern = flip_pattern(sweep->lane_flip);
  const qv_cursor *steps = sweep->steps;
  bool across = sweep->lane_flip;
  uint64_t count = QV_BIT(sweep->bin_bits), terms = QV_BIT(sweep->walk_bits - sweep->bin_bits);
  qv_cursor at = {origin ^ sweep->partner, 0};
  for (uint64_t bin = 0, next = 1; bin < count; bin++) {
    cwide factor = {bins[bin], bins[has_imaginary ? count + bin : bin]};
    for (uint64_t end = next + terms; next < end; next++) {
      cwide p = load_wide(state, at.address, across, pattern), sum = image[at.selector];
      sum = (cwide){sum.re + factor.re * p.re, sum.im + factor.re * p.im};
      if (has_imaginary) sum = (cwide){sum.re - factor.im * p.im, sum.im + factor.im * p.re};
      image[at.selector] = sum;
      qv_step(&at, steps, next);
    }
  }
}

/* From the words to what each bin of the walk is multiplied by. */
INLINE void weigh_bins(const qv_sweep *sweep, const wide *values, uint64_t tile, const wide *scale,
                       wide *bins) {
  memset(bins, 0, qv_sweep_bins(sweep) * sizeof *bins);
  for (const qv_word *word = sweep->words; word < sweep->words + sweep->word_count; word++)
    bins[word->bin] += signed_weight(word, values, tile) * *scale;
  for (size_t i = sweep->fold_count; i-- > 0;) fold(sweep->folds[i], bins);
}

/* Adds the sweep's words, applied to the state, to a tile of H psi. */
static void apply_sweep(const qv_sweep *sweep, const qv_tile_work *work, const qv_tally *tally,
                        const wide *scale, cwide *image) {
  wide *bins = (wide *)tally->scratch;
  weigh_bins(sweep, (const wide *)tally->values, work->tile, scale, bins);
  uint64_t origin = qv_work_origin(work);
  if (sweep->has_imaginary)
    add_partners(sweep, work->state, origin, bins, image, true);
  else
    add_partners(sweep, work->state, origin, bins, image, false);
}

static void add_moments(const qv_application *application, const qv_tile_work *work,
                        const qv_tally *tally, const wide *scale) {
  const qv_measurement *measurement = work->pass->measurement;
  cwide *image = (cwide *)((wide *)tally->scratch + measurement->max_bins);
  uint64_t count = QV_BIT(work->pass->tile_bits);
  memset(image, 0, count * sizeof *image);
  for (size_t i = 0; i < application->sweep_count; i++)
    apply_sweep(&application->sweeps[i], work, tally, scale, image);
  wide mean = {0}, square = {0};
  uint64_t address = qv_work_origin(work);
  for (uint64_t i = 0; i < count; i++) {
    cwide v = load_wide(work->state, address, false, (ivec){0});
    mean += v.re * image[i].re + v.im * image[i].im;
    square += image[i].re * image[i].re + image[i].im * image[i].im;
    address ^= measurement->steps[__builtin_ctzll(i + 1)];
  }
  ((wide *)tally->sums)[application->sum] += mean * *scale;
  ((wide *)tally->sums)[application->sum + 1] += square;
}

static void measure_tile(const qv_tile_work *work, const qv_norms *norms, const qv_tally *tally) {
  const qv_measurement *measurement = work->pass->measurement;
  wide scale = 1.0 / *(const wide *)norms->lanes;
  for (size_t i = 0; i < measurement->sweep_count; i++)
    add_means(&measurement->sweeps[i], work, tally, &scale);
  if (measurement->application_count == 0) return;
  UNROLL for (int lane = 0; lane < LANES; lane++) scale[lane] = sqrt(scale[lane]);
  for (size_t i = 0; i < measurement->application_count; i++)
    add_moments(&measurement->applications[i], work, tally, &scale);
}

#endif
