/* The derivatives that every back end must get right. A case's index is its seed. */
#include "conformance.h"
#include "families.h"
#include "helpers.h"

#include <math.h>

static qv_result_kind either_kind(int index) {
  return index % 2 ? QV_RESULT_VJP : QV_RESULT_JACOBIAN;
}

/* A Jacobian has a round for each column, so its probabilities are of few qubits. */
static void ask_for_value(question *q, uint64_t *seed, uint32_t qubits, qv_result_kind kind,
                          qv_result_kind derivative) {
  enum { MAX_JACOBIAN_QUBITS = 3 };
  bool is_narrow = derivative == QV_RESULT_JACOBIAN && qubits > MAX_JACOBIAN_QUBITS;
  if (is_narrow && kind == QV_RESULT_STATE) kind = QV_RESULT_PROBS;
  asked_result *r = question_add(q, seed, qubits, kind, 6);
  if (!is_narrow || kind != QV_RESULT_PROBS) return;
  q->columns -= r->columns;
  r->names_qubits = true;
  r->bit_count = test_random(seed, MAX_JACOBIAN_QUBITS);
  r->columns = (size_t)1 << r->bit_count;
  q->columns += r->columns;
}

static void derivatives_of_random_circuits_agree_across_small_tiles(int index) {
  uint64_t seed = seed_of(20, index);
  uint32_t qubits = (uint32_t)index / 2 % 11;
  size_t gates = test_random(&seed, test_random(&seed, 4) ? 50 : 6);
  test_circuit circuit = test_random_circuit(&seed, qubits, gates);
  if (test_random(&seed, 3) == 0)
    test_prepare(&circuit, &seed, (uint32_t)test_random(&seed, qubits + 1));
  question q = {.reversed = test_random(&seed, 2)};
  for (uint64_t left = 1 + test_random(&seed, 3); left > 0; left--)
    ask_for_value(&q, &seed, qubits, (qv_result_kind)test_random(&seed, 4), either_kind(index));
  for (uint64_t left = 1 + test_random(&seed, 2); left > 0; left--)
    question_differentiate(&q, &seed, &circuit, either_kind(index),
                           qubits < 7 && circuit.prepared_count < 4 && test_random(&seed, 2));
  if (test_random(&seed, 3) == 0) question_omit_values(&q);
  size_t rows = 1 + test_random(&seed, qubits < 4 ? 19 : 2);
  ask_and_destroy(&circuit, &q, (trial){.seed = seed, .rows = rows, .small_geometry = index % 5});
}

/* Only that gate takes the parameters, between general constant ones. */
static void derivatives_of_each_gate_agree_with_any_controls(int index) {
  uint64_t seed = seed_of(21, index);
  test_circuit circuit = {.qubit_count = 6};
  for (uint32_t i = 0; i < 4; i++) {
    size_t first = circuit.gate_count;
    test_add_layer(&circuit, &seed);
    for (size_t j = 3 * first; j < 3 * circuit.gate_count; j++)
      circuit.gates[j / 3].angles[j % 3].factor = 0;
    test_gate *gate = test_add_random(&circuit, &seed, (qv_gate_kind)index, 1 + i % 3, i);
    for (uint32_t j = 0; j < 3; j++) gate->angles[j] = (test_angle){0.3, 1, (i + j) % 6};
  }
  question q = {0};
  question_add(&q, &seed, circuit.qubit_count, QV_RESULT_STATE, 0);
  question_differentiate(&q, &seed, &circuit, QV_RESULT_VJP, true);
  ask_and_destroy(&circuit, &q, (trial){.seed = seed, .rows = 2, .small_geometry = index % 2});
}

static void add_cost_layers(test_circuit *circuit, uint64_t *seed) {
  for (uint32_t q = 0; q < circuit->qubit_count; q++)
    test_add_simple(circuit, QV_GATE_H, q, -1, (test_angle){0});
  for (uint32_t layer = 0; layer < 2; layer++) {
    for (uint32_t edge = 0; edge < circuit->qubit_count; edge++)
      test_add_random(circuit, seed, QV_GATE_RZZ, 0, 0)->angles[0] =
          (test_angle){0, 2, layer ? 1 : 4 * (edge % 2)};
    for (uint32_t q = 0; q < circuit->qubit_count; q++)
      test_add_simple(circuit, QV_GATE_RX, q, -1, (test_angle){0, 2, 2 + layer});
  }
}

