#include "transforms/batch/layout.h"

#include "support/array.h"

qv_dims qv_dims_of(MlirValue value) {
  qv_dims dims = {.rank = qv_rank(value)};
  for (int64_t i = 0; i < dims.rank; i++) dims.extents[i] = qv_extent(value, i);
  return dims;
}

static int64_t extent_of(qv_index size) {
  return size.value.ptr ? mlirShapedTypeGetDynamicSize() : size.constant;
}

qv_dims qv_dims_of_window(const qv_window_axis *window, int64_t rank) {
  qv_dims dims = {.rank = rank};
  for (int64_t i = 0; i < rank; i++) dims.extents[i] = extent_of(window[i].size);
  return dims;
}

qv_dims qv_dims_with(qv_dims dims, int64_t axis, int64_t extent) {
  for (int64_t i = dims.rank++; i > axis; i--) dims.extents[i] = dims.extents[i - 1];
  dims.extents[axis] = extent;
  return dims;
}

qv_dims qv_dims_without(qv_dims dims, int64_t axis) {
  dims.rank--;
  for (int64_t i = axis; i < dims.rank; i++) dims.extents[i] = dims.extents[i + 1];
  return dims;
}

bool qv_dims_equal(const qv_dims *a, const qv_dims *b) {
  return a->rank == b->rank &&
         memcmp(a->extents, b->extents, (size_t)a->rank * sizeof *a->extents) == 0;
}

static MlirType type_of(const qv_dims *dims, MlirType element) {
  return mlirRankedTensorTypeGet(dims->rank, dims->extents, element, mlirAttributeGetNull());
}

/* The finest shape that two others both collapse to, and where each of its axes ends in them. */
typedef struct grouping {
  qv_dims common;
  int64_t ends[2][QV_MAX_RANK];
} grouping;

/* An extent that is dynamic or zero has no factors, so it must meet its like. */
static bool find_groups(const qv_dims *from, const qv_dims *to, grouping *out) {
  const qv_dims *sides[] = {from, to};
  int64_t at[2] = {0}, count = 0;
  for (;; count++) {
    for (int side = 0; side < 2; side++)
      while (at[side] < sides[side]->rank && sides[side]->extents[at[side]] == 1) at[side]++;
    if (at[0] == from->rank || at[1] == to->rank) break;
    int64_t sizes[] = {from->extents[at[0]++], to->extents[at[1]++]};
    while (sizes[0] != sizes[1]) {
      int side = sizes[1] < sizes[0];
      if (sizes[side] <= 0 || at[side] == sides[side]->rank) return false;
      int64_t factor = sides[side]->extents[at[side]++];
      if (factor <= 0 || __builtin_mul_overflow(sizes[side], factor, &sizes[side])) return false;
    }
    out->common.extents[count] = sizes[0];
    for (int side = 0; side < 2; side++) out->ends[side][count] = at[side];
  }
  if (!count && from->rank && to->rank) out->common.extents[count++] = 1;
  for (int side = 0; count && side < 2; side++) out->ends[side][count - 1] = sides[side]->rank;
  out->common.rank = count;
  return at[0] == from->rank && at[1] == to->rank;
}

static bool can_regroup(const qv_dims *from, const qv_dims *to) {
  grouping groups;
  return find_groups(from, to, &groups);
}

int64_t qv_dims_place_axis(const qv_dims *from, int64_t axis, const qv_dims *to) {
  if (qv_dims_equal(from, to)) return axis;
  if (!can_regroup(from, to)) return -1;
  qv_dims before = *from, prefix = *to;
  before.rank = axis;
  for (prefix.rank = 0; prefix.rank <= to->rank; prefix.rank++)
    if (can_regroup(&before, &prefix)) return prefix.rank;
  return -1;
}

bool qv_reads_window(MlirOperation op) {
  return qv_op_is(op, "tensor.extract_slice") || qv_op_is(op, "tensor.extract");
}

bool qv_writes_window(MlirOperation op) {
  return qv_op_is(op, "tensor.insert_slice") || qv_op_is(op, "tensor.insert");
}

void qv_read_window(MlirOperation op, qv_window_axis *out_window) {
  bool is_element = qv_op_is(op, "tensor.extract") || qv_op_is(op, "tensor.insert");
  size_t first = 1 + (size_t)qv_writes_window(op);
  for (int64_t i = 0; i < qv_rank(qv_windowed(op)); i++) {
    out_window[i] = is_element ? (qv_window_axis){qv_index_of(qv_operand(op, first + (size_t)i)),
                                                  {.constant = 1},
                                                  {.constant = 1}}
                               : qv_window_axis_of(op, i);
  }
}

static MlirValue before_fill(MlirValue tensor) {
  MlirOperation fill = qv_definition(tensor);
  return qv_op_is(fill, "linalg.fill") ? qv_operand(fill, 1) : tensor;
}

bool qv_is_extent_of(qv_index index, MlirValue tensor, int64_t axis) {
  return qv_index_is_extent(index, tensor, axis) ||
         qv_index_is_extent(index, before_fill(tensor), axis);
}

bool qv_window_is_whole(const qv_window_axis *window, MlirValue tensor) {
  for (int64_t i = 0; i < qv_rank(tensor); i++) {
    if (!qv_index_is(window[i].offset, 0) || !qv_index_is(window[i].stride, 1) ||
        extent_of(window[i].size) != qv_extent(tensor, i) ||
        !qv_is_extent_of(window[i].size, tensor, i))
      return false;
  }
  return true;
}

