#include "differences.h"

#include "transforms/stablehlo/numbers.h"
#include "transforms/stablehlo/tensors.h"

static MlirValue emit_flat(qv_builder builder, MlirValue tensor) {
  return qv_emit_reshape(builder, tensor, &(qv_shape){1, {{.constant = qv_static_size(tensor)}}});
}

static MlirValue emit_moved(qv_builder builder, MlirValue point, qv_index element, double step) {
  qv_shape shape = qv_shape_of(builder, point);
  MlirValue flat = emit_flat(builder, point);
  MlirValue moved = qv_plus(builder, qv_emit_extract(builder, flat, &element), step);
  return qv_emit_reshape(builder, qv_emit_insert(builder, moved, flat, &element), &shape);
}

/* Writes the slopes of one result into a column of `table`, from the row `first`. */
static MlirValue emit_slopes(qv_builder builder, MlirValue there, MlirValue here, double step,
                             MlirValue table, int64_t first, qv_index column) {
  MlirValue values[] = {emit_flat(builder, there), emit_flat(builder, here)};
  qv_builder outer = builder;
  qv_index row = {
      .value = qv_open_for(&builder, (qv_index){.constant = qv_static_size(here)}, 1, &table)};
  for (size_t i = 0; i < 2; i++) values[i] = qv_emit_extract(builder, values[i], &row);
  MlirValue rise = qv_subtract(builder, values[0], values[1]);
  MlirValue slope = qv_convert(builder, qv_divide(builder, rise, qv_like(builder, rise, step)),
                               QV_FLOAT, qv_element_type(table), QV_FLOAT);
  qv_index at[] = {qv_emit_sum(builder, row, (qv_index){.constant = first}), column};
  table = qv_emit_insert(builder, slope, table, at);
  qv_close(&builder, outer, 1, &table);
  return table;
}

MlirValue qv_emit_differences(qv_builder builder, const qv_varied_call *call, size_t index,
                              double step) {
  MlirValue point = qv_varied_operand(call, index);
  qv_shape shape = {2, {{.constant = call->rows}, {.constant = qv_static_size(point)}}};
  MlirValue table = qv_emit_empty(builder, &shape, qv_element_type(point));
  qv_builder outer = builder;
  qv_index column = {.value = qv_open_for(&builder, shape.sizes[1], 1, &table)};
  MlirValue moved = emit_moved(builder, point, column, step);
  MlirOperation again = mlirOperationClone(call->op);
  mlirBlockAppendOwnedOperation(builder.cursor.block, again);
  mlirOperationSetOperand(again, (intptr_t)call->positions.items[index], moved);
  int64_t first = 0;
  for (size_t r = 0; r < qv_count_results(again); r++) {
    table = emit_slopes(builder, qv_nth_result(again, r), qv_nth_result(call->op, r), step, table,
                        first, column);
    first += qv_static_size(qv_nth_result(again, r));
  }
  qv_close(&builder, outer, 1, &table);
  shape.rank = 1;
  for (int64_t axis = 0; axis < qv_rank(point); axis++)
    qv_shape_add(&shape, qv_extent(point, axis));
  return qv_emit_reshape(builder, table, &shape);
}
