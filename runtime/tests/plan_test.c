/* What the planner saves, counted on a fixed geometry so that no machine changes the numbers. */
#include "plan/plan.h"
#include "question.h"
#include "support.h"

#include <math.h>

static const qv_geometry geometry = {.lane_bits = 3,
                                     .vector_byte_bits = 7,
                                     .register_bits = 3,
                                     .tile_bits = 11,
                                     .whole_bits = 12,
                                     .run_bits = 2,
                                     .first_set_bits = 5,
                                     .second_set_bits = 10,
                                     .max_row_qubits = 10,
                                     .slots_per_pass = 2048,
                                     .pass_operations = 1000};

typedef struct cost {
  int qubits;
  size_t passes, shared_passes, slots, values;
  double operations;   /* of the passes that each row runs */
  double whole_passes; /* each counts by the part of the state that it covers */
  size_t sweeps;
  bool rows_agree;
} cost;

/* Destroys all three. */
static cost cost_of_request(test_circuit circuit, qv_program *program, qv_request *request) {
  qv_plan *plan;
  CHECK_OK(qv_plan_create(program, request, &geometry, UINT64_MAX, &plan));
  cost c = {.qubits = plan->live_qubits,
            .passes = plan->pass_count,
            .shared_passes = plan->shared_pass_count,
            .slots = plan->max_slots,
            .values = plan->value_count,
            .rows_agree = plan->rows_agree};
  for (const qv_pass *pass = plan->passes; pass < plan->passes + c.passes; pass++)
    c.sweeps += pass->measurement ? pass->measurement->sweep_count : 0;
  for (size_t i = 0; i < c.passes; i++) c.whole_passes += qv_pass_share(plan, i);
  for (size_t i = c.shared_passes; i < c.passes; i++)
    c.operations += qv_pass_share(plan, i) * plan->passes[i].operations;
  qv_plan_destroy(plan);
  qv_request_destroy(request);
  qv_program_destroy(program);
  test_circuit_destroy(&circuit);
  return c;
}

/* Destroys the circuit. With `qubit` at 0 or above, only that qubit is measured. */
static cost cost_of(test_circuit circuit, int qubit) {
  qv_program *program = test_program(&circuit);
  if (qubit >= 0) CHECK_OK(qv_program_add_measure(program, (uint32_t)qubit, 0));
  qv_request *request;
  CHECK_OK(qv_request_create(&request));
  return cost_of_request(circuit, program, request);
}

/* Destroys both. */
static cost cost_of_asking(test_circuit circuit, question *q) {
  qv_program *program = test_program(&circuit);
  qv_request *request = question_request(q, program);
  question_destroy(q);
  return cost_of_request(circuit, program, request);
}

/* Adds an expectation value of a word, whose letters stand on the qubits from `first` on. */
static void ask_for_word(question *q, uint32_t first, const char *letters, test_angle weight) {
  uint64_t seed = 0;
  test_term *term =
      test_add_term(&question_add(q, &seed, 0, QV_RESULT_EXPVAL, 0)->observable, weight);
  for (; *letters; letters++)
    test_add_simple(&term->factors, (qv_gate_kind)(QV_GATE_X + *letters - 'X'), first++, -1,
                    weight);
}

static void add_to_all(test_circuit *circuit, qv_gate_kind kind, test_angle angle) {
  for (uint32_t q = 0; q < circuit->qubit_count; q++) test_add_simple(circuit, kind, q, -1, angle);
}

static void add_chain(test_circuit *circuit, qv_gate_kind kind, test_angle angle) {
  for (uint32_t q = 1; q < circuit->qubit_count; q++)
    test_add_simple(circuit, kind, q, (int)q - 1, angle);
}

static const test_angle of_row = {0, 1, 0}, fixed = {0.3, 0, 0};

START_TEST(a_product_state_flips_and_final_phases_take_one_table) {
  test_circuit circuit = test_layered_circuit(6, 1);
  add_chain(&circuit, QV_GATE_P, of_row);
  add_chain(&circuit, QV_GATE_X, fixed);
  ck_assert_double_eq(cost_of(circuit, -1).operations, 4);
}
END_TEST

START_TEST(a_rotation_takes_two_operations_and_a_run_of_phases_four) {
  test_circuit circuit = {.qubit_count = 6};
  add_to_all(&circuit, QV_GATE_H, fixed);
  for (int layer = 0; layer < 3; layer++) {
    add_chain(&circuit, QV_GATE_RZ, of_row);
    add_chain(&circuit, QV_GATE_P, fixed);
    add_to_all(&circuit, QV_GATE_RX, of_row);
  }
  cost c = cost_of(circuit, -1);
  ck_assert_double_ge(c.operations, 3 * 6 * 2);
  ck_assert_double_le(c.operations, 3 * 6 * 2 + 6 * 4);
  ck_assert_uint_eq(c.values, 5); /* the parameter, 1, their product, 0, and the sum */
}
END_TEST

START_TEST(only_the_light_cone_is_simulated) {
  test_circuit circuit = {.qubit_count = 24};
  add_to_all(&circuit, QV_GATE_RY, of_row);
  add_chain(&circuit, QV_GATE_RX, of_row);
  ck_assert_int_eq(cost_of(circuit, 2).qubits, 3);
}
END_TEST

START_TEST(qubits_in_a_basis_state_stay_out_of_the_state) {
  test_circuit circuit = {.qubit_count = 24};
  test_add_simple(&circuit, QV_GATE_RY, 0, -1, (test_angle){M_PI, 0, 0});
  add_chain(&circuit, QV_GATE_X, fixed);
  add_chain(&circuit, QV_GATE_RZ, of_row);
  test_add_simple(&circuit, QV_GATE_RX, 5, 23, of_row);
  ck_assert_int_eq(cost_of(circuit, -1).qubits, 1);
}
END_TEST

