/* A block in three passes, all but the first within the first cache: its range, its codes, their
 * planes. The later two fetch the next block, so on large arrays memory bounds the speed. */
#ifndef QV_CODEC_CPU_ENCODE_H
#define QV_CODEC_CPU_ENCODE_H

#include "codec/cpu/planes.h"

#include <math.h>

enum { BLOCK_BYTES = QV_CODEC_BLOCK * sizeof(real), LINE = 64 };

/* Half a block's lines are fetched in each pass, so that memory is never idle for long. */
INLINE void fetch_ahead(const char *block, size_t half, size_t group) {
  enum { BYTES = BLOCK_BYTES / 2 / QV_GROUP };
  uintptr_t ahead = (uintptr_t)block + BLOCK_BYTES + half * BLOCK_BYTES / 2 + group * BYTES;
  /* NOLINTNEXTLINE(performance-no-int-to-ptr): it may lie beyond the array */
  for (size_t i = 0; i < BYTES; i += LINE) __builtin_prefetch((const char *)(ahead + i));
}

/* The range is of no use unless this returns true, for a block that is all finite. */
static bool find_range(const char *block, qv_codec_range *out_range) {
  enum { CHAINS = 4 };
  reals low[CHAINS], high[CHAINS];
  words strays = {0};
  for (size_t k = 0; k < CHAINS; k++) low[k] = high[k] = (reals)load_words(block);
  for (size_t at = 0; at < BLOCK_BYTES; at += CHAINS * sizeof(reals)) {
    UNROLL for (size_t k = 0; k < CHAINS; k++) {
      reals x = (reals)load_words(block + at + k * sizeof(reals));
      low[k] = lower(x, low[k]);
      high[k] = higher(x, high[k]);
      strays |= (words)(x - x); /* NOLINT(misc-redundant-expression): NaN unless it is finite */
    }
  }
  reals lows = lower(lower(low[0], low[1]), lower(low[2], low[3]));
  reals highs = higher(higher(high[0], high[1]), higher(high[2], high[3]));
#define FOLD(f, v, side)                                                                           \
  f(v, (reals)__builtin_shufflevector((words)(v), (words)(v), EACH_LANE(PARTNER, side)))
  if (LANES > 8) lows = FOLD(lower, lows, 8), highs = FOLD(higher, highs, 8);
  if (LANES > 4) lows = FOLD(lower, lows, 4), highs = FOLD(higher, highs, 4);
  if (IS_F32) lows = FOLD(lower, lows, 2), highs = FOLD(higher, highs, 2);
  *out_range = (qv_codec_range){{lows[0], lows[1]}, {highs[0], highs[1]}};
  return !occupied_lanes(strays);
}

static qv_codec_range survey(const char *from, uint32_t count) {
  qv_codec_range range;
  if (count == QV_CODEC_BLOCK && find_range(from, &range)) return range;
  range = qv_empty_range();
  for (uint32_t i = 0; i < count; i++) {
    real x;
    memcpy(&x, from + i * sizeof x, sizeof x);
    if (!isfinite(x)) continue;
    if (x < range.low[i % 2]) range.low[i % 2] = x;
    if (x > range.high[i % 2]) range.high[i % 2] = x;
  }
  return range;
}

typedef struct quantiser {
  reals centre;
  real step, inverse, error_scale;
} quantiser;

/* Returns the rounder plus the integers. */
INLINE reals round_reals(const char *from, const quantiser *q, bool measures, reals *squares) {
  const real rounder = (real)QV_ROUNDER(IS_F32);
  reals x = (reals)load_words(from), rounded = (x - q->centre) * q->inverse + rounder;
  if (measures) {
    reals error = (x - ((rounded - rounder) * q->step + q->centre)) * q->error_scale;
    *squares += error * error;
  }
  return rounded;
}

/* A code is twice its integer, with all bits flipped if that is negative. */
INLINE double find_codes(const char *block, const qv_block_plan *plan, bool measures, bool is_wide,
                         block_codes *out) {
  const quantiser q = {alternate(plan->centre[0], plan->centre[1]), (real)plan->step,
                       (real)plan->inverse, (real)plan->error_scale};
  const reals rounder = (reals){0} + (real)QV_ROUNDER(IS_F32);
  reals squares[2] = {{0}, {0}};
  for (size_t group = 0; group < QV_GROUP; group++) {
    fetch_ahead(block, 0, group);
    UNROLL for (size_t k = 0; k < GROUP_VECTORS; k++) {
      size_t i = group * GROUP_VECTORS + k;
      const char *from = block + i * LANES * sizeof(real);
      words whole;
      if (IS_F32) {
        whole = (words)round_reals(from, &q, measures, &squares[k % 2]) - (words)rounder;
      } else {
        longs a = (longs)round_reals(from, &q, measures, &squares[0]);
        longs b = (longs)round_reals(from + sizeof(reals), &q, measures, &squares[1]);
        if (is_wide) {
          a -= (longs)rounder, b -= (longs)rounder;
          a = a << 1 ^ -(a >> 63), b = b << 1 ^ -(b >> 63);
          out->high[i] = __builtin_shufflevector((words)a, (words)b, EACH_LANE(TWICE_PLUS, 1));
        }
        whole = __builtin_shufflevector((words)a, (words)b, EACH_LANE(TWICE_PLUS, 0));
      }
      out->low[i] = is_wide ? whole : whole << 1 ^ (words)((integers)whole >> 31);
    }
  }
  double sum = 0;
  squares[0] += squares[1];
  for (int i = 0; measures && i < REAL_LANES; i++) sum += squares[0][i];
  return measures ? sum / plan->error_scale / plan->error_scale : 0;
}

