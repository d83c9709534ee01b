/* The rules on integers, and on the bits of floats. */
#include "transforms/stablehlo/scalar.h"

static unsigned width_of(MlirValue x) { return qv_width_of(mlirValueGetType(x)); }

static MlirValue sign_bit(qv_builder b, MlirValue like) {
  return qv_bits_like(b, like, UINT64_MAX << (width_of(like) - 1));
}

/* Dividing by 1 where the machine would trap also gives the results that are wanted of the least
 * integer and -1: itself, and no remainder. */
static MlirValue divide_or(qv_scalar s, const char *name, MlirValue by_zero) {
  qv_builder b = s.builder;
  MlirValue is_zero = qv_compare_with(b, QV_EQ, s.y, 0);
  MlirValue traps = is_zero;
  if (s.kind == QV_SIGNED) {
    MlirValue is_least = qv_compare(b, QV_EQ, s.x, sign_bit(b, s.x));
    traps = qv_or(b, traps, qv_emit_and(b, is_least, qv_compare_with(b, QV_EQ, s.y, -1)));
  }
  MlirValue divisor = qv_select(b, traps, qv_like(b, s.y, 1), s.y);
  return qv_select(b, is_zero, by_zero, qv_emit_binary(b, name, s.x, divisor));
}

MlirValue qv_integer_divide(qv_scalar s) {
  return divide_or(s, s.kind == QV_SIGNED ? "arith.divsi" : "arith.divui",
                   qv_like(s.builder, s.x, -1));
}

MlirValue qv_integer_remainder(qv_scalar s) {
  return divide_or(s, s.kind == QV_SIGNED ? "arith.remsi" : "arith.remui", s.x);
}

MlirValue qv_integer_power(qv_scalar s) {
  enum { PRODUCT, SQUARE, BITS, CARRIED };
  qv_builder b = s.builder;
  MlirValue one = qv_like(b, s.x, 1);
  MlirValue carried[CARRIED] = {one, s.x, s.y};
  qv_open_for(&b, (qv_index){.constant = width_of(s.x)}, CARRIED, carried);
  MlirValue is_odd = qv_cast(b, "arith.trunci", carried[BITS], qv_integer_type(b, 1));
  carried[PRODUCT] = qv_multiply(b, carried[PRODUCT], qv_select(b, is_odd, carried[SQUARE], one));
  carried[SQUARE] = qv_multiply(b, carried[SQUARE], carried[SQUARE]);
  carried[BITS] = qv_emit_binary(b, "arith.shrui", carried[BITS], one);
  qv_close(&b, s.builder, CARRIED, carried);
  if (s.kind == QV_UNSIGNED) return carried[PRODUCT];
  /* A negative power rounds to 0, unless it is of 1 or -1. */
  MlirValue is_negative = qv_compare_with(b, QV_SLT, s.y, 0);
  MlirValue is_no_unit = qv_compare(b, QV_NE, qv_unary(b, "math.absi", s.x), one);
  return qv_select(b, qv_emit_and(b, is_negative, is_no_unit), qv_like(b, s.x, 0),
                   carried[PRODUCT]);
}

MlirValue qv_integer_not(qv_scalar s) {
  return qv_emit_binary(s.builder, "arith.xori", s.x, qv_like(s.builder, s.x, -1));
}

MlirValue qv_integer_negate(qv_scalar s) {
  return qv_subtract(s.builder, qv_like(s.builder, s.x, 0), s.x);
}

MlirValue qv_integer_sign(qv_scalar s) {
  qv_builder b = s.builder;
  MlirValue one = qv_like(b, s.x, 1);
  if (s.kind == QV_UNSIGNED) return qv_emit_binary(b, "arith.minui", s.x, one);
  MlirValue raised = qv_emit_binary(b, "arith.maxsi", s.x, qv_like(b, s.x, -1));
  return qv_emit_binary(b, "arith.minsi", raised, one);
}

static MlirValue shift_within(qv_scalar s, const char *name) {
  qv_builder b = s.builder;
  MlirValue most = qv_like(b, s.y, width_of(s.y) - 1);
  return qv_emit_binary(b, name, s.x, qv_emit_binary(b, "arith.minui", s.y, most));
}

static MlirValue shift_or_clear(qv_scalar s, const char *name) {
  qv_builder b = s.builder;
  MlirValue fits = qv_compare_with(b, QV_ULT, s.y, width_of(s.y));
  MlirValue shifted = shift_within(s, name);
  return qv_select(b, fits, shifted, qv_like(b, s.x, 0));
}

