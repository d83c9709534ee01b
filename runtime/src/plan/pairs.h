/* Seeds and taps for a device that runs ops and sweeps. gradient.h says what they compute. */
#ifndef QV_PLAN_PAIRS_H
#define QV_PLAN_PAIRS_H

#include "plan/gradient.h"

/* A sum gains `factor` times a bin, in `lanes`, negated in `negated_lanes`. The bin was filled
 * after `step` of the pass's rescales, which is the norm to divide by. */
typedef struct qv_tap_word {
  double factor;
  uint32_t bin, sum, step;
  uint16_t lanes, negated_lanes;
} qv_tap_word;

/* A backward pass's taps add into bins. After each tile, the folds and the words empty those. */
typedef struct qv_taps {
  const qv_fold *folds;
  const qv_tap_word *words;
  size_t bin_count, fold_count, word_count;
  /* As a readout's. With parts, sum i is of the adjoint of values[i]; without, a word's `sum` is
   * the value itself. */
  int part_bits;
  const uint32_t *values;
  size_t sum_count;
} qv_taps;

/* What a pass adds to lambda for one term of a seed. A variance has two halves: the first makes
 * H psi - 2 m psi in a spare state, and the second reads that in place of psi. */
typedef struct qv_seeding {
  const qv_seed_term *term;
  bool clears; /* it is the first to write its state */
  bool to_spare, from_spare;
  const qv_sweep *sweeps;
  size_t sweep_count, max_bins;
  /* For probabilities and amplitudes. The column, or with picks the measured bits of the index, is
   * the XOR of the walk's selector and what the tile and the lane add. */
  const qv_cursor *steps;
  const uint64_t *tile_columns;
  uint64_t lane_columns[QV_MAX_LANES];
} qv_seeding;

#endif
