/* Shots on the CPU: the cases for all devices, and what needs no second one. */
#include "executable.h"
#include "shot_trial.h"
#include "shots/sampling.h"
#include "support.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static qv_context *contexts[2];

qv_context *shot_context(bool is_other) {
  if (!contexts[is_other]) contexts[is_other] = test_context(is_other ? 3 : 1, 0);
  return contexts[is_other];
}

static void destroy_contexts(void) {
  for (size_t i = 0; i < QV_LENGTH(contexts); i++) {
    qv_context_destroy(contexts[i]);
    contexts[i] = NULL;
  }
}

static double binomial_mass(double n, double p, double k) {
  return exp(lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1) + k * log(p) + (n - k) * log1p(-p));
}

/* On both sides of each change of method. */
START_TEST(binomial_numbers_have_the_binomial_distribution) {
  enum { DRAWS = 100000 };
  static const double cases[][2] = {{1, 0.3},   {20, 0.5},    {21, 0.5},      {21, 0.5000012},
                                    {40, 0.74}, {1000, 0.01}, {1000, 0.0101}, {3000, 0.9}};
  double n = cases[_i][0], p = cases[_i][1];
  double *counts = test_allocate((size_t)n + 1, sizeof *counts);
  double *masses = test_allocate((size_t)n + 1, sizeof *masses);
  for (size_t k = 0; k <= (size_t)n; k++) masses[k] = binomial_mass(n, p, (double)k);
  for (uint64_t i = 0; i < DRAWS; i++)
    counts[(size_t)qv_binomial(n, 3 * p, 3 * (1 - p), qv_draws_of(1, (uint64_t)_i, 0), i)]++;
  CHECK_NORMAL(shot_chi_square(counts, masses, (size_t)n + 1), "the fit");
  free(counts);
  free(masses);
}
END_TEST

START_TEST(binomial_numbers_keep_their_shape_at_the_most_shots) {
  enum { DRAWS = 100000, BINS = 64 };
  double n = 0x1p53, p = 0.3, counts[BINS] = {0}, masses[BINS];
  for (size_t i = 0; i < BINS; i++) masses[i] = 1;
  for (uint64_t i = 0; i < DRAWS; i++) {
    double z = (qv_binomial(n, p, 1 - p, qv_draws_of(2, 0, 0), i) - n * p) / sqrt(n * p * (1 - p));
    counts[(size_t)(BINS * erfc(z / M_SQRT2) / 2)]++;
  }
  CHECK_NORMAL(shot_chi_square(counts, masses, BINS), "the fit");
}
END_TEST

/* The root is made too heavy, as rounding can make it, so that half of the shots overshoot. */
START_TEST(a_draw_never_lands_on_a_weight_of_zero) {
  double urn[16] = {[9] = 1, [12] = 1};
  qv_urn_sum(urn, 1, 2, 3);
  urn[1] *= 2;
  uint64_t outcomes[QV_URN_HANDFUL];
  for (uint64_t shot = 0; shot < 256; shot += QV_URN_HANDFUL) {
    qv_urn_draw(urn, 3, qv_draws_of(0, 0, 0), shot, outcomes);
    for (size_t i = 0; i < QV_URN_HANDFUL; i++) ck_assert(outcomes[i] == 1 || outcomes[i] == 4);
  }
}
END_TEST

START_TEST(the_chi_square_test_sees_a_small_bias) {
  double counts[] = {25700, 24300, 25000, 25000}, even[] = {1, 1, 1, 1};
  ck_assert(shot_chi_square(counts, even, 4) > SHOT_SIGMAS);
}
END_TEST

