/* Reductions along axes and over windows. Each combines the elements in row-major order. */
#include "transforms/stablehlo/rules.h"

/* The operands are `count` inputs, and then an initial value for each. */
typedef struct reduction {
  MlirOperation op;
  size_t count;
  MlirValue *inputs, *initial; /* the latter are scalars */
  MlirValue *values;           /* the body's arguments: the sums so far, then the new elements */
} reduction;

static bool check(MlirOperation op) {
  size_t count = (size_t)mlirOperationGetNumResults(op);
  if (!count || qv_operand_count(op) != 2 * count)
    return qv_reject(op, "takes N inputs and N initial values, and has N results");
  for (size_t i = 0; i < count; i++) {
    if (!qv_shapes_agree(qv_operand(op, i), qv_operand(op, 0)))
      return qv_reject(op, "needs inputs of one shape");
    MlirValue initial = qv_operand(op, count + i);
    if (qv_rank(initial) || !qv_same_elements(initial, qv_operand(op, i)))
      return qv_reject(op, "needs initial values of rank 0, with their inputs' element types");
  }
  MlirType *types = qv_allocate(2 * count, sizeof *types);
  for (size_t i = 0; i < count; i++)
    types[i] = types[count + i] = mlirValueGetType(qv_operand(op, count + i));
  bool ok = qv_check_region(op, 0, 2 * count, types, count, types);
  free(types);
  return ok;
}

static bool reduce_with(qv_builder builder, MlirOperation op, MlirValue *out_results,
                        bool (*emit)(qv_builder builder, const reduction *self)) {
  if (!check(op)) return false;
  size_t count = (size_t)mlirOperationGetNumResults(op);
  MlirValue *values = qv_allocate(4 * count, sizeof *values);
  reduction self = {op, count, values, values + count, values + (2 * count)};
  for (size_t i = 0; i < count; i++) {
    self.inputs[i] = qv_operand(op, i);
    self.values[i] = self.initial[i] = qv_emit_uniform(builder, qv_operand(op, count + i));
  }
  bool ok = emit(builder, &self);
  memcpy(out_results, self.values, count * sizeof *values);
  free(values);
  return ok;
}

static void combine_at(qv_builder builder, const reduction *self, const qv_index *at) {
  for (size_t i = 0; i < self->count; i++)
    self->values[self->count + i] = qv_emit_extract(builder, self->inputs[i], at);
  qv_move_region(builder, self->op, 0, self->values);
}

static bool emit_reduce(qv_builder builder, const reduction *self) {
  size_t count = self->count;
  int64_t rank = qv_rank(self->inputs[0]);
  qv_list axes;
  if (!qv_read_list(self->op, "dimensions", QV_ANY_COUNT, &axes) ||
      !qv_check_axes(self->op, &axes, rank, false))
    return false;
  qv_list kept = {0};
  qv_shape shape = {0};
  for (int64_t axis = 0; axis < rank; axis++) {
    if (qv_list_has(&axes, axis)) continue;
    qv_list_add(&kept, axis);
    shape.sizes[shape.rank++] = qv_emit_extent(builder, self->inputs[0], axis);
  }
  if (qv_static_size(self->inputs[0]) == 1) {
    combine_at(builder, self, (qv_index[QV_MAX_RANK]){0});
    for (size_t i = 0; i < count; i++)
      self->values[i] = qv_emit_fill(builder, &shape, self->values[i]);
    return true;
  }
  qv_list *maps = qv_allocate(2 * count, sizeof *maps);
  for (size_t i = 0; i < count; i++) {
    self->values[i] = self->inputs[i];
    self->values[count + i] = qv_emit_fill(builder, &shape, self->initial[i]);
    maps[i] = qv_list_range(rank);
    maps[count + i] = kept;
  }
  MlirOperation loops = qv_open_loops(&builder, (qv_loops){.count = rank,
                                                           .inputs = count,
                                                           .outputs = count,
                                                           .operands = self->values,
                                                           .maps = maps});
  for (size_t i = 0; i < count; i++) {
    self->values[i] = qv_loop_element(loops, count + i);
    self->values[count + i] = qv_loop_element(loops, i);
  }
  qv_move_region(builder, self->op, 0, self->values);
  qv_close_loops(&builder, self->count, self->values);
  free(maps);
  return true;
}

bool qv_lower_reduce(qv_builder builder, MlirOperation op, MlirValue *out_results) {
  return reduce_with(builder, op, out_results, emit_reduce);
}

typedef struct windows {
  qv_list sizes, strides, dilations;
  qv_padding padding;
} windows;

