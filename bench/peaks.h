/* Loops that reach a core's limits. peaks.py times them, on a thread for each core. */
#ifndef QV_BENCH_PEAKS_H
#define QV_BENCH_PEAKS_H

#include "qvmap/api.h"

/* Returns how many FMAs in f64 it did, or 0 if the CPU has none on so many lanes: 8, 4 or 1. */
QV_API double peaks_fmas(uint32_t lanes, size_t steps);

/* Both take 64-byte lines. The first reads and writes each, so many times over, and the second only
 * writes. */
QV_API void peaks_update(double *data, size_t count, size_t sweeps);
QV_API void peaks_fill(double *data, size_t count);

#endif
