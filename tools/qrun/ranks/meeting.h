/* The ranks' first exchange: that they were given one command, and what each takes of its machine.
 */
#ifndef QV_QRUN_RANKS_MEETING_H
#define QV_QRUN_RANKS_MEETING_H

#include "flags/command.h"
#include "ranks/team.h"

/* All ranks call it, and get the options for their contexts. `command` is NULL if this rank's did
 * not parse. False if they cannot work together, which `sink` has then been told. */
bool qv_team_meet(const qv_team *team, const qv_command *command, char **argv,
                  qv_diagnostic_sink sink, qv_context_options *out_options);

#endif
