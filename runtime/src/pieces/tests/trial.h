/* Runs a program in pieces, on ranks that are threads. */
#ifndef QV_PIECES_TESTS_TRIAL_H
#define QV_PIECES_TESTS_TRIAL_H

#include "qvmap/qvmap.h"
#include "thread_ranks.h"

enum { TEST_MAX_RANKS = 6 };

typedef struct pieces_trial {
  const qv_program *program;
  const qv_request *request;
  uint32_t ranks, threads; /* 0 for 1 */
  /* With a size of pieces they are used whatever the memory; otherwise the limit decides. */
  int piece_bits;
  uint64_t memory_limit;
  /* Called on each rank, unless the executable could not be created. */
  qv_status (*run)(qv_executable *executable, uint32_t rank, void *user);
  void *user;

  /* What came of it. All ranks must have failed alike, and the caller takes that status. */
  qv_status status;
  qv_executable_info info;
  qv_profile profile; /* of rank 0 */
  thread_traffic traffic;
} pieces_trial;

void run_pieces_trial(pieces_trial *trial);

#endif
