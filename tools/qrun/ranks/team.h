/* The ranks that a launcher started, and messages between them.
 *
 * Rank 0, the leader, is the qrun that the user sees: it alone reads and writes files, and speaks.
 * The others are its workers, and follow its orders until it dismisses them. */
#ifndef QV_QRUN_RANKS_TEAM_H
#define QV_QRUN_RANKS_TEAM_H

#include "passes/diagnostic.h"
#include "ranks/module.h"

typedef struct qv_team {
  qv_communicator communicator; /* of the size 1 for a process on its own */
  const qv_mpi_module *mpi;
  qv_diagnostic_sink sink; /* of this rank, for what it cannot send */
  char host[64];
  bool is_dismissed;
} qv_team;

/* Starts MPI if a launcher has started several ranks. False after an error, which it has reported.
 */
bool qv_team_join(qv_team *team, qv_diagnostic_sink sink);
void qv_team_leave(qv_team *team);

/* Ends all ranks with the status 1, and leaves no draft behind. */
_Noreturn void qv_team_abort(const qv_team *team);

static inline bool qv_team_is_many(const qv_team *team) { return team->communicator.size > 1; }
static inline bool qv_team_is_leader(const qv_team *team) { return team->communicator.rank == 0; }

/* A failure of any of these ends the job, since the ranks can then agree on nothing. */

void qv_team_send(const qv_team *team, const qv_message *messages, size_t count);
void qv_team_receive(const qv_team *team, const qv_message *messages, size_t count);
void qv_team_gather(const qv_team *team, const void *mine, size_t bytes, void *out_all);
uint64_t qv_team_least(const qv_team *team, uint64_t value);

/* A rank whose message is waiting, or QV_ANY_RANK. */
uint32_t qv_team_probe(const qv_team *team, uint32_t from);

/* MPI's own waiting keeps a core busy, which others need. This sleeps for a small part of the time
 * since the wait began. */
void qv_team_nap(double waiting_since);

/* Naps until that rank has sent something. */
void qv_team_await(const qv_team *team, uint32_t from);

/* Returns the status with this rank and its machine before its message. */
QV_MUST_USE qv_status qv_team_sign(const qv_team *team, qv_status status);

/* As qv_communicator_agree, but a failure that spares some ranks names the one that it is from. */
QV_MUST_USE qv_status qv_team_agree(const qv_team *team, qv_status status);

#endif
