#include "tests/unitary.h"

#include "dialect/ops.h"

#include <check.h>
#include <math.h>

enum { MAX_OPERANDS = 2 * UNITARY_SIDE * UNITARY_SIDE };

unitary unitary_identity(void) {
  unitary identity = {0};
  for (size_t i = 0; i < UNITARY_SIDE; i++) identity.columns[i][i] = 1;
  return identity;
}

static bool controls_hold(const qv_circuit_gate *gate, size_t state) {
  for (size_t i = 0; i < gate->control_count; i++)
    if (((state >> gate->controls[i].qubit) & 1) == gate->controls[i].negated) return false;
  return true;
}

static void apply_to_column(double complex *column, const qv_circuit_gate *gate,
                            const double *matrix) {
  size_t side = (size_t)1 << gate->target_count;
  double complex old[UNITARY_SIDE];
  memcpy(old, column, sizeof old);
  for (size_t state = 0; state < UNITARY_SIDE; state++) {
    if (!controls_hold(gate, state)) continue;
    column[state] = 0;
    for (size_t from = 0; from < side; from++) {
      size_t row = 0;
      size_t source = state;
      for (size_t t = 0; t < gate->target_count; t++) {
        row |= ((state >> gate->targets[t]) & 1) << t;
        source &= ~((size_t)1 << gate->targets[t]);
        source |= ((from >> t) & 1) << gate->targets[t];
      }
      const double *entry = matrix + (2 * (row * side + from));
      column[state] += (entry[0] + I * entry[1]) * old[source];
    }
  }
}

void unitary_apply(unitary *product, const qv_circuit_gate *gate, const double *operands) {
  double matrix[MAX_OPERANDS];
  if (gate->kind != QV_GATE_MATRIX && qv_gate_matrix(gate->kind, operands, matrix) != QV_OK)
    ck_abort_msg("no matrix for kind %d", gate->kind);
  for (size_t i = 0; i < UNITARY_SIDE; i++)
    apply_to_column(product->columns[i], gate, gate->kind == QV_GATE_MATRIX ? operands : matrix);
}

static double evaluate(const qv_ops *ops, MlirValue value, const double *row) {
  MlirOperation op = qv_definition(value);
  qv_op_kind kind = qv_ops_classify(ops, op);
  double constant = 0;
  if (qv_match_f64(value, &constant)) return constant;
  if (kind.op_class == QV_OP_INPUT) return row[qv_string_of(qv_attribute(op, "name"))[0] - 'a'];
  double a = evaluate(ops, qv_operand(op, 0), row);
  double b = qv_operand_count(op) == 2 ? evaluate(ops, qv_operand(op, 1), row) : 0;
  return qv_operator_evaluate(kind.arithmetic, a, b);
}

unitary unitary_of_module(MlirModule module, const double *row, size_t *out_gate_count) {
  qv_ops *ops = qv_ops_create(mlirModuleGetContext(module));
  unitary product = unitary_identity();
  *out_gate_count = 0;
  QV_EACH_OP(op, qv_body(mlirBlockGetFirstOperation(mlirModuleGetBody(module)))) {
    qv_op_kind kind = qv_ops_classify(ops, op);
    if (kind.op_class != QV_OP_GATE) continue;
    qv_circuit_gate gate = qv_ops_read_gate(ops, op, kind.gate);
    double operands[MAX_OPERANDS] = {0};
    for (size_t i = 0; i < gate.operand_count; i++)
      operands[i] = evaluate(ops, gate.operands[i], row);
    unitary_apply(&product, &gate, operands);
    ++*out_gate_count;
  }
  qv_ops_destroy(ops);
  return product;
}

double unitary_distance(const unitary *a, const unitary *b) {
  double largest = 0;
  for (size_t i = 0; i < UNITARY_SIDE; i++) {
    for (size_t j = 0; j < UNITARY_SIDE; j++) {
      double difference = cabs(a->columns[i][j] - b->columns[i][j]);
      if (isnan(difference) || difference > largest) largest = difference;
    }
  }
  return largest;
}
