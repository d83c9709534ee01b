/* Growable arrays on the heap. Those in an arena grow through base/arena.h. */
#ifndef QV_BASE_ARRAY_H
#define QV_BASE_ARRAY_H

#include <stdbool.h>
#include <stddef.h>

#define QV_ARRAY(type)                                                                             \
  struct {                                                                                         \
    type *data; /* NOLINT(bugprone-macro-parentheses) */                                           \
    size_t count, capacity;                                                                        \
  }

#define QV_LENGTH(array) (sizeof(array) / sizeof *(array))
#define QV_MIN(a, b) ((a) < (b) ? (a) : (b))
#define QV_MAX(a, b) ((a) > (b) ? (a) : (b))

/* Makes room for `extra` more elements; false, with the array unchanged, if there is none. */
#define QV_RESERVE(array, extra)                                                                   \
  qv_array_reserve((void *)&(array).data, &(array).capacity, (array).count, (extra),               \
                   sizeof *(array).data)

/* Sets the count, and leaves `data` not NULL; false, with the array unchanged, without memory. */
#define QV_RESIZE(array, size)                                                                     \
  qv_array_resize((void *)&(array).data, &(array).capacity, &(array).count, (size),                \
                  sizeof *(array).data)

bool qv_array_reserve(void *data_pointer, size_t *capacity, size_t count, size_t extra,
                      size_t element_size);

static inline bool qv_array_resize(void *data_pointer, size_t *capacity, size_t *count, size_t size,
                                   size_t element_size) {
  if (size >= *capacity &&
      !qv_array_reserve(data_pointer, capacity, 0, QV_MAX(size, 1), element_size))
    return false;
  *count = size;
  return true;
}

#endif
