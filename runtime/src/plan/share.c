/* Finds the start of the circuit that no parameter reaches, which a batch runs only once. */
#include "plan/planner.h"

static bool depends_on_row(const qv_plan *plan, const qv_wire_op *op) {
  if (op->primitive != QV_PRIMITIVE_MATRIX) return op->angle.value != QV_NO_VALUE;
  for (size_t i = 0; i < (size_t)2 << (2 * op->target_count); i++)
    if (plan->values[op->entries[i]].kind != QV_NODE_CONSTANT) return true;
  return false;
}

static uint64_t qubits_of(const qv_planner *planner, const qv_wire_op *op) {
  uint64_t qubits = 0;
  for (uint32_t i = 0; i < op->target_count; i++)
    qubits |= QV_BIT(planner->positions[op->targets[i]]);
  for (uint32_t i = 0; i < op->control_count; i++)
    qubits |= QV_BIT(planner->positions[op->controls[i].qubit]);
  return qubits;
}

void qv_plan_share(qv_planner *planner) {
  /* A prepared state may be each row's own, so nothing comes before it. */
  if (qv_is_prepared(planner)) return;
  qv_wire_ops *ops = &planner->wire_ops;
  uint64_t reached = 0, entangled = 0;
  size_t saved = 0;
  for (size_t i = 0; i < ops->count; i++) {
    qv_wire_op *op = &ops->data[i];
    uint64_t qubits = qubits_of(planner, op);
    op->shared = !(qubits & reached) && !depends_on_row(planner->plan, op);
    if (!op->shared) reached |= qubits;
    if (qubits & (qubits - 1)) entangled |= qubits;
    bool is_free = op->primitive == QV_PRIMITIVE_FLIP && op->control_count <= 1;
    saved += op->shared && !is_free && op->primitive != QV_PRIMITIVE_PHASE && (qubits & entangled);
  }
  bool agree =
      !reached && !planner->weights_vary && !planner->omitted_angles.count && !planner->gradient;
  planner->plan->rows_agree = agree;
  /* Sharing costs a copy of the state for each row, and the rows' own first gates no longer find a
   * product state. Where all rows agree, only one is run. */
  if (!agree && saved >= 2 * (size_t)planner->plan->live_qubits + 8) return;
  for (size_t i = 0; i < ops->count; i++) ops->data[i].shared = false;
}
