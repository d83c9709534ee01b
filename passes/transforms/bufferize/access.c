#include "transforms/bufferize/access.h"

#include "mlir-c/AffineMap.h"
#include "support/effects.h"

/* The named ops whose operands all have one shape. */
static bool is_elementwise(MlirOperation op) {
  static const char *const names[] = {
      "abs",        "add",   "ceil",  "copy",   "div",  "div_unsigned", "erf",  "exp",
      "floor",      "log",   "map",   "max",    "min",  "mul",          "negf", "powf",
      "reciprocal", "round", "rsqrt", "select", "sqrt", "square",       "sub",  "tanh"};
  if (!qv_op_has_prefix(op, "linalg.")) return false;
  for (size_t i = 0; i < QV_COUNT_OF(names); i++)
    if (strcmp(qv_op_name(op) + strlen("linalg."), names[i]) == 0) return true;
  return false;
}

MlirAttribute qv_permutation_of(MlirOperation op, size_t operand) {
  if (!qv_op_is(op, "linalg.generic"))
    return is_elementwise(op) ? mlirUnitAttrGet(mlirOperationGetContext(op)) : (MlirAttribute){0};
  MlirAttribute map = mlirArrayAttrGetElement(qv_attribute(op, "indexing_maps"), (intptr_t)operand);
  return mlirAffineMapIsPermutation(mlirAffineMapAttrGetValue(map)) ? map : (MlirAttribute){0};
}

unsigned qv_linalg_access(MlirOperation op, size_t operand) {
  if (!mlirOperationGetNumRegions(op)) return QV_UPDATES;
  if (operand < qv_linalg_input_count(op)) return QV_READS;
  if (!qv_op_is(op, "linalg.fill") && !qv_op_is(op, "linalg.broadcast") &&
      !qv_op_is(op, "linalg.transpose") && !qv_permutation_of(op, operand).ptr)
    return QV_UPDATES;
  bool reads = (intptr_t)operand < mlirBlockGetNumArguments(qv_body(op)) &&
               !qv_is_unused(mlirBlockGetArgument(qv_body(op), (intptr_t)operand));
  return reads ? QV_UPDATES : QV_OVERWRITES;
}

static bool returns_buffer(MlirOperation op) {
  for (size_t i = 0; i < qv_count_results(op); i++)
    if (qv_is_buffer(qv_nth_result(op, i))) return true;
  return false;
}

static unsigned call_access(const qv_function_facts *callee, MlirOperation call, size_t operand) {
  if (callee && operand < callee->parameters.count) return callee->parameters.items[operand].access;
  /* By MLIR's convention a callee neither frees nor keeps an argument, but it may return one. */
  return returns_buffer(call) ? QV_UPDATES | QV_ESCAPES | QV_OPAQUE : QV_UPDATES;
}

/* How many of the last operands of a qv op are destinations. */
static size_t destination_count(const qv_bufferizer *self, MlirOperation op) {
  if (qv_op_is(op, "qv.tape_run")) return qv_operand_count(op);
  const qv_function_facts *circuit = qv_op_is(op, "qv.batch") ? qv_callee_of(self, op) : NULL;
  return circuit ? (size_t)mlirFunctionTypeGetNumResults(circuit->type) : 0;
}

bool qv_is_destination(const qv_bufferizer *self, MlirOperation op, size_t operand) {
  return operand + destination_count(self, op) >= qv_operand_count(op);
}

unsigned qv_access_of(const qv_bufferizer *self, MlirOperation op, size_t operand) {
  if (!qv_is_buffer(qv_operand(op, operand))) return 0;
  if (qv_is_view(op)) return operand ? QV_READS : 0;
  if (qv_op_is(op, "memref.dim") || qv_op_is(op, "memref.rank")) return 0;
  if (qv_op_is(op, "memref.copy")) return operand ? QV_OVERWRITES : QV_READS;
  if (qv_op_is(op, "memref.load")) return QV_READS;
  if (qv_op_is(op, "memref.store") && operand)
    return qv_operand_count(op) == 2 ? QV_OVERWRITES : QV_WRITES;
  if (qv_op_has_prefix(op, "linalg.")) return qv_linalg_access(op, operand);
  if (qv_op_has_prefix(op, "qv."))
    return qv_is_destination(self, op, operand) ? QV_OVERWRITES : QV_READS;
  if (qv_op_is(op, "func.call")) return call_access(qv_callee_of(self, op), op, operand);
  if (qv_op_is(op, "func.return") || qv_op_is(op, "scf.yield") || qv_op_is(op, "scf.condition"))
    return QV_READS | QV_YIELDS;
  if (qv_op_has_prefix(op, "vector.") && !returns_buffer(op)) return QV_UPDATES;
  if (qv_op_has_prefix(op, "memref.extract_") || qv_op_is(op, "bufferization.dealloc"))
    return QV_READS | QV_ESCAPES | QV_ADDRESSED;
  if (qv_is_loop(op)) return QV_READS | QV_ESCAPES;
  if (qv_op_is(op, "memref.dealloc")) return QV_UPDATES | QV_ESCAPES;
  return QV_UPDATES | QV_ESCAPES | QV_OPAQUE;
}

