/* The arithmetic that a run does on each row's parameters. */
#include "base/memo.h"
#include "plan/planner.h"

#include <string.h>

/* Pruned gates count too: a row that makes any angle non-finite is an error. */
static bool *find_needed_nodes(qv_planner *planner) {
  const qv_program *program = planner->program;
  bool *needed = QV_NEW(planner->scratch, bool, program->nodes.count);
  for (size_t i = 0; i < program->gates.count; i++) {
    qv_gate gate = qv_program_gate(program, i);
    for (size_t j = 0; j < gate.operand_count; j++)
      needed[gate.operands[j]] |= gate.kind == QV_GATE_MATRIX ||
                                  program->nodes.data[gate.operands[j]].kind != QV_NODE_CONSTANT;
  }
  for (size_t i = program->nodes.count; i-- > 0;) {
    const qv_node *node = &program->nodes.data[i];
    if (needed[i] && node->kind == QV_NODE_OPERATION) needed[node->a] = needed[node->b] = true;
  }
  return needed;
}

static void record_uses(qv_planner *planner) {
  qv_plan *plan = planner->plan;
  QV_ARRAY(qv_value_use) uses = {0};
  bool *seen = QV_NEW(planner->scratch, bool, plan->value_count);
  const char *file = NULL, *kept_file = NULL;
  for (size_t i = 0; i < planner->program->gates.count; i++) {
    qv_gate gate = qv_program_gate(planner->program, i);
    for (size_t j = 0; j < gate.operand_count; j++) {
      uint32_t value = planner->node_values[gate.operands[j]];
      if (value == QV_NO_VALUE || seen[value]) continue;
      seen[value] = true;
      if (gate.location.file != file) {
        file = gate.location.file;
        kept_file = file ? qv_arena_copy(&plan->arena, file, strlen(file) + 1, 1) : NULL;
      }
      qv_location location = {kept_file, gate.location.line, gate.location.column};
      QV_PUSH(planner->scratch, uses, (qv_value_use){value, gate.kind, location});
    }
  }
  plan->uses = QV_KEEP(&plan->arena, uses);
  plan->use_count = uses.count;
}

void qv_plan_values(qv_planner *planner) {
  const qv_program *program = planner->program;
  const bool *needed = find_needed_nodes(planner);
  uint32_t *node_values = QV_NEW(planner->scratch, uint32_t, program->nodes.count);
  QV_ARRAY(qv_node) values = {0};
  qv_memo memo = {.arena = planner->scratch};
  for (size_t i = 0; i < program->nodes.count; i++) {
    node_values[i] = QV_NO_VALUE;
    if (!needed[i]) continue;
    qv_node node = program->nodes.data[i];
    if (node.kind == QV_NODE_OPERATION) {
      node.a = node_values[node.a];
      node.b = node_values[node.b];
    }
    uint32_t *value =
        qv_memo_find(&memo, qv_digest_of(node.kind, node.op, node.a, node.b, node.constant, 0));
    if (*value == QV_MEMO_NONE) {
      *value = (uint32_t)values.count;
      QV_PUSH(planner->scratch, values, node);
    }
    node_values[i] = *value;
  }
  planner->node_values = node_values;
  planner->plan->values = QV_KEEP(&planner->plan->arena, values);
  planner->plan->value_count = values.count;
  record_uses(planner);
}
