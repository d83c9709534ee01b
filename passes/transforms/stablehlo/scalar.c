/* The table of element-wise ops, their checks, and the short rules. */
#include "transforms/stablehlo/scalar.h"

#include <math.h>

/* In the order of qv_predicate. */
static const char *const directions[] = {"EQ", "NE", "LT", "LE", "GT", "GE"};
static const char *const orders[] = {"TOTALORDER", "FLOAT", "SIGNED", "UNSIGNED", "NOTYPE"};

static int direction_of(MlirOperation op) {
  return qv_read_word(op, "comparison_direction", directions, QV_COUNT_OF(directions));
}

static int order_of(MlirOperation op) {
  return qv_read_word(op, "compare_type", orders, QV_COUNT_OF(orders));
}

/* Complex numbers are ordered by their real parts, and then by their imaginary ones. */
static MlirValue compare_as(qv_scalar s, qv_predicate predicate) {
  qv_builder b = s.builder;
  if (s.kind == QV_COMPLEX) {
    MlirValue x = qv_real_part(b, s.x);
    MlirValue y = qv_real_part(b, s.y);
    MlirValue second =
        qv_compare(b, predicate, qv_imaginary_part(b, s.x), qv_imaginary_part(b, s.y));
    return qv_select(b, qv_compare(b, QV_EQ, x, y), second, qv_compare(b, predicate, x, y));
  }
  if ((s.kind == QV_BOOLEAN || s.kind == QV_UNSIGNED) && predicate >= QV_SLT)
    predicate += QV_ULT - QV_SLT;
  return qv_compare(b, predicate, s.x, s.y);
}

static MlirValue compare(qv_scalar s) {
  if (s.kind == QV_FLOAT && order_of(s.op) == 0) {
    s.x = qv_total_order(s.builder, s.x);
    s.y = qv_total_order(s.builder, s.y);
  }
  return compare_as(s, (qv_predicate)direction_of(s.op));
}

static MlirValue extreme(qv_scalar s, bool is_maximum) {
  static const char *const names[][QV_COMPLEX] = {
      {"arith.andi", "arith.minsi", "arith.minui", "arith.minimumf"},
      {"arith.ori", "arith.maxsi", "arith.maxui", "arith.maximumf"}};
  if (s.kind != QV_COMPLEX) return qv_emit_binary(s.builder, names[is_maximum][s.kind], s.x, s.y);
  return qv_select(s.builder, compare_as(s, is_maximum ? QV_SGT : QV_SLT), s.x, s.y);
}

static MlirValue minimum(qv_scalar s) { return extreme(s, false); }
static MlirValue maximum(qv_scalar s) { return extreme(s, true); }

static MlirValue clamp(qv_scalar s) {
  s.x = maximum(s);
  s.y = s.z;
  return minimum(s);
}

static MlirValue add(qv_scalar s) { return qv_add(s.builder, s.x, s.y); }
static MlirValue subtract(qv_scalar s) { return qv_subtract(s.builder, s.x, s.y); }
static MlirValue multiply(qv_scalar s) { return qv_multiply(s.builder, s.x, s.y); }
static MlirValue square(qv_scalar s) { return qv_multiply(s.builder, s.x, s.x); }
static MlirValue choose(qv_scalar s) { return qv_select(s.builder, s.x, s.y, s.z); }
static MlirValue real(qv_scalar s) { return qv_real_part(s.builder, s.x); }
static MlirValue imaginary(qv_scalar s) { return qv_imaginary_part(s.builder, s.x); }
static MlirValue pair(qv_scalar s) { return qv_complex(s.builder, s.x, s.y); }
static MlirValue keep(qv_scalar s) { return s.x; }

static MlirValue convert(qv_scalar s) {
  return qv_convert(s.builder, s.x, s.kind, qv_element_type(qv_result(s.op)),
                    qv_kind_of_result(s.op));
}

static MlirValue sign(qv_scalar s) {
  qv_builder b = s.builder;
  if (s.kind != QV_FLOAT) return qv_integer_sign(s);
  MlirValue has_sign = qv_compare_with(b, QV_SGT, qv_unary(b, "math.absf", s.x), 0);
  return qv_select(b, has_sign, qv_emit_binary(b, "math.copysign", qv_like(b, s.x, 1), s.x), s.x);
}

