/* The ops that make a tensor, or lay out all of one anew. */
#include "transforms/stablehlo/rules.h"

#include <inttypes.h>

bool qv_lower_constant(qv_builder builder, MlirOperation op, MlirValue *out_results) {
  MlirAttribute value = qv_attribute(op, "value");
  if (value.ptr && mlirAttributeIsADenseElements(value)) value = qv_signless_elements(value);
  if (!value.ptr || !mlirAttributeIsADenseElements(value) ||
      !mlirTypeEqual(mlirAttributeGetType(value), mlirValueGetType(qv_result(op))))
    return qv_reject(op, "needs a dense 'value' of its result's type");
  qv_shape shape = qv_shape_of(builder, qv_result(op));
  MlirType type = qv_element_type(qv_result(op));
  if (!qv_static_size(qv_result(op))) {
    *out_results = qv_emit_empty(builder, &shape, type);
  } else if (mlirDenseElementsAttrIsSplat(value)) {
    value = mlirDenseElementsAttrGetSplatValue(value);
    *out_results = qv_emit_fill(builder, &shape,
                                mlirTypeIsAComplex(type) ? qv_complex_constant(builder, type, value)
                                                         : qv_emit_constant(builder, value));
  } else {
    *out_results = qv_emit_constant(builder, value);
  }
  return true;
}

/* The result's shape. Its dynamic extents come from the op's operand of that number. */
static bool read_shape(qv_builder builder, MlirOperation op, size_t operand, qv_shape *out_shape) {
  MlirValue result = qv_result(op);
  *out_shape = (qv_shape){.rank = qv_rank(result)};
  if (operand == qv_operand_count(op)) {
    if (qv_static_size(result) < 0) return qv_reject(op, "needs a result of static shape");
    *out_shape = qv_shape_of(builder, result);
    return true;
  }
  MlirValue sizes = qv_operand(op, operand);
  qv_kind kind = qv_kind_of_operand(op, operand);
  if (qv_rank(sizes) != 1 || qv_extent(sizes, 0) != qv_rank(result) || !qv_is_integer_kind(kind))
    return qv_reject(op, "needs a shape of %" PRId64 " integers", qv_rank(result));
  for (int64_t axis = 0; axis < out_shape->rank; axis++)
    out_shape->sizes[axis] =
        qv_extent(result, axis) >= 0
            ? (qv_index){.constant = qv_extent(result, axis)}
            : qv_clamped_index(builder,
                               qv_emit_extract(builder, sizes, &(qv_index){.constant = axis}), kind,
                               (qv_index){.constant = INT64_MAX});
  return true;
}

bool qv_lower_iota(qv_builder builder, MlirOperation op, MlirValue *out_results) {
  MlirValue result = qv_result(op);
  qv_shape shape;
  int64_t axis = 0;
  if (!qv_read_axis(op, "iota_dimension", result, &axis) || !read_shape(builder, op, 0, &shape))
    return false;
  if (qv_extent(result, axis) == 1) {
    *out_results =
        qv_emit_fill(builder, &shape, qv_emit_number(builder, qv_element_type(result), 0));
    return true;
  }
  qv_index point[QV_MAX_RANK];
  qv_open_points(&builder, &shape, 1, &result, point);
  MlirValue count =
      qv_cast(builder, "arith.index_cast", point[axis].value, qv_integer_type(builder, 64));
  *out_results =
      qv_convert(builder, count, QV_SIGNED, qv_element_type(result), qv_kind_of_result(op));
  qv_close_loops(&builder, 1, out_results);
  return true;
}

bool qv_lower_reshape(qv_builder builder, MlirOperation op, MlirValue *out_results) {
  if (qv_static_size(qv_operand(op, 0)) != qv_static_size(qv_result(op)))
    return qv_reject(op, "must keep the number of elements");
  qv_shape shape = qv_shape_of(builder, qv_result(op));
  *out_results = qv_emit_reshape(builder, qv_operand(op, 0), &shape);
  return true;
}

/* Element by element, and with each coordinate kept inside the operand, since nothing proves that
 * both shapes have the same size. */
