/* The random numbers of shots, for C and for the GPU's kernels. Each is a function of the seed, the
 * row, the draw and the shot, so neither the order of the work nor its division changes one.
 *
 * The function is Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011). One call turns the first
 * three into a key and half a counter. The other half counts pairs of shots. */
#ifndef QV_SHOTS_RANDOM_H
#define QV_SHOTS_RANDOM_H

#include "base/everywhere.h"

#include <stdint.h>
#include <string.h>

#define QV_PHILOX_ROUNDS 10
#define QV_PHILOX_MULTIPLIER_0 0xd2511f53U
#define QV_PHILOX_MULTIPLIER_1 0xcd9e8d57U
#define QV_PHILOX_KEY_STEP_0 0x9e3779b9U
#define QV_PHILOX_KEY_STEP_1 0xbb67ae85U

/* The bits of 1.0, and the number that takes a double in [1, 2) to the middle of its step. */
#define QV_UNIFORM_EXPONENT UINT64_C(0x3ff0000000000000)
#define QV_UNIFORM_OFFSET (1 - 0x1p-53)

typedef struct qv_random_bits {
  uint64_t low, high;
} qv_random_bits;

/* Philox's 32-bit words lie in these from the least significant on. */
QV_EVERYWHERE qv_random_bits qv_philox(uint64_t key, uint64_t counter_low, uint64_t counter_high) {
  uint32_t a = (uint32_t)counter_low, b = (uint32_t)(counter_low >> 32);
  uint32_t c = (uint32_t)counter_high, d = (uint32_t)(counter_high >> 32);
  for (uint32_t i = 0; i < QV_PHILOX_ROUNDS; i++) {
    uint64_t left = (uint64_t)a * QV_PHILOX_MULTIPLIER_0;
    uint64_t right = (uint64_t)c * QV_PHILOX_MULTIPLIER_1;
    a = (uint32_t)(right >> 32) ^ b ^ ((uint32_t)key + i * QV_PHILOX_KEY_STEP_0);
    c = (uint32_t)(left >> 32) ^ d ^ ((uint32_t)(key >> 32) + i * QV_PHILOX_KEY_STEP_1);
    b = (uint32_t)right;
    d = (uint32_t)left;
  }
  qv_random_bits bits = {(uint64_t)b << 32 | a, (uint64_t)d << 32 | c};
  return bits;
}

/* One number for each shot of a row. A shot that needs several takes them from different draws. */
typedef struct qv_draws {
  uint64_t key, counter_high;
} qv_draws;

QV_EVERYWHERE qv_draws qv_draws_of(uint64_t seed, uint64_t row, uint64_t draw) {
  qv_random_bits bits = qv_philox(seed, row, draw);
  qv_draws draws = {bits.low, bits.high};
  return draws;
}

/* An odd multiple of 2^-53, and so neither 0 nor 1. */
QV_EVERYWHERE double qv_uniform_from(uint64_t bits) {
  double number;
  bits = bits >> 12 | QV_UNIFORM_EXPONENT;
  memcpy(&number, &bits, sizeof number);
  return number - QV_UNIFORM_OFFSET;
}

/* The low half is for shot 2 * pair, and the high half for the next. */
QV_EVERYWHERE qv_random_bits qv_pair_bits(qv_draws draws, uint64_t pair) {
  return qv_philox(draws.key, pair, draws.counter_high);
}

QV_EVERYWHERE double qv_uniform(qv_draws draws, uint64_t shot) {
  qv_random_bits bits = qv_pair_bits(draws, shot / 2);
  return qv_uniform_from(shot % 2 ? bits.high : bits.low);
}

#endif
