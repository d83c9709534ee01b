/* The functions that upstream MLIR lacks. The real ones are computed in f64. */
#include "transforms/stablehlo/scalar.h"

#include <math.h>

static MlirValue widened(qv_scalar s) {
  MlirType f64 = mlirF64TypeGet(mlirOperationGetContext(s.op));
  return qv_convert(s.builder, s.x, QV_FLOAT, f64, QV_FLOAT);
}

static MlirValue narrowed(qv_scalar s, MlirValue result) {
  return qv_convert(s.builder, result, QV_FLOAT, mlirValueGetType(s.x), QV_FLOAT);
}

static MlirValue plus(qv_builder b, MlirValue x, double number) {
  return qv_add(b, x, qv_like(b, x, number));
}

static MlirValue times(qv_builder b, MlirValue x, double number) {
  return qv_multiply(b, x, qv_like(b, x, number));
}

static MlirValue over(qv_builder b, double number, MlirValue x) {
  return qv_divide(b, qv_like(b, x, number), x);
}

static MlirValue one_minus(qv_builder b, MlirValue x) {
  return qv_subtract(b, qv_like(b, x, 1), x);
}

static MlirValue negated(qv_builder b, MlirValue x) { return qv_unary(b, "arith.negf", x); }

/* The coefficients start with the constant one. */
static MlirValue polynomial(qv_builder b, MlirValue x, const double *coefficients, size_t count) {
  MlirValue sum = qv_like(b, x, coefficients[--count]);
  while (count) sum = plus(b, qv_multiply(b, sum, x), coefficients[--count]);
  return sum;
}

/* Winitzki's closed form is right to 2 digits or more, and each of Halley's steps triples that. */
MlirValue qv_erf_inverse(qv_scalar s) {
  const double shape = 0.147;
  qv_builder b = s.builder;
  MlirValue x = widened(s);
  MlirValue a = qv_unary(b, "math.absf", x);
  MlirValue rest = one_minus(b, a);
  MlirValue log = qv_unary(b, "math.log", qv_multiply(b, rest, plus(b, a, 1)));
  MlirValue middle = plus(b, times(b, log, 0.5), 2 / (M_PI * shape));
  MlirValue radicand = qv_subtract(b, qv_multiply(b, middle, middle), times(b, log, 1 / shape));
  MlirValue y = qv_unary(b, "math.sqrt", qv_subtract(b, qv_unary(b, "math.sqrt", radicand), middle));
  y = qv_select(b, qv_compare_with(b, QV_SLT, a, 0.01), times(b, a, 1 / M_2_SQRTPI), y);
  MlirValue is_tail = qv_compare_with(b, QV_SGT, a, 0.5);
  for (int step = 0; step < (mlirTypeIsAF64(mlirValueGetType(s.x)) ? 3 : 2); step++) {
    MlirValue in_tail = qv_subtract(b, rest, qv_unary(b, "math.erfc", y));
    MlirValue error = qv_select(b, is_tail, in_tail, qv_subtract(b, qv_unary(b, "math.erf", y), a));
    MlirValue slope = times(b, qv_unary(b, "math.exp", negated(b, qv_multiply(b, y, y))), M_2_SQRTPI);
    y = qv_subtract(b, y, qv_divide(b, error, qv_add(b, slope, qv_multiply(b, y, error))));
  }
  y = qv_select(b, qv_compare_with(b, QV_EQ, a, 1), qv_like(b, y, INFINITY), y);
  return narrowed(s, qv_emit_binary(b, "math.copysign", y, x));
}

/* From here on, seven terms of the asymptotic series give all the digits of an f64. */
enum { ASYMPTOTIC = 10 };

/* An argument of the gamma function, reflected to 1/2 or more, and then raised if it is small. */
typedef struct gamma_argument {
  MlirValue x, is_reflected, reflected, is_raised, raised;
  MlirValue inverse, inverse_square; /* of `raised` */
  MlirValue angle;                   /* π times x's distance from the nearest integer */
} gamma_argument;