bool qv_has_hidden_access(MlirOperation op) {
  static const char *const known[] = {"arith.",  "complex.", "index.", "linalg.",    "math.",
                                      "memref.", "qv.",      "scf.",   "func.return"};
  for (size_t i = 0; i < QV_COUNT_OF(known); i++)
    if (qv_op_has_prefix(op, known[i])) return false;
  return true;
}

const qv_parameter *qv_parameter_of(const qv_function_facts *function, MlirValue value) {
  if (!mlirValueIsABlockArgument(value) ||
      !mlirBlockEqual(qv_block_of(value), qv_body(function->op)))
    return NULL;
  size_t number = (size_t)mlirBlockArgumentGetArgNumber(value);
  return number < function->parameters.count ? &function->parameters.items[number] : NULL;
}

bool qv_is_carried(MlirValue root) {
  MlirOperation op = qv_definition(root);
  if (!op.ptr) op = mlirBlockGetParentOperation(qv_block_of(root));
  return qv_is_loop(op) || qv_is_branch(op);
}

bool qv_is_local(const qv_bufferizer *self, MlirValue root) {
  MlirOperation op = qv_definition(root);
  if (qv_op_is(op, "func.call")) {
    const qv_function_facts *callee = qv_callee_of(self, op);
    return callee && callee->returns_fresh;
  }
  return qv_op_is(op, "memref.alloc") || qv_is_carried(root);
}

void qv_usage_extend(qv_usage *usage, MlirOperation access) {
  if (!usage->last_access.ptr || mlirOperationIsBeforeInBlock(usage->last_access, access))
    usage->last_access = access;
}

qv_usage qv_usage_of(qv_bufferizer *self, const qv_function_facts *function, MlirValue root) {
  qv_usage usage = {0};
  MlirBlock block = qv_block_of(root);
  qv_value_list views = {0};
  QV_PUSH(views, root);
  while (views.count) {
    MlirValue view = views.items[--views.count];
    QV_EACH_USE(use, view) {
      usage.count++;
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
      if (access) qv_usage_extend(&usage, outer);
    }
  }
  free(views.items);
  self->fuel -= usage.count;
  if (usage.access & QV_ESCAPES) return usage;
  const qv_parameter *parameter = qv_parameter_of(function, root);
  usage.is_owned = qv_is_local(self, root);
  usage.is_unaliased = usage.is_owned || qv_op_is(qv_definition(root), "memref.alloca") ||
                       (parameter && parameter->is_isolated);
  return usage;
}

qv_usage *qv_usage_cached(qv_usage_cache *cache, qv_bufferizer *self,
                          const qv_function_facts *function, MlirValue root) {
  uint32_t index = qv_map_get(&cache->of_root, qv_key_pointer(root.ptr));
  if (index < cache->usages.count) return &cache->usages.items[index];
  qv_map_set(&cache->of_root, qv_key_pointer(root.ptr), (uint32_t)cache->usages.count);
  QV_PUSH(cache->usages, qv_usage_of(self, function, root));
  return &cache->usages.items[cache->usages.count - 1];
}

void qv_usage_forget(qv_usage_cache *cache, MlirValue root) {
  qv_map_set(&cache->of_root, qv_key_pointer(root.ptr), QV_NONE - 1);
}

void qv_usage_cache_clear(qv_usage_cache *cache) {
  free(cache->usages.items);
  qv_map_clear(&cache->of_root);
  *cache = (qv_usage_cache){0};
}
