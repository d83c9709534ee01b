/* Integer arithmetic on constants, and logic on truths. What arith leaves undefined is unknown. */
#include "stage/scalar.h"
#include "support/builder.h"

static qv_predicate predicate_of(MlirOperation compare) {
  return (qv_predicate)mlirIntegerAttrGetValueInt(qv_attribute(compare, "predicate"));
}

static bool compare(qv_predicate predicate, int64_t a, int64_t b) {
  /* Sign extension keeps the unsigned order too. */
  int order = predicate >= QV_ULT ? ((uint64_t)a > (uint64_t)b) - ((uint64_t)a < (uint64_t)b)
                                  : (a > b) - (a < b);
  switch (predicate) {
  case QV_EQ:
    return order == 0;
  case QV_NE:
    return order != 0;
  case QV_SLT:
  case QV_ULT:
    return order < 0;
  case QV_SLE:
  case QV_ULE:
    return order <= 0;
  case QV_SGT:
  case QV_UGT:
    return order > 0;
  default:
    return order >= 0;
  }
}

static qv_scalar divide(qv_integer_op which, int64_t a, int64_t b, MlirType type) {
  if (b == -1 && a == INT64_MIN) return QV_UNKNOWN;
  int64_t quotient = a / b, remainder = a % b;
  bool is_negative = (a < 0) != (b < 0);
  if (which == QV_INTEGER_DIV_FLOOR) quotient -= remainder && is_negative;
  if (which == QV_INTEGER_DIV_CEIL) quotient += remainder && !is_negative;
  return qv_scalar_integer((uint64_t)(which == QV_INTEGER_REM_SIGNED ? remainder : quotient), type);
}

static qv_scalar fold(MlirOperation op, qv_integer_op which, qv_scalar a, qv_scalar b) {
  MlirType from = qv_element_type(qv_operand(op, 0)), to = qv_element_type(qv_result(op));
  uint64_t x = qv_scalar_unsigned(a, from), y = qv_scalar_unsigned(b, from);
  if (which >= QV_INTEGER_DIV_SIGNED && !y) return QV_UNKNOWN;
  if (which >= QV_INTEGER_SHIFT_LEFT && which <= QV_INTEGER_SHIFT_UNSIGNED &&
      y >= qv_integer_width(from))
    return QV_UNKNOWN;
  switch (which) {
  case QV_INTEGER_ADD:
    return qv_scalar_integer(x + y, to);
  case QV_INTEGER_SUB:
    return qv_scalar_integer(x - y, to);
  case QV_INTEGER_MUL:
    return qv_scalar_integer(x * y, to);
  case QV_INTEGER_AND:
    return qv_scalar_integer(x & y, to);
  case QV_INTEGER_OR:
    return qv_scalar_integer(x | y, to);
  case QV_INTEGER_XOR:
    return qv_scalar_integer(x ^ y, to);
  case QV_INTEGER_MIN_SIGNED:
    return a.integer < b.integer ? a : b;
  case QV_INTEGER_MAX_SIGNED:
    return a.integer > b.integer ? a : b;
  case QV_INTEGER_MIN_UNSIGNED:
    return x < y ? a : b;
  case QV_INTEGER_MAX_UNSIGNED:
    return x > y ? a : b;
  case QV_INTEGER_SHIFT_LEFT:
    return qv_scalar_integer(x << y, to);
  case QV_INTEGER_SHIFT_SIGNED:
    return qv_scalar_integer((uint64_t)(a.integer >> y), to);
  case QV_INTEGER_SHIFT_UNSIGNED:
    return qv_scalar_integer(x >> y, to);
  case QV_INTEGER_COMPARE:
    return qv_scalar_integer(compare(predicate_of(op), a.integer, b.integer), to);
  case QV_INTEGER_ABS:
    return qv_scalar_integer(a.integer < 0 ? -x : x, to);
  case QV_INTEGER_POPULATION:
    return qv_scalar_integer((uint64_t)__builtin_popcountll(x), to);
  case QV_INTEGER_CAST_SIGNED:
    return qv_scalar_integer((uint64_t)a.integer, to);
  case QV_INTEGER_CAST_UNSIGNED:
    return qv_scalar_integer(x, to);
  case QV_INTEGER_DIV_UNSIGNED:
    return qv_scalar_integer(x / y, to);
  case QV_INTEGER_REM_UNSIGNED:
    return qv_scalar_integer(x % y, to);
  default:
    return divide(which, a.integer, b.integer, to);
  }
}

static qv_scalar apply_logic(qv_formulas *formulas, MlirOperation op, qv_integer_op which,
                             qv_formula a, qv_formula b) {
  if (a == QV_NONE || b == QV_NONE) return QV_UNKNOWN;
  if (which == QV_INTEGER_AND || which == QV_INTEGER_MUL || which == QV_INTEGER_MIN_UNSIGNED)
    return qv_scalar_from_truth(formulas, qv_formula_and(formulas, a, b));
  if (which == QV_INTEGER_OR || which == QV_INTEGER_MAX_UNSIGNED)
    return qv_scalar_from_truth(formulas, qv_formula_or(formulas, a, b));
  if (which != QV_INTEGER_XOR && (which != QV_INTEGER_COMPARE || predicate_of(op) > QV_NE))
    return QV_UNKNOWN;
  qv_formula same =
      qv_formula_is(formulas, b, 1) ? a : qv_formula_binary(formulas, QV_OPERATOR_EQUAL, a, b);
  bool wants_same = which == QV_INTEGER_COMPARE && predicate_of(op) == QV_EQ;
  return qv_scalar_from_truth(formulas, wants_same ? same : qv_formula_not(formulas, same));
}

qv_scalar qv_scalar_apply_integer(qv_formulas *formulas, MlirOperation op, qv_integer_op which,
                                  qv_scalar a, qv_scalar b) {
  if (qv_operand_count(op) == 1) b = a;
  if (a.kind == QV_SCALAR_INTEGER && b.kind == QV_SCALAR_INTEGER) return fold(op, which, a, b);
  if (qv_integer_width(qv_element_type(qv_operand(op, 0))) != 1 ||
      which == QV_INTEGER_CAST_UNSIGNED)
    return qv_scalar_apply_count(formulas, op, which, a, b);
  qv_formula first = qv_scalar_truth(formulas, a);
  return apply_logic(formulas, op, which, first, qv_scalar_truth(formulas, b));
}
