/* One sweep over a tile, for all Pauli words that flip the same qubits. */
#include "plan/planner.h"

#include <stdlib.h>

/* Vectors of a tile, in the coordinates of its basis. */
typedef struct walk {
  int count, bin_bits;
  uint64_t vectors[QV_MAX_DIMENSIONS]; /* those within a bin come first */
} walk;

/* Whether a word's sign changes along each of the vectors. */
static uint64_t signs_along(uint64_t z, const uint64_t *vectors, int count) {
  uint64_t signs = 0;
  for (int i = 0; i < count; i++) signs |= (uint64_t)qv_parity(z & vectors[i]) << i;
  return signs;
}

static uint64_t signs_in_tile(const qv_planner *planner, const qv_tiling *tiling,
                              const qv_pauli_word *word) {
  return signs_along(qv_vector_part(planner, word->z), tiling->all.basis, tiling->tile_bits);
}

/* Splits the tile's vectors, but for those in `skipped`, into as few bins as the signs allow. */
static void find_walk(const qv_planner *planner, const qv_tiling *tiling, qv_word_run run,
                      uint64_t skipped, walk *out_walk) {
  qv_span forms, seen;
  forms.rank = seen.rank = out_walk->count = 0;
  for (size_t i = 0; i < run.count; i++)
    qv_span_add(&forms, signs_in_tile(planner, tiling, &run.words[i]) & ~skipped);
  uint64_t across[QV_MAX_DIMENSIONS] = {0};
  for (int i = 0; i < tiling->tile_bits; i++) {
    if (skipped >> i & 1) continue;
    uint64_t signs = signs_along(QV_BIT(i), forms.basis, forms.rank);
    if (qv_span_add(&seen, signs))
      across[seen.rank - 1] = QV_BIT(i);
    else
      out_walk->vectors[out_walk->count++] =
          QV_BIT(i) ^ qv_combine(across, qv_span_coordinates(&seen, signs));
  }
  out_walk->bin_bits = seen.rank;
  for (int i = 0; i < seen.rank; i++) out_walk->vectors[out_walk->count++] = across[i];
}

static qv_word encode_word(const qv_planner *planner, const qv_tiling *tiling, const walk *w,
                           const qv_pauli_word *pauli) {
  int ys = __builtin_popcountll(pauli->x & pauli->z);
  uint64_t bin = signs_along(signs_in_tile(planner, tiling, pauli),
                             w->vectors + w->count - w->bin_bits, w->bin_bits);
  qv_word word = {.weight = pauli->weight,
                  .tile_signs = signs_along(qv_vector_part(planner, pauli->z),
                                            tiling->all.basis + tiling->tile_bits,
                                            tiling->all.rank - tiling->tile_bits),
                  .bin = (uint32_t)(bin | (uint64_t)(ys & 1) << w->bin_bits),
                  .sum = pauli->sum};
  /* Each Y is iXZ. What is left of that power of i is a sign, and the choice of a part. */
  if ((ys + 1) & 2) word.weight.factor *= -1;
  if (w->count < tiling->tile_bits) word.weight.factor *= 2;
  for (unsigned lane = 0; lane < QV_BIT(planner->plan->lane_qubits); lane++)
    word.negated_lanes |= qv_parity(pauli->z & lane) << lane;
  return word;
}

static int compare_bins(const void *left, const void *right) {
  uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
  return (a > b) - (a < b);
}

/* From the widest down, each range that holds one of the bins. */
size_t qv_add_folds(qv_planner *planner, uint32_t *bins, size_t count, int bits, uint32_t first,
                    qv_folds *folds) {
  qsort(bins, count, sizeof *bins, compare_bins);
  size_t touched = 0;
  for (uint32_t size = UINT32_C(1) << bits; size > 1; size /= 2) {
    for (size_t i = 0; i < count; i++) {
      if (i > 0 && bins[i] / size == bins[i - 1] / size) continue;
      QV_PUSH(planner->scratch, *folds, (qv_fold){first + bins[i] / size * size, size / 2});
      touched += size;
    }
  }
  return touched;
}

static size_t add_folds(qv_planner *planner, qv_sweep *sweep) {
  uint32_t *bins = QV_NEW(planner->scratch, uint32_t, sweep->word_count);
  for (size_t i = 0; i < sweep->word_count; i++) bins[i] = sweep->words[i].bin;
  qv_folds folds = {0};
  size_t touched = qv_add_folds(planner, bins, sweep->word_count, sweep->bin_bits, 0, &folds);
  sweep->folds = QV_KEEP(&planner->plan->arena, folds);
  sweep->fold_count = folds.count;
  return touched;
}

qv_sweep qv_encode_sweep(qv_planner *planner, const qv_tiling *tiling, qv_word_run run,
                         double *operations) {
  qv_arena *arena = &planner->plan->arena;
  uint64_t flip = qv_vector_part(planner, run.words->x);
  /* A vector and its partner add the same to an expectation value, so half of them are left out. */
  uint64_t skipped = 0;
  if (flip && !run.words->applies)
    skipped = QV_BIT(63 - __builtin_clzll(qv_span_coordinates(&tiling->all, flip)));
  walk w;
  find_walk(planner, tiling, run, skipped, &w);

  qv_cursor *steps = QV_NEW(arena, qv_cursor, (size_t)w.count + 1), sum = {0};
  for (int i = 0; i < w.count; i++) {
    sum.address ^= qv_address(planner, qv_combine(tiling->all.basis, w.vectors[i]));
    sum.selector ^= w.vectors[i];
    steps[i] = sum;
  }
  qv_word *words = QV_NEW(arena, qv_word, run.count);
  qv_sweep sweep = {.partner = qv_address(planner, flip),
                    .lane_flip = qv_lane_part(planner, run.words->x),
                    .walk_bits = w.count,
                    .bin_bits = w.bin_bits,
                    .steps = steps,
                    .words = words,
                    .word_count = run.count};
  for (size_t i = 0; i < run.count; i++) {
    words[i] = encode_word(planner, tiling, &w, &run.words[i]);
    sweep.has_imaginary |= words[i].bin >> w.bin_bits != 0;
  }
  size_t work = add_folds(planner, &sweep) + 2 * run.count +
                ((size_t)(sweep.has_imaginary ? 6 : 3) << w.count);
  *operations += (double)work / (double)QV_BIT(tiling->tile_bits);
  return sweep;
}
