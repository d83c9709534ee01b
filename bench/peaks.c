#include "peaks.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

/* Enough independent sums to hide an FMA's latency on two ports, and few enough for 16 registers.
 */
enum { CHAINS = 12 };

/* Keeps the compiler from knowing the operands or dropping the sums. */
static volatile double factor = -0.987654321;
static _Thread_local volatile double sink;

static void scalar_fmas(size_t steps) {
  double chain[CHAINS], by = factor;
  for (int i = 0; i < CHAINS; i++) chain[i] = by * i;
  for (size_t step = 0; step < steps; step++)
#pragma GCC unroll 12
    for (int i = 0; i < CHAINS; i++) chain[i] = chain[i] * by + by;
  for (int i = 0; i < CHAINS; i++) sink = chain[i];
}

#ifdef __x86_64__
__attribute__((target("avx2,fma"))) static void avx2_fmas(size_t steps) {
  __m256d chain[CHAINS], by = _mm256_set1_pd(factor);
  for (int i = 0; i < CHAINS; i++) chain[i] = _mm256_set1_pd(factor * i);
  for (size_t step = 0; step < steps; step++)
#pragma GCC unroll 12
    for (int i = 0; i < CHAINS; i++) chain[i] = _mm256_fmadd_pd(chain[i], by, by);
  for (int i = 0; i < CHAINS; i++)
    for (int lane = 0; lane < 4; lane++) sink = chain[i][lane];
}

__attribute__((target("avx512f"))) static void avx512_fmas(size_t steps) {
  __m512d chain[CHAINS], by = _mm512_set1_pd(factor);
  for (int i = 0; i < CHAINS; i++) chain[i] = _mm512_set1_pd(factor * i);
  for (size_t step = 0; step < steps; step++)
#pragma GCC unroll 12
    for (int i = 0; i < CHAINS; i++) chain[i] = _mm512_fmadd_pd(chain[i], by, by);
  for (int i = 0; i < CHAINS; i++) sink = _mm512_reduce_add_pd(chain[i]);
}
#endif

double peaks_fmas(uint32_t lanes, size_t steps) {
  if (lanes == 1) scalar_fmas(steps);
#ifdef __x86_64__
  else if (lanes == 4 && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
    avx2_fmas(steps);
  else if (lanes == 8 && __builtin_cpu_supports("avx512f"))
    avx512_fmas(steps);
#endif
  else
    return 0;
  return (double)lanes * CHAINS * (double)steps;
}

void peaks_update(double *data, size_t count, size_t sweeps) {
  /* One element brings its whole line in, and sends it back. */
  for (size_t sweep = 0; sweep < sweeps; sweep++)
    for (size_t i = 0; i < count; i += 8) data[i] += 1;
}

void peaks_fill(double *data, size_t count) {
  double value = factor;
#ifdef __x86_64__
  for (size_t i = 0; i < count; i += 2) _mm_stream_pd(data + i, _mm_set1_pd(value));
  _mm_sfence();
#else
  for (size_t i = 0; i < count; i++) data[i] = value;
#endif
}
