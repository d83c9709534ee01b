/* Walks the backward schedule, and writes each pass as a list of undos. */
#include "plan/planner.h"

typedef struct lister {
  qv_planner *planner;
  QV_ARRAY(qv_undo) undos;
  double operations;
  const qv_task *first;      /* of the open pass */
  const qv_basis *registers; /* of its last undo */
} lister;

static const uint32_t *keep_entries(qv_arena *arena, const qv_frame_op *op, const uint32_t *list) {
  return list ? qv_arena_copy(arena, list, (size_t)2 << 2 * op->target_count, sizeof *list) : NULL;
}

/* On one state. */
static double operations_of(const qv_frame_op *op) {
  double share = 1 / (double)QV_BIT(op->condition_count);
  if (op->primitive == QV_PRIMITIVE_MATRIX) return 4 * share * (double)QV_BIT(op->target_count);
  return op->primitive == QV_PRIMITIVE_FLIP ? 0 : op->condition_count ? 4 * share : 2;
}

static void add(lister *self, const qv_task *task, const qv_frame_op *op, bool joins_table) {
  qv_arena *arena = &self->planner->plan->arena;
  size_t form_count = op->condition_count + op->target_count;
  qv_undo undo = {.primitive = op->primitive,
                  .starts_group = task->registers != self->registers,
                  .joins_table = joins_table,
                  .taps = op->taps,
                  .only_taps = op->stays,
                  .condition_count = op->condition_count,
                  .target_count = op->target_count,
                  .forms = qv_arena_copy(arena, op->forms, form_count, sizeof *op->forms),
                  .flips = qv_arena_copy(arena, op->flips, op->target_count, sizeof *op->flips),
                  .angle = op->angle,
                  .entries = keep_entries(arena, op, op->entries),
                  .tapped = keep_entries(arena, op, op->tapped)};
  self->registers = task->registers;
  self->operations += operations_of(op) * (2 * (!op->stays && !joins_table) + op->taps);
  QV_PUSH(self->planner->scratch, self->undos, undo);
}

static void close_pass(lister *self) {
  qv_tiling tiling;
  qv_tile_of_task(self->planner, self->first, &tiling);
  qv_pass *pass = qv_add_plain_pass(self->planner, &tiling);
  pass->undos = QV_KEEP(&self->planner->plan->arena, self->undos);
  pass->undo_count = self->undos.count;
  pass->operations = self->operations;
  pass->origin = self->first->stage->origin;
  self->undos.count = 0;
  self->operations = 0;
  self->registers = NULL;
}

/* As with actions, a cut within a group waits for up to as many again. */
static bool is_full(const lister *self, const qv_task *task) {
  size_t most = self->planner->plan->geometry.slots_per_pass;
  return (task->gate || task->phase_count) &&
         self->undos.count > (task->registers == self->registers ? 2 * most : most);
}

void qv_plan_undos(qv_planner *planner) {
  lister self = {.planner = planner, .first = planner->tasks.data};
  const qv_task *end = planner->tasks.data + planner->tasks.count;
  for (const qv_task *task = planner->tasks.data; task < end; task++) {
    if (task->tile != self.first->tile || is_full(&self, task)) {
      close_pass(&self);
      self.first = task;
    }
    if (task->gate) add(&self, task, task->gate, false);
    for (size_t i = 0; i < task->phase_count; i++) add(&self, task, task->phases[i], i > 0);
  }
  close_pass(&self);
}
