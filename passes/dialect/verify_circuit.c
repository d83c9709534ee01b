/* A circuit's ops, in their order, against what it has declared so far. */
#include "dialect/verifier.h"

#include <inttypes.h>

/* A gate lists its qubits as i32. */
#define MAX_DECLARED INT32_MAX

typedef struct circuit_state {
  qv_ops *ops;
  MlirOperation function;
  MlirOperation first_measured; /* the first term or result */
  MlirOperation open_term;      /* one that no result has taken yet */
  QV_ARRAY(MlirOperation) results;
  size_t derivative_count; /* the last of the results */
  uint32_t shots;
  QV_ARRAY(MlirOperation) open_conditions;
  int64_t input_count, qubit_count, bit_count;
  int64_t physical_end; /* one more than the last physical qubit's number */
  bool has_started;     /* with anything but declarations and arithmetic */
  qv_map names;
  qv_map last_op_on; /* by qubit */
  uint32_t op_count;
  bool ok;
} circuit_state;

static bool check_declared(MlirOperation op, const char *sort, int64_t index, int64_t count) {
  return (index >= 0 && index < count) ||
         qv_fail(op, "%s %" PRId64 " is not among the %" PRId64 " declared so far", sort, index,
                 count);
}

static bool check_name(circuit_state *circuit, MlirOperation op, qv_op_class op_class) {
  MlirStringRef name = mlirStringAttrGetValue(qv_attribute(op, "name"));
  if (!name.length || memchr(name.data, 0, name.length))
    return qv_fail(op, "a name must not be empty or hold a NUL");
  qv_key key = {(uintptr_t)mlirIdentifierGet(circuit->ops->context, name).ptr, 0, op_class};
  if (qv_map_get(&circuit->names, key) != QV_NONE)
    return qv_fail(op, "'%.*s' is declared twice", (int)name.length, name.data);
  qv_map_set(&circuit->names, key, 0);
  return true;
}

static bool check_reads_argument(MlirOperation op) {
  return mlirValueIsABlockArgument(qv_operand(op, 0)) ||
         qv_fail(op, "'%s' must read an argument of the circuit", qv_op_name(op));
}

static bool check_input(circuit_state *circuit, MlirOperation op) {
  if (!check_name(circuit, op, QV_OP_INPUT) || !check_reads_argument(op)) return false;
  circuit->input_count++;
  MlirAttribute type = qv_attribute(op, "type");
  qv_input_type found;
  return !type.ptr || qv_input_type_find(qv_string_of(type), &found) ||
         qv_fail(op, "'type' must be \"float\", \"angle\", \"int\", \"uint\" or \"bool\"");
}

static bool check_element(MlirOperation op) {
  if (!check_reads_argument(op)) return false;
  uint64_t columns = qv_column_count(qv_operand(op, 0));
  return qv_number(op, "index") < columns ||
         qv_fail(op, "column %u is not among the argument's %" PRIu64, qv_number(op, "index"),
                 columns);
}

static bool count_declared(MlirOperation op, int64_t *total) {
  *total += qv_declared_size(op);
  return *total <= MAX_DECLARED ||
         qv_fail(op, "a circuit has at most %d qubits, and as many bits", MAX_DECLARED);
}

static bool check_physical_qubit(circuit_state *circuit, MlirOperation op) {
  int64_t number = qv_number(op, "number");
  if (number < circuit->physical_end)
    return qv_fail(op, "physical qubits must ascend, but $%" PRId64 " follows $%" PRId64, number,
                   circuit->physical_end - 1);
  circuit->physical_end = number + 1;
  return count_declared(op, &circuit->qubit_count);
}

static bool check_qubit_list(circuit_state *circuit, MlirOperation op, const char *name) {
  MlirAttribute list = qv_attribute(op, name);
  for (size_t i = 0, n = qv_list_length(list); i < n; i++) {
    int32_t qubit = qv_list_entry(list, i);
    if (!check_declared(op, "qubit", qubit, circuit->qubit_count)) return false;
    qv_key key = qv_key_number((uint32_t)qubit);
    if (qv_map_get(&circuit->last_op_on, key) == circuit->op_count)
      return qv_fail(op, "qubit %d appears twice in one '%s'", qubit, qv_op_name(op));
    qv_map_set(&circuit->last_op_on, key, circuit->op_count);
  }
  return true;
}

