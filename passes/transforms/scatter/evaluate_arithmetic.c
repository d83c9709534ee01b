/* The rules for ops that work element by element, in StableHLO, arith and index. */
#include "transforms/scatter/evaluate.h"

#include "support/array.h"

typedef enum operation {
  CONVERT,
  EXTEND_SIGN,
  EXTEND_ZERO,
  ADD,
  SUBTRACT,
  MULTIPLY,
  MINIMUM,
  MAXIMUM,
  REMAINDER,
  COMPARE,
  SELECT,
  CLAMP
} operation;

static const struct rule {
  operation operation;
  size_t operand_count;
  const char *hlo_name;
  const char *names[4];
} rules[] = {
    {CONVERT, 1, "convert", {"arith.trunci"}},
    {EXTEND_SIGN, 1, NULL, {"arith.extsi", "arith.index_cast", "index.casts"}},
    {EXTEND_ZERO, 1, NULL, {"arith.extui", "arith.index_castui", "index.castu"}},
    {ADD, 2, "add", {"arith.addi", "index.add"}},
    {SUBTRACT, 2, "subtract", {"arith.subi", "index.sub"}},
    {MULTIPLY, 2, "multiply", {"arith.muli", "index.mul"}},
    {MINIMUM, 2, "minimum", {"arith.minsi", "index.mins"}},
    {MAXIMUM, 2, "maximum", {"arith.maxsi", "index.maxs"}},
    {REMAINDER, 2, "remainder", {"arith.remsi", "index.rems"}},
    {COMPARE, 2, "compare", {"arith.cmpi"}},
    {SELECT, 3, "select", {"arith.select"}},
    {CLAMP, 3, "clamp", {NULL}},
};

static const struct rule *find_rule(MlirOperation op) {
  for (const struct rule *rule = rules; rule < rules + QV_COUNT_OF(rules); rule++) {
    if (rule->hlo_name && strcmp(qv_hlo_name(op), rule->hlo_name) == 0) return rule;
    for (const char *const *name = rule->names; *name; name++)
      if (qv_op_is(op, *name)) return rule;
  }
  return NULL;
}

static int64_t least(int64_t a, int64_t b) { return a < b ? a : b; }
static int64_t greatest(int64_t a, int64_t b) { return a > b ? a : b; }

static qv_affine minimum(const qv_affine *a, const qv_affine *b) {
  if (a->high <= b->low) return *a;
  if (b->high <= a->low) return *b;
  return qv_affine_between(least(a->low, b->low), least(a->high, b->high));
}

static qv_affine maximum(const qv_affine *a, const qv_affine *b) {
  if (a->low >= b->high) return *a;
  if (b->low >= a->high) return *b;
  return qv_affine_between(greatest(a->low, b->low), greatest(a->high, b->high));
}

static qv_affine difference(const qv_affine *a, const qv_affine *b) {
  qv_affine negated = qv_affine_product(b, -1);
  return qv_affine_sum(a, &negated);
}

/* The direction is an opaque attribute, such as #stablehlo<comparison_direction LT>. */
static bool read_predicate(MlirOperation op, qv_predicate *out_predicate) {
  static const char *const directions[] = {"EQ", "NE", "LT", "LE", "GT", "GE"};
  if (qv_op_is(op, "arith.cmpi")) {
    *out_predicate = (qv_predicate)mlirIntegerAttrGetValueInt(qv_attribute(op, "predicate"));
    return true;
  }
  MlirAttribute direction = qv_attribute(op, "comparison_direction");
  if (!direction.ptr || !mlirAttributeIsAOpaque(direction)) return false;
  MlirStringRef text = mlirOpaqueAttrGetData(direction);
  for (size_t i = 0; i < QV_COUNT_OF(directions); i++) {
    *out_predicate = (qv_predicate)i;
    if (memmem(text.data, text.length, directions[i], 2)) return true;
  }
  return false;
}

