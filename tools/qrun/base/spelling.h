/* Finds the name that a misspelt one was meant to be. */
#ifndef QV_QRUN_BASE_SPELLING_H
#define QV_QRUN_BASE_SPELLING_H

#include <stddef.h>

/* Set `typed` and zero the rest. `best` stays NULL until a name that is near enough is offered. */
typedef struct qv_spelling {
  const char *typed;
  const char *best;
  size_t best_distance;
} qv_spelling;

void qv_spelling_offer(qv_spelling *spelling, const char *name);

#endif
