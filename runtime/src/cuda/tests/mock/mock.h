/* A CUDA driver for tests, which runs kernels under the emulator. QVMAP_CUDA_DRIVER names it to the
 * library; a test that links to it as well controls it through these functions.
 *
 * Work on a stream is done as late as the caller's waits allow, or for the kinds in `eager` as
 * early, so a wait that is missing gives a wrong result. Time is simulated. */
#ifndef QV_CUDA_TESTS_MOCK_MOCK_H
#define QV_CUDA_TESTS_MOCK_MOCK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#pragma GCC visibility push(default)
#include <cuda.h>

enum { MOCK_MAX_GPUS = 8 };
enum { MOCK_UPLOADS = 1, MOCK_KERNELS = 2, MOCK_DOWNLOADS = 4, MOCK_SCHEDULES = 8 };

typedef struct mock_settings {
  int gpus; /* Default: the variable QVMAP_MOCK_GPUS, or 1. */
  int driver_version, capability, multiprocessors, f64_slowdown;
  size_t memory_bytes;
  size_t largest_allocation;
  unsigned eager;
  double kernel_seconds, bytes_per_second;
  bool hides_memory;   /* the host cannot touch what a GPU allocates, as on a real one */
  bool holds_start;    /* cuInit blocks until mock_release_start */
  bool holds_compiles; /* the same, until mock_release_compiles */
  bool refuses_ptx;
} mock_settings;

typedef struct mock_counts {
  uint64_t calls, inits, kernel_loads, launches[MOCK_MAX_GPUS];
  uint64_t compiles, compiled_launches; /* of PTX */
  uint64_t allocations;                 /* of memory, streams and events */
  uint64_t uploads, upload_bytes, downloads, download_bytes;
  uint64_t pageable_copies; /* which a real driver makes slowly, and waits for */
  uint64_t queued;          /* kernels and copies that are not yet done */
  int64_t live;             /* allocations, modules and references to contexts */
  size_t peak_bytes;        /* on one GPU */
  double seconds;           /* that the host has waited for */
} mock_counts;

/* Change them only while no other thread is in the driver. */
mock_settings *mock_configure(void);
mock_counts mock_count(void);
void mock_release_start(void);
void mock_release_compiles(void);

/* Restores the settings and counts, and mends a broken GPU. */
void mock_reset(void);

/* After `skipped` calls whose names start with `prefix`, one fails. Calls that only give something
 * back never do. */
void mock_fail(const char *prefix, int skipped, CUresult error);
bool mock_has_failed(void);

/* After `skipped` kernels, one breaks its GPU's context as it runs. */
void mock_crash(int skipped);

#pragma GCC visibility pop

#endif
