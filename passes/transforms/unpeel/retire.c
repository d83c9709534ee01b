/* Removes the ops of a step that a loop has taken over. */
#include "support/effects.h"
#include "transforms/unpeel/match.h"

bool qv_may_repeat(qv_callees *callees, MlirOperation op) {
  return qv_is_pure(op) || (*qv_hlo_name(op) && !qv_has_effect(callees, op));
}

static qv_op_list list_earlier(const qv_matcher *self) {
  qv_op_list ops = {0};
  qv_map is_listed = {0};
  for (size_t i = 0; i < self->pairs.count; i++) {
    MlirOperation op = self->pairs.items[i].earlier;
    if (qv_is_marked(&is_listed, op) ||
        !mlirBlockEqual(mlirOperationGetBlock(op), mlirOperationGetBlock(self->end)))
      continue;
    qv_mark(&is_listed, op);
    QV_PUSH(ops, op);
  }
  qv_map_clear(&is_listed);
  qv_sort_ops(&ops);
  return ops;
}

typedef struct uses {
  size_t going, staying;
} uses;

/* `is_going` holds ops, and also the step's results. */
static uses count_uses(MlirOperation op, const qv_map *is_going) {
  uses found = {0};
  for (size_t r = 0; r < qv_count_results(op); r++) {
    MlirValue value = qv_nth_result(op, r);
    size_t taken = qv_map_get(is_going, qv_key_pointer(value.ptr)) == 1;
    QV_EACH_USE(use, value) {
      if (qv_is_marked(is_going,
                       qv_ancestor_in(mlirOperationGetBlock(op), mlirOpOperandGetOwner(use))))
        found.going++;
      else
        found.staying++;
    }
    found.staying -= taken;
  }
  return found;
}

bool qv_plan_retirement(const qv_matcher *self, const qv_value_list *results, qv_op_list *out_ops) {
  qv_op_list ops = list_earlier(self);
  qv_map is_going = {0}, is_needed = {0};
  for (size_t k = 0; k < results->count; k++)
    qv_map_set(&is_going, qv_key_pointer(results->items[k].ptr), 1);
  for (size_t k = 0; k < self->initial.count; k++)
    qv_mark(&is_needed, qv_definition(self->initial.items[k]));

  bool ok = true;
  for (size_t i = ops.count; ok && i-- > 0;) {
    MlirOperation op = ops.items[i];
    uses found = count_uses(op, &is_going);
    if (found.staying || qv_is_marked(&is_needed, op)) {
      ok = qv_may_repeat(self->callees, op);
      continue;
    }
    qv_mark(&is_going, op);
    /* The others go with their users. */
    if (!found.going || !qv_is_pure(op)) QV_PUSH(*out_ops, op);
  }
  for (size_t k = 0; ok && k < results->count; k++)
    ok = qv_is_marked(&is_going, qv_definition(results->items[k]));
  free(ops.items);
  qv_map_clear(&is_going);
  qv_map_clear(&is_needed);
  return ok;
}

void qv_retire(const qv_op_list *ops) {
  for (size_t i = 0; i < ops->count; i++) qv_erase_with_producers(ops->items[i]);
}
