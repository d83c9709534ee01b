/* Calls a compiled function as a command asks. The arguments, the memory and the disk space are
 * checked before the call. */
#ifndef QV_QRUN_CALL_CALL_H
#define QV_QRUN_CALL_CALL_H

#include "driver/driver.h"
#include "flags/command.h"
#include "run/device.h"

/* Destroys `compiled`, since what the call plans must not outlive the context that is made here. */
bool qv_call_run(const qv_command *command, qv_compiled *compiled, qv_run_device *device,
                 qv_diagnostic_sink sink);

#endif
