/* Gives each op that writes a tensor one that it may write. One-shot bufferization would copy a
 * constant, a shared tensor or an argument just before the write, where that copy stands between
 * the update's producer and its place. */
#include "transforms/bufferize/access.h"

typedef struct use {
  MlirOperation user;
  size_t operand;
} use;

bool qv_inserts_into(MlirOperation op, size_t operand) {
  return operand == 1 && (qv_op_is(op, "tensor.insert") || qv_op_is(op, "tensor.insert_slice"));
}

static bool updates(use by) {
  if (qv_op_has_prefix(by.user, "linalg."))
    return qv_linalg_access(by.user, by.operand) == QV_UPDATES;
  return qv_inserts_into(by.user, by.operand) || qv_is_loop(by.user);
}

static void constant_to_fill(MlirOperation constant) {
  MlirValue tensor = qv_result(constant);
  bool is_single = true;
  for (int64_t i = 0; i < qv_rank(tensor); i++) is_single &= qv_extent(tensor, i) == 1;
  /* A single number folds into its readers. */
  if (is_single || !qv_is_splat(qv_attribute(constant, "value"))) return;
  qv_builder builder = qv_builder_before(constant);
  MlirValue empty = qv_emit(builder, "tensor.empty", mlirValueGetType(tensor), 0, NULL);
  qv_replace_op(constant,
                qv_definition(qv_emit_splat(builder, qv_attribute(constant, "value"), empty)));
}

static MlirOperation clone_before(MlirOperation op, MlirOperation anchor) {
  MlirOperation clone = mlirOperationClone(op);
  mlirBlockInsertOwnedOperationBefore(mlirOperationGetBlock(anchor), anchor, clone);
  return clone;
}

/* An empty tensor is made anew right before each use, and a fill as early as it can be. */
static void separate_uses(MlirOperation source) {
  bool is_empty = qv_op_is(source, "tensor.empty");
  QV_ARRAY(use) uses = {0};
  QV_EACH_USE(each, qv_result(source)) {
    use by = {mlirOpOperandGetOwner(each), mlirOpOperandGetOperandNumber(each)};
    if (is_empty ? !qv_op_is(by.user, "tensor.dim") : updates(by)) QV_PUSH(uses, by);
  }
  for (size_t i = 0; i < uses.count; i++) {
    MlirOperation anchor = uses.items[i].user;
    MlirBlock block = mlirOperationGetBlock(anchor);
    if (!is_empty)
      anchor = mlirBlockEqual(block, mlirOperationGetBlock(source))
                   ? source
                   : mlirBlockGetFirstOperation(block);
    mlirOperationSetOperand(uses.items[i].user, (intptr_t)uses.items[i].operand,
                            qv_result(clone_before(source, anchor)));
  }
  if (qv_is_unused(qv_result(source))) mlirOperationDestroy(source);
  free(uses.items);
}

static bool is_fill(MlirOperation op) {
  return qv_op_is(op, "tensor.splat") ||
         (qv_op_is(op, "linalg.fill") && qv_count_results(op) &&
          qv_op_is(qv_definition(qv_operand(op, 1)), "tensor.empty"));
}

/* A read-only tensor that is updated gets its working copy at once, so that the update, the reads
 * that feed it and both sides of its guard are all on one buffer. */
static void copy_if_updated(MlirOperation op) {
  MlirValue tensor = qv_result(op);
  bool is_updated = false;
  QV_EACH_USE(each, tensor) {
    is_updated |= qv_inserts_into(mlirOpOperandGetOwner(each), mlirOpOperandGetOperandNumber(each));
  }
  if (!is_updated || qv_attribute(op, "writable").ptr) return;
  mlirOperationSetOperand(op, 0, qv_emit_fresh_copy(qv_builder_before(op), qv_operand(op, 0)));
  mlirOperationSetAttributeByName(op, qv_ref("writable"),
                                  mlirUnitAttrGet(mlirOperationGetContext(op)));
}

static bool is_tensor_constant(MlirOperation op) {
  return qv_op_is(op, "arith.constant") && qv_is_tensor(qv_result(op));
}
static bool is_empty_tensor(MlirOperation op) { return qv_op_is(op, "tensor.empty"); }
static bool is_bridge(MlirOperation op) { return qv_op_is(op, "bufferization.to_tensor"); }

void qv_prepare_destinations(MlirOperation function) {
  static const struct {
    bool (*applies)(MlirOperation op);
    void (*apply)(MlirOperation op);
  } rules[] = {{is_tensor_constant, constant_to_fill},
               {is_fill, separate_uses},
               {is_empty_tensor, separate_uses},
               {is_bridge, copy_if_updated}};
  for (size_t r = 0; r < QV_COUNT_OF(rules); r++) {
    qv_op_list ops = qv_collect_ops(function, NULL);
    for (size_t i = 0; i < ops.count; i++)
      if (rules[r].applies(ops.items[i])) rules[r].apply(ops.items[i]);
    free(ops.items);
  }
}
