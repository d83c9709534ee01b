#include "support/arena.h"

#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

enum { BLOCK_BYTES = 64 * 1024 };

struct qv_qasm_arena_block {
  qv_qasm_arena_block *previous;
  size_t capacity;
  alignas(max_align_t) char bytes[];
};

static qv_qasm_arena_block *take_block(qv_qasm_arena *arena, size_t size) {
  qv_qasm_arena_block *block = arena->spare;
  if (block && block->capacity >= size) {
    arena->spare = NULL;
    return block;
  }
  size_t capacity = size > BLOCK_BYTES ? size : BLOCK_BYTES;
  block = malloc(sizeof *block + capacity);
  if (block) block->capacity = capacity;
  return block;
}

void *qv_qasm_arena_allocate(qv_qasm_arena *arena, size_t size) {
  size = (size + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
  if (!arena->block || size > arena->block->capacity - arena->used) {
    qv_qasm_arena_block *block = take_block(arena, size);
    if (!block) return NULL;
    block->previous = arena->block;
    arena->block = block;
    arena->used = 0;
  }
  void *memory = arena->block->bytes + arena->used;
  arena->used += size;
  return memset(memory, 0, size);
}

void qv_qasm_arena_restore(qv_qasm_arena *arena, qv_qasm_arena_mark mark) {
  while (arena->block != mark.block) {
    free(arena->spare);
    arena->spare = arena->block;
    arena->block = arena->block->previous;
  }
  arena->used = mark.used;
}

void qv_qasm_arena_destroy(qv_qasm_arena *arena) {
  qv_qasm_arena_restore(arena, (qv_qasm_arena_mark){0});
  free(arena->spare);
  arena->spare = NULL;
}
