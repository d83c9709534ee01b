/* Each value's adjoint so far. */
#include "transforms/differentiate/reverse.h"

MlirValue qv_adjoint(const qv_reverser *self, MlirValue value) {
  uint32_t index = qv_map_get(&self->adjoint_index, qv_key_pointer(value.ptr));
  return index == QV_NONE ? (MlirValue){0} : self->adjoints.items[index];
}

void qv_set_adjoint(qv_reverser *self, MlirValue value, MlirValue adjoint) {
  uint32_t index = qv_map_get(&self->adjoint_index, qv_key_pointer(value.ptr));
  if (index != QV_NONE) {
    self->adjoints.items[index] = adjoint;
  } else if (adjoint.ptr) {
    qv_map_set(&self->adjoint_index, qv_key_pointer(value.ptr), (uint32_t)self->adjoints.count);
    QV_PUSH(self->adjoints, adjoint);
  }
}

MlirValue qv_emit_zeros_like(qv_builder builder, MlirValue value) {
  MlirValue zero = qv_emit_number(builder, qv_element_type(value), 0);
  if (!qv_is_tensor(value)) return zero;
  qv_shape shape = qv_shape_of(builder, value);
  return qv_emit_fill(builder, &shape, zero);
}

MlirValue qv_adjoint_or_zeros(qv_reverser *self, MlirValue value) {
  MlirValue adjoint = qv_adjoint(self, value);
  return adjoint.ptr ? adjoint : qv_emit_zeros_like(self->builder, value);
}

MlirValue qv_emit_added(qv_builder builder, MlirValue sum, MlirValue term) {
  if (!qv_is_tensor(sum)) return qv_add(builder, sum, term);
  if (qv_static_size(sum) == 1) {
    qv_shape shape = qv_shape_of(builder, sum);
    MlirValue element = qv_emit_uniform(builder, sum);
    return qv_emit_fill(builder, &shape, qv_add(builder, element, qv_emit_uniform(builder, term)));
  }
  qv_list maps[] = {qv_list_range(qv_rank(sum)), qv_list_range(qv_rank(sum))};
  MlirOperation loops = qv_open_loops(&builder, (qv_loops){.count = qv_rank(sum),
                                                           .inputs = 1,
                                                           .outputs = 1,
                                                           .operands = (MlirValue[]){term, sum},
                                                           .maps = maps});
  MlirValue result = qv_add(builder, qv_loop_element(loops, 1), qv_loop_element(loops, 0));
  qv_close_loops(&builder, 1, &result);
  return result;
}

void qv_accumulate(qv_reverser *self, MlirValue value, MlirValue contribution) {
  if (!contribution.ptr || !qv_is_varied(self, value)) return;
  MlirValue old = qv_adjoint(self, value);
  qv_set_adjoint(self, value,
                 old.ptr ? qv_emit_added(self->builder, old, contribution) : contribution);
}
