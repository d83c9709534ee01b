#include "question.h"

#include "helpers.h"

#include <math.h>
#include <stdlib.h>

void question_of_probs(question *out, uint64_t *seed, qv_program *program, bool at_random) {
  uint32_t count = qv_program_qubit_count(program), taken = 0;
  uint64_t kind = at_random && count > 0 ? test_random(seed, 3) : 0;
  *out = (question){.result_count = 1};
  asked_result *r = &out->results[0];
  r->names_qubits = kind == 1;
  for (uint32_t bit = 0; bit < count; bit++) {
    uint32_t qubit = kind ? (uint32_t)test_random(seed, count) : bit;
    if (kind && bit > 0 && test_random(seed, 3) == 0) continue;
    if (r->names_qubits && taken >> qubit & 1) continue;
    if (kind == 2) CHECK_OK(qv_program_add_measure(program, qubit, bit));
    taken |= 1U << qubit;
    r->qubits[r->bit_count++] = qubit;
  }
  out->reversed = at_random && test_random(seed, 2);
  if (at_random && test_random(seed, 3) == 0)
    out->outcome_count = 1 + test_random(seed, TEST_MAX_OUTCOMES);
  for (size_t i = 0; i < out->outcome_count; i++)
    out->outcomes[i] = test_random(seed, UINT64_C(1) << r->bit_count);
  out->columns = r->columns = out->outcome_count ? out->outcome_count : (size_t)1 << r->bit_count;
}

asked_result *question_add(question *q, uint64_t *seed, uint32_t qubits, qv_result_kind kind,
                           size_t terms) {
  asked_result *r = &q->results[q->result_count++];
  *r = (asked_result){.kind = kind, .columns = 1};
  q->is_list = true;
  if (kind == QV_RESULT_EXPVAL || kind == QV_RESULT_VARIANCE) {
    r->observable = test_random_observable(seed, qubits, terms);
  } else {
    r->names_qubits = kind == QV_RESULT_PROBS && test_random(seed, 4);
    r->bit_count = r->names_qubits ? test_random(seed, qubits + 1) : qubits;
    for (uint32_t i = 0; i < qubits; i++) r->qubits[i] = i;
    if (r->names_qubits) test_shuffle(seed, r->qubits, qubits);
    r->columns = (size_t)(kind == QV_RESULT_STATE ? 2 : 1) << r->bit_count;
  }
  q->columns += r->columns;
  return r;
}

void question_of_amplitudes(question *out, uint64_t *seed, uint32_t qubits) {
  *out = (question){.outcome_count = 1 + test_random(seed, TEST_MAX_OUTCOMES)};
  question_add(out, seed, qubits, QV_RESULT_STATE, 0);
  out->columns = out->results[0].columns = 2 * out->outcome_count;
  for (size_t i = 0; i < out->outcome_count; i++)
    out->outcomes[i] = test_random(seed, UINT64_C(1) << qubits);
}

void question_destroy(question *q) {
  for (size_t i = 0; i < q->result_count; i++) {
    test_observable_destroy(&q->results[i].observable);
    free(q->results[i].parameters);
  }
}

qv_request *question_request(const question *q, qv_program *program) {
  qv_request *request;
  CHECK_OK(qv_request_create(&request));
  CHECK_OK(qv_request_set_bit_order(request, q->reversed ? QV_BIT_ORDER_MSB : QV_BIT_ORDER_LSB));
  for (const asked_result *r = q->results; r < q->results + q->result_count; r++) {
    if (r->kind == QV_RESULT_JACOBIAN || r->kind == QV_RESULT_VJP)
      CHECK_OK((r->kind == QV_RESULT_VJP ? qv_request_add_vjp : qv_request_add_jacobian)(
          request, r->parameters, r->parameters ? r->parameter_count : 0));
    else if (!q->is_list && r->names_qubits)
      CHECK_OK(qv_request_set_qubits(request, r->qubits, r->bit_count));
    else if (q->is_list && r->kind == QV_RESULT_PROBS)
      CHECK_OK(qv_request_add_probs(request, r->names_qubits ? r->qubits : NULL,
                                    r->names_qubits ? r->bit_count : 0));
    else if (r->kind == QV_RESULT_STATE)
      CHECK_OK(q->outcome_count ? QV_OK : qv_request_add_state(request));
    else if (q->is_list)
      test_request_observable(request, program, r->kind, &r->observable);
  }
  for (size_t i = 0; i < q->outcome_count; i++) {
    bool bits[TEST_MAX_QUBITS];
    for (size_t j = 0; j < q->results[0].bit_count; j++) bits[j] = q->outcomes[i] >> j & 1;
    CHECK_OK((q->is_list ? qv_request_add_amplitude
                         : qv_request_add_outcome)(request, bits, q->results[0].bit_count));
  }
  if (q->omits_values) CHECK_OK(qv_request_omit_values(request));
  return request;
}

static void answer_by_index(const question *q, const asked_result *r, const double complex *state,
                            size_t amplitudes, double *out) {
  for (size_t index = 0; index < amplitudes; index++) {
    size_t outcome = 0, reversed = 0;
    for (size_t j = 0; j < r->bit_count; j++) {
      outcome |= (index >> r->qubits[j] & 1) << j;
      reversed = reversed << 1 | (index >> r->qubits[j] & 1);
    }
    size_t column = q->reversed ? reversed : outcome;
    double probability = creal(state[index] * conj(state[index]));
    for (size_t i = 0; i < (q->outcome_count ? q->outcome_count : 1); i++) {
      if (q->outcome_count && q->outcomes[i] != outcome) continue;
      if (q->outcome_count) column = i;
      if (r->kind == QV_RESULT_STATE) {
        out[2 * column] = creal(state[index]);
        out[2 * column + 1] = cimag(state[index]);
      } else {
        out[column] += probability;
      }
    }
  }
}

static double dot(const double complex *a, const double complex *b, size_t count) {
  double sum = 0;
  for (size_t i = 0; i < count; i++) sum += creal(conj(a[i]) * b[i]);
  return sum;
}

void question_answer_values(const question *q, const test_circuit *circuit, const double *row,
                            double *out, double *out_scales) {
  size_t amplitudes = (size_t)1 << circuit->qubit_count;
  double complex *state = reference_state(circuit, row);
  double norm = dot(state, state, amplitudes);
  for (size_t i = 0; i < q->result_count - q->derivative_count; out += q->results[i++].columns) {
    const asked_result *r = &q->results[i];
    if (r->kind == QV_RESULT_PROBS || r->kind == QV_RESULT_STATE) {
      answer_by_index(q, r, state, amplitudes, out);
      out_scales[i] = r->kind == QV_RESULT_PROBS ? norm : sqrt(norm * (double)r->columns / 2);
      continue;
    }
    double complex *image = reference_observe(&r->observable, row, state, amplitudes);
    double mean = dot(state, image, amplitudes), square = dot(image, image, amplitudes);
    *out = r->kind == QV_RESULT_EXPVAL ? mean : square - mean * mean;
    out_scales[i] =
        r->kind == QV_RESULT_EXPVAL ? norm + sqrt(norm * square) : norm + square * fmax(norm, 1);
    free(image);
  }
  free(state);
}
