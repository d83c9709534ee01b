/* sample and counts, from what the runtime gives: the number of each shot's outcome, and
 * frequencies. */
#include "steps.h"
#include "transforms/stablehlo/numbers.h"
#include "transforms/stablehlo/tensors.h"

/* Catalyst 0.8 has the shots among Python's keywords. */
void qv_normalize_device(MlirOperation device) {
  static const char key[] = "'shots': ";
  const char *keywords = qv_string_named(device, "kwargs");
  const char *entry = keywords ? strstr(keywords, key) : NULL;
  if (!entry || qv_operand_count(device)) return;
  MlirValue shots = qv_emit_constant(qv_builder_before(device),
                                     qv_integer_attribute(mlirOperationGetContext(device),
                                                          strtoll(entry + strlen(key), NULL, 10)));
  mlirOperationSetOperands(device, 1, &shots);
}

/* Null after an error. */
static MlirValue shots_of(MlirOperation op, MlirOperation device) {
  int64_t count = 0;
  if (device.ptr && qv_operand_count(device) &&
      (!qv_match_integer(qv_operand(device, 0), &count) || count))
    return qv_operand(device, 0);
  qv_fail(op, "'%s' needs a device with shots", qv_op_name(op));
  return (MlirValue){0};
}

/* False unless the op has an operand for each dynamic extent of its result, a tensor of f64. */
static bool read_shape(MlirOperation op, int64_t rank, qv_shape *out_shape) {
  MlirValue result = qv_result(op);
  if (qv_rank(result) != rank || !mlirTypeIsAF64(qv_element_type(result))) return false;
  size_t next = 1;
  for (*out_shape = (qv_shape){0}; out_shape->rank < rank;) {
    qv_shape_add(out_shape, qv_extent(result, out_shape->rank));
    qv_index *size = &out_shape->sizes[out_shape->rank - 1];
    if (size->constant >= 0) continue;
    if (next == qv_operand_count(op)) return false;
    *size = qv_emit_to_index(qv_builder_before(op), qv_operand(op, next++));
  }
  return next == qv_operand_count(op);
}

/* The op then yields one number a shot, in which the first wire is the most significant bit. */
bool qv_normalize_sample(MlirOperation op, MlirOperation device) {
  MlirValue shots = shots_of(op, device), table = qv_result(op);
  qv_shape shape;
  if (!shots.ptr) return false;
  if (!read_shape(op, 2, &shape))
    return qv_fail(op, "'quantum.sample' must give an f64 for each shot and wire");
  qv_builder builder = qv_builder_before(op);
  MlirType i64 = qv_integer_type(builder, 64);
  MlirValue operands[] = {qv_operand(op, 0), shots};
  MlirValue numbers =
      qv_emit(builder, "quantum.sample", qv_shape_type(&(qv_shape){1, {shape.sizes[0]}}, i64),
              qv_extent(table, 0) < 0 ? 2 : 1, operands);
  qv_index point[2];
  qv_open_points(&builder, &shape, 1, &table, point);
  MlirValue last = qv_plus(builder, qv_emit_index(builder, shape.sizes[1]), -1);
  MlirValue shift =
      qv_cast(builder, "arith.index_cast", qv_subtract(builder, last, point[1].value), i64);
  MlirValue bit =
      qv_emit_binary(builder, "arith.shrui", qv_emit_extract(builder, numbers, point), shift);
  bit = qv_cast(builder, "arith.trunci", bit, qv_integer_type(builder, 1));
  bit = qv_cast(builder, "arith.uitofp", bit, qv_element_type(table));
  qv_close_loops(&builder, 1, &bit);
  mlirValueReplaceAllUsesOfWith(table, bit);
  mlirOperationDestroy(op);
  return true;
}

bool qv_normalize_counts(MlirOperation op, MlirOperation device) {
  MlirValue shots = shots_of(op, device), results[] = {qv_result(op), qv_nth_result(op, 1)};
  qv_builder builder = qv_builder_before(op);
  MlirType i64 = qv_integer_type(builder, 64), f64 = qv_element_type(results[0]);
  qv_shape shape;
  if (!shots.ptr) return false;
  if (!read_shape(op, 1, &shape) ||
      !mlirTypeEqual(mlirValueGetType(results[1]), qv_shape_type(&shape, i64)))
    return qv_fail(op, "'quantum.counts' must give an f64 and an i64 for each basis state");
  MlirValue operands[] = {qv_operand(op, 0), qv_operand(op, qv_operand_count(op) - 1)};
  MlirValue frequencies = qv_emit(builder, "quantum.probs", mlirValueGetType(results[0]),
                                  qv_operand_count(op), operands);
  qv_index point;
  qv_open_points(&builder, &shape, 2, results, &point);
  MlirValue count = qv_cast(builder, "arith.uitofp", shots, f64);
  count = qv_multiply(builder, count, qv_emit_extract(builder, frequencies, &point));
  MlirValue values[2];
  values[0] =
      qv_cast(builder, "arith.uitofp", qv_cast(builder, "arith.index_cast", point.value, i64), f64);
  values[1] = qv_cast(builder, "arith.fptosi", qv_plus(builder, count, 0.5), i64);
  qv_close_loops(&builder, 2, values);
  for (size_t i = 0; i < 2; i++) mlirValueReplaceAllUsesOfWith(results[i], values[i]);
  mlirOperationDestroy(op);
  return true;
}
