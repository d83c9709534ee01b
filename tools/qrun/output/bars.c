/* Outcomes for a person. A few rows get a chart each. More get a line each, with the middle left
 * out if they are many, and then a chart of the row with the highest probability. Only what is
 * shown is kept, and it is printed at the end, so a failed run prints nothing. */
#include "base/descriptor.h"
#include "base/heap.h"
#include "output/likeliest.h"
#include "output/listing.h"
#include "output/terminal.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
  MAX_CHARTS = 6,
  NAMED_BITS = 6,
  SHORT_CHART = 8,
  NUMBER_WIDTH = 9,
  MIN_BAR_WIDTH = 10,
  MAX_BAR_WIDTH = 50,
};

typedef struct chart {
  qv_likeliest picked;
  char *labels[QV_LIKELIEST_MAX]; /* each outcome's digits, and its count or its amplitude */
} chart;

typedef struct page {
  const qv_result_shape *shape;
  qv_listing listing;
  chart charts[QV_LISTING_MAX_ROWS];
  qv_listed_row highest_row;
  chart highest;
  qv_tally tally;
  size_t width;
} page;

static void add_probability(qv_prose *text, double probability) {
  bool is_tiny = probability > 0 && probability < 1e-4;
  qv_prose_add(text, is_tiny ? "%.2e" : "%.6f", probability);
}

/* Ends the line. `indent` is the columns that stand before it, and a full bar is `scale`. */
static void add_outcome(page *p, const chart *c, size_t index, double scale, size_t indent,
                        size_t label_width) {
  qv_prose *text = &p->listing.text;
  double probability = c->picked.outcomes[index].probability;
  qv_prose_add(text, "%-*s  ", (int)label_width, c->labels[index] ? c->labels[index] : "");
  add_probability(text, probability);
  qv_prose_add(text, "  ");
  size_t used = indent + label_width + NUMBER_WIDTH + strlen("    ");
  size_t room = used + MIN_BAR_WIDTH < p->width ? p->width - used : MIN_BAR_WIDTH;
  qv_terminal_add_bar(text, scale > 0 ? probability / scale : 0,
                      room < MAX_BAR_WIDTH ? room : MAX_BAR_WIDTH);
  while (text->text[text->length - 1] == ' ') text->length--;
  qv_prose_add(text, "\n");
}

static void add_chart(page *p, const qv_listed_row *row, const chart *c, const char *remark) {
  qv_prose *text = &p->listing.text;
  qv_listing_add_title(&p->listing, row, remark);
  const qv_likeliest *picked = &c->picked;
  for (size_t i = 0; i < picked->count; i++) {
    qv_prose_add(text, "  ");
    add_outcome(p, c, i, picked->outcomes[0].probability, 2, strlen(c->labels[i]));
  }
  if (picked->other_count == 0) return;
  qv_prose_add(text, "  and %s, together ", qv_phrase_count(picked->other_count, "other").text);
  add_probability(text, picked->other_probability);
  qv_prose_add(text, "\n");
}

static bool has_one_outcome(const qv_result_shape *shape) {
  return shape->outcome_count == 1 || (!qv_result_is_counted(shape) && shape->columns == 1);
}

static void add_lines(page *p) {
  const char *heading = has_one_outcome(p->shape) ? "outcome" : "likeliest";
  size_t label_width = p->highest.labels[0] ? strlen(p->highest.labels[0]) : 0;
  if (label_width < strlen(heading)) label_width = strlen(heading);
  size_t indent = qv_listing_add_heading(&p->listing);
  qv_prose_add(&p->listing.text, "%-*s  %s\n", (int)label_width, heading,
               p->shape->shots ? "frequency" : "probability");
  for (size_t i = 0; i < p->listing.count; i++) {
    qv_listing_start_line(&p->listing, i);
    add_outcome(p, &p->charts[i], 0, p->highest.picked.outcomes[0].probability, indent,
                label_width);
  }
}

static void add_title(page *p) {
  const qv_result_shape *shape = p->shape;
  qv_prose *text = &p->listing.text;
  qv_listing_add_size(&p->listing);
  qv_prose_add(text, ", %s, left to right:", qv_phrase_count(shape->bit_count, "bit").text);
  for (size_t i = 0; i < shape->bit_count; i++) {
    if (shape->bit_count <= NAMED_BITS || i < 2 || i + 2 >= shape->bit_count) {
      qv_prose_add(text, " %s", shape->bit_names[i]);
    } else if (i == 2) {
      qv_prose_add(text, " ...");
    }
  }
  qv_prose_add(text, "\n");
}

