/* Runs a tensor plan on a table, a chunk of rows at a time. The host computes the leaves and adds
 * up the results, and a contractor does what lies between. */
#ifndef QV_TENSOR_RUNNER_H
#define QV_TENSOR_RUNNER_H

#include "cpu/pool.h"
#include "executable.h"
#include "tensor/keeper.h"
#include "tensor/plan.h"

typedef QV_ARRAY(double) qv_reals;

typedef struct qv_tensor_runner {
  qv_executable *executable;
  qv_tensor_plan *plan;
  qv_contractor_options options; /* of `contractor` */
  qv_contractor *contractor;
  qv_contraction_cost
      costs[2]; /* of all contractions, on the CPU and on a GPU, or 0 until needed */
  bool lacks_gpu, has_run;
  uint64_t expected_rows;
  const qv_communicator *communicator; /* NULL unless ranks share the tasks */
  qv_pool *own_pool;                   /* where the context has no CPU back end */
  const qv_slice_keeper *keeper;
  size_t chunk_rows;
  uint64_t host_bytes; /* of a chunk */

  double *constants;
  size_t *answer_offsets; /* of each contraction and of their end, in doubles a row */
  size_t *rank_lengths;
  QV_ARRAY(qv_contraction_task) tasks;
  QV_ARRAY(qv_table) tables; /* the chunk's, in the host's memory */
  qv_reals fetched, span;    /* from a GPU */
  qv_reals values, entries, matrices;
  qv_reals own_sums, all_sums, answers, columns, packed;
} qv_tensor_runner;

/* The rows that are being worked on. */
typedef struct qv_tensor_chunk {
  qv_tensor_runner *runner;
  const qv_run *run;
  size_t first_row, rows;
  size_t stride; /* the rows of the run's longest chunk, by which `answers` is laid out */
  /* The tasks of the present round; the last round ends at UINT64_MAX. With several rounds, the
   * count is that of all. */
  uint64_t first_task, end_task, task_count;
} qv_tensor_chunk;

/* Row r of a contraction's answer. One that does not vary has only the first. */
static inline double *qv_answer_at(const qv_tensor_chunk *chunk, size_t contraction, size_t row) {
  const qv_tensor_runner *runner = chunk->runner;
  const qv_contraction *c = &runner->plan->contractions[contraction];
  return runner->answers.data + runner->answer_offsets[contraction] * chunk->stride +
         (qv_contraction_varies(c) ? row * qv_answer_length(c) : 0);
}

/* run.c */
qv_status qv_tensor_run(qv_tensor_runner *runner, const qv_run *run);

/* rounds.c. All ranks call these, to set the chunk's first round and its next. */
typedef struct qv_tensor_rounds {
  qv_slice_sums kept;
  uint64_t first_task, size;
  double start;
} qv_tensor_rounds;

qv_status qv_tensor_rounds_begin(qv_tensor_chunk *chunk, qv_tensor_rounds *out_rounds);
qv_status qv_tensor_rounds_advance(qv_tensor_chunk *chunk, qv_tensor_rounds *rounds);

/* leaves.c. The second fills in the runner's values and entries, or blames a row. */
qv_status qv_tensor_find_constants(qv_tensor_runner *runner);
qv_status qv_tensor_find_entries(const qv_tensor_chunk *chunk);

/* transfer.c: the caller's buffers, which may lie on a GPU. The first sets the runner's `tables`,
 * and the second writes its `columns`. */
qv_status qv_tensor_read_tables(const qv_tensor_chunk *chunk);
qv_status qv_tensor_write_results(const qv_tensor_chunk *chunk);

/* columns.c: from the answers to the runner's `columns`, and to the executable's error estimate. */
void qv_tensor_add_up(const qv_tensor_chunk *chunk);

#endif
