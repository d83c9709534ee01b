/* Between a tile and memory, where real and imaginary parts alternate. Both go through memory in
 * its order, and are bound by it. */
#ifndef QV_CONTRACT_KERNELS_TRANSFERS_H
#define QV_CONTRACT_KERNELS_TRANSFERS_H

#include "contract/kernels/tile.h"

typedef real loose_vec
    __attribute__((vector_size(QV_VECTOR_BYTES), aligned(QV_REAL_BYTES), may_alias));

/* NOLINTBEGIN(bugprone-macro-parentheses): lists of constants */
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
/* NOLINTEND(bugprone-macro-parentheses) */

INLINE void unzip(const real *from, place *to) {
  UNROLL for (size_t part = 0; part < PARTS; part++) {
    vec low = ((const loose_vec *)from)[2 * part], high = ((const loose_vec *)from)[2 * part + 1];
    to->re[part] = __builtin_shufflevector(low, high, EVENS(0));
    to->im[part] = __builtin_shufflevector(low, high, EVENS(1));
  }
}

INLINE void zip(const place *from, real *to) {
  UNROLL for (size_t part = 0; part < PARTS; part++) {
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

typedef enum lane_order { LANES_ADJACENT, LANES_ABSENT, LANES_NEAR, LANES_APART } lane_order;

/* Where each lane's entry lies, from the first one's. Near ones lie within a place's width. */
typedef struct lane_map {
  lane_order order;
  uint64_t entries[WIDTH];
} lane_map;

INLINE void map_lanes(const uint64_t *lane_bits, lane_map *map) {
  uint64_t all = 0, misplaced = 0;
  UNROLL for (int i = 0; i < WIDTH_BITS; i++) {
    all |= lane_bits[i];
    misplaced |= lane_bits[i] ^ 1U << i;
  }
  map->order = !misplaced    ? LANES_ADJACENT
               : !all        ? LANES_ABSENT
               : all < WIDTH ? LANES_NEAR
                             : LANES_APART;
  if (misplaced) spread_lanes(lane_bits, map->entries);
}

#if QV_VECTOR_BYTES == 64
/* Its loads leave out what lies past the last lane's entry. */
INLINE void load_near(const lane_map *map, const walk *w, int bits, const real *from, place *tile,
                      uint32_t origin) {
  ivec pattern = {0};
  UNROLL for (int lane = 0; lane < WIDTH; lane++) pattern[lane] =
      (lane_int)(2 * map->entries[lane]);
  uint64_t wanted = (UINT64_C(4) << 2 * map->entries[WIDTH - 1]) - 1;
  FOR_WALK(at, *w, bits) {
    const real *first = from + 2 * entry_of(at);
    place *to = &tile[origin ^ place_of(at)];
#if QV_REAL_BYTES == 8
    vec low = _mm512_maskz_loadu_pd((__mmask8)wanted, first);
    vec high = _mm512_maskz_loadu_pd((__mmask8)(wanted >> WIDTH), first + WIDTH);
    to->re[0] = _mm512_permutex2var_pd(low, (__m512i)pattern, high);
    to->im[0] = _mm512_permutex2var_pd(low, (__m512i)(pattern + 1), high);
#else
    vec low = _mm512_maskz_loadu_ps((__mmask16)wanted, first);
    vec high = _mm512_maskz_loadu_ps((__mmask16)(wanted >> WIDTH), first + WIDTH);
    to->re[0] = _mm512_permutex2var_ps(low, (__m512i)pattern, high);
    to->im[0] = _mm512_permutex2var_ps(low, (__m512i)(pattern + 1), high);
#endif
  }
}
#endif

INLINE void load_places(const lane_map *map, const walk *w, int bits, const real *from, place *tile,
                        uint32_t origin) {
  if (map->order == LANES_ADJACENT) {
    FOR_WALK(at, *w, bits) unzip(from + 2 * entry_of(at), &tile[origin ^ place_of(at)]);
  } else if (map->order == LANES_ABSENT) {
    FOR_WALK(at, *w, bits) {
      vec re = splat(from[2 * entry_of(at)]), im = splat(from[2 * entry_of(at) + 1]);
      UNROLL for (int part = 0; part < PARTS; part++) {
        tile[origin ^ place_of(at)].re[part] = re;
        tile[origin ^ place_of(at)].im[part] = im;
      }
    }
#if QV_VECTOR_BYTES == 64
  } else if (map->order == LANES_NEAR) {
    load_near(map, w, bits, from, tile, origin);
#endif
  } else {
    FOR_WALK(at, *w, bits)
    gather(from + 2 * entry_of(at), map->entries, &tile[origin ^ place_of(at)]);
  }
}

/* Lanes without an index all hold the same. */
INLINE void store_places(const lane_map *map, const walk *w, int bits, const place *tile,
                         uint32_t origin, real *to) {
  if (map->order == LANES_ADJACENT) {
    FOR_WALK(at, *w, bits) zip(&tile[origin ^ place_of(at)], to + 2 * entry_of(at));
  } else {
    FOR_WALK(at, *w, bits)
    scatter(&tile[origin ^ place_of(at)], map->entries, to + 2 * entry_of(at));
  }
}

INLINE void transfer_tensor(const qv_tile_op *op, real *tensor, place *tile, bool is_load) {
  lane_map map;
  map_lanes(qv_tile_words(op) + op->bits, &map);
  walk w;
  start_walk(&w, qv_tile_words(op), op->bits);
  if (is_load)
    load_places(&map, &w, op->bits, tensor, tile, 0);
  else
    store_places(&map, &w, op->bits, tile, 0, tensor);
}

#endif
