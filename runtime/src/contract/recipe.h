/* A contraction, planned for a kind of device: its stages, their waves, and where tensors lie.
 * Planning is pure, and depends on neither the machine nor the threads. */
#ifndef QV_CONTRACT_RECIPE_H
#define QV_CONTRACT_RECIPE_H

#include "base/arena.h"
#include "contract/image.h"
#include "tensor/contractor.h"

/* In cycles of one core or multiprocessor. A place of a tile holds an entry for each lane. */
typedef struct qv_tile_costs {
  double op, stage;
  double multiply_add, operand; /* for a place, in a step's inner loop: the slower counts */
  double place;                 /* that an op reads or writes */
  double cached_entry, entry;   /* loaded or stored; the second for those beyond the caches */
  double short_run;             /* entries' worth, lost at each jump in memory */
  double product;               /* a library's multiply-add */
  double short_task;            /* no worker needs to share one this short */
  double workers;               /* that a long stage should keep busy */
} qv_tile_costs;

/* Tests shrink it, so that small tensors reach every path. */
typedef struct qv_tile_geometry {
  int entry_bytes;
  int lane_bits, thread_bits, bank_bits;
  int tile_places;
  int narrow_width, row_bits; /* up to this width, that many bits of the row are indices */
  int parallel_bits;          /* a long sum keeps up to this many indices for a second step */
  int cached_bits;
  int product_bits;    /* the least of a matrix product's three sides */
  double product_work; /* the multiply-adds that repay loading the library */
  double search_work;  /* and those that repay a search for the best stages */
  int least_packed_bits;
  qv_tile_costs costs;
} qv_tile_geometry;

qv_tile_geometry qv_tile_geometry_of(qv_device device, qv_precision precision);

typedef struct qv_tile_address {
  uint64_t bytes;
  int space;
} qv_tile_address;

/* out[batch][row][column] is the sum of left[batch][row][term] right[batch][column][term]. */
typedef struct qv_tile_product {
  qv_tile_address out, left, right;
  int batch_bits, row_bits, column_bits, term_bits;
} qv_tile_product;

/* Of one copy. */
typedef struct qv_tile_traffic {
  uint64_t tensors, bytes, stored_bytes;
} qv_tile_traffic;

typedef struct qv_recipe_stage {
  size_t code; /* in words */
  uint32_t wave;
  bool is_common; /* the same for all copies */
  int outer_bits;
  size_t tile_places;
  double cycles;
  uint64_t multiply_adds;
  qv_tile_traffic all, packed, unpacked;
  const qv_tile_product *product; /* the same work, for a library */
} qv_recipe_stage;

/* Stored tensors from the least rank on are packed, and none should pass the most. Without ranks,
 * the planner takes them from a plan that packs nothing. */
typedef struct qv_packing {
  int bits, least_rank, most_rank;
} qv_packing;

typedef struct qv_recipe {
  const qv_contraction *contraction;
  const qv_recipe_stage *stages; /* by wave; none if a step has too many indices */
  uint32_t stage_count;
  const uint64_t *code;
  size_t code_words;
  int row_bits;
  bool varies;
  qv_packing packing; /* no bits if it packs nothing */
  size_t tile_places;
  size_t constant_count, varying_count; /* of the entries that it reaches */
  /* For one copy. */
  uint64_t arena_bytes, unpacked_arena_bytes, answer_bytes;
  double cycles;
} qv_recipe;

/* The bits of a packed part that keep it within `bound`, or 0 if packing would save too little. */
int qv_pack_bits_for(double bound, qv_precision precision);

/* It lives in `arena`, whose `out_of_memory` this sets. */
qv_status qv_recipe_create(const qv_contraction *contraction, const qv_tile_geometry *geometry,
                           qv_packing packing, qv_arena *arena, qv_recipe *out_recipe);

#endif
