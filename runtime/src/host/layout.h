/* Where the rows of a batch lie in a view, and copying them to and from adjacent elements. */
#ifndef QV_HOST_LAYOUT_H
#define QV_HOST_LAYOUT_H

#include "qvmap/view.h"

/* Everything below takes views that passed this. Messages call the view "ROLE INDEX". */
qv_status qv_view_check(const qv_view *view, const char *role, size_t index);

size_t qv_view_element_count(const qv_view *view);

/* A row-major walk over elements, with as few axes as their strides allow, and at least one. */
typedef struct qv_walk {
  size_t rank;
  size_t count; /* the product of the extents */
  size_t extents[QV_VIEW_MAX_RANK];
  ptrdiff_t strides[QV_VIEW_MAX_RANK];
} qv_walk;

typedef struct qv_batch_shape {
  size_t rank;
  size_t rows;
  size_t extents[QV_VIEW_MAX_RANK];
} qv_batch_shape;

/* The elements between neighbours along an axis of the batch. */
ptrdiff_t qv_batch_stride(qv_mapped_view mapped, size_t axis);

/* The walk over the starts of the rows, and the walk over one row. */
void qv_walk_batch(qv_mapped_view mapped, const qv_batch_shape *batch, qv_walk *out_walk);
void qv_walk_row(qv_mapped_view mapped, size_t batch_rank, qv_walk *out_walk);

/* The offset of the element that comes `index`th. */
ptrdiff_t qv_walk_offset(const qv_walk *walk, size_t index);

/* Rows of adjacent elements, `pitch` bytes apart, that stand for the batch's from `first` on. */
typedef struct qv_packed_rows {
  char *data;
  size_t pitch;
  size_t first, count;
} qv_packed_rows;

typedef enum qv_direction { QV_PACK, QV_UNPACK } qv_direction;

/* For elements of 4, 8 or 16 bytes. */
void qv_copy_rows(qv_mapped_view mapped, const qv_batch_shape *batch, qv_packed_rows packed,
                  qv_direction direction);

/* Packs a whole view, in row-major order. */
void qv_view_pack(const qv_view *view, void *out_elements);

#endif
