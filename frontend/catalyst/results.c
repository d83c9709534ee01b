/* Measurements. Catalyst has each result at once, and a tape has them all when it runs. */
#include "recorder.h"

static bool record_result(qv_recorder *self, const char *kind, qv_value_list qubits) {
  MlirNamedAttribute attribute = qv_named("kind", qv_string_attribute(self->context, kind));
  qv_record_op(self, "qv.tape_result", qubits, 1, &attribute);
  QV_PUSH(self->measurements, self->op);
  return true;
}

bool qv_record_observed_result(qv_recorder *self) {
  const char *kind = qv_op_is(self->op, "quantum.var") ? "variance" : "expval";
  return qv_record_terms(self, qv_operand(self->op, 0)) &&
         record_result(self, kind, (qv_value_list){0});
}

static bool is_all_in_order(const qv_recorder *self, qv_value_list qubits) {
  int64_t number = 0;
  bool ok = qv_match_integer(self->qubit_count, &number) && (size_t)number == qubits.count;
  for (size_t i = 0; ok && i < qubits.count; i++)
    ok = qv_match_integer(qubits.items[i], &number) && (size_t)number == i;
  return ok;
}

/* What only a run knows, the run checks. */
static bool check_result_type(const qv_recorder *self, size_t listed_count, bool is_state) {
  MlirValue result = qv_result(self->op);
  MlirType element = mlirF64TypeGet(self->context);
  if (is_state) element = mlirComplexTypeGet(element);
  bool ok = qv_rank(result) == 1 && mlirTypeEqual(qv_element_type(result), element);
  int64_t count = (int64_t)listed_count;
  if (ok && qv_extent(result, 0) < 0)
    ok = qv_operand_count(self->op) == 2;
  else if (ok && (count || qv_match_integer(self->qubit_count, &count)))
    ok = count <= QV_MAX_DENSE_WIRES && qv_extent(result, 0) == INT64_C(1) << count;
  return ok || qv_fail(self->op, "'%s' must give a vector with one %s for each basis state",
                       qv_op_name(self->op), is_state ? "complex<f64>" : "f64");
}

/* The run checks the number of shots. */
static bool check_sampled_wires(const qv_recorder *self, size_t listed_count) {
  int64_t count = (int64_t)listed_count;
  return (!count && !qv_match_integer(self->qubit_count, &count)) || count <= 64 ||
         qv_fail(self->op, "a sample has at most 64 wires; sample them in several parts");
}

bool qv_record_outcome(qv_recorder *self) {
  MlirOperation op = self->op;
  if (qv_attribute(op, "postselect").ptr)
    return qv_fail(
        op, "postselection needs shots, mcm_method=\"one-shot\" and postselect_mode=\"hw-like\"");
  if (self->measurements.count)
    return qv_fail(op,
                   "a mid-circuit measurement after one of the circuit's results is not supported");
  MlirValue qubit = qv_operand(op, 0);
  mlirValueReplaceAllUsesOfWith(qv_result(op), qv_emit(self->builder, "qv.tape_measure",
                                                       mlirValueGetType(qv_result(op)), 1, &qubit));
  mlirValueReplaceAllUsesOfWith(qv_nth_result(op, 1), qubit);
  self->has_outcome = true;
  return true;
}

bool qv_record_basis_result(qv_recorder *self) {
  MlirOperation basis = qv_definition(qv_operand(self->op, 0));
  if (!qv_op_is(basis, "quantum.compbasis"))
    return qv_fail(self->op, "'%s' needs a 'quantum.compbasis'", qv_op_name(self->op));
  bool is_state = qv_op_is(self->op, "quantum.state");
  qv_value_list qubits = {0};
  qv_push_reversed(&qubits, basis, 0, qv_operand_count(basis));
  if (is_all_in_order(self, qubits)) qubits.count = 0;
  bool ok = (!is_state || !qubits.count ||
             qv_fail(self->op, "'quantum.state' must be of all wires, in their order")) &&
            qv_check_distinct(self, qubits);
  if (qv_op_is(self->op, "quantum.sample"))
    ok = ok && check_sampled_wires(self, qubits.count) && record_result(self, "samples", qubits);
  else
    ok = ok && check_result_type(self, qubits.count, is_state) &&
         record_result(self, is_state ? "state" : "probs", qubits);
  free(qubits.items);
  return ok;
}

typedef struct dependence {
  qv_map waiting; /* the ops whose results exist only after the run */
  bool found;
} dependence;

static MlirWalkResult look_for_waiting(MlirOperation op, void *user) {
  dependence *self = user;
  for (size_t i = 0; i < qv_operand_count(op); i++) {
    MlirOperation producer = qv_definition(qv_operand(op, i));
    self->found |= qv_map_get(&self->waiting, qv_key_pointer(producer.ptr)) != QV_NONE;
  }
  return self->found ? MlirWalkResultInterrupt : MlirWalkResultAdvance;
}

static bool fail_dependent(MlirOperation op) {
  return qv_fail(op, "a measurement cannot depend on another result of its circuit");
}

