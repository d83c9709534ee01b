/* The one source of the codec's kernels, compiled for each instruction set and precision. */
#include "codec/cpu/decode.h"
#include "codec/cpu/encode.h"

static uint32_t sum(const char *block, uint32_t size) {
  words total = {0}, offsets = (lane_numbers() + 1) * QV_PLACE_FACTOR;
  uint32_t i = 0;
  for (; i + LANES <= size; i += LANES, offsets += (uint32_t)LANES * QV_PLACE_FACTOR) {
    words v = load_words(block + i * sizeof i) + offsets;
    total += QV_SCRAMBLE(v);
  }
  words last = load_words(block + i * sizeof i) + offsets;
  total += QV_SCRAMBLE(last) & (words)(lane_numbers() < size - i);
  uint32_t all = 0;
  for (int lane = 0; lane < LANES; lane++) all += total[lane];
  return all;
}

const qv_codec QV_CODEC = {
    .real_bytes = sizeof(real), .encode = encode, .decode = decode, .sum = sum, .survey = survey};
