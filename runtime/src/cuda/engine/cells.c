/* Finds the coefficients that a leg's steps read, and the rescales that keep its state in range.
 */
#include "cuda/engine/tasks.h"

#include <string.h>

typedef struct collector {
  qv_builder *builder;
  qv_task_graph graph;
  QV_ARRAY(uint32_t) rescales; /* their slots */
  QV_ARRAY(qv_term) growths;
  QV_ARRAY(qv_term) constants; /* of the open pass */
  qv_term tangents[QV_GPU_GROWTH_TANGENTS];
  uint32_t tangent_count; /* after the last rescale */
} collector;

static uint32_t *new_nones(qv_builder *builder, size_t count) {
  return memset(QV_NEW(builder->scratch, uint32_t, count + 1), 0xff, count * sizeof(uint32_t));
}

static void close_rescale(collector *self) {
  if (self->tangent_count == 0) return;
  qv_term growth = qv_graph_growth(&self->graph, self->tangents, self->tangent_count);
  QV_PUSH(self->builder->scratch, self->growths, growth);
  self->tangent_count = 0;
}

/* Returns the slot of a rescale that must come before this rotation, or none. */
static uint32_t cover(collector *self, struct qv_pass_cells *own, qv_term tangent) {
  /* Half as many leave room for a prepared state's own norm. */
  uint32_t most = QV_GPU_GROWTH_TANGENTS / (self->builder->plan->source ? 2 : 1);
  if (self->tangent_count == most) close_rescale(self);
  self->tangents[self->tangent_count++] = tangent;
  if (self->tangent_count > 1) return QV_GPU_NONE;
  QV_PUSH(self->builder->scratch, self->rescales, own->first_slot + own->slot_count);
  return own->slot_count++;
}

static bool are_constant(const collector *self, const qv_term *terms, const uint32_t *slots,
                         size_t count) {
  for (size_t i = 0; i < count; i++)
    if (!qv_graph_is_constant(&self->graph, terms[slots[i]])) return false;
  return true;
}

static void write_constants(collector *self, struct qv_pass_cells *own) {
  qv_builder *builder = self->builder;
  size_t count = self->constants.count;
  own->constant_bytes = (uint32_t)((count << builder->amplitude_bits) + QV_CELL_BYTES - 1) /
                        QV_CELL_BYTES * QV_CELL_BYTES;
  own->constants = qv_image_add(builder, NULL, own->constant_bytes, 1);
  void *parts = builder->engine->image.data + own->constants;
  for (size_t i = 0; i < 2 * count; i++) {
    const qv_gpu_task *task = &self->graph.terms.data[self->constants.data[i / 2]].task;
    double part = i % 2 ? task->y : task->x;
    if (builder->engine->is_f32)
      ((float *)parts)[i] = (float)part;
    else
      ((double *)parts)[i] = part;
  }
  self->constants.count = 0;
}

static void add_slots(collector *self, size_t number) {
  qv_builder *builder = self->builder;
  const qv_pass *pass = &builder->plan->passes[number];
  const qv_term *terms = qv_graph_add_formulas(&self->graph, number);
  bool is_forward = !qv_is_backward(builder, number);
  struct qv_pass_cells *own = &builder->cells.passes[number];
  *own =
      (struct qv_pass_cells){.first_slot = builder->cells.slot_count,
                             .slots = new_nones(builder, pass->slot_count),
                             .constant_slots = new_nones(builder, pass->slot_count),
                             .is_constant = QV_NEW(builder->scratch, bool, pass->action_count + 1),
                             .extras = new_nones(builder, pass->action_count)};
  for (size_t i = 0; i < pass->action_count; i++) {
    const qv_action *action = &pass->actions[i];
    if (action->primitive == QV_PRIMITIVE_FLIP || action->primitive == QV_PRIMITIVE_MATRIX)
      continue;
    const uint32_t *slots = action->table ? action->table : &action->slot;
    size_t count = action->table ? QV_BIT(action->condition_count) : 1;
    own->is_constant[i] = is_forward && are_constant(self, terms, slots, count);
    for (const uint32_t *slot = slots; slot < slots + count; slot++) {
      if (own->is_constant[i] && own->constant_slots[*slot] == QV_GPU_NONE) {
        own->constant_slots[*slot] = (uint32_t)self->constants.count;
        QV_PUSH(builder->scratch, self->constants, terms[*slot]);
      } else if (!own->is_constant[i] && own->slots[*slot] == QV_GPU_NONE) {
        own->slots[*slot] = own->slot_count;
        qv_graph_put_in_slot(&self->graph, terms[*slot], own->first_slot + own->slot_count++);
      }
    }
    if (action->target_count && (!action->condition_count || action->forks) && is_forward)
      own->extras[i] = cover(self, own, terms[action->slot]);
  }
  if (self->constants.count) write_constants(self, own);
  builder->cells.slot_count += own->slot_count;
}

