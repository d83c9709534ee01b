/* A transpose of a batch's input or result is another choice of axes. */
#include "support/effects.h"
#include "transforms/batch/absorb.h"

/* Gives the port the tensor on the other side of a transpose, unless that reorders a row's axes. */
static bool cross_transpose(qv_site_port *port, int64_t rank, MlirOperation transpose) {
  if (!qv_op_is(transpose, "linalg.transpose") || qv_count_results(transpose) != 1) return false;
  bool is_input = qv_same(port->tensor, qv_result(transpose));
  MlirValue other = is_input ? qv_operand(transpose, 0) : qv_result(transpose);
  if (!qv_is_tensor(other) || (!is_input && !qv_same(port->tensor, qv_operand(transpose, 0))))
    return false;
  int32_t moved[QV_MAX_RANK] = {0};
  for (int32_t to = 0; to < qv_rank(other); to++) {
    int32_t from = (int32_t)mlirDenseI64ArrayGetElement(qv_attribute(transpose, "permutation"), to);
    moved[is_input ? to : from] = is_input ? from : to;
  }
  int32_t last = -1;
  for (int64_t axis = 0; axis < qv_rank(other); axis++) {
    if (qv_extent(port->tensor, axis) != qv_extent(other, moved[axis])) return false;
    if (qv_is_batch_axis(port, rank, axis)) continue;
    if (moved[axis] < last) return false;
    last = moved[axis];
  }
  for (int64_t b = 0; b < rank; b++)
    if (port->axes[b] >= 0) port->axes[b] = moved[port->axes[b]];
  port->tensor = other;
  return true;
}

bool qv_cross_transposes(qv_site *site) {
  bool changed = false;
  for (size_t i = 0; i < site->port_count; i++) {
    MlirValue tensor = site->ports[i].tensor;
    changed |=
        cross_transpose(&site->ports[i], site->rank,
                        i < site->input_count ? qv_definition(tensor) : qv_only_user(tensor));
  }
  return changed;
}

static qv_dims long_axes(MlirValue tensor) {
  qv_dims axes = {0};
  for (int64_t axis = 0; axis < qv_rank(tensor); axis++)
    if (qv_extent(tensor, axis) != 1) axes.extents[axes.rank++] = axis;
  return axes;
}

void qv_advance_transpose(MlirValue result) {
  MlirValue reshaped = qv_final_shape(result);
  MlirOperation transpose = qv_only_user(reshaped);
  if (qv_same(reshaped, result) || !qv_op_is(transpose, "linalg.transpose") ||
      !qv_same(qv_operand(transpose, 0), reshaped) ||
      !mlirShapedTypeHasStaticShape(mlirValueGetType(qv_result(transpose))))
    return;
  qv_dims own = long_axes(result), its = long_axes(reshaped);
  if (own.rank != its.rank) return;
  int64_t own_axis[QV_MAX_RANK] = {0}, order[QV_MAX_RANK] = {0};
  for (int64_t i = 0; i < own.rank; i++) {
    if (qv_extent(result, own.extents[i]) != qv_extent(reshaped, its.extents[i]) ||
        qv_extent(result, own.extents[i]) < 0)
      return;
    own_axis[its.extents[i]] = own.extents[i];
  }
  for (int64_t axis = 0; axis < qv_rank(result); axis++) order[axis] = axis;
  for (int64_t to = 0, placed = 0; to < qv_rank(reshaped); to++) {
    int64_t from = mlirDenseI64ArrayGetElement(qv_attribute(transpose, "permutation"), to);
    if (qv_extent(reshaped, from) != 1) order[own.extents[placed++]] = own_axis[from];
  }

  qv_builder builder = qv_builder_before(transpose);
  qv_index sizes[QV_MAX_RANK];
  for (int64_t axis = 0; axis < qv_rank(result); axis++)
    sizes[axis] = (qv_index){.constant = qv_extent(result, order[axis])};
  MlirValue operands[] = {result,
                          qv_emit_blank(builder, qv_element_type(result), qv_rank(result), sizes)};
  MlirOperation early = mlirOperationClone(transpose);
  mlirBlockInsertOwnedOperationBefore(builder.cursor.block, transpose, early);
  mlirOperationSetOperands(early, 2, operands);
  mlirOperationSetAttributeByName(
      early, qv_ref("permutation"),
      mlirDenseI64ArrayGet(mlirValueGetContext(result), qv_rank(result), order));
  mlirValueSetType(qv_result(early), mlirValueGetType(operands[1]));
  qv_dims dims = qv_dims_of(qv_result(transpose));
  qv_replace_with_values(transpose,
                         (MlirValue[]){qv_emit_regrouped(builder, qv_result(early), &dims)});
}
