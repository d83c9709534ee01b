/* Loads and stores of packed tensors. Their blocks pass through a buffer in groups, so that each
 * phase has independent work, and the next group's memory is fetched meanwhile. */
#ifndef QV_CONTRACT_KERNELS_PACKING_H
#define QV_CONTRACT_KERNELS_PACKING_H

#include "contract/kernels/blocks.h"
#include "contract/kernels/transfers.h"

#include <stddef.h>

enum { GROUP_BITS = 4, GROUP = 1 << GROUP_BITS, LINE_BYTES = 64 };

/* A group has the lanes, and the loop's first bits. */
typedef struct grouping {
  lane_map lanes; /* in the buffer, as `inner` is */
  walk inner, outer;
  int inner_bits, outer_bits;
  size_t block_count, block_bytes;
  uint64_t block_starts[GROUP]; /* in bytes, from the first one's */
} grouping;

INLINE uint64_t block_start(const grouping *g, uint64_t entry) {
  return (entry >> QV_PACK_BLOCK_BITS) * g->block_bytes;
}

/* Returns what a move of that many entries is in the buffer. */
INLINE uint64_t add_to_group(grouping *g, uint64_t entries) {
  if (entries < QV_PACK_BLOCK) return entries;
  size_t count = g->block_count;
  _Pragma("GCC unroll 1") for (size_t i = 0; i < count; i++) g->block_starts[count + i] =
      g->block_starts[i] + block_start(g, entries);
  g->block_count *= 2;
  return count * QV_PACK_BLOCK;
}

static void find_groups(const qv_tile_op *op, grouping *g) {
  const uint64_t *moves = qv_tile_words(op);
  uint64_t lane_bits[WIDTH_BITS], inner[QV_PACK_BLOCK_BITS + GROUP_BITS];
  g->block_count = 1;
  g->block_bytes = qv_pack_block_words(op->pack_bits) * sizeof(uint32_t);
  g->block_starts[0] = 0;
  for (int i = 0; i < WIDTH_BITS; i++) lane_bits[i] = add_to_group(g, moves[op->bits + i]);
  map_lanes(lane_bits, &g->lanes);
  int i = 0;
  for (; i < op->bits && (entry_of(moves[i]) < QV_PACK_BLOCK || g->block_count < GROUP); i++)
    inner[i] = add_to_group(g, entry_of(moves[i])) << 16 | place_of(moves[i]);
  g->inner_bits = i;
  g->outer_bits = op->bits - i;
  start_walk(&g->inner, inner, i);
  start_walk(&g->outer, moves + i, g->outer_bits);
}

/* From a group's first block to the next one's. */
INLINE uint64_t next_group(const grouping *g, uint64_t group, uint64_t round) {
  uint64_t next = group ^ g->outer.steps[__builtin_ctzll(round + 1)];
  return block_start(g, entry_of(next)) - block_start(g, entry_of(group));
}

INLINE void fetch_block(const char *block) {
  __builtin_prefetch(block);
  __builtin_prefetch(block + LINE_BYTES);
}

static void pack_tensor(const qv_tile_op *op, const place *tile, char *to, uint64_t first) {
  _Alignas(QV_TILE_VECTOR_BYTES) real blocks[GROUP * BLOCK_REALS];
  uint32_t bits = op->pack_bits;
  int32_t scales[GROUP];
  grouping g;
  find_groups(op, &g);
  FOR_WALK(group, g.outer, g.outer_bits) {
    char *start = to + block_start(&g, first + entry_of(group));
    ptrdiff_t ahead = (ptrdiff_t)next_group(&g, group, group_round);
    store_places(&g.lanes, &g.inner, g.inner_bits, tile, place_of(group), blocks);
    _Pragma("GCC unroll 1") for (size_t i = 0; i < g.block_count; i++) {
      fetch_block(start + g.block_starts[i] + ahead);
      scales[i] = find_scale(blocks + i * BLOCK_REALS);
    }
    for (size_t i = 0; i < g.block_count; i++)
      pack_block(blocks + i * BLOCK_REALS, scales[i], bits, start + g.block_starts[i]);
  }
}

static void unpack_tensor(const qv_tile_op *op, const char *from, uint64_t first, place *tile) {
  _Alignas(QV_TILE_VECTOR_BYTES) real blocks[GROUP * BLOCK_REALS];
  uint32_t bits = op->pack_bits;
  real unit = unit_of(bits);
  grouping g;
  find_groups(op, &g);
  FOR_WALK(group, g.outer, g.outer_bits) {
    const char *start = from + block_start(&g, first + entry_of(group));
    ptrdiff_t ahead = (ptrdiff_t)next_group(&g, group, group_round);
    for (size_t i = 0; i < g.block_count; i++) {
      fetch_block(start + g.block_starts[i] + ahead);
      unpack_block(start + g.block_starts[i], bits, unit, blocks + i * BLOCK_REALS);
    }
    load_places(&g.lanes, &g.inner, g.inner_bits, blocks + 2 * (first % QV_PACK_BLOCK), tile,
                place_of(group));
  }
}

#endif
