#include "support/builder.h"

#include "support/array.h"

static MlirContext context_of(qv_builder builder) {
  return mlirLocationGetContext(builder.location);
}

static MlirValue emit_with(qv_builder builder, qv_op_parts parts, MlirType result) {
  parts.location = builder.location;
  parts.results = &result;
  parts.result_count = 1;
  return qv_result(qv_build(builder.cursor, parts));
}

MlirValue qv_emit(qv_builder builder, const char *name, MlirType result, size_t count,
                  const MlirValue *operands) {
  return emit_with(
      builder, (qv_op_parts){.name = name, .operands = operands, .operand_count = count}, result);
}

MlirValue qv_emit_binary(qv_builder builder, const char *name, MlirValue a, MlirValue b) {
  return qv_emit(builder, name, mlirValueGetType(a), 2, (MlirValue[]){a, b});
}

MlirValue qv_emit_constant(qv_builder builder, MlirAttribute value) {
  MlirNamedAttribute named = qv_named("value", value);
  return emit_with(
      builder, (qv_op_parts){.name = "arith.constant", .attributes = &named, .attribute_count = 1},
      mlirAttributeGetType(value));
}

MlirValue qv_emit_reinterpret(qv_builder builder, MlirValue integer, MlirType type) {
  if (mlirTypeEqual(mlirValueGetType(integer), type)) return integer;
  return qv_emit(builder, "builtin.unrealized_conversion_cast", type, 1, &integer);
}

MlirValue qv_emit_index(qv_builder builder, qv_index index) {
  if (index.value.ptr) return index.value;
  return qv_emit_constant(
      builder, mlirIntegerAttrGet(mlirIndexTypeGet(context_of(builder)), index.constant));
}

static qv_index emit_arithmetic(qv_builder builder, const char *name, qv_index a, qv_index b) {
  MlirValue left = qv_emit_index(builder, a);
  return (qv_index){.value = qv_emit_binary(builder, name, left, qv_emit_index(builder, b))};
}

qv_index qv_emit_sum(qv_builder builder, qv_index a, qv_index b) {
  if (qv_index_is(a, 0)) return b;
  if (qv_index_is(b, 0)) return a;
  return emit_arithmetic(builder, "arith.addi", a, b);
}

qv_index qv_emit_product(qv_builder builder, qv_index a, int64_t factor) {
  if (factor == 1 || qv_index_is(a, 0)) return a;
  return emit_arithmetic(builder, "arith.muli", a, (qv_index){.constant = factor});
}

qv_index qv_emit_extent(qv_builder builder, MlirValue tensor, int64_t axis) {
  if (!mlirShapedTypeIsDynamicSize(qv_extent(tensor, axis)))
    return (qv_index){.constant = qv_extent(tensor, axis)};
  MlirValue operands[] = {tensor, qv_emit_index(builder, (qv_index){.constant = axis})};
  return (qv_index){.value =
                        qv_emit(builder, "tensor.dim", mlirValueGetType(operands[1]), 2, operands)};
}

qv_index qv_emit_to_index(qv_builder builder, MlirValue integer) {
  MlirType type = mlirValueGetType(integer);
  if (mlirTypeIsAIndex(type)) return (qv_index){.value = integer};
  MlirContext context = context_of(builder);
  MlirValue signless = qv_emit_reinterpret(
      builder, integer, mlirIntegerTypeGet(context, mlirIntegerTypeGetWidth(type)));
  const char *cast = qv_is_unsigned(type) ? "arith.index_castui" : "arith.index_cast";
  return (qv_index){.value = qv_emit(builder, cast, mlirIndexTypeGet(context), 1, &signless)};
}

MlirValue qv_emit_compare(qv_builder builder, qv_predicate predicate, qv_index a, qv_index b) {
  MlirContext context = context_of(builder);
  MlirNamedAttribute named = qv_named("predicate", qv_integer_attribute(context, predicate));
  MlirValue operands[2];
  operands[0] = qv_emit_index(builder, a);
  operands[1] = qv_emit_index(builder, b);
  return emit_with(builder,
                   (qv_op_parts){.name = "arith.cmpi",
                                 .operands = operands,
                                 .operand_count = 2,
                                 .attributes = &named,
                                 .attribute_count = 1},
                   mlirIntegerTypeGet(context, 1));
}

MlirValue qv_emit_and(qv_builder builder, MlirValue a, MlirValue b) {
  return a.ptr ? qv_emit_binary(builder, "arith.andi", a, b) : b;
}

MlirValue qv_emit_extract(qv_builder builder, MlirValue tensor, const qv_index *at) {
  MlirValue operands[1 + QV_MAX_RANK] = {tensor};
  size_t count = 1;
  for (int64_t i = 0; i < qv_rank(tensor); i++) operands[count++] = qv_emit_index(builder, at[i]);
  return qv_emit(builder, "tensor.extract", qv_element_type(tensor), count, operands);
}

MlirValue qv_emit_insert(qv_builder builder, MlirValue element, MlirValue tensor,
                         const qv_index *at) {
  MlirValue operands[2 + QV_MAX_RANK] = {element, tensor};
  size_t count = 2;
  for (int64_t i = 0; i < qv_rank(tensor); i++) operands[count++] = qv_emit_index(builder, at[i]);
  return qv_emit(builder, "tensor.insert", mlirValueGetType(tensor), count, operands);
}

