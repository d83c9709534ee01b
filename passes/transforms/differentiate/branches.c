/* The derivative of a branch: the arm that was taken runs again, and then backwards. */
#include "transforms/differentiate/reverse.h"

static bool reverse_arm(qv_reverser *self, MlirOperation branch, intptr_t arm,
                        const qv_value_list *captures, const MlirValue *cotangents) {
  qv_builder outer = self->builder;
  MlirValue condition = qv_operand(branch, 0);
  if (arm) condition = qv_one_minus(outer, condition);
  MlirValue *sums = qv_allocate(captures->count, sizeof *sums);
  for (size_t i = 0; i < captures->count; i++) {
    sums[i] = qv_adjoint_or_zeros(self, captures->items[i]);
    qv_set_adjoint(self, captures->items[i], sums[i]);
  }
  qv_open_if(&self->builder, condition, captures->count, sums);
  bool ok = qv_reverse_region(self, branch, arm, NULL, cotangents, NULL);
  for (size_t i = 0; ok && i < captures->count; i++) sums[i] = qv_adjoint(self, captures->items[i]);
  if (ok) qv_close(&self->builder, outer, captures->count, sums);
  for (size_t i = 0; ok && i < captures->count; i++)
    qv_set_adjoint(self, captures->items[i], sums[i]);
  free(sums);
  return ok;
}

bool qv_reverse_if(qv_reverser *self, MlirOperation op) {
  qv_value_list captures = qv_varied_captures(self, op);
  MlirValue *cotangents = qv_allocate(qv_count_results(op), sizeof *cotangents);
  for (size_t r = 0; r < qv_count_results(op); r++)
    cotangents[r] = qv_adjoint(self, qv_nth_result(op, r));
  bool ok = reverse_arm(self, op, 0, &captures, cotangents) &&
            reverse_arm(self, op, 1, &captures, cotangents);
  free(cotangents);
  free(captures.items);
  return ok;
}
