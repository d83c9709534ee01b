/* The circuits and requests that every back end must get right. A case's index is its seed. */
#include "conformance.h"
#include "edges.h"
#include "families.h"
#include "helpers.h"

#include <math.h>
#include <stdlib.h>

uint64_t seed_of(int test, int index) {
  return ((uint64_t)test << 32 | (uint64_t)index) * UINT64_C(0x9e3779b97f4a7c15);
}

void check_and_destroy(test_circuit *circuit, trial t) {
  t.circuit = circuit;
  check_conformance(t);
  test_circuit_destroy(circuit);
}

void ask_and_destroy(test_circuit *circuit, question *q, trial t) {
  t.question = q;
  check_and_destroy(circuit, t);
  question_destroy(q);
}

void ask_for_each_kind(question *q, uint64_t *seed, uint32_t qubits, size_t terms) {
  for (qv_result_kind kind = QV_RESULT_PROBS; kind <= QV_RESULT_VARIANCE; kind++)
    question_add(q, seed, qubits, kind, terms);
}

static void random_circuits_agree_across_small_tiles(int index) {
  uint64_t seed = seed_of(1, index);
  uint32_t qubits = (uint32_t)index % 13;
  test_circuit circuit = test_random_circuit(&seed, qubits, 1 + test_random(&seed, 120));
  size_t rows = 1 + test_random(&seed, qubits < 8 ? 37 : 3);
  check_and_destroy(&circuit, (trial){.seed = seed,
                                      .rows = rows,
                                      .small_geometry = true,
                                      .random_request = index % 4 != 0});
}

/* The sizes at which lanes turn from rows to qubits, and a state outgrows a block and a tile. */
static void random_circuits_agree_at_every_size(int index) {
  uint64_t seed = seed_of(2, index);
  uint32_t qubits = 1 + (uint32_t)index / 2;
  test_circuit circuit = test_random_circuit(&seed, qubits, qubits < 16 ? 150 : 30);
  if (qubits >= 16) test_add_layer(&circuit, &seed);
  size_t rows = qubits <= 11 ? 19 : qubits <= 16 ? 3 : 1;
  check_and_destroy(&circuit, (trial){.seed = seed, .rows = rows, .random_request = index % 2});
}

/* General gates on both sides make each phase count, and leave nothing to prune. */
static void each_gate_agrees_at_every_target_with_any_controls(int index) {
  uint64_t seed = seed_of(3, index);
  test_circuit circuit = {.qubit_count = 9};
  qv_gate_kind kind = (qv_gate_kind)(index % QV_GATE_KIND_COUNT);
  test_add_layer(&circuit, &seed);
  for (uint32_t target = 0; target < circuit.qubit_count; target++) {
    test_gate *gate;
    do gate = test_add_random(&circuit, &seed, kind, 2, (size_t)index / QV_GATE_KIND_COUNT);
    while (gate->target_count && gate->targets[0] != target);
    test_add_layer(&circuit, &seed);
  }
  check_and_destroy(&circuit, (trial){.seed = seed, .rows = 2, .small_geometry = true});
}

static void matrices_of_every_width_agree(int index) {
  uint64_t seed = seed_of(4, index);
  test_circuit circuit = {.qubit_count = 11};
  size_t targets = 1 + (size_t)index / 2;
  if (index % 2) test_add_layer(&circuit, &seed);
  test_add_random(&circuit, &seed, QV_GATE_MATRIX, targets, (size_t)index % 2 * 2);
  for (int i = 0; i < 6; i++) test_add_random(&circuit, &seed, QV_GATE_X, 0, 1);
  test_add_layer(&circuit, &seed);
  check_and_destroy(&circuit, (trial){.seed = seed, .rows = 2, .small_geometry = index % 4 != 0});
}

/* Phases of one angle share their products, in tables wider than the usual ones. */
static void layers_of_equal_phases_agree(int index) {
  uint64_t seed = seed_of(5, index);
  test_circuit circuit = {.qubit_count = 9 + (uint32_t)index};
  for (uint32_t q = 0; q < circuit.qubit_count; q++)
    test_add_simple(&circuit, QV_GATE_H, q, -1, (test_angle){0});
  for (uint32_t layer = 0; layer < 2; layer++) {
    for (uint32_t edge = 0; edge < 2 * circuit.qubit_count; edge++)
      test_add_random(&circuit, &seed, QV_GATE_RZZ, 0, 0)->angles[0] = (test_angle){0, 2, layer};
    for (uint32_t q = 0; q < circuit.qubit_count; q++)
      test_add_simple(&circuit, QV_GATE_RX, q, -1, (test_angle){0, 2, 2 + layer});
  }
  check_and_destroy(&circuit, (trial){.seed = seed, .rows = 2});
}