START_TEST(what_no_parameter_reaches_is_planned_once_for_all_rows) {
  test_circuit circuit = test_layered_circuit(8, 10);
  for (size_t i = 0; i < circuit.gate_count; i++) circuit.gates[i].angles[0].factor = 0;
  add_to_all(&circuit, QV_GATE_RX, of_row);
  cost c = cost_of(circuit, -1);
  ck_assert_uint_eq(c.passes - c.shared_passes, 1);
  ck_assert_double_eq(c.operations, 8 * 2);
}
END_TEST

START_TEST(a_large_state_takes_few_passes) {
  cost c = cost_of(test_layered_circuit(24, 4), -1);
  ck_assert_double_le(c.whole_passes, 5);
  ck_assert_double_le(c.operations, 160);
}
END_TEST

START_TEST(a_shallow_circuit_costs_an_amplitude_no_more_when_it_is_wider) {
  test_circuit narrow = test_brickwork_circuit(16, 6), wide = test_brickwork_circuit(24, 6);
  ck_assert_double_le(cost_of(wide, -1).operations, 1.1 * cost_of(narrow, -1).operations);
}
END_TEST

START_TEST(ten_times_the_gates_take_ten_times_the_work_and_no_more_coefficients) {
  cost small = cost_of(test_layered_circuit(16, 60), -1);
  cost large = cost_of(test_layered_circuit(16, 600), -1);
  ck_assert_double_le(large.operations, 11 * small.operations);
  ck_assert_uint_le(large.passes, 11 * small.passes);
  ck_assert_uint_le(large.slots, 2 * geometry.slots_per_pass);
}
END_TEST

START_TEST(diagonal_observables_share_one_sweep_of_the_last_pass) {
  question q = {0};
  for (uint32_t qubit = 0; qubit < 24; qubit++) ask_for_word(&q, qubit, "Z", fixed);
  for (uint32_t qubit = 0; qubit < 23; qubit++) ask_for_word(&q, qubit, "ZZ", of_row);
  cost c = cost_of_asking(test_layered_circuit(24, 3), &q);
  cost probs = cost_of(test_layered_circuit(24, 3), -1);
  ck_assert(c.sweeps == 1 && c.passes == probs.passes);
  ck_assert_double_le(c.operations, probs.operations + 10);
}
END_TEST

START_TEST(words_with_the_same_flips_share_a_sweep_and_many_flips_a_pass) {
  question q = {0};
  for (uint32_t qubit = 0; qubit < 23; qubit++) {
    ask_for_word(&q, qubit, "XX", fixed);
    ask_for_word(&q, qubit, qubit % 2 ? "YY" : "XY", fixed);
  }
  cost c = cost_of_asking(test_brickwork_circuit(24, 2), &q);
  ck_assert_uint_eq(c.sweeps, 23);
  ck_assert_uint_le(c.passes, cost_of(test_brickwork_circuit(24, 2), -1).passes + 2);
}
END_TEST

START_TEST(an_observable_needs_only_its_light_cone) {
  question q = {0};
  ask_for_word(&q, 10, "X", fixed);
  ck_assert_int_le(cost_of_asking(test_brickwork_circuit(24, 2), &q).qubits, 4);
}
END_TEST

START_TEST(a_fixed_circuit_runs_once_whether_or_not_its_observable_varies) {
  test_circuit circuit = test_layered_circuit(8, 10);
  for (size_t i = 0; i < circuit.gate_count; i++) circuit.gates[i].angles[0].factor = 0;
  question q = {0};
  ask_for_word(&q, 0, "XYZZ", _i ? of_row : fixed);
  cost c = cost_of_asking(circuit, &q);
  ck_assert(_i ? !c.rows_agree && c.operations < 8 : c.rows_agree);
}
END_TEST

START_TEST(a_prepared_state_adds_no_values_and_no_pass) {
  test_circuit circuit = {.qubit_count = 24, .is_prepared = true, .prepared_count = 24};
  for (uint32_t qubit = 0; qubit < 24; qubit++) circuit.prepared[qubit] = qubit;
  cost c = cost_of(circuit, -1);
  ck_assert(c.values == 0 && c.passes == 1 && c.operations == 0);
}
END_TEST

void test_register(TCase *tests) {
  tcase_add_test(tests, a_product_state_flips_and_final_phases_take_one_table);
  tcase_add_test(tests, a_rotation_takes_two_operations_and_a_run_of_phases_four);
  tcase_add_test(tests, only_the_light_cone_is_simulated);
  tcase_add_test(tests, qubits_in_a_basis_state_stay_out_of_the_state);
  tcase_add_test(tests, what_no_parameter_reaches_is_planned_once_for_all_rows);
  tcase_add_test(tests, a_large_state_takes_few_passes);
  tcase_add_test(tests, a_shallow_circuit_costs_an_amplitude_no_more_when_it_is_wider);
  tcase_add_test(tests, ten_times_the_gates_take_ten_times_the_work_and_no_more_coefficients);
  tcase_add_test(tests, diagonal_observables_share_one_sweep_of_the_last_pass);
  tcase_add_test(tests, words_with_the_same_flips_share_a_sweep_and_many_flips_a_pass);
  tcase_add_test(tests, an_observable_needs_only_its_light_cone);
  tcase_add_loop_test(tests, a_fixed_circuit_runs_once_whether_or_not_its_observable_varies, 0, 2);
  tcase_add_test(tests, a_prepared_state_adds_no_values_and_no_pass);
}
