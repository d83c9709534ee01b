/* Shares a branching run among the CPU's threads. Each has a walker of its own, on a context of one
 * thread, and runs the plans of the first walker, the *lead*. They claim rows, or where rows are
 * few and the results are counts or samples, stretches of a row's shots. */
#ifndef QV_DYNAMIC_TEAM_H
#define QV_DYNAMIC_TEAM_H

#include "dynamic/walk.h"

typedef struct qv_member qv_member;

typedef struct qv_team {
  qv_walker *lead;
  size_t size;           /* 0 where the lead works alone */
  uint64_t member_bytes; /* the memory limit of each */
  uint32_t width;        /* of the widest segment */
  double row_cost;       /* if every outcome occurs, in operations on an amplitude */
  qv_member **members;   /* each is made when it is first needed */
} qv_team;

/* members.c. The lead has started. A limit is divided between it and the members. */
qv_status qv_team_start(qv_team *team, qv_walker *lead, uint64_t memory_limit);
qv_status qv_team_limit_memory(qv_team *team, uint64_t bytes);
void qv_team_describe(const qv_team *team, qv_executable_info *info);
void qv_team_destroy(qv_team *team);
/* Any thread may ask for its own. */
qv_status qv_team_walker(qv_team *team, size_t number, qv_walker **out_walker);
/* Moves the members' counts to the lead. */
void qv_team_collect(qv_team *team);

/* team.c. The lead does alone what is not worth sharing. */
qv_status qv_team_run(qv_team *team, const qv_run *run);

#endif
