/* Splits the classical code that computes a site's inputs into a loop of its own, and keeps what
 * passes between the loops in temporaries. */
#include "support/types.h"
#include "transforms/batch/lift.h"

bool qv_is_storable(MlirValue value) {
  MlirType type = mlirValueGetType(value);
  return qv_has_spare_axis(value) && qv_element_bytes(qv_element_type(value)) &&
         (!qv_is_tensor(value) ||
          (mlirShapedTypeHasStaticShape(type) && !mlirRankedTensorTypeGetEncoding(type).ptr));
}

/* The window of `stack` that is `size` rows from row `first`. */
static void rows_window(qv_builder builder, qv_stack stack, qv_index first, qv_index size,
                        qv_window_axis *out_window) {
  for (int64_t i = 0; i < qv_rank(stack.tensor); i++) {
    out_window[i] = (qv_window_axis){first, size, {.constant = 1}};
    if (i == stack.axis) continue;
    out_window[i].offset = (qv_index){0};
    out_window[i].size = qv_emit_size(builder, stack.tensor, i);
  }
}

qv_stack qv_emit_temporary(qv_lifter *lifter, MlirValue value) {
  qv_index sizes[QV_MAX_RANK] = {lifter->capacity};
  int64_t bytes = qv_element_bytes(qv_element_type(value));
  for (int64_t i = 0; i < qv_rank(value); i++) {
    sizes[i + 1].constant = qv_extent(value, i);
    if (__builtin_mul_overflow(bytes, qv_extent(value, i), &bytes)) bytes = INT64_MAX;
  }
  if (__builtin_add_overflow(lifter->row_bytes, bytes, &lifter->row_bytes))
    lifter->row_bytes = INT64_MAX;

  qv_builder builder = qv_builder_before(lifter->rows.loop);
  qv_stack stack = {qv_emit_blank(builder, qv_element_type(value), qv_rank(value) + 1, sizes), 0};
  qv_window_axis window[QV_MAX_RANK];
  rows_window(builder, stack, (qv_index){0}, lifter->rows.count, window);
  qv_dims dims = qv_dims_of_window(window, qv_rank(stack.tensor));
  stack.tensor = qv_emit_window_read(builder, stack.tensor, window, &dims);
  return stack;
}

void qv_read_from_stack(const qv_rows *rows, MlirValue value, qv_stack stack) {
  if (qv_is_unused(value)) return;
  qv_builder builder = qv_builder_before(qv_definition(value));
  qv_index number = {.value = rows->number};
  qv_window_axis window[QV_MAX_RANK];
  rows_window(qv_builder_before(rows->loop), stack, number, (qv_index){.constant = 1}, window);
  qv_dims dims = qv_dims_of(value);
  mlirValueReplaceAllUsesOfWith(
      value, qv_is_tensor(value) ? qv_emit_window_read(builder, stack.tensor, window, &dims)
                                 : qv_emit_extract(builder, stack.tensor, &number));
}

static MlirValue emit_store(qv_builder builder, MlirValue value, MlirValue tensor,
                            qv_index number) {
  MlirValue source = qv_reshape_source(value);
  if (!qv_rank(value) && source.ptr && !qv_is_tensor(source)) value = source;
  if (!qv_is_tensor(value)) return qv_emit_insert(builder, value, tensor, &number);
  qv_window_axis window[QV_MAX_RANK];
  rows_window(builder, (qv_stack){tensor, 0}, number, (qv_index){.constant = 1}, window);
  return qv_emit_window_write(builder, value, tensor, window);
}

typedef struct splitter {
  const qv_rows *rows;
  qv_op_list ops; /* all that the values depend on, in order */
  qv_map is_needed, is_kept;
  qv_value_list stored;
  qv_map stored_index;
  /* For a value of the body, its like in the new loop. */
  qv_value_list copies;
  qv_map copy_index;
} splitter;

static void find_ops(splitter *self) {
  qv_value_list pending = {0};
  for (size_t i = 0; i < self->stored.count; i++) QV_PUSH(pending, self->stored.items[i]);
  while (pending.count) {
    MlirValue value = pending.items[--pending.count];
    MlirOperation op = qv_definition(value);
    if (!op.ptr || qv_same(value, self->rows->number) || qv_is_marked(&self->is_needed, op))
      continue;
    qv_mark(&self->is_needed, op);
    QV_PUSH(self->ops, op);
    qv_append_used(op, &pending);
  }
  free(pending.items);
  qv_sort_ops(&self->ops);
}

static uint32_t stored_index(const splitter *self, MlirValue value) {
  return qv_map_get(&self->stored_index, qv_key_pointer(value.ptr));
}

static void store(splitter *self, MlirValue value) {
  if (stored_index(self, value) != QV_NONE) return;
  qv_map_set(&self->stored_index, qv_key_pointer(value.ptr), (uint32_t)self->stored.count);
  QV_PUSH(self->stored, value);
}

