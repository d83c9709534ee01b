/* Runs a plan on a GPU, without knowing the driver: it makes the plan's image for the device, and
 * says which kernels to launch on it. docs/gpu-kernels.md explains the method. */
#ifndef QV_CUDA_ENGINE_ENGINE_H
#define QV_CUDA_ENGINE_ENGINE_H

#include "plan/plan.h"
#include "qvmap/stream.h"

/* What a fault word holds until a kernel meets a number that is not finite: all bytes are 0xff. */
#define QV_NO_FAULT UINT64_MAX

#define QV_NO_JOB SIZE_MAX

/* All that the engine knows of a GPU. */
typedef struct qv_card {
  int multiprocessors;
  size_t shared_bytes; /* the most that a block may opt in to */
  size_t cache_bytes;  /* of the second level */
} qv_card;

/* It never changes after its creation, so any number of chunks and GPUs may use it at once. */
typedef struct qv_engine qv_engine;

typedef struct qv_engine_info {
  const void *image; /* to copy to the device once; it holds no address */
  size_t image_bytes;
  size_t row_multiple;   /* a chunk of this many rows keeps the whole GPU busy */
  size_t rows_in_flight; /* a workspace for more than these makes nothing faster */
  double row_seconds;    /* a rough estimate, for a busy GPU */
} qv_engine_info;

/* Rows to run. Every address is the device's, the `data` of the tables and results too; these point
 * at the chunk's first row, and their `rows` are ignored. The two arrays are on the host, and are
 * read only during the call. */
typedef struct qv_chunk {
  uint64_t image, workspace; /* each aligned to 256 bytes */
  uint64_t workspace_bytes;  /* enough for one row; the rows take turns if not all fit */
  uint64_t fault;            /* of a uint64_t, which kernels only lower; chunks may share one */
  size_t first_row, rows;    /* `first_row` numbers the row at fault, and a row's shots */
  const qv_table *tables;
  size_t table_count;
  const qv_slice *results; /* one for each of the plan's; every column is written */
  /* Only shots need these: the run's, and room on the host for QV_SAMPLING_TABLES more tables. */
  qv_randomness randomness;
  qv_table *spare_tables;
} qv_chunk;

/* A kernel has one parameter, of `argument_bytes`. Blocks have one dimension, and a grid's
 * layers are its z. */
typedef struct qv_launch {
  int kernel;
  uint32_t blocks, layers, threads;
  uint32_t shared_bytes; /* dynamic, and at most the card's; no kernel has static shared memory */
  const void *argument;
  size_t argument_bytes;
  size_t job; /* whose generated kernel may run in its place, or QV_NO_JOB */
} qv_launch;

/* Puts launches on one stream, in order. A failure ends the chunk with that status. */
typedef struct qv_launcher {
  qv_status (*launch)(void *user, const qv_launch *launch);
  void *user;
} qv_launcher;

enum { QV_MAX_KERNELS = 32 };

/* The fatbin with all kernels. */
const void *qv_engine_fatbin(void);

/* A kernel's name in the fatbin, or NULL past the last. */
const char *qv_engine_kernel_name(int kernel);

/* Tests may lower its tile_bits, whole_bits, run_bits, min_stage_bits, slots_per_pass and
 * pass_operations, as long as run_bits + register_bits <= tile_bits <= whole_bits. */
qv_geometry qv_engine_geometry(const qv_card *card, qv_precision precision);

/* Pure. The plan is for the card's geometry, and must outlive the engine. */
qv_status qv_engine_create(const qv_plan *plan, const qv_card *card, qv_precision precision,
                           qv_engine **out_engine);

/* Accepts NULL. */
void qv_engine_destroy(qv_engine *engine);

qv_engine_info qv_engine_describe(const qv_engine *engine);

/* For `rows` rows in flight: never 0, and UINT64_MAX if it overflows. A workspace need not be
 * cleared, keeps nothing between chunks, and serves one chunk at a time. */
uint64_t qv_engine_workspace_bytes(const qv_engine *engine, size_t rows);

/* Allocates nothing, and waits for nothing. */
qv_status qv_engine_enqueue(const qv_engine *engine, const qv_chunk *chunk,
                            const qv_launcher *launcher);

/* QV_OK for QV_NO_FAULT, and otherwise QV_CODE_NON_FINITE with the first row and its gate. Of
 * several words, the least names the first row. */
qv_status qv_engine_blame(const qv_engine *engine, uint64_t fault);

#endif
