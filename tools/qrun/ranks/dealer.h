/* The leader's loop over rows that are dealt out: give each idle rank a chunk, take the answers in
 * any order, and write them in the rows' own. */
#ifndef QV_QRUN_RANKS_DEALER_H
#define QV_QRUN_RANKS_DEALER_H

#include "run/outlet.h"

/* `room` is the window. After a failure, it ends the job unless the ranks are soon idle. */
bool qv_deal_rows(const qv_row_stream *stream, const qv_chunk_room *room, qv_outlet *outlet);

#endif
