/* Between a tile and memory, where real and imaginary parts alternate. Both go through memory in
 * its order, and are bound by it. */
#ifndef QV_CONTRACT_KERNELS_TRANSFERS_H
#define QV_CONTRACT_KERNELS_TRANSFERS_H

#include "contract/kernels/tile.h"

typedef real loose_vec
    __attribute__((vector_size(QV_VECTOR_BYTES), aligned(QV_REAL_BYTES), may_alias));

#if LANES == 2
#define EVENS(n) n, n + 2
#define ZIPPED(n) n, n + 2
#elif LANES == 4
#define EVENS(n) n, n + 2, n + 4, n + 6
#define ZIPPED(n) n, n + 4, n + 1, n + 5
#elif LANES == 8
#define EVENS(n) n, n + 2, n + 4, n + 6, n + 8, n + 10, n + 12, n + 14
#define ZIPPED(n) n, n + 8, n + 1, n + 9, n + 2, n + 10, n + 3, n + 11
#else
#define EIGHT_EVENS(n) n, n + 2, n + 4, n + 6, n + 8, n + 10, n + 12, n + 14
#define FOUR_ZIPPED(n) n, n + 16, n + 1, n + 17, n + 2, n + 18, n + 3, n + 19
#define EVENS(n) EIGHT_EVENS(n), EIGHT_EVENS(n + 16)
#define ZIPPED(n) FOUR_ZIPPED(n), FOUR_ZIPPED(n + 4)
#endif

INLINE void unzip(const real *from, place *to) {
  UNROLL for (int part = 0; part < PARTS; part++) {
    vec low = ((const loose_vec *)from)[2 * part], high = ((const loose_vec *)from)[2 * part + 1];
    to->re[part] = __builtin_shufflevector(low, high, EVENS(0));
    to->im[part] = __builtin_shufflevector(low, high, EVENS(1));
  }
}

INLINE void zip(const place *from, real *to) {
  UNROLL for (int part = 0; part < PARTS; part++) {
    vec re = from->re[part], im = from->im[part];
    ((loose_vec *)to)[2 * part] = __builtin_shufflevector(re, im, ZIPPED(0));
    ((loose_vec *)to)[2 * part + 1] = __builtin_shufflevector(re, im, ZIPPED(LANES / 2));
  }
}

INLINE void gather(const real *from, const uint64_t *entries, place *to) {
  real zipped[2 * WIDTH];
  UNROLL for (size_t lane = 0; lane < WIDTH; lane++)
      memcpy(&zipped[2 * lane], &from[2 * entries[lane]], 2 * sizeof(real));
  unzip(zipped, to);
}

INLINE void scatter(const place *from, const uint64_t *entries, real *to) {
  real zipped[2 * WIDTH];
  zip(from, zipped);
  UNROLL for (size_t lane = 0; lane < WIDTH; lane++)
      memcpy(&to[2 * entries[lane]], &zipped[2 * lane], 2 * sizeof(real));
}

INLINE bool are_adjacent(const uint64_t *lane_bits) {
  bool are = true;
  UNROLL for (int i = 0; i < WIDTH_BITS; i++) are &= lane_bits[i] == 1U << i;
  return are;
}

static void load_tensor(const qv_tile_op *op, const real *from, place *tile) {
  const uint64_t *lane_bits = qv_tile_words(op) + op->bits;
  uint64_t any = 0, entries[WIDTH];
  UNROLL for (int i = 0; i < WIDTH_BITS; i++) any |= lane_bits[i];
  walk w;
  start_walk(&w, qv_tile_words(op), op->bits);
  if (are_adjacent(lane_bits)) {
    FOR_WALK(at, w, op->bits) unzip(from + 2 * entry_of(at), &tile[place_of(at)]);
  } else if (any) {
    spread_lanes(lane_bits, entries);
    FOR_WALK(at, w, op->bits) gather(from + 2 * entry_of(at), entries, &tile[place_of(at)]);
  } else {
    FOR_WALK(at, w, op->bits) {
      vec re = splat(from[2 * entry_of(at)]), im = splat(from[2 * entry_of(at) + 1]);
      UNROLL for (int part = 0; part < PARTS; part++) {
        tile[place_of(at)].re[part] = re;
        tile[place_of(at)].im[part] = im;
      }
    }
  }
}

/* Lanes without an index all hold the same. */
static void store_tensor(const qv_tile_op *op, const place *tile, real *to) {
  const uint64_t *lane_bits = qv_tile_words(op) + op->bits;
  uint64_t entries[WIDTH];
  walk w;
  start_walk(&w, qv_tile_words(op), op->bits);
  if (are_adjacent(lane_bits)) {
    FOR_WALK(at, w, op->bits) zip(&tile[place_of(at)], to + 2 * entry_of(at));
  } else {
    spread_lanes(lane_bits, entries);
    FOR_WALK(at, w, op->bits) scatter(&tile[place_of(at)], entries, to + 2 * entry_of(at));
  }
}

#endif
