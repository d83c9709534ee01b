/* Reads the ops and types of Catalyst's quantum dialect. */
#include "quantum.h"

typedef struct collector {
  bool (*is_wanted)(MlirOperation op);
  qv_op_list found;
} collector;

static MlirWalkResult collect(MlirOperation op, void *user) {
  collector *self = user;
  if (self->is_wanted(op)) QV_PUSH(self->found, op);
  return MlirWalkResultAdvance;
}

qv_op_list qv_catalyst_collect(MlirOperation root, bool (*is_wanted)(MlirOperation op)) {
  collector self = {.is_wanted = is_wanted};
  mlirOperationWalk(root, collect, &self, MlirWalkPreOrder);
  return self.found;
}

bool qv_is_quantum_type(MlirType type) {
  return mlirTypeIsAOpaque(type) &&
         mlirStringRefEqual(mlirOpaqueTypeGetDialectNamespace(type), qv_ref("quantum"));
}

qv_sort qv_sort_of(MlirValue value) {
  MlirType type = mlirValueGetType(value);
  if (qv_is_quantum_type(type)) {
    MlirStringRef name = mlirOpaqueTypeGetData(type);
    if (mlirStringRefEqual(name, qv_ref("bit"))) return QV_SORT_QUBIT;
    if (mlirStringRefEqual(name, qv_ref("reg"))) return QV_SORT_REGISTER;
    if (mlirStringRefEqual(name, qv_ref("obs"))) return QV_SORT_OBSERVABLE;
  }
  if (mlirTypeIsAInteger(type) && mlirIntegerTypeIsSignless(type)) {
    if (mlirIntegerTypeGetWidth(type) == 64) return QV_SORT_INTEGER;
    if (mlirIntegerTypeGetWidth(type) == 1) return QV_SORT_BIT;
  }
  if (mlirTypeIsAF64(type)) return QV_SORT_REAL;
  return qv_is_tensor(value) ? QV_SORT_TENSOR : QV_SORT_OTHER;
}

size_t qv_count_operands(MlirOperation op, qv_sort sort) {
  size_t count = 0;
  for (size_t i = 0; i < qv_operand_count(op); i++) count += qv_sort_of(qv_operand(op, i)) == sort;
  return count;
}

bool qv_is_quantum_op(MlirOperation op) {
  for (size_t i = 0; i < qv_operand_count(op); i++)
    if (qv_is_quantum_type(mlirValueGetType(qv_operand(op, i)))) return true;
  for (intptr_t i = 0; i < mlirOperationGetNumResults(op); i++)
    if (qv_is_quantum_type(mlirValueGetType(mlirOperationGetResult(op, i)))) return true;
  return qv_op_has_prefix(op, "quantum.");
}

bool qv_is_subroutine(MlirOperation function) {
  MlirType type = mlirTypeAttrGetValue(qv_attribute(function, "function_type"));
  for (intptr_t i = 0; i < mlirFunctionTypeGetNumInputs(type); i++)
    if (qv_is_quantum_type(mlirFunctionTypeGetInput(type, i))) return true;
  for (intptr_t i = 0; i < mlirFunctionTypeGetNumResults(type); i++)
    if (qv_is_quantum_type(mlirFunctionTypeGetResult(type, i))) return true;
  return false;
}

MlirBlock qv_adjoint_body(MlirOperation adjoint) {
  MlirBlock body = {0};
  for (intptr_t i = 0; i < mlirOperationGetNumRegions(adjoint); i++) {
    if (body.ptr) return (MlirBlock){0};
    body = mlirRegionGetFirstBlock(mlirOperationGetRegion(adjoint, i));
  }
  return body;
}

const char *qv_string_named(MlirOperation op, const char *name) {
  MlirAttribute string = qv_attribute(op, name);
  return string.ptr && mlirAttributeIsAString(string) ? qv_string_of(string) : NULL;
}

bool qv_match_integer(MlirValue value, int64_t *out_constant) {
  MlirOperation op = qv_definition(value);
  bool is_element = qv_op_is(op, "tensor.extract");
  if (is_element) op = qv_definition(qv_operand(op, 0));
  if (qv_sort_of(value) != QV_SORT_INTEGER ||
      !(qv_op_is(op, "arith.constant") || qv_op_is(op, "stablehlo.constant")))
    return false;
  MlirAttribute constant = qv_attribute(op, "value");
  if (constant.ptr && is_element && mlirAttributeIsADenseIntElements(constant) &&
      mlirDenseElementsAttrIsSplat(constant))
    constant = mlirDenseElementsAttrGetSplatValue(constant);
  if (!constant.ptr || !mlirAttributeIsAInteger(constant) ||
      !mlirTypeEqual(mlirAttributeGetType(constant), mlirValueGetType(value)))
    return false;
  *out_constant = mlirIntegerAttrGetValueInt(constant);
  return true;
}
