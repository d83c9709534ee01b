/* A module's function on arrays, compiled to be called any number of times. */
#ifndef QV_COMPILED_FUNCTION_H
#define QV_COMPILED_FUNCTION_H

#include "qvmap/view.h"

typedef struct qv_function qv_function;

/* An argument or a result. A scalar has rank 0. */
typedef struct qv_array_type {
  qv_dtype dtype;
  size_t rank;
  int64_t shape[QV_VIEW_MAX_RANK]; /* -1 where only a call decides */
} qv_array_type;

/* It lives as long as its function. */
typedef struct qv_function_info {
  const char *name;
  qv_location location;
  const qv_array_type *arguments, *results;
  size_t argument_count, result_count;
  bool has_machine_code; /* false where it only batches circuits, so that LLVM was not started */
} qv_function_info;

/* What a call did. Allocations and copies are those of arrays. */
typedef struct qv_call_report {
  qv_work_counts counts;
  double plan_seconds;
  uint64_t blas_calls; /* products that OpenBLAS computed */
} qv_call_report;

typedef struct qv_call {
  /* The same for all calls of a function, which it outlives. The first call plans the circuits. */
  qv_context *context;
  /* Dense, of the function's types, and never written. */
  const qv_view *arguments;
  size_t argument_count;
  /* A result with data is dense and of the function's type, and is written in place. The call fills
   * in one without data, which the caller then frees with free(). */
  qv_view *results;
  size_t result_count;
  qv_progress_callback progress; /* optional; each batch reports from 0 to 1 */
  void *progress_user;
  /* For shots. Without one, the module's seed holds, or else each call draws its own. */
  bool has_seed;
  uint64_t seed;
} qv_call;

qv_function_info qv_function_describe(const qv_function *function);

/* One thread at a time may call a function. A call that fails leaves nothing to free. `out_report`
 * may be NULL. */
QV_MUST_USE qv_status qv_function_call(qv_function *function, const qv_call *call,
                                       qv_call_report *out_report);

#endif
