/* Derivatives where the answer is known in closed form, what they cost, and what is refused. */
#include "executable.h"
#include "helpers.h"
#include "support.h"

#include <math.h>
#include <stdlib.h>

static void ask_for_z(qv_request *request, qv_result_kind kind, uint32_t qubit) {
  const qv_observable_term term = {{.constant = 1}, &(qv_pauli){qubit, 'Z'}, 1, NULL, 0};
  CHECK_OK((kind == QV_RESULT_EXPVAL ? qv_request_add_expval : qv_request_add_variance)(
      request, (qv_observable){&term, 1}));
}

static qv_request *request_for_z(uint32_t qubit) {
  qv_request *request;
  CHECK_OK(qv_request_create(&request));
  ask_for_z(request, QV_RESULT_EXPVAL, qubit);
  return request;
}

/* The derivatives by a and b of `angle`, from those of cos(angle + 1). Destroys the program. */
static void differentiate_angle(qv_program *program, qv_value angle, double a, double b,
                                double *out_slopes) {
  angle = test_operation(program, QV_OPERATOR_ADD, angle, test_constant(program, 1));
  CHECK_OK(test_rotate(program, QV_GATE_RY, 0, angle, (qv_location){0}));
  qv_request *request = request_for_z(0);
  const qv_observable_term x = {{.constant = 1}, &(qv_pauli){0, 'X'}, 1, NULL, 0};
  CHECK_OK(qv_request_add_expval(request, (qv_observable){&x, 1}));
  CHECK_OK(qv_request_add_jacobian(request, NULL, 0));
  qv_context *context = test_context(1, 0);
  qv_executable *executable = test_executable(context, program, request);
  double cosine, sine, slopes[4];
  const qv_slice out[] = {{&cosine, 1, 1, 1}, {&sine, 1, 1, 1}, {slopes, 1, 4, 4}};
  CHECK_OK(qv_executable_run(executable, &(qv_table){(double[]){a, b}, 1, 2, 2, 1}, 1, out, 3));
  for (size_t i = 0; i < 2; i++) out_slopes[i] = cosine * slopes[2 + i] - sine * slopes[i];
  qv_executable_destroy(executable);
  qv_context_destroy(context);
  qv_request_destroy(request);
}

static qv_program *program_of_two(void) {
  qv_program *program;
  CHECK_OK(qv_program_create(1, 0, 2, &program));
  return program;
}

static void differentiate_operator(qv_operator op, double a, double b, double *out_slopes) {
  qv_program *program = program_of_two();
  qv_value left = test_parameter(program, 0), right = test_parameter(program, 1);
  differentiate_angle(program, test_operation(program, op, left, right), a, b, out_slopes);
}

START_TEST(each_operator_has_the_slopes_of_its_differences) {
  static const double points[][2] = {{0.7, 0.3}, {0.4, -1.7}, {-0.6, 0.25}, {-0.8, -2}};
  const double step = 1e-6;
  qv_operator op = (qv_operator)_i;
  for (size_t i = 0; i < QV_LENGTH(points); i++) {
    double a = points[i][0], b = points[i][1], slopes[2];
    if (!isfinite(qv_operator_evaluate(op, a, b + step))) continue;
    differentiate_operator(op, a, b, slopes);
    double by_a = qv_operator_evaluate(op, a + step, b) - qv_operator_evaluate(op, a - step, b);
    double by_b = qv_operator_evaluate(op, a, b + step) - qv_operator_evaluate(op, a, b - step);
    ck_assert_double_eq_tol(slopes[0], by_a / (2 * step), 1e-7);
    ck_assert_double_eq_tol(slopes[1], by_b / (2 * step), 1e-7);
  }
}
END_TEST

