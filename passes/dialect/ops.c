#include "dialect/ops.h"

static const char *const class_names[] = {
    [QV_OP_INPUT] = "qv.input",
    [QV_OP_QUBITS] = "qv.qubits",
    [QV_OP_PHYSICAL_QUBIT] = "qv.physical_qubit",
    [QV_OP_BITS] = "qv.bits",
    [QV_OP_MEASURE] = "qv.measure",
    [QV_OP_OUTCOME] = "qv.outcome",
    [QV_OP_RESET] = "qv.reset",
    [QV_OP_READ_BIT] = "qv.read_bit",
    [QV_OP_WRITE_BIT] = "qv.write_bit",
    [QV_OP_BEGIN_IF] = "qv.begin_if",
    [QV_OP_END_IF] = "qv.end_if",
    [QV_OP_PROBS] = "qv.probs",
    [QV_OP_COLUMNS] = "qv.columns",
    [QV_OP_BATCH] = "qv.batch",
    [QV_OP_ELEMENT] = "qv.element",
    [QV_OP_PREPARE] = "qv.prepare",
    [QV_OP_STATE] = "qv.state",
    [QV_OP_TERM] = "qv.term",
    [QV_OP_EXPVAL] = "qv.expval",
    [QV_OP_VARIANCE] = "qv.variance",
    [QV_OP_SHOTS] = "qv.shots",
    [QV_OP_SAMPLES] = "qv.samples",
    [QV_OP_JACOBIAN] = "qv.jacobian",
    [QV_OP_VJP] = "qv.vjp",
    [QV_OP_VARIABLE] = "qv.variable",
    [QV_OP_PULLBACK] = "qv.pullback",
    [QV_OP_DERIVATIVES] = "qv.derivatives",
    [QV_OP_TAPE_BEGIN] = "qv.tape_begin",
    [QV_OP_TAPE_SHOTS] = "qv.tape_shots",
    [QV_OP_TAPE_PREPARE] = "qv.tape_prepare",
    [QV_OP_TAPE_GATE] = "qv.tape_gate",
    [QV_OP_TAPE_BEGIN_ADJOINT] = "qv.tape_begin_adjoint",
    [QV_OP_TAPE_END_ADJOINT] = "qv.tape_end_adjoint",
    [QV_OP_TAPE_MEASURE] = "qv.tape_measure",
    [QV_OP_TAPE_TERM] = "qv.tape_term",
    [QV_OP_TAPE_RESULT] = "qv.tape_result",
    [QV_OP_TAPE_RUN] = "qv.tape_run",
    [QV_OP_CONSTANT] = "arith.constant",
};

static const char *const operator_names[] = {
    [QV_OPERATOR_ADD] = "arith.addf",     [QV_OPERATOR_SUB] = "arith.subf",
    [QV_OPERATOR_MUL] = "arith.mulf",     [QV_OPERATOR_DIV] = "arith.divf",
    [QV_OPERATOR_POW] = "math.powf",      [QV_OPERATOR_FMOD] = "arith.remf",
    [QV_OPERATOR_ATAN2] = "math.atan2",   [QV_OPERATOR_COPYSIGN] = "math.copysign",
    [QV_OPERATOR_MIN] = "arith.minimumf", [QV_OPERATOR_MAX] = "arith.maximumf",
    [QV_OPERATOR_NEG] = "arith.negf",     [QV_OPERATOR_ABS] = "math.absf",
    [QV_OPERATOR_SIGN] = "qv.sign",       [QV_OPERATOR_FLOOR] = "math.floor",
    [QV_OPERATOR_CEIL] = "math.ceil",     [QV_OPERATOR_TRUNC] = "math.trunc",
    [QV_OPERATOR_SQRT] = "math.sqrt",     [QV_OPERATOR_EXP] = "math.exp",
    [QV_OPERATOR_LOG] = "math.log",       [QV_OPERATOR_SIN] = "math.sin",
    [QV_OPERATOR_COS] = "math.cos",       [QV_OPERATOR_TAN] = "math.tan",
    [QV_OPERATOR_ASIN] = "math.asin",     [QV_OPERATOR_ACOS] = "math.acos",
    [QV_OPERATOR_ATAN] = "math.atan",     [QV_OPERATOR_LESS] = "qv.less",
    [QV_OPERATOR_EQUAL] = "qv.equal",     [QV_OPERATOR_KEEP] = "qv.keep",
};
_Static_assert(QV_COUNT_OF(operator_names) == QV_OPERATOR_COUNT, "each operator needs an op");

