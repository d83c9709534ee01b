/* --qv-bufferize: tensors become buffers that are written in place. Upstream's one-shot
 * bufferization converts the functions' bodies. The steps before it see to their boundaries, and
 * the steps after it remove the copies, fills and allocations that it leaves. */
#include "transforms/transforms.h"

#include "passes/stablehlo.h"
#include "support/upstream.h"
#include "transforms/bufferize/steps.h"

enum { FUEL_PER_OP = 512, BASE_FUEL = 1 << 21, MAX_ROUNDS = 8 };

static bool is_worked_on(const qv_function_facts *function) {
  return function->has_tensors && qv_body(function->op).ptr;
}

/* An op that reads any layout needs no cast to one. */
static void strip_casts(MlirOperation function) {
  qv_op_list ops = qv_collect_ops(function, NULL);
  for (size_t i = 0; i < ops.count; i++) {
    MlirOperation op = ops.items[i];
    for (size_t j = 0; qv_op_has_prefix(op, "qv.") && j < qv_operand_count(op); j++) {
      MlirValue view = qv_operand(op, j);
      MlirValue source = qv_strip_casts(view);
      if (!qv_same(view, source) && mlirTypeEqual(qv_identity_type(mlirValueGetType(view)),
                                                  qv_identity_type(mlirValueGetType(source))))
        mlirOperationSetOperand(op, (intptr_t)j, source);
    }
  }
  free(ops.items);
}

static void improve(qv_bufferizer *self, const qv_function_facts *function) {
  qv_settle_carried(function->op);
  for (int round = 0; round < MAX_ROUNDS; round++)
    if (!qv_coalesce(self, function)) break;
  strip_casts(function->op);
}

static bool bufferize(qv_bufferizer *self, MlirOperation module) {
  qv_function_facts *begin = self->functions.items;
  size_t count = self->functions.count;
  for (size_t i = 0; i < count; i++)
    if (begin[i].has_tensors && !qv_convert_boundary(self, &begin[i])) return false;
  if (!qv_run_upstream(module, "convert-elementwise-to-linalg,"
                               "one-shot-bufferize{allow-return-allocs-from-loops},"
                               "lower-affine,canonicalize,cse"))
    return false;
  for (size_t i = 0; i < count; i++)
    if (is_worked_on(&begin[i])) improve(self, &begin[i]);
  if (!qv_run_upstream(module, "canonicalize,cse")) return false;
  for (size_t i = 0; i < count; i++)
    if (is_worked_on(&begin[i])) qv_place_buffers(self, &begin[i]);
  return true;
}

bool qv_bufferize_run(MlirOperation module) {
  qv_bufferizer self = {0};
  bool ok = qv_stablehlo_lower(module) && qv_functions_survey(&self, module);
  self.fuel = BASE_FUEL + (self.fuel * FUEL_PER_OP);

  /* Upstream's passes see no body that they need not, such as a circuit of a million ops. */
  MlirRegion *hidden = qv_allocate(self.functions.count + 1, sizeof *hidden);
  for (size_t i = 0; i < self.functions.count; i++) {
    if (self.functions.items[i].has_tensors) continue;
    hidden[i] = mlirRegionCreate();
    mlirRegionTakeBody(hidden[i], mlirOperationGetRegion(self.functions.items[i].op, 0));
  }
  ok = ok && bufferize(&self, module);
  for (size_t i = 0; i < self.functions.count; i++) {
    if (!hidden[i].ptr) continue;
    mlirRegionTakeBody(mlirOperationGetRegion(self.functions.items[i].op, 0), hidden[i]);
    mlirRegionDestroy(hidden[i]);
  }
  free(hidden);
  free(self.functions.items);
  qv_map_clear(&self.function_of_name);
  return ok;
}
