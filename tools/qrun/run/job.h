/* Runs a compiled circuit as a command asks. All that can fail early does: names, memory, cells and
 * disk space are checked, in that order, before the first row is computed. */
#ifndef QV_QRUN_RUN_JOB_H
#define QV_QRUN_RUN_JOB_H

#include "cache/digest.h"
#include "ranks/team.h"
#include "run/device.h"
#include "run/selection.h"

/* `sources` is that of qv_fingerprint_sources. */
bool qv_job_run(const qv_command *command, const qv_lowered *circuit, const qv_hasher *sources,
                const qv_selection *selection, const qv_team *team, qv_run_device *device,
                qv_diagnostic_sink sink);

#endif
