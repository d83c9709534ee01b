/* Sketches as bytes. */
#include "cpu/special/sketch.h"

const qv_format qv_cpu_plan_format = {QV_CPU_PLAN_MAGIC, "plan for CPU kernels", 3};

enum { SECTION_SKETCHES = 2 };

size_t qv_begin_sketches(qv_sink *sink, qv_sketch_target target, size_t count,
                         size_t *out_section) {
  size_t frame = qv_begin_frame(sink, &qv_cpu_plan_format);
  *out_section = qv_begin_section(sink, SECTION_SKETCHES);
  /* Object files keep code under these bytes, and another release may mean other code by them. */
  qv_put_text(sink, qv_version());
  qv_put_number(sink, target.vector_bytes == 64);
  qv_put_number(sink, target.real_bytes == 8);
  qv_put_number(sink, count);
  return frame;
}

qv_sketch_target qv_take_sketch_target(qv_byte_source *source, size_t *out_count) {
  qv_sketch_target target;
  qv_open_section(source, SECTION_SKETCHES);
  (void)qv_take_text(source);
  target.vector_bytes = qv_take_flag(source) ? 64 : 32;
  target.real_bytes = qv_take_flag(source) ? 8 : 4;
  *out_count = qv_take_count(source);
  return target;
}

void qv_put_sketch(qv_sink *sink, const qv_sketch *sketch) {
  qv_put_number(sink, sketch->is_backward);
  qv_put_number(sink, sketch->creates);
  qv_put_number(sink, sketch->fetches);
  qv_put_number(sink, sketch->op_count);
  for (const qv_sketch_op *op = sketch->ops; op < sketch->ops + sketch->op_count; op++) {
    const uint8_t fields[] = {op->kind,    op->flip,      op->lane_flip,  op->active,
                              op->meeting, op->is_tested, op->is_indexed, op->entry_count};
    for (size_t i = 0; i < sizeof fields; i++) qv_put_number(sink, fields[i]);
    if (op->entry_count > 1) qv_put_bytes(sink, op->entries, sizeof op->entries);
  }
  for (const qv_sketch_word *w = sketch->words; w < sketch->words + sketch->word_count; w++) {
    qv_put_number(sink, w->varies);
    if (!w->varies) qv_put_number(sink, w->value);
  }
}

static uint8_t take_below(qv_byte_source *source, int end, const char *what) {
  return (uint8_t)qv_take_kind(source, (uint32_t)end, what);
}

static qv_sketch_op take_op(qv_byte_source *source, qv_sketch_target target, bool is_backward) {
  qv_sketch_op op = {0};
  op.kind = take_below(source, is_backward ? QV_OP_TAP_BINS + 1 : QV_OP_SAVE, "an op of kind");
  op.flip = take_below(source, qv_sketch_set_size(target, is_backward), "the flip");
  op.lane_flip = take_below(source, target.vector_bytes / target.real_bytes, "the lanes' flip");
  op.active = take_below(source, 1 << QV_MAX_REGISTERS, "the active registers");
  op.meeting = take_below(source, QV_MAX_MEETINGS, "the meeting");
  op.is_tested = qv_take_flag(source);
  op.is_indexed = qv_take_flag(source);
  op.entry_count = take_below(source, QV_MAX_REGISTERS + 1, "a count of entries of");
  for (size_t k = 0; op.entry_count > 1 && k < QV_MAX_REGISTERS; k++)
    op.entries[k] = take_below(source, op.entry_count, "the entry");
  return op;
}

void qv_take_sketch(qv_byte_source *source, qv_sketch_target target, qv_sketch *sketch) {
  sketch->is_backward = qv_take_flag(source);
  sketch->creates = qv_take_flag(source);
  sketch->fetches = qv_take_flag(source);
  sketch->op_count = qv_take_kind(source, QV_MAX_SKETCH_OPS + 1, "a count of ops of");
  sketch->word_count = (size_t)qv_sketch_set_size(target, sketch->is_backward) - 1;
  for (qv_sketch_op *op = sketch->ops; op < sketch->ops + sketch->op_count; op++) {
    *op = take_op(source, target, sketch->is_backward);
    sketch->word_count += qv_sketch_op_words(op);
  }
  for (qv_sketch_word *w = sketch->words; w < sketch->words + sketch->word_count; w++) {
    w->varies = qv_take_flag(source);
    w->value = w->varies ? 0 : qv_take_number(source);
  }
}
