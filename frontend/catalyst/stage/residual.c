/* Makes classical IR for the nodes that are needed after all. An op from an arm of a branch now
 * stands outside it, so one that could read out of bounds, trap or hang runs only under its guard.
 */
#include "stage/trace.h"

enum { SIZE_OF_LOOP = 32 };

static MlirValue operand_value(const qv_trace *trace, qv_node_id node, size_t index) {
  return qv_node_at(trace, qv_node_operand(trace, node, index))->value;
}

static MlirValue emit_zero(qv_builder builder, MlirType type) {
  MlirContext context = mlirTypeGetContext(type);
  if (mlirTypeIsARankedTensor(type))
    return qv_emit(builder, "tensor.splat", type, 1,
                   (MlirValue[]){emit_zero(builder, qv_type_element(type))});
  if (mlirTypeIsAComplex(type)) {
    MlirValue part = emit_zero(builder, mlirComplexTypeGetElementType(type));
    return qv_emit(builder, "complex.create", type, 2, (MlirValue[]){part, part});
  }
  if (mlirTypeIsAFloat(type))
    return qv_emit_constant(builder, mlirFloatAttrDoubleGet(context, type, 0));
  MlirType signless =
      mlirTypeIsAIndex(type) ? type : mlirIntegerTypeGet(context, mlirIntegerTypeGetWidth(type));
  return qv_emit_reinterpret(builder, qv_emit_constant(builder, mlirIntegerAttrGet(signless, 0)),
                             type);
}

typedef struct capture_change {
  const qv_trace *trace;
  qv_map node_by_value;
} capture_change;

static MlirWalkResult change_operands(MlirOperation op, void *user) {
  capture_change *self = user;
  for (size_t i = 0; i < qv_operand_count(op); i++) {
    qv_node_id node = qv_map_get(&self->node_by_value, qv_key_pointer(qv_operand(op, i).ptr));
    if (node != QV_NONE)
      mlirOperationSetOperand(op, (intptr_t)i, qv_node_at(self->trace, node)->value);
  }
  return MlirWalkResultAdvance;
}

static MlirOperation emit_copy(qv_trace *trace, qv_node_id node, qv_cursor cursor) {
  qv_node found = *qv_node_at(trace, node);
  qv_op_facts facts = qv_trace_facts(trace, found.op);
  size_t count = qv_operand_count(found.op);
  capture_change change = {.trace = trace};
  for (size_t i = 0; i < found.operand_count; i++) {
    MlirValue old = i < count ? qv_operand(found.op, i) : facts.captures[i - count];
    qv_map_set(&change.node_by_value, qv_key_pointer(old.ptr), qv_node_operand(trace, node, i));
  }
  MlirOperation copy = mlirOperationClone(found.op);
  mlirBlockInsertOwnedOperationBefore(cursor.block, cursor.before, copy);
  mlirOperationWalk(copy, change_operands, &change, MlirWalkPreOrder);
  qv_map_clear(&change.node_by_value);
  return copy;
}

/* An extraction whose place is known to be inside its tensor is safe anywhere. */
static bool needs_guard(qv_trace *trace, qv_node_id node) {
  qv_node found = *qv_node_at(trace, node);
  if (found.guard == QV_NONE) return false;
  qv_opcode code = qv_trace_facts(trace, found.op).code;
  return (code != QV_CODE_EXTRACT && code != QV_CODE_EXTRACT_SLICE) || found.operand_count > 1;
}

static void emit_op(qv_trace *trace, qv_node_id node, qv_builder outer) {
  qv_node found = *qv_node_at(trace, node);
  size_t count = (size_t)mlirOperationGetNumResults(found.op);
  qv_node *results = qv_node_at(trace, node - found.result);
  MlirValue *values = qv_allocate(count, sizeof *values);
  qv_builder builder = outer;
  if (needs_guard(trace, node)) {
    for (size_t i = 0; i < count; i++) values[i] = emit_zero(builder, results[i].type);
    qv_open_if(&builder, qv_node_at(trace, found.guard)->value, count, values);
  }
  MlirOperation copy = emit_copy(trace, node, builder.cursor);
  for (size_t i = 0; i < count; i++) values[i] = mlirOperationGetResult(copy, (intptr_t)i);
  qv_close(&builder, outer, count, values);
  for (size_t i = 0; i < count; i++) results[i].value = values[i];
  free(values);
}

