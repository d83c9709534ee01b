/* Surveys the module's functions, and refuses what cannot be bufferized. */
#include "transforms/bufferize/steps.h"

#include "dialect/ops.h"

enum { FUEL_PER_OP = 512, BASE_FUEL = 1 << 21 };

static qv_function_facts *function_named(const qv_bufferizer *self, MlirAttribute symbol) {
  if (!symbol.ptr || !mlirAttributeIsASymbolRef(symbol)) return NULL;
  const char *name = mlirSymbolRefAttrGetRootReference(symbol).data;
  uint32_t index = qv_map_get(&self->function_of_name, qv_key_pointer(name));
  return index == QV_NONE ? NULL : &self->functions.items[index];
}

qv_function_facts *qv_callee_of(const qv_bufferizer *self, MlirOperation call) {
  return function_named(self, qv_attribute(call, "callee"));
}

qv_function_facts *qv_function_of(const qv_bufferizer *self, MlirOperation function) {
  const char *name = mlirStringAttrGetValue(qv_attribute(function, "sym_name")).data;
  uint32_t index = qv_map_get(&self->function_of_name, qv_key_pointer(name));
  return index != QV_NONE && mlirOperationEqual(self->functions.items[index].op, function)
             ? &self->functions.items[index]
             : NULL;
}

qv_op_list *qv_calls_collect(const qv_bufferizer *self) {
  qv_op_list *lists = qv_allocate(self->functions.count + 1, sizeof *lists);
  QV_EACH_FUNCTION(function, self) qv_calls_add(self, function, lists);
  return lists;
}

void qv_calls_add(const qv_bufferizer *self, const qv_function_facts *caller, qv_op_list *lists) {
  if (caller->is_circuit) return;
  qv_op_list calls = qv_collect_ops(caller->op, "func.call");
  for (size_t i = 0; i < calls.count; i++) {
    const qv_function_facts *callee = qv_callee_of(self, calls.items[i]);
    if (callee) QV_PUSH(lists[callee - self->functions.items], calls.items[i]);
  }
  free(calls.items);
}

void qv_calls_free(const qv_bufferizer *self, qv_op_list *lists) {
  for (size_t i = 0; i < self->functions.count; i++) free(lists[i].items);
  free(lists);
}

void qv_drop_signature_attributes(MlirOperation op) {
  mlirOperationRemoveAttributeByName(op, qv_ref("arg_attrs"));
  mlirOperationRemoveAttributeByName(op, qv_ref("res_attrs"));
}

typedef struct survey {
  qv_bufferizer *self;
  bool has_tensors;
  MlirOperation foreign; /* an op on tensors that nothing can bufferize */
  MlirOperation carrier; /* an op that carries memrefs or chooses among them */
  MlirOperation too_wide, exotic;
} survey;

static bool is_plain_tensor(MlirType tensor) {
  if (mlirTypeIsARankedTensor(tensor) && mlirRankedTensorTypeGetEncoding(tensor).ptr) return false;
  MlirType element = mlirShapedTypeGetElementType(tensor);
  return mlirTypeIsAInteger(element) || mlirTypeIsAIndex(element) || mlirTypeIsAFloat(element) ||
         mlirTypeIsAComplex(element) || mlirTypeIsAVector(element);
}

static bool note_type(survey *found, MlirOperation op, MlirType type) {
  if (mlirTypeIsAShaped(type) && mlirShapedTypeHasRank(type) &&
      mlirShapedTypeGetRank(type) > QV_MAX_RANK)
    found->too_wide = op;
  if (mlirTypeIsATensor(type) && !is_plain_tensor(type)) found->exotic = op;
  found->has_tensors |= mlirTypeIsATensor(type);
  return mlirTypeIsATensor(type);
}

static bool note_signature(survey *found, MlirOperation op, MlirType type) {
  bool has_tensors = false;
  for (intptr_t i = 0; i < mlirFunctionTypeGetNumInputs(type); i++)
    has_tensors |= note_type(found, op, mlirFunctionTypeGetInput(type, i));
  for (intptr_t i = 0; i < mlirFunctionTypeGetNumResults(type); i++)
    has_tensors |= note_type(found, op, mlirFunctionTypeGetResult(type, i));
  return has_tensors;
}

static MlirWalkResult survey_op(MlirOperation op, void *user) {
  survey *found = user;
  found->self->fuel += FUEL_PER_OP;
  bool on_tensors = false;
  for (size_t i = 0; i < qv_operand_count(op); i++)
    on_tensors |= note_type(found, op, mlirValueGetType(qv_operand(op, i)));
  for (size_t i = 0; i < qv_count_results(op); i++) {
    on_tensors |= note_type(found, op, mlirValueGetType(qv_nth_result(op, i)));
    if (qv_is_buffer(qv_nth_result(op, i)) &&
        (qv_op_has_prefix(op, "scf.") || qv_op_is(op, "arith.select")))
      found->carrier = op;
  }
  bool is_registered =
      mlirContextIsRegisteredOperation(mlirOperationGetContext(op), qv_ref(qv_op_name(op)));
  const qv_function_facts *taken =
      qv_op_is(op, "func.constant") ? function_named(found->self, qv_attribute(op, "value")) : NULL;
  if (taken) on_tensors = note_signature(found, op, taken->type);
  bool is_indirect = taken || qv_op_is(op, "func.call_indirect");
  if (on_tensors && !found->foreign.ptr && !qv_op_has_prefix(op, "qv.") &&
      (!is_registered || is_indirect))
    found->foreign = op;
  if (qv_op_is(op, "func.call") || (is_registered && !qv_op_is(op, "func.constant")))
    return MlirWalkResultAdvance;
  for (intptr_t i = 0; i < mlirOperationGetNumAttributes(op); i++) {
    qv_function_facts *named =
        function_named(found->self, mlirOperationGetAttribute(op, i).attribute);
    if (named) named->is_internal = false;
  }
  if (qv_callee_of(found->self, op)) qv_callee_of(found->self, op)->is_internal = false;
  return MlirWalkResultAdvance;
}

