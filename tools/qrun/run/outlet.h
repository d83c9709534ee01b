/* Where finished chunks go, in order: to the checkpoint, the result and the plot. */
#ifndef QV_QRUN_RUN_OUTLET_H
#define QV_QRUN_RUN_OUTLET_H

#include "run/progress.h"
#include "run/stream.h"

#include <pthread.h>

typedef struct qv_outlet {
  const qv_row_stream *stream;
  qv_progress_bar progress;

  /* The writing thread has these to itself until it is joined. */
  qv_result_writer writer;
  qv_chunk finished;
  int error;

  bool is_writing;
  pthread_t thread;
} qv_outlet;

/* Those that return a bool have reported a failure. Close the outlet after one too. */
bool qv_outlet_open(qv_outlet *outlet, const qv_row_stream *stream);

/* Waits for the chunk before. If the stream overlaps, this one is in use until the next wait, and
 * its failure shows then. It takes the chunk's text. */
bool qv_outlet_write(qv_outlet *outlet, const qv_chunk *chunk);

/* Waits until the last chunk is no longer in use. Its failure shows at the next write. */
void qv_outlet_wait(qv_outlet *outlet);

/* Whether the last chunk is no longer in use. It does not block. */
bool qv_outlet_is_idle(qv_outlet *outlet);

/* Ends the result, after its last chunk. */
bool qv_outlet_finish(qv_outlet *outlet);

void qv_outlet_close(qv_outlet *outlet);

#endif
