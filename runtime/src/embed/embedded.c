/* What an object file's program keeps from call to call. */
#include "embed/embedded.h"

#include "call/frame.h"

#include <assert.h>
#include <stdlib.h>

static_assert(sizeof(qv_embedded) <= (2 + QV_EMBEDDED_ZERO_WORDS) * sizeof(void *),
              "object files have no more room");

void qv_embedded_use_context(qv_embedded *embedded, qv_context *context) {
  if (!embedded) return;
  pthread_mutex_lock(&embedded->turn);
  qv_executable_destroy(embedded->executable);
  qv_function_destroy(embedded->function);
  free(embedded->views);
  qv_package_clear(&embedded->package);
  if (embedded->owns_context) qv_context_destroy(embedded->context);
  embedded->executable = NULL;
  embedded->function = NULL;
  embedded->views = NULL;
  embedded->context = context;
  embedded->owns_context = embedded->awaits_driver = false;
  pthread_mutex_unlock(&embedded->turn);
}

void qv_embedded_release(qv_embedded *embedded) { qv_embedded_use_context(embedded, NULL); }

void qv_embedded_set_seed(qv_embedded *embedded, const uint64_t *seed) {
  if (!embedded) return;
  pthread_mutex_lock(&embedded->turn);
  embedded->has_seed = seed != NULL;
  embedded->seed = seed ? *seed : 0;
  pthread_mutex_unlock(&embedded->turn);
}

qv_status qv_embedded_load(qv_embedded *embedded) {
  if (!embedded->package.program && !embedded->package.image)
    QV_TRY(qv_package_read(embedded->bytes, embedded->size, &embedded->package));
  return qv_embedded_open_context(embedded);
}
