/* One row on its journey, on one rank. With ranks, all call these together, and get the same
 * status.
 */
#ifndef QV_PIECES_TRAVEL_H
#define QV_PIECES_TRAVEL_H

#include "pieces/workspace.h"

typedef struct qv_travel {
  qv_workspace *space;
  qv_journey *journey;
  const qv_run *run;
  qv_inputs inputs;
  size_t row;
  const qv_slice *results; /* this row of them is written */
  size_t element_size;
  struct qv_drawing *drawing;
  double done, span; /* its place in the run, for the progress */

  double norm;  /* of the exact state */
  double drift; /* a bound on the norm of the difference that compression has made so far */
  /* Of the leg that is under way. */
  const qv_leg *leg;
  double squared_error;
  uint64_t given_bytes, kept_bytes; /* of the pieces that were not 0, and of their parcels */
  uint64_t pieces_done;
  bool is_full;
} qv_travel;

static inline const qv_communicator *qv_travel_ranks(const qv_travel *travel) {
  return travel->space->context->options.communicator;
}

static inline uint32_t qv_travel_rank(const qv_travel *travel) {
  return qv_travel_ranks(travel) ? qv_travel_ranks(travel)->rank : 0;
}

static inline uint64_t qv_pieces_of_rank(const qv_journey *journey) {
  return QV_BIT(journey->qubits - journey->rank_bits - journey->piece_bits);
}

static inline double qv_travel_value(const qv_travel *travel, qv_scaled value) {
  return value.factor * (value.value == QV_NO_VALUE ? 1 : travel->space->values[value.value]);
}

static inline double qv_real_at(const void *reals, size_t element_size, size_t index) {
  return element_size == sizeof(double) ? ((const double *)reals)[index]
                                        : ((const float *)reals)[index];
}

/* travel.c: runs all legs that do not draw, and writes the results; then the one that does. */
qv_status qv_travel_run(qv_travel *travel);
qv_status qv_travel_draw(qv_travel *travel);

/* start.c: the row's values and its state's norm. */
qv_status qv_travel_start(qv_travel *travel);
/* Fills `in` for the first leg. False if that piece is 0. */
bool qv_travel_load_first(const qv_travel *travel, uint64_t origin);

/* parcels.c: from the store to `in`, and from `out` to the store or to messages. `piece` counts
 * this rank's. */
bool qv_parcels_are_zero(const qv_travel *travel, uint64_t piece);
qv_status qv_parcels_unpack(qv_travel *travel, uint64_t piece);
qv_status qv_parcels_pack(qv_travel *travel, uint64_t piece);
/* The error for a store that is full. */
qv_status qv_parcels_blame(const qv_travel *travel);

/* exchange.c. Any thread may post a parcel that is for another rank. Trading then sends what a
 * piece has posted. It fails only if the communicator does, and sets `is_full` if that happens. */
void qv_exchange_post(const qv_travel *travel, uint32_t rank, qv_label label, const char *data);
void qv_exchange_clear(const qv_travel *travel);
qv_status qv_exchange_trade(qv_travel *travel);

typedef enum qv_merge { QV_MERGE_SUM_F64, QV_MERGE_SUM_F32, QV_MERGE_OR } qv_merge;
/* Gives each rank the merger of all ranks' elements, in the order of the ranks. It uses `in`. */
qv_status qv_exchange_merge(const qv_travel *travel, qv_merge how, void *elements, size_t count);

/* harvest.c: results. */
void qv_harvest_clear(const qv_travel *travel);
/* False if the leg has no use for that piece. */
bool qv_harvest_wants(const qv_travel *travel, uint64_t origin);
void qv_harvest_piece(const qv_travel *travel, uint64_t origin);
qv_status qv_harvest_finish(const qv_travel *travel);
/* After that: a bound on what compression has changed in any of the row's results. */
double qv_harvest_error(const qv_travel *travel);

#endif
