#include "backend.h"
#include "base/error.h"
#include "base/limits.h"

#include <stdlib.h>

enum { MAX_THREADS = 4096 };

qv_status qv_context_create(const qv_context_options *options, qv_context **out_context) {
  QV_REQUIRE_POINTER(out_context);
  *out_context = NULL;
  qv_context_options chosen = options ? *options : (qv_context_options){0};
  QV_REQUIRE((unsigned)chosen.device <= QV_DEVICE_CUDA, "there is no device %d",
             (int)chosen.device);
  QV_REQUIRE(chosen.threads <= MAX_THREADS, "%u threads are too many; the most is %d",
             chosen.threads, MAX_THREADS);
  if (chosen.device == QV_DEVICE_CUDA)
    return qv_status_create(QV_CODE_UNAVAILABLE, "this version has no CUDA back end; use the CPU");
  if (chosen.threads == 0) chosen.threads = QV_MIN(qv_available_cores(""), MAX_THREADS);
  if (chosen.memory_limit == 0) chosen.memory_limit = qv_available_memory("");

  qv_context *context = malloc(sizeof *context);
  if (!context) return qv_status_out_of_memory();
  *context = (qv_context){PTHREAD_MUTEX_INITIALIZER, chosen, &qv_cpu_backend, NULL};
  qv_status status = context->backend->open_device(&context->options, &context->device);
  if (status == QV_OK)
    *out_context = context;
  else
    free(context);
  return status;
}

void qv_context_destroy(qv_context *context) {
  if (!context) return;
  context->backend->close_device(context->device);
  pthread_mutex_destroy(&context->turn);
  free(context);
}

qv_context_options qv_context_describe(const qv_context *context) {
  return context ? context->options : (qv_context_options){0};
}
