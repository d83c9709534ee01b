/* Inlines the private functions that an out-parameter does not serve: one that updates an argument
 * would copy all of it, and the caller cannot allocate a result of dynamic extents. */
#include "transforms/bufferize/steps.h"

#include "support/inline.h"

/* A function with more ops is inlined only into its one call, so that the module grows linearly. */
enum { MAX_COPIED_OPS = 256 };

static bool returns_type(const qv_function_facts *function, MlirType type) {
  for (intptr_t i = 0; i < mlirFunctionTypeGetNumResults(function->type); i++)
    if (mlirTypeEqual(mlirFunctionTypeGetResult(function->type, i), type)) return true;
  return false;
}

static bool is_updater(const qv_function_facts *function) {
  for (intptr_t i = 0; i < mlirFunctionTypeGetNumResults(function->type); i++) {
    MlirType type = mlirFunctionTypeGetResult(function->type, i);
    if (mlirTypeIsATensor(type) && !mlirShapedTypeHasStaticShape(type)) return true;
  }
  MlirBlock body = qv_body(function->op);
  for (intptr_t i = 0; i < mlirBlockGetNumArguments(body); i++) {
    MlirValue argument = mlirBlockGetArgument(body, i);
    if (!qv_is_tensor(argument) || !returns_type(function, mlirValueGetType(argument))) continue;
    QV_EACH_USE(use, argument) {
      MlirOperation user = mlirOpOperandGetOwner(use);
      if (qv_inserts_into(user, mlirOpOperandGetOperandNumber(use)) || qv_is_loop(user) ||
          qv_op_is(user, "func.return"))
        return true;
    }
  }
  return false;
}

/* MLIR walks regions by recursion, so inlining may not nest them without bound. */
enum { MAX_DEPTH = 64 };

static size_t depth_of(MlirOperation op) {
  size_t depth = 0;
  while ((op = mlirOperationGetParentOperation(op)).ptr) depth++;
  return depth;
}

static bool is_cheap_to_inline(const qv_function_facts *function, const qv_op_list *calls) {
  qv_op_list ops = qv_collect_ops(function->op, NULL);
  bool is_cheap = calls->count == 1 || (calls->count && ops.count <= MAX_COPIED_OPS);
  for (size_t i = 0; is_cheap && i < ops.count; i++) is_cheap = depth_of(ops.items[i]) <= MAX_DEPTH;
  free(ops.items);
  return is_cheap;
}

bool qv_inline_updaters(qv_bufferizer *self) {
  qv_op_list *calls = qv_calls_collect(self);
  bool changed = false;
  /* Callees first, so that the calls that get copied are those already decided on. */
  for (size_t i = self->functions.count; i--;) {
    const qv_function_facts *function = &self->functions.items[i];
    if (!function->has_tensors || !function->is_internal || function->is_recursive ||
        !is_updater(function) || !is_cheap_to_inline(function, &calls[i]))
      continue;
    for (size_t c = 0; c < calls[i].count; c++) qv_inline_call(calls[i].items[c], function->op);
    mlirOperationDestroy(function->op);
    changed = true;
  }
  qv_calls_free(self, calls);
  return changed;
}
