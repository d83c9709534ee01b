/* From the hosted form to the LLVM dialect. Upstream's passes do all but the calls. */
#include "codegen/steps.h"

#include "mlir-c/Dialect/LLVM.h"
#include "support/upstream.h"

typedef struct lowering {
  qv_codegen *codegen;
  MlirType pointer;
  /* The functions declared so far, by their name and type. */
  qv_map symbol_of_key;
  QV_ARRAY(MlirAttribute) symbols;
} lowering;

static MlirAttribute declare(lowering *self, const char *name, MlirType type) {
  MlirContext context = self->codegen->context;
  qv_key key = {(uintptr_t)qv_string_attribute(context, name).ptr, (uintptr_t)type.ptr, 0};
  uint32_t known = qv_map_get(&self->symbol_of_key, key);
  if (known < self->symbols.count) return self->symbols.items[known];
  char numbered[64];
  snprintf(numbered, sizeof numbered, "%s.%zu", name, self->symbols.count);
  MlirNamedAttribute attributes[] = {
      qv_named("sym_name", qv_string_attribute(context, numbered)),
      qv_named("sym_visibility", qv_string_attribute(context, "private")),
      qv_named("function_type", mlirTypeAttrGet(type))};
  MlirOperationState state = mlirOperationStateGet(qv_ref("func.func"), self->codegen->location);
  mlirOperationStateAddAttributes(&state, QV_COUNT_OF(attributes), attributes);
  mlirOperationStateAddOwnedRegions(&state, 1, (MlirRegion[]){mlirRegionCreate()});
  MlirAttribute unique = mlirSymbolTableInsert(self->codegen->symbols, mlirOperationCreate(&state));
  qv_map_set(&self->symbol_of_key, key, (uint32_t)self->symbols.count);
  QV_PUSH(self->symbols, mlirFlatSymbolRefAttrGet(context, mlirStringAttrGetValue(unique)));
  return self->symbols.items[self->symbols.count - 1];
}

/* `result` may be null. */
static MlirOperation call(lowering *self, qv_builder builder, const char *name, size_t count,
                          const MlirValue *operands, MlirType result) {
  MlirType *types = qv_allocate(count, sizeof *types);
  for (size_t i = 0; i < count; i++) types[i] = mlirValueGetType(operands[i]);
  MlirType type = mlirFunctionTypeGet(self->codegen->context, (intptr_t)count, types,
                                      result.ptr != NULL, &result);
  free(types);
  MlirNamedAttribute callee = qv_named("callee", declare(self, name, type));
  return qv_build(builder.cursor, (qv_op_parts){.name = "func.call",
                                                .location = builder.location,
                                                .operands = operands,
                                                .operand_count = count,
                                                .attributes = &callee,
                                                .attribute_count = 1,
                                                .results = &result,
                                                .result_count = result.ptr != NULL});
}

static void add_operands(qv_value_list *list, MlirOperation op) {
  for (size_t i = 0; i < qv_operand_count(op); i++) QV_PUSH(*list, qv_operand(op, i));
}

static void call_site(lowering *self, MlirOperation op, MlirValue host) {
  qv_builder builder = qv_builder_before(op);
  MlirType i32 = mlirIntegerTypeGet(self->codegen->context, 32);
  qv_value_list operands = {0};
  QV_PUSH(operands, host);
  QV_PUSH(operands, qv_emit_constant(builder, mlirIntegerAttrGet(i32, qv_codegen_site_number(op))));
  add_operands(&operands, op);
  MlirType result =
      mlirOperationGetNumResults(op) ? mlirValueGetType(qv_result(op)) : (MlirType){0};
  const char *name = qv_attribute(op, "fails").ptr ? QV_FAILING_SITE_PREFIX : QV_SITE_PREFIX "call";
  qv_replace_op(op, call(self, builder, name, operands.count, operands.items, result));
  free(operands.items);
}

static void pass_host(MlirOperation op, MlirValue host) {
  qv_value_list operands = {0};
  add_operands(&operands, op);
  QV_PUSH(operands, host);
  mlirOperationSetOperands(op, (intptr_t)operands.count, operands.items);
  free(operands.items);
}

/* Attributes from the input could ask LLVM for anything. */
static void drop_attributes(MlirOperation op) {
  static const char *const inherent[] = {"arg_attrs", "res_attrs"};
  for (size_t i = 0; i < QV_COUNT_OF(inherent); i++)
    mlirOperationRemoveAttributeByName(op, qv_ref(inherent[i]));
  while (mlirOperationGetNumDiscardableAttributes(op))
    mlirOperationRemoveDiscardableAttributeByName(
        op, mlirIdentifierStr(mlirOperationGetDiscardableAttribute(op, 0).name));
}