/* These shrink on the way back. X gates move the subspace that is left away from index 0. */
static void derivatives_of_shallow_circuits_agree_at_every_size(int index) {
  uint64_t seed = seed_of(22, index);
  uint32_t qubits = 2 + (uint32_t)index;
  test_circuit circuit = {.qubit_count = qubits};
  if (index % 3 == 0) circuit = test_layered_circuit(qubits, 2);
  if (index % 3 == 1) add_cost_layers(&circuit, &seed);
  if (index % 3 == 2) circuit = test_brickwork_circuit(qubits, 2);
  for (int i = 0; i < 4; i++) test_add_random(&circuit, &seed, QV_GATE_X, 0, i % 2);
  if (index % 4 == 3) test_prepare(&circuit, &seed, qubits / 2);
  question q = {0};
  ask_for_value(&q, &seed, qubits, QV_RESULT_EXPVAL, either_kind(index));
  ask_for_value(&q, &seed, qubits, QV_RESULT_PROBS, either_kind(index));
  question_differentiate(&q, &seed, &circuit, either_kind(index), qubits < 8);
  if (qubits > 13) {
    /* The reference runs six times for each parameter. */
    asked_result *r = &q.results[q.result_count - 1];
    q.columns -= r->columns - r->columns / r->parameter_count;
    r->columns /= r->parameter_count;
    r->parameter_count = 1;
  }
  ask_and_destroy(&circuit, &q, (trial){.seed = seed, .rows = qubits < 7 ? 19 : 1});
}

/* Rotations by one angle may share a tap, but only where nothing between them conflicts. */
static void derivatives_of_rotations_that_share_angles_agree(int index) {
  static const qv_gate_kind kinds[] = {QV_GATE_RX,  QV_GATE_RX, QV_GATE_RX,
                                       QV_GATE_RXX, QV_GATE_RY, QV_GATE_RZZ};
  uint64_t seed = seed_of(27, index);
  test_circuit circuit = {.qubit_count = 3 + (uint32_t)index % 6};
  for (uint32_t i = 0; i < 40; i++) {
    qv_gate_kind kind = kinds[test_random(&seed, sizeof kinds / sizeof *kinds)];
    double factor = test_random(&seed, 5) ? 1 : -1;
    test_add_random(&circuit, &seed, kind, 0, 0)->angles[0] =
        (test_angle){0, factor, test_random(&seed, 4) == 0};
    if (i % 8 == 7) test_add_random(&circuit, &seed, QV_GATE_X, 0, 1);
  }
  question q = {0};
  ask_for_value(&q, &seed, circuit.qubit_count, QV_RESULT_PROBS, QV_RESULT_VJP);
  question_differentiate(&q, &seed, &circuit, QV_RESULT_VJP, true);
  ask_and_destroy(&circuit, &q, (trial){.seed = seed, .rows = 2, .small_geometry = index / 6});
}

/* Tangents are 0 or huge, in some lanes and not others. */
static void derivatives_at_zero_and_pi_agree(int index) {
  enum { ROWS = 9 };
  static const double angles[] = {M_PI, -M_PI, 0, M_PI - 1e-7, 3 * M_PI, 1e-300, M_PI_2, 3.1};
  uint64_t seed = seed_of(23, index);
  double table[ROWS * TEST_PARAMETERS];
  for (size_t i = 0; i < (size_t)ROWS * TEST_PARAMETERS; i++)
    table[i] = i < TEST_PARAMETERS               ? M_PI
               : i < (size_t)2 * TEST_PARAMETERS ? 0
                                                 : angles[test_random(&seed, 8)];
  test_circuit circuit = {.qubit_count = index % 2 ? 2 : 5};
  for (uint32_t i = 0; i < 120; i++) {
    test_add_random(&circuit, &seed, i % 3 ? QV_GATE_RY : QV_GATE_RX, 0, i % 7 == 6)->angles[0] =
        (test_angle){0, 1, i % TEST_PARAMETERS};
    if (i % 20 == 9) test_add_random(&circuit, &seed, QV_GATE_H, 0, 1);
  }
  if (index >= 4) test_prepare(&circuit, &seed, 1);
  question q = {0};
  ask_for_each_kind(&q, &seed, circuit.qubit_count, 3);
  question_differentiate(&q, &seed, &circuit, QV_RESULT_VJP, true);
  ask_and_destroy(&circuit, &q,
                  (trial){.seed = seed,
                          .rows = ROWS,
                          .table = table,
                          .small_geometry = index / 2 % 2,
                          .prepared_norm = index % 2 ? 1e3 : 1e-3});
}

