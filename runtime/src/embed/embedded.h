/* The inside of a qv_embedded, which lies in an object file's data. */
#ifndef QV_EMBED_EMBEDDED_H
#define QV_EMBED_EMBEDDED_H

#include "embed/package.h"
#include "qvmap/embedded.h"
#include "qvmap/view.h"

#include <pthread.h>

struct qv_embedded {
  const void *bytes;
  size_t size;
  /* The rest starts as zeros, which on Linux are an unlocked mutex. */
  pthread_mutex_t turn;
  qv_context *context;
  bool owns_context;
  bool awaits_driver; /* its own context will look where buffers lie once CUDA is loaded */
  unsigned long long library_loads; /* the process's count, when it last had no CUDA */
  qv_package package;
  qv_executable *executable; /* of a circuit */
  struct qv_function *function;
  bool only_batches; /* so the host never touches its arrays */
  qv_view *views;    /* of its arguments, then of its results */
  bool has_seed;
  uint64_t seed;
};

/* In its turn: sees that it has its package and a context. What a failure leaves undone, the next
 * call tries again. */
qv_status qv_embedded_load(qv_embedded *embedded);

/* Plans that are made between these two, on this thread, find the object's own kernels. */
void qv_embedded_offer_kernels(qv_embedded *embedded);
void qv_embedded_withdraw_kernels(qv_embedded *embedded);

/* buffers.c */
qv_status qv_embedded_open_context(qv_embedded *embedded);
bool qv_embedded_finds_on_gpu(const qv_embedded *embedded, const void *data);

#endif
