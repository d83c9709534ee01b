/* What CSV and JSON share: each row is its inputs and then its results, as numbers that read back
 * exactly, with fixed text around them. */
#ifndef QV_QRUN_OUTPUT_CELLS_H
#define QV_QRUN_OUTPUT_CELLS_H

#include "output/result.h"

typedef struct qv_cell_style {
  const char *between_rows;
  const char *before_inputs;
  char *const *input_keys; /* what stands before each input's value; NULL for nothing */
  /* Writes what stands before a result's cell, and returns its end. NULL for a comma. */
  char *(*write_key)(const void *user, size_t cell, char *out);
  const void *user;
  size_t key_room;
  const char *after_results;
  bool is_json; /* it spells what is not finite as Python's json does */
} qv_cell_style;

/* Writes the start of a row, up to its last input, and returns its end. */
char *qv_cells_write_inputs(const qv_result_shape *shape, const qv_cell_style *style,
                            const qv_result_chunk *chunk, size_t row, char *out);
size_t qv_cells_inputs_room(const qv_result_shape *shape, const qv_cell_style *style);

/* False with errno set. */
bool qv_cells_write(const qv_result_writer *writer, const qv_cell_style *style,
                    const qv_result_chunk *chunk);

/* The least that the rows take: a digit and a comma for each cell. */
double qv_cells_least_size(const qv_result_shape *shape);

#endif
