/* The order of the steps that lower StableHLO, and the fold that tidies up after them. */
#include "passes/stablehlo.h"

#include "dialect/ops.h"
#include "support/upstream.h"
#include "transforms/scatter/rewrites.h"
#include "transforms/stablehlo/steps.h"

/* A round that decides a branch or a loop's bound may let the next decide more. */
enum { MAX_ROUNDS = 4 };

bool qv_function_fold(MlirOperation function) {
  if (qv_is_circuit(function)) return true;
  for (int round = 1;; round++) {
    if (!qv_run_upstream(function, "canonicalize,cse")) return false;
    if (round == MAX_ROUNDS || !qv_ranges_fold(function)) return true;
  }
}

static MlirWalkResult collect_scatter(MlirOperation op, void *found) {
  if (strcmp(qv_hlo_name(op), "scatter") == 0) QV_PUSH(*(qv_op_list *)found, op);
  return MlirWalkResultAdvance;
}

/* Inner ops come first, so that no rewrite erases one that is still to come. */
static bool lower_scatters(MlirOperation function) {
  qv_op_list found = {0};
  mlirOperationWalk(function, collect_scatter, &found, MlirWalkPostOrder);
  bool ok = true;
  for (size_t i = 0; ok && i < found.count; i++) ok = qv_scatter_lower(found.items[i]);
  free(found.items);
  return ok;
}

static bool for_each(const qv_op_list *functions, bool (*step)(MlirOperation function)) {
  for (size_t i = 0; i < functions->count; i++)
    if (!step(functions->items[i])) return false;
  return true;
}

static bool keeps_signs_inside(MlirOperation function) { return !qv_signs_cross(function); }

static bool lower(MlirOperation root, bool prunes) {
  qv_op_list functions = {0};
  bool ok = qv_calls_inline(root, prunes, &functions);
  bool is_module = qv_op_is(root, "builtin.module");
  MlirOperation parent = mlirOperationGetParentOperation(root);
  if (ok && !is_module && qv_op_is(parent, "builtin.module") &&
      !for_each(&functions, keeps_signs_inside)) {
    /* A signature cannot change without its callers. */
    ok = lower(parent, false);
  } else if (ok && functions.count) {
    ok = for_each(&functions, lower_scatters);
    for (size_t i = 0; ok && i < (is_module ? 1 : functions.count); i++)
      qv_signs_strip(is_module ? root : functions.items[i]);
    ok = ok && for_each(&functions, qv_ops_lower) && for_each(&functions, qv_function_fold);
  }
  free(functions.items);
  return ok;
}

bool qv_stablehlo_lower(MlirOperation root) {
  return lower(root, qv_op_is(root, "builtin.module"));
}
