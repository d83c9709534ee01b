/* The part of a program's arithmetic that observables need, and sums and products of it. */
#include "shots/surveyor.h"

static uint32_t add_node(qv_surveyor *self, qv_node node) {
  QV_PUSH(&self->survey->arena, self->survey->nodes, node);
  return (uint32_t)self->survey->nodes.count - 1;
}

static void mark_term(const qv_observable_term *term, bool *needed) {
  if (term->coefficient.varies) needed[term->coefficient.value] = true;
  for (const qv_hermitian *m = term->matrices; m < term->matrices + term->matrix_count; m++)
    for (size_t i = 0; i < qv_hermitian_reals(m); i++)
      if (m->entries[i].varies) needed[m->entries[i].value] = true;
}

void qv_survey_import_values(qv_surveyor *self) {
  const qv_survey_order *order = self->order;
  const qv_node *nodes = order->program->nodes.data;
  size_t count = order->program->nodes.count;
  bool *needed = QV_NEW(self->scratch, bool, count);
  for (const qv_requested *r = order->results; r < order->results + order->result_count; r++)
    for (size_t i = 0; i < r->observable.term_count; i++)
      mark_term(&r->observable.terms[i], needed);
  for (size_t i = count; i-- > 0;)
    if (needed[i] && nodes[i].kind == QV_NODE_OPERATION)
      needed[nodes[i].a] = needed[nodes[i].b] = true;

  self->node_values = QV_NEW(self->scratch, uint32_t, count);
  for (size_t i = 0; i < count; i++) {
    if (!needed[i]) continue;
    qv_node node = nodes[i];
    if (node.kind == QV_NODE_OPERATION) {
      node.a = self->node_values[node.a];
      node.b = self->node_values[node.b];
    }
    self->node_values[i] = add_node(self, node);
    if (node.kind != QV_NODE_OPERATION && node.kind != QV_NODE_CONSTANT)
      QV_PUSH(&self->survey->arena, self->survey->inputs,
              (qv_survey_input){self->node_values[i], (qv_value)i});
  }
}

qv_weight qv_weight_from(const qv_surveyor *self, qv_real real) {
  if (!real.varies) return (qv_weight){real.constant, QV_WEIGHT_IS_CONSTANT};
  const qv_node *node = &self->order->program->nodes.data[real.value];
  if (node->kind == QV_NODE_CONSTANT && isfinite(node->constant))
    return (qv_weight){node->constant, QV_WEIGHT_IS_CONSTANT};
  return (qv_weight){1, self->node_values[real.value]};
}

static uint32_t operate(qv_surveyor *self, qv_operator op, uint32_t a, uint32_t b) {
  return add_node(self, (qv_node){.kind = QV_NODE_OPERATION, .op = op, .a = a, .b = b});
}

static uint32_t value_of(qv_surveyor *self, qv_weight x) {
  if (x.value != QV_WEIGHT_IS_CONSTANT && x.factor == 1) return x.value;
  uint32_t factor = add_node(self, (qv_node){.kind = QV_NODE_CONSTANT, .constant = x.factor});
  return x.value == QV_WEIGHT_IS_CONSTANT ? factor
                                          : operate(self, QV_OPERATOR_MUL, x.value, factor);
}

qv_weight qv_weight_sum(qv_surveyor *self, qv_weight a, qv_weight b) {
  if (a.factor == 0 || b.factor == 0) return a.factor == 0 ? b : a;
  if (a.value == b.value) return (qv_weight){a.factor + b.factor, a.value};
  uint32_t left = value_of(self, a), right = value_of(self, b);
  return (qv_weight){1, operate(self, QV_OPERATOR_ADD, left, right)};
}

qv_weight qv_weight_product(qv_surveyor *self, qv_weight a, qv_weight b) {
  uint32_t value = a.value == QV_WEIGHT_IS_CONSTANT ? b.value
                   : b.value == QV_WEIGHT_IS_CONSTANT
                       ? a.value
                       : operate(self, QV_OPERATOR_MUL, a.value, b.value);
  return (qv_weight){a.factor * b.factor, value};
}

void qv_survey_evaluate(const qv_survey *survey, double *values) {
  for (size_t i = 0; i < survey->nodes.count; i++) {
    const qv_node *node = &survey->nodes.data[i];
    if (node->kind == QV_NODE_CONSTANT) values[i] = node->constant;
    if (node->kind == QV_NODE_OPERATION)
      values[i] = qv_operator_evaluate(node->op, values[node->a], values[node->b]);
  }
  qv_tally_tables tables = qv_survey_tables(survey);
  for (size_t i = 0; i < survey->factors.count; i++)
    if (tables.factors[i].varies) qv_factor_solve(&tables, &tables.factors[i], values);
}
