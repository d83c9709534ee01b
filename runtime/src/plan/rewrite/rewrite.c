/* The rewrites in their order, what they count as cost, and how they write an op. */
#include "plan/rewrite/rewriter.h"

double qv_wire_cost(const qv_wire_op *op) {
  /* A matrix has a load and a store to itself. */
  if (op->primitive == QV_PRIMITIVE_MATRIX) return 4 + 4 * (double)QV_BIT(op->target_count);
  if (op->primitive == QV_PRIMITIVE_PHASE) return op->control_count ? QV_PHASE_COST : 0;
  if (qv_wire_is_linear(op)) return 0;
  return op->control_count ? qv_controlled_cost(op->control_count) : QV_ROTATION_COST;
}

/* Two constant Y rotations of a qubit, with a CX onto it between them. */
static bool starts_fork(const qv_wire_op *ops) {
  for (int i = 0; i < 3; i++)
    if (ops[i].primitive != (i == 1 ? QV_PRIMITIVE_FLIP : QV_PRIMITIVE_ROTATE_Y) ||
        ops[i].control_count != (i == 1) || ops[i].angle.value != QV_NO_VALUE ||
        ops[i].targets[0] != ops->targets[0])
      return false;
  return qv_makes_a_fork(ops[0].angle.factor, ops[2].angle.factor);
}

double qv_wires_cost(const qv_rewriter *self, qv_wire_ops ops, size_t first) {
  bool has_forks = qv_gains_from_forks(self->planner);
  double cost = 0;
  for (size_t i = first; i < ops.count; i++) {
    cost += qv_wire_cost(&ops.data[i]);
    if (has_forks && i + 2 < ops.count && starts_fork(&ops.data[i])) i += 2;
  }
  return cost;
}

void qv_emit_flip(const qv_rewriter *self, qv_wire_ops *out, int target, int control) {
  QV_PUSH(self->planner->scratch, *out,
          (qv_wire_op){.primitive = QV_PRIMITIVE_FLIP,
                       .target_count = 1,
                       .targets = &self->qubits[target],
                       .control_count = control != QV_NO_POSITION,
                       .controls = &self->controls[QV_MAX(control, 0)],
                       .angle = qv_fixed_angle(0)});
}

void qv_emit_phase(const qv_rewriter *self, qv_wire_ops *out, int position, qv_angle angle) {
  bool is_needless = position == QV_NO_POSITION && !self->planner->plan->has_amplitudes;
  if (is_needless ||
      (angle.value == QV_NO_VALUE && fabs(sin(angle.factor / 2)) < QV_REWRITE_ROUNDING))
    return;
  QV_PUSH(self->planner->scratch, *out,
          (qv_wire_op){.primitive = QV_PRIMITIVE_PHASE,
                       .control_count = position != QV_NO_POSITION,
                       .controls = &self->controls[QV_MAX(position, 0)],
                       .angle = angle});
}

void qv_emit_rotation(const qv_rewriter *self, qv_wire_ops *out, qv_primitive primitive, int target,
                      qv_angle angle) {
  double cosine = cos(angle.factor), sine = sin(angle.factor);
  if (angle.value != QV_NO_VALUE || fabs(sine * cosine) >= QV_REWRITE_ROUNDING) {
    QV_PUSH(self->planner->scratch, *out,
            (qv_wire_op){.primitive = primitive,
                         .target_count = 1,
                         .targets = &self->qubits[target],
                         .angle = angle});
  } else if (fabs(sine) < fabs(cosine)) {
    qv_emit_phase(self, out, QV_NO_POSITION, qv_fixed_angle(cosine < 0 ? M_PI : 0));
  } else {
    /* -iY is Z after X, negated. */
    bool about_y = primitive == QV_PRIMITIVE_ROTATE_Y;
    qv_emit_flip(self, out, target, QV_NO_POSITION);
    if (about_y) qv_emit_phase(self, out, target, qv_fixed_angle(M_PI));
    qv_emit_phase(self, out, QV_NO_POSITION,
                  qv_fixed_angle((sine < 0 ? M_PI : 0) - (about_y ? M_PI : M_PI_2)));
  }
}

/* Frees the list that the new one replaces, unless that is the planner's own. */
static void replace(qv_planner *planner, qv_wire_ops *ops, qv_wire_ops by) {
  if (ops->data != by.data && ops->data != planner->wire_ops.data)
    qv_arena_free_block(planner->scratch, ops->data);
  *ops = by;
}

static qv_wire_ops fuse(const qv_rewriter *self, qv_wire_ops ops) {
  replace(self->planner, &ops, qv_fuse_singles(self, ops));
  qv_wire_ops pairs = qv_fuse_pairs(self, ops);
  if (pairs.data == ops.data) return ops;
  replace(self->planner, &ops, pairs);
  replace(self->planner, &ops, qv_fuse_singles(self, ops));
  return ops;
}

const qv_rewriter *qv_rewriter_create(qv_planner *planner) {
  qv_rewriter *self = QV_NEW(planner->scratch, qv_rewriter, 1);
  self->planner = planner;
  for (uint32_t qubit = 0; qubit < planner->program->qubit_count; qubit++) {
    int position = planner->positions[qubit];
    if (position < 0) continue;
    self->qubits[position] = self->controls[position].qubit = qubit;
    self->count++;
  }
  return self;
}

static void omit_bare_phases(qv_planner *planner) {
  qv_wire_ops *ops = &planner->wire_ops;
  size_t kept = 0;
  for (size_t i = 0; i < ops->count; i++) {
    if (qv_wire_width(&ops->data[i]))
      ops->data[kept++] = ops->data[i];
    else
      qv_omit_phase(planner, ops->data[i].angle);
  }
  ops->count = kept;
}

size_t qv_plan_rewrite(qv_planner *planner, size_t qubits) {
  if (qubits > QV_MAX_WIRES) return qubits;
  const qv_rewriter *self = qv_rewriter_create(planner);
  /* Fusing hides the changes of basis, and taking those out may widen the gates to fuse. */
  qv_wire_ops best = qv_rewrite_turns(self, planner->wire_ops);
  bool has_turned = best.data != planner->wire_ops.data;
  best = fuse(self, best);
  if (has_turned) {
    qv_wire_ops other = fuse(self, planner->wire_ops), turned = best;
    if (qv_wires_cost(self, other, 0) <= qv_wires_cost(self, turned, 0)) {
      best = other;
      other = turned;
    }
    replace(planner, &other, best);
  }
  replace(planner, &best, qv_fuse_varying(self, best));
  if (best.data != planner->wire_ops.data)
    qv_arena_free_block(planner->scratch, planner->wire_ops.data);
  planner->wire_ops = best;
  qubits = qv_drop_implied(self);
  omit_bare_phases(planner);
  return qubits;
}
