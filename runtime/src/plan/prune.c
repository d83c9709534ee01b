/* The light cone: from the end backwards, drop what cannot change the results. */
#include "plan/planner.h"

/* What the rest of the circuit needs of a qubit. */
typedef enum need { NOTHING, ITS_VALUE, ITS_PHASE_TOO } need;

static bool keep(const qv_wire_op *op, uint8_t *needs) {
  uint8_t of_targets = NOTHING, of_controls = NOTHING;
  for (uint32_t i = 0; i < op->target_count; i++)
    of_targets = QV_MAX(of_targets, needs[op->targets[i]]);
  for (uint32_t i = 0; i < op->control_count; i++)
    of_controls = QV_MAX(of_controls, needs[op->controls[i].qubit]);
  if (of_targets == NOTHING && of_controls != ITS_PHASE_TOO) return false;

  bool only_permutes = op->primitive == QV_PRIMITIVE_FLIP && of_targets != ITS_PHASE_TOO &&
                       of_controls != ITS_PHASE_TOO;
  for (uint32_t i = 0; i < op->target_count; i++)
    needs[op->targets[i]] = only_permutes ? ITS_VALUE : ITS_PHASE_TOO;
  for (uint32_t i = 0; i < op->control_count; i++)
    needs[op->controls[i].qubit] = QV_MAX(needs[op->controls[i].qubit], ITS_VALUE);
  return true;
}

size_t qv_plan_prune(qv_planner *planner) {
  uint32_t qubit_count = planner->program->qubit_count;
  size_t result_bits = planner->plan->readout.result_bits;
  uint8_t *needs = QV_NEW(planner->scratch, uint8_t, qubit_count);
  for (size_t i = 0; i < result_bits; i++) {
    uint32_t qubit = planner->result_qubits[i];
    if (planner->qubit_values[qubit] == QV_QUBIT_UNKNOWN) needs[qubit] = ITS_VALUE;
  }

  qv_wire_ops *ops = &planner->wire_ops;
  size_t first = ops->count;
  for (size_t i = ops->count; i-- > 0;)
    if (keep(&ops->data[i], needs)) ops->data[--first] = ops->data[i];
  ops->count -= first;
  for (size_t i = 0; i < ops->count; i++) ops->data[i] = ops->data[first + i];

  /* Measured qubits take the lowest positions, in the columns' order, so that the last pass writes
   * results in the order that it has them. */
  int count = 0;
  planner->positions = QV_NEW(planner->scratch, int, qubit_count);
  for (uint32_t qubit = 0; qubit < qubit_count; qubit++) planner->positions[qubit] = -1;
  for (size_t i = 0; i < result_bits; i++) {
    uint32_t qubit = planner->result_qubits[qv_column_bit(planner, i)];
    if (needs[qubit] != NOTHING && planner->positions[qubit] < 0)
      planner->positions[qubit] = count++;
  }
  planner->measured_qubits = count;
  for (uint32_t qubit = 0; qubit < qubit_count; qubit++)
    if (needs[qubit] != NOTHING && planner->positions[qubit] < 0)
      planner->positions[qubit] = count++;
  return (size_t)count;
}
