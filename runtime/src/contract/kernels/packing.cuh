/* Packed tensors, with each block's levels one after another. A warp packs a block, and any thread
 * unpacks any entry. `Code` holds an entry's two levels. Bound by the integer units. */
#ifndef QV_CONTRACT_KERNELS_PACKING_CUH
#define QV_CONTRACT_KERNELS_PACKING_CUH

enum { SHORT_PACK_BITS = 16 };

DEVICE uint32_t high_word(double x) { return (uint32_t)__double2hiint(x) & 0x7fffffff; }

template <class Code, class T>
DEVICE void pack_codes(uint32_t bits, loop l, const entry<T> *tile, uint32_t *tensor,
                       uint64_t first) {
  enum { INFINITE = 0x7ff00000, CODE_BITS = 8 * sizeof(Code), WORDS = sizeof(Code) / 4 };
  const double rounder = 0x1.8p52; /* adding it leaves the nearest integer in the low bits */
  uint32_t mask = (1U << bits) - 1, width = 2 * bits, lane = threadIdx.x % 32;
  double levels = qv_pack_levels(bits);
  /* Lane j makes the block's jth Code, from the entries that reach it. */
  uint32_t source = CODE_BITS * lane / width, skipped = CODE_BITS * lane - source * width;
  ROLLED for (uint32_t round = 0; round < l.rounds; round++) {
    advance(l, round);
    entry<T> z = tile[place_of(l.at)];
    uint32_t re = high_word(z.re), im = high_word(z.im);
    uint32_t word = __reduce_max_sync(ALL_LANES, re > im ? re : im);
    word = word < QV_PACK_LEAST_SCALE ? QV_PACK_LEAST_SCALE : word + (word < INFINITE);
    double inverse = levels * (1 / __hiloint2double((int)word, 0));
    re = (uint32_t)__double2loint(fma((double)z.re, inverse, rounder)) & mask;
    im = (uint32_t)__double2loint(fma((double)z.im, inverse, rounder)) & mask;
    Code code = (Code)im << bits | re, made = __shfl_sync(ALL_LANES, code, (int)source) >> skipped;
    ROLLED for (uint32_t next = 1; (next - 1) * width < CODE_BITS - 1; next++) {
      Code part = __shfl_sync(ALL_LANES, code, (int)(source + next));
      if (next * width - skipped < CODE_BITS) made |= part << (next * width - skipped);
    }
    uint32_t *block =
        tensor + ((first + entry_of(l.at)) >> QV_PACK_BLOCK_BITS) * qv_pack_block_words(bits);
    if (lane == 0) block[0] = word;
    UNROLL for (uint32_t i = 0; i < WORDS; i++) {
      if (lane * WORDS < width) block[1 + lane * WORDS + i] = (uint32_t)(made >> 32 * i);
    }
  }
}

template <class T>
DEVICE void pack(const qv_tile_op &op, loop l, const entry<T> *tile, uint32_t *tensor,
                 uint64_t first) {
  if (op.pack_bits <= SHORT_PACK_BITS)
    pack_codes<uint32_t>(op.pack_bits, l, tile, tensor, first);
  else
    pack_codes<uint64_t>(op.pack_bits, l, tile, tensor, first);
}

template <class Code, class T>
DEVICE void unpack_codes(uint32_t bits, loop l, entry<T> *tile, const uint32_t *tensor,
                         uint64_t first) {
  enum { TOGETHER = 4 /* entries on their way from memory */, WORDS = sizeof(Code) / 4 + 1 };
  T unit = 1 / (T)qv_pack_levels(bits);
  ROLLED for (uint32_t round = 0; round < l.rounds; round += TOGETHER) {
    uint32_t places[TOGETHER], scales[TOGETHER], shifts[TOGETHER], words[TOGETHER][WORDS];
    UNROLL for (uint32_t i = 0; i < TOGETHER; i++) {
      if (round + i >= l.rounds) break;
      advance(l, round + i);
      uint64_t number = first + entry_of(l.at);
      const uint32_t *block = tensor + (number >> QV_PACK_BLOCK_BITS) * qv_pack_block_words(bits);
      uint32_t start = (uint32_t)number % QV_PACK_BLOCK * 2 * bits;
      places[i] = place_of(l.at);
      shifts[i] = start % 32;
      scales[i] = __ldg(block);
      UNROLL for (uint32_t k = 0; k < WORDS; k++) words[i][k] = __ldg(block + start / 32 + 1 + k);
    }
    UNROLL for (uint32_t i = 0; i < TOGETHER; i++) {
      if (round + i >= l.rounds) break;
      Code code = 0;
      UNROLL for (uint32_t k = 0; k + 1 < WORDS; k++) code |=
          (Code)(uint32_t)(((uint64_t)words[i][k + 1] << 32 | words[i][k]) >> shifts[i]) << 32 * k;
      int re = (int)((uint32_t)code << (32 - bits)) >> (32 - bits);
      int im = (int)((uint32_t)(code >> bits) << (32 - bits)) >> (32 - bits);
      T scale = (T)__hiloint2double((int)scales[i], 0);
      tile[places[i]] = {(T)re * unit * scale, (T)im * unit * scale};
    }
  }
}

template <class T>
DEVICE void unpack(const qv_tile_op &op, loop l, const uint32_t *tensor, uint64_t first) {
  if (op.pack_bits <= SHORT_PACK_BITS)
    unpack_codes<uint32_t>(op.pack_bits, l, tile_at<T>(op.place), tensor, first);
  else
    unpack_codes<uint64_t>(op.pack_bits, l, tile_at<T>(op.place), tensor, first);
}

#endif
