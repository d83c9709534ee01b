/* Finds a combiner in the IR. combiner_emit.c builds it anew. */
#include "transforms/scatter/combiner.h"

#include "support/effects.h"

static bool is_element_of(MlirValue value, MlirValue tensor) {
  return qv_is_tensor(value) && qv_rank(value) == 0 &&
         mlirTypeEqual(qv_element_type(value), qv_element_type(tensor));
}

static bool read_ports(MlirOperation scatter, MlirBlock body, qv_combiner *combiner) {
  intptr_t count = mlirOperationGetNumResults(scatter);
  MlirOperation exit = qv_last_op(body);
  if (strcmp(qv_hlo_name(exit), "return") != 0 || mlirOperationGetNumOperands(exit) != count)
    return qv_fail(scatter, "a scatter's body must end by returning one value for each input");
  if (mlirBlockGetNumArguments(body) != 2 * count)
    return qv_fail(scatter, "a scatter's body must take two arguments for each input");
  for (intptr_t i = 0; i < count; i++) {
    MlirValue input = mlirOperationGetOperand(scatter, i);
    qv_combiner_port port = {mlirBlockGetArgument(body, i), mlirBlockGetArgument(body, count + i),
                             mlirOperationGetOperand(exit, i)};
    if (!is_element_of(port.old, input) || !is_element_of(port.update, input) ||
        !is_element_of(port.result, input))
      return qv_fail(scatter,
                     "the body must take and return rank-0 tensors of input %td's element type", i);
    QV_PUSH(combiner->ports, port);
  }
  QV_EACH_OP(op, body) {
    if (!mlirOperationEqual(op, exit)) QV_PUSH(combiner->ops, op);
  }
  return true;
}

static MlirBlock only_block(MlirOperation op) {
  MlirBlock block = mlirOperationGetNumRegions(op) - qv_is_padded(op) == 1 ? qv_region_block(op, 0)
                                                                           : (MlirBlock){0};
  return block.ptr && !mlirBlockGetNextInRegion(block).ptr ? block : (MlirBlock){0};
}

bool qv_combiner_read(MlirOperation scatter, qv_combiner *out_combiner) {
  *out_combiner = (qv_combiner){0};
  MlirBlock body = only_block(scatter);
  if (!body.ptr) return qv_fail(scatter, "a scatter must have a body of one block");
  if (read_ports(scatter, body, out_combiner)) return true;
  qv_combiner_clear(out_combiner);
  return false;
}

void qv_combiner_clear(qv_combiner *combiner) {
  free(combiner->ports.items);
  free(combiner->ops.items);
  *combiner = (qv_combiner){0};
}

static MlirOperation callee_of(MlirOperation call) {
  MlirOperation module = call;
  while (!qv_op_is(module, "builtin.module")) module = mlirOperationGetParentOperation(module);
  MlirSymbolTable symbols = mlirSymbolTableCreate(module);
  MlirOperation callee =
      mlirSymbolTableLookup(symbols, mlirFlatSymbolRefAttrGetValue(qv_attribute(call, "callee")));
  mlirSymbolTableDestroy(symbols);
  return callee;
}

static bool is_like(MlirValue a, MlirValue b) {
  return qv_is_single(a) && qv_is_single(b) &&
         mlirTypeEqual(qv_element_type(a), qv_element_type(b));
}

MlirBlock qv_inlinable_block(MlirOperation op) {
  MlirOperation owner = {0};
  if (qv_op_is(op, "func.call")) owner = callee_of(op);
  /* An unregistered one is not known to be well formed. */
  if (qv_op_is(op, "linalg.generic") && mlirOperationGetTypeID(op).ptr) owner = op;
  MlirBlock block = owner.ptr ? only_block(owner) : (MlirBlock){0};
  MlirOperation exit = block.ptr ? mlirBlockGetTerminator(block) : (MlirOperation){0};
  if (!exit.ptr || mlirBlockGetNumArguments(block) != mlirOperationGetNumOperands(op) ||
      mlirOperationGetNumOperands(exit) != mlirOperationGetNumResults(op))
    return (MlirBlock){0};
  bool fits = true;
  for (intptr_t i = 0; i < mlirOperationGetNumOperands(op); i++)
    fits = fits && is_like(mlirOperationGetOperand(op, i), mlirBlockGetArgument(block, i));
  for (intptr_t i = 0; i < mlirOperationGetNumResults(op); i++)
    fits = fits && is_like(mlirOperationGetResult(op, i), mlirOperationGetOperand(exit, i));
  QV_EACH_OP(inner, block) fits = fits && (mlirOperationEqual(inner, exit) || qv_is_pure(inner));
  return fits ? block : (MlirBlock){0};
}
