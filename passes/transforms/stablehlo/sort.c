/* A stable merge sort of each line's positions, from which the results are then read. Whatever the
 * comparator answers, the positions stay a permutation. */
#include "transforms/stablehlo/rules.h"

#include <inttypes.h>

typedef struct sort sort;
struct sort {
  MlirOperation op;
  size_t count; /* of operands */
  int64_t axis;
  qv_shape shape;
  MlirValue *elements; /* of each operand, the first and then the second that are compared */
  MlirValue (*precedes)(qv_builder builder, const sort *self);
};

static MlirValue emit_at(qv_builder builder, const sort *self, MlirValue tensor, qv_index *point,
                         MlirValue position) {
  point[self->axis].value = position;
  return qv_emit_extract(builder, tensor, point);
}

static MlirValue smaller(qv_builder builder, MlirValue a, MlirValue b) {
  return qv_emit_binary(builder, "arith.minui", a, b);
}

/* What the loop over a line carries: the merged positions, and the next one of the left run. */
enum { MERGED, LEFT, CARRIED };

/* Places one element of the merge of two sorted runs, each of `width`. */
static void emit_step(qv_builder b, const sort *self, MlirValue order, MlirValue width,
                      qv_index *point, MlirValue *carried) {
  MlirValue step = point[self->axis].value;
  MlirValue length = qv_emit_index(b, self->shape.sizes[self->axis]);
  MlirValue minus_pair = qv_multiply(b, width, qv_like(b, step, -2));
  MlirValue start = qv_emit_binary(b, "arith.andi", step, minus_pair);
  MlirValue middle = smaller(b, qv_add(b, start, width), length);
  MlirValue end = smaller(b, qv_add(b, middle, width), length);
  MlirValue left = qv_select(b, qv_compare(b, QV_EQ, step, start), start, carried[LEFT]);
  MlirValue right = qv_add(b, middle, qv_subtract(b, step, left));
  MlirValue one = qv_like(b, step, 1);
  MlirValue last = qv_subtract(b, length, one);
  MlirValue heads[2];
  for (size_t side = 0; side < 2; side++) {
    heads[side] = emit_at(b, self, order, point, smaller(b, side ? left : right, last));
    for (size_t i = 0; i < self->count; i++)
      self->elements[(2 * i) + side] =
          emit_at(b, self, qv_operand(self->op, i), point, heads[side]);
  }
  MlirValue takes_right = self->precedes(b, self);
  takes_right = qv_or(b, takes_right, qv_compare(b, QV_UGE, left, middle));
  takes_right = qv_emit_and(b, takes_right, qv_compare(b, QV_ULT, right, end));
  point[self->axis].value = step;
  carried[MERGED] =
      qv_emit_insert(b, qv_select(b, takes_right, heads[0], heads[1]), carried[MERGED], point);
  carried[LEFT] = qv_select(b, takes_right, left, qv_add(b, left, one));
}

/* The position along the axis from which each element of the sorted tensors comes. */
static MlirValue emit_order(qv_builder outer, const sort *self) {
  qv_builder builder = outer;
  qv_index point[QV_MAX_RANK];
  MlirValue one = qv_emit_index(builder, (qv_index){.constant = 1});
  qv_open_points(&builder, &self->shape, 1, &one, point);
  MlirValue order = point[self->axis].value;
  qv_close_loops(&builder, 1, &order);

  qv_index rounds = {0};
  while (INT64_C(1) << rounds.constant < self->shape.sizes[self->axis].constant) rounds.constant++;
  MlirValue carried[CARRIED] = {qv_emit_empty(builder, &self->shape, mlirValueGetType(one)), one};
  MlirValue round = qv_open_for(&builder, rounds, 1, &order);
  MlirValue width = qv_emit_binary(builder, "arith.shli", one, round);
  qv_builder in_round = builder;
  for (int64_t i = 0; i < self->shape.rank; i++)
    if (i != self->axis)
      point[i].value = qv_open_for(&builder, self->shape.sizes[i], CARRIED, carried);
  point[self->axis].value = qv_open_for(&builder, self->shape.sizes[self->axis], CARRIED, carried);
  emit_step(builder, self, order, width, point, carried);
  qv_close(&builder, in_round, CARRIED, carried);
  /* A copy lets the loop keep one buffer for the order. */
  order = qv_emit_yielding(builder, "linalg.copy", (MlirNamedAttribute){0}, carried[MERGED], order);
  qv_close(&builder, outer, 1, &order);
  return order;
}

