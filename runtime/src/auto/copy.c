/* A copy of a request, from which the GPU's plan can be made later. */
#include "auto/auto.h"
#include "base/error.h"

qv_status qv_request_copy(const qv_request *request, qv_request **out_copy) {
  QV_TRY(qv_request_create(out_copy));
  qv_request *copy = *out_copy;
  copy->precision = request->precision;
  copy->bit_order = request->bit_order;
  copy->shots = request->shots;
  copy->batch_rows = request->batch_rows;
  copy->approach = request->approach;
  copy->omits_values = request->omits_values;
  if (request->has_qubits)
    QV_TRY(qv_request_set_qubits(copy, request->qubits.data, request->qubits.count));
  size_t width = request->outcome_width;
  for (size_t i = 0; i < request->outcome_count; i++)
    QV_TRY(
        qv_request_add_outcome(copy, width ? request->outcome_bits.data + i * width : NULL, width));
  for (size_t i = 0; i < request->results.count; i++)
    QV_TRY(qv_request_add_like(copy, &request->results.data[i]));
  copy->picks_amplitudes = request->picks_amplitudes;
  return QV_OK;
}
