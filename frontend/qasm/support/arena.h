/* Memory that is handed out in order and taken back all at once. */
#ifndef QV_QASM_ARENA_H
#define QV_QASM_ARENA_H

#include <stddef.h>

typedef struct qv_qasm_arena_block qv_qasm_arena_block;

/* All zero is an empty arena. */
typedef struct qv_qasm_arena {
  qv_qasm_arena_block *block;
  size_t used;
  /* The last block given back, so that a loop across a block's end does not call malloc each time.
   */
  qv_qasm_arena_block *spare;
} qv_qasm_arena;

typedef struct qv_qasm_arena_mark {
  qv_qasm_arena_block *block;
  size_t used;
} qv_qasm_arena_mark;

/* Zeroed and aligned for any type; NULL without memory. */
void *qv_qasm_arena_allocate(qv_qasm_arena *arena, size_t size);

static inline qv_qasm_arena_mark qv_qasm_arena_save(const qv_qasm_arena *arena) {
  return (qv_qasm_arena_mark){arena->block, arena->used};
}

/* Takes back all that was allocated since `mark`. */
void qv_qasm_arena_restore(qv_qasm_arena *arena, qv_qasm_arena_mark mark);
void qv_qasm_arena_destroy(qv_qasm_arena *arena);

#endif
