/* Arithmetic, comparisons and logic, with the promotions between types. */
#include "classical/value.h"

#include <complex.h>
#include <math.h>

static const qv_operator real_operators[OP_COUNT] = {
    [OP_ADD] = QV_OPERATOR_ADD,        [OP_SUBTRACT] = QV_OPERATOR_SUB,
    [OP_MULTIPLY] = QV_OPERATOR_MUL,   [OP_DIVIDE] = QV_OPERATOR_DIV,
    [OP_REMAINDER] = QV_OPERATOR_FMOD, [OP_POWER] = QV_OPERATOR_POW,
};

static bool compares(qv_qasm_operator op) { return op >= OP_EQUAL && op <= OP_GREATER_EQUAL; }
static bool divides(qv_qasm_operator op) { return op == OP_DIVIDE || op == OP_REMAINDER; }

void qv_qasm_fail_on_operands(qv_qasm_memory *memory, qv_qasm_operator op, const qv_qasm_value *a,
                              const qv_qasm_value *b) {
  QV_QASM_FAIL_HERE(memory, "'%s' does not apply to %s and %s%s", qv_qasm_operator_spelling(op),
                    qv_qasm_describe(memory, a), qv_qasm_describe(memory, b),
                    op == OP_BIT_XOR ? "; in OpenQASM 3 it is exclusive or, and a power is '**'"
                                     : "");
}

/* `difference` has the sign of a - b. */
static qv_qasm_value compare(qv_qasm_memory *memory, qv_qasm_operator op, qv_qasm_real difference) {
  qv_qasm_circuit *c = memory->circuit;
  if (isnan(difference.constant))
    QV_QASM_FAIL_HERE(memory,
                      "this compares a value that is not a number, or that only a device knows");
  if (op == OP_EQUAL) return qv_qasm_bool_value(qv_qasm_not(c, qv_qasm_nonzero(c, difference)));
  if (op == OP_NOT_EQUAL) return qv_qasm_bool_value(qv_qasm_nonzero(c, difference));
  qv_qasm_real sign = qv_qasm_map(c, QV_OPERATOR_SIGN, difference);
  if (op == OP_LESS || op == OP_GREATER_EQUAL) sign = qv_qasm_neg(c, sign);
  qv_qasm_real strictly = qv_qasm_compute(c, QV_OPERATOR_MAX, sign, qv_qasm_constant(0));
  return qv_qasm_bool_value(op == OP_LESS || op == OP_GREATER ? strictly
                                                              : qv_qasm_not(c, strictly));
}

static qv_qasm_value on_reals(qv_qasm_memory *memory, qv_qasm_operator op, qv_qasm_real a,
                              qv_qasm_real b) {
  if (compares(op)) return compare(memory, op, qv_qasm_sub(memory->circuit, a, b));
  if (divides(op) && qv_qasm_is_constant(b, 0)) QV_QASM_FAIL_HERE(memory, "division by zero");
  return qv_qasm_float_value(qv_qasm_compute(memory->circuit, real_operators[op], a, b));
}

static bool power_overflows(qv_qasm_integer base, qv_qasm_integer exponent, qv_qasm_integer *out) {
  for (*out = 1; exponent > 0; exponent >>= 1) {
    if ((exponent & 1) && __builtin_mul_overflow(*out, base, out)) return true;
    if (exponent > 1 && __builtin_mul_overflow(base, base, &base)) return true;
  }
  return false;
}

static qv_qasm_integer on_known_integers(qv_qasm_memory *memory, qv_qasm_operator op,
                                         qv_qasm_integer a, qv_qasm_integer b) {
  qv_qasm_integer result = 0;
  bool overflows = false;
  if (op == OP_ADD)
    overflows = __builtin_add_overflow(a, b, &result);
  else if (op == OP_SUBTRACT)
    overflows = __builtin_sub_overflow(a, b, &result);
  else if (op == OP_MULTIPLY || (op == OP_DIVIDE && b == -1))
    overflows = __builtin_mul_overflow(a, b, &result);
  else if (op == OP_POWER)
    overflows = power_overflows(a, b, &result);
  else if (b == 0)
    QV_QASM_FAIL_HERE(memory, "division by zero");
  else if (b != -1)
    result = op == OP_DIVIDE ? a / b : a % b;
  if (overflows)
    QV_QASM_FAIL_HERE(memory,
                      "this integer needs more than 127 bits; make an operand a float, as in 2.0");
  return result;
}

