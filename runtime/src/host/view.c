/* Element types, and whether a view describes memory at all. */
#include "base/array.h"
#include "base/error.h"
#include "host/layout.h"

#include <inttypes.h>

static const struct {
  const char *name;
  size_t size;
} dtypes[QV_DTYPE_COUNT] = {
    [QV_DTYPE_FLOAT64] = {"float64", 8},     [QV_DTYPE_FLOAT32] = {"float32", 4},
    [QV_DTYPE_FLOAT16] = {"float16", 2},     [QV_DTYPE_COMPLEX128] = {"complex128", 16},
    [QV_DTYPE_COMPLEX64] = {"complex64", 8}, [QV_DTYPE_BOOL] = {"bool", 1},
    [QV_DTYPE_INT8] = {"int8", 1},           [QV_DTYPE_INT16] = {"int16", 2},
    [QV_DTYPE_INT32] = {"int32", 4},         [QV_DTYPE_INT64] = {"int64", 8},
    [QV_DTYPE_UINT8] = {"uint8", 1},         [QV_DTYPE_UINT16] = {"uint16", 2},
    [QV_DTYPE_UINT32] = {"uint32", 4},       [QV_DTYPE_UINT64] = {"uint64", 8},
};

const char *qv_dtype_name(qv_dtype dtype) {
  return (unsigned)dtype < QV_DTYPE_COUNT ? dtypes[dtype].name : NULL;
}

size_t qv_dtype_size(qv_dtype dtype) {
  return (unsigned)dtype < QV_DTYPE_COUNT ? dtypes[dtype].size : 0;
}

bool qv_view_make_dense(qv_view *view, size_t *out_bytes) {
  if (!view || view->rank > QV_VIEW_MAX_RANK || !qv_dtype_name(view->dtype)) return false;
  int64_t elements = 1, bytes;
  bool empty = false;
  for (size_t i = view->rank; i-- > 0;) {
    view->strides[i] = elements;
    empty = empty || view->shape[i] == 0;
    if (view->shape[i] < 0 ||
        __builtin_mul_overflow(elements, QV_MAX(view->shape[i], 1), &elements))
      return false;
  }
  if (__builtin_mul_overflow(elements, qv_dtype_size(view->dtype), &bytes)) return false;
  if (out_bytes) *out_bytes = empty ? 0 : (size_t)bytes;
  return true;
}

/* Whether the distance from the lowest element to the highest can be counted in bytes. */
static bool is_addressable(const qv_view *view) {
  int64_t reach = 0, step;
  for (size_t i = 0; i < view->rank; i++) {
    if (view->shape[i] < 2) continue;
    int64_t signed_extent = view->strides[i] < 0 ? -view->shape[i] : view->shape[i];
    if (__builtin_mul_overflow(view->strides[i], signed_extent, &step) ||
        __builtin_add_overflow(reach, step, &reach))
      return false;
  }
  return !__builtin_mul_overflow(reach, qv_dtype_size(view->dtype), &reach);
}

qv_status qv_view_check(const qv_view *view, const char *role, size_t index) {
  QV_REQUIRE(view, "%s %zu is NULL", role, index);
  QV_REQUIRE(qv_dtype_name(view->dtype), "%s %zu has the unknown type %d", role, index,
             (int)view->dtype);
  QV_REQUIRE(view->rank <= QV_VIEW_MAX_RANK, "%s %zu has %zu axes, and the most is %d", role, index,
             view->rank, QV_VIEW_MAX_RANK);
  int64_t bytes = (int64_t)qv_dtype_size(view->dtype);
  bool empty = false;
  for (size_t i = 0; i < view->rank; i++) {
    QV_REQUIRE(view->shape[i] >= 0, "axis %zu of %s %zu has the negative extent %" PRId64, i, role,
               index, view->shape[i]);
    empty = empty || view->shape[i] == 0;
    QV_REQUIRE(!__builtin_mul_overflow(bytes, QV_MAX(view->shape[i], 1), &bytes),
               "%s %zu has too many elements", role, index);
  }
  QV_REQUIRE(is_addressable(view), "a stride of %s %zu reaches beyond the address space", role,
             index);
  QV_REQUIRE(empty || view->data, "the data of %s %zu is NULL", role, index);
  return QV_OK;
}

size_t qv_view_element_count(const qv_view *view) {
  size_t count = 1;
  for (size_t i = 0; i < view->rank; i++) count *= (size_t)view->shape[i];
  return count;
}
