#include "passes/verify.h"

#include "dialect/ops.h"

#include <inttypes.h>

/* A gate lists its qubits as i32. */
#define MAX_DECLARED INT32_MAX

/* What the circuit has declared and done up to the op at hand. */
typedef struct circuit_state {
  MlirOperation function; /* null outside a circuit */
  MlirOperation probs;
  int64_t input_count, qubit_count, bit_count;
  int64_t physical_end; /* one more than the last physical qubit's number */
  qv_map names;
  qv_map last_gate_on; /* by qubit */
  uint32_t gate_count;
} circuit_state;

typedef struct verifier {
  qv_ops *ops;
  MlirSymbolTable symbols;
  circuit_state circuit;
  bool ok;
} verifier;

static const char *const known_attributes[QV_OP_GATE + 1][3] = {
    [QV_OP_INPUT] = {"name", "type"},    [QV_OP_QUBITS] = {"name", "size"},
    [QV_OP_PHYSICAL_QUBIT] = {"number"}, [QV_OP_BITS] = {"name", "size"},
    [QV_OP_MEASURE] = {"qubit", "bit"},  [QV_OP_COLUMNS] = {"callee"},
    [QV_OP_BATCH] = {"callee"},          [QV_OP_GATE] = {"targets", "controls", "negcontrols"},
};

/* To ignore a misspelt "controls" would be to give a wrong answer. */
static bool check_attribute_names(MlirOperation op, qv_op_class op_class) {
  for (intptr_t i = 0, n = mlirOperationGetNumAttributes(op); i < n; i++) {
    MlirStringRef name = mlirIdentifierStr(mlirOperationGetAttribute(op, i).name);
    bool known = false;
    for (size_t k = 0; k < QV_COUNT_OF(*known_attributes) && known_attributes[op_class][k]; k++)
      known = known || mlirStringRefEqual(name, qv_ref(known_attributes[op_class][k]));
    if (!known)
      return qv_fail(op, "'%s' has no attribute '%.*s'", qv_op_name(op), (int)name.length,
                     name.data);
  }
  return true;
}

static bool read_number(MlirOperation op, const char *name, int64_t *out_number) {
  MlirAttribute number = qv_attribute(op, name);
  MlirType i64 = mlirIntegerTypeGet(mlirOperationGetContext(op), 64);
  if (mlirAttributeIsAInteger(number) && mlirTypeEqual(mlirAttributeGetType(number), i64)) {
    *out_number = mlirIntegerAttrGetValueInt(number);
    if (*out_number >= 0 && *out_number <= UINT32_MAX) return true;
  }
  return qv_fail(op, "'%s' must be an i64 from 0 to %" PRIu32, name, UINT32_MAX);
}

static bool check_declared(MlirOperation op, const char *sort, int64_t index, int64_t count) {
  return (index >= 0 && index < count) ||
         qv_fail(op, "%s %" PRId64 " is not among the %" PRId64 " declared so far", sort, index,
                 count);
}

static bool check_name(verifier *self, MlirOperation op, qv_op_class op_class) {
  MlirStringRef name = mlirStringAttrGetValue(qv_attribute(op, "name"));
  if (!name.length || memchr(name.data, 0, name.length))
    return qv_fail(op, "a name must not be empty or hold a NUL");
  qv_key key = {(uintptr_t)mlirIdentifierGet(self->ops->context, name).ptr, 0, op_class};
  if (qv_map_get(&self->circuit.names, key) != QV_NONE)
    return qv_fail(op, "'%.*s' is declared twice", (int)name.length, name.data);
  qv_map_set(&self->circuit.names, key, 0);
  return true;
}

static MlirValue row_of(MlirOperation circuit) { return mlirBlockGetArgument(qv_body(circuit), 0); }

static int64_t extent_of(MlirValue tensor, intptr_t axis) {
  return mlirShapedTypeGetDimSize(mlirValueGetType(tensor), axis);
}

