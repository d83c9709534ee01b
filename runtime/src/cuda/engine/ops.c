/* From a group's actions to the ops on a thread's registers, each in its cheapest variant. */
#include "cuda/engine/builder.h"

enum { BITS = QV_GPU_REGISTER_BITS };

/* Of a slot that is counted from its pass's first. */
static uint32_t slot_byte(const qv_op_writer *self, uint32_t slot) {
  const qv_builder *builder = self->builder;
  if (builder->binds_in_place) slot += self->cells->first_slot;
  return slot << ((uint32_t)builder->amplitude_bits + builder->job.shape.row_bits);
}

static uint32_t constant_flag(const qv_op_writer *self, const qv_action *action) {
  const qv_action *first = qv_pass_of(self->builder, self->draft)->actions;
  return self->cells->is_constant[action - first] ? QV_GPU_CONSTANT : 0;
}

/* Of one of an action's slots, by the plan's number. */
static uint32_t own_byte(const qv_op_writer *self, const qv_action *action, uint32_t slot) {
  const struct qv_pass_cells *cells = self->cells;
  if (!constant_flag(self, action)) return slot_byte(self, cells->slots[slot]);
  return self->builder->job.shape.tally_offset - cells->constant_bytes +
         (cells->constant_slots[slot] << self->builder->amplitude_bits);
}

void qv_add_op(qv_op_writer *self, int code, uint32_t slots, uint32_t a, uint32_t b) {
  QV_PUSH(self->builder->scratch, self->ops, (qv_gpu_op){(uint32_t)code, slots, a, b});
}

qv_gpu_condition qv_condition_of(const qv_draft *draft, qv_form form) {
  qv_gpu_condition condition = {.form = qv_place_form(draft, form)};
  uint32_t bits = qv_register_form(draft, form);
  for (uint32_t k = 0; k < QV_GPU_REGISTERS; k++) condition.registers |= qv_parity(bits & k) << k;
  return condition;
}

qv_gpu_op qv_list_conditions(qv_builder *builder, const qv_draft *draft, const qv_action *action,
                             bool has_sign) {
  qv_gpu_condition list[QV_MAX_DIMENSIONS + 1];
  uint32_t count = 0;
  if (has_sign) list[count++] = qv_condition_of(draft, action->forms[action->condition_count]);
  for (uint32_t i = 0; i < action->condition_count; i++)
    list[count++] = qv_condition_of(draft, action->forms[i]);
  return (qv_gpu_op){.a = count, .b = qv_image_add(builder, list, count, sizeof *list)};
}

static void add_general(qv_op_writer *self, int code, uint32_t byte, const qv_action *action) {
  qv_gpu_op list = qv_list_conditions(self->builder, self->draft, action,
                                      action->primitive == QV_PRIMITIVE_ROTATE_Y);
  qv_add_op(self, code, byte, list.a, list.b);
}

/* Whether the conditions are at most one bit of a register's number, and one form of the place. */
static bool has_plain_conditions(const qv_draft *draft, const qv_action *action, int *out_control,
                                 uint32_t *out_test) {
  *out_control = -1;
  *out_test = QV_GPU_ONE;
  for (uint32_t i = 0; i < action->condition_count; i++) {
    uint32_t bits = qv_register_form(draft, action->forms[i]);
    uint32_t test = qv_place_form(draft, action->forms[i]);
    if (!bits && *out_test == QV_GPU_ONE)
      *out_test = test;
    else if (__builtin_popcount(bits) == 1 && !test && *out_control < 0)
      *out_control = __builtin_ctz(bits);
    else
      return false;
  }
  return true;
}

static uint64_t entry_of(const qv_action *action, uint64_t index) {
  uint64_t entry = 0;
  for (uint32_t i = 0; i < action->condition_count; i++)
    entry |= (uint64_t)qv_parity(action->forms[i] & index) << i;
  return entry;
}

/* Threads whose first amplitudes have the same entry are a class. */
typedef struct classes {
  int bits;
  uint32_t shift, forms[QV_GPU_PLACE_BITS + 1];
  uint64_t entries[QV_GPU_PLACE_BITS]; /* what each bit of a class's number adds */
} classes;

