/* Walks a function's quantum ops: opens and closes tapes, and turns qubits into their numbers. */
#include "recorder.h"
#include "steps.h"

static bool ignore(qv_recorder *self) {
  (void)self;
  return true;
}

static bool take_device(qv_recorder *self) {
  MlirOperation op = self->op;
  self->counts_wires = qv_attribute(op, "auto_qubit_management").ptr != NULL;
  int64_t shots = 0;
  bool is_known = !qv_operand_count(op) || qv_match_integer(qv_operand(op, 0), &shots);
  self->shots = is_known && !shots ? (MlirValue){0} : qv_operand(op, 0);
  return shots >= 0 || qv_fail(op, "a 'quantum.device' cannot take %lld shots", (long long)shots);
}

/* A number that is either the operand at `index` or an attribute. Constants come back as the
 * recorder's own, so that equal ones are one value. */
static bool read_number(qv_recorder *self, size_t index, size_t other_count, const char *name,
                        MlirValue *out_number) {
  MlirAttribute attribute = qv_attribute(self->op, name);
  bool has_operand = qv_operand_count(self->op) > other_count;
  bool has_attribute =
      attribute.ptr && mlirAttributeIsAInteger(attribute) &&
      mlirTypeEqual(mlirAttributeGetType(attribute), mlirIntegerTypeGet(self->context, 64));
  if (has_operand == has_attribute)
    return qv_fail(self->op, "'%s' needs either an i64 operand or the i64 '%s'",
                   qv_op_name(self->op), name);
  int64_t number = has_attribute ? mlirIntegerAttrGetValueInt(attribute) : 0;
  bool is_constant = has_attribute || qv_match_integer(qv_operand(self->op, index), &number);
  *out_number = is_constant ? qv_record_integer(self, number) : qv_operand(self->op, index);
  return true;
}

/* A register stands for its size from here on, and dies with the ops that only passed it along. */
static bool give_count(qv_recorder *self) {
  mlirValueReplaceAllUsesOfWith(qv_result(self->op), self->qubit_count);
  return true;
}

/* A device without a number of wires has all up to the highest that has been used. */
static bool count_wires(qv_recorder *self) {
  qv_op_list ops = qv_catalyst_collect(self->function, qv_is_quantum_op);
  int64_t count = 1;
  bool ok = true, is_read = false;
  for (size_t i = 0; ok && i < ops.count; i++) {
    MlirOperation op = ops.items[i];
    is_read |= qv_op_is(op, "quantum.num_qubits");
    if (!qv_op_is(op, "quantum.extract")) continue;
    MlirAttribute fixed = qv_attribute(op, "idx_attr");
    int64_t wire = -1;
    if (qv_operand_count(op) > 1)
      qv_match_integer(qv_operand(op, 1), &wire);
    else if (fixed.ptr && mlirAttributeIsAInteger(fixed))
      wire = mlirIntegerAttrGetValueInt(fixed);
    ok = (wire >= 0 && wire < INT32_MAX && (wire < count || !is_read)) ||
         qv_fail(op,
                 "this wire leaves the circuit's size open; give the device its number of wires");
    if (ok && wire >= count) count = wire + 1;
  }
  free(ops.items);
  self->qubit_count = qv_record_integer(self, count);
  return ok;
}

static bool begin_tape(qv_recorder *self) {
  if (self->qubit_count.ptr)
    return qv_fail(self->op, "a second 'quantum.alloc' is not supported: a circuit has only the "
                             "wires of its device");
  if (!read_number(self, 0, 0, "nqubits_attr", &self->qubit_count)) return false;
  if (self->counts_wires && !count_wires(self)) return false;
  int64_t count = 0;
  if (qv_match_integer(self->qubit_count, &count) && (count < 0 || count > INT32_MAX))
    return qv_fail(self->op, "'quantum.alloc' cannot give %lld wires", (long long)count);
  qv_record_op(self, "qv.tape_begin", (qv_value_list){&self->qubit_count, 1, 1}, 0, NULL);
  if (self->shots.ptr)
    qv_record_op(self, "qv.tape_shots", (qv_value_list){&self->shots, 1, 1}, 0, NULL);
  return give_count(self);
}

/* A wire that is out of range keeps its number, for the error to name. */
static MlirValue emit_qubit(qv_recorder *self, MlirValue wire) {
  qv_builder builder = self->builder;
  MlirValue last =
      qv_emit_binary(builder, "arith.subi", self->qubit_count, qv_record_integer(self, 1));
  MlirValue choice[] = {qv_emit_compare(builder, QV_ULT, (qv_index){.value = wire},
                                        (qv_index){.value = self->qubit_count}),
                        qv_emit_binary(builder, "arith.subi", last, wire), wire};
  return qv_emit(builder, "arith.select", mlirValueGetType(wire), QV_COUNT_OF(choice), choice);
}

static bool extract_qubit(qv_recorder *self) {
  MlirValue wire = {0};
  if (!read_number(self, 1, 1, "idx_attr", &wire)) return false;
  if (qv_is_unused(qv_result(self->op))) return true;
  int64_t count = 0;
  int64_t number = 0;
  MlirValue qubit = {0};
  if (qv_match_integer(self->qubit_count, &count) && qv_match_integer(wire, &number)) {
    if (number < 0 || number >= count)
      return qv_fail(self->op, "wire %lld is not among the device's %lld", (long long)number,
                     (long long)count);
    qubit = qv_record_integer(self, count - 1 - number);
  } else {
    qubit = emit_qubit(self, wire);
  }
  mlirValueReplaceAllUsesOfWith(qv_result(self->op), qubit);
  return true;
}

