/* The loop of a run: fill a chunk of rows, compute it, write it. */
#ifndef QV_QRUN_RUN_STREAM_H
#define QV_QRUN_RUN_STREAM_H

#include "input/states.h"
#include "output/destination.h"
#include "plot/plot.h"
#include "run/profile.h"

/* It borrows all of these. */
typedef struct qv_row_stream {
  qv_grid *grid;
  const qv_states *states; /* NULL without initial states */
  qv_plot *plot;           /* NULL without a plot */
  qv_context *context;
  qv_executable *executable;
  size_t chunk_rows;
  bool overlaps; /* a second thread writes a chunk while the next is computed */
  const qv_result_shape *shape;
  const qv_result_format *format;
  const qv_destination *destination;
  uint32_t threads;
  qv_run_profile *profile;
  qv_diagnostic_sink sink;
} qv_row_stream;

/* What a row takes in a chunk, and what the stream takes once. `states` may be NULL. */
double qv_row_stream_row_bytes(const qv_result_shape *shape, const qv_states *states);
double qv_row_stream_fixed_bytes(const qv_states *states);

bool qv_row_stream_run(const qv_row_stream *stream);

#endif
