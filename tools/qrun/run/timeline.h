/* The file of --trace. It is opened before the run, so that a bad path costs no time. */
#ifndef QV_QRUN_RUN_TIMELINE_H
#define QV_QRUN_RUN_TIMELINE_H

#include "flags/command.h"
#include "output/destination.h"

typedef struct qv_timeline {
  qv_trace *trace; /* NULL without --trace */
  qv_destination destination;
} qv_timeline;

/* Close it after a failure too. */
bool qv_timeline_open(qv_timeline *timeline, const qv_command *command, qv_diagnostic_sink sink);
bool qv_timeline_write(qv_timeline *timeline);
void qv_timeline_close(qv_timeline *timeline);

#endif
