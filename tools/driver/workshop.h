/* A session for a circuit on its way to a program. Making an MLIR context takes longer than
 * compiling a small circuit, so one is kept from each such session for the next. */
#ifndef QV_DRIVER_WORKSHOP_H
#define QV_DRIVER_WORKSHOP_H

#include "driver/module.h"
#include "passes/places.h"

typedef struct qv_workshop {
  qv_session session;
  qv_places *places;
  struct qv_kept_context *kept;
} qv_workshop;

/* `out_workshop` must stay in place until the same thread closes it, after the end of its module.
 */
void qv_workshop_open(const qv_source *source, qv_diagnostic_sink sink, qv_workshop *out_workshop);
void qv_workshop_close(qv_workshop *workshop);

/* How many contexts this process has made for workshops. */
size_t qv_workshop_context_count(void);

#endif
