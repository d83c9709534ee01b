#include "run/outlet.h"

#include "base/descriptor.h"

#include <errno.h>
#include <math.h>
#include <unistd.h>

static bool fail(qv_outlet *outlet, int error) {
  qv_progress_bar_erase(&outlet->progress);
  errno = error;
  return qv_destination_fail(outlet->stream->destination);
}

bool qv_outlet_open(qv_outlet *outlet, const qv_row_stream *stream) {
  int fd = stream->destination->fd;
  /* Rows that scroll past are their own progress, and a bar would cut into them. */
  bool rows_are_shown =
      stream->format != qv_result_format_for(stream->shape, QV_FORMAT_BARS) && isatty(fd);
  *outlet = (qv_outlet){.stream = stream,
                        .writer = {.shape = stream->shape, .fd = fd, .threads = stream->threads},
                        .progress = qv_progress_bar_start(stream->shape->rows, !rows_are_shown)};
  return stream->format->begin(&outlet->writer) || fail(outlet, errno);
}

static void *write_finished(void *user) {
  qv_outlet *outlet = user;
  const qv_row_stream *s = outlet->stream;
  const qv_chunk *chunk = &outlet->finished;
  double start = qv_trace_now();
  qv_checkpoint_save(s->checkpoint, chunk);
  qv_result_chunk result = qv_chunk_result(chunk);
  if (!chunk->text && !s->format->write(&outlet->writer, &result)) outlet->error = errno;
  for (const qv_chunk_text *text = chunk->text; text && !outlet->error; text = text->next)
    if (!qv_descriptor_write(outlet->writer.fd, text->bytes, text->size)) outlet->error = errno;
  qv_chunk_text_destroy(chunk->text);
  if (s->plot) qv_plot_add(s->plot, &result);
  /* Each chunk has a new thread, and they share one track. */
  if (s->overlaps) qv_trace_add(s->profile->trace, "writer", "write", start, qv_trace_now());
  return NULL;
}

void qv_outlet_wait(qv_outlet *outlet) {
  if (outlet->is_writing) pthread_join(outlet->thread, NULL);
  outlet->is_writing = false;
}

static bool wait_for_write(qv_outlet *outlet) {
  qv_outlet_wait(outlet);
  return !outlet->error || fail(outlet, outlet->error);
}

bool qv_outlet_write(qv_outlet *outlet, const qv_chunk *chunk) {
  if (!wait_for_write(outlet)) {
    qv_chunk_text_destroy(chunk->text);
    return false;
  }
  qv_run_profile *profile = outlet->stream->profile;
  profile->executable.error_estimate =
      fmax(profile->executable.error_estimate, chunk->error_estimate);
  if (chunk->is_restored) {
    profile->resumed_rows += chunk->rows;
    outlet->progress.skipped += chunk->rows;
  }
  if (chunk->text) profile->printed_rows += chunk->rows;
  outlet->finished = *chunk;
  outlet->is_writing = outlet->stream->overlaps &&
                       pthread_create(&outlet->thread, NULL, write_finished, outlet) == 0;
  if (outlet->is_writing) return true;
  write_finished(outlet);
  return wait_for_write(outlet);
}

bool qv_outlet_is_idle(qv_outlet *outlet) {
  if (outlet->is_writing && pthread_tryjoin_np(outlet->thread, NULL) == 0)
    outlet->is_writing = false;
  return !outlet->is_writing;
}

bool qv_outlet_finish(qv_outlet *outlet) {
  if (!wait_for_write(outlet)) return false;
  qv_progress_bar_erase(&outlet->progress);
  return outlet->stream->format->end(&outlet->writer) || fail(outlet, errno);
}

void qv_outlet_close(qv_outlet *outlet) {
  qv_outlet_wait(outlet);
  qv_progress_bar_erase(&outlet->progress);
  if (outlet->stream) outlet->stream->format->destroy(outlet->writer.state);
}
