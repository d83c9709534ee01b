/* Gates to primitives, with every qubit that is in a known basis state resolved on the way. */
#include "plan/planner.h"

#include <math.h>

/* A constant angle this close to a special one is that one, rounded. */
#define ROUNDING 1e-15

/* The qubit, which must outlast the planner, joins the state if it has not yet. */
static void enter_state(qv_planner *planner, const uint32_t *qubit) {
  if (planner->qubit_values[*qubit] == QV_QUBIT_ONE)
    QV_PUSH(planner->scratch, planner->wire_ops,
            (qv_wire_op){.primitive = QV_PRIMITIVE_FLIP,
                         .target_count = 1,
                         .targets = qubit,
                         .angle = {QV_NO_VALUE, 0}});
  planner->qubit_values[*qubit] = QV_QUBIT_UNKNOWN;
}

static void emit(qv_planner *planner, qv_wire_op op) {
  if (op.primitive == QV_PRIMITIVE_PHASE && op.control_count == 0) {
    qv_omit_phase(planner, op.angle);
    return;
  }
  if (op.primitive == QV_PRIMITIVE_FLIP && op.control_count == 0 &&
      planner->qubit_values[op.targets[0]] != QV_QUBIT_UNKNOWN) {
    planner->qubit_values[op.targets[0]] ^= 1;
    return;
  }
  for (uint32_t i = 0; i < op.target_count; i++) enter_state(planner, &op.targets[i]);
  QV_PUSH(planner->scratch, planner->wire_ops, op);
}

/* False if the control never holds. One that always holds is left out. */
static bool add_control(const qv_planner *planner, qv_control control, qv_control *controls,
                        uint32_t *count) {
  uint8_t value = planner->qubit_values[control.qubit];
  if (value != QV_QUBIT_UNKNOWN) return (value == QV_QUBIT_ONE) != control.negated;
  controls[(*count)++] = control;
  return true;
}

static qv_angle step_angle(const qv_planner *planner, const qv_gate *gate,
                           const qv_gate_step *step) {
  if (step->operand == QV_STEP_NONE) return (qv_angle){QV_NO_VALUE, step->factor};
  return qv_scale_node(planner, gate->operands[step->operand], step->factor);
}

/* Hardware bases write X as a rotation by pi. It is a flip and a phase, and the flip is free. */
static void emit_half_turn(qv_planner *planner, qv_wire_op op, qv_control *controls) {
  double sign = copysign(1, sin(op.angle.factor));
  qv_wire_op phase = {.primitive = QV_PRIMITIVE_PHASE,
                      .control_count = op.control_count,
                      .controls = controls,
                      .angle = {QV_NO_VALUE, -sign * M_PI_2}};
  if (op.primitive == QV_PRIMITIVE_ROTATE_Y) {
    phase.angle.factor = M_PI;
    if (add_control(planner, (qv_control){op.targets[0], sign < 0}, controls, &phase.control_count))
      emit(planner, phase);
  } else {
    emit(planner, phase);
  }
  op.primitive = QV_PRIMITIVE_FLIP;
  emit(planner, op);
}

static void lower_step(qv_planner *planner, const qv_gate *gate, const qv_gate_step *step) {
  size_t outer_count = step->conjugates ? 0 : gate->control_count;
  qv_control *controls = QV_NEW(planner->scratch, qv_control, outer_count + 2);
  qv_wire_op op = {
      .primitive = step->primitive, .controls = controls, .angle = step_angle(planner, gate, step)};
  bool is_phase = step->primitive == QV_PRIMITIVE_PHASE;
  for (size_t i = 0; i < outer_count; i++)
    if (!add_control(planner, gate->controls[i], controls, &op.control_count)) return;
  const int inner[] = {step->control, is_phase ? step->target : QV_STEP_NONE};
  for (size_t i = 0; i < QV_LENGTH(inner); i++)
    if (inner[i] != QV_STEP_NONE && !add_control(planner, (qv_control){gate->targets[inner[i]], 0},
                                                 controls, &op.control_count))
      return;

  if (step->primitive == QV_PRIMITIVE_MATRIX) {
    uint32_t *entries = QV_NEW(planner->scratch, uint32_t, gate->operand_count);
    for (size_t i = 0; i < gate->operand_count; i++)
      entries[i] = planner->node_values[gate->operands[i]];
    op.entries = entries;
    op.targets = gate->targets;
    op.target_count = (uint32_t)gate->target_count;
  } else if (!is_phase) {
    op.targets = &gate->targets[step->target];
    op.target_count = 1;
  }

  bool has_angle = step->primitive != QV_PRIMITIVE_FLIP && step->primitive != QV_PRIMITIVE_MATRIX;
  if (has_angle && op.angle.value == QV_NO_VALUE) {
    double c = cos(op.angle.factor), s = sin(op.angle.factor);
    if (fabs(s) < ROUNDING && c > 0) return;
    if (fabs(c) < ROUNDING && !is_phase) {
      emit_half_turn(planner, op, controls);
      return;
    }
  }
  emit(planner, op);
}

static void enter_flipped_qubits(qv_planner *planner, const qv_observable_term *term) {
  for (size_t i = 0; i < term->pauli_count; i++)
    if (term->paulis[i].letter != 'Z') enter_state(planner, &term->paulis[i].qubit);
  for (size_t i = 0; i < term->matrix_count; i++)
    for (size_t j = 0; j < term->matrices[i].qubit_count; j++)
      enter_state(planner, &term->matrices[i].qubits[j]);
}

void qv_enter_flipped_qubits(qv_planner *planner) {
  for (size_t i = 0; i < planner->wanted_count; i++) {
    const qv_requested *wanted = &planner->wanted[i];
    for (size_t j = 0; wanted->kind == QV_RESULT_VARIANCE && j < wanted->observable.term_count; j++)
      enter_flipped_qubits(planner, &wanted->observable.terms[j]);
  }
}

/* Takes the events from `next` on that come before the gate, and returns the first that does not.
 */
static size_t lower_resets(qv_planner *planner, size_t next, size_t gate) {
  const qv_program *program = planner->program;
  for (; next < program->events.count && program->events.data[next].gates_before <= gate; next++) {
    const qv_program_event *event = &program->events.data[next];
    if (program->is_dynamic && event->kind == QV_EVENT_RESET &&
        planner->qubit_values[event->qubit] != QV_QUBIT_ZERO)
      emit(
          planner,
          (qv_wire_op){.primitive = QV_PRIMITIVE_END, .target_count = 1, .targets = &event->qubit});
  }
  return next;
}

void qv_plan_lower(qv_planner *planner) {
  const qv_program *program = planner->program;
  planner->qubit_values = QV_NEW(planner->scratch, uint8_t, program->qubit_count);
  for (uint32_t i = 0; i < program->preparation.qubit_count; i++)
    enter_state(planner, &program->preparation.qubits[i]);
  size_t event = lower_resets(planner, 0, 0);
  for (size_t i = 0; i < program->gates.count; i++) {
    qv_gate gate = qv_program_gate(program, i);
    for (const qv_gate_step *step = qv_gate_steps(gate.kind); step->primitive; step++)
      lower_step(planner, &gate, step);
    event = lower_resets(planner, event, i + 1);
  }
  qv_enter_flipped_qubits(planner);
}
