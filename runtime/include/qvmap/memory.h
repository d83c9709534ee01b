/* Memory on a GPU, and host memory that a GPU copies to and from without help.
 *
 * A run finds out by itself where each table and slice lies, so memory
 * that another library allocated in the GPU's primary context works as this does. */
#ifndef QVMAP_MEMORY_H
#define QVMAP_MEMORY_H

#include "qvmap/stream.h"

typedef enum qv_memory_kind {
  /* On the context's first GPU. It is ordinary memory unless the context is QV_DEVICE_CUDA. */
  QV_MEMORY_DEVICE,
  /* Page-locked. It is ordinary memory if the context has not started a GPU. */
  QV_MEMORY_PINNED,
} qv_memory_kind;

/* Aligned to 256 bytes, and not cleared. It does not count against a memory limit. */
QV_API QV_MUST_USE qv_status qv_memory_allocate(qv_context *context, qv_memory_kind kind,
                                                size_t bytes, void **out_data);

/* Waits for the work that may use it. Accepts NULL. Destroying a context frees what is left. */
QV_API void qv_memory_free(qv_context *context, void *data);

/* Copies between any two kinds of memory, after the stream's earlier work. It is asynchronous as a
 * submission is. A NULL stream is the context's own, and then the call waits. */
QV_API QV_MUST_USE qv_status qv_memory_copy(qv_context *context, void *to, const void *from,
                                            size_t bytes, qv_stream *stream);

#endif
