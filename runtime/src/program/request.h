/* The inside of a request. */
#ifndef QV_PROGRAM_REQUEST_H
#define QV_PROGRAM_REQUEST_H

#include "base/array.h"
#include "qvmap/request.h"

/* All zeros is a new request. */
struct qv_request {
  qv_precision precision;
  qv_bit_order bit_order;
  bool has_qubits;
  QV_ARRAY(uint32_t) qubits;
  size_t outcome_count, outcome_width;
  QV_ARRAY(bool) outcome_bits; /* outcome after outcome */
};

#endif
