/* Reads a tape's ops into a recording. A malformed or misplaced one leaves the tape as it is, for
 * the verifier or the run to report. */
#include "stage/recording.h"

#include <inttypes.h>

void qv_recording_clear(qv_recording *recording) {
  free(recording->steps.items);
  free(recording->qubits.items);
  free(recording->controls.items);
  free(recording->operands.items);
  free(recording->adjoints.items);
  free(recording->stand_ins.items);
  qv_map_clear(&recording->last_use);
  *recording = (qv_recording){.trace = recording->trace, .naming = recording->naming};
}

/* The operands of one op, from the first to the last. */
typedef struct reader {
  qv_recording *recording;
  qv_scope scope;
  MlirOperation op;
  size_t next, count;
} reader;

static qv_scalar read_scalar(reader *self, MlirType type) {
  if (self->next == self->count) return QV_UNKNOWN;
  MlirValue value = qv_operand(self->op, self->next++);
  if (!mlirTypeEqual(mlirValueGetType(value), type)) return QV_UNKNOWN;
  qv_trace *trace = self->recording->trace;
  return qv_trace_evaluate(trace, qv_trace_find(trace, self->scope, value), 0);
}

static qv_scalar read_integer(reader *self, unsigned width) {
  return read_scalar(self, mlirIntegerTypeGet(self->recording->trace->ops->context, width));
}

/* How many of the next operands are qubits. */
static size_t count_qubits(const reader *self) {
  size_t end = self->next;
  while (end < self->count && qv_integer_width(mlirValueGetType(qv_operand(self->op, end))) == 64)
    end++;
  return end - self->next;
}

/* The import leaves a wire that is out of range its own number. */
static bool fail_qubit(const reader *self, int64_t qubit, bool is_outside) {
  uint32_t count = self->recording->qubit_count;
  bool is_wire = self->recording->naming == QV_NAME_WIRES;
  const char *noun = is_wire ? "wire" : "qubit";
  if (is_outside)
    return qv_fail(self->op, "%s %" PRId64 " is not among the circuit's %" PRIu32, noun, qubit,
                   count);
  return qv_fail(self->op, "%s %" PRId64 " is used twice", noun,
                 is_wire ? count - 1 - qubit : qubit);
}

static bool read_qubits(reader *self, size_t count, qv_span *out_qubits) {
  qv_recording *recording = self->recording;
  *out_qubits = (qv_span){(uint32_t)recording->qubits.count, (uint32_t)count};
  for (size_t i = 0; i < count; i++) {
    qv_scalar read = read_integer(self, 64);
    if (read.kind != QV_SCALAR_INTEGER) return false;
    int64_t qubit = read.integer;
    qv_key key = qv_key_number((uint64_t)qubit);
    bool is_outside = qubit < 0 || qubit >= recording->qubit_count;
    if (is_outside || qv_map_get(&recording->last_use, key) == recording->op_count) {
      /* In an arm that is never taken it is no fault. */
      recording->has_error = self->scope.guard == QV_NONE;
      return recording->has_error && fail_qubit(self, qubit, is_outside);
    }
    qv_map_set(&recording->last_use, key, recording->op_count);
    QV_PUSH(recording->qubits, (uint32_t)qubit);
  }
  return true;
}

static bool read_real(reader *self, qv_span *operands) {
  qv_scalar read = read_scalar(self, self->recording->trace->ops->f64);
  if (read.kind != QV_SCALAR_REAL) return false;
  *operands = qv_recording_add_operand(self->recording, *operands, read.formula);
  return true;
}

/* The k of a complex tensor of that rank, whose axes each have 2^k entries; or 0. */
static size_t qubits_of_tensor(MlirValue tensor, int64_t rank) {
  if (qv_rank(tensor) != rank || !qv_is_complex_f64(qv_element_type(tensor))) return 0;
  int64_t side = qv_extent(tensor, 0);
  if (side < 2 || side & (side - 1) || qv_extent(tensor, rank - 1) != side) return 0;
  return (size_t)__builtin_ctzll((uint64_t)side);
}

