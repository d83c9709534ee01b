/* The derivative of a counted loop: each step, from the last, runs again and then backwards.
 *
 * A step that runs again gets stand-ins for what earlier steps left it. Only those that the reverse
 * code still reads once it is pruned are saved by the forward loop, so a map or a sum saves none.
 */
#include "transforms/differentiate/reverse.h"

#include "support/inline.h"
#include "transforms/batch/lift.h"
#include "transforms/differentiate/stacks.h"

typedef struct stand_in {
  MlirValue value;
  bool is_carried;
  size_t index; /* of a carried value, or of the body's op that reads a window of one */
  MlirValue stack;
} stand_in;

typedef struct loop_reverser {
  qv_reverser *reverser;
  qv_rows rows;
  size_t carried_count;
  qv_index last, done; /* the last step's number, and the reverse loop's counter */
  QV_ARRAY(stand_in) stand_ins;
} loop_reverser;

static qv_index emit_step_number(const loop_reverser *self, qv_builder builder) {
  return qv_emit_index_op(builder, "arith.subi", self->last, self->done);
}

/* Pruning keeps it, as it does any unknown op. */
static MlirValue add_stand_in(loop_reverser *self, qv_builder builder, MlirValue like,
                              bool is_carried, size_t index) {
  MlirValue value = qv_emit(builder, "qv.stand_in", mlirValueGetType(like), 0, NULL);
  QV_PUSH(self->stand_ins, (stand_in){.value = value, .is_carried = is_carried, .index = index});
  return value;
}

/* To save a window for each step is linear in the steps, where the whole tensor would not be. */
static void stand_in_for_windows(loop_reverser *self, const qv_op_list *copies) {
  for (size_t i = 0; i < copies->count; i++) {
    MlirOperation read = copies->items[i];
    if (!qv_reads_window(read) || !qv_is_storable(qv_result(read))) continue;
    MlirOperation source = qv_definition(qv_windowed(read));
    while (qv_writes_window(source)) source = qv_definition(qv_windowed(source));
    if (!qv_op_is(source, "qv.stand_in") ||
        !mlirBlockEqual(mlirOperationGetBlock(source), mlirOperationGetBlock(read)))
      continue;
    mlirValueReplaceAllUsesOfWith(
        qv_result(read), add_stand_in(self, qv_builder_before(read), qv_result(read), false, i));
  }
}

/* `sums` are the adjoints of the varied carried values, and then those of the captures. */
static bool reverse_step(loop_reverser *self, const qv_value_list *captures, qv_value_list sums) {
  qv_reverser *reverser = self->reverser;
  MlirOperation loop = self->rows.loop;
  MlirValue *arguments = qv_allocate(1 + (2 * self->carried_count), sizeof *arguments);
  MlirValue *carried = arguments + 1, *cotangents = carried + self->carried_count;
  qv_index number = emit_step_number(self, reverser->builder);
  arguments[0] = qv_emit_index(reverser->builder,
                               qv_rows_emit_counter(reverser->builder, &self->rows, number));
  size_t next = 0;
  for (size_t k = 0; k < self->carried_count; k++) {
    bool is_varied = qv_is_varied(reverser, qv_nth_result(loop, k));
    carried[k] = add_stand_in(self, reverser->builder, qv_nth_result(loop, k), true, k);
    qv_set_varied(reverser, carried[k], is_varied);
    qv_set_adjoint(reverser, carried[k], (MlirValue){0});
    if (is_varied) cotangents[k] = sums.items[next++];
  }
  for (size_t i = 0; i < captures->count; i++)
    qv_set_adjoint(reverser, captures->items[i], sums.items[next++]);

  qv_op_list copies = {0};
  bool ok = qv_reverse_region(reverser, loop, 0, arguments, cotangents, &copies);
  next = 0;
  for (size_t k = 0; ok && k < self->carried_count; k++)
    if (cotangents[k].ptr) sums.items[next++] = qv_adjoint_or_zeros(reverser, carried[k]);
  for (size_t i = 0; ok && i < captures->count; i++)
    sums.items[next++] = qv_adjoint(reverser, captures->items[i]);
  if (ok) stand_in_for_windows(self, &copies);
  free(copies.items);
  free(arguments);
  return ok;
}

