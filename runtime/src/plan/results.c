/* Checks a request against its program, and lists the results with their sizes. */
#include "base/error.h"
#include "plan/planner.h"

typedef struct checker {
  qv_planner *planner;
  uint32_t *stamps, stamp; /* a qubit with the present stamp is taken */
  qv_requested measured;   /* a new request's result, once it is needed */
} checker;

static qv_status claim(checker *self, uint32_t qubit, const char *by) {
  uint32_t count = self->planner->program->qubit_count;
  QV_REQUIRE(qubit < count, "%s names qubit %u; the program has %u", by, qubit, count);
  QV_REQUIRE(self->stamps[qubit] != self->stamp, "%s names qubit %u twice", by, qubit);
  self->stamps[qubit] = self->stamp;
  return QV_OK;
}

static qv_status check_real(const checker *self, qv_real real) {
  QV_REQUIRE(!real.varies || real.value < self->planner->program->nodes.count,
             "an observable's value %u is not of this program", real.value);
  return QV_OK;
}

static qv_status check_term(checker *self, const qv_observable_term *term) {
  const char *by = "a term of an observable";
  self->stamp++;
  QV_TRY(check_real(self, term->coefficient));
  for (size_t i = 0; i < term->pauli_count; i++) QV_TRY(claim(self, term->paulis[i].qubit, by));
  for (size_t i = 0; i < term->matrix_count; i++) {
    const qv_hermitian *matrix = &term->matrices[i];
    for (size_t j = 0; j < matrix->qubit_count; j++) QV_TRY(claim(self, matrix->qubits[j], by));
    for (size_t j = 0; j < qv_hermitian_reals(matrix); j++)
      QV_TRY(check_real(self, matrix->entries[j]));
  }
  return QV_OK;
}

/* The qubits that are measured into the first `bit_count` bits, or all if there are none. */
static void use_measured_qubits(qv_planner *planner, uint32_t bit_count, qv_requested *wanted) {
  const qv_program *program = planner->program;
  uint32_t *qubits = QV_NEW(planner->scratch, uint32_t, QV_MAX(program->qubit_count, bit_count));
  uint32_t count = 0;
  for (uint32_t bit = 0; bit < bit_count; bit++)
    if (program->bit_sources[bit]) qubits[count++] = program->bit_sources[bit] - 1;
  if (count == 0)
    for (; count < program->qubit_count; count++) qubits[count] = count;
  wanted->qubits = qubits;
  wanted->qubit_count = count;
}

static qv_status find_qubits(checker *self, qv_requested *wanted) {
  if (wanted->kind == QV_RESULT_STATE) {
    use_measured_qubits(self->planner, 0, wanted);
  } else if (!wanted->has_qubits) {
    if (!self->measured.qubits)
      use_measured_qubits(self->planner, self->planner->program->bit_count, &self->measured);
    wanted->qubits = self->measured.qubits;
    wanted->qubit_count = self->measured.qubit_count;
  } else {
    self->stamp++;
    for (size_t i = 0; i < wanted->qubit_count; i++)
      QV_TRY(claim(self, wanted->qubits[i], "the request"));
  }
  return QV_OK;
}

static qv_status count_columns(const qv_planner *planner, uint64_t memory_limit,
                               qv_result *result) {
  const qv_request *request = planner->request;
  if (qv_picks_outcomes(planner)) {
    QV_REQUIRE(request->outcome_width == result->bits || !request->picks_amplitudes,
               "an amplitude has %zu bits, and the program has %zu qubits", request->outcome_width,
               result->bits);
    QV_REQUIRE(request->outcome_width == result->bits,
               "an outcome has %zu bits, and the result has %zu", request->outcome_width,
               result->bits);
    result->columns = request->outcome_count << request->picks_amplitudes;
    return QV_OK;
  }
  if (result->kind == QV_RESULT_SAMPLES) {
    result->columns = qv_sample_words(result->bits); /* of one shot */
    return QV_OK;
  }
  bool is_state = result->kind == QV_RESULT_STATE;
  if (result->bits > QV_MAX_DIMENSIONS)
    return qv_status_create(
        QV_CODE_OUT_OF_MEMORY, "one row of 2^%zu %s takes 2^%zu bytes, and the memory limit is %s",
        result->bits, is_state ? "amplitudes" : "probabilities",
        result->bits + is_state + (request->precision == QV_PRECISION_F32 ? 2 : 3),
        qv_size_format((double)memory_limit).text);
  result->columns = QV_BIT(result->bits + is_state);
  return QV_OK;
}

static qv_status add_result(checker *self, size_t index, uint64_t memory_limit) {
  qv_planner *planner = self->planner;
  qv_plan *plan = planner->plan;
  qv_requested *wanted = &planner->wanted[index];
  qv_result *result = &planner->results[index];
  *result = (qv_result){.kind = wanted->kind, .columns = 1, .offset = {QV_NO_VALUE, 0}};
  if (qv_is_observable(wanted->kind)) {
    for (size_t i = 0; i < wanted->observable.term_count; i++)
      QV_TRY(check_term(self, &wanted->observable.terms[i]));
    result->sum = (uint32_t)plan->sum_count;
    plan->sum_count += wanted->kind == QV_RESULT_VARIANCE ? 2 : 1;
    return QV_OK;
  }
  QV_TRY(find_qubits(self, wanted));
  result->bits = wanted->qubit_count;
  if (!planner->lead || (!plan->has_amplitudes && wanted->qubit_count > planner->lead->qubit_count))
    planner->lead = wanted;
  if (wanted->kind == QV_RESULT_STATE && !plan->has_amplitudes) {
    planner->lead = wanted;
    plan->has_amplitudes = true;
  }
  return count_columns(planner, memory_limit, result);
}

qv_status qv_plan_results(qv_planner *planner, uint64_t memory_limit) {
  const qv_request *request = planner->request;
  qv_plan *plan = planner->plan;
  const qv_requested plain = {.kind = QV_RESULT_PROBS,
                              .has_qubits = request->has_qubits,
                              .qubits = request->qubits.data,
                              .qubit_count = request->qubits.count};
  size_t derivatives = 0;
  for (size_t i = 0; i < request->results.count; i++)
    derivatives += qv_is_derivative(request->results.data[i].kind);
  QV_REQUIRE(derivatives || !request->omits_values,
             "the request omits its values and has no derivative, so it has no result");
  planner->wanted_count = QV_MAX(request->results.count - derivatives, 1);
  planner->results = QV_NEW(&plan->arena, qv_result, planner->wanted_count + derivatives);
  planner->wanted = qv_arena_copy(planner->scratch,
                                  qv_request_lists_values(request) ? request->results.data : &plain,
                                  planner->wanted_count, sizeof plain);
  checker self = {.planner = planner,
                  .stamps = QV_NEW(planner->scratch, uint32_t, planner->program->qubit_count)};
  for (size_t i = 0; i < planner->wanted_count; i++) QV_TRY(add_result(&self, i, memory_limit));
  if (derivatives) QV_TRY(qv_plan_derivatives(planner, derivatives));

  size_t omitted = request->omits_values ? planner->wanted_count : 0;
  plan->results = planner->results + omitted;
  plan->result_count = planner->wanted_count + derivatives - omitted;
  for (size_t i = 0; i < plan->result_count; i++) plan->columns += plan->results[i].columns;
  return QV_OK;
}
