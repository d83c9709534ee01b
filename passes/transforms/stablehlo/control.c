/* Loops and branches. They carry a tensor of rank 0 as a scalar, which needs no buffer. */
#include "transforms/stablehlo/rules.h"

static MlirType carried_type(MlirValue value) {
  return qv_rank(value) ? mlirValueGetType(value) : qv_element_type(value);
}

/* The caller frees them. */
static MlirType *result_types(MlirOperation op) {
  MlirType *types = qv_allocate((size_t)mlirOperationGetNumResults(op), sizeof *types);
  for (intptr_t i = 0; i < mlirOperationGetNumResults(op); i++)
    types[i] = mlirValueGetType(mlirOperationGetResult(op, i));
  return types;
}

/* An scf op with the results of `op`, and an empty block for each of its regions. */
static MlirOperation build_like(qv_builder builder, MlirOperation op, MlirOperationState *state) {
  for (intptr_t i = 0; i < mlirOperationGetNumResults(op); i++)
    mlirOperationStateAddResults(state, 1, (MlirType[]){carried_type(mlirOperationGetResult(op, i))});
  for (intptr_t i = 0; i < mlirOperationGetNumRegions(op); i++) {
    MlirRegion region = mlirRegionCreate();
    mlirRegionAppendOwnedBlock(region, mlirBlockCreate(0, NULL, NULL));
    mlirOperationStateAddOwnedRegions(state, 1, &region);
  }
  MlirOperation built = mlirOperationCreate(state);
  mlirBlockInsertOwnedOperationBefore(builder.cursor.block, builder.cursor.before, built);
  return built;
}

static qv_builder enter(qv_builder builder, MlirOperation op, intptr_t region) {
  builder.cursor = (qv_cursor){.block = mlirRegionGetFirstBlock(mlirOperationGetRegion(op, region))};
  return builder;
}

static void leave(qv_builder builder, const char *name, size_t count, const MlirValue *values) {
  qv_build(builder.cursor, (qv_op_parts){.name = name,
                                         .location = builder.location,
                                         .operands = values,
                                         .operand_count = count});
}

static void take_results(MlirOperation op, MlirValue *out_results) {
  for (intptr_t i = 0; i < mlirOperationGetNumResults(op); i++)
    out_results[i] = mlirOperationGetResult(op, i);
}

static bool check_passes_on(MlirOperation op) {
  bool ok = mlirOperationGetNumOperands(op) == mlirOperationGetNumResults(op);
  for (intptr_t i = 0; ok && i < mlirOperationGetNumResults(op); i++)
    ok = mlirTypeEqual(mlirValueGetType(mlirOperationGetOperand(op, i)),
                       mlirValueGetType(mlirOperationGetResult(op, i)));
  return ok || qv_reject(op, "needs results of its operands' types");
}

bool qv_lower_barrier(qv_builder builder, MlirOperation op, MlirValue *out_results) {
  (void)builder;
  if (!check_passes_on(op)) return false;
  for (size_t i = 0; i < qv_operand_count(op); i++) out_results[i] = qv_operand(op, i);
  return true;
}

static void emit_while(qv_builder builder, MlirOperation op, MlirValue *out_results) {
  size_t count = qv_operand_count(op);
  MlirValue *values = qv_allocate(count + 1, sizeof *values);
  for (size_t i = 0; i < count; i++) {
    MlirValue operand = qv_operand(op, i);
    values[i] = qv_rank(operand) ? operand : qv_emit_uniform(builder, operand);
  }
  MlirOperationState state = mlirOperationStateGet(qv_ref("scf.while"), builder.location);
  mlirOperationStateAddOperands(&state, (intptr_t)count, values);
  MlirOperation loop = build_like(builder, op, &state);
  for (intptr_t region = 0; region < 2; region++) {
    qv_builder inner = enter(builder, loop, region);
    for (size_t i = 0; i < count; i++)
      values[i] = out_results[i] = mlirBlockAddArgument(
          inner.cursor.block, carried_type(qv_operand(op, i)), builder.location);
    qv_move_region(inner, op, region, values);
    if (!region) memcpy(values + 1, out_results, count * sizeof *values);
    leave(inner, region ? "scf.yield" : "scf.condition", count + !region, values);
  }
  take_results(loop, out_results);
  free(values);
}

