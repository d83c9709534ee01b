#include "base/arena.h"
#include "base/arena_block.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { ALIGNMENT = 16, CHUNK_BYTES = 1 << 15 };

typedef struct qv_arena_block {
  _Alignas(ALIGNMENT) struct qv_arena_block *previous;
  struct qv_arena_block *next;
} block;

static size_t checked_bytes(qv_arena *arena, size_t count, size_t size) {
  size_t bytes;
  if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 4)
    longjmp(*arena->out_of_memory, 1);
  return (bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
}

static void *enlist(qv_arena *arena, block *added) {
  if (!added) longjmp(*arena->out_of_memory, 1);
  *added = (block){.next = arena->blocks};
  if (arena->blocks) arena->blocks->previous = added;
  arena->blocks = added;
  return added + 1;
}

static void *add_block(qv_arena *arena, size_t bytes) {
  return enlist(arena, calloc(1, sizeof(block) + bytes));
}

void *qv_arena_allocate(qv_arena *arena, size_t count, size_t size) {
  size_t bytes = checked_bytes(arena, count, size);
  if (bytes > CHUNK_BYTES / 4) return add_block(arena, bytes);
  if (!arena->next || bytes > (size_t)(arena->end - arena->next)) {
    /* It is zeroed as it is used, since a small plan would else fault in pages for nothing. */
    arena->next = enlist(arena, malloc(sizeof(block) + CHUNK_BYTES));
    arena->end = arena->next + CHUNK_BYTES;
  }
  arena->next += bytes;
  return memset(arena->next - bytes, 0, bytes);
}

void *qv_arena_copy(qv_arena *arena, const void *data, size_t count, size_t size) {
  void *copy = qv_arena_allocate(arena, count, size);
  return count ? memcpy(copy, data, count * size) : copy;
}

/* An array is a block of its own, so that growing it leaves no old copy behind. */
void *qv_arena_grow(qv_arena *arena, void *data, size_t *capacity, size_t size) {
  *capacity = 2 * *capacity + 16;
  size_t bytes = checked_bytes(arena, *capacity, size);
  if (!data) return add_block(arena, bytes);
  block *moved = realloc((block *)data - 1, sizeof *moved + bytes);
  if (!moved) longjmp(*arena->out_of_memory, 1);
  *(moved->previous ? &moved->previous->next : &arena->blocks) = moved;
  if (moved->next) moved->next->previous = moved;
  return moved + 1;
}

void *qv_arena_allocate_block(qv_arena *arena, size_t count, size_t size) {
  return add_block(arena, checked_bytes(arena, count, size));
}

void qv_arena_free_block(qv_arena *arena, void *data) {
  if (!data) return;
  block *gone = (block *)data - 1;
  *(gone->previous ? &gone->previous->next : &arena->blocks) = gone->next;
  if (gone->next) gone->next->previous = gone->previous;
  free(gone);
}

void qv_arena_release(qv_arena *arena) {
  while (arena->blocks) {
    block *next = arena->blocks->next;
    free(arena->blocks);
    arena->blocks = next;
  }
  arena->next = arena->end = NULL;
}
