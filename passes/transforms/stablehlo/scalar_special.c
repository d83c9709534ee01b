/* The real functions that upstream MLIR lacks, computed in f64. */
#include "transforms/stablehlo/scalar.h"

#include <math.h>

static MlirValue widened(qv_scalar s, MlirValue x) {
  MlirType f64 = mlirF64TypeGet(mlirOperationGetContext(s.op));
  return qv_convert(s.builder, x, QV_FLOAT, f64, QV_FLOAT);
}

static MlirValue narrowed(qv_scalar s, MlirValue result) {
  return qv_convert(s.builder, result, QV_FLOAT, mlirValueGetType(s.x), QV_FLOAT);
}

/* The coefficients start with the constant one. */
static MlirValue polynomial(qv_builder b, MlirValue x, const double *coefficients, size_t count) {
  MlirValue sum = qv_like(b, x, coefficients[--count]);
  while (count) sum = qv_plus(b, qv_multiply(b, sum, x), coefficients[--count]);
  return sum;
}

/* Winitzki's closed form is right to 2 digits or more, and each of Halley's steps triples that. */
MlirValue qv_erf_inverse(qv_scalar s) {
  const double shape = 0.147;
  qv_builder b = s.builder;
  MlirValue x = widened(s, s.x);
  MlirValue a = qv_unary(b, "math.absf", x);
  MlirValue rest = qv_one_minus(b, a);
  MlirValue log = qv_unary(b, "math.log", qv_multiply(b, rest, qv_plus(b, a, 1)));
  MlirValue middle = qv_plus(b, qv_times(b, log, 0.5), 2 / (M_PI * shape));
  MlirValue radicand = qv_subtract(b, qv_multiply(b, middle, middle), qv_times(b, log, 1 / shape));
  MlirValue y =
      qv_unary(b, "math.sqrt", qv_subtract(b, qv_unary(b, "math.sqrt", radicand), middle));
  y = qv_select(b, qv_compare_with(b, QV_SLT, a, 0.01), qv_times(b, a, 1 / M_2_SQRTPI), y);
  MlirValue is_tail = qv_compare_with(b, QV_SGT, a, 0.5);
  for (int step = 0; step < (mlirTypeIsAF64(mlirValueGetType(s.x)) ? 3 : 2); step++) {
    MlirValue in_tail = qv_subtract(b, rest, qv_unary(b, "math.erfc", y));
    MlirValue error = qv_select(b, is_tail, in_tail, qv_subtract(b, qv_unary(b, "math.erf", y), a));
    MlirValue slope =
        qv_times(b, qv_unary(b, "math.exp", qv_negated(b, qv_multiply(b, y, y))), M_2_SQRTPI);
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
  gamma_argument a = {.x = widened(s, s.x)};
  a.is_reflected = qv_compare_with(b, QV_SLT, a.x, 0.5);
  a.reflected = qv_select(b, a.is_reflected, qv_one_minus(b, a.x), a.x);
  a.is_raised = qv_compare_with(b, QV_SLT, a.reflected, ASYMPTOTIC);
  a.raised = qv_select(b, a.is_raised, qv_plus(b, a.reflected, ASYMPTOTIC), a.reflected);
  a.inverse = qv_over(b, 1, a.raised);
  a.inverse_square = qv_multiply(b, a.inverse, a.inverse);
  a.angle = qv_times(b, qv_subtract(b, a.x, qv_unary(b, "math.round", a.x)), M_PI);
  return a;
}

MlirValue qv_log_gamma(qv_scalar s) {
  /* B(2k) / (2k (2k - 1)), of the Bernoulli numbers B. */
  static const double series[] = {1. / 12,   -1. / 360,      1. / 1260, -1. / 1680,
                                  1. / 1188, -691. / 360360, 1. / 156};
  qv_builder b = s.builder;
  gamma_argument a = reduce_argument(s);
  MlirValue sum =
      qv_multiply(b, qv_plus(b, a.raised, -0.5), qv_plus(b, qv_unary(b, "math.log", a.raised), -1));
  MlirValue tail = polynomial(b, a.inverse_square, series, QV_COUNT_OF(series));
  sum = qv_add(b, qv_plus(b, sum, (log(2 * M_PI) - 1) / 2), qv_multiply(b, tail, a.inverse));
  MlirValue product = a.reflected;
  for (int i = 1; i < ASYMPTOTIC; i++)
    product = qv_multiply(b, product, qv_plus(b, a.reflected, i));
  sum = qv_select(b, a.is_raised, qv_subtract(b, sum, qv_unary(b, "math.log", product)), sum);
  MlirValue sine = qv_unary(b, "math.absf", qv_unary(b, "math.sin", a.angle));
  MlirValue mirror =
      qv_negated(b, qv_plus(b, qv_add(b, qv_unary(b, "math.log", sine), sum), -log(M_PI)));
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
  tail = qv_add(b, tail, qv_times(b, a.inverse, 0.5));
  MlirValue sum = qv_subtract(b, qv_unary(b, "math.log", a.raised), tail);
  MlirValue lowered = sum;
  for (int i = ASYMPTOTIC; i-- > 0;)
    lowered = qv_subtract(b, lowered, qv_over(b, 1, qv_plus(b, a.reflected, i)));
  sum = qv_select(b, a.is_raised, lowered, sum);
  MlirValue mirror = qv_subtract(b, sum, qv_over(b, M_PI, qv_unary(b, "math.tan", a.angle)));
  mirror = qv_select(b, qv_compare_with(b, QV_EQ, a.angle, 0), qv_like(b, sum, NAN), mirror);
  return narrowed(s, qv_select(b, a.is_reflected, mirror, sum));
}

static MlirValue is_whole(qv_builder b, MlirValue x) {
  return qv_compare(b, QV_EQ, x, qv_unary(b, "math.floor", x));
}

/* The sum of (start + k)^-order: its first terms one by one, and the rest by Euler and Maclaurin.
 */
static MlirValue zeta(qv_builder outer, MlirValue order, MlirValue start) {
  /* B(2k) / (2k)! */
  static const double series[] = {1. / 12,          -1. / 720,     1. / 30240,
                                  -1. / 1209600,    1. / 47900160, -691. / 1307674368000.,
                                  1. / 74724249600.};
  enum { DIRECT_TERMS = 24, LEAST_START = -1000000 };
  qv_builder b = outer;
  MlirValue is_too_low = qv_compare_with(b, QV_SLT, start, LEAST_START);
  MlirValue below = qv_select(b, is_too_low, qv_like(b, start, 0), qv_negated(b, start));
  below = qv_convert(b, below, QV_FLOAT, qv_integer_type(b, 32), QV_UNSIGNED);
  MlirValue exponent = qv_negated(b, order);
  MlirValue carried[] = {qv_like(b, start, 0), start};
  qv_open_for(&b, qv_emit_to_index(b, qv_plus(b, below, DIRECT_TERMS)), 2, carried);
  carried[0] = qv_add(b, carried[0], qv_emit_binary(b, "math.powf", carried[1], exponent));
  carried[1] = qv_plus(b, carried[1], 1);
  qv_close(&b, outer, 2, carried);
  MlirValue end = carried[1];
  MlirValue tail = qv_plus(b, qv_divide(b, end, qv_plus(b, order, -1)), 0.5);
  MlirValue factor = qv_divide(b, order, end);
  for (size_t k = 0; k < QV_COUNT_OF(series); k++) {
    tail = qv_add(b, tail, qv_times(b, factor, series[k]));
    for (size_t i = 1; i <= 2; i++)
      factor = qv_multiply(b, factor, qv_divide(b, qv_plus(b, order, (double)((2 * k) + i)), end));
  }
  MlirValue sum =
      qv_add(b, carried[0], qv_multiply(b, tail, qv_emit_binary(b, "math.powf", end, exponent)));
  /* At a pole of odd order, the two sides disagree. */
  MlirValue is_pole = qv_emit_and(b, qv_compare_with(b, QV_SLE, start, 0), is_whole(b, start));
  MlirValue nan = qv_like(b, sum, NAN);
  sum = qv_select(b, is_pole, qv_select(b, is_whole(b, qv_times(b, order, 0.5)), sum, nan), sum);
  sum = qv_select(b, qv_or(b, is_too_low, qv_compare_with(b, QV_SLT, order, 1)), nan, sum);
  return qv_select(b, qv_compare_with(b, QV_EQ, order, 1), qv_like(b, sum, INFINITY), sum);
}

MlirValue qv_zeta(qv_scalar s) {
  MlirValue order = widened(s, s.x);
  return narrowed(s, zeta(s.builder, order, widened(s, s.y)));
}

/* -(-1)^n n! zeta(n + 1, x) */
MlirValue qv_polygamma(qv_scalar s) {
  qv_builder b = s.builder;
  MlirValue n = widened(s, s.x);
  qv_scalar of_order = {.builder = b, .op = s.op, .x = qv_plus(b, n, 1)};
  qv_scalar of_x = {.builder = b, .op = s.op, .x = widened(s, s.y)};
  MlirValue factorial = qv_unary(b, "math.round", qv_unary(b, "math.exp", qv_log_gamma(of_order)));
  MlirValue result = qv_multiply(b, factorial, zeta(b, of_order.x, of_x.x));
  result = qv_multiply(b, result, qv_emit_binary(b, "math.powf", qv_like(b, n, -1), of_order.x));
  MlirValue first = qv_digamma(of_x);
  return narrowed(s, qv_select(b, qv_compare_with(b, QV_EQ, n, 0), first, result));
}

/* exp(-|x|) I1(x), by its power series up to BOUNDARY and by its asymptotic one beyond. */
MlirValue qv_bessel_i1e(qv_scalar s) {
  enum { BOUNDARY = 20, TERMS = 36 };
  double near[TERMS] = {0.5};
  double far[TERMS] = {1 / sqrt(2 * M_PI)};
  for (int k = 1; k < TERMS; k++) {
    near[k] = near[k - 1] / (4.0 * k * (k + 1));
    far[k] = far[k - 1] * ((2 * k) - 3) * ((2 * k) + 1) / (8.0 * k);
  }
  qv_builder b = s.builder;
  MlirValue x = widened(s, s.x);
  MlirValue a = qv_unary(b, "math.absf", x);
  MlirValue scale = qv_multiply(b, a, qv_unary(b, "math.exp", qv_negated(b, a)));
  MlirValue small = qv_multiply(b, scale, polynomial(b, qv_multiply(b, a, a), near, TERMS));
  MlirValue large = polynomial(b, qv_over(b, 1, a), far, TERMS);
  large = qv_divide(b, large, qv_unary(b, "math.sqrt", a));
  MlirValue y = qv_select(b, qv_compare_with(b, QV_SLE, a, BOUNDARY), small, large);
  return narrowed(s, qv_emit_binary(b, "math.copysign", y, x));
}
