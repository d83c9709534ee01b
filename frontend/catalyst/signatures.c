/* The form and the place of each quantum op. Nothing else has verified them. */
#include "steps.h"

typedef enum trait {
  /* It gives back each qubit that it takes. */
  THREADS_QUBITS = 1 << 0,
  /* It ends in control qubits and their values. */
  HAS_CONTROLS = 1 << 1,
  /* It may stand in a loop, a branch or an adjoint region. */
  NESTS = 1 << 2,
  GATE = THREADS_QUBITS | HAS_CONTROLS | NESTS,
} trait;

/* Operands and results are letters of qv_sort, each with an optional '*', '+' or '?'. */
typedef struct signature {
  const char *name, *operands, *results;
  unsigned traits;
  const char *usage;
} signature;

static const signature signatures[] = {
    {"quantum.custom", "f*q*b*", "q*", GATE, "f64 angles, qubits and i1 control values"},
    {"quantum.extract", "ri?", "q", NESTS, "a register and an i64 index, and give a qubit"},
    {"quantum.insert", "ri?q", "r", NESTS,
     "a register, an i64 index and a qubit, and give a register"},
    {"quantum.gphase", "fq*b*", "q*", GATE, "an f64 angle, qubits and i1 control values"},
    {"quantum.multirz", "fq*b*", "q*", GATE, "an f64 angle, qubits and i1 control values"},
    {"quantum.paulirot", "fq*b*", "q*", GATE, "an f64 angle, qubits and i1 control values"},
    {"quantum.pcphase", "ffq+b*", "q*", GATE,
     "an f64 angle and dimension, qubits and i1 control values"},
    {"quantum.unitary", "tq+b*", "q*", GATE, "a tensor, qubits and i1 control values"},
    {"quantum.set_state", "tq+", "q*", THREADS_QUBITS, "a tensor and qubits"},
    {"quantum.set_basis_state", "tq*", "q*", THREADS_QUBITS | NESTS, "a tensor and qubits"},
    {"quantum.namedobs", "q", "o", 0, "a qubit, and give an observable"},
    {"quantum.hermitian", "tq+", "o", 0, "a tensor and qubits, and give an observable"},
    {"quantum.tensor", "o*", "o", 0, "observables, and give one"},
    {"quantum.hamiltonian", "to*", "o", 0, "a tensor and observables, and give an observable"},
    {"quantum.compbasis", "q*r?", "o", 0, "qubits or a register, and give an observable"},
    {"quantum.expval", "o", "f", 0, "an observable, and give an f64"},
    {"quantum.var", "o", "f", 0, "an observable, and give an f64"},
    {"quantum.probs", "oi?", "t", 0, "an observable, and give a tensor"},
    {"quantum.state", "oi?", "t", 0, "an observable, and give a tensor"},
    {"quantum.sample", "oi*", "t", 0, "an observable, and give a tensor"},
    {"quantum.counts", "oi?", "tt", 0, "an observable, and give two tensors"},
    {"quantum.measure", "q", "bq", NESTS, "a qubit, and give an i1 and the qubit"},
    {"quantum.alloc", "i?", "r", 0, "an i64 count, and give a register"},
    {"quantum.dealloc", "r", "", 0, "a register"},
    {"quantum.num_qubits", "", "i", NESTS, "nothing, and give an i64"},
    {"quantum.device", "i?", "", 0, "an i64 count of shots"},
    {"quantum.device_release", "", "", 0, "nothing"},
    {"quantum.init", "", "", 0, "nothing"},
    {"quantum.finalize", "", "", 0, "nothing"},
};

typedef MlirValue (*value_getter)(MlirOperation op, intptr_t index);

static bool matches(const char *pattern, MlirOperation op, value_getter get, intptr_t count) {
  intptr_t at = 0;
  while (*pattern) {
    qv_sort sort = (qv_sort)*pattern++;
    const char *repeat = *pattern && strchr("*+?", *pattern) ? pattern++ : " ";
    intptr_t first = at;
    intptr_t end = (*repeat == '*' || *repeat == '+') || at == count ? count : at + 1;
    while (at < end && qv_sort_of(get(op, at)) == sort) at++;
    if (at == first && *repeat != '*' && *repeat != '?') return false;
  }
  return at == count;
}

/* The types tell the controls from the targets, so the op's own count of them must agree. */
static bool check_controls(MlirOperation op) {
  size_t value_count = qv_count_operands(op, QV_SORT_BIT);
  bool ok = value_count <= qv_count_operands(op, QV_SORT_QUBIT);
  MlirAttribute sizes = qv_attribute(op, "operandSegmentSizes");
  if (ok && sizes.ptr) {
    intptr_t count = mlirAttributeIsADenseI32Array(sizes) ? mlirDenseArrayGetNumElements(sizes) : 0;
    ok = count >= 2 && (size_t)mlirDenseI32ArrayGetElement(sizes, count - 2) == value_count &&
         (size_t)mlirDenseI32ArrayGetElement(sizes, count - 1) == value_count;
  }
  return ok || qv_fail(op, "'%s' needs one value for each control qubit", qv_op_name(op));
}

