/* Walks the schedule, and writes each pass as a list of actions. */
#include "plan/encoder.h"

#include <math.h>

typedef struct lister {
  qv_encoder encoder;
  QV_ARRAY(qv_action) actions;
  const qv_task *first;      /* of the open pass */
  const qv_basis *registers; /* of its last action */
} lister;

static void add(lister *self, const qv_task *task, qv_action action, double operations) {
  action.starts_group = task->registers != self->registers;
  self->registers = task->registers;
  self->encoder.operations += operations;
  QV_PUSH(self->encoder.planner->scratch, self->actions, action);
}

static void add_op(lister *self, const qv_task *task, const qv_frame_op *op) {
  qv_planner *planner = self->encoder.planner;
  qv_arena *arena = &planner->plan->arena;
  size_t form_count = op->condition_count + op->target_count;
  qv_action action = {.primitive = op->primitive,
                      .condition_count = op->condition_count,
                      .target_count = op->target_count,
                      .forms = qv_arena_copy(arena, op->forms, form_count, sizeof *op->forms),
                      .flips =
                          qv_arena_copy(arena, op->flips, op->target_count, sizeof *op->flips)};
  double operations = 4 / (double)QV_BIT(op->condition_count);
  if (op->primitive == QV_PRIMITIVE_MATRIX) {
    action.entries =
        qv_arena_copy(arena, op->entries, (size_t)2 << 2 * op->target_count, sizeof *op->entries);
    operations *= (double)QV_BIT(op->target_count);
  } else if (op->primitive == QV_PRIMITIVE_FLIP) {
    operations = 0;
  } else if (op->forks) {
    action.forks = true;
    action.slot =
        qv_slot_constant(&self->encoder.slots, tan(op->other_angle.factor), tan(op->angle.factor));
    qv_omit_cosine(planner, op->other_angle);
  } else if (op->shrinks) {
    action.slot = qv_slot_constant(&self->encoder.slots, op->angle.factor, 0);
  } else if (op->condition_count > 0) {
    action.slot = qv_slot_cis(&self->encoder.slots, op->angle);
  } else {
    action.slot = qv_slot_tangent(&self->encoder.slots, op->angle);
    qv_omit_cosine(planner, op->angle);
    operations = 2;
  }
  add(self, task, action, operations);
}

/* A device runs the two as one rotation, if the plain one comes just before the other. */
static void add_gate(lister *self, const qv_task *task) {
  if (task->gate->carries) {
    qv_frame_op plain = *task->gate;
    plain.forms++;
    plain.condition_count = 0;
    plain.angle = plain.other_angle;
    add_op(self, task, &plain);
    self->encoder.operations -= 1;
  }
  add_op(self, task, task->gate);
}

static bool is_fixed_half(const qv_frame_op *phase) {
  return phase->condition_count == 1 && phase->angle.value == QV_NO_VALUE;
}

static void add_phases(lister *self, const qv_task *task) {
  /* Two phases take no more arithmetic than a table, and look nothing up. But one op is quicker
   * than two, and a constant table costs nothing to fill. */
  bool needs_table =
      task->phase_count > 2 ||
      (task->phase_count == 2 && is_fixed_half(task->phases[0]) && is_fixed_half(task->phases[1]));
  for (size_t i = 0; i < task->phase_count; i++) needs_table |= task->phases[i]->start;
  if (!needs_table) {
    for (size_t i = 0; i < task->phase_count; i++) add_op(self, task, task->phases[i]);
    return;
  }
  qv_index index;
  const qv_slot *table =
      qv_tabulate_phases(&self->encoder, task->phases, task->phase_count, &index);
  add(self, task,
      (qv_action){.primitive = QV_PRIMITIVE_PHASE,
                  .condition_count = (uint32_t)index.forms.rank,
                  .forms = qv_arena_copy(&self->encoder.planner->plan->arena, index.forms.basis,
                                         (size_t)index.forms.rank, sizeof(qv_form)),
                  .table = table},
      4);
}

static void open_pass(lister *self, const qv_task *task) {
  self->first = task;
  self->registers = NULL;
  self->actions.count = 0;
  self->encoder.operations = 0;
  qv_slots_start_pass(&self->encoder.slots);
}

static void close_pass(lister *self, bool ends_stage) {
  qv_planner *planner = self->encoder.planner;
  qv_tiling tiling;
  qv_tile_of_task(planner, self->first, &tiling);
  qv_pass *pass = qv_add_plain_pass(planner, &tiling);
  pass->actions = QV_KEEP(&planner->plan->arena, self->actions);
  pass->action_count = self->actions.count;
  pass->operations = self->encoder.operations;
  if (ends_stage) qv_add_spreads(planner, self->first->stage, pass);
  qv_slots_finish_pass(&self->encoder.slots, pass);
  if (self->first->stage->shared) planner->plan->shared_pass_count = planner->passes.count;
}

/* A cut within a group costs another load and store, so it waits for up to as many slots again. The
 * device adds a slot for each rescale, even where all rotations share one angle. */
static bool is_full(const lister *self, const qv_task *task) {
  size_t most = self->encoder.planner->plan->geometry.slots_per_pass;
  size_t slots =
      self->encoder.slots.all.count + self->actions.count / (QV_ROTATIONS_PER_RESCALE / 2);
  return (task->gate || task->phase_count) &&
         slots > (task->registers == self->registers ? 2 * most : most);
}

void qv_plan_actions(qv_planner *planner) {
  lister *self = QV_NEW(planner->scratch, lister, 1);
  self->encoder.planner = self->encoder.slots.planner = planner;
  open_pass(self, planner->tasks.data);
  const qv_task *end = planner->tasks.data + planner->tasks.count;
  for (const qv_task *task = planner->tasks.data; task < end; task++) {
    if (task->tile != self->first->tile || is_full(self, task)) {
      close_pass(self, task->stage != self->first->stage);
      open_pass(self, task);
    }
    if (task->gate)
      add_gate(self, task);
    else
      add_phases(self, task);
  }
  close_pass(self, true);
}
