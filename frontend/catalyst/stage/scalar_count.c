/* Small integers that are made of truths, as `m0 + 2 * m1` is. An f64 holds them exactly, and a
 * bound on their size shows that they never wrap. They are followed only in a circuit that has
 * outcomes, which classical code cannot compute before it. */
#include "stage/scalar.h"
#include "support/builder.h"

enum { MAX_COUNT = 1 << 30, MIN_WIDTH = 32 };

static qv_scalar count_of(qv_formula formula, int64_t bound, MlirType type) {
  if (bound > MAX_COUNT || qv_integer_width(type) < MIN_WIDTH) return QV_UNKNOWN;
  return (qv_scalar){.kind = QV_SCALAR_COUNT, .formula = formula, .bound = bound};
}

static bool widen(qv_formulas *formulas, qv_scalar *scalar) {
  if (scalar->kind == QV_SCALAR_INTEGER && scalar->integer >= -MAX_COUNT &&
      scalar->integer <= MAX_COUNT)
    *scalar = (qv_scalar){.kind = QV_SCALAR_COUNT,
                          .formula = qv_formula_constant(formulas, (double)scalar->integer),
                          .bound = llabs(scalar->integer)};
  return scalar->kind == QV_SCALAR_COUNT;
}

static int64_t larger_bound(qv_scalar a, qv_scalar b) {
  return a.bound > b.bound ? a.bound : b.bound;
}

qv_scalar qv_scalar_select_count(qv_formulas *formulas, qv_formula truth, qv_scalar a, qv_scalar b,
                                 MlirType type) {
  if (!formulas->outcome_count || !widen(formulas, &a) || !widen(formulas, &b)) return QV_UNKNOWN;
  return count_of(qv_formula_select(formulas, truth, a.formula, b.formula), larger_bound(a, b),
                  type);
}

static qv_formula less(qv_formulas *formulas, bool is_unsigned, qv_formula a, qv_formula b) {
  qv_formula is_less = qv_formula_binary(formulas, QV_OPERATOR_LESS, a, b);
  if (!is_unsigned) return is_less;
  /* A negative number counts as above all others. */
  qv_formula zero = qv_formula_constant(formulas, 0);
  qv_formula signs[] = {qv_formula_binary(formulas, QV_OPERATOR_LESS, a, zero), 0};
  signs[1] = qv_formula_binary(formulas, QV_OPERATOR_LESS, b, zero);
  return qv_formula_binary(formulas, QV_OPERATOR_EQUAL, is_less,
                           qv_formula_binary(formulas, QV_OPERATOR_EQUAL, signs[0], signs[1]));
}

static qv_formula compare(qv_formulas *formulas, MlirOperation op, qv_formula a, qv_formula b) {
  qv_predicate predicate = (qv_predicate)mlirIntegerAttrGetValueInt(qv_attribute(op, "predicate"));
  bool is_unsigned = predicate >= QV_ULT;
  if (is_unsigned) predicate -= QV_ULT - QV_SLT;
  bool is_swapped = predicate == QV_SGT || predicate == QV_SLE;
  qv_formula truth = predicate <= QV_NE
                         ? qv_formula_binary(formulas, QV_OPERATOR_EQUAL, a, b)
                         : less(formulas, is_unsigned, is_swapped ? b : a, is_swapped ? a : b);
  bool is_negated = predicate == QV_NE || predicate == QV_SLE || predicate == QV_SGE;
  return is_negated ? qv_formula_not(formulas, truth) : truth;
}

static qv_scalar combine(qv_formulas *formulas, qv_operator op, qv_scalar a, qv_scalar b,
                         int64_t bound, MlirType type) {
  return count_of(qv_formula_binary(formulas, op, a.formula, b.formula), bound, type);
}

qv_scalar qv_scalar_apply_count(qv_formulas *formulas, MlirOperation op, qv_integer_op which,
                                qv_scalar a, qv_scalar b) {
  MlirType type = qv_element_type(qv_result(op));
  if (!formulas->outcome_count) return QV_UNKNOWN;
  if (a.kind == QV_SCALAR_TRUTH && which == QV_INTEGER_CAST_UNSIGNED)
    return count_of(a.formula, 1, type);
  bool is_divisor = b.kind == QV_SCALAR_INTEGER && b.integer;
  if (qv_integer_width(qv_element_type(qv_operand(op, 0))) < MIN_WIDTH || !widen(formulas, &a) ||
      !widen(formulas, &b))
    return QV_UNKNOWN;
  switch (which) {
  case QV_INTEGER_CAST_SIGNED:
    return count_of(a.formula, a.bound, type);
  case QV_INTEGER_COMPARE:
    return qv_scalar_from_truth(formulas, compare(formulas, op, a.formula, b.formula));
  case QV_INTEGER_ADD:
    return combine(formulas, QV_OPERATOR_ADD, a, b, a.bound + b.bound, type);
  case QV_INTEGER_SUB:
    return combine(formulas, QV_OPERATOR_SUB, a, b, a.bound + b.bound, type);
  case QV_INTEGER_MUL:
    return combine(formulas, QV_OPERATOR_MUL, a, b, a.bound * b.bound, type);
  case QV_INTEGER_MIN_SIGNED:
    return combine(formulas, QV_OPERATOR_MIN, a, b, larger_bound(a, b), type);
  case QV_INTEGER_MAX_SIGNED:
    return combine(formulas, QV_OPERATOR_MAX, a, b, larger_bound(a, b), type);
  case QV_INTEGER_REM_SIGNED:
    return is_divisor ? combine(formulas, QV_OPERATOR_FMOD, a, b, b.bound, type) : QV_UNKNOWN;
  default:
    return QV_UNKNOWN;
  }
}
