/* A scatter op becomes one update if its windows together form a slice, and otherwise a loop with
 * an update for each window. */
#include "transforms/scatter/rewrites.h"

#include "support/effects.h"
#include "transforms/scatter/dimensions.h"
#include "transforms/scatter/evaluate.h"
#include "transforms/scatter/update.h"

typedef struct lowering {
  qv_scatter scatter;
  qv_grid grid;                  /* the updates' shape */
  qv_affine starts[QV_MAX_RANK]; /* by axis of the input */
  qv_update update;
} lowering;

static bool read_grid(lowering *self) {
  bool has_points = true;
  self->grid.rank = qv_rank(self->scatter.update);
  for (int64_t axis = 0; axis < self->grid.rank; axis++) {
    self->grid.extents[axis] = qv_extent(self->scatter.update, axis);
    has_points = has_points && self->grid.extents[axis] != 0;
  }
  return has_points;
}

static void evaluate_starts(lowering *self) {
  const qv_scatter *scatter = &self->scatter;
  int64_t rank = qv_rank(scatter->indices);
  qv_affine *coordinates = qv_allocate((size_t)rank, sizeof *coordinates);
  for (int64_t axis = 0; axis < qv_rank(scatter->input); axis++) {
    int64_t component = scatter->axes[axis].component;
    self->starts[axis] = qv_affine_constant(0);
    if (component == QV_NO_AXIS) continue;
    for (int64_t i = 0; i < rank; i++)
      coordinates[i] = scatter->update_axis_of[i] == QV_NO_AXIS
                           ? qv_affine_constant(component)
                           : qv_affine_coordinate(&self->grid, scatter->update_axis_of[i]);
    self->starts[axis] =
        qv_evaluate(scatter->op, &self->grid, scatter->indices, (qv_place){rank, coordinates});
  }
  free(coordinates);
}

static bool match_slice_axis(const lowering *self, int64_t axis, qv_view_axis *out) {
  int64_t along = self->scatter.axes[axis].update_axis;
  if (!qv_view_axis_match(&self->starts[axis], &self->grid, out)) return false;
  if (out->along == QV_NO_AXIS) {
    out->along = along;
    return true;
  }
  /* These windows start at different places, so one guard could not drop just those that stick
   * out. Nor do longer ones form a stride. */
  return (along == QV_NO_AXIS || self->grid.extents[along] == 1) &&
         qv_view_axis_fit(out, &self->grid, qv_extent(self->scatter.input, axis)) == QV_FITS;
}

static bool match_slice(lowering *self) {
  qv_update *update = &self->update;
  for (int64_t axis = 0; axis < update->to.rank; axis++)
    if (!match_slice_axis(self, axis, &update->to.axes[axis])) return false;
  for (int64_t axis = 0; axis < update->from.rank; axis++)
    update->from.axes[axis] = (qv_view_axis){qv_affine_constant(0), axis, 1};
  update->grid = self->grid;
  return qv_grid_view_covers(&update->to, &self->grid);
}

static qv_affine start_at(qv_index index, int64_t low, int64_t high) {
  if (!index.value.ptr) return qv_affine_constant(index.constant);
  return (qv_affine){.low = low, .high = high, .exact = true, .symbol.value = index.value};
}

/* Where the window at `point` starts on one axis of the input. */
static qv_affine emit_start(qv_builder builder, const lowering *self, int64_t axis,
                            const qv_index *point) {
  const qv_scatter *scatter = &self->scatter;
  const qv_affine *start = &self->starts[axis];
  int64_t along = scatter->axes[axis].update_axis;
  if (along != QV_NO_AXIS && !scatter->is_window[along]) {
    qv_affine batch = qv_affine_coordinate(&self->grid, along);
    return start_at(point[along], batch.low, batch.high);
  }
  if (start->exact) return start_at(qv_affine_emit(builder, start, point), start->low, start->high);
  qv_index at[QV_MAX_RANK];
  for (int64_t i = 0; i < qv_rank(scatter->indices); i++)
    at[i] = scatter->update_axis_of[i] == QV_NO_AXIS
                ? (qv_index){.constant = scatter->axes[axis].component}
                : point[scatter->update_axis_of[i]];
  return start_at(qv_emit_to_index(builder, qv_emit_extract(builder, scatter->indices, at)),
                  start->low, start->high);
}

/* The windows go in row-major order, so of two that assign to one element the later wins. */
static void emit_loop(qv_builder outer, lowering *self, MlirValue *tensors) {
  const qv_scatter *scatter = &self->scatter;
  qv_update *update = &self->update;
  qv_builder builder = outer;
  qv_index point[QV_MAX_RANK] = {0};
  update->grid = self->grid;
  for (int64_t axis = 0; axis < self->grid.rank; axis++) {
    bool is_window = scatter->is_window[axis];
    if (!is_window && self->grid.extents[axis] != 1) {
      qv_index end = qv_emit_extent(builder, scatter->update, axis);
      point[axis].value = qv_open_for(&builder, end, scatter->count, tensors);
      update->grid.extents[axis] = 1;
    }
    update->from.axes[axis] =
        (qv_view_axis){start_at(point[axis], 0, INT64_MAX), is_window ? axis : QV_NO_AXIS, 1};
  }
  for (int64_t axis = 0; axis < update->to.rank; axis++) {
    int64_t along = scatter->axes[axis].update_axis;
    bool is_window = along != QV_NO_AXIS && scatter->is_window[along];
    update->to.axes[axis] =
        (qv_view_axis){emit_start(builder, self, axis, point), is_window ? along : QV_NO_AXIS, 1};
  }
  qv_update_emit(builder, update, tensors);
  qv_close(&builder, outer, scatter->count, tensors);
}

static void rewrite(lowering *self, const qv_combiner *combiner) {
  MlirOperation op = self->scatter.op;
  size_t count = self->scatter.count;
  MlirValue *operands = qv_allocate(qv_operand_count(op), sizeof *operands);
  for (size_t i = 0; i < qv_operand_count(op); i++) operands[i] = qv_operand(op, i);
  self->update.combiner = combiner;
  self->update.sources = operands + count + 1;
  self->update.from.rank = qv_rank(self->scatter.update);
  self->update.to.rank = qv_rank(self->scatter.input);
  if (read_grid(self)) {
    evaluate_starts(self);
    if (match_slice(self))
      qv_update_emit(qv_builder_before(op), &self->update, operands);
    else
      emit_loop(qv_builder_before(op), self, operands);
  }
  qv_replace_with_values(op, operands);
  free(operands);
}

bool qv_scatter_lower(MlirOperation op) {
  lowering *self = qv_allocate(1, sizeof *self);
  qv_combiner combiner = {0};
  bool ok = qv_scatter_read(op, &self->scatter) && qv_combiner_read(op, &combiner);
  if (ok) rewrite(self, &combiner);
  qv_combiner_clear(&combiner);
  free(self);
  return ok;
}
