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

/* Replaces a loop that only updates windows. False, with nothing changed, for any other. */
bool qv_table_loop_to_slices(const qv_table_loop *loop);

/* Computes from the loop's counter those entries of the table that follow a rule. */
void qv_table_loop_drop_table(const qv_table_loop *loop);

#endif
