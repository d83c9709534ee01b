/* Real and complex arithmetic as formulas. In single precision only constants are followed. */
#include "stage/scalar.h"

#include <math.h>

static qv_scalar rounded(qv_formulas *formulas, qv_formula formula, MlirType type) {
  if (mlirTypeIsAF64(type)) return qv_scalar_real(formula);
  double constant;
  if (!mlirTypeIsAF32(type) || !qv_formula_match_constant(formulas, formula, &constant))
    return QV_UNKNOWN;
  return qv_scalar_real(qv_formula_constant(formulas, (float)constant));
}

qv_scalar qv_scalar_apply_operator(qv_formulas *formulas, MlirOperation op, qv_operator which,
                                   qv_scalar a, qv_scalar b) {
  if (qv_operator_arity(which) == 1) b = a;
  if (a.kind != QV_SCALAR_REAL || b.kind != QV_SCALAR_REAL) return QV_UNKNOWN;
  return rounded(formulas, qv_formula_binary(formulas, which, a.formula, b.formula),
                 qv_element_type(qv_result(op)));
}

/* arith.cmpf's predicates up to ORDERED are false for a NaN. Each of the others negates one. */
enum { NEVER, EQUAL, GREATER, AT_LEAST, LESS, AT_MOST, UNEQUAL, ORDERED };

static qv_formula compare(qv_formulas *formulas, int64_t predicate, qv_formula a, qv_formula b) {
  static const int negated[] = {UNEQUAL, AT_MOST, LESS, AT_LEAST, GREATER, EQUAL, ORDERED, NEVER};
  if (predicate > ORDERED)
    return qv_formula_not(formulas, compare(formulas, negated[(predicate - 8) & 7], a, b));
  if (predicate == NEVER) return qv_formula_constant(formulas, 0);
  if (predicate == EQUAL) return qv_formula_binary(formulas, QV_OPERATOR_EQUAL, a, b);
  if (predicate == LESS) return qv_formula_binary(formulas, QV_OPERATOR_LESS, a, b);
  if (predicate == GREATER) return qv_formula_binary(formulas, QV_OPERATOR_LESS, b, a);
  if (predicate == ORDERED) {
    qv_formula first = compare(formulas, EQUAL, a, a);
    return qv_formula_and(formulas, first, compare(formulas, EQUAL, b, b));
  }
  qv_formula first = compare(formulas, predicate == AT_LEAST ? GREATER : LESS, a, b);
  return qv_formula_or(formulas, first,
                       compare(formulas, predicate == UNEQUAL ? GREATER : EQUAL, a, b));
}

static qv_scalar from_integer(qv_formulas *formulas, bool is_signed, qv_scalar a, MlirType from,
                              MlirType to) {
  if (a.kind == (is_signed ? QV_SCALAR_COUNT : QV_SCALAR_TRUTH))
    return rounded(formulas, a.formula, to);
  if (a.kind != QV_SCALAR_INTEGER) return QV_UNKNOWN;
  uint64_t bits = qv_scalar_unsigned(a, from);
  double wide = is_signed ? (double)a.integer : (double)bits;
  float narrow = is_signed ? (float)a.integer : (float)bits; /* rounded once, not twice */
  return rounded(formulas, qv_formula_constant(formulas, mlirTypeIsAF32(to) ? narrow : wide), to);
}

static qv_scalar to_integer(bool is_signed, double number, MlirType type) {
  double end = ldexp(1, (int)qv_integer_width(type) - is_signed);
  number = trunc(number);
  if (!(number < end && number >= (is_signed ? -end : 0))) return QV_UNKNOWN;
  return qv_scalar_integer(is_signed ? (uint64_t)(int64_t)number : (uint64_t)number, type);
}

qv_scalar qv_scalar_apply_real(qv_formulas *formulas, MlirOperation op, qv_real_op which,
                               qv_scalar a, qv_scalar b) {
  static double (*const functions[])(double) = {[QV_REAL_ROUND] = round,
                                                [QV_REAL_ROUND_EVEN] = nearbyint,
                                                [QV_REAL_TANH] = tanh,
                                                [QV_REAL_LOG1P] = log1p,
                                                [QV_REAL_EXPM1] = expm1};
  MlirType type = qv_element_type(qv_result(op));
  if (which == QV_REAL_FROM_SIGNED || which == QV_REAL_FROM_UNSIGNED)
    return from_integer(formulas, which == QV_REAL_FROM_SIGNED, a,
                        qv_element_type(qv_operand(op, 0)), type);
  if (a.kind != QV_SCALAR_REAL) return QV_UNKNOWN;
  if (which == QV_REAL_COMPARE) {
    if (b.kind != QV_SCALAR_REAL) return QV_UNKNOWN;
    int64_t predicate = mlirIntegerAttrGetValueInt(qv_attribute(op, "predicate"));
    return qv_scalar_from_truth(formulas, compare(formulas, predicate, a.formula, b.formula));
  }
  if (which == QV_REAL_RESIZE) return rounded(formulas, a.formula, type);
  if (which == QV_REAL_RSQRT) {
    qv_formula root = qv_formula_unary(formulas, QV_OPERATOR_SQRT, a.formula);
    qv_formula one = qv_formula_constant(formulas, 1);
    return rounded(formulas, qv_formula_binary(formulas, QV_OPERATOR_DIV, one, root), type);
  }
  double constant;
  if (!qv_formula_match_constant(formulas, a.formula, &constant)) return QV_UNKNOWN;
  if (which == QV_REAL_TO_SIGNED || which == QV_REAL_TO_UNSIGNED)
    return to_integer(which == QV_REAL_TO_SIGNED, constant, type);
  return rounded(formulas, qv_formula_constant(formulas, functions[which](constant)), type);
}