/* Returns the matrix's number of qubits, or 0. */
static size_t read_matrix(reader *self, qv_span *operands) {
  if (self->next == self->count) return 0;
  MlirValue matrix = qv_operand(self->op, self->next++);
  size_t qubits = qubits_of_tensor(matrix, 2);
  if (!qubits || qubits > QV_MATRIX_MAX_TARGETS) return 0;
  qv_trace *trace = self->recording->trace;
  qv_node_id node = qv_trace_find(trace, self->scope, matrix);
  for (int64_t i = 0; i < INT64_C(1) << (2 * qubits); i++) {
    qv_scalar entry = qv_trace_evaluate(trace, node, i);
    if (entry.kind != QV_SCALAR_COMPLEX || trace->steps_left-- <= 0) return 0;
    *operands = qv_recording_add_operand(self->recording, *operands, entry.formula);
    *operands = qv_recording_add_operand(self->recording, *operands, entry.imaginary);
  }
  return qubits;
}

static const char *text_of(MlirOperation op, const char *name) {
  MlirAttribute text = qv_attribute(op, name);
  return text.ptr && mlirAttributeIsAString(text) ? qv_string_of(text) : NULL;
}

static bool read_gate_operands(reader *self, qv_step *gate) {
  const qv_gate_info *info = qv_gate_describe(gate->gate);
  if (gate->gate == QV_GATE_MATRIX)
    return gate->qubits.count && read_matrix(self, &gate->operands) == gate->qubits.count;
  for (uint32_t i = 0; i < info->operand_count; i++)
    if (!read_real(self, &gate->operands)) return false;
  return gate->qubits.count == info->target_count;
}

/* A control whose value is known only at run time acts on 1, and its qubit is flipped around the
 * gate where the value is 0. */
static bool add_controlled(reader *self, qv_step gate, qv_formula truth, qv_formula *flips) {
  qv_recording *recording = self->recording;
  qv_formulas *formulas = &recording->trace->formulas;
  const uint32_t first = gate.qubits.first + gate.qubits.count;
  for (uint32_t i = 0; i < gate.controls.count; i++) {
    qv_scalar value = read_integer(self, 1);
    if (value.kind != QV_SCALAR_INTEGER && value.kind != QV_SCALAR_TRUTH) return false;
    formulas->location = mlirOperationGetLocation(self->op);
    flips[i] = value.kind == QV_SCALAR_TRUTH ? qv_formula_not(formulas, value.formula) : QV_NONE;
    QV_PUSH(recording->controls, (qv_control){recording->qubits.items[first + i],
                                              flips[i] == QV_NONE && !value.integer});
  }
  if (!read_gate_operands(self, &gate)) return false;
  formulas->location = mlirOperationGetLocation(self->op);
  for (int after = 0; after < 2; after++) {
    if (after) qv_recording_add_gate(recording, gate, truth);
    for (uint32_t i = 0; i < gate.controls.count; i++)
      if (flips[i] != QV_NONE)
        qv_recording_add_flip(recording, recording->qubits.items[first + i], flips[i], after,
                              self->op);
  }
  return true;
}

/* QV_NONE if it is unknown. */
static qv_formula read_guard(const reader *self) {
  qv_trace *trace = self->recording->trace;
  if (self->scope.guard == QV_NONE) return qv_formula_constant(&trace->formulas, 1);
  return qv_scalar_truth(&trace->formulas, qv_trace_evaluate(trace, self->scope.guard, 0));
}

static bool record_outcome(reader *self) {
  qv_recording *recording = self->recording;
  qv_trace *trace = recording->trace;
  qv_step step = {.op_class = QV_OP_OUTCOME, .source = self->op};
  qv_formula truth = read_guard(self);
  if (truth == QV_NONE || recording->adjoints.count || qv_count_results(self->op) != 1 ||
      qv_integer_width(mlirValueGetType(qv_result(self->op))) != 1 ||
      !read_qubits(self, 1, &step.qubits))
    return false;
  qv_formula outcome = qv_formula_outcome(&trace->formulas);
  step.operands = qv_recording_add_operand(recording, step.operands, truth);
  step.operands = qv_recording_add_operand(recording, step.operands, outcome);
  QV_PUSH(recording->steps, step);
  MlirValue stand_in = qv_emit(qv_builder_before(recording->begin), "qv.stand_in",
                               mlirValueGetType(qv_result(self->op)), 0, NULL);
  QV_PUSH(recording->stand_ins, qv_definition(stand_in));
  qv_node_id node = qv_trace_add_opaque(trace, stand_in);
  qv_node_at(trace, node)->is_evaluated = true;
  qv_node_at(trace, node)->scalar = qv_scalar_from_truth(&trace->formulas, outcome);
  qv_trace_bind(trace, self->scope, qv_result(self->op), node);
  return true;
}

