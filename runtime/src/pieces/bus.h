/* Where a GPU has the codec, pieces stay in its memory, and only their compressed parcels cross the
 * bus. Each lies at its parcel's place in the host's `in` or `out`, and its size in `outcomes`. */
#ifndef QV_PIECES_BUS_H
#define QV_PIECES_BUS_H

#include "pieces/workspace.h"

typedef struct qv_bus_load {
  qv_workspace *space;
  qv_stream *stream;
  size_t parcels, parcel_bytes; /* of f64 */
} qv_bus_load;

/* All but `release` return when the GPU is done. */
typedef struct qv_bus {
  qv_status (*reserve)(qv_workspace *space);
  void (*release)(qv_workspace *space);
  qv_status (*upload)(qv_bus_load load);
  qv_status (*download)(qv_bus_load load, double bound);
} qv_bus;

extern const qv_bus *const qv_piece_bus; /* NULL in a build without the toolkit */

#endif
