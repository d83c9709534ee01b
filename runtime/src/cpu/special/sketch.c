/* Splits a group's ops into what decides their code and what is only a number to it. */
#include "cpu/special/special.h"

enum { ALL_REGISTERS = (1 << QV_MAX_REGISTERS) - 1 };

/* The registers that are not the higher of a pair. */
static unsigned lower_of_pairs(unsigned flip) {
  unsigned registers = 0;
  for (unsigned k = 0; k < QV_MAX_REGISTERS; k++) registers |= (unsigned)!(k & flip & -flip) << k;
  return registers;
}

static unsigned with_partners(unsigned registers, unsigned flip) {
  unsigned both = registers;
  for (unsigned k = 0; k < QV_MAX_REGISTERS; k++) both |= (registers >> k & 1) << (k ^ flip);
  return both;
}

/* What the first tier's kernel reads of an op. */
typedef struct reading {
  unsigned active, with_entry; /* registers */
  bool tests, ignores_offsets, ignores_selector;
} reading;

static reading reading_of(qv_op_kind kind, unsigned flip, unsigned active) {
  unsigned lower = lower_of_pairs(flip);
  switch (kind) {
  case QV_OP_PHASE:
  case QV_OP_TAP_BINS:
    return (reading){.active = ALL_REGISTERS, .with_entry = ALL_REGISTERS};
  case QV_OP_PHASE_SOME:
  case QV_OP_TAP_X_SOME:
  case QV_OP_TAP_Y_SOME:
    return (reading){.active = active, .with_entry = active, .tests = true};
  case QV_OP_ROTATE_X:
    return (reading){
        .active = lower, .with_entry = 1, .ignores_offsets = true, .ignores_selector = true};
  case QV_OP_ROTATE_Y_HALVES:
    return (reading){.active = lower, .with_entry = 1, .ignores_offsets = true};
  case QV_OP_ROTATE_Y:
  case QV_OP_TAP_PHASE:
  case QV_OP_TAP_Y:
    return (reading){.active = lower, .with_entry = lower};
  case QV_OP_MIX_REAL:
    return (reading){
        .active = active & lower, .with_entry = with_partners(active & lower, flip), .tests = true};
  case QV_OP_MIX_HALVES:
    return (reading){.active = active & lower, .with_entry = 1, .tests = true};
  case QV_OP_MIX_IMAG:
    return (reading){.active = active & lower, .with_entry = active & lower, .tests = true};
  case QV_OP_TAP_Y_HALVES:
    return (reading){.active = lower};
  case QV_OP_TAP_SOME_HALVES:
    return (reading){.active = active & lower, .tests = true};
  default:
    return (reading){.active = lower, .ignores_selector = true};
  }
}

static void add_word(qv_sketch *sketch, uint64_t value) {
  sketch->words[sketch->word_count++] = (qv_sketch_word){.value = value};
}

static void add_entries(qv_sketch *sketch, qv_sketch_op *own, const qv_op *op, reading reads,
                        int set_size) {
  const qv_sketch_word *first = sketch->words + sketch->word_count;
  for (int k = 0; k < set_size; k++) {
    if (!(reads.with_entry >> k & 1)) continue;
    uint32_t entry = reads.ignores_offsets ? 0 : op->offsets[k];
    if (!own->is_indexed && own->kind != QV_OP_TAP_BINS) entry = op->table[entry];
    while (own->entries[k] < own->entry_count && first[own->entries[k]].value != entry)
      own->entries[k]++;
    if (own->entries[k] < own->entry_count) continue;
    own->entry_count++;
    add_word(sketch, entry);
  }
}

/* One op for each bit of a register's number. The code generator joins their shuffles. */
static void add_twist(qv_sketch *sketch, const qv_op *op, int set_size) {
  for (int bit = 1; bit < set_size; bit *= 2) {
    qv_sketch_op own = {.kind = QV_OP_TWIST, .lane_flip = (uint8_t)op->offsets[bit]};
    for (int k = 0; k < set_size; k++) own.active |= (uint8_t)(k & bit ? 1 << k : 0);
    if (own.lane_flip) sketch->ops[sketch->op_count++] = own;
  }
}

static unsigned flip_of(qv_op_kind kind, const qv_op *op) {
  return kind == QV_OP_TAP_X_SOME || kind == QV_OP_TAP_Y_SOME ? op->flip
                                                              : op->code % QV_MAX_REGISTERS;
}

static void add_as(qv_sketch *sketch, const qv_op *op, qv_op_kind kind, reading reads,
                   int set_size) {
  bool across = op->code >> QV_MAX_REGISTER_BITS & 1;
  unsigned flip = flip_of(kind, op);
  qv_sketch_op *own = &sketch->ops[sketch->op_count++];
  *own = (qv_sketch_op){.kind = (uint8_t)kind,
                        .flip = (uint8_t)flip,
                        .lane_flip = across ? op->lane_flip : 0,
                        .active = (uint8_t)(reads.active & (QV_BIT(set_size) - 1)),
                        .meeting = op->meeting,
                        .is_tested = reads.tests && (op->test_mask || op->test_value),
                        .is_indexed = !reads.ignores_selector && op->mask};
  if (own->is_tested) {
    add_word(sketch, op->test_mask);
    add_word(sketch, op->test_value);
  }
  if (own->is_indexed) {
    add_word(sketch, op->shift);
    add_word(sketch, op->mask);
    sketch->words[sketch->word_count++] = (qv_sketch_word){true, (uintptr_t)op->table};
  }
  if (qv_is_tap(kind)) add_word(sketch, op->bin);
  add_entries(sketch, own, op, reads, set_size);
}

/* A mix, and a rotation in the other registers or else in the sets that fail its one test. */
static void add_mix_or_rotation(qv_sketch *sketch, const qv_op *op, unsigned flip, int set_size) {
  add_as(sketch, op, QV_OP_MIX_HALVES, reading_of(QV_OP_MIX_HALVES, flip, op->active), set_size);
  qv_op other = *op;
  other.offsets[0] = op->offsets[1];
  other.test_value ^= op->test_mask;
  unsigned active = op->test_mask ? ALL_REGISTERS : ~op->active;
  add_as(sketch, &other, QV_OP_ROTATE_Y_HALVES, reading_of(QV_OP_MIX_HALVES, flip, active),
         set_size);
}

static void add_op(qv_sketch *sketch, const qv_op *op, int set_size) {
  qv_op_kind kind = (qv_op_kind)(op->code >> (QV_MAX_REGISTER_BITS + 1));
  if (kind == QV_OP_TWIST)
    add_twist(sketch, op, set_size);
  else if (kind == QV_OP_MIX_OR_ROTATE)
    add_mix_or_rotation(sketch, op, flip_of(kind, op), set_size);
  else if (kind != QV_OP_RESCALE)
    add_as(sketch, op, kind, reading_of(kind, flip_of(kind, op), op->active), set_size);
}

void qv_sketch_group(const qv_group *group, int set_size, bool is_backward, qv_sketch *sketch) {
  sketch->is_backward = is_backward;
  sketch->creates = group->creates && !is_backward;
  sketch->op_count = sketch->word_count = 0;
  for (int k = 1; k < set_size; k++) add_word(sketch, group->registers[k]);
  for (const qv_op *op = group->ops; op->code != QV_OP_CODE(QV_OP_END, 0, 0); op++)
    add_op(sketch, op, set_size);
}
