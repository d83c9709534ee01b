/* Gives the measured qubits their positions in an outcome, and writes terms by those. */
#include "base/error.h"
#include "shots/surveyor.h"

static void mark_turned(const qv_observable_term *term, bool *turned) {
  for (size_t i = 0; i < term->pauli_count; i++)
    turned[term->paulis[i].qubit] |= term->paulis[i].letter != 'Z';
  for (const qv_hermitian *m = term->matrices; m < term->matrices + term->matrix_count; m++)
    for (size_t i = 0; i < m->qubit_count; i++) turned[m->qubits[i]] = true;
}

static qv_status place(qv_surveyor *self, const bool *turned, uint32_t qubit) {
  qv_survey *survey = self->survey;
  const uint8_t *known = self->order->known;
  if (survey->places[qubit] || (known && known[qubit] <= 1 && !turned[qubit])) return QV_OK;
  if (survey->qubit_count == QV_SURVEY_MAX_QUBITS)
    return qv_status_create(QV_CODE_OUT_OF_MEMORY,
                            "the shots measure more than %d qubits whose outcome is not certain, "
                            "and no memory holds their state",
                            QV_SURVEY_MAX_QUBITS);
  survey->qubits[survey->qubit_count++] = qubit;
  survey->places[qubit] = (uint8_t)survey->qubit_count;
  return QV_OK;
}

static qv_status place_term(qv_surveyor *self, const bool *turned, const qv_observable_term *term) {
  for (size_t i = 0; i < term->pauli_count; i++) QV_TRY(place(self, turned, term->paulis[i].qubit));
  for (const qv_hermitian *m = term->matrices; m < term->matrices + term->matrix_count; m++)
    for (size_t i = 0; i < m->qubit_count; i++) QV_TRY(place(self, turned, m->qubits[i]));
  return QV_OK;
}

qv_status qv_survey_place_qubits(qv_surveyor *self) {
  const qv_survey_order *order = self->order;
  const qv_requested *end = order->results + order->result_count;
  bool *turned = QV_NEW(self->scratch, bool, order->program->qubit_count);
  self->survey->places = QV_NEW(&self->survey->arena, uint8_t, order->program->qubit_count);
  for (const qv_requested *r = order->results; r < end; r++)
    for (size_t i = 0; i < r->observable.term_count; i++)
      mark_turned(&r->observable.terms[i], turned);
  for (size_t i = 0; i < order->pinned_count; i++) QV_TRY(place(self, turned, order->pinned[i]));
  for (const qv_requested *r = order->results; r < end; r++)
    for (size_t i = 0; i < r->observable.term_count; i++)
      QV_TRY(place_term(self, turned, &r->observable.terms[i]));
  return QV_OK;
}

static qv_digest digest_of(const qv_surveyor *self, const qv_hermitian *matrix) {
  qv_digest digest = {matrix->qubit_count, 0};
  for (size_t i = 0; i < qv_hermitian_reals(matrix); i++) {
    qv_weight entry = qv_weight_from(self, matrix->entries[i]);
    qv_digest own =
        qv_digest_of(0, matrix->qubits[i % matrix->qubit_count], entry.value, 0, entry.factor, 0);
    digest = (qv_digest){qv_scramble(digest.low) ^ own.low, qv_scramble(digest.high) ^ own.high};
  }
  return digest;
}

/* Equal matrices on the same qubits are one factor, so that their terms can share a basis. */
static uint32_t find_factor(qv_surveyor *self, const qv_hermitian *matrix) {
  qv_survey *survey = self->survey;
  uint32_t *number = qv_memo_find(&self->factor_memo, digest_of(self, matrix));
  if (*number != QV_MEMO_NONE) return *number;
  *number = (uint32_t)survey->factors.count;
  qv_factor factor = {.qubit_count = (uint32_t)matrix->qubit_count};
  for (size_t i = 0; i < matrix->qubit_count; i++)
    factor.positions[i] = survey->places[matrix->qubits[i]] - 1;
  bool turns = false;
  for (size_t i = 0; i < qv_hermitian_reals(matrix); i++) {
    qv_weight entry = qv_weight_from(self, matrix->entries[i]);
    factor.varies |= entry.value != QV_WEIGHT_IS_CONSTANT;
    turns |= entry.factor != 0 && i / 2 % (((size_t)1 << matrix->qubit_count) + 1) != 0;
  }
  QV_PUSH(&survey->arena, survey->factors, factor);
  QV_PUSH(self->scratch, self->matrices, matrix);
  QV_PUSH(self->scratch, self->turns, turns);
  return *number;
}

