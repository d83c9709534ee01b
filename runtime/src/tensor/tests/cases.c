/* The tensor method against the reference simulator, on any device. A case's index is its seed. */
#include "conformance.h"
#include "helpers.h"

/* Two indices in three get slices of a width that a few qubits pass. */
static trial tensor_trial(uint64_t *seed, int index) {
  return (trial){.seed = *seed,
                 .rows = 1 + test_random(seed, index % 4 ? 3 : 20),
                 .by_tensors = true,
                 .slice_width = index % 3 ? 3 + (uint32_t)index % 2 : 0};
}

static test_circuit shallow_circuit(uint64_t *seed, int index) {
  uint32_t qubits = (uint32_t)index % 7;
  test_circuit circuit = test_random_circuit(seed, qubits, 1 + test_random(seed, 16));
  if (index % 5 == 0)
    test_prepare(&circuit, seed, (uint32_t)test_random(seed, qubits / 2 + 2) % (qubits + 1));
  if (index % 2) test_add_layer(&circuit, seed);
  return circuit;
}

static void tensors_give_marginals_and_outcomes(int index) {
  uint64_t seed = seed_of(70, index);
  test_circuit circuit = shallow_circuit(&seed, index);
  trial t = tensor_trial(&seed, index);
  t.random_request = true;
  check_and_destroy(&circuit, t);
}

static void tensors_give_lists_of_results(int index) {
  uint64_t seed = seed_of(71, index);
  test_circuit circuit = shallow_circuit(&seed, index);
  question q = {.reversed = test_random(&seed, 2)};
  for (uint64_t left = 1 + test_random(&seed, 2); left > 0; left--)
    question_add(&q, &seed, circuit.qubit_count, (qv_result_kind)test_random(&seed, 4), 3);
  ask_and_destroy(&circuit, &q, tensor_trial(&seed, index));
}

static void tensors_give_amplitudes(int index) {
  uint64_t seed = seed_of(72, index);
  uint32_t qubits = (uint32_t)index % 10;
  test_circuit circuit = test_random_circuit(&seed, qubits, 1 + test_random(&seed, 26));
  question q;
  question_of_amplitudes(&q, &seed, qubits);
  ask_and_destroy(&circuit, &q, tensor_trial(&seed, index));
}

/* General gates on both sides make each entry count. Three controls are joined by an index. */
static void tensors_hold_each_gate_with_any_controls(int index) {
  uint64_t seed = seed_of(73, index);
  test_circuit circuit = {.qubit_count = 5};
  test_add_layer(&circuit, &seed);
  for (size_t controls = 0; controls < 4; controls++)
    test_add_random(&circuit, &seed, (qv_gate_kind)index, 2, controls);
  test_add_layer(&circuit, &seed);
  question q = {0};
  question_add(&q, &seed, circuit.qubit_count, QV_RESULT_STATE, 0);
  ask_and_destroy(&circuit, &q, (trial){.seed = seed, .rows = 2, .by_tensors = true});
}

/* Nearly every pair of these gates commutes on some qubit, so cones cancel all that they can. */
static void tensors_cancel_only_what_commutes(int index) {
  static const qv_gate_kind kinds[] = {QV_GATE_RXX, QV_GATE_RYY, QV_GATE_RZZ,
                                       QV_GATE_RZX, QV_GATE_RX,  QV_GATE_RY,
                                       QV_GATE_RZ,  QV_GATE_X,   QV_GATE_SWAP};
  uint64_t seed = seed_of(74, index);
  test_circuit circuit = {.qubit_count = 5};
  test_add_layer(&circuit, &seed);
  for (int i = 0; i < 8; i++) {
    qv_gate_kind kind = kinds[test_random(&seed, sizeof kinds / sizeof *kinds)];
    test_add_random(&circuit, &seed, kind, 0, kind == QV_GATE_X);
  }
  question q = {0};
  for (uint32_t i = 0; i < 3 * circuit.qubit_count; i++) {
    asked_result *r = question_add(&q, &seed, circuit.qubit_count, QV_RESULT_EXPVAL, 0);
    test_add_simple(&test_add_term(&r->observable, (test_angle){.offset = 1})->factors,
                    QV_GATE_X + i % 3, i / 3, -1, (test_angle){0});
  }
  ask_and_destroy(&circuit, &q, (trial){.seed = seed, .rows = 1, .by_tensors = true});
}

/* Few distinct gates on a ring make many cones equal, and others differ by one gate or one turn. */
static void tensors_merge_only_equal_cones(int index) {
  enum { QUBITS = 8 };
  uint64_t seed = seed_of(75, index);
  test_circuit circuit = {.qubit_count = QUBITS};
  for (uint32_t q = 0; q < QUBITS; q++)
    test_add_simple(&circuit, QV_GATE_RY, q, -1, (test_angle){0, 1, test_random(&seed, 6) == 0});
  for (uint32_t q = 0; q < QUBITS; q++) {
    uint32_t ends[] = {q, (q + 1) % QUBITS}, turn = (uint32_t)test_random(&seed, 2);
    test_add_simple(&circuit, index % 2 ? QV_GATE_P : QV_GATE_RZ, ends[turn], (int)ends[!turn],
                    (test_angle){0, 1, 2});
  }
  question q = {0};
  for (uint32_t i = 0; i < QUBITS; i++) {
    asked_result *r = question_add(&q, &seed, QUBITS, QV_RESULT_PROBS, 0);
    q.columns += 4 - r->columns;
    *r = (asked_result){QV_RESULT_PROBS, {i, (i + 1) % QUBITS}, 2, 4, .names_qubits = true};
    test_add_simple(&circuit, QV_GATE_RX, i, -1, (test_angle){0, 1, 3});
  }
  ask_and_destroy(&circuit, &q, (trial){.seed = seed, .rows = 1, .by_tensors = true});
}

const test_case tensor_cases[] = {
    TEST_CASE(tensors_give_marginals_and_outcomes, 35),
    TEST_CASE(tensors_give_lists_of_results, 35),
    TEST_CASE(tensors_give_amplitudes, 20),
    TEST_CASE(tensors_hold_each_gate_with_any_controls, QV_GATE_KIND_COUNT),
    TEST_CASE(tensors_cancel_only_what_commutes, 10),
    TEST_CASE(tensors_merge_only_equal_cones, 6),
    {0},
};
