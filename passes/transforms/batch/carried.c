/* The values that a loop carries: which of them tie its rows together, and which only seem to. */
#include "support/effects.h"
#include "transforms/batch/lift.h"

enum { MAX_RESHAPES = 4 };

static bool is_unchanged(MlirOperation loop, size_t k) {
  return qv_same(qv_carried_yield(loop, k), qv_carried_argument(loop, k));
}

void qv_forward_unchanged(MlirOperation loop) {
  for (size_t k = 0; k < qv_count_results(loop); k++) {
    if (!is_unchanged(loop, k)) continue;
    MlirValue argument = qv_carried_argument(loop, k);
    mlirValueReplaceAllUsesOfWith(argument, qv_carried_initial(loop, k));
    mlirOperationSetOperand(mlirBlockGetTerminator(qv_body(loop)), (intptr_t)k, argument);
  }
}

/* `own` is the row that the earlier uses were in, if it has an axis. */
static bool is_in_own_row(const qv_rows *rows, MlirOpOperand use, qv_row_window *own) {
  MlirOperation user = mlirOpOperandGetOwner(use);
  qv_row_window row;
  if ((!qv_reads_window(user) && !qv_writes_window(user)) ||
      mlirOpOperandGetOperandNumber(use) != (unsigned)qv_writes_window(user) ||
      !mlirBlockEqual(mlirOperationGetBlock(user), qv_body(rows->loop)) ||
      !qv_row_window_match(rows, user, &row) || row.axis < 0)
    return false;
  if (own->axis < 0) *own = row;
  return qv_row_windows_meet(own, &row);
}

/* Follows the tensor through one chain of writes to its place in the yield. */
static bool is_row_wise(const qv_rows *rows, size_t k) {
  MlirOperation yield = mlirBlockGetTerminator(qv_body(rows->loop));
  qv_row_window own = {.axis = -1};
  for (MlirValue value = qv_carried_argument(rows->loop, k);;) {
    MlirOperation next = {0};
    QV_EACH_USE(use, value) {
      MlirOperation user = mlirOpOperandGetOwner(use);
      bool ends = mlirOperationEqual(user, yield) && mlirOpOperandGetOperandNumber(use) == k;
      if (!ends && !is_in_own_row(rows, use, &own)) return false;
      if (qv_reads_window(user)) continue;
      if (next.ptr) return false;
      next = user;
    }
    if (!qv_writes_window(next)) return next.ptr;
    value = qv_result(next);
  }
}

bool *qv_find_row_wise(const qv_rows *rows) {
  bool *found = qv_allocate(qv_count_results(rows->loop), sizeof *found);
  for (size_t k = 0; k < qv_count_results(rows->loop); k++) found[k] = is_row_wise(rows, k);
  return found;
}

static void forward_read(const qv_lifter *lifter, MlirOperation read) {
  MlirValue source = qv_windowed(read);
  if (!mlirValueIsABlockArgument(source) || qv_is_invariant(&lifter->rows, source)) return;
  size_t k = (size_t)mlirBlockArgumentGetArgNumber(source) - 1;
  if (lifter->is_row_wise[k])
    mlirOperationSetOperand(read, 0, qv_carried_initial(lifter->rows.loop, k));
}

/* The other reads are left, since they let the loop update the tensor in place. */
void qv_forward_own_rows(const qv_lifter *lifter) {
  qv_op_list ops = qv_list_body(qv_body(lifter->rows.loop));
  qv_value_list used = {0};
  qv_map feeds_a_site = {0};
  for (size_t i = ops.count; i-- > 0;) {
    MlirOperation op = ops.items[i];
    used.count = 0;
    if (qv_is_site(lifter->callees, op)) {
      for (size_t j = 0; j < qv_site_input_count(op); j++) QV_PUSH(used, qv_operand(op, j));
    } else if (qv_is_marked(&feeds_a_site, op)) {
      if (qv_reads_window(op)) forward_read(lifter, op);
      qv_append_used(op, &used);
    }
    for (size_t j = 0; j < used.count; j++) qv_mark(&feeds_a_site, qv_definition(used.items[j]));
  }
  free(ops.items);
  free(used.items);
  qv_map_clear(&feeds_a_site);
}

/* A batch does not read its destinations. */
static bool is_never_read(MlirValue value, int reshapes) {
  QV_EACH_USE(use, value) {
    MlirOperation user = mlirOpOperandGetOwner(use);
    if (qv_op_is(user, "qv.batch") &&
        mlirOpOperandGetOperandNumber(use) >= qv_site_input_count(user))
      continue;
    if (reshapes == MAX_RESHAPES || qv_count_results(user) != 1 ||
        !qv_same(qv_reshape_source(qv_result(user)), value) ||
        !is_never_read(qv_result(user), reshapes + 1))
      return false;
  }
  return true;
}