/* The window lies in the last of `tensors`. */
static MlirValue emit_slice(qv_builder builder, const char *name, MlirType result, size_t count,
                            const MlirValue *tensors, const qv_window_axis *window) {
  static const char *const lists[] = {"static_offsets", "static_sizes", "static_strides"};
  MlirContext context = context_of(builder);
  int64_t rank = qv_rank(tensors[count - 1]);
  MlirValue operands[2 + (3 * QV_MAX_RANK)];
  memcpy(operands, tensors, count * sizeof *tensors);
  int32_t segments[5] = {1, count == 2};
  size_t segment = count;
  MlirNamedAttribute attributes[4];
  for (size_t list = 0; list < QV_COUNT_OF(lists); list++, segment++) {
    int64_t entries[QV_MAX_RANK];
    for (int64_t i = 0; i < rank; i++) {
      qv_index entry = (qv_index[]){window[i].offset, window[i].size, window[i].stride}[list];
      entries[i] = entry.value.ptr ? mlirShapedTypeGetDynamicSize() : entry.constant;
      if (!entry.value.ptr) continue;
      operands[count++] = entry.value;
      segments[segment]++;
    }
    attributes[list] = qv_named(lists[list], mlirDenseI64ArrayGet(context, rank, entries));
  }
  attributes[3] =
      qv_named("operandSegmentSizes", mlirDenseI32ArrayGet(context, (intptr_t)segment, segments));
  return emit_with(builder,
                   (qv_op_parts){.name = name,
                                 .operands = operands,
                                 .operand_count = count,
                                 .attributes = attributes,
                                 .attribute_count = QV_COUNT_OF(attributes)},
                   result);
}

MlirValue qv_emit_extract_slice(qv_builder builder, MlirType result, MlirValue tensor,
                                const qv_window_axis *window) {
  return emit_slice(builder, "tensor.extract_slice", result, 1, &tensor, window);
}

MlirValue qv_emit_insert_slice(qv_builder builder, MlirValue slice, MlirValue tensor,
                               const qv_window_axis *window) {
  return emit_slice(builder, "tensor.insert_slice", mlirValueGetType(tensor), 2,
                    (MlirValue[]){slice, tensor}, window);
}

static MlirBlock add_region(MlirOperationState *state) {
  MlirRegion region = mlirRegionCreate();
  MlirBlock block = mlirBlockCreate(0, NULL, NULL);
  mlirRegionAppendOwnedBlock(region, block);
  mlirOperationStateAddOwnedRegions(state, 1, &region);
  return block;
}

static void enter(qv_builder *builder, MlirOperationState *state, size_t count,
                  const MlirValue *carried) {
  for (size_t i = 0; i < count; i++)
    mlirOperationStateAddResults(state, 1, (MlirType[]){mlirValueGetType(carried[i])});
  MlirOperation op = mlirOperationCreate(state);
  mlirBlockInsertOwnedOperationBefore(builder->cursor.block, builder->cursor.before, op);
  builder->cursor = (qv_cursor){.block = qv_body(op)};
}

static void emit_yield(MlirBlock block, MlirLocation location, size_t count,
                       const MlirValue *values) {
  qv_build((qv_cursor){.block = block}, (qv_op_parts){.name = "scf.yield",
                                                      .location = location,
                                                      .operands = values,
                                                      .operand_count = count});
}

MlirValue qv_open_for(qv_builder *builder, qv_index end, size_t count, MlirValue *carried) {
  MlirOperationState state = mlirOperationStateGet(qv_ref("scf.for"), builder->location);
  const qv_index bounds[] = {{.constant = 0}, end, {.constant = 1}};
  for (size_t i = 0; i < QV_COUNT_OF(bounds); i++)
    mlirOperationStateAddOperands(&state, 1, (MlirValue[]){qv_emit_index(*builder, bounds[i])});
  mlirOperationStateAddOperands(&state, (intptr_t)count, carried);
  MlirBlock body = add_region(&state);
  MlirValue counter =
      mlirBlockAddArgument(body, mlirIndexTypeGet(context_of(*builder)), builder->location);
  for (size_t i = 0; i < count; i++)
    carried[i] = mlirBlockAddArgument(body, mlirValueGetType(carried[i]), builder->location);
  enter(builder, &state, count, carried);
  return counter;
}

void qv_open_if(qv_builder *builder, MlirValue condition, size_t count, const MlirValue *carried) {
  MlirOperationState state = mlirOperationStateGet(qv_ref("scf.if"), builder->location);
  mlirOperationStateAddOperands(&state, 1, &condition);
  add_region(&state);
  emit_yield(add_region(&state), builder->location, count, carried);
  enter(builder, &state, count, carried);
}

void qv_close(qv_builder *builder, qv_builder outer, size_t count, MlirValue *carried) {
  for (MlirBlock block = builder->cursor.block; !mlirBlockEqual(block, outer.cursor.block);) {
    emit_yield(block, builder->location, count, carried);
    MlirOperation op = mlirBlockGetParentOperation(block);
    for (size_t i = 0; i < count; i++) carried[i] = mlirOperationGetResult(op, (intptr_t)i);
    block = mlirOperationGetBlock(op);
  }
  *builder = outer;
}
