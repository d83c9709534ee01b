/* A backward group's ops and a backward matrix's steps: the forward ones, with taps among them. */
#include "cuda/engine/adjoint.h"

#include <stdlib.h>

enum { BITS = QV_GPU_REGISTER_BITS };

static uint32_t line_bytes(const qv_builder *builder) {
  const qv_gpu_shape *shape = &builder->job.shape;
  return 1U << (shape->team_bits + shape->row_bits + (uint32_t)builder->amplitude_bits - 1);
}

static uint32_t lines_in_use(const qv_builder *builder) {
  return (uint32_t)(builder->adjoint->taps.count - builder->adjoint->flushed);
}

static void add_tap(qv_builder *builder, const qv_draft *draft, uint32_t value, double factor) {
  int warp_bits = QV_MAX(qv_pass_of(builder, draft)->tile_bits - BITS - QV_WARP_BITS, 0);
  QV_PUSH(builder->scratch, builder->adjoint->taps, (qv_tap){value, 1U << warp_bits, factor});
}

static void flush(qv_op_writer *self) {
  struct qv_adjoint_builder *adjoint = self->builder->adjoint;
  uint32_t count = lines_in_use(self->builder);
  if (count) qv_add_op(self, QV_DO_FLUSH, 0, (uint32_t)adjoint->flushed, count);
  adjoint->flushed += count;
}

static void make_room(qv_op_writer *self) {
  if (lines_in_use(self->builder) == QV_GPU_TALLY_TAPS) flush(self);
}

typedef struct tapped_sign {
  qv_gpu_sign sign;
  uint32_t value;
  size_t order;
} tapped_sign;

typedef QV_ARRAY(tapped_sign) tapped_signs;

static int compare_signs(const void *left, const void *right) {
  const tapped_sign *a = left, *b = right;
  if (a->value != b->value) return a->value < b->value ? -1 : 1;
  return (a->order > b->order) - (a->order < b->order);
}

static void add_sign(const qv_op_writer *self, tapped_signs *signs, qv_form form, qv_scaled by) {
  qv_gpu_sign sign = {.form = qv_place_form(self->draft, form),
                      .register_form = (uint16_t)qv_register_form(self->draft, form),
                      .weight = by.factor};
  tapped_sign one = {sign, by.value, signs->count};
  QV_PUSH(self->builder->scratch, *signs, one);
}

/* Takes as many of the signs as the tally has lines for, and returns how many. Those of one value
 * share a tap. */
static size_t add_signs_op(qv_op_writer *self, const tapped_sign *signs, size_t most) {
  qv_builder *builder = self->builder;
  make_room(self);
  uint32_t byte = lines_in_use(builder) * line_bytes(builder), count = 0;
  qv_gpu_sign *list = QV_NEW(builder->scratch, qv_gpu_sign, most);
  for (; count < most && lines_in_use(builder) < QV_GPU_TALLY_TAPS; count++) {
    list[count] = signs[count].sign;
    if (count + 1 < most && signs[count + 1].value == signs[count].value) continue;
    list[count].flags = QV_SIGN_ENDS_TAP;
    add_tap(builder, self->draft, signs[count].value, 1);
  }
  list[count - 1].flags |= QV_SIGN_ENDS_LIST;
  qv_add_op(self, QV_DO_TAP_SIGNS, byte << 16, qv_image_add(builder, list, count, sizeof *list), 0);
  return count;
}

/* A phase on one form holds in (1 - sign) / 2. The 1 gives Re <lambda|i psi>, which is 0 unless a
 * seed is of amplitudes: all others are Hermitian in psi. */
static void tap_phase(qv_op_writer *self, const qv_undo *undo, tapped_signs *signs) {
  qv_builder *builder = self->builder;
  qv_scaled angle = undo->angle;
  if (undo->condition_count == 1) {
    add_sign(self, signs, undo->forms[0], angle);
    if (builder->plan->has_amplitudes) add_sign(self, signs, QV_FORM_NOT, angle);
    return;
  }
  make_room(self);
  qv_action action = {.condition_count = undo->condition_count, .forms = undo->forms};
  qv_gpu_op list = qv_list_conditions(builder, self->draft, &action, false);
  qv_add_op(self, QV_DO_TAP_SOME, lines_in_use(builder) * line_bytes(builder) << 16, list.a,
            list.b);
  add_tap(builder, self->draft, angle.value, -2 * angle.factor);
}