static bool check_input(verifier *self, MlirOperation op) {
  if (!check_name(self, op, QV_OP_INPUT)) return false;
  if (!qv_same(qv_operand(op, 0), row_of(self->circuit.function)))
    return qv_fail(op, "an input must read the circuit's argument");
  self->circuit.input_count++;
  MlirAttribute type = qv_attribute(op, "type");
  qv_input_type found;
  return !type.ptr ||
         (mlirAttributeIsAString(type) && qv_input_type_find(qv_string_of(type), &found)) ||
         qv_fail(op, "'type' must be \"float\", \"angle\", \"int\", \"uint\" or \"bool\"");
}

static bool count_declared(MlirOperation op, int64_t *total) {
  int64_t size = 1;
  if (qv_attribute(op, "size").ptr && !read_number(op, "size", &size)) return false;
  *total += size;
  return *total <= MAX_DECLARED ||
         qv_fail(op, "a circuit has at most %d qubits, and as many bits", MAX_DECLARED);
}

static bool check_physical_qubit(circuit_state *circuit, MlirOperation op) {
  int64_t number = 0;
  if (!read_number(op, "number", &number)) return false;
  if (number < circuit->physical_end)
    return qv_fail(op, "physical qubits must ascend, but $%" PRId64 " follows $%" PRId64, number,
                   circuit->physical_end - 1);
  circuit->physical_end = number + 1;
  return count_declared(op, &circuit->qubit_count);
}

static bool check_qubit_list(circuit_state *circuit, MlirOperation gate, const char *name) {
  MlirAttribute list = qv_attribute(gate, name);
  if (!list.ptr) return true;
  if (!mlirAttributeIsADenseI32Array(list))
    return qv_fail(gate, "'%s' must be an array<i32>", name);
  for (intptr_t i = 0, n = mlirDenseArrayGetNumElements(list); i < n; i++) {
    int32_t qubit = mlirDenseI32ArrayGetElement(list, i);
    if (!check_declared(gate, "qubit", qubit, circuit->qubit_count)) return false;
    qv_key key = qv_key_number((uint32_t)qubit);
    if (qv_map_get(&circuit->last_gate_on, key) == circuit->gate_count)
      return qv_fail(gate, "qubit %d appears twice in one gate", qubit);
    qv_map_set(&circuit->last_gate_on, key, circuit->gate_count);
  }
  return true;
}

static bool check_gate(circuit_state *circuit, MlirOperation op, qv_gate_kind kind) {
  circuit->gate_count++;
  if (!check_qubit_list(circuit, op, "targets") || !check_qubit_list(circuit, op, "controls") ||
      !check_qubit_list(circuit, op, "negcontrols"))
    return false;
  const qv_gate_info *info = qv_gate_describe(kind);
  size_t targets = (size_t)mlirDenseArrayGetNumElements(qv_attribute(op, "targets"));
  size_t operands = info->operand_count;
  if (kind == QV_GATE_MATRIX) {
    if (targets < 1 || targets > QV_MATRIX_MAX_TARGETS)
      return qv_fail(op, "a matrix takes 1 to %d targets, not %zu", QV_MATRIX_MAX_TARGETS, targets);
    operands = (size_t)2 << (2 * targets);
  } else if (targets != info->target_count) {
    return qv_fail(op, "'%s' takes %u target(s), not %zu", qv_op_name(op), info->target_count,
                   targets);
  }
  return qv_operand_count(op) == operands ||
         qv_fail(op, "'%s' takes %zu operand(s), not %zu", qv_op_name(op), operands,
                 qv_operand_count(op));
}

static bool check_measure(const circuit_state *circuit, MlirOperation op) {
  int64_t qubit = 0;
  int64_t bit = 0;
  return read_number(op, "qubit", &qubit) && read_number(op, "bit", &bit) &&
         check_declared(op, "qubit", qubit, circuit->qubit_count) &&
         check_declared(op, "bit", bit, circuit->bit_count);
}

