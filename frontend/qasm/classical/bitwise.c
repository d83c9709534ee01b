/* Operations on the bits of registers, integers and angles, and the joining of registers. */
#include "classical/value.h"

#include <float.h>

static qv_qasm_real combine(qv_qasm_circuit *c, qv_qasm_operator op, qv_qasm_real a,
                            qv_qasm_real b) {
  if (op == OP_BIT_XOR) return qv_qasm_map(c, QV_OPERATOR_ABS, qv_qasm_sub(c, a, b));
  if (op == OP_BIT_OR) return qv_qasm_compute(c, QV_OPERATOR_MAX, a, b);
  return qv_qasm_is_constant(a, 0) || qv_qasm_is_constant(b, 0) ? qv_qasm_constant(0)
                                                                : qv_qasm_mul(c, a, b);
}

static qv_qasm_value combine_registers(qv_qasm_memory *memory, qv_qasm_operator op, qv_qasm_value a,
                                       qv_qasm_value b) {
  qv_qasm_value result = qv_qasm_new_bits(memory, a.type.width);
  for (size_t i = 0; i < result.view.count; i++) {
    qv_qasm_real first = qv_qasm_read_bit(memory, a.view, i);
    *qv_qasm_cell(memory, result.view, i) = qv_qasm_bool_value(
        combine(memory->circuit, op, first, qv_qasm_read_bit(memory, b.view, i)));
  }
  return result;
}

static bool has_bits(qv_qasm_kind kind) {
  return qv_qasm_is_integral(kind) || kind == KIND_ANGLE || kind == KIND_BITS;
}

static qv_qasm_value combine_integers(qv_qasm_memory *memory, qv_qasm_operator op, qv_qasm_value a,
                                      qv_qasm_value b) {
  qv_qasm_type type = {KIND_INT, 0};
  if (a.type.kind == b.type.kind && a.type.width == b.type.width) type = a.type;
  if (!a.node && !b.node) {
    qv_qasm_integer both = a.integer & b.integer, one = a.integer ^ b.integer;
    return (qv_qasm_value){.type = type,
                           .integer = (op == OP_BIT_XOR ? 0 : both) | (op == OP_BIT_AND ? 0 : one)};
  }
  if (type.kind == KIND_BOOL)
    return qv_qasm_bool_value(
        combine(memory->circuit, op, qv_qasm_scalar_real(&a), qv_qasm_scalar_real(&b)));
  bool is_narrow = type.width > 0 && type.width <= QV_QASM_EXACT_BITS;
  qv_qasm_type bits = {KIND_BITS, is_narrow ? type.width : QV_QASM_EXACT_BITS};
  a = qv_qasm_convert(memory, a, bits, false);
  b = qv_qasm_convert(memory, b, bits, false);
  qv_qasm_type holder = {type.kind, bits.width};
  qv_qasm_value result = qv_qasm_convert(memory, combine_registers(memory, op, a, b), holder, true);
  result.type = type;
  return result;
}

qv_qasm_value qv_qasm_apply_bitwise(qv_qasm_memory *memory, qv_qasm_operator op, qv_qasm_value a,
                                    qv_qasm_value b) {
  if (qv_qasm_is_integral(a.type.kind) && qv_qasm_is_integral(b.type.kind))
    return combine_integers(memory, op, a, b);
  bool is_angle = a.type.kind == KIND_ANGLE || b.type.kind == KIND_ANGLE;
  if (!has_bits(a.type.kind) || !has_bits(b.type.kind) || (is_angle && a.type.kind != b.type.kind))
    qv_qasm_fail_on_operands(memory, op, &a, &b);
  qv_qasm_type type = qv_qasm_is_integral(a.type.kind) ? b.type : a.type;
  qv_qasm_type bits = {KIND_BITS, type.width};
  a = qv_qasm_convert(memory, a, bits, false);
  b = qv_qasm_convert(memory, b, bits, false);
  return qv_qasm_convert(memory, combine_registers(memory, op, a, b), type, true);
}

