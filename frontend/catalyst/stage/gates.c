/* Gates that act only where a condition holds, and inverses. Both keep the global phase. */
#include "stage/recording.h"

#include <math.h>

enum { MAX_ANGLES = 3 };

/* A gate without angles as one with angles, times a phase. At angles of 0 that is the identity. */
static const struct {
  qv_gate_kind gate;
  double angles[MAX_ANGLES], phase;
} with_angles[QV_GATE_KIND_COUNT] = {
    [QV_GATE_X] = {QV_GATE_U, {M_PI, 0, M_PI}, 0},
    [QV_GATE_Y] = {QV_GATE_U, {M_PI, M_PI_2, M_PI_2}, 0},
    [QV_GATE_H] = {QV_GATE_U, {M_PI_2, 0, M_PI}, 0},
    [QV_GATE_Z] = {QV_GATE_P, {M_PI}, 0},
    [QV_GATE_S] = {QV_GATE_P, {M_PI_2}, 0},
    [QV_GATE_SDG] = {QV_GATE_P, {-M_PI_2}, 0},
    [QV_GATE_T] = {QV_GATE_P, {M_PI_4}, 0},
    [QV_GATE_TDG] = {QV_GATE_P, {-M_PI_4}, 0},
    [QV_GATE_SX] = {QV_GATE_RX, {M_PI_2}, M_PI_4},
    [QV_GATE_SXDG] = {QV_GATE_RX, {-M_PI_2}, -M_PI_4},
};

qv_span qv_recording_add_operand(qv_recording *recording, qv_span operands, qv_formula formula) {
  QV_PUSH(recording->operands, formula);
  return (qv_span){(uint32_t)recording->operands.count - operands.count - 1, operands.count + 1};
}

static void add_with_angles(qv_recording *recording, qv_step step, qv_gate_kind kind,
                            const double angles[MAX_ANGLES], qv_formula truth) {
  step.gate = kind;
  for (uint32_t i = 0; i < MAX_ANGLES && i < qv_gate_describe(kind)->operand_count; i++)
    step.operands = qv_recording_add_operand(
        recording, step.operands, qv_formula_constant(&recording->trace->formulas, angles[i]));
  qv_recording_add_gate(recording, step, truth);
}

void qv_recording_add_flip(qv_recording *recording, uint32_t qubit, qv_formula truth,
                           bool backwards, MlirOperation source) {
  qv_step step = {
      .op_class = QV_OP_GATE, .qubits = {(uint32_t)recording->qubits.count, 1}, .source = source};
  QV_PUSH(recording->qubits, qubit);
  add_with_angles(recording, step, QV_GATE_RX, (double[MAX_ANGLES]){backwards ? -M_PI : M_PI},
                  truth);
}

/* A swap is three CX gates, and without the middle one the others cancel. */
static void add_swap(qv_recording *recording, qv_step swap, qv_formula truth) {
  qv_step outer = swap, middle = swap;
  outer.gate = middle.gate = QV_GATE_X;
  outer.qubits = (qv_span){swap.qubits.first, 1};
  middle.qubits = (qv_span){swap.qubits.first + 1, 1};
  outer.controls = (qv_span){(uint32_t)recording->controls.count, 1};
  QV_PUSH(recording->controls, (qv_control){recording->qubits.items[middle.qubits.first], false});
  middle.controls = (qv_span){(uint32_t)recording->controls.count, swap.controls.count + 1};
  QV_PUSH(recording->controls, (qv_control){recording->qubits.items[outer.qubits.first], false});
  for (uint32_t i = 0; i < swap.controls.count; i++)
    QV_PUSH(recording->controls, recording->controls.items[swap.controls.first + i]);
  QV_PUSH(recording->steps, outer);
  qv_recording_add_gate(recording, middle, truth);
  QV_PUSH(recording->steps, outer);
}

void qv_recording_add_gate(qv_recording *recording, qv_step gate, qv_formula truth) {
  qv_formulas *formulas = &recording->trace->formulas;
  if (qv_formula_is(formulas, truth, 0)) return;
  if (qv_formula_is(formulas, truth, 1) || gate.operands.count) {
    qv_formula *operands = recording->operands.items;
    for (uint32_t i = gate.operands.first; i < gate.operands.first + gate.operands.count; i++)
      operands[i] = qv_formula_binary(formulas, QV_OPERATOR_KEEP, operands[i], truth);
    /* A matrix is now 0 where it does not act, and takes the identity's diagonal there. */
    bool needs_ones = gate.gate == QV_GATE_MATRIX && !qv_formula_is(formulas, truth, 1);
    uint32_t side = needs_ones ? 1U << gate.qubits.count : 0;
    for (uint32_t row = 0; row < side; row++) {
      qv_formula *entry = &operands[gate.operands.first + (2 * row * (side + 1))];
      *entry =
          qv_formula_binary(formulas, QV_OPERATOR_ADD, *entry, qv_formula_not(formulas, truth));
    }
    QV_PUSH(recording->steps, gate);
  } else if (gate.gate == QV_GATE_SWAP) {
    add_swap(recording, gate, truth);
  } else {
    add_with_angles(recording, gate, with_angles[gate.gate].gate, with_angles[gate.gate].angles,
                    truth);
    gate.qubits.count = 0;
    if (with_angles[gate.gate].phase != 0)
      add_with_angles(recording, gate, QV_GATE_GPHASE,
                      (double[MAX_ANGLES]){with_angles[gate.gate].phase}, truth);
  }
}

static void exchange(qv_formula *a, qv_formula *b) {
  qv_formula first = *a;
  *a = *b;
  *b = first;
}

static void invert_gate(qv_recording *recording, qv_step *gate) {
  qv_formulas *formulas = &recording->trace->formulas;
  gate->gate = qv_gate_describe(gate->gate)->inverse;
  recording->trace->steps_left -= 1 + (gate->operands.count / 8);
  if (!gate->operands.count) return;
  formulas->location = mlirOperationGetLocation(gate->source);
  qv_formula *operands = recording->operands.items + gate->operands.first;
  bool is_matrix = gate->gate == QV_GATE_MATRIX;
  for (uint32_t i = 0; i < gate->operands.count; i++)
    if (!is_matrix || i % 2) operands[i] = qv_formula_unary(formulas, QV_OPERATOR_NEG, operands[i]);
  if (gate->gate == QV_GATE_U) exchange(&operands[1], &operands[2]);
  size_t side = is_matrix ? (size_t)1 << gate->qubits.count : 0;
  for (size_t row = 0; row < side; row++)
    for (size_t column = 0; column < row; column++)
      for (size_t part = 0; part < 2; part++)
        exchange(&operands[(2 * ((row * side) + column)) + part],
                 &operands[(2 * ((column * side) + row)) + part]);
}

void qv_recording_invert(qv_recording *recording, size_t first) {
  qv_step *steps = recording->steps.items;
  for (size_t i = first; i < recording->steps.count; i++) invert_gate(recording, &steps[i]);
  for (size_t low = first, high = recording->steps.count; low + 1 < high; low++, high--) {
    qv_step step = steps[low];
    steps[low] = steps[high - 1];
    steps[high - 1] = step;
  }
}
