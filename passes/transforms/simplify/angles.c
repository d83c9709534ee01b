#include "transforms/simplify/angles.h"

#include "passes/places.h"

#include <math.h>

/* How many constant factors qv_angles_term looks through. */
enum { MAX_FACTORS = 4 };

/* `b` is null for a unary operator. */
typedef struct expression {
  qv_operator op;
  MlirValue a, b;
} expression;

/* These are finite wherever their operands are. */
static const bool is_total[QV_OPERATOR_COUNT] = {
    [QV_OPERATOR_ADD] = true,   [QV_OPERATOR_SUB] = true,      [QV_OPERATOR_MUL] = true,
    [QV_OPERATOR_ATAN2] = true, [QV_OPERATOR_COPYSIGN] = true, [QV_OPERATOR_MIN] = true,
    [QV_OPERATOR_MAX] = true,   [QV_OPERATOR_NEG] = true,      [QV_OPERATOR_ABS] = true,
    [QV_OPERATOR_SIGN] = true,  [QV_OPERATOR_FLOOR] = true,    [QV_OPERATOR_CEIL] = true,
    [QV_OPERATOR_TRUNC] = true, [QV_OPERATOR_SIN] = true,      [QV_OPERATOR_COS] = true,
    [QV_OPERATOR_TAN] = true,   [QV_OPERATOR_ATAN] = true,     [QV_OPERATOR_LESS] = true,
    [QV_OPERATOR_EQUAL] = true, [QV_OPERATOR_KEEP] = true,
};

static bool match_expression(const qv_angles *angles, MlirValue value, expression *out) {
  MlirOperation op = qv_definition(value);
  qv_op_kind kind = qv_ops_classify(angles->ops, op);
  if (kind.op_class != QV_OP_ARITHMETIC) return false;
  *out = (expression){kind.arithmetic, qv_operand(op, 0), {0}};
  if (qv_operator_arity(kind.arithmetic) == 2) out->b = qv_operand(op, 1);
  return true;
}

/* By its bits: x + 0 is not x when x is -0, and atan2 or a division can tell. */
static bool is_constant(MlirValue value, double wanted) {
  double constant = 0;
  return qv_match_f64(value, &constant) &&
         qv_key_double(constant).first == qv_key_double(wanted).first;
}

static qv_key expression_key(expression e) {
  uintptr_t a = (uintptr_t)e.a.ptr;
  uintptr_t b = (uintptr_t)e.b.ptr;
  bool commutes = e.op == QV_OPERATOR_ADD || e.op == QV_OPERATOR_MUL;
  return commutes && b < a ? (qv_key){b, a, e.op} : (qv_key){a, b, e.op};
}

static MlirValue value_at(const qv_angles *angles, uint32_t index) {
  return index == QV_NONE ? (MlirValue){0} : angles->values.items[index];
}

static bool computes(const qv_angles *angles, MlirValue value, qv_key key) {
  expression e;
  if (!value.ptr || !match_expression(angles, value, &e)) return false;
  qv_key own = expression_key(e);
  return own.first == key.first && own.second == key.second && own.tag == key.tag;
}

/* The operands in an order that a commuted expression shares, and the likelier to be new first. */
static size_t list_operands(expression e, uint64_t out_numbers[2]) {
  uint64_t a = qv_near_value(e.a), b = qv_near_value(e.b);
  out_numbers[0] = a > b ? a : b;
  out_numbers[1] = a > b ? b : a;
  return e.b.ptr ? 2 : 1;
}

static MlirValue recall(const qv_angles *angles, expression e) {
  qv_key key = expression_key(e);
  uint64_t operands[2];
  for (size_t i = 0, count = list_operands(e, operands); i < count; i++) {
    uint32_t index = qv_near_get(&angles->by_operand, operands[i]);
    if (index == QV_NONE || computes(angles, value_at(angles, index), key))
      return value_at(angles, index);
  }
  return value_at(angles, qv_map_get(&angles->by_definition, key));
}