/* Exact, whatever the operands' widths: a value wraps when it is stored or cast. */
static qv_qasm_value on_integers(qv_qasm_memory *memory, qv_qasm_operator op, qv_qasm_value a,
                                 qv_qasm_value b, const qv_qasm_expression *right) {
  bool is_known = !a.node && !b.node;
  if (compares(op) && is_known)
    return compare(memory, op, qv_qasm_constant((a.integer > b.integer) - (a.integer < b.integer)));
  if (compares(op)) return on_reals(memory, op, qv_qasm_scalar_real(&a), qv_qasm_scalar_real(&b));
  /* The specification's integer power takes an unsigned exponent; any other is a real power. */
  if (op == OP_POWER && (b.node ? b.type.kind == KIND_INT : b.integer < 0))
    return on_reals(memory, op, qv_qasm_to_real(memory, a), qv_qasm_to_real(memory, b));
  bool is_unsigned = a.type.kind != KIND_INT && b.type.kind != KIND_INT && op != OP_SUBTRACT;
  qv_qasm_value result = {.type = {is_unsigned ? KIND_UINT : KIND_INT, 0},
                          .doubt = a.doubt ? a.doubt : b.doubt};
  if (is_known) {
    result.integer = on_known_integers(memory, op, a.integer, b.integer);
  } else {
    if (op == OP_REMAINDER) a = qv_qasm_require_exact(memory, a);
    result.node = on_reals(memory, op, qv_qasm_scalar_real(&a), qv_qasm_scalar_real(&b)).node;
    if (op == OP_DIVIDE)
      result.node =
          qv_qasm_map(memory->circuit, QV_OPERATOR_TRUNC, (qv_qasm_real){0, result.node}).node;
  }
  if (op == OP_DIVIDE && !result.doubt && (!is_known || result.integer * b.integer != a.integer))
    result.doubt = right;
  return result;
}

static qv_qasm_value divide_angle(qv_qasm_memory *memory, qv_qasm_value a, qv_qasm_value b,
                                  uint32_t width, const qv_qasm_expression *right) {
  qv_qasm_circuit *c = memory->circuit;
  qv_qasm_real divisor = qv_qasm_scalar_real(&b);
  if (b.type.kind == KIND_ANGLE) divisor = qv_qasm_angle_to_steps(memory, divisor, width);
  qv_qasm_value exact = on_reals(
      memory, OP_DIVIDE, qv_qasm_angle_to_steps(memory, qv_qasm_scalar_real(&a), width), divisor);
  qv_qasm_real quotient = qv_qasm_map(c, QV_OPERATOR_TRUNC, qv_qasm_scalar_real(&exact));
  if (b.type.kind != KIND_ANGLE)
    return qv_qasm_angle_with_slope(memory, qv_qasm_angle_from_steps(memory, quotient, width),
                                    qv_qasm_div(c, qv_qasm_scalar_real(&a), divisor));
  qv_qasm_value ratio = qv_qasm_make_scalar((qv_qasm_type){KIND_UINT, width}, quotient);
  if (!qv_qasm_is_constant(quotient, exact.real)) ratio.doubt = right;
  return ratio;
}

/* Angles live on a circle. What the specification does not define for them is done on floats. */
static qv_qasm_value on_angles(qv_qasm_memory *memory, qv_qasm_operator op, qv_qasm_value a,
                               qv_qasm_value b, const qv_qasm_expression *right) {
  qv_qasm_type type = a.type.kind == KIND_ANGLE ? a.type : b.type;
  if (b.type.kind == KIND_ANGLE && type.width && (b.type.width == 0 || b.type.width > type.width))
    type = b.type;
  bool scales = a.type.kind == KIND_ANGLE ? qv_qasm_is_integral(b.type.kind)
                                          : qv_qasm_is_integral(a.type.kind) && op == OP_MULTIPLY;
  bool has_steps = type.width > 0 && type.width < QV_QASM_EXACT_BITS;
  if (op == OP_DIVIDE && ((scales && has_steps) || a.type.kind == b.type.kind))
    return divide_angle(memory, a, b, type.width, right);
  bool adds = op == OP_ADD || op == OP_SUBTRACT;
  /* A bound outside the turn stays there, or else no angle would be below 2 pi. */
  qv_qasm_real bound = qv_qasm_scalar_real(a.type.kind == KIND_ANGLE ? &b : &a);
  bool is_outside = bound.node || bound.constant < 0 || bound.constant >= 2 * M_PI;
  bool orders = op >= OP_LESS && op <= OP_GREATER_EQUAL && a.type.kind != b.type.kind;
  if (adds || (compares(op) && !(orders && is_outside))) {
    a = qv_qasm_convert(memory, a, type, false);
    b = qv_qasm_convert(memory, b, type, false);
  }
  qv_qasm_value result =
      on_reals(memory, op, qv_qasm_to_real(memory, a), qv_qasm_to_real(memory, b));
  return adds || (scales && (op == OP_MULTIPLY || op == OP_DIVIDE))
             ? qv_qasm_convert(memory, result, type, false)
             : result;
}

