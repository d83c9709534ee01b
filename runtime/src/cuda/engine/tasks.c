#include "cuda/engine/tasks.h"

#include <math.h>
#include <stdlib.h>

static qv_term append(qv_task_graph *graph, qv_term_info term) {
  term.task.out = QV_GPU_NONE;
  QV_PUSH(graph->builder->scratch, graph->terms, term);
  return (qv_term)graph->terms.count - 1;
}

qv_term qv_graph_add(qv_task_graph *graph, qv_gpu_task_kind kind, qv_term a, qv_term b, double x) {
  return append(graph, (qv_term_info){.task = {.kind = (uint32_t)kind, .a = a, .b = b, .x = x}});
}

qv_term qv_graph_constant(qv_task_graph *graph, double real, double imag) {
  return append(graph, (qv_term_info){.task = {.kind = QV_TASK_CONSTANT, .x = real, .y = imag}});
}

qv_term qv_graph_growth(qv_task_graph *graph, const qv_term *tangents, uint32_t count) {
  qv_term *list = QV_NEW(graph->builder->scratch, qv_term, count);
  qv_gpu_task task = {.kind = QV_TASK_GROWTH, .x = 1};
  for (uint32_t i = 0; i < count; i++) {
    double constant = graph->terms.data[tangents[i]].task.x;
    if (graph->builder->engine->is_f32) constant = (float)constant;
    if (qv_graph_is_constant(graph, tangents[i]))
      task.x *= 1 + constant * constant;
    else
      list[task.b++] = tangents[i];
  }
  return append(graph, (qv_term_info){.task = task, .list = list});
}

/* A parameter is checked wherever it is read, and the last leg checks all that is left. */
static void add_check(qv_task_graph *graph, qv_term value, uint32_t use, bool is_last) {
  qv_term_info *term = &graph->terms.data[value];
  if (term->is_input) {
    term->task.b = use;
    term->is_needed = is_last && !graph->builder->is_checked[use];
  } else if (is_last && (term->task.kind != QV_TASK_CONSTANT || !isfinite(term->task.x))) {
    value = qv_graph_add(graph, QV_TASK_CHECK, value, use, 0);
    graph->terms.data[value].is_needed = true;
  }
}

qv_task_graph qv_graph_create(qv_builder *builder, bool is_last) {
  const qv_plan *plan = builder->plan;
  qv_task_graph graph = {.builder = builder};
  for (const qv_node *node = plan->values; node < plan->values + plan->value_count; node++) {
    if (node->kind == QV_NODE_CONSTANT)
      qv_graph_constant(&graph, node->constant, 0);
    else if (node->kind == QV_NODE_PARAMETER)
      append(&graph, (qv_term_info){.task = {.a = node->a, .b = QV_GPU_NONE}, .is_input = true});
    else
      append(&graph, (qv_term_info){.task = {.kind = QV_TASK_OPERATION + (uint32_t)node->op,
                                             .a = node->a,
                                             .b = node->b}});
  }
  if (graph.terms.count == 0) return graph;
  for (uint32_t use = 0; use < plan->use_count; use++)
    add_check(&graph, plan->uses[use].value, use, is_last);
  return graph;
}

/* A rotation with the greatest tangent is a quarter turn, to within the precision. */
static qv_term add_tangent(qv_task_graph *graph, uint32_t value, double factor) {
  bool is_f32 = graph->builder->engine->is_f32;
  double most = is_f32 ? 0x1p26 : 0x1p56;
  if (value != QV_NO_VALUE)
    return append(
        graph,
        (qv_term_info){.task = {.kind = QV_TASK_TANGENT, .a = value, .x = factor, .y = 1 / most}});
  double tangent = fmax(fmin(tan(factor), most), -most);
  return qv_graph_constant(graph, is_f32 ? (float)tangent : tangent, 0);
}

static qv_term add_shear(qv_task_graph *graph, uint32_t value, double factor) {
  if (value != QV_NO_VALUE) return qv_graph_add(graph, QV_TASK_SHEAR, value, 0, factor);
  double sine = sin(factor) * copysign(1, cos(factor));
  return qv_graph_constant(graph, sine / (1 + fabs(cos(factor))), sine);
}