INLINE char *write_groups(const char *block, const block_codes *codes, int planes, bool is_wide,
                          char *out, group_widths *out_widths) {
  for (size_t group = 0; group < QV_GROUP; group++) {
    fetch_ahead(block, 1, group);
    uint32_t width = write_planes(codes->low + group * GROUP_VECTORS, planes, out);
    if (is_wide) {
      uint32_t more =
          write_planes(codes->high + group * GROUP_VECTORS, 32, out + 32 * sizeof width);
      if (more) width = 32 + more;
    }
    out_widths->of[group] = width;
    out += width * sizeof width;
  }
  return out;
}

static char *write_packed(const char *block, const block_codes *codes, double code_limit,
                          qv_descriptor *descriptor, char *out) {
  group_widths widths;
  if (FEWEST_PLANES == 8 && code_limit <= 0x1p8)
    out = write_groups(block, codes, FEWEST_PLANES, false, out, &widths);
  else if (code_limit <= 0x1p16)
    out = write_groups(block, codes, 16, false, out, &widths);
  else
    out = write_groups(block, codes, 32, !IS_F32 && code_limit > 0x1p32, out, &widths);
  uint32_t widest = 0;
  for (size_t i = 0; i < QV_GROUP; i++) widest = widths.of[i] > widest ? widths.of[i] : widest;
  for (size_t i = 0; i < GROUP_VECTORS; i++) widths.vectors[i] = widest - widths.vectors[i];
  descriptor->width = widest;
  descriptor->deficit_planes = write_planes(widths.vectors, FEWEST_PLANES, out);
  return out + descriptor->deficit_planes * sizeof widest;
}

static void pad(real *block, uint32_t count, double even, double odd) {
  for (uint32_t i = count; i < QV_CODEC_BLOCK; i++) block[i] = (real)(i % 2 ? odd : even);
}

static uint32_t encode(const char *from, uint32_t count, qv_codec_bound bound, char *out_block,
                       double *squared_error) {
  real padded[QV_CODEC_BLOCK];
  if (count < QV_CODEC_BLOCK) {
    from = memcpy(padded, from, count * sizeof(real));
    pad(padded, count, padded[0], padded[count > 1]);
  }
  qv_codec_range range;
  bool is_finite = find_range(from, &range);
  qv_block_plan plan = qv_plan_block(IS_F32, range, is_finite, bound);
  if (plan.kind == QV_BLOCK_RAW) {
    memcpy(out_block, &(uint32_t){QV_RAW_WIDTH}, sizeof(uint32_t));
    memcpy(out_block + sizeof(uint32_t), from, count * sizeof(real));
    return 1 + count * (uint32_t)(sizeof(real) / sizeof(uint32_t));
  }
  pad(padded, count, plan.centre[0], plan.centre[1]);

  block_codes codes;
  double error = 0;
  if (!IS_F32 && plan.code_limit > 0x1p32)
    error = find_codes(from, &plan, true, true, &codes);
  else if (squared_error)
    error = find_codes(from, &plan, true, false, &codes);
  else if (plan.kind == QV_BLOCK_PACKED)
    find_codes(from, &plan, false, false, &codes);
  if (squared_error) *squared_error += error;
  if (plan.kind == QV_BLOCK_ZERO) return 0;

  qv_descriptor descriptor = {.is_centred = plan.is_centred, .step_code = plan.step_code};
  real centres[2] = {(real)plan.centre[0], (real)plan.centre[1]};
  memcpy(out_block + sizeof(uint32_t), centres, sizeof centres);
  char *end = out_block + qv_head_words(IS_F32, plan.is_centred) * sizeof(uint32_t);
  if (plan.kind == QV_BLOCK_PACKED)
    end = write_packed(from, &codes, plan.code_limit, &descriptor, end);
  memcpy(out_block, &(uint32_t){qv_descriptor_word(descriptor)}, sizeof(uint32_t));
  return (uint32_t)((size_t)(end - out_block) / sizeof(uint32_t));
}

#endif
