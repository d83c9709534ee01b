/* Picks a row's likeliest outcomes in one pass. */
#ifndef QV_QRUN_OUTPUT_LIKELIEST_H
#define QV_QRUN_OUTPUT_LIKELIEST_H

#include "output/tally.h"

#define QV_LIKELIEST_MAX 16

typedef struct qv_likely_outcome {
  size_t column;
  double probability;
} qv_likely_outcome;

typedef struct qv_likeliest {
  qv_likely_outcome outcomes[QV_LIKELIEST_MAX]; /* falling; equal ones by their columns */
  size_t count;
  size_t other_count; /* the possible outcomes that were not picked */
  double other_probability;
} qv_likeliest;

/* Picks up to `most`. An impossible outcome is picked only if the shape lists its outcomes. */
qv_likeliest qv_likeliest_pick(const qv_result_shape *shape, const qv_result_chunk *chunk,
                               size_t row, size_t most);

/* The same by frequency. A column is an entry of the tally. */
qv_likeliest qv_likeliest_pick_counted(const qv_tally *tally, size_t most);

/* True if the row has a probability above this one by more than rounding. Faster than picking. */
bool qv_likeliest_exceeds(const qv_result_shape *shape, const qv_result_chunk *chunk, size_t row,
                          double probability);

#endif