static bool check_results(const qv_function_facts *function) {
  bool has_tensor = false;
  bool has_buffer = false;
  for (intptr_t i = 0; i < mlirFunctionTypeGetNumResults(function->type); i++) {
    MlirType type = mlirFunctionTypeGetResult(function->type, i);
    if (mlirTypeIsAUnrankedTensor(type))
      return qv_fail(function->op, "cannot bufferize a result of unknown rank");
    has_tensor |= mlirTypeIsATensor(type);
    has_buffer |= mlirTypeIsAMemRef(type) || mlirTypeIsAUnrankedMemRef(type);
  }
  return !has_tensor || !has_buffer ||
         qv_fail(function->op, "cannot bufferize a function that returns both tensors and memrefs");
}

static bool survey_function(qv_bufferizer *self, qv_function_facts *function) {
  survey found = {.self = self};
  note_signature(&found, function->op, function->type);
  mlirOperationWalk(function->op, survey_op, &found, MlirWalkPreOrder);
  function->has_tensors = found.has_tensors;
  if (!check_results(function)) return false;
  if (found.too_wide.ptr)
    return qv_fail(found.too_wide, "cannot bufferize a rank above %d", QV_MAX_RANK);
  if (found.exotic.ptr)
    return qv_fail(found.exotic,
                   "cannot bufferize a tensor that has an encoding, or holds no numbers");
  if (found.foreign.ptr)
    return qv_fail(found.foreign, "cannot bufferize '%s': its effect on tensors is unknown",
                   qv_op_name(found.foreign));
  MlirBlock body = qv_body(function->op);
  if (!body.ptr) return true;
  function->is_structured =
      !mlirBlockGetNextInRegion(body).ptr && qv_op_is(qv_last_op(body), "func.return");
  if (!found.has_tensors) return true;
  if (found.carrier.ptr)
    return qv_fail(found.carrier, "cannot bufferize a function whose '%s' already yields memrefs",
                   qv_op_name(found.carrier));
  return function->is_structured ||
         qv_fail(function->op, "cannot bufferize a function unless it is one block that ends in "
                               "'func.return'; use scf's loops and branches");
}

static void index_names(qv_bufferizer *self) {
  QV_EACH_FUNCTION(function, self) {
    const char *name = mlirStringAttrGetValue(qv_attribute(function->op, "sym_name")).data;
    qv_map_set(&self->function_of_name, qv_key_pointer(name),
               (uint32_t)(function - self->functions.items));
  }
}

/* A function takes its place once all its callers have. Those that never do are recursive. */
static void sort_callers_first(qv_bufferizer *self) {
  size_t count = self->functions.count;
  qv_op_list *waiting = qv_calls_collect(self);
  qv_function_facts *sorted = qv_allocate(count + 1, sizeof *sorted);
  size_t placed = 0;
  for (size_t i = 0; i < count; i++)
    if (!waiting[i].count) sorted[placed++] = self->functions.items[i];
  for (size_t next = 0; next < placed; next++) {
    if (sorted[next].is_circuit) continue;
    qv_op_list calls = qv_collect_ops(sorted[next].op, "func.call");
    for (size_t i = 0; i < calls.count; i++) {
      const qv_function_facts *callee = qv_callee_of(self, calls.items[i]);
      if (callee && !--waiting[callee - self->functions.items].count) sorted[placed++] = *callee;
    }
    free(calls.items);
  }
  for (size_t i = 0; i < count; i++) {
    if (!waiting[i].count) continue;
    sorted[placed] = self->functions.items[i];
    sorted[placed++].is_recursive = true;
  }
  if (count) memcpy(self->functions.items, sorted, count * sizeof *sorted);
  index_names(self);
  free(sorted);
  qv_calls_free(self, waiting);
}

bool qv_functions_survey(qv_bufferizer *self) {
  self->fuel = BASE_FUEL;
  self->symbols = mlirSymbolTableCreate(self->module);
  QV_EACH_OP(op, qv_body(self->module)) {
    if (!qv_op_is(op, "func.func")) continue;
    QV_PUSH(self->functions,
            (qv_function_facts){.op = op,
                                .type = mlirTypeAttrGetValue(qv_attribute(op, "function_type")),
                                .is_circuit = qv_is_circuit(op),
                                .is_internal = qv_is_private(op) && qv_body(op).ptr});
  }
  index_names(self);
  QV_EACH_FUNCTION(function, self) {
    if (!function->is_circuit && !survey_function(self, function)) return false;
  }
  sort_callers_first(self);
  return true;
}

void qv_functions_clear(qv_bufferizer *self) {
  QV_EACH_FUNCTION(function, self) free(function->parameters.items);
  free(self->functions.items);
  qv_map_clear(&self->function_of_name);
  mlirSymbolTableDestroy(self->symbols);
  *self = (qv_bufferizer){.module = self->module};
}
