/* The derivatives of the ops on one real or complex number. */
#include "transforms/differentiate/reverse.h"

#include <math.h>

typedef struct point {
  qv_builder builder;
  MlirValue x, y, result; /* `y` is the second operand, if there is one */
} point;

typedef MlirValue slope(point p);

/* math's function of that name, or complex's. */
static MlirValue call(point p, const char *real, const char *complex, MlirValue x) {
  return qv_unary(p.builder, mlirTypeIsAComplex(mlirValueGetType(x)) ? complex : real, x);
}

static MlirValue square(point p, MlirValue x) { return qv_multiply(p.builder, x, x); }
static MlirValue inverse(point p, MlirValue x) { return qv_over(p.builder, 1, x); }
static MlirValue minus(point p, MlirValue x) { return call(p, "arith.negf", "complex.neg", x); }
static MlirValue root(point p, MlirValue x) { return call(p, "math.sqrt", "complex.sqrt", x); }

static MlirValue is_zero(point p, MlirValue x) {
  if (mlirTypeIsAComplex(mlirValueGetType(x)))
    x = qv_cast(p.builder, "complex.abs", x, qv_part_type(mlirValueGetType(x)));
  return qv_compare_with(p.builder, QV_EQ, x, 0);
}

static MlirValue one_if_zero(point p, MlirValue x) {
  MlirValue condition = is_zero(p, x);
  return qv_select(p.builder, condition, qv_like(p.builder, x, 1), x);
}

static MlirValue sign_of(point p, MlirValue x) {
  return qv_emit_binary(p.builder, "math.copysign", qv_like(p.builder, x, 1), x);
}

static MlirValue by_y(point p) { return p.y; }
static MlirValue by_x(point p) { return p.x; }
static MlirValue of_dividend(point p) { return inverse(p, p.y); }
static MlirValue of_divisor(point p) { return minus(p, qv_divide(p.builder, p.result, p.y)); }
static MlirValue of_exp(point p) { return p.result; }
static MlirValue of_expm1(point p) { return qv_plus(p.builder, p.result, 1); }
static MlirValue of_log(point p) { return inverse(p, p.x); }
static MlirValue of_log1p(point p) { return inverse(p, qv_plus(p.builder, p.x, 1)); }
static MlirValue of_sqrt(point p) { return qv_over(p.builder, 0.5, p.result); }
static MlirValue of_cbrt(point p) { return qv_over(p.builder, 1.0 / 3, square(p, p.result)); }
static MlirValue of_rsqrt(point p) {
  return qv_times(p.builder, qv_divide(p.builder, p.result, p.x), -0.5);
}
static MlirValue of_sin(point p) { return call(p, "math.cos", "complex.cos", p.x); }
static MlirValue of_cos(point p) { return minus(p, call(p, "math.sin", "complex.sin", p.x)); }
static MlirValue of_tan(point p) { return qv_plus(p.builder, square(p, p.result), 1); }
static MlirValue of_sinh(point p) { return qv_unary(p.builder, "math.cosh", p.x); }
static MlirValue of_cosh(point p) { return qv_unary(p.builder, "math.sinh", p.x); }
static MlirValue of_tanh(point p) { return qv_one_minus(p.builder, square(p, p.result)); }
static MlirValue of_atanh(point p) { return inverse(p, qv_one_minus(p.builder, square(p, p.x))); }
static MlirValue of_atan(point p) { return inverse(p, qv_plus(p.builder, square(p, p.x), 1)); }
static MlirValue of_asin(point p) { return root(p, of_atanh(p)); }
static MlirValue of_acos(point p) { return minus(p, of_asin(p)); }
static MlirValue of_asinh(point p) { return root(p, of_atan(p)); }
static MlirValue of_acosh(point p) { return root(p, minus(p, of_atanh(p))); }
static MlirValue of_erf(point p) {
  return qv_times(p.builder, qv_unary(p.builder, "math.exp", minus(p, square(p, p.x))), M_2_SQRTPI);
}
static MlirValue of_erfc(point p) { return minus(p, of_erf(p)); }
/* With 0 at 0 and shared ties, the derivative of max(x, 0) + log1p(exp(-|x|)) is right there too.
 */