static MlirValue is_finite(qv_scalar s) {
  return qv_compare_with(s.builder, QV_SLT, qv_unary(s.builder, "math.absf", s.x), INFINITY);
}

static MlirValue logistic(qv_scalar s) {
  qv_builder b = s.builder;
  bool is_float = s.kind == QV_FLOAT;
  MlirValue power = qv_unary(b, is_float ? "math.exp" : "complex.exp",
                             qv_unary(b, is_float ? "arith.negf" : "complex.neg", s.x));
  MlirValue one = qv_like(b, s.x, 1);
  return qv_divide(b, one, qv_add(b, one, power));
}

/* How the result's element type follows from the operands'. WIDE is SAME, but computed in at least
 * 32 bits, since the C library has no narrower functions. */
typedef enum typing { SAME, WIDE, TRUTH, PART, PAIR, FREE } typing;

/* The kinds that `rule` takes. */
enum {
  B = 1 << QV_BOOLEAN,
  I = (1 << QV_SIGNED) | (1 << QV_UNSIGNED),
  F = 1 << QV_FLOAT,
  C = 1 << QV_COMPLEX,
  ALL = B | I | F | C
};

typedef struct row {
  const char *name;
  unsigned arity;
  typing typing;
  const char *integer, *real, *complex; /* the upstream op, where one does it all */
  unsigned kinds;
  qv_scalar_rule *rule;
} row;

