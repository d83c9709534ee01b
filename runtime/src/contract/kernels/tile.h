/* A tile on the CPU. Each place holds 64 bytes of real parts and then as many of imaginary parts,
 * whatever the instruction set, so that one plan serves them all. */
#ifndef QV_CONTRACT_KERNELS_TILE_H
#define QV_CONTRACT_KERNELS_TILE_H

#include "contract/kernels.h"
#include "cpu/kernels/simd.h"

enum {
  WIDTH = QV_TILE_VECTOR_BYTES / QV_REAL_BYTES,
  WIDTH_BITS = QV_REAL_BYTES == 8 ? 3 : 4,
  PARTS = QV_TILE_VECTOR_BYTES / QV_VECTOR_BYTES,
  MAX_LOOP_BITS = 16,
};

typedef union place {
  struct {
    vec re[PARTS], im[PARTS];
  };
  real lanes[2][WIDTH];
} place;

/* Counts through a loop's moves in the order of their numbers. */
typedef struct walk {
  uint64_t steps[MAX_LOOP_BITS + 1];
} walk;

INLINE void start_walk(walk *w, const uint64_t *moves, int bits) {
  uint64_t sum = 0;
  _Pragma("GCC unroll 1") for (int i = 0; i < bits; i++) w->steps[i] = sum ^= moves[i];
  w->steps[bits] = 0;
}

#define FOR_WALK(at, w, bits)                                                                      \
  for (uint64_t at = 0, at##_round = 0, at##_end = UINT64_C(1) << (bits); at##_round < at##_end;   \
       (at) ^= (w).steps[__builtin_ctzll(++at##_round)])

INLINE uint32_t place_of(uint64_t move) { return (uint16_t)move; }
INLINE uint32_t left_of(uint64_t move) { return (uint16_t)(move >> 16); }
INLINE uint32_t right_of(uint64_t move) { return (uint16_t)(move >> 32); }
INLINE uint64_t entry_of(uint64_t move) { return move >> 16; }

INLINE void spread_lanes(const uint64_t *lane_bits, uint64_t *out_entries) {
  out_entries[0] = 0;
  UNROLL for (int lane = 1; lane < WIDTH; lane++) out_entries[lane] =
      out_entries[lane & (lane - 1)] + lane_bits[__builtin_ctz((unsigned)lane)];
}

#endif
