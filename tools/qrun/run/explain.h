/* What qrun says of a plan: before a run with --explain, and after one with --compress. */
#ifndef QV_QRUN_RUN_EXPLAIN_H
#define QV_QRUN_RUN_EXPLAIN_H

#include "flags/command.h"
#include "qvmap/executable.h"

/* To standard output. */
bool qv_explain_plan(const qv_executable *executable, uint64_t rows, qv_diagnostic_sink sink);

/* A note, unless the run was exact or a profile holds the figure. */
void qv_explain_error(const qv_command *command, const qv_executable_info *info,
                      qv_diagnostic_sink sink);

#endif
