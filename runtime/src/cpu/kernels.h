/* The CPU's kernels. One source, kernels/kernels.c, is compiled for each instruction set and
 * precision, and each copy gives one table. */
#ifndef QV_CPU_KERNELS_H
#define QV_CPU_KERNELS_H

#include "plan/plan.h"
#include "qvmap/executable.h"

/* For each lane, the squared norm that rotations without their cosines have given the state. */
typedef struct qv_norms {
  _Alignas(64) double lanes[QV_MAX_LANES];
} qv_norms;

/* The rows that share a state's lanes, or the one row whose qubits they are. */
typedef struct qv_batch {
  size_t first_row, rows;
} qv_batch;

/* One tile's turn in a pass. */
typedef struct qv_tile_work {
  const qv_pass *pass;
  char *state;
  const char *slots;
  qv_cursor *cursors; /* scratch, one for each group */
  uint64_t tile;
  bool fetches_next; /* tile + 1 follows, from beyond the caches */
} qv_tile_work;

/* Where a batch's results go. */
typedef struct qv_destination {
  char *first_row;
  ptrdiff_t row_bytes;
  size_t rows;
  bool streams; /* past the caches */
} qv_destination;

typedef struct qv_kernels {
  int lane_bits, vector_byte_bits, register_bits;
  /* Fills `values`, a double for each value and lane. False if one that a gate uses is not finite.
   */
  bool (*evaluate)(const qv_plan *plan, const qv_table *params, qv_batch batch, double *values);
  /* Fills the slots, from formula `first` on, and advances `norms` past the pass. */
  void (*bind)(const qv_pass *pass, size_t first, const double *values, char *slots,
               qv_norms *norms);
  void (*run_tile)(const qv_tile_work *work);
  /* Copies a finished tile along its pass's spreads. */
  void (*spread_tile)(const qv_tile_work *work, bool streams);
  /* For a straight readout: writes a tile's probabilities. */
  void (*write_tile)(const qv_plan *plan, const qv_tile_work *work, const qv_norms *norms,
                     const qv_destination *destination);
  /* Adds a tile's probabilities to `totals`, a double for each total and lane. */
  void (*sum_tile)(const qv_plan *plan, const qv_tile_work *work, const qv_norms *norms,
                   double *totals);
} qv_kernels;

static inline uint64_t qv_tile_origin(const qv_pass *pass, uint64_t tile) {
  return qv_combine(pass->tile_origins, tile);
}

extern const qv_kernels qv_kernels_portable_f64, qv_kernels_portable_f32;
extern const qv_kernels qv_kernels_avx2_f64, qv_kernels_avx2_f32;
extern const qv_kernels qv_kernels_avx512_f64, qv_kernels_avx512_f32;

#endif
