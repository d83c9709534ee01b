/* --qv-differentiate: each qv.pullback and qv.derivatives becomes the code that computes it. The
 * loops of circuit calls are batched first, so that a batch's derivative is one batch. */
#include "transforms/transforms.h"

#include "dialect/ops.h"
#include "passes/stablehlo.h"
#include "support/inline.h"
#include "support/upstream.h"
#include "transforms/differentiate/reverse.h"
#include "transforms/differentiate/stacks.h"

/* Bounds that stop recursion and blow-up. */
enum { MAX_CALL_DEPTH = 64, MAX_INLINED_OPS = 1 << 20 };

typedef struct differentiator {
  qv_callees callees;
  qv_map derived;
  qv_op_list circuits;
  size_t inlined_ops;
} differentiator;

static MlirWalkResult note_request(MlirOperation op, void *found) {
  if (!qv_op_is(op, "qv.pullback") && !qv_op_is(op, "qv.derivatives")) return MlirWalkResultAdvance;
  *(MlirOperation *)found = op;
  return MlirWalkResultInterrupt;
}

static MlirOperation first_request(MlirOperation function) {
  MlirOperation found = {0};
  if (!qv_is_circuit(function)) mlirOperationWalk(function, note_request, &found, MlirWalkPreOrder);
  return found;
}

/* The ops after its first variable, among which are all that depend on any. */
static qv_op_range range_of(MlirOperation request) {
  qv_op_range range = {qv_definition(qv_operand(request, 0)), request};
  for (size_t i = 1; i < qv_count_results(request); i++) {
    MlirOperation variable = qv_definition(qv_operand(request, i));
    if (mlirOperationIsBeforeInBlock(variable, range.before)) range.before = variable;
  }
  return range;
}

static bool inline_calls(differentiator *self, MlirOperation root, int depth, bool *out_changed) {
  qv_op_list calls = qv_collect_ops(root, "func.call");
  bool ok = true;
  for (size_t i = 0; ok && i < calls.count; i++) {
    MlirOperation call = calls.items[i], callee = qv_read_callee(&self->callees, call).function;
    if (!callee.ptr || qv_is_circuit(callee) || !qv_body(callee).ptr ||
        mlirBlockGetNextInRegion(qv_body(callee)).ptr)
      continue;
    qv_op_list ops = qv_collect_ops(callee, NULL);
    self->inlined_ops += ops.count;
    free(ops.items);
    ok = (depth < MAX_CALL_DEPTH && self->inlined_ops <= MAX_INLINED_OPS &&
          !qv_ancestor_in(qv_body(callee), call).ptr) ||
         qv_fail(call,
                 "cannot differentiate calls that are recursive, nest more than %d deep or "
                 "inline to more than %d ops",
                 MAX_CALL_DEPTH, MAX_INLINED_OPS);
    if (ok) qv_inline_call(call, callee);
    *out_changed = true;
  }
  free(calls.items);
  return ok;
}

static bool flatten(differentiator *self, MlirOperation request) {
  bool ok = true, changed = true;
  for (int depth = 0; ok && changed; depth++) {
    changed = false;
    qv_op_list ops = qv_range_list(range_of(request));
    for (size_t i = 0; ok && i < ops.count; i++)
      ok = inline_calls(self, ops.items[i], depth, &changed);
    free(ops.items);
  }
  return ok;
}

static bool sweep(qv_reverser *self, MlirOperation request, const MlirValue *cotangents,
                  size_t value_count, MlirValue *out_adjoints) {
  size_t variable_count = qv_count_results(request);
  qv_op_range range = range_of(request);
  /* It ends where the reverse code begins, which for a Jacobian is a loop. */
  range.end = qv_ancestor_in(mlirOperationGetBlock(request), qv_range_open(self->builder).before);
  qv_op_list all = qv_range_list(range), ops = {0};
  for (size_t i = 0; i < variable_count; i++) qv_set_varied(self, qv_operand(request, i), true);
  for (size_t i = 0; i < all.count; i++)
    if (!qv_op_is(all.items[i], "qv.variable") || !qv_is_varied(self, qv_result(all.items[i])))
      QV_PUSH(ops, all.items[i]);
  bool ok = qv_mark_varied(self, &ops);
  for (size_t i = 0; ok && i < value_count; i++)
    qv_accumulate(self, qv_operand(request, variable_count + i), cotangents[i]);
  ok = ok && qv_reverse_ops(self, &ops);
  for (size_t i = 0; ok && i < variable_count; i++)
    out_adjoints[i] = qv_adjoint_or_zeros(self, qv_operand(request, i));
  free(all.items);
  free(ops.items);
  return ok;
}

