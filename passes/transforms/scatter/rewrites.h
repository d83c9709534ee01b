/* The rewrites of --qv-scatter-to-slice. */
#ifndef QV_PASSES_TRANSFORMS_SCATTER_REWRITES_H
#define QV_PASSES_TRANSFORMS_SCATTER_REWRITES_H

#include "transforms/scatter/affine.h"

/* Replaces a scatter op. False after an error about a malformed one. */
bool qv_scatter_lower(MlirOperation op);

/* An scf.for of one step, or whose step i reads row i of a constant table. Its steps, in order, are
 * the points of `grid` in row-major order. */
typedef struct qv_table_loop {
  MlirOperation op;
  qv_grid grid;
} qv_table_loop;

bool qv_table_loop_match(MlirOperation op, qv_table_loop *out_loop);

/* Whether a step does nothing but compute what it yields. */
bool qv_table_loop_is_pure(const qv_table_loop *loop);

/* An index that is a start plus the grid's coordinate `along`, or plus 0 for QV_NO_AXIS. */
typedef struct qv_window_index {
  MlirValue start;
  int64_t along;
} qv_window_index;

/* `index` is used on an axis of that extent. */
bool qv_table_loop_split(const qv_table_loop *loop, MlirValue index, int64_t extent,
                         qv_window_index *out_window);

/* Replaces a loop that only updates windows. False, with nothing changed, for any other. */
bool qv_table_loop_to_slices(const qv_table_loop *loop);

/* Makes a step that writes one element do nothing if its window does not fit. */
void qv_table_loop_guard(const qv_table_loop *loop);

/* Computes from the loop's counter those entries of the table that follow a rule. */
void qv_table_loop_drop_table(const qv_table_loop *loop);

#endif
