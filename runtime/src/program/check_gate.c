/* Whether a gate may join a program. */
#include "base/error.h"
#include "program/program.h"

#include <complex.h>
#include <math.h>

/* Wide enough for a matrix that was rounded to f32. */
#define UNITARY_TOLERANCE 1e-5

static qv_status check_shape(const qv_gate *gate) {
  const qv_gate_info *info = qv_gate_describe(gate->kind);
  QV_REQUIRE(info, "there is no gate kind %d", (int)gate->kind);
  size_t targets = info->target_count, operands = info->operand_count;
  if (gate->kind == QV_GATE_MATRIX) {
    targets = gate->target_count;
    QV_REQUIRE(targets >= 1 && targets <= QV_MATRIX_MAX_TARGETS,
               "a matrix takes 1 to %d targets, not %zu", QV_MATRIX_MAX_TARGETS, targets);
    operands = (size_t)2 << (2 * targets);
  }
  QV_REQUIRE(gate->target_count == targets, "'%s' takes %zu target(s), not %zu", info->name,
             targets, gate->target_count);
  QV_REQUIRE(gate->operand_count == operands, "'%s' takes %zu operand(s), not %zu", info->name,
             operands, gate->operand_count);
  QV_REQUIRE((gate->targets || !targets) && (gate->operands || !operands) &&
                 (gate->controls || !gate->control_count),
             "'%s' has a list that is NULL but not empty", info->name);
  return QV_OK;
}

static uint32_t gate_qubit(const qv_gate *gate, size_t i) {
  return i < gate->target_count ? gate->targets[i] : gate->controls[i - gate->target_count].qubit;
}

static qv_status claim_qubit(qv_program *program, uint32_t qubit) {
  QV_REQUIRE(qubit < program->qubit_count, "there is no qubit %u; the program has %u", qubit,
             program->qubit_count);
  QV_REQUIRE(!program->qubits[qubit].in_gate, "qubit %u is used twice in one gate", qubit);
  program->qubits[qubit].in_gate = true;
  return QV_OK;
}

qv_status qv_program_check_qubits(qv_program *program, const qv_gate *gate) {
  qv_status status = QV_OK;
  size_t claimed = 0;
  for (; claimed < gate->target_count + gate->control_count; claimed++) {
    status = claim_qubit(program, gate_qubit(gate, claimed));
    if (status != QV_OK) break;
  }
  for (size_t i = 0; i < claimed; i++) program->qubits[gate_qubit(gate, i)].in_gate = false;
  return status;
}

static double complex matrix_entry(const qv_program *program, const qv_gate *gate, size_t index) {
  return program->nodes.data[gate->operands[2 * index]].constant +
         I * program->nodes.data[gate->operands[2 * index + 1]].constant;
}

/* The planner drops gates that cannot reach a result, which is right only for unitaries. */
static qv_status check_unitary(const qv_program *program, const qv_gate *gate) {
  size_t size = (size_t)1 << gate->target_count;
  for (size_t i = 0; i < size; i++) {
    for (size_t j = 0; j <= i; j++) {
      double complex dot = i == j ? -1 : 0;
      for (size_t k = 0; k < size; k++)
        dot += matrix_entry(program, gate, i * size + k) *
               conj(matrix_entry(program, gate, j * size + k));
      QV_REQUIRE(cabs(dot) <= UNITARY_TOLERANCE,
                 "the matrix is not unitary: the product of its rows %zu and %zu is off by %.3g", j,
                 i, cabs(dot));
    }
  }
  return QV_OK;
}

static qv_status check_operands(const qv_program *program, const qv_gate *gate) {
  bool all_constant = true;
  for (size_t i = 0; i < gate->operand_count; i++) {
    QV_REQUIRE(gate->operands[i] < program->nodes.count, "value %u is not of this program",
               gate->operands[i]);
    const qv_node *node = &program->nodes.data[gate->operands[i]];
    all_constant = all_constant && node->kind == QV_NODE_CONSTANT;
    if (node->kind == QV_NODE_CONSTANT && !isfinite(node->constant))
      return qv_status_create(QV_CODE_NON_FINITE, "an angle of '%s' is %s",
                              qv_gate_describe(gate->kind)->name,
                              isnan(node->constant) ? "not a number" : "infinite");
  }
  return gate->kind == QV_GATE_MATRIX && all_constant ? check_unitary(program, gate) : QV_OK;
}

qv_status qv_program_check_gate(qv_program *program, const qv_gate *gate) {
  QV_TRY(check_shape(gate));
  QV_TRY(qv_program_check_qubits(program, gate));
  return check_operands(program, gate);
}
