/* Loads and stores of packed tensors. Their blocks pass through a buffer, a group at a time: a lane
 * whose index lies beyond a block's has a block of its own there. */
#ifndef QV_CONTRACT_KERNELS_PACKING_H
#define QV_CONTRACT_KERNELS_PACKING_H

#include "contract/kernels/blocks.h"
#include "contract/kernels/transfers.h"

typedef struct grouping {
  lane_map lanes;      /* in the buffer */
  uint64_t far[WIDTH]; /* the entries at which a group's blocks start */
  size_t block_count;
  int inner_bits, outer_bits;
  walk inner, outer;
} grouping;

static void find_groups(const qv_tile_op *op, grouping *g) {
  const uint64_t *moves = qv_tile_words(op), *lane_bits = moves + op->bits;
  uint64_t near_bits[WIDTH_BITS], far_bits[WIDTH_BITS] = {0};
  int far_count = 0, inner = 0;
  for (int i = 0; i < WIDTH_BITS; i++) {
    bool is_far = lane_bits[i] >= QV_PACK_BLOCK;
    near_bits[i] = is_far ? (uint64_t)QV_PACK_BLOCK << far_count : lane_bits[i];
    if (is_far) far_bits[far_count++] = lane_bits[i];
  }
  map_lanes(near_bits, &g->lanes);
  spread_lanes(far_bits, g->far);
  g->block_count = (size_t)1 << far_count;
  while (inner < op->bits && entry_of(moves[inner]) < QV_PACK_BLOCK) inner++;
  g->inner_bits = inner;
  g->outer_bits = op->bits - inner;
  start_walk(&g->inner, moves, inner);
  start_walk(&g->outer, moves + inner, g->outer_bits);
}

INLINE uint64_t block_byte(uint64_t entry, uint32_t bits) {
  return (entry >> QV_PACK_BLOCK_BITS) * qv_pack_block_words(bits) * sizeof(uint32_t);
}

static void pack_tensor(const qv_tile_op *op, const place *tile, char *to, uint64_t first) {
  _Alignas(QV_TILE_VECTOR_BYTES) real blocks[WIDTH * BLOCK_REALS];
  uint32_t bits = op->pack_bits;
  grouping g;
  find_groups(op, &g);
  FOR_WALK(group, g.outer, g.outer_bits) {
    store_places(&g.lanes, &g.inner, g.inner_bits, tile, place_of(group), blocks);
    for (size_t i = 0; i < g.block_count; i++)
      pack_block(blocks + i * BLOCK_REALS, bits,
                 to + block_byte(first + entry_of(group) + g.far[i], bits));
  }
}

static void unpack_tensor(const qv_tile_op *op, const char *from, uint64_t first, place *tile) {
  enum { AHEAD_BYTES = 1024 };
  _Alignas(QV_TILE_VECTOR_BYTES) real blocks[WIDTH * BLOCK_REALS];
  uint32_t bits = op->pack_bits;
  real unit = unit_of(bits);
  grouping g;
  find_groups(op, &g);
  FOR_WALK(group, g.outer, g.outer_bits) {
    for (size_t i = 0; i < g.block_count; i++) {
      const char *block = from + block_byte(first + entry_of(group) + g.far[i], bits);
      __builtin_prefetch(block + AHEAD_BYTES);
      __builtin_prefetch(block + AHEAD_BYTES + QV_TILE_VECTOR_BYTES);
      unpack_block(block, bits, unit, blocks + i * BLOCK_REALS);
    }
    load_places(&g.lanes, &g.inner, g.inner_bits, blocks + 2 * (first % QV_PACK_BLOCK), tile,
                place_of(group));
  }
}

#endif
