/* Ranks that are threads of the test, so that collective code runs without a launcher. */
#ifndef QV_TESTS_THREAD_RANKS_H
#define QV_TESTS_THREAD_RANKS_H

#include "qvmap/communicator.h"

typedef struct thread_traffic {
  uint64_t messages, bytes; /* that `exchange` carried between different ranks */
  uint64_t gathers;         /* counted once for all ranks */
} thread_traffic;

/* Calls `body` on `size` threads, each with its rank's communicator, and waits for them. Messages
 * are not buffered, so an order that could deadlock under MPI does here. Two sizes that differ fail
 * the receiver's call. */
thread_traffic run_on_thread_ranks(uint32_t size, void (*body)(const qv_communicator *, void *user),
                                   void *user);

#endif