static bool insert_qubit(qv_recorder *self) {
  MlirValue wire = {0};
  if (!read_number(self, 1, 2, "idx_attr", &wire)) return false;
  int64_t count = 0;
  int64_t number = 0;
  int64_t qubit = 0;
  if (qv_match_integer(self->qubit_count, &count) && qv_match_integer(wire, &number) &&
      qv_match_integer(qv_operand(self->op, qv_operand_count(self->op) - 1), &qubit) &&
      number != count - 1 - qubit)
    return qv_fail(self->op,
                   "'quantum.insert' must put a qubit back on the wire that it came from");
  return give_count(self);
}

static void retype(const qv_recorder *self, MlirValue value) {
  qv_sort sort = qv_sort_of(value);
  if (sort == QV_SORT_REGISTER) mlirValueReplaceAllUsesOfWith(value, self->qubit_count);
  if (sort == QV_SORT_REGISTER || sort == QV_SORT_QUBIT)
    mlirValueSetType(value, mlirIntegerTypeGet(self->context, 64));
}

/* A loop or a branch carries numbers where it carried qubits. */
static bool retype_carrier(qv_recorder *self) {
  for (intptr_t i = 0; i < mlirOperationGetNumResults(self->op); i++)
    retype(self, mlirOperationGetResult(self->op, i));
  for (intptr_t r = 0; r < mlirOperationGetNumRegions(self->op); r++) {
    MlirBlock block = mlirRegionGetFirstBlock(mlirOperationGetRegion(self->op, r));
    for (intptr_t i = 0; block.ptr && i < mlirBlockGetNumArguments(block); i++)
      retype(self, mlirBlockGetArgument(block, i));
  }
  return true;
}

typedef struct rule {
  const char *name;
  bool (*rewrite)(qv_recorder *self);
  qv_gate_recorder gate;
  bool needs_no_tape;
} rule;

static const rule rules[] = {
    {"quantum.custom", .gate = qv_record_named_gate},
    {"quantum.extract", .rewrite = extract_qubit},
    {"quantum.insert", .rewrite = insert_qubit},
    {"quantum.gphase", .gate = qv_record_global_phase},
    {"quantum.multirz", .gate = qv_record_multi_rz},
    {"quantum.paulirot", .gate = qv_record_pauli_rotation},
    {"quantum.pcphase", .gate = qv_record_projector_phase},
    {"quantum.unitary", .gate = qv_record_unitary},
    {"quantum.set_state", .gate = qv_record_state},
    {"quantum.set_basis_state", .gate = qv_record_basis_state},
    {"quantum.begin_adjoint", .rewrite = qv_record_adjoint_mark},
    {"quantum.end_adjoint", .rewrite = qv_record_adjoint_mark},
    {"quantum.namedobs", .rewrite = qv_expand_named},
    {"quantum.hermitian", .rewrite = qv_expand_hermitian},
    {"quantum.tensor", .rewrite = qv_expand_product},
    {"quantum.hamiltonian", .rewrite = qv_expand_sum},
    {"quantum.compbasis", .rewrite = ignore},
    {"quantum.expval", .rewrite = qv_record_observed_result},
    {"quantum.var", .rewrite = qv_record_observed_result},
    {"quantum.probs", .rewrite = qv_record_basis_result},
    {"quantum.state", .rewrite = qv_record_basis_result},
    {"quantum.sample", .rewrite = qv_record_basis_result},
    {"quantum.measure", .rewrite = qv_record_outcome},
    {"quantum.num_qubits", .rewrite = give_count},
    {"quantum.dealloc", .rewrite = qv_record_run},
    {"quantum.alloc", .rewrite = begin_tape, .needs_no_tape = true},
    {"quantum.device", .rewrite = take_device, .needs_no_tape = true},
    {"quantum.device_release", .rewrite = qv_record_run, .needs_no_tape = true},
    {"quantum.init", .rewrite = ignore, .needs_no_tape = true},
    {"quantum.finalize", .rewrite = ignore, .needs_no_tape = true},
};

static bool rewrite(qv_recorder *self, MlirOperation op) {
  static const rule for_carriers = {.rewrite = retype_carrier};
  const rule *found = &for_carriers;
  for (size_t i = 0; found == &for_carriers && i < QV_COUNT_OF(rules); i++)
    if (qv_op_is(op, rules[i].name)) found = &rules[i];
  self->op = op;
  self->builder = qv_builder_before(op);
  if (!found->needs_no_tape && !self->qubit_count.ptr)
    return qv_fail(op, "'%s' must come between 'quantum.alloc' and 'quantum.dealloc'",
                   qv_op_name(op));
  return found->gate ? qv_record_application(self, found->gate) : found->rewrite(self);
}

bool qv_catalyst_record(MlirOperation function) {
  qv_recorder self = {.function = function, .context = mlirOperationGetContext(function)};
  qv_op_list ops = qv_catalyst_collect(function, qv_is_quantum_op);
  bool ok = true;
  for (size_t i = 0; ok && i < ops.count; i++) ok = rewrite(&self, ops.items[i]);
  self.builder = qv_builder_before(qv_last_op(qv_body(function)));
  ok = ok && qv_record_run(&self);
  /* Users first, since observables still refer to each other. */
  for (size_t i = ops.count; ok && i-- > 0;)
    if (qv_op_has_prefix(ops.items[i], "quantum.")) mlirOperationDestroy(ops.items[i]);
  free(ops.items);
  free(self.constants.items);
  free(self.recorded.items);
  free(self.measurements.items);
  qv_map_clear(&self.constant_by_attribute);
  qv_observables_clear(&self.observables);
  return ok;
}
