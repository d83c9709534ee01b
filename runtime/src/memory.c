/* The buffers that a caller gets from a context: the GPU's where there is one, or else the heap's.
 */
#include "auto/auto.h"
#include "base/error.h"

#include <stdlib.h>
#include <string.h>

enum { ALIGNMENT = 256 };

static qv_status allocate(qv_context *context, qv_memory_kind kind, size_t bytes, void **out_data) {
  if (!QV_RESERVE(context->buffers, 1)) return qv_status_out_of_memory();
  qv_buffer buffer = {.kind = kind};
  if (kind == QV_MEMORY_DEVICE)
    buffer.is_from_gpu = context->backend->gpu != NULL;
  else
    buffer.is_from_gpu = context->gpu != NULL;
  if (buffer.is_from_gpu)
    QV_TRY(qv_cuda_backend->gpu->allocate(context->gpu, kind, bytes, &buffer.data));
  else if (posix_memalign(&buffer.data, ALIGNMENT, bytes) != 0)
    return qv_status_create(QV_CODE_OUT_OF_MEMORY, "the system refused %s of memory",
                            qv_size_format((double)bytes).text);
  context->buffers.data[context->buffers.count++] = buffer;
  *out_data = buffer.data;
  return QV_OK;
}

qv_status qv_memory_allocate(qv_context *context, qv_memory_kind kind, size_t bytes,
                             void **out_data) {
  QV_REQUIRE_POINTER(out_data);
  *out_data = NULL;
  QV_REQUIRE_POINTER(context);
  QV_REQUIRE((unsigned)kind <= QV_MEMORY_PINNED, "there is no kind of memory %d", (int)kind);
  qv_context_begin_turn(context);
  return qv_context_end_turn(context, allocate(context, kind, QV_MAX(bytes, 1), out_data));
}

void qv_memory_free(qv_context *context, void *data) {
  if (!context || !data) return;
  qv_context_begin_turn(context);
  for (size_t i = context->buffers.count; i-- > 0;) {
    qv_buffer buffer = context->buffers.data[i];
    if (buffer.data != data) continue;
    context->buffers.data[i] = context->buffers.data[--context->buffers.count];
    if (buffer.is_from_gpu)
      qv_cuda_backend->gpu->release(context->gpu, buffer.kind, data);
    else
      free(data);
    break;
  }
  qv_context_end_turn(context, QV_OK);
}

static qv_status copy_beyond_host(qv_context *context, void *to, const void *from, size_t bytes) {
  if (qv_is_beyond_host(context, from)) QV_TRY(qv_auto_reach(context, from, "a copy's source"));
  if (qv_is_beyond_host(context, to)) QV_TRY(qv_auto_reach(context, to, "a copy's target"));
  return qv_cuda_backend->gpu->copy(context->gpu, to, from, bytes, &context->stream, true);
}

qv_status qv_memory_copy(qv_context *context, void *to, const void *from, size_t bytes,
                         qv_stream *stream) {
  QV_REQUIRE_POINTER(context);
  bool waits = !stream || context->options.synchronous;
  QV_TRY(qv_stream_resolve(context, &stream));
  if (bytes == 0) return QV_OK;
  QV_REQUIRE_POINTER(to);
  QV_REQUIRE_POINTER(from);
  QV_REQUIRE(bytes <= PTRDIFF_MAX, "%zu bytes reach beyond the address space", bytes);
  const qv_gpu_calls *gpu = context->backend->gpu;
  if (!gpu && !qv_is_beyond_host(context, to) && !qv_is_beyond_host(context, from)) {
    memmove(to, from, bytes);
    return QV_OK;
  }
  qv_context_begin_turn(context);
  if (!gpu) return qv_context_end_turn(context, copy_beyond_host(context, to, from, bytes));
  return qv_context_end_turn(context, gpu->copy(context->device, to, from, bytes, stream, waits));
}