static void derivatives_of_chosen_outcomes_agree(int index) {
  uint64_t seed = seed_of(24, index);
  uint32_t qubits = 1 + (uint32_t)index;
  test_circuit circuit = test_random_circuit(&seed, qubits, 15);
  question q = {.reversed = index / 2 % 2};
  question_add(&q, &seed, qubits, QV_RESULT_PROBS, 0);
  q.is_list = false;
  q.columns = q.results[0].columns = q.outcome_count = 1 + test_random(&seed, TEST_MAX_OUTCOMES);
  for (size_t i = 0; i < q.outcome_count; i++)
    q.outcomes[i] = test_random(&seed, UINT64_C(1) << q.results[0].bit_count);
  question_differentiate(&q, &seed, &circuit, either_kind(index), true);
  ask_and_destroy(&circuit, &q, (trial){.seed = seed, .rows = 3, .small_geometry = true});
}

static void derivatives_of_wide_matrices_agree(int index) {
  uint64_t seed = seed_of(25, index);
  test_circuit circuit = test_layered_circuit(7, 1);
  test_add_random(&circuit, &seed, QV_GATE_MATRIX, 4 + (size_t)index, 1)->angles[0] =
      (test_angle){0.2, 1, 3};
  test_add_layer(&circuit, &seed);
  question q = {0};
  question_add(&q, &seed, circuit.qubit_count, QV_RESULT_PROBS, 0);
  question_differentiate(&q, &seed, &circuit, QV_RESULT_VJP, true);
  ask_and_destroy(&circuit, &q, (trial){.seed = seed, .rows = 1, .small_geometry = index % 2 == 0});
}

static void derivatives_of_hundreds_of_terms_agree(int index) {
  uint64_t seed = seed_of(26, index);
  test_circuit circuit = test_layered_circuit(7, 2);
  question q = {0};
  question_add(&q, &seed, 7, index % 2 ? QV_RESULT_VARIANCE : QV_RESULT_EXPVAL,
               index % 2 ? 40 : 600);
  question_differentiate(&q, &seed, &circuit, QV_RESULT_JACOBIAN, false);
  ask_and_destroy(&circuit, &q, (trial){.seed = seed, .rows = 1, .small_geometry = index >= 2});
}

static void derivatives_of_circuits_that_the_planner_rewrites_agree(int index) {
  uint64_t seed = seed_of(31, index);
  uint32_t qubits = 3 + (uint32_t)index % 3;
  test_circuit circuit =
      (index / 8 % 2 ? test_logic : test_patchwork)(&seed, qubits, 1 + test_random(&seed, 4));
  if (test_random(&seed, 5) == 0) test_prepare(&circuit, &seed, 1);
  question q = {0};
  ask_for_value(&q, &seed, qubits, (qv_result_kind)(index / 2 % 4), either_kind(index));
  question_differentiate(&q, &seed, &circuit, either_kind(index), true);
  ask_and_destroy(&circuit, &q, (trial){.seed = seed, .rows = 1, .small_geometry = true});
}

const test_case gradient_cases[] = {
    TEST_CASE(derivatives_of_random_circuits_agree_across_small_tiles, TEST_ANY_COUNT),
    TEST_CASE(derivatives_of_each_gate_agree_with_any_controls, QV_GATE_KIND_COUNT),
    TEST_CASE(derivatives_of_shallow_circuits_agree_at_every_size, 16),
    TEST_CASE(derivatives_of_rotations_that_share_angles_agree, 12),
    TEST_CASE(derivatives_at_zero_and_pi_agree, 8),
    TEST_CASE(derivatives_of_chosen_outcomes_agree, 8),
    TEST_CASE(derivatives_of_wide_matrices_agree, 2),
    TEST_CASE(derivatives_of_hundreds_of_terms_agree, 4),
    TEST_CASE(derivatives_of_circuits_that_the_planner_rewrites_agree, 32),
    {0},
};
