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

/* An scf op with the results of `op`, and two empty blocks. */
static MlirOperation build_like(qv_builder builder, MlirOperation op, MlirOperationState *state) {
  for (intptr_t i = 0; i < mlirOperationGetNumResults(op); i++)
    mlirOperationStateAddResults(state, 1,
                                 (MlirType[]){carried_type(mlirOperationGetResult(op, i))});
  for (intptr_t i = 0; i < 2; i++) {
    MlirRegion region = mlirRegionCreate();
    mlirRegionAppendOwnedBlock(region, mlirBlockCreate(0, NULL, NULL));
    mlirOperationStateAddOwnedRegions(state, 1, &region);
  }
  MlirOperation built = mlirOperationCreate(state);
  mlirBlockInsertOwnedOperationBefore(builder.cursor.block, builder.cursor.before, built);
  return built;
}

static qv_builder enter(qv_builder builder, MlirOperation op, intptr_t region) {
  builder.cursor =
      (qv_cursor){.block = mlirRegionGetFirstBlock(mlirOperationGetRegion(op, region))};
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

static bool check_branches(MlirOperation op) {
  size_t count = (size_t)mlirOperationGetNumResults(op);
  MlirType *types = result_types(op);
  bool ok = true;
  for (intptr_t r = 0; ok && r < mlirOperationGetNumRegions(op); r++)
    ok = qv_check_region(op, r, 0, NULL, count, types);
  free(types);
  return ok;
}

/* Finds the branch from `first` to `last` by bisection. A negative index is too large as an
 * unsigned number, and so takes the last. Upstream does not bufferize scf.index_switch soundly. */
static void emit_branches(qv_builder builder, MlirOperation op, MlirValue index, intptr_t first,
                          intptr_t last, MlirValue *out_results) {
  if (first == last) {
    qv_move_region(builder, op, first, out_results);
    return;
  }
  intptr_t middle = first + ((last - first) / 2);
  MlirValue condition = qv_kind_of(mlirValueGetType(index)) == QV_BOOLEAN
                            ? index
                            : qv_compare_with(builder, QV_ULE, index, (double)middle);
  MlirOperationState state = mlirOperationStateGet(qv_ref("scf.if"), builder.location);
  mlirOperationStateAddOperands(&state, 1, &condition);
  MlirOperation branch = build_like(builder, op, &state);
  for (intptr_t half = 0; half < 2; half++) {
    qv_builder inner = enter(builder, branch, half);
    emit_branches(inner, op, index, half ? middle + 1 : first, half ? last : middle, out_results);
    leave(inner, "scf.yield", (size_t)mlirOperationGetNumResults(op), out_results);
  }
  take_results(branch, out_results);
}

bool qv_lower_branches(qv_builder builder, MlirOperation op, MlirValue *out_results) {
  MlirValue index = qv_operand(op, 0);
  unsigned width = strcmp(qv_hlo_name(op), "if") == 0 ? 1 : 32;
  if (qv_rank(index) || !mlirTypeEqual(qv_element_type(index), qv_integer_type(builder, width)))
    return qv_reject(op, "needs an operand of type tensor<i%u>", width);
  if (!mlirOperationGetNumRegions(op)) return qv_reject(op, "needs a branch");
  if (!check_branches(op)) return false;
  emit_branches(builder, op, qv_emit_uniform(builder, index), 0, mlirOperationGetNumRegions(op) - 1,
                out_results);
  return true;
}
