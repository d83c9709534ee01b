/* The operands of a tape's ops. Their values, and the order of the ops, are the run's to check. */
#include "dialect/verifier.h"

typedef struct reader {
  MlirOperation op;
  size_t next;
} reader;

static bool is_integer(MlirType type, unsigned width) {
  return mlirTypeIsAInteger(type) && mlirIntegerTypeIsSignless(type) &&
         mlirIntegerTypeGetWidth(type) == width;
}
static bool is_qubit(MlirType type) { return is_integer(type, 64); }
static bool is_truth(MlirType type) { return is_integer(type, 1); }

static bool is_complex_array(MlirType type) {
  return qv_is_array_type(type) && qv_is_complex128(mlirShapedTypeGetElementType(type));
}
static bool is_matrix(MlirType type) {
  return is_complex_array(type) && mlirShapedTypeGetRank(type) == 2;
}
static bool is_destination(MlirType type) {
  if (!qv_is_array_type(type)) return false;
  MlirType element = mlirShapedTypeGetElementType(type);
  return qv_is_complex128(element) || mlirTypeIsAF64(element) || is_integer(element, 64);
}

/* Passes over the next operands of one sort, and counts them. */
static size_t take(reader *self, bool (*is_of_sort)(MlirType)) {
  size_t first = self->next;
  while (self->next < qv_operand_count(self->op) &&
         is_of_sort(mlirValueGetType(qv_operand(self->op, self->next))))
    self->next++;
  return self->next - first;
}

static bool expect(const reader *self, bool fits, const char *operands) {
  return (fits && self->next == qv_operand_count(self->op)) ||
         qv_fail(self->op, "'%s' takes %s", qv_op_name(self->op), operands);
}

static bool check_gate(reader *self) {
  MlirStringRef name = mlirStringAttrGetValue(qv_attribute(self->op, "gate"));
  qv_gate_kind kind;
  if (!qv_gate_find(name.data, name.length, &kind))
    return qv_fail(self->op, "there is no gate '%.*s'", (int)name.length, name.data);
  const qv_gate_info *info = qv_gate_describe(kind);
  size_t controls = qv_attribute(self->op, "controls").ptr ? qv_number(self->op, "controls") : 0;
  size_t qubits = take(self, is_qubit);
  bool fits = take(self, is_truth) == controls;
  if (kind == QV_GATE_MATRIX)
    fits = fits && qubits > controls && take(self, is_matrix) == 1;
  else
    fits = fits && qubits == info->target_count + controls &&
           take(self, mlirTypeIsAF64) == info->operand_count;
  return expect(
      self, fits,
      "its targets and controls as i64, an i1 for each control, and its f64 angles or its matrix");
}

static bool check_term(reader *self) {
  size_t letters = 0;
  if (!qv_verify_paulis(self->op, &letters)) return false;
  bool fits = take(self, mlirTypeIsAF64) == 1;
  size_t qubits = take(self, is_qubit);
  size_t matrices = take(self, is_matrix);
  return expect(self, fits && (matrices ? qubits >= letters + matrices : qubits == letters),
                "an f64 coefficient, its factors' qubits as i64, and its matrices");
}

static bool check_result(reader *self) {
  const char *kind = qv_string_of(qv_attribute(self->op, "kind"));
  if (strcmp(kind, "probs") == 0 || strcmp(kind, "samples") == 0)
    take(self, is_qubit);
  else if (strcmp(kind, "state") != 0 && strcmp(kind, "expval") != 0 &&
           strcmp(kind, "variance") != 0)
    return qv_fail(self->op,
                   "'kind' must be \"probs\", \"state\", \"expval\", \"variance\" or \"samples\"");
  return expect(self, true, "i64 qubits for probabilities or samples, and otherwise nothing");
}

bool qv_verify_tape_op(MlirOperation op, qv_op_class op_class) {
  reader self = {op, 0};
  switch (op_class) {
  case QV_OP_TAPE_BEGIN:
    return expect(&self, take(&self, is_qubit) == 1, "the number of qubits, as an i64");
  case QV_OP_TAPE_SHOTS:
    return expect(&self, take(&self, is_qubit) == 1, "the number of shots, as an i64");
  case QV_OP_TAPE_PREPARE:
    take(&self, is_qubit);
    return expect(&self, take(&self, is_complex_array) == 1,
                  "i64 qubits, and then their amplitudes as complex<f64>");
  case QV_OP_TAPE_GATE:
    return check_gate(&self);
  case QV_OP_TAPE_MEASURE: /* only a front end's staging takes it */
    return qv_fail(op, "a circuit with a mid-circuit measurement needs wires, loop bounds and "
                       "shots that are known at compile time, and cannot measure in an adjoint");
  case QV_OP_TAPE_TERM:
    return check_term(&self);
  case QV_OP_TAPE_RESULT:
    return check_result(&self);
  case QV_OP_TAPE_RUN:
    take(&self, is_destination);
    return expect(&self, true, "arrays of f64, complex<f64> or i64 to fill") &&
           qv_verify_destinations(op, 0);
  default:
    return true;
  }
}
