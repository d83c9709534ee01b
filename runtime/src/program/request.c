#include "program/request.h"

#include "base/error.h"

#include <stdlib.h>

qv_status qv_request_create(qv_request **out_request) {
  QV_REQUIRE_POINTER(out_request);
  *out_request = calloc(1, sizeof **out_request);
  return *out_request ? QV_OK : qv_status_out_of_memory();
}

void qv_request_destroy(qv_request *request) {
  if (!request) return;
  free(request->qubits.data);
  free(request->outcome_bits.data);
  qv_arena_release(&request->arena);
  free(request);
}

qv_status qv_request_set_precision(qv_request *request, qv_precision precision) {
  QV_REQUIRE_POINTER(request);
  QV_REQUIRE((unsigned)precision <= QV_PRECISION_F32, "there is no precision %d", (int)precision);
  request->precision = precision;
  return QV_OK;
}

qv_status qv_request_set_bit_order(qv_request *request, qv_bit_order order) {
  QV_REQUIRE_POINTER(request);
  QV_REQUIRE((unsigned)order <= QV_BIT_ORDER_MSB, "there is no bit order %d", (int)order);
  request->bit_order = order;
  return QV_OK;
}

qv_status qv_request_set_shots(qv_request *request, uint64_t shots) {
  QV_REQUIRE_POINTER(request);
  /* Counts stay exact as doubles. */
  QV_REQUIRE(shots <= UINT64_C(1) << 53, "%ju shots are too many; the most is 2^53",
             (uintmax_t)shots);
  request->shots = shots;
  return QV_OK;
}

qv_status qv_request_check_shots(const qv_request *request) {
  for (size_t i = 0; i < request->results.count; i++) {
    qv_result_kind kind = request->results.data[i].kind;
    QV_REQUIRE(request->shots || kind != QV_RESULT_SAMPLES,
               "result %zu is samples, and the request has no shots", i);
    if (request->shots && (kind == QV_RESULT_STATE || qv_is_derivative(kind)))
      return qv_status_create(QV_CODE_UNSUPPORTED,
                              "result %zu is %s, which shots cannot give; ask for it without shots",
                              i, kind == QV_RESULT_STATE ? "the state" : "a derivative");
  }
  return QV_OK;
}

qv_status qv_request_set_qubits(qv_request *request, const uint32_t *qubits, size_t count) {
  QV_REQUIRE_POINTER(request);
  if (count > 0) QV_REQUIRE_POINTER(qubits);
  if (!QV_RESERVE(request->qubits, count)) return qv_status_out_of_memory();
  for (size_t i = 0; i < count; i++) request->qubits.data[i] = qubits[i];
  request->qubits.count = count;
  request->has_qubits = true;
  return QV_OK;
}

qv_status qv_request_add_outcome(qv_request *request, const bool *bits, size_t count) {
  QV_REQUIRE_POINTER(request);
  if (count > 0) QV_REQUIRE_POINTER(bits);
  QV_REQUIRE(request->outcome_count == 0 || count == request->outcome_width,
             "this outcome has %zu bits, and those before it have %zu", count,
             request->outcome_width);
  if (!QV_RESERVE(request->outcome_bits, count)) return qv_status_out_of_memory();
  for (size_t i = 0; i < count; i++)
    request->outcome_bits.data[request->outcome_bits.count++] = bits[i];
  request->outcome_width = count;
  request->outcome_count++;
  return QV_OK;
}
