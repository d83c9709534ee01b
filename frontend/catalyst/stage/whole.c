/* Turns a scalar op that no circuit can hold, such as tanh(x[i]) or the widening of an f32, into
 * one op on the whole of x. Otherwise each gate would leave a scalar op of its own behind. */
#include "stage/trace.h"

/* The op takes the whole tensor once it has been asked for one in this many of its elements. */
enum { ELEMENTS_PER_REQUEST = 256 };

static bool find_element(const qv_trace *trace, qv_scalar scalar, qv_element_request *out_element) {
  if (scalar.kind == QV_SCALAR_ELEMENT) {
    *out_element = (qv_element_request){scalar.node, scalar.index};
    return true;
  }
  if (scalar.kind != QV_SCALAR_REAL) return false;
  qv_formula_entry entry = trace->formulas.entries.items[scalar.formula];
  if (entry.kind != QV_FORMULA_COLUMN) return false;
  *out_element = (qv_element_request){entry.node, entry.column};
  return mlirTypeIsARankedTensor(qv_node_at(trace, entry.node)->type);
}

/* A constant at the top level is the same in every trip of a loop, and is there for any user. */
static bool is_top_level_constant(qv_trace *trace, qv_node_id node) {
  qv_node found = *qv_node_at(trace, node);
  return found.kind == QV_NODE_OP && found.value.ptr && qv_op_is(found.op, "arith.constant");
}

qv_scalar qv_whole_element(qv_trace *trace, qv_node_id node, const qv_scalar *operands) {
  qv_node scalar = *qv_node_at(trace, node);
  qv_op_facts facts = qv_trace_facts(trace, scalar.op);
  /* Only arith and math take tensors. The key below has no room for a comparison's predicate. */
  if (mlirTypeIsAShaped(scalar.type) || facts.may_trap || !scalar.operand_count ||
      scalar.operand_count > 2 || mlirOperationGetNumResults(scalar.op) != 1 ||
      !(qv_op_has_prefix(scalar.op, "arith.") || qv_op_has_prefix(scalar.op, "math.")) ||
      !(mlirTypeIsAF64(scalar.type) || mlirTypeIsAF32(scalar.type)))
    return QV_UNKNOWN;

  qv_node_id wholes[2] = {QV_NONE, QV_NONE};
  qv_element_request first = {QV_NONE, 0};
  qv_shape shape = {0};
  MlirType type = {0};
  for (size_t i = 0; i < scalar.operand_count; i++) {
    wholes[i] = qv_node_operand(trace, node, i);
    if (is_top_level_constant(trace, wholes[i])) continue;
    qv_element_request element;
    if (!find_element(trace, operands[i], &element)) return QV_UNKNOWN;
    MlirType tensor = qv_node_at(trace, element.node)->type;
    if (!mlirTypeEqual(qv_type_element(tensor), qv_node_at(trace, wholes[i])->type) ||
        (type.ptr && (element.index != first.index || !mlirTypeEqual(tensor, type))))
      return QV_UNKNOWN;
    wholes[i] = element.node;
    first = element;
    type = tensor;
  }
  if (!type.ptr) return QV_UNKNOWN;

  qv_key key = {(uintptr_t)mlirOperationGetName(scalar.op).ptr,
                ((uint64_t)wholes[0] << 32) | wholes[1], mlirTypeIsAF64(scalar.type)};
  qv_node_id whole = qv_map_get(&trace->whole_by_op, key);
  if (whole == QV_NONE) {
    uint32_t requests = qv_map_get(&trace->requests_by_whole, key);
    requests = requests == QV_NONE ? 1 : requests + 1;
    qv_map_set(&trace->requests_by_whole, key, requests);
    if (requests < qv_type_size(type) / ELEMENTS_PER_REQUEST) return QV_UNKNOWN;
    qv_shape_read(type, &shape);
    type = mlirRankedTensorTypeGet(shape.rank, shape.extents, scalar.type, mlirAttributeGetNull());
    whole = qv_trace_push(
        trace, (qv_node){.kind = QV_NODE_WHOLE, .guard = QV_NONE, .type = type, .op = scalar.op},
        scalar.operand_count, wholes);
    qv_map_set(&trace->whole_by_op, key, whole);
  }
  return qv_trace_element(trace, whole, first.index);
}