static MlirValue add_host_argument(lowering *self, MlirOperation function) {
  MlirType old = mlirTypeAttrGetValue(qv_attribute(function, "function_type"));
  intptr_t inputs = mlirFunctionTypeGetNumInputs(old);
  intptr_t results = mlirFunctionTypeGetNumResults(old);
  MlirType *types = qv_allocate((size_t)(inputs + 1 + results), sizeof *types);
  for (intptr_t i = 0; i < inputs; i++) types[i] = mlirFunctionTypeGetInput(old, i);
  types[inputs++] = self->pointer;
  for (intptr_t i = 0; i < results; i++) types[inputs + i] = mlirFunctionTypeGetResult(old, i);
  MlirType type =
      mlirFunctionTypeGet(self->codegen->context, inputs, types, results, types + inputs);
  free(types);
  mlirOperationSetAttributeByName(function, qv_ref("function_type"), mlirTypeAttrGet(type));
  return mlirBlockAddArgument(qv_body(function), self->pointer, self->codegen->location);
}

typedef struct needs {
  bool complex, powers;
} needs;

static void host_function(lowering *self, MlirOperation function, needs *wanted) {
  drop_attributes(function);
  MlirValue host = add_host_argument(self, function);
  qv_op_list ops = qv_codegen_list(function);
  for (size_t i = 0; i < ops.count; i++) {
    MlirOperation op = ops.items[i];
    wanted->complex |= qv_op_has_prefix(op, "complex.");
    wanted->powers |= qv_op_is(op, "math.ipowi") || qv_op_is(op, "math.fpowi");
    if (qv_op_is(op, "qv.host")) {
      call_site(self, op, host);
      continue;
    }
    drop_attributes(op);
    if (qv_op_is(op, "func.call")) pass_host(op, host);
    qv_codegen_expand_maths(op);
  }
  free(ops.items);
}

/* LLVM has no intrinsic for these, and upstream would compute some from a formula that cancels. */
static const char *libm_name(MlirOperation op) {
  static const char *const names[] = {"acosh", "asinh", "atanh", "cbrt",
                                      "erf",   "erfc",  "expm1", "log1p"};
  if (!qv_op_has_prefix(op, "math.")) return NULL;
  for (size_t i = 0; i < QV_COUNT_OF(names); i++)
    if (strcmp(qv_op_name(op) + strlen("math."), names[i]) == 0) return names[i];
  return NULL;
}

static void call_libm(lowering *self, MlirOperation op, const char *function) {
  qv_builder builder = qv_builder_before(op);
  MlirValue value = qv_operand(op, 0);
  MlirType type = mlirValueGetType(value);
  MlirType wide = mlirTypeIsAF16(type) ? mlirF32TypeGet(self->codegen->context) : type;
  char name[32];
  snprintf(name, sizeof name, QV_LIBM_PREFIX "%s%s", function, mlirTypeIsAF64(type) ? "" : "f");
  if (mlirTypeIsAF16(type)) value = qv_emit(builder, "arith.extf", wide, 1, &value);
  value = qv_result(call(self, builder, name, 1, &value, wide));
  if (mlirTypeIsAF16(type)) value = qv_emit(builder, "arith.truncf", type, 1, &value);
  mlirValueReplaceAllUsesOfWith(qv_result(op), value);
  mlirOperationDestroy(op);
}

static bool all_is_lowered(MlirOperation module) {
  qv_op_list ops = qv_codegen_list(module);
  /* A cast is left beside each op that is, so the op is the one to name. */
  MlirOperation left = {0};
  for (size_t i = 0; i < ops.count; i++)
    if (!qv_op_has_prefix(ops.items[i], "llvm.") &&
        (!left.ptr || qv_op_has_prefix(left, "builtin.")))
      left = ops.items[i];
  free(ops.items);
  return !left.ptr ||
         qv_fail(left, "cannot run '%s': there is no lowering for it", qv_op_name(left));
}

bool qv_codegen_to_llvm_dialect(qv_codegen *self) {
  lowering state = {.codegen = self, .pointer = mlirLLVMPointerTypeGet(self->context, 0)};
  MlirOperation module = self->module;
  needs wanted = {0};
  drop_attributes(module);
  QV_EACH_OP(function, qv_body(module)) {
    if (qv_body(function).ptr) host_function(&state, function, &wanted);
  }
  bool ok = !wanted.complex || qv_run_upstream(module, "convert-complex-to-standard");
  qv_op_list ops = qv_codegen_list(module);
  for (size_t i = 0; ok && i < ops.count; i++) {
    const char *function = libm_name(ops.items[i]);
    if (function) call_libm(&state, ops.items[i], function);
  }
  free(ops.items);
  free(state.symbols.items);
  qv_map_clear(&state.symbol_of_key);
  return ok && (!wanted.powers || qv_run_upstream(module, "convert-math-to-funcs")) &&
         qv_run_upstream(module, "convert-scf-to-cf,"
                                 "convert-to-llvm{filter-dialects=arith,cf,complex,func,index,math,"
                                 "memref,ub},reconcile-unrealized-casts") &&
         all_is_lowered(module);
}
