/* JAX wraps most of jax.numpy in private functions. Inlined, their indices can be followed. */
#include "transforms/stablehlo/steps.h"

#include "dialect/ops.h"
#include "support/inline.h"
#include "support/map.h"

/* A larger function stays a call. Otherwise a tower of functions that each call the next twice
 * would grow exponentially. */
enum { MAX_INLINED_OPS = 2048 };

typedef struct function {
  MlirOperation op;
  qv_op_list calls;
  size_t next_call, size;
  enum { UNSEEN, OPEN, DONE } state;
  bool has_source, is_live;
} function;

typedef struct graph {
  QV_ARRAY(function) functions;
  qv_map by_name; /* from a module and a name */
  QV_ARRAY(uint32_t) stack;
  MlirOperation stray; /* a StableHLO op outside any function */
} graph;

static qv_key key_of(MlirOperation module, const char *name) {
  return (qv_key){.first = (uintptr_t)module.ptr, .second = (uintptr_t)name};
}

static MlirOperation module_of(MlirOperation op) {
  while (op.ptr && !qv_op_is(op, "builtin.module")) op = mlirOperationGetParentOperation(op);
  return op;
}

static uint32_t find(const graph *self, MlirOperation user, MlirAttribute symbol) {
  if (!symbol.ptr || !mlirAttributeIsAFlatSymbolRef(symbol)) return QV_NONE;
  const char *name = mlirFlatSymbolRefAttrGetValue(symbol).data;
  return qv_map_get(&self->by_name, key_of(module_of(user), name));
}

static MlirWalkResult add_function(MlirOperation op, void *user) {
  graph *self = user;
  if (qv_is_source_op(op) && !self->stray.ptr) self->stray = op;
  if (!qv_op_is(op, "func.func")) return MlirWalkResultAdvance;
  if (qv_is_circuit(op)) return MlirWalkResultSkip;
  const char *name = qv_string_of(qv_attribute(op, "sym_name"));
  qv_map_set(&self->by_name, key_of(module_of(op), name), (uint32_t)self->functions.count);
  QV_PUSH(self->functions, (function){.op = op});
  return MlirWalkResultSkip;
}

static MlirWalkResult survey(MlirOperation op, void *user) {
  function *self = user;
  self->size++;
  self->has_source = self->has_source || qv_is_source_op(op);
  if (qv_op_is(op, "func.call")) QV_PUSH(self->calls, op);
  return MlirWalkResultAdvance;
}

/* MLIR does not verify the calls inside unregistered ops. */
static bool fits(MlirOperation call, MlirOperation callee) {
  MlirType type = mlirTypeAttrGetValue(qv_attribute(callee, "function_type"));
  bool ok = mlirFunctionTypeGetNumInputs(type) == mlirOperationGetNumOperands(call) &&
            mlirFunctionTypeGetNumResults(type) == mlirOperationGetNumResults(call);
  for (intptr_t i = 0; ok && i < mlirOperationGetNumOperands(call); i++)
    ok = mlirTypeEqual(mlirFunctionTypeGetInput(type, i),
                       mlirValueGetType(mlirOperationGetOperand(call, i)));
  for (intptr_t i = 0; ok && i < mlirOperationGetNumResults(call); i++)
    ok = mlirTypeEqual(mlirFunctionTypeGetResult(type, i),
                       mlirValueGetType(mlirOperationGetResult(call, i)));
  return ok || qv_fail(call, "the call's types are not those of its callee");
}

static bool can_inline(const function *callee) {
  if (callee->state != DONE || !callee->has_source || !qv_is_private(callee->op) ||
      callee->size > MAX_INLINED_OPS)
    return false;
  MlirBlock body = qv_body(callee->op);
  return !mlirBlockGetNextInRegion(body).ptr && qv_op_is(qv_last_op(body), "func.return");
}

