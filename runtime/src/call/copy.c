/* Copies between views, by the longest runs that are contiguous in both. */
#include "call/frame.h"

#include <stdlib.h>
#include <string.h>

/* Steps count bytes. */
typedef struct axis {
  int64_t extent, from_step, to_step;
} axis;

/* Lists the axes innermost first, by the destination's order, and joins those that nest in both. */
static size_t list_axes(const qv_view *from, const qv_view *to, int64_t size, axis *axes) {
  size_t count = 0;
  for (size_t i = from->rank; i--;) {
    if (from->shape[i] == 1) continue;
    axis next = {from->shape[i], from->strides[i] * size, to->strides[i] * size};
    size_t at = count++;
    for (; at && llabs(axes[at - 1].to_step) > llabs(next.to_step); at--) axes[at] = axes[at - 1];
    axes[at] = next;
  }
  if (!count) axes[count++] = (axis){1, size, size};
  size_t last = 0;
  for (size_t i = 1; i < count; i++) {
    if (axes[i].from_step == axes[last].from_step * axes[last].extent &&
        axes[i].to_step == axes[last].to_step * axes[last].extent)
      axes[last].extent *= axes[i].extent;
    else
      axes[++last] = axes[i];
  }
  return last + 1;
}

/* Inlined with a constant size, so that an element is one move. */
__attribute__((always_inline)) static inline void copy_elements(const char *from, char *to,
                                                                axis along, size_t size) {
  for (int64_t i = 0; i < along.extent; i++)
    memmove(to + (i * along.to_step), from + (i * along.from_step), size);
}

static void copy_run(const char *from, char *to, axis along, int64_t size) {
  if (along.from_step == size && along.to_step == size)
    memmove(to, from, (size_t)(along.extent * size));
  else if (size == 16)
    copy_elements(from, to, along, 16);
  else if (size == 8)
    copy_elements(from, to, along, 8);
  else if (size == 4)
    copy_elements(from, to, along, 4);
  else if (size == 2)
    copy_elements(from, to, along, 2);
  else
    copy_elements(from, to, along, 1);
}

void qv_copy(const qv_view *from, const qv_view *to) {
  if (!qv_view_bytes(from)) return;
  int64_t size = (int64_t)qv_dtype_size(from->dtype);
  axis axes[QV_VIEW_MAX_RANK];
  size_t count = list_axes(from, to, size, axes);
  int64_t at[QV_VIEW_MAX_RANK];
  memset(at, 0, count * sizeof *at);
  int64_t from_offset = 0;
  int64_t to_offset = 0;
  for (;;) {
    copy_run((const char *)from->data + from_offset, (char *)to->data + to_offset, axes[0], size);
    size_t i = 1;
    for (; i < count && ++at[i] == axes[i].extent; i++) {
      at[i] = 0;
      from_offset -= (axes[i].extent - 1) * axes[i].from_step;
      to_offset -= (axes[i].extent - 1) * axes[i].to_step;
    }
    if (i == count) return;
    from_offset += axes[i].from_step;
    to_offset += axes[i].to_step;
  }
}
