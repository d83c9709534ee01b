/* Decides how a loop is batched: whole, or in chunks of rows so that its temporaries stay small. */
#include "support/effects.h"
#include "transforms/batch/lift.h"
#include "transforms/batch/rewrites.h"

/* For the temporaries of one loop. It holds 64 rows of 2^16 probabilities. With longer rows, the
 * runtime finds enough parallel work in each. */
#define BUDGET_BYTES (INT64_C(32) << 20)

/* Batches a copy of the loop, since only that shows which values need temporaries. */
static qv_lifter rehearse(const qv_lifter *lifter) {
  MlirBlock scratch = mlirBlockCreate(0, NULL, NULL);
  MlirOperation copy = mlirOperationClone(lifter->rows.loop);
  mlirBlockAppendOwnedOperation(scratch, copy);
  qv_lifter trial = *lifter;
  trial.rows = qv_rows_of(copy);
  qv_rows_emit_count(&trial.rows);
  trial.capacity = trial.rows.count;
  qv_lift_sites(&trial);
  mlirBlockDestroy(scratch);
  return trial;
}

/* Limits the loop to `count` rows from the row numbered `first`. */
static void restrict_rows(qv_builder builder, qv_rows *rows, qv_index first, qv_index count) {
  rows->start = qv_rows_emit_counter(builder, rows, first);
  rows->count = count;
  mlirOperationSetOperand(rows->loop, QV_FOR_START, qv_emit_index(builder, rows->start));
  mlirOperationSetOperand(rows->loop, QV_FOR_END,
                          qv_emit_index(builder, qv_rows_emit_counter(builder, rows, count)));
}

/* Puts the loop in another, which gives it at most `size` rows at a time. */
static void cut_into_chunks(qv_lifter *lifter, int64_t size) {
  qv_rows *rows = &lifter->rows;
  qv_builder outer = qv_builder_before(rows->loop), builder = outer;
  qv_index total = rows->count, chunks = {0}, full = {.constant = size};
  if (total.value.ptr) {
    chunks = qv_emit_index_op(builder, "arith.ceildivui", total, full);
    lifter->capacity = qv_emit_index_op(builder, "arith.minui", total, full);
  } else {
    /* Even chunks leave no short one at the end. */
    chunks.constant = 1 + ((total.constant - 1) / size);
    full.constant = 1 + ((total.constant - 1) / chunks.constant);
    lifter->capacity = full;
  }

  size_t count = qv_count_results(rows->loop);
  MlirValue *carried = qv_allocate(count, sizeof *carried);
  for (size_t k = 0; k < count; k++) carried[k] = qv_carried_initial(rows->loop, k);
  qv_index chunk = {.value = qv_open_for(&builder, chunks, count, carried)};
  qv_index first = qv_emit_product(builder, chunk, full.constant), length = full;
  if (total.value.ptr || total.constant % full.constant)
    length = qv_emit_index_op(builder, "arith.minui",
                              qv_emit_index_op(builder, "arith.subi", total, first), full);
  restrict_rows(builder, rows, first, length);
  for (size_t k = 0; k < count; k++) {
    qv_set_carried_initial(rows->loop, k, carried[k]);
    carried[k] = qv_nth_result(rows->loop, k);
  }
  MlirBlock body = builder.cursor.block;
  qv_close(&builder, outer, count, carried);
  MlirOperation yield = mlirBlockGetTerminator(body);
  mlirOperationMoveBefore(rows->loop, yield);
  for (size_t k = 0; k < count; k++)
    mlirValueReplaceAllUsesExcept(qv_nth_result(rows->loop, k), carried[k], 1, &yield);
  free(carried);
}

static void batch(qv_lifter *lifter, int64_t row_bytes) {
  qv_rows *rows = &lifter->rows;
  qv_rows_emit_count(rows);
  qv_drop_dead_initials(lifter);
  lifter->capacity = rows->count;
  if (row_bytes && (rows->count.value.ptr || rows->count.constant > BUDGET_BYTES / row_bytes)) {
    cut_into_chunks(lifter, BUDGET_BYTES / row_bytes);
    qv_hoist_invariants(lifter, true);
  }
  qv_lift_sites(lifter);
  qv_shrink_loop(rows->loop);
}

static bool has_a_site(qv_callees *callees, MlirOperation loop) {
  QV_EACH_OP(op, qv_body(loop)) {
    if (qv_is_site(callees, op)) return true;
  }
  return false;
}

static void erase_empty_loop(MlirOperation loop) {
  for (size_t k = 0; k < qv_count_results(loop); k++)
    mlirValueReplaceAllUsesOfWith(qv_nth_result(loop, k), qv_carried_initial(loop, k));
  mlirOperationDestroy(loop);
}

void qv_batch_loop(qv_callees *callees, MlirOperation loop) {
  if (!qv_is_counted_loop(loop) || !has_a_site(callees, loop) || qv_has_effect(callees, loop))
    return;
  qv_lifter lifter = {.callees = callees, .rows = qv_rows_of(loop)};
  if (!lifter.rows.step.value.ptr && lifter.rows.step.constant <= 0) return;
  int64_t count = -1;
  if (qv_rows_match_count(&lifter.rows, &count) && count == 0) {
    erase_empty_loop(loop);
    return;
  }
  qv_op_list ops = qv_list_body(qv_body(loop));
  qv_erase_unused(&ops);
  free(ops.items);
  qv_absorb_layouts(callees, loop);
  qv_forward_unchanged(loop);
  /* Until a dynamic count is emitted, only the first row is known. */
  lifter.rows.count.constant = count > 0 ? count : 1;
  qv_hoist_invariants(&lifter, count > 0);
  qv_forward_own_rows(&lifter);

  qv_lifter trial = rehearse(&lifter);
  /* A chunk of one row is the loop as it stands. */
  if (trial.site_count && trial.row_bytes <= BUDGET_BYTES / 2) batch(&lifter, trial.row_bytes);
  free(lifter.is_row_wise);
}
