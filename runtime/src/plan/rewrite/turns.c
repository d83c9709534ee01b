/* From wire ops to turns, and back. */
#include "plan/rewrite/turns.h"

#include "plan/rewrite/wires.h"

static bool is_power_of_two(double x) { return fabs(frexp(x, &(int){0})) == 0.5; }

/* Takes constant factors out of the value, so that x / 4 and -0.25 * x are seen to be related. It
 * stops before the product would round in another way. */
static qv_angle simplest(const qv_planner *planner, qv_angle angle) {
  while (angle.value != QV_NO_VALUE) {
    const qv_node *node = &planner->values.data[angle.value];
    if (node->kind != QV_NODE_OPERATION) break;
    qv_scaled a = qv_scaled_of_value(planner, node->a), b = qv_scaled_of_value(planner, node->b);
    qv_scaled fixed = a.value == QV_NO_VALUE ? a : b, rest = a.value == QV_NO_VALUE ? b : a;
    bool has_constant = fixed.value == QV_NO_VALUE;
    double factor = 0;
    if (node->op == QV_OPERATOR_NEG) {
      rest = a;
      factor = -1;
    } else if (node->op == QV_OPERATOR_ADD && has_constant) {
      factor = fixed.factor == 0;
    } else if (node->op == QV_OPERATOR_MUL && has_constant) {
      factor = is_power_of_two(angle.factor) ? fixed.factor : 0;
    } else if (node->op == QV_OPERATOR_DIV && b.value == QV_NO_VALUE) {
      factor = is_power_of_two(b.factor) ? 1 / b.factor : 0;
    }
    /* The bounds leave room for the sum of the turns that merge. */
    double size = fabs(angle.factor * factor);
    if (rest.value == QV_NO_VALUE || !(size > 0x1p-100 && size < 0x1p100)) break;
    angle = (qv_angle){rest.value, angle.factor * factor};
  }
  return angle;
}

static int8_t eighths_of(qv_angle angle) {
  if (angle.value != QV_NO_VALUE || !(fabs(angle.factor) < 16)) return -1;
  double nearest = nearbyint(angle.factor / M_PI_4);
  return (int8_t)(fabs(angle.factor - nearest * M_PI_4) < QV_REWRITE_ROUNDING ? (int)nearest & 7
                                                                              : -1);
}

static qv_pauli_turn other_turn(const qv_rewriter *self, const qv_wire_frame *f,
                                const qv_wire_op *op) {
  bool reads_targets =
      op->primitive == QV_PRIMITIVE_ROTATE_Y || op->primitive == QV_PRIMITIVE_MATRIX;
  uint64_t *masks = QV_NEW(self->planner->scratch, uint64_t, op->target_count + qv_wire_width(op));
  qv_pauli_turn turn = {.kind = QV_TURN_OTHER, .eighths = -1, .masks = masks};
  for (uint32_t i = 0; i < op->target_count; i++)
    masks[turn.flip_count++] = f->flips[qv_wire_position(self, op, i)];
  for (uint32_t i = reads_targets ? 0 : op->target_count; i < qv_wire_width(op); i++)
    masks[turn.flip_count + turn.form_count++] = f->values[qv_wire_position(self, op, i)];
  return turn;
}

static qv_pauli_turn plain_turn(const qv_rewriter *self, const qv_wire_frame *f,
                                const qv_wire_op *op) {
  int position = qv_wire_position(self, op, 0);
  bool is_phase = op->primitive == QV_PRIMITIVE_PHASE;
  qv_form form = op->primitive == QV_PRIMITIVE_ROTATE_X ? 0 : f->values[position];
  double factor = !is_phase ? 1 : op->controls[0].negated ? -0.5 : 0.5;
  qv_angle angle = qv_scaled_times(op->angle, form & QV_FORM_NOT ? -factor : factor);
  return (qv_pauli_turn){.x = is_phase ? 0 : f->flips[position],
                         .z = form & ~QV_FORM_NOT,
                         .angle = simplest(self->planner, angle),
                         .eighths = eighths_of(angle)};
}

qv_pauli_turns qv_turns_of_wires(const qv_rewriter *self, qv_wire_ops ops) {
  qv_pauli_turns turns = {0};
  qv_wire_frame f = qv_first_frame(self);
  uint64_t entangled = qv_is_prepared(self->planner) ? UINT64_MAX : 0;
  for (const qv_wire_op *op = ops.data; op != ops.data + ops.count; op++) {
    bool is_single = qv_wire_width(op) == 1 && op->primitive != QV_PRIMITIVE_MATRIX;
    for (uint32_t i = 0; !is_single && i < qv_wire_width(op); i++)
      entangled |= QV_BIT(qv_wire_position(self, op, i));
    if (qv_wire_is_linear(op)) {
      qv_frame_follow(self, &f, op);
      continue;
    }
    qv_pauli_turn turn = is_single ? plain_turn(self, &f, op) : other_turn(self, &f, op);
    turn.is_leading = !(entangled >> qv_wire_position(self, op, 0) & 1);
    QV_PUSH(self->planner->scratch, turns, turn);
  }
  return turns;
}

