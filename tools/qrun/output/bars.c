/* The result for a person. A few rows get a chart each. More get a line each, with the middle left
 * out if they are many, and then a chart of the row with the highest probability. Only what is
 * shown is kept, and it is printed at the end, so a failed run prints nothing. */
#include "base/descriptor.h"
#include "base/heap.h"
#include "output/likeliest.h"
#include "output/terminal.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
  MAX_CHARTS = 6,
  MAX_LINES = 40,
  LINES_AT_EACH_END = 12,
  SHOWN_INPUTS = 4,
  NAMED_BITS = 6,
  SHORT_CHART = 8,
  NUMBER_WIDTH = 9,
  MIN_BAR_WIDTH = 10,
  MAX_BAR_WIDTH = 50,
};

typedef struct shown_row {
  uint64_t index;
  double inputs[SHOWN_INPUTS];
  qv_likeliest picked;
} shown_row;

typedef struct page {
  const qv_result_shape *shape;
  shown_row rows[MAX_LINES];
  size_t count;
  shown_row highest;
  size_t width;
  qv_prose text;
} page;

static size_t shown_inputs(const page *p) {
  return p->shape->input_count < SHOWN_INPUTS ? p->shape->input_count : SHOWN_INPUTS;
}

static void pad(page *p, size_t used, size_t width) {
  qv_prose_add(&p->text, "%*s", (int)(used < width ? width - used : 0), "");
}

static void add_probability(page *p, double probability) {
  bool is_tiny = probability > 0 && probability < 1e-4;
  qv_prose_add(&p->text, is_tiny ? "%.2e" : "%.6f", probability);
}

/* Ends the line. `indent` is the columns that stand before it, and a full bar is `scale`. */
static void add_outcome(page *p, qv_likely_outcome outcome, double scale, size_t indent,
                        size_t label_width) {
  char *label = qv_heap_zeroed(p->shape->bit_count + 1, 1);
  qv_result_write_label(p->shape, outcome.column, label);
  qv_prose_add(&p->text, "%-*s  ", (int)label_width, label);
  free(label);
  add_probability(p, outcome.probability);
  qv_prose_add(&p->text, "  ");
  size_t used = indent + label_width + NUMBER_WIDTH + strlen("    ");
  size_t room = used + MIN_BAR_WIDTH < p->width ? p->width - used : MIN_BAR_WIDTH;
  qv_terminal_add_bar(&p->text, scale > 0 ? outcome.probability / scale : 0,
                      room < MAX_BAR_WIDTH ? room : MAX_BAR_WIDTH);
  while (p->text.text[p->text.length - 1] == ' ') p->text.length--;
  qv_prose_add(&p->text, "\n");
}

static void add_chart(page *p, const shown_row *row, const char *remark) {
  const qv_result_shape *shape = p->shape;
  qv_prose_add(&p->text, "\n");
  if (shape->rows > 1) qv_prose_add(&p->text, "row %" PRIu64 "%s", row->index + 1, remark);
  for (size_t i = 0; i < shown_inputs(p); i++) {
    const char *separator = shape->rows > 1 ? ": " : "";
    qv_prose_add(&p->text, "%s%s = %g", i ? ", " : separator, shape->inputs[i].name,
                 row->inputs[i]);
  }
  if (shape->input_count > SHOWN_INPUTS) qv_prose_add(&p->text, ", ...");
  if (shape->rows > 1 || shape->input_count) qv_prose_add(&p->text, "\n");
  const qv_likeliest *picked = &row->picked;
  for (size_t i = 0; i < picked->count; i++) {
    qv_prose_add(&p->text, "  ");
    add_outcome(p, picked->outcomes[i], picked->outcomes[0].probability, 2, shape->bit_count);
  }
  if (picked->other_count == 0) return;
  qv_prose_add(&p->text, "  and %s, together ", qv_phrase_count(picked->other_count, "other").text);
  add_probability(p, picked->other_probability);
  qv_prose_add(&p->text, "\n");
}

static size_t input_width(const page *p, size_t input) {
  size_t width = qv_prose_width(p->shape->inputs[input].name);
  for (size_t r = 0; r < p->count; r++) {
    size_t length = (size_t)snprintf(NULL, 0, "%g", p->rows[r].inputs[input]);
    if (length > width) width = length;
  }
  return width;
}

