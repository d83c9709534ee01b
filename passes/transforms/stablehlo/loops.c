/* Builds linalg's ops, and fills their bodies. */
#include "transforms/stablehlo/tensors.h"

#include "mlir-c/AffineExpr.h"
#include "mlir-c/AffineMap.h"

static MlirAttribute maps_of(MlirContext context, const qv_loops *loops) {
  size_t count = loops->inputs + loops->outputs;
  MlirAttribute *maps = qv_allocate(count, sizeof *maps);
  for (size_t i = 0; i < count; i++) {
    const qv_list *map = &loops->maps[i];
    MlirAffineExpr entries[QV_MAX_RANK];
    for (int64_t axis = 0; axis < map->count; axis++)
      entries[axis] = map->at[axis] < 0 ? mlirAffineConstantExprGet(context, 0)
                                        : mlirAffineDimExprGet(context, map->at[axis]);
    maps[i] = mlirAffineMapAttrGet(mlirAffineMapGet(context, loops->count, 0, map->count, entries));
  }
  MlirAttribute array = mlirArrayAttrGet(context, (intptr_t)count, maps);
  free(maps);
  return array;
}

static MlirAttribute iterators_of(MlirContext context, const qv_loops *loops) {
  MlirAttribute iterators[QV_MAX_RANK];
  const qv_list *output = &loops->maps[loops->inputs + loops->outputs - 1];
  for (int64_t i = 0; i < loops->count; i++)
    iterators[i] = mlirAttributeParseGet(context, qv_ref(qv_list_has(output, i)
                                                             ? "#linalg.iterator_type<parallel>"
                                                             : "#linalg.iterator_type<reduction>"));
  return mlirArrayAttrGet(context, loops->count, iterators);
}

static void add_attribute(MlirOperationState *state, MlirNamedAttribute attribute) {
  mlirOperationStateAddAttributes(state, 1, &attribute);
}

MlirOperation qv_open_loops(qv_builder *builder, qv_loops loops) {
  MlirContext context = mlirLocationGetContext(builder->location);
  const char *name = loops.name ? loops.name : "linalg.generic";
  MlirOperationState state = mlirOperationStateGet(qv_ref(name), builder->location);
  MlirBlock body = mlirBlockCreate(0, NULL, NULL);
  for (size_t i = 0; i < loops.inputs + loops.outputs; i++) {
    mlirOperationStateAddOperands(&state, 1, &loops.operands[i]);
    mlirBlockAddArgument(body, qv_element_type(loops.operands[i]), builder->location);
    if (i >= loops.inputs)
      mlirOperationStateAddResults(&state, 1, (MlirType[]){mlirValueGetType(loops.operands[i])});
  }
  /* The ops that have an attribute of their own have one input and one output, and no segments. */
  int32_t segments[] = {(int32_t)loops.inputs, (int32_t)loops.outputs};
  add_attribute(&state,
                loops.attribute.attribute.ptr
                    ? loops.attribute
                    : qv_named("operandSegmentSizes", mlirDenseI32ArrayGet(context, 2, segments)));
  if (loops.maps) add_attribute(&state, qv_named("indexing_maps", maps_of(context, &loops)));
  if (!loops.name) add_attribute(&state, qv_named("iterator_types", iterators_of(context, &loops)));
  MlirRegion region = mlirRegionCreate();
  mlirRegionAppendOwnedBlock(region, body);
  mlirOperationStateAddOwnedRegions(&state, 1, &region);
  MlirOperation op = mlirOperationCreate(&state);
  mlirBlockInsertOwnedOperationBefore(builder->cursor.block, builder->cursor.before, op);
  builder->cursor = (qv_cursor){.block = body};
  return op;
}

MlirValue qv_emit_loop_index(qv_builder builder, int64_t loop) {
  MlirContext context = mlirLocationGetContext(builder.location);
  MlirNamedAttribute dim = qv_named("dim", qv_integer_attribute(context, loop));
  MlirType type = mlirIndexTypeGet(context);
  return qv_result(qv_build(
      builder.cursor, (qv_op_parts){"linalg.index", builder.location, NULL, 0, &dim, 1, &type, 1}));
}

void qv_open_points(qv_builder *builder, const qv_shape *shape, size_t count, const MlirValue *like,
                    qv_index *out_point) {
  MlirValue *outputs = qv_allocate(count, sizeof *outputs);
  qv_list *maps = qv_allocate(count, sizeof *maps);
  for (size_t i = 0; i < count; i++) {
    outputs[i] = qv_emit_empty(*builder, shape, qv_element_type(like[i]));
    maps[i] = qv_list_range(shape->rank);
  }
  qv_open_loops(
      builder,
      (qv_loops){.count = shape->rank, .outputs = count, .operands = outputs, .maps = maps});
  for (int64_t i = 0; i < shape->rank; i++)
    out_point[i] = (qv_index){.value = qv_emit_loop_index(*builder, i)};
  free(maps);
  free(outputs);
}

void qv_close_loops(qv_builder *builder, size_t count, MlirValue *values) {
  MlirOperation op = mlirBlockGetParentOperation(builder->cursor.block);
  qv_build(builder->cursor, (qv_op_parts){.name = "linalg.yield",
                                          .location = builder->location,
                                          .operands = values,
                                          .operand_count = count});
  for (size_t i = 0; i < count; i++) values[i] = mlirOperationGetResult(op, (intptr_t)i);
  builder->cursor = (qv_cursor){mlirOperationGetBlock(op), mlirOperationGetNextInBlock(op)};
}

MlirValue qv_emit_yielding(qv_builder builder, const char *name, MlirNamedAttribute attribute,
                           MlirValue input, MlirValue output) {
  MlirOperation op = qv_open_loops(&builder, (qv_loops){.name = name,
                                                        .attribute = attribute,
                                                        .inputs = 1,
                                                        .outputs = 1,
                                                        .operands = (MlirValue[]){input, output}});
  MlirValue value = qv_loop_element(op, 0);
  qv_close_loops(&builder, 1, &value);
  return value;
}

void qv_move_region(qv_builder builder, MlirOperation op, intptr_t region, MlirValue *values) {
  MlirBlock block = qv_region_block(op, region);
  for (intptr_t i = 0; i < mlirBlockGetNumArguments(block); i++)
    mlirValueReplaceAllUsesOfWith(mlirBlockGetArgument(block, i),
                                  qv_is_tensor(values[i]) ? values[i]
                                                          : qv_emit_boxed(builder, values[i]));
  MlirOperation inner = mlirBlockGetFirstOperation(block);
  for (MlirOperation next; (next = mlirOperationGetNextInBlock(inner)).ptr; inner = next) {
    mlirOperationRemoveFromParent(inner);
    mlirBlockInsertOwnedOperationBefore(builder.cursor.block, builder.cursor.before, inner);
  }
  for (size_t i = 0; i < qv_operand_count(inner); i++) {
    MlirValue value = qv_operand(inner, i);
    values[i] = qv_rank(value) ? value : qv_emit_uniform(builder, value);
  }
}
