/* Writes one kernel as MLIR. Each op has its twin in runtime/src/cpu/kernels/, and must round as
 * that does: the same products, the same FMAs, and sums in the same order. */
#ifndef QV_PASSES_KERNELS_EMITTER_H
#define QV_PASSES_KERNELS_EMITTER_H

#include "base/array.h"
#include "cpu/special/sketch.h"
#include "support/builder.h"

typedef struct qv_complex {
  MlirValue re, im;
} qv_complex;

typedef struct qv_emitter {
  qv_builder builder;
  MlirContext context;
  MlirType pointer, word, vector;
  qv_sketch_target target;
  const qv_sketch *sketch;
  int set_size;
  MlirValue words, slots, bins, selector;
} qv_emitter;

/* One op's numbers. What is null has not been needed yet. */
typedef struct qv_operands {
  const qv_sketch_op *op;
  size_t first_word;
  MlirValue first_entry, table, places[QV_MAX_REGISTERS];
  qv_complex entries[QV_MAX_REGISTERS];
} qv_operands;

/* values.c: integers are of 64 bits, and offsets count bytes. */
MlirValue qv_kernel_integer(qv_emitter *self, uint64_t value);
MlirValue qv_kernel_splat(qv_emitter *self, double value);
MlirValue qv_kernel_binary(qv_emitter *self, const char *name, MlirValue a, MlirValue b);
MlirValue qv_kernel_with(qv_emitter *self, const char *name, MlirValue a, uint64_t b);
MlirValue qv_kernel_offset(qv_emitter *self, MlirValue pointer, MlirValue bytes);
MlirValue qv_kernel_field(qv_emitter *self, MlirValue pointer, size_t bytes);
MlirValue qv_kernel_load(qv_emitter *self, MlirType type, MlirValue pointer);
void qv_kernel_store(qv_emitter *self, MlirValue value, MlirValue pointer);
MlirValue qv_kernel_word(qv_emitter *self, size_t index);
MlirValue qv_kernel_fma(qv_emitter *self, MlirValue a, MlirValue b, MlirValue c);
MlirValue qv_kernel_negate(qv_emitter *self, MlirValue a);
MlirValue qv_kernel_permute(qv_emitter *self, MlirValue a, unsigned lane_flip);
qv_complex qv_kernel_partner(qv_emitter *self, qv_complex a, unsigned lane_flip);

/* operands.c */
MlirValue qv_operands_test(qv_emitter *self, const qv_operands *operands);
/* A part of register k's coefficient. */
MlirValue qv_operands_real(qv_emitter *self, qv_operands *operands, int k);
qv_complex qv_operands_entry(qv_emitter *self, qv_operands *operands, int k);
/* The address of the op's bin: by the selector if it is indexed, and by register k's entry if it
 * has entries in place of a table. */
MlirValue qv_operands_bin(qv_emitter *self, qv_operands *operands, int k);

/* gates.c */
void qv_kernel_gate(qv_emitter *self, qv_operands *operands, qv_complex *set);

/* taps.c */
void qv_kernel_tap(qv_emitter *self, qv_operands *operands, const qv_complex *psi,
                   const qv_complex *lambda);

/* sweep.c: adds a function of the type qv_special_kernel. */
void qv_kernel_add(MlirModule module, qv_sketch_target target, const qv_sketch *sketch,
                   const char *name);

#endif
