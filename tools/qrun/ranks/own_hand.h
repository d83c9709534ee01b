/* The thread on which the leader computes rows of its own, while it deals out the others. */
#ifndef QV_QRUN_RANKS_OWN_HAND_H
#define QV_QRUN_RANKS_OWN_HAND_H

#include "output/printer.h"
#include "run/chunk.h"

#include <pthread.h>
#include <semaphore.h>

typedef struct qv_own_hand {
  const qv_chunk_room *room;
  qv_executable *executable;
  qv_printer printer; /* its owner may open it while the hand is idle */
  pthread_t thread;
  sem_t given, finished;
  qv_chunk *chunk; /* NULL ends the thread */
  qv_status status;
  double seconds;
} qv_own_hand;

/* Returns 0 or an errno. The hand must not move until it is stopped. */
int qv_own_hand_start(qv_own_hand *hand, const qv_chunk_room *room, qv_executable *executable);

/* These two are for an idle hand. */
void qv_own_hand_give(qv_own_hand *hand, qv_chunk *chunk);
void qv_own_hand_stop(qv_own_hand *hand);

/* True once for each chunk; its `status` is then the caller's. It does not block. */
bool qv_own_hand_has_finished(qv_own_hand *hand);

#endif
