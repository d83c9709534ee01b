/* Orders a backward group's ops for two states. A tap needs both at the same point, and may move
 * across all ops that it commutes with. Where the registers hold only one state, the ops run on
 * psi, which is saved at each such meeting, and then on lambda, which is tapped there. */
#include "plan/encoder.h"

typedef struct arranger {
  qv_encoder *encoder;
  /* A place is the number of ops that are no taps before it. */
  size_t undos[QV_MAX_GROUP_OPS], undo_count;
  size_t earliest[QV_MAX_GROUP_OPS], latest[QV_MAX_GROUP_OPS], places[QV_MAX_GROUP_OPS];
  uint32_t steps[QV_MAX_GROUP_OPS + 1]; /* the pass's rescales before each place */
  bool meets[QV_MAX_GROUP_OPS + 1];
  qv_op ops[4 * QV_MAX_GROUP_OPS + 2];
  size_t op_count;
} arranger;

static bool conflict(const qv_op_note *a, const qv_op_note *b) {
  for (size_t i = 0; i < a->count; i++)
    for (size_t j = 0; j < b->count; j++)
      if (qv_ops_conflict(a->ops[i], b->ops[j])) return true;
  return false;
}

static void find_ranges(arranger *self) {
  const qv_op_note *notes = self->encoder->notes;
  for (size_t i = 0; i < self->encoder->op_count; i++) {
    self->earliest[i] = self->latest[i] = self->places[i] = self->undo_count;
    if (!notes[i].is_tap) self->undos[self->undo_count++] = i;
  }
  for (size_t i = 0; i < self->encoder->op_count; i++) {
    if (!notes[i].is_tap) continue;
    size_t *earliest = &self->earliest[i], *latest = &self->latest[i];
    while (*earliest > 0 && !conflict(&notes[i], &notes[self->undos[*earliest - 1]])) --*earliest;
    while (*latest < self->undo_count && !conflict(&notes[i], &notes[self->undos[*latest]]))
      ++*latest;
  }
}

/* As few as can be: a tap that is due and has passed no meeting calls one. */
static void choose_meetings(arranger *self) {
  size_t last = SIZE_MAX;
  for (size_t place = 0; place <= self->undo_count; place++) {
    for (size_t i = 0; i < self->encoder->op_count; i++)
      if (self->encoder->notes[i].is_tap && self->latest[i] == place &&
          (last == SIZE_MAX || self->earliest[i] > last))
        last = place;
    for (size_t i = 0; i < self->encoder->op_count; i++)
      if (self->latest[i] == place) self->places[i] = last;
  }
}

/* The flip of a tap about X that has no condition and keeps the lanes, or else 0. */
static unsigned plain_x_flip(const qv_encoder *encoder, size_t i) {
  unsigned flip = encoder->ops[i].code - (unsigned)QV_OP_CODE(QV_OP_TAP_X, 0, 0);
  return encoder->notes[i].is_tap && flip < QV_MAX_REGISTERS ? flip : 0;
}

/* Two rotations about X by one angle, as in a layer of a mixer, have one tap for half the work. */
static void join_twins(arranger *self) {
  qv_encoder *encoder = self->encoder;
  for (size_t j = 0; j < encoder->op_count; j++) {
    for (size_t i = j; plain_x_flip(encoder, j) && i-- > 0;) {
      unsigned flip = plain_x_flip(encoder, i), between = flip ^ plain_x_flip(encoder, j);
      if (!flip || !between || self->places[j] < self->earliest[i] ||
          self->places[j] > self->latest[i])
        continue;
      qv_tap_word *first = &encoder->tap_words.data[encoder->notes[i].first_word];
      const qv_tap_word *second = &encoder->tap_words.data[encoder->notes[j].first_word];
      if (first->sum != second->sum || first->factor != second->factor) continue;
      encoder->ops[j].code = (uint16_t)QV_OP_CODE(QV_OP_TAP_X_TWINS, 0, between);
      encoder->notes[i].is_tap = false;
      first->lanes = 0;
    }
  }
}

