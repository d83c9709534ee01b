/* Where a chunk's rows come from: filling it from the grid, and naming the source of one that
 * fails. */
#ifndef QV_QRUN_RUN_FEED_H
#define QV_QRUN_RUN_FEED_H

#include "run/stream.h"

/* Fills in the inputs, and the initial states or, for a restored chunk, the results. A state that
 * all rows share comes with the chunk of the first row. */
bool qv_feed_chunk(const qv_row_stream *stream, qv_chunk *chunk);

/* Reports and destroys the failure to compute a chunk, and returns false. */
bool qv_feed_blame(const qv_row_stream *stream, const qv_chunk *chunk, qv_status status);

#endif
