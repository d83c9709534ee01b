/* Makes each segment a program and an executable, and lists what the host must give it. Segments
 * compute in f64 whatever the request's precision, as tables hold their states. */
#include "base/error.h"
#include "dynamic/tree.h"

/* A state takes two columns for each amplitude, and a program has fewer than 2^32. */
enum { MAX_CARRIED = 30 };

static uint32_t parameter_of(qv_tree *tree, qv_expression *parameter) {
  if (!parameter->slot) {
    QV_PUSH(&tree->arena, tree->parameters, parameter->node.a);
    parameter->slot = (uint32_t)tree->parameters.count;
  }
  return parameter->slot - 1;
}

static void add_step(qv_tree *tree, qv_expressions *pool, qv_segment *segment, qv_value value,
                     bool is_wanted) {
  qv_expression *own = &pool->all.data[value];
  qv_recipe_step step = {own->node, QV_NO_SLOT};
  if (own->node.kind == QV_NODE_PARAMETER) {
    step.node.a = parameter_of(tree, own);
  } else if (own->slot) {
    step.node = (qv_node){.kind = QV_NODE_BIT, .a = own->slot - 1};
  } else if (own->node.kind == QV_NODE_OPERATION) {
    step.node.a = pool->all.data[own->node.a].copy;
    step.node.b = pool->all.data[own->node.b].copy;
  }
  if (!own->slot && (is_wanted || own->is_stored)) {
    step.slot = tree->slot_count++;
    own->slot = tree->slot_count;
  }
  own->copy = (uint32_t)segment->recipe.count;
  QV_PUSH(&tree->arena, segment->recipe, step);
  tree->longest_recipe = QV_MAX(tree->longest_recipe, segment->recipe.count);
}

uint32_t qv_tree_slot_of(qv_tree *tree, qv_script *script, qv_segment *segment, qv_value bit) {
  qv_expressions *pool = &script->pool;
  qv_expression *own = &pool->all.data[bit];
  if (own->node.kind == QV_NODE_BIT) return own->node.a;
  if (own->slot) return own->slot - 1;
  qv_expressions_list(pool, bit, QV_AT_SLOTS);
  for (size_t i = 0; i < pool->listed.count; i++)
    if (pool->listed.data[i] != bit) add_step(tree, pool, segment, pool->listed.data[i], false);
  /* It may be in the recipe already, as an operand. */
  add_step(tree, pool, segment, bit, true);
  return own->slot - 1;
}

static void ask_for_branches(qv_writer *writer, const qv_segment *segment) {
  uint32_t *closed = QV_NEW(writer->script->arena, uint32_t, segment->closed);
  for (uint32_t i = 0; i < segment->closed; i++) closed[i] = segment->width - segment->closed + i;
  QV_WRITE(writer, qv_request_add_state(writer->request));
  QV_WRITE(writer, qv_request_add_probs(writer->request, closed, segment->closed));
}

static qv_status check_width(const qv_segment *segment) {
  if (segment->carried <= MAX_CARRIED) return QV_OK;
  return qv_status_locate(
      qv_status_create(QV_CODE_UNSUPPORTED,
                       "%u qubits are in use after this %s, and a branch holds up to %d",
                       segment->carried,
                       segment[-1].last_closing.is_reset ? "reset" : "measurement", MAX_CARRIED),
      segment[-1].last_closing.location, -1);
}

static void start_from_state(qv_writer *writer, const qv_segment *segment) {
  uint32_t qubits[MAX_CARRIED];
  for (uint32_t i = 0; i < segment->carried; i++) qubits[i] = writer->places[segment[-1].wires[i]];
  if (writer->status) return;
  writer->program->parameter_count = UINT32_C(2) << segment->carried;
  writer->status =
      qv_program_prepare_state(writer->program, qubits, segment->carried, 0, (qv_location){0});
}

static void list_inputs(const qv_tree_order *order, qv_segment *segment) {
  qv_tree *tree = order->tree;
  qv_script *script = order->writer->script;
  qv_expressions_begin_visit(&script->pool);
  for (size_t i = 0; i < order->writer->columns.count; i++) {
    qv_value value = order->writer->columns.data[i];
    qv_expression *own = &script->pool.all.data[value];
    bool is_parameter = own->node.kind == QV_NODE_PARAMETER;
    qv_input input = {is_parameter ? parameter_of(tree, own)
                                   : qv_tree_slot_of(tree, script, segment, value),
                      is_parameter};
    QV_PUSH(&tree->arena, segment->inputs, input);
  }
}

static qv_status find_executable(const qv_tree_order *order, qv_segment *segment, qv_memo *known) {
  qv_digest key = qv_program_digest(order->writer->program);
  key.low += segment->closed;
  uint32_t *number = qv_memo_find(known, key);
  bool is_new = *number == QV_MEMO_NONE;
  if (is_new) *number = (uint32_t)order->tree->executables.count;
  segment->executable = *number;
  if (!is_new) return QV_OK;
  return qv_executable_create_with(order->context, order->writer->program, order->writer->request,
                                   order->geometry, qv_tree_next_executable(order->tree));
}

static qv_status build_segment(const qv_tree_order *order, qv_segment *segment, uint32_t *places,
                               qv_memo *known) {
  qv_writer *writer = order->writer;
  bool is_last = segment == qv_last_segment(order->tree);
  for (uint32_t i = 0; i < segment->width; i++) places[segment->wires[i]] = i;
  qv_writer_clear(writer);
  writer->places = places;
  writer->adds_columns = segment != order->tree->segments.data;
  if (writer->adds_columns) QV_TRY(check_width(segment));
  qv_writer_start(writer, segment->width, 0);
  if (writer->adds_columns) start_from_state(writer, segment);
  const qv_line *lines = writer->script->lines.data;
  for (size_t i = segment->first_line; i < segment->end_line; i++)
    if (lines[i].kind != QV_LINE_CLOSE) qv_writer_add_line(writer, &lines[i], NULL, 0);
  if (is_last)
    qv_tree_ask(order);
  else
    ask_for_branches(writer, segment);
  QV_TRY(qv_writer_take_status(writer));
  list_inputs(order, segment);
  if (!is_last) return find_executable(order, segment, known);
  segment->executable = order->tree->executables.count;
  return qv_tree_finish(order);
}

qv_status qv_tree_build(const qv_tree_order *order) {
  qv_tree *tree = order->tree;
  qv_script *script = order->writer->script;
  tree->slot_count = qv_last_segment(tree)->first_outcome;
  tree->has_state = script->state_taps != NULL;
  tree->is_prepared = script->program->preparation.qubits != NULL;
  qv_memo known = {.arena = script->arena};
  uint32_t *places = QV_NEW(script->arena, uint32_t, script->wire_count);
  for (size_t i = 0; i < tree->segments.count; i++)
    QV_TRY(build_segment(order, &tree->segments.data[i], places, &known));
  return QV_OK;
}

void qv_tree_destroy(qv_tree *tree) {
  for (size_t i = 0; i < tree->executables.count; i++)
    qv_executable_destroy(tree->executables.data[i]);
  qv_survey_destroy(tree->survey);
  qv_arena_release(&tree->arena);
  *tree = (qv_tree){0};
}
