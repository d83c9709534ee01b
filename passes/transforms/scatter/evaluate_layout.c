/* The rules for ops that only move elements: each finds where the wanted one came from. */
#include "transforms/scatter/evaluate.h"

#include "support/array.h"

/* An operand, and a place in it. */
typedef struct origin {
  MlirValue value;
  qv_affine *coordinates; /* room for QV_MAX_RANK */
} origin;

static const qv_place scalar = {0};

static bool read_axis(MlirOperation op, const char *name, int64_t rank, int64_t *out_axis) {
  MlirAttribute axis = qv_attribute(op, name);
  if (!axis.ptr || !mlirAttributeIsAInteger(axis) ||
      !mlirTypeEqual(mlirAttributeGetType(axis),
                     mlirIntegerTypeGet(mlirOperationGetContext(op), 64)))
    return false;
  *out_axis = mlirIntegerAttrGetValueInt(axis);
  return *out_axis >= 0 && *out_axis < rank;
}

/* Older files hold a list as a dense tensor, and newer ones as an array. -1 if it has no entry. */
static int64_t list_entry(MlirAttribute list, int64_t index) {
  if (!list.ptr) return -1;
  if (mlirAttributeIsADenseI64Array(list))
    return index < mlirDenseArrayGetNumElements(list) ? mlirDenseI64ArrayGetElement(list, index)
                                                      : -1;
  if (!mlirAttributeIsADenseIntElements(list) || index >= mlirElementsAttrGetNumElements(list))
    return -1;
  MlirType i64 = mlirIntegerTypeGet(mlirAttributeGetContext(list), 64);
  bool is_i64 = mlirTypeEqual(mlirShapedTypeGetElementType(mlirAttributeGetType(list)), i64);
  return is_i64 ? qv_integer_at(list, index) : -1;
}

static bool from_broadcast(MlirOperation op, qv_place place, origin *from) {
  for (int64_t axis = 0; axis < qv_rank(from->value); axis++) {
    int64_t to = list_entry(qv_attribute(op, "broadcast_dimensions"), axis);
    int64_t extent = qv_extent(from->value, axis);
    if (to < 0 || to >= place.rank || extent < 0) return false;
    from->coordinates[axis] = extent == 1 ? qv_affine_constant(0) : place.coordinates[to];
  }
  return true;
}

static bool from_reverse(MlirOperation op, qv_place place, origin *from) {
  MlirAttribute axes = qv_attribute(op, "dimensions");
  if (!axes.ptr || qv_rank(from->value) != place.rank) return false;
  memcpy(from->coordinates, place.coordinates, (size_t)place.rank * sizeof *place.coordinates);
  for (int64_t i = 0; i < place.rank && list_entry(axes, i) >= 0; i++) {
    int64_t axis = list_entry(axes, i);
    if (axis >= place.rank || qv_extent(from->value, axis) < 0) return false;
    qv_affine last = qv_affine_constant(qv_extent(from->value, axis) - 1);
    qv_affine negated = qv_affine_product(&place.coordinates[axis], -1);
    from->coordinates[axis] = qv_affine_sum(&last, &negated);
  }
  return true;
}

/* Only a reshape that adds or removes axes of extent 1. */
static bool from_reshape(MlirOperation op, qv_place place, origin *from) {
  int64_t to = 0;
  for (int64_t axis = 0; axis < qv_rank(from->value); axis++) {
    int64_t extent = qv_extent(from->value, axis);
    from->coordinates[axis] = qv_affine_constant(0);
    if (extent == 1) continue;
    while (to < place.rank && qv_extent(qv_result(op), to) == 1) to++;
    if (extent < 0 || to == place.rank || qv_extent(qv_result(op), to) != extent) return false;
    from->coordinates[axis] = place.coordinates[to++];
  }
  return true;
}

