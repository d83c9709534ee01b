/* Casts and implicit conversions. */
#include "classical/value.h"

#include <complex.h>
#include <math.h>

enum { MACHINE_BITS = 64, INTEGER_BITS = 127 };

static qv_qasm_value bits_to_integer(qv_qasm_memory *memory, qv_qasm_value bits) {
  if (bits.type.width == 0) return qv_qasm_bool_value(qv_qasm_read_bit(memory, bits.view, 0));
  qv_qasm_value result = {.type = {KIND_UINT, bits.view.count}};
  qv_qasm_real varying = qv_qasm_constant(0);
  size_t used = 0;
  for (size_t i = 0; i < bits.view.count; i++) {
    qv_qasm_real bit = qv_qasm_read_bit(memory, bits.view, i);
    if (qv_qasm_is_constant(bit, 0)) continue;
    used = i + 1;
    if (used > INTEGER_BITS) break;
    if (bit.node)
      varying = qv_qasm_add(memory->circuit, varying,
                            qv_qasm_scale(memory->circuit, bit, ldexp(1, (int)i)));
    else
      result.integer |= (qv_qasm_integer)1 << i;
  }
  int most = varying.node ? QV_QASM_EXACT_BITS : INTEGER_BITS;
  if (used > (size_t)most)
    QV_QASM_FAIL_HERE(memory,
                      "as an integer, this register needs more than %d bits; compare it as it is, "
                      "or take a slice",
                      most);
  if (!varying.node) return result;
  return qv_qasm_make_scalar(result.type,
                             qv_qasm_offset(memory->circuit, varying, (double)result.integer));
}

qv_qasm_value qv_qasm_to_scalar(qv_qasm_memory *memory, qv_qasm_value value) {
  if (value.type.kind == KIND_BITS) return bits_to_integer(memory, value);
  if (value.type.kind == KIND_NONE || qv_qasm_is_view(value.type.kind))
    QV_QASM_FAIL_HERE(memory, "expected a number, found %s", qv_qasm_describe(memory, &value));
  return value;
}

static void voice_doubt(qv_qasm_memory *memory, const qv_qasm_value *value) {
  const qv_qasm_expression *doubt = value->doubt;
  if (doubt->join == OP_BIT_XOR)
    qv_qasm_warn(memory->unit, doubt->join_place,
                 "'^' is exclusive or in OpenQASM 3; a power is '**'");
  else
    qv_qasm_warn(memory->unit, doubt->join_place,
                 "this division of integers drops its remainder, as OpenQASM 3 says; for a "
                 "fraction, make one side a float, as in 1.0/2");
}

qv_qasm_real qv_qasm_to_real(qv_qasm_memory *memory, qv_qasm_value value) {
  if (value.type.kind == KIND_FLOAT) return qv_qasm_scalar_real(&value);
  value = qv_qasm_to_scalar(memory, value);
  if (value.type.kind == KIND_COMPLEX && cimag(value.complex_number) == 0)
    return qv_qasm_constant(creal(value.complex_number));
  if (value.type.kind == KIND_COMPLEX || value.type.kind == KIND_DURATION)
    QV_QASM_FAIL_HERE(memory, "expected a real number, found %s", qv_qasm_describe(memory, &value));
  if (value.doubt) voice_doubt(memory, &value);
  return qv_qasm_scalar_real(&value);
}

qv_qasm_real qv_qasm_to_truth(qv_qasm_memory *memory, qv_qasm_value value) {
  if (value.type.kind == KIND_BOOL) return qv_qasm_scalar_real(&value);
  if (value.type.kind == KIND_BITS) {
    qv_qasm_real any = qv_qasm_constant(0);
    for (size_t i = 0; i < value.view.count; i++) {
      qv_qasm_real bit = qv_qasm_read_bit(memory, value.view, i);
      if (qv_qasm_is_constant(bit, 1)) return bit;
      if (qv_qasm_is_constant(any, 0))
        any = bit;
      else if (bit.node)
        any = qv_qasm_compute(memory->circuit, QV_OPERATOR_MAX, any, bit);
    }
    return any;
  }
  if (qv_qasm_is_integral(value.type.kind)) value.doubt = NULL;
  qv_qasm_real real = qv_qasm_to_real(memory, value);
  return real.node ? qv_qasm_nonzero(memory->circuit, real) : qv_qasm_constant(real.constant != 0);
}

