#include "run/stream.h"

#include "base/prose.h"
#include "run/progress.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define HUGE_PAGE_BYTES ((size_t)2 << 20)

typedef struct pump {
  const qv_row_stream *stream;
  qv_result_writer writer;
  qv_progress_bar progress;
  qv_result_chunk chunk;
  double *inputs;
  void *values;
} pump;

/* Faulting in small pages would cost more than computing the results of a simple circuit. */
static void *allocate_pages(size_t size) {
  bool is_large = size >= HUGE_PAGE_BYTES;
  void *memory = NULL;
  if (posix_memalign(&memory, is_large ? HUGE_PAGE_BYTES : 64, size ? size : 1) != 0) return NULL;
  if (is_large) madvise(memory, size, MADV_HUGEPAGE);
  return memory;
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
                 qv_phrase_number(p->inputs[row * shape->input_count + i]).text);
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

static bool fail_to_write(pump *p) {
  int error = errno;
  qv_progress_bar_erase(&p->progress);
  errno = error;
  return qv_destination_fail(p->stream->destination);
}

static bool compute_chunk(pump *p) {
  const qv_row_stream *s = p->stream;
  size_t rows = p->chunk.rows;
  if (!qv_grid_fill(s->grid, p->chunk.first, rows, p->inputs)) return false;
  qv_run_profile_lap(s->profile, QV_STAGE_PARSE);
  size_t inputs = s->shape->input_count;
  size_t columns = s->shape->columns;
  qv_status status =
      qv_executable_probs(s->executable, (qv_table){p->inputs, rows, inputs, (ptrdiff_t)inputs, 1},
                          (qv_slice){p->values, rows, columns, (ptrdiff_t)columns});
  qv_run_profile_lap(s->profile, QV_STAGE_COMPUTE);
  return status == QV_OK || fail_to_compute(p, status);
}

static bool pump_rows(pump *p) {
  const qv_row_stream *s = p->stream;
  if (!s->format->begin(&p->writer)) return fail_to_write(p);
  qv_run_profile_lap(s->profile, QV_STAGE_WRITE);
  for (; p->chunk.first < s->shape->rows; p->chunk.first += p->chunk.rows) {
    uint64_t left = s->shape->rows - p->chunk.first;
    p->chunk.rows = left < s->chunk_rows ? left : s->chunk_rows;
    if (!compute_chunk(p)) return false;
    if (!s->format->write(&p->writer, &p->chunk)) return fail_to_write(p);
    qv_run_profile_lap(s->profile, QV_STAGE_WRITE);
    report_progress(p, 1);
  }
  qv_progress_bar_erase(&p->progress);
  return s->format->end(&p->writer) || fail_to_write(p);
}

bool qv_row_stream_run(const qv_row_stream *stream) {
  const qv_result_shape *shape = stream->shape;
  int fd = stream->destination->fd;
  size_t input_bytes = stream->chunk_rows * shape->input_count * sizeof(double);
  size_t value_bytes = stream->chunk_rows * shape->columns * shape->element_size;
  /* Rows that scroll past are their own progress, and a bar would cut into them. */
  bool rows_are_shown = stream->format != &qv_result_as_bars && isatty(fd);
  pump p = {.stream = stream,
            .writer = {.shape = shape, .fd = fd, .threads = stream->threads},
            .progress = qv_progress_bar_start(shape->rows, !rows_are_shown),
            .inputs = allocate_pages(input_bytes),
            .values = allocate_pages(value_bytes)};
  p.chunk = (qv_result_chunk){.inputs = p.inputs, .values = p.values};
  if (p.progress.is_enabled) qv_executable_set_progress(stream->executable, report_progress, &p);
  bool ok = p.inputs && p.values
                ? pump_rows(&p)
                : QV_SAY_ERROR(stream->sink, QV_NOWHERE,
                               "out of memory: the system refuses %s for %s; lower --memory-limit, "
                               "or ask for less with --qubits or --outcome",
                               qv_phrase_bytes((double)input_bytes + (double)value_bytes).text,
                               qv_phrase_count(stream->chunk_rows, "row").text);
  qv_executable_set_progress(stream->executable, NULL, NULL);
  stream->format->destroy(p.writer.state);
  free(p.inputs);
  free(p.values);
  return ok;
}
