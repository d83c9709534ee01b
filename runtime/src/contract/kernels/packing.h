/* Loads and stores of packed tensors, in image.h's blocks. Bound by the scalar units. */
#ifndef QV_CONTRACT_KERNELS_PACKING_H
#define QV_CONTRACT_KERNELS_PACKING_H

#include "contract/kernels/transfers.h"

enum { BLOCK_REALS = 2 * QV_PACK_BLOCK, WORD_BITS = 32 };

typedef uint64_t codes __attribute__((vector_size(8 * LANES)));
typedef uint32_t words __attribute__((vector_size(4 * LANES)));
typedef int32_t levels __attribute__((vector_size(4 * LANES)));

INLINE double scale_of(uint32_t word) {
  uint64_t bits = (uint64_t)word << WORD_BITS;
  double scale;
  memcpy(&scale, &bits, sizeof scale);
  return scale;
}

/* NaN and infinity make it one that is not finite. */
INLINE uint32_t find_scale(const real *parts) {
  const lane_int magnitude_bits = (lane_int)(UINT64_MAX >> (65 - 8 * QV_REAL_BYTES));
  lane_int most = 0;
  for (size_t i = 0; i < BLOCK_REALS; i++) {
    lane_int bits;
    memcpy(&bits, &parts[i], sizeof bits);
    most = (bits & magnitude_bits) > most ? bits & magnitude_bits : most;
  }
  real largest;
  memcpy(&largest, &most, sizeof largest);
  double widened = largest;
  uint64_t bits;
  memcpy(&bits, &widened, sizeof bits);
  uint32_t word = (uint32_t)(bits >> WORD_BITS) + (widened < INFINITY);
  return word > QV_PACK_LEAST_SCALE ? word : QV_PACK_LEAST_SCALE;
}

/* Returns the step between its levels. */
static double pack_block(const real *parts, uint32_t bits, char *to) {
  uint32_t word = find_scale(parts);
  memcpy(to, &word, sizeof word);
  to += sizeof word;
  double inverse = qv_pack_levels(bits) / scale_of(word);
  uint64_t mask = (UINT64_C(1) << bits) - 1, entries[QV_PACK_BLOCK];
  for (size_t i = 0; i < QV_PACK_BLOCK; i++) {
    /* Adding this leaves the nearest integer in the low bits. */
    double rounded[2] = {parts[2 * i] * inverse + 0x1.8p52, parts[2 * i + 1] * inverse + 0x1.8p52};
    uint64_t re, im;
    memcpy(&re, &rounded[0], sizeof re);
    memcpy(&im, &rounded[1], sizeof im);
    entries[i] = (re & mask) | (im & mask) << bits;
  }
  uint32_t width = 2 * bits, count = QV_PACK_BLOCK;
  for (; width <= WORD_BITS && count > QV_PACK_BLOCK / 2; width *= 2, count /= 2)
    for (size_t i = 0; i < QV_PACK_BLOCK / 2; i++)
      entries[i] = entries[2 * i] | entries[2 * i + 1] << width;
  uint64_t pending = 0;
  for (uint32_t i = 0, filled = 0; i < count; i++) {
    pending |= entries[i] << filled;
    filled += width;
    if (filled < 64) continue;
    memcpy(to, &pending, sizeof pending);
    to += sizeof pending;
    filled -= 64;
    pending = entries[i] >> 1 >> (width - filled - 1);
  }
  return 1 / inverse;
}

INLINE uint64_t block_byte(uint64_t entry, uint32_t bits) {
  return (entry >> QV_PACK_BLOCK_BITS) * qv_pack_block_words(bits) * sizeof(uint32_t);
}

/* A lane whose index lies beyond a block's has blocks of its own, which are filled side by side.
 * Returns the sum of the squares of the rounding, as uniform errors would give it. */
