#include "transforms/scatter/update.h"

#include "support/effects.h"

bool qv_view_axis_match(const qv_affine *index, const qv_grid *grid, qv_view_axis *out_axis) {
  int64_t along = qv_affine_axis(index);
  if (!index->exact || along == QV_MANY_AXES) return false;
  *out_axis = (qv_view_axis){qv_affine_origin(index, grid), along,
                             along == QV_NO_AXIS ? 1 : index->steps[along]};
  return out_axis->stride > 0;
}

static int count_along(const qv_grid_view *view, int64_t along) {
  int count = 0;
  for (int64_t i = 0; i < view->rank; i++) count += view->axes[i].along == along;
  return count;
}

bool qv_grid_view_covers(const qv_grid_view *view, const qv_grid *grid) {
  for (int64_t along = 0; along < grid->rank; along++)
    if (grid->extents[along] != 1 && count_along(view, along) != 1) return false;
  return true;
}

static bool has_dynamic_size(const qv_view_axis *axis, const qv_grid *grid) {
  return axis->along != QV_NO_AXIS && grid->extents[axis->along] < 0;
}

/* From the first index to the last; at least this much if the size is dynamic. */
static int64_t span_of(const qv_view_axis *axis, const qv_grid *grid) {
  int64_t span = 0;
  if (axis->along == QV_NO_AXIS || has_dynamic_size(axis, grid)) return 0;
  return __builtin_mul_overflow(grid->extents[axis->along] - 1, axis->stride, &span) ? INT64_MAX
                                                                                     : span;
}

qv_fit qv_view_axis_fit(const qv_view_axis *axis, const qv_grid *grid, int64_t extent) {
  int64_t last_start = (extent < 0 ? INT64_MAX : extent) - 1 - span_of(axis, grid);
  if (last_start < 0 || axis->start.high < 0 || axis->start.low > last_start) return QV_CANNOT_FIT;
  bool is_static = extent >= 0 && !has_dynamic_size(axis, grid);
  return is_static && qv_affine_is_within(&axis->start, 0, last_start) ? QV_FITS : QV_MAY_FIT;
}

/* An update whose sizes and starts have been computed. */
typedef struct window {
  const qv_update *update;
  size_t count;
  qv_index sizes[QV_MAX_RANK]; /* by axis of the grid */
  qv_index from[QV_MAX_RANK], to[QV_MAX_RANK];
} window;

static MlirValue emit_axis_fits(qv_builder builder, const window *self, MlirValue destination,
                                int64_t i) {
  const qv_view_axis *axis = &self->update->to.axes[i];
  const qv_grid *grid = &self->update->grid;
  qv_index length = has_dynamic_size(axis, grid) ? self->sizes[axis->along]
                                                 : (qv_index){.constant = span_of(axis, grid) + 1};
  qv_index extent = qv_emit_extent(builder, destination, i);
  /* As an unsigned number, a negative start is too large. */
  if (!extent.value.ptr && !length.value.ptr)
    return qv_emit_compare(builder, QV_ULE, self->to[i],
                           (qv_index){.constant = extent.constant - length.constant});
  MlirValue whole = qv_emit_index(builder, extent);
  qv_index last_start = {
      .value = qv_emit_binary(builder, "arith.subi", whole, qv_emit_index(builder, length))};
  MlirValue fits = qv_emit_compare(builder, QV_SLE, self->to[i], last_start);
  if (axis->start.low >= 0) return fits;
  return qv_emit_and(builder, fits, qv_emit_compare(builder, QV_SGE, self->to[i], (qv_index){0}));
}

static qv_fit fit_of(const qv_update *update, MlirValue destination, int64_t axis) {
  return qv_view_axis_fit(&update->to.axes[axis], &update->grid, qv_extent(destination, axis));
}

/* Null if the window surely fits. */
static MlirValue emit_guard(qv_builder builder, const window *self, MlirValue destination) {
  MlirValue guard = {0};
  for (int64_t i = 0; i < self->update->to.rank; i++)
    if (fit_of(self->update, destination, i) != QV_FITS)
      guard = qv_emit_and(builder, guard, emit_axis_fits(builder, self, destination, i));
  return guard;
}

/* A plain assignment never reads the old elements. */
static void erase_unused_reads(const qv_combiner_port *values, size_t count) {
  for (size_t i = 0; i < count; i++)
    if (qv_is_unused(values[i].old)) qv_erase_with_producers(qv_definition(values[i].old));
}

static bool has_each_axis_once(const qv_grid_view *view, const qv_grid *grid) {
  for (int64_t along = 0; along < grid->rank; along++)
    if (count_along(view, along) != 1) return false;
  return view->rank == grid->rank;
}

/* A slice drops all of its axes of size 1, or none. If it drops only some, MLIR cannot always tell
 * which once it is bufferized, and then crashes. */
static bool is_slice_axis(const qv_update *update, int64_t along) {
  if (along == QV_NO_AXIS) return false;
  return update->grid.extents[along] != 1 || (has_each_axis_once(&update->from, &update->grid) &&
                                              has_each_axis_once(&update->to, &update->grid));
}

static bool keeps_order(const qv_update *update, const qv_grid_view *view) {
  int64_t last = QV_NO_AXIS;
  for (int64_t i = 0; i < view->rank; i++) {
    if (!is_slice_axis(update, view->axes[i].along)) continue;
    if (view->axes[i].along < last) return false;
    last = view->axes[i].along;
  }
  return true;
}

