/* A block's format, and the choices that make one, for C and for the GPU's kernels. Both must round
 * alike, so neither may fuse a product with a sum. docs/compression.md describes the format. */
#ifndef QV_CODEC_BLOCK_H
#define QV_CODEC_BLOCK_H

#include "base/everywhere.h"
#include "codec/types.h"

#include <float.h>
#include <stdbool.h>
#include <string.h>

enum {
  QV_GROUP = 32, /* reals that share a width; a block has as many groups */
  QV_RAW_WIDTH = 63,
  QV_MAX_DEFICIT_PLANES = 6,
  QV_MAX_BLOCK_WORDS = 1 + 2 * QV_CODEC_BLOCK,
  QV_END_BITS = 36,
  /* Of header.h's header, in 64-bit words. */
  QV_MAX_HEADER_WORDS = 69,
  QV_HEADER_SIZE_WORD = 2,
};

#define QV_END_MASK ((UINT64_C(1) << QV_END_BITS) - 1)

/* Adding 1.5 times the power of two at which a real's last bit is 1 rounds it to an integer, and
 * leaves that in the sum's low bits. */
#define QV_ROUNDER(is_f32) ((is_f32) ? 0x1.8p23 : 0x1.8p52)

QV_EVERYWHERE uint32_t qv_max_width(bool is_f32) { return is_f32 ? 22 : 51; }

QV_EVERYWHERE uint64_t qv_block_count(uint64_t reals) {
  return reals / QV_CODEC_BLOCK + (reals % QV_CODEC_BLOCK != 0);
}

QV_EVERYWHERE uint32_t qv_reals_in_block(uint64_t reals, uint64_t block) {
  uint64_t left = reals - block * QV_CODEC_BLOCK;
  return left < QV_CODEC_BLOCK ? (uint32_t)left : (uint32_t)QV_CODEC_BLOCK;
}

/* A block's first word. */
typedef struct qv_descriptor {
  uint32_t width, deficit_planes;
  bool is_centred;
  uint32_t step_code;
} qv_descriptor;

QV_EVERYWHERE uint32_t qv_descriptor_word(qv_descriptor d) {
  return d.width | d.deficit_planes << 6 | (uint32_t)d.is_centred << 9 | d.step_code << 10;
}

QV_EVERYWHERE qv_descriptor qv_descriptor_of(uint32_t word) {
  qv_descriptor d = {word & 63, word >> 6 & 7, (word >> 9 & 1) != 0, word >> 10};
  return d;
}

/* The descriptor and the centres. */
QV_EVERYWHERE uint32_t qv_head_words(bool is_f32, bool is_centred) {
  return !is_centred ? 1 : is_f32 ? 3 : 5;
}

/* Of a block that is not raw: whether its parts can be read. Its widths must still add up. */
QV_EVERYWHERE bool qv_descriptor_fits(qv_descriptor d, bool is_f32, uint32_t words) {
  return d.width <= qv_max_width(is_f32) && d.deficit_planes <= QV_MAX_DEFICIT_PLANES &&
         qv_head_words(is_f32, d.is_centred) + d.deficit_planes <= words;
}

/* A step is kept as the 22 bits below its sign. */
QV_EVERYWHERE uint32_t qv_step_code(bool is_f32, double step) {
  float narrow = is_f32 ? (float)step : 0;
  uint32_t narrow_bits;
  uint64_t bits;
  memcpy(&narrow_bits, &narrow, sizeof narrow);
  memcpy(&bits, &step, sizeof step);
  return is_f32 ? narrow_bits >> 9 : (uint32_t)(bits >> 41);
}

QV_EVERYWHERE double qv_step_of(bool is_f32, uint32_t code) {
  uint32_t narrow_bits = code << 9;
  uint64_t bits = (uint64_t)code << 41;
  float narrow;
  double step;
  memcpy(&narrow, &narrow_bits, sizeof narrow);
  memcpy(&step, &bits, sizeof step);
  return is_f32 ? narrow : step;
}

/* A block's sum is that of its scrambled words, each offset by its place. The scrambling is one to
 * one, so any change to one word changes the sum. It is a macro as it also serves vectors. */
