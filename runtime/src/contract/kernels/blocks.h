/* One block of a packed tensor on the CPU. Its 64 levels are four vectors, and their bits are cut
 * into planes of 8, 4, 2 and 1, in each of which a lane holds its four fields. So nothing crosses
 * lanes. Bound by the vector units. */
#ifndef QV_CONTRACT_KERNELS_BLOCKS_H
#define QV_CONTRACT_KERNELS_BLOCKS_H

#include "contract/kernels/tile.h"

enum { BLOCK_REALS = 2 * QV_PACK_BLOCK, FIELDS = 4, PLANE_LANES = BLOCK_REALS / FIELDS };

#define PLANE_VECTOR(type, lanes)                                                                  \
  __attribute__((vector_size((lanes) * sizeof(type)), aligned(1), may_alias))

typedef real parts PLANE_VECTOR(real, PLANE_LANES);
typedef lane_int part_bits PLANE_VECTOR(lane_int, PLANE_LANES);
typedef int32_t levels PLANE_VECTOR(int32_t, PLANE_LANES);
typedef uint32_t plane8 PLANE_VECTOR(uint32_t, PLANE_LANES);
typedef uint16_t plane4 PLANE_VECTOR(uint16_t, PLANE_LANES);
typedef uint8_t plane2 PLANE_VECTOR(uint8_t, PLANE_LANES);
typedef uint8_t plane1 PLANE_VECTOR(uint8_t, PLANE_LANES / 2);

/* Adding the first leaves the nearest integer in the low bits. The scale is a real's high word. */
#if QV_REAL_BYTES == 8
#define ROUNDER 0x1.8p52
enum { SCALE_SHIFT = 32, LEAST_SCALE = QV_PACK_LEAST_SCALE, INFINITE_SCALE = 0x7ff00000 };
#else
#define ROUNDER 0x1.8p23F
enum { SCALE_SHIFT = 0, LEAST_SCALE = 0x00800000, INFINITE_SCALE = 0x7f800000 };
#endif

INLINE real scale_of(int32_t word) {
  lane_int bits = (lane_int)word << SCALE_SHIFT;
  real scale;
  memcpy(&scale, &bits, sizeof scale);
  return scale;
}

/* NaN and infinity make it one that is not finite. */
INLINE int32_t find_scale(const real *block) {
  const lane_int magnitude_bits = (lane_int)(UINT64_MAX >> (65 - 8 * QV_REAL_BYTES));
  lane_int most = 0;
  for (size_t i = 0; i < BLOCK_REALS; i++) {
    lane_int bits;
    memcpy(&bits, &block[i], sizeof bits);
    most = (bits & magnitude_bits) > most ? bits & magnitude_bits : most;
  }
  int32_t word = (int32_t)(most >> SCALE_SHIFT);
  return word < LEAST_SCALE ? LEAST_SCALE : word + (word < INFINITE_SCALE);
}

/* Takes the lowest `width` bits off the fields. */
INLINE char *put_plane(plane8 *fields, int width, char *to) {
  plane8 all = {0};
  UNROLL for (int i = 0; i < FIELDS; i++) {
    all |= (fields[i] & ((1U << width) - 1)) << width * i;
    fields[i] >>= width;
  }
  if (width == 8) *(plane8 *)to = all;
  if (width == 4) *(plane4 *)to = __builtin_convertvector(all, plane4);
  if (width == 2) *(plane2 *)to = __builtin_convertvector(all, plane2);
  if (width == 1) {
    plane2 bytes = __builtin_convertvector(all, plane2);
    uint64_t halves[2];
    memcpy(halves, &bytes, sizeof halves);
    halves[0] |= halves[1] << FIELDS;
    memcpy(to, halves, sizeof(plane1));
  }
  return to + width * BLOCK_REALS / 8;
}

/* Undoes that, for the plane that ends at `end`. */
INLINE const char *get_plane(plane8 *fields, int width, const char *end) {
  const char *from = end - width * BLOCK_REALS / 8;
  plane8 all;
  if (width == 8) all = *(const plane8 *)from;
  if (width == 4) all = __builtin_convertvector(*(const plane4 *)from, plane8);
  if (width == 2) all = __builtin_convertvector(*(const plane2 *)from, plane8);
  if (width == 1) {
    typedef uint64_t halves __attribute__((vector_size(sizeof(plane2))));
    uint64_t low;
    memcpy(&low, from, sizeof low);
    all = __builtin_convertvector((plane2)(halves){low, low >> FIELDS}, plane8);
  }
  UNROLL for (int i = 0; i < FIELDS; i++) fields[i] =
      fields[i] << width | (all >> width * i & ((1U << width) - 1));
  return from;
}

INLINE void pack_block(const real *block, int32_t word, uint32_t bits, char *to) {
  memcpy(to, &word, sizeof word);
  to += sizeof word;
  real inverse = 1 / scale_of(word), most = (real)qv_pack_levels(bits);
  plane8 fields[FIELDS];
  UNROLL for (int i = 0; i < FIELDS; i++) fields[i] = __builtin_convertvector(
      (part_bits)(((const parts *)block)[i] * inverse * most + ROUNDER), plane8);
  _Pragma("GCC unroll 1") for (uint32_t i = 0; i < bits / 8; i++) to = put_plane(fields, 8, to);
  UNROLL for (int width = 4; width; width /= 2) {
    if (bits & (uint32_t)width) to = put_plane(fields, width, to);
  }
}

INLINE void unpack_block(const char *from, uint32_t bits, real unit, real *block) {
  int32_t word;
  memcpy(&word, from, sizeof word);
  const char *end = from + qv_pack_block_words(bits) * sizeof word;
  plane8 fields[FIELDS] = {0};
  UNROLL for (int width = 1; width < 8; width *= 2) {
    if (bits & (uint32_t)width) end = get_plane(fields, width, end);
  }
  _Pragma("GCC unroll 1") for (uint32_t i = 0; i < bits / 8; i++) end = get_plane(fields, 8, end);
  UNROLL for (int i = 0; i < FIELDS; i++) {
    levels high = (levels)(fields[i] << (32 - bits));
    ((parts *)block)[i] = __builtin_convertvector(high, parts) * unit * scale_of(word);
  }
}

/* For unpack_block, which has the levels in the high bits of a word. */
INLINE real unit_of(uint32_t bits) {
  return (real)(1 / ((double)qv_pack_levels(bits) * (double)(UINT64_C(1) << (32 - bits))));
}

#endif
