/* The vector interface that the kernels are written over. QV_VECTOR_BYTES and QV_REAL_BYTES choose
 * the instruction set and the precision; only this file differs between them. */
#ifndef QV_CPU_KERNELS_SIMD_H
#define QV_CPU_KERNELS_SIMD_H

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#if QV_VECTOR_BYTES > 16
#include <immintrin.h>
#endif

#define INLINE static inline __attribute__((always_inline))
#define UNROLL _Pragma("GCC unroll 16")

#define LANES (QV_VECTOR_BYTES / QV_REAL_BYTES)

#if QV_REAL_BYTES == 8
typedef double real;
typedef int64_t lane_int;
#else
typedef float real;
typedef int32_t lane_int;
#endif

typedef real vec __attribute__((vector_size(QV_VECTOR_BYTES), may_alias));
typedef lane_int ivec __attribute__((vector_size(QV_VECTOR_BYTES)));
/* A double for each lane: one register in f64, and two in f32. */
typedef double wide __attribute__((vector_size(8 * LANES), aligned(QV_VECTOR_BYTES), may_alias));
typedef int64_t wide_bits __attribute__((vector_size(8 * LANES)));
enum { WIDE_PARTS = QV_REAL_BYTES == 4 ? 2 : 1 };
typedef double dvec __attribute__((vector_size(QV_VECTOR_BYTES), may_alias));

typedef struct __attribute__((may_alias)) cvec {
  vec re, im;
} cvec;

INLINE vec splat(real x) { return x - (vec){0}; }
INLINE wide splat_wide(double x) { return x - (wide){0}; }
INLINE vec narrow(wide x) { return __builtin_convertvector(x, vec); }
INLINE wide widen(vec x) { return __builtin_convertvector(x, wide); }

INLINE ivec lane_numbers(void) {
  ivec numbers = {0};
  UNROLL for (int lane = 0; lane < LANES; lane++) numbers[lane] = lane;
  return numbers;
}

INLINE wide_bits wide_lane_numbers(void) {
  return __builtin_convertvector(lane_numbers(), wide_bits);
}

INLINE wide magnitude(wide x) { return (wide)((wide_bits)x & INT64_MAX); }

/* In the lanes whose lowest bit is set. */
INLINE wide negate_where(wide_bits odd, wide x) {
  typedef uint64_t wide_mask __attribute__((vector_size(8 * LANES)));
  return (wide)((wide_mask)x ^ (wide_mask)odd << 63);
}

/* x - x has no bit set unless x is infinite or NaN. */
INLINE wide_bits poison_of(wide x) {
  return (wide_bits)(x - x); /* NOLINT(misc-redundant-expression) */
}

INLINE bool any_bit(wide_bits bits) {
  int64_t any = 0;
  UNROLL for (int lane = 0; lane < LANES; lane++) any |= bits[lane];
  return any;
}

/* `mask` is all ones or all zeros in each lane. */
INLINE vec blend(ivec mask, vec ones, vec zeros) {
  return (vec)(((ivec)ones & mask) | ((ivec)zeros & ~mask));
}

INLINE ivec lanes_in(unsigned bits) { return ((1 << lane_numbers()) & (lane_int)bits) != 0; }

/* AVX2 permutes only by 32-bit indices. */
#if QV_VECTOR_BYTES == 32
typedef int32_t lane_index;
#else
typedef lane_int lane_index;
#endif

/* Row i has each j ^ i. */
#define XORS_OF_2(i) (i), (i) ^ 1
#define XORS_OF_4(i) XORS_OF_2(i), XORS_OF_2((i) ^ 2)
#define XORS_OF_8(i) XORS_OF_4(i), XORS_OF_4((i) ^ 4)
#define XOR_ROW(i) {XORS_OF_8(i), XORS_OF_8((i) ^ 8)}
#define XOR_ROWS(i) XOR_ROW(i), XOR_ROW((i) + 1), XOR_ROW((i) + 2), XOR_ROW((i) + 3)
static const _Alignas(64) lane_index xors[16][16] = {XOR_ROWS(0), XOR_ROWS(4), XOR_ROWS(8),
                                                     XOR_ROWS(12)};

/* What `permute` needs to bring lane l ^ flip to lane l. Computing it would take the unit that the
 * permutes wait for. */
INLINE ivec flip_pattern(size_t flip) {
  ivec pattern;
  memcpy(&pattern, xors[flip * (sizeof(real) / sizeof(lane_index))], sizeof pattern);
  return pattern;
}

