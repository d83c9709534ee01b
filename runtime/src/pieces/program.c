/* One program serves all of a leg's pieces: whatever outer qubits decide is a parameter. Its qubits
 * are the local ones, in the order of the output. */
#include "base/error.h"
#include "pieces/guide.h"

#include <math.h>

typedef struct writer {
  qv_guide *guide;
  qv_leg *leg;
  qv_program *program;
  qv_status status;                   /* once it has failed, nothing more is written */
  uint32_t qubits[QV_MAX_DIMENSIONS]; /* by position */
  qv_memo memo;
} writer;

#define WRITE(self, call) ((self)->status = (self)->status ? (self)->status : (call))

static qv_value value_of(writer *self, qv_leg_input input) {
  qv_value value = 0;
  if (input.value.value == QV_NO_VALUE && !input.controls && !input.signs) {
    WRITE(self, qv_program_add_constant(self->program, input.value.factor, &value));
    return value;
  }
  qv_digest key = qv_digest_of(0, input.value.value, 0, 0, input.value.factor, input.otherwise);
  key.low ^= qv_scramble(qv_scramble(qv_scramble(input.controls) + input.ones) + input.signs);
  key.high ^= qv_scramble(qv_scramble(qv_scramble(~input.signs) + input.controls) + input.ones);
  uint32_t *known = qv_memo_find(&self->memo, key);
  if (*known != QV_MEMO_NONE) return *known;
  uint32_t column = self->program->parameter_count++;
  QV_PUSH(&self->guide->journey->outline.arena, self->leg->inputs, input);
  WRITE(self, qv_program_add_parameter(self->program, column, &value));
  return *known = value;
}

/* It is `otherwise` in pieces whose outer qubits hold the op back. */
static qv_value operand(writer *self, const qv_leg_op *op, qv_scaled value, double otherwise) {
  uint64_t outer = op->controls & ~self->leg->local;
  return value_of(self, (qv_leg_input){value, outer ? otherwise : 0, outer, op->ones & outer, 0});
}

static void add_gate(writer *self, const qv_leg_op *op, qv_gate_kind kind, const qv_value *operands,
                     size_t operand_count) {
  uint32_t targets[QV_MATRIX_MAX_TARGETS];
  qv_control controls[QV_MAX_DIMENSIONS];
  qv_gate gate = {.kind = kind,
                  .targets = targets,
                  .target_count = kind == QV_GATE_GPHASE ? 0 : op->target_count,
                  .controls = controls,
                  .operands = operands,
                  .operand_count = operand_count};
  for (size_t i = 0; i < gate.target_count; i++) targets[i] = self->qubits[op->targets[i]];
  for (uint64_t left = op->controls & self->leg->local; left; left &= left - 1)
    controls[gate.control_count++] =
        (qv_control){self->qubits[__builtin_ctzll(left)], !(op->ones & left & -left)};
  WRITE(self, qv_program_add_gate(self->program, &gate));
}

static void add_rotation(writer *self, const qv_leg_op *op, qv_gate_kind kind, qv_scaled angle) {
  qv_value value = operand(self, op, angle, 0);
  add_gate(self, op, kind, &value, 1);
}

static void add_flip(writer *self, const qv_leg_op *op) {
  if (!(op->controls & ~self->leg->local)) {
    add_gate(self, op, QV_GATE_X, NULL, 0);
    return;
  }
  add_rotation(self, op, QV_GATE_RX, (qv_scaled){QV_NO_VALUE, M_PI});
  add_rotation(self, op, QV_GATE_GPHASE, (qv_scaled){QV_NO_VALUE, M_PI_2});
}

static void add_matrix(writer *self, const qv_leg_op *op) {
  const qv_planner *planner = &self->guide->planner;
  size_t size = (size_t)1 << op->target_count, count = 2 * size * size;
  qv_value *entries = QV_NEW(planner->scratch, qv_value, count);
  for (size_t i = 0; i < count; i++)
    entries[i] =
        operand(self, op, qv_scaled_of_value(planner, op->entries[i]), i % (2 * (size + 1)) == 0);
  add_gate(self, op, QV_GATE_MATRIX, entries, count);
}

/* The planner reads a parity of local qubits as one form. Otherwise there are two cases. */
static void add_pair_phase(writer *self, const qv_leg_op *op) {
  uint64_t low = op->pair & -op->pair, high = op->pair ^ low;
  bool is_local = !(op->pair & ~self->leg->local);
  const qv_leg_op cx = {
      .target_count = 1, .targets = {(uint8_t)__builtin_ctzll(high)}, .controls = low, .ones = low};
  qv_leg_op plain = *op;
  plain.controls |= is_local ? high : op->pair;
  plain.ones |= op->is_odd ? high : 0;
  if (is_local) add_flip(self, &cx);
  add_rotation(self, &plain, QV_GATE_GPHASE, op->angle);
  plain.ones ^= op->pair;
  if (is_local)
    add_flip(self, &cx);
  else
    add_rotation(self, &plain, QV_GATE_GPHASE, op->angle);
}

