#include "output/cells.h"

#include "base/decimal.h"
#include "output/pieces.h"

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

static char *render_result(const job *j, size_t row, size_t column, char *out) {
  if (column == 0) {
    out = stpcpy(out, j->style->before_results);
  } else {
    *out++ = ',';
  }
  if (j->style->labels_results) {
    *out++ = '"';
    out = qv_result_write_label(j->shape, column, out);
    *out++ = '"';
    *out++ = ':';
  }
  size_t at = row * j->shape->columns + column;
  /* Readers parse into doubles, where a float's own shortest digits are another number. */
  if (j->shape->element_size == sizeof(float))
    return qv_decimal_write(out, ((const float *)j->chunk->values)[at]);
  return qv_decimal_write(out, ((const double *)j->chunk->values)[at]);
}

static char *render(const void *user, size_t first, size_t count, char *out) {
  const job *j = user;
  size_t inputs = j->shape->input_count;
  size_t width = inputs + j->shape->columns;
  size_t row = first / width;
  for (size_t cell = first % width; count; count--) {
    if (cell == 0) {
      if (j->chunk->first + row > 0) out = stpcpy(out, j->style->between_rows);
      out = stpcpy(out, j->style->before_inputs);
    }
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
  size_t key = style->labels_results ? shape->bit_count + strlen("\"\":") : 0;
  for (size_t i = 0; style->input_keys && i < shape->input_count; i++)
    if (strlen(style->input_keys[i]) > key) key = strlen(style->input_keys[i]);
  return strlen(style->between_rows) + strlen(style->before_inputs) +
         strlen(style->before_results) + strlen(style->after_results) + key + QV_DECIMAL_MAX +
         sizeof ",";
}

bool qv_cells_write(const qv_result_writer *writer, const qv_cell_style *style,
                    const qv_result_chunk *chunk) {
  const qv_result_shape *shape = writer->shape;
  job j = {shape, style, chunk};
  qv_pieces pieces = {.item_count = chunk->rows * (shape->input_count + shape->columns),
                      .max_item_bytes = max_cell_bytes(shape, style),
                      .render = render,
                      .user = &j};
  return qv_pieces_write(&pieces, writer->fd, writer->threads);
}

double qv_cells_least_size(const qv_result_shape *shape) {
  return 2 * (double)shape->rows * ((double)shape->input_count + (double)shape->columns);
}