/* The product of two states leaves half the range, so each rotation has a rescale of its own. */
static void add_rescales(arranger *self) {
  qv_encoder *encoder = self->encoder;
  for (size_t place = 0; place <= self->undo_count; place++) {
    self->steps[place] = (uint32_t)encoder->rescales.count;
    qv_slot tangent = place < self->undo_count ? encoder->notes[self->undos[place]].tangent : 0;
    if (!tangent) continue;
    qv_rescale rescale = {qv_slot_reserve(&encoder->slots), 1, {tangent}};
    QV_PUSH(encoder->planner->scratch, encoder->rescales, rescale);
  }
}

static void add_undo(arranger *self, size_t place) {
  qv_encoder *encoder = self->encoder;
  if (self->steps[place + 1] > self->steps[place]) {
    uint32_t slot =
        qv_slot_address(&encoder->slots, encoder->rescales.data[self->steps[place]].slot);
    self->ops[self->op_count++] =
        (qv_op){.code = QV_OP_CODE(QV_OP_RESCALE, 0, 0),
                .table = qv_arena_copy(&encoder->planner->plan->arena, &slot, 1, sizeof slot)};
  }
  self->ops[self->op_count++] = encoder->ops[self->undos[place]];
}

static void add_taps(arranger *self, size_t place, uint8_t meeting) {
  qv_encoder *encoder = self->encoder;
  for (size_t i = 0; i < encoder->op_count; i++) {
    const qv_op_note *note = &encoder->notes[i];
    if (!note->is_tap || self->places[i] != place) continue;
    self->ops[self->op_count] = encoder->ops[i];
    self->ops[self->op_count++].meeting = meeting;
    for (size_t j = note->first_word; j < note->end_word; j++)
      encoder->tap_words.data[j].step = self->steps[place];
  }
}

static void add_both_states(arranger *self) {
  for (size_t place = 0; place <= self->undo_count; place++) {
    add_taps(self, place, 0);
    if (place < self->undo_count) add_undo(self, place);
  }
}

static void add_state(arranger *self, bool is_lambda) {
  for (size_t i = 0; i < self->encoder->op_count; i++)
    if (self->encoder->notes[i].is_tap) self->meets[self->places[i]] = true;
  uint8_t meeting = 0;
  for (size_t place = 0; place <= self->undo_count; place++) {
    if (self->meets[place] && is_lambda)
      add_taps(self, place, meeting++);
    else if (self->meets[place])
      self->ops[self->op_count++] =
          (qv_op){.code = QV_OP_CODE(QV_OP_SAVE, 0, 0), .meeting = meeting++};
    if (place < self->undo_count) add_undo(self, place);
  }
}

void qv_arrange_pair(qv_encoder *encoder, qv_group *group) {
  qv_arena *arena = &encoder->planner->plan->arena;
  arranger self = {.encoder = encoder};
  find_ranges(&self);
  bool holds_both = encoder->planner->plan->geometry.register_bits > QV_BACKWARD_SET_BITS;
  if (!holds_both) choose_meetings(&self);
  join_twins(&self);
  add_rescales(&self);
  if (holds_both) {
    add_both_states(&self);
  } else {
    add_state(&self, false);
    self.ops[self.op_count++] = (qv_op){.code = QV_OP_CODE(QV_OP_SWITCH, 0, 0)};
    add_state(&self, true);
  }
  self.ops[self.op_count++] = (qv_op){.code = QV_OP_CODE(QV_OP_END, 0, 0)};

  group->rescaling_ops = qv_arena_copy(arena, self.ops, self.op_count, sizeof *self.ops);
  group->first_rescale = self.steps[0];
  group->end_rescale = self.steps[self.undo_count];
  size_t kept = 0;
  for (size_t i = 0; i < self.op_count; i++)
    if (self.ops[i].code != QV_OP_CODE(QV_OP_RESCALE, 0, 0)) self.ops[kept++] = self.ops[i];
  group->ops = qv_arena_copy(arena, self.ops, kept, sizeof *self.ops);
}
