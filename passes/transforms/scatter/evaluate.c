/* The walk itself, and its rules for constants and for ops with regions. */
#include "transforms/scatter/evaluate.h"

#include "mlir-c/AffineExpr.h"
#include "mlir-c/AffineMap.h"
#include "support/array.h"

/* A value may be reached by exponentially many paths, or by a cycle. Past these, it is unknown. */
enum { MAX_DEPTH = 64, MAX_VISITS = 4096 };

typedef struct qv_generic_frame {
  MlirOperation op;
  qv_place place;
  const struct qv_generic_frame *outer;
} qv_generic_frame;

static const qv_place scalar = {0};

static bool is_integer(MlirType type) {
  if (!mlirTypeIsAInteger(type)) return mlirTypeIsAIndex(type);
  return mlirIntegerTypeGetWidth(type) >= 1 && mlirIntegerTypeGetWidth(type) <= 64;
}

qv_affine qv_bounds_of_type(MlirType type) {
  unsigned width = mlirTypeIsAInteger(type) ? mlirIntegerTypeGetWidth(type) : 0;
  if (width == 0 || width >= 64) return qv_affine_unknown();
  int64_t half = INT64_C(1) << (width - 1);
  return qv_is_unsigned(type) ? qv_affine_between(0, half - 1 + half)
                              : qv_affine_between(-half, half - 1);
}

static MlirAttribute constant_of(MlirValue value) {
  MlirOperation op = qv_definition(value);
  bool is_constant = qv_op_is(op, "arith.constant") || qv_op_is(op, "index.constant") ||
                     strcmp(qv_hlo_name(op), "constant") == 0;
  MlirAttribute constant = is_constant ? qv_attribute(op, "value") : (MlirAttribute){0};
  bool is_typed =
      constant.ptr &&
      (mlirAttributeIsAInteger(constant) || mlirAttributeIsADenseIntElements(constant)) &&
      mlirTypeEqual(mlirAttributeGetType(constant), mlirValueGetType(value));
  return is_typed && is_integer(qv_element_type(value)) ? constant : (MlirAttribute){0};
}

static unsigned width_of(MlirType type) {
  return mlirTypeIsAIndex(type) ? 64 : mlirIntegerTypeGetWidth(type);
}

MlirAttribute qv_constant_integers(MlirValue value) {
  MlirAttribute constant = constant_of(value);
  if (!constant.ptr || !qv_is_tensor(value)) return (MlirAttribute){0};
  unsigned width = width_of(qv_element_type(value));
  return width == 8 || width == 16 || width == 32 || width == 64 ? constant : (MlirAttribute){0};
}

int64_t qv_integer_at(MlirAttribute integers, int64_t position) {
  MlirType type = mlirShapedTypeGetElementType(mlirAttributeGetType(integers));
  const void *data = mlirDenseElementsAttrGetRawData(integers);
  if (mlirDenseElementsAttrIsSplat(integers)) position = 0;
  bool is_unsigned = qv_is_unsigned(type);
  switch (width_of(type)) {
  case 8:
    return is_unsigned ? ((const uint8_t *)data)[position] : ((const int8_t *)data)[position];
  case 16:
    return is_unsigned ? ((const uint16_t *)data)[position] : ((const int16_t *)data)[position];
  case 32:
    return is_unsigned ? (int64_t)((const uint32_t *)data)[position]
                       : ((const int32_t *)data)[position];
  default:
    return ((const int64_t *)data)[position];
  }
}

qv_affine qv_position_in(MlirValue tensor, qv_place place) {
  qv_affine position = qv_affine_constant(0);
  for (int64_t axis = 0; axis < place.rank; axis++) {
    int64_t extent = qv_extent(tensor, axis);
    if (extent <= 0 || !qv_affine_is_within(&place.coordinates[axis], 0, extent - 1))
      return qv_affine_unknown();
    position = qv_affine_product(&position, extent);
    position = qv_affine_sum(&position, &place.coordinates[axis]);
  }
  return position;
}

/* Moves to the next point along the axes that `position` depends on. False after the last. */
static bool advance(const qv_grid *grid, const qv_affine *position, int64_t *point) {
  for (int64_t axis = grid->rank; axis-- > 0;) {
    if (position->steps[axis] && ++point[axis] < grid->extents[axis]) return true;
    point[axis] = 0;
  }
  return false;
}

/* Modulo 2^64, which is how the formula is computed at run time. */
static int64_t value_at(const qv_affine *a, const qv_grid *grid, const int64_t *point) {
  uint64_t value = (uint64_t)a->constant;
  for (int64_t axis = 0; axis < grid->rank; axis++)
    value += (uint64_t)a->steps[axis] * (uint64_t)point[axis];
  return (int64_t)value;
}

