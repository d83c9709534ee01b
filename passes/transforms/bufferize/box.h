/* Which part of its buffer a view covers. Each predicate is false where it cannot tell. */
#ifndef QV_PASSES_BUFFERIZE_BOX_H
#define QV_PASSES_BUFFERIZE_BOX_H

#include "transforms/bufferize/buffers.h"

/* Whether the op's result is its first operand's memory, seen in another way. */
bool qv_is_view(MlirOperation op);

/* The buffer under all views. */
MlirValue qv_root_of(MlirValue view);
MlirValue qv_strip_casts(MlirValue view);

/* Here an index whose `value` is a memref stands for that memref's extent along axis `constant`,
 * so that all ways of asking for one extent compare equal. */
qv_index qv_canonical_index(MlirValue index);
qv_index qv_buffer_extent(MlirValue buffer, int64_t axis);
static inline bool qv_same_index(qv_index a, qv_index b) {
  return qv_same(a.value, b.value) && a.constant == b.constant;
}

bool qv_same_extents(MlirValue a, MlirValue b);

/* For weighing one copy against another. */
double qv_guess_elements(MlirValue buffer);

/* Of a buffer with more axes, only the whole is known. */
#define QV_BOX_RANK 12

/* A window of `root` that holds all of a view's elements. */
typedef struct qv_box {
  MlirValue root;
  bool is_exact;   /* it holds no others */
  bool is_ordered; /* also, the view's axes are the window's, but for those of extent 1 */
  int64_t rank;
  qv_window_axis axes[QV_BOX_RANK];
} qv_box;

qv_box qv_box_of(MlirValue view);

/* Of the view that is an op's operand; for a load or a store, of its one element. */
qv_box qv_box_of_operand(MlirOperation op, size_t operand);

bool qv_box_contains(const qv_box *outer, const qv_box *inner);
bool qv_boxes_are_disjoint(const qv_box *a, const qv_box *b);
bool qv_same_axis(qv_window_axis a, qv_window_axis b);

/* Whether the view has all elements of its root. */
bool qv_is_whole(MlirValue view);

/* Whether the same indices reach the same elements. */
bool qv_same_view(MlirValue a, MlirValue b);

#endif
