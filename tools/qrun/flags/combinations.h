/* Which of a circuit's flags make sense together. */
#ifndef QV_QRUN_FLAGS_COMBINATIONS_H
#define QV_QRUN_FLAGS_COMBINATIONS_H

#include "flags/command.h"

/* Says the first fault, with the way out. */
bool qv_command_check_combinations(const qv_command *command, qv_diagnostic_sink sink);

#endif