/* Takes the formula from the first point and its neighbours, and tries it on every point. */
static qv_affine fit(const qv_grid *grid, MlirAttribute integers, const qv_affine *position) {
  qv_affine formula = qv_affine_constant(qv_integer_at(integers, position->constant));
  for (int64_t axis = 0; axis < grid->rank; axis++) {
    if (!position->steps[axis]) continue;
    int64_t next = qv_integer_at(integers, position->constant + position->steps[axis]);
    if (__builtin_sub_overflow(next, formula.constant, &formula.steps[axis])) formula.exact = false;
  }
  int64_t point[QV_MAX_RANK] = {0};
  do {
    int64_t entry = qv_integer_at(integers, value_at(position, grid, point));
    if (entry != value_at(&formula, grid, point)) formula.exact = false;
    if (entry < formula.low) formula.low = entry;
    if (entry > formula.high) formula.high = entry;
  } while (advance(grid, position, point));
  return formula.exact ? formula : qv_affine_between(formula.low, formula.high);
}

static qv_affine read_constant(const qv_evaluator *self, MlirValue value, qv_place place) {
  MlirAttribute constant = constant_of(value);
  if (mlirAttributeIsAInteger(constant))
    return qv_affine_constant(qv_is_unsigned(mlirValueGetType(value))
                                  ? (int64_t)mlirIntegerAttrGetValueUInt(constant)
                                  : mlirIntegerAttrGetValueSInt(constant));
  qv_affine position = qv_position_in(value, place);
  if (!qv_constant_integers(value).ptr || !position.exact || position.symbol.value.ptr)
    return qv_affine_unknown();
  if (mlirDenseElementsAttrIsSplat(constant)) return qv_affine_constant(qv_integer_at(constant, 0));
  return fit(self->grid, constant, &position);
}

static qv_affine read_counter(qv_evaluator *self, MlirOperation loop) {
  if (mlirOperationEqual(loop, self->anchor)) return qv_affine_position(self->grid);
  qv_affine start = qv_evaluate_at(self, qv_operand(loop, 0), scalar);
  qv_affine end = qv_evaluate_at(self, qv_operand(loop, 1), scalar);
  if (qv_attribute(loop, "unsignedCmp").ptr || start.low >= end.high) return qv_affine_unknown();
  /* A loop of one step keeps its counter as the offset, as the same loop with more steps does. */
  return (qv_affine){.low = start.low, .high = end.high - 1};
}

static qv_affine read_yield(qv_evaluator *self, MlirOperation op, intptr_t region) {
  MlirBlock block = mlirRegionGetFirstBlock(mlirOperationGetRegion(op, region));
  MlirOperation yield = block.ptr ? qv_last_op(block) : (MlirOperation){0};
  if (!yield.ptr || qv_operand_count(yield) != 1) return qv_affine_unknown();
  return qv_evaluate_at(self, qv_operand(yield, 0), scalar);
}

static qv_affine read_if(qv_evaluator *self, MlirOperation op) {
  qv_affine condition = qv_evaluate_at(self, qv_operand(op, 0), scalar);
  return qv_affine_is_constant(&condition) ? read_yield(self, op, !condition.low)
                                           : qv_affine_unknown();
}

/* Null unless the operand has a map from `rank` loops. */
static MlirAffineMap indexing_map(MlirOperation generic, size_t operand, int64_t rank) {
  MlirAttribute maps = qv_attribute(generic, "indexing_maps");
  if (!maps.ptr || !mlirAttributeIsAArray(maps) || operand >= qv_operand_count(generic) ||
      operand >= (size_t)mlirArrayAttrGetNumElements(maps))
    return (MlirAffineMap){0};
  MlirAttribute map = mlirArrayAttrGetElement(maps, (intptr_t)operand);
  bool fits = mlirAttributeIsAAffineMap(map) &&
              mlirAffineMapGetNumDims(mlirAffineMapAttrGetValue(map)) == rank;
  return fits ? mlirAffineMapAttrGetValue(map) : (MlirAffineMap){0};
}

/* With the identity as its result's map, the body runs once for each element. */
static qv_affine read_generic(qv_evaluator *self, MlirOperation op, qv_place place) {
  MlirAffineMap map = indexing_map(op, qv_operand_count(op) - 1, place.rank);
  if (!map.ptr || !mlirAffineMapIsIdentity(map) || mlirOperationGetNumRegions(op) != 1)
    return qv_affine_unknown();
  qv_generic_frame frame = {op, place, self->frame};
  self->frame = &frame;
  qv_affine element = read_yield(self, op, 0);
  self->frame = frame.outer;
  return element;
}

static qv_affine apply_map(MlirAffineExpr entry, qv_place place, int depth) {
  if (mlirAffineExprIsADim(entry)) return place.coordinates[mlirAffineDimExprGetPosition(entry)];
  if (mlirAffineExprIsAConstant(entry))
    return qv_affine_constant(mlirAffineConstantExprGetValue(entry));
  if (depth == MAX_DEPTH || (!mlirAffineExprIsAAdd(entry) && !mlirAffineExprIsAMul(entry)))
    return qv_affine_unknown();
  qv_affine a = apply_map(mlirAffineBinaryOpExprGetLHS(entry), place, depth + 1);
  qv_affine b = apply_map(mlirAffineBinaryOpExprGetRHS(entry), place, depth + 1);
  if (mlirAffineExprIsAAdd(entry)) return qv_affine_sum(&a, &b);
  return qv_affine_is_constant(&b) ? qv_affine_product(&a, b.low) : qv_affine_unknown();
}

