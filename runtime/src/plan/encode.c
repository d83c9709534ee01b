/* Walks the schedule, and opens and closes passes and groups around its ops. */
#include "plan/encoder.h"

typedef struct writer {
  qv_encoder encoder;
  QV_ARRAY(qv_group) groups;
  /* What is open, or NULL. */
  const qv_basis *tile, *registers;
  qv_tiling tiling;
  const qv_stage *stage;
  bool state_exists;
} writer;

static void close_group(writer *self) {
  qv_encoder *encoder = &self->encoder;
  qv_planner *planner = encoder->planner;
  qv_arena *arena = &planner->plan->arena;
  if (!self->registers) return;
  self->registers = NULL;
  if (self->state_exists && !encoder->op_count && !encoder->dense) return;

  qv_cursor *steps = QV_NEW(arena, qv_cursor, (size_t)encoder->direction_count + 1), sum = {0};
  for (int i = 0; i < encoder->direction_count; i++) {
    sum.address ^= qv_address(planner, encoder->directions[i]);
    sum.selector ^= encoder->selectors[i];
    steps[i] = sum;
  }
  qv_group group = {.dense = encoder->dense,
                    .creates = !self->state_exists,
                    .sweep_bits = self->tile->rank - encoder->registers.rank,
                    .steps = steps};
  if (planner->is_backward) {
    qv_arrange_pair(encoder, &group);
  } else {
    encoder->ops[encoder->op_count++] = (qv_op){.code = QV_OP_CODE(QV_OP_END, 0, 0)};
    group.ops = qv_arena_copy(arena, encoder->ops, encoder->op_count, sizeof(qv_op));
  }
  for (size_t k = 0; !group.dense && k < QV_BIT(encoder->registers.rank); k++)
    group.registers[k] = qv_address(planner, qv_combine(encoder->registers.basis, k));
  QV_PUSH(planner->scratch, self->groups, group);
  self->state_exists = true;
}

static void close_pass(writer *self, bool ends_stage) {
  qv_encoder *encoder = &self->encoder;
  qv_planner *planner = encoder->planner;
  qv_plan *plan = planner->plan;
  close_group(self);
  if (!self->tile) return;

  qv_pass *pass = qv_add_plain_pass(planner, &self->tiling);
  pass->rescales = QV_KEEP(&plan->arena, encoder->rescales);
  pass->rescale_count = encoder->rescales.count;
  pass->leaves_headroom = qv_is_prepared(planner);
  pass->groups = QV_KEEP(&plan->arena, self->groups);
  pass->group_count = self->groups.count;
  pass->operations = encoder->operations;
  if (planner->passes.count > 1 && pass[-1].spread_count)
    qv_take_over_spreads(planner, &self->tiling, pass - 1, pass);
  if (ends_stage) qv_add_spreads(planner, self->stage, pass);
  pass->origin = self->stage->origin;
  pass->origin_address = qv_address(planner, qv_vector_part(planner, pass->origin));
  if (planner->is_backward) qv_finish_taps(encoder, pass);
  qv_slots_finish_pass(&encoder->slots, pass);
  if (self->stage->shared) plan->shared_pass_count = planner->passes.count;
  self->tile = NULL;
}

static void open_pass(writer *self, const qv_task *task) {
  self->tile = task->tile;
  self->stage = task->stage;
  qv_tile_of_task(self->encoder.planner, task, &self->tiling);
  qv_slots_start_pass(&self->encoder.slots);
  self->groups.count = self->encoder.rescales.count = 0;
  self->encoder.operations = 0;
}

/* Any register's index may be added to a direction. This does so until the form does not change
 * along the directions, if the registers in `spare` can, and uses up one of those. */
static void align_to(qv_encoder *encoder, uint64_t form, uint64_t *spare, int *count) {
  int found = 0;
  while (found < *count && !qv_parity(form & spare[found])) found++;
  if (found == *count) return;
  uint64_t used = spare[found];
  spare[found] = spare[--*count];
  for (int i = 0; i < *count; i++) spare[i] ^= qv_parity(form & spare[i]) ? used : 0;
  for (int i = 0; i < encoder->direction_count; i++)
    encoder->directions[i] ^= qv_parity(form & encoder->directions[i]) ? used : 0;
}

/* A change of twist must be the same in every set. A gate whose conditions are so too skips the
 * same registers in all. */
static void align_directions(qv_encoder *encoder, const qv_task *task, const qv_task *end) {
  qv_span spare = encoder->registers;
  for (int i = 0; task->twist != task->next_twist && i < QV_MAX_LANE_BITS; i++)
    align_to(encoder, task->twist->forms[i] ^ task->next_twist->forms[i], spare.basis, &spare.rank);
  for (const qv_task *t = task; t < end && t->registers == task->registers; t++)
    for (uint32_t c = 0; t->gate && c < t->gate->condition_count; c++)
      align_to(encoder, qv_vector_part(encoder->planner, t->gate->forms[c]), spare.basis,
               &spare.rank);
}

static bool is_matrix(const qv_task *task) {
  return task->gate && task->gate->primitive == QV_PRIMITIVE_MATRIX;
}