/* Moves what uses a result, and stands before the last measurement, to just before `after`. */
static bool postpone_uses(const qv_recorder *self, MlirOperation last, MlirOperation after) {
  dependence uses = {0};
  for (size_t i = 0; i < self->measurements.count; i++)
    qv_map_set(&uses.waiting, qv_key_pointer(self->measurements.items[i].ptr), 0);
  bool ok = true;
  MlirOperation next = {0};
  for (MlirOperation op = self->measurements.items[0]; ok && op.ptr != last.ptr; op = next) {
    next = mlirOperationGetNextInBlock(op);
    uses.found = false;
    mlirOperationWalk(op, look_for_waiting, &uses, MlirWalkPreOrder);
    if (!uses.found) continue;
    qv_map_set(&uses.waiting, qv_key_pointer(op.ptr), 0);
    mlirOperationMoveBefore(op, after);
    ok = (!qv_op_has_prefix(op, "qv.tape_") && !qv_op_has_prefix(op, "quantum.")) ||
         fail_dependent(op);
  }
  uses.found = false;
  look_for_waiting(last, &uses);
  qv_map_clear(&uses.waiting);
  return ok && (!uses.found || fail_dependent(last));
}

static MlirValue emit_destination(qv_builder builder, MlirOperation measurement) {
  MlirValue result = qv_result(measurement);
  MlirType type = mlirValueGetType(result);
  if (!qv_is_tensor(result)) type = mlirRankedTensorTypeGet(0, NULL, type, mlirAttributeGetNull());
  if (mlirShapedTypeHasStaticShape(type)) return qv_emit(builder, "tensor.empty", type, 0, NULL);
  MlirValue extent = qv_emit_index(builder, qv_emit_to_index(builder, qv_operand(measurement, 1)));
  return qv_emit(builder, "tensor.empty", type, 1, &extent);
}

/* Catalyst wraps a number in a tensor again, which MLIR does not fold. */
static void replace_number(qv_builder builder, MlirValue number, MlirValue tensor) {
  for (MlirOpOperand use = mlirValueGetFirstUse(number); use.ptr;
       use = mlirOpOperandGetNextUse(use)) {
    MlirOperation user = mlirOpOperandGetOwner(use);
    if (qv_op_is(user, "tensor.from_elements") &&
        mlirTypeEqual(mlirValueGetType(qv_result(user)), mlirValueGetType(tensor)))
      mlirValueReplaceAllUsesOfWith(qv_result(user), tensor);
  }
  mlirValueReplaceAllUsesOfWith(number, qv_emit_extract(builder, tensor, NULL));
}

static bool emit_run(const qv_recorder *self) {
  size_t count = self->measurements.count;
  MlirOperation last = self->measurements.items[count - 1];
  if (!postpone_uses(self, last, mlirOperationGetNextInBlock(last))) return false;
  qv_builder builder = qv_builder_before(last);
  MlirValue *destinations = qv_allocate(count, sizeof *destinations);
  MlirType *types = qv_allocate(count, sizeof *types);
  for (size_t i = 0; i < count; i++) {
    destinations[i] = emit_destination(builder, self->measurements.items[i]);
    types[i] = mlirValueGetType(destinations[i]);
  }
  MlirOperation run =
      qv_build(builder.cursor, (qv_op_parts){"qv.tape_run", builder.location, destinations, count,
                                             NULL, 0, types, count});
  for (size_t i = 0; i < count; i++) {
    MlirValue old = qv_result(self->measurements.items[i]);
    MlirValue filled = mlirOperationGetResult(run, (intptr_t)i);
    if (qv_is_tensor(old))
      mlirValueReplaceAllUsesOfWith(old, filled);
    else
      replace_number(builder, old, filled);
  }
  free(destinations);
  free(types);
  return true;
}

/* A circuit needs a result, so one that only has outcomes also measures the identity. */
static void emit_bare_run(qv_recorder *self) {
  MlirValue one = qv_record_real(self, 1);
  MlirNamedAttribute attributes[] = {
      qv_named("paulis", qv_string_attribute(self->context, "")),
      qv_named("kind", qv_string_attribute(self->context, "expval"))};
  qv_record_op(self, "qv.tape_term", (qv_value_list){&one, 1, 1}, 1, &attributes[0]);
  qv_record_op(self, "qv.tape_result", (qv_value_list){0}, 1, &attributes[1]);
  MlirType type = mlirRankedTensorTypeGet(0, NULL, mlirValueGetType(one), mlirAttributeGetNull());
  MlirValue destination = qv_emit(self->builder, "tensor.empty", type, 0, NULL);
  qv_emit(self->builder, "qv.tape_run", type, 1, &destination);
}

bool qv_record_run(qv_recorder *self) {
  bool ok = !self->measurements.count || emit_run(self);
  if (!self->measurements.count && self->has_outcome) emit_bare_run(self);
  for (size_t i = 0; !self->measurements.count && !self->has_outcome && i < self->recorded.count;
       i++)
    mlirOperationDestroy(self->recorded.items[i]);
  self->recorded.count = self->measurements.count = 0;
  self->has_outcome = false;
  self->qubit_count = (MlirValue){0};
  qv_observables_clear(&self->observables);
  return ok;
}
