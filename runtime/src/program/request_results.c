/* A request's list of results: what can be checked without a program, and the copies. */
#include "base/error.h"
#include "program/request.h"

#include <math.h>

/* Of the largest entry. Wide enough for a matrix that was rounded to f32. */
#define HERMITIAN_TOLERANCE 1e-5

static qv_status check_real(qv_real real, const char *what) {
  if (real.varies || isfinite(real.constant)) return QV_OK;
  return qv_status_create(QV_CODE_NON_FINITE, "%s of an observable is %s", what,
                          isnan(real.constant) ? "not a number" : "infinite");
}

static qv_status check_matrix(const qv_hermitian *matrix) {
  QV_REQUIRE(matrix->qubit_count >= 1 && matrix->qubit_count <= QV_MATRIX_MAX_TARGETS,
             "an observable's matrix takes 1 to %d qubits, not %zu", QV_MATRIX_MAX_TARGETS,
             matrix->qubit_count);
  QV_REQUIRE(matrix->qubits && matrix->entries, "an observable's matrix has a list that is NULL");
  size_t size = (size_t)1 << matrix->qubit_count;
  double largest = 0;
  for (size_t i = 0; i < 2 * size * size; i++) {
    QV_TRY(check_real(matrix->entries[i], "an entry"));
    if (!matrix->entries[i].varies) largest = fmax(largest, fabs(matrix->entries[i].constant));
  }
  for (size_t i = 0; i < 2 * size * size; i++) {
    size_t row = i / 2 / size, column = i / 2 % size;
    qv_real own = matrix->entries[i], mirror = matrix->entries[2 * (column * size + row) + i % 2];
    QV_REQUIRE(own.varies || mirror.varies ||
                   fabs(own.constant - (i % 2 ? -mirror.constant : mirror.constant)) <=
                       HERMITIAN_TOLERANCE * largest,
               "the matrix is not Hermitian: entry (%zu, %zu) is not the conjugate of (%zu, %zu)",
               row, column, column, row);
  }
  return QV_OK;
}

static qv_status check_term(const qv_observable_term *term) {
  QV_REQUIRE((term->paulis || !term->pauli_count) && (term->matrices || !term->matrix_count),
             "an observable's term has a list that is NULL but not empty");
  QV_TRY(check_real(term->coefficient, "a coefficient"));
  for (size_t i = 0; i < term->pauli_count; i++) {
    char letter = term->paulis[i].letter;
    QV_REQUIRE(letter >= 'X' && letter <= 'Z',
               "a Pauli operator is 'X', 'Y' or 'Z', not the character %d", letter);
  }
  for (size_t i = 0; i < term->matrix_count; i++) QV_TRY(check_matrix(&term->matrices[i]));
  return QV_OK;
}

static void copy_factors(qv_arena *arena, qv_observable_term *term) {
  term->paulis = qv_arena_copy(arena, term->paulis, term->pauli_count, sizeof *term->paulis);
  qv_hermitian *matrices =
      qv_arena_copy(arena, term->matrices, term->matrix_count, sizeof *matrices);
  for (qv_hermitian *m = matrices; m < matrices + term->matrix_count; m++) {
    m->qubits = qv_arena_copy(arena, m->qubits, m->qubit_count, sizeof *m->qubits);
    m->entries = qv_arena_copy(arena, m->entries, qv_hermitian_reals(m), sizeof *m->entries);
  }
  term->matrices = matrices;
}

static void push_copy(qv_request *request, const qv_requested *original) {
  qv_arena *arena = &request->arena;
  qv_requested result = *original;
  if (result.qubits)
    result.qubits = qv_arena_copy(arena, result.qubits, result.qubit_count, sizeof *result.qubits);
  if (result.parameters)
    result.parameters =
        qv_arena_copy(arena, result.parameters, result.parameter_count, sizeof *result.parameters);
  qv_observable_term *terms =
      qv_arena_copy(arena, result.observable.terms, result.observable.term_count, sizeof *terms);
  for (size_t i = 0; i < result.observable.term_count; i++) copy_factors(arena, &terms[i]);
  result.observable.terms = terms;
  QV_PUSH(arena, request->results, result);
}

