/* Memory that is freed all at once. An arena never returns NULL: it jumps to `out_of_memory`, which
 * is safe because code that uses one owns nothing else. */
#ifndef QV_BASE_ARENA_H
#define QV_BASE_ARENA_H

#include "base/array.h"

#include <setjmp.h>

typedef struct qv_arena {
  jmp_buf *out_of_memory;
  struct qv_arena_block *blocks;
  char *next, *end;
} qv_arena;

/* Zeroed. */
#define QV_NEW(arena, type, count) ((type *)qv_arena_allocate((arena), (count), sizeof(type)))

/* Appends to a QV_ARRAY that only this arena has grown. The value must not read the array. */
#define QV_PUSH(arena, array, ...)                                                                 \
  do {                                                                                             \
    if ((array).count == (array).capacity)                                                         \
      (array).data = qv_arena_grow((arena), (array).data, &(array).capacity,                       \
                                   sizeof(__typeof__(*(array).data)));                             \
    (array).data[(array).count++] = (__VA_ARGS__);                                                 \
  } while (0)

/* A QV_ARRAY's elements, copied into an arena. */
#define QV_KEEP(arena, array)                                                                      \
  qv_arena_copy((arena), (array).data, (array).count, sizeof(__typeof__(*(array).data)))

void *qv_arena_allocate(qv_arena *arena, size_t count, size_t size);
void *qv_arena_copy(qv_arena *arena, const void *data, size_t count, size_t size);
void *qv_arena_grow(qv_arena *arena, void *data, size_t *capacity, size_t size);
void qv_arena_release(qv_arena *arena);

#endif
