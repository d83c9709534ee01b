/* Operands, instructions and branches as PTX's text. A line has one instruction or one label. */
#include "cuda/engine/ptx/writer.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void qv_ptx_append(qv_ptx_writer *w, qv_ptx_text *text, const char *data, size_t count) {
  while (text->capacity - text->count <= count)
    text->data = qv_arena_grow(w->arena, text->data, &text->capacity, 1);
  memcpy(text->data + text->count, data, count);
  text->count += count;
  text->data[text->count] = '\0';
}

static void put(qv_ptx_writer *w, const char *string) {
  qv_ptx_append(w, w->text, string, strlen(string));
}

qv_ptx qv_ptx_format(qv_ptx_writer *w, const char *format, ...) {
  char buffer[256];
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(buffer, sizeof buffer, format, arguments);
  va_end(arguments);
  return qv_arena_copy(w->arena, buffer, strlen(buffer) + 1, 1);
}

qv_ptx qv_ptx_number(qv_ptx_writer *w, uint64_t number) {
  return qv_ptx_format(w, "%" PRIu64, number);
}

qv_ptx qv_ptx_real(qv_ptx_writer *w, qv_ptx_type type, double number) {
  union {
    float single;
    uint32_t bits;
  } narrow = {(float)number};
  uint64_t bits;
  memcpy(&bits, &number, sizeof bits);
  return type == QV_PTX_F32 ? qv_ptx_format(w, "0f%08" PRIX32, narrow.bits)
                            : qv_ptx_format(w, "0d%016" PRIX64, bits);
}

qv_ptx qv_ptx_at(qv_ptx_writer *w, qv_ptx base, uint64_t offset) {
  return qv_ptx_format(w, "[%s+%" PRIu64 "]", base, offset);
}

qv_ptx qv_ptx_register(qv_ptx_writer *w, qv_ptx_type type) {
  return qv_ptx_format(w, "%%%c%u", "prlfd"[type], w->registers[type]++);
}

void qv_ptx_line(qv_ptx_writer *w, qv_ptx guard, const char *opcode, const qv_ptx *operands) {
  if (guard) put(w, qv_ptx_format(w, "@%s ", guard));
  size_t length = strcspn(opcode, "$");
  qv_ptx_append(w, w->text, opcode, length);
  if (opcode[length]) put(w, w->real == QV_PTX_F32 ? "f32" : "f64");
  for (size_t i = 0; operands[i]; i++) {
    put(w, i ? ", " : " ");
    put(w, operands[i]);
  }
  put(w, ";\n");
}

qv_ptx qv_ptx_define(qv_ptx_writer *w, qv_ptx_type type, const char *opcode,
                     const qv_ptx *operands) {
  qv_ptx all[8] = {qv_ptx_register(w, type)};
  for (size_t i = 0; operands[i]; i++) all[i + 1] = operands[i];
  qv_ptx_line(w, NULL, opcode, all);
  return all[0];
}

qv_ptx qv_ptx_new_label(qv_ptx_writer *w) { return qv_ptx_format(w, "L%u", w->labels++); }

void qv_ptx_label(qv_ptx_writer *w, qv_ptx label) {
  if (label) put(w, qv_ptx_format(w, "%s:\n", label));
}

qv_ptx qv_ptx_if(qv_ptx_writer *w, qv_ptx test) {
  if (!test) return NULL;
  qv_ptx end = qv_ptx_new_label(w);
  qv_ptx_line(w, qv_ptx_format(w, "!%s", test), "bra", (qv_ptx[]){end, NULL});
  return end;
}

qv_ptx qv_ptx_begin_rare(qv_ptx_writer *w, qv_ptx test) {
  qv_ptx start = qv_ptx_new_label(w);
  qv_ptx_line(w, test, "bra", (qv_ptx[]){start, NULL});
  w->text = &w->rare;
  qv_ptx_label(w, start);
  return qv_ptx_new_label(w);
}

void qv_ptx_end_rare(qv_ptx_writer *w, qv_ptx label) {
  QV_DO(w, "bra", label);
  w->text = &w->body;
  qv_ptx_label(w, label);
}

qv_ptx qv_ptx_both(qv_ptx_writer *w, qv_ptx a, qv_ptx b) {
  if (!a || !b) return a ? a : b;
  return QV_TEST(w, "and.pred", a, b);
}

static qv_ptx on_pair(qv_ptx_writer *w, const char *opcode, qv_ptx_type type) {
  return qv_ptx_format(w, "%s.v2.%s", opcode, type == QV_PTX_F32 ? "f32" : "f64");
}

qv_ptx_complex qv_ptx_load(qv_ptx_writer *w, const char *opcode, qv_ptx_type type, qv_ptx address) {
  qv_ptx re = qv_ptx_register(w, type), im = qv_ptx_register(w, type);
  QV_DO(w, on_pair(w, opcode, type), qv_ptx_format(w, "{%s, %s}", re, im), address);
  return (qv_ptx_complex){re, im};
}

void qv_ptx_store(qv_ptx_writer *w, const char *opcode, qv_ptx_type type, qv_ptx address,
                  qv_ptx_complex value) {
  QV_DO(w, on_pair(w, opcode, type), address, qv_ptx_format(w, "{%s, %s}", value.re, value.im));
}
