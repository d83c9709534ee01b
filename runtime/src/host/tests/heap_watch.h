/* Counts the library's allocations, and fails one. The linker sends its calls through here. */
#ifndef QV_HOST_TESTS_HEAP_WATCH_H
#define QV_HOST_TESTS_HEAP_WATCH_H

#include <stddef.h>

typedef struct test_heap_watch {
  size_t calls;
  size_t failing_call; /* counted from 1, or 0 for none */
} test_heap_watch;

extern test_heap_watch test_heap;

#endif
