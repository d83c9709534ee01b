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

qv_status qv_request_set_method(qv_request *request, qv_method_kind method) {
  QV_REQUIRE_POINTER(request);
  QV_REQUIRE((unsigned)method <= QV_METHOD_TENSOR, "there is no method %d", (int)method);
  request->approach.method = method;
  return QV_OK;
}

qv_status qv_request_set_compression(qv_request *request, double bound) {
  QV_REQUIRE_POINTER(request);
  QV_REQUIRE(bound >= 0 && bound < 1,
             "the error bound of compression is %g; it must be at least 0 and below 1", bound);
  request->approach.compression = bound;
  return QV_OK;
}

qv_status qv_request_set_batch_rows(qv_request *request, uint64_t rows) {
  QV_REQUIRE_POINTER(request);
  request->batch_rows = rows;
  return QV_OK;
}

qv_status qv_request_set_search_time(qv_request *request, double seconds) {
  QV_REQUIRE_POINTER(request);
  QV_REQUIRE(seconds >= 0 && seconds <= 1e6,
             "the search time is %g seconds; it must be from 0 to a million", seconds);
  request->approach.search_seconds = seconds;
  return QV_OK;
}

qv_status qv_request_set_part(qv_request *request, uint64_t index, uint64_t count) {
  QV_REQUIRE_POINTER(request);
  QV_REQUIRE(__builtin_popcountll(count) == 1, "%ju parts are not a power of two",
             (uintmax_t)count);
  QV_REQUIRE(index < count, "there is no part %ju; %ju parts are numbered from 0", (uintmax_t)index,
             (uintmax_t)count);
  request->approach.part = index;
  request->approach.part_bits = __builtin_ctzll(count);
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

static qv_status add_bits(qv_request *request, const bool *bits, size_t count) {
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

qv_status qv_request_add_outcome(qv_request *request, const bool *bits, size_t count) {
  QV_REQUIRE_POINTER(request);
  if (count > 0) QV_REQUIRE_POINTER(bits);
  QV_REQUIRE(!request->picks_amplitudes, "a request with amplitudes has no other columns");
  return add_bits(request, bits, count);
}

qv_status qv_request_add_amplitude(qv_request *request, const bool *bits, size_t count) {
  QV_REQUIRE_POINTER(request);
  if (count > 0) QV_REQUIRE_POINTER(bits);
  if (!request->picks_amplitudes) {
    QV_REQUIRE(!request->outcome_count && !request->results.count,
               "a request with amplitudes has no other columns");
    if (!QV_RESERVE(request->outcome_bits, count)) return qv_status_out_of_memory();
    QV_TRY(qv_request_add_state(request));
    request->picks_amplitudes = true;
  }
  return add_bits(request, bits, count);
}