START_TEST(kinks_take_the_mean_of_both_sides_and_constant_powers_none) {
  static const struct {
    qv_operator op;
    double a, b, by_a, by_b;
  } cases[] = {{QV_OPERATOR_ABS, 0, 0, 0, 0},     {QV_OPERATOR_MIN, 1, 1, 0.5, 0.5},
               {QV_OPERATOR_MAX, 1, 1, 0.5, 0.5}, {QV_OPERATOR_POW, 0, 2, 0, 0},
               {QV_OPERATOR_POW, 0, 1, 1, 0},     {QV_OPERATOR_KEEP, 3, 0, 0, 0}};
  for (size_t i = 0; i < QV_LENGTH(cases); i++) {
    double slopes[2];
    differentiate_operator(cases[i].op, cases[i].a, cases[i].b, slopes);
    ck_assert_double_eq_tol(slopes[0], cases[i].by_a, 1e-14);
    ck_assert_double_eq_tol(slopes[1], cases[i].by_b, 1e-14);
  }
}
END_TEST

START_TEST(a_branch_that_is_not_taken_may_have_no_slope) {
  qv_program *program = program_of_two();
  qv_value a = test_parameter(program, 0), b = test_parameter(program, 1);
  qv_value positive = test_operation(program, QV_OPERATOR_LESS, test_constant(program, 0), a);
  qv_value root = test_operation(program, QV_OPERATOR_SQRT, a, a);
  qv_value kept = test_operation(program, QV_OPERATOR_KEEP, root, positive);
  double slopes[2];
  differentiate_angle(program, test_operation(program, QV_OPERATOR_ADD, kept, b), -2, 0.3, slopes);
  ck_assert_double_eq(slopes[0], 0);
  ck_assert_double_eq_tol(slopes[1], 1, 1e-14);
}
END_TEST

/* Qubit 1 is outside the light cone, and no gate reads column 2.
 */
START_TEST(parameters_that_reach_no_value_give_exact_zeros) {
  enum { ROWS = 11 };
  qv_program *program;
  CHECK_OK(qv_program_create(2, 0, 3, &program));
  for (uint32_t i = 0; i < 2; i++)
    CHECK_OK(test_rotate(program, QV_GATE_RX, i, test_parameter(program, i), (qv_location){0}));
  qv_request *request = request_for_z(0);
  CHECK_OK(qv_request_add_vjp(request, (uint32_t[]){2, 0, 1}, 3));
  CHECK_OK(qv_request_add_vjp(request, (uint32_t[]){0}, 0));
  CHECK_OK(qv_request_omit_values(request));
  qv_context *context = test_context(1, 0);
  qv_executable *executable = test_executable(context, program, request);
  double table[ROWS][4], out[ROWS][3];
  for (size_t i = 0; i < (size_t)4 * ROWS; i++) table[i / 4][i % 4] = 0.1 * (double)(i + 1);
  table[5][3] = NAN;
  const qv_slice slices[] = {{out, ROWS, 3, 3}, {NULL, ROWS, 0, 0}};
  CHECK_OK(qv_executable_run(executable, &(qv_table){table[0], ROWS, 4, 4, 1}, 1, slices, 2));
  for (size_t row = 0; row < ROWS; row++) {
    ck_assert(out[row][0] == 0 && out[row][2] == 0);
    if (row == 5)
      ck_assert_double_nan(out[row][1]);
    else
      ck_assert_double_eq_tol(out[row][1], -sin(table[row][0]) * table[row][3], 1e-14);
  }
  qv_executable_destroy(executable);
  qv_context_destroy(context);
  qv_request_destroy(request);
}
END_TEST

/* Layers of RY and RZ and a ring of CX, with a parameter for each rotation. */
static qv_program *ansatz(uint32_t qubits, uint32_t layers) {
  qv_program *program;
  CHECK_OK(qv_program_create(qubits, 0, 2 * qubits * layers, &program));
  for (uint32_t i = 0; i < 2 * qubits * layers; i++) {
    CHECK_OK(test_rotate(program, i % 2 ? QV_GATE_RZ : QV_GATE_RY, i / 2 % qubits,
                         test_parameter(program, i), (qv_location){0}));
    for (uint32_t q = 0; (i + 1) % (2 * qubits) == 0 && q < qubits; q++)
      CHECK_OK(qv_program_add_gate(program, &(qv_gate){.kind = QV_GATE_X,
                                                       .targets = &(uint32_t){(q + 1) % qubits},
                                                       .target_count = 1,
                                                       .controls = &(qv_control){q, false},
                                                       .control_count = 1}));
  }
  return program;
}

