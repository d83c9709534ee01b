/* What the rest of the runtime sees of the tensor method. */
#ifndef QV_TENSOR_TENSOR_H
#define QV_TENSOR_TENSOR_H

#include "executable.h"

/* That the request's method and part suit its results. */
qv_status qv_request_check_method(const qv_request *request);

/* For QV_METHOD_AUTO. It takes what making a state vector's executable gave, and returns that, or
 * else replaces it by one of tensors. All ranks call it, and choose alike. */
qv_status qv_tensor_offer(qv_context *context, const qv_program *program, const qv_request *request,
                          qv_status status, qv_executable **executable);

/* How long a row may take before its network is refused, and its planning. */
typedef struct qv_tensor_terms {
  double core_seconds;     /* or 0, and then: */
  double seconds;          /* on all of the context's means */
  double planning_seconds; /* of a core; 0 for the request's own */
} qv_tensor_terms;

/* The method's `create`, on these terms. */
qv_status qv_tensor_create(qv_executable *executable, const qv_program *program,
                           const qv_request *request, qv_tensor_terms terms);

/* In contractions and in state vectors alike, roughly. */
#define QV_CORES_A_GPU 200.0

#endif
