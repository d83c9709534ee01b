/* Pieces are tiny here, so that short messages take the way of those over 1 GiB. */
#define QV_MPI_PIECE_BYTES ((size_t)4)
#include "qvmap/mpi_communicator.h"

#include <stdio.h>

enum { RANKS = 3, ROOM = 200 };

static unsigned char byte_of(uint32_t from, uint32_t to, size_t at) {
  return (unsigned char)(from * 31 + to * 7 + at);
}

/* Empty, whole pieces, and pieces with a rest. */
static size_t size_of(uint32_t from, uint32_t to) { return (from + to) * 42; }

static bool all_to_all_is_sound(const qv_communicator *c) {
  unsigned char out[RANKS][ROOM], in[RANKS][ROOM] = {{0}};
  qv_message sends[RANKS], receives[RANKS];
  for (uint32_t peer = 0; peer < RANKS; peer++) {
    for (size_t at = 0; at < ROOM; at++) out[peer][at] = byte_of(c->rank, peer, at);
    sends[peer] = (qv_message){peer, out[peer], size_of(c->rank, peer)};
    receives[peer] = (qv_message){peer, in[peer], size_of(peer, c->rank)};
  }
  bool ok = c->exchange(c->user, sends, RANKS, receives, RANKS) == QV_OK;
  for (uint32_t peer = 0; peer < RANKS; peer++)
    for (size_t at = 0; at < ROOM; at++)
      ok &= in[peer][at] == (at < receives[peer].bytes ? byte_of(peer, c->rank, at) : 0);
  return ok;
}

int main(void) {
  MPI_Comm world;
  qv_communicator c;
  uint64_t least = 0;
  MPI_Init(NULL, NULL);
  MPI_Comm_dup(MPI_COMM_WORLD, &world);
  if (qv_communicator_from_mpi(&world, &c) != QV_OK) return 1;
  bool is_sound = all_to_all_is_sound(&c);
  if (qv_communicator_least(&c, 12 - c.rank, &least) != QV_OK) return 1;
  qv_status failure = qv_communicator_agree(
      &c, c.rank ? qv_status_create(QV_CODE_IO, "rank %u has failed", c.rank) : QV_OK);
  printf("%s; the least is %d; %s\n", is_sound ? "sound" : "broken", (int)least,
         qv_status_message(failure));
  qv_status_destroy(failure);
  MPI_Finalize();
  return 0;
}
