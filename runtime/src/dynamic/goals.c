/* Checks a request against its program, and says where each of its values comes from. */
#include "base/error.h"
#include "dynamic/script.h"
#include "plan/plan.h"

typedef struct reader {
  qv_script *script;
  uint64_t memory_limit;
  uint32_t *stamps, stamp; /* a qubit with the present stamp is taken */
} reader;

static qv_status claim(reader *self, uint32_t qubit, const char *by) {
  uint32_t count = self->script->program->qubit_count;
  QV_REQUIRE(qubit < count, "%s names qubit %u; the program has %u", by, qubit, count);
  QV_REQUIRE(self->stamps[qubit] != self->stamp, "%s names qubit %u twice", by, qubit);
  self->stamps[qubit] = self->stamp;
  return QV_OK;
}

static qv_status move_to_wire(reader *self, uint32_t *qubit) {
  QV_TRY(claim(self, *qubit, "a term of an observable"));
  *qubit = qv_script_wire(self->script, *qubit);
  return QV_OK;
}

static qv_status move_real(reader *self, qv_real *real) {
  if (!real->varies) return QV_OK;
  QV_REQUIRE(real->value < self->script->program->nodes.count,
             "an observable's value %u is not of this program", real->value);
  real->value = qv_script_value(self->script, real->value);
  return QV_OK;
}

static qv_status move_matrix(reader *self, qv_hermitian *matrix) {
  qv_arena *arena = self->script->arena;
  uint32_t *qubits = qv_arena_copy(arena, matrix->qubits, matrix->qubit_count, sizeof *qubits);
  qv_real *entries =
      qv_arena_copy(arena, matrix->entries, qv_hermitian_reals(matrix), sizeof *entries);
  *matrix = (qv_hermitian){qubits, matrix->qubit_count, entries};
  for (size_t i = 0; i < matrix->qubit_count; i++) QV_TRY(move_to_wire(self, &qubits[i]));
  for (size_t i = 0; i < qv_hermitian_reals(matrix); i++) QV_TRY(move_real(self, &entries[i]));
  return QV_OK;
}

static qv_status move_term(reader *self, qv_observable_term *term) {
  qv_arena *arena = self->script->arena;
  qv_pauli *paulis = qv_arena_copy(arena, term->paulis, term->pauli_count, sizeof *paulis);
  qv_hermitian *matrices =
      qv_arena_copy(arena, term->matrices, term->matrix_count, sizeof *matrices);
  term->paulis = paulis;
  term->matrices = matrices;
  self->stamp++;
  for (size_t i = 0; i < term->pauli_count; i++) QV_TRY(move_to_wire(self, &paulis[i].qubit));
  for (size_t i = 0; i < term->matrix_count; i++) QV_TRY(move_matrix(self, &matrices[i]));
  return move_real(self, &term->coefficient);
}

static qv_status read_observable(reader *self, qv_observable observable, qv_goal *goal) {
  qv_observable_term *terms =
      qv_arena_copy(self->script->arena, observable.terms, observable.term_count, sizeof *terms);
  goal->observable = (qv_observable){terms, observable.term_count};
  for (size_t i = 0; i < observable.term_count; i++) QV_TRY(move_term(self, &terms[i]));
  return QV_OK;
}

static qv_status check_width(const reader *self, size_t bits, bool is_state) {
  if (bits <= QV_MAX_DIMENSIONS) return QV_OK;
  return qv_status_create(
      QV_CODE_OUT_OF_MEMORY, "one row of 2^%zu %s takes 2^%zu bytes, and the memory limit is %s",
      bits, is_state ? "amplitudes" : "probabilities",
      bits + is_state + (self->script->request->precision == QV_PRECISION_F32 ? 2 : 3),
      qv_size_format((double)self->memory_limit).text);
}