static uint32_t keep(qv_angles *angles, MlirValue value, bool finite) {
  QV_PUSH(angles->values, value);
  if (!finite) qv_map_set(&angles->fallible, qv_key_pointer(value.ptr), 1);
  return (uint32_t)angles->values.count - 1;
}

bool qv_angles_may_fail(const qv_angles *angles, MlirValue value) {
  return qv_ops_classify(angles->ops, qv_definition(value)).op_class == QV_OP_OTHER ||
         qv_map_get(&angles->fallible, qv_key_pointer(value.ptr)) == 1;
}

static bool is_finite(const qv_angles *angles, expression e) {
  if (qv_angles_may_fail(angles, e.a) || (e.b.ptr && qv_angles_may_fail(angles, e.b))) return false;
  double divisor = 0;
  if (e.op == QV_OPERATOR_DIV || e.op == QV_OPERATOR_FMOD)
    return qv_match_f64(e.b, &divisor) && divisor != 0;
  return is_total[e.op];
}

/* The operand that `e` equals bit for bit, or null. */
static MlirValue unchanged_operand(const qv_angles *angles, expression e) {
  expression inner;
  bool multiplies = e.op == QV_OPERATOR_MUL || e.op == QV_OPERATOR_DIV;
  if (multiplies && is_constant(e.b, 1)) return e.a;
  if (e.op == QV_OPERATOR_MUL && is_constant(e.a, 1)) return e.b;
  if (e.op == QV_OPERATOR_SUB && is_constant(e.b, 0.0)) return e.a;
  if (e.op == QV_OPERATOR_ADD && is_constant(e.b, -0.0)) return e.a;
  if (e.op == QV_OPERATOR_ADD && is_constant(e.a, -0.0)) return e.b;
  if (e.op == QV_OPERATOR_NEG && match_expression(angles, e.a, &inner) && inner.op == e.op)
    return inner.a;
  return (MlirValue){0};
}

static void remember(qv_angles *angles, expression e, MlirValue value) {
  uint32_t index = keep(angles, value, is_finite(angles, e));
  uint64_t operands[2];
  for (size_t i = 0, count = list_operands(e, operands); i < count; i++) {
    if (qv_near_get(&angles->by_operand, operands[i]) != QV_NONE) continue;
    qv_near_set(&angles->by_operand, operands[i], index);
    return;
  }
  qv_map_set(&angles->by_definition, expression_key(e), index);
}

static MlirValue recall_constant(const qv_angles *angles, MlirAttribute number) {
  return value_at(angles, qv_near_get(&angles->by_number, qv_near_float(number)));
}

static void remember_constant(qv_angles *angles, MlirAttribute number, MlirValue value) {
  qv_near_set(&angles->by_number, qv_near_float(number),
              keep(angles, value, isfinite(mlirFloatAttrGetValueDouble(number))));
}

static bool match_constant_result(expression e, double *out_result) {
  double a = 0;
  double b = 0;
  if ((e.b.ptr && !qv_match_f64(e.b, &b)) || !qv_match_f64(e.a, &a)) return false;
  *out_result = qv_operator_evaluate(e.op, a, b);
  return true;
}

/* A value that makes a new op for `e` needless, or null. */
static MlirValue find_equal(const qv_angles *angles, expression e) {
  MlirValue operand = unchanged_operand(angles, e);
  return operand.ptr ? operand : recall(angles, e);
}

void qv_angles_adopt(qv_angles *angles, MlirOperation op) {
  MlirValue value = qv_result(op);
  MlirValue known;
  double constant = 0;
  expression e;
  if (!match_expression(angles, value, &e)) {
    MlirAttribute number = qv_attribute(op, "value");
    known = recall_constant(angles, number);
    if (!known.ptr) remember_constant(angles, number, value);
  } else if (match_constant_result(e, &constant)) {
    known = qv_angles_constant(angles, constant, qv_location_of(op));
  } else {
    known = find_equal(angles, e);
    if (!known.ptr) remember(angles, e, value);
  }
  if (!known.ptr) return;
  mlirValueReplaceAllUsesOfWith(value, known);
  mlirOperationDestroy(op);
}

