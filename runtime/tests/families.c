#include "families.h"

#include "base/array.h"

#include <math.h>

static void add(test_circuit *c, qv_gate_kind kind, uint32_t target) {
  test_add_simple(c, kind, target, -1, (test_angle){0});
}

static void add_fixed(test_circuit *c, qv_gate_kind kind, uint32_t target, double angle) {
  test_add_simple(c, kind, target, -1, (test_angle){.offset = angle});
}

static void add_cx(test_circuit *c, uint32_t control, uint32_t target) {
  test_add_simple(c, QV_GATE_X, target, (int)control, (test_angle){0});
}

/* Unlike any other of the circuit. */
static test_angle own_angle(const test_circuit *c) {
  return (test_angle){0.01 * (double)c->gate_count, 1, (uint32_t)c->gate_count % TEST_PARAMETERS};
}

static void number_qubits(uint32_t *qubits) {
  for (uint32_t i = 0; i < TEST_MAX_QUBITS; i++) qubits[i] = i;
}

test_circuit test_hea(uint32_t qubits) { return test_layered_circuit(qubits, 4); }

test_circuit test_qaoa(uint32_t qubits) {
  test_circuit c = {.qubit_count = qubits};
  for (uint32_t q = 0; q < qubits; q++) add(&c, QV_GATE_H, q);
  for (uint32_t layer = 1; layer <= 4; layer++) {
    for (uint32_t edge = 0; edge < qubits + qubits / 2; edge++) {
      uint32_t a = edge % qubits, b = edge < qubits ? (a + 1) % qubits : a + qubits / 2;
      add_cx(&c, a, b);
      test_add_simple(&c, QV_GATE_RZ, b, -1, (test_angle){layer, 2, 0});
      add_cx(&c, a, b);
    }
    for (uint32_t q = 0; q < qubits; q++)
      test_add_simple(&c, QV_GATE_RX, q, -1, (test_angle){layer, 2, 1});
  }
  return c;
}

test_circuit test_brick(uint32_t qubits) { return test_brickwork_circuit(qubits, 8); }

test_circuit test_qft(uint32_t qubits) {
  test_circuit c = test_layered_circuit(qubits, 1);
  for (uint32_t target = qubits; target-- > 0;) {
    add(&c, QV_GATE_H, target);
    for (uint32_t control = target; control-- > 0;)
      test_add_simple(&c, QV_GATE_P, target, (int)control,
                      (test_angle){.offset = ldexp(M_PI, (int)control - (int)target)});
  }
  return c;
}

/* On two qubits in a circuit of their own, which then take the places of `pair`. */
static void add_constant_on(test_circuit *c, uint64_t *seed, qv_gate_kind kind, size_t targets,
                            size_t controls, const uint32_t *pair) {
  uint32_t qubits = c->qubit_count;
  c->qubit_count = 2;
  test_gate *gate = test_add_random(c, seed, kind, targets, controls);
  c->qubit_count = qubits;
  for (size_t i = 0; gate && i < 3; i++) gate->angles[i].factor = 0;
  for (size_t i = 0; gate && i < gate->target_count; i++) gate->targets[i] = pair[gate->targets[i]];
  if (gate && controls) gate->controls[0].qubit = pair[gate->controls[0].qubit];
}

static void add_general_pair(test_circuit *c, uint64_t *seed, const uint32_t *pair) {
  for (uint32_t i = 0; i < 8; i++) {
    for (int j = 0; j < 3; j++)
      add_fixed(c, j == 1 ? QV_GATE_RY : QV_GATE_RZ, pair[i % 2], test_uniform(seed, -3, 3));
    if (i % 2 && i < 7) add_cx(c, pair[0], pair[1]);
  }
}

static test_circuit volume(uint32_t qubits, bool has_matrices) {
  uint64_t seed = qubits;
  uint32_t order[TEST_MAX_QUBITS];
  number_qubits(order);
  test_circuit c = {.qubit_count = qubits};
  test_add_layer(&c, &seed);
  for (uint32_t layer = 0; layer < qubits; layer++) {
    test_shuffle(&seed, order, qubits);
    for (uint32_t i = 0; i + 1 < qubits; i += 2) {
      if (has_matrices)
        add_constant_on(&c, &seed, QV_GATE_MATRIX, 2, 0, &order[i]);
      else
        add_general_pair(&c, &seed, &order[i]);
    }
  }
  return c;
}

test_circuit test_volume(uint32_t qubits) { return volume(qubits, false); }
test_circuit test_volume_of_matrices(uint32_t qubits) { return volume(qubits, true); }