static qv_term add_formula(qv_task_graph *graph, const qv_formula *f, const qv_term *terms) {
  switch ((qv_formula_kind)f->kind) {
  case QV_FORMULA_CIS:
    return qv_graph_add(graph, QV_TASK_CIS, f->a, 0, f->x);
  case QV_FORMULA_TANGENT:
    return add_tangent(graph, f->a, f->x);
  case QV_FORMULA_SUM:
    return qv_graph_add(graph, QV_TASK_SUM, terms[f->a], terms[f->b], 0);
  case QV_FORMULA_PRODUCT:
    return qv_graph_add(graph, QV_TASK_PRODUCT, terms[f->a], terms[f->b], 0);
  case QV_FORMULA_TIMES_REAL:
    return qv_graph_add(graph, QV_TASK_TIMES_REAL, terms[f->a], terms[f->b], 0);
  case QV_FORMULA_TIMES_IMAG:
    return qv_graph_add(graph, QV_TASK_TIMES_IMAG, terms[f->a], terms[f->b], 0);
  default: /* Only ops for the CPU have the other kinds. */
    return qv_graph_constant(graph, f->x, f->y);
  }
}

const qv_term *qv_graph_add_formulas(qv_task_graph *graph, size_t number) {
  const qv_pass *pass = &graph->builder->plan->passes[number];
  bool shears = qv_is_backward(graph->builder, number);
  qv_term *terms = QV_NEW(graph->builder->scratch, qv_term, pass->slot_count);
  for (const qv_formula *f = pass->formulas; f < pass->formulas + pass->formula_count; f++)
    terms[f->slot] = shears && f->kind == QV_FORMULA_TANGENT ? add_shear(graph, f->a, f->x)
                                                             : add_formula(graph, f, terms);
  return terms;
}

qv_term qv_graph_global_phase(qv_task_graph *graph, const qv_global_phase *phase) {
  qv_term *factors =
      QV_NEW(graph->builder->scratch, qv_term, 1 + phase->angle_count + phase->cosine_count);
  size_t count = 0;
  factors[count++] = qv_graph_constant(graph, phase->real, phase->imag);
  for (const qv_scaled *a = phase->angles; a < phase->angles + phase->angle_count; a++)
    factors[count++] = qv_graph_add(graph, QV_TASK_CIS, a->value, 0, a->factor);
  for (const qv_scaled *a = phase->cosines; a < phase->cosines + phase->cosine_count; a++)
    factors[count++] = qv_graph_add(graph, QV_TASK_COSINE_SIGN, a->value, 0, a->factor);
  for (; count > 1; count -= count / 2)
    for (size_t i = 0; i < count / 2; i++)
      factors[i] = qv_graph_add(graph, QV_TASK_PRODUCT, factors[i], factors[count - 1 - i], 0);
  return factors[0];
}

void qv_graph_put_in_cell(qv_task_graph *graph, qv_term term, uint32_t cell) {
  graph->terms.data[term].task.out = cell;
  graph->terms.data[term].is_needed = true;
}

void qv_graph_put_in_slot(qv_task_graph *graph, qv_term term, uint32_t slot) {
  if (graph->builder->engine->is_f32) term = qv_graph_add(graph, QV_TASK_NARROW, term, 0, 0);
  qv_graph_put_in_cell(graph, term, slot);
}

/* Returns the operands, with `pair` as room for them. */
static const qv_term *operands_of(const qv_term_info *term, qv_term pair[2], uint32_t *out_count) {
  static const uint8_t counts[] = {
      [QV_TASK_CIS] = 1,       [QV_TASK_TANGENT] = 1,    [QV_TASK_COSINE_SIGN] = 1,
      [QV_TASK_PRODUCT] = 2,   [QV_TASK_TIMES_REAL] = 2, [QV_TASK_TIMES_IMAG] = 2,
      [QV_TASK_SUM] = 2,       [QV_TASK_PAIR] = 2,       [QV_TASK_NARROW] = 1,
      [QV_TASK_OPERATION] = 2, [QV_TASK_CHECK] = 1,      [QV_TASK_SHEAR] = 1};
  pair[0] = term->task.a;
  pair[1] = term->task.b;
  *out_count = term->is_input ? 0
               : term->list   ? term->task.b
                              : counts[QV_MIN(term->task.kind, QV_TASK_OPERATION)];
  return term->list ? term->list : pair;
}

/* Inputs have level 0. */
static void find_levels(qv_task_graph *graph) {
  qv_term_info *terms = graph->terms.data;
  qv_term pair[2];
  uint32_t count;
  for (size_t i = graph->terms.count; i-- > 0;) {
    const qv_term *operands = operands_of(&terms[i], pair, &count);
    for (uint32_t j = 0; terms[i].is_needed && j < count; j++) terms[operands[j]].is_needed = true;
  }
  for (size_t i = 0; i < graph->terms.count; i++) {
    const qv_term *operands = operands_of(&terms[i], pair, &count);
    terms[i].level = !terms[i].is_input;
    for (uint32_t j = 0; j < count; j++)
      terms[i].level = QV_MAX(terms[i].level, terms[operands[j]].level + 1);
    for (uint32_t j = 0; terms[i].is_needed && j < count; j++) {
      qv_term_info *operand = &terms[operands[j]];
      if (operand->task.out == QV_GPU_NONE)
        operand->last_level = QV_MAX(operand->last_level, terms[i].level);
    }
  }
}

