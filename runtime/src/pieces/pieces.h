/* The method for a state vector that no one memory holds: it lies compressed, or among ranks. */
#ifndef QV_PIECES_PIECES_H
#define QV_PIECES_PIECES_H

#include "executable.h"

typedef struct qv_pieces_order {
  qv_context *context;
  const qv_program *program;
  const qv_request *request;
  /* For tests: the legs' geometry, and a size of pieces that holds whatever the memory. */
  const qv_geometry *geometry;
  int piece_bits;
} qv_pieces_order;

/* With a communicator, all ranks call both of these together. */
qv_status qv_pieces_create(const qv_pieces_order *order, qv_executable **out_executable);

/* Takes what another method made of the order: a status, or else `*executable`. If the request
 * allows compression or the context has ranks, pieces stand in where the state was too large. */
qv_status qv_pieces_offer(const qv_pieces_order *order, qv_status status,
                          qv_executable **executable);

#endif
