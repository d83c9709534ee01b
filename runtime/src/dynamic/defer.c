#include "dynamic/defer.h"

#include "base/error.h"

enum {
  MAX_GUARDS = 32,
  MAX_TERM_GUARDS = 8, /* each doubles a term's Pauli words */
  MAX_DEPTH = 500,
  /* Steps of rewriting: for any script, for each of its lines, and where nothing else will do. */
  EFFORT = 1 << 13,
  EFFORT_A_LINE = 64,
  EFFORT_FOR_DERIVATIVES = 1 << 21,
};

typedef struct deferral {
  qv_writer *writer;
  qv_script *script;
  qv_memo fixed;
  ptrdiff_t effort;
  /* What is being written: the line, or without one the term, where the guards hold. */
  const qv_line *line;
  const qv_observable_term *term;
  qv_control guards[MAX_GUARDS];
  size_t guard_count;
  uint32_t next_wire;
} deferral;

/* The value where the last outcome that any value at hand needs is `bit`. */
static qv_value fix(deferral *self, qv_value value, uint32_t outcome, qv_value bit, int depth) {
  qv_expressions *pool = &self->script->pool;
  qv_node node = pool->all.data[value].node;
  if (pool->all.data[value].needs <= outcome) return value;
  if (node.kind == QV_NODE_BIT) return bit;
  qv_digest key = qv_digest_of(value, bit, 0, 0, 0, 0);
  qv_value fixed = *qv_memo_find(&self->fixed, key);
  if (fixed != QV_MEMO_NONE) return fixed;
  if (depth == MAX_DEPTH) self->effort = 0;
  if (--self->effort < 0) return value;
  qv_value a = fix(self, node.a, outcome, bit, depth + 1),
           b = fix(self, node.b, outcome, bit, depth + 1);
  fixed = qv_express_operation(pool, node.op, a, b);
  return *qv_memo_find(&self->fixed, key) = fixed;
}

static void write_case(deferral *self, const qv_value *values) {
  if (!self->line) {
    qv_writer_add_term(self->writer, self->term, values, self->guards, self->guard_count);
    return;
  }
  qv_line line = *self->line;
  line.condition = values[0];
  line.gate.operands = values + 1;
  qv_writer_add_line(self->writer, &line, self->guards, self->guard_count);
}

/* Writes a case for each set of outcomes that the values tell apart. The first is a condition or a
 * coefficient, so nothing is written where it is 0. */
static void write_cases(deferral *self, const qv_value *values, size_t count) {
  qv_script *script = self->script;
  uint32_t needs = 0;
  for (size_t i = 0; i < count; i++) needs = QV_MAX(needs, script->pool.all.data[values[i]].needs);
  if (needs == 0) write_case(self, values);
  if (needs && self->guard_count == (self->line ? MAX_GUARDS : MAX_TERM_GUARDS)) self->effort = 0;
  if (needs == 0 || --self->effort < 0) return;
  for (qv_value bit = QV_NEVER; bit <= QV_ALWAYS; bit++) {
    qv_value *fixed = QV_NEW(script->arena, qv_value, count);
    for (size_t i = 0; i < count; i++) fixed[i] = fix(self, values[i], needs - 1, bit, 0);
    if (self->effort < 0 || fixed[0] == QV_NEVER) continue;
    self->guards[self->guard_count++] =
        (qv_control){script->closings.data[needs - 1].wire, bit == QV_NEVER};
    write_cases(self, fixed, count);
    self->guard_count--;
  }
}

static qv_status outcome_of(deferral *self, qv_location location) {
  qv_status status = qv_writer_take_status(self->writer);
  if (status || self->effort >= 0) return status;
  return qv_status_locate(
      qv_status_create(QV_CODE_UNSUPPORTED,
                       "what depends on their outcomes would have too many cases"),
      location, -1);
}

static qv_status write_line(deferral *self, const qv_line *line) {
  qv_value *values = QV_NEW(self->script->arena, qv_value, line->gate.operand_count + 1);
  values[0] = line->condition;
  for (size_t i = 0; i < line->gate.operand_count; i++) values[i + 1] = line->gate.operands[i];
  self->line = line;

  write_cases(self, values, line->gate.operand_count + 1);
  return outcome_of(self, line->gate.location);
}

static qv_status add_observable(deferral *self, const qv_goal *goal) {
  self->writer->terms.count = 0;
  self->line = NULL;
  for (size_t i = 0; i < goal->observable.term_count; i++) {
    size_t count;
    self->term = &goal->observable.terms[i];
    const qv_value *values = qv_term_values(self->script, self->term, &count);
    write_cases(self, values, count);
  }
  qv_writer_add_observable(self->writer, goal->kind);
  return outcome_of(self, (qv_location){0});
}

