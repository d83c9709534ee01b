/* The struct as it lies, the gradient's inputs, and then every name with its NUL. */
#include "ranks/sent_shape.h"

#include "base/heap.h"

#include <stdlib.h>
#include <string.h>

typedef struct packer {
  qv_packed packed;
  size_t capacity;
} packer;

static void add(packer *p, const void *bytes, size_t size) {
  if (!size) return;
  p->packed.bytes = qv_heap_reserve(p->packed.bytes, &p->capacity, p->packed.size + size, 1);
  memcpy((char *)p->packed.bytes + p->packed.size, bytes, size);
  p->packed.size += size;
}

static void add_labels(packer *p, char *const *labels, size_t count) {
  for (size_t i = 0; labels && i < count; i++) add(p, labels[i], strlen(labels[i]) + 1);
}

qv_packed qv_pack_shape(const qv_result_shape *shape) {
  packer p = {0};
  add(&p, shape, sizeof *shape);
  add(&p, shape->gradient_inputs, shape->gradient_count * sizeof *shape->gradient_inputs);
  for (size_t i = 0; i < shape->input_count; i++)
    add(&p, shape->inputs[i].name, strlen(shape->inputs[i].name) + 1);
  add_labels(&p, shape->bit_names, shape->bit_count);
  add_labels(&p, shape->outcomes, shape->outcome_count);
  add_labels(&p, shape->observables, shape->columns);
  return p.packed;
}

static char *take_name(char **at) {
  char *name = *at;
  *at += strlen(name) + 1;
  return name;
}

/* The leader's pointer says only whether there is a list. */
static void take_labels(char *const **labels, size_t count, char ***room, char **at) {
  if (!*labels) return;
  *labels = *room;
  for (size_t i = 0; i < count; i++) *(*room)++ = take_name(at);
}

qv_sent_shape qv_unpack_shape(qv_packed packed) {
  qv_sent_shape sent = {.shape = *(const qv_result_shape *)packed.bytes, .bytes = packed.bytes};
  qv_result_shape *shape = &sent.shape;
  uint32_t *gradient_inputs = (uint32_t *)((qv_result_shape *)packed.bytes + 1);
  shape->gradient_inputs = gradient_inputs;
  char *at = (char *)(gradient_inputs + shape->gradient_count);
  shape->inputs = sent.inputs = qv_heap_zeroed(shape->input_count + 1, sizeof *sent.inputs);
  for (size_t i = 0; i < shape->input_count; i++) sent.inputs[i].name = take_name(&at);
  size_t count =
      shape->bit_count + shape->outcome_count + (shape->observables ? shape->columns : 0);
  char **room = sent.labels = (char **)qv_heap_zeroed(count + 1, sizeof *sent.labels);
  take_labels(&shape->bit_names, shape->bit_count, &room, &at);
  take_labels(&shape->outcomes, shape->outcome_count, &room, &at);
  take_labels(&shape->observables, shape->columns, &room, &at);
  return sent;
}

void qv_sent_shape_destroy(qv_sent_shape *sent) {
  free(sent->bytes);
  free(sent->inputs);
  free((void *)sent->labels);
  *sent = (qv_sent_shape){0};
}
