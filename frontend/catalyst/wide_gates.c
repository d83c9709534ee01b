/* The gates and the prepared states that are on any number of wires. */
#include "recorder.h"

#include <math.h>

static const MlirValue no_parameter = {0};

bool qv_record_global_phase(qv_recorder *self, qv_application *gate) {
  if (gate->wires.count) return qv_fail(self->op, "'quantum.gphase' takes only control qubits");
  qv_record_gate(self, QV_GATE_GPHASE, NULL, 0, &gate->controls,
                 qv_record_scaled(self, gate->parameters.items[0], -1));
  return true;
}

/* Turns each wire's Pauli into Z, or back. */
static void change_basis(qv_recorder *self, qv_value_list wires, const char *word, bool back) {
  qv_gate_kind for_y = back ? QV_GATE_SXDG : QV_GATE_SX;
  for (size_t i = 0; i < wires.count; i++)
    if (word[i] != 'Z')
      qv_record_gate(self, word[i] == 'X' ? QV_GATE_H : for_y, &wires.items[i], 1, NULL,
                     no_parameter);
}

/* Adds the parity of the other wires to the first. It is its own inverse. */
static void gather_parity(qv_recorder *self, qv_value_list wires) {
  MlirValue one = qv_record_bit(self, true);
  for (size_t i = 1; i < wires.count; i++) {
    qv_controls control = {{&wires.items[i], 1, 1}, {&one, 1, 1}};
    qv_record_gate(self, QV_GATE_X, wires.items, 1, &control, no_parameter);
  }
}

/* exp(-i a P / 2), for a word with a letter of "XYZ" on each wire. */
static void record_rotation(qv_recorder *self, qv_application *gate, const char *word) {
  static const qv_gate_kind kinds[2][3] = {{QV_GATE_RX, QV_GATE_RY, QV_GATE_RZ},
                                           {QV_GATE_RXX, QV_GATE_RYY, QV_GATE_RZZ}};
  qv_value_list wires = gate->wires;
  MlirValue angle = gate->parameters.items[0];
  if (!wires.count) {
    qv_record_gate(self, QV_GATE_GPHASE, NULL, 0, &gate->controls,
                   qv_record_scaled(self, angle, -0.5));
  } else if (wires.count <= 2 && word[0] == word[wires.count - 1]) {
    qv_record_gate(self, kinds[wires.count - 1][word[0] - 'X'], wires.items, wires.count,
                   &gate->controls, angle);
  } else {
    change_basis(self, wires, word, false);
    gather_parity(self, wires);
    qv_record_gate(self, QV_GATE_RZ, wires.items, 1, &gate->controls, angle);
    gather_parity(self, wires);
    change_basis(self, wires, word, true);
  }
}

bool qv_record_multi_rz(qv_recorder *self, qv_application *gate) {
  char *word = qv_allocate(gate->wires.count, 1);
  memset(word, 'Z', gate->wires.count);
  record_rotation(self, gate, word);
  free(word);
  return true;
}

bool qv_record_pauli_rotation(qv_recorder *self, qv_application *gate) {
  MlirAttribute letters = qv_attribute(self->op, "pauli_product");
  size_t count = gate->wires.count;
  bool ok = letters.ptr && mlirAttributeIsAArray(letters) &&
            (size_t)mlirArrayAttrGetNumElements(letters) == count;
  char *word = qv_allocate(count, 1);
  gate->wires.count = 0;
  for (size_t i = 0; ok && i < count; i++) {
    MlirAttribute element = mlirArrayAttrGetElement(letters, (intptr_t)i);
    const char *letter = mlirAttributeIsAString(element) ? qv_string_of(element) : "";
    ok = strlen(letter) == 1 && strchr("IXYZ", *letter);
    if (!ok || *letter == 'I') continue;
    word[gate->wires.count] = *letter;
    gate->wires.items[gate->wires.count++] = gate->wires.items[i];
  }
  if (ok) record_rotation(self, gate, word);
  free(word);
  return ok || qv_fail(self->op, "the 'pauli_product' of 'quantum.paulirot' must have one of "
                                 "\"I\", \"X\", \"Y\" and \"Z\" for each wire");
}

/* e^{ia} on the first `dimension` basis states, and e^{-ia} on the rest. A state is among the first
 * if it has a 0 where the dimension has a 1, and agrees with it on the wires before. */
bool qv_record_projector_phase(qv_recorder *self, qv_application *gate) {
  size_t count = gate->wires.count;
  double size = 0;
  if (count > QV_MAX_DENSE_WIRES || !qv_match_f64(gate->parameters.items[1], &size) ||
      size != floor(size) || size < 0 || size > ldexp(1, (int)count))
    return qv_fail(self->op, "the dimension of 'quantum.pcphase' must be a constant count of its "
                             "wires' basis states");
  uint64_t dimension = (uint64_t)size;
  MlirValue angle = gate->parameters.items[0];
  qv_record_gate(self, QV_GATE_GPHASE, NULL, 0, &gate->controls,
                 qv_record_scaled(self, angle, dimension >> count ? 1 : -1));
  MlirValue twice = qv_record_scaled(self, angle, 2);
  for (size_t i = 0; i < count; i++) {
    qv_push_control(self, &gate->controls, gate->wires.items[i], false);
    if (!((dimension >> (count - 1 - i)) & 1)) continue;
    qv_record_gate(self, QV_GATE_GPHASE, NULL, 0, &gate->controls, twice);
    gate->controls.values.items[gate->controls.values.count - 1] = qv_record_bit(self, true);
  }
  return true;
}

