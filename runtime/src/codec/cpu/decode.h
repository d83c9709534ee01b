/* A block in one pass, a group at a time from its planes to its reals, in registers. On large
 * arrays the stores bound the speed. */
#ifndef QV_CODEC_CPU_DECODE_H
#define QV_CODEC_CPU_DECODE_H

#include "codec/cpu/planes.h"

INLINE void write_reals(char *to, reals integer, real step, reals centre) {
  store_words(to, (words)(integer * step + centre));
}

INLINE void write_narrow(char *to, words codes, real step, reals centre) {
  integers whole = (integers)(codes >> 1 ^ -(codes & 1));
#if IS_F32
  write_reals(to, __builtin_convertvector(whole, reals), step, centre);
#else
  __auto_type first = __builtin_shufflevector(whole, whole, HALF_LANES(PLUS, 0));
  __auto_type second = __builtin_shufflevector(whole, whole, HALF_LANES(PLUS, LANES / 2));
  write_reals(to, __builtin_convertvector(first, reals), step, centre);
  write_reals(to + sizeof(reals), __builtin_convertvector(second, reals), step, centre);
#endif
}

INLINE void write_wide(char *to, words low, words high, real step, reals centre) {
  const reals rounder = (reals){0} + (real)QV_ROUNDER(false);
  longs halves[2] = {(longs)__builtin_shufflevector(low, high, EACH_LANE(ZIPPED, 0)),
                     (longs)__builtin_shufflevector(low, high, EACH_LANE(ZIPPED, LANES / 2))};
  for (size_t i = 0; i < 2; i++) {
    longs whole = halves[i] >> 1 ^ -(halves[i] & 1);
    write_reals(to + i * sizeof(reals), (reals)(whole + (longs)rounder) - rounder, step, centre);
  }
}

INLINE void read_groups(const char *from, const group_widths *widths, int planes, bool is_wide,
                        real step, reals centre, char *out) {
  enum { GROUP_BYTES = QV_GROUP * sizeof(real), AHEAD = 2048 };
  for (size_t group = 0; group < QV_GROUP; group++, out += GROUP_BYTES) {
    int32_t width = (int32_t)widths->of[group];
    words low[GROUP_VECTORS], high[GROUP_VECTORS];
    /* NOLINTBEGIN(performance-no-int-to-ptr): they may lie beyond the arrays */
    __builtin_prefetch((const char *)((uintptr_t)from + AHEAD));
    for (size_t i = 0; i < GROUP_BYTES; i += 64)
      __builtin_prefetch((const char *)((uintptr_t)out + AHEAD + i), 1);
    /* NOLINTEND(performance-no-int-to-ptr) */
    read_planes(from, width, planes, low);
    if (is_wide) read_planes(from + 32 * sizeof width, width - 32, 32, high);
    UNROLL for (size_t i = 0; i < GROUP_VECTORS; i++) {
      char *to = out + i * LANES * sizeof(real);
      if (is_wide)
        write_wide(to, low[i], high[i], step, centre);
      else
        write_narrow(to, low[i], step, centre);
    }
    from += (size_t)width * sizeof width;
  }
}

static bool read_widths(const char *block, uint32_t size, qv_descriptor descriptor,
                        group_widths *out) {
  uint32_t planes = descriptor.deficit_planes, total = 0, excess = 0;
  read_planes(block + (size - planes) * sizeof size, (int32_t)planes, FEWEST_PLANES, out->vectors);
  for (size_t i = 0; i < QV_GROUP; i++) {
    total += out->of[i] = descriptor.width - out->of[i];
    excess |= out->of[i] >> 31;
  }
  return !excess && qv_head_words(IS_F32, descriptor.is_centred) + total + planes == size;
}

static bool decode(const char *block, uint32_t size, uint32_t count, char *out) {
  if (size == 0) return memset(out, 0, count * sizeof(real)), true;
  uint32_t first;
  memcpy(&first, block, sizeof first);
  if (first == QV_RAW_WIDTH) {
    if ((size - 1) * sizeof size != count * sizeof(real)) return false;
    return memcpy(out, block + sizeof first, count * sizeof(real)), true;
  }
  qv_descriptor descriptor = qv_descriptor_of(first);
  group_widths widths;
  if (!qv_descriptor_fits(descriptor, IS_F32, size) ||
      !read_widths(block, size, descriptor, &widths))
    return false;
  real centres[2] = {0, 0}, step = (real)qv_step_of(IS_F32, descriptor.step_code);
  if (descriptor.is_centred) memcpy(centres, block + sizeof first, sizeof centres);
  reals centre = alternate(centres[0], centres[1]);
  block += qv_head_words(IS_F32, descriptor.is_centred) * sizeof first;
  if (FEWEST_PLANES == 8 && descriptor.width <= 8)
    read_groups(block, &widths, FEWEST_PLANES, false, step, centre, out);
  else if (descriptor.width <= 16)
    read_groups(block, &widths, 16, false, step, centre, out);
  else if (IS_F32 || descriptor.width <= 32)
    read_groups(block, &widths, 32, false, step, centre, out);
  else
    read_groups(block, &widths, 32, true, step, centre, out);
  return true;
}

#endif