/* The axis of a cumulative sum or the like, whose windows each reach one end; or else -1. */
static int64_t scan_axis(const windows *self, MlirValue input) {
  int64_t found = -1;
  for (int64_t axis = 0; axis < qv_rank(input); axis++) {
    int64_t size = self->sizes.at[axis];
    int64_t low = self->padding.low.at[axis];
    int64_t high = self->padding.high.at[axis];
    if (self->strides.at[axis] != 1 || self->dilations.at[axis] != 1 ||
        self->padding.interior.at[axis] || low + high != size - 1 || (low && high))
      return -1;
    if (size == 1) continue;
    if (found >= 0 || size != qv_extent(input, axis)) return -1;
    found = axis;
  }
  return found;
}

/* Each result is the one before it, combined with one more element. */
static void emit_scan(qv_builder outer, const reduction *self, int64_t axis, bool is_backward) {
  size_t count = self->count;
  qv_builder builder = outer;
  qv_shape shape = qv_shape_of(builder, self->inputs[0]);
  MlirValue *carried = qv_allocate(2 * count, sizeof *carried);
  MlirValue *sums = carried + count;
  for (size_t i = 0; i < count; i++) {
    carried[i] = qv_emit_empty(builder, &shape, qv_element_type(self->inputs[i]));
    sums[i] = self->initial[i];
  }
  qv_index point[QV_MAX_RANK] = {0};
  for (int64_t i = 0; i < shape.rank; i++)
    if (i != axis) point[i].value = qv_open_for(&builder, shape.sizes[i], count, carried);
  qv_builder line = builder;
  MlirValue step = qv_open_for(&builder, shape.sizes[axis], 2 * count, carried);
  uint64_t last = (uint64_t)shape.sizes[axis].constant - 1;
  point[axis].value =
      is_backward ? qv_subtract(builder, qv_bits_like(builder, step, last), step) : step;
  for (size_t i = 0; i < count; i++) {
    self->values[is_backward ? count + i : i] = sums[i];
    self->values[is_backward ? i : count + i] = qv_emit_extract(builder, self->inputs[i], point);
  }
  qv_move_region(builder, self->op, 0, self->values);
  for (size_t i = 0; i < count; i++) {
    sums[i] = self->values[i];
    carried[i] = qv_emit_insert(builder, sums[i], carried[i], point);
  }
  qv_close(&builder, line, 2 * count, carried);
  qv_close(&builder, outer, count, carried);
  memcpy(self->values, carried, count * sizeof *carried);
  free(carried);
}

static bool read_windows(MlirOperation op, int64_t rank, windows *out) {
  if (!qv_read_list(op, "window_dimensions", rank, &out->sizes) ||
      !qv_read_factors(op, "window_dimensions", rank, &out->sizes) ||
      !qv_read_factors(op, "window_strides", rank, &out->strides) ||
      !qv_read_factors(op, "window_dilations", rank, &out->dilations) ||
      !qv_read_factors(op, "base_dilations", rank, &out->padding.interior) ||
      !qv_read_padding(op, rank, &out->padding.low, &out->padding.high))
    return false;
  for (int64_t axis = 0; axis < rank; axis++) out->padding.interior.at[axis]--;
  return true;
}

static bool emit_reduce_window(qv_builder builder, const reduction *self) {
  int64_t rank = qv_rank(self->inputs[0]);
  windows each;
  if (!read_windows(self->op, rank, &each)) return false;
  int64_t scanned = scan_axis(&each, self->inputs[0]);
  if (scanned >= 0) {
    emit_scan(builder, self, scanned, each.padding.high.at[scanned]);
    return true;
  }
  for (size_t i = 0; i < self->count; i++)
    if (!qv_emit_padded(builder, self->op, self->inputs[i], self->initial[i], &each.padding,
                        &self->inputs[i]))
      return false;
  qv_shape shape = {0};
  for (int64_t axis = 0; axis < rank; axis++)
    qv_shape_add(&shape, qv_window_count(qv_extent(self->inputs[0], axis), each.sizes.at[axis],
                                         each.strides.at[axis], each.dilations.at[axis]));
  qv_index at[QV_MAX_RANK];
  qv_open_points(&builder, &shape, self->count, self->inputs, at);
  qv_builder element = builder;
  for (int64_t axis = 0; axis < rank; axis++) {
    qv_index step = {0};
    if (each.sizes.at[axis] > 1)
      step.value = qv_open_for(&builder, (qv_index){.constant = each.sizes.at[axis]}, self->count,
                               self->values);
    qv_index start = qv_emit_product(builder, at[axis], each.strides.at[axis]);
    at[axis] = qv_emit_sum(builder, start, qv_emit_product(builder, step, each.dilations.at[axis]));
  }
  combine_at(builder, self, at);
  qv_close(&builder, element, self->count, self->values);
  qv_close_loops(&builder, self->count, self->values);
  return true;
}

bool qv_lower_reduce_window(qv_builder builder, MlirOperation op, MlirValue *out_results) {
  return reduce_with(builder, op, out_results, emit_reduce_window);
}