static bool keeps_every_element(MlirOperation op) {
  if (qv_reads_window(op) || qv_writes_window(op)) {
    if (!qv_has_spare_axis(qv_windowed(op))) return false;
    qv_window_axis window[QV_MAX_RANK];
    qv_read_window(op, window);
    return qv_window_is_whole(window, qv_windowed(op));
  }
  if (qv_op_is(op, "tensor.reshape"))
    return mlirShapedTypeHasStaticShape(mlirValueGetType(qv_result(op)));
  return qv_op_is(op, "tensor.collapse_shape") || qv_op_is(op, "tensor.expand_shape") ||
         (qv_op_is(op, "tensor.from_elements") && qv_operand_count(op) == 1);
}

MlirValue qv_reshape_source(MlirValue value) {
  MlirOperation op = qv_definition(value);
  if (!keeps_every_element(op) || !qv_has_spare_axis(value) ||
      !qv_has_spare_axis(qv_operand(op, 0)))
    return (MlirValue){0};
  qv_dims from = qv_dims_of(qv_operand(op, 0)), to = qv_dims_of(value);
  return can_regroup(&from, &to) ? qv_operand(op, 0) : (MlirValue){0};
}

qv_index qv_emit_size(qv_builder builder, MlirValue tensor, int64_t axis) {
  qv_index size;
  /* A constant operand would make the extent static, and so the type another. */
  if (qv_match_extent(before_fill(tensor), axis, &size) &&
      extent_of(size) == qv_extent(tensor, axis))
    return size;
  return qv_emit_extent(builder, tensor, axis);
}

MlirValue qv_emit_blank(qv_builder builder, MlirType element, int64_t rank, const qv_index *sizes) {
  qv_dims dims = {.rank = rank};
  MlirValue dynamic[QV_MAX_RANK];
  size_t count = 0;
  for (int64_t i = 0; i < rank; i++) {
    dims.extents[i] = extent_of(sizes[i]);
    if (sizes[i].value.ptr) dynamic[count++] = sizes[i].value;
  }
  return qv_emit(builder, "tensor.empty", type_of(&dims, element), count, dynamic);
}

static MlirAttribute reassociation(MlirContext context, int64_t count, const int64_t *ends) {
  MlirAttribute groups[QV_MAX_RANK], axes[QV_MAX_RANK];
  for (int64_t group = 0, axis = 0; group < count; group++) {
    intptr_t size = 0;
    while (axis < ends[group]) axes[size++] = qv_integer_attribute(context, axis++);
    groups[group] = mlirArrayAttrGet(context, size, axes);
  }
  return mlirArrayAttrGet(context, count, groups);
}

/* Collapses to the common shape, or expands from it. */
static MlirValue emit_half(qv_builder builder, MlirValue tensor, const grouping *groups,
                           const qv_dims *to) {
  if (qv_rank(tensor) == to->rank) return tensor;
  bool expands = qv_rank(tensor) < to->rank;
  MlirContext context = mlirValueGetContext(tensor);
  MlirValue operands[1 + QV_MAX_RANK] = {tensor};
  size_t count = 1;
  for (int64_t i = 0; expands && i < qv_rank(tensor); i++)
    if (qv_extent(tensor, i) < 0) operands[count++] = qv_emit_size(builder, tensor, i).value;
  MlirNamedAttribute attributes[] = {
      qv_named("reassociation", reassociation(context, groups->common.rank, groups->ends[expands])),
      qv_named("static_output_shape", mlirDenseI64ArrayGet(context, to->rank, to->extents))};
  MlirType type = type_of(to, qv_element_type(tensor));
  return qv_result(qv_build(builder.cursor, (qv_op_parts){.name = expands ? "tensor.expand_shape"
                                                                          : "tensor.collapse_shape",
                                                          .location = builder.location,
                                                          .operands = operands,
                                                          .operand_count = count,
                                                          .attributes = attributes,
                                                          .attribute_count = expands ? 2 : 1,
                                                          .results = &type,
                                                          .result_count = 1}));
}

MlirValue qv_emit_regrouped(qv_builder builder, MlirValue tensor, const qv_dims *to) {
  qv_dims from = qv_dims_of(tensor);
  grouping groups;
  if (qv_dims_equal(&from, to) || !find_groups(&from, to, &groups)) return tensor;
  return emit_half(builder, emit_half(builder, tensor, &groups, &groups.common), &groups, to);
}

/* A slice drops all of its axes of size 1, or none. If it drops only some, MLIR cannot always tell
 * which once it is bufferized. */
static qv_dims slice_dims(const qv_window_axis *window, MlirValue tensor, const qv_dims *wanted) {
  qv_dims all = qv_dims_of_window(window, qv_rank(tensor)), reduced = {0};
  for (int64_t i = 0; i < all.rank; i++)
    if (all.extents[i] != 1) reduced.extents[reduced.rank++] = all.extents[i];
  return qv_dims_equal(&all, wanted) ? all : reduced;
}

MlirValue qv_emit_window_read(qv_builder builder, MlirValue tensor, const qv_window_axis *window,
                              const qv_dims *to) {
  if (!qv_window_is_whole(window, tensor)) {
    qv_dims dims = slice_dims(window, tensor, to);
    tensor =
        qv_emit_extract_slice(builder, type_of(&dims, qv_element_type(tensor)), tensor, window);
  }
  return qv_emit_regrouped(builder, tensor, to);
}

MlirValue qv_emit_window_write(qv_builder builder, MlirValue slice, MlirValue tensor,
                               const qv_window_axis *window) {
  qv_dims dims = qv_dims_of(tensor), own = qv_dims_of(slice);
  if (qv_window_is_whole(window, tensor)) return qv_emit_regrouped(builder, slice, &dims);
  dims = slice_dims(window, tensor, &own);
  return qv_emit_insert_slice(builder, qv_emit_regrouped(builder, slice, &dims), tensor, window);
}
