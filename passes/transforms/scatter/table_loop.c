/* A loop over a table becomes slices if, for each tensor that it carries, a step is
 *
 *   tensor[to(point)] = combine(tensor[to(point)], source[from(point)])
 *
 * and no two steps write one element. */
#include "transforms/scatter/rewrites.h"

#include "support/effects.h"
#include "support/graph.h"
#include "support/map.h"
#include "transforms/scatter/evaluate.h"
#include "transforms/scatter/update.h"
#include "transforms/stablehlo/op.h"

/* scf.for's operands begin with its bounds and its step. */
enum { FIRST_CARRIED = 3 };

/* What a step does to one carried tensor. */
typedef struct step {
  MlirOperation write, read_old, read_source; /* the reads may be null */
  MlirValue source;
  qv_combiner combiner;
  qv_update update;
} step;

static qv_affine evaluate(const qv_table_loop *loop, MlirValue index) {
  return qv_evaluate(loop->op, &loop->grid, index, (qv_place){0});
}

static void need(qv_map *needed, MlirValue value) {
  qv_map_set(needed, qv_key_pointer(qv_definition(value).ptr), 0);
}

static bool is_step_argument(const qv_table_loop *loop, MlirValue value) {
  return !qv_definition(value).ptr && qv_is_inside(value, loop->op);
}

/* Takes an op that the written element depends on. */
static bool add_to_step(const qv_table_loop *loop, MlirOperation op, qv_map *needed, step *self) {
  MlirValue carried = qv_operand(self->write, 1);
  if (qv_op_is(op, "tensor.extract") && qv_rank(qv_operand(op, 0))) {
    bool is_old = qv_same(qv_operand(op, 0), carried);
    MlirOperation *read = is_old ? &self->read_old : &self->read_source;
    if (read->ptr || (!is_old && qv_is_inside(qv_operand(op, 0), loop->op))) return false;
    *read = op;
    return true;
  }
  for (size_t i = 0; i < qv_operand_count(op); i++) {
    if (is_step_argument(loop, qv_operand(op, i))) return false;
    need(needed, qv_operand(op, i));
  }
  QV_PUSH(self->combiner.ops, op);
  return !mlirOperationGetNumRegions(op);
}

static bool match_combiner(const qv_table_loop *loop, const qv_op_list *body, step *self) {
  qv_combiner_port port = {.result = qv_operand(self->write, 0)};
  bool ok = !is_step_argument(loop, port.result);
  qv_map needed = {0};
  need(&needed, port.result);
  for (size_t i = body->count; ok && i-- > 0;)
    if (qv_map_get(&needed, qv_key_pointer(body->items[i].ptr)) != QV_NONE)
      ok = add_to_step(loop, body->items[i], &needed, self);
  qv_map_clear(&needed);

  MlirOperation *ops = self->combiner.ops.items;
  for (size_t i = 0, end = self->combiner.ops.count; i + 1 < end; i++, end--) {
    MlirOperation first = ops[i];
    ops[i] = ops[end - 1];
    ops[end - 1] = first;
  }
  if (self->read_old.ptr) port.old = qv_result(self->read_old);
  if (self->read_source.ptr) port.update = qv_result(self->read_source);
  QV_PUSH(self->combiner.ports, port);
  return ok;
}

static bool match_start_and_window(const qv_table_loop *loop, MlirValue index, int64_t extent,
                                   qv_view_axis *out_axis) {
  qv_window_index window;
  if (!qv_table_loop_split(loop, index, extent, &window)) return false;
  *out_axis = (qv_view_axis){evaluate(loop, window.start), window.along, 1};
  return qv_affine_is_uniform(&out_axis->start);
}

/* Whether the index is a run-time offset plus something else, in the type index. Catalyst adds in
 * the type of the scatter's indices, where that something may be an array of them. */
static bool has_offset(const qv_table_loop *loop, MlirValue index) {
  MlirOperation sum = qv_definition(index);
  if (!qv_op_is(sum, "arith.addi") && !qv_op_is(sum, "index.add")) return false;
  for (size_t i = 0; i < 2; i++) {
    qv_affine term = evaluate(loop, qv_operand(sum, i));
    if (qv_affine_is_uniform(&term) && term.symbol.value.ptr) return true;
  }
  return false;
}

