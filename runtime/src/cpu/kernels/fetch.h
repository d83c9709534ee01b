/* Layout: walks by XOR through the next tile, or through the place of this one's results.
 * Bound by: nothing of its own; a few lines fall due with each set, while the FMA units work. */
#ifndef QV_CPU_KERNELS_FETCH_H
#define QV_CPU_KERNELS_FETCH_H

#include "cpu/kernels.h"
#include "cpu/kernels/simd.h"

INLINE void fetch_run(const char *run) {
  UNROLL for (size_t line = 0; line < QV_FETCHED_BYTES; line += QV_LINE_BYTES)
      __builtin_prefetch(run + line, 0, 2);
}

/* `lambda` may be NULL. */
INLINE void fetch_some(const char *lambda, qv_fetcher *f) {
  for (f->due += f->rate; f->due >= 256 && f->next <= f->count; f->due -= 256) {
    fetch_run(f->base + f->address);
    if (lambda) fetch_run(lambda + f->address);
    f->address ^= f->steps[__builtin_ctzll(f->next++)];
  }
}

/* Vectors of `bytes` each, from `first` on. Its numbers count `unit` bytes. */
typedef struct walk {
  uint64_t first;
  const uint64_t *steps;
  int bits;
  size_t unit, bytes;
} walk;

/* A walk's first steps stay within a run, so this leaves them out. */
INLINE qv_fetcher by_runs(const char *base, walk w, uint64_t steps[QV_MAX_DIMENSIONS]) {
  const uint64_t runs = ~(uint64_t)(QV_FETCHED_BYTES - 1);
  int skipped = QV_MIN(__builtin_ctzll(QV_FETCHED_BYTES / w.bytes), w.bits);
  for (int i = skipped; i <= w.bits; i++) steps[i - skipped] = w.steps[i] * w.unit & runs;
  return (qv_fetcher){.base = base,
                      .steps = steps,
                      .address = w.first * w.unit & runs,
                      .next = 1,
                      .count = QV_BIT(w.bits - skipped)};
}

INLINE qv_fetcher next_tile_of(const qv_tile_work *work, uint64_t steps[QV_MAX_DIMENSIONS]) {
  const qv_pass *pass = work->pass;
  walk w = {qv_tile_origin(pass, work->tile + 1), pass->tile_steps, pass->tile_bits, 1,
            sizeof(cvec)};
  if (work->next_moves) {
    w.first = qv_combine(pass->growth->origins, work->tile + 1);
    w.steps = pass->growth->steps;
    w.bits -= pass->growth->spread_count;
  }
  return by_runs(work->state, w, steps);
}

INLINE qv_fetcher results_of(const qv_tile_work *work, uint64_t steps[QV_MAX_DIMENSIONS]) {
  const qv_readout *readout = work->pass->readout;
  size_t unit = readout->of_amplitudes ? 2 * sizeof(real) : sizeof(real);
  uint64_t first = readout->first_column ^ qv_combine(readout->section_columns, work->tile);
  return by_runs(
      work->far_row,
      (walk){first, readout->total_column_steps, readout->total_bits, unit, unit * LANES}, steps);
}

/* Returns `out`, paced over all the pass's sets, or NULL if there is nothing to fetch. Fetching the
 * results' place beside the next tile gains nothing. */
INLINE qv_fetcher *start_fetching(const qv_tile_work *work, int set_size,
                                  uint64_t steps[QV_MAX_DIMENSIONS], qv_fetcher *out) {
  uint64_t sets = work->pass->group_count * QV_BIT(work->pass->tile_bits) / (uint64_t)set_size;
  if (!sets || (!work->fetches_next && !work->far_row)) return NULL;
  *out = work->fetches_next ? next_tile_of(work, steps) : results_of(work, steps);
  out->rate = (256 * out->count + sets - 1) / sets;
  return out;
}

#endif
