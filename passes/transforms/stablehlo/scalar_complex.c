/* The complex functions that upstream MLIR lacks. */
#include "transforms/stablehlo/scalar.h"

/* Upstream folds complex.log of complex.exp away, which forgets to reduce the angle. */
MlirValue qv_complex_log(qv_scalar s) {
  qv_builder b = s.builder;
  MlirValue x = qv_real_part(b, s.x);
  MlirValue size = qv_unary(b, "math.log", qv_cast(b, "complex.abs", s.x, mlirValueGetType(x)));
  return qv_complex(b, size, qv_emit_binary(b, "math.atan2", qv_imaginary_part(b, s.x), x));
}

/* i z, and z / i. Unlike a product, they keep the signs of zeros, which choose a cut's side. */
static MlirValue turn_left(qv_builder b, MlirValue z) {
  return qv_complex(b, qv_negated(b, qv_imaginary_part(b, z)), qv_real_part(b, z));
}

static MlirValue turn_right(qv_builder b, MlirValue z) {
  return qv_complex(b, qv_imaginary_part(b, z), qv_negated(b, qv_real_part(b, z)));
}

static MlirValue turned(qv_scalar s, qv_scalar_rule *rule) {
  s.x = turn_left(s.builder, s.x);
  return turn_right(s.builder, rule(s));
}

static MlirValue hyperbolic(qv_scalar s, const char *with_cosine, const char *with_sine) {
  qv_builder b = s.builder;
  MlirValue x = qv_real_part(b, s.x);
  MlirValue y = qv_imaginary_part(b, s.x);
  MlirValue real = qv_multiply(b, qv_unary(b, with_cosine, x), qv_unary(b, "math.cos", y));
  return qv_complex(b, real, qv_multiply(b, qv_unary(b, with_sine, x), qv_unary(b, "math.sin", y)));
}

MlirValue qv_complex_sinh(qv_scalar s) { return hyperbolic(s, "math.sinh", "math.cosh"); }
MlirValue qv_complex_cosh(qv_scalar s) { return hyperbolic(s, "math.cosh", "math.sinh"); }

/* The parts of sqrt(1 - z) and sqrt(1 + z), from which Kahan computes the inverse sine and cosine
 * without cancellation. */
typedef struct roots {
  MlirValue minus_real, minus_imaginary, plus_real, plus_imaginary;
} roots;

static roots roots_of(qv_scalar s) {
  qv_builder b = s.builder;
  MlirValue x = qv_real_part(b, s.x);
  MlirValue y = qv_imaginary_part(b, s.x);
  MlirValue below = qv_unary(b, "complex.sqrt", qv_complex(b, qv_one_minus(b, x), y));
  MlirValue above = qv_unary(b, "complex.sqrt", qv_complex(b, qv_plus(b, x, 1), y));
  return (roots){qv_real_part(b, below),
                 qv_emit_binary(b, "math.copysign", qv_imaginary_part(b, below), qv_negated(b, y)),
                 qv_real_part(b, above),
                 qv_emit_binary(b, "math.copysign", qv_imaginary_part(b, above), y)};
}

static MlirValue imaginary_asin(qv_builder b, const roots *r) {
  MlirValue first = qv_multiply(b, r->minus_real, r->plus_imaginary);
  return qv_unary(b, "math.asinh",
                  qv_subtract(b, first, qv_multiply(b, r->minus_imaginary, r->plus_real)));
}

MlirValue qv_complex_asin(qv_scalar s) {
  qv_builder b = s.builder;
  roots r = roots_of(s);
  MlirValue first = qv_multiply(b, r.minus_real, r.plus_real);
  MlirValue cosine = qv_subtract(b, first, qv_multiply(b, r.minus_imaginary, r.plus_imaginary));
  MlirValue real = qv_emit_binary(b, "math.atan2", qv_real_part(b, s.x), cosine);
  return qv_complex(b, real, imaginary_asin(b, &r));
}

MlirValue qv_complex_acos(qv_scalar s) {
  qv_builder b = s.builder;
  roots r = roots_of(s);
  MlirValue real = qv_times(b, qv_emit_binary(b, "math.atan2", r.minus_real, r.plus_real), 2);
  return qv_complex(b, real, qv_negated(b, imaginary_asin(b, &r)));
}

MlirValue qv_complex_acosh(qv_scalar s) {
  qv_builder b = s.builder;
  MlirValue angle = qv_complex_acos(s);
  MlirValue real = qv_unary(b, "math.absf", qv_imaginary_part(b, angle));
  return qv_complex(
      b, real,
      qv_emit_binary(b, "math.copysign", qv_real_part(b, angle), qv_imaginary_part(b, s.x)));
}

/* On the right of the plane, where the logarithm's argument is positive; the function is odd. */
MlirValue qv_complex_atanh(qv_scalar s) {
  qv_builder b = s.builder;
  MlirValue x = qv_unary(b, "math.absf", qv_real_part(b, s.x));
  MlirValue y = qv_imaginary_part(b, s.x);
  MlirValue rest = qv_one_minus(b, x);
  MlirValue square = qv_multiply(b, y, y);
  MlirValue ratio = qv_divide(b, qv_times(b, x, 4), qv_add(b, qv_multiply(b, rest, rest), square));
  MlirValue real = qv_times(b, qv_unary(b, "math.log1p", ratio), 0.25);
  MlirValue cosine = qv_subtract(b, qv_multiply(b, rest, qv_plus(b, x, 1)), square);
  MlirValue angle = qv_times(b, qv_emit_binary(b, "math.atan2", qv_times(b, y, 2), cosine), 0.5);
  return qv_complex(b, qv_emit_binary(b, "math.copysign", real, qv_real_part(b, s.x)), angle);
}

MlirValue qv_complex_asinh(qv_scalar s) { return turned(s, qv_complex_asin); }
MlirValue qv_complex_atan(qv_scalar s) { return turned(s, qv_complex_atanh); }