static bool match_destination_axis(const qv_table_loop *loop, MlirValue index, int64_t extent,
                                   qv_view_axis *out_axis) {
  if (match_start_and_window(loop, index, extent, out_axis)) return true;
  /* An index that moves from a run-time offset is one window too, perhaps with a stride. Any other
   * may stand for many windows, of which only some are to be dropped. */
  qv_affine formula = evaluate(loop, index);
  if (!qv_view_axis_match(&formula, &loop->grid, out_axis)) return false;
  bool is_one_window = out_axis->along == QV_NO_AXIS || has_offset(loop, index) ||
                       (extent < 0 && out_axis->stride == 1 &&
                        qv_affine_is_constant(&out_axis->start) && out_axis->start.low == 0);
  return is_one_window || qv_view_axis_fit(out_axis, &loop->grid, extent) == QV_FITS;
}

static bool is_same_index(const qv_table_loop *loop, MlirValue a, MlirValue b) {
  if (qv_same(a, b)) return true;
  qv_affine first = evaluate(loop, a);
  qv_affine second = evaluate(loop, b);
  return qv_affine_equal(&first, &second);
}

static bool match_destination(const qv_table_loop *loop, step *self) {
  MlirValue carried = qv_operand(self->write, 1);
  qv_grid_view *to = &self->update.to;
  to->rank = qv_rank(carried);
  if (to->rank > QV_MAX_RANK) return false;
  for (int64_t axis = 0; axis < to->rank; axis++) {
    MlirValue index = qv_operand(self->write, (size_t)axis + 2);
    if (!match_destination_axis(loop, index, qv_extent(carried, axis), &to->axes[axis]) ||
        (self->read_old.ptr &&
         !is_same_index(loop, index, qv_operand(self->read_old, (size_t)axis + 1))))
      return false;
  }
  return qv_grid_view_covers(to, &loop->grid);
}

static bool match_source(const qv_table_loop *loop, step *self) {
  if (!self->read_source.ptr) return true;
  self->source = qv_operand(self->read_source, 0);
  self->update.sources = &self->source;
  qv_grid_view *from = &self->update.from;
  from->rank = qv_rank(self->source);
  if (from->rank > QV_MAX_RANK) return false;
  for (int64_t axis = 0; axis < from->rank; axis++) {
    qv_affine index = evaluate(loop, qv_operand(self->read_source, (size_t)axis + 1));
    if (!qv_view_axis_match(&index, &loop->grid, &from->axes[axis]) ||
        qv_view_axis_fit(&from->axes[axis], &loop->grid, qv_extent(self->source, axis)) != QV_FITS)
      return false;
  }
  return qv_grid_view_covers(from, &loop->grid);
}

static bool match_step(const qv_table_loop *loop, const qv_op_list *body, size_t result,
                       step *self) {
  MlirBlock block = qv_body(loop->op);
  self->write = qv_definition(qv_operand(mlirBlockGetTerminator(block), result));
  self->update.grid = loop->grid;
  self->update.combiner = &self->combiner;
  /* At a module's top level, a loop may start from its own result. */
  return !mlirOperationEqual(qv_definition(qv_operand(loop->op, FIRST_CARRIED + result)),
                             loop->op) &&
         qv_op_is(self->write, "tensor.insert") &&
         qv_same(qv_operand(self->write, 1), mlirBlockGetArgument(block, (intptr_t)result + 1)) &&
         match_combiner(loop, body, self) && match_destination(loop, self) &&
         match_source(loop, self);
}

static void rewrite(MlirOperation loop, const step *steps, size_t count) {
  MlirValue *tensors = qv_allocate(count, sizeof *tensors);
  for (size_t i = 0; i < count; i++) {
    tensors[i] = qv_operand(loop, FIRST_CARRIED + i);
    qv_update_emit(qv_builder_before(loop), &steps[i].update, &tensors[i]);
  }
  qv_replace_with_values(loop, tensors);
  free(tensors);
}

bool qv_table_loop_to_slices(const qv_table_loop *loop) {
  qv_op_list body = {0};
  QV_EACH_OP(op, qv_body(loop->op)) QV_PUSH(body, op);
  size_t count = (size_t)mlirOperationGetNumResults(loop->op);
  step *steps = qv_allocate(count, sizeof *steps);
  bool matches = count && qv_table_loop_is_pure(loop);
  for (size_t i = 0; matches && i < count; i++) matches = match_step(loop, &body, i, &steps[i]);
  if (matches) rewrite(loop->op, steps, count);
  for (size_t i = 0; i < count; i++) qv_combiner_clear(&steps[i].combiner);
  free(steps);
  free(body.items);
  return matches;
}
