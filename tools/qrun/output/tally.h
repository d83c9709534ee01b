/* Counts the outcomes of a row's shots. */
#ifndef QV_QRUN_OUTPUT_TALLY_H
#define QV_QRUN_OUTPUT_TALLY_H

#include "output/result.h"

typedef struct qv_tally_entry {
  /* As qv_result_write_label takes it; but of all outcomes of over 64 bits, a shot that had it. */
  uint64_t outcome;
  uint64_t count;
} qv_tally_entry;

/* Zero is a destroyed one. */
typedef struct qv_tally {
  const qv_result_shape *shape;
  /* The outcomes that the shape keeps; or else those that were seen, ascending. */
  qv_tally_entry *entries;
  size_t count;
  const uint64_t *samples; /* of the row */
  size_t words;            /* of an outcome */
  uint64_t *kept;          /* the shape's outcomes, as words */
} qv_tally;

/* The most memory that one takes. */
double qv_tally_bytes(const qv_result_shape *shape);

/* For a shape that is not counted, it holds nothing. */
qv_tally qv_tally_create(const qv_result_shape *shape);
void qv_tally_destroy(qv_tally *tally);

/* The entries are valid until the next call, and while the chunk is. */
void qv_tally_count(qv_tally *tally, const qv_result_chunk *chunk, size_t row);

/* Writes an entry's digits, with no NUL, and returns their end. */
char *qv_tally_write_label(const qv_tally *tally, size_t entry, char *out);

#endif