static bool pull_back(qv_reverser *self, MlirOperation request, MlirValue *out_results) {
  size_t count = (qv_operand_count(request) - qv_count_results(request)) / 2;
  MlirValue *cotangents = qv_allocate(count, sizeof *cotangents);
  for (size_t i = 0; i < count; i++)
    cotangents[i] = qv_operand(request, qv_count_results(request) + count + i);
  bool ok = sweep(self, request, cotangents, count, out_results);
  free(cotangents);
  return ok;
}

/* A sweep for each element of the values, in a loop that --qv-batch takes like any other. */
static bool stack_derivatives(qv_reverser *self, MlirOperation request, MlirValue *out_results) {
  size_t count = qv_count_results(request), value_count = qv_operand_count(request) - count;
  MlirValue *adjoints = qv_allocate(count + value_count, sizeof *adjoints);
  MlirValue *cotangents = adjoints + count;
  qv_builder outer = self->builder;
  self->sweeps = qv_extent(qv_result(request), 0);
  qv_index rows = {.constant = self->sweeps}, row = {0};
  for (size_t i = 0; i < count; i++)
    out_results[i] = qv_stack_create(outer, rows, qv_operand(request, i));
  if (self->sweeps != 1) row.value = qv_open_for(&self->builder, rows, count, out_results);
  int64_t first = 0;
  for (size_t i = 0; i < value_count; i++) {
    MlirValue value = qv_operand(request, count + i);
    cotangents[i] = qv_emit_one_hot(self->builder, value, first, qv_emit_index(self->builder, row));
    first += qv_static_size(value);
  }
  bool ok = sweep(self, request, cotangents, value_count, adjoints);
  for (size_t i = 0; ok && i < count; i++)
    out_results[i] = qv_stack_write(self->builder, out_results[i], row, adjoints[i]);
  if (ok) qv_close(&self->builder, outer, count, out_results);
  free(adjoints);
  return ok;
}

static bool replace_request(differentiator *self, MlirOperation request) {
  qv_reverser reverser = {.callees = &self->callees,
                          .derived = &self->derived,
                          .circuits = &self->circuits,
                          .builder = qv_builder_before(request),
                          .sweeps = 1};
  MlirValue *results = qv_allocate(qv_count_results(request), sizeof *results);
  bool ok = (qv_op_is(request, "qv.pullback") ? pull_back : stack_derivatives)(&reverser, request,
                                                                               results);
  for (size_t i = 0; ok && i < qv_count_results(request); i++)
    mlirValueReplaceAllUsesOfWith(qv_nth_result(request, i), results[i]);
  if (ok) mlirOperationDestroy(request);
  free(results);
  free(reverser.adjoints.items);
  qv_map_clear(&reverser.is_varied);
  qv_map_clear(&reverser.adjoint_index);
  return ok;
}

static void erase_spent_variables(MlirOperation function) {
  qv_op_list variables = qv_collect_ops(function, "qv.variable");
  for (size_t i = 0; i < variables.count; i++) {
    MlirOperation variable = variables.items[i], request = {0};
    QV_EACH_USE(use, qv_result(variable)) note_request(mlirOpOperandGetOwner(use), &request);
    if (request.ptr) continue;
    mlirValueReplaceAllUsesOfWith(qv_result(variable), qv_operand(variable, 0));
    mlirOperationDestroy(variable);
  }
  free(variables.items);
}

/* Inlining may bring in a request that comes first, as the inner one of a second derivative. */
static bool differentiate(differentiator *self, MlirOperation function) {
  for (MlirOperation request; (request = first_request(function)).ptr;) {
    if (!flatten(self, request)) return false;
    if (first_request(function).ptr != request.ptr) continue;
    if (!replace_request(self, request)) return false;
    erase_spent_variables(function);
    qv_prune(&self->callees, function);
  }
  if (!qv_function_fold(function)) return false;
  qv_prune(&self->callees, function);
  return true;
}

static qv_op_list list_requesters(MlirOperation module) {
  qv_op_list functions = {0};
  QV_EACH_OP(op, qv_body(module)) {
    if (qv_op_is(op, "func.func") && first_request(op).ptr) QV_PUSH(functions, op);
  }
  return functions;
}

bool qv_differentiate_run(MlirOperation module) {
  qv_op_list functions = list_requesters(module);
  free(functions.items);
  if (!functions.count) return true;
  if (!qv_stablehlo_lower(module) || !qv_batch_run(module)) return false;
  differentiator self = {.callees = qv_callees_create(module)};
  functions = list_requesters(module);
  bool ok = true;
  for (size_t i = 0; ok && i < functions.count; i++) ok = differentiate(&self, functions.items[i]);
  free(functions.items);
  free(self.circuits.items);
  qv_map_clear(&self.derived);
  qv_callees_destroy(&self.callees);
  return ok && qv_run_upstream(module, "symbol-dce");
}
