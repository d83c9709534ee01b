/* What CSV and JSON share: each row is its inputs and then its results, as numbers that read back
 * exactly, with fixed text around them. */
#ifndef QV_QRUN_OUTPUT_CELLS_H
#define QV_QRUN_OUTPUT_CELLS_H

#include "output/result.h"

typedef struct qv_cell_style {
  const char *between_rows;
  const char *before_inputs;
  char *const *input_keys; /* what stands before each input's value; NULL for nothing */
  const char *before_results;
  bool labels_results; /* with "0101": before each */
  const char *after_results;
} qv_cell_style;

/* False with errno set. */
bool qv_cells_write(const qv_result_writer *writer, const qv_cell_style *style,
                    const qv_result_chunk *chunk);

/* The least that the rows take: a digit and a comma for each cell. */
double qv_cells_least_size(const qv_result_shape *shape);

#endif
