/* The memory of a state in pieces. All of an executable's journeys share it. */
#ifndef QV_PIECES_WORKSPACE_H
#define QV_PIECES_WORKSPACE_H

#include "codec/codec.h"
#include "cpu/pool.h"
#include "pieces/depot.h"
#include "pieces/journey.h"

#include <stdatomic.h>

/* What stands before a parcel in a message. */
typedef struct qv_label {
  uint64_t number, bytes;
} qv_label;

/* One thread's room for a parcel, and what it has to report. */
typedef struct qv_packer {
  _Alignas(64) char *body;
  char *reals;
  qv_codec_totals compress, decompress;
  qv_status status;
} qv_packer;

typedef struct qv_workspace {
  qv_context *context;
  qv_pool *pool; /* its own, if the context is a GPU's */

  /* The most that any leg needs. */
  size_t in_bytes, out_bytes, parcel_bytes, parcels, packer_count, peer_count;
  size_t gpu_piece_bytes, value_count, input_count, sum_count, slice_count;
  uint64_t plan_bytes, fixed_bytes, least_depot_bytes, most_depot_bytes;
  uint64_t depot_bytes; /* that the memory limit allows */

  /* Between pieces, `in` holds the messages that go out and `out` those that come in. */
  char *in, *out;
  char *gpu_in, *gpu_out; /* the same on a GPU that has the codec */
  char *depot_memory;
  qv_depot depot;
  char *block; /* one allocation with all below */
  qv_packer *packers;
  double *values, *inputs, *sums;
  qv_codec_outcome *outcomes; /* of a piece's parcels */
  qv_slice *slices;
  qv_message *sends, *receives;
  atomic_size_t *filled; /* of each peer's message */
  uint64_t *sizes;       /* sent, then received */
} qv_workspace;

/* Sizes it, and allocates nothing large. `spare` is the room that the journeys were planned for. */
qv_status qv_workspace_create(qv_workspace *space, qv_context *context, qv_journey *journeys,
                              size_t count, double spare);
void qv_workspace_destroy(qv_workspace *space);

/* For at least its fixed bytes and its least store. */
void qv_workspace_limit(qv_workspace *space, uint64_t bytes);

/* Gets its memory, if it has none yet. */
qv_status qv_workspace_reserve(qv_workspace *space);

/* Frees the state of a leg's plan, which the next one has no use for. */
qv_status qv_workspace_rest(const qv_workspace *space, qv_binding *binding);

qv_depot_shape qv_depot_shape_of(const qv_journey *journey);

/* What one of the results of a leg's plan takes of `out`. */
size_t qv_leg_result_bytes(const qv_leg *leg, size_t result);

#endif
