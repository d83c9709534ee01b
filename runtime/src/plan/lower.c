/* Gates to primitives, with every qubit that is in a known basis state resolved on the way. */
#include "plan/planner.h"

#include <math.h>

/* A constant angle this close to a special one is that one, rounded. */
#define ROUNDING 1e-15

static void emit(qv_planner *planner, qv_wire_op op) {
  if (op.primitive == QV_PRIMITIVE_PHASE && op.control_count == 0) return;
  if (op.primitive == QV_PRIMITIVE_FLIP && op.control_count == 0 &&
      planner->qubit_values[op.targets[0]] != QV_QUBIT_UNKNOWN) {
    planner->qubit_values[op.targets[0]] ^= 1;
    return;
  }
  for (uint32_t i = 0; i < op.target_count; i++) {
    uint8_t *value = &planner->qubit_values[op.targets[i]];
    if (*value == QV_QUBIT_ONE)
      QV_PUSH(planner->scratch, planner->wire_ops,
              (qv_wire_op){.primitive = QV_PRIMITIVE_FLIP,
                           .target_count = 1,
                           .targets = &op.targets[i],
                           .angle = {QV_NO_VALUE, 0}});
    *value = QV_QUBIT_UNKNOWN;
  }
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
  qv_value operand = gate->operands[step->operand];
  const qv_node *node = &planner->program->nodes.data[operand];
  if (node->kind == QV_NODE_CONSTANT) return (qv_angle){QV_NO_VALUE, step->factor * node->constant};
  return (qv_angle){planner->node_values[operand], step->factor};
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

void qv_plan_lower(qv_planner *planner) {
  const qv_program *program = planner->program;
  planner->qubit_values = QV_NEW(planner->scratch, uint8_t, program->qubit_count);
  for (size_t i = 0; i < program->gates.count; i++) {
    qv_gate gate = qv_program_gate(program, i);
    for (const qv_gate_step *step = qv_gate_steps(gate.kind); step->primitive; step++)
      lower_step(planner, &gate, step);
  }
}
