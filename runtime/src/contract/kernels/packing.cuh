/* Packed tensors, with each block's levels one after another. A warp packs a block, and any thread
 * unpacks any entry. Bound by the integer units. */
#ifndef QV_CONTRACT_KERNELS_PACKING_CUH
#define QV_CONTRACT_KERNELS_PACKING_CUH

DEVICE uint32_t high_word(double x) { return (uint32_t)__double2hiint(x) & 0x7fffffff; }

template <class T>
DEVICE void pack(const qv_tile_op &op, loop l, const entry<T> *tile, uint32_t *tensor,
                 uint64_t first) {
  enum { INFINITE = 0x7ff00000 };
  const double rounder = 0x1.8p52; /* adding it leaves the nearest integer in the low bits */
  uint32_t bits = op.pack_bits, mask = (1U << bits) - 1, width = 2 * bits;
  double levels = qv_pack_levels(bits);
  /* Lane j makes bits 64 j and up, from the entries that reach them. */
  uint32_t lane = threadIdx.x % 32, first_source = 64 * lane / width;
  ROLLED for (uint32_t round = 0; round < l.rounds; round++) {
    advance(l, round);
    entry<T> z = tile[place_of(l.at)];
    uint32_t re = high_word(z.re), im = high_word(z.im);
    uint32_t word = __reduce_max_sync(ALL_LANES, re > im ? re : im);
    word = word < QV_PACK_LEAST_SCALE ? QV_PACK_LEAST_SCALE : word + (word < INFINITE);
    double inverse = levels / __hiloint2double((int)word, 0);
    re = (uint32_t)__double2loint(fma((double)z.re, inverse, rounder)) & mask;
    im = (uint32_t)__double2loint(fma((double)z.im, inverse, rounder)) & mask;
    uint64_t code = (uint64_t)im << bits | re, made = 0;
    int source = (int)first_source, start = (int)(first_source * width - 64 * lane);
    ROLLED for (uint32_t reach = 0; reach < 63 + width; reach += width) {
      uint64_t part = __shfl_sync(ALL_LANES, code, source++);
      if (start < 64) made |= start < 0 ? part >> -start : part << start;
      start += (int)width;
    }
    uint32_t *block =
        tensor + ((first + entry_of(l.at)) >> QV_PACK_BLOCK_BITS) * qv_pack_block_words(bits);
    if (lane < bits) {
      block[1 + 2 * lane] = (uint32_t)made;
      block[2 + 2 * lane] = (uint32_t)(made >> 32);
    } else if (lane == 31) {
      block[0] = word;
    }
  }
}

DEVICE double level_of(uint32_t code, uint32_t bits) {
  return (int)(code << (32 - bits)) >> (32 - bits);
}

template <class T>
DEVICE void unpack(const qv_tile_op &op, loop l, const uint32_t *tensor, uint64_t first) {
  enum { TOGETHER = 4 }; /* entries on their way from memory */
  uint32_t bits = op.pack_bits;
  double unit = 1.0 / qv_pack_levels(bits);
  ROLLED for (uint32_t round = 0; round < l.rounds; round += TOGETHER) {
    uint32_t places[TOGETHER], scales[TOGETHER], shifts[TOGETHER], words[TOGETHER][3];
    UNROLL for (uint32_t i = 0; i < TOGETHER; i++) {
      if (round + i < l.rounds) advance(l, round + i);
      uint64_t number = first + entry_of(l.at);
      const uint32_t *block = tensor + (number >> QV_PACK_BLOCK_BITS) * qv_pack_block_words(bits);
      uint32_t start = (uint32_t)number % QV_PACK_BLOCK * 2 * bits;
      places[i] = place_of(l.at);
      shifts[i] = start % 32;
      scales[i] = __ldg(block);
      words[i][0] = __ldg(block + 1 + start / 32);
      words[i][1] = __ldg(block + 2 + start / 32);
      words[i][2] = bits > 16 ? __ldg(block + 3 + start / 32) : 0;
    }
    UNROLL for (uint32_t i = 0; i < TOGETHER; i++) {
      uint64_t code = ((uint64_t)words[i][1] << 32 | words[i][0]) >> shifts[i] |
                      (uint64_t)words[i][2] << 32 << (31 - shifts[i]) << 1;
      double step = __hiloint2double((int)scales[i], 0) * unit;
      tile_at<T>(op.place)[places[i]] = {(T)(level_of((uint32_t)code, bits) * step),
                                         (T)(level_of((uint32_t)(code >> bits), bits) * step)};
    }
  }
}

#endif
