/* The run's context. A GPU that is asked for by name starts while the program compiles. */
#ifndef QV_QRUN_RUN_DEVICE_H
#define QV_QRUN_RUN_DEVICE_H

#include "run/profile.h"

typedef struct qv_run_device {
  qv_context_options options;
  qv_context *context; /* NULL until it is opened */
  qv_run_profile *profile;
} qv_run_device;

/* Opens only a GPU, and does not wait for it. Any other context costs nothing to open later. */
qv_run_device qv_run_device_start(qv_context_options options, qv_run_profile *profile);

/* Does nothing if it is open. A GPU may still be starting. */
QV_MUST_USE qv_status qv_run_device_open(qv_run_device *device);

/* Opens it with these options, which come from its own, unless it is already open with them.
 * Destroy the executables first. */
QV_MUST_USE qv_status qv_run_device_reopen(qv_run_device *device, qv_context_options options);

/* Takes `bytes`, which are fewer than the limit, out of the limit on the host's memory. Nothing may
 * have used the context yet. */
QV_MUST_USE qv_status qv_run_device_set_aside(qv_run_device *device, uint64_t bytes);

/* Hands the runtime's totals to the profile. Destroy the executables first. It may be repeated. */
void qv_run_device_close(qv_run_device *device);

#endif
