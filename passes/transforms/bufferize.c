/* --qv-bufferize: tensors become buffers that are written in place. Upstream's one-shot
 * bufferization converts the functions' bodies. The steps before it see to their boundaries, and
 * the steps after it remove the copies, fills and allocations that it leaves. */
#include "transforms/transforms.h"

#include "passes/stablehlo.h"
#include "support/upstream.h"
#include "transforms/bufferize/steps.h"

static bool came_on_tensors(const qv_function_facts *function) {
  return function->has_tensors && function->is_structured;
}

/* Upstream's passes see only the functions that came on tensors: not a circuit's million ops, and
 * nothing that is to stay as it is. */
static bool run_upstream(const qv_bufferizer *self, const char *pipeline) {
  qv_op_list hidden = {0};
  QV_ARRAY(MlirRegion) bodies = {0};
  bool has_work = false;
  QV_EACH_FUNCTION(function, self) {
    has_work |= came_on_tensors(function);
    if (!came_on_tensors(function)) QV_PUSH(hidden, function->op);
  }
  QV_EACH_OP(op, qv_body(self->module)) if (qv_op_is(op, "builtin.module")) QV_PUSH(hidden, op);
  for (size_t i = 0; i < hidden.count; i++) {
    QV_PUSH(bodies, mlirRegionCreate());
    MlirRegion region = mlirOperationGetRegion(hidden.items[i], 0);
    mlirRegionTakeBody(bodies.items[i], region);
    if (qv_op_is(hidden.items[i], "builtin.module"))
      mlirRegionAppendOwnedBlock(region, mlirBlockCreate(0, NULL, NULL));
  }
  bool ok = !has_work || qv_run_upstream(self->module, pipeline);
  for (size_t i = 0; i < hidden.count; i++) {
    mlirRegionTakeBody(mlirOperationGetRegion(hidden.items[i], 0), bodies.items[i]);
    mlirRegionDestroy(bodies.items[i]);
  }
  free(bodies.items);
  free(hidden.items);
  return ok;
}

static bool check_converted(MlirOperation op) {
  if (qv_op_has_prefix(op, "bufferization.") && !qv_op_is(op, "bufferization.clone"))
    return qv_fail(op, "cannot bufferize this: '%s' is left over", qv_op_name(op));
  for (size_t i = 0; i < qv_count_results(op); i++) {
    MlirType type = mlirValueGetType(qv_nth_result(op, i));
    bool is_carrier = mlirOperationGetNumRegions(op) || qv_op_is(op, "arith.select");
    if (is_carrier && mlirTypeIsAUnrankedMemRef(type))
      return qv_fail(op, "cannot bufferize '%s' on a tensor of unknown rank", qv_op_name(op));
    if (mlirOperationGetNumRegions(op) && mlirTypeIsAMemRef(type) && !qv_is_loop(op) &&
        !qv_is_branch(op))
      return qv_fail(op, "cannot bufferize the results of '%s'", qv_op_name(op));
  }
  return true;
}

static bool convert(qv_bufferizer *self) {
  QV_EACH_FUNCTION(function, self) {
    if (function->has_tensors && !qv_convert_boundary(self, function)) return false;
  }
  if (!run_upstream(self, "convert-elementwise-to-linalg")) return false;
  QV_EACH_FUNCTION(function, self) {
    if (came_on_tensors(function)) qv_prepare_destinations(function->op);
  }
  /* Without its analysis, which is worse than cubic on a chain of updates: coalescing does that
   * work. */
  bool ok =
      run_upstream(self, "one-shot-bufferize{copy-before-write allow-return-allocs-from-loops},"
                         "lower-affine,canonicalize,cse");
  /* It has made globals. */
  mlirSymbolTableDestroy(self->symbols);
  self->symbols = mlirSymbolTableCreate(self->module);
  QV_EACH_FUNCTION(function, self) {
    if (!came_on_tensors(function)) continue;
    qv_op_list ops = qv_collect_ops(function->op, NULL);
    for (size_t i = 0; ok && i < ops.count; i++) ok = check_converted(ops.items[i]);
    free(ops.items);
  }
  return ok;
}

