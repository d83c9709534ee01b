#include "output/listing.h"

#include <inttypes.h>
#include <string.h>

enum { LINES_AT_EACH_END = 12 };

static size_t shown_inputs(const qv_listing *l) {
  size_t count = l->shape->input_count;
  return count < QV_LISTING_MAX_INPUTS ? count : QV_LISTING_MAX_INPUTS;
}

static bool hides_inputs(const qv_listing *l) { return l->shape->input_count > shown_inputs(l); }

qv_listed_row qv_listing_row(const qv_listing *l, const qv_result_chunk *chunk, size_t row) {
  qv_listed_row listed = {.index = chunk->first + row};
  for (size_t i = 0; i < shown_inputs(l); i++)
    listed.inputs[i] = chunk->inputs[row * l->shape->input_count + i];
  return listed;
}

bool qv_listing_offer(qv_listing *l, const qv_result_chunk *chunk, size_t row) {
  uint64_t rows = l->shape->rows, index = chunk->first + row;
  if (rows > QV_LISTING_MAX_ROWS && index >= LINES_AT_EACH_END && rows - index > LINES_AT_EACH_END)
    return false;
  l->rows[l->count++] = qv_listing_row(l, chunk, row);
  return true;
}

void qv_listing_pad(qv_listing *l, size_t used, size_t width) {
  qv_prose_add(&l->text, "%*s", (int)(used < width ? width - used : 0), "");
}

void qv_listing_add_size(qv_listing *l) {
  qv_prose_add(&l->text, "%s", qv_phrase_count(l->shape->rows, "row").text);
  if (l->shape->shots)
    qv_prose_add(&l->text, " of %s, seed %" PRIu64, qv_phrase_count(l->shape->shots, "shot").text,
                 l->shape->seed);
}

void qv_listing_add_inputs(qv_listing *l, const qv_listed_row *row, const char *separator) {
  for (size_t i = 0; i < shown_inputs(l); i++)
    qv_prose_add(&l->text, "%s%s = %g", i ? ", " : separator, l->shape->inputs[i].name,
                 row->inputs[i]);
  qv_prose_add(&l->text, "%s\n", hides_inputs(l) ? ", ..." : "");
}

void qv_listing_add_title(qv_listing *l, const qv_listed_row *row, const char *remark) {
  bool has_several = l->shape->rows > 1;
  qv_prose_add(&l->text, "\n");
  if (has_several) qv_prose_add(&l->text, "row %" PRIu64 "%s", row->index + 1, remark);
  if (has_several || l->shape->input_count) qv_listing_add_inputs(l, row, has_several ? ": " : "");
}

static int index_width(const qv_listing *l) {
  return snprintf(NULL, 0, "%3" PRIu64, l->shape->rows);
}

static const char *more_inputs(const qv_listing *l) { return hides_inputs(l) ? "...  " : ""; }

size_t qv_listing_add_heading(qv_listing *l) {
  size_t total = (size_t)index_width(l) + 2 + strlen(more_inputs(l));
  qv_prose_add(&l->text, "\n%*s  ", index_width(l), "row");
  for (size_t i = 0; i < shown_inputs(l); i++) {
    const char *name = l->shape->inputs[i].name;
    l->widths[i] = qv_prose_width(name);
    for (size_t r = 0; r < l->count; r++) {
      size_t length = (size_t)snprintf(NULL, 0, "%g", l->rows[r].inputs[i]);
      if (length > l->widths[i]) l->widths[i] = length;
    }
    total += l->widths[i] + 2;
    qv_listing_pad(l, qv_prose_width(name), l->widths[i]);
    qv_prose_add(&l->text, "%s  ", name);
  }
  qv_prose_add(&l->text, "%s", more_inputs(l));
  return total;
}

void qv_listing_start_line(qv_listing *l, size_t line) {
  const qv_listed_row *row = &l->rows[line];
  if (line > 0 && row->index != row[-1].index + 1)
    qv_prose_add(&l->text, "%*s  %" PRIu64 " more rows; -o FILE keeps them all\n", index_width(l),
                 "...", l->shape->rows - l->count);
  qv_prose_add(&l->text, "%*" PRIu64 "  ", index_width(l), row->index + 1);
  for (size_t i = 0; i < shown_inputs(l); i++)
    qv_prose_add(&l->text, "%*g  ", (int)l->widths[i], row->inputs[i]);
  qv_prose_add(&l->text, "%s", more_inputs(l));
}

double qv_listing_size(const qv_result_shape *shape) {
  (void)shape;
  return 0;
}
