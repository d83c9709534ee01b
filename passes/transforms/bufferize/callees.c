/* Learns from the body of a function that came on memrefs what a call of it does, and gives a
 * private one an out-parameter for a result that its callers only copy elsewhere. */
#include "transforms/bufferize/access.h"

/* Whether the function allocates that result, and does nothing unknown with it. */
static bool is_fresh_result(qv_bufferizer *self, const qv_function_facts *function,
                            MlirOperation exit, size_t result) {
  MlirValue root = qv_root_of(qv_operand(exit, result));
  for (size_t i = 0; i < qv_operand_count(exit); i++)
    if (i != result && qv_same(qv_root_of(qv_operand(exit, i)), root)) return false;
  MlirOperation source = qv_definition(root);
  return (qv_op_is(source, "memref.alloc") || qv_op_is(source, "func.call")) &&
         qv_usage_of(self, function, root).is_owned;
}

static void summarize(qv_bufferizer *self, qv_function_facts *function) {
  MlirBlock body = qv_body(function->op);
  MlirOperation exit = qv_last_op(body);
  for (intptr_t i = 0; i < mlirBlockGetNumArguments(body); i++) {
    unsigned access = qv_usage_of(self, function, mlirBlockGetArgument(body, i)).access;
    if (access & (QV_YIELDS | QV_ESCAPES)) access = QV_UPDATES | QV_ESCAPES | QV_OPAQUE;
    QV_PUSH(function->parameters, (qv_parameter){.access = access & ~(unsigned)QV_COVERS});
  }
  function->returns_fresh = true;
  for (size_t i = 0; function->returns_fresh && i < qv_operand_count(exit); i++)
    function->returns_fresh =
        !qv_is_buffer(qv_operand(exit, i)) || is_fresh_result(self, function, exit, i);
}

static bool is_copied(const qv_op_list *calls, size_t result) {
  for (size_t c = 0; c < calls->count; c++) {
    QV_EACH_USE(use, qv_nth_result(calls->items[c], result)) {
      if (qv_op_is(mlirOpOperandGetOwner(use), "memref.copy") &&
          !mlirOpOperandGetOperandNumber(use))
        return true;
    }
  }
  return false;
}

/* The caller allocates what it was handed before, so its deallocations stay right. */
static MlirOperation pass_result_in(MlirOperation call, size_t result, MlirType parameter) {
  qv_builder builder = qv_builder_before(call);
  qv_value_list operands = {0};
  QV_ARRAY(MlirType) types = {0};
  MlirValue buffer = qv_emit_alloc_like(builder, qv_nth_result(call, result));
  for (size_t i = 0; i < qv_operand_count(call); i++) QV_PUSH(operands, qv_operand(call, i));
  QV_PUSH(operands, qv_emit_cast(builder, buffer, parameter));
  for (size_t i = 0; i < qv_count_results(call); i++)
    if (i != result) QV_PUSH(types, mlirValueGetType(qv_nth_result(call, i)));
  qv_drop_signature_attributes(call);
  MlirOperation rebuilt =
      qv_rebuild(call, operands.count, operands.items, types.count, types.items);
  for (size_t i = 0; i < qv_count_results(call); i++)
    mlirValueReplaceAllUsesOfWith(qv_nth_result(call, i),
                                  i == result ? buffer : qv_nth_result(rebuilt, i - (i > result)));
  mlirOperationDestroy(call);
  free(types.items);
  free(operands.items);
  return rebuilt;
}

static bool return_through_parameter(qv_function_facts *function, qv_op_list *calls,
                                     size_t result) {
  MlirBlock body = qv_body(function->op);
  MlirOperation exit = qv_last_op(body);
  MlirValue buffer = qv_operand(exit, result);
  MlirType type = mlirValueGetType(buffer);
  if (!qv_op_is(qv_definition(buffer), "memref.alloc") || !mlirShapedTypeHasStaticShape(type) ||
      !qv_is_identity(type) || !is_copied(calls, result))
    return false;
  size_t count = qv_operand_count(exit);
  MlirValue *returned = qv_allocate(2 * count, sizeof *returned);
  MlirValue *others = returned + count;
  for (size_t i = 0; i < count; i++) {
    returned[i] = qv_operand(exit, i);
    if (i != result) others[i - (i > result)] = returned[i];
  }
  mlirOperationSetOperands(exit, (intptr_t)count - 1, others);
  type = qv_any_layout_type(type);
  bool fits = qv_can_retype(buffer, type);
  if (fits) {
    qv_retype(buffer, mlirBlockAddArgument(body, type, mlirValueGetLocation(buffer)));
    mlirOperationDestroy(qv_definition(buffer));
    QV_PUSH(function->parameters, (qv_parameter){QV_OVERWRITES, true});
    qv_drop_signature_attributes(function->op);
    qv_update_function_type(function->op);
    for (size_t c = 0; c < calls->count; c++)
      calls->items[c] = pass_result_in(calls->items[c], result, type);
  } else {
    mlirOperationSetOperands(exit, (intptr_t)count, returned);
  }
  free(returned);
  return fits;
}

bool qv_prepare_callees(qv_bufferizer *self) {
  bool changed = false;
  qv_op_list *calls = qv_calls_collect(self);
  for (size_t i = self->functions.count; i--;) {
    qv_function_facts *function = &self->functions.items[i];
    if (function->has_tensors || !function->is_structured || function->is_recursive) continue;
    summarize(self, function);
    if (!function->is_internal || !function->returns_fresh) continue;
    for (size_t r = qv_operand_count(qv_last_op(qv_body(function->op))); r--;)
      changed |= return_through_parameter(function, &calls[i], r);
  }
  qv_calls_free(self, calls);
  return changed;
}
