/* A function of one argument and one result, behind a few calls that ours.py can make. Errors go to
 * stderr. */
#ifndef QV_BENCH_VMAP_WORKER_H
#define QV_BENCH_VMAP_WORKER_H

#include "qvmap/api.h"

typedef struct vmap_worker vmap_worker;

/* `passes` is NULL for the whole pipeline. NULL on failure. */
QV_API vmap_worker *vmap_worker_create(const char *path, const char *passes, uint32_t threads);

/* Calls it `calls` times, so that Python's cost of a call stays out of a short one's time. Both
 * buffers are dense. */
QV_API bool vmap_worker_run(vmap_worker *self, double *argument, double *out_result, size_t calls);

QV_API void vmap_worker_destroy(vmap_worker *self);

#endif