/* In alphabetical order. */
static const row rows[] = {
    {"abs", 1, PART, "math.absi", "math.absf", "complex.abs", 0, NULL},
    {"acos", 1, WIDE, NULL, "math.acos", NULL, C, qv_complex_acos},
    {"acosh", 1, WIDE, NULL, "math.acosh", NULL, C, qv_complex_acosh},
    {"add", 2, SAME, NULL, NULL, NULL, ALL, add},
    {"and", 2, SAME, "arith.andi", NULL, NULL, B, multiply},
    {"asin", 1, WIDE, NULL, "math.asin", NULL, C, qv_complex_asin},
    {"asinh", 1, WIDE, NULL, "math.asinh", NULL, C, qv_complex_asinh},
    {"atan", 1, WIDE, NULL, "math.atan", NULL, C, qv_complex_atan},
    {"atan2", 2, WIDE, NULL, "math.atan2", "complex.atan2", 0, NULL},
    {"atanh", 1, WIDE, NULL, "math.atanh", NULL, C, qv_complex_atanh},
    {"bessel_i1e", 1, WIDE, NULL, NULL, NULL, F, qv_bessel_i1e},
    {"cbrt", 1, WIDE, NULL, "math.cbrt", NULL, 0, NULL},
    {"ceil", 1, WIDE, NULL, "math.ceil", NULL, 0, NULL},
    {"clamp", 3, SAME, NULL, NULL, NULL, ALL, clamp},
    {"compare", 2, TRUTH, NULL, NULL, NULL, ALL, compare},
    {"complex", 2, PAIR, NULL, NULL, NULL, F, pair},
    {"conj", 1, SAME, NULL, NULL, "complex.conj", F, keep},
    {"convert", 1, FREE, NULL, NULL, NULL, ALL, convert},
    {"cosh", 1, WIDE, NULL, "math.cosh", NULL, C, qv_complex_cosh},
    {"cosine", 1, WIDE, NULL, "math.cos", "complex.cos", 0, NULL},
    {"count_leading_zeros", 1, SAME, "math.ctlz", NULL, NULL, 0, NULL},
    {"digamma", 1, WIDE, NULL, NULL, NULL, F, qv_digamma},
    {"divide", 2, SAME, NULL, "arith.divf", "complex.div", I, qv_integer_divide},
    {"erf", 1, WIDE, NULL, "math.erf", NULL, 0, NULL},
    {"erf_inv", 1, WIDE, NULL, NULL, NULL, F, qv_erf_inverse},
    {"erfc", 1, WIDE, NULL, "math.erfc", NULL, 0, NULL},
    {"exponential", 1, WIDE, NULL, "math.exp", "complex.exp", 0, NULL},
    {"exponential_minus_one", 1, WIDE, NULL, "math.expm1", "complex.expm1", 0, NULL},
    {"floor", 1, WIDE, NULL, "math.floor", NULL, 0, NULL},
    {"imag", 1, PART, NULL, NULL, NULL, F | C, imaginary},
    {"is_finite", 1, TRUTH, NULL, NULL, NULL, F, is_finite},
    {"lgamma", 1, WIDE, NULL, NULL, NULL, F, qv_log_gamma},
    {"log", 1, WIDE, NULL, "math.log", NULL, C, qv_complex_log},
    {"log_plus_one", 1, WIDE, NULL, "math.log1p", "complex.log1p", 0, NULL},
    {"logistic", 1, WIDE, NULL, NULL, NULL, F | C, logistic},
    {"maximum", 2, SAME, NULL, NULL, NULL, ALL, maximum},
    {"minimum", 2, SAME, NULL, NULL, NULL, ALL, minimum},
    {"multiply", 2, SAME, NULL, NULL, NULL, ALL, multiply},
    {"negate", 1, SAME, NULL, "arith.negf", "complex.neg", I, qv_integer_negate},
    {"next_after", 2, SAME, NULL, NULL, NULL, F, qv_next_after},
    {"not", 1, SAME, NULL, NULL, NULL, B | I, qv_integer_not},
    {"or", 2, SAME, "arith.ori", NULL, NULL, B, add},
    {"polygamma", 2, WIDE, NULL, NULL, NULL, F, qv_polygamma},
    {"popcnt", 1, SAME, "math.ctpop", NULL, NULL, 0, NULL},
    {"power", 2, WIDE, NULL, "math.powf", "complex.pow", I, qv_integer_power},
    {"real", 1, PART, NULL, NULL, NULL, F | C, real},
    {"reduce_precision", 1, SAME, NULL, NULL, NULL, F, qv_reduce_precision},
    {"remainder", 2, WIDE, NULL, "arith.remf", NULL, I, qv_integer_remainder},
    {"round_nearest_afz", 1, WIDE, NULL, "math.round", NULL, 0, NULL},
    {"round_nearest_even", 1, WIDE, NULL, "math.roundeven", NULL, 0, NULL},
    {"rsqrt", 1, WIDE, NULL, "math.rsqrt", "complex.rsqrt", 0, NULL},
    {"select", 3, SAME, NULL, NULL, NULL, ALL, choose},
    {"shift_left", 2, SAME, NULL, NULL, NULL, I, qv_shift_left},
    {"shift_right_arithmetic", 2, SAME, NULL, NULL, NULL, I, qv_shift_right_signed},
    {"shift_right_logical", 2, SAME, NULL, NULL, NULL, I, qv_shift_right},
    {"sign", 1, SAME, NULL, NULL, "complex.sign", I | F, sign},
    {"sine", 1, WIDE, NULL, "math.sin", "complex.sin", 0, NULL},
    {"sinh", 1, WIDE, NULL, "math.sinh", NULL, C, qv_complex_sinh},
    {"sqrt", 1, WIDE, NULL, "math.sqrt", "complex.sqrt", 0, NULL},
    {"square", 1, SAME, NULL, NULL, NULL, ALL, square},
    {"subtract", 2, SAME, NULL, NULL, NULL, I | F | C, subtract},
    {"tan", 1, WIDE, NULL, "math.tan", "complex.tan", 0, NULL},
    {"tanh", 1, WIDE, NULL, "math.tanh", "complex.tanh", 0, NULL},
    {"xor", 2, SAME, "arith.xori", NULL, NULL, B, subtract},
    {"zeta", 2, WIDE, NULL, NULL, NULL, F, qv_zeta},
};

static int compare_names(const void *name, const void *entry) {
  return strcmp(name, ((const row *)entry)->name);
}

static const row *row_of(MlirOperation op) {
  return bsearch(qv_source_name(op), rows, QV_COUNT_OF(rows), sizeof *rows, compare_names);
}

bool qv_is_elementwise(MlirOperation op) { return row_of(op); }

