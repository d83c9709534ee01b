/* What a back end gives the context and the executable. */
#ifndef QV_BACKEND_H
#define QV_BACKEND_H

#include "plan/plan.h"
#include "qvmap/executable.h"

#include <pthread.h>

/* Tables side by side, which hold all of a program's parameters between them. */
typedef struct qv_inputs {
  const qv_table *tables;
  size_t rows;
} qv_inputs;

/* A run whose arguments have been checked. */
typedef struct qv_run {
  qv_inputs inputs;
  const qv_slice *results; /* one for each of the plan's */
  qv_progress_callback progress;
  void *progress_user;
} qv_run;

/* No two of these are called at once for one device, except `geometry`. */
typedef struct qv_backend {
  /* Fills in the options that it decides. */
  qv_status (*open_device)(qv_context_options *options, void **out_device);
  void (*close_device)(void *device);
  qv_geometry (*geometry)(const void *device, qv_precision precision);
  /* A runner holds the memory for one plan, which outlives it. It allocates as its runs need. */
  qv_status (*create_runner)(void *device, const qv_plan *plan, qv_precision precision,
                             void **out_runner);
  void (*destroy_runner)(void *runner);
  /* Sets the info's workspace sizes and row multiple; fails if the runner cannot keep the limit. */
  qv_status (*limit_memory)(void *runner, uint64_t bytes, qv_executable_info *info);
  qv_status (*run)(void *runner, const qv_run *run);
} qv_backend;

extern const qv_backend qv_cpu_backend;

struct qv_context {
  pthread_mutex_t turn;
  qv_context_options options;
  const qv_backend *backend;
  void *device;
};

/* Plans for `geometry`, which need not be the device's own: tests shrink it to reach every edge. */
qv_status qv_executable_create_with(qv_context *context, const qv_program *program,
                                    const qv_request *request, const qv_geometry *geometry,
                                    qv_executable **out_executable);

#endif
