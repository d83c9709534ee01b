/* What each rank takes of its machine, so that the ranks on one do not get in each other's way. */
#ifndef QV_QRUN_RANKS_SHARES_H
#define QV_QRUN_RANKS_SHARES_H

#include "qvmap/context.h"

#include <sched.h>

/* What a rank tells the others of itself. */
typedef struct qv_member {
  char host[64];
  char instruction_set[16];
  cpu_set_t cpus;
  uint32_t cores;        /* that it may use, which a cgroup may make fewer than its CPUs */
  uint32_t quota;        /* the cores of its cgroup, or 0 without a limit */
  uint32_t command;      /* a checksum of the words that all ranks must have in common */
  uint64_t free_bytes;   /* on its machine */
  uint64_t memory_limit; /* as typed, or 0 */
} qv_member;

typedef struct qv_share {
  uint32_t local_rank, local_ranks;
  uint32_t threads;
  uint32_t machine_cpus; /* that the ranks of its machine may use between them */
  /* These two decide the bits of results, so they are the least that any rank has. */
  uint64_t memory_limit;
  const char *instruction_set;
  bool mixes_instruction_sets;
} qv_share;

qv_share qv_share_of(const qv_member *members, uint32_t count, uint32_t rank);

#endif
