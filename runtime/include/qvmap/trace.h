/* A timeline of named spans, for Perfetto. A context adds its planning, runs, copies and waits to
 * the trace in its options, and the caller may add stages of its own. */
#ifndef QVMAP_TRACE_H
#define QVMAP_TRACE_H

#include "qvmap/status.h"

#include <stdio.h>

/* Any thread may use a trace. It outlives its contexts. It keeps the first 2^20 spans, and counts
 * the rest. */
typedef struct qv_trace qv_trace;

QV_API QV_MUST_USE qv_status qv_trace_create(qv_trace **out_trace);

/* Accepts NULL. */
QV_API void qv_trace_destroy(qv_trace *trace);

/* The clock of all spans: CLOCK_MONOTONIC, in seconds. */
QV_API double qv_trace_now(void);

/* Adds a finished span to the named track, or with NULL to the calling thread's. It copies the
 * names, cut to 47 and 23 bytes. A NULL trace ignores it. */
QV_API void qv_trace_add(qv_trace *trace, const char *track, const char *name, double start,
                         double end);

typedef struct qv_trace_span {
  qv_trace *trace;
  const char *name;
  double start;
} qv_trace_span;

/* Opens a span of the calling thread, which is also an NVTX range in a build with CUDA. Spans nest,
 * and `name` lasts until the end. With a NULL trace there is only the range. */
QV_API qv_trace_span qv_trace_begin(qv_trace *trace, const char *name);

/* Returns the span's seconds. */
QV_API double qv_trace_end(qv_trace_span span);

/* Writes Chrome's trace event JSON. A GPU's spans are there once their work has been waited for. */
QV_API QV_MUST_USE qv_status qv_trace_write(qv_trace *trace, FILE *file);

#endif
