/* Surveys the module's functions, and refuses what cannot be bufferized. */
#include "transforms/bufferize/steps.h"

#include "dialect/ops.h"

qv_function_facts *qv_function_named(const qv_bufferizer *self, MlirAttribute symbol) {
  if (!symbol.ptr || !mlirAttributeIsASymbolRef(symbol)) return NULL;
  const char *name = mlirSymbolRefAttrGetRootReference(symbol).data;
  uint32_t index = qv_map_get(&self->function_of_name, qv_key_pointer(name));
  return index == QV_NONE ? NULL : &self->functions.items[index];
}

qv_function_facts *qv_callee_of(const qv_bufferizer *self, MlirOperation call) {
  return qv_function_named(self, qv_attribute(call, "callee"));
}

bool qv_is_out_parameter(const qv_function_facts *function, size_t result) {
  MlirType type = mlirFunctionTypeGetResult(function->type, (intptr_t)result);
  return function->is_internal && mlirTypeIsATensor(type) && mlirShapedTypeHasStaticShape(type);
}

size_t qv_destination_count(const qv_bufferizer *self, MlirOperation op) {
  if (qv_op_is(op, "qv.tape_run")) return qv_operand_count(op);
  const qv_function_facts *circuit = qv_op_is(op, "qv.batch") ? qv_callee_of(self, op) : NULL;
  return circuit ? (size_t)mlirFunctionTypeGetNumResults(circuit->type) : 0;
}

typedef struct survey {
  qv_bufferizer *self;
  bool has_tensors;
  MlirOperation foreign; /* an op on tensors that nothing can bufferize */
  MlirOperation carrier; /* an op that carries memrefs or chooses among them */
  MlirOperation too_wide;
} survey;

static bool note_type(survey *found, MlirOperation op, MlirType type) {
  if (mlirTypeIsAShaped(type) && mlirShapedTypeHasRank(type) &&
      mlirShapedTypeGetRank(type) > QV_MAX_RANK)
    found->too_wide = op;
  found->has_tensors |= mlirTypeIsATensor(type);
  return mlirTypeIsATensor(type);
}

static MlirWalkResult survey_op(MlirOperation op, void *user) {
  survey *found = user;
  found->self->fuel++;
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
  bool is_indirect = qv_op_is(op, "func.call_indirect");
  if (on_tensors && !found->foreign.ptr && !qv_op_has_prefix(op, "qv.") &&
      (!is_registered || is_indirect))
    found->foreign = op;
  if (qv_op_is(op, "func.call") || (is_registered && !qv_op_is(op, "func.constant")))
    return MlirWalkResultAdvance;
  for (intptr_t i = 0; i < mlirOperationGetNumAttributes(op); i++) {
    qv_function_facts *named =
        qv_function_named(found->self, mlirOperationGetAttribute(op, i).attribute);
    if (named) named->is_internal = false;
  }
  if (qv_callee_of(found->self, op)) qv_callee_of(found->self, op)->is_internal = false;
  return MlirWalkResultAdvance;
}

static bool survey_function(qv_bufferizer *self, qv_function_facts *function) {
  survey found = {.self = self};
  for (intptr_t i = 0; i < mlirFunctionTypeGetNumInputs(function->type); i++)
    note_type(&found, function->op, mlirFunctionTypeGetInput(function->type, i));
  for (intptr_t i = 0; i < mlirFunctionTypeGetNumResults(function->type); i++) {
    MlirType type = mlirFunctionTypeGetResult(function->type, i);
    if (note_type(&found, function->op, type) && !mlirShapedTypeHasRank(type))
      return qv_fail(function->op, "cannot bufferize a result of unknown rank");
  }
  mlirOperationWalk(function->op, survey_op, &found, MlirWalkPreOrder);
  function->has_tensors = found.has_tensors;
  if (found.too_wide.ptr)
    return qv_fail(found.too_wide, "cannot bufferize a rank above %d", QV_MAX_RANK);
  if (found.foreign.ptr)
    return qv_fail(found.foreign, "cannot bufferize '%s': its effect on tensors is unknown",
                   qv_op_name(found.foreign));
  if (!found.has_tensors || !qv_body(function->op).ptr) return true;
  if (found.carrier.ptr)
    return qv_fail(found.carrier, "cannot bufferize a function whose '%s' already yields memrefs",
                   qv_op_name(found.carrier));
  return !mlirBlockGetNextInRegion(qv_body(function->op)).ptr ||
         qv_fail(function->op, "cannot bufferize a function of several blocks; use scf's ops");
}

bool qv_functions_survey(qv_bufferizer *self, MlirOperation module) {
  QV_EACH_OP(op, qv_body(module)) {
    if (!qv_op_is(op, "func.func")) continue;
    MlirAttribute visibility = qv_attribute(op, "sym_visibility");
    bool is_private = visibility.ptr && strcmp(qv_string_of(visibility), "private") == 0;
    qv_map_set(&self->function_of_name,
               qv_key_pointer(mlirStringAttrGetValue(qv_attribute(op, "sym_name")).data),
               (uint32_t)self->functions.count);
    QV_PUSH(self->functions,
            (qv_function_facts){.op = op,
                                .type = mlirTypeAttrGetValue(qv_attribute(op, "function_type")),
                                .is_circuit = qv_is_circuit(op),
                                .is_internal = is_private && qv_body(op).ptr});
  }
  for (size_t i = 0; i < self->functions.count; i++) {
    qv_function_facts *function = &self->functions.items[i];
    if (!function->is_circuit && !survey_function(self, function)) return false;
  }
  return true;
}
