/* The direct way: an entry that only hands arrays from site to site becomes a script. Each value is
 * a list of registers: one for a scalar, and an array's words for a memref. */
#include "codegen/steps.h"

#include "mlir-c/AffineExpr.h"

typedef struct writer {
  QV_ARRAY(qv_step) steps;
  QV_ARRAY(qv_word) registers;
  QV_ARRAY(uint32_t) lists, parts;
  qv_map parts_of_value;
} writer;

static uint32_t add_registers(writer *self, size_t count) {
  for (size_t i = 0; i < count; i++) QV_PUSH(self->registers, (qv_word){0});
  return (uint32_t)(self->registers.count - count);
}

static uint32_t constant(writer *self, int64_t number) {
  QV_PUSH(self->registers, (qv_word){.integer = number});
  return (uint32_t)self->registers.count - 1;
}

static uint32_t step(writer *self, qv_opcode opcode, uint32_t a, uint32_t b) {
  uint32_t to = add_registers(self, 1);
  QV_PUSH(self->steps, (qv_step){opcode, to, a, b});
  return to;
}

static size_t rank_of(MlirValue array) {
  return (size_t)mlirShapedTypeGetRank(mlirValueGetType(array));
}

static uint32_t part(const writer *self, MlirValue value, size_t index) {
  return self->parts.items[qv_map_get(&self->parts_of_value, qv_key_pointer(value.ptr)) + index];
}

static size_t part_count(MlirValue value) {
  return qv_codegen_is_array(value) ? qv_array_words(rank_of(value)) : 1;
}

static bool define(writer *self, MlirValue value, const uint32_t *parts) {
  qv_map_set(&self->parts_of_value, qv_key_pointer(value.ptr), (uint32_t)self->parts.count);
  for (size_t i = 0; i < part_count(value); i++) QV_PUSH(self->parts, parts[i]);
  return true;
}

static bool define_scalar(writer *self, MlirValue value, uint32_t only) {
  uint32_t parts[QV_WORD_SHAPE] = {only};
  return define(self, value, parts);
}

enum { MAX_PARTS = QV_WORD_SHAPE + (2 * QV_VIEW_MAX_RANK) };

static bool write_site(writer *self, MlirOperation op) {
  qv_step perform = {QV_STEP_PERFORM, 0, qv_codegen_site_number(op), (uint32_t)self->lists.count};
  for (size_t i = 0; i < qv_operand_count(op); i++)
    for (size_t j = 0; j < part_count(qv_operand(op, i)); j++)
      QV_PUSH(self->lists, part(self, qv_operand(op, i), j));
  if (mlirOperationGetNumResults(op)) {
    uint32_t parts[MAX_PARTS] = {0};
    perform.to = add_registers(self, part_count(qv_result(op)));
    for (uint32_t i = 0; i < MAX_PARTS; i++) parts[i] = perform.to + i;
    define(self, qv_result(op), parts);
  }
  QV_PUSH(self->steps, perform);
  return true;
}

static bool is_word(MlirType type) {
  return mlirTypeIsAIndex(type) ||
         (mlirTypeIsAInteger(type) && mlirIntegerTypeGetWidth(type) == 64);
}

static bool write_constant(writer *self, MlirOperation op) {
  MlirAttribute value = qv_attribute(op, "value");
  MlirType type = mlirAttributeGetType(value);
  qv_word word;
  if (mlirTypeIsAF64(type))
    word.real = mlirFloatAttrGetValueDouble(value);
  else if (mlirAttributeIsABool(value))
    word.integer = mlirBoolAttrGetValue(value);
  else if (is_word(type))
    word.integer = mlirIntegerAttrGetValueInt(value);
  else
    return false;
  return define_scalar(self, qv_result(op), constant(self, word.integer));
}

