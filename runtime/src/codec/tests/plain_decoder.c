/* The format, as its description has it. It shares nothing with the library. */
#include "arrays.h"

#include "base/array.h"

#include <string.h>

static uint64_t read_number(const char *from, size_t bytes) {
  uint64_t number = 0;
  memcpy(&number, from, bytes);
  return number;
}

static double real_from_bits(uint64_t bits, bool is_f32) {
  float narrow;
  double wide;
  memcpy(&narrow, &bits, sizeof narrow);
  memcpy(&wide, &bits, sizeof wide);
  return is_f32 ? narrow : wide;
}

static uint64_t gather(const char *planes, size_t width, size_t member) {
  uint64_t code = 0;
  for (size_t plane = 0; plane < width; plane++)
    code |= (read_number(planes + 4 * plane, 4) >> member & 1) << plane;
  return code;
}

static uint32_t scramble(uint32_t word, size_t place) {
  word += (uint32_t)(place + 1) * 0x9e3779b9U;
  word = (word ^ word >> 16) * 0x2c1b3c6dU;
  return word ^ word >> 15;
}

static void read_block(const char *block, size_t words, size_t count, bool is_f32, char *out) {
  size_t size = is_f32 ? 4 : 8;
  uint64_t descriptor = words ? read_number(block, 4) : 0;
  if (descriptor == 63) {
    memcpy(out, block + 4, count * size);
    return;
  }
  size_t widest = descriptor & 63, deficit_planes = descriptor >> 6 & 7,
         centres = descriptor >> 9 & 1 ? 2 : 0;
  double step = real_from_bits(descriptor >> 10 << (is_f32 ? 9 : 41), is_f32);
  const char *planes = block + 4 + centres * size;
  for (size_t i = 0; i < count; i++) {
    size_t width = widest - gather(block + 4 * (words - deficit_planes), deficit_planes, i / 32);
    uint64_t code = gather(planes, width, i % 32);
    double whole = (double)(code % 2 ? -1 - (int64_t)(code / 2) : (int64_t)(code / 2));
    double centre =
        centres ? real_from_bits(read_number(block + 4 + i % 2 * size, size), is_f32) : 0;
    volatile double product = is_f32 ? (float)(whole * step) : whole * step;
    if (is_f32)
      ((float *)out)[i] = (float)product + (float)centre;
    else
      ((double *)out)[i] = product + centre;
    if (i % 32 == 31) planes += 4 * width;
  }
}

void test_plain_decompress(test_bytes compressed, void *out_reals) {
  size_t type = read_number(compressed.data + 24, 4), rank = read_number(compressed.data + 28, 4);
  size_t count = type < 2 ? 1 : 2, size = type % 2 ? 4 : 8, start = 0;
  for (size_t axis = 0; axis < rank; axis++)
    count *= read_number(compressed.data + 40 + 8 * axis, 8);
  size_t blocks = (count + 1023) / 1024;
  const char *index = compressed.data + 40 + 8 * rank, *words = index + 8 * blocks;
  for (size_t block = 0; block < blocks; block++) {
    uint64_t entry = read_number(index + 8 * block, 8), end = entry << 28 >> 28;
    uint32_t sum = 0;
    for (size_t i = start; i < end; i++)
      sum += scramble((uint32_t)read_number(words + 4 * i, 4), i - start);
    CHECK(entry >> 36 == scramble(sum, block) >> 4, "block %zu has another check", block);
    read_block(words + 4 * start, end - start, QV_MIN(count - 1024 * block, 1024), type % 2,
               (char *)out_reals + 1024 * block * size);
    start = end;
  }
  CHECK(words + 4 * start == compressed.data + compressed.size, "bytes are left over");
}