MlirValue qv_angles_constant(qv_angles *angles, double constant, MlirLocation location) {
  MlirAttribute number = qv_ops_number(angles->ops, constant);
  MlirValue known = recall_constant(angles, number);
  if (known.ptr) return known;
  MlirValue value = qv_ops_build_constant(angles->ops, qv_cursor_before(angles->stages.at_hand),
                                          number, location);
  qv_stages_hoist(&angles->stages, qv_definition(value));
  remember_constant(angles, number, value);
  return value;
}

MlirValue qv_angles_apply(qv_angles *angles, qv_operator op, MlirValue a, MlirValue b,
                          MlirLocation location) {
  expression e = {op, a, qv_operator_arity(op) == 2 ? b : (MlirValue){0}};
  double constant = 0;
  if (match_constant_result(e, &constant)) return qv_angles_constant(angles, constant, location);
  MlirValue known = find_equal(angles, e);
  if (known.ptr) return known;
  MlirValue value = qv_ops_build_arithmetic(angles->ops, qv_cursor_before(angles->stages.at_hand),
                                            op, a, b, location);
  qv_stages_hoist(&angles->stages, qv_definition(value));
  remember(angles, e, value);
  return value;
}

MlirValue qv_angles_scale(qv_angles *angles, double scale, MlirValue base, MlirLocation location) {
  if (scale == 1) return base;
  if (scale == -1) return qv_angles_apply(angles, QV_OPERATOR_NEG, base, base, location);
  MlirValue factor = qv_angles_constant(angles, scale, location);
  return qv_angles_apply(angles, QV_OPERATOR_MUL, factor, base, location);
}

/* Returns `term` itself where its base has no constant factor. */
static qv_term take_factor(const qv_angles *angles, qv_term term) {
  expression e;
  double factor = 0;
  if (!match_expression(angles, term.base, &e)) return term;
  if (e.op == QV_OPERATOR_NEG) return (qv_term){-term.scale, e.a};
  if (e.op == QV_OPERATOR_MUL && qv_match_f64(e.a, &factor))
    return (qv_term){term.scale * factor, e.b};
  if (e.op == QV_OPERATOR_MUL && qv_match_f64(e.b, &factor))
    return (qv_term){term.scale * factor, e.a};
  if (e.op == QV_OPERATOR_DIV && qv_match_f64(e.b, &factor))
    return (qv_term){term.scale / factor, e.a};
  return term;
}

qv_term qv_angles_term(const qv_angles *angles, MlirValue value) {
  qv_term term = {1, value};
  if (qv_angles_may_fail(angles, value)) return term;
  if (qv_match_f64(value, &term.scale)) return (qv_term){term.scale, {0}};
  for (int i = 0; i < MAX_FACTORS; i++) {
    qv_term next = take_factor(angles, term);
    if (qv_same(next.base, term.base) || !isfinite(next.scale)) break;
    term = next;
  }
  return term.scale == 0 ? (qv_term){0} : term;
}

void qv_angles_erase_unused(qv_angles *angles) {
  for (size_t i = angles->values.count; i-- > 0;) {
    MlirValue value = angles->values.items[i];
    if (!value.ptr || !qv_is_unused(value)) continue;
    /* A new value may get its address. */
    if (qv_angles_may_fail(angles, value))
      qv_map_set(&angles->fallible, qv_key_pointer(value.ptr), 0);
    mlirOperationDestroy(qv_definition(value));
    angles->values.items[i] = (MlirValue){0};
  }
}

void qv_angles_clear(qv_angles *angles) {
  qv_near_clear(&angles->by_number);
  qv_near_clear(&angles->by_operand);
  qv_map_clear(&angles->by_definition);
  qv_map_clear(&angles->fallible);
  free(angles->values.items);
  *angles = (qv_angles){.ops = angles->ops};
}
