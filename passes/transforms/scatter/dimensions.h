/* Reads a stablehlo.scatter or an mhlo.scatter, and checks it: no dialect has done so. */
#ifndef QV_PASSES_TRANSFORMS_SCATTER_DIMENSIONS_H
#define QV_PASSES_TRANSFORMS_SCATTER_DIMENSIONS_H

#include "transforms/scatter/affine.h"

/* An index into an input is the sum of a start and a coordinate of the updates. */
typedef struct qv_scatter_axis {
  int64_t component;   /* the entry of an index vector that is the start, or QV_NO_AXIS for 0 */
  int64_t update_axis; /* a window's or a batch's axis, or QV_NO_AXIS for 0 */
} qv_scatter_axis;

typedef struct qv_scatter {
  MlirOperation op;
  size_t count;                      /* of inputs, of updates and of results */
  MlirValue input, indices, update;  /* the first input and update stand for all, in shape */
  qv_scatter_axis axes[QV_MAX_RANK]; /* by axis of an input */
  bool is_window[QV_MAX_RANK];       /* by axis of an update; the others count windows */
  /* By axis of the indices: the axis of an update that runs along it, or QV_NO_AXIS for the one
   * that holds the index vectors. */
  int64_t update_axis_of[QV_MAX_RANK];
} qv_scatter;

/* False after an error at the op. */
bool qv_scatter_read(MlirOperation op, qv_scatter *out_scatter);

#endif