static qv_qasm_value on_durations(qv_qasm_memory *memory, qv_qasm_operator op, qv_qasm_value a,
                                  qv_qasm_value b) {
  bool both = a.type.kind == b.type.kind;
  bool scales = !both && (op == OP_MULTIPLY || (op == OP_DIVIDE && a.type.kind == KIND_DURATION));
  bool adds = both && (op == OP_ADD || op == OP_SUBTRACT);
  if (!scales && !adds && !(both && (op == OP_DIVIDE || compares(op))))
    qv_qasm_fail_on_operands(memory, op, &a, &b);
  qv_qasm_value result = on_reals(memory, op, qv_qasm_scalar_real(&a), qv_qasm_scalar_real(&b));
  if (scales || adds)
    result.type.kind = KIND_DURATION;
  else if (op == OP_DIVIDE && (isnan(a.real) || isnan(b.real)))
    QV_QASM_FAIL_HERE(memory, "only a device knows this ratio of durations");
  return result;
}

static qv_qasm_value on_complex_numbers(qv_qasm_memory *memory, qv_qasm_operator op,
                                        qv_qasm_value a, qv_qasm_value b) {
  qv_qasm_type type = {KIND_COMPLEX, 0};
  double complex x = qv_qasm_convert(memory, a, type, false).complex_number;
  double complex y = qv_qasm_convert(memory, b, type, false).complex_number;
  switch (op) {
  case OP_ADD:
    return (qv_qasm_value){.type = type, .complex_number = x + y};
  case OP_SUBTRACT:
    return (qv_qasm_value){.type = type, .complex_number = x - y};
  case OP_MULTIPLY:
    return (qv_qasm_value){.type = type, .complex_number = x * y};
  case OP_POWER:
    return (qv_qasm_value){.type = type, .complex_number = cpow(x, y)};
  case OP_DIVIDE:
    if (y == 0) QV_QASM_FAIL_HERE(memory, "division by zero");
    return (qv_qasm_value){.type = type, .complex_number = x / y};
  case OP_EQUAL:
  case OP_NOT_EQUAL:
    return compare(memory, op, qv_qasm_constant(x != y));
  default:
    qv_qasm_fail_on_operands(memory, op, &a, &b);
  }
}

/* Sums and whole multiples keep a whole turn whole. Any other factor makes it show. */
static qv_qasm_value track_reduction(qv_qasm_memory *memory, qv_qasm_operator op, qv_qasm_value a,
                                     qv_qasm_value b, qv_qasm_value result) {
  if (!a.is_reduced && !b.is_reduced) return result;
  const qv_qasm_value *other = a.is_reduced ? &b : &a;
  qv_qasm_real factor = qv_qasm_scalar_real(other);
  bool is_whole = qv_qasm_is_integral(other->type.kind) ||
                  (!factor.node && factor.constant == floor(factor.constant));
  if (op == OP_ADD || op == OP_SUBTRACT || (op == OP_MULTIPLY && is_whole))
    result.is_reduced = true;
  else if (op == OP_MULTIPLY || op == OP_DIVIDE || op == OP_POWER)
    qv_qasm_warn_of_reduction(memory);
  return result;
}

static bool is_wide(const qv_qasm_value *value) {
  return value->type.kind == KIND_BITS && value->view.count > QV_QASM_EXACT_BITS;
}

/* The sign of `bits` - `other`, for a register that may be wider than any integer. */
static qv_qasm_real order_register(qv_qasm_memory *memory, qv_qasm_value bits,
                                   qv_qasm_value other) {
  enum { INTEGER_BITS = 127 };
  if (other.type.kind == KIND_BITS) return qv_qasm_compare_bits(memory, bits.view, other.view);
  qv_qasm_circuit *c = memory->circuit;
  qv_qasm_type type = {KIND_BITS, other.node ? QV_QASM_EXACT_BITS : INTEGER_BITS};
  qv_qasm_value is_negative = on_integers(memory, OP_LESS, other, qv_qasm_integer_value(0), NULL);
  qv_qasm_real order =
      qv_qasm_compare_bits(memory, bits.view, qv_qasm_convert(memory, other, type, true).view);
  return qv_qasm_select(c, qv_qasm_scalar_real(&is_negative), qv_qasm_constant(1), order);
}

