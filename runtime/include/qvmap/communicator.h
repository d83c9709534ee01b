/* How the processes of one job, its ranks, reach each other. The library links no MPI: a context
 * takes this table, and qvmap/mpi_communicator.h fills it in for an MPI_Comm. */
#ifndef QVMAP_COMMUNICATOR_H
#define QVMAP_COMMUNICATOR_H

#include "qvmap/status.h"

/* Bytes of the host's memory that go to a rank, or come from one. The peer may be the rank itself.
 */
typedef struct qv_message {
  uint32_t peer;
  void *data; /* a send does not change it */
  size_t bytes;
} qv_message;

/* The functions block, and are called only on a thread that is inside a call of the library. After
 * one of them has failed, the ranks are out of step and the job must end. */
typedef struct qv_communicator {
  uint32_t rank, size;
  void *user;
  /* Starts all these messages at once and waits for them: two make a pairwise exchange, and one for
   * each peer an all-to-all. Only the peers need call it. Between two ranks, the n-th message that
   * one sends is the n-th that the other receives, and has the same size. */
  qv_status (*exchange)(void *user, const qv_message *sends, size_t send_count,
                        const qv_message *receives, size_t receive_count);
  /* All ranks call it with the same `bytes`, and each gets rank r's at out_all + r * bytes. */
  qv_status (*all_gather)(void *user, const void *mine, size_t bytes, void *out_all);
  uint64_t reserved[4]; /* zero, for optional functions */
} qv_communicator;

/* All ranks call it, and it takes `status`. Each gets QV_OK if all gave that, and else the failure
 * of the lowest rank that has one, with its code, message, place and row. A NULL communicator is
 * one rank. */
QV_API QV_MUST_USE qv_status qv_communicator_agree(const qv_communicator *communicator,
                                                   qv_status status);

/* All ranks call it, and each gets the least of their values. */
QV_API QV_MUST_USE qv_status qv_communicator_least(const qv_communicator *communicator,
                                                   uint64_t value, uint64_t *out_least);

#endif
