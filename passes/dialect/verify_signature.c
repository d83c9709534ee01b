/* The attributes, operands and results that each op has, wherever it stands. */
#include "dialect/verifier.h"

#include <inttypes.h>

typedef enum attribute_sort { STRING, NUMBER, I32_ARRAY, SYMBOL, LIST } attribute_sort;

typedef struct attribute_rule {
  const char *name;
  attribute_sort sort;
  bool optional;
} attribute_rule;

/* A letter for each value: f64, a ranked tensor or an index. "*" is any number of f64, and NULL
 * leaves them to the op's own check. */
typedef struct signature {
  const char *operands, *results;
  attribute_rule attributes[3];
} signature;

static const signature signatures[QV_OP_GATE + 1] = {
    [QV_OP_INPUT] = {"t", "f", {{"name", STRING, false}, {"type", STRING, true}}},
    [QV_OP_QUBITS] = {"", "", {{"name", STRING, false}, {"size", NUMBER, true}}},
    [QV_OP_PHYSICAL_QUBIT] = {"", "", {{"number", NUMBER, false}}},
    [QV_OP_BITS] = {"", "", {{"name", STRING, false}, {"size", NUMBER, true}}},
    [QV_OP_MEASURE] = {"", "", {{"qubit", NUMBER, false}, {"bit", NUMBER, false}}},
    [QV_OP_OUTCOME] = {"", "f", {{"qubit", NUMBER, false}}},
    [QV_OP_RESET] = {"", "", {{"qubit", NUMBER, false}}},
    [QV_OP_READ_BIT] = {"", "f", {{"bit", NUMBER, false}}},
    [QV_OP_WRITE_BIT] = {"f", "", {{"bit", NUMBER, false}}},
    [QV_OP_BEGIN_IF] = {"f", "", {{0}}},
    [QV_OP_END_IF] = {"", "", {{0}}},
    [QV_OP_PROBS] = {"", "t", {{"qubits", I32_ARRAY, true}}},
    [QV_OP_ELEMENT] = {"t", "f", {{"index", NUMBER, false}}},
    [QV_OP_PREPARE] = {"t", "", {{"targets", I32_ARRAY, false}}},
    [QV_OP_STATE] = {"", "t", {{0}}},
    [QV_OP_TERM] = {"*",
                    "",
                    {{"qubits", I32_ARRAY, false},
                     {"paulis", STRING, false},
                     {"matrices", I32_ARRAY, true}}},
    [QV_OP_EXPVAL] = {"", "t", {{0}}},
    [QV_OP_VARIANCE] = {"", "t", {{0}}},
    [QV_OP_SHOTS] = {"", "", {{"count", NUMBER, false}}},
    [QV_OP_SAMPLES] = {"", "t", {{"qubits", I32_ARRAY, true}}},
    [QV_OP_JACOBIAN] = {"t", "t", {{0}}},
    [QV_OP_VJP] = {"t", "t", {{0}}},
    [QV_OP_VARIABLE] = {"t", "t", {{0}}},
    [QV_OP_PULLBACK] = {NULL, NULL, {{0}}},
    [QV_OP_DERIVATIVES] = {NULL, NULL, {{0}}},
    [QV_OP_COLUMNS] = {"", "i", {{"callee", SYMBOL, false}}},
    [QV_OP_BATCH] = {NULL, NULL, {{"callee", SYMBOL, false}, {"axes", LIST, true}}},
    [QV_OP_TAPE_BEGIN] = {NULL, "", {{0}}},
    [QV_OP_TAPE_SHOTS] = {NULL, "", {{0}}},
    [QV_OP_TAPE_PREPARE] = {NULL, "", {{0}}},
    [QV_OP_TAPE_GATE] = {NULL, "", {{"gate", STRING, false}, {"controls", NUMBER, true}}},
    [QV_OP_TAPE_BEGIN_ADJOINT] = {"", "", {{0}}},
    [QV_OP_TAPE_END_ADJOINT] = {"", "", {{0}}},
    [QV_OP_TAPE_MEASURE] = {NULL, NULL, {{0}}},
    [QV_OP_TAPE_TERM] = {NULL, "", {{"paulis", STRING, false}}},
    [QV_OP_TAPE_RESULT] = {NULL, "", {{"kind", STRING, false}}},
    [QV_OP_TAPE_RUN] = {NULL, NULL, {{0}}},
    [QV_OP_GATE] = {"*",
                    "",
                    {{"targets", I32_ARRAY, false},
                     {"controls", I32_ARRAY, true},
                     {"negcontrols", I32_ARRAY, true}}},
};