MlirValue qv_shift_left(qv_scalar s) { return shift_or_clear(s, "arith.shli"); }
MlirValue qv_shift_right(qv_scalar s) { return shift_or_clear(s, "arith.shrui"); }
MlirValue qv_shift_right_signed(qv_scalar s) { return shift_within(s, "arith.shrsi"); }

static MlirValue bits_of(qv_builder b, MlirValue x) {
  return qv_cast(b, "arith.bitcast", x, qv_integer_type(b, width_of(x)));
}

static MlirValue with_bits(qv_builder b, const char *name, MlirValue x, uint64_t bits) {
  return qv_emit_binary(b, name, x, qv_bits_like(b, x, bits));
}

static unsigned mantissa_width(MlirType type) {
  if (mlirTypeIsAF64(type)) return 52;
  if (mlirTypeIsAF32(type)) return 23;
  return mlirTypeIsAF16(type) ? 10 : 7;
}

/* To the nearest multiple of 2^dropped; a tie goes to the even one. */
static MlirValue round_bits(qv_builder b, MlirValue bits, unsigned dropped) {
  MlirValue is_odd = with_bits(b, "arith.andi", with_bits(b, "arith.shrui", bits, dropped), 1);
  MlirValue bias = with_bits(b, "arith.addi", is_odd, (UINT64_C(1) << (dropped - 1)) - 1);
  return with_bits(b, "arith.andi", qv_add(b, bits, bias), UINT64_MAX << dropped);
}

MlirValue qv_reduce_precision(qv_scalar s) {
  qv_builder b = s.builder;
  MlirType type = mlirValueGetType(s.x);
  int64_t kept_exponent = mlirIntegerAttrGetValueInt(qv_attribute(s.op, "exponent_bits"));
  int64_t kept_mantissa = mlirIntegerAttrGetValueInt(qv_attribute(s.op, "mantissa_bits"));
  unsigned mantissa = mantissa_width(type);
  unsigned exponent = width_of(s.x) - 1 - mantissa;
  MlirValue bits = bits_of(b, qv_unary(b, "math.absf", s.x));
  if (kept_mantissa < mantissa) bits = round_bits(b, bits, mantissa - (unsigned)kept_mantissa);
  if (kept_exponent < exponent) {
    uint64_t bias = (UINT64_C(1) << (exponent - 1)) - 1;
    uint64_t reach = (UINT64_C(1) << (kept_exponent - 1)) - 1;
    MlirValue field = with_bits(b, "arith.shrui", bits, mantissa);
    MlirValue infinity = qv_bits_like(b, bits, ((2 * bias) + 1) << mantissa);
    bits = qv_select(b, qv_compare_with(b, QV_UGT, field, (double)(bias + reach)), infinity, bits);
    MlirValue vanishes = qv_compare_with(b, QV_ULE, field, (double)(bias - reach));
    bits = qv_select(b, vanishes, qv_like(b, bits, 0), bits);
  }
  MlirValue result =
      qv_emit_binary(b, "math.copysign", qv_cast(b, "arith.bitcast", bits, type), s.x);
  return qv_select(b, qv_compare(b, QV_EQ, s.x, s.x), result, s.x);
}

MlirValue qv_next_after(qv_scalar s) {
  qv_builder b = s.builder;
  MlirValue bits = bits_of(b, s.x);
  MlirValue one = qv_like(b, bits, 1);
  MlirValue rises = qv_compare(b, QV_SLT, s.x, s.y);
  MlirValue grows = qv_compare(b, QV_EQ, rises, qv_compare_with(b, QV_SGT, s.x, 0));
  MlirValue next = qv_add(b, bits, qv_select(b, grows, one, qv_like(b, bits, -1)));
  MlirValue least = qv_select(b, rises, one, qv_or(b, one, sign_bit(b, bits)));
  next = qv_select(b, qv_compare_with(b, QV_EQ, s.x, 0), least, next);
  next = qv_cast(b, "arith.bitcast", next, mlirValueGetType(s.x));
  MlirValue moves = qv_or(b, rises, qv_compare(b, QV_SGT, s.x, s.y));
  return qv_select(b, moves, next, qv_select(b, qv_compare(b, QV_EQ, s.x, s.x), s.y, s.x));
}
