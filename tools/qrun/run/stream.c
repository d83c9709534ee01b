#include "run/stream.h"

#include "base/heap.h"
#include "base/prose.h"
#include "qvmap/memory.h"
#include "run/progress.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define HUGE_PAGE_BYTES ((size_t)2 << 20)

typedef struct memory {
  void *data;
  bool is_pinned;
} memory;

enum { INPUTS, VALUES, DERIVATIVES, PART_COUNT };

typedef struct buffer {
  memory parts[PART_COUNT];
} buffer;

typedef struct pump {
  const qv_row_stream *stream;
  qv_progress_bar progress;
  buffer buffers[2];     /* the second only if the stream overlaps */
  memory states;         /* of the chunk, or the one of all rows; nothing writes them out */
  qv_slice *slices;      /* one for each of the request's results */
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
  if (size && s->shape->rows > s->chunk_rows &&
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
  /* The row belongs to the cause, and not to the way out that may follow it. */
  const char *message = qv_status_message(status), *advice = strchrnul(message, ';');
  qv_prose_add(&text, "%.*s", (int)(advice - message), message);
  if (row >= 0) describe_row(&text, p, (size_t)row);
  qv_prose_add(&text, "%s", advice);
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

static bool has_many(const qv_states *states) { return states && states->array.rows > 1; }

static double state_bytes(const qv_states *states) {
  return states ? (double)qv_states_width(states) * sizeof(double) : 0;
}

static size_t value_size(const qv_result_shape *shape) {
  return shape->quantity == QV_QUANTITY_SAMPLES ? sizeof(uint64_t) : shape->element_size;
}

static double part_bytes(const qv_result_shape *shape, size_t part) {
  if (part == INPUTS) return (double)shape->input_count * sizeof(double);
  return (double)shape->columns * (double)value_size(shape) *
         (part == VALUES ? 1 : (double)shape->gradient_count);
}

double qv_row_stream_row_bytes(const qv_result_shape *shape, const qv_states *states) {
  double bytes = has_many(states) ? state_bytes(states) : 0;
  for (size_t part = 0; part < PART_COUNT; part++) bytes += part_bytes(shape, part);
  return bytes;
}

double qv_row_stream_fixed_bytes(const qv_states *states) {
  return has_many(states) ? 0 : state_bytes(states);
}

static bool fill_chunk(pump *p, double *inputs) {
  const qv_row_stream *s = p->stream;
  uint64_t first = p->chunk.first;
  size_t rows = p->chunk.rows, stride = s->shape->input_count;
  if (!qv_grid_fill(s->grid, first, rows, inputs)) return false;
  if (!has_many(s->states))
    return !s->states || first > 0 || qv_states_fill(s->states, 0, 1, p->states.data);
  for (size_t row = 0; row < rows; row++)
    inputs[row * stride + stride - 1] = (double)qv_states_index(s->states, first + row);
  return qv_states_fill(s->states, first, rows, p->states.data);
}

/* Each observable is a result of its own, and their columns lie side by side. Returns the count. */
static size_t lay_out_slices(pump *p, const buffer *into) {
  const qv_result_shape *shape = p->stream->shape;
  size_t rows = p->chunk.rows, count = shape->observables ? shape->columns : 1;
  for (size_t i = 0; i < count; i++)
    p->slices[i] = (qv_slice){(char *)into->parts[VALUES].data + i * shape->element_size, rows,
                              shape->columns / count, (ptrdiff_t)shape->columns};
  size_t derivatives = shape->columns * shape->gradient_count;
  if (derivatives)
    p->slices[count++] =
        (qv_slice){into->parts[DERIVATIVES].data, rows, derivatives, (ptrdiff_t)derivatives};
  return count;
}

static bool compute_chunk(pump *p, const buffer *into) {
  const qv_row_stream *s = p->stream;
  size_t rows = p->chunk.rows;
  p->chunk.inputs = into->parts[INPUTS].data;
  p->chunk.values = into->parts[VALUES].data;
  p->chunk.derivatives = into->parts[DERIVATIVES].data;
  qv_run_profile_enter(s->profile, QV_STAGE_PARSE);
  if (!fill_chunk(p, into->parts[INPUTS].data)) return false;
  qv_run_profile_enter(s->profile, QV_STAGE_COMPUTE);
  size_t width = s->states ? qv_states_width(s->states) : 0;
  qv_table tables[] = {
      {p->chunk.inputs, rows, s->grid->inputs->count, (ptrdiff_t)s->shape->input_count, 1},
      {p->states.data, rows, width, has_many(s->states) ? (ptrdiff_t)width : 0, 1}};
  qv_submit_options options = {.synchronous = true, .randomness = {s->shape->seed, p->chunk.first}};
  qv_status status = qv_executable_submit(s->executable, tables, s->states ? 2 : 1, p->slices,
                                          lay_out_slices(p, into), &options);
  qv_run_profile_enter(s->profile, QV_STAGE_WRITE);
  return status == QV_OK || fail_to_compute(p, status);
}

static void *write_finished(void *user) {
  pump *p = user;
  double start = qv_trace_now();
  if (!p->stream->format->write(&p->writer, &p->finished)) p->write_error = errno;
  if (p->stream->plot) qv_plot_add(p->stream->plot, &p->finished);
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
    if (!compute_chunk(p, &p->buffers[s->overlaps ? turn % 2 : 0])) return false;
    if (!write_chunk(p)) break;
    report_progress(p, 1);
  }
  if (!wait_for_write(p)) return fail_to_write(p, p->write_error);
  qv_progress_bar_erase(&p->progress);
  return s->format->end(&p->writer) || fail_to_write(p, errno);
}

static bool allocate_buffers(pump *p) {
  const qv_row_stream *s = p->stream;
  p->slices = qv_heap_zeroed(qv_executable_describe(s->executable).result_count, sizeof(qv_slice));
  p->states =
      allocate(s, (size_t)state_bytes(s->states) * (has_many(s->states) ? s->chunk_rows : 1));
  bool ok = p->states.data != NULL;
  for (buffer *b = p->buffers; b <= p->buffers + s->overlaps; b++) {
    for (size_t part = 0; ok && part < PART_COUNT; part++) {
      b->parts[part] = allocate(s, s->chunk_rows * (size_t)part_bytes(s->shape, part));
      ok = b->parts[part].data != NULL;
    }
  }
  double bytes = (double)s->chunk_rows * qv_row_stream_row_bytes(s->shape, s->states);
  return ok ||
         QV_SAY_ERROR(s->sink, QV_NOWHERE,
                      "out of memory: the system refuses %s for %s; lower --memory-limit, or "
                      "ask for less with --qubits or --outcome",
                      qv_phrase_bytes(bytes).text, qv_phrase_count(s->chunk_rows, "row").text);
}

bool qv_row_stream_run(const qv_row_stream *stream) {
  int fd = stream->destination->fd;
  /* Rows that scroll past are their own progress, and a bar would cut into them. */
  bool rows_are_shown =
      stream->format != qv_result_format_for(stream->shape, QV_FORMAT_BARS) && isatty(fd);
  pump p = {.stream = stream,
            .writer = {.shape = stream->shape, .fd = fd, .threads = stream->threads},
            .progress = qv_progress_bar_start(stream->shape->rows, !rows_are_shown)};
  if (p.progress.is_enabled) qv_executable_set_progress(stream->executable, report_progress, &p);
  bool ok = allocate_buffers(&p) && pump_rows(&p);
  wait_for_write(&p);
  qv_executable_set_progress(stream->executable, NULL, NULL);
  stream->format->destroy(p.writer.state);
  for (size_t i = 0; i < 2; i++)
    for (size_t part = 0; part < PART_COUNT; part++) release(stream, p.buffers[i].parts[part]);
  release(stream, p.states);
  free(p.slices);
  return ok;
}
