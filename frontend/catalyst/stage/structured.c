/* Evaluates one element of a linalg op, by running its body on the points that write it. */
#include "mlir-c/AffineExpr.h"
#include "mlir-c/AffineMap.h"
#include "mlir-c/Dialect/Linalg.h"
#include "stage/trace.h"

/* Larger reductions are faster as classical loops or BLAS than as a circuit's formulas. */
enum {
  MAX_REAL_TERMS = 32,
  MAX_REAL_POINTS = 1024, /* over all of the result, unless each element has few terms */
  FEW_TERMS = 4,
  MAX_INTEGER_TERMS = 4096,
};

/* The node's operands and captures have the first slots, and the body's results follow. */
typedef struct evaluation {
  qv_trace *trace;
  qv_node_id node;
  MlirOperation op;
  MlirAttribute maps;
  size_t operand_count, first_output;
  qv_shape loops;
  int64_t point[QV_MAX_RANK];
  qv_scalar *slots;
  bool *is_filled;
} evaluation;

static MlirAffineMap map_of(const evaluation *self, size_t operand) {
  return mlirAffineMapAttrGetValue(mlirArrayAttrGetElement(self->maps, (intptr_t)operand));
}

/* The loop that an axis runs along, or -1. */
static intptr_t loop_of(MlirAffineMap map, intptr_t axis) {
  MlirAffineExpr expression = mlirAffineMapGetResult(map, axis);
  return mlirAffineExprIsADim(expression) ? mlirAffineDimExprGetPosition(expression) : -1;
}

static bool apply_affine(MlirAffineExpr expression, const int64_t *point, int depth,
                         int64_t *out_value) {
  if (mlirAffineExprIsADim(expression)) {
    *out_value = point[mlirAffineDimExprGetPosition(expression)];
    return true;
  }
  if (mlirAffineExprIsAConstant(expression)) {
    *out_value = mlirAffineConstantExprGetValue(expression);
    return true;
  }
  int64_t a, b;
  if (depth == QV_MAX_RANK || !mlirAffineExprIsABinary(expression) ||
      !apply_affine(mlirAffineBinaryOpExprGetLHS(expression), point, depth + 1, &a) ||
      !apply_affine(mlirAffineBinaryOpExprGetRHS(expression), point, depth + 1, &b))
    return false;
  if (mlirAffineExprIsAAdd(expression)) return !__builtin_add_overflow(a, b, out_value);
  if (mlirAffineExprIsAMul(expression)) return !__builtin_mul_overflow(a, b, out_value);
  if (a < 0 || b <= 0 || mlirAffineExprIsACeilDiv(expression)) return false;
  *out_value = mlirAffineExprIsAMod(expression) ? a % b : a / b;
  return true;
}

static qv_scalar element_at(qv_trace *trace, qv_node_id node, const int64_t *at) {
  qv_shape shape;
  qv_shape_read(qv_node_at(trace, node)->type, &shape);
  return qv_trace_element(trace, node, qv_shape_index(&shape, at));
}

static qv_scalar operand_at_point(const evaluation *self, size_t operand) {
  MlirAffineMap map = map_of(self, operand);
  int64_t at[QV_MAX_RANK] = {0};
  for (intptr_t axis = 0; axis < mlirAffineMapGetNumResults(map); axis++)
    if (!apply_affine(mlirAffineMapGetResult(map, axis), self->point, 0, &at[axis]))
      return QV_UNKNOWN;
  return element_at(self->trace, qv_node_operand(self->trace, self->node, operand), at);
}

static qv_key slot_key(const evaluation *self, const void *handle) {
  return (qv_key){.first = (uintptr_t)self->op.ptr, .second = (uintptr_t)handle};
}

static uint32_t slot_of(const evaluation *self, MlirValue value) {
  return qv_map_get(&self->trace->slot_by_value, slot_key(self, value.ptr));
}

