/* What a plan for the CPU asks of the memory. */
#ifndef QV_BENCH_SCALE_TRAFFIC_H
#define QV_BENCH_SCALE_TRAFFIC_H

#include "qvmap/qvmap.h"

QV_API uint64_t traffic_workspace_bytes(const qv_executable *executable);

/* That one row's forward passes load and store. */
QV_API double traffic_state_bytes(const qv_executable *executable);

#endif
