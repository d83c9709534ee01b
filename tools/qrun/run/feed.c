#include "run/feed.h"

#include "base/prose.h"

#include <stdlib.h>
#include <string.h>

static bool fill_states(const qv_states *states, const qv_chunk *chunk) {
  double *inputs = chunk->parts[QV_CHUNK_INPUTS], *amplitudes = chunk->parts[QV_CHUNK_STATES];
  if (!chunk->layout->has_many_states)
    return chunk->first > 0 || qv_states_fill(states, 0, 1, amplitudes);
  size_t stride = chunk->layout->inputs;
  for (size_t row = 0; row < chunk->rows; row++)
    inputs[row * stride + stride - 1] = (double)qv_states_index(states, chunk->first + row);
  return chunk->is_restored || qv_states_fill(states, chunk->first, chunk->rows, amplitudes);
}

bool qv_feed_chunk(const qv_row_stream *stream, qv_chunk *chunk) {
  return qv_grid_fill(stream->grid, chunk->first, chunk->rows, chunk->parts[QV_CHUNK_INPUTS]) &&
         (!stream->states || fill_states(stream->states, chunk)) &&
         (!chunk->is_restored || qv_checkpoint_restore(stream->checkpoint, chunk));
}

static void describe_row(qv_prose *text, const qv_result_shape *shape, const qv_chunk *chunk,
                         size_t row) {
  const double *inputs = chunk->parts[QV_CHUNK_INPUTS];
  qv_prose_add(text, " in %s%s", qv_phrase_row(chunk->first + row).text,
               shape->input_count ? ", where " : "");
  for (size_t i = 0; i < shape->input_count; i++) {
    qv_prose item = {0};
    qv_prose_add(&item, "%s = %s", shape->inputs[i].name,
                 qv_phrase_number(inputs[row * shape->input_count + i]).text);
    qv_prose_add_item(text, i, shape->input_count, item.text);
    free(item.text);
  }
}

bool qv_feed_blame(const qv_row_stream *stream, const qv_chunk *chunk, qv_status status) {
  int64_t row = qv_status_row(status);
  qv_prose text = {0};
  /* The row belongs to the cause, and not to the way out that may follow it. */
  const char *message = qv_status_message(status), *advice = strchrnul(message, ';');
  qv_prose_add(&text, "%.*s", (int)(advice - message), message);
  if (row >= 0) describe_row(&text, stream->shape, chunk, (size_t)row);
  qv_prose_add(&text, "%s", advice);
  qv_say(stream->sink, QV_SEVERITY_ERROR, qv_spot_at(qv_status_location(status)), "%s", text.text);
  if (row >= 0) qv_grid_explain_row(stream->grid, chunk->first + (uint64_t)row);
  free(text.text);
  qv_status_destroy(status);
  return false;
}
