/* Runs the steps that turn Catalyst's module into one of ours. */
#include "frontend/catalyst.h"

#include "passes/stablehlo.h"
#include "stage/stage.h"
#include "steps.h"

static bool holds(MlirOperation root, bool (*is_wanted)(MlirOperation op)) {
  qv_op_list found = qv_catalyst_collect(root, is_wanted);
  free(found.items);
  return found.count;
}

static bool import_functions(MlirOperation module) {
  qv_op_list circuits = {0};
  qv_op_list subroutines = {0};
  bool ok = true;
  QV_EACH_OP(op, qv_body(module)) {
    if (!qv_op_is(op, "func.func")) continue;
    if (qv_is_subroutine(op)) {
      QV_PUSH(subroutines, op);
      ok = ok &&
           (qv_is_private(op) || qv_fail(op, "a public function cannot take or return qubits"));
    } else if (holds(op, qv_is_quantum_op)) {
      QV_PUSH(circuits, op);
    }
  }

  /* One circuit may call another, so all are copied before any is rewritten. */
  MlirSymbolTable symbols = mlirSymbolTableCreate(module);
  for (size_t i = 0; ok && i < circuits.count; i++)
    ok = qv_catalyst_inline(circuits.items[i], symbols) && qv_catalyst_check_ops(circuits.items[i]);
  mlirSymbolTableDestroy(symbols);
  for (size_t i = 0; ok && i < subroutines.count; i++) mlirOperationDestroy(subroutines.items[i]);

  for (size_t i = 0; ok && i < circuits.count; i++) {
    MlirOperation function = circuits.items[i];
    ok = qv_catalyst_normalize(function) && qv_stablehlo_lower(function) &&
         qv_catalyst_record(function) && qv_function_fold(function);
  }
  free(circuits.items);
  free(subroutines.items);
  return ok;
}

bool qv_catalyst_import(MlirModule module) {
  MlirOperation root = mlirModuleGetOperation(module);
  if (!holds(root, qv_catalyst_owns)) return qv_stage_tapes(root, QV_NAME_QUBITS);
  qv_catalyst_locate(root);
  return qv_catalyst_check_support(root) && qv_catalyst_flatten(root) && import_functions(root) &&
         qv_stage_tapes(root, QV_NAME_WIRES);
}
