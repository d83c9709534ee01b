/* Values and derivatives for a person. One row is a list, and so is each of a few that are wide.
 * Others are a table of the columns that fit, and if they are many, then each value's lowest and
 * highest. As with bars, it is printed at the end. */
#include "base/descriptor.h"
#include "base/heap.h"
#include "output/listing.h"
#include "output/terminal.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum { MAX_CELLS = 64, MAX_LISTS = 6, MAX_SUMMARIES = 8, MAX_NAME_WIDTH = 48, NUMBER_WIDTH = 12 };

typedef struct extreme {
  double value;
  qv_listed_row row;
} extreme;

typedef struct page {
  qv_listing listing;
  size_t cell_count; /* of those that are kept */
  double cells[QV_LISTING_MAX_ROWS][MAX_CELLS];
  size_t summary_count;
  extreme lowest[MAX_SUMMARIES], highest[MAX_SUMMARIES];
} page;

static qv_phrase name_of(const page *p, size_t cell) {
  char *name = qv_result_name(p->listing.shape, cell);
  qv_phrase shown = qv_phrase_short(name, MAX_NAME_WIDTH);
  free(name);
  return shown;
}

static void add_number(page *p, double value, size_t width) {
  bool is_single = p->listing.shape->element_size == sizeof(float);
  bool is_extreme = value != 0 && (fabs(value) < 1e-4 || fabs(value) >= 1e7);
  qv_prose_add(&p->listing.text, is_extreme ? "%*.*e" : "%*.*f", (int)width,
               is_extreme ? 4 : 8 - 2 * is_single, value == 0 ? 0 : value);
}

static void add_what_is_left(page *p, size_t shown) {
  size_t left = qv_result_cell_count(p->listing.shape) - shown;
  if (left)
    qv_prose_add(&p->listing.text, "and %s; -o FILE keeps them all\n",
                 qv_phrase_count(left, "more column").text);
}

static void add_list(page *p, size_t line) {
  qv_listing *listing = &p->listing;
  size_t width = 0;
  for (size_t c = 0; c < p->cell_count; c++)
    if (qv_prose_width(name_of(p, c).text) > width) width = qv_prose_width(name_of(p, c).text);
  qv_listing_add_title(listing, &listing->rows[line], "");
  for (size_t c = 0; c < p->cell_count; c++) {
    qv_phrase name = name_of(p, c);
    qv_prose_add(&listing->text, "  %s ", name.text);
    qv_listing_pad(listing, qv_prose_width(name.text), width);
    add_number(p, p->cells[line][c], NUMBER_WIDTH);
    qv_prose_add(&listing->text, "\n");
  }
  add_what_is_left(p, p->cell_count);
}

/* False if some columns do not fit. */
static bool add_table(page *p, size_t page_width) {
  qv_listing *listing = &p->listing;
  size_t widths[MAX_CELLS], shown = 0, used = qv_listing_add_heading(listing);
  for (; shown < p->cell_count; shown++) {
    qv_phrase name = name_of(p, shown);
    size_t name_width = qv_prose_width(name.text);
    widths[shown] = (name_width > NUMBER_WIDTH ? name_width : NUMBER_WIDTH) + (shown ? 2 : 0);
    used += widths[shown];
    if (shown && used > page_width) break;
    qv_listing_pad(listing, name_width, widths[shown]);
    qv_prose_add(&listing->text, "%s", name.text);
  }
  qv_prose_add(&listing->text, "\n");
  for (size_t line = 0; line < listing->count; line++) {
    qv_listing_start_line(listing, line);
    for (size_t c = 0; c < shown; c++) {
      qv_prose_add(&listing->text, "%s", c ? " " : "");
      add_number(p, p->cells[line][c], widths[c] - (c > 0));
    }
    qv_prose_add(&listing->text, "\n");
  }
  add_what_is_left(p, shown);
  return shown == p->cell_count;
}

static void add_extreme(page *p, const char *word, const extreme *e) {
  qv_prose_add(&p->listing.text, "  %-7s ", word);
  add_number(p, e->value, NUMBER_WIDTH);
  qv_prose_add(&p->listing.text, " in row %" PRIu64, e->row.index + 1);
  qv_listing_add_inputs(&p->listing, &e->row, ": ");
}

static bool begin(qv_result_writer *writer) {
  page *p = writer->state = qv_heap_zeroed(1, sizeof *p);
  const qv_result_shape *shape = p->listing.shape = writer->shape;
  size_t cells = qv_result_cell_count(shape);
  p->cell_count = cells < MAX_CELLS ? cells : MAX_CELLS;
  p->summary_count = shape->columns < MAX_SUMMARIES ? shape->columns : MAX_SUMMARIES;
  return true;
}

static bool write_chunk(qv_result_writer *writer, const qv_result_chunk *chunk) {
  page *p = writer->state;
  for (size_t row = 0; row < chunk->rows; row++) {
    if (qv_listing_offer(&p->listing, chunk, row))
      for (size_t c = 0; c < p->cell_count; c++)
        p->cells[p->listing.count - 1][c] = qv_result_cell(writer->shape, chunk, row, c);
    bool is_first = chunk->first + row == 0;
    for (size_t c = 0; c < p->summary_count; c++) {
      double value = qv_result_cell(writer->shape, chunk, row, c);
      if (is_first || value < p->lowest[c].value)
        p->lowest[c] = (extreme){value, qv_listing_row(&p->listing, chunk, row)};
      if (is_first || value > p->highest[c].value)
        p->highest[c] = (extreme){value, qv_listing_row(&p->listing, chunk, row)};
    }
  }
  return true;
}

static bool end(qv_result_writer *writer) {
  page *p = writer->state;
  qv_prose *text = &p->listing.text;
  qv_listing_add_size(&p->listing);
  qv_prose_add(text, "\n");
  size_t count = p->listing.count, title_length = text->length;
  bool is_whole = count > 1 && add_table(p, qv_terminal_width(writer->fd));
  if (!is_whole && count <= MAX_LISTS) {
    text->length = title_length;
    for (size_t line = 0; line < count; line++) add_list(p, line);
  }
  for (size_t c = 0; writer->shape->rows > p->listing.count && c < p->summary_count; c++) {
    qv_prose_add(text, "\n%s\n", name_of(p, c).text);
    add_extreme(p, "lowest", &p->lowest[c]);
    add_extreme(p, "highest", &p->highest[c]);
  }
  return qv_descriptor_write(writer->fd, text->text, text->length);
}

static void destroy(void *state) {
  if (state) free(((page *)state)->listing.text.text);
  free(state);
}

const qv_result_format qv_result_as_numbers = {qv_listing_size, false, begin,
                                               write_chunk,     end,   destroy};