static classes find_classes(const qv_draft *draft, const qv_action *action) {
  classes found = {.shift = QV_GPU_BY_FORMS};
  qv_span span = {0};
  uint32_t varying = 0;
  for (int i = 0; i < QV_GPU_PLACE_BITS; i++) {
    uint64_t entry = entry_of(action, draft->directions[i]);
    if (qv_span_add(&span, entry)) found.entries[found.bits++] = entry;
    uint64_t number = qv_span_coordinates(&span, entry);
    for (int bit = 0; bit < span.rank; bit++)
      found.forms[bit] |= (uint32_t)(number >> bit & 1) << i;
    varying |= (uint32_t)(entry != 0) << i;
  }
  /* A field of the place saves the kernel a load, and is worth some classes that repeat. */
  int low = varying ? __builtin_ctz(varying) : 0;
  int width = varying ? 32 - __builtin_clz(varying) - low : 0;
  if (width > QV_MAX(found.bits + 1, QV_WARP_BITS)) return found;
  found.bits = width;
  found.shift = (uint32_t)low;
  for (int i = 0; i < width; i++) found.entries[i] = entry_of(action, draft->directions[low + i]);
  return found;
}

static void add_table(qv_op_writer *self, const qv_action *action, bool sets) {
  qv_builder *builder = self->builder;
  const qv_draft *draft = self->draft;
  classes found = find_classes(draft, action);
  uint64_t entries[QV_GPU_REGISTERS];
  for (uint64_t k = 0; k < QV_GPU_REGISTERS; k++)
    entries[k] = entry_of(action, draft->origin ^ qv_combine(draft->registers, k));

  size_t forms = found.shift == QV_GPU_BY_FORMS ? (size_t)found.bits : 0;
  uint32_t offset = qv_image_add(builder, found.forms, forms, sizeof *found.forms);
  uint32_t table =
      qv_image_add(builder, NULL, (size_t)QV_GPU_REGISTERS << found.bits, sizeof(uint16_t));
  uint16_t *bytes = (uint16_t *)(builder->engine->image.data + table);
  for (uint64_t number = 0; number < QV_BIT(found.bits); number++) {
    uint64_t first = qv_combine(found.entries, number);
    for (size_t k = 0; k < QV_GPU_REGISTERS; k++)
      bytes[((k / 8 << found.bits) + number) * 8 + k % 8] =
          (uint16_t)own_byte(self, action, action->table[first ^ entries[k]]);
  }
  qv_add_op(self, sets ? QV_DO_TABLE_SET : QV_DO_TABLE,
            found.shift << 16 | constant_flag(self, action), offset, (uint32_t)found.bits);
}

/* Changes the registers' basis until the flip is one of its vectors, and returns which. */
static int isolate_flip(qv_op_writer *self, const qv_action *action) {
  qv_draft *draft = self->draft;
  qv_span span = {0};
  qv_span_extend(&span, draft->registers, BITS, BITS);
  uint64_t bits = qv_span_coordinates(&span, action->flips[0]);
  int target =
      __builtin_ctzll(bits & qv_register_form(draft, action->forms[action->condition_count]));
  for (bits ^= QV_BIT(target); bits; bits &= bits - 1) {
    int other = __builtin_ctzll(bits);
    qv_add_op(self, QV_DO_CX + BITS * target + other, 0, 0, 0);
    draft->registers[target] ^= draft->registers[other];
  }
  return target;
}

static void add_y(qv_op_writer *self, const qv_action *action, int target, uint32_t byte) {
  qv_form form = action->forms[action->condition_count];
  qv_gpu_condition sign = qv_condition_of(self->draft, form);
  bool is_plain = qv_register_form(self->draft, form) == 1U << target;
  int control;
  uint32_t test;
  if (action->condition_count == 0)
    qv_add_op(self, (is_plain ? QV_DO_Y : QV_DO_Y_SIGNED) + target, byte, sign.form,
              sign.registers);
  else if (is_plain && has_plain_conditions(self->draft, action, &control, &test))
    qv_add_op(self, QV_DO_CY + BITS * (control < 0 ? target : control) + target, byte, sign.form,
              test);
  else
    add_general(self, QV_DO_Y_SOME + target, byte, action);
}

static void add_fork(qv_op_writer *self, const qv_action *action, int target, uint32_t byte) {
  qv_gpu_condition holds = qv_condition_of(self->draft, action->forms[0]);
  qv_gpu_condition sign = qv_condition_of(self->draft, action->forms[1]);
  uint32_t choices = 0;
  for (uint32_t k = 0; k < QV_GPU_REGISTERS; k++)
    choices |= (k >> target & 1 ? holds : sign).registers & 1U << k;
  qv_add_op(self, QV_DO_FORK + target, byte | choices << 16, sign.form, holds.form);
}

