/* Shares the memory limit between the runtime's states and one chunk of rows. */
#ifndef QV_QRUN_RUN_BUDGET_H
#define QV_QRUN_RUN_BUDGET_H

#include "qvmap/executable.h"

/* Small enough to be still in the cache when it is written, and large enough to repay a call. */
#define QV_CHUNK_TARGET_BYTES ((uint64_t)8 << 20)

/* A GPU overlaps its copies and kernels only within a call, so a call must hold several of each. */
#define QV_GPU_CHUNK_TARGET_BYTES ((uint64_t)32 << 20)

/* The window passes this only to give each rank one row. */
#define QV_WINDOW_TARGET_BYTES ((uint64_t)1 << 30)

typedef struct qv_budget {
  size_t chunk_rows;    /* 0 if not even one row fits */
  bool has_spare_chunk; /* so that one chunk is computed while the one before is written */
  uint64_t workspace_bytes;
  size_t window_rows; /* that the leader holds of all ranks' chunks; 0 if none are dealt out */
} qv_budget;

/* Of one row. The runtime plans with room for these, and for nothing else of its caller's. */
double qv_budget_result_bytes(const qv_executable *executable);

/* `row_bytes` is what a row takes in a chunk: its inputs and its results. */
qv_budget qv_budget_share(uint64_t limit, const qv_executable_info *info, uint64_t row_bytes,
                          uint64_t rows);

/* The same for the leader of ranks that are dealt rows. Its workspace is what the window leaves. */
qv_budget qv_budget_deal(uint64_t limit, const qv_executable_info *info, uint64_t row_bytes,
                         uint64_t rows, uint32_t ranks);

#endif