qv_qasm_value qv_qasm_complement(qv_qasm_memory *memory, qv_qasm_value a) {
  if (a.type.kind == KIND_BOOL) return qv_qasm_apply_unary(memory, OP_NOT, a);
  if (qv_qasm_is_integral(a.type.kind))
    return qv_qasm_convert(
        memory, qv_qasm_apply_binary(memory, OP_SUBTRACT, qv_qasm_integer_value(-1), a, NULL),
        a.type, true);
  qv_qasm_value bits = qv_qasm_representation(memory, a);
  qv_qasm_value ones = qv_qasm_convert(memory, qv_qasm_integer_value(-1), bits.type, true);
  return qv_qasm_convert(memory, combine_registers(memory, OP_BIT_XOR, bits, ones), a.type, true);
}

qv_qasm_value qv_qasm_move_bits(qv_qasm_memory *memory, qv_qasm_value a, int64_t distance,
                                bool wraps) {
  qv_qasm_value bits = qv_qasm_representation(memory, a);
  qv_qasm_value moved = qv_qasm_new_bits(memory, bits.type.width);
  int64_t count = bits.view.count;
  if (wraps) distance = (distance % count + count) % count;
  for (int64_t i = 0; i < count && distance < count; i++) {
    int64_t to = wraps ? (i + distance) % count : i + distance;
    if (to < 0 || to >= count) continue;
    *qv_qasm_cell(memory, moved.view, (size_t)to) = *qv_qasm_cell(memory, bits.view, (size_t)i);
    qv_qasm_cell(memory, moved.view, (size_t)to)->is_result = false;
  }
  return qv_qasm_convert(memory, moved, a.type, true);
}

/* A barrel shifter: each bit of the distance moves by its power of two, or does not. */
qv_qasm_value qv_qasm_move_bits_by(qv_qasm_memory *memory, qv_qasm_value a, qv_qasm_value distance,
                                   bool goes_down, bool wraps) {
  qv_qasm_circuit *c = memory->circuit;
  int64_t direction = goes_down ? -1 : 1;
  distance = qv_qasm_to_scalar(memory, distance);
  if (!distance.node || !qv_qasm_is_integral(distance.type.kind)) {
    const char *what = wraps ? "a rotation of bits" : "a shift of bits";
    return qv_qasm_move_bits(memory, a,
                             direction * qv_qasm_to_known_integer(memory, distance, what), wraps);
  }
  qv_qasm_value bits = qv_qasm_representation(memory, a);
  uint32_t count = bits.view.count;
  distance = qv_qasm_require_exact(memory, distance);
  qv_qasm_real left = qv_qasm_scalar_real(&distance);
  left = wraps ? qv_qasm_wrap(c, left, 0, count)
               : qv_qasm_compute(c, QV_OPERATOR_MIN, qv_qasm_within(c, left, 0, DBL_MAX),
                                 qv_qasm_constant(count));
  for (int64_t step = 1; step <= count; step *= 2) {
    qv_qasm_real moves = qv_qasm_wrap(c, left, 0, 2);
    qv_qasm_value moved = qv_qasm_move_bits(memory, bits, direction * step, wraps);
    for (size_t i = 0; i < count; i++)
      *qv_qasm_cell(memory, moved.view, i) =
          qv_qasm_bool_value(qv_qasm_select(c, moves, qv_qasm_read_bit(memory, moved.view, i),
                                            qv_qasm_read_bit(memory, bits.view, i)));
    bits = moved;
    left = qv_qasm_floor(c, qv_qasm_scale(c, left, 0.5));
  }
  return qv_qasm_convert(memory, bits, a.type, true);
}

qv_qasm_real qv_qasm_compare_bits(qv_qasm_memory *memory, qv_qasm_view a, qv_qasm_view b) {
  qv_qasm_circuit *c = memory->circuit;
  qv_qasm_real zero = qv_qasm_constant(0), order = zero;
  for (size_t i = 0; i < a.count || i < b.count; i++) {
    qv_qasm_real first = i < a.count ? qv_qasm_read_bit(memory, a, i) : zero;
    qv_qasm_real step = qv_qasm_sub(c, first, i < b.count ? qv_qasm_read_bit(memory, b, i) : zero);
    /* A difference here outweighs whatever the lower bits say. */
    if (!qv_qasm_is_constant(step, 0))
      order = qv_qasm_map(c, QV_OPERATOR_SIGN, qv_qasm_add(c, qv_qasm_scale(c, step, 2), order));
  }
  return order;
}

