#include "ranks/ledger.h"

#include <math.h>

size_t qv_ledger_fit(const qv_ledger *ledger, uint64_t wanted) {
  uint64_t to_end = ledger->window - ledger->dealt % ledger->window;
  uint64_t left = ledger->rows - ledger->dealt;
  if (wanted > to_end) wanted = to_end;
  if (wanted > left) wanted = left;
  return ledger->dealt + wanted - ledger->written <= ledger->window ? wanted : 0;
}

uint64_t qv_ledger_wish(const qv_ledger *ledger, uint32_t rank) {
  const qv_hand *hand = &ledger->hands[rank];
  double count = ledger->hand_count, left = (double)(ledger->rows - ledger->dealt);
  /* Ranks that are yet to be heard from count as average ones. */
  double mean = ledger->rated_hands ? ledger->rate_sum / ledger->rated_hands : 1;
  double share = (hand->rate > 0 ? hand->rate : mean) / (mean * count);
  double multiple = (double)hand->pace.multiple;
  /* Fewer rows than a multiple idle some threads, but no ranks. */
  double least = fmin(multiple, fmin(ceil((double)ledger->rows / count),
                                     fmax(floor((double)ledger->window / count), 1)));
  if (share * (left + count * least) < least / 2) return 0;
  /* Half of its part of what is left, and of the window: the other half evens things out. A rank of
   * unknown speed starts with less. */
  double part = (hand->rate > 0 ? 0.5 : 0.125) * share * fmin(left, (double)ledger->window);
  double rows = fmin((double)hand->pace.rows, part);
  return (uint64_t)fmax(rows - fmod(rows, multiple), least);
}

void qv_ledger_learn(qv_ledger *ledger, uint32_t rank, size_t rows, double seconds) {
  qv_hand *hand = &ledger->hands[rank];
  qv_pace_learn(&hand->pace, rows, seconds);
  /* Less than a multiple may take as long as a whole one. */
  if (hand->rate > 0 && rows < hand->pace.multiple) return;
  double rate = (double)rows / fmax(seconds, 1e-9);
  if (hand->rate > 0) rate = (rate + hand->rate) / 2;
  ledger->rated_hands += hand->rate == 0;
  ledger->rate_sum += rate - hand->rate;
  hand->rate = rate;
}
