#include "plan/rewrite/wires.h"

qv_wire_frame qv_first_frame(const qv_rewriter *self) {
  qv_wire_frame frame = {.count = self->count};
  for (int i = 0; i < frame.count; i++) frame.values[i] = frame.flips[i] = QV_BIT(i);
  return frame;
}

void qv_frame_follow(const qv_rewriter *self, qv_wire_frame *frame, const qv_wire_op *linear) {
  int target = qv_wire_position(self, linear, 0);
  if (!linear->control_count || linear->controls[0].negated) frame->values[target] ^= QV_FORM_NOT;
  if (!linear->control_count) return;
  int control = qv_wire_position(self, linear, 1);
  frame->values[target] ^= frame->values[control];
  frame->flips[control] ^= frame->flips[target];
}

qv_form qv_form_on_wires(const qv_wire_frame *frame, qv_form form) {
  qv_form wires = form & QV_FORM_NOT;
  for (int i = 0; i < frame->count; i++)
    if (qv_parity(form & frame->flips[i])) wires ^= QV_BIT(i) | (frame->values[i] & QV_FORM_NOT);
  return wires;
}

void qv_narrower_start(qv_narrower *self, const qv_rewriter *rewriter, qv_wire_ops *out,
                       const qv_wire_frame *frame, const qv_form *conditions, int count) {
  self->rewriter = rewriter;
  self->out = out;
  self->first = out->count;
  self->count = count;
  self->z = 0;
  for (int i = 0; i < count; i++) self->conditions[i] = qv_form_on_wires(frame, conditions[i]);
}

void qv_narrower_cx(qv_narrower *self, int target, int control) {
  qv_emit_flip(self->rewriter, self->out, target, control);
  for (int i = 0; i < self->count; i++)
    self->conditions[i] ^= (self->conditions[i] >> target & 1) << control;
  self->z ^= (self->z >> target & 1) << control;
}

void qv_narrower_gather(qv_narrower *self, qv_form form, int position) {
  for (form &= ~(QV_FORM_NOT | QV_BIT(position)); form; form &= form - 1)
    qv_narrower_cx(self, position, __builtin_ctzll(form));
}

const qv_control *qv_narrower_controls(qv_narrower *self) {
  qv_control *controls = QV_NEW(self->rewriter->planner->scratch, qv_control, (size_t)self->count);
  uint64_t taken = 0;
  for (int i = 0; i < self->count; i++) {
    int position = __builtin_ctzll(self->conditions[i] & ~taken);
    qv_narrower_gather(self, self->conditions[i], position);
    taken |= QV_BIT(position);
    controls[i] = (qv_control){self->rewriter->qubits[position], self->conditions[i] >> 63};
  }
  for (int i = 0; i < self->count; i++)
    if (self->z & self->conditions[i] & ~QV_FORM_NOT) self->z ^= self->conditions[i] ^ QV_FORM_NOT;
  return controls;
}

void qv_narrower_undo(const qv_narrower *self, size_t end) {
  while (end-- > self->first) {
    qv_wire_op undo = self->out->data[end];
    undo.angle.factor *= -1;
    QV_PUSH(self->rewriter->planner->scratch, *self->out, undo);
  }
}