int64_t qv_qasm_to_known_integer(qv_qasm_memory *memory, qv_qasm_value value, const char *what) {
  if (value.type.kind != KIND_INT) value = qv_qasm_to_scalar(memory, value);
  if (value.node)
    QV_QASM_FAIL_HERE(
        memory,
        "%s must not depend on an input or a measurement; try each value in a loop, as in "
        "'for int i in [0:3] if (i == n) ...'",
        what);
  if (value.type.kind == KIND_FLOAT) {
    if (value.real != floor(value.real))
      QV_QASM_FAIL_HERE(memory, "%s must be an integer, not %g", what, value.real);
    if (fabs(value.real) < 0x1p63) return (int64_t)value.real;
  } else if (!qv_qasm_is_integral(value.type.kind)) {
    QV_QASM_FAIL_HERE(memory, "%s must be an integer, not %s", what,
                      qv_qasm_describe(memory, &value));
  } else if (value.integer >= -INT64_MAX && value.integer <= INT64_MAX) {
    return (int64_t)value.integer;
  }
  QV_QASM_FAIL_HERE(memory, "%s must fit in 64 bits", what);
}

qv_qasm_value qv_qasm_require_exact(qv_qasm_memory *memory, qv_qasm_value integer) {
  bool is_narrow = integer.type.width > 0 && integer.type.width <= QV_QASM_EXACT_BITS;
  if (!integer.node || integer.type.kind == KIND_BOOL || is_narrow) return integer;
  double most = ldexp(1, QV_QASM_EXACT_BITS) - 1;
  integer.node = qv_qasm_within(memory->circuit, qv_qasm_scalar_real(&integer), -most, most).node;
  return integer;
}

static qv_qasm_value wrap_integer(qv_qasm_memory *memory, qv_qasm_value value, qv_qasm_type type,
                                  bool is_explicit) {
  uint32_t width = type.width ? type.width : MACHINE_BITS;
  bool is_signed = type.kind == KIND_INT;
  if (value.node) {
    if (width <= QV_QASM_EXACT_BITS) value = qv_qasm_require_exact(memory, value);
    /* A wider type holds every integer that a double does, except the negative ones if unsigned. */
    qv_qasm_real real = qv_qasm_scalar_real(&value);
    bool fits = value.type.kind == KIND_BOOL ||
                (value.type.kind == type.kind && value.type.width == type.width && type.width);
    if (width > QV_QASM_EXACT_BITS) fits = is_signed || value.type.kind != KIND_INT;
    double period = ldexp(1, width < INTEGER_BITS ? (int)width : INTEGER_BITS);
    return qv_qasm_make_scalar(
        type,
        fits ? real : qv_qasm_wrap(memory->circuit, real, is_signed ? -period / 2 : 0, period));
  }
  qv_qasm_value result = {.type = type, .integer = value.integer};
  if (width >= INTEGER_BITS) {
    if (!is_signed && value.integer < 0)
      QV_QASM_FAIL_HERE(memory, "this integer needs more than %d bits", INTEGER_BITS);
    return result;
  }
  qv_qasm_integer period = (qv_qasm_integer)1 << width;
  result.integer &= period - 1;
  if (is_signed && result.integer >= period / 2) result.integer -= period;
  if (is_signed && !is_explicit && result.integer != value.integer)
    qv_qasm_warn(memory->unit, memory->circuit->place,
                 "the value does not fit int[%u], and wraps around", width);
  return result;
}

static qv_qasm_value to_integer(qv_qasm_memory *memory, qv_qasm_value value, qv_qasm_type type,
                                bool is_explicit) {
  /* The bits that the type drops need not fit any integer. */
  if (value.type.kind == KIND_BITS && value.view.count > QV_QASM_EXACT_BITS && is_explicit &&
      type.width > 0 && type.width < value.view.count)
    value.view.count = value.type.width = type.width;
  value = qv_qasm_to_scalar(memory, value);
  if (!qv_qasm_is_integral(value.type.kind)) {
    qv_qasm_real real = qv_qasm_to_real(memory, value);
    qv_qasm_real whole = qv_qasm_map(memory->circuit, QV_OPERATOR_TRUNC, real);
    if (!(fabs(whole.constant) < 0x1p126))
      QV_QASM_FAIL_HERE(memory, "%g does not fit an integer", real.constant);
    if (!is_explicit && (real.node || whole.constant != real.constant))
      qv_qasm_warn(
          memory->unit, memory->circuit->place,
          "storing a float in an integer drops its fraction; if that is meant, write int(...)");
    value = qv_qasm_make_scalar((qv_qasm_type){KIND_INT, 0}, whole);
  }
  return wrap_integer(memory, value, type, is_explicit);
}

static double steps_per_turn(uint32_t width) {
  return ldexp(1, width && width < MACHINE_BITS ? (int)width : MACHINE_BITS);
}

