#include "support/types.h"

#include "support/array.h"

int64_t qv_element_bytes(MlirType element) {
  int64_t parts = mlirTypeIsAComplex(element) ? 2 : 1;
  if (parts == 2) element = mlirComplexTypeGetElementType(element);
  if (mlirTypeIsAFloat(element)) return parts * ((mlirFloatTypeGetWidth(element) + 7) / 8);
  if (mlirTypeIsAInteger(element)) return parts * ((mlirIntegerTypeGetWidth(element) + 7) / 8);
  return mlirTypeIsAIndex(element) ? 8 : 0;
}

void qv_update_function_type(MlirOperation function) {
  MlirBlock body = qv_body(function);
  MlirOperation exit = qv_last_op(body);
  intptr_t inputs = mlirBlockGetNumArguments(body);
  intptr_t results = mlirOperationGetNumOperands(exit);
  MlirType *types = qv_allocate((size_t)(inputs + results) + 1, sizeof *types);
  for (intptr_t i = 0; i < inputs + results; i++)
    types[i] = mlirValueGetType(i < inputs ? mlirBlockGetArgument(body, i)
                                           : mlirOperationGetOperand(exit, i - inputs));
  MlirType type = mlirFunctionTypeGet(mlirOperationGetContext(function), inputs, types, results,
                                      types + inputs);
  mlirOperationSetAttributeByName(function, qv_ref("function_type"), mlirTypeAttrGet(type));
  free(types);
}
