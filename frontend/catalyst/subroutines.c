/* Inlines the calls of a quantum function, within bounds that stop recursion and blow-up. */
#include "steps.h"
#include "support/inline.h"

enum { MAX_DEPTH = 200, MAX_COPIED_OPS = 1 << 22 };

typedef struct pending_call {
  MlirOperation op;
  size_t depth; /* how many calls and regions were around it */
} pending_call;

typedef struct inliner {
  QV_ARRAY(pending_call) calls;
  size_t op_count;
} inliner;

static void note_ops(inliner *self, MlirOperation first, MlirOperation end, size_t depth) {
  for (MlirOperation op = first; op.ptr != end.ptr; op = mlirOperationGetNextInBlock(op)) {
    self->op_count++;
    if (qv_op_is(op, "func.call")) QV_PUSH(self->calls, (pending_call){op, depth});
    for (intptr_t r = 0; r < mlirOperationGetNumRegions(op); r++) {
      MlirBlock block = mlirRegionGetFirstBlock(mlirOperationGetRegion(op, r));
      for (; block.ptr; block = mlirBlockGetNextInRegion(block))
        note_ops(self, mlirBlockGetFirstOperation(block), (MlirOperation){0}, depth + 1);
    }
  }
}

static bool check_straight(MlirOperation function) {
  MlirBlock body = qv_body(function);
  return (body.ptr && !mlirBlockGetNextInRegion(body).ptr &&
          qv_op_is(qv_last_op(body), "func.return")) ||
         qv_fail(function,
                 "'%s' is part of a circuit, so it must be one block that ends in a return",
                 qv_string_named(function, "sym_name"));
}

static bool inline_call(inliner *self, pending_call call, MlirSymbolTable symbols) {
  MlirOperation callee = mlirSymbolTableLookup(
      symbols, mlirFlatSymbolRefAttrGetValue(qv_attribute(call.op, "callee")));
  if (call.depth > MAX_DEPTH)
    return qv_fail(call.op, "this call is recursive, or nested more than %d deep", MAX_DEPTH);
  if (self->op_count > MAX_COPIED_OPS)
    return qv_fail(call.op, "with its calls inlined, the circuit has more than %d ops",
                   MAX_COPIED_OPS);
  if (!check_straight(callee)) return false;

  /* The copies land between this mark and the op after the call. */
  MlirOperation mark =
      qv_build(qv_cursor_before(call.op),
               (qv_op_parts){.name = "qv.mark", .location = mlirOperationGetLocation(call.op)});
  MlirOperation end = mlirOperationGetNextInBlock(call.op);
  qv_inline_call(call.op, callee);
  note_ops(self, mlirOperationGetNextInBlock(mark), end, call.depth + 1);
  mlirOperationDestroy(mark);
  return true;
}

bool qv_catalyst_inline(MlirOperation function, MlirSymbolTable symbols) {
  if (!check_straight(function)) return false;
  inliner self = {0};
  note_ops(&self, mlirBlockGetFirstOperation(qv_body(function)), (MlirOperation){0}, 0);
  self.op_count = 0;
  MlirStringRef own_name = mlirStringAttrGetValue(qv_attribute(function, "sym_name"));
  bool ok = true;
  while (ok && self.calls.count) {
    pending_call call = self.calls.items[--self.calls.count];
    MlirStringRef name = mlirFlatSymbolRefAttrGetValue(qv_attribute(call.op, "callee"));
    ok = mlirStringRefEqual(name, own_name) ? qv_fail(call.op, "a circuit cannot call itself")
                                            : inline_call(&self, call, symbols);
  }
  free(self.calls.items);
  return ok;
}
