/* Checks a call's arrays against the function's types. */
#include "call/frame.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

bool qv_view_is_dense(const qv_view *view) {
  uint64_t stride = 1;
  bool dense = true;
  for (size_t i = view->rank; i--;) {
    if (!view->shape[i]) return true;
    dense = dense && (view->shape[i] == 1 || (uint64_t)view->strides[i] == stride);
    stride *= (uint64_t)view->shape[i];
  }
  return dense;
}

size_t qv_view_bytes(const qv_view *view) {
  size_t bytes = qv_dtype_size(view->dtype);
  for (size_t i = 0; i < view->rank; i++) bytes *= (size_t)view->shape[i];
  return bytes;
}

bool qv_same_shape(const qv_view *a, const qv_view *b) {
  return a->rank == b->rank && memcmp(a->shape, b->shape, a->rank * sizeof *a->shape) == 0;
}

static qv_shape_text format_shape(const qv_view *view, bool is_type) {
  enum { ROOM_FOR_AN_EXTENT = 32 };
  qv_shape_text shape;
  char *end = shape.text + sizeof shape.text;
  char *at = stpcpy(stpcpy(shape.text, qv_dtype_name(view->dtype)), "[");
  size_t axis = 0;
  for (; axis < view->rank && end - at > ROOM_FOR_AN_EXTENT; axis++) {
    if (axis) at = stpcpy(at, ", ");
    if (is_type && view->shape[axis] < 0)
      at = stpcpy(at, "?");
    else
      at += snprintf(at, (size_t)(end - at), "%" PRId64, view->shape[axis]);
  }
  stpcpy(at, axis < view->rank ? ", ...]" : "]");
  return shape;
}

qv_shape_text qv_shape_format(const qv_view *view) { return format_shape(view, false); }

static bool has_type(const qv_view *view, const qv_shape *type) {
  if (view->dtype != type->dtype || view->rank != type->rank) return false;
  for (size_t i = 0; i < view->rank; i++)
    if (view->shape[i] < 0 || (type->shape[i] >= 0 && view->shape[i] != type->shape[i]))
      return false;
  return true;
}

static bool size_overflows(const qv_view *view) {
  int64_t bytes = (int64_t)qv_dtype_size(view->dtype);
  for (size_t i = 0; i < view->rank; i++)
    if (view->shape[i] && __builtin_mul_overflow(bytes, view->shape[i], &bytes)) return true;
  return false;
}

static size_t alignment_of(qv_dtype dtype) {
  bool is_complex = dtype == QV_DTYPE_COMPLEX128 || dtype == QV_DTYPE_COMPLEX64;
  return qv_dtype_size(dtype) / (is_complex ? 2 : 1);
}

/* Messages count arguments and results from 1. */
static qv_status check_array(const char *role, size_t index, const char *name, const qv_view *view,
                             const qv_shape *type) {
  size_t number = index + 1;
  QV_REQUIRE(qv_dtype_name(view->dtype) && view->rank <= QV_VIEW_MAX_RANK,
             "%s %zu of '%s' has no valid type or rank", role, number, name);
  QV_REQUIRE(has_type(view, type), "%s %zu of '%s' must be %s, but is %s", role, number, name,
             format_shape(type, true).text, qv_shape_format(view).text);
  QV_REQUIRE(!size_overflows(view), "%s %zu of '%s' is %s, which no memory holds", role, number,
             name, qv_shape_format(view).text);
  QV_REQUIRE(qv_view_is_dense(view), "%s %zu of '%s' must be dense and in row-major order", role,
             number, name);
  QV_REQUIRE(view->data || !qv_view_bytes(view), "%s %zu of '%s' has no data", role, number, name);
  QV_REQUIRE(!((uintptr_t)view->data & (alignment_of(view->dtype) - 1)),
             "%s %zu of '%s' must be aligned to %zu bytes", role, number, name,
             alignment_of(view->dtype));
  return QV_OK;
}

static bool overlap(const qv_view *a, const qv_view *b) {
  uintptr_t a_end = (uintptr_t)a->data + qv_view_bytes(a);
  uintptr_t b_end = (uintptr_t)b->data + qv_view_bytes(b);
  uintptr_t start =
      (uintptr_t)a->data > (uintptr_t)b->data ? (uintptr_t)a->data : (uintptr_t)b->data;
  return start < a_end && start < b_end;
}

/* The code is compiled on the promise that they are apart. */
static qv_status check_apart(const char *name, const qv_call *call, size_t index) {
  const qv_view *result = &call->results[index];
  for (size_t i = 0; i < call->argument_count; i++)
    QV_REQUIRE(!overlap(result, &call->arguments[i]), "result %zu of '%s' overlaps argument %zu",
               index + 1, name, i + 1);
  for (size_t i = 0; i < index; i++)
    QV_REQUIRE(!call->results[i].data || !overlap(result, &call->results[i]),
               "result %zu of '%s' overlaps result %zu", index + 1, name, i + 1);
  return QV_OK;
}

static qv_status check_arrays(const qv_image *image, const qv_call *call) {
  const char *name = image->name;
  QV_REQUIRE(call->argument_count == image->argument_count,
             "'%s' takes %zu argument%s, but got %zu", name, image->argument_count,
             image->argument_count == 1 ? "" : "s", call->argument_count);
  QV_REQUIRE(call->result_count == image->result_count,
             "'%s' has %zu result%s, but the call takes %zu", name, image->result_count,
             image->result_count == 1 ? "" : "s", call->result_count);
  QV_REQUIRE(call->arguments || !call->argument_count, "the arguments of '%s' are NULL", name);
  QV_REQUIRE(call->results || !call->result_count, "the results of '%s' are NULL", name);
  for (size_t i = 0; i < call->argument_count; i++)
    QV_TRY(check_array("argument", i, name, &call->arguments[i], &image->arguments[i]));
  for (size_t i = 0; i < call->result_count; i++) {
    if (!call->results[i].data) continue;
    QV_TRY(check_array("result", i, name, &call->results[i], &image->results[i]));
    QV_TRY(check_apart(name, call, i));
  }
  return QV_OK;
}

qv_status qv_check_call(const qv_function *function, const qv_call *call) {
  return qv_status_locate(check_arrays(function->image, call), function->image->location, -1);
}

qv_status qv_check_result(const qv_function *function, size_t index, const qv_view *computed) {
  const qv_view *given = &function->call->results[index];
  QV_REQUIRE(has_type(computed, &function->image->results[index]),
             "result %zu of '%s' came out as %s, and not as %s", index + 1, function->image->name,
             qv_shape_format(computed).text,
             format_shape(&function->image->results[index], true).text);
  QV_REQUIRE(!given->data || qv_same_shape(given, computed),
             "result %zu of '%s' came out as %s, but its buffer is %s", index + 1,
             function->image->name, qv_shape_format(computed).text, qv_shape_format(given).text);
  return QV_OK;
}
