/* Writes a request, in the order in which request_read.c takes it. */
#include "format/request_records.h"
#include "program/request.h"

const qv_format qv_request_format = {"qvmapreq", "request", 1};

static void put_real(qv_sink *sink, qv_real real) {
  qv_put_number(sink, real.varies);
  if (real.varies)
    qv_put_number(sink, real.value);
  else
    qv_put_real(sink, real.constant);
}

static void put_term(qv_sink *sink, const qv_observable_term *term) {
  put_real(sink, term->coefficient);
  qv_put_number(sink, term->pauli_count);
  for (size_t i = 0; i < term->pauli_count; i++) {
    qv_put_number(sink, term->paulis[i].qubit);
    qv_put_number(sink, (uint64_t)(term->paulis[i].letter - 'X'));
  }
  qv_put_number(sink, term->matrix_count);
  for (size_t i = 0; i < term->matrix_count; i++) {
    const qv_hermitian *matrix = &term->matrices[i];
    qv_put_list(sink, matrix->qubits, matrix->qubit_count);
    for (size_t j = 0; j < qv_hermitian_reals(matrix); j++) put_real(sink, matrix->entries[j]);
  }
}

static void put_optional_list(qv_sink *sink, bool is_given, const uint32_t *list, size_t count) {
  qv_put_number(sink, is_given);
  if (is_given) qv_put_list(sink, list, count);
}

void qv_put_results(qv_sink *sink, const qv_request *request) {
  qv_put_number(sink, request->shots);
  qv_put_number(sink, request->results.count);
  for (size_t i = 0; i < request->results.count; i++) {
    const qv_requested *result = &request->results.data[i];
    qv_put_number(sink, result->kind);
    if (qv_is_derivative(result->kind)) {
      put_optional_list(sink, result->parameters, result->parameters, result->parameter_count);
    } else if (qv_is_observable(result->kind)) {
      qv_put_number(sink, result->observable.term_count);
      for (size_t j = 0; j < result->observable.term_count; j++)
        put_term(sink, &result->observable.terms[j]);
    } else if (result->kind != QV_RESULT_STATE) {
      put_optional_list(sink, result->has_qubits, result->qubits, result->qubit_count);
    }
  }
  qv_put_number(sink, request->omits_values);
}

static void put_approach(qv_sink *sink, const qv_approach *approach) {
  qv_put_number(sink, approach->method);
  qv_put_real(sink, approach->compression);
  qv_put_real(sink, approach->search_seconds);
  qv_put_number(sink, approach->part);
  qv_put_number(sink, (uint64_t)approach->part_bits);
}

void qv_put_request(qv_sink *sink, const qv_request *request) {
  size_t frame = qv_begin_frame(sink, &qv_request_format);
  size_t section = qv_begin_section(sink, QV_SECTION_REQUEST);
  qv_put_number(sink, request->precision);
  qv_put_number(sink, request->bit_order);
  put_approach(sink, &request->approach);
  put_optional_list(sink, request->has_qubits, request->qubits.data, request->qubits.count);
  qv_put_number(sink, request->outcome_count);
  qv_put_number(sink, request->outcome_bits.count);
  for (size_t i = 0; i < request->outcome_bits.count; i++)
    qv_put_number(sink, request->outcome_bits.data[i]);
  qv_put_results(sink, request);
  qv_put_number(sink, request->picks_amplitudes);
  qv_end_section(sink, section);
  qv_end_frame(sink, frame);
}
