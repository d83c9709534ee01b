/* A loop's steps as numbered rows, and the windows that move by a fixed stride from row to row. */
#ifndef QV_PASSES_TRANSFORMS_BATCH_ROWS_H
#define QV_PASSES_TRANSFORMS_BATCH_ROWS_H

#include "transforms/batch/body.h"
#include "transforms/batch/layout.h"

typedef struct qv_rows {
  MlirOperation loop;
  qv_index start, step;
  MlirValue counter;
  /* These two are set by the functions that emit them. */
  qv_index count;
  MlirValue number; /* in the body, from 0 */
} qv_rows;

qv_index qv_emit_index_op(qv_builder builder, const char *name, qv_index a, qv_index b);

qv_rows qv_rows_of(MlirOperation loop);

/* False unless the bounds are constants. */
bool qv_rows_match_count(const qv_rows *rows, int64_t *out_count);
void qv_rows_emit_count(qv_rows *rows);
void qv_rows_emit_number(qv_rows *rows);

/* The counter in the row of that number. */
qv_index qv_rows_emit_counter(qv_builder builder, const qv_rows *rows, qv_index number);

/* For a value that the body's own ops can use. */
static inline bool qv_is_invariant(const qv_rows *rows, MlirValue value) {
  return !value.ptr || !mlirBlockEqual(qv_block_of(value), qv_body(rows->loop));
}

/* An index: a constant, and multiples of the counter, the row's number and invariant integers. */
enum { QV_MAX_ROW_TERMS = 4 };
typedef struct qv_row_index {
  int64_t constant, per_counter, per_number;
  int64_t term_count, factors[QV_MAX_ROW_TERMS];
  MlirValue terms[QV_MAX_ROW_TERMS];
} qv_row_index;

/* A window that is one position along `axis`, further in each row, and otherwise invariant. */
typedef struct qv_row_window {
  int64_t rank, axis; /* `axis` is -1 if all is invariant */
  qv_row_index position;
  qv_window_axis window[QV_MAX_RANK];
} qv_row_window;

/* Takes an op of the body that reads or writes a window. */
bool qv_row_window_match(const qv_rows *rows, MlirOperation op, qv_row_window *out);

/* Whether both have one axis and one position. */
bool qv_row_windows_meet(const qv_row_window *a, const qv_row_window *b);

/* The next three need the count. */

/* False if constants show that the window leaves the tensor in some row. */
bool qv_row_window_may_fit(const qv_rows *rows, const qv_row_window *row, MlirValue tensor);
bool qv_row_window_covers(const qv_rows *rows, const qv_row_window *row, MlirValue tensor);

/* Makes `row->window` that of all rows together. */
void qv_row_window_widen(qv_builder builder, const qv_rows *rows, qv_row_window *row);

#endif