static MlirValue emit_whole(const qv_trace *trace, qv_node_id node, qv_builder builder) {
  qv_node found = *qv_node_at(trace, node);
  qv_shape shape = {0};
  qv_shape_read(found.type, &shape);
  MlirValue operands[2];
  for (size_t i = 0; i < found.operand_count; i++) {
    operands[i] = operand_value(trace, node, i);
    if (qv_is_tensor(operands[i])) continue;
    MlirType type = mlirRankedTensorTypeGet(shape.rank, shape.extents,
                                            mlirValueGetType(operands[i]), mlirAttributeGetNull());
    operands[i] = qv_emit(builder, "tensor.splat", type, 1, (MlirValue[]){operands[i]});
  }
  return qv_emit(builder, qv_op_name(found.op), found.type, found.operand_count, operands);
}

/* An op that has a body, or that writes a tensor, becomes buffers and loops. */
static size_t size_of(qv_trace *trace, qv_node_id node) {
  qv_node found = *qv_node_at(trace, node);
  if (found.kind == QV_NODE_CONSTANT) return 0;
  if (found.kind == QV_NODE_OP) {
    qv_opcode code = qv_trace_facts(trace, found.op).code;
    if (mlirOperationGetNumRegions(found.op)) return SIZE_OF_LOOP;
    if (code == QV_CODE_RESHAPE || code == QV_CODE_EXTRACT_SLICE || !found.operand_count) return 1;
  }
  return qv_type_size(found.type) == 1 ? 1 : SIZE_OF_LOOP;
}

static void emit_node(qv_trace *trace, qv_node_id node, MlirOperation user) {
  qv_node *found = qv_node_at(trace, node);
  qv_builder builder = qv_builder_before(found->anchor.ptr ? found->anchor : user);
  if (found->kind == QV_NODE_OP || found->kind == QV_NODE_WHOLE)
    builder.location = mlirOperationGetLocation(found->op);
  trace->code_size += size_of(trace, node);
  MlirValue operands[3] = {0};
  for (size_t i = 0; i < found->operand_count && i < QV_COUNT_OF(operands); i++)
    operands[i] = operand_value(trace, node, i);
  switch (found->kind) {
  case QV_NODE_CONSTANT:
    found->value =
        qv_emit_constant(builder, mlirIntegerAttrGet(found->type, found->scalar.integer));
    break;
  case QV_NODE_SELECT:
    found->value = qv_emit(builder, "arith.select", found->type, 3, operands);
    break;
  case QV_NODE_EQUAL:
    found->value = qv_emit_compare(builder, QV_EQ, (qv_index){.value = operands[0]},
                                   (qv_index){.value = operands[1]});
    break;
  case QV_NODE_WHOLE:
    found->value = emit_whole(trace, node, builder);
    break;
  default:
    emit_op(trace, node, builder);
  }
}

MlirValue qv_residual(qv_trace *trace, qv_node_id node, MlirOperation user) {
  QV_ARRAY(qv_node_id) waiting = {0};
  QV_PUSH(waiting, node);
  while (waiting.count) {
    size_t count = waiting.count;
    qv_node_id top = waiting.items[count - 1];
    qv_node found = *qv_node_at(trace, top);
    for (size_t i = found.operand_count; !found.value.ptr && i--;)
      if (!operand_value(trace, top, i).ptr) QV_PUSH(waiting, qv_node_operand(trace, top, i));
    if (!found.value.ptr && needs_guard(trace, top) && !qv_node_at(trace, found.guard)->value.ptr)
      QV_PUSH(waiting, found.guard);
    if (waiting.count > count) continue;
    if (!found.value.ptr) emit_node(trace, top, user);
    waiting.count--;
  }
  free(waiting.items);
  return qv_node_at(trace, node)->value;
}
