/* A program in the runtime's own format, with its places beside it; and a request. */
#include "cache/codec.h"

#include "program/program.h"
#include "program/request.h"
#include "qvmap/program_format.h"

static void code_place(qv_codec *codec, qv_program *program, qv_location *location) {
  qv_code_location(codec, location);
  if (codec->is_reading) qv_codec_check(codec, qv_program_keep_location(program, location));
}

void qv_code_places(qv_codec *codec, qv_program *self) {
  code_place(codec, self, &self->preparation.location);
  for (size_t i = 0; i < self->gates.count; i++)
    code_place(codec, self, &self->gates.data[i].location);
  for (size_t i = 0; i < self->events.count; i++)
    code_place(codec, self, &self->events.data[i].location);
  for (size_t i = 0; i < self->checks.count; i++)
    code_place(codec, self, &self->checks.data[i].location);
}

void qv_code_program(qv_codec *codec, qv_program **program) {
  const uint32_t flags = QV_SERIALIZE_WITHOUT_LOCATIONS;
  size_t size = 0;
  if (!codec->is_reading)
    qv_codec_check(codec, qv_program_serialize(*program, flags, NULL, 0, &size));
  QV_CODE(codec, size);
  void *bytes = qv_codec_take(codec, size);
  if (!bytes) return;
  qv_codec_check(codec, codec->is_reading
                            ? qv_program_deserialize(bytes, size, program)
                            : qv_program_serialize(*program, flags, bytes, size, &size));
  if (!codec->has_failed) qv_code_places(codec, *program);
}

static void code_observable(qv_codec *codec, qv_observable *observable) {
  qv_observable_term *terms = QV_CODE_ARRAY(codec, observable->terms, observable->term_count);
  for (size_t i = 0; terms && i < observable->term_count; i++) {
    QV_CODE_ARRAY(codec, terms[i].paulis, terms[i].pauli_count);
    qv_hermitian *matrices = QV_CODE_ARRAY(codec, terms[i].matrices, terms[i].matrix_count);
    for (size_t j = 0; matrices && j < terms[i].matrix_count; j++) {
      QV_CODE_ARRAY(codec, matrices[j].qubits, matrices[j].qubit_count);
      QV_CODE_ARRAY(codec, matrices[j].entries, qv_hermitian_reals(&matrices[j]));
    }
  }
}

void qv_code_request(qv_codec *codec, qv_request **request) {
  uint8_t exists = *request != NULL;
  QV_CODE(codec, exists);
  if (!exists) return;
  qv_request head = *request ? **request : (qv_request){0};
  QV_CODE(codec, head);
  /* Lowering never chooses qubits or outcomes for a whole request. */
  codec->has_failed |= head.has_qubits || head.outcome_count;
  qv_requested *results = QV_CODE_ARRAY(codec, head.results.data, head.results.count);
  for (size_t i = 0; results && i < head.results.count; i++) {
    QV_CODE_ARRAY(codec, results[i].qubits, results[i].qubit_count);
    QV_CODE_ARRAY(codec, results[i].parameters, results[i].parameter_count);
    code_observable(codec, &results[i].observable);
  }
  if (!codec->is_reading || codec->has_failed) return;
  qv_codec_check(codec, qv_request_create(request));
  qv_codec_check(codec, qv_request_set_precision(*request, head.precision));
  qv_codec_check(codec, qv_request_set_bit_order(*request, head.bit_order));
  qv_codec_check(codec, qv_request_set_shots(*request, head.shots));
  for (size_t i = 0; results && i < head.results.count; i++)
    qv_codec_check(codec, qv_request_add_like(*request, &results[i]));
  if (head.omits_values) qv_codec_check(codec, qv_request_omit_values(*request));
}
