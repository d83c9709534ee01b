/* What code generation takes. LLVM ends the process on much that it cannot compile, so all else is
 * turned away here, where the error can name its place. */
#include "codegen/steps.h"

static bool is_listed(MlirOperation op, const char *const *prefixes, size_t count) {
  for (size_t i = 0; i < count; i++)
    if (qv_op_has_prefix(op, prefixes[i])) return true;
  return false;
}

static bool is_known(MlirOperation op) {
  static const char *const taken[] = {"affine.",
                                      "arith.",
                                      "cf.",
                                      "complex.",
                                      "index.",
                                      "linalg.",
                                      "math.",
                                      "memref.",
                                      "scf.",
                                      "ub.poison",
                                      "qv.batch",
                                      "qv.tape_",
                                      "func.call",
                                      "func.func",
                                      "func.return",
                                      "bufferization.clone",
                                      "bufferization.dealloc",
                                      "builtin.unrealized_conversion_cast"};
  static const char *const refused[] = {"func.call_indirect", "memref.atomic", "memref.dma",
                                        "memref.generic_atomic", "affine.dma"};
  return is_listed(op, taken, QV_COUNT_OF(taken)) && !is_listed(op, refused, QV_COUNT_OF(refused));
}

/* NULL for a type that can run. */
static const char *fault_of(MlirType type) {
  qv_dtype dtype;
  if (mlirTypeIsATensor(type)) return "it is still on tensors, so it was not bufferized";
  if (mlirTypeIsAInteger(type) && mlirIntegerTypeGetWidth(type) - 1 < 64) return NULL;
  if (!mlirTypeIsAMemRef(type))
    return qv_codegen_dtype(type, &dtype) ? NULL : "a value is neither a memref nor a NumPy scalar";
  if (mlirShapedTypeGetRank(type) > QV_VIEW_MAX_RANK) return "an array has more than 32 axes";
  if (!qv_codegen_dtype(mlirShapedTypeGetElementType(type), &dtype))
    return "an array's element is not one of NumPy's types";
  if (mlirMemRefTypeGetMemorySpace(type).ptr) return "an array has a memory space";
  int64_t strides[QV_VIEW_MAX_RANK];
  int64_t offset;
  if (mlirLogicalResultIsFailure(mlirMemRefTypeGetStridesAndOffset(type, strides, &offset)))
    return "an array's layout has no strides";
  return NULL;
}

static void append(MlirStringRef text, void *user) {
  char *name = user;
  size_t room = 127 - strlen(name);
  strncat(name, text.data, text.length < room ? text.length : room);
}

static bool check_type(MlirOperation op, MlirType type) {
  const char *fault = fault_of(type);
  if (!fault) return true;
  char name[128] = "";
  mlirTypePrint(type, append, name);
  return qv_fail(op, "cannot run '%s': %s (%s)", qv_op_name(op), fault, name);
}

static bool check_region(MlirOperation op, MlirRegion region) {
  for (MlirBlock block = mlirRegionGetFirstBlock(region); block.ptr;
       block = mlirBlockGetNextInRegion(block))
    for (intptr_t i = 0; i < mlirBlockGetNumArguments(block); i++)
      if (!check_type(op, mlirValueGetType(mlirBlockGetArgument(block, i)))) return false;
  return true;
}

static bool check_types(MlirOperation op) {
  for (size_t i = 0; i < qv_operand_count(op); i++)
    if (!check_type(op, mlirValueGetType(qv_operand(op, i)))) return false;
  for (intptr_t i = 0; i < mlirOperationGetNumResults(op); i++)
    if (!check_type(op, mlirValueGetType(mlirOperationGetResult(op, i)))) return false;
  for (intptr_t i = 0; i < mlirOperationGetNumRegions(op); i++)
    if (!check_region(op, mlirOperationGetRegion(op, i))) return false;
  if (!qv_op_is(op, "func.func")) return true;
  MlirType type = mlirTypeAttrGetValue(qv_attribute(op, "function_type"));
  for (intptr_t i = 0; i < mlirFunctionTypeGetNumResults(type); i++)
    if (!check_type(op, mlirFunctionTypeGetResult(type, i))) return false;
  return true;
}

bool qv_codegen_check(qv_codegen *self) {
  QV_EACH_OP(op, qv_body(self->module)) {
    if (!qv_op_is(op, "func.func") && !qv_op_is(op, "memref.global"))
      return qv_fail(op, "cannot run a module that holds '%s' outside its functions",
                     qv_op_name(op));
    if (qv_op_is(op, "memref.global") && !qv_attribute(op, "initial_value").ptr)
      return qv_fail(op, "the module does not define '%s'",
                     qv_string_of(qv_attribute(op, "sym_name")));
  }
  qv_op_list ops = qv_codegen_list(self->module);
  bool ok = true;
  /* Unknown ops first, since one of them is often why tensors are left. */
  for (size_t i = 0; ok && i < ops.count; i++) {
    MlirOperation op = ops.items[i];
    if (!is_known(op) && !qv_op_has_prefix(op, "tensor.") &&
        !qv_op_has_prefix(op, "bufferization."))
      ok = qv_fail(op, "cannot run '%s': there is no lowering for it", qv_op_name(op));
  }
  for (size_t i = 0; ok && i < ops.count; i++) ok = check_types(ops.items[i]);
  free(ops.items);
  return ok;
}