/* These start on a few qubits and grow. The last is large enough to spread past the caches. */
static void shallow_circuits_agree_as_their_states_grow(int index) {
  uint64_t seed = seed_of(9, index);
  uint32_t qubits = index < 13 ? 6 + (uint32_t)index : 21;
  test_circuit circuit = index % 2 ? test_brickwork_circuit(qubits, index < 13 ? 5 : 2)
                                   : test_layered_circuit(qubits, 3);
  for (int i = 0; i < 3; i++) test_add_random(&circuit, &seed, QV_GATE_X, 0, 1);
  check_and_destroy(
      &circuit,
      (trial){.seed = seed, .rows = qubits < 12 ? 19 : 1, .random_request = index % 3 == 2});
}

/* Each rotation by pi grows the stored state by the largest tangent, in some lanes and not others.
 */
static void rotations_by_pi_neither_overflow_nor_lose_precision(int index) {
  enum { ROWS = 17 };
  static const double angles[] = {M_PI, -M_PI, 0, M_PI - 1e-7, 3 * M_PI, 1e-300, M_PI_2, 3.1};
  uint64_t seed = seed_of(6, index);
  double table[ROWS * TEST_PARAMETERS];
  for (size_t i = 0; i < (size_t)ROWS * TEST_PARAMETERS; i++)
    table[i] = i < TEST_PARAMETERS ? M_PI : angles[test_random(&seed, 8)];
  test_circuit circuit = {.qubit_count = index % 2 ? 2 : 8};
  test_add_layer(&circuit, &seed);
  for (uint32_t i = 0; i < 400; i++) {
    test_add_random(&circuit, &seed, i % 3 ? QV_GATE_RY : QV_GATE_RX, 0, 0)->angles[0] =
        (test_angle){0, 1, i % TEST_PARAMETERS};
    if (i % 20 == 0) test_add_random(&circuit, &seed, QV_GATE_H, 0, 1);
  }
  /* A prepared state need not have norm 1, and must not overflow either. */
  if (index >= 8) test_prepare(&circuit, &seed, 2);
  question q = {0};
  if (index >= 4) ask_for_each_kind(&q, &seed, circuit.qubit_count, 3);
  check_and_destroy(&circuit, (trial){.seed = seed,
                                      .rows = ROWS,
                                      .table = table,
                                      .small_geometry = index / 2 % 2,
                                      .question = index >= 4 ? &q : NULL,
                                      .prepared_norm = index % 2 ? 1e8 : 1e-3});
  question_destroy(&q);
}

static void huge_angles_are_reduced_exactly(int index) {
  uint64_t seed = seed_of(7, index);
  const double table[2 * TEST_PARAMETERS] = {1e6, -3e9, 7e15, 1e22, -1e300, 0.5, 1, 2, 3, 4, 5, 6};
  test_circuit circuit = {.qubit_count = 3};
  test_add_layer(&circuit, &seed);
  for (size_t i = 0; i < circuit.gate_count; i++)
    for (size_t j = 0; j < 3; j++) circuit.gates[i].angles[j].factor = 0;
  for (uint32_t i = 0; i < 24; i++)
    test_add_random(&circuit, &seed, QV_GATE_RX + i % 3, 0, i % 2)->angles[0] =
        (test_angle){0, 1, i / 4};
  question q = {0};
  question_add(&q, &seed, circuit.qubit_count, index ? QV_RESULT_STATE : QV_RESULT_PROBS, 0);
  ask_and_destroy(&circuit, &q, (trial){.seed = seed, .rows = 2, .table = table});
}

static void deep_circuits_keep_their_precision(int index) {
  uint64_t seed = seed_of(8, index);
  test_circuit circuit = test_random_circuit(&seed, 3 + 2 * (uint32_t)index, 6000);
  check_and_destroy(
      &circuit,
      (trial){.seed = seed, .rows = 3, .small_geometry = index % 2, .f32_tolerance = 5e-4});
}