static qv_shape slice_shape(const window *self) {
  qv_shape shape = {0};
  for (int64_t along = 0; along < self->update->grid.rank; along++)
    if (is_slice_axis(self->update, along)) shape.sizes[shape.rank++] = self->sizes[along];
  return shape;
}

static void slice_of(const window *self, const qv_grid_view *view, const qv_index *starts,
                     qv_window_axis *out_slice) {
  for (int64_t i = 0; i < view->rank; i++) {
    int64_t along = view->axes[i].along;
    out_slice[i] = (qv_window_axis){.offset = starts[i],
                                    .size = along == QV_NO_AXIS ? (qv_index){.constant = 1}
                                                                : self->sizes[along],
                                    .stride.constant = view->axes[i].stride};
  }
}

static void emit_slices(qv_builder builder, const window *self, const qv_shape *shape,
                        qv_combiner_port *values, MlirValue *destinations) {
  const qv_update *update = self->update;
  qv_window_axis from[QV_MAX_RANK];
  qv_window_axis to[QV_MAX_RANK];
  slice_of(self, &update->from, self->from, from);
  slice_of(self, &update->to, self->to, to);
  for (size_t i = 0; i < self->count; i++) {
    MlirType type = qv_shape_type(shape, qv_element_type(destinations[i]));
    values[i].old = qv_emit_extract_slice(builder, type, destinations[i], to);
    if (!update->sources) continue;
    MlirValue source = update->sources[i];
    type = qv_shape_type(shape, qv_element_type(source));
    values[i].update = mlirTypeEqual(type, mlirValueGetType(source))
                           ? source
                           : qv_emit_extract_slice(builder, type, source, from);
  }
  qv_combiner_emit(builder, update->combiner, shape, values);
  for (size_t i = 0; i < self->count; i++)
    destinations[i] = qv_emit_insert_slice(builder, values[i].result, destinations[i], to);
}

static void emit_element_of(qv_builder builder, const qv_grid_view *view, const qv_index *point,
                            qv_index *at) {
  for (int64_t i = 0; i < view->rank; i++) {
    const qv_view_axis *axis = &view->axes[i];
    if (axis->along != QV_NO_AXIS)
      at[i] =
          qv_emit_sum(builder, at[i], qv_emit_product(builder, point[axis->along], axis->stride));
  }
}

/* Moves the window's starts to its current element. */
static void emit_elements(qv_builder outer, window *self, qv_combiner_port *values,
                          MlirValue *destinations) {
  const qv_update *update = self->update;
  qv_builder builder = outer;
  qv_index point[QV_MAX_RANK] = {0};
  /* In the destination's order, so that the innermost loop writes neighbours. */
  for (int64_t i = 0; i < update->to.rank; i++) {
    int64_t along = update->to.axes[i].along;
    if (along != QV_NO_AXIS && update->grid.extents[along] != 1)
      point[along].value = qv_open_for(&builder, self->sizes[along], self->count, destinations);
  }
  emit_element_of(builder, &update->from, point, self->from);
  emit_element_of(builder, &update->to, point, self->to);
  for (size_t i = 0; i < self->count; i++) {
    values[i].old = qv_emit_extract(builder, destinations[i], self->to);
    if (update->sources)
      values[i].update = qv_emit_extract(builder, update->sources[i], self->from);
  }
  qv_combiner_emit(builder, update->combiner, NULL, values);
  for (size_t i = 0; i < self->count; i++)
    destinations[i] = qv_emit_insert(builder, values[i].result, destinations[i], self->to);
  qv_close(&builder, outer, self->count, destinations);
}

void qv_update_emit(qv_builder outer, const qv_update *update, MlirValue *destinations) {
  for (int64_t i = 0; i < update->to.rank; i++)
    if (fit_of(update, destinations[0], i) == QV_CANNOT_FIT) return;

  qv_builder builder = outer;
  window self = {.update = update, .count = update->combiner->ports.count};
  for (int64_t i = 0; i < update->grid.rank; i++)
    self.sizes[i] = update->grid.extents[i] < 0 ? qv_emit_extent(builder, update->sources[0], i)
                                                : (qv_index){.constant = update->grid.extents[i]};
  for (int64_t i = 0; i < update->from.rank; i++)
    self.from[i] = qv_affine_emit(builder, &update->from.axes[i].start, NULL);
  for (int64_t i = 0; i < update->to.rank; i++)
    self.to[i] = qv_affine_emit(builder, &update->to.axes[i].start, NULL);
  MlirValue guard = emit_guard(builder, &self, destinations[0]);
  if (guard.ptr) qv_open_if(&builder, guard, self.count, destinations);

  qv_shape shape = slice_shape(&self);
  bool picks_one_element = shape.rank == 0 && (update->from.rank > 0 || !update->sources);
  qv_combiner_port *values = qv_allocate(self.count, sizeof *values);
  if (!picks_one_element && keeps_order(update, &update->from) &&
      keeps_order(update, &update->to) && qv_combiner_is_elementwise(update->combiner))
    emit_slices(builder, &self, &shape, values, destinations);
  else
    emit_elements(builder, &self, values, destinations);
  qv_close(&builder, outer, self.count, destinations);
  erase_unused_reads(values, self.count);
  free(values);
}