static bool is_control_flow(MlirOperation op) {
  return qv_op_is(op, "scf.for") || qv_op_is(op, "scf.if") || qv_op_is(op, "scf.while") ||
         qv_op_is(op, "scf.index_switch");
}

static bool check_place(MlirOperation op, bool nests) {
  MlirOperation parent = mlirOperationGetParentOperation(op);
  while (nests && (is_control_flow(parent) || qv_op_is(parent, "quantum.adjoint")))
    parent = mlirOperationGetParentOperation(parent);
  return qv_op_is(parent, "func.func") ||
         qv_fail(op, "'%s' is not supported inside '%s'", qv_op_name(op), qv_op_name(parent));
}

static bool is_carried(MlirValue value) {
  return qv_sort_of(value) == QV_SORT_QUBIT || qv_sort_of(value) == QV_SORT_REGISTER;
}

static bool have_one_type(MlirValue a, MlirValue b) {
  return mlirTypeEqual(mlirValueGetType(a), mlirValueGetType(b));
}

static bool check_adjoint(MlirOperation op) {
  MlirBlock body = qv_adjoint_body(op);
  MlirOperation yield = body.ptr ? qv_last_op(body) : (MlirOperation){0};
  intptr_t count = mlirOperationGetNumOperands(op);
  bool ok = qv_op_is(yield, "quantum.yield") && !mlirBlockGetNextInRegion(body).ptr &&
            mlirOperationGetNumResults(op) == count && mlirBlockGetNumArguments(body) == count &&
            mlirOperationGetNumOperands(yield) == count;
  for (intptr_t i = 0; ok && i < count; i++) {
    MlirValue operand = mlirOperationGetOperand(op, i);
    ok = is_carried(operand) && have_one_type(operand, mlirOperationGetResult(op, i)) &&
         have_one_type(operand, mlirBlockGetArgument(body, i)) &&
         have_one_type(operand, mlirOperationGetOperand(yield, i));
  }
  return ok || qv_fail(op, "'quantum.adjoint' must pass its qubits or register through one block "
                           "that ends in 'quantum.yield'");
}

static bool check_yield(MlirOperation op) {
  return (qv_op_is(mlirOperationGetParentOperation(op), "quantum.adjoint") &&
          !mlirOperationGetNextInBlock(op).ptr && !mlirOperationGetNumResults(op) &&
          !mlirOperationGetNumRegions(op)) ||
         qv_fail(op, "'quantum.yield' must be the plain end of a 'quantum.adjoint'");
}

/* An op of another dialect may only pass qubits and registers on. */
static bool check_carrier(MlirOperation op) {
  bool ok = is_control_flow(op) || qv_op_is(op, "scf.yield") || qv_op_is(op, "scf.condition") ||
            qv_op_is(op, "arith.select");
  for (size_t i = 0; ok && i < qv_operand_count(op); i++)
    ok = is_carried(qv_operand(op, i)) || !qv_is_quantum_type(mlirValueGetType(qv_operand(op, i)));
  return ok || qv_fail(op, "'%s' cannot take or give these quantum values", qv_op_name(op));
}

static bool check_signature(MlirOperation op, const signature *form) {
  intptr_t result_count = mlirOperationGetNumResults(op);
  if (!matches(form->operands, op, mlirOperationGetOperand, mlirOperationGetNumOperands(op)) ||
      !matches(form->results, op, mlirOperationGetResult, result_count) ||
      mlirOperationGetNumRegions(op))
    return qv_fail(op, "'%s' must take %s", form->name, form->usage);
  if ((form->traits & THREADS_QUBITS) &&
      (size_t)result_count != qv_count_operands(op, QV_SORT_QUBIT))
    return qv_fail(op, "'%s' must give back each qubit that it takes", form->name);
  MlirAttribute flag = qv_attribute(op, "adjoint");
  if (flag.ptr && !(form->traits & HAS_CONTROLS))
    return qv_fail(op, "'%s' has no adjoint", form->name);
  if (flag.ptr && !mlirAttributeIsAUnit(flag))
    return qv_fail(op, "the 'adjoint' of '%s' takes no value", form->name);
  return (!(form->traits & HAS_CONTROLS) || check_controls(op)) &&
         check_place(op, form->traits & NESTS);
}

static bool check(MlirOperation op) {
  if (!qv_op_has_prefix(op, "quantum.")) return check_carrier(op) && check_place(op, true);
  if (qv_op_is(op, "quantum.adjoint")) return check_adjoint(op) && check_place(op, true);
  if (qv_op_is(op, "quantum.yield")) return check_yield(op);
  for (size_t i = 0; i < QV_COUNT_OF(signatures); i++)
    if (qv_op_is(op, signatures[i].name)) return check_signature(op, &signatures[i]);
  return qv_fail(op, "'%s' is not supported", qv_op_name(op));
}

bool qv_catalyst_check_ops(MlirOperation function) {
  qv_op_list ops = qv_catalyst_collect(function, qv_is_quantum_op);
  bool ok = true;
  for (size_t i = 0; ok && i < ops.count; i++) ok = check(ops.items[i]);
  free(ops.items);
  return ok;
}