/* Version 2 has only floats, also to compare a register with. */
static bool match_bits_or_integer(qv_qasm_value *value) {
  if (value->type.kind == KIND_FLOAT && !value->node && fabs(value->real) < 0x1p126 &&
      value->real == floor(value->real))
    *value = qv_qasm_integer_value((qv_qasm_integer)value->real);
  return value->type.kind == KIND_BITS || qv_qasm_is_integral(value->type.kind);
}

static qv_qasm_value on_numbers(qv_qasm_memory *memory, qv_qasm_operator op, qv_qasm_value a,
                                qv_qasm_value b, const qv_qasm_expression *right) {
  if (compares(op) && is_wide(&a) && match_bits_or_integer(&b))
    return compare(memory, op, order_register(memory, a, b));
  if (compares(op) && is_wide(&b) && match_bits_or_integer(&a))
    return compare(memory, op, qv_qasm_neg(memory->circuit, order_register(memory, b, a)));
  a = qv_qasm_to_scalar(memory, a);
  b = qv_qasm_to_scalar(memory, b);
  if (qv_qasm_is_integral(a.type.kind) && qv_qasm_is_integral(b.type.kind))
    return on_integers(memory, op, a, b, right);
  switch (a.type.kind > b.type.kind ? a.type.kind : b.type.kind) {
  case KIND_COMPLEX:
    return on_complex_numbers(memory, op, a, b);
  case KIND_DURATION:
    return on_durations(memory, op, a, b);
  case KIND_ANGLE:
    return track_reduction(memory, op, a, b, on_angles(memory, op, a, b, right));
  default:
    return track_reduction(
        memory, op, a, b,
        on_reals(memory, op, qv_qasm_to_real(memory, a), qv_qasm_to_real(memory, b)));
  }
}

qv_qasm_value qv_qasm_apply_binary(qv_qasm_memory *memory, qv_qasm_operator op, qv_qasm_value a,
                                   qv_qasm_value b, const qv_qasm_expression *right) {
  switch (op) {
  case OP_CONCATENATE:
    return qv_qasm_concatenate(memory, a, b);
  case OP_AND:
  case OP_OR: {
    qv_qasm_circuit *c = memory->circuit;
    qv_qasm_real first = qv_qasm_to_truth(memory, a), second = qv_qasm_to_truth(memory, b);
    /* Where the first decides, the second may be NaN. */
    if (op == OP_AND) return qv_qasm_bool_value(qv_qasm_only_if(c, second, first));
    if (qv_qasm_is_constant(second, 1)) return qv_qasm_bool_value(second);
    return qv_qasm_bool_value(qv_qasm_select(c, first, qv_qasm_constant(1), second));
  }
  case OP_BIT_AND:
  case OP_BIT_OR:
  case OP_BIT_XOR: {
    qv_qasm_value result = qv_qasm_apply_bitwise(memory, op, a, b);
    bool is_like_a_power = a.type.kind == KIND_INT || (right && right->kind == EXPRESSION_INTEGER);
    if (op == OP_BIT_XOR && is_like_a_power && qv_qasm_is_integral(result.type.kind))
      result.doubt = right;
    return result;
  }
  case OP_SHIFT_LEFT:
  case OP_SHIFT_RIGHT:
    return qv_qasm_apply_shift(memory, op, a, b);
  default:
    return on_numbers(memory, op, a, b, right);
  }
}

qv_qasm_value qv_qasm_apply_unary(qv_qasm_memory *memory, qv_qasm_operator op, qv_qasm_value a) {
  if (op == OP_NOT)
    return qv_qasm_bool_value(qv_qasm_not(memory->circuit, qv_qasm_to_truth(memory, a)));
  if (op == OP_BIT_NOT) return qv_qasm_complement(memory, a);
  a = qv_qasm_to_scalar(memory, a);
  if (op == OP_ADD) return a;
  if (qv_qasm_is_integral(a.type.kind))
    return on_integers(memory, OP_SUBTRACT, qv_qasm_integer_value(0), a, NULL);
  if (a.type.kind == KIND_COMPLEX)
    return on_complex_numbers(memory, OP_SUBTRACT, qv_qasm_integer_value(0), a);
  qv_qasm_real negated = qv_qasm_neg(memory->circuit, qv_qasm_scalar_real(&a));
  if (a.type.kind == KIND_ANGLE)
    return qv_qasm_convert(memory, qv_qasm_float_value(negated), a.type, false);
  qv_qasm_value result = qv_qasm_make_scalar(a.type, negated);
  result.is_reduced = a.is_reduced;
  return result;
}
