#include "host/layout.h"

#include "base/array.h"

#include <stdlib.h>
#include <string.h>

/* A transpose goes in squares of this side, whose cache lines are used up while they are near. */
enum { TILE = 16 };

static void start_walk(qv_walk *walk) {
  walk->rank = walk->count = walk->extents[0] = 1;
  walk->strides[0] = 1;
}

static void add_axis(qv_walk *walk, size_t extent, ptrdiff_t stride) {
  if (extent == 1) return;
  size_t last = walk->rank - 1;
  if (walk->count != 1 && walk->strides[last] != stride * (ptrdiff_t)extent)
    walk->extents[last = walk->rank++] = 1;
  walk->extents[last] *= extent;
  walk->strides[last] = stride;
  walk->count *= extent;
}

ptrdiff_t qv_batch_stride(qv_mapped_view mapped, size_t axis) {
  return mapped.axes[axis] < 0 ? 0 : mapped.view->strides[mapped.axes[axis]];
}

void qv_walk_batch(qv_mapped_view mapped, const qv_batch_shape *batch, qv_walk *out_walk) {
  start_walk(out_walk);
  out_walk->strides[0] = 0;
  for (size_t b = 0; b < batch->rank; b++)
    add_axis(out_walk, batch->extents[b], qv_batch_stride(mapped, b));
}

void qv_walk_row(qv_mapped_view mapped, size_t batch_rank, qv_walk *out_walk) {
  uint64_t in_batch = 0;
  for (size_t b = 0; b < batch_rank; b++)
    if (mapped.axes[b] >= 0) in_batch |= UINT64_C(1) << mapped.axes[b];
  start_walk(out_walk);
  for (size_t i = 0; i < mapped.view->rank; i++)
    if (!(in_batch >> i & 1))
      add_axis(out_walk, (size_t)mapped.view->shape[i], mapped.view->strides[i]);
}

ptrdiff_t qv_walk_offset(const qv_walk *walk, size_t index) {
  ptrdiff_t offset = 0;
  for (size_t i = walk->rank; index > 0 && i-- > 0; index /= walk->extents[i])
    offset += (ptrdiff_t)(index % walk->extents[i]) * walk->strides[i];
  return offset;
}

/* Two axes of an array, with their steps in bytes. */
typedef struct plane {
  char *data;
  ptrdiff_t outer, inner;
} plane;

static plane transposed(plane p) { return (plane){p.data, p.inner, p.outer}; }

/* Inlined for each size, so that an element is one move. */
static inline __attribute__((always_inline)) void copy_tiles(plane to, plane from, ptrdiff_t height,
                                                             ptrdiff_t width, size_t size) {
  for (ptrdiff_t top = 0; top < height; top += TILE) {
    ptrdiff_t bottom = QV_MIN(top + TILE, height);
    for (ptrdiff_t left = 0; left < width; left += TILE) {
      ptrdiff_t right = QV_MIN(left + TILE, width);
      for (ptrdiff_t i = top; i < bottom; i++)
        for (ptrdiff_t j = left; j < right; j++)
          memcpy(to.data + i * to.outer + j * to.inner, from.data + i * from.outer + j * from.inner,
                 size);
    }
  }
}

static void copy_plane(plane to, plane from, ptrdiff_t height, ptrdiff_t width, size_t size) {
  if (to.inner == (ptrdiff_t)size && from.inner == to.inner && width >= TILE) {
    for (ptrdiff_t i = 0; i < height; i++)
      memcpy(to.data + i * to.outer, from.data + i * from.outer, (size_t)width * size);
    return;
  }
  /* The writes are the ones to keep adjacent: a line that is partly written is read as well. */
  if (height > 1 && llabs(to.outer) < llabs(to.inner)) {
    to = transposed(to);
    from = transposed(from);
    ptrdiff_t rows = height;
    height = width;
    width = rows;
  }
  if (size == 4)
    copy_tiles(to, from, height, width, 4);
  else if (size == 8)
    copy_tiles(to, from, height, width, 8);
  else
    copy_tiles(to, from, height, width, 16);
}

void qv_copy_rows(qv_mapped_view mapped, const qv_batch_shape *batch, qv_packed_rows packed,
                  qv_direction direction) {
  qv_walk starts, row;
  qv_walk_batch(mapped, batch, &starts);
  qv_walk_row(mapped, batch->rank, &row);
  ptrdiff_t size = (ptrdiff_t)qv_dtype_size(mapped.view->dtype);
  size_t longest = starts.extents[starts.rank - 1], width = row.extents[row.rank - 1];
  /* The last axes of the two walks span a plane. */
  for (size_t done = 0, height; done < packed.count; done += height) {
    height = QV_MIN(longest - (packed.first + done) % longest, packed.count - done);
    ptrdiff_t start = qv_walk_offset(&starts, packed.first + done);
    for (size_t column = 0; column < row.count; column += width) {
      plane loose = {(char *)mapped.view->data + (start + qv_walk_offset(&row, column)) * size,
                     starts.strides[starts.rank - 1] * size, row.strides[row.rank - 1] * size};
      plane tight = {packed.data + done * packed.pitch + column * (size_t)size,
                     (ptrdiff_t)packed.pitch, size};
      copy_plane(direction == QV_PACK ? tight : loose, direction == QV_PACK ? loose : tight,
                 (ptrdiff_t)height, (ptrdiff_t)width, (size_t)size);
    }
  }
}

void qv_view_pack(const qv_view *view, void *out_elements) {
  static const qv_batch_shape one_row = {.rows = 1};
  qv_copy_rows((qv_mapped_view){.view = view}, &one_row,
               (qv_packed_rows){.data = out_elements, .count = 1}, QV_PACK);
}
