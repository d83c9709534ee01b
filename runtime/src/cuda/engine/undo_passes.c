/* Gives the backward passes actions, tables and slots, so that the engine takes them as it takes
 * forward ones. The planner's own tables serve, through a planner that has only a plan. */
#include "cuda/engine/adjoint.h"
#include "plan/encoder.h"

typedef struct converter {
  qv_builder *builder;
  qv_planner planner;
  qv_encoder encoder;
  QV_ARRAY(qv_pass) passes;
  /* Of the open pass. */
  QV_ARRAY(qv_action) actions;
  QV_ARRAY(qv_undone) undone;
  size_t taps;
} converter;

static void open_pass(converter *self) {
  self->actions.count = self->undone.count = self->taps = 0;
  qv_slots_start_pass(&self->encoder.slots);
}

static void close_pass(converter *self, qv_pass pass) {
  qv_arena *scratch = self->builder->scratch;
  pass.actions = QV_KEEP(scratch, self->actions);
  pass.action_count = self->actions.count;
  qv_slots_finish_pass(&self->encoder.slots, &pass);
  QV_PUSH(scratch, self->passes, pass);
  QV_PUSH(scratch, self->builder->adjoint->passes,
          (qv_backward_pass){QV_KEEP(scratch, self->undone), self->taps});
}

static void add(converter *self, qv_action action, qv_undone undone) {
  action.starts_group = undone.undos->starts_group;
  QV_PUSH(self->builder->scratch, self->actions, action);
  QV_PUSH(self->builder->scratch, self->undone, undone);
  for (const qv_undo *undo = undone.undos; undo < undone.undos + undone.count; undo++)
    self->taps += undo->tapped ? QV_BIT(2 * undo->target_count + 1) : undo->taps;
}

static void add_gate(converter *self, const qv_undo *undo) {
  qv_action action = {.primitive = undo->primitive,
                      .condition_count = undo->condition_count,
                      .target_count = undo->target_count,
                      .forms = undo->forms,
                      .flips = undo->flips,
                      .entries = undo->entries};
  if (undo->only_taps || undo->primitive == QV_PRIMITIVE_FLIP ||
      undo->primitive == QV_PRIMITIVE_MATRIX)
    action.slot = QV_SLOT_ONE;
  else if (undo->target_count && !undo->condition_count)
    action.slot = qv_slot_tangent(&self->encoder.slots, undo->angle);
  else
    action.slot = qv_slot_cis(&self->encoder.slots, undo->angle);
  add(self, action, (qv_undone){undo, 1, !undo->only_taps});
}

/* How many of these phases may share a table. */
static size_t count_joined(const qv_undo *undos, size_t count) {
  qv_span forms = {0};
  for (size_t i = 0; i < QV_MIN(count, QV_MAX_TABLE_PHASES); i++) {
    const qv_undo *undo = &undos[i];
    if (undo->primitive != QV_PRIMITIVE_PHASE || undo->condition_count > QV_MAX_TABLE_CONDITIONS ||
        (i > 0 && (!undo->joins_table || undo->starts_group)))
      return i;
    for (uint32_t j = 0; j < undo->condition_count; j++)
      qv_span_add(&forms, undo->forms[j] & ~QV_FORM_NOT);
    if (forms.rank > QV_MAX_TABLE_BITS) return i;
  }
  return QV_MIN(count, QV_MAX_TABLE_PHASES);
}

/* Returns how many it took. Two phases take no more arithmetic than a table. */
static size_t add_some(converter *self, const qv_undo *undos, size_t most) {
  qv_frame_op ops[QV_MAX_TABLE_PHASES];
  const qv_frame_op *phases[QV_MAX_TABLE_PHASES];
  size_t count = count_joined(undos, most), applied = 0;
  for (const qv_undo *undo = undos; undo < undos + count; undo++) {
    if (undo->only_taps) continue;
    ops[applied] = (qv_frame_op){.primitive = QV_PRIMITIVE_PHASE,
                                 .condition_count = undo->condition_count,
                                 .forms = undo->forms,
                                 .angle = undo->angle};
    phases[applied] = &ops[applied];
    applied++;
  }
  if (applied <= 2) {
    add_gate(self, undos);
    return 1;
  }
  qv_index index;
  const qv_slot *table = qv_tabulate_phases(&self->encoder, phases, applied, &index);
  add(self,
      (qv_action){.primitive = QV_PRIMITIVE_PHASE,
                  .condition_count = (uint32_t)index.forms.rank,
                  .forms = qv_arena_copy(self->builder->scratch, index.forms.basis,
                                         (size_t)index.forms.rank, sizeof(qv_form)),
                  .table = table},
      (qv_undone){undos, count, true});
  return count;
}

static const qv_undo *on_whole_indices(qv_arena *scratch, const qv_pass *pass) {
  qv_undo *undos = qv_arena_copy(scratch, pass->undos, pass->undo_count, sizeof *undos);
  for (size_t i = 0; i < pass->undo_count; i++) {
    size_t count = undos[i].condition_count + undos[i].target_count;
    qv_form *forms = qv_arena_copy(scratch, undos[i].forms, count, sizeof *forms);
    for (size_t j = 0; j < count; j++)
      forms[j] ^= qv_parity(forms[j] & pass->origin) ? QV_FORM_NOT : 0;
    undos[i].forms = forms;
  }
  return undos;
}

/* A cut within a group costs another load and store, so it waits for as much again. */
static bool is_full(const converter *self, const qv_pass *pass, const qv_undo *next) {
  size_t allowance = next->starts_group ? 1 : 2;
  /* Half as many slots as a forward pass has leave a multiprocessor room for a third block. */
  size_t slots = self->planner.plan->geometry.slots_per_pass / 2;
  return self->encoder.slots.all.count > allowance * slots ||
         (pass->tile_bits < pass->state_bits && self->taps > allowance * QV_TAPS_PER_LAUNCH);
}

static void convert(converter *self, const qv_pass *pass) {
  const qv_undo *undos = on_whole_indices(self->builder->scratch, pass);
  open_pass(self);
  for (size_t i = 0; i < pass->undo_count; i += add_some(self, undos + i, pass->undo_count - i)) {
    if (!is_full(self, pass, &undos[i])) continue;
    close_pass(self, *pass);
    open_pass(self);
  }
  close_pass(self, *pass);
}

void qv_add_backward_passes(qv_builder *builder, qv_plan *plan) {
  converter *self = QV_NEW(builder->scratch, converter, 1);
  self->builder = builder;
  self->planner = (qv_planner){.scratch = builder->scratch, .plan = plan};
  self->encoder.planner = self->encoder.slots.planner = &self->planner;
  for (size_t i = 0; i < plan->pass_count; i++)
    QV_PUSH(builder->scratch, self->passes, plan->passes[i]);
  for (size_t i = 0; i < plan->gradient->pass_count; i++) convert(self, &plan->gradient->passes[i]);
  plan->passes = self->passes.data;
  builder->end_pass = self->passes.count;
}