bool qv_lower_while(qv_builder builder, MlirOperation op, MlirValue *out_results) {
  size_t count = qv_operand_count(op);
  MlirType truth = qv_shape_type(&(qv_shape){0}, qv_integer_type(builder, 1));
  MlirType *types = result_types(op);
  bool ok = check_passes_on(op) && qv_check_region(op, 0, count, types, 1, &truth) &&
            qv_check_region(op, 1, count, types, count, types);
  free(types);
  if (ok) emit_while(builder, op, out_results);
  return ok;
}

/* Region r of the new op is region r - shift of `op`, counted round. */
static bool emit_branches(qv_builder builder, MlirOperation op, MlirOperationState *state,
                          intptr_t shift, MlirValue *out_results) {
  size_t count = (size_t)mlirOperationGetNumResults(op);
  intptr_t regions = mlirOperationGetNumRegions(op);
  MlirOperation branch = build_like(builder, op, state);
  MlirType *types = result_types(op);
  bool ok = true;
  for (intptr_t r = 0; ok && r < regions; r++) ok = qv_check_region(op, r, 0, NULL, count, types);
  free(types);
  for (intptr_t r = 0; ok && r < regions; r++) {
    qv_builder inner = enter(builder, branch, (r + shift) % regions);
    qv_move_region(inner, op, r, out_results);
    leave(inner, "scf.yield", count, out_results);
  }
  take_results(branch, out_results);
  return ok;
}

static bool emit_if(qv_builder builder, MlirOperation op, MlirValue condition,
                    MlirValue *out_results) {
  MlirOperationState state = mlirOperationStateGet(qv_ref("scf.if"), builder.location);
  mlirOperationStateAddOperands(&state, 1, &condition);
  return emit_branches(builder, op, &state, 0, out_results);
}

bool qv_lower_if(qv_builder builder, MlirOperation op, MlirValue *out_results) {
  if (qv_rank(qv_operand(op, 0)) || qv_operand_kind(op, 0) != QV_BOOLEAN)
    return qv_reject(op, "needs a condition of type tensor<i1>");
  return emit_if(builder, op, qv_emit_uniform(builder, qv_operand(op, 0)), out_results);
}

/* An index that is out of range takes the last branch, which is the switch's default. */
bool qv_lower_case(qv_builder builder, MlirOperation op, MlirValue *out_results) {
  MlirValue index = qv_operand(op, 0);
  intptr_t last = mlirOperationGetNumRegions(op) - 1;
  if (qv_rank(index) || !mlirTypeEqual(qv_element_type(index), qv_integer_type(builder, 32)) || last < 0)
    return qv_reject(op, "needs an index of type tensor<i32>, and at least one branch");
  index = qv_emit_uniform(builder, index);
  if (last == 1) return emit_if(builder, op, qv_compare_with(builder, QV_EQ, index, 0), out_results);
  int64_t *numbers = qv_allocate((size_t)last, sizeof *numbers);
  for (intptr_t i = 0; i < last; i++) numbers[i] = i;
  MlirNamedAttribute cases =
      qv_named("cases", mlirDenseI64ArrayGet(mlirOperationGetContext(op), last, numbers));
  free(numbers);
  index = qv_emit_to_index(builder, index).value;
  MlirOperationState state = mlirOperationStateGet(qv_ref("scf.index_switch"), builder.location);
  mlirOperationStateAddOperands(&state, 1, &index);
  mlirOperationStateAddAttributes(&state, 1, &cases);
  return emit_branches(builder, op, &state, 1, out_results);
}
