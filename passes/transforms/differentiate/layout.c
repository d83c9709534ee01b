/* The derivatives of the ops that only pick or regroup elements. */
#include "transforms/differentiate/reverse.h"

#include "transforms/batch/layout.h"

/* The op's window of another tensor. */
static MlirValue emit_read(qv_builder builder, MlirOperation op, MlirValue like, MlirValue tensor) {
  qv_window_axis window[QV_MAX_RANK];
  qv_read_window(op, window);
  if (qv_is_tensor(like))
    return qv_emit_extract_slice(builder, mlirValueGetType(like), tensor, window);
  qv_index at[QV_MAX_RANK];
  for (int64_t axis = 0; axis < qv_rank(tensor); axis++) at[axis] = window[axis].offset;
  return qv_emit_extract(builder, tensor, at);
}

static MlirValue emit_write(qv_builder builder, MlirOperation op, MlirValue part,
                            MlirValue tensor) {
  qv_window_axis window[QV_MAX_RANK];
  qv_read_window(op, window);
  if (qv_is_tensor(part)) return qv_emit_insert_slice(builder, part, tensor, window);
  if (qv_static_size(tensor) == 1) {
    qv_shape shape = qv_shape_of(builder, tensor);
    return qv_emit_fill(builder, &shape, part);
  }
  qv_index at[QV_MAX_RANK];
  for (int64_t axis = 0; axis < qv_rank(tensor); axis++) at[axis] = window[axis].offset;
  return qv_emit_insert(builder, part, tensor, at);
}

static void reverse_read(qv_reverser *self, MlirOperation op, MlirValue cotangent) {
  MlirValue source = qv_windowed(op), old = qv_adjoint(self, source);
  if (old.ptr)
    cotangent =
        qv_emit_added(self->builder, emit_read(self->builder, op, cotangent, old), cotangent);
  qv_set_adjoint(self, source,
                 emit_write(self->builder, op, cotangent, qv_adjoint_or_zeros(self, source)));
}

static void reverse_write(qv_reverser *self, MlirOperation op, MlirValue cotangent) {
  MlirValue part = qv_operand(op, 0);
  MlirValue own = emit_read(self->builder, op, part, cotangent);
  qv_accumulate(self, part, own);
  if (qv_is_varied(self, qv_windowed(op)))
    qv_accumulate(self, qv_windowed(op),
                  emit_write(self->builder, op, qv_emit_zeros_like(self->builder, own), cotangent));
}

static void reverse_elements(qv_reverser *self, MlirOperation op, MlirValue cotangent) {
  for (size_t i = 0; i < qv_operand_count(op); i++) {
    if (!qv_is_varied(self, qv_operand(op, i))) continue;
    qv_index at[QV_MAX_RANK];
    int64_t rest = (int64_t)i;
    for (int64_t axis = qv_rank(cotangent); axis-- > 0; rest /= qv_extent(cotangent, axis))
      at[axis] = (qv_index){.constant = rest % qv_extent(cotangent, axis)};
    qv_accumulate(self, qv_operand(op, i), qv_emit_extract(self->builder, cotangent, at));
  }
}

/* A collapse undoes an expansion with the same groups, and the other way round. */
static MlirValue emit_regrouped_back(qv_builder builder, MlirOperation op, MlirValue cotangent) {
  MlirValue source = qv_operand(op, 0);
  MlirType type = mlirValueGetType(source);
  bool expands = qv_op_is(op, "tensor.collapse_shape");
  MlirValue operands[1 + QV_MAX_RANK] = {cotangent};
  int64_t extents[QV_MAX_RANK];
  size_t count = 1;
  for (int64_t axis = 0; axis < qv_rank(source); axis++) {
    extents[axis] = qv_extent(source, axis);
    if (expands && extents[axis] < 0)
      operands[count++] = qv_emit_extent(builder, source, axis).value;
  }
  MlirNamedAttribute attributes[] = {
      qv_named("reassociation", qv_attribute(op, "reassociation")),
      qv_named("static_output_shape",
               mlirDenseI64ArrayGet(mlirTypeGetContext(type), qv_rank(source), extents))};
  return qv_result(qv_build(builder.cursor,
                            (qv_op_parts){expands ? "tensor.expand_shape" : "tensor.collapse_shape",
                                          builder.location, operands, count, attributes,
                                          expands ? 2 : 1, &type, 1}));
}

static void unfold_splat(qv_builder builder, MlirOperation op, MlirValue *out_results) {
  qv_shape shape = qv_shape_of(builder, qv_result(op));
  *out_results = qv_emit_fill(builder, &shape, qv_operand(op, 0));
}

bool qv_reverse_layout(qv_reverser *self, MlirOperation op) {
  MlirValue cotangent = qv_adjoint(self, qv_result(op)), source = qv_operand(op, 0);
  for (size_t i = 0; i < qv_operand_count(op); i++)
    if (qv_rank(qv_operand(op, i)) > QV_MAX_RANK || qv_rank(cotangent) > QV_MAX_RANK)
      return qv_fail_to_reverse(op);
  if (qv_reads_window(op))
    reverse_read(self, op, cotangent);
  else if (qv_writes_window(op))
    reverse_write(self, op, cotangent);
  else if (qv_op_is(op, "tensor.from_elements"))
    reverse_elements(self, op, cotangent);
  else if (qv_op_is(op, "tensor.collapse_shape") || qv_op_is(op, "tensor.expand_shape"))
    qv_accumulate(self, source, emit_regrouped_back(self->builder, op, cotangent));
  else if (qv_op_is(op, "tensor.cast"))
    qv_accumulate(self, source,
                  qv_cast(self->builder, "tensor.cast", cotangent, mlirValueGetType(source)));
  else if (qv_op_is(op, "tensor.splat") && qv_operand_count(op) == 1)
    return qv_reverse_unfolded(self, op, unfold_splat);
  else
    return qv_fail_to_reverse(op);
  return true;
}
