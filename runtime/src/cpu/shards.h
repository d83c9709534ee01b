/* Cuts a tile into shards that threads can run at once. Each amplitude meets the same groups in the
 * same order as in the whole tile, so no bit depends on the cut. */
#ifndef QV_CPU_SHARDS_H
#define QV_CPU_SHARDS_H

#include "cpu/kernels.h"

enum { QV_MAX_SHARD_BITS = 6, QV_MAX_STRETCH_GROUPS = 16 };

/* Groups in a row that never pair two shards. Whatever fills the tile comes before the first of a
 * pass, and whatever copies or writes it comes after the last. */
typedef struct qv_stretch {
  size_t first_group, end_group;
  bool fills, empties;
  uint8_t bits;
  uint64_t forms[QV_MAX_SHARD_BITS]; /* parities of an address, which number the shards */
} qv_stretch;

/* The longest stretch after `before`, or a pass's first if that is NULL, with at most so many
 * groups. It has 2^bits shards, or fewer if it could not start otherwise. Its shards keep aligned
 * runs of `run_bytes` whole. */
qv_stretch qv_next_stretch(const qv_pass *pass, const qv_stretch *before, int bits,
                           uint64_t run_bytes, size_t max_groups);

/* A stretch as a pass of its own, whose tile (t << bits) + s is shard s of tile t. It points into
 * itself. */
typedef struct qv_sharded_pass {
  qv_pass pass;
  qv_group groups[QV_MAX_STRETCH_GROUPS];
  qv_cursor group_steps[QV_MAX_STRETCH_GROUPS][QV_MAX_DIMENSIONS + 1];
  qv_tile_growth growth;
  qv_readout readout;
  struct qv_sharded_walk {
    uint64_t steps[QV_MAX_DIMENSIONS + 1], origins[QV_MAX_DIMENSIONS];
  } tile, originals, totals, columns;
} qv_sharded_pass;

/* For lanes that are qubits. Of the readouts only a straight one is kept: a sum has an order. */
void qv_shard_pass(const qv_pass *pass, const qv_stretch *stretch, qv_sharded_pass *out);

#endif
