/* Builds arithmetic on scalars: integers, which are signless, floats and complex numbers. */
#ifndef QV_PASSES_TRANSFORMS_STABLEHLO_NUMBERS_H
#define QV_PASSES_TRANSFORMS_STABLEHLO_NUMBERS_H

#include "transforms/stablehlo/op.h"

typedef enum qv_kind { QV_BOOLEAN, QV_SIGNED, QV_UNSIGNED, QV_FLOAT, QV_COMPLEX, QV_KINDS } qv_kind;

/* Whether the lowering can compute with it. */
bool qv_is_number_type(MlirType type);

/* An integer counts as signed. */
qv_kind qv_kind_of(MlirType type);

/* These also know the signedness that qv_signs_strip took from a StableHLO op's types. */
qv_kind qv_kind_of_operand(MlirOperation op, size_t operand);
qv_kind qv_kind_of_result(MlirOperation op);

/* The same dense elements, with a type that has no sign. */
MlirAttribute qv_signless_elements(MlirAttribute dense);

/* Of an integer or a float. */
unsigned qv_width_of(MlirType type);

static inline MlirType qv_integer_type(qv_builder builder, unsigned width) {
  return mlirIntegerTypeGet(mlirLocationGetContext(builder.location), width);
}

/* Of a float or a complex number. */
static inline MlirType qv_part_type(MlirType type) {
  return mlirTypeIsAComplex(type) ? mlirComplexTypeGetElementType(type) : type;
}

MlirValue qv_emit_number(qv_builder builder, MlirType type, double number);

/* `parts` is an array of two floats. */
MlirValue qv_complex_constant(qv_builder builder, MlirType type, MlirAttribute parts);

/* Constants of the type of `like`. */
static inline MlirValue qv_like(qv_builder builder, MlirValue like, double number) {
  return qv_emit_number(builder, mlirValueGetType(like), number);
}
MlirValue qv_bits_like(qv_builder builder, MlirValue like, uint64_t bits);

static inline MlirValue qv_cast(qv_builder builder, const char *name, MlirValue x, MlirType type) {
  return qv_emit(builder, name, type, 1, &x);
}
static inline MlirValue qv_unary(qv_builder builder, const char *name, MlirValue x) {
  return qv_cast(builder, name, x, mlirValueGetType(x));
}

/* For any type; on booleans, the sum is "or". Only floats and complex numbers divide. */
MlirValue qv_add(qv_builder builder, MlirValue x, MlirValue y);
MlirValue qv_subtract(qv_builder builder, MlirValue x, MlirValue y);
MlirValue qv_multiply(qv_builder builder, MlirValue x, MlirValue y);
MlirValue qv_divide(qv_builder builder, MlirValue x, MlirValue y);

static inline MlirValue qv_plus(qv_builder builder, MlirValue x, double number) {
  return qv_add(builder, x, qv_like(builder, x, number));
}

static inline MlirValue qv_times(qv_builder builder, MlirValue x, double number) {
  return qv_multiply(builder, x, qv_like(builder, x, number));
}

static inline MlirValue qv_over(qv_builder builder, double number, MlirValue x) {
  return qv_divide(builder, qv_like(builder, x, number), x);
}

static inline MlirValue qv_one_minus(qv_builder builder, MlirValue x) {
  return qv_subtract(builder, qv_like(builder, x, 1), x);
}

static inline MlirValue qv_negated(qv_builder builder, MlirValue x) {
  return qv_unary(builder, "arith.negf", x);
}

static inline MlirValue qv_or(qv_builder builder, MlirValue x, MlirValue y) {
  return qv_emit_binary(builder, "arith.ori", x, y);
}

MlirValue qv_select(qv_builder builder, MlirValue condition, MlirValue x, MlirValue y);

/* Floats take the signed predicates. Only QV_NE holds for a NaN. */
MlirValue qv_compare(qv_builder builder, qv_predicate predicate, MlirValue x, MlirValue y);

static inline MlirValue qv_compare_with(qv_builder builder, qv_predicate predicate, MlirValue x,
                                        double number) {
  return qv_compare(builder, predicate, x, qv_like(builder, x, number));
}

/* An integer that orders floats from -NaN to +NaN, with -0 below +0. */
MlirValue qv_total_order(qv_builder builder, MlirValue x);

/* These take floats too. */
MlirValue qv_real_part(qv_builder builder, MlirValue x);
MlirValue qv_imaginary_part(qv_builder builder, MlirValue x);

MlirValue qv_complex(qv_builder builder, MlirValue real, MlirValue imaginary);

/* As stablehlo.convert. */
MlirValue qv_convert(qv_builder builder, MlirValue x, qv_kind from, MlirType type, qv_kind to);

/* An integer of that kind as an index from 0 to `last`. */
qv_index qv_clamped_index(qv_builder builder, MlirValue integer, qv_kind kind, qv_index last);

#endif
