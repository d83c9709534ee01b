/* Layout: a part of the state, copied along XORs of its addresses and lanes.
 * Bound by: the stores, to the second cache for a tile that grows and else to memory. */
#ifndef QV_CPU_KERNELS_SPREAD_H
#define QV_CPU_KERNELS_SPREAD_H

#include "cpu/kernels.h"
#include "cpu/kernels/simd.h"

typedef struct originals {
  uint64_t address;
  const uint64_t *steps;
  int bits;
} originals;

INLINE void copy_along(char *state, originals from, qv_spread to, bool streams) {
  ivec pattern = flip_pattern(to.lane_flip);
  for (uint64_t next = 1; next <= QV_BIT(from.bits); next++) {
    const cvec *original = (const cvec *)(state + from.address);
    cvec *twin = (cvec *)(state + (from.address ^ to.address));
    store_result(&twin->re, permute(original->re, pattern), streams);
    store_result(&twin->im, permute(original->im, pattern), streams);
    from.address ^= from.steps[__builtin_ctzll(next)];
  }
}

/* Along `to` plus each sum of one or more spreads, in Gray code, which changes one at a time. */
INLINE void spread(char *state, originals from, qv_spread to, const qv_spread *spreads, int count,
                   bool streams) {
  for (uint64_t copy = 1; copy < QV_BIT(count); copy++) {
    to.address ^= spreads[__builtin_ctzll(copy)].address;
    to.lane_flip ^= spreads[__builtin_ctzll(copy)].lane_flip;
    copy_along(state, from, to, streams);
  }
}

static void spread_tile(const qv_tile_work *work, bool streams) {
  const qv_pass *pass = work->pass;
  spread(work->state, (originals){qv_work_origin(work), pass->tile_steps, pass->tile_bits},
         (qv_spread){0}, pass->spreads, pass->spread_count, streams);
}

static void grow_tile(const qv_tile_work *work) {
  const qv_tile_growth *growth = work->pass->growth;
  originals from = {qv_combine(growth->origins, work->tile), growth->steps,
                    work->pass->tile_bits - growth->spread_count};
  qv_spread to = {.address = qv_combine(work->pass->tile_origins, work->moved)};
  if (work->moved) copy_along(work->state, from, to, false);
  spread(work->state, from, to, growth->spreads, growth->spread_count, false);
}

#endif
