/* Ops that only pick or regroup a tensor's elements: recognising them, and building them. */
#ifndef QV_PASSES_TRANSFORMS_BATCH_LAYOUT_H
#define QV_PASSES_TRANSFORMS_BATCH_LAYOUT_H

#include "qvmap/view.h"
#include "support/builder.h"

/* A scalar's has rank 0. A dynamic extent is negative, as in a type. */
typedef struct qv_dims {
  int64_t rank;
  int64_t extents[QV_MAX_RANK];
} qv_dims;

/* Whether a batch's operand can have one axis more than `value`. All below need this. */
static inline bool qv_has_spare_axis(MlirValue value) {
  return qv_rank(value) < QV_VIEW_MAX_RANK && !mlirTypeIsAShaped(qv_element_type(value));
}

qv_dims qv_dims_of(MlirValue value);
qv_dims qv_dims_of_window(const qv_window_axis *window, int64_t rank);
qv_dims qv_dims_with(qv_dims dims, int64_t axis, int64_t extent);
qv_dims qv_dims_without(qv_dims dims, int64_t axis);
bool qv_dims_equal(const qv_dims *a, const qv_dims *b);

/* Each row of shape `from` is reshaped to `to`, and the rows' axis stood before axis `axis` of
 * `from`. Returns the axis of `to` that it then stands before, or -1 if it would cut one in two. */
int64_t qv_dims_place_axis(const qv_dims *from, int64_t axis, const qv_dims *to);

/* The value whose elements are those of `value`, in the same order; null unless an op made `value`
 * so. Either may be a scalar. */
MlirValue qv_reshape_source(MlirValue value);

/* A slice or an element of a tensor: tensor.extract_slice and extract, insert_slice and insert. */
bool qv_reads_window(MlirOperation op);
bool qv_writes_window(MlirOperation op);

/* The tensor that such an op's window lies in, and the window, an entry for each of its axes. */
static inline MlirValue qv_windowed(MlirOperation op) {
  return qv_operand(op, qv_writes_window(op));
}
void qv_read_window(MlirOperation op, qv_window_axis *out_window);

/* qv_index_is_extent, which also sees through linalg.fill. */
bool qv_is_extent_of(qv_index index, MlirValue tensor, int64_t axis);
bool qv_window_is_whole(const qv_window_axis *window, MlirValue tensor);

/* These emit nothing where the answer is already at hand. */
MlirValue qv_emit_regrouped(qv_builder builder, MlirValue tensor, const qv_dims *to);
MlirValue qv_emit_window_read(qv_builder builder, MlirValue tensor, const qv_window_axis *window,
                              const qv_dims *to);
MlirValue qv_emit_window_write(qv_builder builder, MlirValue slice, MlirValue tensor,
                               const qv_window_axis *window);

/* The static or dynamic extent, with no tensor.dim where a tensor.empty gave it. */
qv_index qv_emit_size(qv_builder builder, MlirValue tensor, int64_t axis);

/* A tensor.empty. */
MlirValue qv_emit_blank(qv_builder builder, MlirType element, int64_t rank, const qv_index *sizes);

#endif