static bool record_shots(reader *self) {
  qv_scalar count = read_integer(self, 64);
  self->recording->shots = (uint32_t)count.integer;
  return count.kind == QV_SCALAR_INTEGER && count.integer >= 0 && count.integer <= UINT32_MAX;
}

static bool record_gate(reader *self) {
  qv_recording *recording = self->recording;
  qv_step gate = {.op_class = QV_OP_GATE, .source = self->op};
  const char *name = text_of(self->op, "gate");
  if (!name || !qv_gate_find(name, strlen(name), &gate.gate)) return false;
  MlirAttribute controls = qv_attribute(self->op, "controls");
  if (controls.ptr &&
      (!mlirAttributeIsAInteger(controls) || !qv_integer_width(mlirAttributeGetType(controls))))
    return false;
  uint64_t control_count = controls.ptr ? (uint64_t)mlirIntegerAttrGetValueInt(controls) : 0;
  size_t qubit_count = count_qubits(self);
  if (control_count > qubit_count) return false;

  qv_formula truth = read_guard(self);
  if (truth == QV_NONE || !read_qubits(self, qubit_count, &gate.qubits)) return false;
  gate.qubits.count -= (uint32_t)control_count;
  gate.controls = (qv_span){(uint32_t)recording->controls.count, (uint32_t)control_count};
  qv_formula *flips = qv_allocate(control_count, sizeof *flips);
  bool ok = add_controlled(self, gate, truth, flips);
  free(flips);
  return ok;
}

static bool record_prepare(reader *self) {
  qv_recording *recording = self->recording;
  qv_step step = {.op_class = QV_OP_PREPARE, .source = self->op};
  size_t count = count_qubits(self);
  if (recording->steps.count || !count || count + 1 != self->count ||
      qubits_of_tensor(qv_operand(self->op, count), 1) != count ||
      !read_qubits(self, count, &step.qubits))
    return false;
  recording->amplitudes =
      qv_trace_find(recording->trace, self->scope, qv_operand(self->op, self->next++));
  QV_PUSH(recording->steps, step);
  return true;
}

static bool record_term(reader *self) {
  qv_step term = {.op_class = QV_OP_TERM, .source = self->op};
  const char *paulis = text_of(self->op, "paulis");
  if (!paulis || paulis[strspn(paulis, "XYZ")] || !read_real(self, &term.operands) ||
      !read_qubits(self, count_qubits(self), &term.qubits))
    return false;
  size_t taken = strlen(paulis);
  while (self->next < self->count) {
    size_t qubits = read_matrix(self, &term.operands);
    if (!qubits) return false;
    taken += qubits;
  }
  QV_PUSH(self->recording->steps, term);
  return taken == term.qubits.count;
}

static qv_op_class last_class(const qv_recording *recording) {
  size_t count = recording->steps.count;
  return count ? recording->steps.items[count - 1].op_class : QV_OP_OTHER;
}

static bool record_result(reader *self) {
  qv_recording *recording = self->recording;
  qv_step result = {.source = self->op};
  const char *kind = text_of(self->op, "kind");
  if (!kind) return false;
  if (strcmp(kind, "probs") == 0) result.op_class = QV_OP_PROBS;
  if (strcmp(kind, "state") == 0) result.op_class = QV_OP_STATE;
  if (strcmp(kind, "samples") == 0) result.op_class = QV_OP_SAMPLES;
  bool takes_qubits = result.op_class && result.op_class != QV_OP_STATE;
  if (result.op_class && last_class(recording) == QV_OP_TERM) return false;
  if (strcmp(kind, "expval") == 0) result.op_class = QV_OP_EXPVAL;
  if (strcmp(kind, "variance") == 0) result.op_class = QV_OP_VARIANCE;
  if (!result.op_class || !read_qubits(self, takes_qubits ? self->count : 0, &result.qubits))
    return false;
  /* A circuit may come to write its outcomes to bits, which no list would then mean. */
  if (takes_qubits && !self->count && recording->stand_ins.count && recording->qubit_count <= 64)
    for (; result.qubits.count < recording->qubit_count; result.qubits.count++)
      QV_PUSH(recording->qubits, result.qubits.count);
  QV_PUSH(recording->steps, result);
  recording->result_count++;
  return true;
}

