/* PennyLane's gates of fixed size as sequences of ours, with their global phase. */
#include "recorder.h"

#include <math.h>

enum { MAX_STEPS = 9 };

typedef struct step {
  qv_gate_kind kind;
  /* Digits, which count the gate's wires. The step acts where `ones` are 1 and `zeros` are 0. */
  const char *targets, *ones, *zeros;
  /* The angle is `factor` times the parameter with this number, counted from 1, or else `factor`.
   */
  double factor;
  size_t parameter;
  /* A change of basis that another step undoes. Controls on the whole gate may pass it by. */
  bool is_frame;
} step;

typedef struct decomposition {
  const char *name;
  size_t wire_count, parameter_count;
  step steps[MAX_STEPS]; /* in the order in which they act, up to one with null targets */
} decomposition;

#define FIXED(kind, targets, ones) {QV_GATE_##kind, targets, ones, "", 0, 0, false}
#define TURN(kind, targets, ones, zeros, factor, parameter)                                        \
  {QV_GATE_##kind, targets, ones, zeros, factor, parameter, false}
#define PLAIN(kind, targets, ones) TURN(kind, targets, ones, "", 1, 1)
#define FRAME(control, target) {QV_GATE_X, target, control, "", 0, 0, true}

/* Between two of these, |01> and |10> differ only in wire 0, and have 1 on wire 1. */
#define PAIR FRAME("0", "1")
/* Between two of these, |0011> and |1100> differ only in wire 0, and have 011 on the others. */
#define QUAD FRAME("0", "1"), FRAME("0", "2"), FRAME("0", "3")

static const decomposition decompositions[] = {
    {"RX", 1, 1, {PLAIN(RX, "0", "")}},
    {"RY", 1, 1, {PLAIN(RY, "0", "")}},
    {"RZ", 1, 1, {PLAIN(RZ, "0", "")}},
    {"CNOT", 2, 0, {FIXED(X, "1", "0")}},
    {"Hadamard", 1, 0, {FIXED(H, "0", "")}},
    {"PauliX", 1, 0, {FIXED(X, "0", "")}},
    {"PauliY", 1, 0, {FIXED(Y, "0", "")}},
    {"PauliZ", 1, 0, {FIXED(Z, "0", "")}},
    {"S", 1, 0, {FIXED(S, "0", "")}},
    {"T", 1, 0, {FIXED(T, "0", "")}},
    {"SX", 1, 0, {FIXED(SX, "0", "")}},
    {"PhaseShift", 1, 1, {PLAIN(P, "0", "")}},
    {"U1", 1, 1, {PLAIN(P, "0", "")}},
    {"U2",
     1,
     2,
     {TURN(P, "0", "", "", 1, 2), TURN(RY, "0", "", "", M_PI_2, 0), TURN(P, "0", "", "", 1, 1)}},
    {"U3",
     1,
     3,
     {TURN(P, "0", "", "", 1, 3), TURN(RY, "0", "", "", 1, 1), TURN(P, "0", "", "", 1, 2)}},
    {"Rot",
     1,
     3,
     {TURN(RZ, "0", "", "", 1, 1), TURN(RY, "0", "", "", 1, 2), TURN(RZ, "0", "", "", 1, 3)}},
    {"CY", 2, 0, {FIXED(Y, "1", "0")}},
    {"CZ", 2, 0, {FIXED(Z, "1", "0")}},
    {"CH", 2, 0, {FIXED(H, "1", "0")}},
    {"CRX", 2, 1, {PLAIN(RX, "1", "0")}},
    {"CRY", 2, 1, {PLAIN(RY, "1", "0")}},
    {"CRZ", 2, 1, {PLAIN(RZ, "1", "0")}},
    {"CRot",
     2,
     3,
     {TURN(RZ, "1", "0", "", 1, 1), TURN(RY, "1", "0", "", 1, 2), TURN(RZ, "1", "0", "", 1, 3)}},
    {"ControlledPhaseShift", 2, 1, {PLAIN(P, "1", "0")}},
    {"CPhaseShift00", 2, 1, {TURN(GPHASE, "", "", "01", 1, 1)}},
    {"CPhaseShift01", 2, 1, {TURN(P, "1", "", "0", 1, 1)}},
    {"CPhaseShift10", 2, 1, {TURN(P, "0", "", "1", 1, 1)}},
    {"SWAP", 2, 0, {FIXED(SWAP, "01", "")}},
    {"CSWAP", 3, 0, {FIXED(SWAP, "12", "0")}},
    {"Toffoli", 3, 0, {FIXED(X, "2", "01")}},
    {"CCZ", 3, 0, {FIXED(Z, "2", "01")}},
    {"IsingXX", 2, 1, {PLAIN(RXX, "01", "")}},
    {"IsingYY", 2, 1, {PLAIN(RYY, "01", "")}},
    {"IsingZZ", 2, 1, {PLAIN(RZZ, "01", "")}},
    {"IsingXY", 2, 1, {PAIR, TURN(RX, "0", "1", "", -1, 1), PAIR}},
    {"ISWAP", 2, 0, {PAIR, FIXED(X, "0", "1"), FIXED(S, "1", ""), PAIR}},
    {"SISWAP", 2, 0, {PAIR, TURN(RX, "0", "1", "", -M_PI_2, 0), PAIR}},
    {"PSWAP", 2, 1, {PAIR, FIXED(X, "0", "1"), PLAIN(P, "1", ""), PAIR}},
    {"ECR", 2, 0, {TURN(RZX, "01", "", "", M_PI_2, 0), FIXED(X, "0", "")}},
    {"SingleExcitation", 2, 1, {PAIR, PLAIN(RY, "0", "1"), PAIR}},
    {"SingleExcitationPlus",
     2,
     1,
     {PAIR, PLAIN(RY, "0", "1"), TURN(GPHASE, "", "", "1", 0.5, 1), PAIR}},
    {"SingleExcitationMinus",
     2,
     1,
     {PAIR, PLAIN(RY, "0", "1"), TURN(GPHASE, "", "", "1", -0.5, 1), PAIR}},
    {"DoubleExcitation", 4, 1, {QUAD, TURN(RY, "0", "23", "1", 1, 1), QUAD}},
    {"DoubleExcitationPlus",
     4,
     1,
     {QUAD, TURN(RY, "0", "23", "1", 1, 1), TURN(GPHASE, "", "23", "1", -0.5, 1), QUAD,
      TURN(GPHASE, "", "", "", 0.5, 1)}},
    {"DoubleExcitationMinus",
     4,
     1,
     {QUAD, TURN(RY, "0", "23", "1", 1, 1), TURN(GPHASE, "", "23", "1", 0.5, 1), QUAD,
      TURN(GPHASE, "", "", "", -0.5, 1)}},
};

static void record_step(qv_recorder *self, qv_application *gate, const step *part) {
  const MlirValue *wires = gate->wires.items;
  qv_controls own = {0};
  qv_controls *controls = part->is_frame ? &own : &gate->controls;
  size_t outer_count = controls->qubits.count;
  for (const char *c = part->ones; *c; c++) qv_push_control(self, controls, wires[*c - '0'], true);
  for (const char *c = part->zeros; *c; c++)
    qv_push_control(self, controls, wires[*c - '0'], false);
  MlirValue targets[2] = {0};
  size_t target_count = strlen(part->targets);
  for (size_t i = 0; i < target_count; i++) targets[i] = wires[part->targets[i] - '0'];
  MlirValue angle = {0};
  if (part->parameter)
    angle = qv_record_scaled(self, gate->parameters.items[part->parameter - 1], part->factor);
  else if (qv_gate_describe(part->kind)->operand_count)
    angle = qv_record_real(self, part->factor);
  qv_record_gate(self, part->kind, targets, target_count, controls, angle);
  controls->qubits.count = controls->values.count = outer_count;
  free(own.qubits.items);
  free(own.values.items);
}

bool qv_record_named_gate(qv_recorder *self, qv_application *gate) {
  const char *name = qv_string_named(self->op, "gate_name");
  if (!name) return qv_fail(self->op, "'quantum.custom' needs the string 'gate_name'");
  if (!gate->parameters.count) { /* These are on any number of wires. */
    if (strcmp(name, "Identity") == 0) return true;
    if (strcmp(name, "QFT") == 0) return qv_record_fourier(self, gate);
    if (strcmp(name, "GroverOperator") == 0) return qv_record_diffusion(self, gate);
  }
  if (strcmp(name, "MultiControlledX") == 0)
    return qv_fail(self->op, "the gate 'MultiControlledX' is not supported, since program capture "
                             "drops its control values; write it with qml.ctrl and qml.X");
  const decomposition *found = decompositions;
  const decomposition *end = decompositions + QV_COUNT_OF(decompositions);
  while (found < end && strcmp(found->name, name) != 0) found++;
  if (found == end)
    return qv_fail(
        self->op, "the gate '%s' of 'quantum.custom' is not supported; have PennyLane decompose it",
        name);
  if (gate->wires.count != found->wire_count || gate->parameters.count != found->parameter_count)
    return qv_fail(self->op, "the gate '%s' takes %zu parameters and %zu wires, not %zu and %zu",
                   name, found->parameter_count, found->wire_count, gate->parameters.count,
                   gate->wires.count);
  for (size_t i = 0; i < MAX_STEPS && found->steps[i].targets; i++)
    record_step(self, gate, &found->steps[i]);
  return true;
}