/* Returns their count. */
static uint32_t assign_slots(const evaluation *self) {
  qv_map *slots = &self->trace->slot_by_value;
  uint32_t count = qv_map_get(slots, slot_key(self, NULL));
  if (count != QV_NONE) return count;
  MlirBlock body = qv_body(self->op);
  for (intptr_t i = 0; i < mlirBlockGetNumArguments(body); i++)
    qv_map_set(slots, slot_key(self, mlirBlockGetArgument(body, i).ptr), (uint32_t)i);
  count = (uint32_t)self->operand_count;
  qv_op_facts facts = qv_trace_facts(self->trace, self->op);
  for (size_t i = 0; i < facts.capture_count; i++)
    qv_map_set(slots, slot_key(self, facts.captures[i].ptr), count++);
  QV_EACH_OP(op, body) {
    for (intptr_t i = 0; i < mlirOperationGetNumResults(op); i++)
      qv_map_set(slots, slot_key(self, mlirOperationGetResult(op, i).ptr), count++);
  }
  qv_map_set(slots, slot_key(self, NULL), count);
  return count;
}

/* Operands are read only if the body uses them: an output's old value is often undefined. */
static qv_scalar read_value(evaluation *self, MlirValue value) {
  uint32_t slot = slot_of(self, value);
  if (slot < qv_node_at(self->trace, self->node)->operand_count && !self->is_filled[slot]) {
    self->is_filled[slot] = true;
    self->slots[slot] =
        slot < self->operand_count
            ? operand_at_point(self, slot)
            : qv_trace_element(self->trace, qv_node_operand(self->trace, self->node, slot), 0);
  }
  return self->slots[slot];
}

static qv_scalar run_extract(evaluation *self, MlirOperation extract) {
  uint32_t slot = slot_of(self, qv_operand(extract, 0));
  if (slot < self->operand_count || slot >= qv_node_at(self->trace, self->node)->operand_count ||
      qv_type_size(mlirValueGetType(qv_operand(extract, 0))) < 0)
    return QV_UNKNOWN;
  int64_t at[QV_MAX_RANK] = {0};
  for (size_t i = 1; i < qv_operand_count(extract); i++) {
    qv_scalar index = read_value(self, qv_operand(extract, i));
    if (index.kind != QV_SCALAR_INTEGER) return QV_UNKNOWN;
    at[i - 1] = index.integer;
  }
  return element_at(self->trace, qv_node_operand(self->trace, self->node, slot), at);
}

static qv_scalar run_op(evaluation *self, MlirOperation op) {
  qv_op_facts facts = qv_trace_facts(self->trace, op);
  if (facts.code == QV_CODE_EXTRACT) return run_extract(self, op);
  if (facts.code == QV_CODE_LOOP_INDEX)
    return qv_scalar_integer((uint64_t)self->point[qv_number(op, "dim")],
                             mlirValueGetType(qv_result(op)));
  qv_scalar operands[QV_SCALAR_MAX_OPERANDS] = {0};
  for (size_t i = 0; i < qv_operand_count(op) && i < QV_SCALAR_MAX_OPERANDS; i++)
    operands[i] = read_value(self, qv_operand(op, i));
  return qv_scalar_apply(&self->trace->formulas, op, facts, operands);
}

/* Leaves what the body yields in the slots of the outputs, for the next point to read. */
static void run_body(evaluation *self, qv_scalar *yielded) {
  memset(self->is_filled, 0, self->first_output * sizeof *self->is_filled);
  MlirOperation op = mlirBlockGetFirstOperation(qv_body(self->op));
  int64_t op_count = 0;
  for (MlirOperation next; (next = mlirOperationGetNextInBlock(op)).ptr; op = next, op_count++)
    if (mlirOperationGetNumResults(op) == 1)
      self->slots[slot_of(self, qv_result(op))] = run_op(self, op);
  self->trace->steps_left -= op_count / 2;
  size_t count = self->operand_count - self->first_output;
  for (size_t i = 0; i < count; i++) yielded[i] = read_value(self, qv_operand(op, i));
  for (size_t i = 0; i < count; i++) {
    self->slots[self->first_output + i] = yielded[i];
    self->is_filled[self->first_output + i] = true;
  }
}

