#include "transforms/batch/body.h"

bool qv_is_counted_loop(MlirOperation op) {
  return qv_op_is(op, "scf.for") && !qv_attribute(op, "unsignedCmp").ptr &&
         mlirTypeIsAIndex(mlirValueGetType(qv_operand(op, QV_FOR_START)));
}

typedef struct collector {
  MlirBlock block;
  qv_value_list *values;
} collector;

static MlirWalkResult append_operands(MlirOperation op, void *user) {
  collector *self = user;
  for (size_t i = 0; i < qv_operand_count(op); i++)
    if (mlirBlockEqual(qv_block_of(qv_operand(op, i)), self->block))
      QV_PUSH(*self->values, qv_operand(op, i));
  return MlirWalkResultAdvance;
}

void qv_append_used(MlirOperation op, qv_value_list *values) {
  mlirOperationWalk(op, append_operands, &(collector){mlirOperationGetBlock(op), values},
                    MlirWalkPreOrder);
}

qv_op_list qv_list_body(MlirBlock block) {
  qv_op_list ops = {0};
  QV_EACH_OP(op, block) {
    if (mlirOperationGetNextInBlock(op).ptr) QV_PUSH(ops, op);
  }
  return ops;
}

static int compare_places(const void *a, const void *b) {
  MlirOperation first = *(const MlirOperation *)a, second = *(const MlirOperation *)b;
  if (mlirOperationEqual(first, second)) return 0;
  MlirBlock block = mlirOperationGetBlock(first);
  if (!mlirBlockEqual(block, mlirOperationGetBlock(second)))
    return qv_ancestor_in(block, second).ptr ? -1 : 1;
  return mlirOperationIsBeforeInBlock(first, second) ? -1 : 1;
}

void qv_sort_ops(qv_op_list *ops) {
  if (ops->count) qsort(ops->items, ops->count, sizeof *ops->items, compare_places);
}

bool qv_results_are_unused(MlirOperation op) {
  for (size_t i = 0; i < qv_count_results(op); i++)
    if (!qv_is_unused(qv_nth_result(op, i))) return false;
  return true;
}

void qv_erase_unused(const qv_op_list *ops) {
  for (size_t i = ops->count; i-- > 0;)
    if (qv_results_are_unused(ops->items[i])) mlirOperationDestroy(ops->items[i]);
}

MlirOperation qv_only_user(MlirValue value) {
  MlirOpOperand use = qv_only_use(value);
  MlirOperation user = use.ptr ? mlirOpOperandGetOwner(use) : (MlirOperation){0};
  return user.ptr && qv_count_results(user) == 1 ? user : (MlirOperation){0};
}