static void open_function(graph *self, uint32_t index) {
  function *opened = &self->functions.items[index];
  opened->state = OPEN;
  mlirOperationWalk(opened->op, survey, opened, MlirWalkPostOrder);
  QV_PUSH(self->stack, index);
}

/* Callees come first, so that each body is copied with its own calls already inlined. */
static bool inline_below(graph *self, uint32_t root) {
  if (self->functions.items[root].state == UNSEEN) open_function(self, root);
  while (self->stack.count) {
    function *caller = &self->functions.items[self->stack.items[self->stack.count - 1]];
    if (caller->next_call == caller->calls.count) {
      if (caller->has_source && !qv_check_order(caller->op)) return false;
      caller->state = DONE;
      self->stack.count--;
      continue;
    }
    MlirOperation call = caller->calls.items[caller->next_call];
    uint32_t index = find(self, call, qv_attribute(call, "callee"));
    const function *callee = index == QV_NONE ? NULL : &self->functions.items[index];
    if (callee && callee->state == UNSEEN) {
      open_function(self, index);
      continue;
    }
    caller->next_call++;
    if (callee && !fits(call, callee->op)) return false;
    if (!callee || !can_inline(callee)) continue;
    qv_inline_call(call, callee->op);
    caller->size += callee->size;
    caller->has_source = true;
  }
  return true;
}

static void mark_live(graph *self, uint32_t index) {
  if (index == QV_NONE || self->functions.items[index].is_live) return;
  self->functions.items[index].is_live = true;
  QV_PUSH(self->stack, index);
}

static MlirWalkResult mark_callees(MlirOperation op, void *user) {
  /* The list of an unregistered op's attributes lacks its properties. */
  mark_live(user, find(user, op, qv_attribute(op, "callee")));
  for (intptr_t i = 0; i < mlirOperationGetNumDiscardableAttributes(op); i++)
    mark_live(user, find(user, op, mlirOperationGetDiscardableAttribute(op, i).attribute));
  if (qv_op_is(op, "func.constant")) mark_live(user, find(user, op, qv_attribute(op, "value")));
  return MlirWalkResultAdvance;
}

static bool is_root(const function *self, MlirOperation root) {
  return qv_op_is(root, "builtin.module") || mlirOperationEqual(self->op, root);
}

static void find_live(graph *self, MlirOperation root, bool prunes) {
  for (uint32_t i = 0; i < self->functions.count; i++) {
    const function *entry = &self->functions.items[i];
    bool may_go = prunes && entry->has_source && qv_is_private(entry->op) &&
                  mlirOperationEqual(module_of(entry->op), root);
    if (is_root(entry, root) && !may_go) mark_live(self, i);
  }
  while (self->stack.count)
    mlirOperationWalk(self->functions.items[self->stack.items[--self->stack.count]].op,
                      mark_callees, self, MlirWalkPreOrder);
}

bool qv_calls_inline(MlirOperation root, bool prunes, qv_op_list *out_functions) {
  graph self = {0};
  MlirOperation module = module_of(root);
  mlirOperationWalk(module.ptr ? module : root, add_function, &self, MlirWalkPreOrder);
  bool ok = !self.stray.ptr || qv_reject(self.stray, "must be inside a function");
  bool has_source = false;
  for (uint32_t i = 0; ok && i < self.functions.count; i++)
    if (is_root(&self.functions.items[i], root)) ok = inline_below(&self, i);
  for (size_t i = 0; i < self.functions.count; i++)
    has_source = has_source || self.functions.items[i].has_source;
  if (ok && has_source) find_live(&self, root, prunes);
  for (size_t i = 0; i < self.functions.count; i++) {
    const function *entry = &self.functions.items[i];
    if (ok && entry->has_source && entry->is_live) QV_PUSH(*out_functions, entry->op);
    if (ok && entry->has_source && !entry->is_live && prunes) mlirOperationDestroy(entry->op);
    free(entry->calls.items);
  }
  free(self.functions.items);
  free(self.stack.items);
  qv_map_clear(&self.by_name);
  return ok;
}
