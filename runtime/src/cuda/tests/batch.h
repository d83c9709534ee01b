/* A small circuit with its rows and the CPU's answers, for tests of how a run is carried out. */
#ifndef QV_CUDA_TESTS_BATCH_H
#define QV_CUDA_TESTS_BATCH_H

#include "circuit.h"
#include "helpers.h"

typedef enum place { ON_DEVICE = QV_MEMORY_DEVICE, PINNED = QV_MEMORY_PINNED, ORDINARY } place;

typedef struct batch {
  qv_context *context;
  qv_executable *executable;
  size_t rows, columns, table_bytes, result_bytes;
  double *rows_on_host, *expected;
  place table_place, result_place;
  qv_table table;
  qv_slice out;
} batch;

/* Its results start as zeros. */
batch batch_create(qv_context *context, uint32_t qubits, size_t rows, place table, place results);
void batch_destroy(batch *b);

/* A GPU memory limit that leaves about that much room for the chunks of such a batch. */
uint64_t batch_limit(uint32_t qubits, uint64_t room);

qv_status batch_run(const batch *b);
qv_status batch_submit(const batch *b, qv_stream *stream);

/* Compares the results, and clears them. It waits for no stream that it need not to read them. */
void batch_check(const batch *b);

/* Changes the first parameter of a row. */
void batch_set(const batch *b, size_t row, double value);

/* A copy in that place, which for ORDINARY is the data itself. */
void *test_copy_to(qv_context *context, place where, void *data, size_t bytes);

#endif
