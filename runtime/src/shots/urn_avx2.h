/* qv_urn_draw for four shots at a time, with the same outcomes. Only urn.h includes it. */
#ifndef QV_SHOTS_URN_AVX2_H
#define QV_SHOTS_URN_AVX2_H

#include "shots/random.h"

#include <immintrin.h>

enum { QV_URN_VECTORS = QV_URN_HANDFUL / 4, QV_URN_CACHED_LEVELS = 12 };

static inline __m256i qv_spread_word(uint64_t word) { return _mm256_set1_epi64x((int64_t)word); }

static inline __m256d qv_uniforms_from(__m256i low_words, __m256i high_words) {
  __m256i bits = _mm256_blend_epi32(low_words, _mm256_slli_epi64(high_words, 32), 0xaa);
  bits = _mm256_srli_epi64(bits, 12) | qv_spread_word(QV_UNIFORM_EXPONENT);
  return _mm256_castsi256_pd(bits) - _mm256_set1_pd(QV_UNIFORM_OFFSET);
}

/* Eight shots, in order. Each of Philox's words is the low half of a lane, and the rest is waste.
 */
static inline void qv_uniforms(qv_draws draws, uint64_t first_pair, __m256d out_numbers[2]) {
  __m256i a = _mm256_add_epi64(qv_spread_word(first_pair), _mm256_setr_epi64x(0, 2, 1, 3));
  __m256i b = _mm256_srli_epi64(a, 32);
  __m256i c = qv_spread_word(draws.counter_high), d = qv_spread_word(draws.counter_high >> 32);
  for (uint64_t i = 0; i < QV_PHILOX_ROUNDS; i++) {
    __m256i left = _mm256_mul_epu32(a, qv_spread_word(QV_PHILOX_MULTIPLIER_0));
    __m256i right = _mm256_mul_epu32(c, qv_spread_word(QV_PHILOX_MULTIPLIER_1));
    a = _mm256_srli_epi64(right, 32) ^ b ^ qv_spread_word(draws.key + i * QV_PHILOX_KEY_STEP_0);
    c = _mm256_srli_epi64(left, 32) ^ d ^
        qv_spread_word((draws.key >> 32) + i * QV_PHILOX_KEY_STEP_1);
    b = right;
    d = left;
  }
  __m256d even = qv_uniforms_from(a, b), odd = qv_uniforms_from(c, d);
  out_numbers[0] = _mm256_unpacklo_pd(even, odd);
  out_numbers[1] = _mm256_unpackhi_pd(even, odd);
}

static inline void qv_urn_draw(const double *urn, uint32_t bits, qv_draws draws,
                               uint64_t first_shot, uint64_t out_outcomes[QV_URN_HANDFUL]) {
  __m256d rests[QV_URN_VECTORS];
  __m256i nodes[QV_URN_VECTORS];
  for (size_t i = 0; i < QV_URN_VECTORS; i += 2)
    qv_uniforms(draws, first_shot / 2 + 2 * i, rests + i);
  for (size_t i = 0; i < QV_URN_VECTORS; i++) {
    rests[i] *= _mm256_set1_pd(urn[1]);
    nodes[i] = qv_spread_word(1);
  }
  for (uint32_t level = 0; level < bits; level++)
    for (size_t i = 0; i < QV_URN_VECTORS; i++) {
      __m256i lefts = nodes[i] + nodes[i];
      /* Plain loads beat a gather, and bring both children. Extracting the lanes would take the
       * vector units. */
      _mm256_storeu_si256((__m256i *)(out_outcomes + 4 * i), lefts);
      const volatile uint64_t *places = out_outcomes + 4 * i;
      /* One line has all the nodes that the shot may need two levels on. */
      if (level + 2 >= QV_URN_CACHED_LEVELS && level + 2 < bits)
        for (size_t j = 0; j < 4; j++) __builtin_prefetch(urn + 4 * places[j]);
      __m256d first = _mm256_loadu2_m128d(urn + places[2], urn + places[0]);
      __m256d second = _mm256_loadu2_m128d(urn + places[3], urn + places[1]);
      __m256d left = _mm256_unpacklo_pd(first, second), right = _mm256_unpackhi_pd(first, second);
      __m256d goes_right = _mm256_and_pd(_mm256_cmp_pd(rests[i], left, _CMP_GE_OQ),
                                         _mm256_cmp_pd(right, _mm256_setzero_pd(), _CMP_GT_OQ));
      rests[i] -= _mm256_and_pd(left, goes_right);
      nodes[i] = lefts - _mm256_castpd_si256(goes_right);
    }
  for (size_t i = 0; i < QV_URN_VECTORS; i++)
    _mm256_storeu_si256((__m256i *)(out_outcomes + 4 * i),
                        nodes[i] ^ qv_spread_word(UINT64_C(1) << bits));
}

#endif