bool qv_lower_dynamic_reshape(qv_builder builder, MlirOperation op, MlirValue *out_results) {
  MlirValue tensor = qv_operand(op, 0);
  qv_shape to;
  if (!read_shape(builder, op, 1, &to)) return false;
  qv_shape from = qv_shape_of(builder, tensor);
  qv_index point[QV_MAX_RANK];
  qv_open_points(&builder, &to, 1, &tensor, point);
  MlirValue position = qv_emit_index(builder, (qv_index){0});
  for (int64_t axis = 0; axis < to.rank; axis++)
    position =
        qv_add(builder, qv_multiply(builder, position, qv_emit_index(builder, to.sizes[axis])),
               point[axis].value);
  for (int64_t axis = from.rank; axis-- > 0;) {
    MlirValue extent =
        qv_emit_binary(builder, "arith.maxui", qv_emit_index(builder, from.sizes[axis]),
                       qv_like(builder, position, 1));
    point[axis] = (qv_index){.value = qv_emit_binary(builder, "arith.remui", position, extent)};
    position = qv_emit_binary(builder, "arith.divui", position, extent);
  }
  *out_results = qv_emit_extract(builder, tensor, point);
  qv_close_loops(&builder, 1, out_results);
  return true;
}

/* A dynamic extent may turn out to be 1, and is then stretched. */
static MlirValue emit_dynamic_broadcast(qv_builder builder, MlirValue tensor, const qv_list *axes,
                                        const qv_shape *shape) {
  qv_shape from = qv_shape_of(builder, tensor);
  qv_index point[QV_MAX_RANK];
  qv_index at[QV_MAX_RANK];
  qv_open_points(&builder, shape, 1, &tensor, point);
  for (int64_t i = 0; i < axes->count; i++) {
    MlirValue index = point[axes->at[i]].value;
    MlirValue is_inside = qv_emit_compare(builder, QV_ULT, point[axes->at[i]], from.sizes[i]);
    at[i] = (qv_index){.value = qv_select(builder, is_inside, index, qv_like(builder, index, 0))};
  }
  MlirValue result = qv_emit_extract(builder, tensor, at);
  qv_close_loops(&builder, 1, &result);
  return result;
}

/* linalg.broadcast only adds axes, so the operand first loses its axes of size 1, and has the
 * others put in order. */
static MlirValue emit_broadcast(qv_builder builder, MlirValue tensor, const qv_list *axes,
                                const qv_shape *shape) {
  qv_list order = {0};
  qv_list added = {0};
  qv_shape kept = {0};
  bool grows = false;
  for (int64_t axis = 0; axis < shape->rank; axis++) {
    int64_t source = qv_list_find(axes, axis);
    if (source >= 0) qv_list_add(&order, source);
    if (source >= 0 && qv_extent(tensor, source) != 1) {
      qv_shape_add(&kept, qv_extent(tensor, source));
    } else {
      qv_list_add(&added, axis);
      grows = grows || !qv_index_is(shape->sizes[axis], 1);
    }
  }
  tensor =
      qv_emit_reshape(builder, qv_emit_transpose(builder, tensor, &order), grows ? &kept : shape);
  if (!grows) return tensor;
  MlirContext context = mlirLocationGetContext(builder.location);
  return qv_emit_yielding(
      builder, "linalg.broadcast",
      qv_named("dimensions", mlirDenseI64ArrayGet(context, added.count, added.at)), tensor,
      qv_emit_empty(builder, shape, qv_element_type(tensor)));
}

bool qv_lower_broadcast(qv_builder builder, MlirOperation op, MlirValue *out_results) {
  MlirValue tensor = qv_operand(op, 0);
  qv_list axes;
  qv_shape shape;
  if (!qv_read_list(op, "broadcast_dimensions", qv_rank(tensor), &axes) ||
      !qv_check_axes(op, &axes, qv_rank(qv_result(op)), false) ||
      !read_shape(builder, op, 1, &shape))
    return false;
  bool is_static = qv_static_size(tensor) >= 0;
  for (int64_t i = 0; i < axes.count; i++) {
    int64_t extent = qv_extent(qv_result(op), axes.at[i]);
    if (qv_extent(tensor, i) == 1) continue;
    if (!qv_may_be_equal(qv_extent(tensor, i), extent))
      return qv_reject(op, "cannot stretch axis %" PRId64 ", whose extent is not 1", i);
    is_static = is_static && extent >= 0;
  }
  MlirValue scalar = qv_emit_uniform(builder, tensor);
  if (scalar.ptr)
    *out_results = qv_emit_fill(builder, &shape, scalar);
  else
    *out_results =
        (is_static ? emit_broadcast : emit_dynamic_broadcast)(builder, tensor, &axes, &shape);
  return true;
}

bool qv_lower_transpose(qv_builder builder, MlirOperation op, MlirValue *out_results) {
  MlirValue tensor = qv_operand(op, 0);
  qv_list order;
  if (!qv_read_list(op, "permutation", qv_rank(tensor), &order) ||
      !qv_check_axes(op, &order, order.count, false))
    return false;
  *out_results = qv_emit_transpose(builder, tensor, &order);
  return true;
}