typedef struct cost {
  size_t states;
  double operations, backward_passes; /* a pass counts by the part of the state that it covers */
} cost;

/* Destroys both. */
static cost cost_of(qv_program *program, qv_request *request) {
  qv_context *context = test_context(1, 0);
  qv_executable *executable = test_executable(context, program, request);
  qv_executable_info info = qv_executable_describe(executable);
  cost c = {info.min_workspace_bytes / info.state_bytes, info.operations_per_amplitude, 0};
  const qv_plan *plan = executable->bound.plan;
  for (size_t i = 0; plan->gradient && i < plan->gradient->pass_count; i++)
    c.backward_passes += ldexp(1, plan->gradient->passes[i].state_bits - plan->vector_bits);
  qv_executable_destroy(executable);
  qv_context_destroy(context);
  qv_request_destroy(request);
  return c;
}

static cost cost_of_values(uint32_t layers, qv_result_kind kind, uint32_t values, bool is_vjp) {
  qv_request *request;
  CHECK_OK(qv_request_create(&request));
  for (uint32_t i = 0; i < values; i++) ask_for_z(request, kind, i);
  CHECK_OK((is_vjp ? qv_request_add_vjp : qv_request_add_jacobian)(request, NULL, 0));
  return cost_of(ansatz(20, layers), request);
}

START_TEST(a_row_takes_two_or_three_states_whatever_its_parameters) {
  uint32_t layers = _i ? 30 : 2;
  ck_assert_uint_eq(cost_of_values(layers, QV_RESULT_EXPVAL, 1, false).states, 2);
  ck_assert_uint_eq(cost_of_values(layers, QV_RESULT_EXPVAL, 9, true).states, 2);
  ck_assert_uint_eq(cost_of_values(layers, QV_RESULT_EXPVAL, 9, false).states, 3);
  ck_assert_uint_eq(cost_of_values(layers, QV_RESULT_VARIANCE, 9, false).states, 3);
}
END_TEST

START_TEST(a_gradient_takes_about_four_times_the_arithmetic_of_its_value) {
  double forward = cost_of(ansatz(20, 12), request_for_z(0)).operations;
  ck_assert_double_lt(cost_of_values(12, QV_RESULT_EXPVAL, 1, false).operations, 4.3 * forward);
  ck_assert_double_lt(cost_of_values(12, QV_RESULT_EXPVAL, 9, true).operations, 4.3 * forward);
  ck_assert_double_lt(cost_of_values(12, QV_RESULT_EXPVAL, 3, false).operations, 11 * forward);
}
END_TEST

static cost cost_by(uint32_t parameter) {
  qv_request *request = request_for_z(0);
  CHECK_OK(qv_request_add_jacobian(request, &parameter, 1));
  return cost_of(ansatz(20, 12), request);
}

START_TEST(the_backward_passes_stop_at_the_first_wanted_gate) {
  enum { LAYER = 40 };
  cost early = cost_by(2), late = cost_by(11 * LAYER + 2), pruned = cost_by(11 * LAYER + 3);
  double forward = cost_of(ansatz(20, 12), request_for_z(0)).operations;
  ck_assert_double_lt(early.operations, 3.3 * forward);
  ck_assert_double_gt(early.backward_passes, 3);
  ck_assert_double_lt(late.operations, 1.1 * forward);
  ck_assert_double_eq(late.backward_passes, 1);
  ck_assert_double_eq(pruned.backward_passes, 0);
  ck_assert_uint_eq(pruned.states, 1);
}
END_TEST

START_TEST(the_state_shrinks_on_the_way_back) {
  /* The first layer's 40 gates alone would take over 150 operations on the whole state. */
  ck_assert_double_lt(cost_of_values(1, QV_RESULT_EXPVAL, 20, true).operations, 90);
}
END_TEST

