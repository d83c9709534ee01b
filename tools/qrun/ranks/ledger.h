/* Which rank gets which rows next. It only counts, so it is tested without ranks.
 *
 * Results must be written in order, so they wait in a *window*: row r lies at its place r % window,
 * and no row is dealt before its place is free. A rank's chunks are in proportion to its speed, so
 * that a slow one holds up neither the window nor the end. */
#ifndef QV_QRUN_RANKS_LEDGER_H
#define QV_QRUN_RANKS_LEDGER_H

#include "run/pace.h"

#include <stdint.h>

typedef struct qv_hand {
  qv_pace pace;
  double rate; /* rows a second; 0 until it has finished a chunk */
} qv_hand;

typedef struct qv_ledger {
  uint64_t rows;
  uint64_t dealt, written; /* the rows before these */
  size_t window;
  qv_hand *hands; /* borrowed; one for each rank */
  uint32_t hand_count;
  uint32_t rated_hands;
  double rate_sum;
} qv_ledger;

/* How many of `wanted` next rows the window takes now: all, or those up to its end, or none. */
size_t qv_ledger_fit(const qv_ledger *ledger, uint64_t wanted);

/* How many of the next rows an idle rank should get, if they fit. It is 0 for a rank that would
 * finish its rows long after the others had finished all, which never holds for all ranks. */
uint64_t qv_ledger_wish(const qv_ledger *ledger, uint32_t rank);

void qv_ledger_learn(qv_ledger *ledger, uint32_t rank, size_t rows, double seconds);

#endif