static bool is_number(MlirAttribute number) {
  if (!mlirAttributeIsAInteger(number)) return false;
  MlirType i64 = mlirIntegerTypeGet(mlirAttributeGetContext(number), 64);
  return mlirTypeEqual(mlirAttributeGetType(number), i64) &&
         (uint64_t)mlirIntegerAttrGetValueInt(number) <= UINT32_MAX;
}

static bool check_attribute(MlirOperation op, const attribute_rule *rule, MlirAttribute value) {
  static const struct {
    bool (*holds)(MlirAttribute);
    const char *name;
  } sorts[] = {[STRING] = {mlirAttributeIsAString, "a string"},
               [NUMBER] = {is_number, "an i64 from 0 to 4294967295"},
               [I32_ARRAY] = {mlirAttributeIsADenseI32Array, "an array<i32>"},
               [SYMBOL] = {mlirAttributeIsAFlatSymbolRef, "a function's name"},
               [LIST] = {mlirAttributeIsAArray, "a list of array<i32>"}};
  return sorts[rule->sort].holds(value) ||
         qv_fail(op, "'%s' must be %s", rule->name, sorts[rule->sort].name);
}

/* To ignore a misspelt "controls" would be to give a wrong answer. */
static bool check_attributes(MlirOperation op, const signature *wanted) {
  const attribute_rule *rules = wanted->attributes;
  size_t count = 0;
  while (count < QV_COUNT_OF(wanted->attributes) && rules[count].name) count++;
  unsigned seen = 0;
  for (intptr_t i = 0, n = mlirOperationGetNumDiscardableAttributes(op); i < n; i++) {
    MlirNamedAttribute found = mlirOperationGetDiscardableAttribute(op, i);
    MlirStringRef name = mlirIdentifierStr(found.name);
    size_t k = 0;
    while (k < count && !mlirStringRefEqual(name, qv_ref(rules[k].name))) k++;
    if (k == count)
      return qv_fail(op, "'%s' has no attribute '%.*s'", qv_op_name(op), (int)name.length,
                     name.data);
    if (!check_attribute(op, &rules[k], found.attribute)) return false;
    seen |= 1U << k;
  }
  for (size_t k = 0; k < count; k++)
    if (!rules[k].optional && !(seen >> k & 1))
      return qv_fail(op, "'%s' needs the attribute '%s'", qv_op_name(op), rules[k].name);
  return true;
}

static bool check_values(const qv_ops *ops, MlirOperation op, const char *role, const char *letters,
                         intptr_t count, MlirValue (*value_at)(MlirOperation, intptr_t)) {
  if (!letters) return true;
  bool repeats = *letters == '*';
  if (!repeats && (size_t)count != strlen(letters))
    return qv_fail(op, "'%s' has %zu %s(s), not %" PRIdPTR, qv_op_name(op), strlen(letters), role,
                   count);
  for (intptr_t i = 0; i < count; i++) {
    MlirType type = mlirValueGetType(value_at(op, i));
    char letter = letters[repeats ? 0 : i];
    const char *wanted = NULL;
    if (letter == 't' && !mlirTypeIsARankedTensor(type)) wanted = "a ranked tensor";
    if (letter == 'i' && !mlirTypeIsAIndex(type)) wanted = "an index";
    if ((letter == 'f' || repeats) && type.ptr != ops->f64.ptr) wanted = "an f64";
    if (wanted)
      return qv_fail(op, "%s %" PRIdPTR " of '%s' must be %s", role, i, qv_op_name(op), wanted);
  }
  return true;
}

bool qv_verify_signature(const qv_ops *ops, MlirOperation op, qv_op_kind kind) {
  signature wanted = signatures[kind.op_class];
  if (kind.op_class == QV_OP_ARITHMETIC)
    wanted = (signature){qv_operator_arity(kind.arithmetic) == 1 ? "f" : "ff", "f", {{0}}};
  if (mlirOperationGetNumRegions(op) || mlirOperationGetNumSuccessors(op))
    return qv_fail(op, "'%s' has no region and no successor", qv_op_name(op));
  return check_attributes(op, &wanted) &&
         check_values(ops, op, "operand", wanted.operands, mlirOperationGetNumOperands(op),
                      mlirOperationGetOperand) &&
         check_values(ops, op, "result", wanted.results, mlirOperationGetNumResults(op),
                      mlirOperationGetResult);
}

bool qv_verify_paulis(MlirOperation op, size_t *out_count) {
  MlirStringRef letters = mlirStringAttrGetValue(qv_attribute(op, "paulis"));
  for (size_t i = 0; i < letters.length; i++)
    if (letters.data[i] < 'X' || letters.data[i] > 'Z')
      return qv_fail(op, "'paulis' may hold only X, Y and Z");
  *out_count = letters.length;
  return true;
}