static gamma_argument reduce_argument(qv_scalar s) {
  qv_builder b = s.builder;
  gamma_argument a = {.x = widened(s)};
  a.is_reflected = qv_compare_with(b, QV_SLT, a.x, 0.5);
  a.reflected = qv_select(b, a.is_reflected, one_minus(b, a.x), a.x);
  a.is_raised = qv_compare_with(b, QV_SLT, a.reflected, ASYMPTOTIC);
  a.raised = qv_select(b, a.is_raised, plus(b, a.reflected, ASYMPTOTIC), a.reflected);
  a.inverse = over(b, 1, a.raised);
  a.inverse_square = qv_multiply(b, a.inverse, a.inverse);
  a.angle = times(b, qv_subtract(b, a.x, qv_unary(b, "math.round", a.x)), M_PI);
  return a;
}

MlirValue qv_log_gamma(qv_scalar s) {
  /* B(2k) / (2k (2k - 1)), of the Bernoulli numbers B. */
  static const double series[] = {1. / 12,   -1. / 360,      1. / 1260, -1. / 1680,
                                  1. / 1188, -691. / 360360, 1. / 156};
  qv_builder b = s.builder;
  gamma_argument a = reduce_argument(s);
  MlirValue sum =
      qv_multiply(b, plus(b, a.raised, -0.5), plus(b, qv_unary(b, "math.log", a.raised), -1));
  MlirValue tail = polynomial(b, a.inverse_square, series, QV_COUNT_OF(series));
  sum = qv_add(b, plus(b, sum, (log(2 * M_PI) - 1) / 2), qv_multiply(b, tail, a.inverse));
  MlirValue product = a.reflected;
  for (int i = 1; i < ASYMPTOTIC; i++) product = qv_multiply(b, product, plus(b, a.reflected, i));
  sum = qv_select(b, a.is_raised, qv_subtract(b, sum, qv_unary(b, "math.log", product)), sum);
  MlirValue sine = qv_unary(b, "math.absf", qv_unary(b, "math.sin", a.angle));
  MlirValue mirror = negated(b, plus(b, qv_add(b, qv_unary(b, "math.log", sine), sum), -log(M_PI)));
  sum = qv_select(b, a.is_reflected, mirror, sum);
  MlirValue is_root = qv_compare_with(b, QV_EQ, a.x, 1);
  is_root = qv_or(b, is_root, qv_compare_with(b, QV_EQ, a.x, 2));
  sum = qv_select(b, is_root, qv_like(b, sum, 0), sum);
  MlirValue size = qv_unary(b, "math.absf", a.x);
  return narrowed(s, qv_select(b, qv_compare_with(b, QV_EQ, size, INFINITY), size, sum));
}

MlirValue qv_digamma(qv_scalar s) {
  /* B(2k) / 2k */
  static const double series[] = {0,         1. / 12,  -1. / 120,     1. / 252,
                                  -1. / 240, 1. / 132, -691. / 32760, 1. / 12};
  qv_builder b = s.builder;
  gamma_argument a = reduce_argument(s);
  MlirValue tail = polynomial(b, a.inverse_square, series, QV_COUNT_OF(series));
  tail = qv_add(b, tail, times(b, a.inverse, 0.5));
  MlirValue sum = qv_subtract(b, qv_unary(b, "math.log", a.raised), tail);
  MlirValue lowered = sum;
  for (int i = ASYMPTOTIC; i-- > 0;)
    lowered = qv_subtract(b, lowered, over(b, 1, plus(b, a.reflected, i)));
  sum = qv_select(b, a.is_raised, lowered, sum);
  MlirValue mirror = qv_subtract(b, sum, over(b, M_PI, qv_unary(b, "math.tan", a.angle)));
  mirror = qv_select(b, qv_compare_with(b, QV_EQ, a.angle, 0), qv_like(b, sum, NAN), mirror);
  return narrowed(s, qv_select(b, a.is_reflected, mirror, sum));
}