qv_qasm_real qv_qasm_angle_to_steps(qv_qasm_memory *memory, qv_qasm_real radians, uint32_t width) {
  qv_qasm_circuit *c = memory->circuit;
  qv_qasm_real exact =
      qv_qasm_scale(c, qv_qasm_div(c, radians, qv_qasm_constant(2 * M_PI)), steps_per_turn(width));
  if (!exact.node) return qv_qasm_constant(nearbyint(exact.constant));
  /* To the nearest, and a tie to the even one. */
  qv_qasm_real below =
      qv_qasm_map(c, QV_OPERATOR_CEIL, qv_qasm_scale(c, qv_qasm_offset(c, exact, -0.5), 0.5));
  return qv_qasm_add(c, below,
                     qv_qasm_floor(c, qv_qasm_scale(c, qv_qasm_offset(c, exact, 0.5), 0.5)));
}

qv_qasm_value qv_qasm_angle_from_steps(qv_qasm_memory *memory, qv_qasm_real steps, uint32_t width) {
  qv_qasm_real wrapped = qv_qasm_wrap(memory->circuit, steps, 0, steps_per_turn(width));
  return qv_qasm_make_scalar(
      (qv_qasm_type){KIND_ANGLE, width},
      qv_qasm_scale(memory->circuit, wrapped, 2 * M_PI / steps_per_turn(width)));
}

qv_qasm_value qv_qasm_angle_with_slope(qv_qasm_memory *memory, qv_qasm_value rounded,
                                       qv_qasm_real exact) {
  if (!exact.node) return rounded;
  qv_qasm_circuit *c = memory->circuit;
  /* Scaled so far, a double is a whole number, which `floor` changes in nothing but its slope. */
  qv_qasm_real flat =
      qv_qasm_scale(c, qv_qasm_floor(c, qv_qasm_scale(c, exact, 0x1p900)), 0x1p-900);
  qv_qasm_real zero = qv_qasm_compute(c, QV_OPERATOR_SUB, exact, flat);
  return qv_qasm_make_scalar(rounded.type, qv_qasm_add(c, qv_qasm_scalar_real(&rounded), zero));
}

static qv_qasm_value to_angle(qv_qasm_memory *memory, qv_qasm_value value, qv_qasm_type type) {
  if (value.type.kind == KIND_BITS) {
    qv_qasm_value steps = bits_to_integer(memory, value);
    if (value.view.count > MACHINE_BITS)
      QV_QASM_FAIL_HERE(memory, "an angle has at most %d bits to set", MACHINE_BITS);
    value = qv_qasm_angle_from_steps(memory, qv_qasm_scalar_real(&steps), value.view.count);
  }
  if (value.type.kind == KIND_ANGLE && value.type.width == type.width) return value;
  qv_qasm_real radians = qv_qasm_to_real(memory, value);
  if (!isfinite(radians.constant)) QV_QASM_FAIL_HERE(memory, "an angle must be finite");
  qv_qasm_real exact = qv_qasm_wrap(memory->circuit, radians, 0, 2 * M_PI);
  qv_qasm_value angle = qv_qasm_make_scalar(type, exact);
  /* Finer steps than a double's own change nothing. */
  if (type.width > 0 && type.width < QV_QASM_EXACT_BITS) {
    qv_qasm_real steps = qv_qasm_angle_to_steps(memory, radians, type.width);
    angle = qv_qasm_angle_with_slope(memory, qv_qasm_angle_from_steps(memory, steps, type.width),
                                     exact);
  }
  angle.is_reduced =
      value.is_reduced || radians.node || radians.constant < 0 || radians.constant >= 2 * M_PI;
  return angle;
}

void qv_qasm_warn_of_reduction(qv_qasm_memory *memory) {
  if (memory->has_warned_of_reduction) return;
  memory->has_warned_of_reduction = true;
  qv_qasm_warn(
      memory->unit, memory->circuit->place,
      "an 'angle' is reduced to [0, 2π), as OpenQASM 3 says, and here a whole turn changes "
      "the result; for a plain number, declare a 'float'");
}

static qv_qasm_value to_float(qv_qasm_memory *memory, qv_qasm_value value, qv_qasm_type type,
                              bool is_explicit) {
  qv_qasm_value result = qv_qasm_make_scalar(type, qv_qasm_to_real(memory, value));
  result.is_reduced = value.is_reduced && !is_explicit;
  return result;
}

