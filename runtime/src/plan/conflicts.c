#include "plan/conflicts.h"

typedef uint64_t planes[QV_CONFLICT_PLANES];

/* A form's sign is no dimension. */
static uint64_t dimensions_of(uint64_t vector) { return vector & (QV_BIT(QV_MAX_DIMENSIONS) - 1); }

static void toggle_vectors(planes *matrix, const uint64_t *vectors, size_t count, size_t slot) {
  for (size_t plane = 0; plane < count; plane++)
    for (uint64_t left = dimensions_of(vectors[plane]); left; left &= left - 1)
      matrix[__builtin_ctzll(left)][plane] ^= QV_BIT(slot);
}

static void toggle(qv_conflicts *self, size_t slot) {
  const qv_frame_op *op = self->ops[slot];
  self->filled ^= QV_BIT(slot);
  if (op->read_count > QV_CONFLICT_PLANES || op->target_count > QV_CONFLICT_PLANES) {
    self->wide ^= QV_BIT(slot);
    return;
  }
  toggle_vectors(self->reads, op->forms, op->read_count, slot);
  toggle_vectors(self->flips, op->flips, op->target_count, slot);
}

void qv_conflicts_add(qv_conflicts *self, size_t slot, const qv_frame_op *op) {
  self->ops[slot] = op;
  toggle(self, slot);
}

void qv_conflicts_remove(qv_conflicts *self, size_t slot) { toggle(self, slot); }

/* The slots that have a vector whose product with one of these is odd. */
static uint64_t odd_slots(const planes *matrix, const uint64_t *vectors, size_t count) {
  uint64_t slots = 0;
  for (size_t i = 0; i < count; i++) {
    planes sums = {0};
    for (uint64_t left = dimensions_of(vectors[i]); left; left &= left - 1)
      for (size_t plane = 0; plane < QV_CONFLICT_PLANES; plane++)
        sums[plane] ^= matrix[__builtin_ctzll(left)][plane];
    for (size_t plane = 0; plane < QV_CONFLICT_PLANES; plane++) slots |= sums[plane];
  }
  return slots;
}

uint64_t qv_conflicts_with(const qv_conflicts *self, const qv_frame_op *op) {
  if (!self->filled) return 0;
  uint64_t slots = odd_slots(self->flips, op->forms, op->read_count) |
                   odd_slots(self->reads, op->flips, op->target_count);
  for (uint64_t left = self->wide; left; left &= left - 1)
    if (qv_ops_conflict(op, self->ops[__builtin_ctzll(left)])) slots |= left & -left;
  return slots;
}
