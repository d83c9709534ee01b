#include "stage/formula.h"

enum { CONSTANT_TAG = QV_OPERATOR_COUNT, COLUMN_TAG, OUTCOME_TAG };

void qv_formulas_clear(qv_formulas *formulas) {
  free(formulas->entries.items);
  qv_map_clear(&formulas->index);
  *formulas = (qv_formulas){0};
}

static qv_formula intern(qv_formulas *formulas, qv_key key, qv_formula_entry entry) {
  qv_formula found = qv_map_get(&formulas->index, key);
  if (found != QV_NONE) return found;
  entry.location = formulas->location;
  found = (qv_formula)formulas->entries.count;
  qv_map_set(&formulas->index, key, found);
  QV_PUSH(formulas->entries, entry);
  return found;
}

qv_formula qv_formula_constant(qv_formulas *formulas, double constant) {
  qv_key key = qv_key_double(constant);
  key.tag = CONSTANT_TAG;
  return intern(formulas, key,
                (qv_formula_entry){.kind = QV_FORMULA_CONSTANT, .constant = constant});
}

qv_formula qv_formula_column(qv_formulas *formulas, uint32_t node, int64_t column) {
  qv_formula_entry entry = {
      .kind = QV_FORMULA_COLUMN, .newest_node = node, .node = node, .column = column};
  return intern(formulas, (qv_key){node, (uint64_t)column, COLUMN_TAG}, entry);
}

qv_formula qv_formula_outcome(qv_formulas *formulas) {
  return intern(formulas, (qv_key){formulas->outcome_count++, 0, OUTCOME_TAG},
                (qv_formula_entry){.kind = QV_FORMULA_OUTCOME});
}

bool qv_formula_match_constant(const qv_formulas *formulas, qv_formula a, double *out_constant) {
  if (formulas->entries.items[a].kind != QV_FORMULA_CONSTANT) return false;
  *out_constant = formulas->entries.items[a].constant;
  return true;
}

bool qv_formula_is(const qv_formulas *formulas, qv_formula a, double constant) {
  double found;
  return qv_formula_match_constant(formulas, a, &found) &&
         qv_key_double(found).first == qv_key_double(constant).first;
}

/* A formula at hand that equals the operation, or QV_NONE. */
static qv_formula shortcut(const qv_formulas *formulas, qv_operator op, qv_formula a,
                           qv_formula b) {
  qv_formula_entry first = formulas->entries.items[a];
  switch (op) {
  case QV_OPERATOR_MUL:
    if (qv_formula_is(formulas, a, 1)) return b;
    return qv_formula_is(formulas, b, 1) ? a : QV_NONE;
  case QV_OPERATOR_DIV:
    return qv_formula_is(formulas, b, 1) ? a : QV_NONE;
  case QV_OPERATOR_SUB:
    return qv_formula_is(formulas, b, 0) ? a : QV_NONE;
  case QV_OPERATOR_KEEP:
    if (qv_formula_is(formulas, b, 1) || qv_formula_is(formulas, a, 0)) return a;
    return qv_formula_is(formulas, b, 0) ? b : QV_NONE;
  case QV_OPERATOR_NEG:
    return first.kind == QV_FORMULA_OPERATION && first.op == op ? first.operands[0] : QV_NONE;
  default:
    return QV_NONE;
  }
}

qv_formula qv_formula_binary(qv_formulas *formulas, qv_operator op, qv_formula a, qv_formula b) {
  double x, y;
  if (qv_formula_match_constant(formulas, a, &x) && qv_formula_match_constant(formulas, b, &y))
    return qv_formula_constant(formulas, qv_operator_evaluate(op, x, y));
  qv_formula found = shortcut(formulas, op, a, b);
  if (found != QV_NONE) return found;
  uint32_t first = formulas->entries.items[a].newest_node;
  uint32_t second = formulas->entries.items[b].newest_node;
  return intern(formulas, (qv_key){a, b, op},
                (qv_formula_entry){.kind = QV_FORMULA_OPERATION,
                                   .op = op,
                                   .newest_node = first > second ? first : second,
                                   .operands = {a, b}});
}

qv_formula qv_formula_not(qv_formulas *formulas, qv_formula truth) {
  qv_formula_entry entry = formulas->entries.items[truth];
  if (entry.kind == QV_FORMULA_OPERATION && entry.op == QV_OPERATOR_SUB &&
      qv_formula_is(formulas, entry.operands[0], 1))
    return entry.operands[1];
  return qv_formula_binary(formulas, QV_OPERATOR_SUB, qv_formula_constant(formulas, 1), truth);
}

qv_formula qv_formula_and(qv_formulas *formulas, qv_formula a, qv_formula b) {
  if (a == b || qv_formula_is(formulas, a, 1)) return b;
  /* Unlike a product, this is 0 where `a` is, even if `b` was computed from nonsense there. */
  return qv_formula_binary(formulas, QV_OPERATOR_KEEP, b, a);
}

qv_formula qv_formula_or(qv_formulas *formulas, qv_formula a, qv_formula b) {
  if (a == b || qv_formula_is(formulas, a, 1) || qv_formula_is(formulas, b, 0)) return a;
  if (qv_formula_is(formulas, a, 0) || qv_formula_is(formulas, b, 1)) return b;
  return qv_formula_binary(formulas, QV_OPERATOR_MAX, a, b);
}

qv_formula qv_formula_select(qv_formulas *formulas, qv_formula truth, qv_formula a, qv_formula b) {
  if (a == b) return a;
  if (qv_formula_is(formulas, b, 0)) return qv_formula_binary(formulas, QV_OPERATOR_KEEP, a, truth);
  qv_formula otherwise = qv_formula_not(formulas, truth);
  if (qv_formula_is(formulas, a, 0))
    return qv_formula_binary(formulas, QV_OPERATOR_KEEP, b, otherwise);
  /* -keep(-a) - keep(-b). The plain sum would turn -0 into 0, which atan2 and division can tell. */
  qv_formula minus_a = qv_formula_unary(formulas, QV_OPERATOR_NEG, a);
  qv_formula minus_b = qv_formula_unary(formulas, QV_OPERATOR_NEG, b);
  minus_a = qv_formula_binary(formulas, QV_OPERATOR_KEEP, minus_a, truth);
  minus_b = qv_formula_binary(formulas, QV_OPERATOR_KEEP, minus_b, otherwise);
  return qv_formula_binary(formulas, QV_OPERATOR_SUB,
                           qv_formula_unary(formulas, QV_OPERATOR_NEG, minus_a), minus_b);
}