static MlirValue of_abs(point p) {
  MlirValue condition = is_zero(p, p.x);
  return qv_select(p.builder, condition, p.x, sign_of(p, p.x));
}
static MlirValue of_copysign(point p) {
  MlirValue own = sign_of(p, p.x);
  return qv_multiply(p.builder, own, sign_of(p, p.y));
}
static MlirValue of_modulus(point p) {
  return minus(p, qv_unary(p.builder, "math.trunc", qv_divide(p.builder, p.x, p.y)));
}

static MlirValue over_squares(point p, MlirValue numerator) {
  MlirValue first = square(p, p.x);
  return qv_divide(p.builder, numerator, qv_add(p.builder, first, square(p, p.y)));
}
static MlirValue of_rise(point p) { return over_squares(p, p.y); }
static MlirValue of_run(point p) { return over_squares(p, minus(p, p.x)); }

/* x^0 is constant, also at 0. */
static MlirValue of_base(point p) {
  bool is_complex = mlirTypeIsAComplex(mlirValueGetType(p.x));
  MlirValue lower = qv_plus(p.builder, one_if_zero(p, p.y), -1);
  return qv_multiply(
      p.builder, p.y,
      qv_emit_binary(p.builder, is_complex ? "complex.pow" : "math.powf", p.x, lower));
}
static MlirValue of_exponent(point p) {
  return qv_multiply(p.builder, p.result, call(p, "math.log", "complex.log", one_if_zero(p, p.x)));
}

/* As in JAX, equal operands share the derivative of a minimum or a maximum. */
static MlirValue share(point p, MlirValue own, MlirValue other) {
  MlirValue is_tie = qv_compare(p.builder, QV_EQ, own, other);
  MlirValue wins = qv_compare(p.builder, QV_EQ, own, p.result);
  MlirValue parts[] = {qv_like(p.builder, own, 0.5), qv_like(p.builder, own, 1),
                       qv_like(p.builder, own, 0)};
  return qv_select(p.builder, is_tie, parts[0], qv_select(p.builder, wins, parts[1], parts[2]));
}
static MlirValue of_first(point p) { return share(p, p.x, p.y); }
static MlirValue of_second(point p) { return share(p, p.y, p.x); }

static MlirValue one(point p) { return qv_like(p.builder, p.x, 1); }
static MlirValue minus_one(point p) { return qv_like(p.builder, p.x, -1); }

/* The result's derivative by each operand, where NULL is 0. The complex ops are holomorphic. */
static const struct {
  const char *real, *complex;
  slope *by[2];
} slopes[] = {
    {"arith.addf", "complex.add", {one, one}},
    {"arith.subf", "complex.sub", {one, minus_one}},
    {"arith.negf", "complex.neg", {minus_one}},
    {"arith.mulf", "complex.mul", {by_y, by_x}},
    {"arith.divf", "complex.div", {of_dividend, of_divisor}},
    {"arith.remf", "", {one, of_modulus}},
    {"arith.maximumf", "", {of_first, of_second}},
    {"arith.minimumf", "", {of_first, of_second}},
    {"math.powf", "complex.pow", {of_base, of_exponent}},
    {"math.atan2", "complex.atan2", {of_rise, of_run}},
    {"math.exp", "complex.exp", {of_exp}},
    {"math.expm1", "complex.expm1", {of_expm1}},
    {"math.log", "complex.log", {of_log}},
    {"math.log1p", "complex.log1p", {of_log1p}},
    {"math.sqrt", "complex.sqrt", {of_sqrt}},
    {"math.rsqrt", "complex.rsqrt", {of_rsqrt}},
    {"math.cbrt", "", {of_cbrt}},
    {"math.sin", "complex.sin", {of_sin}},
    {"math.cos", "complex.cos", {of_cos}},
    {"math.tan", "complex.tan", {of_tan}},
    {"math.tanh", "complex.tanh", {of_tanh}},
    {"math.sinh", "", {of_sinh}},
    {"math.cosh", "", {of_cosh}},
    {"math.asin", "", {of_asin}},
    {"math.acos", "", {of_acos}},
    {"math.atan", "", {of_atan}},
    {"math.asinh", "", {of_asinh}},
    {"math.acosh", "", {of_acosh}},
    {"math.atanh", "", {of_atanh}},
    {"math.erf", "", {of_erf}},
    {"math.erfc", "", {of_erfc}},
    {"math.absf", "", {of_abs}},
    {"math.copysign", "", {of_copysign}},
    {"math.floor", "", {NULL}},
    {"math.ceil", "", {NULL}},
    {"math.trunc", "", {NULL}},
    {"math.round", "", {NULL}},
    {"math.roundeven", "", {NULL}},
};

