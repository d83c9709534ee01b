/* The workers' errors, which all go to stderr. */
#ifndef QV_BENCH_WORKER_ERRORS_H
#define QV_BENCH_WORKER_ERRORS_H

#include "driver/driver.h"

static inline bool succeeded(qv_status status) {
  if (status == QV_OK) return true;
  fprintf(stderr, "qvmap: error: %s\n", qv_status_message(status));
  qv_status_destroy(status);
  return false;
}

static inline void print_diagnostic(void *stream, const qv_diagnostic *diagnostic) {
  qv_diagnostic_print(stream, diagnostic);
}

#endif
