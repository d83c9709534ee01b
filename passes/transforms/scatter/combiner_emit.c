/* Builds a combiner anew on "lanes": a scalar for each of its values, or a whole tensor of them. */
#include "transforms/scatter/combiner.h"

#include "support/map.h"

typedef enum number_class { FLOAT, SIGNED, UNSIGNED, BOOLEAN, COMPLEX, NO_NUMBER } number_class;

/* An integer division is missing because arith leaves one by zero undefined. */
static const struct {
  const char *hlo_name;
  const char *names[NO_NUMBER + 1];
} binary_ops[] = {
    {"add", {"arith.addf", "arith.addi", "arith.addi", "arith.ori", "complex.add"}},
    {"subtract", {"arith.subf", "arith.subi", "arith.subi", NULL, "complex.sub"}},
    {"multiply", {"arith.mulf", "arith.muli", "arith.muli", "arith.andi", "complex.mul"}},
    {"divide", {"arith.divf", NULL, NULL, NULL, "complex.div"}},
    {"minimum", {"arith.minimumf", "arith.minsi", "arith.minui", "arith.andi"}},
    {"maximum", {"arith.maximumf", "arith.maxsi", "arith.maxui", "arith.ori"}},
    {"and", {NULL, "arith.andi", "arith.andi", "arith.andi"}},
    {"or", {NULL, "arith.ori", "arith.ori", "arith.ori"}},
    {"xor", {NULL, "arith.xori", "arith.xori", "arith.xori"}},
};

static number_class class_of(MlirType type) {
  if (mlirTypeIsAFloat(type)) return FLOAT;
  if (mlirTypeIsAComplex(type))
    return mlirTypeIsAFloat(mlirComplexTypeGetElementType(type)) ? COMPLEX : NO_NUMBER;
  if (!mlirTypeIsAInteger(type) || !mlirIntegerTypeGetWidth(type)) return NO_NUMBER;
  if (mlirIntegerTypeGetWidth(type) == 1) return BOOLEAN;
  return qv_is_unsigned(type) ? UNSIGNED : SIGNED;
}

static MlirType signless(MlirType type) {
  return mlirTypeIsAInteger(type)
             ? mlirIntegerTypeGet(mlirTypeGetContext(type), mlirIntegerTypeGetWidth(type))
             : type;
}

static bool is_signless(MlirType type) { return mlirTypeEqual(type, signless(type)); }

/* The upstream op for a well-formed StableHLO op on two elements; or else null. */
static const char *upstream_name(MlirOperation op) {
  MlirType type = mlirValueGetType(qv_result(op));
  if (qv_operand_count(op) != 2 || !mlirTypeEqual(mlirValueGetType(qv_operand(op, 0)), type) ||
      !mlirTypeEqual(mlirValueGetType(qv_operand(op, 1)), type))
    return NULL;
  for (size_t i = 0; i < QV_COUNT_OF(binary_ops); i++)
    if (strcmp(qv_hlo_name(op), binary_ops[i].hlo_name) == 0)
      return binary_ops[i].names[class_of(qv_element_type(qv_result(op)))];
  return NULL;
}

static bool is_constant(MlirOperation op) {
  if (qv_op_is(op, "arith.constant")) return true;
  MlirAttribute value = qv_attribute(op, "value");
  return strcmp(qv_hlo_name(op), "constant") == 0 && value.ptr &&
         mlirAttributeIsADenseElements(value) &&
         mlirTypeEqual(mlirAttributeGetType(value), mlirValueGetType(qv_result(op))) &&
         is_signless(qv_element_type(qv_result(op)));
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
  if (upstream_name(op)) return HLO;
  return qv_op_has_prefix(op, "arith.") || qv_op_has_prefix(op, "math.") ? UPSTREAM : FOREIGN;
}

static bool is_elementwise(MlirOperation op) {
  op_sort sort = sort_of(op);
  if (sort == HLO) {
    /* The complex dialect takes no tensors, and a tensor's signedness cannot be cast in place. */
    MlirType type = qv_element_type(qv_result(op));
    return class_of(type) != COMPLEX && is_signless(type);
  }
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

MlirType qv_shape_type(const qv_shape *shape, MlirType element) {
  int64_t extents[QV_MAX_RANK];
  for (int64_t i = 0; i < shape->rank; i++)
    extents[i] =
        shape->sizes[i].value.ptr ? mlirShapedTypeGetDynamicSize() : shape->sizes[i].constant;
  return mlirRankedTensorTypeGet(shape->rank, extents, element, (MlirAttribute){0});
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
  if (!self->shape) return value;
  MlirValue operands[1 + QV_MAX_RANK] = {value};
  size_t count = 1;
  for (int64_t i = 0; i < self->shape->rank; i++)
    if (self->shape->sizes[i].value.ptr) operands[count++] = self->shape->sizes[i].value;
  return qv_emit(self->builder, "tensor.splat", qv_shape_type(self->shape, mlirValueGetType(value)),
                 count, operands);
}

static MlirValue lane_of(const emitter *self, MlirValue value) {
  MlirValue lane = bound_lane(self, value);
  return lane.ptr ? lane : spread(self, value);
}

static void insert(const emitter *self, MlirOperation op) {
  mlirBlockInsertOwnedOperationBefore(self->builder.cursor.block, self->builder.cursor.before, op);
}

static MlirValue emit_hlo(const emitter *self, MlirOperation op) {
  MlirValue a = lane_of(self, qv_operand(op, 0));
  MlirValue b = lane_of(self, qv_operand(op, 1));
  MlirType type = mlirValueGetType(a);
  a = qv_emit_reinterpret(self->builder, a, signless(type));
  b = qv_emit_reinterpret(self->builder, b, signless(type));
  return qv_emit_reinterpret(self->builder, qv_emit_binary(self->builder, upstream_name(op), a, b),
                             type);
}

/* Every op of arith and math takes scalars and tensors alike. */
static MlirValue emit_upstream(const emitter *self, MlirOperation op) {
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
  case CONSTANT:
    bind(self, qv_result(op),
         spread(self, qv_emit_constant(self->builder, qv_attribute(op, "value"))));
    break;
  case HLO:
    bind(self, qv_result(op), emit_hlo(self, op));
    break;
  case UPSTREAM:
    bind(self, qv_result(op), emit_upstream(self, op));
    break;
  case INLINED:
    emit_inlined(self, op);
    break;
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
