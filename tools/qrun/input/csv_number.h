/* The number in a cell, as spreadsheets, scripts and people write it. */
#ifndef QV_QRUN_INPUT_CSV_NUMBER_H
#define QV_QRUN_INPUT_CSV_NUMBER_H

#include <stddef.h>

/* How it is written. Whether a comma can be trusted depends on the rest of the table. */
typedef enum qv_csv_number {
  QV_CSV_NUMBER_NONE,
  QV_CSV_NUMBER_PLAIN, /* with no decimal mark */
  QV_CSV_NUMBER_POINT,
  QV_CSV_NUMBER_COMMA,
  QV_CSV_NUMBER_COMMA_OR_THOUSANDS, /* "1,234", read as 1.234 */
  QV_CSV_NUMBER_TRUTH,              /* "true" or "false" */
} qv_csv_number;

/* The value may be infinite or NaN. */
qv_csv_number qv_csv_number_read(const char *text, size_t length, double *out_value);

/* What to do about a cell that is no number, to follow a semicolon; NULL if nothing is known. */
const char *qv_csv_number_advice(const char *text, size_t length);

#endif