static void add_op(writer *self, const qv_leg_op *op) {
  if (op->primitive == QV_PRIMITIVE_FLIP)
    add_flip(self, op);
  else if (op->primitive == QV_PRIMITIVE_MATRIX)
    add_matrix(self, op);
  else if (op->pair)
    add_pair_phase(self, op);
  else if (op->primitive == QV_PRIMITIVE_PHASE)
    add_rotation(self, op, QV_GATE_GPHASE, op->angle);
  else
    add_rotation(self, op, op->primitive == QV_PRIMITIVE_ROTATE_X ? QV_GATE_RX : QV_GATE_RY,
                 qv_scaled_times(op->angle, 2));
}

static qv_observable_term term_of(writer *self, const qv_pauli_word *word) {
  uint64_t local = self->leg->local, letters = (word->x | word->z) & local;
  qv_pauli *paulis = QV_NEW(self->guide->planner.scratch, qv_pauli, (size_t)qv_count_bits(letters));
  qv_leg_input weight = {.value = word->weight, .signs = word->z & ~local};
  qv_observable_term term = {{.varies = true, .value = value_of(self, weight)}, .paulis = paulis};
  for (; letters; letters &= letters - 1) {
    int at = __builtin_ctzll(letters);
    paulis[term.pauli_count++] =
        (qv_pauli){self->qubits[at], " XZY"[(word->x >> at & 1) + 2 * (word->z >> at & 1)]};
  }
  return term;
}

static void ask_for_sums(writer *self, qv_request *request) {
  const qv_pauli_word *words = self->leg->words.data;
  size_t count = self->leg->words.count;
  qv_observable_term *terms = QV_NEW(self->guide->planner.scratch, qv_observable_term, count);
  for (size_t first = 0, end = 0; first < count; first = end) {
    for (; end < count && words[end].sum == words[first].sum; end++)
      terms[end] = term_of(self, &words[end]);
    QV_PUSH(&self->guide->journey->outline.arena, self->leg->sums, words[first].sum);
    WRITE(self, qv_request_add_expval(request, (qv_observable){terms + first, end - first}));
  }
}

static void ask_for_probs(writer *self, qv_request *request, uint64_t measured) {
  uint32_t qubits[QV_MAX_DIMENSIONS], count = 0;
  for (int i = 0; i < self->guide->journey->piece_bits; i++)
    if (measured >> self->leg->out.positions[i] & 1) qubits[count++] = (uint32_t)i;
  WRITE(self, qv_request_add_probs(request, qubits, count));
}

static void ask(writer *self, qv_request *request) {
  qv_leg *leg = self->leg;
  bool harvests_piece = false;
  for (size_t i = 0; i < leg->harvests.count; i++)
    harvests_piece |= leg->harvests.data[i].of_amplitudes;
  leg->packs_on_gpu = self->guide->journey->packs_on_gpu && leg->stores && !harvests_piece;
  if (leg->stores || harvests_piece) WRITE(self, qv_request_add_state(request));
  if (leg->draws) ask_for_probs(self, request, leg->local);
  for (size_t i = 0; i < leg->harvests.count; i++) {
    qv_harvest *harvest = &leg->harvests.data[i];
    if (harvest->of_amplitudes) continue;
    harvest->own_result = request->results.count;
    ask_for_probs(self, request, harvest->columns.measured);
  }
  ask_for_sums(self, request);
  /* Observables that are constants leave a last leg nothing else to ask. */
  if (request->results.count == 0) ask_for_probs(self, request, 0);
}

qv_status qv_guide_write(qv_guide *guide, qv_leg *leg) {
  int count = guide->journey->piece_bits;
  QV_TRY(qv_request_create(&guide->request));
  QV_TRY(qv_request_set_precision(guide->request, guide->journey->precision));
  uint32_t piece_columns = leg->loaded_bits < 0 ? 0 : UINT32_C(2) << leg->loaded_bits;
  QV_TRY(qv_program_create((uint32_t)count, 0, piece_columns, &guide->program));
  writer self = {guide, leg, guide->program, .memo.arena = guide->planner.scratch};
  uint32_t loaded[QV_MAX_DIMENSIONS];
  for (int i = 0; i < count; i++) self.qubits[leg->out.positions[i]] = (uint32_t)i;
  for (int i = 0; i < count; i++) loaded[i] = self.qubits[leg->in.positions[i]];
  if (piece_columns)
    QV_TRY(qv_program_prepare_state(self.program, loaded, (size_t)leg->loaded_bits, 0,
                                    (qv_location){0}));
  for (size_t i = 0; i < leg->ops.count; i++) add_op(&self, &leg->ops.data[i]);
  ask(&self, guide->request);
  return self.status;
}
