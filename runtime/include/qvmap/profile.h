/* Where a context's time went. Every context keeps these totals. */
#ifndef QVMAP_PROFILE_H
#define QVMAP_PROFILE_H

#include "qvmap/context.h"

/* Copies across the bus, in one direction. Their seconds hold no wait for earlier work. */
typedef struct qv_traffic {
  uint64_t copies, bytes;
  double seconds;
  double gigabytes_per_second; /* 0 without copies */
} qv_traffic;

/* The codec's work in one direction. Threads that work side by side each add their seconds, unless
 * they share one call. */
typedef struct qv_codec_totals {
  uint64_t calls, array_bytes, compressed_bytes;
  double seconds;
  double ratio, gigabytes_per_second; /* of the arrays' bytes; 0 without calls */
} qv_codec_totals;

/* A GPU's times come from its events, and are summed over GPUs. Compute, upload, download and the
 * caller's wait overlap, so they do not add up to the time that passed. */
typedef struct qv_profile {
  double compute_seconds;
  qv_traffic upload, download;
  double staging_seconds; /* of the host, copying between ordinary and pinned memory */
  double wait_seconds;    /* of callers, blocked until a GPU had finished something */

  double start_seconds;      /* loading the driver and creating its contexts */
  double start_wait_seconds; /* the part of that for which a caller was blocked */
  double load_seconds;       /* loading kernels */
  uint64_t kernel_loads;

  /* The time inside calls that run or submit. A run is cold if it is its executable's first on the
   * device, loads a kernel, or allocates on a GPU. */
  uint64_t cold_runs, warm_runs;
  double cold_seconds, warm_seconds;

  uint64_t cpu_rows, gpu_rows;
  uint64_t chunks, launches;
  uint64_t allocations;    /* of device and pinned memory, by runs */
  uint64_t peak_gpu_bytes; /* that runs held on one GPU */

  qv_codec_totals compress, decompress;
  /* Passes over tensors: the bytes that they read and wrote, at full size and as stored. */
  qv_codec_totals contract;
  uint64_t multiply_adds;  /* complex ones, in those passes */
  double estimate_seconds; /* of the second contraction that measures compression's error */
  /* The most that a run's tensors or compressed tiles took, and would have without compression. */
  uint64_t peak_stored_bytes, peak_uncompressed_bytes;

  /* The second tier: kernels that were compiled, found in a cache or an object file, and refused or
   * not to be had; the time for all that, mostly beside the runs; and the runs that used any. */
  uint64_t jit_compiles, jit_cache_hits, jit_failures;
  double jit_seconds;
  uint64_t jit_runs;
  uint64_t reserved[32];
} qv_profile;

/* Of the work that has finished: synchronise first to count it all. */
QV_API qv_profile qv_context_profile(qv_context *context);

/* Starts the totals again from zero. */
QV_API void qv_context_reset_profile(qv_context *context);

#endif