static qv_scalar each_part(qv_formulas *formulas, qv_operator op, qv_scalar a, qv_formula real,
                           qv_formula imaginary) {
  real = qv_formula_binary(formulas, op, a.formula, real);
  return qv_scalar_complex(real, qv_formula_binary(formulas, op, a.imaginary, imaginary));
}

static qv_scalar multiply(qv_formulas *formulas, qv_scalar a, qv_scalar b) {
  qv_scalar like = each_part(formulas, QV_OPERATOR_MUL, a, b.formula, b.imaginary);
  qv_scalar cross = each_part(formulas, QV_OPERATOR_MUL, a, b.imaginary, b.formula);
  qv_formula real = qv_formula_binary(formulas, QV_OPERATOR_SUB, like.formula, like.imaginary);
  return qv_scalar_complex(
      real, qv_formula_binary(formulas, QV_OPERATOR_ADD, cross.formula, cross.imaginary));
}

/* Only by a real or a constant: any other divisor needs scaling against overflow. */
static qv_scalar divide(qv_formulas *formulas, qv_scalar a, qv_scalar b) {
  double real, imaginary;
  if (!qv_formula_match_constant(formulas, b.imaginary, &imaginary)) return QV_UNKNOWN;
  if (imaginary == 0) return each_part(formulas, QV_OPERATOR_DIV, a, b.formula, b.formula);
  if (!qv_formula_match_constant(formulas, b.formula, &real)) return QV_UNKNOWN;
  double length = hypot(real, imaginary);
  if (!isnormal(length)) return QV_UNKNOWN;
  qv_formula cosine = qv_formula_constant(formulas, real / length);
  qv_scalar turn = qv_scalar_complex(cosine, qv_formula_constant(formulas, -imaginary / length));
  qv_formula scale = qv_formula_constant(formulas, length);
  return each_part(formulas, QV_OPERATOR_DIV, multiply(formulas, a, turn), scale, scale);
}

static qv_scalar exponential(qv_formulas *formulas, qv_scalar a) {
  qv_formula length = qv_formula_unary(formulas, QV_OPERATOR_EXP, a.formula);
  qv_formula cosine = qv_formula_unary(formulas, QV_OPERATOR_COS, a.imaginary);
  qv_formula sine = qv_formula_unary(formulas, QV_OPERATOR_SIN, a.imaginary);
  return each_part(formulas, QV_OPERATOR_MUL, qv_scalar_complex(cosine, sine), length, length);
}

qv_scalar qv_scalar_apply_complex(qv_formulas *formulas, MlirOperation op, qv_complex_op which,
                                  qv_scalar a, qv_scalar b) {
  if (qv_operand_count(op) == 1) b = a;
  qv_scalar_kind wanted = which == QV_COMPLEX_CREATE ? QV_SCALAR_REAL : QV_SCALAR_COMPLEX;
  if (a.kind != wanted || b.kind != wanted) return QV_UNKNOWN;
  if (which == QV_COMPLEX_CREATE) return qv_scalar_complex(a.formula, b.formula);
  if (which == QV_COMPLEX_RE) return qv_scalar_real(a.formula);
  if (which == QV_COMPLEX_IM) return qv_scalar_real(a.imaginary);
  if (!qv_is_complex_f64(qv_element_type(qv_result(op)))) return QV_UNKNOWN;
  switch (which) {
  case QV_COMPLEX_ADD:
    return each_part(formulas, QV_OPERATOR_ADD, a, b.formula, b.imaginary);
  case QV_COMPLEX_SUB:
    return each_part(formulas, QV_OPERATOR_SUB, a, b.formula, b.imaginary);
  case QV_COMPLEX_NEG:
    return each_part(formulas, QV_OPERATOR_NEG, a, a.formula, a.imaginary);
  case QV_COMPLEX_MUL:
    return multiply(formulas, a, b);
  case QV_COMPLEX_DIV:
    return divide(formulas, a, b);
  case QV_COMPLEX_EXP:
    return exponential(formulas, a);
  default:
    return qv_scalar_complex(a.formula, qv_formula_unary(formulas, QV_OPERATOR_NEG, a.imaginary));
  }
}
