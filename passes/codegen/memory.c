/* Allocations, copies and constants become sites, but for those too small to repay one. */
#include "codegen/steps.h"

enum {
  SMALL_ALLOC = 64,    /* the most bytes of a memref.alloc that moves to the stack */
  SMALL_ALLOCA = 4096, /* and of a memref.alloca that stays there */
  STACK_PER_FUNCTION = 32 << 10,
};

static void move_to_start(MlirOperation op) {
  MlirOperation first = mlirBlockGetFirstOperation(qv_body(qv_codegen_function_of(op)));
  if (!mlirOperationEqual(op, first)) mlirOperationMoveBefore(op, first);
}

static void erase_deallocations(MlirValue array) {
  MlirOpOperand next;
  for (MlirOpOperand use = mlirValueGetFirstUse(array); use.ptr; use = next) {
    next = mlirOpOperandGetNextUse(use);
    if (qv_op_is(mlirOpOperandGetOwner(use), "memref.dealloc"))
      mlirOperationDestroy(mlirOpOperandGetOwner(use));
  }
}

/* At the function's start, so that a loop does not grow the stack. */
static bool put_on_stack(qv_codegen *self, MlirOperation op, uint64_t *stack_bytes) {
  MlirType type = mlirValueGetType(qv_result(op));
  uint64_t bytes = qv_codegen_bytes(type);
  if (bytes > (qv_op_is(op, "memref.alloc") ? SMALL_ALLOC : SMALL_ALLOCA) ||
      *stack_bytes + bytes > STACK_PER_FUNCTION ||
      mlirAttributeIsAStridedLayout(mlirMemRefTypeGetLayout(type)) ||
      !mlirAffineMapIsIdentity(mlirMemRefTypeGetAffineMap(type)) ||
      qv_codegen_outlives_block(self, qv_result(op)))
    return false;
  *stack_bytes += bytes;
  erase_deallocations(qv_result(op));
  MlirNamedAttribute segments =
      qv_named("operandSegmentSizes", mlirDenseI32ArrayGet(self->context, 2, (int32_t[]){0, 0}));
  MlirOperation alloca =
      qv_build(qv_cursor_before(op), (qv_op_parts){.name = "memref.alloca",
                                                   .location = mlirOperationGetLocation(op),
                                                   .attributes = &segments,
                                                   .attribute_count = 1,
                                                   .results = &type,
                                                   .result_count = 1});
  qv_replace_op(op, alloca);
  move_to_start(alloca);
  return true;
}

static bool replace_by_array(MlirOperation op, MlirValue array) {
  if (!array.ptr) return false;
  mlirValueReplaceAllUsesOfWith(qv_result(op), array);
  mlirOperationDestroy(op);
  return true;
}

static bool host_allocation(qv_codegen *self, MlirOperation op) {
  qv_builder builder = qv_builder_before(op);
  MlirType type = mlirValueGetType(qv_result(op));
  qv_shape shape = qv_codegen_shape(type);
  MlirValue extents[QV_VIEW_MAX_RANK];
  size_t dynamic = 0;
  for (size_t i = 0; i < shape.rank; i++)
    extents[i] = shape.shape[i] < 0
                     ? qv_operand(op, dynamic++)
                     : qv_emit_index(builder, (qv_index){.constant = shape.shape[i]});
  qv_site site = {.kind = QV_SITE_ALLOCATE};
  return replace_by_array(op, qv_codegen_yield(self, builder, site, shape.rank, extents, type));
}

static void *keep_elements(qv_codegen *self, MlirAttribute value, qv_dtype dtype, size_t count) {
  if (dtype != QV_DTYPE_BOOL)
    return qv_codegen_keep(self, count ? mlirDenseElementsAttrGetRawData(value) : NULL, count,
                           qv_dtype_size(dtype));
  /* MLIR packs them as bits. */
  bool *elements = qv_codegen_keep(self, NULL, count, sizeof *elements);
  for (size_t i = 0; i < count; i++)
    elements[i] = mlirDenseElementsAttrGetBoolValue(value, (intptr_t)i);
  return elements;
}

static uint32_t constant_of(qv_codegen *self, MlirOperation global, MlirType type) {
  qv_key key = qv_key_pointer(global.ptr);
  uint32_t index = qv_map_get(&self->constant_of_name, key);
  if (index != QV_NONE) return index;
  MlirAttribute value = qv_attribute(global, "initial_value");
  size_t count = (size_t)mlirElementsAttrGetNumElements(value);
  qv_constant constant = {qv_codegen_shape(type), count > 1 && mlirDenseElementsAttrIsSplat(value)};
  constant.view.data =
      keep_elements(self, value, constant.view.dtype, constant.is_splat ? 1 : count);
  index = (uint32_t)self->owned->constants.count;
  qv_map_set(&self->constant_of_name, key, index);
  QV_PUSH(self->owned->constants, constant);
  return index;
}

