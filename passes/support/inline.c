#include "support/inline.h"

#include "support/graph.h"

/* The C API clones only whole ops, so the copies come out of a clone of their owner. */
void qv_copy_region(qv_cursor cursor, MlirOperation owner, intptr_t region,
                    const MlirValue *arguments, MlirValue *out_yielded) {
  MlirOperation clone = mlirOperationClone(owner);
  MlirBlock body = qv_nth_body(clone, region);
  for (intptr_t i = 0; i < mlirBlockGetNumArguments(body); i++)
    mlirValueReplaceAllUsesOfWith(mlirBlockGetArgument(body, i), arguments[i]);
  MlirOperation op = mlirBlockGetFirstOperation(body);
  for (MlirOperation next; (next = mlirOperationGetNextInBlock(op)).ptr; op = next) {
    mlirOperationRemoveFromParent(op);
    mlirBlockInsertOwnedOperationBefore(cursor.block, cursor.before, op);
  }
  for (size_t i = 0; i < qv_operand_count(op); i++) out_yielded[i] = qv_operand(op, i);
  mlirOperationDestroy(clone);
}

void qv_copy_body(qv_cursor cursor, MlirOperation owner, const MlirValue *arguments,
                  MlirValue *out_yielded) {
  qv_copy_region(cursor, owner, 0, arguments, out_yielded);
}

void qv_inline_call(MlirOperation call, MlirOperation callee) {
  size_t argument_count = qv_operand_count(call);
  size_t result_count = (size_t)mlirOperationGetNumResults(call);
  MlirValue *arguments = qv_allocate(argument_count + result_count, sizeof *arguments);
  MlirValue *results = arguments + argument_count;
  for (size_t i = 0; i < argument_count; i++) arguments[i] = qv_operand(call, i);
  qv_copy_body(qv_cursor_before(call), callee, arguments, results);
  for (size_t i = 0; i < result_count; i++)
    mlirValueReplaceAllUsesOfWith(mlirOperationGetResult(call, (intptr_t)i), results[i]);
  mlirOperationDestroy(call);
  free(arguments);
}
