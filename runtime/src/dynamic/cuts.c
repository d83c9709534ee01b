/* Cuts a script as late as it can: before a line that needs an outcome that has not been taken, or
 * that would widen a state with closed wires in it. Outcomes that nothing but the results need are
 * read from the last state, and cost no branches. */
#include "dynamic/tree.h"

#include <string.h>

typedef enum wire_state { UNUSED, OPEN, CLOSED } wire_state;

typedef struct cutter {
  qv_tree *tree;
  qv_script *script;
  uint8_t *states;
  QV_ARRAY(uint32_t) wires; /* in the state, in the order that they came */
  qv_segment segment;
} cutter;

static void use_wire(cutter *self, uint32_t wire) {
  if (self->states[wire] != UNUSED) return;
  self->states[wire] = OPEN;
  QV_PUSH(self->script->arena, self->wires, wire);
}

static void end_segment(cutter *self, size_t end_line) {
  self->segment.end_line = end_line;
  self->segment.width = (uint32_t)self->wires.count;
  self->segment.wires = QV_KEEP(&self->tree->arena, self->wires);
  QV_PUSH(&self->tree->arena, self->tree->segments, self->segment);
}

static void cut(cutter *self, size_t line) {
  qv_segment *segment = &self->segment;
  const qv_closing *closings = self->script->closings.data;
  uint32_t open = 0;
  for (size_t i = 0; i < self->wires.count; i++)
    if (self->states[self->wires.data[i]] == OPEN) self->wires.data[open++] = self->wires.data[i];
  for (uint32_t i = 0; i < segment->closed; i++)
    self->wires.data[open + i] = closings[segment->first_outcome + i].wire;
  if (segment->closed)
    segment->last_closing = closings[segment->first_outcome + segment->closed - 1];
  const char **file = &segment->last_closing.location.file;
  if (*file) *file = qv_arena_copy(&self->tree->arena, *file, strlen(*file) + 1, 1);
  end_segment(self, line);
  self->wires.count = open;
  *segment = (qv_segment){.first_line = line,
                          .first_outcome = segment->first_outcome + segment->closed,
                          .carried = open};
}

static bool is_pending(const cutter *self, qv_value value) {
  return self->script->pool.all.data[value].needs > self->segment.first_outcome;
}

static bool line_needs_cut(const cutter *self, const qv_line *line) {
  for (size_t i = 0; i < qv_wires_of(&line->gate); i++)
    if (self->states[qv_wire_of(&line->gate, i)] == UNUSED) return true;
  for (size_t i = 0; i < line->gate.operand_count; i++)
    if (is_pending(self, line->gate.operands[i])) return true;
  return is_pending(self, line->condition);
}

static bool goal_needs_cut(const cutter *self, const qv_goal *goal) {
  for (const qv_tap *tap = goal->taps; tap < goal->taps + goal->tap_count; tap++)
    if (tap->wire == QV_NO_WIRE && is_pending(self, tap->value) &&
        qv_closed_wire_of(self->script, *tap, 0) == QV_NO_WIRE)
      return true;
  for (size_t i = 0; i < goal->observable.term_count; i++) {
    size_t count;
    const qv_value *values = qv_term_values(self->script, &goal->observable.terms[i], &count);
    for (size_t j = 0; j < count; j++)
      if (is_pending(self, values[j])) return true;
  }
  return goal->kind == QV_RESULT_STATE;
}

static void cut_all(qv_tree *tree, qv_script *script, bool cuts_at_start) {
  cutter self = {
      .tree = tree, .script = script, .states = QV_NEW(script->arena, uint8_t, script->wire_count)};
  qv_segment *segment = &self.segment;
  segment->carried = script->program->preparation.qubit_count;
  for (uint32_t wire = 0; wire < segment->carried; wire++) use_wire(&self, wire);
  if (cuts_at_start) cut(&self, 0);
  for (size_t i = 0; i < script->lines.count; i++) {
    const qv_line *line = &script->lines.data[i];
    if (line->kind == QV_LINE_CLOSE)
      self.states[script->closings.data[segment->first_outcome + segment->closed++].wire] = CLOSED;
    else if (segment->closed && line_needs_cut(&self, line))
      cut(&self, i);
    for (size_t j = 0; j < qv_wires_of(&line->gate); j++)
      use_wire(&self, qv_wire_of(&line->gate, j));
  }
  for (size_t i = 0; i < script->goals.count; i++)
    if (segment->closed && goal_needs_cut(&self, &script->goals.data[i]))
      cut(&self, script->lines.count);
  /* A result may have given a wire to a qubit that no gate has. */
  for (uint32_t wire = 0; wire < script->wire_count; wire++) use_wire(&self, wire);
  bool is_reversed = script->request->bit_order == QV_BIT_ORDER_MSB;
  for (size_t i = 0; script->state_taps && i < self.wires.count; i++)
    self.wires.data[is_reversed ? self.wires.count - 1 - i : i] = script->state_taps[i].wire;
  segment->closed = 0;
  end_segment(&self, script->lines.count);
}

/* The first segment is never the last, as only it reads the caller's tables where they lie. */
void qv_tree_cut(qv_tree *tree, qv_script *script) {
  cut_all(tree, script, false);
  if (tree->segments.count > 1) return;
  tree->segments.count = 0;
  cut_all(tree, script, true);
}