START_TEST(an_eigenbasis_gives_its_matrix_back) {
  uint64_t seed = (uint64_t)_i;
  size_t size = (size_t)2 << _i % 5;
  double complex *matrix = test_allocate(3 * size * size, sizeof *matrix);
  double complex *copy = matrix + size * size, *gate = copy + size * size;
  double values[32], scale = _i < 5 ? 1e200 : 1e-200;
  /* The later matrices have rank 1, and so many equal eigenvalues. */
  for (size_t i = 0; i < size; i++)
    for (size_t j = 0; j <= i; j++) {
      double complex entry = _i < 5 ? test_uniform(&seed, -1, 1) + I * test_uniform(&seed, -1, 1)
                                    : cexp(I * (double)(i - j));
      matrix[i * size + j] = copy[i * size + j] = scale * (i == j ? creal(entry) : entry);
      matrix[j * size + i] = copy[j * size + i] = conj(matrix[i * size + j]);
    }
  qv_diagonalize((double *)copy, size, (double *)gate, values);
  for (size_t i = 0; i < size * size; i++) {
    double complex entry = 0, dot = 0;
    for (size_t k = 0; k < size; k++) {
      double complex product = conj(gate[k * size + i / size]) * gate[k * size + i % size];
      entry += values[k] * product;
      dot += product;
    }
    CHECK(cabs(entry - matrix[i]) < 1e-12 * scale, "entry %zu is wrong", i);
    CHECK(cabs(dot - (i / size == i % size)) < 1e-13, "the gate is not unitary");
  }
  free(matrix);
}
END_TEST

static const qv_sampling *sampling_of(qv_executable *executable) {
  return executable->bound.plan->sampling;
}

static qv_executable *layered(uint32_t qubits, size_t layers, qv_request *request) {
  qv_executable *executable =
      test_executable(shot_context(true), test_layered_program(qubits, layers), request);
  qv_request_destroy(request);
  return executable;
}

START_TEST(bases_are_few_and_a_long_circuit_runs_once_for_all) {
  qv_request *request = shot_request(100);
  shot_add_word(request, QV_RESULT_EXPVAL, "X+IZ+XX+YY+ZZ+IXX+IYY+IZZ+IIXX+IIYY+IIZZ+Z");
  qv_executable *executable = layered(4, _i ? 40 : 1, request);
  const qv_sampling *sampling = sampling_of(executable);
  ck_assert_uint_eq(sampling->survey->bases.count, 3);
  ck_assert_uint_eq(sampling->plans.count, _i ? 2 : 1);
  ck_assert_uint_eq(sampling->state_columns, _i ? 32 : 0);
  qv_executable_destroy(executable);
}
END_TEST

START_TEST(frequencies_of_more_shots_take_no_more_work_or_memory) {
  qv_executable *few = layered(8, 2, shot_request(1000000));
  qv_executable *many = layered(8, 2, shot_request(UINT64_C(1) << 53));
  ck_assert(sampling_of(many)->step_nanoseconds == sampling_of(few)->step_nanoseconds);
  ck_assert_uint_eq(qv_executable_describe(many).workspace_bytes,
                    qv_executable_describe(few).workspace_bytes);
  qv_executable_destroy(few);
  qv_executable_destroy(many);
}
END_TEST

static void check_refusal(uint32_t qubits, qv_request *request, qv_code code, const char *words) {
  qv_program *program = test_layered_program(qubits, 1);
  qv_executable *executable;
  CHECK_FAILS(qv_executable_create(shot_context(false), program, request, &executable), code,
              words);
  qv_request_destroy(request);
  qv_program_destroy(program);
}

START_TEST(what_shots_cannot_give_is_refused_by_name) {
  qv_request *request = shot_request(5);
  CHECK_OK(qv_request_add_state(request));
  check_refusal(2, request, QV_CODE_UNSUPPORTED, "result 0 is the state");
  request = shot_request(5);
  shot_add_word(request, QV_RESULT_EXPVAL, "Z");
  CHECK_OK(qv_request_add_jacobian(request, NULL, 0));
  check_refusal(2, request, QV_CODE_UNSUPPORTED, "result 1 is a derivative");
  request = shot_request(0);
  CHECK_OK(qv_request_add_samples(request, NULL, 0));
  check_refusal(2, request, QV_CODE_INVALID_ARGUMENT, "the request has no shots");
  request = shot_request(5);
  CHECK_OK(qv_request_add_samples(request, (uint32_t[]){2}, 1));
  check_refusal(2, request, QV_CODE_INVALID_ARGUMENT, "names qubit 2; the program has 2");
  request = shot_request(UINT64_C(1) << 53);
  CHECK_OK(qv_request_add_samples(request, NULL, 0));
  check_refusal(2, request, QV_CODE_OUT_OF_MEMORY, "9007199254740992 shots takes 64");
  request = shot_request(5);
  CHECK_OK(qv_request_add_samples(request, NULL, 0));
  check_refusal(70, request, QV_CODE_OUT_OF_MEMORY, "more than 64 qubits");

  enum { WORDS = 1100, LENGTH = 8 };
  char sum[WORDS * LENGTH];
  for (size_t word = 0; word < WORDS; word++)
    for (size_t i = 0, rest = word; i < LENGTH; i++, rest /= 3)
      sum[word * LENGTH + i] = "XYZ+"[i + 1 < LENGTH ? rest % 3 : 3];
  sum[sizeof sum - 1] = 0;
  request = shot_request(5);
  shot_add_word(request, QV_RESULT_VARIANCE, sum);
  check_refusal(7, request, QV_CODE_UNSUPPORTED, "more than 1024 Pauli words");
}
END_TEST

