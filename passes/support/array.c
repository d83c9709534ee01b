#include "support/array.h"

#include <stdio.h>

static void *require_memory(void *memory) {
  if (memory) return memory;
  (void)fputs("error: the compiler ran out of memory\n", stderr);
  abort();
}

void *qv_grow_array(void *items, size_t *capacity, size_t index, size_t item_size) {
  if (index < *capacity) return items;
  *capacity = (2 * index) + 8;
  return require_memory(reallocarray(items, *capacity, item_size));
}

void *qv_allocate(size_t count, size_t item_size) {
  return require_memory(calloc(count ? count : 1, item_size));
}
