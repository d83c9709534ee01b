/* What must happen to the quantum ops before the classical code around them is lowered. */
#include "qvmap/gate.h"
#include "steps.h"
#include "support/builder.h"

static void emit_mark(MlirOperation before, const char *name) {
  qv_build(qv_cursor_before(before),
           (qv_op_parts){.name = name, .location = mlirOperationGetLocation(before)});
}

/* The tape inverts the gates, so the classical code of the region runs forwards, as it must. */
static void dissolve_adjoint(MlirOperation adjoint) {
  MlirBlock body = qv_adjoint_body(adjoint);
  for (size_t i = 0; i < qv_operand_count(adjoint); i++)
    mlirValueReplaceAllUsesOfWith(mlirBlockGetArgument(body, (intptr_t)i), qv_operand(adjoint, i));
  emit_mark(adjoint, "quantum.begin_adjoint");
  MlirOperation op = mlirBlockGetFirstOperation(body);
  for (; !qv_op_is(op, "quantum.yield"); op = mlirBlockGetFirstOperation(body))
    mlirOperationMoveBefore(op, adjoint);
  emit_mark(adjoint, "quantum.end_adjoint");
  for (size_t i = 0; i < qv_operand_count(op); i++)
    mlirValueReplaceAllUsesOfWith(mlirOperationGetResult(adjoint, (intptr_t)i), qv_operand(op, i));
  mlirOperationDestroy(adjoint);
}

/* Checks the op's first operand, and converts its elements to `element`. Program capture leaves a
 * real Hermitian matrix real. A dynamic extent is left for the tape to check. */
static bool take_tensor(MlirOperation op, int64_t rank, int64_t extent, MlirType element) {
  MlirValue tensor = qv_operand(op, 0);
  bool fits = qv_rank(tensor) == rank;
  int64_t shape[2] = {0};
  for (int64_t axis = 0; fits && axis < rank; axis++) {
    shape[axis] = qv_extent(tensor, axis);
    fits = shape[axis] == extent || (shape[axis] < 0 && mlirTypeIsAComplex(element));
  }
  if (!fits)
    return qv_fail(op, "the tensor of '%s' must be a %s of size %lld", qv_op_name(op),
                   rank == 1 ? "vector" : "square matrix", (long long)extent);
  MlirType given = qv_element_type(tensor);
  if (mlirTypeEqual(given, element)) return true;
  bool is_real = mlirTypeIsAInteger(given) || mlirTypeIsAFloat(given);
  if (!is_real && !(mlirTypeIsAComplex(given) && mlirTypeIsAComplex(element)))
    return qv_fail(op, "the tensor of '%s' must hold %s", qv_op_name(op),
                   mlirTypeIsAComplex(element) ? "numbers" : "real numbers");
  MlirType type = mlirRankedTensorTypeGet(rank, shape, element, mlirAttributeGetNull());
  mlirOperationSetOperand(op, 0,
                          qv_emit(qv_builder_before(op), "stablehlo.convert", type, 1, &tensor));
  return true;
}

static bool take_amplitudes(MlirOperation op, int64_t rank, size_t max_qubits) {
  size_t count = qv_count_operands(op, QV_SORT_QUBIT) - qv_count_operands(op, QV_SORT_BIT);
  if (count < 1 || count > max_qubits)
    return qv_fail(op, "'%s' is on %zu wires, and must be on 1 to %zu", qv_op_name(op), count,
                   max_qubits);
  MlirType complex = mlirComplexTypeGet(mlirF64TypeGet(mlirOperationGetContext(op)));
  return take_tensor(op, rank, INT64_C(1) << count, complex);
}

static bool normalize(MlirOperation op, MlirOperation *device) {
  if (qv_op_is(op, "quantum.device")) qv_normalize_device(*device = op);
  if (qv_op_is(op, "quantum.sample")) return qv_normalize_sample(op, *device);
  if (qv_op_is(op, "quantum.counts")) return qv_normalize_counts(op, *device);
  MlirContext context = mlirOperationGetContext(op);
  int64_t rest = (int64_t)qv_operand_count(op) - 1;
  if (qv_op_is(op, "quantum.unitary") || qv_op_is(op, "quantum.hermitian"))
    return take_amplitudes(op, 2, QV_MATRIX_MAX_TARGETS);
  if (qv_op_is(op, "quantum.set_state")) return take_amplitudes(op, 1, QV_MAX_DENSE_WIRES);
  if (qv_op_is(op, "quantum.set_basis_state"))
    return take_tensor(op, 1, rest, mlirIntegerTypeGet(context, 1));
  if (qv_op_is(op, "quantum.hamiltonian")) return take_tensor(op, 1, rest, mlirF64TypeGet(context));
  if (qv_op_is(op, "quantum.compbasis") && qv_count_operands(op, QV_SORT_REGISTER)) {
    if (rest) return qv_fail(op, "'quantum.compbasis' must take qubits or a register, not both");
    /* No qubits means all of them. */
    mlirOperationSetOperands(op, 0, NULL);
  }
  return true;
}

static bool is_adjoint(MlirOperation op) { return qv_op_is(op, "quantum.adjoint"); }

bool qv_catalyst_normalize(MlirOperation function) {
  qv_op_list adjoints = qv_catalyst_collect(function, is_adjoint);
  for (size_t i = 0; i < adjoints.count; i++) dissolve_adjoint(adjoints.items[i]);
  free(adjoints.items);
  /* In the region of an unregistered op, MLIR lets a use come before its definition. */
  bool ok = !adjoints.count || mlirOperationVerify(function);
  qv_op_list ops = qv_catalyst_collect(function, qv_is_quantum_op);
  MlirOperation device = {0};
  for (size_t i = 0; ok && i < ops.count; i++) ok = normalize(ops.items[i], &device);
  free(ops.items);
  return ok;
}
