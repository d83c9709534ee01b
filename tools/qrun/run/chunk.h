/* Consecutive rows in memory, and computing them. A rank needs nothing else of a run's rows. */
#ifndef QV_QRUN_RUN_CHUNK_H
#define QV_QRUN_RUN_CHUNK_H

#include "output/result.h"
#include "qvmap/executable.h"

typedef enum qv_chunk_part {
  QV_CHUNK_INPUTS,
  QV_CHUNK_STATES,
  QV_CHUNK_VALUES,
  QV_CHUNK_DERIVATIVES,
  QV_CHUNK_PARTS
} qv_chunk_part;

/* It holds no pointer, so it travels between ranks as it is. */
typedef struct qv_row_layout {
  size_t parameters; /* the first of a row's inputs, which the program reads */
  size_t inputs;
  size_t state_width; /* in doubles; 0 without an initial state */
  bool has_many_states;
  bool has_observables; /* each column is a result of its own */
  size_t columns, value_size, gradient_count;
  uint64_t seed;
} qv_row_layout;

/* Doubles, since they may pass 2^64: what a row takes of one part and of all, and what the one
 * state of all rows takes. */
double qv_row_layout_part_bytes(const qv_row_layout *layout, qv_chunk_part part);
double qv_row_layout_row_bytes(const qv_row_layout *layout);
double qv_row_layout_fixed_bytes(const qv_row_layout *layout);

/* Rows as the result's file shows them. */
typedef struct qv_chunk_text {
  struct qv_chunk_text *next;
  size_t size;
  char bytes[];
} qv_chunk_text;

/* Its bytes are not set. Destroying takes a whole list, or NULL. */
qv_chunk_text *qv_chunk_text_create(size_t size);
void qv_chunk_text_destroy(qv_chunk_text *text);

typedef struct qv_chunk {
  const qv_row_layout *layout;
  uint64_t first;
  size_t rows;
  void *parts[QV_CHUNK_PARTS];
  bool is_restored;      /* its results come from a checkpoint */
  double error_estimate; /* of compression, in these rows or earlier ones */
  qv_chunk_text *text;   /* of all its rows, if a rank has printed them */
} qv_chunk;

/* 0 for a state that all rows share. */
static inline size_t qv_chunk_bytes(const qv_chunk *chunk, qv_chunk_part part) {
  return chunk->rows * (size_t)qv_row_layout_part_bytes(chunk->layout, part);
}

static inline qv_result_chunk qv_chunk_result(const qv_chunk *chunk) {
  return (qv_result_chunk){chunk->first, chunk->rows, chunk->parts[QV_CHUNK_INPUTS],
                           chunk->parts[QV_CHUNK_VALUES], chunk->parts[QV_CHUNK_DERIVATIVES]};
}

/* Memory for some rows. Zero is a destroyed one. */
typedef struct qv_chunk_room {
  const qv_row_layout *layout;
  qv_context *context;
  void *parts[QV_CHUNK_PARTS];
  bool is_pinned[QV_CHUNK_PARTS];
  qv_slice *slices; /* so one thread at a time computes in a room */
} qv_chunk_room;

/* With a context, it pins the memory if it can. Destroy the room after a failure too. */
QV_MUST_USE qv_status qv_chunk_room_create(qv_chunk_room *room, const qv_row_layout *layout,
                                           size_t rows, qv_context *pinning_context);
void qv_chunk_room_destroy(qv_chunk_room *room);

/* The run's rows from `first` on, placed at the room's row `place`. */
qv_chunk qv_chunk_at(const qv_chunk_room *room, size_t place, uint64_t first, size_t rows);

QV_MUST_USE qv_status qv_chunk_compute(qv_chunk *chunk, const qv_chunk_room *room,
                                       qv_executable *executable);

#endif