static bool check_probs(verifier *self, MlirOperation op) {
  self->circuit.probs = op;
  MlirType type = mlirValueGetType(qv_result(op));
  if (!qv_is_f64_tensor(type, 1)) return qv_fail(op, "probabilities are a 1-D tensor of f64");
  return true;
}

static bool check_circuit_op(verifier *self, MlirOperation op, qv_op_kind kind) {
  circuit_state *circuit = &self->circuit;
  if (!circuit->function.ptr)
    return qv_fail(op, "'%s' belongs in a function marked qv.circuit", qv_op_name(op));
  if (circuit->probs.ptr) return qv_fail(op, "'%s' must come before 'qv.probs'", qv_op_name(op));
  if (kind.op_class == QV_OP_GATE) return check_gate(circuit, op, kind.gate);
  if (!mlirOperationEqual(mlirOperationGetParentOperation(op), circuit->function))
    return qv_fail(op, "'%s' must stand directly in its circuit", qv_op_name(op));
  switch (kind.op_class) {
  case QV_OP_INPUT:
    return check_input(self, op);
  case QV_OP_QUBITS:
    return check_name(self, op, QV_OP_QUBITS) && count_declared(op, &circuit->qubit_count);
  case QV_OP_BITS:
    return check_name(self, op, QV_OP_BITS) && count_declared(op, &circuit->bit_count);
  case QV_OP_PHYSICAL_QUBIT:
    return check_physical_qubit(circuit, op);
  case QV_OP_MEASURE:
    return check_measure(circuit, op);
  default:
    return check_probs(self, op);
  }
}

static bool may_be_equal(int64_t a, int64_t b) {
  return a == b || mlirShapedTypeIsDynamicSize(a) || mlirShapedTypeIsDynamicSize(b);
}

static bool check_batch(MlirOperation op, MlirOperation circuit) {
  MlirValue table = qv_operand(op, 0);
  MlirValue destination = qv_operand(op, 1);
  if (!qv_is_f64_tensor(mlirValueGetType(table), 2) ||
      !qv_is_f64_tensor(mlirValueGetType(destination), 2))
    return qv_fail(op, "a batch's table and destination are 2-D tensors of f64");
  if (!may_be_equal(extent_of(table, 1), extent_of(row_of(circuit), 0)))
    return qv_fail(op, "the table must have a column for each of the circuit's %" PRId64 " inputs",
                   extent_of(row_of(circuit), 0));
  MlirValue probs = qv_operand(mlirBlockGetTerminator(qv_body(circuit)), 0);
  return (may_be_equal(extent_of(table, 0), extent_of(destination, 0)) &&
          may_be_equal(extent_of(probs, 0), extent_of(destination, 1))) ||
         qv_fail(op, "the destination must have the table's rows and the circuit's columns");
}

static bool check_call(const verifier *self, MlirOperation op, qv_op_class op_class) {
  if (self->circuit.function.ptr)
    return qv_fail(op, "'%s' cannot stand in a circuit", qv_op_name(op));
  MlirOperation circuit = qv_called_circuit(self->symbols, op);
  if (!circuit.ptr) return qv_fail(op, "'callee' must name a function marked qv.circuit");
  return op_class != QV_OP_BATCH || check_batch(op, circuit);
}

