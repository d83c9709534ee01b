/* Builds a combiner anew on "lanes": a scalar for each of its values, or a whole tensor of them.
 * Its StableHLO ops stay such, and are lowered with all the others. */
#include "transforms/scatter/combiner.h"

#include "support/map.h"
#include "transforms/stablehlo/scalar.h"

static bool is_constant(MlirOperation op) {
  return qv_op_is(op, "arith.constant") || strcmp(qv_source_name(op), "constant") == 0;
}

/* A linalg.generic takes a tensor.empty as its destination, and does not read it. */
static bool is_unread(MlirValue value) {
  for (MlirOpOperand use = mlirValueGetFirstUse(value); use.ptr;
       use = mlirOpOperandGetNextUse(use)) {
    MlirBlock block = qv_inlinable_block(mlirOpOperandGetOwner(use));
    if (!block.ptr ||
        !qv_is_unused(mlirBlockGetArgument(block, mlirOpOperandGetOperandNumber(use))))
      return false;
  }
  return true;
}

typedef enum op_sort { UNREAD, WRAPPER, CONSTANT, HLO, UPSTREAM, INLINED, FOREIGN } op_sort;

static op_sort sort_of(MlirOperation op) {
  if (qv_op_is(op, "tensor.empty") && is_unread(qv_result(op))) return UNREAD;
  if (qv_inlinable_block(op).ptr) return INLINED;
  if (mlirOperationGetNumResults(op) != 1 || !qv_is_single(qv_result(op))) return FOREIGN;
  for (size_t i = 0; i < qv_operand_count(op); i++)
    if (!qv_is_single(qv_operand(op, i))) return FOREIGN;
  if (qv_op_is(op, "tensor.extract") || qv_op_is(op, "tensor.from_elements")) return WRAPPER;
  if (is_constant(op)) return CONSTANT;
  if (qv_is_elementwise(op)) return HLO;
  return qv_op_has_prefix(op, "arith.") || qv_op_has_prefix(op, "math.") ? UPSTREAM : FOREIGN;
}

static bool is_elementwise(MlirOperation op) {
  op_sort sort = sort_of(op);
  if (sort != INLINED) return sort != FOREIGN;
  QV_EACH_OP(inner, qv_inlinable_block(op)) {
    if (mlirOperationGetNextInBlock(inner).ptr && !is_elementwise(inner)) return false;
  }
  return true;
}

bool qv_combiner_is_elementwise(const qv_combiner *combiner) {
  for (size_t i = 0; i < combiner->ops.count; i++)
    if (!is_elementwise(combiner->ops.items[i])) return false;
  return true;
}

typedef struct emitter {
  qv_builder builder;
  const qv_shape *shape;
  qv_map lane_by_value;
  QV_ARRAY(MlirValue) lanes;
} emitter;

static void bind(emitter *self, MlirValue value, MlirValue lane) {
  qv_map_set(&self->lane_by_value, qv_key_pointer(value.ptr), (uint32_t)self->lanes.count);
  QV_PUSH(self->lanes, lane);
}

static MlirValue bound_lane(const emitter *self, MlirValue value) {
  uint32_t index = qv_map_get(&self->lane_by_value, qv_key_pointer(value.ptr));
  return index < self->lanes.count ? self->lanes.items[index] : (MlirValue){0};
}

/* Makes a lane of a value that is the same for all elements. */
static MlirValue spread(const emitter *self, MlirValue value) {
  if (qv_is_tensor(value)) value = qv_emit_extract(self->builder, value, NULL);
  return self->shape ? qv_emit_fill(self->builder, self->shape, value) : value;
}

static MlirValue lane_of(const emitter *self, MlirValue value) {
  MlirValue lane = bound_lane(self, value);
  return lane.ptr ? lane : spread(self, value);
}

static void insert(const emitter *self, MlirOperation op) {
  mlirBlockInsertOwnedOperationBefore(self->builder.cursor.block, self->builder.cursor.before, op);
}

