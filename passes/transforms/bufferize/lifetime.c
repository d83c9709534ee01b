/* Decides where each buffer lives: small ones on the stack, the others on the heap, allocated
 * outside the loops that allow it, and freed after their last use. */
#include "transforms/bufferize/access.h"

enum { MAX_STACK_BUFFER = 1024, MAX_STACK_FRAME = 32 * 1024, STACK_SLOT = 16 };

/* Each call lends its own, so they could double at each level of calls. */
enum { MAX_BORROWED = 16 };

/* In bytes; above MAX_STACK_BUFFER, also where it is not known. */
static int64_t small_size(MlirType type) {
  int64_t size = qv_element_bytes(mlirShapedTypeGetElementType(type));
  if (!size) return INT64_MAX;
  for (int64_t i = 0; i < mlirShapedTypeGetRank(type); i++) {
    int64_t extent = mlirShapedTypeGetDimSize(type, i);
    if (extent < 0 || extent > MAX_STACK_BUFFER || size > MAX_STACK_BUFFER) return INT64_MAX;
    size *= extent;
  }
  return qv_is_identity(type) ? size : INT64_MAX;
}

/* The outermost op around the allocation that it can stand before: among loops only, or else among
 * all. It stays in a parallel loop, and in a branch that guards a dynamic extent. */
static MlirOperation outermost(MlirOperation alloc, bool loops_only) {
  MlirOperation found = alloc;
  for (MlirOperation op = mlirOperationGetParentOperation(alloc);;
       op = mlirOperationGetParentOperation(op)) {
    if (!qv_is_loop(op) && (!qv_is_branch(op) || qv_operand_count(alloc))) return found;
    for (size_t i = 0; i < qv_operand_count(alloc); i++)
      if (qv_is_inside(qv_operand(alloc, i), op)) return found;
    if (qv_is_loop(op) || !loops_only) found = op;
  }
}

static void hoist(MlirOperation op) {
  MlirOperation top = outermost(op, true);
  if (!mlirOperationEqual(top, op)) mlirOperationMoveBefore(op, top);
}

static void place(qv_bufferizer *self, const qv_function_facts *function, MlirOperation alloc,
                  int64_t *frame) {
  qv_usage usage = qv_usage_of(self, function, qv_result(alloc));
  if (!usage.is_owned || (usage.access & QV_YIELDS)) return;
  MlirType type = mlirValueGetType(qv_result(alloc));
  int64_t size = small_size(type);
  MlirOperation top = outermost(alloc, false);
  if (size <= MAX_STACK_BUFFER && *frame + size + STACK_SLOT <= MAX_STACK_FRAME &&
      mlirOperationEqual(mlirOperationGetParentOperation(top), function->op)) {
    *frame += size + STACK_SLOT;
    qv_builder builder = {qv_cursor_before(top), mlirOperationGetLocation(alloc)};
    qv_replace_op(alloc, qv_definition(qv_emit_alloc(builder, "memref.alloca", type, 0, NULL)));
    return;
  }
  for (size_t i = 0; i < qv_operand_count(alloc); i++) {
    MlirOperation extent = qv_definition(qv_operand(alloc, i));
    if (qv_op_is(extent, "memref.dim") || qv_op_is(extent, "qv.columns")) hoist(extent);
  }
  hoist(alloc);
}

static void release(qv_bufferizer *self, const qv_function_facts *function, MlirValue value) {
  if (!qv_is_buffer(value) || qv_is_view(qv_definition(value))) return;
  qv_usage usage = qv_usage_of(self, function, value);
  if (!usage.is_owned || (usage.access & QV_YIELDS)) return;
  MlirOperation last = usage.last.ptr ? usage.last : qv_definition(value);
  MlirOperation next =
      last.ptr ? mlirOperationGetNextInBlock(last) : mlirBlockGetFirstOperation(qv_block_of(value));
  qv_emit_dealloc((qv_builder){qv_cursor_before(next), mlirValueGetLocation(value)}, value);
}

void qv_place_buffers(qv_bufferizer *self, const qv_function_facts *function) {
  qv_op_list ops = qv_collect_ops(function->op, "memref.alloc");
  /* Recursion would multiply any frame. */
  int64_t frame = function->is_recursive ? MAX_STACK_FRAME : 0;
  for (size_t i = 0; i < ops.count; i++) place(self, function, ops.items[i], &frame);
  free(ops.items);

  ops = qv_collect_ops(function->op, NULL);
  for (size_t i = 0; i < ops.count; i++) {
    MlirOperation op = ops.items[i];
    for (size_t r = 0; r < qv_count_results(op); r++) release(self, function, qv_nth_result(op, r));
    for (intptr_t r = 0; qv_is_loop(op) && r < mlirOperationGetNumRegions(op); r++)
      for (intptr_t a = 0; a < mlirBlockGetNumArguments(qv_nth_body(op, r)); a++)
        release(self, function, mlirBlockGetArgument(qv_nth_body(op, r), a));
  }
  free(ops.items);
}

/* Null unless the buffer's own block frees it. */
static MlirOperation deallocation_of(MlirValue buffer) {
  QV_EACH_USE(use, buffer) {
    MlirOperation user = mlirOpOperandGetOwner(use);
    if (qv_op_is(user, "memref.dealloc") &&
        mlirBlockEqual(mlirOperationGetBlock(user), qv_block_of(buffer)))
      return user;
  }
  return (MlirOperation){0};
}

static void lend(MlirOperation call, MlirOperation alloc) {
  MlirOperation lent = mlirOperationClone(alloc);
  mlirBlockInsertOwnedOperationBefore(mlirOperationGetBlock(call), call, lent);
  qv_value_list operands = {0};
  for (size_t i = 0; i < qv_operand_count(call); i++) QV_PUSH(operands, qv_operand(call, i));
  QV_PUSH(operands, qv_result(lent));
  mlirOperationSetOperands(call, (intptr_t)operands.count, operands.items);
  qv_drop_signature_attributes(call);
  free(operands.items);
}

void qv_borrow_temporaries(qv_function_facts *function, const qv_op_list *calls) {
  MlirBlock body = qv_body(function->op);
  qv_op_list allocs = qv_collect_ops(function->op, "memref.alloc");
  for (size_t i = 0, borrowed = 0; i < allocs.count && borrowed < MAX_BORROWED; i++) {
    MlirOperation alloc = allocs.items[i];
    MlirValue buffer = qv_result(alloc);
    MlirOperation dealloc = deallocation_of(buffer);
    if (!dealloc.ptr || qv_operand_count(alloc) || !mlirBlockEqual(qv_block_of(buffer), body))
      continue;
    for (size_t c = 0; c < calls->count; c++) lend(calls->items[c], alloc);
    mlirOperationDestroy(dealloc);
    mlirValueReplaceAllUsesOfWith(
        buffer, mlirBlockAddArgument(body, mlirValueGetType(buffer), mlirValueGetLocation(buffer)));
    mlirOperationDestroy(alloc);
    QV_PUSH(function->parameters, (qv_parameter){QV_UPDATES, true});
    qv_drop_signature_attributes(function->op);
    qv_update_function_type(function->op);
    borrowed++;
  }
  free(allocs.items);
}
