#include "heap_watch.h"

#include <errno.h>
#include <stdbool.h>

test_heap_watch test_heap;

static bool is_granted(void) {
  return __atomic_add_fetch(&test_heap.calls, 1, __ATOMIC_RELAXED) != test_heap.failing_call;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,misc-use-internal-linkage) */
void *__real_malloc(size_t size), *__wrap_malloc(size_t size);
void *__real_calloc(size_t count, size_t size), *__wrap_calloc(size_t count, size_t size);
void *__real_reallocarray(void *old, size_t count, size_t size);
void *__wrap_reallocarray(void *old, size_t count, size_t size);
int __real_posix_memalign(void **out, size_t alignment, size_t size);
int __wrap_posix_memalign(void **out, size_t alignment, size_t size);

void *__wrap_malloc(size_t size) { return is_granted() ? __real_malloc(size) : NULL; }

void *__wrap_calloc(size_t count, size_t size) {
  return is_granted() ? __real_calloc(count, size) : NULL;
}

void *__wrap_reallocarray(void *old, size_t count, size_t size) {
  return is_granted() ? __real_reallocarray(old, count, size) : NULL;
}

int __wrap_posix_memalign(void **out, size_t alignment, size_t size) {
  return is_granted() ? __real_posix_memalign(out, alignment, size) : ENOMEM;
}
/* NOLINTEND(bugprone-reserved-identifier,misc-use-internal-linkage) */