static const char *upstream_name(const row *entry, qv_kind kind) {
  return (const char *[]){NULL, entry->integer, entry->integer, entry->real, entry->complex}[kind];
}

static bool check_attributes(MlirOperation op, const row *entry) {
  int64_t exponent = 0;
  int64_t mantissa = 0;
  if (entry->rule == qv_reduce_precision)
    return qv_read_number(op, "exponent_bits", &exponent) &&
           qv_read_number(op, "mantissa_bits", &mantissa) &&
           ((exponent >= 1 && mantissa >= 0) ||
            qv_reject(op, "needs at least 1 exponent bit and 0 mantissa bits"));
  if (entry->rule != compare) return true;
  if (direction_of(op) < 0)
    return qv_reject(op, "needs a 'comparison_direction' of EQ, NE, LT, LE, GT or GE");
  return !qv_attribute(op, "compare_type").ptr || order_of(op) >= 0 ||
         qv_reject(op, "has an unknown 'compare_type'");
}

static bool has_result_type(const row *entry, MlirType operand, MlirType result) {
  switch (entry->typing) {
  case TRUTH:
    return qv_kind_of(result) == QV_BOOLEAN;
  case PART:
    return mlirTypeEqual(qv_part_type(operand), result);
  case PAIR:
    return mlirTypeIsAComplex(result) && mlirTypeEqual(qv_part_type(result), operand);
  default:
    return entry->typing == FREE || mlirTypeEqual(operand, result);
  }
}

bool qv_scalar_check(MlirOperation op) {
  static const char *const kinds[] = {"booleans", "signed integers", "unsigned integers", "floats",
                                      "complex numbers"};
  const row *entry = row_of(op);
  if (qv_operand_count(op) != entry->arity)
    return qv_reject(op, "takes %u operand%s", entry->arity, entry->arity == 1 ? "" : "s");
  MlirValue last = qv_operand(op, entry->arity - 1);
  qv_kind kind = qv_kind_of_operand(op, entry->arity - 1);
  for (size_t i = 0; i < entry->arity; i++) {
    MlirValue operand = qv_operand(op, i);
    bool is_condition = entry->rule == choose && i == 0;
    bool may_be_scalar = is_condition || (entry->rule == clamp && i != 1);
    if (!qv_shapes_agree(operand, qv_result(op)) && (qv_rank(operand) || !may_be_scalar))
      return qv_reject(op, "needs operand %zu in the shape of its result", i);
    if (is_condition && qv_kind_of_operand(op, i) != QV_BOOLEAN)
      return qv_reject(op, "needs a condition of i1");
    if (!is_condition && (!qv_same_elements(operand, last) || qv_kind_of_operand(op, i) != kind))
      return qv_reject(op, "needs operands of one element type");
  }
  if (!upstream_name(entry, kind) && !(entry->kinds & (1U << kind)))
    return qv_reject(op, "is not defined on %s", kinds[kind]);
  if (!has_result_type(entry, qv_element_type(last), qv_element_type(qv_result(op))))
    return qv_reject(op, "has the wrong element type in its result");
  return check_attributes(op, entry);
}

MlirValue qv_scalar_emit(qv_builder builder, MlirOperation op, const MlirValue *elements) {
  const row *entry = row_of(op);
  qv_kind kind = qv_kind_of_operand(op, entry->arity - 1);
  MlirType type = qv_element_type(qv_result(op));
  bool widens = entry->typing == WIDE && kind == QV_FLOAT && qv_width_of(type) < 32;
  MlirType inner = widens ? mlirF32TypeGet(mlirTypeGetContext(type)) : type;
  MlirValue operands[QV_MAX_ARITY] = {0};
  for (size_t i = 0; i < entry->arity; i++)
    operands[i] = widens ? qv_cast(builder, "arith.extf", elements[i], inner) : elements[i];
  const char *name = upstream_name(entry, kind);
  MlirValue result =
      name ? qv_emit(builder, name, inner, entry->arity, operands)
           : entry->rule((qv_scalar){builder, op, kind, operands[0], operands[1], operands[2]});
  return widens ? qv_cast(builder, "arith.truncf", result, type) : result;
}