MlirOperation qv_first_write(const qv_lifter *lifter, size_t carried) {
  MlirOperation write = {0};
  if (!lifter->is_row_wise[carried]) return write;
  QV_EACH_USE(use, qv_carried_argument(lifter->rows.loop, carried)) {
    MlirOperation user = mlirOpOperandGetOwner(use);
    if (qv_writes_window(user))
      write = user;
    else if (!qv_reads_window(user) || !is_never_read(qv_result(user), 0))
      return (MlirOperation){0};
  }
  return write;
}

void qv_drop_dead_initials(const qv_lifter *lifter) {
  const qv_rows *rows = &lifter->rows;
  qv_builder builder = qv_builder_before(rows->loop);
  for (size_t k = 0; k < qv_count_results(rows->loop); k++) {
    MlirOperation write = qv_first_write(lifter, k);
    MlirValue initial = qv_carried_initial(rows->loop, k);
    MlirOperation maker = qv_definition(initial);
    qv_row_window row;
    /* A slice is likely to be put back where it came from, and so is best written in place. */
    if (!write.ptr || !maker.ptr || qv_op_is(maker, "tensor.empty") || qv_reads_window(maker) ||
        !qv_row_window_match(rows, write, &row) || !qv_row_window_covers(rows, &row, initial))
      continue;
    qv_index sizes[QV_MAX_RANK];
    for (int64_t i = 0; i < row.rank; i++)
      sizes[i] = i == row.axis ? rows->count : row.window[i].size;
    MlirValue blank = qv_emit_blank(builder, qv_element_type(initial), row.rank, sizes);
    mlirValueSetType(blank, mlirValueGetType(initial));
    qv_set_carried_initial(rows->loop, k, blank);
    if (qv_results_are_unused(maker) && qv_is_pure(maker)) qv_erase_with_producers(maker);
  }
}

/* The C API cannot take a result from an op, so another loop takes over the body. */
static void keep_only(MlirOperation loop, const bool *is_kept) {
  MlirBlock body = qv_body(loop);
  MlirOperationState state =
      mlirOperationStateGet(qv_ref("scf.for"), mlirOperationGetLocation(loop));
  for (size_t i = 0; i < qv_operand_count(loop); i++)
    if (i < QV_FOR_CARRIED || is_kept[i - QV_FOR_CARRIED])
      mlirOperationStateAddOperands(&state, 1, (MlirValue[]){qv_operand(loop, i)});
  qv_value_list yielded = {0};
  for (size_t k = 0; k < qv_count_results(loop); k++) {
    if (!is_kept[k]) continue;
    QV_PUSH(yielded, qv_carried_yield(loop, k));
    mlirOperationStateAddResults(&state, 1, (MlirType[]){mlirValueGetType(qv_nth_result(loop, k))});
  }
  mlirOperationSetOperands(mlirBlockGetTerminator(body), (intptr_t)yielded.count, yielded.items);
  MlirRegion region = mlirRegionCreate();
  mlirRegionTakeBody(region, mlirOperationGetRegion(loop, 0));
  mlirOperationStateAddOwnedRegions(&state, 1, &region);
  MlirOperation smaller = mlirOperationCreate(&state);
  mlirBlockInsertOwnedOperationBefore(mlirOperationGetBlock(loop), loop, smaller);
  for (size_t k = qv_count_results(loop); k-- > 0;) {
    if (is_kept[k])
      mlirValueReplaceAllUsesOfWith(qv_nth_result(loop, k),
                                    qv_nth_result(smaller, --yielded.count));
    else
      mlirBlockEraseArgument(body, 1 + (unsigned)k);
  }
  free(yielded.items);
}

void qv_shrink_loop(MlirOperation loop) {
  qv_forward_unchanged(loop);
  qv_op_list ops = qv_list_body(qv_body(loop));
  qv_erase_unused(&ops);
  free(ops.items);
  bool *is_kept = qv_allocate(qv_count_results(loop), sizeof *is_kept);
  for (size_t k = 0; k < qv_count_results(loop); k++) {
    is_kept[k] = !is_unchanged(loop, k);
    if (!is_kept[k])
      mlirValueReplaceAllUsesOfWith(qv_nth_result(loop, k), qv_carried_initial(loop, k));
  }
  if (!qv_results_are_unused(loop)) keep_only(loop, is_kept);
  mlirOperationDestroy(loop);
  free(is_kept);
}
