/* Small allocations. The tool cannot go on without one, so a failure ends it with status 1. */
#ifndef QV_QRUN_BASE_HEAP_H
#define QV_QRUN_BASE_HEAP_H

#include <stddef.h>

/* `count` zeroed elements. Never NULL; the caller frees it. */
void *qv_heap_zeroed(size_t count, size_t size) __attribute__((returns_nonnull));

/* Returns `array`, moved if need be, with room for `count` elements. */
void *qv_heap_reserve(void *array, size_t *capacity, size_t count, size_t size)
    __attribute__((returns_nonnull));

/* A copy of `length` bytes with a NUL after them. The caller frees it. */
char *qv_heap_text(const char *text, size_t length) __attribute__((returns_nonnull));

#endif