/* Replaces the loop by one that also fills the stacks. */
static void emit_saving_loop(loop_reverser *self) {
  MlirOperation loop = self->rows.loop;
  qv_builder outer = qv_builder_before(loop), builder = outer;
  size_t count = self->carried_count + self->stand_ins.count;
  MlirValue *arguments = qv_allocate(1 + count, sizeof *arguments);
  MlirValue *carried = arguments + 1, *stacks = carried + self->carried_count;
  stand_in *saved = self->stand_ins.items;
  for (size_t k = 0; k < self->carried_count; k++) carried[k] = qv_carried_initial(loop, k);
  for (size_t i = 0; i < self->stand_ins.count; i++)
    stacks[i] = qv_stack_create(builder, self->rows.count, saved[i].value);
  qv_index number = {.value = qv_open_for(&builder, self->rows.count, count, carried)};
  arguments[0] = qv_emit_index(builder, qv_rows_emit_counter(builder, &self->rows, number));
  for (size_t i = 0; i < self->stand_ins.count; i++)
    if (saved[i].is_carried)
      stacks[i] = qv_stack_write(builder, stacks[i], number, carried[saved[i].index]);
  qv_op_range range = qv_range_open(builder);
  qv_copy_body(builder.cursor, loop, arguments, carried);
  qv_op_list copies = qv_range_list(range);
  for (size_t i = 0; i < self->stand_ins.count; i++) {
    if (saved[i].is_carried || saved[i].index >= copies.count) continue;
    MlirOperation read = copies.items[saved[i].index];
    qv_builder after = {{builder.cursor.block, mlirOperationGetNextInBlock(read)},
                        builder.location};
    stacks[i] = qv_stack_write(after, stacks[i], number, qv_result(read));
  }
  qv_close(&builder, outer, count, carried);
  for (size_t k = 0; k < self->carried_count; k++)
    mlirValueReplaceAllUsesOfWith(qv_nth_result(loop, k), carried[k]);
  for (size_t i = 0; i < self->stand_ins.count; i++) saved[i].stack = stacks[i];
  free(copies.items);
  free(arguments);
}

static bool resolve_stand_ins(loop_reverser *self) {
  size_t kept = 0;
  for (size_t i = 0; i < self->stand_ins.count; i++) {
    stand_in entry = self->stand_ins.items[i];
    if (qv_is_unused(entry.value))
      mlirOperationDestroy(qv_definition(entry.value));
    else if (qv_is_storable(entry.value))
      self->stand_ins.items[kept++] = entry;
    else
      return qv_fail(self->rows.loop, "cannot differentiate a loop that carries an array of "
                                      "dynamic shape; use method=\"fd\"");
  }
  self->stand_ins.count = kept;
  if (kept) emit_saving_loop(self);
  for (size_t i = 0; i < kept; i++) {
    stand_in entry = self->stand_ins.items[i];
    MlirOperation op = qv_definition(entry.value);
    qv_index number = emit_step_number(self, qv_builder_before(op));
    mlirValueReplaceAllUsesOfWith(
        entry.value, qv_stack_read(qv_builder_before(op), entry.stack, number, entry.value));
    mlirOperationDestroy(op);
  }
  return true;
}

static bool reverse_loop(loop_reverser *self, const qv_value_list *captures, qv_value_list sums) {
  qv_reverser *reverser = self->reverser;
  qv_builder outer = reverser->builder;
  self->last = qv_emit_sum(outer, self->rows.count, (qv_index){.constant = -1});
  self->done.value = qv_open_for(&reverser->builder, self->rows.count, sums.count, sums.items);
  if (!reverse_step(self, captures, sums)) return false;
  MlirOperation backwards = mlirBlockGetParentOperation(reverser->builder.cursor.block);
  qv_close(&reverser->builder, outer, sums.count, sums.items);
  qv_prune(reverser->callees, backwards);

  size_t next = sums.count - captures->count;
  for (size_t i = 0; i < captures->count; i++)
    qv_set_adjoint(reverser, captures->items[i], sums.items[next + i]);
  next = 0;
  for (size_t k = 0; k < self->carried_count; k++)
    if (qv_is_varied(reverser, qv_nth_result(self->rows.loop, k)))
      qv_accumulate(reverser, qv_carried_initial(self->rows.loop, k), sums.items[next++]);
  return resolve_stand_ins(self);
}

bool qv_reverse_for(qv_reverser *self, MlirOperation op) {
  if (!qv_is_counted_loop(op)) return qv_fail_to_reverse(op);
  loop_reverser loop = {
      .reverser = self, .rows = qv_rows_of(op), .carried_count = qv_count_results(op)};
  qv_rows_emit_count(&loop.rows);
  qv_value_list captures = qv_varied_captures(self, op), sums = {0};
  for (size_t k = 0; k < loop.carried_count; k++)
    if (qv_is_varied(self, qv_nth_result(op, k)))
      QV_PUSH(sums, qv_adjoint_or_zeros(self, qv_nth_result(op, k)));
  for (size_t i = 0; i < captures.count; i++)
    QV_PUSH(sums, qv_adjoint_or_zeros(self, captures.items[i]));
  bool ok = !sums.count || reverse_loop(&loop, &captures, sums);
  free(loop.stand_ins.items);
  free(captures.items);
  free(sums.items);
  return ok;
}