qv_qasm_value qv_qasm_apply_shift(qv_qasm_memory *memory, qv_qasm_operator op, qv_qasm_value a,
                                  qv_qasm_value b) {
  qv_qasm_circuit *c = memory->circuit;
  if (!has_bits(a.type.kind) || !has_bits(b.type.kind) || b.type.kind == KIND_ANGLE)
    qv_qasm_fail_on_operands(memory, op, &a, &b);
  b = qv_qasm_to_scalar(memory, b);
  if (b.integer < 0) QV_QASM_FAIL_HERE(memory, "a shift must not be negative");
  bool is_left = op == OP_SHIFT_LEFT;
  if (!qv_qasm_is_integral(a.type.kind) || (is_left && a.type.width && !a.node && !b.node))
    return qv_qasm_move_bits_by(memory, a, b, !is_left, false);
  qv_qasm_type type = a.type.kind == KIND_BOOL ? (qv_qasm_type){KIND_UINT, 0} : a.type;
  if (!a.node && !b.node) {
    if (!is_left)
      return (qv_qasm_value){.type = type,
                             .integer = a.integer >> (b.integer < 127 ? b.integer : 127)};
    return qv_qasm_apply_binary(
        memory, OP_MULTIPLY, a,
        qv_qasm_apply_binary(memory, OP_POWER, qv_qasm_integer_value(2), b, NULL), NULL);
  }
  qv_qasm_real distance = qv_qasm_within(c, qv_qasm_scalar_real(&b), 0, DBL_MAX);
  qv_qasm_real factor =
      qv_qasm_compute(c, QV_OPERATOR_POW, qv_qasm_constant(is_left ? 2 : 0.5), distance);
  qv_qasm_real shifted = qv_qasm_mul(c, qv_qasm_scalar_real(&a), factor);
  if (!is_left) return qv_qasm_make_scalar(type, qv_qasm_floor(c, shifted));
  return qv_qasm_convert(memory, qv_qasm_make_scalar((qv_qasm_type){KIND_INT, 0}, shifted), type,
                         true);
}

static bool rows_match(const qv_qasm_shape *a, const qv_qasm_shape *b) {
  for (size_t i = 1; i < a->rank; i++)
    if (a->dimensions[i] != b->dimensions[i]) return false;
  return a->rank == b->rank && a->element.kind == b->element.kind &&
         a->element.width == b->element.width;
}

qv_qasm_value qv_qasm_concatenate(qv_qasm_memory *memory, qv_qasm_value a, qv_qasm_value b) {
  qv_qasm_unit *unit = memory->unit;
  if (!qv_qasm_is_view(a.type.kind) || a.type.kind != b.type.kind ||
      (a.type.kind == KIND_ARRAY && !rows_match(a.shape, b.shape)))
    qv_qasm_fail_on_operands(memory, OP_CONCATENATE, &a, &b);
  uint32_t count = a.view.count + b.view.count;
  if (count > QV_QASM_MAX_ELEMENTS)
    QV_QASM_FAIL_HERE(memory, "the joined register passes the limit of %d elements",
                      QV_QASM_MAX_ELEMENTS);
  qv_qasm_spend(unit, count);
  uint32_t *list = qv_qasm_allocate(unit, &unit->scratch, count, sizeof *list);
  for (size_t i = 0; i < count; i++)
    list[i] =
        i < a.view.count ? qv_qasm_view_at(a.view, i) : qv_qasm_view_at(b.view, i - a.view.count);
  qv_qasm_value joined = {.type = {a.type.kind, count}, .view = {list, 0, count}};
  if (a.type.kind != KIND_ARRAY) return joined;
  qv_qasm_shape *shape = qv_qasm_allocate(unit, &unit->scratch, 1, sizeof *shape);
  *shape = *a.shape;
  shape->dimensions[0] += b.shape->dimensions[0];
  joined.shape = shape;
  return qv_qasm_copy_cells(memory, joined);
}
