/* Follows a buffer through its views, loops, branches and calls. */
#include "codegen/steps.h"

#include "support/effects.h"

typedef struct walk {
  const qv_codegen *codegen;
  bool enters_calls;
  QV_ARRAY(MlirValue) pending;
  qv_map seen;
} walk;

static void reach(walk *self, MlirValue value) {
  qv_key key = qv_key_pointer(value.ptr);
  if (!qv_codegen_is_array(value) || qv_map_get(&self->seen, key) != QV_NONE) return;
  qv_map_set(&self->seen, key, 0);
  QV_PUSH(self->pending, value);
}

static void reach_arguments(walk *self, MlirBlock block) {
  for (intptr_t i = 0; block.ptr && i < mlirBlockGetNumArguments(block); i++)
    reach(self, mlirBlockGetArgument(block, i));
}

static void reach_all_of(walk *self, MlirOperation op) {
  for (intptr_t i = 0; i < mlirOperationGetNumResults(op); i++)
    reach(self, mlirOperationGetResult(op, i));
  for (intptr_t i = 0; i < mlirOperationGetNumRegions(op); i++)
    reach_arguments(self, mlirRegionGetFirstBlock(mlirOperationGetRegion(op, i)));
  for (intptr_t i = 0; i < mlirOperationGetNumSuccessors(op); i++)
    reach_arguments(self, mlirOperationGetSuccessor(op, i));
}

static void reach_carried(walk *self, MlirOperation loop, intptr_t index) {
  reach(self, mlirOperationGetResult(loop, index));
  reach(self, mlirBlockGetArgument(qv_body(loop), index + 1));
}

static bool is_terminator(MlirOperation op) { return !mlirOperationGetNextInBlock(op).ptr; }

static void follow(walk *self, MlirOperation op, intptr_t operand) {
  enum { BOUNDS_OF_A_LOOP = 3 };
  MlirOperation parent = mlirOperationGetParentOperation(op);
  if (qv_op_is(op, "scf.for")) {
    reach_carried(self, op, operand - BOUNDS_OF_A_LOOP);
  } else if (qv_op_is(op, "scf.yield") && qv_op_is(parent, "scf.for")) {
    reach_carried(self, parent, operand);
  } else if (qv_op_is(op, "scf.yield") && qv_op_is(parent, "scf.if")) {
    reach(self, mlirOperationGetResult(parent, operand));
  } else {
    reach_all_of(self, op);
    if (is_terminator(op) && !qv_op_is(parent, "func.func")) reach_all_of(self, parent);
    if (self->enters_calls && qv_op_is(op, "func.call"))
      reach(self,
            mlirBlockGetArgument(qv_body(qv_codegen_symbol(self->codegen, op, "callee")), operand));
  }
}

static bool any_use(walk self, MlirValue array,
                    bool (*test)(const qv_codegen *codegen, MlirOperation op, size_t operand)) {
  bool found = false;
  reach(&self, array);
  while (self.pending.count && !found) {
    MlirValue value = self.pending.items[--self.pending.count];
    for (MlirOpOperand use = mlirValueGetFirstUse(value); use.ptr && !found;
         use = mlirOpOperandGetNextUse(use)) {
      MlirOperation op = mlirOpOperandGetOwner(use);
      found = test(self.codegen, op, mlirOpOperandGetOperandNumber(use));
      follow(&self, op, mlirOpOperandGetOperandNumber(use));
    }
  }
  free(self.pending.items);
  qv_map_clear(&self.seen);
  return found;
}

static bool writes(const qv_codegen *self, MlirOperation op, size_t operand) {
  if (qv_op_is(op, "memref.copy")) return operand == 1;
  if (qv_op_has_prefix(op, "linalg.")) return operand >= qv_linalg_input_count(op);
  if (qv_op_is(op, "qv.batch")) {
    qv_key inputs = qv_key_pointer(qv_attribute(op, "callee").ptr);
    inputs.tag = QV_INPUT_COUNT_TAG;
    return operand >= qv_map_get(&self->circuit_of_callee, inputs);
  }
  /* Nothing else that passes the check writes to memory. */
  return qv_op_is(op, "memref.store") || qv_op_is(op, "affine.store") ||
         qv_op_is(op, "qv.tape_run");
}

bool qv_codegen_is_written(const qv_codegen *self, MlirValue array) {
  return any_use((walk){.codegen = self, .enters_calls = true}, array, writes);
}

static bool leaves(const qv_codegen *self, MlirOperation op, size_t operand) {
  (void)self;
  (void)operand;
  return is_terminator(op);
}

bool qv_codegen_outlives_block(const qv_codegen *self, MlirValue array) {
  return any_use((walk){.codegen = self}, array, leaves);
}
