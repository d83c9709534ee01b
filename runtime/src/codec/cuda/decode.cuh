/* Each warp finds its block in the index, checks it on its way into the sheet, and unpacks it.
 * Warps share nothing. Writing the reals bounds the speed. */
#ifndef QV_CODEC_CUDA_DECODE_CUH
#define QV_CODEC_CUDA_DECODE_CUH

#include "codec/cuda/warp.cuh"

/* Where a block's reals go: `count` of them, from its number `skipped` on. */
template <class T> struct window {
  T *block; /* where its first would be */
  uint32_t skipped, count;
};

/* These two return the lane's share of the block's sum. */
template <class T> DEVICE uint32_t copy_raw(const uint32_t *from, uint32_t words, window<T> to) {
  uint32_t sum = 0;
  for (uint32_t i = lane(); i < words; i += 32) {
    uint32_t word = __ldg(from + i);
    sum += qv_scrambled(word, i);
    if (i && (i - 1) / (uint32_t)(sizeof(T) / 4) - to.skipped < to.count)
      ((uint32_t *)to.block)[i - 1] = word;
  }
  return sum;
}

DEVICE uint32_t copy_in(const uint32_t *from, uint32_t words, uint32_t *sheet) {
  constexpr uint32_t IN_FLIGHT = 8;
  uint32_t sum = 0;
  ROLLED for (uint32_t i = lane(), at = i; i < words; i += 32 * IN_FLIGHT, at += 33 * IN_FLIGHT) {
    uint32_t v[IN_FLIGHT];
    UNROLL for (uint32_t k = 0; k < IN_FLIGHT; k++) v[k] =
        i + 32 * k < words ? __ldcs(from + i + 32 * k) : 0;
    UNROLL for (uint32_t k = 0; k < IN_FLIGHT; k++) {
      if (i + 32 * k < words) sum += qv_scrambled(sheet[at + 33 * k] = v[k], i + 32 * k);
    }
  }
  return sum;
}

DEVICE void read_planes(uint32_t *sheet, uint32_t at, int width, int widest,
                        uint32_t (&v)[QV_GROUP]) {
  UNROLL for (int i = 0; i < QV_GROUP; i++) v[i] = 0;
  UNROLL for (int half = 0; half < 32; half += 16) {
    if (widest <= half) break;
    UNROLL for (int i = half; i < half + 16; i++) {
      if (i < width) v[i] = word_in(sheet, at + i);
    }
    transpose_half(v + half);
  }
  exchange<16, 32>(v);
}

/* From the block's words in the sheet to its codes there. False if its widths do not add up. */
template <class T> DEVICE bool read_groups(qv_descriptor descriptor, uint32_t words) {
  uint32_t *sheet = warp_sheet<T>(), width = descriptor.width, low[QV_GROUP], high[QV_GROUP];
  words -= descriptor.deficit_planes;
  ROLLED for (uint32_t i = 0; i < descriptor.deficit_planes; i++) {
    width -= (word_in(sheet, words + i) >> lane() & 1) << i;
  }
  uint32_t end = qv_head_words(IS_F32<T>, descriptor.is_centred) + running_sum(width);
  if (__ballot_sync(ALL_LANES, width > descriptor.width || (lane() == 31 && end != words)))
    return false;
  int widest = (int)descriptor.width;
  bool is_wide = !IS_F32<T> && widest > 32;
  read_planes(sheet, end - width, (int)width, widest, low);
  if (is_wide) read_planes(sheet, end - width + 32, (int)width - 32, widest - 32, high);
  __syncwarp();
  copy_group(sheet, low, true);
  if (is_wide) copy_group(sheet + QV_SHEET_WORDS, high, true);
  __syncwarp();
  return true;
}

template <class T> DEVICE T whole_of(uint32_t low, uint32_t high) {
  uint64_t code = (uint64_t)high << 32 | low, whole = code >> 1 ^ -(code & 1);
  const T rounder = (T)QV_ROUNDER(IS_F32<T>);
  if (IS_F32<T>)
    return (T)__uint_as_float((uint32_t)whole + __float_as_uint((float)rounder)) - rounder;
  return (T)__longlong_as_double((int64_t)whole + __double_as_longlong(rounder)) - rounder;
}

