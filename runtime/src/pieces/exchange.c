/* Parcels between ranks. Where k qubits of the ranks' numbers become local, each piece is followed
 * by an all-to-all within groups of 2^k ranks, which carries all but 2^-k of it. */
#include "base/error.h"
#include "pieces/travel.h"

#include <string.h>

/* A rank's number within its group. */
static size_t seat_of(uint32_t rank, uint32_t traded) {
  size_t seat = 0;
  for (size_t bit = 1; traded; traded &= traded - 1, bit *= 2)
    if (rank & traded & -traded) seat |= bit;
  return seat;
}

/* The most that a piece sends to one rank. */
static size_t message_room(const qv_travel *travel) {
  const qv_leg *leg = travel->leg;
  size_t parcel = sizeof(qv_label) + (qv_amplitude_bytes(travel->journey) << leg->out.parcel_bits);
  return parcel << (travel->journey->piece_bits - leg->out.parcel_bits) >>
         qv_count_bits(leg->traded_ranks);
}

void qv_exchange_clear(const qv_travel *travel) {
  for (size_t i = 0; i < travel->space->peer_count; i++) atomic_init(&travel->space->filled[i], 0);
}

void qv_exchange_post(const qv_travel *travel, uint32_t rank, qv_label label, const char *data) {
  size_t seat = seat_of(rank, travel->leg->traded_ranks);
  char *place = travel->space->in + seat * message_room(travel) +
                atomic_fetch_add(&travel->space->filled[seat], sizeof label + label.bytes);
  memcpy(place, &label, sizeof label);
  memcpy(place + sizeof label, data, label.bytes);
}

static void keep(qv_travel *travel, qv_message message) {
  for (const char *at = message.data, *end = at + message.bytes; at < end;) {
    qv_label label;
    memcpy(&label, at, sizeof label);
    at += sizeof label;
    travel->is_full |= !qv_depot_put(&travel->space->depot, label.number, at, label.bytes);
    at += label.bytes;
  }
}

qv_status qv_exchange_trade(qv_travel *travel) {
  const qv_communicator *ranks = qv_travel_ranks(travel);
  qv_workspace *space = travel->space;
  uint32_t traded = travel->leg->traded_ranks;
  qv_message *sends = space->sends, *receives = space->receives;
  uint64_t *sent = space->sizes, *received = sent + space->peer_count;
  size_t count = 0, room = message_room(travel);
  for (uint32_t flip = traded; flip; flip = (flip - 1) & traded, count++) {
    uint32_t peer = ranks->rank ^ flip;
    sent[count] = atomic_load(&space->filled[seat_of(peer, traded)]);
    sends[count] = (qv_message){peer, &sent[count], sizeof *sent};
    receives[count] = (qv_message){peer, &received[count], sizeof *received};
  }
  QV_TRY(ranks->exchange(ranks->user, sends, count, receives, count));
  for (size_t i = 0; i < count; i++) {
    size_t offset = seat_of(sends[i].peer, traded) * room;
    sends[i] = (qv_message){sends[i].peer, space->in + offset, sent[i]};
    receives[i] = (qv_message){sends[i].peer, space->out + offset, received[i]};
  }
  QV_TRY(ranks->exchange(ranks->user, sends, count, receives, count));
  for (size_t i = 0; i < count; i++) keep(travel, receives[i]);
  return QV_OK;
}

static void merge_into(qv_merge how, void *to, const void *from, size_t count) {
  if (how == QV_MERGE_SUM_F64)
    for (size_t i = 0; i < count; i++) ((double *)to)[i] += ((const double *)from)[i];
  else if (how == QV_MERGE_SUM_F32)
    for (size_t i = 0; i < count; i++) ((float *)to)[i] += ((const float *)from)[i];
  else
    for (size_t i = 0; i < count; i++) ((uint64_t *)to)[i] |= ((const uint64_t *)from)[i];
}

qv_status qv_exchange_merge(const qv_travel *travel, qv_merge how, void *elements, size_t count) {
  const qv_communicator *ranks = qv_travel_ranks(travel);
  if (!ranks) return QV_OK;
  char *all = travel->space->in;
  size_t size = how == QV_MERGE_SUM_F32 ? sizeof(float) : sizeof(double);
  size_t most = travel->space->in_bytes / ranks->size / size;
  for (size_t first = 0; first < count; first += most) {
    size_t length = QV_MIN(most, count - first), bytes = length * size;
    char *mine = (char *)elements + first * size;
    QV_TRY(ranks->all_gather(ranks->user, mine, bytes, all));
    memcpy(mine, all, bytes);
    for (uint32_t rank = 1; rank < ranks->size; rank++)
      merge_into(how, mine, all + rank * bytes, length);
  }
  return QV_OK;
}
