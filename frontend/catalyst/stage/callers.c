#include "stage/callers.h"

/* How many functions, conversions and loops a constant is followed through. */
enum { MAX_DEPTH = 32 };

static qv_callers *find(qv_call_graph *graph, MlirContext context, MlirStringRef name) {
  qv_key key = qv_key_pointer(mlirStringAttrGet(context, name).ptr);
  if (qv_map_get(&graph->by_name, key) == QV_NONE) {
    qv_map_set(&graph->by_name, key, (uint32_t)graph->callers.count);
    QV_PUSH(graph->callers, (qv_callers){0});
  }
  return &graph->callers.items[qv_map_get(&graph->by_name, key)];
}

static MlirWalkResult note_references(MlirOperation op, void *graph) {
  if (qv_op_has_prefix(op, "arith.") || qv_op_has_prefix(op, "tensor.") ||
      qv_op_has_prefix(op, "qv.tape_"))
    return MlirWalkResultAdvance;
  bool is_call = qv_op_is(op, "func.call");
  for (intptr_t i = 0, n = mlirOperationGetNumAttributes(op); i <= n; i++) {
    /* An unregistered op's properties are not among its attributes. */
    MlirAttribute symbol =
        i < n ? mlirOperationGetAttribute(op, i).attribute : qv_attribute(op, "callee");
    if (!symbol.ptr || !mlirAttributeIsASymbolRef(symbol) || (is_call && i < n)) continue;
    qv_callers *callers =
        find(graph, mlirOperationGetContext(op), mlirSymbolRefAttrGetRootReference(symbol));
    if (is_call) QV_PUSH(callers->calls, op);
    callers->has_others |= !is_call;
  }
  return MlirWalkResultAdvance;
}

qv_call_graph qv_call_graph_build(MlirOperation module) {
  qv_call_graph graph = {0};
  QV_EACH_OP(op, qv_body(module)) {
    if (!qv_op_is(op, "builtin.module") && !qv_is_circuit(op))
      mlirOperationWalk(op, note_references, &graph, MlirWalkPreOrder);
  }
  return graph;
}

void qv_call_graph_clear(qv_call_graph *graph) {
  for (size_t i = 0; i < graph->callers.count; i++) free(graph->callers.items[i].calls.items);
  free(graph->callers.items);
  free(graph->constants.items);
  qv_map_clear(&graph->by_name);
  qv_map_clear(&graph->by_argument);
}

qv_callers qv_callers_of(const qv_call_graph *graph, MlirOperation function) {
  uint32_t index =
      qv_map_get(&graph->by_name, qv_key_pointer(qv_attribute(function, "sym_name").ptr));
  qv_callers callers = index == QV_NONE ? (qv_callers){0} : graph->callers.items[index];
  MlirAttribute visibility = qv_attribute(function, "sym_visibility");
  callers.has_others |= !visibility.ptr || strcmp(qv_string_of(visibility), "private") != 0;
  return callers;
}

static MlirAttribute constant_of(qv_call_graph *graph, MlirValue value, int depth);

/* What every call passes for a function's argument. */
static MlirAttribute passed_constant(qv_call_graph *graph, MlirValue argument, int depth) {
  MlirBlock block = mlirBlockArgumentGetOwner(argument);
  MlirOperation function = mlirBlockGetParentOperation(block);
  MlirAttribute agreed = {0};
  if (!qv_op_is(function, "func.func") || !mlirBlockEqual(block, qv_body(function))) return agreed;
  uint32_t index = qv_map_get(&graph->by_argument, qv_key_pointer(argument.ptr));
  if (index != QV_NONE) return graph->constants.items[index];
  /* A recursive function finds this entry while it is still null. */
  index = (uint32_t)graph->constants.count;
  qv_map_set(&graph->by_argument, qv_key_pointer(argument.ptr), index);
  QV_PUSH(graph->constants, agreed);
  qv_callers callers = qv_callers_of(graph, function);
  size_t position = (size_t)mlirBlockArgumentGetArgNumber(argument);
  for (size_t i = 0; i < callers.calls.count && !callers.has_others; i++) {
    MlirAttribute passed = constant_of(graph, qv_operand(callers.calls.items[i], position), depth);
    if (!passed.ptr || (i && passed.ptr != agreed.ptr)) return (MlirAttribute){0};
    agreed = passed;
  }
  return graph->constants.items[index] = agreed;
}

static MlirAttribute constant_of(qv_call_graph *graph, MlirValue value, int depth) {
  MlirAttribute none = {0};
  MlirOperation op = qv_definition(value);
  if (depth == MAX_DEPTH) return none;
  if (!op.ptr) return passed_constant(graph, value, depth + 1);
  MlirType type = mlirValueGetType(value);
  const char *hlo = qv_hlo_name(op);
  if (qv_op_is(op, "arith.constant") || strcmp(hlo, "constant") == 0) {
    MlirAttribute constant = qv_attribute(op, "value");
    return constant.ptr && mlirTypeEqual(mlirAttributeGetType(constant), type) ? constant : none;
  }
  /* JAX writes a constant whose elements are all alike as a broadcast. */
  bool is_broadcast = strcmp(hlo, "broadcast_in_dim") == 0;
  if ((!is_broadcast && strcmp(hlo, "convert") != 0) || qv_operand_count(op) != 1) return none;
  MlirValue operand = qv_operand(op, 0);
  MlirAttribute inner = constant_of(graph, operand, depth + 1);
  if (!inner.ptr || mlirTypeEqual(mlirValueGetType(operand), type))
    return is_broadcast ? none : inner;
  if (!is_broadcast || !mlirAttributeIsADenseElements(inner) ||
      !mlirDenseElementsAttrIsSplat(inner) || !qv_is_tensor(value) ||
      !mlirShapedTypeHasStaticShape(type) ||
      !mlirTypeEqual(qv_element_type(value), qv_element_type(operand)))
    return none;
  return mlirDenseElementsAttrSplatGet(type, mlirDenseElementsAttrGetSplatValue(inner));
}

MlirAttribute qv_call_graph_constant(qv_call_graph *graph, MlirValue value) {
  return constant_of(graph, value, 0);
}
