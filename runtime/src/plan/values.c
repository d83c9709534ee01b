/* The arithmetic that a run does on each row's parameters. */
#include "plan/planner.h"

#include <stdlib.h>
#include <string.h>

typedef struct use_list {
  QV_ARRAY(qv_value_use) uses; /* of the program's nodes, until they have values */
  bool *needed;
} use_list;

static void add_use(qv_planner *planner, use_list *list, qv_value_use use) {
  if (!list->needed[use.value]) QV_PUSH(planner->scratch, list->uses, use);
  list->needed[use.value] = true;
}

/* Pruned gates count too: a row that makes any angle non-finite is an error. */
static void add_uses_by_gates(qv_planner *planner, use_list *list) {
  const qv_program *program = planner->program;
  const char *file = NULL, *kept_file = NULL;
  for (size_t i = 0; i < program->gates.count; i++) {
    qv_gate gate = qv_program_gate(program, i);
    bool is_matrix = gate.kind == QV_GATE_MATRIX;
    for (size_t j = 0; j < gate.operand_count; j++) {
      if (!is_matrix && program->nodes.data[gate.operands[j]].kind == QV_NODE_CONSTANT) continue;
      if (gate.location.file != file) {
        file = gate.location.file;
        kept_file = qv_plan_keep_location(planner, gate.location).file;
      }
      add_use(planner, list,
              (qv_value_use){gate.operands[j],
                             is_matrix ? "an entry" : "an angle",
                             qv_gate_describe(gate.kind)->name,
                             {kept_file, gate.location.line, gate.location.column}});
    }
  }
}

static void add_uses_by_term(qv_planner *planner, use_list *list, const qv_observable_term *term) {
  if (term->coefficient.varies)
    add_use(planner, list,
            (qv_value_use){.value = term->coefficient.value, .role = "a coefficient"});
  for (size_t i = 0; i < term->matrix_count; i++) {
    const qv_real *entries = term->matrices[i].entries;
    for (size_t j = 0; j < qv_hermitian_reals(&term->matrices[i]); j++)
      if (entries[j].varies)
        add_use(planner, list, (qv_value_use){.value = entries[j].value, .role = "an entry"});
  }
}

static uint32_t intern(qv_planner *planner, qv_node node) {
  uint32_t *value = qv_memo_find(
      &planner->value_memo, qv_digest_of(node.kind, node.op, node.a, node.b, node.constant, 0));
  if (*value == QV_MEMO_NONE) {
    *value = (uint32_t)planner->values.count;
    QV_PUSH(planner->scratch, planner->values, node);
  }
  return *value;
}

static int compare_columns(const void *left, const void *right) {
  const qv_node *a = left, *b = right;
  return (a->a > b->a) - (a->a < b->a);
}

static qv_node input_node(size_t column) {
  return (qv_node){.kind = QV_NODE_PARAMETER, .a = (uint32_t)column};
}

/* They come first, by column, so that a run goes through its tables once. */
static void add_parameters(qv_planner *planner, const bool *needed) {
  const qv_program *program = planner->program;
  QV_ARRAY(qv_node) nodes = {0};
  for (size_t i = 0; i < program->nodes.count; i++)
    if (needed[i] && program->nodes.data[i].kind == QV_NODE_PARAMETER)
      QV_PUSH(planner->scratch, nodes, program->nodes.data[i]);
  /* Probabilities and amplitudes have too many cotangents for this, and read theirs in a pass. */
  bool has_cotangents = planner->gradient && planner->gradient->has_cotangents;
  for (size_t i = 0, column = program->parameter_count; has_cotangents && i < planner->wanted_count;
       column += planner->results[i++].columns)
    if (qv_is_observable(planner->results[i].kind))
      QV_PUSH(planner->scratch, nodes, input_node(column));
  if (nodes.count) qsort(nodes.data, nodes.count, sizeof *nodes.data, compare_columns);
  for (size_t i = 0; i < nodes.count; i++) intern(planner, nodes.data[i]);
  planner->plan->input_count = planner->values.count;
}

static void keep_uses(qv_planner *planner, use_list *list) {
  bool *seen = QV_NEW(planner->scratch, bool, planner->values.count);
  size_t kept = 0;
  for (size_t i = 0; i < list->uses.count; i++) {
    qv_value_use use = list->uses.data[i];
    use.value = planner->node_values[use.value];
    if (!seen[use.value]) list->uses.data[kept++] = use;
    seen[use.value] = true;
  }
  planner->plan->use_count = list->uses.count = kept;
  planner->plan->uses = QV_KEEP(&planner->plan->arena, list->uses);
}