/* Few gates leave qubits out of the state, and none that varies makes all rows agree. */
static void lists_of_results_agree_across_small_tiles(int index) {
  uint64_t seed = seed_of(10, index);
  uint32_t qubits = (uint32_t)index % 12;
  size_t gates = test_random(&seed, test_random(&seed, 3) ? 90 : 6);
  test_circuit circuit = test_random_circuit(&seed, qubits, gates);
  for (size_t i = 0; index % 7 == 0 && i < 3 * circuit.gate_count; i++)
    circuit.gates[i / 3].angles[i % 3].factor = 0;
  if (test_random(&seed, 3) == 0)
    test_prepare(&circuit, &seed, (uint32_t)test_random(&seed, qubits + 1));
  question q = {.reversed = test_random(&seed, 2)};
  for (uint64_t left = 1 + test_random(&seed, 3); left > 0; left--)
    question_add(&q, &seed, qubits, (qv_result_kind)test_random(&seed, 4), 12);
  size_t rows = 1 + test_random(&seed, qubits < 7 ? 37 : 3);
  ask_and_destroy(&circuit, &q, (trial){.seed = seed, .rows = rows, .small_geometry = index % 5});
}

static void lists_of_results_agree_at_every_size(int index) {
  uint64_t seed = seed_of(11, index);
  uint32_t qubits = 1 + (uint32_t)index;
  test_circuit circuit =
      index % 2 ? test_layered_circuit(qubits, 2) : test_brickwork_circuit(qubits, 2);
  if (index % 3) test_prepare(&circuit, &seed, index % 3 == 1 ? qubits : qubits / 2);
  question q = {.reversed = index / 2 % 2};
  ask_for_each_kind(&q, &seed, qubits, qubits < 15 ? 20 : 2);
  size_t rows = qubits <= 11 ? 19 : qubits <= 14 ? 3 : 1;
  ask_and_destroy(&circuit, &q, (trial){.seed = seed, .rows = rows});
}

static void single_amplitudes_agree(int index) {
  uint64_t seed = seed_of(15, index);
  uint32_t qubits = (uint32_t)index / 2;
  test_circuit circuit = test_random_circuit(&seed, qubits, index % 3 ? 40 : 5);
  if (index % 3 == 1) test_add_layer(&circuit, &seed);
  question q;
  question_of_amplitudes(&q, &seed, qubits);
  ask_and_destroy(&circuit, &q,
                  (trial){.seed = seed, .rows = qubits < 8 ? 19 : 2, .small_geometry = index % 2});
}

/* Alone, on qubits in a basis state, a gate is nothing but its global phase or its first column. */
static void each_gate_keeps_its_global_phase(int index) {
  uint64_t seed = seed_of(12, index);
  test_circuit circuit = {.qubit_count = 3};
  if (index / QV_GATE_KIND_COUNT == 1) test_add_layer(&circuit, &seed);
  for (size_t i = 0; i < 6; i++) {
    test_add_random(&circuit, &seed, (qv_gate_kind)(index % QV_GATE_KIND_COUNT), 2, i == 4);
    test_add_random(&circuit, &seed, QV_GATE_X, 0, i % 2);
  }
  question q = {0};
  question_add(&q, &seed, circuit.qubit_count, QV_RESULT_STATE, 0);
  ask_and_destroy(&circuit, &q, (trial){.seed = seed, .rows = 5});
}

static void hermitian_matrices_of_every_width_agree(int index) {
  uint64_t seed = seed_of(13, index);
  test_circuit circuit = test_layered_circuit(9, 2);
  uint32_t qubits[] = {0, 1, 2, 3, 4, 5, 6, 7, 8};
  test_shuffle(&seed, qubits, circuit.qubit_count);
  question q = {0};
  for (int i = 0; i < (index < 7 ? 2 : 1); i++) {
    asked_result *r = question_add(&q, &seed, 9, i ? QV_RESULT_VARIANCE : QV_RESULT_EXPVAL, 0);
    test_term *term = test_add_term(&r->observable, (test_angle){0.5, index < 6 ? 0.1 : 0, 2});
    test_add_hermitian(term, &seed, qubits, 1 + (size_t)index);
    test_add_simple(&term->factors, QV_GATE_Y, qubits[8], -1, (test_angle){0});
  }
  ask_and_destroy(&circuit, &q, (trial){.seed = seed, .rows = 1, .small_geometry = index % 2 == 0});
}

