/* The rows of a run: every combination of its tables and sweeps, the last varying fastest. */
#ifndef QV_QRUN_INPUT_GRID_H
#define QV_QRUN_INPUT_GRID_H

#include "flags/values.h"
#include "input/table_file.h"

/* One --params, --set, --sweep or --initial-state. */
typedef struct qv_axis {
  const qv_source_flag *flag;
  qv_table_file *table; /* NULL unless it is a table */
  size_t *flag_inputs;  /* unless it is a table: the input of each of its values */
  uint64_t count;
  uint64_t repeat; /* the rows of the grid that pass before it takes a step */

  double *block; /* the rows of the table that were read last */
  uint64_t block_first;
  size_t block_count;
} qv_axis;

typedef struct qv_grid {
  const qv_inputs *inputs;
  qv_diagnostic_sink sink;
  qv_axis *axes;
  size_t axis_count;
  uint64_t rows;        /* known once it is loaded */
  size_t spare_columns; /* that filling leaves free after each row's inputs */
} qv_grid;

/* Opens the tables and binds each input once. The grid borrows `flags` and `inputs`. Destroy it
 * after a failure too. */
bool qv_grid_open(qv_grid *grid, const qv_source_flag *flags, size_t flag_count,
                  const qv_inputs *inputs, qv_diagnostic_sink sink);
void qv_grid_destroy(qv_grid *grid);

/* Before it is loaded too: an array's header has its rows, and a text file's size about as many. 0
 * if there is no telling, as for text from a pipe. */
uint64_t qv_grid_guess_rows(const qv_grid *grid);

/* Reads and checks the tables. */
bool qv_grid_load(qv_grid *grid);

/* Counts the rows again, after an axis has got another count. */
bool qv_grid_count_rows(qv_grid *grid);

/* Writes `count` rows with a column for each input. */
bool qv_grid_fill(qv_grid *grid, uint64_t first, size_t count, double *out_rows);

/* Says in a note for each table which of its rows this row of the grid comes from. */
void qv_grid_explain_row(qv_grid *grid, uint64_t row);

#endif
