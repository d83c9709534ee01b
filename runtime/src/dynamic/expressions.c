#include "dynamic/expressions.h"

#include <math.h>

enum { STORED_DEPTH = 16 };

static const qv_expression *at(const qv_expressions *pool, qv_value value) {
  return &pool->all.data[value];
}

static qv_value intern(qv_expressions *pool, qv_expression made) {
  qv_node n = made.node;
  uint32_t *value = qv_memo_find(&pool->memo, qv_digest_of(n.kind, n.op, n.a, n.b, n.constant, 0));
  if (*value == QV_MEMO_NONE) {
    *value = (uint32_t)pool->all.count;
    QV_PUSH(pool->arena, pool->all, made);
  }
  return *value;
}

void qv_expressions_start(qv_expressions *pool, qv_arena *arena) {
  *pool = (qv_expressions){.arena = arena, .memo.arena = arena};
  for (int bit = QV_NEVER; bit <= QV_ALWAYS; bit++)
    intern(pool,
           (qv_expression){.node = {.kind = QV_NODE_CONSTANT, .constant = bit}, .is_bit = true});
}

qv_value qv_express(qv_expressions *pool, qv_node leaf) {
  bool is_outcome = leaf.kind == QV_NODE_BIT;
  return intern(
      pool,
      (qv_expression){.node = leaf, .needs = is_outcome ? leaf.a + 1 : 0, .is_bit = is_outcome});
}

qv_value qv_express_constant(qv_expressions *pool, double constant) {
  return qv_express(pool, (qv_node){.kind = QV_NODE_CONSTANT, .constant = constant});
}

static bool is_constant(const qv_expressions *pool, qv_value value) {
  return at(pool, value)->node.kind == QV_NODE_CONSTANT;
}

static bool is_operation(const qv_expressions *pool, qv_value value, qv_operator op) {
  return at(pool, value)->node.kind == QV_NODE_OPERATION && at(pool, value)->node.op == op;
}

static bool is_negation(const qv_expressions *pool, qv_value value, qv_value of) {
  const qv_node *node = &at(pool, value)->node;
  return is_operation(pool, value, QV_OPERATOR_EQUAL) && node->a == of && node->b == QV_NEVER;
}

/* Whether one of two values is 0 wherever the other is not, as in the two halves of a choice. */
static bool exclude_each_other(const qv_expressions *pool, qv_value a, qv_value b) {
  qv_value guards[2][2] = {{a, a}, {b, b}};
  for (size_t i = 0; i < 2; i++)
    if (is_operation(pool, guards[i][0], QV_OPERATOR_KEEP))
      guards[i][1] = at(pool, guards[i][0])->node.b;
  for (size_t i = 0; i < 4; i++) {
    qv_value left = guards[0][i / 2], right = guards[1][i % 2];
    if (is_negation(pool, left, right) || is_negation(pool, right, left)) return true;
  }
  return false;
}

static bool gives_a_bit(const qv_expressions *pool, qv_operator op, qv_value a, qv_value b) {
  if (op == QV_OPERATOR_LESS || op == QV_OPERATOR_EQUAL) return true;
  if (op == QV_OPERATOR_KEEP) return at(pool, a)->is_bit;
  if (!at(pool, a)->is_bit || !at(pool, b)->is_bit) return false;
  return op == QV_OPERATOR_MUL || op == QV_OPERATOR_MIN || op == QV_OPERATOR_MAX ||
         (op == QV_OPERATOR_ADD && exclude_each_other(pool, a, b));
}

/* An operand that the operation equals, or QV_MEMO_NONE. */
static qv_value fold(const qv_expressions *pool, qv_operator op, qv_value a, qv_value b) {
  const qv_expression *left = at(pool, a), *right = at(pool, b);
  switch (op) {
  case QV_OPERATOR_KEEP:
    if (is_constant(pool, b)) return right->node.constant == 0 ? QV_NEVER : a;
    if (a == QV_NEVER || a == b) return a;
    return a == QV_ALWAYS && right->is_bit ? b : QV_MEMO_NONE;
  case QV_OPERATOR_ADD:
    return a == QV_NEVER ? b : b == QV_NEVER ? a : QV_MEMO_NONE;
  case QV_OPERATOR_MAX:
    if (!left->is_bit || !right->is_bit) return QV_MEMO_NONE;
    if (a == QV_NEVER || b == QV_ALWAYS) return b;
    return b == QV_NEVER || a == QV_ALWAYS ? a : QV_MEMO_NONE;
  case QV_OPERATOR_MUL:
    if (a == QV_ALWAYS || (b == QV_NEVER && left->is_bit)) return b;
    return b == QV_ALWAYS || (a == QV_NEVER && right->is_bit) ? a : QV_MEMO_NONE;
  case QV_OPERATOR_EQUAL:
    if (b == QV_ALWAYS && left->is_bit) return a;
    bool is_double_negation = b == QV_NEVER && is_negation(pool, a, left->node.a);
    return is_double_negation && at(pool, left->node.a)->is_bit ? left->node.a : QV_MEMO_NONE;
  default:
    return QV_MEMO_NONE;
  }
}

