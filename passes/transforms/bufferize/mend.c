/* Mends a function that came on memrefs, such as the loop that copies its whole result twice in
 * each step. The work is a trial: it is kept only if the function then writes less. */
#include "transforms/bufferize/access.h"

#include "support/upstream.h"

/* A guess. */
enum { STEPS_OF_A_LOOP = 16 };

typedef struct cost {
  double elements; /* that copies and fills write */
  bool carries_buffers;
} cost;

static cost cost_of(const qv_bufferizer *self, MlirOperation function) {
  qv_op_list ops = qv_collect_ops(function, NULL);
  cost total = {0};
  for (size_t i = 0; i < ops.count; i++) {
    MlirOperation op = ops.items[i];
    size_t last = qv_operand_count(op) - 1;
    for (size_t j = 0; !qv_op_is(op, "func.return") && j < qv_operand_count(op); j++)
      total.carries_buffers |= (qv_access_of(self, op, j) & QV_YIELDS) != 0;
    if (!qv_op_is(op, "memref.copy") && !qv_op_is(op, "bufferization.clone") &&
        !(qv_op_has_prefix(op, "linalg.") && qv_operand_count(op) &&
          qv_access_of(self, op, last) == QV_OVERWRITES))
      continue;
    double elements = qv_guess_elements(qv_operand(op, last));
    /* A copy also reads. */
    if (!qv_op_has_prefix(op, "linalg.")) elements *= 2;
    for (; !mlirOperationEqual(op, function); op = mlirOperationGetParentOperation(op))
      if (qv_is_loop(op)) elements *= STEPS_OF_A_LOOP;
    total.elements += elements;
  }
  free(ops.items);
  return total;
}

static bool try_to_mend(qv_bufferizer *self, const qv_function_facts *function, cost before) {
  if (!qv_strip_ownership(self, function)) return false;
  qv_settle_carried(function->op);
  qv_splats_to_fills(self, function->op);
  qv_coalesce(self, function);
  for (int round = 1;; round++) {
    if (!qv_run_upstream(function->op, "canonicalize,cse")) return false;
    if (round == QV_MAX_ROUNDS || !qv_coalesce(self, function)) break;
  }
  cost after = cost_of(self, function->op);
  if (after.carries_buffers || after.elements >= before.elements) return false;
  qv_place_buffers(self, function);
  return true;
}

bool qv_mend(qv_bufferizer *self, const qv_function_facts *function) {
  cost before = cost_of(self, function->op);
  if (before.elements == 0) return false;
  MlirOperation original = mlirOperationClone(function->op);
  bool is_mended = try_to_mend(self, function, before);
  if (!is_mended)
    mlirRegionTakeBody(mlirOperationGetRegion(function->op, 0),
                       mlirOperationGetRegion(original, 0));
  mlirOperationDestroy(original);
  return is_mended;
}
