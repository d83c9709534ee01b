/* A circuit's derivatives, into its request. */
#include "lower/listing.h"
#include "lower/lowering.h"

uint32_t qv_cotangent_columns(const qv_lowering *self, MlirBlock body) {
  MlirOperation exit = qv_last_op(body);
  if (!qv_op_is(qv_definition(qv_operand(exit, qv_operand_count(exit) - 1)), "qv.vjp")) return 0;
  uint32_t columns = 0;
  QV_EACH_OP(op, body) {
    qv_op_class op_class = qv_ops_classify(self->ops, op).op_class;
    if (op_class == QV_OP_VJP) return columns;
    if (qv_is_result_class(op_class)) columns += (uint32_t)qv_column_count(qv_result(op));
  }
  return 0;
}

bool qv_lower_derivative(qv_lowering *self, MlirOperation op, qv_op_class op_class) {
  if (!self->request && !qv_accepted(op, qv_request_create(&self->request))) return false;
  uint32_t first = qv_operand_value(self, op, 0);
  size_t count = qv_column_count(qv_operand(op, 0));
  uint32_t *parameters = qv_allocate(count + 1, sizeof *parameters);
  for (size_t i = 0; i < count; i++) parameters[i] = first + (uint32_t)i;
  qv_status status = (op_class == QV_OP_VJP ? qv_request_add_vjp : qv_request_add_jacobian)(
      self->request, parameters, count);
  free(parameters);
  if (self->listing)
    fprintf(self->listing, "%s by %zu parameter(s) from %u\n", qv_op_name(op) + strlen("qv."),
            count, first);
  MlirValue first_returned = qv_operand(qv_last_op(mlirOperationGetBlock(op)), 0);
  return qv_accepted(op, status) && (!qv_same(first_returned, qv_result(op)) ||
                                     qv_accepted(op, qv_request_omit_values(self->request)));
}