static qv_status try_request(qv_request *request, uint64_t memory_limit) {
  qv_context *context = test_context(1, memory_limit);
  qv_program *program = ansatz(16, 2);
  qv_executable *executable;
  qv_status status = qv_executable_create(context, program, request, &executable);
  qv_executable_destroy(executable);
  qv_program_destroy(program);
  qv_context_destroy(context);
  qv_request_destroy(request);
  return status;
}

static qv_request *jacobian_by(const uint32_t *parameters, size_t count) {
  qv_request *request = request_for_z(15);
  CHECK_OK(qv_request_add_jacobian(request, parameters, count));
  return request;
}

START_TEST(bad_derivatives_are_refused_with_their_cause) {
  CHECK_FAILS(try_request(jacobian_by((uint32_t[]){64}, 1), 0), QV_CODE_INVALID_ARGUMENT,
              "by parameter 64; the program has 64");
  CHECK_FAILS(try_request(jacobian_by((uint32_t[]){3, 1, 3}, 3), 0), QV_CODE_INVALID_ARGUMENT,
              "names parameter 3 twice");
  CHECK_FAILS(try_request(jacobian_by(NULL, 0), 3 << 19), QV_CODE_OUT_OF_MEMORY,
              "need 2 states of 16 qubits");
  qv_request *request = request_for_z(0);
  CHECK_OK(qv_request_omit_values(request));
  CHECK_FAILS(try_request(request, 0), QV_CODE_INVALID_ARGUMENT, "has no derivative");
}
END_TEST

static bool cancel_past_half(void *user, double fraction) {
  double *last = user;
  CHECK(fraction >= *last && fraction <= 1, "progress went from %g to %g", *last, fraction);
  *last = fraction;
  return fraction < 0.5;
}

START_TEST(a_long_jacobian_reports_progress_and_can_be_cancelled) {
  enum { QUBITS = 14, PARAMETERS = 4 * QUBITS, OUTCOMES = 1024 };
  qv_request *request;
  CHECK_OK(qv_request_create(&request));
  CHECK_OK(qv_request_add_probs(request, (uint32_t[]){0, 1, 2, 3, 4, 5, 6, 7, 8, 13}, 10));
  CHECK_OK(qv_request_add_jacobian(request, NULL, 0));
  CHECK_OK(qv_request_omit_values(request));
  qv_context *context = test_context(1, 0);
  qv_executable *executable = test_executable(context, ansatz(QUBITS, 2), request);
  size_t columns = (size_t)OUTCOMES * PARAMETERS;
  double last = 0, row[PARAMETERS] = {0}, *out = test_allocate(columns, sizeof *out);
  qv_executable_set_progress(executable, cancel_past_half, &last);
  CHECK_FAILS(qv_executable_probs(executable, (qv_table){row, 1, PARAMETERS, PARAMETERS, 1},
                                  (qv_slice){out, 1, columns, (ptrdiff_t)columns}),
              QV_CODE_CANCELLED, "cancelled");
  ck_assert_double_lt(last, 1);
  free(out);
  qv_executable_destroy(executable);
  qv_context_destroy(context);
  qv_request_destroy(request);
}
END_TEST

void test_register(TCase *tests) {
  tcase_add_loop_test(tests, each_operator_has_the_slopes_of_its_differences, 0, QV_OPERATOR_COUNT);
  tcase_add_test(tests, kinks_take_the_mean_of_both_sides_and_constant_powers_none);
  tcase_add_test(tests, a_branch_that_is_not_taken_may_have_no_slope);
  tcase_add_test(tests, parameters_that_reach_no_value_give_exact_zeros);
  tcase_add_loop_test(tests, a_row_takes_two_or_three_states_whatever_its_parameters, 0, 2);
  tcase_add_test(tests, a_gradient_takes_about_four_times_the_arithmetic_of_its_value);
  tcase_add_test(tests, the_backward_passes_stop_at_the_first_wanted_gate);
  tcase_add_test(tests, the_state_shrinks_on_the_way_back);
  tcase_add_test(tests, bad_derivatives_are_refused_with_their_cause);
  tcase_add_test(tests, a_long_jacobian_reports_progress_and_can_be_cancelled);
}