static qv_status add_result(qv_request *request, const qv_requested *result) {
  QV_REQUIRE(!request->picks_amplitudes, "a request with amplitudes has no %s",
             qv_is_derivative(result->kind) ? "derivatives" : "other columns");
  QV_REQUIRE(qv_is_derivative(result->kind) || !qv_request_has_derivatives(request),
             "a value follows a derivative; add a request's derivatives last");
  jmp_buf out_of_memory;
  request->arena.out_of_memory = &out_of_memory;
  if (setjmp(out_of_memory)) {
    request->arena.out_of_memory = NULL;
    return qv_status_out_of_memory();
  }
  push_copy(request, result);
  request->arena.out_of_memory = NULL;
  return QV_OK;
}

static qv_status add_observable(qv_request *request, qv_result_kind kind,
                                qv_observable observable) {
  QV_REQUIRE(observable.terms || !observable.term_count,
             "an observable's terms are NULL, and there are %zu", observable.term_count);
  for (size_t i = 0; i < observable.term_count; i++) QV_TRY(check_term(&observable.terms[i]));
  return add_result(request, &(qv_requested){.kind = kind, .observable = observable});
}

static qv_status add_bits(qv_request *request, qv_result_kind kind, const uint32_t *qubits,
                          size_t count) {
  return add_result(request, &(qv_requested){.kind = kind,
                                             .has_qubits = qubits != NULL,
                                             .qubits = qubits,
                                             .qubit_count = count});
}

qv_status qv_request_add_probs(qv_request *request, const uint32_t *qubits, size_t count) {
  QV_REQUIRE_POINTER(request);
  if (count > 0) QV_REQUIRE_POINTER(qubits);
  return add_bits(request, QV_RESULT_PROBS, qubits, count);
}

qv_status qv_request_add_samples(qv_request *request, const uint32_t *qubits, size_t count) {
  QV_REQUIRE_POINTER(request);
  if (count > 0) QV_REQUIRE_POINTER(qubits);
  return add_bits(request, QV_RESULT_SAMPLES, qubits, count);
}

qv_status qv_request_add_state(qv_request *request) {
  QV_REQUIRE_POINTER(request);
  return add_result(request, &(qv_requested){.kind = QV_RESULT_STATE});
}

qv_status qv_request_add_expval(qv_request *request, qv_observable observable) {
  QV_REQUIRE_POINTER(request);
  return add_observable(request, QV_RESULT_EXPVAL, observable);
}

qv_status qv_request_add_variance(qv_request *request, qv_observable observable) {
  QV_REQUIRE_POINTER(request);
  return add_observable(request, QV_RESULT_VARIANCE, observable);
}

static qv_status add_derivative(qv_request *request, qv_result_kind kind,
                                const uint32_t *parameters, size_t count) {
  QV_REQUIRE(!qv_request_has_derivatives(request) ||
                 request->results.data[request->results.count - 1].kind == kind,
             "a request takes Jacobians or vector-Jacobian products, and not both");
  return add_result(
      request, &(qv_requested){.kind = kind, .parameters = parameters, .parameter_count = count});
}

qv_status qv_request_add_jacobian(qv_request *request, const uint32_t *parameters, size_t count) {
  QV_REQUIRE_POINTER(request);
  if (count > 0) QV_REQUIRE_POINTER(parameters);
  return add_derivative(request, QV_RESULT_JACOBIAN, parameters, count);
}

qv_status qv_request_add_vjp(qv_request *request, const uint32_t *parameters, size_t count) {
  QV_REQUIRE_POINTER(request);
  if (count > 0) QV_REQUIRE_POINTER(parameters);
  return add_derivative(request, QV_RESULT_VJP, parameters, count);
}

qv_status qv_request_omit_values(qv_request *request) {
  QV_REQUIRE_POINTER(request);
  request->omits_values = true;
  return QV_OK;
}

qv_status qv_request_add_like(qv_request *request, const qv_requested *result) {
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
  return qv_status_create(QV_CODE_UNSUPPORTED, "an unknown kind of result");
}
