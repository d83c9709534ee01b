#include "run/stream.h"

#include "base/prose.h"
#include "qvmap/memory.h"
#include "run/progress.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define HUGE_PAGE_BYTES ((size_t)2 << 20)

typedef struct memory {
  void *data;
  bool is_pinned;
} memory;

typedef struct buffer {
  memory inputs, values;
} buffer;

typedef struct pump {
  const qv_row_stream *stream;
  qv_progress_bar progress;
  buffer buffers[2];     /* the second only if the stream overlaps */
  qv_result_chunk chunk; /* that is being computed */

  /* The writing thread has these to itself until it is joined. */
  qv_result_writer writer;
  qv_result_chunk finished;
  int write_error;

  bool is_writing;
  pthread_t writing_thread;
} pump;

/* Faulting in small pages would cost more than computing the results of a simple circuit. */
static void *allocate_pages(size_t size) {
  bool is_large = size >= HUGE_PAGE_BYTES;
  void *data = NULL;
  if (posix_memalign(&data, is_large ? HUGE_PAGE_BYTES : 64, size ? size : 1) != 0) return NULL;
  if (is_large) madvise(data, size, MADV_HUGEPAGE);
  return data;
}

/* A GPU copies straight to and from pinned memory. Pinning is slower than one copy through the
 * runtime's own buffers, so it pays only for memory that is used again. */
static memory allocate(const qv_row_stream *s, size_t size) {
  void *pinned = NULL;
  if (s->shape->rows > s->chunk_rows &&
      qv_executable_describe(s->executable).device == QV_DEVICE_CUDA)
    qv_status_destroy(qv_memory_allocate(s->context, QV_MEMORY_PINNED, size, &pinned));
  return pinned ? (memory){pinned, true} : (memory){allocate_pages(size), false};
}

static void release(const qv_row_stream *s, memory held) {
  if (held.is_pinned)
    qv_memory_free(s->context, held.data);
  else
    free(held.data);
}

static bool report_progress(void *user, double fraction) {
  pump *p = user;
  qv_progress_bar_update(&p->progress, (double)p->chunk.first + fraction * (double)p->chunk.rows);
  return true;
}

static void describe_row(qv_prose *text, const pump *p, size_t row) {
  const qv_result_shape *shape = p->stream->shape;
  qv_prose_add(text, " in %s%s", qv_phrase_row(p->chunk.first + row).text,
               shape->input_count ? ", where " : "");
  for (size_t i = 0; i < shape->input_count; i++) {
    qv_prose item = {0};
    qv_prose_add(&item, "%s = %s", shape->inputs[i].name,
                 qv_phrase_number(p->chunk.inputs[row * shape->input_count + i]).text);
    qv_prose_add_item(text, i, shape->input_count, item.text);
    free(item.text);
  }
}

static bool fail_to_compute(pump *p, qv_status status) {
  qv_progress_bar_erase(&p->progress);
  int64_t row = qv_status_row(status);
  qv_prose text = {0};
  qv_prose_add(&text, "%s", qv_status_message(status));
  if (row >= 0) describe_row(&text, p, (size_t)row);
  qv_say(p->stream->sink, QV_SEVERITY_ERROR, qv_spot_at(qv_status_location(status)), "%s",
         text.text);
  if (row >= 0) qv_grid_explain_row(p->stream->grid, p->chunk.first + (uint64_t)row);
  free(text.text);
  qv_status_destroy(status);
  return false;
}

static bool fail_to_write(pump *p, int error) {
  qv_progress_bar_erase(&p->progress);
  errno = error;
  return qv_destination_fail(p->stream->destination);
}

static bool compute_chunk(pump *p, buffer into) {
  const qv_row_stream *s = p->stream;
  size_t rows = p->chunk.rows;
  p->chunk.inputs = into.inputs.data;
  p->chunk.values = into.values.data;
  qv_run_profile_enter(s->profile, QV_STAGE_PARSE);
  if (!qv_grid_fill(s->grid, p->chunk.first, rows, into.inputs.data)) return false;
  qv_run_profile_enter(s->profile, QV_STAGE_COMPUTE);
  size_t inputs = s->shape->input_count;
  size_t columns = s->shape->columns;
  qv_status status = qv_executable_probs(
      s->executable, (qv_table){into.inputs.data, rows, inputs, (ptrdiff_t)inputs, 1},
      (qv_slice){into.values.data, rows, columns, (ptrdiff_t)columns});
  qv_run_profile_enter(s->profile, QV_STAGE_WRITE);
  return status == QV_OK || fail_to_compute(p, status);
}