static void thousands_of_terms_and_a_result_for_each_qubit_agree(int index) {
  uint64_t seed = seed_of(14, index);
  test_circuit circuit = test_layered_circuit(8, 3);
  question q = {0};
  question_add(&q, &seed, 8, index % 2 ? QV_RESULT_VARIANCE : QV_RESULT_EXPVAL, 3000);
  for (uint32_t qubit = 0; qubit < circuit.qubit_count; qubit++) {
    asked_result *r = question_add(&q, &seed, 8, QV_RESULT_EXPVAL, 0);
    test_term *term = test_add_term(&r->observable, (test_angle){.offset = 1});
    test_add_simple(&term->factors, QV_GATE_Z, qubit, -1, (test_angle){0});
  }
  ask_and_destroy(&circuit, &q, (trial){.seed = seed, .rows = 1, .small_geometry = index >= 2});
}

static void circuits_that_the_planner_rewrites_agree(int index) {
  uint64_t seed = seed_of(30, index);
  uint32_t qubits = 3 + (uint32_t)index % 6;
  test_circuit circuit = test_patchwork(&seed, qubits, 1 + test_random(&seed, 8));
  if (test_random(&seed, 5) == 0) test_prepare(&circuit, &seed, 2);
  question q = {0};
  question_add(&q, &seed, qubits,
               index % 5 < 3 ? QV_RESULT_STATE : (qv_result_kind)test_random(&seed, 4), 3);
  ask_and_destroy(&circuit, &q, (trial){.seed = seed, .rows = 2, .small_geometry = true});
}

/* Chains of gates on pairs become forks, and rings of CX twist the lanes. A few other gates must
 * follow both. */
static void dense_circuits_agree(int index) {
  static test_circuit (*const families[])(uint32_t) = {test_entangler, test_volume, test_hea,
                                                       test_heisenberg, test_volume_of_matrices};
  uint64_t seed = seed_of(33, index);
  uint32_t qubits = 6 + (uint32_t)test_random(&seed, 4);
  test_circuit circuit = families[index % 5](qubits);
  for (uint64_t left = test_random(&seed, 4); left > 0; left--) {
    qv_gate_kind kind = left == 3 ? QV_GATE_MATRIX : left == 2 ? QV_GATE_RY : QV_GATE_X;
    test_add_random(&circuit, &seed, kind, 2, test_random(&seed, 3));
    test_gate *gate = &circuit.gates[test_random(&seed, circuit.gate_count - 1)], old = *gate;
    *gate = circuit.gates[circuit.gate_count - 1];
    circuit.gates[circuit.gate_count - 1] = old;
  }
  question q = {0};
  question_add(&q, &seed, qubits, index % 2 ? QV_RESULT_STATE : QV_RESULT_PROBS, 0);
  ask_and_destroy(&circuit, &q, (trial){.seed = seed, .rows = 1, .small_geometry = index % 7});
}

/* CX and X around them give the two rotations any forms and flips. */
static void carried_rotations_agree(int index) {
  uint64_t seed = seed_of(35, index);
  test_circuit circuit = test_layered_circuit(4 + (uint32_t)index % 5, 1);
  for (int i = 0; i < 12; i++) {
    test_gate plain = *test_add_random(&circuit, &seed, QV_GATE_RY, 0, 1);
    circuit.gates[circuit.gate_count - 1].angles[0].factor = 1;
    if (test_random(&seed, 2))
      test_add_simple(&circuit, QV_GATE_X, plain.targets[0], -1, plain.angles[0]);
    plain.control_count = 0;
    test_add(&circuit, plain);
    test_add_random(&circuit, &seed, i % 3 ? QV_GATE_RX : QV_GATE_X, 0, i % 3 == 0 && index % 2);
  }
  question q = {0};
  question_add(&q, &seed, circuit.qubit_count, QV_RESULT_STATE, 0);
  ask_and_destroy(&circuit, &q, (trial){.seed = seed, .rows = 2, .small_geometry = true});
}

/* Each fork's cosines are as far apart as may be. Were all their ratios in one table, amplitudes
 * would underflow in f32. */
static void steep_forks_keep_their_range(int index) {
  uint64_t seed = seed_of(34, index);
  test_circuit circuit = test_layered_circuit(index ? 8 : 3, 1);
  for (int i = 0; i < 120; i++) {
    test_add_simple(&circuit, QV_GATE_RY, 1, -1, (test_angle){.offset = 1.53});
    test_add_simple(&circuit, QV_GATE_X, 1, 0, (test_angle){0});
    test_add_simple(&circuit, QV_GATE_RY, 1, -1, (test_angle){.offset = 1.57});
    test_add_simple(&circuit, QV_GATE_X, 1, 0, (test_angle){0});
    test_add_simple(&circuit, QV_GATE_RX, 1, 2, (test_angle){0, 1, (uint32_t)i % TEST_PARAMETERS});
  }
  check_and_destroy(&circuit, (trial){.seed = seed, .rows = 2});
}