/* For all the phases from action `first` up to the next other gate. */
static void tap_phases(qv_op_writer *self, const qv_undone *undone, size_t first) {
  tapped_signs signs = {0};
  for (size_t i = first; i < self->draft->end && !undone[i].undos->target_count; i++)
    for (const qv_undo *undo = undone[i].undos; undo < undone[i].undos + undone[i].count; undo++)
      if (undo->taps) tap_phase(self, undo, &signs);
  if (signs.count) qsort(signs.data, signs.count, sizeof *signs.data, compare_signs);
  for (size_t i = 0; i < signs.count;) i += add_signs_op(self, signs.data + i, signs.count - i);
}

static void add_tapped_rotation(qv_op_writer *self, const qv_action *action, const qv_undo *undo) {
  qv_builder *builder = self->builder;
  make_room(self);
  qv_add_action(self, action);
  uint32_t half = lines_in_use(builder) * line_bytes(builder) | QV_UNDO_TAPS |
                  (undo->only_taps ? QV_UNDO_ONLY_TAPS : 0U);
  self->ops.data[self->ops.count - 1].slots |= half << 16;
  add_tap(builder, self->draft, undo->angle.value, -2 * undo->angle.factor);
}

void qv_write_undo_ops(qv_builder *builder, qv_draft *draft, qv_gpu_step *step) {
  qv_op_writer self = {
      .builder = builder, .draft = draft, .cells = &builder->cells.passes[draft->pass]};
  const qv_undone *undone = qv_backward_of(builder, draft->pass)->undone;
  const qv_pass *pass = qv_pass_of(builder, draft);
  size_t taps_before = builder->adjoint->taps.count;
  for (size_t i = draft->first; i < draft->end; i++) {
    const qv_action *action = &pass->actions[i];
    if (!action->target_count && (i == draft->first || action[-1].target_count))
      tap_phases(&self, undone, i);
    if (action->target_count && undone[i].undos->taps)
      add_tapped_rotation(&self, action, undone[i].undos);
    else if (undone[i].applies)
      qv_add_action(&self, action);
  }
  flush(&self);
  if (builder->adjoint->taps.count > taps_before) step->flags |= QV_GROUP_TAPS;
  /* Two ends follow, as the kernel fetches an op ahead. */
  for (int i = 0; i < 2; i++) qv_add_op(&self, QV_DO_END, 0, 0, 0);
  step->kind = QV_GPU_STEP_UNDO;
  step->list = qv_image_add(builder, self.ops.data, self.ops.count, sizeof *self.ops.data);
}

static void add_matrix_taps(qv_builder *builder, const qv_draft *draft, const qv_undo *undo,
                            qv_gpu_step step) {
  uint32_t size = step.matrix.size, first = (uint32_t)builder->adjoint->taps.count;
  QV_ARRAY(qv_gpu_entry) entries = {0};
  for (size_t i = 0; i < (size_t)size * size; i++) {
    const uint32_t *values = &undo->tapped[2 * i];
    if (values[0] == QV_NO_VALUE && values[1] == QV_NO_VALUE) continue;
    uint64_t flip = qv_combine(undo->flips, i / size ^ i % size);
    QV_PUSH(
        builder->scratch, entries,
        (qv_gpu_entry){(uint32_t)qv_linear_step(&builder->tile_bytes, flip), (uint32_t)(i / size)});
    for (int part = 0; part < 2; part++) add_tap(builder, draft, values[part], 2);
  }
  builder->adjoint->flushed = builder->adjoint->taps.count;
  step.kind = QV_GPU_STEP_TAP_MATRIX;
  step.taps.entries = qv_image_add(builder, entries.data, entries.count, sizeof *entries.data);
  step.taps.entry_count = (uint32_t)entries.count;
  step.taps.size = size;
  step.taps.first = first;
  qv_image_add_step(builder, draft, step);
}

void qv_write_undo_matrix(qv_builder *builder, const qv_draft *draft, qv_gpu_step step) {
  const qv_undo *undo = qv_backward_of(builder, draft->pass)->undone[draft->first].undos;
  qv_image_add_step(builder, draft, step);
  if (undo->tapped) add_matrix_taps(builder, draft, undo, step);
  /* The second tile follows the first, whose size is a power of two. */
  builder->tile_bytes.constant ^= builder->job.adjoint.tile_bytes;
  qv_image_add_step(builder, draft, step);
  builder->tile_bytes.constant ^= builder->job.adjoint.tile_bytes;
}
