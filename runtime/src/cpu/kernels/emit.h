/* Layout: a finished tile, still in the cache; results are rows of reals, or totals in f64.
 * Bound by: the stores to memory. */
#ifndef QV_CPU_KERNELS_EMIT_H
#define QV_CPU_KERNELS_EMIT_H

#include "cpu/kernels.h"
#include "cpu/kernels/simd.h"

INLINE vec scale_of(const qv_norms *norms) {
  wide roots = {0};
  UNROLL for (int lane = 0; lane < LANES; lane++) roots[lane] = sqrt(norms->lanes[lane]);
  return narrow(1.0 / roots);
}

/* Scaled first: the square of a stored amplitude may overflow. */
INLINE vec probability(const char *amplitude, vec scale) {
  vec re = ((const cvec *)amplitude)->re * scale, im = ((const cvec *)amplitude)->im * scale;
  return re * re + im * im;
}

INLINE void transpose(vec *square) {
  UNROLL for (int bit = 1; bit < LANES; bit *= 2) {
    ivec upper = (lane_numbers() & bit) != 0, pattern = flip_pattern((unsigned)bit);
    UNROLL for (int i = 0; i < LANES; i++) {
      if (i & bit) continue;
      vec low = square[i], high = square[i + bit];
      square[i] = blend(upper, permute(high, pattern), low);
      square[i + bit] = blend(upper, high, permute(low, pattern));
    }
  }
}

INLINE bool can_stream(const qv_destination *to) { return qv_streams_to(to, sizeof(vec)); }

/* Vector i holds each row's result in column `first` + i. */
INLINE void store_square(vec *square, const qv_destination *to, size_t first, bool streams) {
  transpose(square);
  UNROLL for (size_t row = 0; row < LANES; row++) {
    if (row < to->rows)
      store_result(to->first_row + (ptrdiff_t)row * to->row_bytes + first * sizeof(real),
                   square[row], streams);
  }
}

/* Lanes are rows, and the one tile is walked in the order of the columns. */
INLINE void write_rows(const qv_readout *readout, const char *state, vec scale,
                       const qv_destination *to, bool streams) {
  uint64_t address = 0, column = readout->first_column;
  for (size_t total = 0; total < QV_BIT(readout->total_bits); total += LANES) {
    vec square[LANES];
    UNROLL for (size_t i = 0; i < LANES; i++) {
      square[i] = probability(state + address, scale);
      address ^= readout->steps[__builtin_ctzll(total + i + 1)];
    }
    store_square(square, to, column, streams);
    column ^= (LANES - 1) ^ readout->total_column_steps[__builtin_ctzll(total + LANES)];
  }
}

INLINE void write_columns(const qv_readout *readout, const qv_tile_work *work, vec scale, real *row,
                          bool streams) {
  uint64_t address = qv_work_origin(work);
  uint64_t column = readout->first_column ^ qv_combine(readout->section_columns, work->tile);
  for (uint64_t next = 1; next <= QV_BIT(readout->total_bits); next++) {
    store_result(row + column, probability(work->state + address, scale), streams);
    address ^= readout->steps[__builtin_ctzll(next)];
    column ^= readout->total_column_steps[__builtin_ctzll(next)];
  }
}

static void write_tile(const qv_plan *plan, const qv_tile_work *work, const qv_norms *norms,
                       const qv_destination *to) {
  const qv_readout *readout = work->pass->readout;
  if (plan->lane_qubits)
    write_columns(readout, work, scale_of(norms), (real *)to->first_row, can_stream(to));
  else
    write_rows(readout, work->state, scale_of(norms), to, can_stream(to));
}

INLINE void copy_or_clear(char *to, const char *from, size_t first, size_t end) {
  if (from)
    memcpy(to + first, from + first, end - first);
  else
    memset(to + first, 0, end - first);
}

static void stream(char *to, const char *from, size_t bytes) {
  enum { LINE = 64 };
  /* The portable stores cannot pass the caches, and the C library's may. */
  size_t head = QV_VECTOR_BYTES == 16 ? bytes : QV_MIN(-(uintptr_t)to % LINE, bytes);
  size_t tail = head + (bytes - head) / LINE * LINE;
  copy_or_clear(to, from, 0, head);
  for (size_t i = head; i < tail; i += sizeof(vec)) {
    vec x = {0};
    if (from) memcpy(&x, from + i, sizeof x);
    store_result(to + i, x, true);
  }
  copy_or_clear(to, from, tail, bytes);
}

static void sum_tile(const qv_tile_work *work, const qv_norms *norms, double *totals) {
  const qv_readout *readout = work->pass->readout;
  vec scale = scale_of(norms);
  uint64_t address = qv_work_origin(work), next = 1;
  uint64_t terms = QV_BIT(work->pass->tile_bits - readout->total_bits);
  for (uint64_t total = 0; total < QV_BIT(readout->total_bits); total++) {
    wide sum = {0};
    for (uint64_t i = 0; i < terms; i++) {
      sum += widen(probability(work->state + address, scale));
      address ^= readout->steps[__builtin_ctzll(next++)];
    }
    ((wide *)totals)[total] += sum;
  }
}

#endif
