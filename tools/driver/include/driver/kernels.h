/* Where a context gets its second tier's kernels: from the cache, or else from the generator. */
#ifndef QV_DRIVER_KERNELS_H
#define QV_DRIVER_KERNELS_H

#include "driver/cache.h"
#include "qvmap/jit.h"

/* It keeps a copy of the settings, for ever, and equal settings give the same source. NULL is no
 * cache. This loads nothing and touches no file. */
QV_MUST_USE qv_status qv_driver_kernel_source(const qv_cache *cache, qv_kernel_source *out_source);

/* Of all sources in the process. */
typedef struct qv_kernel_counts {
  uint64_t compiles, cache_hits;
} qv_kernel_counts;

qv_kernel_counts qv_driver_kernel_counts(void);

#endif
