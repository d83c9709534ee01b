/* Whether a function that came on memrefs treats the buffers that it carries as values, so that a
 * copy may stand for each. It does if each edge hands over a buffer that is not used again, or else
 * if nothing is written that has two names. */
#include "transforms/bufferize/access.h"

typedef struct checker {
  qv_bufferizer *self;
  const qv_function_facts *function;
  bool freed_carried;

  qv_usage_cache usages;
  bool shares;         /* some buffer lives on beside a carried name for it */
  bool shares_outside; /* an argument does */
  bool writes_carried;
  bool writes_outside;
} checker;

/* Whether `root` has a use with that access in or after `outer`, an op of its block. */
static bool is_used_from(checker *run, MlirValue root, MlirOperation outer, unsigned access,
                         MlirOperation edge, size_t operand) {
  qv_value_list views = {0};
  QV_PUSH(views, root);
  bool found = false;
  while (views.count && !found) {
    MlirValue view = views.items[--views.count];
    QV_EACH_USE(use, view) {
      MlirOperation user = mlirOpOperandGetOwner(use);
      size_t number = mlirOpOperandGetOperandNumber(use);
      if (qv_is_view(user) && !number) QV_PUSH(views, qv_result(user));
      if (mlirOperationEqual(user, edge) && number == operand) continue;
      MlirOperation around = qv_ancestor_in(mlirOperationGetBlock(outer), user);
      found |= run->self->fuel-- < 0 || !around.ptr ||
               ((qv_access_of(run->self, user, number) & access) &&
                !mlirOperationIsBeforeInBlock(around, outer));
    }
  }
  free(views.items);
  return found;
}

static bool hands_over(checker *run, MlirOperation edge, size_t operand, MlirValue root) {
  MlirOperation outer = qv_ancestor_in(qv_block_of(root), edge);
  if (mlirOperationEqual(outer, edge)) return !is_used_from(run, root, outer, ~0U, edge, operand);
  /* A branch may hand over a buffer from just outside it, whatever it did with it before. */
  for (size_t i = 0; i < qv_operand_count(edge); i++)
    if (i != operand && qv_same(qv_root_of(qv_operand(edge, i)), root)) return false;
  return qv_op_is(edge, "scf.yield") && qv_is_branch(outer) &&
         mlirOperationEqual(mlirOperationGetParentOperation(edge), outer) &&
         !is_used_from(run, root, mlirOperationGetNextInBlock(outer), ~0U, edge, operand);
}

static bool check_edge(checker *run, MlirOperation edge, size_t operand) {
  MlirValue root = qv_root_of(qv_operand(edge, operand));
  if (!mlirTypeIsAMemRef(mlirValueGetType(qv_operand(edge, operand)))) return false;
  unsigned access = qv_usage_cached(&run->usages, run->self, run->function, root)->access;
  if (access & (QV_OPAQUE | QV_ADDRESSED)) return false;
  bool is_local = qv_is_local(run->self, root);
  if (is_local && hands_over(run, edge, operand, root)) return true;

  run->shares = true;
  MlirOperation source = qv_definition(root);
  if (is_local || qv_op_is(source, "memref.alloca")) {
    MlirOperation outer = qv_ancestor_in(qv_block_of(root), edge);
    return outer.ptr && !is_used_from(run, root, outer, QV_WRITES, edge, operand);
  }
  /* What is not ours must not be one that the loop used to free. */
  if (run->freed_carried) return false;
  if (qv_constant_of(run->self, root).ptr) return true;
  run->shares_outside = true;
  return !source.ptr;
}

static bool is_edge(MlirOperation op) {
  MlirOperation parent = mlirOperationGetParentOperation(op);
  return qv_is_loop(op) || ((qv_op_is(op, "scf.yield") || qv_op_is(op, "scf.condition")) &&
                            (qv_is_loop(parent) || qv_is_branch(parent)));
}

static bool check_op(checker *run, MlirOperation op) {
  for (size_t i = 0; i < qv_operand_count(op); i++) {
    unsigned access = qv_access_of(run->self, op, i);
    if (!access) continue;
    MlirValue root = qv_root_of(qv_operand(op, i));
    bool is_local = qv_is_local(run->self, root);
    if (is_edge(op) ? !check_edge(run, op, i)
                    : (is_local && (access & QV_ADDRESSED)) ||
                          (qv_is_carried(root) && (access & QV_ESCAPES)) ||
                          ((access & QV_YIELDS) && !qv_op_is(op, "func.return")))
      return false;
    if (!(access & QV_WRITES)) continue;
    run->writes_carried |= qv_is_carried(root);
    run->writes_outside |= !is_local && !qv_op_is(qv_definition(root), "memref.alloca") &&
                           !qv_op_is(op, "memref.dealloc");
  }
  return !qv_op_is(op, "arith.select") || !qv_is_buffer(qv_result(op));
}

bool qv_carries_values(qv_bufferizer *self, const qv_function_facts *function, bool freed_carried) {
  checker run = {.self = self, .function = function, .freed_carried = freed_carried};
  qv_op_list ops = qv_collect_ops(function->op, NULL);
  bool ok = true;
  for (size_t i = 0; ok && i < ops.count; i++) ok = check_op(&run, ops.items[i]);
  free(ops.items);
  qv_usage_cache_clear(&run.usages);
  return ok && !(run.shares && run.writes_carried) && !(run.shares_outside && run.writes_outside);
}
