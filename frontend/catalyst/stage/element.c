/* Evaluates one element of a node, lazily and once. The recursion is shallow: an element that lies
 * too deep is deferred, evaluated first from the top, and then found by those that wait for it. */
#include "stage/trace.h"

enum {
  MAX_DEPTH = 48,
  /* An evaluation starts another for the condition of each while loop that it unrolls. */
  MAX_NESTING = 4,
  SINKING_PER_REQUEST = 256,
};

static qv_key key_of(qv_node_id node, int64_t index) {
  return (qv_key){.first = (uint64_t)index, .tag = node};
}

static bool recall(const qv_trace *trace, qv_node_id node, int64_t index, qv_scalar *out_scalar) {
  if (qv_node_at(trace, node)->is_evaluated) {
    *out_scalar = qv_node_at(trace, node)->scalar;
    return true;
  }
  if (!mlirTypeIsARankedTensor(qv_node_at(trace, node)->type)) return false;
  uint32_t found = qv_map_get(&trace->scalar_by_element, key_of(node, index));
  if (found != QV_NONE) *out_scalar = trace->scalars.items[found];
  return found != QV_NONE;
}

static void remember(qv_trace *trace, qv_node_id node, int64_t index, qv_scalar scalar) {
  if (qv_type_size(qv_node_at(trace, node)->type) == 1) {
    qv_node_at(trace, node)->is_evaluated = true;
    qv_node_at(trace, node)->scalar = scalar;
    return;
  }
  qv_map_set(&trace->scalar_by_element, key_of(node, index), (uint32_t)trace->scalars.count);
  QV_PUSH(trace->scalars, scalar);
}

/* The element as something that classical code computes. */
static qv_scalar leave_classical(qv_trace *trace, qv_node_id node, int64_t index) {
  qv_node found = *qv_node_at(trace, node);
  MlirType element = qv_type_element(found.type);
  qv_formulas *formulas = &trace->formulas;
  if (mlirTypeIsAF64(element)) return qv_scalar_real(qv_formula_column(formulas, node, index));
  if (qv_integer_width(element) == 1)
    return qv_scalar_from_truth(formulas, qv_formula_column(formulas, node, index));
  if (qv_is_complex_f64(element)) {
    qv_formula real = qv_formula_column(formulas, node, 2 * index);
    return qv_scalar_complex(real, qv_formula_column(formulas, node, (2 * index) + 1));
  }
  if (!mlirTypeIsARankedTensor(found.type)) return QV_UNKNOWN;
  return (qv_scalar){.kind = QV_SCALAR_ELEMENT, .node = node, .index = index};
}

static qv_scalar operand_element(qv_trace *trace, qv_node_id node, size_t operand, int64_t index) {
  qv_node_id found = qv_node_operand(trace, node, operand);
  return qv_trace_element(trace, found,
                          mlirTypeIsAShaped(qv_node_at(trace, found)->type) ? index : 0);
}

static qv_scalar select_element(qv_trace *trace, qv_node_id node, int64_t index) {
  qv_scalar condition = operand_element(trace, node, 0, index);
  if (condition.kind == QV_SCALAR_INTEGER)
    return operand_element(trace, node, condition.integer ? 1 : 2, index);
  qv_scalar a = operand_element(trace, node, 1, index), b = operand_element(trace, node, 2, index);
  qv_node found = *qv_node_at(trace, node);
  trace->formulas.location = mlirOperationGetLocation(found.op.ptr ? found.op : found.anchor);
  return qv_scalar_select(&trace->formulas, condition, a, b, qv_type_element(found.type));
}

static qv_scalar arithmetic_element(qv_trace *trace, qv_node_id node, qv_op_facts facts,
                                    int64_t index) {
  qv_node found = *qv_node_at(trace, node);
  qv_scalar operands[QV_SCALAR_MAX_OPERANDS] = {0};
  if (found.operand_count > QV_SCALAR_MAX_OPERANDS) return QV_UNKNOWN;
  for (size_t i = 0; i < found.operand_count; i++)
    operands[i] = operand_element(trace, node, i, index);
  if (qv_is_deferring(trace)) return QV_UNKNOWN;
  qv_scalar result = qv_scalar_apply(&trace->formulas, found.op, facts, operands);
  return result.kind == QV_SCALAR_UNKNOWN ? qv_whole_element(trace, node, operands) : result;
}

static bool reads_newer(const qv_trace *trace, qv_scalar scalar, qv_node_id node) {
  if (scalar.kind == QV_SCALAR_UNKNOWN || scalar.kind == QV_SCALAR_INTEGER) return false;
  if (scalar.kind == QV_SCALAR_ELEMENT) return scalar.node > node;
  const qv_formula_entry *entries = trace->formulas.entries.items;
  return entries[scalar.formula].newest_node > node ||
         (scalar.kind == QV_SCALAR_COMPLEX && entries[scalar.imaginary].newest_node > node);
}

