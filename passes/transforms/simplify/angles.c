#include "transforms/simplify/angles.h"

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

static qv_key constant_key(double constant) {
  qv_key key = qv_key_double(constant);
  key.tag = QV_OPERATOR_COUNT;
  return key;
}

static qv_key expression_key(expression e) {
  uintptr_t a = (uintptr_t)e.a.ptr;
  uintptr_t b = (uintptr_t)e.b.ptr;
  bool commutes = e.op == QV_OPERATOR_ADD || e.op == QV_OPERATOR_MUL;
  return commutes && b < a ? (qv_key){b, a, e.op} : (qv_key){a, b, e.op};
}

static MlirValue recall(const qv_angles *angles, qv_key key) {
  uint32_t index = qv_map_get(&angles->by_definition, key);
  return index == QV_NONE ? (MlirValue){0} : angles->values.items[index];
}

static MlirValue remember(qv_angles *angles, qv_key key, MlirValue value, bool finite) {
  qv_map_set(&angles->by_definition, key, (uint32_t)angles->values.count);
  QV_PUSH(angles->values, value);
  if (!finite) qv_map_set(&angles->fallible, qv_key_pointer(value.ptr), 1);
  return value;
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

/* A value that makes a new op for `e` needless, or null. */
static MlirValue fold(qv_angles *angles, expression e, MlirLocation location) {
  double a = 0;
  double b = 0;
  if (qv_match_f64(e.a, &a) && (!e.b.ptr || qv_match_f64(e.b, &b)))
    return qv_angles_constant(angles, qv_operator_evaluate(e.op, a, b), location);
  MlirValue operand = unchanged_operand(angles, e);
  return operand.ptr ? operand : recall(angles, expression_key(e));
}

void qv_angles_adopt(qv_angles *angles, MlirOperation op) {
  MlirValue value = qv_result(op);
  MlirValue known = {0};
  double constant = 0;
  expression e;
  if (match_expression(angles, value, &e)) {
    known = fold(angles, e, mlirOperationGetLocation(op));
    if (!known.ptr) remember(angles, expression_key(e), value, is_finite(angles, e));
  } else if (qv_match_f64(value, &constant)) {
    known = recall(angles, constant_key(constant));
    if (!known.ptr) remember(angles, constant_key(constant), value, isfinite(constant));
  }
  if (!known.ptr) return;
  mlirValueReplaceAllUsesOfWith(value, known);
  mlirOperationDestroy(op);
}

MlirValue qv_angles_constant(qv_angles *angles, double constant, MlirLocation location) {
  MlirValue known = recall(angles, constant_key(constant));
  if (known.ptr) return known;
  MlirValue value = qv_ops_build_constant(angles->ops, qv_cursor_before(angles->stages.at_hand),
                                          constant, location);
  qv_stages_hoist(&angles->stages, qv_definition(value));
  return remember(angles, constant_key(constant), value, isfinite(constant));
}

MlirValue qv_angles_apply(qv_angles *angles, qv_operator op, MlirValue a, MlirValue b,
                          MlirLocation location) {
  expression e = {op, a, qv_operator_arity(op) == 2 ? b : (MlirValue){0}};
  MlirValue known = fold(angles, e, location);
  if (known.ptr) return known;
  MlirValue value = qv_ops_build_arithmetic(angles->ops, qv_cursor_before(angles->stages.at_hand),
                                            op, a, b, location);
  qv_stages_hoist(&angles->stages, qv_definition(value));
  return remember(angles, expression_key(e), value, is_finite(angles, e));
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
  qv_map_clear(&angles->by_definition);
  qv_map_clear(&angles->fallible);
  free(angles->values.items);
  *angles = (qv_angles){.ops = angles->ops};
}