/* One that is the same for all rows stays in the image. */
static uint32_t keep_matrix(collector *self, const qv_action *action) {
  qv_cells *cells = &self->builder->cells;
  size_t count = (size_t)1 << 2 * action->target_count;
  bool varies = false;
  for (size_t i = 0; i < 2 * count; i++)
    varies |= self->builder->plan->values[action->entries[i]].kind != QV_NODE_CONSTANT;
  if (!varies) return QV_GPU_NONE;
  for (const uint32_t *parts = action->entries; parts < action->entries + 2 * count; parts += 2)
    qv_graph_put_in_cell(&self->graph,
                         qv_graph_add(&self->graph, QV_TASK_PAIR, parts[0], parts[1], 0),
                         cells->count++);
  return cells->count - (uint32_t)count;
}

static void keep_value(collector *self, uint32_t value) {
  qv_cells *cells = &self->builder->cells;
  if (value == QV_NO_VALUE || cells->value_cells[value] != QV_GPU_NONE) return;
  cells->value_cells[value] = cells->count;
  qv_graph_put_in_cell(&self->graph, value, cells->count++);
}

static void keep_for_pass(collector *self, size_t number) {
  const qv_pass *pass = &self->builder->plan->passes[number];
  for (size_t i = 0; i < pass->action_count; i++)
    if (pass->actions[i].primitive == QV_PRIMITIVE_MATRIX)
      self->builder->cells.passes[number].extras[i] = keep_matrix(self, &pass->actions[i]);
  for (size_t i = 0; pass->measurement && i < pass->measurement->pauli_count; i++)
    keep_value(self, pass->measurement->paulis[i].weight.value);
}

/* They come first, so that they are neighbours. */
static void keep_slopes(collector *self, const qv_gradient *gradient) {
  qv_cells *cells = &self->builder->cells;
  cells->first_slope = cells->count;
  for (size_t i = 0; i < gradient->edge_count; i++)
    keep_value(self, gradient->edges[i].slope.value);
  for (size_t i = 0; i < gradient->seed_count; i++)
    for (size_t j = 0; j < gradient->seeds[i].direct_count; j++)
      keep_value(self, gradient->seeds[i].directs[j].scale.value);
  cells->slope_count = cells->count - cells->first_slope;
}

static void keep_for_seed(collector *self, const qv_seed *seed) {
  for (size_t i = 0; i < seed->term_count; i++) {
    const qv_seed_term *term = &seed->terms[i];
    if (term->kind == QV_RESULT_VARIANCE) keep_value(self, term->scale.value);
    for (size_t j = 0; j < term->word_count; j++) keep_value(self, term->words[j].weight.value);
  }
}

static void keep_for_results(collector *self) {
  const qv_plan *plan = self->builder->plan;
  qv_cells *cells = &self->builder->cells;
  for (size_t i = 0; i < plan->result_count; i++)
    if (qv_is_observable(plan->results[i].kind)) keep_value(self, plan->results[i].offset.value);
  for (size_t i = 0; plan->gradient && i < plan->gradient->seed_count; i++)
    keep_for_seed(self, &plan->gradient->seeds[i]);
  if (!plan->has_amplitudes) return;
  cells->phase_cell = cells->count++;
  qv_graph_put_in_cell(&self->graph, qv_graph_global_phase(&self->graph, &plan->phase),
                       cells->phase_cell);
}

/* Eight rotations with the greatest tangent take the least squared norm to below the greatest. */
static qv_gpu_binding limits_of(const qv_builder *builder) {
  bool is_f32 = builder->engine->is_f32;
  double headroom = builder->plan->source ? 0x1p128 : 1;
  return (qv_gpu_binding){.first_norm = builder->plan->first_norm,
                          .min_norm = is_f32 ? 0x1p-170 : 0x1p-400,
                          .max_norm = (is_f32 ? 0x1p248 : 0x1p500) / headroom};
}

void qv_build_cells(qv_builder *builder, size_t first_pass, size_t end_pass) {
  const qv_plan *plan = builder->plan;
  bool is_last = end_pass == builder->end_pass;
  qv_cells *cells = &builder->cells;
  *cells = (qv_cells){.passes = QV_NEW(builder->scratch, struct qv_pass_cells, end_pass),
                      .value_cells = new_nones(builder, plan->value_count)};
  collector self = {.builder = builder, .graph = qv_graph_create(builder, is_last)};
  for (size_t pass = first_pass; pass < end_pass; pass++) add_slots(&self, pass);
  close_rescale(&self);

  qv_gpu_binding binding = limits_of(builder);
  if (first_pass > 0 && qv_hands_over(builder, first_pass - 1)) binding.first_norm = 1;
  cells->count = builder->engine->is_f32 ? (cells->slot_count + 1) / 2 : cells->slot_count;
  binding.norm_cell = cells->count++;
  if (is_last && plan->gradient) keep_slopes(&self, plan->gradient);
  for (size_t pass = first_pass; pass < end_pass; pass++) keep_for_pass(&self, pass);
  if (is_last) keep_for_results(&self);
  cells->kept_end = cells->count;

  binding.first_growth = cells->count;
  for (size_t i = 0; i < self.growths.count; i++)
    qv_graph_put_in_cell(&self.graph, self.growths.data[i], cells->count++);
  qv_graph_write(&self.graph, &binding);
  binding.rescale_count = (uint32_t)self.rescales.count;
  binding.rescales =
      qv_image_add(builder, self.rescales.data, self.rescales.count, sizeof(uint32_t));
  builder->binding = binding;
}
