#include "transforms/batch/callees.h"

#include "dialect/ops.h"
#include "support/effects.h"

/* A function further down a chain of calls counts as having an effect. */
enum { MAX_CALL_DEPTH = 64 };

#define BEING_READ (QV_NONE - 1)

qv_callees qv_callees_create(MlirOperation module) {
  return (qv_callees){.symbols = mlirSymbolTableCreate(module)};
}

void qv_callees_destroy(qv_callees *callees) {
  mlirSymbolTableDestroy(callees->symbols);
  free(callees->read.items);
  qv_map_clear(&callees->index_by_function);
}

static bool is_pure_hlo(MlirOperation op) {
  static const char *const effects[] = {"after_all",      "all_",   "collective_", "create_token",
                                        "custom_call",    "infeed", "outfeed",     "recv",
                                        "reduce_scatter", "rng",    "send",        "trace"};
  const char *name = qv_hlo_name(op);
  for (size_t i = 0; i < QV_COUNT_OF(effects); i++)
    if (strncmp(name, effects[i], strlen(effects[i])) == 0) return false;
  return *name;
}

/* These do only what the ops in their regions do. */
static bool only_directs(MlirOperation op) {
  return qv_op_has_prefix(op, "scf.") || qv_op_is(op, "func.func") || qv_op_is(op, "func.return") ||
         (qv_op_is(op, "linalg.generic") && mlirOperationGetNumResults(op));
}

static bool is_pure_itself(MlirOperation op) {
  return only_directs(op) || is_pure_hlo(op) || qv_op_is(op, "qv.columns") ||
         qv_op_is(op, "builtin.unrealized_conversion_cast") || qv_op_is(op, "ub.poison") ||
         qv_is_pure(op);
}

typedef struct reader {
  qv_callees *callees;
  qv_callee found;
} reader;

static MlirWalkResult read_op(MlirOperation op, void *user) {
  reader *self = user;
  qv_callee callee = qv_read_callee(self->callees, op);
  self->found.runs_circuit |= callee.runs_circuit;
  self->found.has_shots |= callee.has_shots;
  bool fills_buffers = qv_op_is(op, "qv.batch") && !mlirOperationGetNumResults(op);
  self->found.has_effect =
      callee.function.ptr ? callee.has_effect || fills_buffers : !is_pure_itself(op);
  return self->found.has_effect ? MlirWalkResultInterrupt : MlirWalkResultAdvance;
}

/* A circuit's own ops act on a state that lasts for one call. */
static MlirWalkResult read_circuit_op(MlirOperation op, void *user) {
  ((reader *)user)->found.has_shots |= qv_op_is(op, "qv.shots");
  if (qv_op_has_prefix(op, "qv.") || qv_op_has_prefix(op, "arith.") || is_pure_itself(op))
    return MlirWalkResultAdvance;
  ((reader *)user)->found.has_effect = true;
  return MlirWalkResultInterrupt;
}

static qv_callee read_function(qv_callees *callees, MlirOperation function) {
  qv_key key = qv_key_pointer(function.ptr);
  uint32_t index = qv_map_get(&callees->index_by_function, key);
  if (index < BEING_READ) return callees->read.items[index];
  if (index == BEING_READ || callees->depth == MAX_CALL_DEPTH || !qv_body(function).ptr)
    return (qv_callee){.function = function, .has_effect = true};

  qv_map_set(&callees->index_by_function, key, BEING_READ);
  reader self = {callees, {.function = function, .runs_circuit = qv_is_circuit(function)}};
  callees->depth++;
  mlirOperationWalk(function, self.found.runs_circuit ? read_circuit_op : read_op, &self,
                    MlirWalkPreOrder);
  callees->depth--;
  qv_map_set(&callees->index_by_function, key, (uint32_t)callees->read.count);
  QV_PUSH(callees->read, self.found);
  return self.found;
}

qv_callee qv_read_callee(qv_callees *callees, MlirOperation op) {
  if (!qv_op_is(op, "func.call") && !qv_op_is(op, "qv.batch")) return (qv_callee){0};
  MlirAttribute name = qv_attribute(op, "callee");
  if (!name.ptr || !mlirAttributeIsAFlatSymbolRef(name)) return (qv_callee){0};
  /* In a nested module, the name means another function. */
  MlirOperation scope = mlirOperationGetParentOperation(op);
  while (scope.ptr && !qv_op_is(scope, "builtin.module"))
    scope = mlirOperationGetParentOperation(scope);
  MlirOperation function =
      mlirSymbolTableLookup(callees->symbols, mlirFlatSymbolRefAttrGetValue(name));
  if (!qv_op_is(function, "func.func") ||
      (scope.ptr && !mlirOperationEqual(scope, mlirOperationGetParentOperation(function))))
    return (qv_callee){0};
  return read_function(callees, function);
}

bool qv_has_effect(qv_callees *callees, MlirOperation op) {
  reader self = {.callees = callees};
  mlirOperationWalk(op, read_op, &self, MlirWalkPreOrder);
  return self.found.has_effect;
}

bool qv_draws_shots(qv_callees *callees, MlirOperation op) {
  reader self = {.callees = callees};
  mlirOperationWalk(op, read_op, &self, MlirWalkPreOrder);
  return self.found.has_shots;
}
