/* A batch's operands against its circuit's arguments and results. */
#include "dialect/verifier.h"

#include "support/builder.h"

#include <inttypes.h>

typedef struct batch_shape {
  size_t rank;
  int64_t extents[QV_MAX_RANK]; /* negative until an operand fixes one */
} batch_shape;

static bool check_axes(MlirOperation batch, batch_shape *out_shape) {
  MlirAttribute axes = qv_attribute(batch, "axes");
  out_shape->rank = 1;
  for (size_t b = 0; b < QV_MAX_RANK; b++) out_shape->extents[b] = -1;
  if (!axes.ptr) return true;
  bool fits = (size_t)mlirArrayAttrGetNumElements(axes) == qv_operand_count(batch);
  for (size_t i = 0; fits && i < qv_operand_count(batch); i++) {
    MlirAttribute list = mlirArrayAttrGetElement(axes, (intptr_t)i);
    fits = mlirAttributeIsADenseI32Array(list) && (!i || qv_list_length(list) == out_shape->rank);
    if (fits) out_shape->rank = qv_list_length(list);
  }
  return (fits && out_shape->rank <= QV_MAX_RANK) ||
         qv_fail(batch,
                 "'axes' must hold an array<i32> for each operand, all of one length up to %d",
                 QV_MAX_RANK);
}

static bool may_be_equal(int64_t a, int64_t b) { return a == b || a < 0 || b < 0; }

/* Marks the operand's axes that the batch runs along. */
static bool check_batch_axes(MlirOperation batch, size_t operand, bool is_input, batch_shape *shape,
                             bool *out_mapped) {
  MlirType type = mlirValueGetType(qv_operand(batch, operand));
  MlirAttribute axes = qv_attribute(batch, "axes");
  for (size_t b = 0; b < shape->rank; b++) {
    int32_t axis =
        axes.ptr ? qv_list_entry(mlirArrayAttrGetElement(axes, (intptr_t)operand), b) : 0;
    if (axis == -1 && is_input) continue;
    if (axis < 0 || axis >= mlirShapedTypeGetRank(type) || out_mapped[axis])
      return qv_fail(batch, "operand %zu has no free axis %d for the batch", operand, axis);
    out_mapped[axis] = true;
    int64_t extent = mlirShapedTypeGetDimSize(type, axis);
    if (!may_be_equal(extent, shape->extents[b]))
      return qv_fail(batch, "operand %zu has %" PRId64 " rows, where another has %" PRId64, operand,
                     extent, shape->extents[b]);
    if (extent >= 0) shape->extents[b] = extent;
  }
  return true;
}

static const char *element_name(MlirType element) {
  if (mlirTypeIsAInteger(element)) return "i64";
  return mlirTypeIsAF64(element) ? "f64" : "complex<f64>";
}

static bool check_operand(MlirOperation batch, size_t operand, bool is_input, MlirValue row,
                          batch_shape *shape) {
  MlirType type = mlirValueGetType(qv_operand(batch, operand));
  if (!qv_is_array_type(type) || mlirShapedTypeGetRank(type) > QV_MAX_RANK ||
      !mlirTypeEqual(mlirShapedTypeGetElementType(type), qv_element_type(row)))
    return qv_fail(batch, "operand %zu must be a tensor or a memref of %s, of a rank up to %d",
                   operand, element_name(qv_element_type(row)), QV_MAX_RANK);
  bool mapped[QV_MAX_RANK] = {0};
  if (!check_batch_axes(batch, operand, is_input, shape, mapped)) return false;
  int64_t row_axis = 0;
  bool fits = true;
  for (int64_t axis = 0; fits && axis < mlirShapedTypeGetRank(type); axis++) {
    if (mapped[axis]) continue;
    fits = row_axis < qv_rank(row) &&
           may_be_equal(mlirShapedTypeGetDimSize(type, axis), qv_extent(row, row_axis));
    row_axis++;
  }
  return (fits && row_axis == qv_rank(row)) ||
         qv_fail(batch, "a row of operand %zu must have the shape of the circuit's %s", operand,
                 is_input ? "argument" : "result");
}

bool qv_verify_destinations(MlirOperation op, size_t first) {
  size_t count = qv_operand_count(op), filled = 0;
  bool fits = true;
  for (size_t i = first; fits && i < count; i++) {
    if (!qv_is_tensor(qv_operand(op, i))) continue;
    fits = (intptr_t)filled < mlirOperationGetNumResults(op) &&
           mlirTypeEqual(mlirValueGetType(qv_operand(op, i)),
                         mlirValueGetType(mlirOperationGetResult(op, (intptr_t)filled)));
    filled++;
  }
  return (fits && (intptr_t)filled == mlirOperationGetNumResults(op) &&
          (!filled || filled == count - first)) ||
         qv_fail(op, "'%s' fills tensors and returns each, or fills memrefs and returns nothing",
                 qv_op_name(op));
}

bool qv_verify_batch(MlirOperation batch, MlirOperation circuit) {
  MlirBlock body = qv_body(circuit);
  MlirOperation exit = qv_last_op(body);
  size_t inputs = (size_t)mlirBlockGetNumArguments(body);
  if (qv_operand_count(batch) != inputs + qv_operand_count(exit))
    return qv_fail(batch, "this circuit's batch takes %zu input(s) and %zu destination(s)", inputs,
                   qv_operand_count(exit));
  batch_shape shape;
  if (!check_axes(batch, &shape)) return false;
  for (size_t i = 0; i < qv_operand_count(batch); i++) {
    MlirValue row =
        i < inputs ? mlirBlockGetArgument(body, (intptr_t)i) : qv_operand(exit, i - inputs);
    if (!check_operand(batch, i, i < inputs, row, &shape)) return false;
  }
  return qv_verify_destinations(batch, inputs);
}
