/* Shots of a state in pieces. A journey stands for each plan, and the rest is the ordinary
 * sampling's. */
#ifndef QV_PIECES_SHOTS_H
#define QV_PIECES_SHOTS_H

#include "pieces/draws.h"
#include "shots/sampling.h"

typedef struct qv_piece_shots {
  qv_sampling *sampling;
  bool draws;            /* from the pieces, as the record has no room for its urn */
  uint64_t record_cells; /* the record is followed by the weights of the sums, and the drawing */
  uint64_t bytes;
  int top_bits;
  double *record;
  qv_shot_buffer *buffers;
  QV_ARRAY(qv_table) tables;
} qv_piece_shots;

/* Finds the bases. The order's room loses what the shots take, and its `draws` is set. */
qv_status qv_piece_shots_create(qv_piece_shots *shots, qv_journey_order *order);
qv_status qv_piece_shots_plan(qv_piece_shots *shots, const qv_journey_order *order, size_t plan,
                              qv_journey *out_journey);
void qv_piece_shots_destroy(qv_piece_shots *shots);

qv_status qv_piece_shots_reserve(qv_piece_shots *shots, const qv_run *run);

/* For the row of a travel whose journey is the first plan's. It gives a bound on what compression
 * has changed in the mean of any result. */
qv_status qv_piece_shots_run(qv_piece_shots *shots, qv_travel travel, double *out_error);

#endif
