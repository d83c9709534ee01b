/* Chooses each leg's local qubits with the search that chooses a pass's tiles. */
#include "pieces/guide.h"

qv_leg *qv_guide_add_leg(qv_guide *self, uint64_t local) {
  QV_PUSH(&self->journey->outline.arena, self->journey->legs, (qv_leg){.local = local});
  return qv_guide_last_leg(self);
}

/* In the frame where every flip and every form is one qubit, but for a pair's. */
static qv_frame_op frame_op(qv_arena *scratch, const qv_leg_op *op) {
  uint64_t *flips = QV_NEW(scratch, uint64_t,
                           2 * (size_t)op->target_count + (size_t)qv_count_bits(op->controls) + 1);
  uint64_t *forms = flips + op->target_count;
  qv_frame_op framed = {.primitive = op->primitive,
                        .target_count = op->target_count,
                        .flips = flips,
                        .forms = forms,
                        .all_flips = qv_targets_of(op),
                        .all_reads = op->controls | op->pair};
  for (uint32_t i = 0; i < op->target_count; i++) flips[i] = QV_BIT(op->targets[i]);
  if (op->primitive == QV_PRIMITIVE_ROTATE_Y || op->primitive == QV_PRIMITIVE_MATRIX)
    framed.all_reads |= framed.all_flips;
  for (uint64_t left = framed.all_reads & ~op->pair; left; left &= left - 1)
    forms[framed.read_count++] = left & -left;
  if (op->pair) forms[framed.read_count++] = op->pair;
  return framed;
}

static void add_part(qv_guide *self, qv_part part, const qv_frame_op *framed) {
  qv_journey *journey = self->journey;
  uint64_t needed = 0;
  for (size_t i = 0; i < part.op_count; i++) needed |= part.ops[i]->all_flips;
  qv_leg *leg = qv_guide_last_leg(self);
  if (qv_count_bits(leg->local | needed) > journey->piece_bits) leg = qv_guide_add_leg(self, 0);
  leg->local |= needed;
  for (size_t i = 0; i < part.op_count; i++)
    QV_PUSH(self->planner.scratch, leg->ops, self->ops.data[part.ops[i] - framed]);
}

void qv_guide_legs(qv_guide *self) {
  enum { WINDOW = 512, STARTS_IF_LONG = 4 };
  qv_arena *scratch = self->planner.scratch;
  size_t count = self->ops.count;
  qv_frame_op *framed = QV_NEW(scratch, qv_frame_op, count + 1);
  const qv_frame_op **list = QV_NEW(scratch, const qv_frame_op *, count + 1);
  for (size_t i = 0; i < count; i++) {
    framed[i] = frame_op(scratch, &self->ops.data[i]);
    list[i] = &framed[i];
  }
  uint64_t units[QV_MAX_DIMENSIONS];
  for (int i = 0; i < QV_MAX_DIMENSIONS; i++) units[i] = QV_BIT(i);
  size_t starts = count < QV_SHORT_CIRCUIT ? QV_MAX_DIMENSIONS : STARTS_IF_LONG;
  qv_parts parts = {0};
  qv_partition(qv_partitioner_create(&self->planner, WINDOW, starts),
               (qv_part){{self->journey->qubits, units}, list, count}, (qv_basis){0},
               self->journey->piece_bits, &parts);
  qv_guide_add_leg(self, 0);
  for (size_t i = 0; i < parts.count; i++) add_part(self, parts.data[i], framed);
}
