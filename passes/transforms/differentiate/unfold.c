/* Ops that have no rule of their own, in terms of those that do. */
#include "transforms/differentiate/nest.h"

#include "support/inline.h"

void qv_unfold_elementwise(qv_builder builder, MlirOperation op, MlirValue *out_results) {
  size_t count = qv_operand_count(op);
  MlirValue *operands = qv_allocate(count + 1, sizeof *operands);
  qv_list *maps = qv_allocate(count + 1, sizeof *maps);
  qv_shape shape = qv_shape_of(builder, qv_operand(op, count - 1));
  for (size_t i = 0; i < count; i++) operands[i] = qv_operand(op, i);
  operands[count] = qv_emit_empty(builder, &shape, qv_element_type(qv_result(op)));
  for (size_t i = 0; i <= count; i++) maps[i] = qv_list_range(qv_rank(operands[i]));
  MlirOperation loops = qv_open_loops(
      &builder,
      (qv_loops){
          .count = shape.rank, .inputs = count, .outputs = 1, .operands = operands, .maps = maps});
  MlirOperation scalar = mlirOperationClone(op);
  mlirBlockAppendOwnedOperation(builder.cursor.block, scalar);
  for (size_t i = 0; i < count; i++)
    mlirOperationSetOperand(scalar, (intptr_t)i, qv_loop_element(loops, i));
  *out_results = qv_result(scalar);
  mlirValueSetType(*out_results, qv_element_type(qv_result(op)));
  qv_close_loops(&builder, 1, out_results);
  free(maps);
  free(operands);
}

static void open_loops(qv_builder *builder, const qv_nest *nest, bool are_parallel,
                       MlirValue *carried, qv_index *counters) {
  for (int64_t loop = 0; loop < nest->loop_count; loop++) {
    if (qv_list_has(&nest->maps[nest->input_count], loop) != are_parallel) continue;
    size_t owner = 0;
    while (!qv_list_has(&nest->maps[owner], loop)) owner++;
    qv_index extent = qv_emit_extent(*builder, qv_operand(nest->op, owner),
                                     qv_list_find(&nest->maps[owner], loop));
    counters[loop].value = qv_open_for(builder, extent, qv_count_results(nest->op), carried);
  }
}

static void locate(const qv_list *map, const qv_index *counters, qv_index *out_at) {
  for (int64_t axis = 0; axis < map->count; axis++)
    out_at[axis] = map->at[axis] < 0 ? (qv_index){0} : counters[map->at[axis]];
}

static MlirValue emit_element(qv_builder builder, const qv_nest *nest, size_t operand,
                              const qv_index *counters) {
  MlirValue value = qv_operand(nest->op, operand);
  qv_index at[QV_MAX_RANK];
  locate(&nest->maps[operand], counters, at);
  return qv_is_tensor(value) ? qv_emit_extract(builder, value, at) : value;
}

/* The loops that reduce are the inner ones and carry scalars, so little is saved for them. */
void qv_unfold_structured(qv_builder builder, MlirOperation op, MlirValue *out_results) {
  qv_nest nest;
  qv_nest_read(op, &nest);
  size_t count = qv_count_results(op);
  MlirValue *elements = qv_allocate(nest.operand_count, sizeof *elements);
  MlirValue *sums = elements + nest.input_count;
  qv_index counters[QV_MAX_RANK] = {0};
  for (size_t r = 0; r < count; r++) out_results[r] = qv_operand(op, nest.input_count + r);
  qv_builder outer = builder;
  open_loops(&builder, &nest, true, out_results, counters);
  qv_builder point = builder;
  for (size_t r = 0; r < count; r++)
    sums[r] = emit_element(builder, &nest, nest.input_count + r, counters);
  open_loops(&builder, &nest, false, sums, counters);
  for (size_t i = 0; i < nest.input_count; i++)
    elements[i] = emit_element(builder, &nest, i, counters);
  qv_op_range range = qv_range_open(builder);
  qv_copy_body(builder.cursor, op, elements, sums);
  qv_op_list copies = qv_range_list(range);
  for (size_t i = 0; i < copies.count; i++) {
    if (!qv_op_is(copies.items[i], "linalg.index")) continue;
    int64_t loop = mlirIntegerAttrGetValueInt(qv_attribute(copies.items[i], "dim"));
    for (size_t r = 0; r < count; r++)
      if (qv_same(sums[r], qv_result(copies.items[i]))) sums[r] = counters[loop].value;
    mlirValueReplaceAllUsesOfWith(qv_result(copies.items[i]), counters[loop].value);
    mlirOperationDestroy(copies.items[i]);
  }
  qv_close(&builder, point, count, sums);
  for (size_t r = 0; r < count; r++) {
    qv_index at[QV_MAX_RANK];
    locate(&nest.maps[nest.input_count + r], counters, at);
    out_results[r] = qv_emit_insert(builder, sums[r], out_results[r], at);
  }
  qv_close(&builder, outer, count, out_results);
  free(copies.items);
  free(elements);
  free(nest.maps);
}