static bool stop_at_second_report(void *user, double fraction) {
  double *seen = user;
  ck_assert(fraction >= seen[1] && fraction < 1);
  seen[1] = fraction;
  return ++seen[0] < 2;
}

/* In one long row, and among many short ones. */
START_TEST(drawing_reports_progress_and_can_be_cancelled) {
  size_t rows = _i ? 100000 : 1;
  qv_request *request = shot_request(_i ? 1000 : 50000000);
  CHECK_OK(qv_request_add_samples(request, NULL, 0));
  qv_executable *executable = layered(6, 1, request);
  double seen[2] = {0};
  qv_executable_set_progress(executable, stop_at_second_report, seen);
  size_t columns = qv_executable_result_columns(executable, 0);
  /* Pages that are never written cost nothing. */
  qv_slice out = {test_allocate(rows * columns, 8), rows, columns, (ptrdiff_t)columns};
  CHECK_FAILS(qv_executable_probs(executable, shot_same_rows(rows), out), QV_CODE_CANCELLED, "");
  ck_assert(seen[0] == 2);
  ck_assert_uint_eq(((uint64_t *)out.data)[rows * columns - 1], 0);
  free(out.data);
  qv_executable_destroy(executable);
}
END_TEST

/* A deep urn, so that the vector code fetches ahead. */
START_TEST(every_instruction_set_draws_the_same_shots) {
  qv_context *portable;
  CHECK_OK(qv_context_create(
      &(qv_context_options){.device = QV_DEVICE_CPU, .instruction_set = "portable"}, &portable));
  qv_request *request = shot_request(5003);
  CHECK_OK(qv_request_add_samples(request, NULL, 0));
  qv_executable *plain = test_executable(portable, test_layered_program(14, 2), request);
  shot_results wanted = shot_results_for(plain, 1);
  CHECK_OK(shot_run_rows(plain, shot_same_rows(1), UINT64_MAX, 0, 1, &wanted));
  shot_results got = shot_run(test_layered_program(14, 2), request, shot_same_rows(1), UINT64_MAX);
  ck_assert(memcmp(got.data[0], wanted.data[0], 5003 * sizeof(uint64_t)) == 0);
  shot_results_destroy(&got);
  shot_results_destroy(&wanted);
  qv_executable_destroy(plain);
  qv_context_destroy(portable);
}
END_TEST

/* The samples lie by row, with the batch's axes exchanged, or with each shot's rows together. */
START_TEST(a_maps_points_are_rows_in_row_major_order_whatever_the_strides) {
  enum { FIRST = 4, OUTER = 3, INNER = 5, ROWS = OUTER * INNER, SHOTS = 7 };
  qv_request *request = shot_request(SHOTS);
  CHECK_OK(qv_request_add_samples(request, NULL, 0));
  qv_executable *executable = layered(5, 2, request);
  shot_results wanted = shot_results_for(executable, FIRST + ROWS);
  CHECK_OK(shot_run_rows(executable, shot_same_rows(1), 8, FIRST, FIRST + ROWS, &wanted));
  uint64_t got[ROWS * SHOTS];
  const int64_t *steps = (int64_t[][3]){
      {(int64_t)INNER * SHOTS, SHOTS, 1}, {SHOTS, (int64_t)OUTER * SHOTS, 1}, {INNER, 1, ROWS}}[_i];
  qv_view in = {(void *)shot_same_rows(1).data, QV_DTYPE_FLOAT64, 1, {TEST_PARAMETERS}, {1}};
  qv_view out = {got, QV_DTYPE_UINT64, 3, {OUTER, INNER, SHOTS}, {steps[0], steps[1], steps[2]}};
  CHECK_OK(qv_executable_map_seeded(executable, 2, &(qv_mapped_view){&in, (int32_t[]){-1, -1}}, 1,
                                    &(qv_mapped_view){&out, (int32_t[]){0, 1}}, 1,
                                    (qv_randomness){8, FIRST}, NULL));
  for (int64_t row = 0; row < ROWS; row++)
    for (int64_t shot = 0; shot < SHOTS; shot++)
      ck_assert_uint_eq(got[row / INNER * steps[0] + row % INNER * steps[1] + shot * steps[2]],
                        shot_samples(&wanted, 0, FIRST + (size_t)row)[shot]);
  shot_results_destroy(&wanted);
  qv_executable_destroy(executable);
}
END_TEST

