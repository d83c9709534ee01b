/* Reads a program's gates and an observable's factors into ops. */
#include "tensor/network/loom.h"

static bool value_varies(qv_loom *loom, uint32_t value) {
  while (loom->varies.count <= value) {
    const qv_node *node = &loom->planner->values.data[loom->varies.count];
    bool varies = node->kind == QV_NODE_PARAMETER ||
                  (node->kind == QV_NODE_OPERATION &&
                   (loom->varies.data[node->a] || loom->varies.data[node->b]));
    QV_PUSH(loom->planner->scratch, loom->varies, varies);
  }
  return loom->varies.data[value];
}

uint32_t qv_loom_add_factor(qv_loom *loom, qv_factor factor) {
  factor.varies = factor.is_prepared;
  for (uint32_t i = 0; i < factor.operand_count; i++)
    factor.varies |= value_varies(loom, factor.operands[i]);
  return qv_stock_add_factor(loom->stock, &loom->planner->plan->arena, &loom->memo, factor);
}

/* A matrix is diagonal on a target if all entries that would change it are the constant 0. */
static void find_matrix_axes(const qv_loom *loom, const uint32_t *entries, qv_loom_op *op) {
  uint32_t size = 1U << op->target_count, changed = 0;
  for (uint32_t i = 0; i < 2 * size * size; i++) {
    const qv_node *entry = &loom->planner->values.data[entries[i]];
    if (entry->kind != QV_NODE_CONSTANT || entry->constant != 0)
      changed |= (i / 2 / size) ^ (i / 2 % size);
  }
  for (uint32_t i = 0; i < op->target_count; i++) op->axes[i] = changed >> i & 1 ? '-' : 'z';
}

static void describe(qv_loom *loom, qv_factor factor, qv_loom_op *op) {
  const qv_gate_info *info = qv_gate_describe(factor.kind);
  factor.target_count = op->target_count;
  if (factor.kind == QV_GATE_MATRIX)
    find_matrix_axes(loom, factor.operands, op);
  else
    memcpy(op->axes, info->axes, op->target_count);
  /* A rotation about two Paulis is RZZ in their eigenbases, where it adds no index. */
  op->turns = op->target_count == 2 && info->traits & QV_GATE_IS_ADDITIVE;
  if (op->turns) factor.kind = QV_GATE_RZZ;
  for (uint32_t i = 0; i < op->target_count; i++)
    factor.diagonal |= (uint32_t)(op->turns || op->axes[i] == 'z') << i;
  op->factor = qv_loom_add_factor(loom, factor);
}

static void read_gate(qv_loom *loom, size_t number) {
  qv_planner *planner = loom->planner;
  qv_gate gate = qv_program_gate(planner->program, number);
  qv_loom_op *op = &loom->ops[number];
  *op = (qv_loom_op){
      .targets = gate.targets,
      .controls = gate.controls,
      .target_count = (uint32_t)gate.target_count,
      .control_count = (uint32_t)gate.control_count,
      .earlier = QV_NEW(planner->scratch, uint32_t, gate.target_count + gate.control_count)};
  uint32_t *operands = QV_NEW(planner->scratch, uint32_t, gate.operand_count);
  for (size_t i = 0; i < gate.operand_count; i++)
    operands[i] = qv_value_of(planner, qv_scale_node(planner, gate.operands[i], 1));
  describe(loom, (qv_factor){gate.kind, operands, .operand_count = (uint32_t)gate.operand_count},
           op);
  for (size_t i = 0; i < gate.target_count + gate.control_count; i++) {
    uint32_t qubit =
        i < gate.target_count ? gate.targets[i] : gate.controls[i - gate.target_count].qubit;
    op->earlier[i] = loom->wires[qubit].last_op;
    loom->wires[qubit].last_op = (uint32_t)number + 1;
  }
}

qv_loom qv_loom_create(qv_planner *planner, qv_stock *stock) {
  const qv_program *program = planner->program;
  size_t count = program->gates.count;
  qv_loom loom = {.planner = planner,
                  .stock = stock,
                  .memo.arena = planner->scratch,
                  .ops = QV_NEW(planner->scratch, qv_loom_op, count),
                  .wires = QV_NEW(planner->scratch, qv_loom_wire, program->qubit_count),
                  .pending = QV_NEW(planner->scratch, uint64_t, count / 64 + 1),
                  .effort = 150e-9 * (double)count};
  stock->prepared_column = program->preparation.first_column;
  for (size_t i = 0; i < count; i++) read_gate(&loom, i);
  return loom;
}

qv_scaled qv_loom_read_real(qv_loom *loom, qv_real real) {
  return real.varies ? qv_scale_node(loom->planner, real.value, 1)
                     : (qv_scaled){QV_NO_VALUE, real.constant};
}

size_t qv_loom_read_term(qv_loom *loom, const qv_observable_term *term, qv_loom_op **out_ops) {
  qv_arena *scratch = loom->planner->scratch;
  qv_loom_op *op = *out_ops = QV_NEW(scratch, qv_loom_op, term->pauli_count + term->matrix_count);
  for (const qv_pauli *p = term->paulis; p < term->paulis + term->pauli_count; p++, op++) {
    *op = (qv_loom_op){.targets = &p->qubit, .target_count = 1};
    qv_gate_kind kind = p->letter == 'X' ? QV_GATE_X : p->letter == 'Y' ? QV_GATE_Y : QV_GATE_Z;
    describe(loom, (qv_factor){.kind = kind}, op);
  }
  for (const qv_hermitian *m = term->matrices; m < term->matrices + term->matrix_count; m++, op++) {
    uint32_t count = (uint32_t)qv_hermitian_reals(m), *entries = QV_NEW(scratch, uint32_t, count);
    for (uint32_t i = 0; i < count; i++)
      entries[i] = qv_value_of(loom->planner, qv_loom_read_real(loom, m->entries[i]));
    *op = (qv_loom_op){.targets = m->qubits, .target_count = (uint32_t)m->qubit_count};
    describe(loom, (qv_factor){QV_GATE_MATRIX, entries, .operand_count = count}, op);
  }
  return term->pauli_count + term->matrix_count;
}