static bool check_op(verifier *self, MlirOperation op) {
  qv_op_kind kind = qv_ops_classify(self->ops, op);
  if (kind.op_class == QV_OP_CONSTANT || kind.op_class == QV_OP_ARITHMETIC) return true;
  /* Outside a circuit it may be StableHLO's or Catalyst's. Inside, it is a misspelling. */
  if (kind.op_class == QV_OP_OTHER && self->circuit.function.ptr && !mlirOperationGetTypeID(op).ptr)
    return qv_fail(op, "unregistered operation '%s' in a circuit", qv_op_name(op));
  if (kind.op_class == QV_OP_OTHER)
    return mlirOperationEqual(op, self->circuit.function) || !qv_attribute(op, "qv.circuit").ptr ||
           qv_fail(op, "only a func.func at the top of the module can be marked qv.circuit");
  if (!check_attribute_names(op, kind.op_class)) return false;
  if (kind.op_class == QV_OP_COLUMNS || kind.op_class == QV_OP_BATCH)
    return check_call(self, op, kind.op_class);
  return check_circuit_op(self, op, kind);
}

static MlirWalkResult visit(MlirOperation op, void *user) {
  verifier *self = user;
  self->ok = check_op(self, op);
  return self->ok ? MlirWalkResultAdvance : MlirWalkResultInterrupt;
}

static bool check_nested(verifier *self, MlirOperation root) {
  mlirOperationWalk(root, visit, self, MlirWalkPreOrder);
  return self->ok;
}

static bool check_circuit_start(MlirOperation function) {
  MlirBlock body = qv_body(function);
  if (!body.ptr || mlirBlockGetNextInRegion(body).ptr)
    return qv_fail(function, "a circuit has a body of one block");
  return (mlirBlockGetNumArguments(body) == 1 &&
          qv_is_f64_tensor(mlirValueGetType(row_of(function)), 1) &&
          mlirShapedTypeHasStaticShape(mlirValueGetType(row_of(function)))) ||
         qv_fail(function, "a circuit takes one row, a tensor<Nxf64> for N inputs");
}

static bool check_circuit_end(const verifier *self) {
  const circuit_state *circuit = &self->circuit;
  int64_t columns = extent_of(row_of(circuit->function), 0);
  if (circuit->input_count != columns)
    return qv_fail(circuit->function,
                   "the row has %" PRId64 " columns, but the circuit declares %" PRId64 " inputs",
                   columns, circuit->input_count);
  MlirOperation exit = mlirBlockGetTerminator(qv_body(circuit->function));
  if (!circuit->probs.ptr || !qv_op_is(exit, "func.return") || qv_operand_count(exit) != 1 ||
      !qv_same(qv_operand(exit, 0), qv_result(circuit->probs)))
    return qv_fail(circuit->function, "a circuit must return the result of its 'qv.probs'");
  int64_t outcomes = extent_of(qv_result(circuit->probs), 0);
  if (mlirShapedTypeIsDynamicSize(outcomes)) return true;
  uint32_t bits = qv_result_bits(self->ops, circuit->function);
  return qv_is_column_count(outcomes, bits) ||
         qv_fail(circuit->probs, "the circuit has 2^%u outcomes, not %" PRId64, bits, outcomes);
}

static bool check_circuit(verifier *self, MlirOperation function) {
  self->circuit.function = function;
  bool ok =
      check_circuit_start(function) && check_nested(self, function) && check_circuit_end(self);
  qv_map_clear(&self->circuit.names);
  qv_map_clear(&self->circuit.last_gate_on);
  self->circuit = (circuit_state){0};
  return ok;
}

bool qv_verify(MlirModule module) {
  verifier self = {.ops = qv_ops_create(mlirModuleGetContext(module)),
                   .symbols = mlirSymbolTableCreate(mlirModuleGetOperation(module))};
  bool ok = true;
  /* Circuits first, since the checks of their callers rely on them. */
  QV_EACH_OP(op, mlirModuleGetBody(module)) {
    if (qv_is_circuit(op)) ok = ok && check_circuit(&self, op);
  }
  QV_EACH_OP(op, mlirModuleGetBody(module)) {
    if (!qv_is_circuit(op)) ok = ok && check_nested(&self, op);
  }
  mlirSymbolTableDestroy(self.symbols);
  qv_ops_destroy(self.ops);
  return ok;
}