static const char *const input_type_names[] = {
    [QV_INPUT_FLOAT] = "float", [QV_INPUT_ANGLE] = "angle", [QV_INPUT_INT] = "int",
    [QV_INPUT_UINT] = "uint",   [QV_INPUT_BOOL] = "bool",
};

#define GATE_PREFIX "qv."

enum { RECENT_NAMES = 64, KEPT_QUBITS = 64 };

typedef struct known_name {
  const void *identifier;
  qv_op_kind kind;
  bool is_upstream;
} known_name;

/* A circuit has few of the names, so each is looked for in the tables when an op first has it. */
struct qv_op_memory {
  known_name recent[RECENT_NAMES]; /* by a hash of the identifier */
  qv_map index_by_name;
  QV_ARRAY(known_name) names;
  MlirAttribute lone_qubits[KEPT_QUBITS];
};

static qv_op_kind kind_of_name(const char *name) {
  size_t prefix = strlen(GATE_PREFIX);
  qv_gate_kind gate;
  if (strncmp(name, GATE_PREFIX, prefix) == 0 &&
      qv_gate_find(name + prefix, strlen(name) - prefix, &gate))
    return (qv_op_kind){.op_class = QV_OP_GATE, .gate = gate};
  for (qv_op_class c = QV_OP_INPUT; c < QV_COUNT_OF(class_names); c++)
    if (strcmp(name, class_names[c]) == 0) return (qv_op_kind){.op_class = c};
  for (qv_operator op = 0; op < QV_OPERATOR_COUNT; op++)
    if (strcmp(name, operator_names[op]) == 0)
      return (qv_op_kind){.op_class = QV_OP_ARITHMETIC, .arithmetic = op};
  return (qv_op_kind){.op_class = QV_OP_OTHER};
}

static known_name learn(struct qv_op_memory *memory, MlirOperation op, const void *identifier) {
  uint32_t index = qv_map_get(&memory->index_by_name, qv_key_pointer(identifier));
  if (index != QV_NONE) return memory->names.items[index];
  known_name name = {identifier, kind_of_name(qv_op_name(op)),
                     mlirOperationGetTypeID(op).ptr != NULL};
  qv_map_set(&memory->index_by_name, qv_key_pointer(identifier), (uint32_t)memory->names.count);
  QV_PUSH(memory->names, name);
  return name;
}

qv_ops *qv_ops_create(MlirContext context) {
  qv_ops *ops = qv_allocate(1, sizeof *ops);
  ops->context = context;
  ops->f64 = mlirF64TypeGet(context);
  ops->targets = mlirIdentifierGet(context, qv_ref("targets"));
  ops->controls = mlirIdentifierGet(context, qv_ref("controls"));
  ops->negcontrols = mlirIdentifierGet(context, qv_ref("negcontrols"));
  ops->memory = qv_allocate(1, sizeof *ops->memory);
  return ops;
}

void qv_ops_destroy(qv_ops *ops) {
  qv_map_clear(&ops->memory->index_by_name);
  free(ops->memory->names.items);
  free(ops->memory);
  free(ops->read_targets.items);
  free(ops->read_controls.items);
  free(ops->read_operands.items);
  free(ops->written_qubits.items);
  free(ops);
}

qv_op_kind qv_ops_classify(const qv_ops *ops, MlirOperation op) {
  qv_op_kind other = {.op_class = QV_OP_OTHER};
  if (!op.ptr) return other;
  const void *identifier = mlirOperationGetName(op).ptr;
  known_name *name =
      &ops->memory->recent[((uintptr_t)identifier * 0x9e3779b97f4a7c15U >> 40) % RECENT_NAMES];
  if (name->identifier != identifier) *name = learn(ops->memory, op, identifier);
  /* MLIR has checked upstream's ops, and ours are only on f64. */
  if (!name->is_upstream || name->kind.op_class == QV_OP_OTHER) return name->kind;
  return mlirValueGetType(qv_result(op)).ptr == ops->f64.ptr ? name->kind : other;
}

/* Our ops have no properties, and qv_attribute would look among those first. */
static MlirAttribute own_attribute(MlirOperation op, const char *name) {
  return mlirOperationGetDiscardableAttributeByName(op, qv_ref(name));
}

