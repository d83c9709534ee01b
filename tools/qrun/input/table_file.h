/* A file of parameter rows, text or .npy. It is opened, then its columns are bound to inputs, and
 * then it is loaded. Loading checks every cell, so a fault in the last row shows before any work.
 */
#ifndef QV_QRUN_INPUT_TABLE_FILE_H
#define QV_QRUN_INPUT_TABLE_FILE_H

#include "base/say.h"
#include "input/inputs.h"
#include "input/stored_array.h"

typedef struct qv_csv_reader qv_csv_reader;

typedef struct qv_table_file {
  const char *path; /* borrowed, as is `inputs` */
  const qv_inputs *inputs;
  qv_diagnostic_sink sink;

  bool has_names;
  bool is_flat; /* a one-dimensional array: one column, unless it is turned into one row */
  size_t column_count;

  /* For each column its input, or QV_NO_INPUT. Whoever binds the columns allocates it. Loading
   * drops the unused ones, from here and from column_count. */
  size_t *column_inputs;

  /* The loaded rows. Those of a text table have one column more, with their line numbers. */
  qv_stored_array rows;
  bool is_text;

  int fd;
  qv_csv_reader *csv;
} qv_table_file;

/* "-" is standard input. The content decides the format. Close it even after a failure. */
bool qv_table_file_open(qv_table_file *table, const char *path, const qv_inputs *inputs,
                        qv_diagnostic_sink sink);
void qv_table_file_close(qv_table_file *table);

/* These describe a table that is not yet loaded. Finding a column's spot takes a scan of its line.
 */
const char *qv_table_file_column_name(const qv_table_file *table, size_t column);
qv_spot qv_table_file_column_spot(const qv_table_file *table, size_t column);

void qv_table_file_turn_into_row(qv_table_file *table);

bool qv_table_file_load(qv_table_file *table);

/* Reads `count` rows of table->rows.columns values each. */
bool qv_table_file_read(const qv_table_file *table, uint64_t first, size_t count, double *out_rows);

/* Adds bytes to table->rows. */
bool qv_table_file_append(qv_table_file *table, const void *bytes, size_t size);

#endif
