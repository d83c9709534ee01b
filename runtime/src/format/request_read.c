/* Reads what request_write.c writes. */
#include "base/error.h"
#include "format/request_records.h"
#include "program/request.h"

typedef struct reader {
  qv_byte_source *source;
  qv_arena *arena;
} reader;

static qv_real take_real(qv_byte_source *source) {
  if (qv_take_flag(source)) return (qv_real){.varies = true, .value = qv_take_u32(source)};
  return (qv_real){.constant = qv_take_real(source)};
}

static qv_hermitian take_matrix(reader self) {
  qv_hermitian matrix = {0};
  matrix.qubits = qv_take_list(self.source, self.arena, &matrix.qubit_count);
  if (matrix.qubit_count > QV_MATRIX_MAX_TARGETS) {
    qv_refuse_unknown(self.source, "a matrix of width", matrix.qubit_count);
    return matrix;
  }
  qv_real *entries = QV_NEW(self.arena, qv_real, qv_hermitian_reals(&matrix));
  for (size_t i = 0; i < qv_hermitian_reals(&matrix); i++) entries[i] = take_real(self.source);
  matrix.entries = entries;
  return matrix;
}

static qv_observable_term take_term(reader self) {
  qv_observable_term term = {.coefficient = take_real(self.source)};
  term.pauli_count = qv_take_count(self.source);
  qv_pauli *paulis = QV_NEW(self.arena, qv_pauli, term.pauli_count);
  for (size_t i = 0; i < term.pauli_count; i++) {
    paulis[i].qubit = qv_take_u32(self.source);
    paulis[i].letter = "XYZ"[qv_take_kind(self.source, 3, "Pauli operator")];
  }
  term.matrix_count = qv_take_count(self.source);
  qv_hermitian *matrices = QV_NEW(self.arena, qv_hermitian, term.matrix_count);
  for (size_t i = 0; i < term.matrix_count; i++) matrices[i] = take_matrix(self);
  term.paulis = paulis;
  term.matrices = matrices;
  return term;
}

static qv_observable take_observable(reader self) {
  size_t count = qv_take_count(self.source);
  qv_observable_term *terms = QV_NEW(self.arena, qv_observable_term, count);
  for (size_t i = 0; i < count; i++) terms[i] = take_term(self);
  return (qv_observable){terms, count};
}

static qv_status read_result(reader self, qv_request *request) {
  qv_result_kind kind = qv_take_kind(self.source, QV_RESULT_VJP + 1, "a result of kind");
  if (kind == QV_RESULT_STATE) return qv_request_add_state(request);
  if (kind == QV_RESULT_EXPVAL) return qv_request_add_expval(request, take_observable(self));
  if (kind == QV_RESULT_VARIANCE) return qv_request_add_variance(request, take_observable(self));
  size_t count = 0;
  const uint32_t *list =
      qv_take_flag(self.source) ? qv_take_list(self.source, self.arena, &count) : NULL;
  if (kind == QV_RESULT_PROBS) return qv_request_add_probs(request, list, count);
  if (kind == QV_RESULT_SAMPLES) return qv_request_add_samples(request, list, count);
  if (kind == QV_RESULT_JACOBIAN) return qv_request_add_jacobian(request, list, count);
  return qv_request_add_vjp(request, list, count);
}

qv_status qv_take_results(qv_byte_source *source, qv_arena *arena, qv_request *request) {
  QV_TRY(qv_request_set_shots(request, qv_take_number(source)));
  for (size_t count = qv_take_count(source); count > 0; count--)
    QV_TRY(read_result((reader){source, arena}, request));
  return qv_take_flag(source) ? qv_request_omit_values(request) : QV_OK;
}

static qv_status read_approach(qv_byte_source *source, qv_request *request) {
  QV_TRY(qv_request_set_method(request, qv_take_u32(source)));
  QV_TRY(qv_request_set_compression(request, qv_take_real(source)));
  QV_TRY(qv_request_set_search_time(request, qv_take_real(source)));
  uint64_t part = qv_take_number(source);
  return qv_request_set_part(request, part, UINT64_C(1) << qv_take_kind(source, 64, "a part of"));
}

static qv_status read_outcomes(reader self, qv_request *request) {
  size_t count = qv_take_u32(self.source), bit_count = qv_take_count(self.source);
  bool *bits = QV_NEW(self.arena, bool, bit_count);
  for (size_t i = 0; i < bit_count; i++) bits[i] = qv_take_flag(self.source);
  for (size_t i = 0; i < count; i++)
    QV_TRY(qv_request_add_outcome(request, bits + i * (bit_count / count), bit_count / count));
  return QV_OK;
}

static qv_status read_request(reader self, qv_request *request) {
  QV_TRY(qv_request_set_precision(request, qv_take_u32(self.source)));
  QV_TRY(qv_request_set_bit_order(request, qv_take_u32(self.source)));
  QV_TRY(read_approach(self.source, request));
  if (qv_take_flag(self.source)) {
    size_t count;
    const uint32_t *qubits = qv_take_list(self.source, self.arena, &count);
    QV_TRY(qv_request_set_qubits(request, qubits, count));
  }
  QV_TRY(read_outcomes(self, request));
  QV_TRY(qv_take_results(self.source, self.arena, request));
  request->picks_amplitudes = qv_take_flag(self.source);
  return QV_OK;
}

static qv_status read_guarded(reader self, qv_request *request) {
  jmp_buf out_of_memory;
  self.arena->out_of_memory = &out_of_memory;
  if (setjmp(out_of_memory)) {
    self.arena->out_of_memory = NULL;
    return qv_status_out_of_memory();
  }
  qv_status status = read_request(self, request);
  self.arena->out_of_memory = NULL;
  return status;
}

qv_status qv_read_request(const void *bytes, size_t size, qv_request **out_request) {
  QV_TRY(qv_request_create(out_request));
  qv_byte_source source = qv_open_frame(&qv_request_format, bytes, size);
  qv_open_section(&source, QV_SECTION_REQUEST);
  qv_arena arena = {0};
  qv_accept(&source, read_guarded((reader){&source, &arena}, *out_request));
  qv_arena_release(&arena);
  return qv_close_frame(&source);
}
