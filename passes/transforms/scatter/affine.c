#include "transforms/scatter/affine.h"

qv_affine qv_affine_between(int64_t low, int64_t high) {
  return (qv_affine){
      .low = low, .high = high, .exact = low == high, .constant = low == high ? low : 0};
}

qv_affine qv_affine_coordinate(const qv_grid *grid, int64_t axis) {
  int64_t extent = grid->extents[axis];
  qv_affine coordinate = qv_affine_between(0, extent < 0 ? INT64_MAX : extent - 1);
  coordinate.exact = true;
  coordinate.steps[axis] = extent != 1;
  return coordinate;
}

qv_affine qv_affine_position(const qv_grid *grid) {
  qv_affine position = qv_affine_constant(0);
  for (int64_t axis = 0; axis < grid->rank; axis++) {
    qv_affine coordinate = qv_affine_coordinate(grid, axis);
    position = qv_affine_product(&position, grid->extents[axis]);
    position = qv_affine_sum(&position, &coordinate);
  }
  return position;
}

qv_affine qv_affine_sum(const qv_affine *a, const qv_affine *b) {
  qv_affine sum = {.exact = a->exact && b->exact && !(a->symbol.value.ptr && b->symbol.value.ptr),
                   .symbol = a->symbol.value.ptr ? a->symbol : b->symbol};
  if (__builtin_add_overflow(a->low, b->low, &sum.low) ||
      __builtin_add_overflow(a->high, b->high, &sum.high)) {
    sum.low = INT64_MIN;
    sum.high = INT64_MAX;
  }
  bool overflow = __builtin_add_overflow(a->constant, b->constant, &sum.constant);
  for (int axis = 0; axis < QV_MAX_RANK; axis++)
    overflow |= __builtin_add_overflow(a->steps[axis], b->steps[axis], &sum.steps[axis]);
  return sum.exact && !overflow ? sum : qv_affine_between(sum.low, sum.high);
}

qv_affine qv_affine_product(const qv_affine *a, int64_t factor) {
  if (factor == 1) return *a;
  qv_affine product = {.exact = a->exact && !a->symbol.value.ptr};
  if (__builtin_mul_overflow(factor < 0 ? a->high : a->low, factor, &product.low) ||
      __builtin_mul_overflow(factor < 0 ? a->low : a->high, factor, &product.high))
    return qv_affine_unknown();
  bool overflow = __builtin_mul_overflow(a->constant, factor, &product.constant);
  for (int axis = 0; axis < QV_MAX_RANK; axis++)
    overflow |= __builtin_mul_overflow(a->steps[axis], factor, &product.steps[axis]);
  return product.exact && !overflow ? product : qv_affine_between(product.low, product.high);
}

bool qv_affine_equal(const qv_affine *a, const qv_affine *b) {
  return a->exact && b->exact && a->constant == b->constant &&
         qv_same(a->symbol.value, b->symbol.value) && a->symbol.position == b->symbol.position &&
         memcmp(a->steps, b->steps, sizeof a->steps) == 0;
}

int64_t qv_affine_axis(const qv_affine *a) {
  int64_t found = QV_NO_AXIS;
  for (int axis = 0; axis < QV_MAX_RANK; axis++)
    if (a->steps[axis]) found = found == QV_NO_AXIS ? axis : QV_MANY_AXES;
  return found;
}

qv_affine qv_affine_origin(const qv_affine *a, const qv_grid *grid) {
  if (!a->symbol.value.ptr) return qv_affine_constant(a->constant);
  qv_affine origin = *a;
  bool may_wrap = a->low == INT64_MIN;
  for (int64_t axis = 0; axis < grid->rank; axis++) {
    /* The bounds hold at the far end of this axis too, where the integer is larger. */
    int64_t span = 0;
    if (!may_wrap && a->steps[axis] > 0 && grid->extents[axis] > 0 &&
        !__builtin_mul_overflow(a->steps[axis], grid->extents[axis] - 1, &span))
      origin.high -= span;
    origin.steps[axis] = 0;
  }
  return origin;
}

static MlirValue emit_symbol(qv_builder builder, qv_symbol symbol) {
  if (!qv_is_tensor(symbol.value)) return symbol.value;
  qv_index at[QV_MAX_RANK];
  for (int64_t axis = qv_rank(symbol.value); axis-- > 0;) {
    at[axis] = (qv_index){.constant = symbol.position % qv_extent(symbol.value, axis)};
    symbol.position /= qv_extent(symbol.value, axis);
  }
  return qv_emit_extract(builder, symbol.value, at);
}

qv_index qv_affine_emit(qv_builder builder, const qv_affine *a, const qv_index *point) {
  qv_index sum = {0};
  if (a->symbol.value.ptr) sum = qv_emit_to_index(builder, emit_symbol(builder, a->symbol));
  for (int axis = 0; axis < QV_MAX_RANK; axis++)
    if (a->steps[axis])
      sum = qv_emit_sum(builder, sum, qv_emit_product(builder, point[axis], a->steps[axis]));
  return qv_emit_sum(builder, sum, (qv_index){.constant = a->constant});
}
