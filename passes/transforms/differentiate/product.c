/* The derivatives of a real matrix product are two more, with the loops in other roles. */
#include "transforms/differentiate/nest.h"

static void reverse_factor(qv_reverser *self, const qv_nest *nest, size_t side) {
  const qv_list *own = &nest->maps[side];
  MlirValue factor = qv_operand(nest->op, side);
  MlirValue others[] = {qv_operand(nest->op, !side), qv_adjoint(self, qv_result(nest->op))};
  const qv_list *other_maps[] = {&nest->maps[!side], &nest->maps[2]};
  /* The left operand is the one that runs along the adjoint's rows. */
  size_t left = !qv_list_has(other_maps[0], own->at[own->count - 2]);
  MlirValue operands[] = {others[left], others[!left], qv_adjoint_or_zeros(self, factor)};
  qv_list maps[] = {*other_maps[left], *other_maps[!left], qv_list_range(own->count)};
  for (size_t i = 0; i < 2; i++) {
    for (int64_t axis = 0; axis < maps[i].count; axis++) {
      int64_t place = qv_list_find(own, maps[i].at[axis]);
      maps[i].at[axis] = place < 0 ? own->count : place;
    }
  }
  qv_builder builder = self->builder;
  MlirOperation product = qv_open_loops(&builder, (qv_loops){.name = qv_op_name(nest->op),
                                                             .count = nest->loop_count,
                                                             .inputs = 2,
                                                             .outputs = 1,
                                                             .operands = operands,
                                                             .maps = maps});
  MlirValue term = qv_multiply(builder, qv_loop_element(product, 0), qv_loop_element(product, 1));
  MlirValue sum = qv_add(builder, qv_loop_element(product, 2), term);
  qv_close_loops(&builder, 1, &sum);
  qv_set_adjoint(self, factor, sum);
}

bool qv_reverse_product(qv_reverser *self, const qv_nest *nest) {
  MlirOperation op = nest->op;
  if (!qv_op_is(op, "linalg.matmul") && !qv_op_is(op, "linalg.batch_matmul")) return false;
  for (size_t side = 0; side < 2; side++)
    if (nest->maps[side].count != nest->loop_count - 1 ||
        !qv_same_elements(qv_operand(op, side), qv_result(op)) ||
        !mlirTypeIsAFloat(qv_element_type(qv_result(op))))
      return false;
  for (size_t side = 0; side < 2; side++)
    if (qv_is_varied(self, qv_operand(op, side))) reverse_factor(self, nest, side);
  return true;
}
