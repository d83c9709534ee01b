/* Numbers, addresses and vectors. Memory goes through the LLVM dialect, as addresses are XORs of
 * bytes that no memref's layout describes. */
#include "kernels/emitter.h"

static int count_lanes(const qv_emitter *self) {
  return self->target.vector_bytes / self->target.real_bytes;
}

static MlirValue emit_with(qv_emitter *self, qv_op_parts parts, MlirType result) {
  parts.location = self->builder.location;
  parts.results = &result;
  parts.result_count = 1;
  return qv_result(qv_build(self->builder.cursor, parts));
}

MlirValue qv_kernel_integer(qv_emitter *self, uint64_t value) {
  return qv_emit_constant(self->builder, mlirIntegerAttrGet(self->word, (int64_t)value));
}

MlirValue qv_kernel_splat(qv_emitter *self, double value) {
  MlirAttribute element =
      mlirFloatAttrDoubleGet(self->context, mlirShapedTypeGetElementType(self->vector), value);
  return qv_emit_constant(self->builder, mlirDenseElementsAttrSplatGet(self->vector, element));
}

MlirValue qv_kernel_binary(qv_emitter *self, const char *name, MlirValue a, MlirValue b) {
  return qv_emit_binary(self->builder, name, a, b);
}

MlirValue qv_kernel_with(qv_emitter *self, const char *name, MlirValue a, uint64_t b) {
  return qv_kernel_binary(self, name, a, qv_kernel_integer(self, b));
}

/* Without `bytes`, by `constant`. */
static MlirValue advance(qv_emitter *self, MlirValue pointer, MlirValue bytes, int32_t constant) {
  int32_t index = bytes.ptr ? INT32_MIN : constant;
  MlirNamedAttribute attributes[] = {
      qv_named("rawConstantIndices", mlirDenseI32ArrayGet(self->context, 1, &index)),
      qv_named("elem_type", mlirTypeAttrGet(mlirIntegerTypeGet(self->context, 8)))};
  return emit_with(self,
                   (qv_op_parts){.name = "llvm.getelementptr",
                                 .operands = (MlirValue[]){pointer, bytes},
                                 .operand_count = bytes.ptr ? 2 : 1,
                                 .attributes = attributes,
                                 .attribute_count = QV_LENGTH(attributes)},
                   self->pointer);
}

MlirValue qv_kernel_offset(qv_emitter *self, MlirValue pointer, MlirValue bytes) {
  return advance(self, pointer, bytes, 0);
}

MlirValue qv_kernel_field(qv_emitter *self, MlirValue pointer, size_t bytes) {
  return bytes ? advance(self, pointer, (MlirValue){0}, (int32_t)bytes) : pointer;
}

MlirValue qv_kernel_load(qv_emitter *self, MlirType type, MlirValue pointer) {
  return qv_emit(self->builder, "llvm.load", type, 1, &pointer);
}

void qv_kernel_store(qv_emitter *self, MlirValue value, MlirValue pointer) {
  qv_build(self->builder.cursor, (qv_op_parts){.name = "llvm.store",
                                               .location = self->builder.location,
                                               .operands = (MlirValue[]){value, pointer},
                                               .operand_count = 2});
}

MlirValue qv_kernel_word(qv_emitter *self, size_t index) {
  const qv_sketch_word *word = &self->sketch->words[index];
  if (!word->varies) return qv_kernel_integer(self, word->value);
  return qv_kernel_load(self, self->word,
                        qv_kernel_field(self, self->words, index * sizeof(uint64_t)));
}

MlirValue qv_kernel_fma(qv_emitter *self, MlirValue a, MlirValue b, MlirValue c) {
  return qv_emit(self->builder, "vector.fma", self->vector, 3, (MlirValue[]){a, b, c});
}

MlirValue qv_kernel_negate(qv_emitter *self, MlirValue a) {
  return qv_emit(self->builder, "arith.negf", self->vector, 1, &a);
}

MlirValue qv_kernel_permute(qv_emitter *self, MlirValue a, unsigned lane_flip) {
  if (!lane_flip) return a;
  int64_t lanes[64 / sizeof(float)];
  for (int lane = 0; lane < count_lanes(self); lane++) lanes[lane] = (unsigned)lane ^ lane_flip;
  MlirNamedAttribute mask =
      qv_named("mask", mlirDenseI64ArrayGet(self->context, count_lanes(self), lanes));
  return emit_with(self,
                   (qv_op_parts){.name = "vector.shuffle",
                                 .operands = (MlirValue[]){a, a},
                                 .operand_count = 2,
                                 .attributes = &mask,
                                 .attribute_count = 1},
                   self->vector);
}

qv_complex qv_kernel_partner(qv_emitter *self, qv_complex a, unsigned lane_flip) {
  MlirValue re = qv_kernel_permute(self, a.re, lane_flip);
  return (qv_complex){re, qv_kernel_permute(self, a.im, lane_flip)};
}
