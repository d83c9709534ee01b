/* The light cone: from the end backwards, drop what cannot change the results. */
#include "plan/planner.h"

/* What the rest of the circuit needs of a qubit. */
typedef enum need { NOTHING, ITS_VALUE, ITS_PHASE_TOO } need;

static bool keep(const qv_wire_op *op, uint8_t *needs) {
  if (!op->target_count && !op->control_count) return true;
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

static uint32_t original_of(const qv_planner *planner, uint32_t qubit) {
  return planner->originals && planner->originals[qubit] ? planner->originals[qubit] - 1 : qubit;
}

static void require(qv_planner *planner, uint8_t *needs, uint32_t qubit, bool phase) {
  qubit = original_of(planner, qubit);
  if (planner->qubit_values[qubit] != QV_QUBIT_UNKNOWN) return;
  needs[qubit] = QV_MAX(needs[qubit], phase ? ITS_PHASE_TOO : ITS_VALUE);
  planner->keeps_phases |= phase;
}

static void require_for_result(qv_planner *planner, uint8_t *needs, const qv_requested *wanted) {
  for (size_t i = 0; i < wanted->qubit_count; i++)
    require(planner, needs, wanted->qubits[i], wanted->kind == QV_RESULT_STATE);
  for (size_t t = 0; t < wanted->observable.term_count; t++) {
    const qv_observable_term *term = &wanted->observable.terms[t];
    for (size_t i = 0; i < term->pauli_count; i++)
      require(planner, needs, term->paulis[i].qubit, term->paulis[i].letter != 'Z');
    for (size_t i = 0; i < term->matrix_count; i++)
      for (size_t j = 0; j < term->matrices[i].qubit_count; j++)
        require(planner, needs, term->matrices[i].qubits[j], true);
  }
}

static void place(qv_planner *planner, const uint8_t *needs, uint32_t qubit, int *count) {
  uint32_t original = original_of(planner, qubit);
  if (needs[original] != NOTHING && planner->positions[original] < 0)
    planner->positions[original] = (*count)++;
  planner->positions[qubit] = planner->positions[original];
}

/* The lead's qubits take the lowest positions, in the columns' order, so that the last pass writes
 * results in the order that it has them. Prepared qubits follow in their table's order. */
static size_t place_qubits(qv_planner *planner, const uint8_t *needs) {
  const qv_program *program = planner->program;
  int count = 0;
  planner->positions = QV_NEW(planner->scratch, int, program->qubit_count);
  for (uint32_t qubit = 0; qubit < program->qubit_count; qubit++) planner->positions[qubit] = -1;
  for (size_t i = 0; planner->lead && i < planner->lead->qubit_count; i++)
    place(planner, needs, qv_column_qubit(planner, planner->lead, i), &count);
  planner->measured_qubits = count;
  for (uint32_t i = 0; i < program->preparation.qubit_count; i++)
    place(planner, needs, program->preparation.qubits[i], &count);
  for (uint32_t qubit = 0; qubit < program->qubit_count; qubit++)
    place(planner, needs, qubit, &count);
  return (size_t)count;
}

size_t qv_plan_prune(qv_planner *planner) {
  const qv_program *program = planner->program;
  uint8_t *needs = QV_NEW(planner->scratch, uint8_t, program->qubit_count);
  for (size_t i = 0; i < planner->wanted_count; i++)
    require_for_result(planner, needs, &planner->wanted[i]);

  qv_wire_ops *ops = &planner->wire_ops;
  size_t first = ops->count;
  for (size_t i = ops->count; i-- > 0;)
    if (keep(&ops->data[i], needs)) ops->data[--first] = ops->data[i];
  ops->count -= first;
  for (size_t i = 0; i < ops->count; i++) ops->data[i] = ops->data[first + i];

  /* A prepared state is kept whole: it may be entangled, and its norm scales every result. */
  for (uint32_t i = 0; i < program->preparation.qubit_count; i++)
    require(planner, needs, program->preparation.qubits[i], false);
  return place_qubits(planner, needs);
}