static bool write_alias(writer *self, MlirOperation op) {
  MlirValue source = qv_operand(op, 0);
  if (!qv_codegen_is_array(source) &&
      !(is_word(mlirValueGetType(source)) && is_word(mlirValueGetType(qv_result(op)))))
    return false;
  qv_map_set(&self->parts_of_value, qv_key_pointer(qv_result(op).ptr),
             qv_map_get(&self->parts_of_value, qv_key_pointer(source.ptr)));
  return true;
}

static bool write_alloca(writer *self, MlirOperation op) {
  MlirType type = mlirValueGetType(qv_result(op));
  qv_shape shape = qv_codegen_shape(type);
  size_t bytes;
  if (!qv_view_make_dense(&shape, &bytes)) return false;
  uint32_t address = step(self, QV_STEP_ADDRESS, add_registers(self, (bytes / 8) + 1), 0);
  uint32_t parts[MAX_PARTS] = {address, address, constant(self, 0)};
  for (size_t i = 0; i < shape.rank; i++) {
    parts[QV_WORD_SHAPE + i] = constant(self, shape.shape[i]);
    parts[QV_WORD_SHAPE + shape.rank + i] = constant(self, shape.strides[i]);
  }
  return define(self, qv_result(op), parts);
}

static bool write_dim(writer *self, MlirOperation op) {
  int64_t axis;
  MlirValue array = qv_operand(op, 0);
  return qv_match_index(qv_operand(op, 1), &axis) && (uint64_t)axis < rank_of(array) &&
         define_scalar(self, qv_result(op), part(self, array, QV_WORD_SHAPE + (size_t)axis));
}

/* Its results are the buffer, and then the array's words from the offset on. */
static bool write_metadata(writer *self, MlirOperation op) {
  MlirValue array = qv_operand(op, 0);
  uint32_t buffer[] = {part(self, array, QV_WORD_BLOCK), part(self, array, QV_WORD_BASE),
                       constant(self, 0)};
  define(self, qv_result(op), buffer);
  for (intptr_t i = 1; i < mlirOperationGetNumResults(op); i++)
    define_scalar(self, mlirOperationGetResult(op, i), part(self, array, QV_WORD_BASE + (size_t)i));
  return true;
}

static bool write_reinterpret(writer *self, MlirOperation op) {
  static const char *const lists[] = {"static_offsets", "static_sizes", "static_strides"};
  MlirValue source = qv_operand(op, 0);
  uint32_t parts[MAX_PARTS] = {part(self, source, QV_WORD_BLOCK), part(self, source, QV_WORD_BASE)};
  size_t count = QV_WORD_OFFSET;
  size_t operand = 1;
  for (size_t i = 0; i < QV_COUNT_OF(lists); i++) {
    MlirAttribute list = qv_attribute(op, lists[i]);
    for (intptr_t j = 0; j < mlirDenseArrayGetNumElements(list); j++) {
      int64_t entry = mlirDenseI64ArrayGetElement(list, j);
      parts[count++] = mlirShapedTypeIsDynamicSize(entry) ? part(self, qv_operand(op, operand++), 0)
                                                          : constant(self, entry);
    }
  }
  return define(self, qv_result(op), parts);
}

static bool write_transpose(writer *self, MlirOperation op) {
  MlirValue source = qv_operand(op, 0);
  MlirAffineMap order = mlirAffineMapAttrGetValue(qv_attribute(op, "permutation"));
  size_t rank = rank_of(source);
  uint32_t parts[MAX_PARTS] = {0};
  for (size_t i = 0; i < QV_WORD_SHAPE; i++) parts[i] = part(self, source, i);
  for (size_t i = 0; i < rank; i++) {
    size_t from = (size_t)mlirAffineDimExprGetPosition(mlirAffineMapGetResult(order, (intptr_t)i));
    parts[QV_WORD_SHAPE + i] = part(self, source, QV_WORD_SHAPE + from);
    parts[QV_WORD_SHAPE + rank + i] = part(self, source, QV_WORD_SHAPE + rank + from);
  }
  return define(self, qv_result(op), parts);
}

