#include "transforms/differentiate/stacks.h"

#include "transforms/batch/layout.h"
#include "transforms/stablehlo/numbers.h"
#include "transforms/stablehlo/tensors.h"

MlirValue qv_stack_create(qv_builder builder, qv_index count, MlirValue like) {
  qv_shape shape = {1, {count}};
  for (int64_t axis = 0; axis < qv_rank(like); axis++) qv_shape_add(&shape, qv_extent(like, axis));
  return qv_emit_empty(builder, &shape, qv_element_type(like));
}

static void row_window(MlirValue stack, qv_index row, qv_window_axis *out_window) {
  out_window[0] = (qv_window_axis){row, {.constant = 1}, {.constant = 1}};
  for (int64_t axis = 1; axis < qv_rank(stack); axis++)
    out_window[axis] =
        (qv_window_axis){.size.constant = qv_extent(stack, axis), .stride.constant = 1};
}

MlirValue qv_stack_read(qv_builder builder, MlirValue stack, qv_index row, MlirValue like) {
  if (!qv_is_tensor(like)) return qv_emit_extract(builder, stack, &row);
  qv_window_axis window[QV_MAX_RANK];
  row_window(stack, row, window);
  qv_shape shape = qv_shape_of(builder, like);
  return qv_emit_window(builder, stack, window, &shape);
}

MlirValue qv_stack_write(qv_builder builder, MlirValue stack, qv_index row, MlirValue value) {
  if (!qv_rank(value))
    return qv_emit_insert(builder, qv_is_tensor(value) ? qv_emit_uniform(builder, value) : value,
                          stack, &row);
  if (!qv_static_size(value)) return stack;
  qv_window_axis window[QV_MAX_RANK];
  row_window(stack, row, window);
  return qv_emit_window_write(builder, value, stack, window);
}

MlirValue qv_emit_one_hot(qv_builder builder, MlirValue like, int64_t first, MlirValue hot) {
  qv_shape shape = qv_shape_of(builder, like);
  bool is_single = qv_shape_is_single(&shape);
  qv_index point[QV_MAX_RANK] = {0}, number = {0};
  if (!is_single) qv_open_points(&builder, &shape, 1, &like, point);
  for (int64_t axis = 0; axis < shape.rank; axis++)
    number = qv_emit_sum(builder, qv_emit_product(builder, number, shape.sizes[axis].constant),
                         point[axis]);
  number = qv_emit_sum(builder, number, (qv_index){.constant = first});
  MlirValue element =
      qv_cast(builder, "arith.uitofp", qv_emit_compare(builder, QV_EQ, number, qv_index_of(hot)),
              qv_element_type(like));
  if (is_single) return qv_emit_fill(builder, &shape, element);
  qv_close_loops(&builder, 1, &element);
  return element;
}
