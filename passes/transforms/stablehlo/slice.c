/* The ops that read or write a window of a tensor. */
#include "transforms/stablehlo/rules.h"

#include <inttypes.h>

static qv_window_axis fixed_axis(int64_t offset, int64_t size, int64_t stride) {
  return (qv_window_axis){{.constant = offset}, {.constant = size}, {.constant = stride}};
}

static MlirValue emit_cut(qv_builder builder, MlirValue tensor, const qv_window_axis *window) {
  qv_shape shape = {.rank = qv_rank(tensor)};
  for (int64_t i = 0; i < shape.rank; i++) shape.sizes[i] = window[i].size;
  return qv_emit_window(builder, tensor, window, &shape);
}

static MlirValue emit_paste(qv_builder builder, MlirValue part, MlirValue tensor,
                            const qv_window_axis *window) {
  if (!qv_static_size(part)) return tensor;
  if (qv_static_size(part) != 1) return qv_emit_insert_slice(builder, part, tensor, window);
  qv_index at[QV_MAX_RANK];
  for (int64_t i = 0; i < qv_rank(tensor); i++) at[i] = window[i].offset;
  return qv_emit_insert(builder, qv_emit_uniform(builder, part), tensor, at);
}

bool qv_lower_slice(qv_builder builder, MlirOperation op, MlirValue *out_results) {
  MlirValue tensor = qv_operand(op, 0);
  int64_t rank = qv_rank(tensor);
  qv_list starts;
  qv_list limits;
  qv_list strides;
  if (!qv_read_list(op, "start_indices", rank, &starts) ||
      !qv_read_list(op, "limit_indices", rank, &limits) ||
      !qv_read_factors(op, "strides", rank, &strides))
    return false;
  qv_window_axis window[QV_MAX_RANK];
  for (int64_t i = 0; i < rank; i++) {
    if (starts.at[i] < 0 || starts.at[i] > limits.at[i] || limits.at[i] > qv_extent(tensor, i))
      return qv_reject(op, "needs 0 <= start <= limit <= extent on axis %" PRId64, i);
    int64_t size = qv_window_count(limits.at[i] - starts.at[i], 1, strides.at[i], 1);
    window[i] = fixed_axis(starts.at[i], size, size > 1 ? strides.at[i] : 1);
  }
  *out_results = emit_cut(builder, tensor, window);
  return true;
}

/* The window of that shape in the first operand, whose starts are the operands from `first` on.
 * They are moved so that it fits. */
static bool read_window(qv_builder builder, MlirOperation op, size_t first, const qv_shape *shape,
                        qv_window_axis *out_window) {
  MlirValue tensor = qv_operand(op, 0);
  if (qv_operand_count(op) != first + (size_t)qv_rank(tensor) || shape->rank != qv_rank(tensor))
    return qv_reject(op, "needs a start and a size for each axis");
  for (int64_t axis = 0; axis < shape->rank; axis++) {
    size_t number = first + (size_t)axis;
    qv_kind kind = qv_kind_of_operand(op, number);
    qv_index size = shape->sizes[axis];
    if (qv_rank(qv_operand(op, number)) || !qv_is_integer_kind(kind))
      return qv_reject(op, "needs starts that are integer tensors of rank 0");
    if (size.constant < 0 ||
        (qv_extent(tensor, axis) >= 0 && size.constant > qv_extent(tensor, axis)))
      return qv_reject(op, "has a window that does not fit axis %" PRId64, axis);
    MlirValue extent = qv_emit_index(builder, qv_emit_extent(builder, tensor, axis));
    qv_index last = {.value = qv_subtract(builder, extent, qv_emit_index(builder, size))};
    MlirValue start = qv_emit_uniform(builder, qv_operand(op, number));
    out_window[axis] =
        (qv_window_axis){qv_clamped_index(builder, start, kind, last), size, {.constant = 1}};
  }
  return true;
}

bool qv_lower_dynamic_slice(qv_builder builder, MlirOperation op, MlirValue *out_results) {
  qv_list sizes;
  if (!qv_operand_count(op)) return qv_reject(op, "needs a tensor");
  if (!qv_read_list(op, "slice_sizes", qv_rank(qv_operand(op, 0)), &sizes)) return false;
  qv_shape shape = {0};
  for (int64_t i = 0; i < sizes.count; i++) qv_shape_add(&shape, sizes.at[i]);
  qv_window_axis window[QV_MAX_RANK];
  if (!read_window(builder, op, 1, &shape, window)) return false;
  *out_results = qv_emit_window(builder, qv_operand(op, 0), window, &shape);
  return true;
}

bool qv_lower_update_slice(qv_builder builder, MlirOperation op, MlirValue *out_results) {
  if (qv_operand_count(op) < 2 || !qv_same_elements(qv_operand(op, 0), qv_operand(op, 1)))
    return qv_reject(op, "needs a tensor and an update of one element type");
  qv_shape shape = qv_shape_of(builder, qv_operand(op, 1));
  qv_window_axis window[QV_MAX_RANK];
  if (!read_window(builder, op, 2, &shape, window)) return false;
  *out_results = emit_paste(builder, qv_operand(op, 1), qv_operand(op, 0), window);
  return true;
}

static qv_index sum_of(qv_builder builder, qv_index a, qv_index b) {
  if (a.value.ptr || b.value.ptr) return qv_emit_sum(builder, a, b);
  return (qv_index){.constant = a.constant + b.constant};
}