/* Upstream folds complex.log of complex.exp away, which forgets to reduce the angle. */
MlirValue qv_complex_log(qv_scalar s) {
  qv_builder b = s.builder;
  MlirValue x = qv_real(b, s.x);
  MlirValue size = qv_unary(b, "math.log", qv_cast(b, "complex.abs", s.x, mlirValueGetType(x)));
  return qv_complex(b, size, qv_emit_binary(b, "math.atan2", qv_imaginary(b, s.x), x));
}

/* i z, and z / i. Unlike a product, they keep the signs of zeros, which choose a cut's side. */
static MlirValue turn_left(qv_builder b, MlirValue z) {
  return qv_complex(b, negated(b, qv_imaginary(b, z)), qv_real(b, z));
}

static MlirValue turn_right(qv_builder b, MlirValue z) {
  return qv_complex(b, qv_imaginary(b, z), negated(b, qv_real(b, z)));
}

static MlirValue turned(qv_scalar s, qv_scalar_rule *rule) {
  s.x = turn_left(s.builder, s.x);
  return turn_right(s.builder, rule(s));
}

static MlirValue hyperbolic(qv_scalar s, const char *with_cosine, const char *with_sine) {
  qv_builder b = s.builder;
  MlirValue x = qv_real(b, s.x);
  MlirValue y = qv_imaginary(b, s.x);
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
  MlirValue x = qv_real(b, s.x);
  MlirValue y = qv_imaginary(b, s.x);
  MlirValue below = qv_unary(b, "complex.sqrt", qv_complex(b, one_minus(b, x), y));
  MlirValue above = qv_unary(b, "complex.sqrt", qv_complex(b, plus(b, x, 1), y));
  return (roots){qv_real(b, below),
                 qv_emit_binary(b, "math.copysign", qv_imaginary(b, below), negated(b, y)),
                 qv_real(b, above), qv_emit_binary(b, "math.copysign", qv_imaginary(b, above), y)};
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
  MlirValue real = qv_emit_binary(b, "math.atan2", qv_real(b, s.x), cosine);
  return qv_complex(b, real, imaginary_asin(b, &r));
}

MlirValue qv_complex_acos(qv_scalar s) {
  qv_builder b = s.builder;
  roots r = roots_of(s);
  MlirValue real = times(b, qv_emit_binary(b, "math.atan2", r.minus_real, r.plus_real), 2);
  return qv_complex(b, real, negated(b, imaginary_asin(b, &r)));
}

MlirValue qv_complex_acosh(qv_scalar s) {
  qv_builder b = s.builder;
  MlirValue angle = qv_complex_acos(s);
  MlirValue real = qv_unary(b, "math.absf", qv_imaginary(b, angle));
  return qv_complex(b, real,
                    qv_emit_binary(b, "math.copysign", qv_real(b, angle), qv_imaginary(b, s.x)));
}

/* On the right of the plane, where the logarithm's argument is positive; the function is odd. */
MlirValue qv_complex_atanh(qv_scalar s) {
  qv_builder b = s.builder;
  MlirValue x = qv_unary(b, "math.absf", qv_real(b, s.x));
  MlirValue y = qv_imaginary(b, s.x);
  MlirValue rest = one_minus(b, x);
  MlirValue square = qv_multiply(b, y, y);
  MlirValue ratio = qv_divide(b, times(b, x, 4), qv_add(b, qv_multiply(b, rest, rest), square));
  MlirValue real = times(b, qv_unary(b, "math.log1p", ratio), 0.25);
  MlirValue cosine = qv_subtract(b, qv_multiply(b, rest, plus(b, x, 1)), square);
  MlirValue angle = times(b, qv_emit_binary(b, "math.atan2", times(b, y, 2), cosine), 0.5);
  return qv_complex(b, qv_emit_binary(b, "math.copysign", real, qv_real(b, s.x)), angle);
}

MlirValue qv_complex_asinh(qv_scalar s) { return turned(s, qv_complex_asin); }
MlirValue qv_complex_atan(qv_scalar s) { return turned(s, qv_complex_atanh); }
