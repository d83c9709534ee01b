#include "lower/entry.h"

#include "support/window.h"

static bool is_public(MlirOperation function) {
  MlirAttribute visibility = qv_attribute(function, "sym_visibility");
  return !visibility.ptr || strcmp(qv_string_of(visibility), "public") == 0;
}

static bool find_entry(MlirModule module, MlirOperation *out_entry) {
  QV_EACH_OP(op, mlirModuleGetBody(module)) {
    if (!qv_op_is(op, "func.func") || qv_is_circuit(op) || !is_public(op) || !qv_body(op).ptr)
      continue;
    if (out_entry->ptr)
      return qv_fail(op, "a second public function; make all but the one to run private");
    *out_entry = op;
  }
  return out_entry->ptr ||
         qv_fail(mlirModuleGetOperation(module),
                 "nothing to run; the module needs a public function that batches a circuit");
}

static bool only_makes_a_shape(MlirOperation op) {
  return qv_op_is(op, "arith.constant") || qv_op_is(op, "tensor.dim") ||
         qv_op_is(op, "tensor.empty") || qv_op_is(op, "qv.columns");
}

static bool find_batch(MlirOperation entry, MlirOperation *out_batch) {
  MlirBlock body = qv_body(entry);
  QV_EACH_OP(op, body) {
    if (qv_op_is(op, "qv.batch") && !out_batch->ptr)
      *out_batch = op;
    else if (qv_op_is(op, "scf.for"))
      return qv_fail(op, "cannot run this loop: it is not batched, and --qv-batch takes only one "
                         "independent circuit call for each row");
    else if (!only_makes_a_shape(op) && !qv_op_is(op, "func.return"))
      return qv_fail(op, "cannot run '%s' here; the function must be one batched circuit",
                     qv_op_name(op));
  }
  if (!out_batch->ptr) return qv_fail(entry, "nothing to run; this function batches no circuit");
  if (mlirBlockGetNumArguments(body) != 1 ||
      !qv_same(qv_operand(*out_batch, 0), mlirBlockGetArgument(body, 0)))
    return qv_fail(*out_batch, "the batch's table must be the function's only argument");
  MlirOperation exit = mlirBlockGetTerminator(body);
  if (qv_operand_count(exit) != 1 || !qv_same(qv_operand(exit, 0), qv_result(*out_batch)))
    return qv_fail(exit, "the function must return the batch's result, and nothing else");
  return true;
}

static bool check_destination(const qv_ops *ops, MlirOperation batch, MlirOperation circuit) {
  MlirValue destination = qv_operand(batch, 1);
  if (!qv_extents_equal(qv_operand(batch, 0), 0, destination, 0))
    return qv_fail(batch, "the destination must have as many rows as the table");
  qv_index columns;
  if (qv_match_extent(destination, 1, &columns)) {
    if (!columns.value.ptr && qv_is_column_count(columns.constant, qv_result_bits(ops, circuit)))
      return true;
    MlirOperation source = columns.value.ptr ? qv_definition(columns.value) : (MlirOperation){0};
    if (qv_op_is(source, "qv.columns") &&
        mlirAttributeEqual(qv_attribute(source, "callee"), qv_attribute(batch, "callee")))
      return true;
  }
  return qv_fail(batch, "the destination must have the circuit's 2^%u columns",
                 qv_result_bits(ops, circuit));
}

MlirOperation qv_entry_circuit(const qv_ops *ops, MlirModule module) {
  MlirOperation entry = {0};
  MlirOperation batch = {0};
  if (!find_entry(module, &entry) || !find_batch(entry, &batch)) return (MlirOperation){0};
  MlirSymbolTable symbols = mlirSymbolTableCreate(mlirModuleGetOperation(module));
  MlirOperation circuit = qv_called_circuit(symbols, batch);
  mlirSymbolTableDestroy(symbols);
  return check_destination(ops, batch, circuit) ? circuit : (MlirOperation){0};
}
