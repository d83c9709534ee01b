/* Follows an element through the tensor ops that only move elements. */
#include "stage/trace.h"

static bool read_operand(qv_trace *trace, qv_node_id node, size_t operand, int64_t *out_number) {
  qv_scalar found = qv_trace_element(trace, qv_node_operand(trace, node, operand), 0);
  *out_number = found.integer;
  return found.kind == QV_SCALAR_INTEGER;
}

/* A list's dynamic entries are the operands from `*next` on. */
static bool read_list(qv_trace *trace, qv_node_id node, const char *name, size_t *next,
                      int64_t *out_entries) {
  MlirAttribute list = qv_attribute(qv_node_at(trace, node)->op, name);
  for (intptr_t i = 0; i < mlirDenseArrayGetNumElements(list); i++) {
    out_entries[i] = mlirDenseI64ArrayGetElement(list, i);
    if (mlirShapedTypeIsDynamicSize(out_entries[i]) &&
        !read_operand(trace, node, (*next)++, &out_entries[i]))
      return false;
  }
  return true;
}

static bool fits(const qv_known_window *window, int64_t axis) {
  int64_t first = window->offsets[axis], extent = window->tensor.extents[axis], last;
  if (window->shape.extents[axis] <= 0) return window->shape.extents[axis] == 0;
  return first >= 0 && first < extent && window->strides[axis] &&
         !__builtin_mul_overflow(window->shape.extents[axis] - 1, window->strides[axis], &last) &&
         last >= -first && last < extent - first;
}

bool qv_window_evaluate(qv_trace *trace, qv_node_id node, qv_known_window *out_window) {
  qv_opcode code = qv_trace_facts(trace, qv_node_at(trace, node)->op).code;
  size_t next = code == QV_CODE_INSERT || code == QV_CODE_INSERT_SLICE ? 2 : 1;
  MlirType tensor = qv_node_at(trace, qv_node_operand(trace, node, next - 1))->type;
  if (qv_type_size(tensor) < 0) return false;
  qv_shape_read(tensor, &out_window->tensor);
  int64_t rank = out_window->shape.rank = out_window->tensor.rank;
  if (code == QV_CODE_INSERT || code == QV_CODE_EXTRACT) {
    for (int64_t axis = 0; axis < rank; axis++) {
      out_window->shape.extents[axis] = out_window->strides[axis] = 1;
      if (!read_operand(trace, node, next++, &out_window->offsets[axis])) return false;
    }
  } else if (!read_list(trace, node, "static_offsets", &next, out_window->offsets) ||
             !read_list(trace, node, "static_sizes", &next, out_window->shape.extents) ||
             !read_list(trace, node, "static_strides", &next, out_window->strides)) {
    return false;
  }
  for (int64_t axis = 0; axis < rank; axis++)
    if (!fits(out_window, axis)) return false;
  return true;
}

int64_t qv_window_locate(const qv_known_window *window, int64_t index) {
  int64_t at[QV_MAX_RANK];
  qv_shape_position(&window->shape, index, at);
  for (int64_t axis = 0; axis < window->shape.rank; axis++)
    at[axis] = window->offsets[axis] + (at[axis] * window->strides[axis]);
  return qv_shape_index(&window->tensor, at);
}

static qv_scalar extracted_element(qv_trace *trace, qv_node_id node, int64_t index) {
  qv_known_window window = {0};
  if (!qv_window_evaluate(trace, node, &window)) return QV_UNKNOWN;
  return qv_trace_element(trace, qv_node_operand(trace, node, 0), qv_window_locate(&window, index));
}

static qv_scalar concatenated_element(qv_trace *trace, qv_node_id node, int64_t index) {
  qv_node found = *qv_node_at(trace, node);
  int64_t axis = mlirIntegerAttrGetValueInt(qv_attribute(found.op, "dim"));
  int64_t at[QV_MAX_RANK] = {0};
  qv_shape shape = {0};
  qv_shape_read(found.type, &shape);
  qv_shape_position(&shape, index, at);
  for (size_t i = 0; i < found.operand_count; i++) {
    qv_node_id part = qv_node_operand(trace, node, i);
    shape.extents[axis] = mlirShapedTypeGetDimSize(qv_node_at(trace, part)->type, axis);
    if (shape.extents[axis] < 0) break;
    if (at[axis] < shape.extents[axis])
      return qv_trace_element(trace, part, qv_shape_index(&shape, at));
    at[axis] -= shape.extents[axis];
  }
  return QV_UNKNOWN;
}

qv_scalar qv_layout_element(qv_trace *trace, qv_node_id node, qv_opcode code, int64_t index) {
  switch (code) {
  case QV_CODE_RESHAPE:
    return qv_trace_element(trace, qv_node_operand(trace, node, 0), index);
  case QV_CODE_SPLAT:
    return qv_trace_element(trace, qv_node_operand(trace, node, 0), 0);
  case QV_CODE_FROM_ELEMENTS:
    return qv_trace_element(trace, qv_node_operand(trace, node, (size_t)index), 0);
  case QV_CODE_EXTRACT:
  case QV_CODE_EXTRACT_SLICE:
    return extracted_element(trace, node, index);
  case QV_CODE_CONCAT:
    return concatenated_element(trace, node, index);
  default:
    return QV_UNKNOWN;
  }
}
