#include "base/heap.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *require(void *memory) {
  if (memory) return memory;
  (void)fputs("qrun: error: out of memory\n", stderr);
  exit(1);
}

void *qv_heap_zeroed(size_t count, size_t size) { return require(calloc(count ? count : 1, size)); }

void *qv_heap_reserve(void *array, size_t *capacity, size_t count, size_t size) {
  if (array && count <= *capacity) return array;
  *capacity = count + count / 2 + 8;
  return require(reallocarray(array, *capacity, size));
}

char *qv_heap_text(const char *text, size_t length) {
  char *copy = qv_heap_zeroed(length + 1, 1);
  if (length) memcpy(copy, text, length);
  return copy;
}