/* A word has X where only `x` has a bit, Z where only `z` has, and Y where both have. */
static void change_basis(test_circuit *c, uint32_t x, uint32_t z, bool back, bool by_s) {
  for (uint32_t q = 0; x >> q; q++) {
    if (!(x >> q & 1)) continue;
    bool is_y = z >> q & 1;
    if (is_y && by_s && !back) add(c, QV_GATE_SDG, q);
    add_fixed(c, is_y && !by_s ? QV_GATE_RX : QV_GATE_H, q, back ? -M_PI_2 : M_PI_2);
    if (is_y && by_s && back) add(c, QV_GATE_S, q);
  }
}

static void add_ladder(test_circuit *c, uint32_t x, uint32_t z, test_angle angle, bool by_s) {
  uint32_t rungs[TEST_MAX_QUBITS] = {0}, count = 0;
  for (uint32_t q = 0; q < c->qubit_count; q++)
    if ((x | z) >> q & 1) rungs[count++] = q;
  if (count == 0) return;
  change_basis(c, x, z, false, by_s);
  for (uint32_t i = 1; i < count; i++) add_cx(c, rungs[i - 1], rungs[i]);
  test_add_simple(c, QV_GATE_RZ, rungs[count - 1], -1, angle);
  for (uint32_t i = count - 1; i > 0; i--) add_cx(c, rungs[i - 1], rungs[i]);
  change_basis(c, x, z, true, by_s);
}

static test_circuit heisenberg(uint32_t qubits, bool varies) {
  test_circuit c = test_layered_circuit(qubits, 1);
  for (uint32_t half_step = 0; half_step < 8; half_step++)
    for (uint32_t q = half_step % 2; q + 1 < qubits; q += 2)
      for (uint32_t word = 1; word <= 3; word++)
        add_ladder(&c, word & 1 ? 3U << q : 0, word & 2 ? 3U << q : 0,
                   varies ? (test_angle){0, 0.25, word & 1} : (test_angle){.offset = 0.1 * word},
                   false);
  return c;
}

test_circuit test_heisenberg(uint32_t qubits) { return heisenberg(qubits, false); }
test_circuit test_heisenberg_sweep(uint32_t qubits) { return heisenberg(qubits, true); }

static void add_fsim(test_circuit *c, uint64_t *seed, uint32_t a, uint32_t b) {
  uint32_t pair = 1U << a | 1U << b;
  test_angle swap = {.offset = M_PI_2 + test_uniform(seed, -0.1, 0.1)};
  add_ladder(c, pair, 0, swap, false);
  add_ladder(c, pair, pair, swap, false);
  test_add_simple(c, QV_GATE_P, b, (int)a, (test_angle){.offset = -M_PI / 6});
}

test_circuit test_rcs(uint32_t qubits) {
  static const uint32_t patterns[] = {0, 1, 2, 3, 2, 3, 0, 1};
  uint64_t seed = qubits, axes[TEST_MAX_QUBITS] = {0};
  uint32_t width = (uint32_t)sqrt(qubits);
  test_circuit c = {.qubit_count = qubits};
  for (uint32_t q = 0; q < qubits; q++) test_add_simple(&c, QV_GATE_RY, q, -1, own_angle(&c));
  for (uint32_t cycle = 0; cycle < 14; cycle++) {
    for (uint32_t q = 0; q < qubits; q++) {
      axes[q] = (axes[q] + 1 + test_random(&seed, 2)) % 3;
      add_fixed(&c, QV_GATE_RZ, q, -M_PI_4 * (double)axes[q]);
      add_fixed(&c, QV_GATE_RX, q, M_PI_2);
      add_fixed(&c, QV_GATE_RZ, q, M_PI_4 * (double)axes[q]);
    }
    uint32_t pattern = patterns[cycle % QV_LENGTH(patterns)], step = pattern / 2 ? width : 1;
    for (uint32_t a = 0; a + step < qubits; a++)
      if ((step > 1 || (a + 1) % width) && (a / width + a % width) % 2 == pattern % 2)
        add_fsim(&c, &seed, a, a + step);
  }
  return c;
}

test_circuit test_entangler(uint32_t qubits) {
  static const qv_gate_kind kinds[] = {QV_GATE_RX, QV_GATE_RY, QV_GATE_RZ};
  test_circuit c = {.qubit_count = qubits};
  for (uint32_t layer = 0; layer < 4; layer++) {
    for (uint32_t i = 0; i < 3 * qubits; i++)
      test_add_simple(&c, kinds[i % 3], i / 3, -1, own_angle(&c));
    for (uint32_t q = 0; q < qubits; q++) add_cx(&c, q, (q + 1 + layer % (qubits - 1)) % qubits);
  }
  return c;
}