/* A coin, thrown under two seeds, under the first again, and then more often. */
START_TEST(a_tape_plans_anew_for_other_shots_and_not_for_another_seed) {
  qv_tape *tape;
  CHECK_OK(qv_tape_create(shot_context(false), &tape));
  uint64_t samples[4][65] = {0};
  qv_work_counts counts = {0};
  for (uint64_t run = 0; run < 4; run++) {
    int64_t shots = run < 3 ? 64 : 65;
    CHECK_OK(qv_tape_begin(tape, 1, (qv_location){0}));
    CHECK_OK(qv_tape_set_shots(tape, (uint64_t)shots, (qv_randomness){.seed = run % 2}));
    CHECK_OK(qv_tape_add_gate(
        tape, &(qv_tape_gate){.kind = QV_GATE_H, .qubits = (int64_t[]){0}, .target_count = 1}));
    CHECK_OK(qv_tape_add_result(tape, QV_RESULT_SAMPLES, NULL, 0, (qv_location){0}));
    CHECK_OK(
        qv_tape_run(tape, &(qv_view){samples[run], QV_DTYPE_UINT64, 1, {shots}, {1}}, 1, &counts));
    ck_assert_uint_eq(counts.plans, run < 3 ? 1 : 2);
  }
  ck_assert(memcmp(samples[0], samples[1], sizeof *samples) != 0);
  ck_assert(memcmp(samples[0], samples[2], sizeof *samples) == 0);
  qv_tape_destroy(tape);
}
END_TEST

static void run_case(const test_case *cases, int number) {
  for (int i = 0; i < cases[number].count; i++) cases[number].run(i);
}

START_TEST(exact_cases) { run_case(shot_cases, _i); }
END_TEST

START_TEST(statistical_cases) { run_case(shot_statistics, _i); }
END_TEST

void test_register(TCase *tests) {
  tcase_add_checked_fixture(tests, NULL, destroy_contexts);
  tcase_add_loop_test(tests, exact_cases, 0, count_cases(shot_cases));
  tcase_add_loop_test(tests, statistical_cases, 0, count_cases(shot_statistics));
  tcase_add_loop_test(tests, binomial_numbers_have_the_binomial_distribution, 0, 8);
  tcase_add_test(tests, binomial_numbers_keep_their_shape_at_the_most_shots);
  tcase_add_test(tests, a_draw_never_lands_on_a_weight_of_zero);
  tcase_add_test(tests, the_chi_square_test_sees_a_small_bias);
  tcase_add_loop_test(tests, an_eigenbasis_gives_its_matrix_back, 0, 10);
  tcase_add_loop_test(tests, bases_are_few_and_a_long_circuit_runs_once_for_all, 0, 2);
  tcase_add_test(tests, frequencies_of_more_shots_take_no_more_work_or_memory);
  tcase_add_test(tests, every_instruction_set_draws_the_same_shots);
  tcase_add_loop_test(tests, a_maps_points_are_rows_in_row_major_order_whatever_the_strides, 0, 3);
  tcase_add_test(tests, a_tape_plans_anew_for_other_shots_and_not_for_another_seed);
  tcase_add_test(tests, what_shots_cannot_give_is_refused_by_name);
  tcase_add_loop_test(tests, drawing_reports_progress_and_can_be_cancelled, 0, 2);
}