/* What rounds to zero has no sign to show. */
static double shown_part(double part) { return fabs(part) < 5e-7 ? 0 : part; }

static char *make_label(const page *p, const qv_result_chunk *chunk, size_t row, size_t outcome) {
  const qv_result_shape *shape = p->shape;
  qv_prose label = {0};
  qv_prose_add(&label, "%*s", (int)shape->bit_count, "");
  if (qv_result_is_counted(shape)) {
    qv_tally_write_label(&p->tally, outcome, label.text);
    qv_prose_add(&label, "  %*" PRIu64, snprintf(NULL, 0, "%" PRIu64, shape->shots),
                 p->tally.entries[outcome].count);
    return label.text;
  }
  qv_result_write_label(shape, outcome, label.text);
  /* A single amplitude of many qubits is tiny. */
  if (shape->quantity == QV_QUANTITY_AMPLITUDES && shape->outcomes)
    qv_prose_add(&label, "  % .6e%+.6ej", qv_result_cell(shape, chunk, row, 2 * outcome),
                 qv_result_cell(shape, chunk, row, 2 * outcome + 1));
  else if (shape->quantity == QV_QUANTITY_AMPLITUDES)
    qv_prose_add(&label, "  % .6f%+.6fj",
                 shown_part(qv_result_cell(shape, chunk, row, 2 * outcome)),
                 shown_part(qv_result_cell(shape, chunk, row, 2 * outcome + 1)));
  return label.text;
}

static void clear(chart *c) {
  for (size_t i = 0; i < c->picked.count; i++) free(c->labels[i]);
  *c = (chart){0};
}

/* If the result is counted, the page's tally is of this row. */
static void draw(const page *p, const qv_result_chunk *chunk, size_t row, chart *c) {
  size_t most = p->shape->rows == 1 ? QV_LIKELIEST_MAX : SHORT_CHART;
  clear(c);
  c->picked = qv_result_is_counted(p->shape) ? qv_likeliest_pick_counted(&p->tally, most)
                                             : qv_likeliest_pick(p->shape, chunk, row, most);
  for (size_t i = 0; i < c->picked.count; i++)
    c->labels[i] = make_label(p, chunk, row, c->picked.outcomes[i].column);
}

static bool is_highest(const page *p, const qv_result_chunk *chunk, size_t row) {
  double highest = p->highest.picked.outcomes[0].probability;
  if (chunk->first + row == 0) return true;
  if (!qv_result_is_counted(p->shape)) return qv_likeliest_exceeds(p->shape, chunk, row, highest);
  return qv_likeliest_pick_counted(&p->tally, 1).outcomes[0].probability > highest;
}

static bool begin(qv_result_writer *writer) {
  page *p = writer->state = qv_heap_zeroed(1, sizeof *p);
  p->shape = p->listing.shape = writer->shape;
  p->tally = qv_tally_create(writer->shape);
  p->width = qv_terminal_width(writer->fd);
  return true;
}

static bool write_chunk(qv_result_writer *writer, const qv_result_chunk *chunk) {
  page *p = writer->state;
  for (size_t row = 0; row < chunk->rows; row++) {
    if (qv_result_is_counted(p->shape)) qv_tally_count(&p->tally, chunk, row);
    if (qv_listing_offer(&p->listing, chunk, row))
      draw(p, chunk, row, &p->charts[p->listing.count - 1]);
    if (p->shape->rows == 1 || !is_highest(p, chunk, row)) continue;
    p->highest_row = qv_listing_row(&p->listing, chunk, row);
    draw(p, chunk, row, &p->highest);
  }
  return true;
}

static bool end(qv_result_writer *writer) {
  page *p = writer->state;
  size_t count = p->listing.count;
  add_title(p);
  if (count > MAX_CHARTS || (count > 1 && has_one_outcome(p->shape))) {
    add_lines(p);
    add_chart(p, &p->highest_row, &p->highest,
              p->shape->shots ? " has the highest count" : " has the highest probability");
  } else {
    for (size_t i = 0; i < count; i++) add_chart(p, &p->listing.rows[i], &p->charts[i], "");
  }
  return qv_descriptor_write(writer->fd, p->listing.text.text, p->listing.text.length);
}

static void destroy(void *state) {
  page *p = state;
  if (!p) return;
  for (size_t i = 0; i < p->listing.count; i++) clear(&p->charts[i]);
  clear(&p->highest);
  qv_tally_destroy(&p->tally);
  free(p->listing.text.text);
  free(p);
}

const qv_result_format qv_result_as_bars = {qv_listing_size, false, begin,
                                            write_chunk,     end,   destroy};
