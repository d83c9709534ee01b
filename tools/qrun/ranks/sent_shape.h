/* A result's shape and labels on their way to a worker. */
#ifndef QV_QRUN_RANKS_SENT_SHAPE_H
#define QV_QRUN_RANKS_SENT_SHAPE_H

#include "output/result.h"
#include "run/packed.h"

/* The caller frees the bytes. */
qv_packed qv_pack_shape(const qv_result_shape *shape);

/* Zero is a destroyed one. */
typedef struct qv_sent_shape {
  qv_result_shape shape; /* its inputs have only their names */
  void *bytes;
  qv_input *inputs;
  char **labels;
} qv_sent_shape;

/* It takes the bytes. */
qv_sent_shape qv_unpack_shape(qv_packed packed);
void qv_sent_shape_destroy(qv_sent_shape *sent);

#endif