/* A value that is no bare outcome gets a wire. So does a second use of one in a list of qubits. */
static qv_status find_qubits(deferral *self, const qv_goal *goal, uint32_t *out_qubits) {
  qv_script *script = self->script;
  bool *is_taken = QV_NEW(script->arena, bool, script->wire_count);
  for (size_t i = 0; i < goal->tap_count; i++) {
    qv_tap tap = goal->taps[i];
    uint32_t wire = tap.wire == QV_NO_WIRE ? qv_closed_wire_of(script, tap, 0) : tap.wire;
    if (wire != QV_NO_WIRE && !is_taken[wire]) {
      is_taken[wire] = !goal->is_of_bits;
    } else if (script->state_taps) {
      return qv_status_create(QV_CODE_UNSUPPORTED, "the state would hold the bits too");
    } else {
      wire = self->next_wire++;
      qv_line flip = {.condition = tap.value,
                      .gate = {.kind = QV_GATE_X, .targets = &wire, .target_count = 1}};
      if (tap.value != QV_NEVER) QV_TRY(write_line(self, &flip));
    }
    out_qubits[i] = self->writer->places[wire];
  }
  return QV_OK;
}

/* Keeps the qubits of the program's bits in `*bit_qubits`, for all goals of them. */
static qv_status add_outcomes(deferral *self, const qv_goal *goal, const uint32_t **bit_qubits) {
  qv_request *request = self->writer->request;
  uint32_t *qubits = QV_NEW(self->script->arena, uint32_t, goal->tap_count + 1);
  if (!goal->is_of_bits || !*bit_qubits) QV_TRY(find_qubits(self, goal, qubits));
  if (goal->is_of_bits && !*bit_qubits) *bit_qubits = qubits;
  size_t count = goal->is_of_bits ? 0 : goal->tap_count;
  if (self->script->has_plain_goal)
    return goal->is_of_bits ? QV_OK : qv_request_set_qubits(request, qubits, count);
  if (goal->is_of_bits) qubits = NULL;
  return goal->kind == QV_RESULT_PROBS ? qv_request_add_probs(request, qubits, count)
                                       : qv_request_add_samples(request, qubits, count);
}

static qv_status copy_the_rest(const qv_request *request, qv_request *copy) {
  copy->precision = request->precision;
  copy->bit_order = request->bit_order;
  copy->shots = request->shots;
  copy->approach = request->approach;
  copy->omits_values = request->omits_values;
  size_t width = request->outcome_width;
  for (size_t i = 0; i < request->outcome_count; i++)
    QV_TRY(
        qv_request_add_outcome(copy, width ? request->outcome_bits.data + i * width : NULL, width));
  for (size_t i = 0; i < request->results.count; i++) {
    const qv_requested *r = &request->results.data[i];
    if (r->kind == QV_RESULT_JACOBIAN)
      QV_TRY(qv_request_add_jacobian(copy, r->parameters, r->parameter_count));
    if (r->kind == QV_RESULT_VJP)
      QV_TRY(qv_request_add_vjp(copy, r->parameters, r->parameter_count));
  }
  return QV_OK;
}

static qv_status add_goals(deferral *self) {
  const qv_script *script = self->script;
  qv_program *program = self->writer->program;
  const uint32_t *bit_qubits = NULL;
  for (const qv_goal *goal = script->goals.data; goal < script->goals.data + script->goals.count;
       goal++)
    if (qv_is_observable(goal->kind))
      QV_TRY(add_observable(self, goal));
    else
      QV_TRY(goal->kind == QV_RESULT_STATE ? qv_request_add_state(self->writer->request)
                                           : add_outcomes(self, goal, &bit_qubits));
  for (uint32_t bit = 0; bit_qubits && bit < program->bit_count; bit++)
    QV_TRY(qv_program_add_measure(program, bit_qubits[bit], bit));
  return copy_the_rest(script->request, self->writer->request);
}

static qv_status start(deferral *self) {
  qv_script *script = self->script;
  size_t qubits = script->wire_count, bits = 0;
  for (size_t i = 0; i < script->goals.count; i++) {
    const qv_goal *goal = &script->goals.data[i];
    if (!script->state_taps) qubits += goal->tap_count;
    if (goal->is_of_bits) bits = goal->tap_count;
  }
  if (script->state_taps && script->closings.count)
    return qv_status_create(QV_CODE_UNSUPPORTED, "the state would hold their outcomes too");
  qubits = QV_MIN(qubits, QV_PROGRAM_MAX_WIDTH + 1);
  uint32_t *places = QV_NEW(script->arena, uint32_t, qubits);
  self->writer->places = places;
  for (uint32_t i = 0; i < qubits; i++)
    places[script->state_taps ? script->state_taps[i].wire : i] = i;
  qv_writer_start(self->writer, (uint32_t)qubits, (uint32_t)bits);
  return outcome_of(self, (qv_location){0});
}

qv_status qv_defer(qv_writer *writer) {
  qv_script *script = writer->script;
  deferral self = {
      .writer = writer,
      .script = script,
      .fixed.arena = script->arena,
      .effort = (qv_request_has_derivatives(script->request) ? EFFORT_FOR_DERIVATIVES : EFFORT) +
                EFFORT_A_LINE * (ptrdiff_t)script->lines.count,
      .next_wire = script->wire_count};
  QV_TRY(start(&self));
  for (size_t i = 0; i < script->lines.count; i++)
    if (script->lines.data[i].kind != QV_LINE_CLOSE)
      QV_TRY(write_line(&self, &script->lines.data[i]));
  return add_goals(&self);
}