static void *write_finished(void *user) {
  pump *p = user;
  double start = qv_trace_now();
  if (!p->stream->format->write(&p->writer, &p->finished)) p->write_error = errno;
  /* Each chunk has a new thread, and they share one track. */
  if (p->stream->overlaps)
    qv_trace_add(p->stream->profile->trace, "writer", "write", start, qv_trace_now());
  return NULL;
}

static bool wait_for_write(pump *p) {
  if (p->is_writing) pthread_join(p->writing_thread, NULL);
  p->is_writing = false;
  return p->write_error == 0;
}

/* With overlap, a failure shows one chunk later. */
static bool write_chunk(pump *p) {
  if (!wait_for_write(p)) return false;
  p->finished = p->chunk;
  p->is_writing =
      p->stream->overlaps && pthread_create(&p->writing_thread, NULL, write_finished, p) == 0;
  if (p->is_writing) return true;
  write_finished(p);
  return p->write_error == 0;
}

static bool pump_rows(pump *p) {
  const qv_row_stream *s = p->stream;
  if (!s->format->begin(&p->writer)) return fail_to_write(p, errno);
  for (size_t turn = 0; p->chunk.first < s->shape->rows; p->chunk.first += p->chunk.rows, turn++) {
    uint64_t left = s->shape->rows - p->chunk.first;
    p->chunk.rows = left < s->chunk_rows ? left : s->chunk_rows;
    if (!compute_chunk(p, p->buffers[s->overlaps ? turn % 2 : 0])) return false;
    if (!write_chunk(p)) break;
    report_progress(p, 1);
  }
  if (!wait_for_write(p)) return fail_to_write(p, p->write_error);
  qv_progress_bar_erase(&p->progress);
  return s->format->end(&p->writer) || fail_to_write(p, errno);
}

static bool allocate_buffers(pump *p) {
  const qv_row_stream *s = p->stream;
  size_t input_bytes = s->chunk_rows * s->shape->input_count * sizeof(double);
  size_t value_bytes = s->chunk_rows * s->shape->columns * s->shape->element_size;
  for (buffer *b = p->buffers; b <= p->buffers + s->overlaps; b++) {
    *b = (buffer){allocate(s, input_bytes), allocate(s, value_bytes)};
    if (!b->inputs.data || !b->values.data)
      return QV_SAY_ERROR(s->sink, QV_NOWHERE,
                          "out of memory: the system refuses %s for %s; lower --memory-limit, or "
                          "ask for less with --qubits or --outcome",
                          qv_phrase_bytes((double)input_bytes + (double)value_bytes).text,
                          qv_phrase_count(s->chunk_rows, "row").text);
  }
  return true;
}

bool qv_row_stream_run(const qv_row_stream *stream) {
  int fd = stream->destination->fd;
  /* Rows that scroll past are their own progress, and a bar would cut into them. */
  bool rows_are_shown = stream->format != &qv_result_as_bars && isatty(fd);
  pump p = {.stream = stream,
            .writer = {.shape = stream->shape, .fd = fd, .threads = stream->threads},
            .progress = qv_progress_bar_start(stream->shape->rows, !rows_are_shown)};
  if (p.progress.is_enabled) qv_executable_set_progress(stream->executable, report_progress, &p);
  bool ok = allocate_buffers(&p) && pump_rows(&p);
  wait_for_write(&p);
  qv_executable_set_progress(stream->executable, NULL, NULL);
  stream->format->destroy(p.writer.state);
  for (size_t i = 0; i < 2; i++) {
    release(stream, p.buffers[i].inputs);
    release(stream, p.buffers[i].values);
  }
  return ok;
}
