#include "support/graph.h"

bool qv_is_private(MlirOperation symbol) {
  MlirAttribute visibility = qv_attribute(symbol, "sym_visibility");
  return visibility.ptr && mlirAttributeIsAString(visibility) &&
         strcmp(qv_string_of(visibility), "private") == 0;
}

typedef struct collector {
  const char *name;
  qv_op_list ops;
} collector;

static MlirWalkResult collect(MlirOperation op, void *user) {
  collector *self = user;
  if (!self->name || qv_op_is(op, self->name)) QV_PUSH(self->ops, op);
  return MlirWalkResultAdvance;
}

qv_op_list qv_collect_ops(MlirOperation root, const char *name) {
  collector self = {.name = name};
  mlirOperationWalk(root, collect, &self, MlirWalkPostOrder);
  return self.ops;
}

MlirOperation qv_ancestor_in(MlirBlock block, MlirOperation op) {
  while (op.ptr && !mlirBlockEqual(mlirOperationGetBlock(op), block))
    op = mlirOperationGetParentOperation(op);
  return op;
}

MlirOpOperand qv_only_use(MlirValue value) {
  MlirOpOperand use = mlirValueGetFirstUse(value);
  return use.ptr && !mlirOpOperandGetNextUse(use).ptr ? use : (MlirOpOperand){0};
}
