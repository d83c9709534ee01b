/* Between a group's 32 codes and its bit planes: a 32 by 32 transposition, as five exchanges of
 * ever smaller squares. Shifts and shuffles bound it.
 *
 * `planes` is a constant of 8, 16 or 32, and at least LANES. Codes are below 2^planes, which spares
 * the exchanges with what is known to be 0. */
#ifndef QV_CODEC_CPU_PLANES_H
#define QV_CODEC_CPU_PLANES_H

#include "codec/cpu/simd.h"

enum { FEWEST_PLANES = LANES > 8 ? LANES : 8 };

/* The bits whose numbers lack the bit `side`. */
INLINE uint32_t near_bits(int side) { return UINT32_MAX / ((1U << side) + 1); }

INLINE words exchange_lanes(words v, words partners, int side) {
  words is_near = (words)((lane_numbers() & (uint32_t)side) == 0);
  words kept = ~is_near ^ near_bits(side);
#if QV_VECTOR_BYTES == 64
  words turn = blend(is_near, (words){0} + (uint32_t)side, (words){0} + (uint32_t)(32 - side));
  return (words)_mm512_ternarylogic_epi32(
      (__m512i)v, (__m512i)kept, _mm512_rolv_epi32((__m512i)partners, (__m512i)turn), 0xe2);
#else
  return (v & kept) | (partners << side & is_near & ~kept) | (partners >> side & ~is_near & ~kept);
#endif
}

#define EXCHANGE_LANES(v, side)                                                                    \
  exchange_lanes(v, __builtin_shufflevector(v, v, EACH_LANE(PARTNER, side)), side)

/* The exchanges whose side is below `planes`. They undo themselves. */
INLINE void exchange(words *v, int planes) {
  UNROLL for (int side = planes / 2; side >= LANES; side /= 2) {
    UNROLL for (int i = 0; i < planes / LANES; i++) {
      if (i * LANES & side) continue;
      words difference = (v[i] >> side ^ v[i + side / LANES]) & near_bits(side);
      v[i + side / LANES] ^= difference;
      v[i] ^= difference << side;
    }
  }
  UNROLL for (int i = 0; i < planes / LANES; i++) {
    if (LANES > 8) v[i] = EXCHANGE_LANES(v[i], 8);
    if (LANES > 4) v[i] = EXCHANGE_LANES(v[i], 4);
    v[i] = EXCHANGE_LANES(v[i], 2);
    v[i] = EXCHANGE_LANES(v[i], 1);
  }
}

INLINE uint32_t bit_length(uint32_t x) { return 63 - (uint32_t)__builtin_clzll(2ULL * x + 1); }

/* Writes all `planes`, and returns how many of them matter. */
INLINE uint32_t write_planes(const words *codes, int planes, char *out) {
  words v[GROUP_VECTORS];
  UNROLL for (int i = 0; i < GROUP_VECTORS; i++) v[i] = codes[i];
  UNROLL for (int side = QV_GROUP / 2; side >= planes; side /= 2) {
    UNROLL for (int i = 0; i < side / LANES; i++) v[i] |= v[i + side / LANES] << side;
  }
  exchange(v, planes);
  uint32_t occupied = 0;
  UNROLL for (int i = 0; i < planes / LANES; i++) {
    store_words(out + i * sizeof(words), v[i]);
    occupied |= occupied_lanes(v[i]) << i * LANES;
  }
  return bit_length(occupied);
}

/* Loads all `planes`, and uses `width` of them. */
INLINE void read_planes(const char *from, int32_t width, int planes, words *out_codes) {
  words v[GROUP_VECTORS];
  UNROLL for (int i = 0; i < planes / LANES; i++) {
    v[i] = load_words(from + i * sizeof(words)) &
           (words)((integers)lane_numbers() + i * LANES < width);
  }
  exchange(v, planes);
  UNROLL for (int side = 8; side <= 16; side += 8) {
    if (side < planes) continue;
    UNROLL for (int i = 0; i < side / LANES; i++) {
      v[i + side / LANES] = v[i] >> side & near_bits(side);
      v[i] &= near_bits(side);
    }
  }
  UNROLL for (int i = 0; i < GROUP_VECTORS; i++) out_codes[i] = v[i];
}

/* A block's codes, as their low words and, where some need more than 32 bits, their high words. */
typedef struct block_codes {
  words low[BLOCK_VECTORS], high[IS_F32 ? 1 : BLOCK_VECTORS];
} block_codes;

typedef union group_widths {
  uint32_t of[QV_GROUP];
  words vectors[GROUP_VECTORS];
} group_widths;

#endif
