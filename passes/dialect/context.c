/* A context for the qv dialect. Its ops are unregistered, and verify.c states all their rules: C
 * can define ops only through IRDL, which demands one type of all operands in a list. */
#include "passes/dialect.h"

#include "mlir-c/Dialect/Arith.h"
#include "mlir-c/Dialect/Func.h"
#include "mlir-c/Dialect/Math.h"
#include "mlir-c/Dialect/SCF.h"
#include "mlir-c/Dialect/Tensor.h"
#include "support/array.h"

MlirContext qv_dialect_context_create(void) {
  /* A module has one large function, so MLIR's threads would add only locks and start-up time. */
  MlirContext context = mlirContextCreateWithThreading(false);
  /* Only this tells the uniquers, which else lock and keep each attribute in a second table. */
  mlirContextEnableMultithreading(context, false);
  mlirContextSetAllowUnregisteredDialects(context, true);
  const MlirDialectHandle upstream[] = {
      mlirGetDialectHandle__arith__(),  mlirGetDialectHandle__func__(),
      mlirGetDialectHandle__math__(),   mlirGetDialectHandle__scf__(),
      mlirGetDialectHandle__tensor__(),
  };
  for (size_t i = 0; i < QV_COUNT_OF(upstream); i++)
    mlirDialectHandleLoadDialect(upstream[i], context);
  return context;
}