#define QV_PLACE_FACTOR 0x9e3779b9U
#define QV_SCRAMBLE(word) ((word) ^= (word) >> 16, (word) *= 0x2c1b3c6dU, (word) ^= (word) >> 15)

QV_EVERYWHERE uint32_t qv_scrambled(uint32_t word, uint32_t place) {
  word += (place + 1) * QV_PLACE_FACTOR;
  QV_SCRAMBLE(word);
  return word;
}

/* `end` counts words from the end of the index. */
QV_EVERYWHERE uint64_t qv_index_entry(uint64_t block, uint32_t sum, uint64_t end) {
  return (uint64_t)(qv_scrambled(sum, (uint32_t)block) >> (QV_END_BITS - 32)) << QV_END_BITS | end;
}

typedef enum qv_block_kind {
  QV_BLOCK_ZERO,
  QV_BLOCK_FLAT, /* its centres say all */
  QV_BLOCK_PACKED,
  QV_BLOCK_RAW,
} qv_block_kind;

/* A real becomes the integer nearest (real - centre) * inverse, and comes back as integer * step +
 * centre. The precision holds each of these numbers exactly. */
typedef struct qv_block_plan {
  qv_block_kind kind;
  bool is_centred;
  uint32_t step_code;
  double centre[2], step, inverse;
  double code_limit;  /* above every integer's code */
  double error_scale; /* brings errors near 1, where their squares cannot overflow or vanish */
} qv_block_plan;

QV_EVERYWHERE double qv_larger(double a, double b) { return a > b ? a : b; }

QV_EVERYWHERE double qv_reciprocal(bool is_f32, double x) { return is_f32 ? 1 / (float)x : 1 / x; }

/* Only where it brings every real nearer to 0. Subtracting it is then exact. */
QV_EVERYWHERE double qv_centre_of(bool is_f32, double low, double high) {
  if (!(low > 0 ? high <= 2.5 * low : high < 0 && low >= 2.5 * high)) return 0;
  double middle = low + 0.5 * (high - low);
  return is_f32 ? (float)middle : middle;
}

/* With u the unit roundoff and m the largest magnitude, the roundings on the way there and back add
 * less than 6 u m + bound / 2^21 to the error of half a step, so the step leaves room for them. */
QV_EVERYWHERE qv_block_plan qv_plan_block(bool is_f32, qv_codec_range range, bool is_finite,
                                          qv_codec_bound wanted) {
  const double least = is_f32 ? FLT_MIN : DBL_MIN, most = is_f32 ? FLT_MAX : DBL_MAX;
  qv_block_plan plan = {QV_BLOCK_RAW, false, 0, {0, 0}, 0, 0, 0, 1};
  if (!is_finite) return plan;
  double size =
      qv_larger(qv_larger(range.high[0], -range.low[0]), qv_larger(range.high[1], -range.low[1]));
  double bound = qv_larger(wanted.of_block * size, wanted.absolute), reach = size;
  if (size > bound) {
    reach = 0;
    for (int i = 0; i < 2; i++) {
      double centre = plan.centre[i] = qv_centre_of(is_f32, range.low[i], range.high[i]);
      reach = qv_larger(reach, qv_larger(range.high[i] - centre, centre - range.low[i]));
      plan.is_centred |= centre != 0;
    }
  }
  if (reach <= bound) {
    plan.kind = plan.is_centred ? QV_BLOCK_FLAT : QV_BLOCK_ZERO;
    plan.error_scale = qv_reciprocal(is_f32, qv_larger(reach, least));
    return plan;
  }
  double rounding = (is_f32 ? 0x6p-24 : 0x6p-53) * size;
  if (2 * rounding > bound || bound < 2 * least || size > most / 16) return plan;
  plan.kind = QV_BLOCK_PACKED;
  plan.step_code = qv_step_code(is_f32, 2 * (bound * (1 - 0x1p-20) - rounding));
  plan.step = qv_step_of(is_f32, plan.step_code);
  plan.error_scale = plan.inverse = qv_reciprocal(is_f32, plan.step);
  plan.code_limit = 2 * reach * plan.inverse + 4;
  return plan;
}

#endif