/* Adds the operands that a matrix takes. */
static bool check_matrix(MlirOperation op, int64_t targets, size_t *operands) {
  if (targets < 1 || targets > QV_MATRIX_MAX_TARGETS)
    return qv_fail(op, "a matrix takes 1 to %d targets, not %" PRId64, QV_MATRIX_MAX_TARGETS,
                   targets);
  *operands += (size_t)2 << (2 * targets);
  return true;
}

static bool check_operand_count(MlirOperation op, size_t operands) {
  return qv_operand_count(op) == operands ||
         qv_fail(op, "'%s' takes %zu operand(s), not %zu", qv_op_name(op), operands,
                 qv_operand_count(op));
}

static bool check_gate(circuit_state *circuit, MlirOperation op, qv_gate_kind kind) {
  circuit->has_started = true;
  if (!check_qubit_list(circuit, op, "targets") || !check_qubit_list(circuit, op, "controls") ||
      !check_qubit_list(circuit, op, "negcontrols"))
    return false;
  const qv_gate_info *info = qv_gate_describe(kind);
  size_t targets = qv_list_length(qv_attribute(op, "targets"));
  size_t operands = info->operand_count;
  if (kind == QV_GATE_MATRIX) {
    if (!check_matrix(op, (int64_t)targets, &operands)) return false;
  } else if (targets != info->target_count) {
    return qv_fail(op, "'%s' takes %u target(s), not %zu", qv_op_name(op), info->target_count,
                   targets);
  }
  return check_operand_count(op, operands);
}

static bool check_prepare(circuit_state *circuit, MlirOperation op) {
  if (circuit->has_started)
    return qv_fail(op, "a circuit has at most one 'qv.prepare', before any gate");
  circuit->has_started = true;
  if (!check_reads_argument(op) || !check_qubit_list(circuit, op, "targets")) return false;
  uint32_t qubits = (uint32_t)qv_list_length(qv_attribute(op, "targets"));
  MlirValue amplitudes = qv_operand(op, 0);
  return (qv_is_complex128(qv_element_type(amplitudes)) &&
          qv_is_column_count((int64_t)qv_column_count(amplitudes), qubits + 1)) ||
         qv_fail(op, "%u qubit(s) take 2^%u complex amplitudes", qubits, qubits);
}

static bool check_term(circuit_state *circuit, MlirOperation op) {
  circuit->open_term = op;
  size_t qubits = 0, operands = 1;
  if (!check_qubit_list(circuit, op, "qubits") || !qv_verify_paulis(op, &qubits)) return false;
  MlirAttribute matrices = qv_attribute(op, "matrices");
  for (size_t i = 0; i < qv_list_length(matrices); i++) {
    if (!check_matrix(op, qv_list_entry(matrices, i), &operands)) return false;
    qubits += (size_t)qv_list_entry(matrices, i);
  }
  size_t listed = qv_list_length(qv_attribute(op, "qubits"));
  if (listed != qubits)
    return qv_fail(op, "the term's factors take %zu qubit(s), not %zu", qubits, listed);
  return check_operand_count(op, operands);
}

static bool check_shots(circuit_state *circuit, MlirOperation op) {
  bool is_first = !circuit->shots;
  circuit->shots = qv_number(op, "count");
  return (is_first && circuit->shots) ||
         qv_fail(op, "a circuit has at most one 'qv.shots', with a count above 0");
}

static bool check_samples(circuit_state *circuit, MlirOperation op) {
  MlirValue result = qv_result(op);
  if (!circuit->shots || qv_rank(result) != 1 || qv_extent(result, 0) != circuit->shots ||
      !mlirTypeEqual(qv_element_type(result), mlirIntegerTypeGet(circuit->ops->context, 64)))
    return qv_fail(op, "'qv.samples' needs a 'qv.shots', and yields an i64 for each");
  return check_qubit_list(circuit, op, "qubits") &&
         (qv_result_bits(circuit->ops, op) <= 64 || qv_fail(op, "a sample has at most 64 bits"));
}

static bool check_derivative(circuit_state *circuit, MlirOperation op) {
  size_t values = circuit->results.count - circuit->derivative_count++;
  QV_PUSH(circuit->results, op);
  if (circuit->shots || !qv_op_is(circuit->results.items[values], qv_op_name(op)))
    return qv_fail(op, "a circuit's derivatives are of one kind, and take no shots");
  return qv_verify_circuit_derivative(op, circuit->results.items, values);
}