static double pack_tensor(const qv_tile_op *op, const place *tile, char *to, uint64_t first) {
  const uint64_t *moves = qv_tile_words(op), *lane_bits = moves + op->bits;
  uint64_t near_bits[WIDTH_BITS], far_bits[WIDTH_BITS] = {0}, near[WIDTH], far[WIDTH];
  int far_count = 0, inner = 0;
  for (int i = 0; i < WIDTH_BITS; i++) {
    bool is_far = lane_bits[i] >= QV_PACK_BLOCK;
    near_bits[i] = is_far ? (uint64_t)QV_PACK_BLOCK << far_count : lane_bits[i];
    if (is_far) far_bits[far_count++] = lane_bits[i];
  }
  spread_lanes(near_bits, near);
  spread_lanes(far_bits, far);
  bool is_adjacent = are_adjacent(near_bits);
  while (inner < op->bits && entry_of(moves[inner]) < QV_PACK_BLOCK) inner++;
  walk within, across;
  start_walk(&within, moves, inner);
  start_walk(&across, moves + inner, op->bits - inner);
  _Alignas(QV_TILE_VECTOR_BYTES) real blocks[WIDTH * BLOCK_REALS];
  double squares = 0;
  FOR_WALK(group, across, op->bits - inner) {
    FOR_WALK(at, within, inner) {
      const place *from = &tile[place_of(group ^ at)];
      if (is_adjacent)
        zip(from, blocks + 2 * entry_of(at));
      else
        scatter(from, near, blocks + 2 * entry_of(at));
    }
    for (size_t i = 0; i < (size_t)1 << far_count; i++) {
      char *block = to + block_byte(first + entry_of(group) + far[i], op->pack_bits);
      double step = pack_block(blocks + i * BLOCK_REALS, op->pack_bits, block);
      squares += step * step;
    }
  }
  return squares * BLOCK_REALS / 12;
}

INLINE vec part_of(codes all, uint32_t bits, wide steps) {
  levels level = (levels)(__builtin_convertvector(all, words) << (WORD_BITS - bits));
  return narrow(__builtin_convertvector(level >> (WORD_BITS - bits), wide) * steps);
}

static void unpack_tensor(const qv_tile_op *op, const char *from, uint64_t first, place *tile) {
  uint32_t bits = op->pack_bits;
  uint64_t entries[WIDTH], lane_blocks[WIDTH], lane_starts[WIDTH];
  spread_lanes(qv_tile_words(op) + op->bits, entries);
  for (int lane = 0; lane < WIDTH; lane++) {
    lane_blocks[lane] = block_byte(entries[lane], bits);
    lane_starts[lane] =
        8 * lane_blocks[lane] + WORD_BITS + entries[lane] % QV_PACK_BLOCK * 2 * bits;
  }
  bool shares_scale = lane_blocks[WIDTH - 1] == 0;
  double unit = 1.0 / qv_pack_levels(bits);
  walk w;
  start_walk(&w, qv_tile_words(op), op->bits);
  FOR_WALK(at, w, op->bits) {
    uint64_t entry = first + entry_of(at), start = entry % QV_PACK_BLOCK * 2 * bits;
    const char *block = from + block_byte(entry, bits);
    UNROLL for (size_t part = 0; part < PARTS; part++) {
      codes all, starts;
      memcpy(&starts, lane_starts + part * LANES, sizeof starts);
      UNROLL for (size_t lane = 0; lane < LANES; lane++) {
        uint64_t code;
        memcpy(&code, block + (start + lane_starts[part * LANES + lane]) / 8, sizeof code);
        all[lane] = code;
      }
      all >>= (starts + start) % 8;
      uint32_t word;
      memcpy(&word, block, sizeof word);
      wide steps = splat_wide(scale_of(word));
      if (!shares_scale) {
        UNROLL for (size_t lane = 0; lane < LANES; lane++) {
          memcpy(&word, block + lane_blocks[part * LANES + lane], sizeof word);
          steps[lane] = scale_of(word);
        }
      }
      tile[place_of(at)].re[part] = part_of(all, bits, steps * unit);
      tile[place_of(at)].im[part] = part_of(all >> bits, bits, steps * unit);
    }
  }
}

/* Of a store's entries. */
static double sum_squares(const qv_tile_op *op, const place *tile) {
  wide re = {0}, im = {0};
  for (const place *at = tile; at < tile + ((size_t)1 << op->bits); at++) {
    UNROLL for (int part = 0; part < PARTS; part++) {
      re += widen(at->re[part]) * widen(at->re[part]);
      im += widen(at->im[part]) * widen(at->im[part]);
    }
  }
  double sum = 0;
  for (int lane = 0; lane < LANES; lane++) sum += re[lane] + im[lane];
  for (int i = 0; i < WIDTH_BITS; i++)
    if (!qv_tile_words(op)[op->bits + i]) sum /= 2;
  return sum;
}

#endif
