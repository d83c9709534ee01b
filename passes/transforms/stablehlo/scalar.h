/* What each element-wise op does to one element. No result is undefined and nothing traps, so the
 * code may run where the program would not have run it. */
#ifndef QV_PASSES_TRANSFORMS_STABLEHLO_SCALAR_H
#define QV_PASSES_TRANSFORMS_STABLEHLO_SCALAR_H

#include "transforms/stablehlo/numbers.h"

bool qv_is_elementwise(MlirOperation op);

/* For an element-wise op on tensors of numbers. False after an error. */
bool qv_scalar_check(MlirOperation op);

enum { QV_MAX_ARITY = 3 };

/* Computes an element of a checked op's result from those of its operands. */
MlirValue qv_scalar_emit(qv_builder builder, MlirOperation op, const MlirValue *elements);

/* The rest is for the rules that are more than one upstream op. */

typedef struct qv_scalar {
  qv_builder builder;
  MlirOperation op;
  qv_kind kind; /* of the last operand */
  MlirValue x, y, z;
} qv_scalar;

typedef MlirValue qv_scalar_rule(qv_scalar s);

/* scalar_integer.c */
qv_scalar_rule qv_integer_divide, qv_integer_remainder, qv_integer_power, qv_integer_not,
    qv_integer_negate, qv_integer_sign, qv_shift_left, qv_shift_right, qv_shift_right_signed,
    qv_reduce_precision, qv_next_after;

/* scalar_special.c */
qv_scalar_rule qv_erf_inverse, qv_log_gamma, qv_digamma, qv_zeta, qv_polygamma, qv_bessel_i1e;

/* scalar_complex.c */
qv_scalar_rule qv_complex_log, qv_complex_sinh, qv_complex_cosh, qv_complex_asin, qv_complex_acos,
    qv_complex_atan, qv_complex_asinh, qv_complex_acosh, qv_complex_atanh;

#endif