static bool from_concatenate(MlirOperation op, const char *axis_name, qv_place place,
                             origin *from) {
  int64_t axis = 0;
  if (!read_axis(op, axis_name, place.rank, &axis)) return false;
  memcpy(from->coordinates, place.coordinates, (size_t)place.rank * sizeof *place.coordinates);
  for (size_t i = 0; i < qv_operand_count(op); i++) {
    from->value = qv_operand(op, i);
    if (qv_rank(from->value) != place.rank || qv_extent(from->value, axis) < 0) return false;
    int64_t extent = qv_extent(from->value, axis);
    if (qv_affine_is_within(&from->coordinates[axis], 0, extent - 1)) return true;
    qv_affine back = qv_affine_constant(-extent);
    from->coordinates[axis] = qv_affine_sum(&from->coordinates[axis], &back);
  }
  return false;
}

static bool from_extract(qv_evaluator *self, MlirOperation op, origin *from) {
  for (int64_t axis = 0; axis < qv_rank(from->value); axis++)
    from->coordinates[axis] = qv_evaluate_at(self, qv_operand(op, (size_t)axis + 1), scalar);
  return true;
}

/* A slice may drop axes of size 1. Whichever of them it keeps, the coordinate there is 0. */
static bool from_extract_slice(qv_evaluator *self, MlirOperation op, qv_place place, origin *from) {
  int64_t to = 0;
  for (int64_t axis = 0; axis < qv_rank(from->value); axis++) {
    qv_window_axis window = qv_window_axis_of(op, axis);
    if (window.size.value.ptr || window.stride.value.ptr) return false;
    from->coordinates[axis] = window.offset.value.ptr
                                  ? qv_evaluate_at(self, window.offset.value, scalar)
                                  : qv_affine_constant(window.offset.constant);
    if (window.size.constant == 1) continue;
    while (to < place.rank && qv_extent(qv_result(op), to) == 1) to++;
    if (to == place.rank || qv_extent(qv_result(op), to) != window.size.constant) return false;
    qv_affine distance = qv_affine_product(&place.coordinates[to++], window.stride.constant);
    from->coordinates[axis] = qv_affine_sum(&from->coordinates[axis], &distance);
  }
  return true;
}

static bool from_elements(MlirOperation op, qv_place place, origin *from) {
  qv_affine position = qv_position_in(qv_result(op), place);
  if (!qv_affine_is_constant(&position)) return false;
  from->value = qv_operand(op, (size_t)position.low);
  return true;
}

static bool find_origin(qv_evaluator *self, MlirOperation op, qv_place place, origin *from) {
  const char *hlo = qv_hlo_name(op);
  from->value = qv_operand(op, 0);
  if (qv_rank(from->value) > QV_MAX_RANK) return false;
  if (qv_op_is(op, "tensor.splat") || qv_op_is(op, "linalg.fill")) return !qv_rank(from->value);
  if (qv_op_is(op, "tensor.from_elements")) return from_elements(op, place, from);
  if (qv_op_is(op, "tensor.extract")) return from_extract(self, op, from);
  if (qv_op_is(op, "tensor.extract_slice")) return from_extract_slice(self, op, place, from);
  if (qv_op_is(op, "tensor.concat")) return from_concatenate(op, "dim", place, from);
  if (strcmp(hlo, "concatenate") == 0) return from_concatenate(op, "dimension", place, from);
  if (strcmp(hlo, "broadcast_in_dim") == 0) return from_broadcast(op, place, from);
  if (strcmp(hlo, "reverse") == 0) return from_reverse(op, place, from);
  return (strcmp(hlo, "reshape") == 0 || qv_op_is(op, "tensor.expand_shape") ||
          qv_op_is(op, "tensor.collapse_shape")) &&
         from_reshape(op, place, from);
}

bool qv_evaluate_layout(qv_evaluator *self, MlirOperation op, qv_place place, qv_affine *out) {
  if (strcmp(qv_hlo_name(op), "iota") == 0) {
    int64_t axis = 0;
    if (!read_axis(op, "iota_dimension", place.rank, &axis)) return false;
    *out = place.coordinates[axis];
    return true;
  }
  if (!qv_operand_count(op)) return false;
  origin from = {.coordinates = qv_allocate(QV_MAX_RANK, sizeof *from.coordinates)};
  bool found = find_origin(self, op, place, &from) &&
               mlirTypeEqual(qv_element_type(from.value), qv_element_type(qv_result(op)));
  if (found)
    *out = qv_evaluate_at(self, from.value, (qv_place){qv_rank(from.value), from.coordinates});
  free(from.coordinates);
  return found;
}