/* A load or a store, of an element that fits a register. */
static bool write_access(writer *self, MlirOperation op) {
  size_t first = qv_op_is(op, "memref.store");
  MlirValue array = qv_operand(op, first);
  uint32_t size = (uint32_t)qv_dtype_size(qv_codegen_shape(mlirValueGetType(array)).dtype);
  if (size > sizeof(qv_word)) return false;
  size_t rank = rank_of(array);
  uint32_t offset = part(self, array, QV_WORD_OFFSET);
  for (size_t i = 0; i < rank; i++) {
    uint32_t along = step(self, QV_STEP_MULTIPLY, part(self, qv_operand(op, first + 1 + i), 0),
                          part(self, array, QV_WORD_SHAPE + rank + i));
    offset = step(self, QV_STEP_ADD, offset, along);
  }
  uint32_t bytes = step(self, QV_STEP_MULTIPLY, offset, constant(self, size));
  uint32_t address = step(self, QV_STEP_ADD, part(self, array, QV_WORD_BASE), bytes);
  if (!first) return define_scalar(self, qv_result(op), step(self, QV_STEP_LOAD, address, size));
  QV_PUSH(self->steps, (qv_step){QV_STEP_STORE, address, part(self, qv_operand(op, 0), 0), size});
  return true;
}

static bool write_op(writer *self, MlirOperation op) {
  static const struct {
    const char *name;
    bool (*write)(writer *self, MlirOperation op);
  } writers[] = {
      {"qv.host", write_site},
      {"arith.constant", write_constant},
      {"arith.index_cast", write_alias},
      {"memref.cast", write_alias},
      {"memref.alloca", write_alloca},
      {"memref.dim", write_dim},
      {"memref.extract_strided_metadata", write_metadata},
      {"memref.reinterpret_cast", write_reinterpret},
      {"memref.transpose", write_transpose},
      {"memref.load", write_access},
      {"memref.store", write_access},
  };
  /* A division by anything but a positive constant has a guard, which is a branch. */
  static const char *const arithmetic[] = {
      [QV_STEP_ADD] = "arith.addi",      [QV_STEP_SUBTRACT] = "arith.subi",
      [QV_STEP_MULTIPLY] = "arith.muli", [QV_STEP_DIVIDE] = "arith.divsi",
      [QV_STEP_MIN] = "arith.minsi",     [QV_STEP_MAX] = "arith.maxsi"};
  for (size_t i = 0; i < QV_COUNT_OF(writers); i++)
    if (qv_op_is(op, writers[i].name)) return writers[i].write(self, op);
  for (size_t i = 0; i < QV_COUNT_OF(arithmetic); i++)
    if (qv_op_is(op, arithmetic[i]) && is_word(mlirValueGetType(qv_result(op))))
      return define_scalar(self, qv_result(op),
                           step(self, (qv_opcode)i, part(self, qv_operand(op, 0), 0),
                                part(self, qv_operand(op, 1), 0)));
  return qv_op_is(op, "func.return");
}

bool qv_codegen_script(qv_codegen *self) {
  writer state = {0};
  bool ok = true;
  QV_EACH_OP(op, qv_body(self->entry)) ok = ok && write_op(&state, op);
  if (ok)
    self->owned->image.script = (qv_script){
        .steps = qv_codegen_keep(self, state.steps.items, state.steps.count, sizeof(qv_step)),
        .step_count = state.steps.count,
        .lists = qv_codegen_keep(self, state.lists.items, state.lists.count, sizeof(uint32_t)),
        .list_length = state.lists.count,
        .registers =
            qv_codegen_keep(self, state.registers.items, state.registers.count, sizeof(qv_word)),
        .register_count = state.registers.count};
  free(state.steps.items);
  free(state.registers.items);
  free(state.lists.items);
  free(state.parts.items);
  qv_map_clear(&state.parts_of_value);
  return ok;
}
