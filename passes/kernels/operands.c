/* Finds an op's coefficients and bins from its words, each once and only on need. */
#include "kernels/emitter.h"

enum { SHIFT, MASK, TABLE };

static size_t index_words(const qv_operands *operands) {
  return operands->first_word + (operands->op->is_tested ? 2 : 0);
}

static size_t bin_word(const qv_operands *operands) {
  return index_words(operands) + (operands->op->is_indexed ? TABLE + 1 : 0);
}

MlirValue qv_operands_test(qv_emitter *self, const qv_operands *operands) {
  MlirValue bits = qv_kernel_binary(self, "arith.andi", self->selector,
                                    qv_kernel_word(self, operands->first_word));
  return qv_emit_compare(self->builder, QV_EQ, (qv_index){.value = bits},
                         (qv_index){.value = qv_kernel_word(self, operands->first_word + 1)});
}

static MlirValue first_entry(qv_emitter *self, qv_operands *operands) {
  if (operands->first_entry.ptr) return operands->first_entry;
  size_t words = index_words(operands);
  MlirValue shifted =
      qv_kernel_binary(self, "arith.shrui", self->selector, qv_kernel_word(self, words + SHIFT));
  return operands->first_entry =
             qv_kernel_binary(self, "arith.andi", shifted, qv_kernel_word(self, words + MASK));
}

static MlirValue entry_word(qv_emitter *self, qv_operands *operands, int k) {
  const qv_sketch_op *op = operands->op;
  MlirValue word = qv_kernel_word(self, bin_word(operands) + qv_is_tap(op->kind) + op->entries[k]);
  return op->is_indexed ? qv_kernel_binary(self, "arith.xori", first_entry(self, operands), word)
                        : word;
}

static MlirValue look_up(qv_emitter *self, qv_operands *operands, MlirValue entry) {
  if (!operands->table.ptr) {
    size_t word = index_words(operands) + TABLE;
    operands->table = qv_kernel_load(self, self->pointer,
                                     qv_kernel_field(self, self->words, word * sizeof(uint64_t)));
  }
  MlirValue place =
      qv_kernel_offset(self, operands->table, qv_kernel_with(self, "arith.shli", entry, 2));
  MlirValue address = qv_kernel_load(self, mlirIntegerTypeGet(self->context, 32), place);
  return qv_emit(self->builder, "arith.extui", self->word, 1, &address);
}

MlirValue qv_operands_real(qv_emitter *self, qv_operands *operands, int k) {
  size_t entry = operands->op->entries[k];
  if (operands->places[entry].ptr) return operands->entries[entry].re;
  MlirValue address = entry_word(self, operands, k);
  if (operands->op->is_indexed) address = look_up(self, operands, address);
  operands->places[entry] = qv_kernel_offset(self, self->slots, address);
  return operands->entries[entry].re = qv_kernel_load(self, self->vector, operands->places[entry]);
}

qv_complex qv_operands_entry(qv_emitter *self, qv_operands *operands, int k) {
  size_t entry = operands->op->entries[k];
  qv_operands_real(self, operands, k);
  if (!operands->entries[entry].im.ptr)
    operands->entries[entry].im = qv_kernel_load(
        self, self->vector,
        qv_kernel_field(self, operands->places[entry], (size_t)self->target.vector_bytes));
  return operands->entries[entry];
}

MlirValue qv_operands_bin(qv_emitter *self, qv_operands *operands, int k) {
  const qv_sketch_op *op = operands->op;
  MlirValue bin = qv_kernel_word(self, bin_word(operands));
  if (op->kind == QV_OP_TAP_BINS)
    bin = qv_kernel_binary(self, "arith.addi", bin, entry_word(self, operands, k));
  else if (op->is_indexed && !op->entry_count)
    bin = qv_kernel_binary(self, "arith.addi", bin, first_entry(self, operands));
  return qv_kernel_offset(
      self, self->bins,
      qv_kernel_with(self, "arith.muli", bin, (uint64_t)self->target.vector_bytes));
}
