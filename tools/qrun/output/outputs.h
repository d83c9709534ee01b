/* Whether a command's results may go where it sends them. */
#ifndef QV_QRUN_OUTPUT_OUTPUTS_H
#define QV_QRUN_OUTPUT_OUTPUTS_H

#include "flags/command.h"

/* No result or plot replaces an input or another result, and no array goes to a terminal. */
bool qv_outputs_check(const qv_command *command, qv_diagnostic_sink sink);

/* The same for the file of --trace. */
bool qv_outputs_check_trace(const qv_command *command, qv_diagnostic_sink sink);

/* The same for the checkpoint, which must not be any of these either. */
bool qv_outputs_check_checkpoint(const qv_command *command, const char *path,
                                 qv_diagnostic_sink sink);

#endif