static void open_group(writer *self, const qv_task *task, const qv_task *end, bool for_matrix) {
  qv_encoder *encoder = &self->encoder;
  int set_bits = qv_set_bits(encoder->planner);
  self->registers = task->registers;
  encoder->registers.rank = 0;
  bool is_wide = task->registers->rank > set_bits && !is_matrix(task);
  for (uint32_t i = 0; (for_matrix || is_wide) && task->gate && i < task->gate->target_count; i++)
    qv_span_add(&encoder->registers, qv_vector_part(encoder->planner, task->gate->flips[i]));
  if (!for_matrix)
    qv_span_extend(&encoder->registers, task->registers->vectors, task->registers->rank, set_bits);

  qv_span sweep = encoder->registers;
  qv_span_extend(&sweep, self->tile->vectors, self->tile->rank, self->tile->rank);
  encoder->direction_count = 0;
  for (int i = encoder->registers.rank; i < self->tiling.all.rank; i++) {
    const qv_span *from = i < self->tile->rank ? &sweep : &self->tiling.all;
    encoder->selectors[encoder->direction_count] = 0;
    encoder->directions[encoder->direction_count++] = from->basis[i];
  }
  align_directions(encoder, task, task + QV_MIN(end - task, QV_MAX_GROUP_OPS));
  encoder->selector_bits = 0;
  encoder->op_count = 0;
  encoder->dense = NULL;
  encoder->rescale_is_open = false;
}

/* Whether the open group has room for a task, a rescale and a twist. */
static bool has_room(const qv_encoder *encoder, const qv_task *task) {
  uint32_t forms = task->gate ? task->gate->read_count + task->gate->carries : 0;
  for (size_t i = 0; i < task->phase_count; i++) forms += task->phases[i]->condition_count;
  if (task->phase_count > 1) forms = QV_MIN(forms, QV_MAX_TABLE_BITS);
  return !encoder->dense && encoder->op_count + 3 <= QV_MAX_GROUP_OPS &&
         encoder->selector_bits + (int)forms <= QV_SELECTOR_BITS;
}

/* A matrix wider than the registers widens their basis, of which an ordinary group takes a part. */
static bool reaches(const qv_encoder *encoder, const qv_task *task) {
  return !task->gate || !qv_span_reduce(&encoder->registers,
                                        qv_vector_part(encoder->planner, task->gate->flips[0]));
}

/* Leaves a group open that can take an op for the task. */
static void make_room(writer *self, const qv_task *task, const qv_task *end) {
  qv_encoder *encoder = &self->encoder;
  if (task->registers != self->registers || is_matrix(task) || !has_room(encoder, task) ||
      !reaches(encoder, task))
    close_group(self);
  bool is_full = !self->registers && (task->gate || task->phase_count) &&
                 encoder->slots.all.count > encoder->planner->plan->geometry.slots_per_pass;
  if (task->tile != self->tile || is_full) close_pass(self, task->stage != self->stage);
  if (!self->tile) open_pass(self, task);
  if (is_matrix(task) && !self->state_exists) {
    open_group(self, task, end, false);
    close_group(self);
  }
  if (!self->registers) open_group(self, task, end, is_matrix(task));
}

static void write_op(qv_encoder *encoder, const qv_task *task) {
  if (is_matrix(task))
    qv_encode_matrix(encoder, task->gate);
  else if (task->gate)
    qv_encode_gate(encoder, task->gate);
  else if (task->phase_count)
    qv_encode_phases(encoder, task->phases, task->phase_count);
}

static void write_twist(qv_encoder *encoder, const qv_task *task) {
  qv_op *op = &encoder->ops[encoder->op_count++];
  *op = (qv_op){.code = QV_OP_CODE(QV_OP_TWIST, 0, 0)};
  for (size_t k = 0; k < QV_BIT(encoder->registers.rank); k++)
    op->offsets[k] = (uint16_t)qv_untwisting_lanes(task, qv_combine(encoder->registers.basis, k));
}

/* The task's taps as one op, or else what it undoes. */
static void write_backward(writer *self, const qv_task *task, const qv_task *end, bool is_tap) {
  qv_encoder *encoder = &self->encoder;
  const qv_frame_op *const *all = task->gate ? &task->gate : task->phases;
  size_t count = task->gate ? 1 : task->phase_count;
  qv_op_note note = {.is_tap = is_tap};
  const qv_frame_op **ops = QV_NEW(encoder->planner->scratch, const qv_frame_op *, count);
  for (size_t i = 0; i < count; i++)
    if (is_tap ? all[i]->taps && !is_matrix(task) : !all[i]->stays) ops[note.count++] = all[i];
  make_room(self, task, end);
  if (note.count == 0) return;

  qv_op_note *kept = &encoder->notes[encoder->op_count];
  note.ops = ops;
  note.first_word = encoder->tap_words.count;
  *kept = note;
  double before = encoder->operations;
  if (!is_tap)
    write_op(encoder, &(qv_task){.gate = task->gate, .phases = ops, .phase_count = note.count});
  else if (task->gate)
    qv_encode_gate_tap(encoder, task->gate);
  else
    qv_encode_phase_taps(encoder, ops, note.count);
  if (!is_tap) encoder->operations += encoder->operations - before;
  kept->end_word = encoder->tap_words.count;
}

void qv_plan_encode(qv_planner *planner) {
  writer *self = QV_NEW(planner->scratch, writer, 1);
  self->encoder.planner = self->encoder.slots.planner = planner;
  self->state_exists = qv_is_prepared(planner) || planner->is_backward;
  const qv_task *end = planner->tasks.data + planner->tasks.count;
  for (const qv_task *task = planner->tasks.data; task < end; task++) {
    if (planner->is_backward) {
      write_backward(self, task, end, true);
      write_backward(self, task, end, false);
    } else {
      make_room(self, task, end);
      write_op(&self->encoder, task);
      bool ends_group = task + 1 == end || task[1].registers != task->registers;
      if (ends_group && task->twist != task->next_twist) write_twist(&self->encoder, task);
    }
  }
  close_pass(self, true);
}
