/* Tensors that are filled, reshaped, transposed or cut out. loops.c builds the linalg ops. */
#include "transforms/stablehlo/tensors.h"

MlirType qv_shape_type(const qv_shape *shape, MlirType element) {
  int64_t extents[QV_MAX_RANK];
  for (int64_t i = 0; i < shape->rank; i++)
    extents[i] =
        shape->sizes[i].value.ptr ? mlirShapedTypeGetDynamicSize() : shape->sizes[i].constant;
  return mlirRankedTensorTypeGet(shape->rank, extents, element, (MlirAttribute){0});
}

qv_shape qv_shape_of(qv_builder builder, MlirValue tensor) {
  qv_shape shape = {.rank = qv_rank(tensor)};
  for (int64_t i = 0; i < shape.rank; i++) shape.sizes[i] = qv_emit_extent(builder, tensor, i);
  return shape;
}

bool qv_shape_is_single(const qv_shape *shape) {
  for (int64_t i = 0; i < shape->rank; i++)
    if (!qv_index_is(shape->sizes[i], 1)) return false;
  return true;
}

MlirValue qv_emit_empty(qv_builder builder, const qv_shape *shape, MlirType element) {
  MlirValue sizes[QV_MAX_RANK];
  size_t count = 0;
  for (int64_t i = 0; i < shape->rank; i++)
    if (shape->sizes[i].value.ptr) sizes[count++] = shape->sizes[i].value;
  return qv_emit(builder, "tensor.empty", qv_shape_type(shape, element), count, sizes);
}

MlirValue qv_emit_fill(qv_builder builder, const qv_shape *shape, MlirValue scalar) {
  MlirType element = mlirValueGetType(scalar);
  if (qv_shape_is_single(shape))
    return qv_emit(builder, "tensor.from_elements", qv_shape_type(shape, element), 1, &scalar);
  return qv_emit_yielding(builder, "linalg.fill", (MlirNamedAttribute){0}, scalar,
                          qv_emit_empty(builder, shape, element));
}

MlirValue qv_emit_uniform(qv_builder builder, MlirValue tensor) {
  MlirOperation op = qv_definition(tensor);
  bool is_uniform = (qv_op_is(op, "linalg.fill") && !qv_is_tensor(qv_operand(op, 0))) ||
                    (qv_op_is(op, "tensor.from_elements") && qv_operand_count(op) == 1);
  if (is_uniform && qv_same_elements(qv_operand(op, 0), tensor)) return qv_operand(op, 0);
  if (qv_static_size(tensor) != 1) return (MlirValue){0};
  return qv_emit_extract(builder, tensor, (qv_index[QV_MAX_RANK]){0});
}

MlirValue qv_emit_boxed(qv_builder builder, MlirValue scalar) {
  return qv_emit_fill(builder, &(qv_shape){0}, scalar);
}

/* Groups the axes of `fine` so that each group is as long as an axis of `coarse`. Null if they
 * cannot be. */
static MlirAttribute groups_of(MlirContext context, const qv_shape *fine, const qv_shape *coarse) {
  MlirAttribute groups[QV_MAX_RANK];
  int64_t next = 0;
  for (int64_t group = 0; group < coarse->rank; group++) {
    MlirAttribute members[QV_MAX_RANK];
    int64_t count = 0;
    int64_t length = 1;
    bool is_last = group + 1 == coarse->rank;
    while (next < fine->rank && (!count || is_last || length < coarse->sizes[group].constant)) {
      length *= fine->sizes[next].constant;
      members[count++] = qv_integer_attribute(context, next++);
    }
    if (!count || length != coarse->sizes[group].constant) return (MlirAttribute){0};
    groups[group] = mlirArrayAttrGet(context, count, members);
  }
  return mlirArrayAttrGet(context, coarse->rank, groups);
}