qv_ask qv_ask_from(qv_surveyor *self, const qv_observable_term *term) {
  qv_survey *survey = self->survey;
  qv_ask ask = {.term = {.weight = qv_weight_from(self, term->coefficient),
                         .first_use = (uint32_t)survey->uses.count,
                         .use_count = (uint32_t)term->matrix_count}};
  for (const qv_pauli *p = term->paulis; p < term->paulis + term->pauli_count; p++) {
    uint8_t place = survey->places[p->qubit];
    if (place) {
      ask.x |= (uint64_t)(p->letter != 'Z') << (place - 1);
      ask.z |= (uint64_t)(p->letter != 'X') << (place - 1);
    } else if (self->order->known[p->qubit]) {
      ask.term.weight.factor *= -1;
    }
  }
  ask.term.signs = ask.x | ask.z;
  for (const qv_hermitian *m = term->matrices; m < term->matrices + term->matrix_count; m++) {
    uint32_t factor = find_factor(self, m);
    QV_PUSH(&survey->arena, survey->uses, factor);
    for (size_t i = 0; i < m->qubit_count; i++)
      *(self->turns.data[factor] ? &ask.turned : &ask.z) |=
          UINT64_C(1) << survey->factors.data[factor].positions[i];
  }
  return ask;
}

static void solve_constant(qv_surveyor *self, qv_factor *factor, const qv_hermitian *matrix) {
  qv_survey *survey = self->survey;
  size_t size = (size_t)1 << factor->qubit_count, reals = qv_hermitian_reals(matrix);
  double *entries = QV_NEW(self->scratch, double, reals);
  for (size_t i = 0; i < reals; i++) entries[i] = qv_weight_from(self, matrix->entries[i]).factor;
  factor->eigenvalues = (uint32_t)survey->constants.count;
  factor->gate = factor->eigenvalues + (uint32_t)size;
  for (size_t i = 0; i < size + reals; i++) QV_PUSH(&survey->arena, survey->constants, 0);
  qv_diagonalize(entries, size, survey->constants.data + factor->gate,
                 survey->constants.data + factor->eigenvalues);
}

qv_status qv_survey_place_factors(qv_surveyor *self) {
  qv_survey *survey = self->survey;
  size_t gate = survey->first_gate_value = survey->nodes.count, all = gate;
  for (size_t i = 0; i < survey->factors.count; i++) {
    size_t reals = qv_hermitian_reals(self->matrices.data[i]);
    if (survey->factors.data[i].varies) survey->gate_values += reals;
    all += 3 * reals;
  }
  if (all >= INT32_MAX)
    return qv_status_create(QV_CODE_UNSUPPORTED,
                            "the observables have too many matrices to be measured with shots");
  survey->value_count = gate + survey->gate_values;
  for (size_t i = 0; i < survey->factors.count; i++) {
    qv_factor *factor = &survey->factors.data[i];
    const qv_hermitian *matrix = self->matrices.data[i];
    if (!factor->varies) {
      solve_constant(self, factor, matrix);
      continue;
    }
    size_t reals = qv_hermitian_reals(matrix);
    factor->entries = (uint32_t)survey->weights.count;
    for (size_t j = 0; j < reals; j++)
      QV_PUSH(&survey->arena, survey->weights, qv_weight_from(self, matrix->entries[j]));
    factor->gate = (uint32_t)gate;
    factor->scratch = (uint32_t)survey->value_count;
    factor->eigenvalues = factor->scratch + (uint32_t)reals;
    gate += reals;
    survey->value_count += reals + ((size_t)1 << factor->qubit_count);
  }
  return QV_OK;
}
