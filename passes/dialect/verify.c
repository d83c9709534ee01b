/* Walks a module, and hands each op to the check for its sort. */
#include "passes/verify.h"

#include "dialect/verifier.h"

enum { DIALECT_VERSION = 1 };

typedef struct verifier {
  qv_ops *ops;
  MlirSymbolTable symbols;
  bool ok;
} verifier;

static bool is_registered(MlirOperation op) { return mlirOperationGetTypeID(op).ptr != NULL; }

/* MLIR lets any unregistered op end a block. */
static bool check_terminators(MlirOperation op) {
  for (MlirBlock block = qv_body(op); block.ptr; block = mlirBlockGetNextInRegion(block))
    if (!is_registered(qv_last_op(block)))
      return qv_fail(qv_last_op(block), "'%s' cannot end a block of '%s'",
                     qv_op_name(qv_last_op(block)), qv_op_name(op));
  return true;
}

bool qv_verify_foreign(MlirOperation op) {
  if (qv_op_has_prefix(op, "qv.")) return qv_fail(op, "unknown operation '%s'", qv_op_name(op));
  if (qv_attribute(op, "qv.circuit").ptr)
    return qv_fail(op, "only a func.func at the top of the module can be marked qv.circuit");
  return !(qv_op_is(op, "func.func") || qv_op_is(op, "scf.execute_region")) ||
         check_terminators(op);
}

static bool check_outside_circuit(const verifier *self, MlirOperation op) {
  qv_op_kind kind = qv_ops_classify(self->ops, op);
  if (kind.op_class == QV_OP_OTHER) return qv_verify_foreign(op);
  if (is_registered(op)) return true;
  if (!qv_verify_signature(self->ops, op, kind)) return false;
  if (qv_is_tape_class(kind.op_class)) return qv_verify_tape_op(op, kind.op_class);
  if (qv_is_differentiation_class(kind.op_class))
    return qv_verify_differentiation(op, kind.op_class);
  if (kind.op_class != QV_OP_COLUMNS && kind.op_class != QV_OP_BATCH)
    return qv_fail(op, "'%s' belongs in a function marked qv.circuit", qv_op_name(op));
  MlirOperation circuit = qv_called_circuit(self->symbols, op);
  if (!circuit.ptr) return qv_fail(op, "'callee' must name a function marked qv.circuit");
  return kind.op_class != QV_OP_BATCH || qv_verify_batch(op, circuit);
}

static MlirWalkResult visit(MlirOperation op, void *user) {
  verifier *self = user;
  self->ok = check_outside_circuit(self, op);
  return self->ok ? MlirWalkResultAdvance : MlirWalkResultInterrupt;
}

/* A module without the attribute is of version 1. A release writes it once an op changes. */
static bool check_version(MlirOperation module) {
  MlirAttribute version = qv_attribute(module, "qv.version");
  if (!version.ptr) return true;
  if (!mlirAttributeIsAInteger(version) ||
      !mlirTypeEqual(mlirAttributeGetType(version),
                     mlirIntegerTypeGet(mlirOperationGetContext(module), 64)) ||
      mlirIntegerAttrGetValueInt(version) < 1)
    return qv_fail(module, "'qv.version' must be a positive i64");
  long long number = mlirIntegerAttrGetValueInt(version);
  return number <= DIALECT_VERSION ||
         qv_fail(module,
                 "the module is of version %lld of the qv dialect, and this qvmap reads up to %d; "
                 "use a newer one",
                 number, DIALECT_VERSION);
}

bool qv_verify(MlirModule module) {
  if (!check_version(mlirModuleGetOperation(module))) return false;
  verifier self = {.ops = qv_ops_create(mlirModuleGetContext(module)),
                   .symbols = mlirSymbolTableCreate(mlirModuleGetOperation(module)),
                   .ok = true};
  /* Circuits first, since the checks of their callers rely on them. */
  QV_EACH_OP(op, mlirModuleGetBody(module)) {
    if (self.ok && qv_is_circuit(op))
      self.ok = check_terminators(op) && qv_verify_circuit(self.ops, op);
  }
  QV_EACH_OP(op, mlirModuleGetBody(module)) {
    if (self.ok && !qv_is_circuit(op)) mlirOperationWalk(op, visit, &self, MlirWalkPreOrder);
  }
  mlirSymbolTableDestroy(self.symbols);
  qv_ops_destroy(self.ops);
  return self.ok;
}