static MlirValue apply(point p, slope *by, MlirValue cotangent) {
  if (by == one) return cotangent;
  if (by == minus_one) return minus(p, cotangent);
  MlirValue factor = by(p);
  if (mlirTypeIsAComplex(mlirValueGetType(factor)))
    factor = qv_unary(p.builder, "complex.conj", factor);
  MlirValue product = qv_multiply(p.builder, cotangent, factor);
  if (by == by_x || by == by_y) return product;
  /* What counts for nothing adds nothing, even where its slope is infinite: in 1 / (1 + exp(800)),
   * or in the arm of a `where` that is not taken. */
  return qv_select(p.builder, is_zero(p, cotangent), cotangent, product);
}

/* The direction of a complex number, and 0 for 0. */
static MlirValue over_modulus(point p, MlirValue z) {
  MlirValue modulus = qv_cast(p.builder, "complex.abs", p.x, qv_part_type(mlirValueGetType(p.x)));
  modulus = one_if_zero(p, modulus);
  MlirValue real = qv_divide(p.builder, qv_real_part(p.builder, z), modulus);
  return qv_complex(p.builder, real,
                    qv_divide(p.builder, qv_imaginary_part(p.builder, z), modulus));
}

/* Null unless the op has one operand, and changes its type or is not holomorphic. */
static MlirValue reverse_conversion(point p, MlirOperation op, MlirValue cotangent) {
  qv_builder builder = p.builder;
  if (qv_op_is(op, "arith.extf") || qv_op_is(op, "arith.truncf"))
    return qv_convert(builder, cotangent, QV_FLOAT, mlirValueGetType(p.x), QV_FLOAT);
  if (qv_op_is(op, "complex.conj")) return qv_unary(builder, "complex.conj", cotangent);
  MlirValue zero = qv_emit_number(builder, qv_part_type(mlirValueGetType(cotangent)), 0);
  if (qv_op_is(op, "complex.re")) return qv_complex(builder, cotangent, zero);
  if (qv_op_is(op, "complex.im")) return qv_complex(builder, zero, cotangent);
  if (qv_op_is(op, "complex.abs"))
    return over_modulus(p, qv_multiply(builder, p.x, qv_complex(builder, cotangent, zero)));
  if (!qv_op_is(op, "complex.sign")) return (MlirValue){0};
  /* Only the part of the cotangent that turns the result counts. */
  MlirValue turned = qv_multiply(builder, cotangent, qv_unary(builder, "complex.conj", p.result));
  MlirValue across = qv_complex(builder, zero, qv_imaginary_part(builder, turned));
  return over_modulus(p, qv_multiply(builder, p.result, across));
}

bool qv_reverse_scalar(qv_reverser *self, MlirOperation op) {
  qv_builder builder = self->builder;
  size_t count = qv_operand_count(op);
  point p = {builder, qv_operand(op, 0), qv_operand(op, count - 1), qv_result(op)};
  MlirValue cotangent = qv_adjoint(self, p.result);
  for (size_t row = 0; row < QV_COUNT_OF(slopes); row++) {
    if (!qv_op_is(op, slopes[row].real) && !qv_op_is(op, slopes[row].complex)) continue;
    for (size_t i = 0; i < count; i++)
      if (slopes[row].by[i] && qv_is_varied(self, qv_operand(op, i)))
        qv_accumulate(self, qv_operand(op, i), apply(p, slopes[row].by[i], cotangent));
    return true;
  }
  if (qv_op_is(op, "arith.select")) {
    MlirValue zero = qv_like(builder, cotangent, 0);
    qv_accumulate(self, qv_operand(op, 1), qv_select(builder, p.x, cotangent, zero));
    qv_accumulate(self, qv_operand(op, 2), qv_select(builder, p.x, zero, cotangent));
    return true;
  }
  if (qv_op_is(op, "complex.create")) {
    qv_accumulate(self, p.x, qv_real_part(builder, cotangent));
    qv_accumulate(self, p.y, qv_imaginary_part(builder, cotangent));
    return true;
  }
  MlirValue contribution = reverse_conversion(p, op, cotangent);
  qv_accumulate(self, p.x, contribution);
  return contribution.ptr || qv_fail_to_reverse(op);
}
