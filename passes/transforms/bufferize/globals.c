/* The module's constant buffers. */
#include "transforms/bufferize/steps.h"

#include "dialect/ops.h"

MlirAttribute qv_constant_of(const qv_bufferizer *self, MlirValue root) {
  MlirOperation op = qv_definition(root);
  if (!qv_op_is(op, "memref.get_global")) return (MlirAttribute){0};
  MlirOperation global =
      mlirSymbolTableLookup(self->symbols, mlirFlatSymbolRefAttrGetValue(qv_attribute(op, "name")));
  bool is_constant = global.ptr && qv_attribute(global, "constant").ptr;
  return is_constant ? qv_attribute(global, "initial_value") : (MlirAttribute){0};
}

void qv_splats_to_fills(const qv_bufferizer *self, MlirOperation function) {
  qv_op_list copies = qv_collect_ops(function, "memref.copy");
  for (size_t i = 0; i < copies.count; i++) {
    MlirOperation copy = copies.items[i];
    MlirAttribute constant = qv_constant_of(self, qv_root_of(qv_operand(copy, 0)));
    if (!qv_is_splat(constant) || !mlirTypeIsAMemRef(mlirValueGetType(qv_operand(copy, 1))))
      continue;
    qv_emit_splat(qv_builder_before(copy), constant, qv_operand(copy, 1));
    mlirOperationDestroy(copy);
  }
  free(copies.items);
}

static MlirWalkResult note_symbols(MlirOperation op, void *used) {
  if (qv_is_circuit(op)) return MlirWalkResultSkip;
  for (intptr_t i = 0; i < mlirOperationGetNumAttributes(op); i++) {
    MlirAttribute attribute = mlirOperationGetAttribute(op, i).attribute;
    if (mlirAttributeIsASymbolRef(attribute))
      qv_map_set(used, qv_key_pointer(mlirSymbolRefAttrGetRootReference(attribute).data), 0);
  }
  return MlirWalkResultAdvance;
}

void qv_drop_unused_constants(MlirOperation module) {
  qv_map used = {0};
  mlirOperationWalk(module, note_symbols, &used, MlirWalkPreOrder);
  for (MlirOperation op = mlirBlockGetFirstOperation(qv_body(module)), next; op.ptr; op = next) {
    next = mlirOperationGetNextInBlock(op);
    if (!qv_op_is(op, "memref.global") || !qv_is_private(op) || !qv_attribute(op, "constant").ptr)
      continue;
    const char *name = mlirStringAttrGetValue(qv_attribute(op, "sym_name")).data;
    if (qv_map_get(&used, qv_key_pointer(name)) == QV_NONE) mlirOperationDestroy(op);
  }
  qv_map_clear(&used);
}