static void read_controls(qv_ops *ops, MlirAttribute list, bool negated) {
  intptr_t count = list.ptr ? mlirDenseArrayGetNumElements(list) : 0;
  for (intptr_t i = 0; i < count; i++)
    QV_PUSH(ops->read_controls,
            (qv_control){(uint32_t)mlirDenseI32ArrayGetElement(list, i), negated});
}

qv_circuit_gate qv_ops_read_gate(qv_ops *ops, MlirOperation op, qv_gate_kind kind) {
  ops->read_targets.count = ops->read_controls.count = ops->read_operands.count = 0;
  MlirAttribute targets = own_attribute(op, "targets");
  for (intptr_t i = 0, n = mlirDenseArrayGetNumElements(targets); i < n; i++)
    QV_PUSH(ops->read_targets, (uint32_t)mlirDenseI32ArrayGetElement(targets, i));
  read_controls(ops, own_attribute(op, "controls"), false);
  read_controls(ops, own_attribute(op, "negcontrols"), true);
  for (size_t i = 0, n = qv_operand_count(op); i < n; i++)
    QV_PUSH(ops->read_operands, qv_operand(op, i));
  return (qv_circuit_gate){.kind = kind,
                           .targets = ops->read_targets.items,
                           .target_count = ops->read_targets.count,
                           .controls = ops->read_controls.items,
                           .control_count = ops->read_controls.count,
                           .operands = ops->read_operands.items,
                           .operand_count = ops->read_operands.count};
}

/* Makes an attribute of the written qubits, and starts a new list. */
static MlirNamedAttribute take_qubits(qv_ops *ops, MlirIdentifier name) {
  intptr_t count = (intptr_t)ops->written_qubits.count;
  ops->written_qubits.count = 0;
  const int32_t *qubits = ops->written_qubits.items;
  MlirAttribute unkept = {0};
  MlirAttribute *list =
      count == 1 && (uint32_t)*qubits < KEPT_QUBITS ? &ops->memory->lone_qubits[*qubits] : &unkept;
  if (!list->ptr) *list = mlirDenseI32ArrayGet(ops->context, count, qubits);
  return mlirNamedAttributeGet(name, *list);
}

MlirOperation qv_ops_build_gate(qv_ops *ops, qv_cursor cursor, const qv_circuit_gate *gate,
                                MlirLocation location) {
  MlirNamedAttribute attributes[3];
  size_t count = 0;
  for (int negated = 0; negated < 2; negated++) {
    for (size_t i = 0; i < gate->control_count; i++)
      if (gate->controls[i].negated == negated)
        QV_PUSH(ops->written_qubits, (int32_t)gate->controls[i].qubit);
    if (ops->written_qubits.count)
      attributes[count++] = take_qubits(ops, negated ? ops->negcontrols : ops->controls);
  }
  for (size_t i = 0; i < gate->target_count; i++)
    QV_PUSH(ops->written_qubits, (int32_t)gate->targets[i]);
  attributes[count++] = take_qubits(ops, ops->targets);
  char name[64] = GATE_PREFIX;
  strncat(name, qv_gate_describe(gate->kind)->name, sizeof name - sizeof GATE_PREFIX);
  return qv_build(cursor, (qv_op_parts){.name = name,
                                        .location = location,
                                        .operands = gate->operands,
                                        .operand_count = gate->operand_count,
                                        .attributes = attributes,
                                        .attribute_count = count});
}

MlirValue qv_ops_build_constant(const qv_ops *ops, qv_cursor cursor, MlirAttribute number,
                                MlirLocation location) {
  MlirOperation op = qv_build(cursor, (qv_op_parts){.name = class_names[QV_OP_CONSTANT],
                                                    .location = location,
                                                    .results = &ops->f64,
                                                    .result_count = 1});
  /* Given at creation, it would first go into a dictionary that the context keeps for good. */
  mlirOperationSetInherentAttributeByName(op, qv_ref("value"), number);
  return qv_result(op);
}

MlirValue qv_ops_build_arithmetic(const qv_ops *ops, qv_cursor cursor, qv_operator op, MlirValue a,
                                  MlirValue b, MlirLocation location) {
  return qv_result(qv_build(cursor, (qv_op_parts){.name = operator_names[op],
                                                  .location = location,
                                                  .operands = (MlirValue[]){a, b},
                                                  .operand_count = (size_t)qv_operator_arity(op),
                                                  .results = &ops->f64,
                                                  .result_count = 1}));
}