/* With an even number of Y in each word, it is the Hermitian part that turns. */
static void add_excitation(test_circuit *c, uint32_t from, uint32_t to, test_angle angle,
                           int y_parity, bool by_s) {
  uint32_t x = from | to, string = 0;
  for (uint32_t rest = x; rest; rest &= rest - 1) string ^= (rest & -rest) - 1;
  for (uint32_t ys = x, done = 0; !done; done = !ys, ys = (ys - 1) & x) {
    int power = __builtin_popcount(ys & from) - __builtin_popcount(ys & to);
    double sign = power & 2 ? -1 : 1;
    if ((power & 1) == y_parity)
      add_ladder(c, x, ys | (string & ~x),
                 (test_angle){sign * angle.offset, sign * angle.factor, angle.parameter}, by_s);
  }
}

test_circuit test_uccsd(uint32_t qubits) {
  test_circuit c = {.qubit_count = qubits};
  uint32_t half = qubits / 2, count = 0;
  for (uint32_t q = 0; q < half; q++) add(&c, QV_GATE_X, q);
  for (uint32_t from = 1; from < 1U << half; from++) {
    for (uint32_t to = 1U << half; __builtin_popcount(from) <= 2 && to < 1U << qubits;
         to += 1U << half) {
      if (__builtin_popcount(from) != __builtin_popcount(to) ||
          __builtin_popcount(from & 0x555555) != __builtin_popcount(to & 0x555555))
        continue;
      count++;
      add_excitation(&c, from, to, (test_angle){0, 0.01 * count, count % TEST_PARAMETERS}, 1,
                     false);
    }
  }
  return c;
}

static void add_toffoli(test_circuit *c, const uint32_t *q) {
  add(c, QV_GATE_H, q[2]);
  for (int i = 0; i < 4; i++) {
    add_cx(c, q[1 - i % 2], q[2]);
    add(c, i % 2 ? QV_GATE_T : QV_GATE_TDG, q[2]);
  }
  add(c, QV_GATE_T, q[1]);
  add(c, QV_GATE_H, q[2]);
  add_cx(c, q[0], q[1]);
  add(c, QV_GATE_T, q[0]);
  add(c, QV_GATE_TDG, q[1]);
  add_cx(c, q[0], q[1]);
}

test_circuit test_toffolis(uint32_t qubits) {
  uint64_t seed = qubits;
  uint32_t order[TEST_MAX_QUBITS];
  number_qubits(order);
  test_circuit c = {.qubit_count = qubits};
  test_add_layer(&c, &seed);
  for (uint32_t i = 0; i < 4 * qubits; i++) {
    test_shuffle(&seed, order, qubits);
    add_toffoli(&c, order);
  }
  test_add_layer(&c, &seed);
  return c;
}

static void add_for_hardware(test_circuit *c, uint32_t qubit) {
  for (int i = 0; i < 5; i++)
    test_add_simple(c, i % 2 ? QV_GATE_SX : QV_GATE_RZ, qubit, -1, own_angle(c));
}

test_circuit test_hea_for_hardware(uint32_t qubits) {
  test_circuit c = {.qubit_count = qubits};
  for (int layer = 0; layer < 4; layer++) {
    for (uint32_t q = 0; q < qubits; q++) add_for_hardware(&c, q);
    for (uint32_t q = 0; q < qubits; q++) add_cx(&c, q, (q + 1) % qubits);
  }
  return c;
}

/* Appends the gates from `first` to `end`, each its own inverse, backwards. */
static void uncompute(test_circuit *c, size_t first, size_t end) {
  while (end-- > first) test_add(c, c->gates[end]);
}

test_circuit test_search(uint32_t qubits) {
  test_circuit c = {.qubit_count = qubits};
  uint32_t n = qubits / 3;
  for (uint32_t q = 0; q < n; q++) add(&c, QV_GATE_H, q);
  for (int round = 0; round < 3; round++) {
    size_t first = c.gate_count;
    for (uint32_t q = 0; q < n; q++) {
      add_cx(&c, q, n + q);
      if (q) add_cx(&c, q - 1, n + q);
      test_add(&c, (test_gate){.kind = QV_GATE_X,
                               .target_count = 1,
                               .targets = {2 * n + q},
                               .control_count = q ? 2 : 1,
                               .controls = {{n + q, q % 3 == 0}, {2 * n + q - 1, false}}});
    }
    add(&c, QV_GATE_Z, 3 * n - 1);
    uncompute(&c, first, c.gate_count - 1);
    for (uint32_t q = 0; q < n; q++) test_add_simple(&c, QV_GATE_RY, q, -1, own_angle(&c));
  }
  return c;
}

test_circuit test_ghz(uint32_t qubits) {
  test_circuit c = {.qubit_count = qubits};
  add(&c, QV_GATE_H, 0);
  for (uint32_t q = 1; q < qubits; q++) add_cx(&c, q - 1, q);
  return c;
}

static qv_gate_kind random_kind(uint64_t *seed) {
  return (qv_gate_kind)test_random(seed, QV_GATE_KIND_COUNT);
}