static bool record_begin(reader *self) {
  /* An earlier circuit's outcomes have formulas, which mean nothing in this one. */
  if (self->recording->trace->formulas.outcome_count) return false;
  qv_scalar count = read_integer(self, 64);
  if (count.kind != QV_SCALAR_INTEGER || count.integer < 1 || count.integer > INT32_MAX)
    return false;
  self->recording->begin = self->op;
  self->recording->qubit_count = (uint32_t)count.integer;
  return true;
}

/* Whether each destination is a tensor of its result's shape, where its own is static. */
static bool fits_results(const qv_recording *recording, MlirOperation run) {
  if (!recording->result_count || last_class(recording) == QV_OP_TERM ||
      qv_operand_count(run) != recording->result_count ||
      (size_t)mlirOperationGetNumResults(run) != recording->result_count)
    return false;
  intptr_t next = 0;
  for (size_t i = 0; i < recording->steps.count; i++) {
    qv_step step = recording->steps.items[i];
    if (!qv_is_result_class(step.op_class)) continue;
    MlirType type = qv_recording_result_type(recording, step);
    MlirValue result = mlirOperationGetResult(run, next++);
    if (!type.ptr) return false;
    if (!mlirTypeEqual(type, mlirValueGetType(result)) &&
        (qv_rank(result) != 1 || mlirShapedTypeGetRank(type) != 1 || qv_extent(result, 0) >= 0 ||
         !mlirTypeEqual(qv_type_element(type), qv_element_type(result))))
      return false;
  }
  return true;
}

static bool record(reader *self, qv_op_class op_class) {
  qv_recording *recording = self->recording;
  bool is_measuring = recording->result_count || last_class(recording) == QV_OP_TERM;
  if (op_class == QV_OP_TAPE_GATE) return !is_measuring && record_gate(self);
  if (op_class == QV_OP_TAPE_MEASURE) return !is_measuring && record_outcome(self);
  if (op_class == QV_OP_TAPE_BEGIN_ADJOINT) {
    QV_PUSH(recording->adjoints, recording->steps.count);
    return true;
  }
  if (op_class == QV_OP_TAPE_END_ADJOINT) {
    if (recording->adjoints.count <= recording->adjoint_floor) return false;
    qv_recording_invert(recording, recording->adjoints.items[--recording->adjoints.count]);
    return true;
  }
  if (self->scope.guard != QV_NONE || recording->adjoints.count) return false;
  if (op_class == QV_OP_TAPE_SHOTS) return record_shots(self);
  if (op_class == QV_OP_TAPE_PREPARE) return record_prepare(self);
  if (op_class == QV_OP_TAPE_TERM) return record_term(self);
  if (op_class == QV_OP_TAPE_RESULT) return record_result(self);
  if (!mlirOperationEqual(self->op, self->scope.anchor)) return false;
  if (op_class == QV_OP_TAPE_BEGIN) return record_begin(self);
  self->next = self->count;
  return fits_results(recording, self->op);
}

bool qv_record(qv_recording *recording, qv_scope scope, MlirOperation op) {
  qv_trace *trace = recording->trace;
  qv_op_class op_class = (qv_op_class)qv_trace_facts(trace, op).detail;
  if ((op_class == QV_OP_TAPE_BEGIN) != !recording->begin.ptr || mlirOperationGetNumRegions(op) ||
      (op_class != QV_OP_TAPE_RUN && op_class != QV_OP_TAPE_MEASURE &&
       mlirOperationGetNumResults(op)))
    return false;
  reader self = {recording, scope, op, 0, qv_operand_count(op)};
  recording->op_count++;
  trace->steps_left -= 1 + (int64_t)self.count;
  trace->formulas.location = mlirOperationGetLocation(op);
  return record(&self, op_class) && self.next == self.count && trace->steps_left > 0;
}