void qv_plan_values(qv_planner *planner) {
  const qv_program *program = planner->program;
  use_list list = {.needed = QV_NEW(planner->scratch, bool, program->nodes.count)};
  for (size_t i = 0; i < program->checks.count; i++) {
    qv_check check = program->checks.data[i];
    add_use(planner, &list,
            (qv_value_use){check.value, check.role, check.owner,
                           qv_plan_keep_location(planner, check.location)});
  }
  add_uses_by_gates(planner, &list);
  for (size_t i = 0; i < planner->wanted_count; i++)
    for (size_t j = 0; j < planner->wanted[i].observable.term_count; j++)
      add_uses_by_term(planner, &list, &planner->wanted[i].observable.terms[j]);
  for (size_t i = 0; i < planner->request->checked_count; i++)
    for (size_t j = 0; j < planner->request->checked[i].observable.term_count; j++)
      add_uses_by_term(planner, &list, &planner->request->checked[i].observable.terms[j]);
  for (size_t i = program->nodes.count; i-- > 0;) {
    const qv_node *node = &program->nodes.data[i];
    if (list.needed[i] && node->kind == QV_NODE_OPERATION)
      list.needed[node->a] = list.needed[node->b] = true;
  }

  planner->value_memo.arena = planner->scratch;
  add_parameters(planner, list.needed);
  uint32_t *node_values = QV_NEW(planner->scratch, uint32_t, program->nodes.count);
  for (size_t i = 0; i < program->nodes.count; i++) {
    qv_node node = program->nodes.data[i];
    if (node.kind == QV_NODE_OPERATION) {
      node.a = node_values[node.a];
      node.b = node_values[node.b];
    }
    node_values[i] = list.needed[i] ? intern(planner, node) : QV_NO_VALUE;
  }
  planner->node_values = node_values;
  keep_uses(planner, &list);
}

qv_location qv_plan_keep_location(qv_planner *planner, qv_location location) {
  if (location.file)
    location.file =
        qv_arena_copy(&planner->plan->arena, location.file, strlen(location.file) + 1, 1);
  return location;
}

qv_scaled qv_scale_node(const qv_planner *planner, qv_value node, double factor) {
  const qv_node *source = &planner->program->nodes.data[node];
  if (source->kind == QV_NODE_CONSTANT) return (qv_scaled){QV_NO_VALUE, factor * source->constant};
  return (qv_scaled){planner->node_values[node], factor};
}

qv_scaled qv_scaled_of_value(const qv_planner *planner, uint32_t value) {
  const qv_node *node = &planner->values.data[value];
  if (node->kind == QV_NODE_CONSTANT) return (qv_scaled){QV_NO_VALUE, node->constant};
  return (qv_scaled){value, 1};
}

qv_scaled qv_scaled_input(qv_planner *planner, size_t column) {
  return (qv_scaled){intern(planner, input_node(column)), 1};
}

static uint32_t operate(qv_planner *planner, qv_operator op, uint32_t a, uint32_t b) {
  return intern(planner, (qv_node){.kind = QV_NODE_OPERATION, .op = op, .a = a, .b = b});
}

uint32_t qv_value_of(qv_planner *planner, qv_scaled x) {
  if (x.value != QV_NO_VALUE && x.factor == 1) return x.value;
  uint32_t factor = intern(planner, (qv_node){.kind = QV_NODE_CONSTANT, .constant = x.factor});
  return x.value == QV_NO_VALUE ? factor : operate(planner, QV_OPERATOR_MUL, x.value, factor);
}

qv_scaled qv_scaled_operation(qv_planner *planner, qv_operator op, qv_scaled a, qv_scaled b) {
  if (a.value == QV_NO_VALUE && b.value == QV_NO_VALUE)
    return (qv_scaled){QV_NO_VALUE, qv_operator_evaluate(op, a.factor, b.factor)};
  uint32_t left = qv_value_of(planner, a), right = qv_value_of(planner, b);
  return (qv_scaled){operate(planner, op, left, right), 1};
}

qv_scaled qv_scaled_sum(qv_planner *planner, qv_scaled a, qv_scaled b) {
  if (a.factor == 0 || b.factor == 0) return a.factor == 0 ? b : a;
  if (a.value == b.value) return (qv_scaled){a.value, a.factor + b.factor};
  bool both_vary = a.value != QV_NO_VALUE && b.value != QV_NO_VALUE;
  if (both_vary && (a.factor == b.factor || a.factor == -b.factor)) {
    qv_operator op = a.factor == b.factor ? QV_OPERATOR_ADD : QV_OPERATOR_SUB;
    return (qv_scaled){operate(planner, op, a.value, b.value), a.factor};
  }
  uint32_t left = qv_value_of(planner, a), right = qv_value_of(planner, b);
  return (qv_scaled){operate(planner, QV_OPERATOR_ADD, left, right), 1};
}

qv_scaled qv_scaled_product(qv_planner *planner, qv_scaled a, qv_scaled b) {
  uint32_t value = a.value == QV_NO_VALUE   ? b.value
                   : b.value == QV_NO_VALUE ? a.value
                                            : operate(planner, QV_OPERATOR_MUL, a.value, b.value);
  return (qv_scaled){value, a.factor * b.factor};
}
