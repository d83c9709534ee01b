/* Whether a temporary buffer and a view of another can be the same memory. */
#ifndef QV_PASSES_BUFFERIZE_INTERFERENCE_H
#define QV_PASSES_BUFFERIZE_INTERFERENCE_H

#include "transforms/bufferize/access.h"

typedef struct qv_sharing {
  MlirValue temporary; /* a memref.alloc */
  MlirValue place;     /* of the same extents */
  qv_usage temporary_usage;
  qv_usage place_usage; /* of its root; `first` and `last` are not read */
  /* Slices of the place that will be copied where they are made, and are then no part of it. */
  qv_value_list snapshots;
} qv_sharing;

bool qv_can_share(qv_bufferizer *self, const qv_sharing *pair);

#endif
