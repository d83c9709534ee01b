/* The inside of a request. */
#ifndef QV_PROGRAM_REQUEST_H
#define QV_PROGRAM_REQUEST_H

#include "base/arena.h"
#include "qvmap/request.h"

typedef struct qv_requested {
  qv_result_kind kind;
  bool has_qubits;
  const uint32_t *qubits;
  size_t qubit_count;
  qv_observable observable;
  const uint32_t *parameters; /* of a derivative; NULL for all */
  size_t parameter_count;
} qv_requested;

/* How to get the results. A copy of a request takes it whole. */
typedef struct qv_approach {
  qv_method_kind method;
  double compression, search_seconds;
  uint64_t part; /* of 2^part_bits */
  int part_bits;
  uint32_t max_width; /* of a slice, unless it is 0; only tests set it */
} qv_approach;

/* All zeros is a new request. */
struct qv_request {
  qv_precision precision;
  qv_bit_order bit_order;
  uint64_t shots;
  uint64_t batch_rows;
  uint64_t likely_rows; /* of the first batch, or 0; it spares a plan, and changes no result */
  qv_approach approach;
  bool has_qubits;
  QV_ARRAY(uint32_t) qubits;
  size_t outcome_count, outcome_width;
  QV_ARRAY(bool) outcome_bits;    /* outcome after outcome */
  qv_arena arena;                 /* holds the results, and all that they point to */
  QV_ARRAY(qv_requested) results; /* the derivatives come last */
  bool omits_values;
  bool picks_amplitudes; /* its one result is the state, and the outcomes are of all qubits */
  /* Only inside the runtime: results that are not written, but whose values must be finite. */
  const qv_requested *checked;
  size_t checked_count;
};

static inline bool qv_is_observable(qv_result_kind kind) {
  return kind == QV_RESULT_EXPVAL || kind == QV_RESULT_VARIANCE;
}

static inline bool qv_is_derivative(qv_result_kind kind) {
  return kind == QV_RESULT_JACOBIAN || kind == QV_RESULT_VJP;
}

static inline bool qv_request_has_derivatives(const qv_request *request) {
  size_t count = request->results.count;
  return count > 0 && qv_is_derivative(request->results.data[count - 1].kind);
}

/* False if its one value is a new request's. */
static inline bool qv_request_lists_values(const qv_request *request) {
  return request->results.count > 0 && !qv_is_derivative(request->results.data[0].kind);
}

static inline size_t qv_element_size(qv_result_kind kind, qv_precision precision) {
  if (kind == QV_RESULT_SAMPLES) return sizeof(uint64_t);
  return precision == QV_PRECISION_F32 ? sizeof(float) : sizeof(double);
}

/* The columns that one shot takes. */
static inline size_t qv_sample_words(size_t bits) { return bits ? (bits + 63) / 64 : 1; }

/* That samples have shots, and that the state and derivatives have none. */
qv_status qv_request_check_shots(const qv_request *request);

static inline size_t qv_hermitian_reals(const qv_hermitian *matrix) {
  return (size_t)2 << (2 * matrix->qubit_count);
}

/* Adds a result of another request, with the checks of the public function for its kind. */
qv_status qv_request_add_like(qv_request *request, const qv_requested *result);

#endif
