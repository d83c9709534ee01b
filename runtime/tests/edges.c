#include "edges.h"

#include "helpers.h"
#include "reference.h"

#include <math.h>

static double nudged(uint64_t *seed, double angle) {
  if (test_random(seed, 2)) return angle;
  double size = pow(10, test_uniform(seed, -16, -2));
  return test_random(seed, 2) ? angle + size : angle - size;
}

double test_edge_angle(uint64_t *seed) {
  uint64_t kind = test_random(seed, 16);
  if (kind < 2) return test_uniform(seed, -7, 7);
  if (kind == 2) return pow(10, test_uniform(seed, 1, 20));
  return nudged(seed, M_PI_2 * ((double)test_random(seed, 9) - 4));
}

static void add_single(test_circuit *c, uint64_t *seed, uint32_t qubit) {
  for (uint64_t left = test_random(seed, 4); left > 0; left--) {
    qv_gate_kind kind = QV_GATE_RX + (qv_gate_kind)test_random(seed, 3);
    test_add_simple(c, kind, qubit, -1, (test_angle){.offset = test_edge_angle(seed)});
  }
}

static void add_pair(test_circuit *c, uint64_t *seed, const uint32_t *pair) {
  for (int i = 0; i < 2; i++) add_single(c, seed, pair[i]);
  double angle = 0;
  for (qv_gate_kind kind = QV_GATE_RXX; kind <= QV_GATE_RZZ; kind++) {
    angle = test_random(seed, 3) ? test_edge_angle(seed) : nudged(seed, angle);
    test_add(c, (test_gate){.kind = kind,
                            .target_count = 2,
                            .targets = {pair[0], pair[1]},
                            .angles = {{.offset = angle}}});
  }
  for (int i = 0; i < 2; i++) add_single(c, seed, pair[i]);
}

static void add_pair_as_matrix(test_circuit *c, uint64_t *seed, const uint32_t *pair) {
  test_circuit own = {.qubit_count = 2};
  add_pair(&own, seed, (const uint32_t[]){0, 1});
  const double row[TEST_PARAMETERS] = {0};
  double complex *matrix = test_allocate(16, sizeof *matrix);
  for (size_t column = 0; column < 4; column++) {
    double complex state[4] = {0};
    state[column] = 1;
    for (size_t i = 0; i < own.gate_count; i++) reference_apply(own.gates[i], row, state, 4);
    for (size_t i = 0; i < 4; i++) matrix[4 * i + column] = state[i];
  }
  test_add(c, (test_gate){.kind = QV_GATE_MATRIX,
                          .target_count = 2,
                          .targets = {pair[0], pair[1]},
                          .matrix = matrix});
  test_circuit_destroy(&own);
}

/* With CX among them they may become forks, and with a control carry one another. */
static void add_rotations(test_circuit *c, uint64_t *seed, const uint32_t *pair) {
  bool varies = test_random(seed, 3), is_controlled = test_random(seed, 2);
  for (uint64_t left = 2 + test_random(seed, 4); left > 0; left--) {
    test_angle angle = {0, 1, (uint32_t)test_random(seed, TEST_PARAMETERS)};
    if (!varies || test_random(seed, 4) == 0) angle = (test_angle){.offset = test_edge_angle(seed)};
    qv_gate_kind kind = test_random(seed, 2) ? QV_GATE_RY : QV_GATE_RX + 2 * (left % 2);
    test_add_simple(c, kind, pair[0], is_controlled && left % 2 ? (int)pair[1] : -1, angle);
    if (test_random(seed, varies ? 6 : 2) == 0)
      test_add_simple(c, QV_GATE_X, pair[0], left % 3 ? (int)pair[1] : -1, (test_angle){0});
  }
}

test_circuit test_edge_circuit(uint64_t *seed, uint32_t qubits, size_t pairs) {
  test_circuit c = test_layered_circuit(qubits, 1);
  /* A sum would lose the digits of a huge parameter. */
  for (size_t i = 0; i < c.gate_count; i++)
    c.gates[i].angles[0].factor = c.gates[i].kind == QV_GATE_RY && i == 0;
  uint32_t order[TEST_MAX_QUBITS];
  for (uint32_t i = 0; i < qubits; i++) order[i] = i;
  for (size_t i = 0; i < pairs; i++) {
    test_shuffle(seed, order, qubits);
    (test_random(seed, 2) ? add_pair : add_pair_as_matrix)(&c, seed, order);
    if (test_random(seed, 2)) add_rotations(&c, seed, order + test_random(seed, qubits - 1));
  }
  return c;
}