static qv_scalar unrolled_element(qv_trace *trace, qv_node_id node, qv_opcode code, int64_t index) {
  qv_node_id unrolled = qv_unroll_result(trace, node);
  if (unrolled == QV_NONE) return QV_UNKNOWN;
  qv_scalar scalar = qv_trace_element(trace, unrolled, index);
  /* If part of a loop must stay classical, the loop is less code than its trips would be. */
  bool is_loop = code == QV_CODE_FOR || code == QV_CODE_WHILE;
  return is_loop && reads_newer(trace, scalar, node) ? QV_UNKNOWN : scalar;
}

static bool is_control(qv_opcode code) { return code >= QV_CODE_FOR && code <= QV_CODE_SWITCH; }

static qv_scalar follow(qv_trace *trace, qv_node_id node, qv_op_facts facts, int64_t index) {
  if (is_control(facts.code)) return unrolled_element(trace, node, facts.code, index);
  switch (facts.code) {
  case QV_CODE_SELECT:
    return select_element(trace, node, index);
  case QV_CODE_STRUCTURED:
    return qv_structured_element(trace, node, index);
  case QV_CODE_INSERT:
  case QV_CODE_INSERT_SLICE:
    return qv_updated_element(trace, node, index);
  default:
    return facts.code > QV_CODE_SELECT ? arithmetic_element(trace, node, facts, index)
                                       : qv_layout_element(trace, node, facts.code, index);
  }
}

static qv_scalar compute(qv_trace *trace, qv_node_id node, int64_t index) {
  qv_node found = *qv_node_at(trace, node);
  MlirType element = qv_type_element(found.type);
  if (found.kind == QV_NODE_CONSTANT)
    return qv_scalar_of_attribute(&trace->formulas, found.constant, element, index);
  if (found.kind != QV_NODE_OP && found.kind != QV_NODE_SELECT) return QV_UNKNOWN;
  qv_op_facts facts = {.code = QV_CODE_SELECT};
  if (found.kind == QV_NODE_OP) facts = qv_trace_facts(trace, found.op);
  if (facts.code == QV_CODE_CONSTANT)
    return qv_scalar_of_attribute(&trace->formulas, qv_attribute(found.op, "value"), element,
                                  index);
  if (qv_integer_width(element) || (!is_control(facts.code) && qv_type_size(found.type) <= 1))
    return follow(trace, node, facts, index);
  if (trace->sinking_left <= 0) return QV_UNKNOWN;
  trace->sinking_left--;
  qv_scalar scalar = follow(trace, node, facts, index);
  /* An element that waits for a deeper one is asked for again, and pays only once. */
  trace->sinking_left += qv_is_deferring(trace);
  return scalar;
}

qv_scalar qv_trace_element(qv_trace *trace, qv_node_id node, int64_t index) {
  qv_scalar scalar;
  if (qv_is_deferring(trace) || index < 0 || index >= qv_type_size(qv_node_at(trace, node)->type))
    return QV_UNKNOWN;
  if (recall(trace, node, index, &scalar)) return scalar;
  if (trace->steps_left-- <= 0) return QV_UNKNOWN;
  if (trace->depth == MAX_DEPTH) {
    trace->deferred = (qv_element_request){node, index};
    return QV_UNKNOWN;
  }
  trace->depth++;
  scalar = compute(trace, node, index);
  trace->depth--;
  if (qv_is_deferring(trace)) return QV_UNKNOWN;
  if (scalar.kind == QV_SCALAR_UNKNOWN) scalar = leave_classical(trace, node, index);
  remember(trace, node, index, scalar);
  return scalar;
}

qv_scalar qv_trace_evaluate(qv_trace *trace, qv_node_id node, int64_t index) {
  qv_scalar scalar = QV_UNKNOWN;
  if (recall(trace, node, index, &scalar) || trace->nesting == MAX_NESTING) return scalar;
  if (!trace->nesting) trace->sinking_left += SINKING_PER_REQUEST;
  unsigned outer_depth = trace->depth;
  trace->depth = 0;
  trace->nesting++;
  QV_ARRAY(qv_element_request) waiting = {0};
  for (qv_element_request request = {node, index};;) {
    scalar = qv_trace_element(trace, request.node, request.index);
    if (qv_is_deferring(trace)) {
      QV_PUSH(waiting, request);
      request = trace->deferred;
      trace->deferred.node = QV_NONE;
    } else if (waiting.count) {
      request = waiting.items[--waiting.count];
    } else {
      break;
    }
  }
  free(waiting.items);
  trace->nesting--;
  trace->depth = outer_depth;
  return scalar;
}