/* The default is the first region. Exactly one of the branches replaces the zeros. */
void qv_unfold_switch(qv_builder builder, MlirOperation op, MlirValue *out_results) {
  size_t count = qv_count_results(op);
  for (size_t r = 0; r < count; r++)
    out_results[r] = qv_emit_zeros_like(builder, qv_nth_result(op, r));
  MlirValue otherwise = qv_emit_number(builder, qv_integer_type(builder, 1), 1);
  for (intptr_t region = mlirOperationGetNumRegions(op); region-- > 0;) {
    MlirValue condition = otherwise;
    if (region) {
      int64_t label = mlirDenseI64ArrayGetElement(qv_attribute(op, "cases"), region - 1);
      condition = qv_emit_compare(builder, QV_EQ, (qv_index){.value = qv_operand(op, 0)},
                                  (qv_index){.constant = label});
      otherwise = qv_emit_and(builder, otherwise, qv_one_minus(builder, condition));
    }
    qv_builder outer = builder;
    qv_open_if(&builder, condition, count, out_results);
    qv_copy_region(builder.cursor, op, region, NULL, out_results);
    qv_close(&builder, outer, count, out_results);
  }
}

/* Gives a block of a copied while loop the counter as its last argument and operand. */
static void pass_counter(MlirBlock block, bool counts) {
  MlirOperation exit = qv_last_op(block);
  qv_builder builder = qv_builder_before(exit);
  qv_index counter = {.value = mlirBlockAddArgument(block,
                                                    mlirIndexTypeGet(mlirOperationGetContext(exit)),
                                                    builder.location)};
  qv_value_list operands = {0};
  for (size_t i = 0; i < qv_operand_count(exit); i++) QV_PUSH(operands, qv_operand(exit, i));
  QV_PUSH(operands, qv_emit_sum(builder, counter, (qv_index){.constant = counts}).value);
  mlirOperationSetOperands(exit, (intptr_t)operands.count, operands.items);
  free(operands.items);
}

static qv_index emit_trip_count(qv_builder builder, MlirOperation loop) {
  MlirOperation copy = mlirOperationClone(loop);
  MlirOperationState state = mlirOperationStateGet(qv_ref("scf.while"), builder.location);
  MlirValue zero = qv_emit_index(builder, (qv_index){0});
  for (size_t i = 0; i <= qv_operand_count(loop); i++)
    mlirOperationStateAddOperands(
        &state, 1, (MlirValue[]){i < qv_operand_count(loop) ? qv_operand(loop, i) : zero});
  for (size_t r = 0; r <= qv_count_results(loop); r++)
    mlirOperationStateAddResults(
        &state, 1,
        (MlirType[]){mlirValueGetType(r < qv_count_results(loop) ? qv_nth_result(loop, r) : zero)});
  for (intptr_t r = 0; r < 2; r++) {
    MlirRegion region = mlirRegionCreate();
    mlirRegionTakeBody(region, mlirOperationGetRegion(copy, r));
    mlirOperationStateAddOwnedRegions(&state, 1, &region);
  }
  mlirOperationDestroy(copy);
  MlirOperation counting = mlirOperationCreate(&state);
  mlirBlockInsertOwnedOperationBefore(builder.cursor.block, builder.cursor.before, counting);
  for (intptr_t r = 0; r < 2; r++) pass_counter(qv_nth_body(counting, r), r);
  return (qv_index){.value = qv_nth_result(counting, qv_count_results(loop))};
}

/* One run counts the steps, so that a counted loop can repeat them. */
void qv_unfold_while(qv_builder builder, MlirOperation op, MlirValue *out_results) {
  size_t count = qv_operand_count(op);
  MlirValue *carried = qv_allocate(count + 1 + qv_count_results(op), sizeof *carried);
  MlirValue *tested = carried + count; /* the condition, and what goes with it */
  for (size_t i = 0; i < count; i++) carried[i] = qv_operand(op, i);
  qv_builder outer = builder;
  qv_open_for(&builder, emit_trip_count(outer, op), count, carried);
  qv_copy_region(builder.cursor, op, 0, carried, tested);
  qv_copy_region(builder.cursor, op, 1, tested + 1, carried);
  qv_close(&builder, outer, count, carried);
  qv_copy_region(builder.cursor, op, 0, carried, tested);
  memcpy(out_results, tested + 1, qv_count_results(op) * sizeof *tested);
  free(carried);
}