static qv_affine read_generic_argument(qv_evaluator *self, size_t operand) {
  const qv_generic_frame *frame = self->frame;
  MlirAffineMap map = indexing_map(frame->op, operand, frame->place.rank);
  if (!map.ptr) return qv_affine_unknown();
  int64_t rank = mlirAffineMapGetNumResults(map);
  qv_affine *coordinates = qv_allocate((size_t)rank, sizeof *coordinates);
  for (int64_t axis = 0; axis < rank; axis++)
    coordinates[axis] = apply_map(mlirAffineMapGetResult(map, axis), frame->place, 0);
  self->frame = frame->outer;
  qv_affine element =
      qv_evaluate_at(self, qv_operand(frame->op, operand), (qv_place){rank, coordinates});
  self->frame = frame;
  free(coordinates);
  return element;
}

static qv_affine read_generic_index(const qv_evaluator *self, MlirOperation op) {
  MlirAttribute dim = qv_attribute(op, "dim");
  if (!self->frame || !mlirOperationEqual(mlirOperationGetParentOperation(op), self->frame->op) ||
      !dim.ptr || !mlirAttributeIsAInteger(dim) || !is_integer(mlirAttributeGetType(dim)))
    return qv_affine_unknown();
  uint64_t axis = mlirIntegerAttrGetValueUInt(dim);
  return axis < (uint64_t)self->frame->place.rank ? self->frame->place.coordinates[axis]
                                                  : qv_affine_unknown();
}

static qv_affine read_argument(qv_evaluator *self, MlirValue value) {
  MlirOperation owner = mlirBlockGetParentOperation(mlirBlockArgumentGetOwner(value));
  size_t number = (size_t)mlirBlockArgumentGetArgNumber(value);
  if (qv_op_is(owner, "scf.for") && number == 0) return read_counter(self, owner);
  if (self->frame && mlirOperationEqual(owner, self->frame->op))
    return read_generic_argument(self, number);
  return qv_affine_unknown();
}

static qv_affine apply_rule(qv_evaluator *self, MlirValue value, qv_place place) {
  MlirOperation op = qv_definition(value);
  if (!op.ptr) return read_argument(self, value);
  if (mlirOperationGetNumResults(op) != 1) return qv_affine_unknown();
  if (constant_of(value).ptr) return read_constant(self, value, place);
  if (qv_op_is(op, "scf.if")) return read_if(self, op);
  if (qv_op_is(op, "linalg.generic")) return read_generic(self, op, place);
  if (qv_op_is(op, "linalg.index")) return read_generic_index(self, op);
  qv_affine element;
  bool known = qv_evaluate_arithmetic(self, op, place, &element) ||
               qv_evaluate_layout(self, op, place, &element);
  return known ? element : qv_affine_unknown();
}

static bool is_visible_at(MlirValue value, MlirOperation anchor) {
  for (MlirOperation op = anchor; op.ptr; op = mlirOperationGetParentOperation(op)) {
    MlirBlock block = mlirOperationGetBlock(op);
    if (block.ptr && mlirRegionEqual(mlirBlockGetParentRegion(block),
                                     mlirBlockGetParentRegion(qv_block_of(value))))
      return !mlirOperationEqual(qv_definition(value), op);
  }
  return false;
}

qv_affine qv_evaluate_at(qv_evaluator *self, MlirValue value, qv_place place) {
  MlirType type = qv_element_type(value);
  if (!is_integer(type) || qv_rank(value) != place.rank || place.rank > QV_MAX_RANK)
    return qv_affine_unknown();
  qv_affine bounds = qv_bounds_of_type(type);
  qv_affine element = bounds;
  if (self->depth < MAX_DEPTH && self->visits < MAX_VISITS) {
    self->depth++;
    self->visits++;
    element = apply_rule(self, value, place);
    self->depth--;
  }
  /* What may not fit its type may have wrapped round. */
  if (!qv_affine_is_within(&element, qv_is_unsigned(type) ? 0 : bounds.low, bounds.high))
    element = bounds;
  if (element.exact) return element;

  qv_affine position = qv_position_in(value, place);
  if (qv_affine_is_constant(&position) && is_visible_at(value, self->anchor)) {
    element.exact = true;
    element.symbol = (qv_symbol){value, position.low};
  }
  return element;
}

qv_affine qv_evaluate(MlirOperation anchor, const qv_grid *grid, MlirValue value, qv_place place) {
  return qv_evaluate_at(&(qv_evaluator){.anchor = anchor, .grid = grid}, value, place);
}