/* The host keeps a constant's data, so that its size costs LLVM nothing. */
static bool host_constant(qv_codegen *self, MlirOperation op) {
  MlirOperation global = qv_codegen_symbol(self, op, "name");
  MlirType type = mlirValueGetType(qv_result(op));
  if (qv_codegen_bytes(type) == UINT64_MAX) return qv_fail(op, "no memory holds this global");
  if (!qv_attribute(global, "constant").ptr ||
      !mlirAttributeIsADenseElements(qv_attribute(global, "initial_value")))
    return qv_fail(op, "cannot run with the global '%s': it must be constant, with a dense value",
                   qv_string_of(qv_attribute(global, "sym_name")));
  move_to_start(op);
  qv_site site = {.kind = QV_SITE_CONSTANT, .index = constant_of(self, global, type)};
  return replace_by_array(op, qv_codegen_yield(self, qv_builder_before(op), site, 0, NULL, type));
}

static bool is_one_real(MlirValue array) {
  MlirType type = mlirValueGetType(array);
  return qv_codegen_bytes(type) == qv_dtype_size(qv_codegen_shape(type).dtype) &&
         !mlirTypeIsAComplex(mlirShapedTypeGetElementType(type));
}

/* linalg.copy may also convert. */
static bool is_copy(MlirOperation op) {
  if (!qv_op_is(op, "linalg.copy")) return qv_op_is(op, "memref.copy");
  return qv_operand_count(op) == 2 && qv_codegen_is_array(qv_operand(op, 0)) &&
         mlirTypeEqual(mlirShapedTypeGetElementType(mlirValueGetType(qv_operand(op, 0))),
                       mlirShapedTypeGetElementType(mlirValueGetType(qv_operand(op, 1))));
}

static void host_copy(qv_codegen *self, MlirOperation op) {
  if (!is_one_real(qv_operand(op, 0)) || !is_one_real(qv_operand(op, 1))) {
    qv_codegen_replace_by_site(self, op, (qv_site){.kind = QV_SITE_COPY});
    return;
  }
  qv_builder builder = qv_builder_before(op);
  qv_codegen_store(builder, qv_codegen_load(builder, qv_operand(op, 0)), qv_operand(op, 1));
  mlirOperationDestroy(op);
}

static bool is_allocation(MlirOperation op) {
  return qv_op_is(op, "memref.alloc") || qv_op_is(op, "memref.alloca");
}

static bool host_allocations(qv_codegen *self, MlirOperation function) {
  qv_op_list ops = qv_codegen_list(function);
  /* Moving one to the stack erases other ops of the list. */
  size_t count = 0;
  for (size_t i = 0; i < ops.count; i++)
    if (is_allocation(ops.items[i])) ops.items[count++] = ops.items[i];
  uint64_t stack_bytes = 0;
  bool ok = true;
  for (size_t i = 0; ok && i < count; i++)
    ok = put_on_stack(self, ops.items[i], &stack_bytes) || host_allocation(self, ops.items[i]);
  free(ops.items);
  return ok;
}

static void erase_globals(qv_codegen *self) {
  MlirOperation next;
  for (MlirOperation op = mlirBlockGetFirstOperation(qv_body(self->module)); op.ptr; op = next) {
    next = mlirOperationGetNextInBlock(op);
    if (qv_op_is(op, "memref.global")) mlirSymbolTableErase(self->symbols, op);
  }
}

bool qv_codegen_host_memory(qv_codegen *self) {
  QV_EACH_OP(op, qv_body(self->module)) {
    if (!host_allocations(self, op)) return false;
  }
  qv_op_list ops = qv_codegen_list(self->module);
  bool ok = true;
  for (size_t i = 0; ok && i < ops.count; i++) {
    MlirOperation op = ops.items[i];
    if (qv_op_is(op, "memref.dealloc"))
      qv_codegen_replace_by_site(self, op, (qv_site){.kind = QV_SITE_FREE});
    else if (is_copy(op))
      host_copy(self, op);
    else if (qv_op_is(op, "memref.get_global"))
      ok = host_constant(self, op);
  }
  free(ops.items);
  if (ok) erase_globals(self);
  return ok;
}