/* Doing these twice costs no more than a store and a load. */
static bool is_cheap(MlirOperation op) {
  MlirType type = mlirValueGetType(qv_result(op));
  bool is_integer = mlirTypeIsAIndex(type) || mlirTypeIsAInteger(type);
  return qv_reads_window(op) || qv_reshape_source(qv_result(op)).ptr ||
         qv_op_is(op, "tensor.empty") || qv_op_is(op, "linalg.fill") ||
         qv_op_is(op, "arith.constant") || (is_integer && qv_op_has_prefix(op, "arith."));
}

static bool is_used_by_the_rest(const splitter *self, MlirValue value) {
  QV_EACH_USE(use, value) {
    MlirOperation user = qv_ancestor_in(qv_body(self->rows->loop), mlirOpOperandGetOwner(use));
    if (!qv_is_marked(&self->is_needed, user) || qv_is_marked(&self->is_kept, user)) return true;
  }
  return false;
}

static void find_crossings(splitter *self) {
  for (size_t i = self->ops.count; i-- > 0;) {
    MlirOperation op = self->ops.items[i];
    for (size_t r = 0; r < qv_count_results(op); r++) {
      MlirValue value = qv_nth_result(op, r);
      if (stored_index(self, value) != QV_NONE || !is_used_by_the_rest(self, value)) continue;
      if (!is_cheap(op) && qv_is_storable(value))
        store(self, value);
      else
        qv_mark(&self->is_kept, op);
    }
  }
}

static void set_copy(splitter *self, MlirValue value, MlirValue copy) {
  qv_map_set(&self->copy_index, qv_key_pointer(value.ptr), (uint32_t)self->copies.count);
  QV_PUSH(self->copies, copy);
}

static MlirValue copy_of(const splitter *self, MlirValue value) {
  uint32_t index = qv_map_get(&self->copy_index, qv_key_pointer(value.ptr));
  return index == QV_NONE ? value : self->copies.items[index];
}

static MlirWalkResult use_copies(MlirOperation op, void *self) {
  for (size_t i = 0; i < qv_operand_count(op); i++)
    mlirOperationSetOperand(op, (intptr_t)i, copy_of(self, qv_operand(op, i)));
  return MlirWalkResultAdvance;
}

static void emit_loop(splitter *self, MlirValue *tensors) {
  qv_builder outer = qv_builder_before(self->rows->loop), builder = outer;
  qv_index number = {.value =
                         qv_open_for(&builder, self->rows->count, self->stored.count, tensors)};
  set_copy(self, self->rows->counter, qv_rows_emit_counter(builder, self->rows, number).value);
  set_copy(self, self->rows->number, number.value);
  for (size_t i = 0; i < self->ops.count; i++) {
    MlirOperation copy = mlirOperationClone(self->ops.items[i]);
    mlirBlockAppendOwnedOperation(builder.cursor.block, copy);
    mlirOperationWalk(copy, use_copies, self, MlirWalkPreOrder);
    for (size_t r = 0; r < qv_count_results(copy); r++)
      set_copy(self, qv_nth_result(self->ops.items[i], r), qv_nth_result(copy, r));
  }
  for (size_t i = 0; i < self->stored.count; i++)
    tensors[i] = emit_store(builder, copy_of(self, self->stored.items[i]), tensors[i], number);
  MlirBlock body = builder.cursor.block;
  qv_close(&builder, outer, self->stored.count, tensors);
  qv_op_list copied = qv_list_body(body);
  qv_erase_unused(&copied);
  free(copied.items);
}

void qv_split_off(qv_lifter *lifter, const qv_value_list *values, qv_stack *out_stacks) {
  if (!values->count) return;
  splitter self = {.rows = &lifter->rows};
  for (size_t i = 0; i < values->count; i++) store(&self, values->items[i]);
  find_ops(&self);
  find_crossings(&self);

  MlirValue *tensors = qv_allocate(self.stored.count, sizeof *tensors);
  for (size_t i = 0; i < self.stored.count; i++)
    tensors[i] = qv_emit_temporary(lifter, self.stored.items[i]).tensor;
  emit_loop(&self, tensors);
  for (size_t i = 0; i < values->count; i++)
    out_stacks[i] = (qv_stack){tensors[stored_index(&self, values->items[i])], 0};
  for (size_t i = 0; i < self.stored.count; i++)
    qv_read_from_stack(self.rows, self.stored.items[i], (qv_stack){tensors[i], 0});
  qv_erase_unused(&self.ops);

  free(tensors);
  free(self.ops.items);
  free(self.stored.items);
  free(self.copies.items);
  qv_map *maps[] = {&self.is_needed, &self.is_kept, &self.stored_index, &self.copy_index};
  for (size_t i = 0; i < QV_COUNT_OF(maps); i++) qv_map_clear(maps[i]);
}
