/* Powers in closed form, whose angles and exponent may depend on inputs. */
#include "circuit/power.h"

#include "circuit/real.h"

#include <complex.h>
#include <math.h>

/* The whole turns to take from `phase` to land in (-pi + slack, pi + slack]. */
static qv_qasm_real excess_turns(qv_qasm_circuit *c, qv_qasm_real phase, double slack) {
  return qv_qasm_map(c, QV_OPERATOR_CEIL,
                     qv_qasm_scale(c, qv_qasm_offset(c, phase, -M_PI - slack), 1 / (2 * M_PI)));
}

static qv_qasm_real principal(const qv_qasm_power *power, qv_qasm_real phase) {
  qv_qasm_circuit *c = power->circuit;
  if (power->is_whole) return phase;
  return qv_qasm_sub(c, phase,
                     qv_qasm_scale(c, excess_turns(c, phase, QV_QASM_BRANCH_TOLERANCE), 2 * M_PI));
}

/* The gates without angles that keep one state of an axis and give the other a phase. */
static const struct {
  qv_gate_kind kind, rotation;
  double phase;
} axis_gates[] = {
    {QV_GATE_X, QV_GATE_RX, M_PI},       {QV_GATE_SX, QV_GATE_RX, M_PI_2},
    {QV_GATE_SXDG, QV_GATE_RX, -M_PI_2}, {QV_GATE_Y, QV_GATE_RY, M_PI},
    {QV_GATE_Z, QV_GATE_P, M_PI},        {QV_GATE_S, QV_GATE_P, M_PI_2},
    {QV_GATE_SDG, QV_GATE_P, -M_PI_2},   {QV_GATE_T, QV_GATE_P, M_PI_4},
    {QV_GATE_TDG, QV_GATE_P, -M_PI_4},
};
enum { AXIS_GATE_COUNT = sizeof axis_gates / sizeof *axis_gates };

static void add_axis_phase(qv_qasm_circuit *c, qv_gate_kind rotation, const uint32_t *targets,
                           qv_qasm_real phase) {
  for (size_t i = 0; i < AXIS_GATE_COUNT; i++) {
    if (axis_gates[i].rotation != rotation || !qv_qasm_is_constant(phase, axis_gates[i].phase))
      continue;
    qv_qasm_circuit_add(c, axis_gates[i].kind, targets, NULL);
    return;
  }
  if (rotation != QV_GATE_P) qv_qasm_circuit_add_phase(c, qv_qasm_scale(c, phase, 0.5));
  qv_qasm_circuit_add(c, rotation, targets, &phase);
}

/* exp(-i angle G / 2) has the phases -angle / 2 and angle / 2. Their principal values are opposite
 * too, except at -1, where both are pi and the power is a mere phase. */
static void add_rotation_power(const qv_qasm_power *power, qv_gate_kind kind,
                               const uint32_t *targets, qv_qasm_real angle) {
  qv_qasm_circuit *c = power->circuit;
  if (!power->is_whole) {
    qv_qasm_real half = qv_qasm_scale(c, angle, 0.5);
    qv_qasm_real at_cut = qv_qasm_sub(c, excess_turns(c, half, -QV_QASM_BRANCH_TOLERANCE),
                                      excess_turns(c, half, QV_QASM_BRANCH_TOLERANCE));
    if (!qv_qasm_is_constant(at_cut, 0))
      qv_qasm_circuit_add_phase(c, qv_qasm_mul(c, qv_qasm_scale(c, at_cut, M_PI), power->exponent));
    angle = qv_qasm_mul(c, qv_qasm_scale(c, principal(power, half), 2), qv_qasm_not(c, at_cut));
  }
  angle = qv_qasm_mul(c, angle, power->exponent);
  qv_qasm_circuit_add(c, kind, targets, &angle);
}

bool qv_qasm_raise_rotation(const qv_qasm_power *power) {
  qv_qasm_circuit *c = power->circuit;
  if (c->gates.count - power->first != 1) return false;
  qv_qasm_primitive gate = c->gates.items[power->first];
  size_t axis = 0;
  while (axis < AXIS_GATE_COUNT && axis_gates[axis].kind != gate.kind) axis++;
  if (axis == AXIS_GATE_COUNT && !(qv_gate_describe(gate.kind)->traits & QV_GATE_IS_ADDITIVE))
    return false;

  uint32_t targets[2] = {0};
  for (size_t i = 0; i < gate.target_count; i++)
    targets[i] = c->wires.items[gate.first_wire + gate.control_count + i].qubit;
  size_t outer_controls = qv_qasm_remove_tail(power, gate.control_count);
  if (axis < AXIS_GATE_COUNT) {
    add_axis_phase(c, axis_gates[axis].rotation, targets,
                   qv_qasm_scale(c, power->exponent, axis_gates[axis].phase));
  } else if (gate.kind == QV_GATE_P || gate.kind == QV_GATE_GPHASE) {
    qv_qasm_real phase =
        qv_qasm_mul(c, principal(power, c->operands.items[gate.first_operand]), power->exponent);
    qv_qasm_circuit_add(c, gate.kind, targets, &phase);
  } else {
    add_rotation_power(power, gate.kind, targets, c->operands.items[gate.first_operand]);
  }
  c->controls.count = outer_controls;
  return true;
}

/* A gate on one qubit as e^{i phase} (w - i (x X + y Y + z Z)), with a unit quaternion. */
typedef struct spin {
  qv_qasm_real phase;
  qv_qasm_real part[4]; /* w, x, y, z */
} spin;