static void add_part(test_circuit *c, uint64_t *seed, uint64_t kind, const uint32_t *q) {
  static const qv_gate_kind cliffords[] = {QV_GATE_H, QV_GATE_S, QV_GATE_SX, QV_GATE_Y, QV_GATE_T};
  uint32_t x = (uint32_t)test_random(seed, UINT64_C(1) << c->qubit_count);
  uint32_t z = (uint32_t)test_random(seed, UINT64_C(1) << c->qubit_count), ends[2] = {0};
  bool by_s = test_random(seed, 2);
  test_angle angle = {0, test_uniform(seed, -2, 2), x % TEST_PARAMETERS};
  if (test_random(seed, 3) == 0)
    angle = (test_angle){.offset = z % 2 ? angle.factor : M_PI_4 * (x % 9)};
  switch (kind) {
  case 0:
    add_ladder(c, x, z, angle, by_s);
    break;
  case 1:
    for (uint32_t i = 0; i < QV_MIN(2 + x % 4, c->qubit_count); i++) ends[i % 2] |= 1U << q[i];
    add_excitation(c, ends[0], ends[1], angle, test_random(seed, 3) > 0, by_s);
    break;
  case 2:
    add_toffoli(c, q);
    break;
  case 3:
    add_for_hardware(c, q[0]);
    add_cx(c, q[0], q[1]);
    break;
  case 4:
    for (uint64_t left = test_random(seed, 24); left > 0; left--)
      add_constant_on(c, seed, random_kind(seed), 1 + left % 2, test_random(seed, 2), q);
    break;
  default:
    /* Their products have equal eigenvalues and zeros, or with the small angle nearly so. */
    for (uint64_t left = test_random(seed, 24); left > 0; left--)
      add_constant_on(c, seed, cliffords[test_random(seed, 4 + by_s)], 1, left % 3 == 0, q);
    test_add_simple(c, QV_GATE_RY, q[0], (int)q[1],
                    (test_angle){.offset = pow(10, -(double)(z % 17))});
  }
}

test_circuit test_patchwork(uint64_t *seed, uint32_t qubits, size_t parts) {
  enum { KINDS = 6 };
  uint32_t order[TEST_MAX_QUBITS];
  number_qubits(order);
  test_circuit c = {.qubit_count = qubits};
  if (test_random(seed, 3)) test_add_layer(&c, seed);
  uint64_t favourite = test_random(seed, KINDS);
  for (size_t i = 0; i < parts; i++) {
    size_t start = c.gate_count;
    if (test_random(seed, 3)) test_shuffle(seed, order, qubits);
    add_part(&c, seed, test_random(seed, 2) ? favourite : test_random(seed, KINDS), order);
    if (test_random(seed, 3)) continue;
    /* A gate in the midst of a part must stop what it does not commute with. */
    if (!test_add_random(&c, seed, random_kind(seed), 1, test_random(seed, 3))) continue;
    size_t place = start + test_random(seed, c.gate_count - start);
    test_gate stray = c.gates[c.gate_count - 1];
    for (size_t j = c.gate_count - 1; j > place; j--) c.gates[j] = c.gates[j - 1];
    c.gates[place] = stray;
  }
  if (test_random(seed, 2)) test_add_layer(&c, seed);
  return c;
}

test_circuit test_logic(uint64_t *seed, uint32_t qubits, size_t rounds) {
  uint32_t order[TEST_MAX_QUBITS], inputs = 1 + (uint32_t)test_random(seed, qubits / 2);
  number_qubits(order);
  test_circuit c = {.qubit_count = qubits};
  for (size_t round = 0; round < rounds; round++) {
    c.qubit_count = inputs;
    test_add_layer(&c, seed);
    c.qubit_count = qubits;
    size_t first = c.gate_count;
    for (uint64_t left = test_random(seed, 2 * (uint64_t)qubits); left > 0; left--) {
      test_gate *gate = test_add_random(&c, seed, QV_GATE_X, 0, test_random(seed, 4));
      /* Mostly from the lower qubits to the higher ones, as logic goes. */
      for (size_t i = 0; gate && left % 5 && i < gate->control_count; i++) {
        uint32_t control = gate->controls[i].qubit;
        gate->controls[i].qubit = QV_MIN(control, gate->targets[0]);
        gate->targets[0] = QV_MAX(control, gate->targets[0]);
      }
    }
    size_t end = c.gate_count;
    for (uint64_t left = test_random(seed, 4); left > 0; left--)
      test_add_random(&c, seed, left < 3 ? QV_GATE_P : random_kind(seed), 1, test_random(seed, 3));
    test_shuffle(seed, order, qubits);
    if (test_random(seed, 4) == 0) add_toffoli(&c, order);
    if (test_random(seed, 4)) uncompute(&c, first + (test_random(seed, 4) == 0), end);
  }
  return c;
}
