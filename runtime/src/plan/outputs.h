/* The part of a plan that says what is measured, and how a pass takes it from its tiles. */
#ifndef QV_PLAN_OUTPUTS_H
#define QV_PLAN_OUTPUTS_H

#include "plan/span.h"
#include "program/request.h"

#define QV_NO_VALUE UINT32_MAX

enum { QV_MAX_LANES = 16 };

/* `factor` times a value of the plan, or with QV_NO_VALUE `factor` alone. */
typedef struct qv_scaled {
  uint32_t value;
  double factor;
} qv_scaled;

/* A byte in the state, and bits that are a linear function of the place, as the byte is. */
typedef struct qv_cursor {
  uint64_t address, selector;
} qv_cursor;

typedef struct qv_result {
  qv_result_kind kind;
  size_t bits, columns;
  bool has_zeros; /* some columns cannot occur, and no pass writes them */
  /* An observable H is `offset` plus the rest. <rest> is this sum, and <rest^2> the next. */
  uint32_t sum;
  qv_scaled offset;
} qv_result;

/* An outcome that the request picked out. */
typedef struct qv_pick {
  uint64_t section;
  uint32_t total, lane;
  size_t column;
  uint64_t index; /* its measured bits */
} qv_pick;

/* How a pass turns tiles into probabilities or amplitudes. A tile holds 2^total_bits totals, each a
 * sum over its other vectors. The low `summed_tile_bits` of a tile's number tell apart tiles that
 * add into the same totals; the rest number a section of the results. */
typedef struct qv_readout {
  size_t result;
  bool of_amplitudes; /* a "column" is then two, and what would be summed is padding */
  int total_bits, summed_tile_bits;
  unsigned kept_lanes; /* the bits of a lane's number that are measured qubits */
  /* A section is summed in this many parts, whatever the threads, so that rounding is the same. */
  int part_bits;
  const uint64_t *steps; /* byte steps through a tile: first the summed vectors, then the totals */
  /* A result's column is the XOR of `first_column` and what its total, section and lane add. */
  uint64_t first_column;
  const uint64_t *total_column_steps, *section_columns;
  uint64_t lane_columns[QV_MAX_LANES];
  uint64_t measured, bit_columns[QV_MAX_DIMENSIONS]; /* the same, by the bits of an index */
  bool has_picks;
  const qv_pick *picks; /* by section */
  size_t pick_count;
  bool is_straight; /* nothing is summed, and the lowest qubits fill a vector of adjacent columns */
} qv_readout;

/* The first of a readout's picks that is of this section or a later one. */
static inline const qv_pick *qv_first_pick(const qv_readout *readout, uint64_t section) {
  const qv_pick *pick = readout->picks;
  for (const qv_pick *high = pick + readout->pick_count; pick < high;) {
    const qv_pick *middle = pick + (high - pick) / 2;
    if (middle->section < section)
      pick = middle + 1;
    else
      high = middle;
  }
  return pick;
}

/* What the passes leave out of every amplitude: a constant, exp(ia) for each of the angles, and the
 * sign of each of the cosines. */
typedef struct qv_global_phase {
  double real, imag;
  const qv_scaled *angles, *cosines;
  size_t angle_count, cosine_count;
} qv_global_phase;

/* By positions: X where only `x` has a bit, Z where only `z` has, and Y where both have. */
typedef struct qv_pauli_word {
  uint64_t x, z;
  qv_scaled weight;
  uint32_t sum;
  bool applies; /* it is of a variance, which needs H psi and not only <H> */
  size_t order;
} qv_pauli_word;

/* A Pauli word in a sweep. It is `weight` times a bin, negated in `negated_lanes`, and again in
 * tiles whose number has odd parity in `tile_signs`. */
typedef struct qv_word {
  qv_scaled weight;
  uint64_t tile_signs;
  uint32_t bin, sum;
  unsigned negated_lanes;
} qv_word;

/* Bins a and b = a + half become a + b and a - b, for `half` bins a from `first` on. */
typedef struct qv_fold {
  uint32_t first, half;
} qv_fold;

/* All words that flip the same qubits. With v an amplitude and p its partner across that flip, the
 * walk adds conj(p) v into 2^bin_bits bins, one after another; no word's sign changes within a bin.
 * Imaginary parts have as many bins again. The folds are the part of a Walsh-Hadamard transform
 * that the words need. Read backwards, from the words to the walk, a sweep applies the words. */
typedef struct qv_sweep {
  uint64_t partner; /* to XOR into an address */
  unsigned lane_flip;
  bool has_imaginary;
  int walk_bits, bin_bits;
  const qv_cursor *steps; /* the selector is the vector's number in its tile */
  const qv_fold *folds;
  const qv_word *words;
  size_t fold_count, word_count;
} qv_sweep;

static inline size_t qv_sweep_bins(const qv_sweep *sweep) {
  return (size_t)1 << (sweep->bin_bits + sweep->has_imaginary);
}

/* These sweeps give a tile of H psi. Its product with psi goes to `sum`, and its square to the
 * next. Partners may lie in other tiles, unless the pass changes the state. */
typedef struct qv_application {
  const qv_sweep *sweeps;
  size_t sweep_count;
  uint32_t sum;
} qv_application;

/* What a pass adds to the observables' sums. */
typedef struct qv_measurement {
  const qv_sweep *sweeps;
  const qv_application *applications;
  size_t sweep_count, application_count;
  const uint64_t *steps; /* byte steps through a tile, in the order of the sweeps' selectors */
  int part_bits;         /* as a readout's */
  size_t max_bins;
  const qv_pauli_word *paulis; /* where the geometry lists actions */
  size_t pauli_count;
} qv_measurement;

#endif
