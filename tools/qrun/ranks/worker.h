/* A worker's whole life, and the leader's ending of it. */
#ifndef QV_QRUN_RANKS_WORKER_H
#define QV_QRUN_RANKS_WORKER_H

#include "ranks/team.h"
#include "run/profile.h"

/* Follows orders until it is dismissed. It leaves every failure to the leader, whose exit status is
 * the job's. */
void qv_worker_serve(const qv_team *team, qv_context_options options);

/* Dismisses the workers, and gives the profile a report of every rank. It does nothing for a
 * process on its own, or a second time. */
void qv_workers_dismiss(qv_team *team, qv_run_profile *profile);

#endif