static bool check_result(circuit_state *circuit, MlirOperation op, qv_op_class op_class) {
  QV_PUSH(circuit->results, op);
  MlirValue result = qv_result(op);
  if (op_class == QV_OP_EXPVAL || op_class == QV_OP_VARIANCE) {
    circuit->open_term = (MlirOperation){0};
    return qv_is_f64_tensor(mlirValueGetType(result), 0) ||
           qv_fail(op, "'%s' yields a tensor<f64>", qv_op_name(op));
  }
  if (op_class == QV_OP_SAMPLES) return check_samples(circuit, op);
  if (op_class == QV_OP_PROBS && !qv_is_f64_tensor(mlirValueGetType(result), 1))
    return qv_fail(op, "probabilities are a 1-D tensor of f64");
  if (op_class == QV_OP_STATE &&
      (qv_rank(result) != 1 || !qv_is_complex128(qv_element_type(result))))
    return qv_fail(op, "a state is a 1-D tensor of complex<f64>");
  if (!check_qubit_list(circuit, op, "qubits")) return false;
  if (qv_extent(result, 0) < 0) return true;
  uint32_t bits = qv_result_bits(circuit->ops, op);
  return qv_is_column_count(qv_extent(result, 0), bits) ||
         qv_fail(op, "the circuit has 2^%u outcomes, not %" PRId64, bits, qv_extent(result, 0));
}

static bool check_measurement(circuit_state *circuit, MlirOperation op, qv_op_class op_class) {
  if (circuit->open_conditions.count)
    return qv_fail(circuit->open_conditions.items[circuit->open_conditions.count - 1],
                   "a 'qv.end_if' must end this condition before '%s'", qv_op_name(op));
  if (!circuit->first_measured.ptr) circuit->first_measured = op;
  if (circuit->derivative_count)
    return qv_fail(op, "'%s' must come before the derivatives", qv_op_name(op));
  if (op_class == QV_OP_TERM) return check_term(circuit, op);
  if (circuit->open_term.ptr && op_class != QV_OP_EXPVAL && op_class != QV_OP_VARIANCE)
    return qv_fail(op, "'%s' cannot stand between terms and their result", qv_op_name(op));
  return check_result(circuit, op, op_class);
}

static bool check_event(circuit_state *circuit, MlirOperation op, qv_op_class op_class) {
  circuit->has_started = true;
  if (op_class == QV_OP_BEGIN_IF) QV_PUSH(circuit->open_conditions, op);
  if (op_class == QV_OP_END_IF) {
    if (!circuit->open_conditions.count) return qv_fail(op, "no 'qv.begin_if' is open here");
    circuit->open_conditions.count--;
  }
  return (!qv_attribute(op, "qubit").ptr ||
          check_declared(op, "qubit", qv_number(op, "qubit"), circuit->qubit_count)) &&
         (!qv_attribute(op, "bit").ptr ||
          check_declared(op, "bit", qv_number(op, "bit"), circuit->bit_count));
}

static bool check_own_op(circuit_state *circuit, MlirOperation op, qv_op_kind kind) {
  qv_op_class op_class = kind.op_class;
  if (op_class == QV_OP_COLUMNS || op_class == QV_OP_BATCH || qv_is_tape_class(op_class) ||
      qv_is_differentiation_class(op_class))
    return qv_fail(op, "'%s' cannot stand in a circuit", qv_op_name(op));
  if (op_class == QV_OP_ARITHMETIC) return true;
  if (op_class != QV_OP_GATE &&
      !mlirOperationEqual(mlirOperationGetParentOperation(op), circuit->function))
    return qv_fail(op, "'%s' must stand directly in its circuit", qv_op_name(op));
  circuit->op_count++;
  if (op_class == QV_OP_ELEMENT) return check_element(op);
  if (op_class == QV_OP_JACOBIAN || op_class == QV_OP_VJP) return check_derivative(circuit, op);
  if (op_class == QV_OP_TERM || qv_is_result_class(op_class))
    return check_measurement(circuit, op, op_class);
  if (circuit->first_measured.ptr)
    return qv_fail(op, "'%s' must come before '%s'", qv_op_name(op),
                   qv_op_name(circuit->first_measured));
  if (qv_is_event_class(op_class)) return check_event(circuit, op, op_class);
  switch (op_class) {
  case QV_OP_INPUT:
    return check_input(circuit, op);
  case QV_OP_QUBITS:
    return check_name(circuit, op, QV_OP_QUBITS) && count_declared(op, &circuit->qubit_count);
  case QV_OP_BITS:
    return check_name(circuit, op, QV_OP_BITS) && count_declared(op, &circuit->bit_count);
  case QV_OP_PHYSICAL_QUBIT:
    return check_physical_qubit(circuit, op);
  case QV_OP_SHOTS:
    return check_shots(circuit, op);
  case QV_OP_PREPARE:
    return check_prepare(circuit, op);
  default:
    return check_gate(circuit, op, kind.gate);
  }
}