qv_value qv_express_operation(qv_expressions *pool, qv_operator op, qv_value a, qv_value b) {
  if (op == QV_OPERATOR_SUB && a == QV_ALWAYS && at(pool, b)->is_bit) {
    op = QV_OPERATOR_EQUAL;
    a = b;
    b = QV_NEVER;
  }
  const qv_expression *left = at(pool, a), *right = at(pool, b);
  if (is_constant(pool, a) && is_constant(pool, b))
    return qv_express_constant(pool,
                               qv_operator_evaluate(op, left->node.constant, right->node.constant));
  qv_value folded = fold(pool, op, a, b);
  if (folded != QV_MEMO_NONE) return folded;
  qv_expression made = {.node = {.kind = QV_NODE_OPERATION, .op = op, .a = a, .b = b},
                        .needs = QV_MAX(left->needs, right->needs),
                        .depth = QV_MAX(left->depth, right->depth) + 1,
                        .is_bit = gives_a_bit(pool, op, a, b)};
  made.is_stored = made.is_bit && made.needs && made.depth >= STORED_DEPTH;
  if (made.is_stored) made.depth = 0;
  return intern(pool, made);
}

qv_value qv_express_not(qv_expressions *pool, qv_value bit) {
  return qv_express_operation(pool, QV_OPERATOR_EQUAL, bit, QV_NEVER);
}

qv_value qv_express_truth(qv_expressions *pool, qv_value value) {
  return at(pool, value)->is_bit ? value : qv_express_not(pool, qv_express_not(pool, value));
}

qv_value qv_express_and(qv_expressions *pool, qv_value a, qv_value b) {
  return qv_express_operation(pool, QV_OPERATOR_KEEP, a, b);
}

qv_value qv_express_xor(qv_expressions *pool, qv_value a, qv_value b) {
  if (a == b) return QV_NEVER;
  if (is_constant(pool, a)) return a == QV_NEVER ? b : qv_express_not(pool, b);
  return qv_express_not(pool, qv_express_operation(pool, QV_OPERATOR_EQUAL, a, b));
}

qv_value qv_express_choice(qv_expressions *pool, qv_value condition, qv_value then,
                           qv_value otherwise) {
  if (condition == QV_ALWAYS) return then;
  qv_value first = qv_express_and(pool, then, condition);
  qv_value second = qv_express_and(pool, otherwise, qv_express_not(pool, condition));
  return qv_express_operation(pool, QV_OPERATOR_MAX, first, second);
}

bool qv_is_surely_finite(const qv_expressions *pool, qv_value value) {
  return is_constant(pool, value) ? isfinite(at(pool, value)->node.constant)
                                  : at(pool, value)->is_bit;
}

/* It keeps a stack of its own, as a chain of operations may have any length. */
void qv_expressions_list(qv_expressions *pool, qv_value value, qv_frontier frontier) {
  pool->listed.count = 0;
  QV_PUSH(pool->arena, pool->stack, value);
  while (pool->stack.count) {
    value = pool->stack.data[pool->stack.count - 1];
    qv_expression *top = &pool->all.data[value];
    bool descends = top->stamp != pool->stamp && top->node.kind == QV_NODE_OPERATION &&
                    !(frontier == QV_AT_STORED && top->is_stored) &&
                    !(frontier == QV_AT_SLOTS && top->slot);
    if (descends && at(pool, top->node.a)->stamp != pool->stamp) {
      QV_PUSH(pool->arena, pool->stack, top->node.a);
    } else if (descends && at(pool, top->node.b)->stamp != pool->stamp) {
      QV_PUSH(pool->arena, pool->stack, top->node.b);
    } else {
      if (top->stamp != pool->stamp) QV_PUSH(pool->arena, pool->listed, value);
      top->stamp = pool->stamp;
      pool->stack.count--;
    }
  }
}