/* Null unless one collapse_shape or expand_shape does it. */
static MlirValue emit_regrouped(qv_builder builder, MlirValue tensor, const qv_shape *to) {
  MlirContext context = mlirLocationGetContext(builder.location);
  MlirType type = qv_shape_type(to, qv_element_type(tensor));
  if (mlirTypeEqual(type, mlirValueGetType(tensor))) return tensor;
  qv_shape from = qv_shape_of(builder, tensor);
  bool expands = to->rank > from.rank;
  MlirAttribute groups = expands ? groups_of(context, to, &from) : groups_of(context, &from, to);
  if (!groups.ptr) return (MlirValue){0};
  int64_t extents[QV_MAX_RANK];
  for (int64_t i = 0; i < to->rank; i++) extents[i] = to->sizes[i].constant;
  MlirNamedAttribute attributes[] = {
      qv_named("reassociation", groups),
      qv_named("static_output_shape", mlirDenseI64ArrayGet(context, to->rank, extents))};
  return qv_result(
      qv_build(builder.cursor,
               (qv_op_parts){expands ? "tensor.expand_shape" : "tensor.collapse_shape",
                             builder.location, &tensor, 1, attributes, expands ? 2 : 1, &type, 1}));
}

MlirValue qv_emit_reshape(qv_builder builder, MlirValue tensor, const qv_shape *shape) {
  if (!qv_static_size(tensor)) return qv_emit_empty(builder, shape, qv_element_type(tensor));
  MlirValue scalar = qv_emit_uniform(builder, tensor);
  if (scalar.ptr) return qv_emit_fill(builder, shape, scalar);
  MlirValue result = emit_regrouped(builder, tensor, shape);
  if (result.ptr) return result;
  qv_shape flat = {0};
  qv_shape_add(&flat, qv_static_size(tensor));
  return emit_regrouped(builder, emit_regrouped(builder, tensor, &flat), shape);
}

MlirValue qv_emit_transpose(qv_builder builder, MlirValue tensor, const qv_list *order) {
  qv_shape shape = {.rank = order->count};
  bool moves = false;
  int64_t last = -1;
  for (int64_t i = 0; i < order->count; i++) {
    shape.sizes[i] = qv_emit_extent(builder, tensor, order->at[i]);
    if (qv_index_is(shape.sizes[i], 1)) continue;
    moves = moves || order->at[i] < last;
    last = order->at[i];
  }
  if (!moves && qv_static_size(tensor) >= 0) return qv_emit_reshape(builder, tensor, &shape);
  MlirContext context = mlirLocationGetContext(builder.location);
  return qv_emit_yielding(
      builder, "linalg.transpose",
      qv_named("permutation", mlirDenseI64ArrayGet(context, shape.rank, order->at)), tensor,
      qv_emit_empty(builder, &shape, qv_element_type(tensor)));
}

MlirValue qv_emit_window(qv_builder builder, MlirValue tensor, const qv_window_axis *window,
                         const qv_shape *shape) {
  MlirType element = qv_element_type(tensor);
  qv_shape whole = {.rank = qv_rank(tensor)};
  qv_index starts[QV_MAX_RANK];
  int64_t long_axes = 0;
  for (int64_t i = 0; i < whole.rank; i++) {
    if (qv_index_is(window[i].size, 0)) return qv_emit_empty(builder, shape, element);
    whole.sizes[i] = window[i].size;
    starts[i] = window[i].offset;
    long_axes += !qv_index_is(window[i].size, 1);
  }
  if (!long_axes) return qv_emit_fill(builder, shape, qv_emit_extract(builder, tensor, starts));
  /* If a slice drops only some of its axes of size 1, MLIR cannot always tell which. */
  if (shape->rank == long_axes)
    return qv_emit_extract_slice(builder, qv_shape_type(shape, element), tensor, window);
  return qv_emit_reshape(
      builder, qv_emit_extract_slice(builder, qv_shape_type(&whole, element), tensor, window),
      shape);
}
