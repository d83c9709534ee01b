#include "support/window.h"

qv_index qv_index_of(MlirValue value) {
  qv_index index = {0};
  if (!qv_match_index(value, &index.constant)) index.value = value;
  return index;
}

static bool match_dim(qv_index index, MlirValue *out_tensor, int64_t *out_axis) {
  if (!index.value.ptr) return false;
  MlirOperation dim = qv_definition(index.value);
  if (!qv_op_is(dim, "tensor.dim") && !qv_op_is(dim, "memref.dim")) return false;
  *out_tensor = qv_operand(dim, 0);
  return qv_match_index(qv_operand(dim, 1), out_axis);
}

static bool is_dim_of(qv_index index, MlirValue tensor, int64_t axis) {
  MlirValue source = {0};
  int64_t source_axis = 0;
  return match_dim(index, &source, &source_axis) && qv_same(source, tensor) && source_axis == axis;
}

bool qv_index_equal(qv_index a, qv_index b) {
  if (qv_same(a.value, b.value)) return a.value.ptr || a.constant == b.constant;
  MlirValue tensor = {0};
  int64_t axis = 0;
  return match_dim(a, &tensor, &axis) && is_dim_of(b, tensor, axis);
}

bool qv_match_extent(MlirValue tensor, int64_t axis, qv_index *out_extent) {
  MlirType type = mlirValueGetType(tensor);
  if (!mlirShapedTypeIsDynamicDim(type, axis)) {
    *out_extent = (qv_index){.constant = mlirShapedTypeGetDimSize(type, axis)};
    return true;
  }
  MlirOperation empty = qv_definition(tensor);
  if (!qv_op_is(empty, "tensor.empty") && !qv_op_is(empty, "memref.alloc")) return false;
  size_t operand = 0;
  for (int64_t i = 0; i < axis; i++) operand += mlirShapedTypeIsDynamicDim(type, i);
  *out_extent = qv_index_of(qv_operand(empty, operand));
  return true;
}

bool qv_index_is_extent(qv_index index, MlirValue tensor, int64_t axis) {
  qv_index extent;
  return is_dim_of(index, tensor, axis) ||
         (qv_match_extent(tensor, axis, &extent) && qv_index_equal(index, extent));
}

bool qv_extents_equal(MlirValue a, int64_t a_axis, MlirValue b, int64_t b_axis) {
  qv_index extent;
  return (qv_same(a, b) && a_axis == b_axis) ||
         (qv_match_extent(a, a_axis, &extent) && qv_index_is_extent(extent, b, b_axis)) ||
         (qv_match_extent(b, b_axis, &extent) && qv_index_is_extent(extent, a, a_axis));
}

static size_t tensor_operand(MlirOperation slice) {
  return qv_op_is(slice, "tensor.insert_slice") ? 1 : 0;
}

MlirValue qv_window_tensor(MlirOperation slice) { return qv_operand(slice, tensor_operand(slice)); }

/* Reads one entry of a list whose dynamic entries are the operands from *operand on, and moves
 * *operand past them all. */
static qv_index mixed_entry(MlirOperation slice, const char *name, int64_t axis, size_t *operand) {
  MlirAttribute list = qv_attribute(slice, name);
  qv_index entry = {0};
  for (intptr_t i = 0; i < mlirDenseArrayGetNumElements(list); i++) {
    qv_index index = {.constant = mlirDenseI64ArrayGetElement(list, i)};
    if (mlirShapedTypeIsDynamicSize(index.constant))
      index = qv_index_of(qv_operand(slice, (*operand)++));
    if (i == axis) entry = index;
  }
  return entry;
}

qv_window_axis qv_window_axis_of(MlirOperation slice, int64_t axis) {
  size_t operand = tensor_operand(slice) + 1;
  qv_window_axis window;
  window.offset = mixed_entry(slice, "static_offsets", axis, &operand);
  window.size = mixed_entry(slice, "static_sizes", axis, &operand);
  window.stride = mixed_entry(slice, "static_strides", axis, &operand);
  return window;
}

bool qv_window_is_row(MlirOperation slice, int64_t axis, MlirValue at, MlirValue shape) {
  for (int64_t i = 0; i < mlirShapedTypeGetRank(mlirValueGetType(shape)); i++) {
    qv_window_axis window = qv_window_axis_of(slice, i);
    bool fits = i == axis
                    ? qv_same(window.offset.value, at) && qv_index_is(window.size, 1)
                    : qv_index_is(window.offset, 0) && qv_index_is_extent(window.size, shape, i);
    if (!fits || !qv_index_is(window.stride, 1)) return false;
  }
  return true;
}
