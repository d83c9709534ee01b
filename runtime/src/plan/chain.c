/* The chain rule, from the values that gates and observables take back to the parameters. Each
 * slope is one more value of the plan, so a device needs no derivative of any operator. */
#include "plan/planner.h"

/* How many of its operands, from the first, an operator's result follows smoothly. */
static int smooth_operands(qv_operator op) {
  switch (op) {
  case QV_OPERATOR_SIGN:
  case QV_OPERATOR_FLOOR:
  case QV_OPERATOR_CEIL:
  case QV_OPERATOR_TRUNC:
  case QV_OPERATOR_LESS:
  case QV_OPERATOR_EQUAL:
    return 0;
  case QV_OPERATOR_COPYSIGN:
  case QV_OPERATOR_KEEP:
    return 1;
  default:
    return qv_operator_arity(op);
  }
}

void qv_find_tapped_values(qv_planner *planner) {
  bool *tapped = QV_NEW(planner->scratch, bool, planner->values.count);
  for (size_t i = 0; i < planner->values.count; i++) {
    const qv_node *node = &planner->values.data[i];
    if (node->kind == QV_NODE_PARAMETER)
      tapped[i] = node->a < planner->program->parameter_count && planner->parameter_stamps[node->a];
    for (int j = 0; node->kind == QV_NODE_OPERATION && j < smooth_operands(node->op); j++)
      tapped[i] |= tapped[j ? node->b : node->a];
  }
  planner->tapped = tapped;
  planner->has_adjoint = QV_NEW(planner->scratch, bool, planner->values.count);
  planner->tappable_count = planner->values.count;
}

static qv_scaled constant(double x) { return (qv_scaled){QV_NO_VALUE, x}; }

static qv_scaled apply(qv_planner *planner, qv_operator op, qv_scaled a) {
  return qv_scaled_operation(planner, op, a, a);
}

static qv_scaled over(qv_planner *planner, qv_scaled a, qv_scaled b) {
  return qv_scaled_operation(planner, QV_OPERATOR_DIV, a, b);
}

static qv_scaled square(qv_planner *planner, qv_scaled a) {
  return qv_scaled_product(planner, a, a);
}

static qv_scaled power_slope(qv_planner *p, qv_scaled a, qv_scaled b, qv_scaled r, bool by_b) {
  /* x^0 and 0^y are constant, though the general formulas multiply 0 by an infinity there. */
  if (by_b)
    return qv_scaled_operation(p, QV_OPERATOR_KEEP,
                               qv_scaled_product(p, r, apply(p, QV_OPERATOR_LOG, a)), r);
  qv_scaled lower = qv_scaled_operation(p, QV_OPERATOR_POW, a, qv_scaled_sum(p, b, constant(-1)));
  return qv_scaled_operation(p, QV_OPERATOR_KEEP, qv_scaled_product(p, b, lower), b);
}

/* Of r = op(a, b), by a or by b. At a kink it is the mean of the two sides. */
static qv_scaled slope(qv_planner *p, qv_operator op, qv_scaled a, qv_scaled b, qv_scaled r,
                       bool by_b) {
  qv_scaled one = constant(1), own = by_b ? b : a, other = by_b ? a : b;
  switch (op) {
  case QV_OPERATOR_SUB:
    return constant(by_b ? -1 : 1);
  case QV_OPERATOR_MUL:
    return other;
  case QV_OPERATOR_DIV:
    return by_b ? qv_scaled_times(over(p, r, b), -1) : over(p, one, b);
  case QV_OPERATOR_POW:
    return power_slope(p, a, b, r, by_b);
  case QV_OPERATOR_FMOD:
    return by_b ? over(p, qv_scaled_sum(p, r, qv_scaled_times(a, -1)), b) : one;
  case QV_OPERATOR_ATAN2:
    return qv_scaled_times(over(p, other, qv_scaled_sum(p, square(p, a), square(p, b))),
                           by_b ? -1 : 1);
  case QV_OPERATOR_COPYSIGN:
    return qv_scaled_product(p, apply(p, QV_OPERATOR_SIGN, a), apply(p, QV_OPERATOR_SIGN, r));
  case QV_OPERATOR_MIN:
  case QV_OPERATOR_MAX:
    return qv_scaled_sum(p, qv_scaled_operation(p, QV_OPERATOR_EQUAL, own, r),
                         qv_scaled_times(qv_scaled_operation(p, QV_OPERATOR_EQUAL, a, b), -0.5));
  case QV_OPERATOR_NEG:
    return constant(-1);
  case QV_OPERATOR_ABS:
    return apply(p, QV_OPERATOR_SIGN, a);
  case QV_OPERATOR_SQRT:
    return over(p, constant(0.5), r);
  case QV_OPERATOR_EXP:
    return r;
  case QV_OPERATOR_LOG:
    return over(p, one, a);
  case QV_OPERATOR_SIN:
    return apply(p, QV_OPERATOR_COS, a);
  case QV_OPERATOR_COS:
    return qv_scaled_times(apply(p, QV_OPERATOR_SIN, a), -1);
  case QV_OPERATOR_TAN:
    return qv_scaled_sum(p, one, square(p, r));
  case QV_OPERATOR_ASIN:
  case QV_OPERATOR_ACOS:
    return over(
        p, constant(op == QV_OPERATOR_ASIN ? 1 : -1),
        apply(p, QV_OPERATOR_SQRT, qv_scaled_sum(p, one, qv_scaled_times(square(p, a), -1))));
  case QV_OPERATOR_ATAN:
    return over(p, one, qv_scaled_sum(p, one, square(p, a)));
  case QV_OPERATOR_KEEP:
    return qv_scaled_operation(p, QV_OPERATOR_KEEP, one, b);
  case QV_OPERATOR_ADD:
    return one;
  case QV_OPERATOR_SIGN:
  case QV_OPERATOR_FLOOR:
  case QV_OPERATOR_CEIL:
  case QV_OPERATOR_TRUNC:
  case QV_OPERATOR_LESS:
  case QV_OPERATOR_EQUAL:
  case QV_OPERATOR_COUNT:
    break;
  }
  return constant(0);
}

void qv_plan_chain(qv_planner *planner) {
  QV_ARRAY(qv_edge) edges = {0};
  for (uint32_t i = (uint32_t)planner->tappable_count; i-- > 0;) {
    qv_node node = planner->values.data[i];
    if (!planner->has_adjoint[i] || node.kind != QV_NODE_OPERATION) continue;
    for (int by_b = 0; by_b < smooth_operands(node.op); by_b++) {
      uint32_t operand = by_b ? node.b : node.a;
      if (!qv_tap_value(planner, operand)) continue;
      qv_edge edge = {i, operand,
                      slope(planner, node.op, qv_scaled_of_value(planner, node.a),
                            qv_scaled_of_value(planner, node.b), (qv_scaled){i, 1}, by_b)};
      QV_PUSH(planner->scratch, edges, edge);
    }
  }
  planner->gradient->edges = QV_KEEP(&planner->plan->arena, edges);
  planner->gradient->edge_count = edges.count;
}