static bool check_op(circuit_state *circuit, MlirOperation op) {
  if (mlirOperationEqual(op, circuit->function)) return true;
  qv_op_kind kind = qv_ops_classify(circuit->ops, op);
  if (mlirOperationGetTypeID(op).ptr) return kind.op_class != QV_OP_OTHER || qv_verify_foreign(op);
  if (kind.op_class == QV_OP_OTHER)
    return qv_fail(op, "unknown operation '%s' in a circuit", qv_op_name(op));
  return qv_verify_signature(circuit->ops, op, kind) && check_own_op(circuit, op, kind);
}

static MlirWalkResult visit(MlirOperation op, void *user) {
  circuit_state *circuit = user;
  circuit->ok = check_op(circuit, op);
  return circuit->ok ? MlirWalkResultAdvance : MlirWalkResultInterrupt;
}

static bool check_arguments(MlirOperation function) {
  MlirBlock body = qv_body(function);
  if (!body.ptr || mlirBlockGetNextInRegion(body).ptr)
    return qv_fail(function, "a circuit has a body of one block");
  uint64_t columns = 0;
  for (intptr_t i = 0; i < mlirBlockGetNumArguments(body); i++) {
    MlirValue argument = mlirBlockGetArgument(body, i);
    MlirType element = qv_element_type(argument);
    if (!qv_is_tensor(argument) || !mlirShapedTypeHasStaticShape(mlirValueGetType(argument)) ||
        !(mlirTypeIsAF64(element) || qv_is_complex128(element)))
      return qv_fail(function, "a circuit takes tensors of f64 or complex<f64> with static shapes");
    if (qv_column_count(argument) > UINT32_MAX - columns)
      return qv_fail(function, "a circuit's arguments have at most %" PRIu32 " columns",
                     UINT32_MAX);
    columns += qv_column_count(argument);
  }
  return true;
}

static bool check_inputs(const circuit_state *circuit) {
  if (!circuit->input_count) return true;
  MlirBlock body = qv_body(circuit->function);
  MlirValue row = mlirBlockGetArgument(body, 0);
  if (mlirBlockGetNumArguments(body) != 1 || !qv_is_f64_tensor(mlirValueGetType(row), 1))
    return qv_fail(circuit->function, "a circuit with inputs takes one row, a tensor<Nxf64>");
  return circuit->input_count == qv_extent(row, 0) ||
         qv_fail(circuit->function,
                 "the row has %" PRId64 " columns, but the circuit declares %" PRId64 " inputs",
                 qv_extent(row, 0), circuit->input_count);
}

static bool check_return(const circuit_state *circuit) {
  if (circuit->open_term.ptr)
    return qv_fail(circuit->open_term, "a 'qv.expval' or a 'qv.variance' must follow this term");
  MlirOperation exit = qv_last_op(qv_body(circuit->function));
  size_t count = qv_operand_count(exit);
  bool returns_all = count && qv_op_is(exit, "func.return") &&
                     (count == circuit->results.count || count == circuit->derivative_count);
  for (size_t i = 0; returns_all && i < count; i++)
    returns_all = qv_same(qv_operand(exit, i),
                          qv_result(circuit->results.items[circuit->results.count - count + i]));
  return returns_all ||
         qv_fail(circuit->function, "a circuit must have a result, and return each in its order");
}

bool qv_verify_circuit(qv_ops *ops, MlirOperation function) {
  if (!check_arguments(function)) return false;
  circuit_state circuit = {.ops = ops, .function = function};
  mlirOperationWalk(function, visit, &circuit, MlirWalkPreOrder);
  bool ok = circuit.ok && check_inputs(&circuit) && check_return(&circuit);
  qv_map_clear(&circuit.names);
  qv_map_clear(&circuit.last_op_on);
  free(circuit.results.items);
  free(circuit.open_conditions.items);
  return ok;
}
