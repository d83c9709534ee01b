#include "transforms/bufferize/access.h"

#include "mlir-c/AffineMap.h"

enum { OVERWRITES = QV_WRITES | QV_COVERS, UPDATES = QV_READS | QV_WRITES };

static size_t input_count(MlirOperation linalg) {
  MlirAttribute segments = qv_attribute(linalg, "operandSegmentSizes");
  if (segments.ptr) return (size_t)mlirDenseI32ArrayGetElement(segments, 0);
  if (qv_op_is(linalg, "linalg.reduce")) return qv_operand_count(linalg) / 2;
  return qv_operand_count(linalg) - 1;
}

MlirAttribute qv_permutation_of(MlirOperation op, size_t operand) {
  if (qv_op_is(op, "linalg.map") || qv_op_is(op, "linalg.copy"))
    return mlirUnitAttrGet(mlirOperationGetContext(op));
  if (!qv_op_is(op, "linalg.generic")) return (MlirAttribute){0};
  MlirAttribute map = mlirArrayAttrGetElement(qv_attribute(op, "indexing_maps"), (intptr_t)operand);
  return mlirAffineMapIsPermutation(mlirAffineMapAttrGetValue(map)) ? map : (MlirAttribute){0};
}

static unsigned linalg_access(MlirOperation op, size_t operand) {
  if (!mlirOperationGetNumRegions(op)) return UPDATES;
  if (operand < input_count(op)) return QV_READS;
  if (!qv_op_is(op, "linalg.fill") && !qv_op_is(op, "linalg.broadcast") &&
      !qv_op_is(op, "linalg.transpose") && !qv_permutation_of(op, operand).ptr)
    return UPDATES;
  bool reads = (intptr_t)operand < mlirBlockGetNumArguments(qv_body(op)) &&
               !qv_is_unused(mlirBlockGetArgument(qv_body(op), (intptr_t)operand));
  return reads ? UPDATES : OVERWRITES;
}

static bool returns_buffer(MlirOperation op) {
  for (size_t i = 0; i < qv_count_results(op); i++)
    if (qv_is_buffer(qv_nth_result(op, i))) return true;
  return false;
}

static unsigned call_access(const qv_function_facts *callee, MlirOperation call, size_t operand) {
  if (callee && (intptr_t)operand >= mlirFunctionTypeGetNumInputs(callee->type)) return OVERWRITES;
  if (callee && mlirTypeIsATensor(mlirFunctionTypeGetInput(callee->type, (intptr_t)operand)))
    return QV_READS;
  /* By MLIR's convention a callee neither frees nor keeps an argument, but it may return one. */
  return returns_buffer(call) ? UPDATES | QV_ESCAPES : UPDATES;
}

unsigned qv_access_of(const qv_bufferizer *self, MlirOperation op, size_t operand) {
  if (!qv_is_buffer(qv_operand(op, operand))) return 0;
  if (qv_is_view(op)) return operand ? QV_READS : 0;
  if (qv_op_is(op, "memref.dim") || qv_op_is(op, "memref.rank")) return 0;
  if (qv_op_is(op, "memref.copy")) return operand ? OVERWRITES : QV_READS;
  if (qv_op_is(op, "memref.load")) return QV_READS;
  if (qv_op_is(op, "memref.store") && operand)
    return qv_operand_count(op) == 2 ? OVERWRITES : QV_WRITES;
  if (qv_op_has_prefix(op, "linalg.")) return linalg_access(op, operand);
  if (qv_op_has_prefix(op, "qv."))
    return operand + qv_destination_count(self, op) < qv_operand_count(op) ? QV_READS : OVERWRITES;
  if (qv_op_is(op, "func.call")) return call_access(qv_callee_of(self, op), op, operand);
  if (qv_op_is(op, "func.return") || qv_op_is(op, "scf.yield") || qv_op_is(op, "scf.condition"))
    return QV_READS | QV_YIELDS;
  if (qv_op_has_prefix(op, "vector.") && !returns_buffer(op)) return UPDATES;
  return UPDATES | QV_ESCAPES;
}

bool qv_has_hidden_access(MlirOperation op) {
  static const char *const known[] = {"arith.",  "complex.", "index.", "linalg.",    "math.",
                                      "memref.", "qv.",      "scf.",   "func.return"};
  for (size_t i = 0; i < QV_COUNT_OF(known); i++)
    if (qv_op_has_prefix(op, known[i])) return false;
  return true;
}

/* The value's position among the function's arguments, or -1. */
static intptr_t argument_number(const qv_function_facts *function, MlirValue value) {
  bool is_argument =
      mlirValueIsABlockArgument(value) && mlirBlockEqual(qv_block_of(value), qv_body(function->op));
  return is_argument ? mlirBlockArgumentGetArgNumber(value) : -1;
}

bool qv_is_tensor_argument(const qv_function_facts *function, MlirValue value) {
  intptr_t number = argument_number(function, value);
  return number >= 0 && number < mlirFunctionTypeGetNumInputs(function->type) &&
         mlirTypeIsATensor(mlirFunctionTypeGetInput(function->type, number));
}

static bool came_as_tensor(const qv_function_facts *callee, MlirValue result) {
  intptr_t position = mlirOpResultGetResultNumber(result);
  for (intptr_t i = 0; callee && i < mlirFunctionTypeGetNumResults(callee->type); i++)
    if (!qv_is_out_parameter(callee, (size_t)i) && position-- == 0)
      return mlirTypeIsATensor(mlirFunctionTypeGetResult(callee->type, i));
  return false;
}

static bool is_fresh(const qv_bufferizer *self, MlirValue root) {
  MlirOperation op = qv_definition(root);
  if (qv_op_is(op, "func.call")) return came_as_tensor(qv_callee_of(self, op), root);
  if (!op.ptr) op = mlirBlockGetParentOperation(qv_block_of(root));
  return qv_op_is(op, "memref.alloc") || qv_op_has_prefix(op, "scf.");
}

qv_usage qv_usage_of(qv_bufferizer *self, const qv_function_facts *function, MlirValue root) {
  qv_usage usage = {0};
  MlirBlock block = qv_block_of(root);
  qv_value_list views = {0};
  QV_PUSH(views, root);
  while (views.count) {
    MlirValue view = views.items[--views.count];
    QV_EACH_USE(use, view) {
      self->fuel--;
      MlirOperation user = mlirOpOperandGetOwner(use);
      size_t operand = mlirOpOperandGetOperandNumber(use);
      if (qv_is_view(user) && operand == 0) QV_PUSH(views, qv_result(user));
      unsigned access = qv_access_of(self, user, operand);
      MlirOperation outer = qv_ancestor_in(block, user);
      if (!outer.ptr || ((access & QV_YIELDS) && !mlirOperationEqual(outer, user)))
        access |= QV_ESCAPES;
      usage.access |= access;
      if (!outer.ptr) continue;
      if (!usage.first.ptr || mlirOperationIsBeforeInBlock(outer, usage.first)) usage.first = outer;
      if (!usage.last.ptr || mlirOperationIsBeforeInBlock(usage.last, outer)) usage.last = outer;
    }
  }
  free(views.items);
  if (usage.access & QV_ESCAPES) return usage;
  usage.is_owned = is_fresh(self, root);
  usage.is_unaliased =
      usage.is_owned || qv_op_is(qv_definition(root), "memref.alloca") ||
      qv_is_tensor_argument(function, root) ||
      argument_number(function, root) >= mlirFunctionTypeGetNumInputs(function->type);
  return usage;
}
