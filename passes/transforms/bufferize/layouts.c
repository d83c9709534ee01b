/* An internal function starts out taking any layout. Narrowed to what its calls pass, its loops
 * have unit strides, its copies are contiguous, and its reshapes need no copy. */
#include "transforms/bufferize/steps.h"

static MlirValue actual_of(MlirOperation call, size_t operand) {
  MlirValue view = qv_operand(call, operand);
  MlirValue source = qv_strip_casts(view);
  return qv_is_buffer(view) && qv_same_shape(view, source) ? source : view;
}

/* The most exact type that every call's operand can be cast to; null if they are not strided. */
static MlirType common_type(const qv_op_list *calls, size_t operand) {
  MlirType first = mlirValueGetType(actual_of(calls->items[0], operand));
  qv_layout common;
  if (!qv_layout_of(first, &common)) return (MlirType){0};
  bool all_same = true;
  for (size_t c = 1; c < calls->count; c++) {
    MlirType type = mlirValueGetType(actual_of(calls->items[c], operand));
    qv_layout layout;
    if (!qv_layout_of(type, &layout)) return (MlirType){0};
    all_same &= mlirTypeEqual(type, first);
    if (layout.offset != common.offset) common.offset = QV_DYNAMIC;
    for (int64_t i = 0; i < common.rank; i++)
      if (layout.strides[i] != common.strides[i]) common.strides[i] = QV_DYNAMIC;
  }
  return all_same ? first : qv_strided_type(first, &common);
}

void qv_narrow_parameters(const qv_function_facts *function, const qv_op_list *calls) {
  if (!function->is_internal || function->is_recursive || !calls->count) return;
  MlirBlock body = qv_body(function->op);
  for (size_t i = 0; i < function->parameters.count; i++) {
    MlirValue old = mlirBlockGetArgument(body, (intptr_t)i);
    MlirType type =
        function->parameters.items[i].is_isolated ? common_type(calls, i) : (MlirType){0};
    if (!type.ptr || !qv_can_retype(old, type)) continue;
    qv_retype(old, mlirBlockInsertArgument(body, (intptr_t)i, type, mlirValueGetLocation(old)));
    mlirBlockEraseArgument(body, (unsigned)i + 1);
    for (size_t c = 0; c < calls->count; c++) {
      MlirOperation call = calls->items[c];
      MlirValue passed = qv_operand(call, i);
      mlirOperationSetOperand(call, (intptr_t)i,
                              qv_emit_cast(qv_builder_before(call), actual_of(call, i), type));
      if (qv_op_is(qv_definition(passed), "memref.cast") && qv_is_unused(passed))
        mlirOperationDestroy(qv_definition(passed));
    }
  }
  qv_update_function_type(function->op);
}

void qv_strip_needless_casts(MlirOperation function) {
  qv_op_list ops = qv_collect_ops(function, NULL);
  for (size_t i = 0; i < ops.count; i++) {
    MlirOperation op = ops.items[i];
    for (size_t j = 0; qv_op_has_prefix(op, "qv.") && j < qv_operand_count(op); j++)
      mlirOperationSetOperand(op, (intptr_t)j, actual_of(op, j));
  }
  free(ops.items);
}
