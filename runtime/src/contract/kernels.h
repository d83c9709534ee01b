/* The CPU's contraction kernels, once for each instruction set and precision. */
#ifndef QV_CONTRACT_KERNELS_H
#define QV_CONTRACT_KERNELS_H

#include "contract/image.h"

typedef struct qv_tile_task {
  const qv_tile_stage *stage;
  const qv_tile_passenger *passenger;
  uint64_t copy, number;
  char *tile;
  qv_tile_clocks clocks; /* added to, in nanoseconds */
} qv_tile_task;

typedef void qv_tile_kernel(qv_tile_task *task);

qv_tile_kernel qv_tile_portable_f64, qv_tile_portable_f32, qv_tile_avx2_f64, qv_tile_avx2_f32,
    qv_tile_avx512_f64, qv_tile_avx512_f32;

#endif