static void add_lines(page *p) {
  const qv_result_shape *shape = p->shape;
  int index_width = snprintf(NULL, 0, "%3" PRIu64, shape->rows);
  const char *more_inputs = shape->input_count > SHOWN_INPUTS ? "...  " : "";
  const char *heading = shape->columns == 1 ? "outcome" : "likeliest";
  size_t label_width = shape->bit_count > strlen(heading) ? shape->bit_count : strlen(heading);
  size_t widths[SHOWN_INPUTS] = {0};
  size_t indent = (size_t)index_width + 2 + strlen(more_inputs);
  qv_prose_add(&p->text, "\n%*s  ", index_width, "row");
  for (size_t i = 0; i < shown_inputs(p); i++) {
    widths[i] = input_width(p, i);
    indent += widths[i] + 2;
    pad(p, qv_prose_width(shape->inputs[i].name), widths[i]);
    qv_prose_add(&p->text, "%s  ", shape->inputs[i].name);
  }
  qv_prose_add(&p->text, "%s%-*s  probability\n", more_inputs, (int)label_width, heading);
  for (const shown_row *row = p->rows; row < p->rows + p->count; row++) {
    if (row > p->rows && row->index != row[-1].index + 1)
      qv_prose_add(&p->text, "%*s  %" PRIu64 " more rows; -o FILE keeps them all\n", index_width,
                   "...", shape->rows - p->count);
    qv_prose_add(&p->text, "%*" PRIu64 "  ", index_width, row->index + 1);
    for (size_t i = 0; i < shown_inputs(p); i++)
      qv_prose_add(&p->text, "%*g  ", (int)widths[i], row->inputs[i]);
    qv_prose_add(&p->text, "%s", more_inputs);
    add_outcome(p, row->picked.outcomes[0], p->highest.picked.outcomes[0].probability, indent,
                label_width);
  }
}

static void add_title(page *p) {
  const qv_result_shape *shape = p->shape;
  qv_prose_add(&p->text, "%s, %s, left to right:", qv_phrase_count(shape->rows, "row").text,
               qv_phrase_count(shape->bit_count, "bit").text);
  for (size_t i = 0; i < shape->bit_count; i++) {
    if (shape->bit_count <= NAMED_BITS || i < 2 || i + 2 >= shape->bit_count) {
      qv_prose_add(&p->text, " %s", shape->bit_names[i]);
    } else if (i == 2) {
      qv_prose_add(&p->text, " ...");
    }
  }
  qv_prose_add(&p->text, "\n");
}

static shown_row show(const page *p, const qv_result_chunk *chunk, size_t row) {
  const qv_result_shape *shape = p->shape;
  size_t most = shape->rows == 1 ? QV_LIKELIEST_MAX : SHORT_CHART;
  shown_row shown = {.index = chunk->first + row,
                     .picked = qv_likeliest_pick(shape, chunk, row, most)};
  for (size_t i = 0; i < shown_inputs(p); i++)
    shown.inputs[i] = chunk->inputs[row * shape->input_count + i];
  return shown;
}

static double size(const qv_result_shape *shape) {
  (void)shape;
  return 0;
}

static bool begin(qv_result_writer *writer) {
  page *p = writer->state = qv_heap_zeroed(1, sizeof *p);
  p->shape = writer->shape;
  p->width = qv_terminal_width(writer->fd);
  return true;
}

static bool write_chunk(qv_result_writer *writer, const qv_result_chunk *chunk) {
  page *p = writer->state;
  uint64_t rows = p->shape->rows;
  for (size_t row = 0; row < chunk->rows; row++) {
    uint64_t index = chunk->first + row;
    if (rows <= MAX_LINES || index < LINES_AT_EACH_END || rows - index <= LINES_AT_EACH_END)
      p->rows[p->count++] = show(p, chunk, row);
    if (index == 0) {
      p->highest = p->rows[0];
    } else if (qv_likeliest_exceeds(p->shape, chunk, row,
                                    p->highest.picked.outcomes[0].probability)) {
      p->highest = show(p, chunk, row);
    }
  }
  return true;
}

static bool end(qv_result_writer *writer) {
  page *p = writer->state;
  add_title(p);
  if (p->count > MAX_CHARTS || (p->count > 1 && p->shape->columns == 1)) {
    add_lines(p);
    add_chart(p, &p->highest, " has the highest probability");
  } else {
    for (size_t i = 0; i < p->count; i++) add_chart(p, &p->rows[i], "");
  }
  return qv_descriptor_write(writer->fd, p->text.text, p->text.length);
}

static void destroy(void *state) {
  if (state) free(((page *)state)->text.text);
  free(state);
}

const qv_result_format qv_result_as_bars = {size, false, begin, write_chunk, end, destroy};
