/* Orders the qubits so that no amplitude is ever moved alone. The qubits that two legs share are
 * the lowest in the first one's output and in the second one's input, so parcels are adjacent in
 * both. A leg's plan changes from one order to the other for free, as it does for any SWAP. */
#include "pieces/guide.h"

enum {
  MAX_PARCEL_BITS = 14, /* with its stream, it stays in the second cache */
  GPU_PARCEL_BITS = 20, /* the codec's kernel then takes longer than its launch */
  PARCELS_BITS = 4,     /* a piece has enough of them for some threads */
};

/* Adds qubits of `offered`, the lowest first, until there are `count`. */
static uint64_t fill_up(uint64_t mask, uint64_t offered, int count) {
  for (offered &= ~mask; offered && qv_count_bits(mask) < count; offered &= offered - 1)
    mask |= offered & -offered;
  return mask;
}

/* The more two legs share, the larger are the parcels, and the fewer change ranks. */
static void fill_legs(qv_guide *self) {
  qv_journey *journey = self->journey;
  qv_leg *legs = journey->legs.data;
  uint64_t reached = self->prepared;
  for (size_t i = 0; i < journey->legs.count; i++) {
    qv_leg *leg = &legs[i];
    leg->started = reached;
    for (size_t j = 0; j < leg->ops.count; j++) reached |= qv_targets_of(&leg->ops.data[j]);
    leg->reached = reached;
    leg->stores = i + 1 < journey->legs.count;
    uint64_t before = i ? legs[i - 1].local : self->prepared;
    uint64_t after = leg->stores ? legs[i + 1].local : 0;
    const uint64_t wishes[] = {before & after, before, after, reached, QV_BIT(journey->qubits) - 1};
    for (size_t j = 0; j < QV_LENGTH(wishes); j++)
      leg->local = fill_up(leg->local, wishes[j], journey->piece_bits);
  }
}

/* Of the candidates, the one that stays outer the longest from that leg on. */
static uint8_t needed_last(const qv_journey *journey, size_t leg, uint64_t candidates) {
  for (; leg < journey->legs.count && candidates & ~journey->legs.data[leg].local; leg++)
    candidates &= ~journey->legs.data[leg].local;
  return (uint8_t)(63 - __builtin_clzll(candidates));
}

/* A rank's qubit that becomes local trades places with one that was local. Each piece then sends as
 * much as its rank receives, so no rank ever holds more than its share. Returns the ranks' qubits.
 */
static uint64_t choose_rank_qubits(qv_journey *journey, size_t number) {
  qv_leg *leg = &journey->legs.data[number], *before = number ? leg - 1 : NULL;
  uint64_t free = (before ? before->local : QV_BIT(journey->qubits) - 1) & ~leg->local, chosen = 0;
  for (int i = 0; i < journey->rank_bits; i++) {
    int bit = journey->qubits - journey->rank_bits + i;
    if (before && !(leg->local >> before->in.positions[bit] & 1)) {
      leg->in.positions[bit] = before->in.positions[bit];
    } else {
      leg->in.positions[bit] = needed_last(journey, number, free & ~chosen);
      if (before) before->traded_ranks |= 1U << i;
    }
    chosen |= QV_BIT(leg->in.positions[bit]);
  }
  return chosen;
}

static int append(qv_qubit_order *layout, int count, uint64_t mask) {
  for (; mask; mask &= mask - 1) layout->positions[count++] = (uint8_t)__builtin_ctzll(mask);
  return count;
}

/* Qubits that are still 0 come after the others where they can, and are then not loaded. */
static void order_input(qv_guide *self, size_t number) {
  qv_journey *journey = self->journey;
  qv_leg *leg = &journey->legs.data[number];
  uint64_t shared = number ? leg[-1].local & leg->local : 0, added = leg->local & ~shared;
  uint64_t outer = (QV_BIT(journey->qubits) - 1) & ~leg->local;
  const uint64_t groups[] = {shared & leg->started, shared & ~leg->started, added & leg->started,
                             added & ~leg->started, outer & ~choose_rank_qubits(journey, number)};
  int count = 0;
  for (size_t i = 0; i < QV_LENGTH(groups); i++) count = append(&leg->in, count, groups[i]);
  for (int i = 0; i < journey->piece_bits; i++)
    if (leg->started >> leg->in.positions[i] & 1) leg->loaded_bits = i + 1;
  if (number == 0 && !qv_is_prepared(&self->planner)) leg->loaded_bits = -1;
  int most = QV_MIN(QV_MAX(journey->piece_bits - PARCELS_BITS, QV_MIN_PARCEL_BITS),
                    journey->packs_on_gpu ? GPU_PARCEL_BITS : MAX_PARCEL_BITS);
  leg->in.parcel_bits = QV_MIN(qv_count_bits(shared), most);
}

static void order_output(const qv_journey *journey, qv_leg *leg) {
  const qv_leg *next = leg + 1;
  uint64_t shared = leg->stores ? leg->local & next->local : 0;
  leg->out = leg->in;
  for (int i = 0; i < qv_count_bits(shared); i++) leg->out.positions[i] = next->in.positions[i];
  append(&leg->out, qv_count_bits(shared), leg->local & ~shared);
  if (!leg->stores) return;
  int low = leg->out.parcel_bits = next->in.parcel_bits;
  for (int from = low; from < journey->qubits; from++)
    for (int to = low; to < journey->qubits; to++)
      if (leg->out.positions[from] == next->in.positions[to])
        leg->moves[from - low] = QV_BIT(to - low);
}

void qv_guide_layout(qv_guide *self) {
  qv_journey *journey = self->journey;
  fill_legs(self);
  for (size_t i = 0; i < journey->legs.count; i++) order_input(self, i);
  for (size_t i = 0; i < journey->legs.count; i++) order_output(journey, &journey->legs.data[i]);
}
