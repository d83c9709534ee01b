/* Follows the calls from the entry: lowers each circuit that they reach, and erases all but the
 * classical functions that they reach. */
#include "codegen/steps.h"

#include "dialect/ops.h"

/* Each level takes machine stack when the code runs. */
enum { MAX_CALL_DEPTH = 64 };

/* A finished function maps to the depth of the calls beneath it. */
#define OPEN (QV_NONE - 1)

typedef struct search {
  qv_codegen *codegen;
  qv_ops *ops;
  qv_map depth_of_function, bits_of_circuit;
} search;

static const char *name_of(MlirOperation function) {
  return qv_string_of(qv_attribute(function, "sym_name"));
}

static bool lower_circuit(qv_codegen *self, MlirOperation batch) {
  qv_key callee = qv_key_pointer(qv_attribute(batch, "callee").ptr);
  if (qv_map_get(&self->circuit_of_callee, callee) != QV_NONE) return true;
  MlirOperation circuit = qv_called_circuit(self->symbols, batch);
  qv_lowered *lowered = qv_lower_circuit(circuit, NULL);
  if (!lowered) return false;
  qv_map_set(&self->circuit_of_callee, callee, (uint32_t)self->owned->circuits.count);
  callee.tag = QV_INPUT_COUNT_TAG;
  qv_map_set(&self->circuit_of_callee, callee,
             (uint32_t)mlirBlockGetNumArguments(qv_body(circuit)));
  QV_PUSH(self->owned->lowered, lowered);
  QV_PUSH(self->owned->circuits, (qv_image_circuit){lowered->program, lowered->request,
                                                    qv_circuit_has(circuit, "qv.shots")});
  return true;
}

static bool fold_columns(search *self, MlirOperation op) {
  MlirOperation circuit = qv_called_circuit(self->codegen->symbols, op);
  uint32_t bits = qv_map_get(&self->bits_of_circuit, qv_key_pointer(circuit.ptr));
  if (bits == QV_NONE) bits = qv_result_bits(self->ops, qv_first_result(circuit));
  qv_map_set(&self->bits_of_circuit, qv_key_pointer(circuit.ptr), bits);
  if (bits >= 63) return qv_fail(op, "no array holds the circuit's 2^%u columns", bits);
  mlirValueReplaceAllUsesOfWith(
      qv_result(op),
      qv_emit_index(qv_builder_before(op), (qv_index){.constant = INT64_C(1) << bits}));
  mlirOperationDestroy(op);
  return true;
}

static bool visit(search *self, MlirOperation function, uint32_t level);

static bool visit_call(search *self, MlirOperation call, uint32_t level, uint32_t *depth) {
  MlirOperation callee = qv_codegen_symbol(self->codegen, call, "callee");
  if (!qv_body(callee).ptr)
    return qv_fail(call, "cannot call '%s': the module does not define it", name_of(callee));
  if (qv_is_circuit(callee))
    return qv_fail(call, "this call of the circuit '%s' is still on tensors; run qv-bufferize",
                   name_of(callee));
  qv_key key = qv_key_pointer(callee.ptr);
  uint32_t below = qv_map_get(&self->depth_of_function, key);
  if (below == OPEN)
    return qv_fail(call, "this call of '%s' is recursive; write it as a loop", name_of(callee));
  if (level + (below == QV_NONE ? 0 : below) >= MAX_CALL_DEPTH)
    return qv_fail(call, "calls nest too deeply; the limit is %d levels", MAX_CALL_DEPTH);
  if (below == QV_NONE && !visit(self, callee, level + 1)) return false;
  below = qv_map_get(&self->depth_of_function, key);
  if (below >= *depth) *depth = below + 1;
  return true;
}

static bool visit(search *self, MlirOperation function, uint32_t level) {
  qv_map_set(&self->depth_of_function, qv_key_pointer(function.ptr), OPEN);
  qv_op_list ops = qv_codegen_list(function);
  uint32_t depth = 0;
  bool ok = true;
  for (size_t i = 0; ok && i < ops.count; i++) {
    MlirOperation op = ops.items[i];
    if (mlirOperationGetNumRegions(op) && qv_attribute(op, "sym_name").ptr)
      ok = qv_fail(op, "cannot run a '%s' inside a function", qv_op_name(op));
    else if (qv_op_is(op, "builtin.module"))
      ok = qv_fail(op, "cannot run a module inside a function");
  }
  for (size_t i = 0; ok && i < ops.count; i++) {
    MlirOperation op = ops.items[i];
    if (qv_op_is(op, "func.call"))
      ok = visit_call(self, op, level, &depth);
    else if (qv_op_is(op, "qv.batch"))
      ok = lower_circuit(self->codegen, op);
    else if (qv_op_is(op, "qv.columns"))
      ok = fold_columns(self, op);
    else if (qv_op_is(op, "memref.get_global"))
      qv_map_set(&self->depth_of_function,
                 qv_key_pointer(qv_codegen_symbol(self->codegen, op, "name").ptr), 0);
  }
  free(ops.items);
  qv_map_set(&self->depth_of_function, qv_key_pointer(function.ptr), depth);
  return ok;
}

static void erase_unreached(const search *self) {
  MlirOperation next;
  for (MlirOperation op = mlirBlockGetFirstOperation(qv_body(self->codegen->module)); op.ptr;
       op = next) {
    next = mlirOperationGetNextInBlock(op);
    if (qv_map_get(&self->depth_of_function, qv_key_pointer(op.ptr)) != QV_NONE) continue;
    if (qv_op_is(op, "func.func") || qv_op_is(op, "memref.global"))
      mlirSymbolTableErase(self->codegen->symbols, op);
  }
}

bool qv_codegen_prune(qv_codegen *self) {
  search state = {.codegen = self, .ops = qv_ops_create(self->context)};
  bool ok = visit(&state, self->entry, 0);
  if (ok) erase_unreached(&state);
  qv_map_clear(&state.depth_of_function);
  qv_map_clear(&state.bits_of_circuit);
  qv_ops_destroy(state.ops);
  return ok;
}
