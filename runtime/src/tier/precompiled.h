/* Kernels that were compiled ahead of time, each under the bytes of its plan. */
#ifndef QV_TIER_PRECOMPILED_H
#define QV_TIER_PRECOMPILED_H

#include "format/bytes.h"
#include "qvmap/jit.h"

/* A plan and its code, each a size and the bytes, and then the next. Zeros are an empty one. */
typedef struct qv_precompiled {
  const uint8_t *bytes;
  size_t size;
} qv_precompiled;

void qv_put_precompiled_entry(qv_sink *sink, const void *plan, size_t plan_size,
                              qv_kernel_code code);

/* Leaves `out_code` alone if there is none for that plan, or no memory for a copy. */
void qv_precompiled_find(qv_precompiled precompiled, const void *plan, size_t plan_size,
                         qv_kernel_code *out_code);

#endif