/* Tasks of a kind are neighbours, so that a warp seldom diverges. */
static int compare_terms(const void *left, const void *right) {
  const qv_term_info *a = *(qv_term_info *const *)left, *b = *(qv_term_info *const *)right;
  if (a->level != b->level) return a->level < b->level ? -1 : 1;
  if (a->task.kind != b->task.kind) return a->task.kind < b->task.kind ? -1 : 1;
  return (a > b) - (a < b);
}

static qv_gpu_task with_cells(qv_task_graph *graph, const qv_term_info *term) {
  qv_term pair[2];
  uint32_t count, cells[QV_GPU_GROWTH_TANGENTS] = {0};
  const qv_term *operands = operands_of(term, pair, &count);
  for (uint32_t i = 0; i < count; i++) cells[i] = graph->terms.data[operands[i]].task.out;
  qv_gpu_task task = term->task;
  if (term->list)
    task.a = qv_image_add(graph->builder, cells, QV_LENGTH(cells), sizeof *cells);
  else if (count > 0)
    task.a = cells[0];
  if (!term->list && count > 1) task.b = cells[1];
  return task;
}

typedef struct spare_cells {
  uint32_t *data;
  size_t count, capacity;
} spare_cells;

/* Cells that only the binding reads lie over the tile. Past its end, they are used again. */
static uint32_t take_cell(qv_builder *builder, spare_cells *spare) {
  uint64_t tile = QV_BIT(builder->plan->vector_bits + builder->amplitude_bits) / QV_CELL_BYTES;
  if (spare->count && builder->cells.count >= builder->cells.kept_end + tile)
    return spare->data[--spare->count];
  return builder->cells.count++;
}

static void free_operands(qv_task_graph *graph, const qv_term_info *term, spare_cells *spare) {
  qv_term pair[2];
  uint32_t count;
  const qv_term *operands = operands_of(term, pair, &count);
  for (uint32_t i = 0; i < count; i++) {
    qv_term_info *operand = &graph->terms.data[operands[i]];
    if (operand->last_level != term->level) continue;
    operand->last_level = 0;
    QV_PUSH(graph->builder->scratch, *spare, operand->task.out);
  }
}

void qv_graph_write(qv_task_graph *graph, qv_gpu_binding *binding) {
  enum { MAX_TEAM = 1024 };
  qv_builder *builder = graph->builder;
  find_levels(graph);
  qv_term_info **order = QV_NEW(builder->scratch, qv_term_info *, graph->terms.count);
  size_t count = 0;
  for (size_t i = 0; i < graph->terms.count; i++)
    if (graph->terms.data[i].is_needed) order[count++] = &graph->terms.data[i];
  qsort((void *)order, count, sizeof *order, compare_terms);

  QV_ARRAY(qv_gpu_input) inputs = {0};
  QV_ARRAY(qv_gpu_task) tasks = {0};
  QV_ARRAY(uint32_t) ends = {0};
  spare_cells spare = {0};
  for (size_t i = 0, first = 0; i < count; i++) {
    qv_gpu_task *task = &order[i]->task;
    if (task->out == QV_GPU_NONE) task->out = take_cell(builder, &spare);
    if (order[i]->is_input && task->b != QV_GPU_NONE) builder->is_checked[task->b] = true;
    if (order[i]->is_input)
      QV_PUSH(builder->scratch, inputs, (qv_gpu_input){task->a, task->out, task->b, 0});
    else
      QV_PUSH(builder->scratch, tasks, with_cells(graph, order[i]));
    if (i + 1 < count && order[i + 1]->level == order[i]->level) continue;
    if (!order[i]->is_input) QV_PUSH(builder->scratch, ends, (uint32_t)tasks.count);
    builder->cells.widest_level = QV_MAX(builder->cells.widest_level, (uint32_t)(i + 1 - first));
    while (first <= i) free_operands(graph, order[first++], &spare);
  }
  binding->input_count = (uint32_t)inputs.count;
  binding->inputs = qv_image_add(builder, inputs.data, inputs.count, sizeof *inputs.data);
  /* The kernel fetches ends, and a team's tasks, ahead. */
  for (int i = 0; i < 3; i++) QV_PUSH(builder->scratch, ends, 0);
  binding->level_ends = qv_image_add(builder, ends.data, ends.count, sizeof *ends.data);
  binding->tasks = qv_image_add(builder, tasks.data, tasks.count, sizeof *tasks.data);
  qv_image_add(builder, NULL, MAX_TEAM, sizeof *tasks.data);
}
