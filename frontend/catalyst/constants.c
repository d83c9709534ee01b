/* Catalyst hands a circuit its own NumPy constants as arguments. Wires and basis states that come
 * from them would seem to be known only at run time, so the constants are copied back. */
#include "steps.h"
#include "support/map.h"

static bool is_call(MlirOperation op) { return qv_op_is(op, "func.call"); }

/* Null unless the value is a constant, and one that can be copied alone. */
static MlirAttribute constant_of(MlirValue value) {
  MlirOperation op = qv_definition(value);
  bool is_constant = (qv_op_is(op, "arith.constant") || qv_op_is(op, "stablehlo.constant")) &&
                     !qv_operand_count(op) && mlirOperationGetNumResults(op) == 1 &&
                     !mlirOperationGetNumRegions(op);
  return is_constant ? qv_attribute(op, "value") : (MlirAttribute){0};
}

static void sink_constants(MlirOperation function, qv_op_list calls) {
  MlirBlock body = qv_body(function);
  for (size_t i = 0; calls.count && i < qv_operand_count(calls.items[0]); i++) {
    MlirValue given = qv_operand(calls.items[0], i);
    MlirAttribute constant = constant_of(given);
    bool is_shared = constant.ptr;
    for (size_t j = 1; is_shared && j < calls.count; j++)
      is_shared = constant_of(qv_operand(calls.items[j], i)).ptr == constant.ptr;
    if (!is_shared) continue;
    MlirOperation copy = mlirOperationClone(qv_definition(given));
    mlirBlockInsertOwnedOperation(body, 0, copy);
    mlirValueReplaceAllUsesOfWith(mlirBlockGetArgument(body, (intptr_t)i), qv_result(copy));
  }
}

static qv_key key_of(MlirContext context, MlirStringRef name) {
  return qv_key_pointer(mlirIdentifierGet(context, name).ptr);
}

void qv_catalyst_sink_constants(MlirOperation module, qv_op_list circuits) {
  MlirContext context = mlirOperationGetContext(module);
  qv_map by_name = {0};
  for (size_t i = 0; i < circuits.count; i++) {
    MlirStringRef name = mlirStringAttrGetValue(qv_attribute(circuits.items[i], "sym_name"));
    if (qv_is_private(circuits.items[i])) qv_map_set(&by_name, key_of(context, name), (uint32_t)i);
  }
  qv_op_list *callers = qv_allocate(circuits.count, sizeof *callers);
  qv_op_list calls = qv_catalyst_collect(module, is_call);
  for (size_t i = 0; i < calls.count; i++) {
    MlirStringRef name = mlirFlatSymbolRefAttrGetValue(qv_attribute(calls.items[i], "callee"));
    uint32_t index = qv_map_get(&by_name, key_of(context, name));
    if (index != QV_NONE) QV_PUSH(callers[index], calls.items[i]);
  }
  for (size_t i = 0; i < circuits.count; i++) {
    sink_constants(circuits.items[i], callers[i]);
    free(callers[i].items);
  }
  free(callers);
  free(calls.items);
  qv_map_clear(&by_name);
}