static qv_status read_state(reader *self, qv_goal *goal) {
  qv_script *script = self->script;
  uint32_t count = script->program->qubit_count;
  QV_TRY(check_width(self, count, true));
  qv_tap *taps = QV_NEW(script->arena, qv_tap, count);
  for (uint32_t qubit = 0; qubit < count; qubit++) taps[qubit].wire = qv_script_wire(script, qubit);
  script->state_taps = taps;
  goal->columns = (size_t)2 << count;
  return QV_OK;
}

static qv_status find_taps(reader *self, const qv_requested *wanted, qv_goal *goal) {
  qv_script *script = self->script;
  const qv_program *program = script->program;
  QV_ARRAY(qv_tap) taps = {0};
  self->stamp++;
  for (size_t i = 0; wanted->has_qubits && i < wanted->qubit_count; i++) {
    QV_TRY(claim(self, wanted->qubits[i], "the request"));
    QV_PUSH(script->arena, taps, qv_tap_of(script->qubits[wanted->qubits[i]]));
  }
  goal->is_of_bits = !wanted->has_qubits;
  for (uint32_t bit = 0; goal->is_of_bits && bit < program->bit_count; bit++)
    if (program->written_bits[bit]) QV_PUSH(script->arena, taps, qv_tap_of(script->bits[bit]));
  if (goal->is_of_bits && taps.count == 0)
    for (uint32_t qubit = 0; qubit < program->qubit_count; qubit++)
      QV_PUSH(script->arena, taps, qv_tap_of(script->qubits[qubit]));
  goal->taps = taps.data;
  goal->tap_count = taps.count;
  return QV_OK;
}

static qv_status read_bits(reader *self, const qv_requested *wanted, qv_goal *goal) {
  const qv_request *request = self->script->request;
  QV_TRY(find_taps(self, wanted, goal));
  if (goal->kind == QV_RESULT_SAMPLES) {
    goal->columns = request->shots * qv_sample_words(goal->tap_count);
    QV_REQUIRE(request->shots <= SIZE_MAX / 16 / qv_sample_words(goal->tap_count),
               "%ju samples of %zu bits reach beyond the address space", (uintmax_t)request->shots,
               goal->tap_count);
  } else if (self->script->has_plain_goal && request->outcome_count) {
    QV_REQUIRE(request->outcome_width == goal->tap_count,
               "an outcome has %zu bits, and the result has %zu", request->outcome_width,
               goal->tap_count);
    goal->columns = request->outcome_count;
  } else {
    QV_TRY(check_width(self, goal->tap_count, false));
    goal->columns = (size_t)1 << goal->tap_count;
  }
  return QV_OK;
}

qv_status qv_script_add_goals(qv_script *script, uint64_t memory_limit) {
  const qv_request *request = script->request;
  reader self = {script, memory_limit,
                 QV_NEW(script->arena, uint32_t, script->program->qubit_count), 0};
  const qv_requested plain = {.kind = QV_RESULT_PROBS,
                              .has_qubits = request->has_qubits,
                              .qubits = request->qubits.data,
                              .qubit_count = request->qubits.count};
  size_t count = request->results.count;
  while (count && qv_is_derivative(request->results.data[count - 1].kind)) count--;
  script->has_plain_goal = count == 0;
  const qv_requested *wanted = count ? request->results.data : &plain;
  count = QV_MAX(count, 1);
  for (size_t i = 0; i < count; i++) {
    qv_goal goal = {.kind = wanted[i].kind, .columns = 1};
    if (qv_is_observable(goal.kind)) QV_TRY(read_observable(&self, wanted[i].observable, &goal));
    if (goal.kind == QV_RESULT_STATE) QV_TRY(read_state(&self, &goal));
    QV_PUSH(script->arena, script->goals, goal);
  }
  /* These come last, as the others give qubits wires. */
  for (size_t i = 0; i < count; i++)
    if (qv_is_of_outcomes(wanted[i].kind))
      QV_TRY(read_bits(&self, &wanted[i], &script->goals.data[i]));
  return QV_OK;
}
