#include "transforms/simplify/conditions.h"

void qv_conditions_begin(qv_conditions *conditions, MlirOperation begin_if) {
  qv_key key = {(uintptr_t)qv_operand(begin_if, 0).ptr, 0, conditions->scope};
  uint32_t scope = qv_map_get(&conditions->scope_by_condition, key);
  if (scope == QV_NONE) {
    QV_PUSH(conditions->parents, conditions->scope);
    scope = (uint32_t)conditions->parents.count;
    qv_map_set(&conditions->scope_by_condition, key, scope);
  }
  conditions->scope = scope;
  QV_PUSH(conditions->begins, begin_if);
}

void qv_conditions_end(qv_conditions *conditions) {
  conditions->scope = conditions->parents.items[conditions->scope - 1];
}

void qv_conditions_finish(qv_conditions *conditions, const qv_angles *angles) {
  /* Backwards, so that an inner pair goes before the one around it. */
  for (size_t i = conditions->begins.count; i-- > 0;) {
    MlirOperation begin = conditions->begins.items[i], next = mlirOperationGetNextInBlock(begin);
    if (qv_ops_classify(angles->ops, next).op_class != QV_OP_END_IF ||
        qv_angles_may_fail(angles, qv_operand(begin, 0)))
      continue;
    mlirOperationDestroy(next);
    mlirOperationDestroy(begin);
  }
  free(conditions->parents.items);
  free(conditions->begins.items);
  qv_map_clear(&conditions->scope_by_condition);
}
