/* Slices of tensors, and what can be proved about their offsets and sizes. */
#ifndef QV_PASSES_SUPPORT_WINDOW_H
#define QV_PASSES_SUPPORT_WINDOW_H

#include "support/ir.h"

/* An index: `value` if that is not null, or else `constant`. */
typedef struct qv_index {
  MlirValue value;
  int64_t constant;
} qv_index;

/* Sees through arith.constant. */
qv_index qv_index_of(MlirValue value);

static inline bool qv_index_is(qv_index index, int64_t constant) {
  return !index.value.ptr && index.constant == constant;
}

/* These answer false where they cannot tell. */
bool qv_index_equal(qv_index a, qv_index b);
bool qv_index_is_extent(qv_index index, MlirValue tensor, int64_t axis);
bool qv_extents_equal(MlirValue a, int64_t a_axis, MlirValue b, int64_t b_axis);

/* False if the extent is neither in the type nor an operand of the allocation that made it. */
bool qv_match_extent(MlirValue tensor, int64_t axis, qv_index *out_extent);

/* One axis of a tensor.extract_slice or a tensor.insert_slice. */
typedef struct qv_window_axis {
  qv_index offset, size, stride;
} qv_window_axis;

qv_window_axis qv_window_axis_of(MlirOperation slice, int64_t axis);

/* The tensor that the window lies in. */
MlirValue qv_window_tensor(MlirOperation slice);

/* Whether the window is the one position `at` along `axis`, and all of `shape` along the others. */
bool qv_window_is_row(MlirOperation slice, int64_t axis, MlirValue at, MlirValue shape);

#endif