/* Every op of arith and math takes scalars and tensors alike, and StableHLO's take any shape. */
static MlirValue emit_on_lanes(const emitter *self, MlirOperation op) {
  MlirOperation copy = mlirOperationClone(op);
  for (size_t i = 0; i < qv_operand_count(op); i++)
    mlirOperationSetOperand(copy, (intptr_t)i, lane_of(self, qv_operand(op, i)));
  MlirType element = qv_element_type(qv_result(op));
  mlirValueSetType(qv_result(copy), self->shape ? qv_shape_type(self->shape, element) : element);
  insert(self, copy);
  return qv_result(copy);
}

static MlirWalkResult use_lanes(MlirOperation op, void *user) {
  const emitter *self = user;
  for (size_t i = 0; i < qv_operand_count(op); i++) {
    MlirType type = mlirValueGetType(qv_operand(op, i));
    MlirValue lane = bound_lane(self, qv_operand(op, i));
    if (!lane.ptr) continue;
    if (!mlirTypeEqual(mlirValueGetType(lane), type))
      lane = qv_emit(self->builder, "tensor.from_elements", type, 1, &lane);
    mlirOperationSetOperand(op, (intptr_t)i, lane);
  }
  return MlirWalkResultAdvance;
}

/* An op that we do not know runs as it is, once for each element. */
static void emit_foreign(emitter *self, MlirOperation op) {
  MlirOperation copy = mlirOperationClone(op);
  mlirOperationWalk(copy, use_lanes, self, MlirWalkPreOrder);
  insert(self, copy);
  for (intptr_t i = 0; i < mlirOperationGetNumResults(op); i++) {
    MlirValue result = mlirOperationGetResult(copy, i);
    bind(self, mlirOperationGetResult(op, i), qv_rank(result) ? result : spread(self, result));
  }
}

static void emit_op(emitter *self, MlirOperation op);

static void emit_inlined(emitter *self, MlirOperation op) {
  MlirBlock block = qv_inlinable_block(op);
  MlirOperation exit = mlirBlockGetTerminator(block);
  for (intptr_t i = 0; i < mlirBlockGetNumArguments(block); i++) {
    MlirValue argument = mlirBlockGetArgument(block, i);
    if (!qv_is_unused(argument)) bind(self, argument, lane_of(self, qv_operand(op, (size_t)i)));
  }
  QV_EACH_OP(inner, block) {
    if (!mlirOperationEqual(inner, exit)) emit_op(self, inner);
  }
  for (intptr_t i = 0; i < mlirOperationGetNumResults(op); i++)
    bind(self, mlirOperationGetResult(op, i), lane_of(self, qv_operand(exit, (size_t)i)));
}

static void emit_op(emitter *self, MlirOperation op) {
  switch (sort_of(op)) {
  case UNREAD:
    break;
  case WRAPPER:
    bind(self, qv_result(op), lane_of(self, qv_operand(op, 0)));
    break;
  case HLO:
    if (self->shape)
      bind(self, qv_result(op), emit_on_lanes(self, op));
    else
      emit_foreign(self, op);
    break;
  case UPSTREAM:
    bind(self, qv_result(op), emit_on_lanes(self, op));
    break;
  case INLINED:
    emit_inlined(self, op);
    break;
  case CONSTANT:
  case FOREIGN:
    emit_foreign(self, op);
    break;
  }
}

void qv_combiner_emit(qv_builder builder, const qv_combiner *combiner, const qv_shape *shape,
                      qv_combiner_port *values) {
  emitter self = {.builder = builder, .shape = shape};
  const qv_combiner_port *ports = combiner->ports.items;
  for (size_t i = 0; i < combiner->ports.count; i++) {
    if (ports[i].old.ptr) bind(&self, ports[i].old, values[i].old);
    if (ports[i].update.ptr) bind(&self, ports[i].update, values[i].update);
  }
  for (size_t i = 0; i < combiner->ops.count; i++) emit_op(&self, combiner->ops.items[i]);
  for (size_t i = 0; i < combiner->ports.count; i++)
    values[i].result = lane_of(&self, ports[i].result);
  qv_map_clear(&self.lane_by_value);
  free(self.lanes.items);
}
