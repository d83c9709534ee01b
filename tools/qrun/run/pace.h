/* Sizes chunks by time. Rows of few results would otherwise all fit in one chunk, which leaves
 * nothing to save before the end, and nothing to deal out. */
#ifndef QV_QRUN_RUN_PACE_H
#define QV_QRUN_RUN_PACE_H

#include <stdbool.h>
#include <stddef.h>

#define QV_PACE_SECONDS 0.25

typedef struct qv_pace {
  size_t rows;     /* of the next chunk */
  size_t multiple; /* keeps every thread and lane busy */
  size_t most;
  /* The quickest chunk and a much larger one show what a call costs whatever its rows. Chunks grow
   * until that is a small part of their time. */
  double quickest_rows, quickest_seconds;
  double call_seconds;
  bool knows_call;
} qv_pace;

/* `row_seconds` is an estimate, or 0. */
qv_pace qv_pace_start(size_t multiple, size_t most, double row_seconds);

/* The chunk may have had fewer rows than were asked for. */
void qv_pace_learn(qv_pace *pace, size_t rows, double seconds);

#endif