/* A width of 0 needs no sheet. */
template <class T>
DEVICE void write_reals(uint32_t widest, T step, const T (&centres)[2], window<T> to) {
  uint32_t *sheet = warp_sheet<T>();
  bool is_whole = to.count == QV_CODEC_BLOCK && (uintptr_t)to.block % 16 == 0;
  UNROLL for (int i = 0; i < QV_GROUP; i += RUN<T>) {
    run_of<uint32_t, RUN<T>> low = {}, high = {};
    run_of<T, RUN<T>> run;
    if (widest) low = codes_in<T>(sheet, i);
    if (!IS_F32<T> && widest > 32) high = codes_in<T>(sheet + QV_SHEET_WORDS, i);
    UNROLL for (int k = 0; k < RUN<T>; k++) run.at[k] =
        whole_of<T>(low.at[k], high.at[k]) * step + centres[k % 2];
    uint32_t place = place_of<T>(i);
    if (is_whole) {
      *(run_of<T, RUN<T>> *)(to.block + place) = run;
      continue;
    }
    UNROLL for (int k = 0; k < RUN<T>; k++) {
      if (place + k - to.skipped < to.count) to.block[place + k] = run.at[k];
    }
  }
}

template <class T> DEVICE window<T> window_of(const qv_codec_call &call, uint64_t number) {
  uint64_t start = number * QV_CODEC_BLOCK;
  uint32_t skipped = start < call.first ? (uint32_t)(call.first - start) : 0;
  return {(T *)(call.reals + (start - call.first) * sizeof(T)), skipped,
          qv_reals_in_block(call.first + call.wanted, number) - skipped};
}

/* False if it is damaged. */
template <class T>
DEVICE bool decode_block(const qv_codec_call &call, uint64_t number, uint64_t last) {
  uint64_t blocks = qv_block_count(call.count), offset = 0, limit = call.bytes;
  if (call.places) {
    offset = ((const uint64_t *)call.places)[0];
    limit = ((const uint64_t *)call.places)[1];
  }
  if (limit > call.bytes || offset > limit || limit - offset < 8 * blocks) return false;
  const uint64_t *index = (const uint64_t *)(call.body + offset);
  uint64_t entry = index[number], end = entry & QV_END_MASK;
  uint64_t start = number ? index[number - 1] & QV_END_MASK : 0;
  if (number == last && lane() == 0) {
    uint64_t first = call.first / QV_CODEC_BLOCK,
             before = first ? index[first - 1] & QV_END_MASK : 0;
    ((uint64_t *)call.step_words)[1] = 8 * (last + 1 - first) + 4 * (end - before);
  }
  if (end - start > QV_MAX_BLOCK_WORDS || 8 * blocks + 4 * end > limit - offset) return false;

  const uint32_t *from = (const uint32_t *)(index + blocks) + start;
  uint32_t *sheet = warp_sheet<T>(), words = (uint32_t)(end - start);
  window<T> to = window_of<T>(call, number);
  bool is_raw =
      words == 1 + qv_reals_in_block(call.count, number) * (sizeof(T) / 4) && *from == QV_RAW_WIDTH;
  if (!is_raw && words > QV_CODEC_BLOCK * (sizeof(T) / 4)) return false;
  uint32_t share = is_raw ? copy_raw(from, words, to) : copy_in(from, words, sheet);
  __syncwarp();
  if (qv_index_entry(number, __reduce_add_sync(ALL_LANES, share), end) != entry) return false;
  if (is_raw) return true;

  qv_descriptor descriptor = qv_descriptor_of(words ? sheet[0] : 0);
  if (words && !qv_descriptor_fits(descriptor, IS_F32<T>, words)) return false;
  T centres[2] = {0, 0};
  if (descriptor.is_centred) memcpy(centres, sheet + 1, sizeof centres);
  if (words && !read_groups<T>(descriptor, words)) return false;
  write_reals(descriptor.width, (T)qv_step_of(IS_F32<T>, descriptor.step_code), centres, to);
  return true;
}

template <class T> DEVICE void decode(const qv_codec_call &call) {
  uint64_t number = call.first / QV_CODEC_BLOCK + (uint64_t)blockIdx.x * QV_DECODER_WARPS + warp();
  uint64_t last = (call.first + call.wanted - 1) / QV_CODEC_BLOCK;
  if (number <= last && !decode_block<T>(call, number, last) && lane() == 0)
    atomicMin((unsigned long long *)call.step_words, (unsigned long long)number);
}

#endif
