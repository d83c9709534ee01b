/* The result as CSV, under a header such as gamma,beta,p(00),p(01). A bare "01" would be read as
 * the number 1, by spreadsheets and by whatever looks for a header. */
#include "base/descriptor.h"
#include "base/heap.h"
#include "output/buffered.h"
#include "output/cells.h"
#include "output/pieces.h"
#include "output/tally.h"

#include <stdlib.h>
#include <string.h>

/* Counts of more bits get a line for each outcome that was seen, and not a column for every one. */
enum { MAX_BITS_IN_COLUMNS = 12, LINE_ROOM = 64 };

static const qv_cell_style style = {.between_rows = "", .before_inputs = "", .after_results = "\n"};

/* Puts the name from `start` to `end` in quotes if it needs them. There is room to double it. */
static char *quote(char *start, char *end) {
  *end = '\0';
  if (!strpbrk(start, ",\"\r\n")) return end;
  size_t quotes = 0;
  for (const char *at = start; at < end; at++) quotes += *at == '"';
  char *quoted_end = end + quotes + 2, *out = quoted_end;
  *--out = '"';
  while (end > start) {
    *--out = *--end;
    if (*out == '"') *--out = '"';
  }
  *start = '"';
  return quoted_end;
}

typedef struct header {
  const qv_result_shape *shape;
  size_t count;    /* of its names */
  const char *end; /* follows the last */
} header;

static char *render_names(const void *user, size_t first, size_t count, char *out) {
  const header *h = user;
  size_t inputs = h->shape->input_count;
  for (size_t i = first; i < first + count; i++) {
    out = quote(out, i < inputs ? stpcpy(out, h->shape->inputs[i].name)
                                : qv_result_write_name(h->shape, i - inputs, out));
    out = stpcpy(out, i + 1 < h->count ? "," : h->end);
  }
  return out;
}

static bool write_header(const qv_result_writer *writer, size_t cells, const char *end) {
  const qv_result_shape *shape = writer->shape;
  size_t room = qv_result_name_room(shape);
  for (size_t i = 0; i < shape->input_count; i++)
    if (strlen(shape->inputs[i].name) > room) room = strlen(shape->inputs[i].name);
  header h = {shape, shape->input_count + cells, end};
  qv_pieces names = {h.count, 2 * room + sizeof "\"\",", render_names, &h};
  return qv_pieces_write(&names, writer->fd, writer->threads);
}

static bool begin(qv_result_writer *writer) {
  return write_header(writer, qv_result_cell_count(writer->shape), "\n");
}

static bool write_chunk(qv_result_writer *writer, const qv_result_chunk *chunk) {
  return qv_cells_write(writer, &style, chunk);
}

static bool end(qv_result_writer *writer) {
  (void)writer;
  return true;
}

const qv_result_format qv_result_as_csv = {qv_cells_least_size, false, begin,
                                           write_chunk,         end,   free};

/* 0 if each outcome gets a line. */
static size_t count_columns(const qv_result_shape *shape) {
  if (shape->outcomes) return shape->outcome_count;
  return shape->bit_count <= MAX_BITS_IN_COLUMNS ? (size_t)1 << shape->bit_count : 0;
}

static double size_of_counts(const qv_result_shape *shape) {
  return 2 * (double)shape->rows * (double)(shape->input_count + count_columns(shape));
}

static bool write_text(int fd, const char *text) {
  return qv_descriptor_write(fd, text, strlen(text));
}

static bool begin_counts(qv_result_writer *writer) {
  qv_tally *tally = writer->state = qv_heap_zeroed(1, sizeof *tally);
  *tally = qv_tally_create(writer->shape);
  size_t columns = count_columns(writer->shape);
  if (columns) return write_header(writer, columns, "\n");
  return write_text(writer->fd, "row,") && write_header(writer, 0, ",") &&
         write_text(writer->fd, "outcome,count\n");
}

static void add_columns(qv_buffered *text, const qv_tally *tally) {
  const qv_tally_entry *entry = tally->entries, *last = entry + tally->count;
  for (size_t column = 0, columns = count_columns(tally->shape); column < columns; column++) {
    bool is_seen = entry < last && entry->outcome == column;
    char *out = qv_buffered_write_count(text->at, is_seen ? entry++->count : 0);
    *out++ = column + 1 < columns ? ',' : '\n';
    qv_buffered_advance(text, out);
  }
}

static void add_lines(qv_buffered *text, const qv_tally *tally, uint64_t row, const char *inputs) {
  for (size_t i = 0; i < tally->count; i++) {
    char *out = stpcpy(stpcpy(qv_buffered_write_count(text->at, row), ","), inputs);
    out = stpcpy(qv_tally_write_label(tally, i, stpcpy(out, "0b")), ",");
    qv_buffered_advance(text, stpcpy(qv_buffered_write_count(out, tally->entries[i].count), "\n"));
  }
}

static bool write_counts(qv_result_writer *writer, const qv_result_chunk *chunk) {
  const qv_result_shape *shape = writer->shape;
  size_t room = qv_cells_inputs_room(shape, &style);
  char *inputs = qv_heap_zeroed(room, 1);
  qv_buffered text = qv_buffered_start(writer->fd, room + shape->bit_count + LINE_ROOM);
  for (size_t row = 0; row < chunk->rows && !text.error; row++) {
    qv_tally_count(writer->state, chunk, row);
    char *inputs_end = qv_cells_write_inputs(shape, &style, chunk, row, inputs);
    if (shape->input_count) *inputs_end++ = ',';
    *inputs_end = '\0';
    if (count_columns(shape)) {
      qv_buffered_advance(&text, stpcpy(text.at, inputs));
      add_columns(&text, writer->state);
    } else {
      add_lines(&text, writer->state, chunk->first + row, inputs);
    }
  }
  free(inputs);
  return qv_buffered_finish(&text);
}

static void destroy_counts(void *state) {
  if (state) qv_tally_destroy(state);
  free(state);
}

const qv_result_format qv_result_as_csv_counts = {size_of_counts, false, begin_counts,
                                                  write_counts,   end,   destroy_counts};
