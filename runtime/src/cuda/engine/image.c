/* Appends to the image, and turns linear functions of an index into those of a thread's place. */
#include "cuda/engine/builder.h"

#include <string.h>

uint32_t qv_image_add(qv_builder *builder, const void *data, size_t count, size_t size) {
  enum { ALIGNMENT = 16 };
  qv_engine *engine = builder->engine;
  size_t offset = engine->image.count, bytes = count * size;
  size_t padded = (bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
  if (padded > UINT32_MAX - offset || !QV_RESERVE(engine->image, padded))
    longjmp(*builder->scratch->out_of_memory, 1);
  memset(engine->image.data + offset, 0, padded);
  if (data && bytes) memcpy(engine->image.data + offset, data, bytes);
  engine->image.count += padded;
  return (uint32_t)offset;
}

enum { MAX_NIBBLES = 8 };

static void fill_nibbles(const uint64_t *images, uint32_t nibbles, uint64_t constant,
                         uint64_t *out) {
  for (size_t nibble = 0; nibble < nibbles; nibble++, out += 16) {
    out[0] = nibble ? 0 : constant;
    for (unsigned i = 1; i < 16; i++)
      out[i] = out[i & (i - 1)] ^ images[4 * nibble + (size_t)__builtin_ctz(i)];
  }
}

uint32_t qv_image_add_nibbles(qv_builder *builder, const uint64_t *images, uint32_t nibbles,
                              uint64_t constant) {
  uint64_t tables[16 * MAX_NIBBLES];
  fill_nibbles(images, nibbles, constant, tables);
  return qv_image_add(builder, tables, (size_t)16 * nibbles, sizeof *tables);
}

static void tabulate(const qv_builder *builder, const qv_draft *draft, const qv_linear *function,
                     uint64_t *out) {
  uint64_t images[4 * MAX_NIBBLES] = {0};
  for (int i = 0; i < QV_GPU_PLACE_BITS; i++)
    images[i] = qv_linear_step(function, draft->directions[i]);
  fill_nibbles(images, builder->job.shape.nibbles,
               function->constant ^ qv_linear_step(function, draft->origin), out);
}

uint32_t qv_image_add_map(qv_builder *builder, const qv_draft *draft, const qv_linear *function) {
  uint64_t map[QV_GPU_REGISTER_BITS + 16 * MAX_NIBBLES];
  for (int i = 0; i < QV_GPU_REGISTER_BITS; i++)
    map[i] = qv_linear_step(function, draft->registers[i]);
  tabulate(builder, draft, function, map + QV_GPU_REGISTER_BITS);
  return qv_image_add(builder, map, QV_GPU_REGISTER_BITS + 16 * builder->job.shape.nibbles,
                      sizeof *map);
}

void qv_image_add_step(qv_builder *builder, const qv_draft *draft, qv_gpu_step step) {
  uint64_t wide[16 * MAX_NIBBLES];
  uint32_t tables[16 * MAX_NIBBLES];
  size_t entries = (size_t)16 * builder->job.shape.nibbles;
  tabulate(builder, draft, &builder->tile_bytes, wide);
  for (size_t i = 0; i < entries; i++) tables[i] = (uint32_t)wide[i];
  for (int i = 0; i < QV_GPU_REGISTER_BITS; i++)
    step.last[i] = (uint32_t)qv_linear_step(&builder->tile_bytes, draft->registers[i]);
  if (step.kind != QV_GPU_STEP_GROUP && step.kind != QV_GPU_STEP_UNDO)
    memcpy(step.first, step.last, sizeof step.first);

  uint32_t offset = qv_image_add(builder, &step, 1, sizeof step);
  qv_image_add(builder, tables, entries, sizeof *tables);
  if (builder->last_step)
    memcpy(builder->engine->image.data + builder->last_step + offsetof(qv_gpu_step, next), &offset,
           sizeof offset);
  else
    builder->job.first_step = offset;
  builder->last_step = offset;
}

qv_linear qv_linear_on(const uint64_t *basis, const uint64_t *images, int count, int shift) {
  qv_span span = {0};
  qv_span_extend(&span, basis, count, count);
  qv_linear function = {0};
  for (int i = 0; i < QV_MAX_DIMENSIONS; i++) {
    uint64_t coordinates = qv_span_coordinates(&span, QV_BIT(i));
    function.of_bit[i] = (images ? qv_combine(images, coordinates) : coordinates) << shift;
  }
  return function;
}

qv_span qv_sorted_span(const qv_pass *pass, int rank) {
  qv_span span = {0};
  qv_span_extend(&span, pass->basis, rank, rank);
  qv_span_sort(&span);
  return span;
}

void qv_sort_by_image(uint64_t *vectors, int count, const qv_linear *function) {
  /* Elimination from the top: each round moves the greatest image to the end. */
  for (; count > 1; count--) {
    int top = 0;
    for (int i = 1; i < count; i++)
      if (qv_linear_step(function, vectors[i]) >= qv_linear_step(function, vectors[top])) top = i;
    uint64_t pivot = vectors[top], image = qv_linear_step(function, pivot);
    memmove(vectors + top, vectors + top + 1, (size_t)(count - 1 - top) * sizeof *vectors);
    vectors[count - 1] = pivot;
    for (int i = 0; i < count - 1; i++) {
      uint64_t own = qv_linear_step(function, vectors[i]);
      if ((own ^ image) < own) vectors[i] ^= pivot;
    }
  }
}

static uint32_t parities(qv_form form, const uint64_t *vectors, int count) {
  uint32_t bits = 0;
  for (int i = 0; i < count; i++) bits |= qv_parity(form & vectors[i]) << i;
  return bits;
}

uint32_t qv_place_form(const qv_draft *draft, qv_form form) {
  return parities(form, draft->directions, QV_GPU_PLACE_BITS) |
         (qv_parity(form & (draft->origin | QV_FORM_NOT)) ? QV_GPU_ONE : 0);
}

uint32_t qv_register_form(const qv_draft *draft, qv_form form) {
  return parities(form, draft->registers, QV_GPU_REGISTER_BITS);
}