bool qv_record_fourier(qv_recorder *self, qv_application *gate) {
  const MlirValue *wires = gate->wires.items;
  size_t count = gate->wires.count;
  qv_controls *controls = &gate->controls;
  /* Its steps grow with the square of the wires. */
  if (count > QV_MAX_DENSE_WIRES)
    return qv_fail(self->op, "the gate 'QFT' is on %zu wires, and must be on at most %d", count,
                   QV_MAX_DENSE_WIRES);
  for (size_t i = 0; i < count; i++) {
    qv_record_gate(self, QV_GATE_H, &wires[i], 1, controls, no_parameter);
    for (size_t j = i + 1; j < count; j++) {
      qv_push_control(self, controls, wires[j], true);
      qv_record_gate(self, QV_GATE_P, &wires[i], 1, controls,
                     qv_record_real(self, ldexp(M_PI, -(int)(j - i))));
      controls->values.count = --controls->qubits.count;
    }
  }
  for (size_t i = 0; i < count / 2; i++)
    qv_record_gate(self, QV_GATE_SWAP, (MlirValue[]){wires[i], wires[count - 1 - i]}, 2, controls,
                   no_parameter);
  return true;
}

static void record_hadamards(qv_recorder *self, qv_value_list wires) {
  for (size_t i = 0; i < wires.count; i++)
    qv_record_gate(self, QV_GATE_H, &wires.items[i], 1, NULL, no_parameter);
}

/* 2|s><s| - 1, which in the basis of X negates every state but the first. */
bool qv_record_diffusion(qv_recorder *self, qv_application *gate) {
  MlirValue half_turn = qv_record_real(self, M_PI);
  qv_record_gate(self, QV_GATE_GPHASE, NULL, 0, &gate->controls, half_turn);
  record_hadamards(self, gate->wires);
  for (size_t i = 0; i < gate->wires.count; i++)
    qv_push_control(self, &gate->controls, gate->wires.items[i], false);
  qv_record_gate(self, QV_GATE_GPHASE, NULL, 0, &gate->controls, half_turn);
  record_hadamards(self, gate->wires);
  return true;
}

bool qv_record_unitary(qv_recorder *self, qv_application *gate) {
  qv_value_list targets = {0};
  qv_push_reversed(&targets, self->op, 1, gate->wires.count);
  qv_record_gate(self, QV_GATE_MATRIX, targets.items, targets.count, &gate->controls,
                 gate->parameters.items[0]);
  free(targets.items);
  return true;
}

bool qv_record_basis_state(qv_recorder *self, qv_application *gate) {
  qv_builder outer = self->builder;
  for (size_t i = 0; i < gate->wires.count; i++) {
    qv_index at = {.constant = (int64_t)i};
    qv_open_if(&self->builder, qv_emit_extract(outer, gate->parameters.items[0], &at), 0, NULL);
    qv_record_gate(self, QV_GATE_X, &gate->wires.items[i], 1, NULL, no_parameter);
    qv_close(&self->builder, outer, 0, NULL);
  }
  return true;
}

/* Whether an op of the tape is a plain gate, and known to be on none of the `prepared` qubits. */
static bool is_elsewhere(MlirOperation op, const qv_map *prepared) {
  bool ok = qv_op_is(mlirOperationGetParentOperation(op), "func.func") &&
            !qv_op_is(op, "qv.tape_prepare");
  for (size_t i = 0; ok && i < qv_operand_count(op); i++) {
    int64_t qubit = 0;
    ok = qv_sort_of(qv_operand(op, i)) != QV_SORT_INTEGER ||
         (qv_match_integer(qv_operand(op, i), &qubit) &&
          qv_map_get(prepared, qv_key_number((uint64_t)qubit)) == QV_NONE);
  }
  return ok;
}

/* Catalyst orders ops only by the qubits that they share, so gates on other wires may come first.
 * A tape starts with its state, and they move after it. */
bool qv_record_state(qv_recorder *self, qv_application *gate) {
  size_t earlier_count = self->recorded.count; /* the first is qv.tape_begin */
  qv_map prepared = {0};
  bool ok = true;
  for (size_t i = 0; ok && earlier_count > 1 && i < gate->wires.count; i++) {
    int64_t qubit = 0;
    ok = qv_match_integer(gate->wires.items[i], &qubit);
    qv_map_set(&prepared, qv_key_number((uint64_t)qubit), 0);
  }
  for (size_t i = 1; ok && i < earlier_count; i++)
    ok = is_elsewhere(self->recorded.items[i], &prepared);
  qv_map_clear(&prepared);
  if (!ok)
    return qv_fail(self->op, "'quantum.set_state' is supported only as a circuit's first gate");

  qv_value_list operands = {0};
  qv_push_reversed(&operands, self->op, 1, gate->wires.count);
  QV_PUSH(operands, gate->parameters.items[0]);
  qv_record_op(self, "qv.tape_prepare", operands, 0, NULL);
  for (size_t i = 1; i < earlier_count; i++)
    mlirOperationMoveBefore(self->recorded.items[i], self->op);
  free(operands.items);
  return true;
}