/* The rows of one vector fall into different cases of each row's Euler angles. */
static void degenerate_gates_and_angles_agree(int index) {
  enum { ROWS = 5 };
  uint64_t seed = seed_of(36, index);
  uint32_t qubits = 2 + (uint32_t)index % 7;
  test_circuit circuit = test_edge_circuit(&seed, qubits, 1 + test_random(&seed, 12));
  if (test_random(&seed, 6) == 0) test_prepare(&circuit, &seed, 2);
  double table[ROWS * TEST_PARAMETERS];
  for (size_t i = 0; i < (size_t)ROWS * TEST_PARAMETERS; i++) table[i] = test_edge_angle(&seed);
  question q = {0};
  question_add(&q, &seed, qubits, index % 3 ? QV_RESULT_STATE : QV_RESULT_PROBS, 0);
  ask_and_destroy(&circuit, &q,
                  (trial){.seed = seed, .rows = ROWS, .table = table, .small_geometry = index % 8});
}

static void qubits_that_others_imply_agree(int index) {
  uint64_t seed = seed_of(32, index);
  uint32_t qubits = 3 + (uint32_t)index % 7;
  test_circuit circuit = test_logic(&seed, qubits, 1 + test_random(&seed, 3));
  if (test_random(&seed, 6) == 0) test_prepare(&circuit, &seed, 2);
  question q = {0};
  for (uint64_t left = index % 3 ? 1 + test_random(&seed, 2) : 0; left > 0; left--)
    question_add(&q, &seed, qubits, (qv_result_kind)test_random(&seed, 4), 4);
  check_and_destroy(&circuit, (trial){.seed = seed,
                                      .rows = 2,
                                      .small_geometry = true,
                                      .random_request = true,
                                      .question = index % 3 ? &q : NULL});
  question_destroy(&q);
}

const test_case conformance_cases[] = {
    TEST_CASE(random_circuits_agree_across_small_tiles, TEST_ANY_COUNT),
    TEST_CASE(random_circuits_agree_at_every_size, 2 * 19),
    TEST_CASE(each_gate_agrees_at_every_target_with_any_controls, 3 * QV_GATE_KIND_COUNT),
    TEST_CASE(matrices_of_every_width_agree, 2 * QV_MATRIX_MAX_TARGETS),
    TEST_CASE(layers_of_equal_phases_agree, 8),
    TEST_CASE(rotations_by_pi_neither_overflow_nor_lose_precision, 12),
    TEST_CASE(shallow_circuits_agree_as_their_states_grow, 14),
    TEST_CASE(huge_angles_are_reduced_exactly, 2),
    TEST_CASE(lists_of_results_agree_across_small_tiles, TEST_ANY_COUNT),
    TEST_CASE(lists_of_results_agree_at_every_size, 18),
    TEST_CASE(single_amplitudes_agree, 2 * 16),
    TEST_CASE(each_gate_keeps_its_global_phase, 2 * QV_GATE_KIND_COUNT),
    TEST_CASE(hermitian_matrices_of_every_width_agree, QV_MATRIX_MAX_TARGETS),
    TEST_CASE(thousands_of_terms_and_a_result_for_each_qubit_agree, 4),
    TEST_CASE(deep_circuits_keep_their_precision, 3),
    TEST_CASE(circuits_that_the_planner_rewrites_agree, 100),
    TEST_CASE(dense_circuits_agree, 30),
    TEST_CASE(carried_rotations_agree, 20),
    TEST_CASE(steep_forks_keep_their_range, 2),
    TEST_CASE(degenerate_gates_and_angles_agree, TEST_ANY_COUNT),
    TEST_CASE(qubits_that_others_imply_agree, 100),
    {0},
};

int test_case_count(const test_case *test) {
  /* More seeds, for a long run after a change to the planner. */
  const char *more = getenv("QVMAP_TEST_SEEDS");
  if (test->count != TEST_ANY_COUNT) return test->count;
  return more ? (int)strtol(more, NULL, 10) : 260;
}
