/* Inputs that come from a window of a tensor, and results that go into one. The batch takes the
 * windows of all rows as one. */
#include "transforms/batch/lift.h"

enum { MAX_CHAIN = 16 };

/* Where the rows' axis comes to stand in a value, when it stands at `axis` in a window. */
static int64_t axis_after(const qv_row_window *row, int64_t axis, MlirValue value) {
  qv_dims from = qv_dims_of_window(row->window, row->rank), to = qv_dims_of(value);
  if (row->axis >= 0) from = qv_dims_without(from, row->axis);
  return qv_dims_place_axis(&from, axis, &to);
}

static qv_dims stacked_dims(const qv_rows *rows, MlirValue value, int64_t axis) {
  return qv_dims_with(qv_dims_of(value), axis,
                      rows->count.value.ptr ? mlirShapedTypeGetDynamicSize()
                                            : rows->count.constant);
}

/* The nearest op that reads a window for `value`, with only reshapes between; or null. */
static MlirOperation find_read(const qv_rows *rows, MlirValue value, int *length) {
  for (; value.ptr && !qv_is_invariant(rows, value); value = qv_reshape_source(value)) {
    if (++*length > MAX_CHAIN) break;
    if (qv_reads_window(qv_definition(value))) return qv_definition(value);
  }
  return (MlirOperation){0};
}

/* A view is a moving window of an invariant tensor, or an invariant window of a view. This finds
 * the axis of its stack, and builds the tensor too if `emits`. */
static bool follow(const qv_rows *rows, MlirValue value, int length, bool emits, qv_stack *out) {
  MlirOperation read = find_read(rows, value, &length);
  qv_row_window row;
  if (!read.ptr || !qv_row_window_match(rows, read, &row)) return false;
  qv_stack source = {qv_windowed(read), row.axis};
  if (qv_is_invariant(rows, source.tensor)) {
    if (row.axis < 0 || !qv_row_window_may_fit(rows, &row, source.tensor)) return false;
  } else if (row.axis >= 0 || !follow(rows, source.tensor, length, emits, &source)) {
    return false;
  }
  out->axis = axis_after(&row, source.axis, value);
  if (!emits) return out->axis >= 0;

  qv_builder builder = qv_builder_before(rows->loop);
  if (row.axis >= 0) {
    qv_row_window_widen(builder, rows, &row);
  } else {
    for (int64_t i = row.rank; i > source.axis; i--) row.window[i] = row.window[i - 1];
    row.window[source.axis] = (qv_window_axis){.size = rows->count, .stride.constant = 1};
  }
  qv_dims dims = stacked_dims(rows, value, out->axis);
  out->tensor = qv_emit_window_read(builder, source.tensor, row.window, &dims);
  return true;
}

bool qv_is_row_view(const qv_rows *rows, MlirValue value) {
  qv_stack stack = {0};
  return follow(rows, value, 0, false, &stack);
}

qv_stack qv_emit_view_stack(const qv_rows *rows, MlirValue value) {
  qv_stack stack = {0};
  follow(rows, value, 0, true, &stack);
  return stack;
}

static bool is_outlet(const qv_lifter *lifter, MlirOperation write, MlirValue result,
                      qv_outlet *out) {
  const qv_rows *rows = &lifter->rows;
  MlirValue tensor = qv_windowed(write);
  if (!mlirValueIsABlockArgument(tensor) || qv_is_invariant(rows, tensor)) return false;
  out->carried = (size_t)mlirBlockArgumentGetArgNumber(tensor) - 1;
  return mlirOperationEqual(qv_first_write(lifter, out->carried), write) &&
         qv_row_window_match(rows, write, &out->row) &&
         qv_row_window_may_fit(rows, &out->row, tensor) &&
         axis_after(&out->row, out->row.axis, result) >= 0;
}

/* `value` is a reshape of `result`. */
static bool search(const qv_lifter *lifter, MlirValue result, MlirValue value, int length,
                   qv_outlet *out) {
  QV_EACH_USE(use, value) {
    MlirOperation user = mlirOpOperandGetOwner(use);
    if (mlirOpOperandGetOperandNumber(use) != 0 || qv_count_results(user) != 1 ||
        !mlirBlockEqual(mlirOperationGetBlock(user), qv_body(lifter->rows.loop)))
      continue;
    if (qv_writes_window(user) && is_outlet(lifter, user, result, out)) {
      out->write = user;
      return true;
    }
    if (length < MAX_CHAIN && qv_reshape_source(qv_result(user)).ptr &&
        search(lifter, result, qv_result(user), length + 1, out))
      return true;
  }
  return false;
}

qv_outlet qv_find_outlet(const qv_lifter *lifter, MlirValue result) {
  qv_outlet outlet = {0};
  search(lifter, result, result, 0, &outlet);
  return outlet;
}

qv_stack qv_open_outlet(const qv_rows *rows, qv_outlet *outlet, MlirValue result) {
  qv_builder builder = qv_builder_before(rows->loop);
  int64_t axis = axis_after(&outlet->row, outlet->row.axis, result);
  qv_dims dims = stacked_dims(rows, result, axis);
  qv_row_window_widen(builder, rows, &outlet->row);
  MlirValue initial = qv_carried_initial(rows->loop, outlet->carried);
  return (qv_stack){qv_emit_window_read(builder, initial, outlet->row.window, &dims), axis};
}

void qv_close_outlet(const qv_rows *rows, const qv_outlet *outlet, MlirValue result,
                     MlirValue filled) {
  MlirValue initial = qv_carried_initial(rows->loop, outlet->carried);
  qv_set_carried_initial(
      rows->loop, outlet->carried,
      qv_emit_window_write(qv_builder_before(rows->loop), filled, initial, outlet->row.window));
  mlirValueReplaceAllUsesOfWith(qv_result(outlet->write), qv_windowed(outlet->write));
  for (MlirValue dead = qv_result(outlet->write); !qv_same(dead, result) && qv_is_unused(dead);) {
    MlirOperation op = qv_definition(dead);
    dead = qv_operand(op, 0);
    mlirOperationDestroy(op);
  }
}
