/* The outline of a built circuit, by a walk. MLIR's C API cannot list an unregistered op's
 * properties, so this is only for modules that are known to have none. */
#include "cache/outline.h"

#include "dialect/ops.h"
#include "passes/places.h"
#include "support/near.h"

enum { BUFFER_WORDS = 4096 };

typedef struct walker {
  qv_outline *outline;
  qv_ops *ops;
  qv_hasher hasher;
  /* Both give numbers, in the order of first appearance. */
  qv_near_map values;
  qv_map known;
  uint32_t value_count;
  MlirIdentifier name;
  bool ok;
  size_t word_count;
  uint32_t words[BUFFER_WORDS]; /* BLAKE3 is several times as fast on long parts */
} walker;

static void flush(walker *self) {
  llvm_blake3_hasher_update(&self->hasher, self->words, self->word_count * sizeof *self->words);
  self->word_count = 0;
}

static void add(walker *self, uint32_t word) {
  if (self->word_count == BUFFER_WORDS) flush(self);
  self->words[self->word_count++] = word;
}

/* QV_NONE, which is no character, ends a text. */
static void add_characters(MlirStringRef text, void *self) {
  for (size_t i = 0; i < text.length; i++) add(self, (unsigned char)text.data[i]);
}

/* MLIR keeps one copy of each name, type and attribute, so only a new one needs its content. */
static bool add_handle(walker *self, const void *handle) {
  uint32_t number = qv_map_get(&self->known, qv_key_pointer(handle));
  add(self, number);
  if (number != QV_NONE) return false;
  qv_map_set(&self->known, qv_key_pointer(handle), (uint32_t)self->known.count);
  return true;
}

static void add_identifier(walker *self, MlirIdentifier name) {
  if (!add_handle(self, name.ptr)) return;
  add_characters(mlirIdentifierStr(name), self);
  add(self, QV_NONE);
}

static void add_type(walker *self, MlirType type) {
  if (!add_handle(self, type.ptr)) return;
  mlirTypePrint(type, add_characters, self);
  add(self, QV_NONE);
}

/* Printing is slow, and a circuit may have a new angle or list of qubits for each gate. */
static void add_attribute(walker *self, MlirAttribute attribute) {
  enum { ANGLE, QUBITS, PRINTED };
  if (mlirAttributeIsAFloat(attribute) && mlirTypeIsAF64(mlirAttributeGetType(attribute))) {
    uint64_t bits = qv_key_double(mlirFloatAttrGetValueDouble(attribute)).first;
    add(self, ANGLE);
    add(self, (uint32_t)bits);
    add(self, (uint32_t)(bits >> 32));
  } else if (mlirAttributeIsADenseI32Array(attribute)) {
    intptr_t count = mlirDenseArrayGetNumElements(attribute);
    add(self, QUBITS);
    add(self, (uint32_t)count);
    for (intptr_t i = 0; i < count; i++)
      add(self, (uint32_t)mlirDenseI32ArrayGetElement(attribute, i));
  } else {
    add(self, PRINTED);
    if (!add_handle(self, attribute.ptr)) return;
    mlirAttributePrint(attribute, add_characters, self);
    add(self, QV_NONE);
  }
}

static void add_attributes(walker *self, MlirOperation op) {
  intptr_t count = mlirOperationGetNumAttributes(op);
  add(self, (uint32_t)count);
  for (intptr_t i = 0; i < count; i++) {
    MlirNamedAttribute named = mlirOperationGetAttribute(op, i);
    add_identifier(self, named.name);
    if (named.name.ptr == self->name.ptr && qv_outline_declares(qv_ref(qv_op_name(op))))
      add(self, qv_outline_name(self->outline, QV_NAME_DECLARED,
                                mlirStringAttrGetValue(named.attribute), true));
    else
      add_attribute(self, named.attribute);
  }
}

static void define(walker *self, MlirValue value) {
  qv_near_set(&self->values, qv_near_value(value), self->value_count++);
  add_type(self, mlirValueGetType(value));
}

static void add_op(walker *self, MlirOperation op);

static void add_region(walker *self, MlirRegion region) {
  MlirBlock block = mlirRegionGetFirstBlock(region);
  if (!block.ptr || mlirBlockGetNextInRegion(block).ptr) {
    self->ok = false;
    return;
  }
  intptr_t count = mlirBlockGetNumArguments(block);
  add(self, (uint32_t)count);
  for (intptr_t i = 0; i < count; i++) define(self, mlirBlockGetArgument(block, i));
  QV_EACH_OP(op, block) {
    add(self, true);
    add_op(self, op);
  }
  add(self, false);
}

static void add_op(walker *self, MlirOperation op) {
  add_identifier(self, mlirOperationGetName(op));
  qv_op_class op_class = qv_ops_classify(self->ops, op).op_class;
  /* A program keeps no place of a value, and the builder gives arithmetic no flags. To list the
   * attributes of these ops, MLIR would make a dictionary for each. */
  if (op_class == QV_OP_CONSTANT) {
    add_attribute(self, qv_attribute(op, "value"));
  } else if (op_class != QV_OP_ARITHMETIC) {
    add(self, qv_outline_place(self->outline, qv_place_of(op), true));
    add_attributes(self, op);
  }
  size_t operands = qv_operand_count(op);
  add(self, (uint32_t)operands);
  for (size_t i = 0; i < operands; i++) {
    uint32_t number = qv_near_get(&self->values, qv_near_value(qv_operand(op, i)));
    self->ok &= number != QV_NONE;
    add(self, number);
  }
  intptr_t results = mlirOperationGetNumResults(op), regions = mlirOperationGetNumRegions(op);
  add(self, (uint32_t)results);
  for (intptr_t i = 0; i < results; i++) define(self, mlirOperationGetResult(op, i));
  add(self, (uint32_t)regions);
  for (intptr_t i = 0; i < regions; i++) add_region(self, mlirOperationGetRegion(op, i));
}

void qv_outline_built(MlirModule module, qv_outline *out_outline) {
  *out_outline = (qv_outline){0};
  walker self = {.outline = out_outline,
                 .ops = qv_ops_create(mlirModuleGetContext(module)),
                 .name = mlirIdentifierGet(mlirModuleGetContext(module), qv_ref("name")),
                 .ok = true};
  qv_hasher_begin(&self.hasher, "built circuit");
  add_op(&self, mlirModuleGetOperation(module));
  flush(&self);
  out_outline->shape = qv_hasher_end(&self.hasher);
  out_outline->is_whole = self.ok;
  qv_near_clear(&self.values);
  qv_map_clear(&self.known);
  qv_ops_destroy(self.ops);
}
