/* Large arrays of an arena, which can be freed before the rest. */
#ifndef QV_BASE_ARENA_BLOCK_H
#define QV_BASE_ARENA_BLOCK_H

#include "base/arena.h"

/* Zeroed. QV_PUSH can grow it. */
#define QV_NEW_BLOCK(arena, type, count)                                                           \
  ((type *)qv_arena_allocate_block((arena), (count), sizeof(type)))

void *qv_arena_allocate_block(qv_arena *arena, size_t count, size_t size);
/* For such a block, the data of an array that QV_PUSH has grown, or NULL. */
void qv_arena_free_block(qv_arena *arena, void *data);

#endif
