/* Vectors of QV_VECTOR_BYTES, of words and of reals of QV_REAL_BYTES. */
#ifndef QV_CODEC_CPU_SIMD_H
#define QV_CODEC_CPU_SIMD_H

#include "codec/kernels.h"

#if defined(__x86_64__) && QV_VECTOR_BYTES == 16
#include <emmintrin.h>
#elif defined(__x86_64__)
#include <immintrin.h>
#endif

#define INLINE static inline __attribute__((always_inline))
#define UNROLL _Pragma("GCC unroll 8")
#define VECTOR __attribute__((vector_size(QV_VECTOR_BYTES)))

#define IS_F32 (QV_REAL_BYTES == 4)
#if IS_F32
typedef float real;
#else
typedef double real;
#endif

typedef real reals VECTOR;
typedef uint32_t words VECTOR;
typedef int32_t integers VECTOR;
typedef uint64_t longs VECTOR;

enum {
  LANES = QV_VECTOR_BYTES / 4,
  REAL_LANES = QV_VECTOR_BYTES / QV_REAL_BYTES,
  GROUP_VECTORS = QV_GROUP / LANES,
  BLOCK_VECTORS = QV_CODEC_BLOCK / LANES,
};

/* f(lane, x) for the first half of a vector of words, and for all of it. */
#if QV_VECTOR_BYTES == 16
#define HALF_LANES(f, x) f(0, x), f(1, x)
#define EACH_LANE(f, x) HALF_LANES(f, x), f(2, x), f(3, x)
#elif QV_VECTOR_BYTES == 32
#define HALF_LANES(f, x) f(0, x), f(1, x), f(2, x), f(3, x)
#define EACH_LANE(f, x) HALF_LANES(f, x), f(4, x), f(5, x), f(6, x), f(7, x)
#else
#define HALF_LANES(f, x) f(0, x), f(1, x), f(2, x), f(3, x), f(4, x), f(5, x), f(6, x), f(7, x)
#define EACH_LANE(f, x)                                                                            \
  HALF_LANES(f, x), f(8, x), f(9, x), f(10, x), f(11, x), f(12, x), f(13, x), f(14, x), f(15, x)
#endif

#define PLUS(lane, x) ((lane) + (x))
#define TWICE_PLUS(lane, x) (2 * (lane) + (x))
#define PARTNER(lane, x) (((lane) ^ (x)) % LANES)
#define ZIPPED(lane, x) ((lane) / 2 + (lane) % 2 * LANES + (x))

INLINE words lane_numbers(void) { return (words){EACH_LANE(PLUS, 0)}; }

INLINE words load_words(const char *from) {
  words v;
  memcpy(&v, from, sizeof v);
  return v;
}

INLINE void store_words(char *to, words v) { memcpy(to, &v, sizeof v); }

INLINE words blend(words mask, words if_set, words if_clear) {
  return (if_set & mask) | (if_clear & ~mask);
}

/* Of a NaN, these keep `so_far`. */
#if !defined(__x86_64__)
INLINE reals lower(reals x, reals so_far) {
  return (reals)blend((words)(x < so_far), (words)x, (words)so_far);
}
INLINE reals higher(reals x, reals so_far) {
  return (reals)blend((words)(x > so_far), (words)x, (words)so_far);
}
#else
#if QV_VECTOR_BYTES == 16
#define SIZED(name) _mm_##name
#elif QV_VECTOR_BYTES == 32
#define SIZED(name) _mm256_##name
#else
#define SIZED(name) _mm512_##name
#endif
#if IS_F32
INLINE reals lower(reals x, reals so_far) { return SIZED(min_ps)(x, so_far); }
INLINE reals higher(reals x, reals so_far) { return SIZED(max_ps)(x, so_far); }
#else
INLINE reals lower(reals x, reals so_far) { return SIZED(min_pd)(x, so_far); }
INLINE reals higher(reals x, reals so_far) { return SIZED(max_pd)(x, so_far); }
#endif
#endif

/* A bit for each lane that is not 0. */
INLINE uint32_t occupied_lanes(words v) {
#if defined(__x86_64__) && QV_VECTOR_BYTES == 64
  return _mm512_test_epi32_mask((__m512i)v, (__m512i)v);
#elif defined(__x86_64__)
  typedef float floats VECTOR;
  return (uint32_t)SIZED(movemask_ps)((floats)(v == 0)) ^ ((1U << LANES) - 1);
#else
  uint32_t bits = 0;
  for (int i = 0; i < LANES; i++) bits |= (uint32_t)(v[i] != 0) << i;
  return bits;
#endif
}

INLINE reals alternate(double even, double odd) {
  reals v;
  for (int i = 0; i < REAL_LANES; i++) v[i] = (real)(i % 2 ? odd : even);
  return v;
}

#endif