INLINE vec permute(vec x, ivec pattern) {
#if QV_VECTOR_BYTES == 64 && QV_REAL_BYTES == 8
  return _mm512_permutexvar_pd((__m512i)pattern, x);
#elif QV_VECTOR_BYTES == 64
  return _mm512_permutexvar_ps((__m512i)pattern, x);
#elif QV_VECTOR_BYTES == 32
  return (vec)_mm256_permutevar8x32_ps((__m256)x, (__m256i)pattern);
#else
  vec moved = x;
  UNROLL for (int lane = 0; lane < LANES; lane++) moved[lane] = x[pattern[lane]];
  return moved;
#endif
}

/* With `streams`, `to` is aligned and the store passes the caches. */
INLINE void store_result(void *to, vec x, bool streams) {
#if QV_VECTOR_BYTES > 16
  if (streams) {
#if QV_VECTOR_BYTES == 64
    _mm512_stream_si512(to, (__m512i)x);
#else
    _mm256_stream_si256(to, (__m256i)x);
#endif
    return;
  }
#endif
  (void)streams;
  memcpy(to, &x, sizeof x);
}

/* glibc's libmvec, under the names of the x86-64 vector function ABI. */
#if defined(QV_HAS_VECTOR_TAN) && QV_VECTOR_BYTES == 64
dvec qv_vector_tan(dvec x) __asm__("_ZGVeN8v_tan");
#elif defined(QV_HAS_VECTOR_TAN) && QV_VECTOR_BYTES == 32
dvec qv_vector_tan(dvec x) __asm__("_ZGVdN4v_tan");
#else
INLINE dvec qv_vector_tan(dvec x) {
  for (size_t i = 0; i < sizeof x / sizeof(double); i++) x[i] = tan(x[i]);
  return x;
}
#endif

INLINE wide tan_wide(wide x) {
  dvec parts[WIDE_PARTS];
  memcpy(parts, &x, sizeof x);
  UNROLL for (size_t i = 0; i < WIDE_PARTS; i++) parts[i] = qv_vector_tan(parts[i]);
  memcpy(&x, parts, sizeof x);
  return x;
}

INLINE bool any_above(wide x, double limit) {
  dvec parts[WIDE_PARTS];
  memcpy(parts, &x, sizeof x);
  int above = 0;
  UNROLL for (size_t i = 0; i < WIDE_PARTS; i++) {
#if QV_VECTOR_BYTES == 64
    above |= _mm512_cmp_pd_mask(parts[i], _mm512_set1_pd(limit), _CMP_GT_OQ);
#elif QV_VECTOR_BYTES == 32
    above |= _mm256_movemask_pd(_mm256_cmp_pd(parts[i], _mm256_set1_pd(limit), _CMP_GT_OQ));
#else
    above |= parts[i][0] > limit || parts[i][1] > limit;
#endif
  }
  return above;
}

/* Does nothing, but only once both are computed, and hides what they hold. It keeps the compiler
 * from reordering an update in place into one that needs copies of the registers. */
INLINE void pin(vec *a, vec *b) {
#if QV_VECTOR_BYTES > 16
  __asm__("" : "+v"(*a), "+v"(*b));
#else
  (void)a, (void)b;
#endif
}

/* Keeps a number out of the vector units, where it would wait behind their arithmetic. */
INLINE uint64_t scalar(uint64_t x) {
  __asm__("" : "+r"(x));
  return x;
}

/* a b + c. The second tier must round as the ops do, so they leave the compiler no choice. */
INLINE vec fused(vec a, vec b, vec c) {
#if QV_VECTOR_BYTES == 64 && QV_REAL_BYTES == 8
  return _mm512_fmadd_pd(a, b, c);
#elif QV_VECTOR_BYTES == 64
  return _mm512_fmadd_ps(a, b, c);
#elif QV_VECTOR_BYTES == 32 && QV_REAL_BYTES == 8
  return _mm256_fmadd_pd(a, b, c);
#elif QV_VECTOR_BYTES == 32
  return _mm256_fmadd_ps(a, b, c);
#else
  return a * b + c;
#endif
}

INLINE cvec multiply(cvec a, cvec b) {
  vec cross = a.re * b.im;
  pin(&cross, &a.re);
  a.re = a.re * b.re;
  pin(&a.re, &a.im);
  a.re = fused(-a.im, b.im, a.re);
  pin(&a.re, &a.im);
  return (cvec){a.re, fused(a.im, b.re, cross)};
}

#endif