/* A half turn about X is a flip, which may then imply its target. */
static void emit_controlled(const qv_rewriter *self, qv_wire_ops *out, qv_wire_op op) {
  int8_t eighths = eighths_of(op.angle);
  if (op.primitive == QV_PRIMITIVE_ROTATE_X && eighths % 4 == 2) {
    qv_wire_op phase = op;
    phase.primitive = QV_PRIMITIVE_PHASE;
    phase.target_count = 0;
    phase.angle = qv_fixed_angle(eighths == 2 ? -M_PI_2 : M_PI_2);
    QV_PUSH(self->planner->scratch, *out, phase);
    op.primitive = QV_PRIMITIVE_FLIP;
  }
  QV_PUSH(self->planner->scratch, *out, op);
}

/* CX narrow the word to one qubit, and are undone after its rotation. */
static void emit_turn(const qv_rewriter *self, const qv_wire_frame *f, const qv_pauli_turn *turn,
                      qv_wire_ops *out) {
  qv_narrower n;
  qv_narrower_start(&n, self, out, f, turn->masks, turn->form_count);
  n.z = qv_form_on_wires(f, turn->z);
  uint64_t x = 0;
  for (int i = 0; i < f->count; i++) x |= (uint64_t)qv_parity(turn->x & f->values[i]) << i;

  int target = __builtin_ctzll(x ? x : n.z);
  for (uint64_t rest = x & (x - 1); rest; rest &= rest - 1)
    qv_narrower_cx(&n, __builtin_ctzll(rest), target);
  const qv_control *controls = qv_narrower_controls(&n);
  /* X with a sign from other qubits is no primitive, but S makes it a Y. */
  if (n.z & ~QV_FORM_NOT && !(n.z >> target & 1)) {
    qv_emit_phase(self, out, target, qv_fixed_angle(M_PI_2));
    n.z |= QV_BIT(target);
  }
  qv_narrower_gather(&n, n.z, target);
  size_t end = out->count;

  qv_angle angle = qv_scaled_times(turn->angle, n.z & QV_FORM_NOT ? -1 : 1);
  qv_primitive primitive = n.z & ~QV_FORM_NOT ? QV_PRIMITIVE_ROTATE_Y : QV_PRIMITIVE_ROTATE_X;
  if (!x) {
    qv_emit_phase(self, out, target, qv_scaled_times(angle, 2));
    qv_emit_phase(self, out, QV_NO_POSITION, qv_scaled_times(angle, -1));
  } else if (!turn->form_count) {
    qv_emit_rotation(self, out, primitive, target, angle);
  } else {
    emit_controlled(self, out,
                    (qv_wire_op){.primitive = primitive,
                                 .target_count = 1,
                                 .targets = &self->qubits[target],
                                 .control_count = turn->form_count,
                                 .controls = controls,
                                 .angle = angle});
  }
  qv_narrower_undo(&n, end);
}

/* A multiple of pi/2 gives the word itself, or nothing: that needs no S, and no CX for its X. */
static void emit_whole_word(const qv_rewriter *self, const qv_wire_frame *f,
                            const qv_pauli_turn *turn, qv_wire_ops *out) {
  double phase = -turn->eighths * M_PI_4;
  if (turn->eighths % 4) {
    phase += qv_parity(turn->x & turn->z) ? M_PI_2 : 0;
    qv_pauli_turn signs = {.z = turn->z, .angle = qv_fixed_angle(M_PI_2)};
    if (turn->z) emit_turn(self, f, &signs, out);
    phase += turn->z ? M_PI_2 : 0;
    for (int i = 0; i < f->count; i++)
      if (qv_parity(turn->x & f->values[i])) qv_emit_flip(self, out, i, QV_NO_POSITION);
  }
  qv_emit_phase(self, out, QV_NO_POSITION, qv_fixed_angle(phase));
}

qv_wire_ops qv_wires_of_turns(const qv_rewriter *self, qv_wire_ops ops,
                              const qv_pauli_turn *turns) {
  qv_wire_ops out = {0};
  qv_wire_frame f = qv_first_frame(self);
  for (const qv_wire_op *op = ops.data; op != ops.data + ops.count; op++) {
    const qv_pauli_turn *turn = qv_wire_is_linear(op) ? NULL : turns++;
    if (!turn) qv_frame_follow(self, &f, op);
    if (!turn || !turn->is_changed) {
      QV_PUSH(self->planner->scratch, out, *op);
      continue;
    }
    /* What a phase has beside its turn. */
    if (op->primitive == QV_PRIMITIVE_PHASE)
      qv_emit_phase(self, &out, QV_NO_POSITION, qv_scaled_times(op->angle, 0.5));
    if (turn->kind == QV_TURN_GONE) continue;
    if (turn->eighths % 2 == 0)
      emit_whole_word(self, &f, turn, &out);
    else
      emit_turn(self, &f, turn, &out);
  }
  return out;
}