static void add_phase(qv_op_writer *self, const qv_action *action, uint32_t byte) {
  int control;
  uint32_t test;
  if (has_plain_conditions(self->draft, action, &control, &test) && control >= 0)
    qv_add_op(self, QV_DO_PHASE + control, byte, 0, test);
  else
    add_general(self, QV_DO_PHASE_SOME, byte, action);
}

void qv_add_action(qv_op_writer *self, const qv_action *action) {
  if (action->table) {
    add_table(self, action, self->ops.count == 0 && self->draft->flags & QV_GROUP_CREATES);
    return;
  }
  if (action->primitive == QV_PRIMITIVE_FLIP) {
    add_general(self, QV_DO_FLIP_SOME + isolate_flip(self, action), 0, action);
    return;
  }
  uint32_t byte = own_byte(self, action, action->slot) | constant_flag(self, action);
  if (action->primitive == QV_PRIMITIVE_PHASE)
    add_phase(self, action, byte);
  else if (action->forks)
    add_fork(self, action, isolate_flip(self, action), byte);
  else if (action->primitive == QV_PRIMITIVE_ROTATE_Y)
    add_y(self, action, isolate_flip(self, action), byte);
  else if (action->condition_count)
    add_general(self, QV_DO_X_SOME + isolate_flip(self, action), byte, action);
  else
    qv_add_op(self, QV_DO_X + isolate_flip(self, action), byte, 0, 0);
}

void qv_write_ops(qv_builder *builder, qv_draft *draft, qv_gpu_step *step) {
  qv_op_writer self = {
      .builder = builder, .draft = draft, .cells = &builder->cells.passes[draft->pass]};
  for (size_t i = draft->first; i < draft->end; i++) {
    if (self.cells->extras[i] != QV_GPU_NONE)
      qv_add_op(&self, QV_DO_RESCALE, slot_byte(&self, self.cells->extras[i]), 0, 0);
    qv_add_action(&self, &qv_pass_of(builder, draft)->actions[i]);
  }
  step->list = qv_add_fused_ops(builder, self.ops.data, self.ops.count, &step->group.quick_list);
}

static uint32_t add_constant_matrix(qv_builder *builder, const qv_action *action) {
  size_t count = (size_t)2 << 2 * action->target_count;
  uint32_t offset = qv_image_add(builder, NULL, count, sizeof(double));
  double *parts = (double *)(builder->engine->image.data + offset);
  for (size_t i = 0; i < count; i++) parts[i] = builder->plan->values[action->entries[i]].constant;
  return offset;
}

void qv_write_matrix(qv_builder *builder, const qv_draft *draft, qv_gpu_step *step) {
  const qv_action *action = &qv_pass_of(builder, draft)->actions[draft->first];
  qv_gpu_op conditions = qv_list_conditions(builder, draft, action, false);
  step->count = conditions.a;
  step->list = conditions.b;

  qv_linear diagonal = {0};
  for (uint32_t i = 0; i < action->target_count; i++) {
    qv_form form = action->forms[action->condition_count + i];
    uint64_t entry = QV_BIT(i) | QV_BIT(i + action->target_count);
    for (int bit = 0; bit < QV_MAX_DIMENSIONS; bit++)
      diagonal.of_bit[bit] ^= form >> bit & 1 ? entry : 0;
    diagonal.constant ^= form & QV_FORM_NOT ? entry : 0;
  }
  step->in = qv_image_add_map(builder, draft, &diagonal);

  uint32_t flips[1 << QV_MATRIX_MAX_TARGETS];
  step->matrix.size = 1U << action->target_count;
  for (uint32_t d = 0; d < step->matrix.size; d++)
    flips[d] = (uint32_t)qv_linear_step(&builder->tile_bytes, qv_combine(action->flips, d));
  step->matrix.flips = qv_image_add(builder, flips, step->matrix.size, sizeof *flips);
  step->matrix.entries = builder->cells.passes[draft->pass].extras[draft->first];
  if (step->matrix.entries == QV_GPU_NONE)
    step->matrix.entries = add_constant_matrix(builder, action);
  else
    step->flags |= QV_MATRIX_VARIES;
}