static qv_affine compare(MlirOperation op, const qv_affine *a, const qv_affine *b) {
  qv_predicate predicate;
  if (!read_predicate(op, &predicate) || (predicate >= QV_ULT && (a->low < 0 || b->low < 0)))
    return qv_affine_unknown();
  enum { LESS = 1, EQUAL = 2, GREATER = 4 };
  static const int holds_if[] = {
      [QV_EQ] = EQUAL,    [QV_NE] = LESS | GREATER,   [QV_SLT] = LESS, [QV_SLE] = LESS | EQUAL,
      [QV_SGT] = GREATER, [QV_SGE] = GREATER | EQUAL, [QV_ULT] = LESS, [QV_ULE] = LESS | EQUAL,
      [QV_UGT] = GREATER, [QV_UGE] = GREATER | EQUAL};
  int possible = (a->low < b->high ? LESS : 0) | (a->high > b->low ? GREATER : 0) |
                 (a->low <= b->high && b->low <= a->high ? EQUAL : 0);
  return qv_affine_between(!(possible & ~holds_if[predicate]),
                           (possible & holds_if[predicate]) != 0);
}

static qv_affine compute(operation kind, MlirOperation op, const qv_affine *x) {
  switch (kind) {
  case CONVERT:
  case EXTEND_SIGN:
    return x[0];
  case EXTEND_ZERO:
    return x[0].low >= 0 ? x[0] : qv_affine_unknown();
  case ADD:
    return qv_affine_sum(&x[0], &x[1]);
  case SUBTRACT:
    return difference(&x[0], &x[1]);
  case MULTIPLY:
    if (qv_affine_is_constant(&x[0])) return qv_affine_product(&x[1], x[0].low);
    return qv_affine_is_constant(&x[1]) ? qv_affine_product(&x[0], x[1].low) : qv_affine_unknown();
  case MINIMUM:
    return minimum(&x[0], &x[1]);
  case MAXIMUM:
    return maximum(&x[0], &x[1]);
  case REMAINDER:
    if (x[1].low <= 0) return qv_affine_unknown();
    return qv_affine_between(x[0].low < 0 ? 1 - x[1].high : 0, x[1].high - 1);
  case COMPARE:
    return compare(op, &x[0], &x[1]);
  case SELECT:
    if (qv_affine_is_constant(&x[0])) return x[x[0].low ? 1 : 2];
    return qv_affine_between(least(x[1].low, x[2].low), greatest(x[1].high, x[2].high));
  case CLAMP: {
    qv_affine raised = maximum(&x[0], &x[1]);
    return minimum(&raised, &x[2]);
  }
  }
  return qv_affine_unknown();
}

/* Numbers are held as int64_t, which misreads a large ui64, an i1 taken as signed, and a float. */
static bool is_held_faithfully(MlirValue operand, const qv_affine *number, bool is_condition) {
  MlirType type = qv_element_type(operand);
  if (!mlirTypeIsAInteger(type)) return mlirTypeIsAIndex(type);
  unsigned width = mlirIntegerTypeGetWidth(type);
  return width == 1 ? is_condition : width <= 64 && (!qv_is_unsigned(type) || number->low >= 0);
}

bool qv_evaluate_arithmetic(qv_evaluator *self, MlirOperation op, qv_place place, qv_affine *out) {
  const struct rule *rule = find_rule(op);
  if (!rule || qv_operand_count(op) != rule->operand_count) return false;
  qv_affine numbers[3] = {0};
  for (size_t i = 0; i < rule->operand_count; i++) {
    MlirValue operand = qv_operand(op, i);
    /* A condition or a clamp's bound may be one number for all elements. */
    numbers[i] = qv_evaluate_at(self, operand, qv_rank(operand) ? place : (qv_place){0});
    if (!is_held_faithfully(operand, &numbers[i], rule->operation == SELECT && i == 0))
      return false;
  }
  *out = compute(rule->operation, op, numbers);
  return true;
}
