/* What the results for people share: which rows are shown, and how their inputs are. */
#ifndef QV_QRUN_OUTPUT_LISTING_H
#define QV_QRUN_OUTPUT_LISTING_H

#include "base/prose.h"
#include "output/result.h"

#define QV_LISTING_MAX_ROWS 40
#define QV_LISTING_MAX_INPUTS 4

typedef struct qv_listed_row {
  uint64_t index;
  double inputs[QV_LISTING_MAX_INPUTS];
} qv_listed_row;

/* Set `shape` and zero the rest. The owner frees the text. */
typedef struct qv_listing {
  const qv_result_shape *shape;
  qv_listed_row rows[QV_LISTING_MAX_ROWS];
  size_t count;
  size_t widths[QV_LISTING_MAX_INPUTS];
  qv_prose text;
} qv_listing;

qv_listed_row qv_listing_row(const qv_listing *listing, const qv_result_chunk *chunk, size_t row);

/* Takes the row and is true, unless it is in the middle of many. */
bool qv_listing_offer(qv_listing *listing, const qv_result_chunk *chunk, size_t row);

/* "2 rows", and their shots and seed. */
void qv_listing_add_size(qv_listing *listing);

/* Ends a line with "a = 1, b = 2", after `separator` if there are any inputs. */
void qv_listing_add_inputs(qv_listing *listing, const qv_listed_row *row, const char *separator);

/* A blank line, and one such as "row 2 `remark`: a = 1, b = 2" if that says anything. */
void qv_listing_add_title(qv_listing *listing, const qv_listed_row *row, const char *remark);

/* The start of a table's heading. Returns its width, which is that of the start of each line. */
size_t qv_listing_add_heading(qv_listing *listing);
void qv_listing_start_line(qv_listing *listing, size_t line);

/* Adds spaces from column `used` up to `width`. */
void qv_listing_pad(qv_listing *listing, size_t used, size_t width);

/* A listing's file has no least size. */
double qv_listing_size(const qv_result_shape *shape);

#endif
