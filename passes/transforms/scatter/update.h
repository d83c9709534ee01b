/* The update of one window: what both forms of a scatter come down to. */
#ifndef QV_PASSES_TRANSFORMS_SCATTER_UPDATE_H
#define QV_PASSES_TRANSFORMS_SCATTER_UPDATE_H

#include "transforms/scatter/affine.h"
#include "transforms/scatter/combiner.h"

/* The index on one axis of a tensor: start + stride * point[along], for each point of a grid. */
typedef struct qv_view_axis {
  qv_affine start; /* exact and uniform */
  int64_t along;   /* or QV_NO_AXIS */
  int64_t stride;  /* positive */
} qv_view_axis;

typedef struct qv_grid_view {
  int64_t rank;
  qv_view_axis axes[QV_MAX_RANK];
} qv_grid_view;

/* At each point, the combiner takes the sources' elements at `from` and the destinations' at `to`,
 * and its results go to the latter. Both views cover the grid. */
typedef struct qv_update {
  qv_grid grid; /* a dynamic extent is that of the sources on the same axis */
  qv_grid_view from, to;
  const MlirValue *sources; /* one for each of the combiner's ports; null if it takes no updates */
  const qv_combiner *combiner;
} qv_update;

/* False unless the index is exact, and rises along at most one axis of the grid. */
bool qv_view_axis_match(const qv_affine *index, const qv_grid *grid, qv_view_axis *out_axis);

/* Whether each axis of the grid with more than one point runs along exactly one of the view. */
bool qv_grid_view_covers(const qv_grid_view *view, const qv_grid *grid);

typedef enum qv_fit { QV_FITS, QV_MAY_FIT, QV_CANNOT_FIT } qv_fit;

/* Whether all the indices are inside an axis of that extent. */
qv_fit qv_view_axis_fit(const qv_view_axis *axis, const qv_grid *grid, int64_t extent);

/* Replaces each of `destinations` by its updated value. If a part of the window is outside them,
 * they keep their values. */
void qv_update_emit(qv_builder outer, const qv_update *update, MlirValue *destinations);

#endif
