/* A flip's target must be local, so this undoes the two ways in which lowering makes flips that
 * move nothing: a SWAP becomes a relabelling, and phases between two equal CX read a parity. */
#include "pieces/guide.h"

#include <math.h>

static bool is_cx(const qv_wire_op *op) {
  return op->primitive == QV_PRIMITIVE_FLIP && op->control_count == 1 && !op->controls[0].negated;
}

static bool is_cx_on(const qv_wire_op *op, uint32_t control, uint32_t target) {
  return is_cx(op) && op->controls[0].qubit == control && op->targets[0] == target;
}

static bool reads(const qv_wire_op *op, uint32_t qubit) {
  for (uint32_t i = 0; i < op->control_count; i++)
    if (op->controls[i].qubit == qubit) return true;
  return false;
}

/* `positions` is where each qubit lies at this point of the circuit. */
static qv_leg_op translate(const int *positions, const qv_wire_op *wire) {
  qv_leg_op op = {
      .primitive = wire->primitive, .target_count = wire->target_count, .angle = wire->angle};
  if (wire->primitive == QV_PRIMITIVE_MATRIX) op.entries = wire->entries;
  for (uint32_t i = 0; i < wire->target_count; i++)
    op.targets[i] = (uint8_t)positions[wire->targets[i]];
  for (uint32_t i = 0; i < wire->control_count; i++) {
    op.controls |= QV_BIT(positions[wire->controls[i].qubit]);
    if (!wire->controls[i].negated) op.ones |= QV_BIT(positions[wire->controls[i].qubit]);
  }
  return op;
}

/* For the CX at `last`: takes the pattern that it ends, and returns how many ops that has. */
static size_t take_pattern(qv_guide *self, int *positions, size_t last) {
  const qv_wire_op *ops = self->planner.wire_ops.data;
  uint32_t control = ops[last].controls[0].qubit, target = ops[last].targets[0];
  int a = positions[control], b = positions[target];
  /* NOLINTNEXTLINE(readability-suspicious-call-argument): the middle one goes the other way. */
  if (last >= 2 && is_cx_on(&ops[last - 1], target, control) &&
      is_cx_on(&ops[last - 2], control, target)) {
    positions[control] = b;
    positions[target] = a;
    return 3;
  }
  size_t first = last;
  while (first > 0 && ops[first - 1].primitive == QV_PRIMITIVE_PHASE &&
         !reads(&ops[first - 1], control))
    first--;
  if (first == 0 || !is_cx_on(&ops[first - 1], control, target)) return 0;
  for (size_t i = last; i-- > first;) {
    qv_leg_op op = translate(positions, &ops[i]);
    if (op.controls & QV_BIT(b)) {
      op.pair = QV_BIT(a) | QV_BIT(b);
      op.is_odd = op.ones & QV_BIT(b);
      op.controls &= ~QV_BIT(b);
      op.ones &= ~QV_BIT(b);
    }
    QV_PUSH(self->planner.scratch, self->ops, op);
  }
  return last - first + 2;
}

static void add_phase(qv_guide *self, qv_scaled angle) {
  QV_PUSH(self->planner.scratch, self->ops,
          (qv_leg_op){.primitive = QV_PRIMITIVE_PHASE, .angle = angle});
}

int qv_guide_ops(qv_guide *self) {
  qv_planner *planner = &self->planner;
  const qv_program *program = planner->program;
  int *positions =
      qv_arena_copy(planner->scratch, planner->positions, program->qubit_count, sizeof *positions);
  uint32_t widest = 1;
  /* Backwards, so that it is the final positions that are the planner's. */
  for (size_t end = planner->wire_ops.count; end > 0;) {
    const qv_wire_op *wire = &planner->wire_ops.data[end - 1];
    size_t taken = is_cx(wire) ? take_pattern(self, positions, end - 1) : 0;
    if (!taken) QV_PUSH(planner->scratch, self->ops, translate(positions, wire));
    widest = QV_MAX(widest, wire->target_count);
    end -= QV_MAX(taken, 1);
  }
  for (size_t i = 0; i < self->ops.count / 2; i++) {
    qv_leg_op op = self->ops.data[i];
    self->ops.data[i] = self->ops.data[self->ops.count - 1 - i];
    self->ops.data[self->ops.count - 1 - i] = op;
  }
  for (uint32_t i = 0; i < program->preparation.qubit_count; i++) {
    int position = positions[program->preparation.qubits[i]];
    self->prepared |= QV_BIT(position);
    self->journey->prepared_bits[position] = QV_BIT(i);
  }
  const qv_global_phase *phase = &planner->plan->phase;
  if (planner->plan->has_amplitudes)
    add_phase(self, (qv_scaled){QV_NO_VALUE, atan2(phase->imag, phase->real)});
  for (size_t i = 0; i < planner->omitted_angles.count; i++)
    add_phase(self, planner->omitted_angles.data[i]);
  return (int)widest;
}
