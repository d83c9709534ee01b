/* The loop of a run: fill a chunk of rows, compute it, write it. */
#ifndef QV_QRUN_RUN_STREAM_H
#define QV_QRUN_RUN_STREAM_H

#include "input/states.h"
#include "output/destination.h"
#include "plot/plot.h"
#include "ranks/ledger.h"
#include "ranks/team.h"
#include "resume/checkpoint.h"
#include "run/profile.h"

/* It borrows all of these. */
typedef struct qv_row_stream {
  qv_grid *grid;
  const qv_states *states; /* NULL without initial states */
  qv_plot *plot;           /* NULL without a plot */
  qv_checkpoint *checkpoint;
  qv_context *context;
  qv_executable *executable;
  const qv_row_layout *layout;
  size_t chunk_rows;
  bool overlaps; /* a second thread writes a chunk while the next is computed */
  const qv_team *team;
  size_t window_rows; /* 0 unless the rows are dealt out to the team */
  qv_hand *hands;
  bool ranks_print; /* their own rows, in this format: */
  qv_format printed_format;
  const qv_result_shape *shape;
  const qv_result_format *format;
  const qv_destination *destination;
  uint32_t threads;
  qv_run_profile *profile;
  qv_diagnostic_sink sink;
} qv_row_stream;

/* `states` may be NULL. */
qv_row_layout qv_row_stream_layout(const qv_result_shape *shape, const qv_grid *grid,
                                   const qv_states *states);

bool qv_row_stream_run(const qv_row_stream *stream);

#endif
