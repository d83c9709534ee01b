/* Growing arrays. Like MLIR beneath it, the compiler ends the process when memory runs out. */
#ifndef QV_PASSES_SUPPORT_ARRAY_H
#define QV_PASSES_SUPPORT_ARRAY_H

#include <stddef.h>
#include <stdlib.h>

/* Zero is empty; free(array.items) ends it. */
#define QV_ARRAY(type)                                                                             \
  struct {                                                                                         \
    type *items; /* NOLINT(bugprone-macro-parentheses): a type takes none */                       \
    size_t count, capacity;                                                                        \
  }

#define QV_PUSH(array, ...)                                                                        \
  do {                                                                                             \
    (array).items =                                                                                \
        qv_grow_array((array).items, &(array).capacity, (array).count, sizeof *(array).items);     \
    (array).items[(array).count] = __VA_ARGS__;                                                    \
    (array).count++;                                                                               \
  } while (0)

#define QV_COUNT_OF(array) (sizeof(array) / sizeof *(array))

/* Returns `items`, moved if need be, with room for the element at `index`. */
__attribute__((returns_nonnull)) void *qv_grow_array(void *items, size_t *capacity, size_t index,
                                                     size_t item_size);

/* Zeroed memory for free(). */
__attribute__((returns_nonnull)) void *qv_allocate(size_t count, size_t item_size);

#endif