static bool read_joined_shape(qv_builder builder, MlirOperation op, int64_t axis,
                              qv_shape *out_shape) {
  MlirValue first = qv_operand(op, 0);
  *out_shape = qv_shape_of(builder, first);
  for (size_t i = 1; i < qv_operand_count(op); i++) {
    MlirValue part = qv_operand(op, i);
    bool fits = qv_rank(part) == out_shape->rank && qv_same_elements(part, first);
    for (int64_t j = 0; fits && j < out_shape->rank; j++)
      fits = j == axis || qv_may_be_equal(qv_extent(part, j), qv_extent(first, j));
    if (!fits) return qv_reject(op, "needs operands that differ only along 'dimension'");
    qv_index *length = &out_shape->sizes[axis];
    if (length->constant > QV_MAX_NUMBER || qv_extent(part, axis) > QV_MAX_NUMBER)
      return qv_reject(op, "gives too large a tensor");
    *length = sum_of(builder, *length, qv_emit_extent(builder, part, axis));
  }
  return true;
}

/* As jnp.array([a, b, c]) is. Null unless each operand has one element. */
static MlirValue emit_listed(qv_builder builder, MlirOperation op, const qv_shape *shape) {
  size_t count = qv_operand_count(op);
  for (size_t i = 0; i < count; i++)
    if (qv_static_size(qv_operand(op, i)) != 1) return (MlirValue){0};
  MlirValue *elements = qv_allocate(count, sizeof *elements);
  for (size_t i = 0; i < count; i++) elements[i] = qv_emit_uniform(builder, qv_operand(op, i));
  MlirType type = qv_shape_type(shape, qv_element_type(qv_operand(op, 0)));
  MlirValue result = qv_emit(builder, "tensor.from_elements", type, count, elements);
  free(elements);
  return result;
}

bool qv_lower_concatenate(qv_builder builder, MlirOperation op, MlirValue *out_results) {
  int64_t axis = 0;
  qv_shape shape;
  if (!qv_operand_count(op)) return qv_reject(op, "needs a tensor");
  if (!qv_read_axis(op, "dimension", qv_operand(op, 0), &axis) ||
      !read_joined_shape(builder, op, axis, &shape))
    return false;
  *out_results = emit_listed(builder, op, &shape);
  if (out_results->ptr) return true;
  *out_results = qv_emit_empty(builder, &shape, qv_element_type(qv_operand(op, 0)));
  qv_index offset = {0};
  for (size_t i = 0; i < qv_operand_count(op); i++) {
    qv_shape part = qv_shape_of(builder, qv_operand(op, i));
    qv_window_axis window[QV_MAX_RANK];
    for (int64_t j = 0; j < part.rank; j++)
      window[j] =
          (qv_window_axis){j == axis ? offset : (qv_index){0}, part.sizes[j], {.constant = 1}};
    *out_results = emit_paste(builder, qv_operand(op, i), *out_results, window);
    offset = sum_of(builder, offset, part.sizes[axis]);
  }
  return true;
}

int64_t qv_window_count(int64_t extent, int64_t size, int64_t stride, int64_t dilation) {
  if (!extent || (size && size - 1 > (extent - 1) / dilation)) return 0;
  return ((extent - (size ? ((size - 1) * dilation) + 1 : 0)) / stride) + 1;
}

/* How many elements a negative padding removes. */
static int64_t cut_by(int64_t padding, int64_t stride) {
  return padding < 0 ? qv_window_count(-padding, 1, stride, 1) : 0;
}

bool qv_emit_padded(qv_builder builder, MlirOperation op, MlirValue tensor, MlirValue scalar,
                    const qv_padding *padding, MlirValue *out_padded) {
  qv_shape shape = {0};
  qv_window_axis from[QV_MAX_RANK];
  qv_window_axis to[QV_MAX_RANK];
  for (int64_t i = 0; i < qv_rank(tensor); i++) {
    int64_t extent = qv_extent(tensor, i);
    int64_t stride = padding->interior.at[i] + 1;
    if (stride < 1 || extent > QV_MAX_NUMBER / stride)
      return qv_reject(op, "has a negative or too large interior padding on axis %" PRId64, i);
    int64_t length =
        padding->low.at[i] + (extent ? ((extent - 1) * stride) + 1 : 0) + padding->high.at[i];
    if (length < 0) return qv_reject(op, "removes more than all of axis %" PRId64, i);
    qv_shape_add(&shape, length);
    int64_t first = cut_by(padding->low.at[i], stride);
    int64_t size = extent - first - cut_by(padding->high.at[i], stride);
    from[i] = fixed_axis(first, size < 0 ? 0 : size, 1);
    to[i] = fixed_axis(padding->low.at[i] + (first * stride), from[i].size.constant, stride);
  }
  *out_padded = emit_paste(builder, emit_cut(builder, tensor, from),
                           qv_emit_fill(builder, &shape, scalar), to);
  return true;
}

bool qv_lower_pad(qv_builder builder, MlirOperation op, MlirValue *out_results) {
  MlirValue tensor = qv_operand(op, 0);
  MlirValue filler = qv_operand(op, 1);
  if (qv_rank(filler) || !qv_same_elements(filler, tensor))
    return qv_reject(op, "needs a padding value of rank 0, with its operand's element type");
  qv_padding padding;
  return qv_read_list(op, "edge_padding_low", qv_rank(tensor), &padding.low) &&
         qv_read_list(op, "edge_padding_high", qv_rank(tensor), &padding.high) &&
         qv_read_list(op, "interior_padding", qv_rank(tensor), &padding.interior) &&
         qv_emit_padded(builder, op, tensor, qv_emit_uniform(builder, filler), &padding,
                        out_results);
}