MlirValue qv_ops_build_read_bit(const qv_ops *ops, qv_cursor cursor, uint32_t bit,
                                MlirLocation location) {
  MlirNamedAttribute attribute = qv_named("bit", qv_integer_attribute(ops->context, bit));
  return qv_result(qv_build(cursor, (qv_op_parts){.name = class_names[QV_OP_READ_BIT],
                                                  .location = location,
                                                  .attributes = &attribute,
                                                  .attribute_count = 1,
                                                  .results = &ops->f64,
                                                  .result_count = 1}));
}

const char *qv_operator_op_name(qv_operator op) { return operator_names[op]; }

const char *qv_input_type_name(qv_input_type type) { return input_type_names[type]; }

uint32_t qv_input_type_width(const char *name) {
  const char *bracket = strchr(name, '[');
  if (!bracket || bracket[1] < '1' || bracket[1] > '9') return 0;
  char *end;
  unsigned long width = strtoul(bracket + 1, &end, 10);
  return strcmp(end, "]") == 0 && width <= UINT32_MAX ? (uint32_t)width : 0;
}

bool qv_input_type_find(const char *name, qv_input_type *out_type) {
  bool has_width = qv_input_type_width(name) > 0;
  size_t length = has_width ? strcspn(name, "[") : strlen(name);
  for (qv_input_type type = 0; type < QV_COUNT_OF(input_type_names); type++) {
    const char *known = input_type_names[type];
    if (strlen(known) != length || strncmp(name, known, length) != 0) continue;
    *out_type = type;
    return !has_width || type == QV_INPUT_INT || type == QV_INPUT_UINT;
  }
  return false;
}

uint32_t qv_number(MlirOperation op, const char *name) {
  return (uint32_t)mlirIntegerAttrGetValueInt(qv_attribute(op, name));
}

uint32_t qv_declared_size(MlirOperation declaration) {
  return qv_attribute(declaration, "size").ptr ? qv_number(declaration, "size") : 1;
}

bool qv_is_circuit(MlirOperation op) {
  return qv_op_is(op, "func.func") && qv_attribute(op, "qv.circuit").ptr;
}

bool qv_circuit_has(MlirOperation circuit, const char *name) {
  QV_EACH_OP(op, qv_body(circuit)) {
    if (qv_op_is(op, name)) return true;
  }
  return false;
}

MlirOperation qv_called_circuit(MlirSymbolTable symbols, MlirOperation op) {
  MlirAttribute callee = qv_attribute(op, "callee");
  if (!callee.ptr || !mlirAttributeIsAFlatSymbolRef(callee)) return (MlirOperation){0};
  MlirOperation function = mlirSymbolTableLookup(symbols, mlirFlatSymbolRefAttrGetValue(callee));
  return qv_is_circuit(function) ? function : (MlirOperation){0};
}

uint32_t qv_result_bits(const qv_ops *ops, MlirOperation result) {
  qv_op_class sort = qv_ops_classify(ops, result).op_class;
  MlirAttribute listed = qv_attribute(result, "qubits");
  if (listed.ptr || sort == QV_OP_EXPVAL || sort == QV_OP_VARIANCE)
    return (uint32_t)qv_list_length(listed);
  uint32_t qubits = 0;
  qv_map measured = {0};
  QV_EACH_OP(op, mlirOperationGetBlock(result)) {
    if (mlirOperationEqual(op, result)) break;
    qv_op_class op_class = qv_ops_classify(ops, op).op_class;
    if (op_class == QV_OP_QUBITS || op_class == QV_OP_PHYSICAL_QUBIT)
      qubits += qv_declared_size(op);
    if (op_class == QV_OP_MEASURE || op_class == QV_OP_WRITE_BIT)
      qv_map_set(&measured, qv_key_number(qv_number(op, "bit")), 0);
  }
  uint32_t bits = measured.count && sort != QV_OP_STATE ? (uint32_t)measured.count : qubits;
  qv_map_clear(&measured);
  return bits;
}

uint64_t qv_column_count(MlirValue argument) {
  uint64_t columns = mlirTypeIsAComplex(qv_element_type(argument)) ? 2 : 1;
  for (int64_t axis = 0; axis < qv_rank(argument); axis++)
    if (__builtin_mul_overflow(columns, (uint64_t)qv_extent(argument, axis), &columns))
      return UINT64_MAX;
  return columns;
}
