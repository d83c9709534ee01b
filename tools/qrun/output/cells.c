#include "output/cells.h"

#include "base/decimal.h"
#include "output/pieces.h"

#include <math.h>
#include <string.h>

/* An item is a cell and not a row, since one row may be gigabytes of text. */
typedef struct job {
  const qv_result_shape *shape;
  const qv_cell_style *style;
  const qv_result_chunk *chunk;
} job;

static char *render_input(const job *j, size_t row, size_t input, char *out) {
  if (input > 0) *out++ = ',';
  if (j->style->input_keys) out = stpcpy(out, j->style->input_keys[input]);
  return qv_decimal_write(out, j->chunk->inputs[row * j->shape->input_count + input]);
}

static char *render_result(const job *j, size_t row, size_t cell, char *out) {
  if (j->style->write_key) {
    out = j->style->write_key(j->style->user, cell, out);
  } else if (cell || j->shape->input_count) {
    *out++ = ',';
  }
  double value = qv_result_cell(j->shape, j->chunk, row, cell);
  if (!isfinite(value) && j->style->is_json) {
    if (isnan(value)) return stpcpy(out, "NaN");
    return stpcpy(out, value < 0 ? "-Infinity" : "Infinity");
  }
  /* Readers parse into doubles, where a float's own shortest digits are another number. */
  return qv_decimal_write(out, value);
}

static char *render_start(const job *j, size_t row, char *out) {
  if (j->chunk->first + row > 0) out = stpcpy(out, j->style->between_rows);
  return stpcpy(out, j->style->before_inputs);
}

static char *render(const void *user, size_t first, size_t count, char *out) {
  const job *j = user;
  size_t inputs = j->shape->input_count;
  size_t width = inputs + qv_result_cell_count(j->shape);
  size_t row = first / width;
  for (size_t cell = first % width; count; count--) {
    if (cell == 0) out = render_start(j, row, out);
    out =
        cell < inputs ? render_input(j, row, cell, out) : render_result(j, row, cell - inputs, out);
    if (++cell == width) {
      out = stpcpy(out, j->style->after_results);
      cell = 0;
      row++;
    }
  }
  return out;
}

static size_t max_cell_bytes(const qv_result_shape *shape, const qv_cell_style *style) {
  size_t key = style->key_room;
  for (size_t i = 0; style->input_keys && i < shape->input_count; i++)
    if (strlen(style->input_keys[i]) > key) key = strlen(style->input_keys[i]);
  return strlen(style->between_rows) + strlen(style->before_inputs) + strlen(style->after_results) +
         key + QV_DECIMAL_MAX + sizeof ",";
}

char *qv_cells_write_inputs(const qv_result_shape *shape, const qv_cell_style *style,
                            const qv_result_chunk *chunk, size_t row, char *out) {
  job j = {shape, style, chunk};
  out = render_start(&j, row, out);
  for (size_t i = 0; i < shape->input_count; i++) out = render_input(&j, row, i, out);
  return out;
}

size_t qv_cells_inputs_room(const qv_result_shape *shape, const qv_cell_style *style) {
  return (shape->input_count + 1) * max_cell_bytes(shape, style);
}

bool qv_cells_write(const qv_result_writer *writer, const qv_cell_style *style,
                    const qv_result_chunk *chunk) {
  const qv_result_shape *shape = writer->shape;
  job j = {shape, style, chunk};
  qv_pieces pieces = {.item_count =
                          chunk->rows * (shape->input_count + qv_result_cell_count(shape)),
                      .max_item_bytes = max_cell_bytes(shape, style),
                      .render = render,
                      .user = &j};
  return qv_pieces_write(&pieces, writer->fd, writer->threads);
}

double qv_cells_least_size(const qv_result_shape *shape) {
  return 2 * (double)shape->rows *
         ((double)shape->input_count + (double)qv_result_cell_count(shape));
}
