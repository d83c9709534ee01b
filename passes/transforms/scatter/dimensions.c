#include "transforms/scatter/dimensions.h"

#include "transforms/stablehlo/op.h"

#include <inttypes.h>

enum { WINDOW, INSERTED, INPUT_BATCH, INDEX_BATCH, INDEXED, VECTOR, FIELD_COUNT };

static const char *const field_names[FIELD_COUNT] = {
    [WINDOW] = "update_window_dims",
    [INSERTED] = "inserted_window_dims",
    [INPUT_BATCH] = "input_batching_dims",
    [INDEX_BATCH] = "scatter_indices_batching_dims",
    [INDEXED] = "scatter_dims_to_operand_dims",
    [VECTOR] = "index_vector_dim",
};

static bool same_shape(MlirValue a, MlirValue b) {
  if (qv_rank(a) != qv_rank(b)) return false;
  for (int64_t axis = 0; axis < qv_rank(a); axis++)
    if (qv_extent(a, axis) != qv_extent(b, axis)) return false;
  return true;
}

static bool is_index_type(MlirType type) {
  if (!mlirTypeIsAInteger(type)) return mlirTypeIsAIndex(type);
  return mlirIntegerTypeGetWidth(type) >= 2 && mlirIntegerTypeGetWidth(type) <= 64;
}

static bool read_operands(qv_scatter *scatter) {
  MlirOperation op = scatter->op;
  size_t count = scatter->count = (size_t)mlirOperationGetNumResults(op);
  if (!count || qv_operand_count(op) != (2 * count) + 1 || mlirOperationGetNumSuccessors(op))
    return qv_fail(op, "a scatter takes N inputs, the indices and N updates, and has N results");
  for (size_t i = 0; i < qv_operand_count(op); i++) {
    MlirValue operand = qv_operand(op, i);
    if (!qv_is_tensor(operand) || qv_rank(operand) > QV_MAX_RANK ||
        mlirRankedTensorTypeGetEncoding(mlirValueGetType(operand)).ptr)
      return qv_fail(op, "operand %zu must be a tensor of rank 0 to %d, without an encoding", i,
                     QV_MAX_RANK);
  }
  scatter->input = qv_operand(op, 0);
  scatter->indices = qv_operand(op, count);
  scatter->update = qv_operand(op, count + 1);
  if (!is_index_type(qv_element_type(scatter->indices)))
    return qv_fail(op, "the indices must be integers of 2 to 64 bits");
  for (size_t i = 0; i < count; i++) {
    MlirValue input = qv_operand(op, i);
    MlirValue update = qv_operand(op, count + 1 + i);
    if (!same_shape(input, scatter->input) || !same_shape(update, scatter->update))
      return qv_fail(op, "all inputs must have one shape, and so must all updates");
    if (!mlirTypeEqual(qv_element_type(input), qv_element_type(update)))
      return qv_fail(op, "update %zu must have the element type of its input", i);
    if (!mlirTypeEqual(mlirValueGetType(input),
                       mlirValueGetType(mlirOperationGetResult(op, (intptr_t)i))))
      return qv_fail(op, "result %zu must have the type of its input", i);
  }
  return true;
}

static bool check_lists(const qv_scatter *scatter, const qv_list *fields) {
  MlirOperation op = scatter->op;
  return qv_check_axes(op, &fields[WINDOW], qv_rank(scatter->update), true) &&
         qv_check_axes(op, &fields[INSERTED], qv_rank(scatter->input), true) &&
         qv_check_axes(op, &fields[INPUT_BATCH], qv_rank(scatter->input), true) &&
         qv_check_axes(op, &fields[INDEX_BATCH], qv_rank(scatter->indices), false) &&
         qv_check_axes(op, &fields[INDEXED], qv_rank(scatter->input), false) &&
         qv_check_disjoint(op, &fields[INSERTED], &fields[INPUT_BATCH]) &&
         qv_check_disjoint(op, &fields[INDEXED], &fields[INPUT_BATCH]) &&
         qv_check_disjoint(op, &fields[VECTOR], &fields[INDEX_BATCH]);
}