/* Makes `total` the product `next` * `total`. */
static void compose(qv_qasm_circuit *c, spin *total, spin next) {
  /* The product of units i and j is unit i ^ j, with this sign. */
  static const double signs[4][4] = {{1, 1, 1, 1}, {1, -1, 1, -1}, {1, -1, -1, 1}, {1, 1, -1, -1}};
  spin product = {.phase = qv_qasm_add(c, total->phase, next.phase)};
  for (size_t i = 0; i < 4; i++) {
    for (size_t j = 0; j < 4; j++) {
      if (qv_qasm_is_constant(next.part[i], 0) || qv_qasm_is_constant(total->part[j], 0)) continue;
      qv_qasm_real term = qv_qasm_mul(c, next.part[i], total->part[j]);
      product.part[i ^ j] = qv_qasm_compute(c, signs[i][j] > 0 ? QV_OPERATOR_ADD : QV_OPERATOR_SUB,
                                            product.part[i ^ j], term);
    }
  }
  qv_qasm_spend(c->unit, 32);
  *total = product;
}

/* The rotation about axis 1, 2 or 3. With `as_phase` it leaves the axis's first state alone. */
static spin turn(qv_qasm_circuit *c, size_t axis, qv_qasm_real angle, bool as_phase) {
  qv_qasm_real half = qv_qasm_scale(c, angle, 0.5);
  spin result = {.phase = as_phase ? half : qv_qasm_constant(0),
                 .part = {qv_qasm_map(c, QV_OPERATOR_COS, half)}};
  result.part[axis] = qv_qasm_map(c, QV_OPERATOR_SIN, half);
  return result;
}

static spin spin_of_matrix(const double complex *matrix) {
  double phase = carg(matrix[0] * matrix[3] - matrix[1] * matrix[2]) / 2;
  double complex a = matrix[0] * cexp(-I * phase), b = matrix[2] * cexp(-I * phase);
  return (spin){qv_qasm_constant(phase),
                {qv_qasm_constant(creal(a)), qv_qasm_constant(-cimag(b)),
                 qv_qasm_constant(creal(b)), qv_qasm_constant(-cimag(a))}};
}

static void compose_gate(qv_qasm_circuit *c, spin *total, const qv_qasm_primitive *gate,
                         uint32_t shared_controls) {
  const qv_qasm_real *angles = &c->operands.items[gate->first_operand];
  switch (gate->kind) {
  case QV_GATE_GPHASE:
    if (gate->control_count == shared_controls) {
      total->phase = qv_qasm_add(c, total->phase, angles[0]);
    } else {
      /* Its last control is the qubit itself. */
      spin phase = turn(c, 3, angles[0], true);
      if (c->wires.items[gate->first_wire + shared_controls].negated)
        phase.part[3] = qv_qasm_neg(c, phase.part[3]);
      compose(c, total, phase);
    }
    break;
  case QV_GATE_RX:
    compose(c, total, turn(c, 1, angles[0], false));
    break;
  case QV_GATE_RY:
    compose(c, total, turn(c, 2, angles[0], false));
    break;
  case QV_GATE_RZ:
  case QV_GATE_P:
    compose(c, total, turn(c, 3, angles[0], gate->kind == QV_GATE_P));
    break;
  case QV_GATE_U:
    compose(c, total, turn(c, 3, angles[2], true));
    compose(c, total, turn(c, 2, angles[0], false));
    compose(c, total, turn(c, 3, angles[1], true));
    break;
  default:
    compose(c, total, spin_of_matrix(qv_qasm_primitive_matrix(c, gate)));
  }
}

static qv_qasm_real length_of(qv_qasm_circuit *c, qv_qasm_real a, qv_qasm_real b) {
  return qv_qasm_map(c, QV_OPERATOR_SQRT,
                     qv_qasm_add(c, qv_qasm_mul(c, a, a), qv_qasm_mul(c, b, b)));
}

bool qv_qasm_raise_one_qubit_gate(const qv_qasm_power *power) {
  qv_qasm_circuit *c = power->circuit;
  qv_qasm_support support;
  if (!qv_qasm_find_support(power, &support) || support.qubit_count > 1) return false;
  spin total = {.part = {qv_qasm_constant(1)}};
  for (size_t i = power->first; i < c->gates.count; i++)
    compose_gate(c, &total, &c->gates.items[i], support.shared_controls);

  /* The gate turns about some axis. Turn that to Z, give each state its phase, and turn back. */
  qv_qasm_real across = length_of(c, total.part[1], total.part[2]);
  qv_qasm_real half =
      qv_qasm_compute(c, QV_OPERATOR_ATAN2, length_of(c, across, total.part[3]), total.part[0]);
  qv_qasm_real polar = qv_qasm_compute(c, QV_OPERATOR_ATAN2, across, total.part[3]);
  qv_qasm_real azimuth = qv_qasm_compute(c, QV_OPERATOR_ATAN2, total.part[2], total.part[1]);
  qv_qasm_real low =
      qv_qasm_mul(c, principal(power, qv_qasm_sub(c, total.phase, half)), power->exponent);
  qv_qasm_real high =
      qv_qasm_mul(c, principal(power, qv_qasm_add(c, total.phase, half)), power->exponent);
  size_t outer_controls = qv_qasm_remove_tail(power, support.shared_controls);
  qv_qasm_circuit_add_phase(c, low);
  if (support.qubit_count == 1) {
    qv_qasm_circuit_add(
        c, QV_GATE_U, support.qubits,
        (qv_qasm_real[]){qv_qasm_neg(c, polar), qv_qasm_constant(0), qv_qasm_neg(c, azimuth)});
    qv_qasm_circuit_add(c, QV_GATE_U, support.qubits,
                        (qv_qasm_real[]){polar, azimuth, qv_qasm_sub(c, high, low)});
  }
  c->controls.count = outer_controls;
  return true;
}
