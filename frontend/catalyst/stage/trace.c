/* The trace's nodes, and the shapes of their types. */
#include "stage/trace.h"

enum {
  /* Enough for several hundred thousand gates in loops, in about a gigabyte. */
  MAX_STEPS = 8000000,
  FIRST_SINKING = 1 << 16,
  SINKING_PER_NODE = 4,
};

void qv_trace_init(qv_trace *trace, qv_ops *ops) {
  *trace = (qv_trace){.ops = ops,
                      .scope_count = 1,
                      .steps_left = MAX_STEPS,
                      .sinking_left = FIRST_SINKING,
                      .deferred.node = QV_NONE};
}

void qv_trace_clear(qv_trace *trace) {
  qv_fact_table_clear(&trace->facts);
  qv_formulas_clear(&trace->formulas);
  free(trace->nodes.items);
  free(trace->operands.items);
  free(trace->scalars.items);
  free(trace->updates.items);
  free(trace->branches.items);
  free(trace->written.items);
  qv_map_clear(&trace->node_by_value);
  qv_map_clear(&trace->scalar_by_element);
  qv_map_clear(&trace->slot_by_value);
  qv_map_clear(&trace->whole_by_op);
  qv_map_clear(&trace->requests_by_whole);
}

static qv_node_id push(qv_trace *trace, qv_node node) {
  node.derived = QV_NONE;
  trace->steps_left--;
  trace->sinking_left += SINKING_PER_NODE;
  QV_PUSH(trace->nodes, node);
  return (qv_node_id)trace->nodes.count - 1;
}

qv_node_id qv_trace_push(qv_trace *trace, qv_node node, size_t count, const qv_node_id *operands) {
  node.first_operand = (uint32_t)trace->operands.count;
  node.operand_count = (uint32_t)count;
  for (size_t i = 0; i < count; i++) QV_PUSH(trace->operands, operands[i]);
  return push(trace, node);
}

qv_node_id qv_trace_add_opaque(qv_trace *trace, MlirValue value) {
  return push(trace, (qv_node){.kind = QV_NODE_OPAQUE,
                               .guard = QV_NONE,
                               .type = mlirValueGetType(value),
                               .value = value});
}

qv_node_id qv_trace_add_integer(qv_trace *trace, qv_scope scope, int64_t number, MlirType type) {
  /* It has no attribute, which the context would keep for good. */
  return push(trace, (qv_node){.kind = QV_NODE_CONSTANT,
                               .is_evaluated = true,
                               .guard = QV_NONE,
                               .type = type,
                               .anchor = scope.anchor,
                               .scalar = qv_scalar_integer((uint64_t)number, type)});
}

qv_node_id qv_trace_add_select(qv_trace *trace, qv_scope scope, qv_node_id condition, qv_node_id a,
                               qv_node_id b) {
  if (a == b) return a;
  qv_node node = {.kind = QV_NODE_SELECT,
                  .guard = QV_NONE,
                  .type = qv_node_at(trace, a)->type,
                  .anchor = scope.anchor};
  return qv_trace_push(trace, node, 3, (qv_node_id[]){condition, a, b});
}

qv_node_id qv_trace_add_op(qv_trace *trace, qv_scope scope, MlirOperation op, qv_op_facts facts) {
  qv_node node = {.kind = QV_NODE_OP,
                  .first_operand = (uint32_t)trace->operands.count,
                  .guard = facts.may_trap ? scope.guard : QV_NONE,
                  .op = op,
                  .anchor = scope.anchor};
  for (size_t i = 0, n = qv_operand_count(op); i < n; i++)
    QV_PUSH(trace->operands, qv_trace_find(trace, scope, qv_operand(op, i)));
  for (size_t i = 0; i < facts.capture_count; i++)
    QV_PUSH(trace->operands, qv_trace_find(trace, scope, facts.captures[i]));
  node.operand_count = (uint32_t)trace->operands.count - node.first_operand;
  trace->steps_left -= node.operand_count / 8;
  qv_node_id first = (qv_node_id)trace->nodes.count;
  for (; node.result < mlirOperationGetNumResults(op); node.result++) {
    MlirValue result = mlirOperationGetResult(op, node.result);
    node.type = mlirValueGetType(result);
    qv_trace_bind(trace, scope, result, push(trace, node));
  }
  return first;
}

void qv_trace_bind(qv_trace *trace, qv_scope scope, MlirValue value, qv_node_id node) {
  qv_map_set(&trace->node_by_value, (qv_key){.first = (uintptr_t)value.ptr, .tag = scope.id}, node);
}

qv_node_id qv_trace_find(const qv_trace *trace, qv_scope scope, MlirValue value) {
  return qv_map_get(&trace->node_by_value,
                    (qv_key){.first = (uintptr_t)value.ptr, .tag = scope.id});
}

int64_t qv_type_size(MlirType type) {
  if (!mlirTypeIsARankedTensor(type)) return mlirTypeIsAShaped(type) ? -1 : 1;
  int64_t size = 1, rank = mlirShapedTypeGetRank(type);
  if (rank > QV_MAX_RANK) return -1;
  for (int64_t axis = 0; axis < rank; axis++) {
    int64_t extent = mlirShapedTypeGetDimSize(type, axis);
    /* The bound leaves room to count a complex element as two columns. */
    if (extent < 0 || __builtin_mul_overflow(size, extent, &size) || size > INT64_MAX / 2)
      return -1;
  }
  return size;
}

MlirType qv_type_element(MlirType type) {
  return mlirTypeIsARankedTensor(type) ? mlirShapedTypeGetElementType(type) : type;
}

void qv_shape_read(MlirType type, qv_shape *out_shape) {
  out_shape->rank = mlirTypeIsARankedTensor(type) ? mlirShapedTypeGetRank(type) : 0;
  for (int64_t axis = 0; axis < out_shape->rank; axis++)
    out_shape->extents[axis] = mlirShapedTypeGetDimSize(type, axis);
}

int64_t qv_shape_index(const qv_shape *shape, const int64_t *at) {
  int64_t index = 0;
  for (int64_t axis = 0; axis < shape->rank; axis++) {
    if (at[axis] < 0 || at[axis] >= shape->extents[axis]) return -1;
    index = (index * shape->extents[axis]) + at[axis];
  }
  return index;
}

void qv_shape_position(const qv_shape *shape, int64_t index, int64_t *out_at) {
  for (int64_t axis = shape->rank - 1; axis >= 0; axis--) {
    out_at[axis] = index % shape->extents[axis];
    index /= shape->extents[axis];
  }
}
