/* Walks ops backwards, and picks the rule for each. */
#include "transforms/differentiate/reverse.h"

#include "support/inline.h"

qv_op_range qv_range_open(qv_builder builder) {
  return (qv_op_range){qv_definition(qv_emit_index(builder, (qv_index){0})), builder.cursor.before};
}

qv_op_list qv_range_list(qv_op_range range) {
  qv_op_list ops = {0};
  for (MlirOperation op = mlirOperationGetNextInBlock(range.before); op.ptr != range.end.ptr;
       op = mlirOperationGetNextInBlock(op))
    QV_PUSH(ops, op);
  return ops;
}

bool qv_fail_to_reverse(MlirOperation op) {
  return qv_fail(op, "cannot differentiate '%s'; method=\"fd\" takes finite differences of it",
                 qv_op_name(op));
}

static bool has_static_results(MlirOperation op) {
  for (size_t r = 0; r < qv_count_results(op); r++) {
    MlirValue result = qv_nth_result(op, r);
    if (qv_static_size(result) < 0 || !qv_is_number_type(qv_element_type(result))) return false;
  }
  return true;
}

static bool reverse_op(qv_reverser *self, MlirOperation op) {
  if (qv_op_is(op, "qv.variable")) {
    qv_accumulate(self, qv_operand(op, 0), qv_adjoint(self, qv_result(op)));
    return true;
  }
  if (qv_op_is(op, "func.call") || qv_op_is(op, "qv.batch")) return qv_reverse_circuit(self, op);
  if (qv_op_is(op, "scf.for")) return qv_reverse_for(self, op);
  if (qv_op_is(op, "scf.if")) return qv_reverse_if(self, op);
  if (qv_op_is(op, "scf.while")) return qv_reverse_unfolded(self, op, qv_unfold_while);
  if (qv_op_is(op, "scf.index_switch") && has_static_results(op))
    return qv_reverse_unfolded(self, op, qv_unfold_switch);
  if (qv_op_has_prefix(op, "linalg.")) return qv_reverse_structured(self, op);
  if (qv_op_has_prefix(op, "tensor.")) return qv_reverse_layout(self, op);
  if (!qv_op_has_prefix(op, "arith.") && !qv_op_has_prefix(op, "math.") &&
      !qv_op_has_prefix(op, "complex."))
    return qv_fail_to_reverse(op);
  if (qv_count_results(op) != 1) return qv_fail_to_reverse(op);
  return qv_is_tensor(qv_result(op)) ? qv_reverse_unfolded(self, op, qv_unfold_elementwise)
                                     : qv_reverse_scalar(self, op);
}

static bool has_adjoint(const qv_reverser *self, MlirOperation op) {
  for (size_t r = 0; r < qv_count_results(op); r++)
    if (qv_adjoint(self, qv_nth_result(op, r)).ptr) return true;
  return false;
}

bool qv_reverse_ops(qv_reverser *self, const qv_op_list *ops) {
  MlirLocation location = self->builder.location;
  for (size_t i = ops->count; i-- > 0;) {
    if (!has_adjoint(self, ops->items[i])) continue;
    self->builder.location = mlirOperationGetLocation(ops->items[i]);
    if (!reverse_op(self, ops->items[i])) return false;
  }
  self->builder.location = location;
  return true;
}

bool qv_reverse_region(qv_reverser *self, MlirOperation op, intptr_t region,
                       const MlirValue *arguments, const MlirValue *cotangents,
                       qv_op_list *out_copies) {
  size_t count = qv_operand_count(qv_last_op(qv_nth_body(op, region)));
  MlirValue *yielded = qv_allocate(count, sizeof *yielded);
  qv_op_range range = qv_range_open(self->builder);
  qv_copy_region(self->builder.cursor, op, region, arguments, yielded);
  qv_op_list copies = qv_range_list(range);
  int64_t sweeps = self->sweeps;
  self->sweeps = 1;
  bool ok = qv_mark_varied(self, &copies);
  for (size_t i = 0; ok && i < count; i++) qv_accumulate(self, yielded[i], cotangents[i]);
  ok = ok && qv_reverse_ops(self, &copies);
  self->sweeps = sweeps;
  free(yielded);
  if (out_copies)
    *out_copies = copies;
  else
    free(copies.items);
  return ok;
}

/* The new ops stand before `op`, which keeps its uses. Only those that the rules need stay. */
bool qv_reverse_unfolded(qv_reverser *self, MlirOperation op, qv_unfolding *emit) {
  MlirValue *results = qv_allocate(qv_count_results(op), sizeof *results);
  qv_op_range range = qv_range_open(qv_builder_before(op));
  emit(qv_builder_before(op), op, results);
  qv_op_list ops = qv_range_list(range);
  bool ok = qv_mark_varied(self, &ops);
  for (size_t r = 0; ok && r < qv_count_results(op); r++)
    qv_accumulate(self, results[r], qv_adjoint(self, qv_nth_result(op, r)));
  ok = ok && qv_reverse_ops(self, &ops);
  free(ops.items);
  free(results);
  return ok;
}