static bool find_loops(evaluation *self) {
  self->loops.rank = mlirAffineMapGetNumDims(map_of(self, 0));
  if (self->loops.rank > QV_MAX_RANK) return false;
  for (size_t i = 0; i < self->operand_count; i++) {
    MlirType type = mlirValueGetType(qv_operand(self->op, i));
    if (qv_type_size(type) < 0) return false;
    for (intptr_t axis = 0; axis < mlirAffineMapGetNumResults(map_of(self, i)); axis++) {
      intptr_t loop = loop_of(map_of(self, i), axis);
      if (loop >= 0) self->loops.extents[loop] = mlirShapedTypeGetDimSize(type, axis);
    }
  }
  return true;
}

/* Sets `first` to the first point that writes the element, and leaves an extent above 1 only to the
 * loops that reduce. Returns how many points write it, or -1. */
static int64_t find_points(evaluation *self, qv_node result, int64_t index, int64_t *first) {
  MlirAffineMap map = map_of(self, self->first_output + result.result);
  qv_shape shape;
  int64_t at[QV_MAX_RANK] = {0}, count = 1;
  qv_shape_read(result.type, &shape);
  qv_shape_position(&shape, index, at);
  for (intptr_t axis = 0; axis < shape.rank; axis++) {
    intptr_t loop = loop_of(map, axis);
    if (loop < 0 || !mlirAffineMapIsProjectedPermutation(map)) return -1;
    first[loop] = at[axis];
    self->loops.extents[loop] = 1;
  }
  for (int64_t loop = 0; loop < self->loops.rank; loop++)
    if (__builtin_mul_overflow(count, self->loops.extents[loop], &count)) return -1;
  /* Outputs that run along other loops would each need points of their own. */
  for (size_t i = self->first_output; i < self->operand_count; i++)
    if (!mlirAffineMapEqual(map_of(self, i), map)) return -1;
  return count;
}

static bool is_small(int64_t terms, MlirType result) {
  if (qv_integer_width(qv_type_element(result))) return terms <= MAX_INTEGER_TERMS;
  return terms <= FEW_TERMS ||
         (terms <= MAX_REAL_TERMS && qv_type_size(result) <= MAX_REAL_POINTS / terms);
}

qv_scalar qv_structured_element(qv_trace *trace, qv_node_id node, int64_t index) {
  qv_node found = *qv_node_at(trace, node);
  size_t output_count = (size_t)mlirOperationGetNumResults(found.op);
  evaluation self = {.trace = trace,
                     .node = node,
                     .op = found.op,
                     .maps = mlirLinalgGetIndexingMapsAttribute(found.op),
                     .operand_count = qv_operand_count(found.op),
                     .first_output = qv_operand_count(found.op) - output_count};
  if (!self.maps.ptr || !find_loops(&self)) return QV_UNKNOWN;
  int64_t first[QV_MAX_RANK] = {0};
  int64_t terms = find_points(&self, found, index, first);
  if (terms < 0 || !is_small(terms, found.type)) return QV_UNKNOWN;
  size_t output = self.first_output + found.result;
  if (!terms) return qv_trace_element(trace, qv_node_operand(trace, node, output), index);

  uint32_t slot_count = assign_slots(&self);
  self.slots = qv_allocate(slot_count + output_count, sizeof *self.slots);
  self.is_filled = qv_allocate(slot_count, sizeof *self.is_filled);
  qv_scalar result = QV_UNKNOWN;
  for (int64_t term = 0; term < terms; term++) {
    qv_shape_position(&self.loops, term, self.point);
    for (int64_t loop = 0; loop < self.loops.rank; loop++) self.point[loop] += first[loop];
    run_body(&self, self.slots + slot_count);
    trace->steps_left -= term > 0;
    result = self.slots[output];
    if (result.kind == QV_SCALAR_UNKNOWN) break;
  }
  free(self.slots);
  free(self.is_filled);
  return result;
}
