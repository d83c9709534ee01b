/* A way to answer a request. The executable checks a caller's arguments and takes the context's
 * turn, and its method does the work. The turn is recursive, so a method may own inner executables,
 * and use them through the public functions. */
#ifndef QV_METHOD_H
#define QV_METHOD_H

#include "backend.h"

/* All but the first two are called in the context's turn. */
typedef struct qv_method {
  bool (*takes)(const qv_program *program, const qv_request *request);
  /* Sets the executable's `state` and `parameter_count`, and adds its results. `destroy` follows a
   * failure too. A NULL geometry is the device's own. */
  qv_status (*create)(qv_executable *executable, const qv_program *program,
                      const qv_request *request, const qv_geometry *geometry);
  void (*destroy)(qv_executable *executable);
  /* The executable fills in `result_count`, `columns` and `parameter_count`. */
  qv_executable_info (*describe)(const qv_executable *executable);
  /* A failure changes nothing. */
  qv_status (*limit_memory)(qv_executable *executable, uint64_t bytes);
  /* Only where the context chooses the device. With `at_least`, a larger number stands. */
  void (*expect_rows)(qv_executable *executable, uint64_t rows, bool at_least);
  /* The run has at least one row, and its buffers have the executable's shape. */
  qv_status (*run)(qv_executable *executable, const qv_run *run);
} qv_method;

/* Programs with resets, conditions or measurements before their end, with or without shots. */
extern const qv_method qv_dynamic_method;

/* Contracts tensor networks, where a request asks for that. tensor/tensor.h offers it unasked. */
extern const qv_method qv_tensor_method;

/* One state vector for each row, on the context's back end. It takes what no other method does. */
extern const qv_method qv_direct_method;

#endif