bool qv_lower_reverse(qv_builder builder, MlirOperation op, MlirValue *out_results) {
  MlirValue tensor = qv_operand(op, 0);
  qv_list axes;
  if (!qv_read_list(op, "dimensions", QV_ANY_COUNT, &axes) ||
      !qv_check_axes(op, &axes, qv_rank(tensor), false))
    return false;
  qv_shape shape = qv_shape_of(builder, tensor);
  qv_index point[QV_MAX_RANK];
  qv_open_points(&builder, &shape, 1, &tensor, point);
  for (int64_t i = 0; i < axes.count; i++) {
    qv_index last = qv_emit_sum(builder, shape.sizes[axes.at[i]], (qv_index){.constant = -1});
    qv_index *index = &point[axes.at[i]];
    index->value = qv_subtract(builder, qv_emit_index(builder, last), index->value);
  }
  *out_results = qv_emit_extract(builder, tensor, point);
  qv_close_loops(&builder, 1, out_results);
  return true;
}

static MlirValue as_bits(qv_builder builder, MlirValue x) {
  MlirType type = qv_integer_type(builder, qv_width_of(mlirValueGetType(x)));
  return qv_cast(builder, "arith.bitcast", x, type);
}

/* The bits of the result's element at `point`. Where the widths differ, the narrower type has one
 * more axis, which runs from the least significant part. */
static MlirValue emit_bits(qv_builder builder, MlirValue tensor, qv_index *point, unsigned width) {
  unsigned from = qv_width_of(qv_element_type(tensor));
  size_t parts_axis = (size_t)qv_rank(tensor) - (from < width);
  MlirType type = qv_integer_type(builder, width);
  if (from >= width) {
    MlirValue bits = as_bits(builder, qv_emit_extract(builder, tensor, point));
    if (from == width) return bits;
    MlirValue shift =
        qv_cast(builder, "arith.index_cast",
                qv_emit_product(builder, point[parts_axis], width).value, mlirValueGetType(bits));
    return qv_cast(builder, "arith.trunci", qv_emit_binary(builder, "arith.shrui", bits, shift),
                   type);
  }
  MlirValue bits = qv_emit_number(builder, type, 0);
  for (unsigned shift = 0; shift < width; shift += from) {
    point[parts_axis] = (qv_index){.constant = shift / from};
    MlirValue part = as_bits(builder, qv_emit_extract(builder, tensor, point));
    part = qv_cast(builder, "arith.extui", part, type);
    bits = qv_or(builder, bits,
                 qv_emit_binary(builder, "arith.shli", part, qv_like(builder, part, shift)));
  }
  return bits;
}

bool qv_lower_bitcast(qv_builder builder, MlirOperation op, MlirValue *out_results) {
  MlirValue tensor = qv_operand(op, 0);
  MlirValue result = qv_result(op);
  *out_results = tensor;
  if (qv_same_elements(tensor, result)) return true;
  if (qv_kind_of_operand(op, 0) == QV_COMPLEX || qv_kind_of_result(op) == QV_COMPLEX)
    return qv_reject(op, "is not supported on complex numbers");
  unsigned from = qv_width_of(qv_element_type(tensor));
  unsigned to = qv_width_of(qv_element_type(result));
  qv_shape shape = qv_shape_of(builder, tensor);
  if (from > to && (from % to || shape.rank == QV_MAX_RANK))
    return qv_reject(op, "cannot split %u bits into parts of %u", from, to);
  if (from > to) qv_shape_add(&shape, from / to);
  if (from < to &&
      (to % from || !shape.rank || !qv_index_is(shape.sizes[shape.rank - 1], to / from)))
    return qv_reject(op, "needs a last axis that holds %u bits", to);
  if (from < to) shape.rank--;
  qv_index point[QV_MAX_RANK] = {0};
  bool is_single = qv_shape_is_single(&shape);
  if (!is_single) qv_open_points(&builder, &shape, 1, &result, point);
  *out_results = qv_cast(builder, "arith.bitcast", emit_bits(builder, tensor, point, to),
                         qv_element_type(result));
  if (is_single)
    *out_results = qv_emit_fill(builder, &shape, *out_results);
  else
    qv_close_loops(&builder, 1, out_results);
  return true;
}

bool qv_lower_dimension_size(qv_builder builder, MlirOperation op, MlirValue *out_results) {
  int64_t axis = 0;
  if (!qv_read_axis(op, "dimension", qv_operand(op, 0), &axis)) return false;
  MlirValue extent = qv_emit_index(builder, qv_emit_extent(builder, qv_operand(op, 0), axis));
  *out_results = qv_cast(builder, "arith.index_cast", extent, qv_integer_type(builder, 32));
  return true;
}