static bool check_counts(const qv_scatter *scatter, const qv_list *fields) {
  MlirOperation op = scatter->op;
  int64_t vector = fields[VECTOR].at[0];
  int64_t rank = qv_rank(scatter->indices);
  if (vector < 0 || vector > rank)
    return qv_fail(op, "'index_vector_dim' must be from 0 to the indices' rank, %" PRId64, rank);
  int64_t components = vector < rank ? qv_extent(scatter->indices, vector) : 1;
  if (components != fields[INDEXED].count)
    return qv_fail(op, "an index vector must have the static length of '%s', %" PRId64,
                   fields[INDEXED].name, fields[INDEXED].count);
  if (fields[INPUT_BATCH].count != fields[INDEX_BATCH].count)
    return qv_fail(op, "'%s' and '%s' must have one length", fields[INPUT_BATCH].name,
                   fields[INDEX_BATCH].name);
  int64_t named = fields[WINDOW].count + fields[INSERTED].count + fields[INPUT_BATCH].count;
  if (named != qv_rank(scatter->input))
    return qv_fail(op,
                   "the input has rank %" PRId64 ", but there are %" PRId64
                   " window, inserted and batching axes",
                   qv_rank(scatter->input), named);
  int64_t update_rank = fields[WINDOW].count + rank - (vector < rank);
  return update_rank == qv_rank(scatter->update) ||
         qv_fail(op, "the updates must have rank %" PRId64, update_rank);
}

static bool map_index_axes(qv_scatter *scatter, const qv_list *fields) {
  for (int64_t i = 0; i < fields[WINDOW].count; i++)
    scatter->is_window[fields[WINDOW].at[i]] = true;
  int64_t next = 0;
  for (int64_t axis = 0; axis < qv_rank(scatter->indices); axis++) {
    scatter->update_axis_of[axis] = QV_NO_AXIS;
    if (axis == fields[VECTOR].at[0]) continue;
    while (scatter->is_window[next]) next++;
    if (!qv_may_be_equal(qv_extent(scatter->indices, axis), qv_extent(scatter->update, next)))
      return qv_fail(scatter->op,
                     "axis %" PRId64 " of the updates must be as long as axis %" PRId64
                     " of the indices",
                     next, axis);
    scatter->update_axis_of[axis] = next++;
  }
  return true;
}

static bool map_input_axes(qv_scatter *scatter, const qv_list *fields) {
  int64_t windows = 0;
  for (int64_t axis = 0; axis < qv_rank(scatter->input); axis++) {
    qv_scatter_axis *mapped = &scatter->axes[axis];
    *mapped = (qv_scatter_axis){qv_list_find(&fields[INDEXED], axis), QV_NO_AXIS};
    int64_t extent = qv_extent(scatter->input, axis);
    int64_t batch = qv_list_find(&fields[INPUT_BATCH], axis);
    if (batch != QV_NO_AXIS) {
      int64_t index_axis = fields[INDEX_BATCH].at[batch];
      mapped->update_axis = scatter->update_axis_of[index_axis];
      if (!qv_may_be_equal(extent, qv_extent(scatter->indices, index_axis)))
        return qv_fail(scatter->op,
                       "batching axis %" PRId64 " of the input must be as long as axis %" PRId64
                       " of the indices",
                       axis, index_axis);
    } else if (qv_list_find(&fields[INSERTED], axis) == QV_NO_AXIS) {
      mapped->update_axis = fields[WINDOW].at[windows++];
      if (extent >= 0 && qv_extent(scatter->update, mapped->update_axis) > extent)
        return qv_fail(scatter->op, "the window is longer than axis %" PRId64 " of the input",
                       axis);
    }
  }
  return true;
}

bool qv_scatter_read(MlirOperation op, qv_scatter *out_scatter) {
  *out_scatter = (qv_scatter){.op = op};
  qv_list fields[FIELD_COUNT];
  for (int field = 0; field < FIELD_COUNT; field++)
    fields[field] = (qv_list){.name = field_names[field]};
  if (!read_operands(out_scatter) ||
      !qv_read_fields(op, "scatter_dimension_numbers", "scatter", fields, FIELD_COUNT))
    return false;
  return check_lists(out_scatter, fields) && check_counts(out_scatter, fields) &&
         map_index_axes(out_scatter, fields) && map_input_axes(out_scatter, fields);
}
