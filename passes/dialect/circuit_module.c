/* docs/dialect.md shows the text. Parsing that would take longer than compiling a small circuit. */
#include "dialect/circuit_module.h"

#include "support/builder.h"

static MlirType tensor_type(MlirContext context, intptr_t rank, const int64_t *shape) {
  return mlirRankedTensorTypeGet(rank, shape, mlirF64TypeGet(context), (MlirAttribute){0});
}

static MlirOperation emit_around(qv_cursor cursor, MlirOperationState *state, MlirBlock body) {
  MlirRegion region = mlirRegionCreate();
  mlirRegionAppendOwnedBlock(region, body);
  mlirOperationStateAddOwnedRegions(state, 1, &region);
  MlirOperation op = mlirOperationCreate(state);
  mlirBlockAppendOwnedOperation(cursor.block, op);
  return op;
}

static void emit_ending(qv_builder builder, const char *name, MlirValue value) {
  qv_build(builder.cursor,
           (qv_op_parts){
               .name = name, .location = builder.location, .operands = &value, .operand_count = 1});
}

/* Of the block that `builder` is at the end of. */
static MlirOperation emit_function(MlirModule module, const char *name, qv_builder builder,
                                   MlirValue result) {
  MlirContext context = mlirModuleGetContext(module);
  emit_ending(builder, "func.return", result);
  MlirType from = mlirValueGetType(mlirBlockGetArgument(builder.cursor.block, 0));
  MlirType to = mlirValueGetType(result);
  MlirOperationState state = mlirOperationStateGet(qv_ref("func.func"), builder.location);
  MlirOperation function =
      emit_around((qv_cursor){.block = mlirModuleGetBody(module)}, &state, builder.cursor.block);
  mlirOperationSetInherentAttributeByName(function, qv_ref("sym_name"),
                                          qv_string_attribute(context, name));
  mlirOperationSetInherentAttributeByName(
      function, qv_ref("function_type"),
      mlirTypeAttrGet(mlirFunctionTypeGet(context, 1, &from, 1, &to)));
  return function;
}

/* `row` may be NULL. */
static MlirValue emit_on_circuit(qv_builder builder, const char *name, MlirType result,
                                 const MlirValue *row) {
  MlirNamedAttribute callee =
      qv_named("callee", mlirFlatSymbolRefAttrGet(mlirTypeGetContext(result), qv_ref("circuit")));
  return qv_result(qv_build(builder.cursor, (qv_op_parts){.name = name,
                                                          .location = builder.location,
                                                          .operands = row,
                                                          .operand_count = row != NULL,
                                                          .attributes = &callee,
                                                          .attribute_count = 1,
                                                          .results = &result,
                                                          .result_count = 1}));
}

static void emit_main(MlirModule module, MlirType row_type, MlirType probs_type,
                      MlirLocation location) {
  MlirContext context = mlirModuleGetContext(module);
  int64_t any = mlirShapedTypeGetDynamicSize(), inputs = mlirShapedTypeGetDimSize(row_type, 0);
  MlirType index = mlirIndexTypeGet(context);
  MlirType table_type = tensor_type(context, 2, (int64_t[]){any, inputs});
  MlirType all_type = tensor_type(context, 2, (int64_t[]){any, any});

  qv_builder outer = {{.block = mlirBlockCreate(1, &table_type, &location)}, location};
  MlirValue table = mlirBlockGetArgument(outer.cursor.block, 0);
  const qv_index first = {.constant = 0}, unit = {.constant = 1};
  MlirValue zero = qv_emit_index(outer, first), one = qv_emit_index(outer, unit);
  MlirValue rows = qv_emit(outer, "tensor.dim", index, 2, (MlirValue[]){table, zero});
  /* The columns are a value and not part of the type, since 2^k need not fit in an index. */
  MlirValue columns = emit_on_circuit(outer, "qv.columns", index, NULL);
  MlirValue empty = qv_emit(outer, "tensor.empty", all_type, 2, (MlirValue[]){rows, columns});

  MlirBlock turn =
      mlirBlockCreate(2, (MlirType[]){index, all_type}, (MlirLocation[]){location, location});
  qv_builder inner = {{.block = turn}, location};
  qv_window_axis this_row = {{.value = mlirBlockGetArgument(turn, 0)}, unit, unit};
  /* MLIR rejects a literal offset into an axis of length 0, even for a slice of length 0. */
  qv_window_axis all_inputs = {
      inputs ? first : (qv_index){.value = zero}, {.constant = inputs}, unit};
  MlirValue row =
      qv_emit_extract_slice(inner, row_type, table, (qv_window_axis[]){this_row, all_inputs});
  MlirValue probs = emit_on_circuit(inner, "func.call", probs_type, &row);
  qv_window_axis all_columns = {first, {.value = columns}, unit};
  emit_ending(inner, "scf.yield",
              qv_emit_insert_slice(inner, probs, mlirBlockGetArgument(turn, 1),
                                   (qv_window_axis[]){this_row, all_columns}));

  MlirOperationState loop = mlirOperationStateGet(qv_ref("scf.for"), location);
  mlirOperationStateAddOperands(&loop, 4, (MlirValue[]){zero, rows, one, empty});
  mlirOperationStateAddResults(&loop, 1, &all_type);
  emit_function(module, "main", outer, qv_result(emit_around(outer.cursor, &loop, turn)));
}

MlirModule qv_circuit_module_create(MlirBlock body, uint32_t input_count, MlirLocation location) {
  MlirContext context = mlirLocationGetContext(location);
  MlirModule module = mlirModuleCreateEmpty(location);
  MlirType row_type = tensor_type(context, 1, (int64_t[]){input_count});
  MlirType probs_type = tensor_type(context, 1, (int64_t[]){mlirShapedTypeGetDynamicSize()});
  mlirBlockArgumentSetType(mlirBlockGetArgument(body, 0), row_type);
  qv_builder builder = {{.block = body}, location};
  MlirOperation circuit =
      emit_function(module, "circuit", builder, qv_emit(builder, "qv.probs", probs_type, 0, NULL));
  mlirOperationSetInherentAttributeByName(circuit, qv_ref("sym_visibility"),
                                          qv_string_attribute(context, "private"));
  mlirOperationSetDiscardableAttributeByName(circuit, qv_ref("qv.circuit"),
                                             mlirUnitAttrGet(context));
  emit_main(module, row_type, probs_type, location);
  return module;
}