static MlirValue ask_comparator(qv_builder builder, const sort *self) {
  qv_move_region(builder, self->op, 0, self->elements);
  return self->elements[0];
}

static bool check_comparator(qv_builder builder, MlirOperation op) {
  size_t count = qv_operand_count(op);
  const qv_shape scalar = {0};
  MlirType truth = qv_shape_type(&scalar, qv_integer_type(builder, 1));
  MlirType *types = qv_allocate(2 * count, sizeof *types);
  for (size_t i = 0; i < 2 * count; i++)
    types[i] = qv_shape_type(&scalar, qv_element_type(qv_operand(op, i / 2)));
  bool ok = qv_check_region(op, 0, 2 * count, types, 1, &truth);
  free(types);
  return ok;
}

bool qv_lower_sort(qv_builder builder, MlirOperation op, MlirValue *out_results) {
  size_t count = qv_operand_count(op);
  if (!count || count != (size_t)mlirOperationGetNumResults(op))
    return qv_reject(op, "takes N inputs, and has N results");
  for (size_t i = 0; i < count; i++) {
    out_results[i] = qv_operand(op, i);
    if (!qv_shapes_agree(out_results[i], out_results[0]))
      return qv_reject(op, "needs inputs of one shape");
  }
  sort self = {op, count, -1, qv_shape_of(builder, out_results[0]), NULL, ask_comparator};
  if (qv_attribute(op, "dimension").ptr && !qv_read_number(op, "dimension", &self.axis))
    return false;
  if (self.axis < -self.shape.rank || self.axis >= self.shape.rank)
    return qv_reject(op, "has no axis %" PRId64, self.axis);
  if (!check_comparator(builder, op)) return false;
  if (self.axis < 0) self.axis += self.shape.rank;
  self.elements = qv_allocate(2 * count, sizeof *self.elements);
  MlirValue order = emit_order(builder, &self);
  free(self.elements);
  qv_index point[QV_MAX_RANK];
  qv_open_points(&builder, &self.shape, count, out_results, point);
  MlirValue position = qv_emit_extract(builder, order, point);
  for (size_t i = 0; i < count; i++)
    out_results[i] = emit_at(builder, &self, out_results[i], point, position);
  qv_close_loops(&builder, count, out_results);
  return true;
}

static MlirValue is_greater(qv_builder builder, const sort *self) {
  qv_kind kind = qv_kind_of_operand(self->op, 0);
  for (size_t i = 0; kind == QV_FLOAT && i < 2; i++)
    self->elements[i] = qv_total_order(builder, self->elements[i]);
  return qv_compare(builder, kind == QV_FLOAT || kind == QV_SIGNED ? QV_SGT : QV_UGT,
                    self->elements[0], self->elements[1]);
}

bool qv_lower_top_k(qv_builder builder, MlirOperation op, MlirValue *out_results) {
  MlirValue tensor = qv_operand(op, 0);
  MlirValue elements[2];
  sort self = {op, 1, qv_rank(tensor) - 1, qv_shape_of(builder, tensor), elements, is_greater};
  int64_t count = 0;
  if (!qv_read_number(op, "k", &count)) return false;
  if (self.axis < 0 || count < 0 || count > qv_extent(tensor, self.axis))
    return qv_reject(op, "needs a 'k' from 0 to the extent of the last axis");
  if (qv_kind_of_operand(op, 0) == QV_COMPLEX)
    return qv_reject(op, "is not defined on complex numbers");
  MlirValue order = emit_order(builder, &self);
  self.shape.sizes[self.axis].constant = count;
  MlirType i32 = qv_integer_type(builder, 32);
  qv_index point[QV_MAX_RANK];
  qv_open_points(&builder, &self.shape, 2, (MlirValue[]){tensor, qv_emit_number(builder, i32, 0)},
                 point);
  MlirValue position = qv_emit_extract(builder, order, point);
  out_results[0] = emit_at(builder, &self, tensor, point, position);
  out_results[1] = qv_cast(builder, "arith.index_cast", position, i32);
  qv_close_loops(&builder, 2, out_results);
  return true;
}
