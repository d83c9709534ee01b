/* A copy of a request, from which the GPU's plan can be made later. */
#include "auto/auto.h"
#include "base/error.h"

static qv_status add_result(qv_request *request, const qv_requested *result) {
  static const uint32_t no_qubit;
  const uint32_t *qubits = result->qubit_count ? result->qubits : &no_qubit;
  if (!result->has_qubits) qubits = NULL;
  switch (result->kind) {
  case QV_RESULT_PROBS:
    return qv_request_add_probs(request, qubits, result->qubit_count);
  case QV_RESULT_SAMPLES:
    return qv_request_add_samples(request, qubits, result->qubit_count);
  case QV_RESULT_STATE:
    return qv_request_add_state(request);
  case QV_RESULT_EXPVAL:
    return qv_request_add_expval(request, result->observable);
  case QV_RESULT_VARIANCE:
    return qv_request_add_variance(request, result->observable);
  case QV_RESULT_JACOBIAN:
    return qv_request_add_jacobian(request, result->parameters, result->parameter_count);
  case QV_RESULT_VJP:
    return qv_request_add_vjp(request, result->parameters, result->parameter_count);
  }
  return QV_OK;
}

qv_status qv_request_copy(const qv_request *request, qv_request **out_copy) {
  QV_TRY(qv_request_create(out_copy));
  qv_request *copy = *out_copy;
  copy->precision = request->precision;
  copy->bit_order = request->bit_order;
  copy->shots = request->shots;
  copy->approach = request->approach;
  copy->omits_values = request->omits_values;
  if (request->has_qubits)
    QV_TRY(qv_request_set_qubits(copy, request->qubits.data, request->qubits.count));
  size_t width = request->outcome_width;
  for (size_t i = 0; i < request->outcome_count; i++)
    QV_TRY(
        qv_request_add_outcome(copy, width ? request->outcome_bits.data + i * width : NULL, width));
  for (size_t i = 0; i < request->results.count; i++)
    QV_TRY(add_result(copy, &request->results.data[i]));
  copy->picks_amplitudes = request->picks_amplitudes;
  return QV_OK;
}
