/* Brings the calls of circuits into the functions whose loops repeat them. */
#include "dialect/ops.h"
#include "passes/stablehlo.h"
#include "support/inline.h"
#include "transforms/batch/body.h"
#include "transforms/batch/rewrites.h"

/* Inlining can double a function at each level of calls. It stops once it has copied this many ops
 * beyond a few times the functions' own, and where regions would nest deeper than this. */
enum { SPARE_OPS = 1 << 16, COPIES_OF_AN_OP = 8, MAX_NESTING = 64 };

typedef struct size {
  size_t ops, nesting;
} size;

typedef struct flattener {
  qv_callees *callees;
  size_t budget;
  qv_op_list calls;
  qv_map is_visited, is_changed, is_inlined, is_named;
} flattener;

static size_t nesting_of(MlirOperation op) {
  size_t nesting = 0;
  for (; op.ptr && !qv_op_is(op, "func.func"); op = mlirOperationGetParentOperation(op)) nesting++;
  return nesting;
}

static MlirWalkResult measure_op(MlirOperation op, void *user) {
  size *total = user;
  size_t nesting = mlirOperationGetNumRegions(op) ? nesting_of(op) : 0;
  total->ops++;
  if (nesting > total->nesting) total->nesting = nesting;
  return MlirWalkResultAdvance;
}

static size measure(MlirOperation function) {
  size total = {0};
  mlirOperationWalk(function, measure_op, &total, MlirWalkPreOrder);
  return total;
}

static MlirWalkResult collect_call(MlirOperation op, void *user) {
  flattener *self = user;
  qv_callee callee = qv_read_callee(self->callees, op);
  if (callee.runs_circuit && !callee.has_effect && !qv_is_circuit(callee.function) &&
      !mlirBlockGetNextInRegion(qv_body(callee.function)).ptr)
    QV_PUSH(self->calls, op);
  return MlirWalkResultAdvance;
}

static void flatten(flattener *self, MlirOperation function) {
  if (qv_is_circuit(function) || qv_is_marked(&self->is_visited, function)) return;
  qv_mark(&self->is_visited, function);
  self->calls.count = 0;
  mlirOperationWalk(function, collect_call, self, MlirWalkPreOrder);
  for (size_t i = 0; i < self->calls.count && self->budget; i++) {
    MlirOperation call = self->calls.items[i];
    MlirOperation callee = qv_read_callee(self->callees, call).function;
    size copied = measure(callee);
    self->budget -= copied.ops < self->budget ? copied.ops : self->budget;
    if (!self->budget || nesting_of(call) + copied.nesting > MAX_NESTING) continue;
    qv_inline_call(call, callee);
    qv_mark(&self->is_inlined, callee);
    qv_mark(&self->is_changed, function);
  }
}

static MlirWalkResult mark_named(MlirOperation op, void *user) {
  flattener *self = user;
  if (qv_is_circuit(op)) return MlirWalkResultSkip;
  /* The attributes of an unknown op may name a function in a way that this cannot see. */
  if (!mlirOperationGetTypeID(op).ptr && !qv_op_has_prefix(op, "qv.") && !*qv_hlo_name(op))
    qv_map_clear(&self->is_inlined);
  for (intptr_t i = 0; i < mlirOperationGetNumAttributes(op); i++) {
    MlirAttribute name = mlirOperationGetAttribute(op, i).attribute;
    if (!mlirAttributeIsASymbolRef(name)) continue;
    qv_mark(&self->is_named,
            mlirSymbolTableLookup(self->callees->symbols, mlirSymbolRefAttrGetRootReference(name)));
  }
  return MlirWalkResultAdvance;
}

static bool is_left_over(const flattener *self, MlirOperation function) {
  return qv_is_marked(&self->is_inlined, function) && !qv_is_marked(&self->is_named, function) &&
         qv_is_private(function);
}

bool qv_flatten_circuit_callers(qv_callees *callees, MlirOperation module) {
  flattener self = {.callees = callees, .budget = SPARE_OPS};
  qv_op_list functions = {0};
  QV_EACH_OP(op, qv_body(module)) {
    if (!qv_op_is(op, "func.func") || qv_is_circuit(op)) continue;
    QV_PUSH(functions, op);
    self.budget += COPIES_OF_AN_OP * measure(op).ops;
    mlirOperationWalk(op, collect_call, &self, MlirWalkPreOrder);
  }
  /* That walk has listed the callees, each after its own. */
  for (size_t i = 0; i < callees->read.count; i++) flatten(&self, callees->read.items[i].function);
  for (size_t i = 0; i < functions.count; i++) flatten(&self, functions.items[i]);

  if (self.is_inlined.count) mlirOperationWalk(module, mark_named, &self, MlirWalkPreOrder);
  bool ok = true;
  for (size_t i = 0; ok && i < functions.count; i++) {
    if (is_left_over(&self, functions.items[i]))
      mlirSymbolTableErase(callees->symbols, functions.items[i]);
    else if (qv_is_marked(&self.is_changed, functions.items[i]))
      ok = qv_function_fold(functions.items[i]);
  }
  free(functions.items);
  free(self.calls.items);
  qv_map *sets[] = {&self.is_visited, &self.is_changed, &self.is_inlined, &self.is_named};
  for (size_t i = 0; i < QV_COUNT_OF(sets); i++) qv_map_clear(sets[i]);
  return ok;
}