/* Whether a loop repeats each function, and only functions that are yet to be placed call it. */
static bool *find_borrowers(const qv_bufferizer *self, const qv_op_list *calls) {
  bool *borrows = qv_allocate(self->functions.count + 1, sizeof *borrows);
  for (size_t i = 0; i < self->functions.count; i++) {
    bool can = self->functions.items[i].is_internal && !self->functions.items[i].is_recursive;
    bool is_repeated = false;
    for (size_t c = 0; can && c < calls[i].count; c++) {
      MlirOperation around = calls[i].items[c];
      for (; !qv_op_is(around, "func.func"); around = mlirOperationGetParentOperation(around))
        is_repeated |= qv_is_loop(around);
      const qv_function_facts *caller = qv_function_of(self, around);
      can = caller && came_on_tensors(caller);
      is_repeated |= can && borrows[caller - self->functions.items];
    }
    borrows[i] = can && is_repeated;
  }
  return borrows;
}

/* Callees go first, so that what they borrow leaves their callers' loops too. */
static void place_buffers(qv_bufferizer *self) {
  qv_op_list *calls = qv_calls_collect(self);
  bool *borrows = find_borrowers(self, calls);
  for (size_t i = self->functions.count; i--;) {
    qv_function_facts *function = &self->functions.items[i];
    if (!came_on_tensors(function)) continue;
    qv_reuse_inputs(self, function);
    qv_place_buffers(self, function);
    if (borrows[i]) qv_borrow_temporaries(function, &calls[i]);
  }
  free(borrows);
  qv_calls_free(self, calls);
}

/* Callers go first, so that a function is improved for the layouts that it is really given. */
static bool improve(qv_bufferizer *self, bool *out_may_improve) {
  bool changed = qv_prepare_callees(self);
  qv_op_list *calls = qv_allocate(self->functions.count + 1, sizeof *calls);
  bool has_calls = false;
  QV_EACH_FUNCTION(function, self) {
    if (!function->is_structured) continue;
    const qv_op_list *own_calls = &calls[function - self->functions.items];
    has_calls |= own_calls->count > 0;
    qv_narrow_parameters(function, own_calls);
    if (function->has_tensors) {
      qv_settle_carried(function->op);
      qv_splats_to_fills(self, function->op);
      qv_coalesce(self, function);
      qv_strip_needless_casts(function->op);
    }
    changed |= function->has_tensors || qv_mend(self, function);
    qv_calls_add(self, function, calls);
  }
  qv_calls_free(self, calls);

  bool has_work = true;
  for (int round = 1; has_work; round++) {
    if (!run_upstream(self, "canonicalize,cse")) return false;
    has_work = false;
    QV_EACH_FUNCTION(function, self) {
      if (came_on_tensors(function) && round < QV_MAX_ROUNDS)
        has_work |= qv_coalesce(self, function);
    }
  }
  place_buffers(self);
  if (changed) qv_drop_unused_constants(self->module);
  /* A callee that now does less lets its callers do less. */
  *out_may_improve = changed && has_calls;
  return true;
}

static bool survey_again(qv_bufferizer *self) {
  qv_functions_clear(self);
  return qv_functions_survey(self);
}

/* Recurses as deep as modules nest, which the parser bounds. */
static bool bufferize_module(MlirOperation module) {
  QV_EACH_OP(op, qv_body(module)) {
    if (qv_op_is(op, "builtin.module") && !bufferize_module(op)) return false;
  }
  qv_bufferizer self = {.module = module};
  bool ok = qv_functions_survey(&self);
  if (ok && qv_inline_updaters(&self)) ok = survey_again(&self);
  bool may_improve = false;
  ok = ok && convert(&self) && improve(&self, &may_improve);
  for (int round = 1; ok && may_improve && round < QV_MAX_ROUNDS; round++)
    ok = survey_again(&self) && improve(&self, &may_improve);
  qv_functions_clear(&self);
  return ok;
}

bool qv_bufferize_run(MlirOperation module) {
  return qv_stablehlo_lower(module) && bufferize_module(module);
}