/* Two's complement. */
static qv_qasm_value integer_to_bits(qv_qasm_memory *memory, qv_qasm_value integer,
                                     uint32_t width) {
  qv_qasm_circuit *c = memory->circuit;
  qv_qasm_value bits = qv_qasm_new_bits(memory, width);
  size_t used = integer.type.kind == KIND_BOOL ? 1 : SIZE_MAX;
  if (integer.type.kind == KIND_UINT && integer.type.width) used = integer.type.width;
  for (size_t i = 0; i < bits.view.count; i++) {
    int position = i < INTEGER_BITS ? (int)i : INTEGER_BITS;
    qv_qasm_real bit = qv_qasm_constant((double)(integer.integer >> position & 1));
    if (integer.node && i >= used)
      bit = qv_qasm_constant(0);
    else if (integer.node && integer.type.kind == KIND_BOOL)
      bit = qv_qasm_scalar_real(&integer);
    else if (integer.node)
      bit = qv_qasm_wrap(
          c, qv_qasm_floor(c, qv_qasm_scale(c, qv_qasm_scalar_real(&integer), ldexp(1, -position))),
          0, 2);
    *qv_qasm_cell(memory, bits.view, i) = qv_qasm_bool_value(bit);
  }
  return bits;
}

qv_qasm_value qv_qasm_representation(qv_qasm_memory *memory, qv_qasm_value value) {
  uint32_t width = value.type.width;
  if (value.type.kind == KIND_BITS) return value;
  if (value.type.kind == KIND_BOOL) return integer_to_bits(memory, value, 0);
  if (qv_qasm_is_integral(value.type.kind))
    return integer_to_bits(memory, qv_qasm_require_exact(memory, value),
                           width ? width : MACHINE_BITS);
  if (value.type.kind != KIND_ANGLE || width == 0 || width > MACHINE_BITS)
    QV_QASM_FAIL_HERE(memory, "%s has no bits; integers do, and angles with a width of up to %d",
                      qv_qasm_describe(memory, &value), MACHINE_BITS);
  qv_qasm_real steps = qv_qasm_angle_to_steps(memory, qv_qasm_scalar_real(&value), width);
  return integer_to_bits(memory, qv_qasm_make_scalar((qv_qasm_type){KIND_UINT, width}, steps),
                         width);
}

static qv_qasm_value to_bits(qv_qasm_memory *memory, qv_qasm_value value, qv_qasm_type type,
                             bool is_explicit) {
  uint32_t count = type.width ? type.width : 1;
  qv_qasm_value wanted = {.type = type};
  if (qv_qasm_is_integral(value.type.kind)) {
    bool fits = value.node || count >= INTEGER_BITS || value.integer >> count == 0 ||
                value.integer >> (count - 1) == -1;
    if (!fits && !is_explicit)
      QV_QASM_FAIL_HERE(memory, "this integer does not fit %s", qv_qasm_describe(memory, &wanted));
    return integer_to_bits(memory, qv_qasm_require_exact(memory, value), type.width);
  }
  if (value.type.kind == KIND_ANGLE) value = qv_qasm_representation(memory, value);
  if (value.type.kind != KIND_BITS || value.view.count != count)
    QV_QASM_FAIL_HERE(memory, "expected %s, found %s", qv_qasm_describe(memory, &wanted),
                      qv_qasm_describe(memory, &value));
  value.type = type;
  return value;
}

static qv_qasm_value to_complex(qv_qasm_memory *memory, qv_qasm_value value, qv_qasm_type type) {
  if (value.type.kind == KIND_COMPLEX) return value;
  qv_qasm_real real = qv_qasm_to_real(memory, value);
  if (real.node)
    QV_QASM_FAIL_HERE(
        memory, "a complex number that depends on an input or a measurement is not supported");
  return (qv_qasm_value){.type = type, .complex_number = real.constant};
}

qv_qasm_value qv_qasm_convert(qv_qasm_memory *memory, qv_qasm_value value, qv_qasm_type type,
                              bool is_explicit) {
  switch (type.kind) {
  case KIND_BOOL:
    return qv_qasm_bool_value(qv_qasm_to_truth(memory, value));
  case KIND_INT:
  case KIND_UINT:
    return to_integer(memory, value, type, is_explicit);
  case KIND_FLOAT:
    return to_float(memory, value, type, is_explicit);
  case KIND_ANGLE:
    return to_angle(memory, value, type);
  case KIND_COMPLEX:
    return to_complex(memory, value, type);
  case KIND_BITS:
    return to_bits(memory, value, type, is_explicit);
  case KIND_DURATION:
    if (value.type.kind == KIND_DURATION) return value;
    QV_QASM_FAIL_HERE(memory, "expected a duration such as 100ns, found %s",
                      qv_qasm_describe(memory, &value));
  default:
    QV_QASM_FAIL_HERE(memory, "nothing converts to a qubit or an array");
  }
}
