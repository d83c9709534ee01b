/* The text side of a qv_table_file: reads its header, then parses its rows into table->rows. */
#ifndef QV_QRUN_INPUT_CSV_READER_H
#define QV_QRUN_INPUT_CSV_READER_H

#include "input/table_file.h"

/* Sets table->csv, even on failure, and describes the columns. `start` is what was read so far. */
bool qv_csv_reader_open(qv_table_file *table, const unsigned char *start, size_t start_size);

/* Accepts NULL. */
void qv_csv_reader_destroy(qv_csv_reader *reader);

/* Only for a table with names. An unnamed column gives "". */
const char *qv_csv_reader_column_name(const qv_csv_reader *reader, size_t column);

/* In the header, or else in the first row. */
qv_spot qv_csv_reader_column_spot(const qv_csv_reader *reader, size_t column);

bool qv_csv_reader_load(qv_csv_reader *reader);

#endif
