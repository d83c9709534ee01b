/* A site is a qv.batch on tensors, or a call of a circuit, which is a batch with no axis. */
#ifndef QV_PASSES_TRANSFORMS_BATCH_SITE_H
#define QV_PASSES_TRANSFORMS_BATCH_SITE_H

#include "transforms/batch/callees.h"
#include "transforms/batch/layout.h"

typedef struct qv_site_port {
  MlirValue tensor; /* an input, or a result */
  int32_t axes[QV_MAX_RANK];
} qv_site_port;

typedef struct qv_site {
  MlirOperation op;
  size_t input_count, port_count;
  int64_t rank;
  qv_site_port *ports; /* the inputs, then the results */
} qv_site;

bool qv_is_site(qv_callees *callees, MlirOperation op);

/* The caller frees `ports`. */
qv_site qv_site_read(MlirOperation op);

/* How many of a site's operands are not destinations. */
size_t qv_site_input_count(MlirOperation op);

/* Whether a batch of that rank runs along this axis of the port's tensor. */
bool qv_is_batch_axis(const qv_site_port *port, int64_t rank, int64_t axis);

/* Builds the batch of `site->op`'s circuit whose operands are the ports' tensors. */
MlirOperation qv_site_emit(qv_builder builder, const qv_site *site);

#endif
