/* Shots against the reference's exact answers. Every seed is fixed, so a case that passes once
 * always does. */
#include "shot_trial.h"

#include <math.h>
#include <stdlib.h>

static double *reference_probabilities(const test_circuit *circuit, const double *row) {
  double complex *state = reference_state(circuit, row);
  double *probabilities = test_allocate((size_t)1 << circuit->qubit_count, sizeof *probabilities);
  for (size_t i = 0; i < (size_t)1 << circuit->qubit_count; i++)
    probabilities[i] = creal(state[i] * conj(state[i]));
  free(state);
  return probabilities;
}

static double *random_rows(uint64_t *seed, size_t rows, size_t columns) {
  double *table = test_allocate(rows * columns, sizeof *table);
  for (size_t i = 0; i < rows * columns; i++) table[i] = test_uniform(seed, -3, 3);
  return table;
}

static void samples_fit_each_rows_own_distribution(int index) {
  enum { ROWS = 3, SHOTS = 20001 };
  uint64_t seed = 100 + (uint64_t)index;
  uint32_t qubits = (uint32_t[]){1, 2, 4, 7, 9, 12}[index];
  test_circuit circuit = test_random_circuit(&seed, qubits, 8 * (size_t)qubits);
  test_add_layer(&circuit, &seed);
  qv_request *request = shot_request(SHOTS);
  CHECK_OK(qv_request_set_precision(request, index % 2 ? QV_PRECISION_F32 : QV_PRECISION_F64));
  CHECK_OK(qv_request_add_samples(request, NULL, 0));
  double *table = random_rows(&seed, ROWS, TEST_PARAMETERS);
  shot_results results =
      shot_run(test_program(&circuit), request,
               (qv_table){table, ROWS, TEST_PARAMETERS, TEST_PARAMETERS, 1}, seed);
  for (size_t row = 0; row < ROWS; row++) {
    double *exact = reference_probabilities(&circuit, table + row * TEST_PARAMETERS);
    double *counts = test_allocate((size_t)1 << qubits, sizeof *counts);
    for (size_t i = 0; i < SHOTS; i++) {
      CHECK(shot_samples(&results, 0, row)[i] >> qubits == 0, "a sample has too many bits");
      counts[shot_samples(&results, 0, row)[i]]++;
    }
    CHECK_NORMAL(shot_chi_square(counts, exact, (size_t)1 << qubits), "the fit");
    free(counts);
    free(exact);
  }
  free(table);
  shot_results_destroy(&results);
  test_circuit_destroy(&circuit);
}

/* Of n shots with chance p: Bernstein's bound at e^-20, which holds for rare outcomes too. */
static bool is_likely(double frequency, double p, double n) {
  return fabs(frequency - p) * n <= 14 + sqrt(40 * n * fabs(p * (1 - p)));
}

/* Marginals, measured bits, both bit orders and picked outcomes; drawn, and dealt. */
static void frequencies_fit_any_request_of_probabilities(int index) {
  uint64_t seed = 200 + (uint64_t)index, shots = (uint64_t[]){900, 30000, 1000000000}[index % 3];
  uint32_t qubits = 1 + (uint32_t)test_random(&seed, 11);
  test_circuit circuit = test_random_circuit(&seed, qubits, 1 + test_random(&seed, 60));
  qv_program *program = test_program(&circuit);
  question q;
  question_of_probs(&q, &seed, program, true);
  qv_request *request = question_request(&q, program);
  CHECK_OK(qv_request_set_shots(request, shots));
  shot_results results = shot_run(program, request, shot_same_rows(2), seed);
  double *exact = test_allocate(q.columns, sizeof *exact), scale;
  double *counts = test_allocate(q.columns, sizeof *counts), total = 0;
  question_answer(&q, &circuit, shot_same_rows(1).data, exact, &scale);
  for (size_t i = 0; i < q.columns; i++) {
    double frequency = shot_real(&results, 0, 1, i);
    total += counts[i] = round(frequency * (double)shots);
    CHECK(counts[i] / (double)shots == frequency, "a frequency is not of whole shots");
    CHECK(is_likely(frequency, exact[i], (double)shots), "column %zu is %g, not %g", i, frequency,
          exact[i]);
  }
  if (!q.outcome_count) {
    CHECK(total == (double)shots, "the counts add up to %.0f", total);
    CHECK_NORMAL(shot_chi_square(counts, exact, q.columns), "the fit");
  }
  free(exact);
  free(counts);
  shot_results_destroy(&results);
  test_circuit_destroy(&circuit);
}

/* So many shots leave no room for a wrong basis, sign or eigenvalue. Odd cases have long circuits,
 * whose state is kept between bases. */
static void estimates_of_very_many_shots_are_the_exact_values(int index) {
  enum { ROWS = 3 };
  uint64_t seed = 300 + (uint64_t)index;
  uint32_t qubits = 1 + (uint32_t)test_random(&seed, 4);
  bool is_f32 = index % 8 >= 6;
  test_circuit circuit = test_random_circuit(&seed, qubits, test_random(&seed, 12));
  for (int layer = 0; index % 2 && layer < 20; layer++) {
    test_add_layer(&circuit, &seed);
    if (qubits > 1) test_add_random(&circuit, &seed, QV_GATE_RY, 0, 1);
  }
  if (index % 5 == 0) test_prepare(&circuit, &seed, qubits);
  size_t columns = test_columns(&circuit);
  double *table = random_rows(&seed, ROWS, columns);
  for (double *row = table; row < table + ROWS * columns; row += columns) {
    double norm = 0;
    for (size_t i = TEST_PARAMETERS; i < columns; i++) norm += row[i] * row[i];
    for (size_t i = TEST_PARAMETERS; i < columns; i++) row[i] /= sqrt(norm);
  }
  question q = {.reversed = index % 3 == 0};
  question_add(&q, &seed, qubits, QV_RESULT_EXPVAL, 20);
  question_add(&q, &seed, qubits, QV_RESULT_VARIANCE, 6);
  question_add(&q, &seed, qubits, QV_RESULT_VARIANCE, 1);
  if (index % 4 < 2) question_add(&q, &seed, qubits, QV_RESULT_PROBS, 0);
  qv_program *program = test_program(&circuit);
  qv_request *request = question_request(&q, program);
  CHECK_OK(qv_request_set_shots(request, UINT64_C(1) << 52));
  CHECK_OK(qv_request_set_precision(request, is_f32 ? QV_PRECISION_F32 : QV_PRECISION_F64));
  shot_results results =
      shot_run(program, request, (qv_table){table, ROWS, columns, (ptrdiff_t)columns, 1}, seed);
  for (size_t row = 0; row < ROWS; row++) {
    double *exact = test_allocate(q.columns, sizeof *exact), scales[TEST_MAX_RESULTS];
    question_answer(&q, &circuit, table + row * columns, exact, scales);
    for (size_t i = 0, first = 0; i < q.result_count; first += q.results[i++].columns)
      for (size_t j = 0; j < q.results[i].columns; j++) {
        double got = shot_real(&results, i, row, j), wanted = exact[first + j];
        CHECK(fabs(got - wanted) <= (is_f32 ? 1e-4 : 2e-6) * scales[i],
              "result %zu of row %zu is %.9g, not %.9g", i, row, got, wanted);
      }
    free(exact);
  }
  free(table);
  question_destroy(&q);
  shot_results_destroy(&results);
  test_circuit_destroy(&circuit);
}

/* Over rows that are all alike, it has the mean and the variance of that many signs. */
static void a_words_estimate_is_a_mean_of_signs(int index) {
  enum { ROWS = 4000 };
  double shots = (double[]){1, 7, 40, 1000, 1e12}[index];
  qv_program *program;
  CHECK_OK(qv_program_create(2, 0, TEST_PARAMETERS, &program));
  CHECK_OK(test_rotate(program, QV_GATE_RY, 0, test_parameter(program, 0), (qv_location){0}));
  CHECK_OK(test_rotate(program, QV_GATE_RX, 1, test_parameter(program, 1), (qv_location){0}));
  qv_request *request = shot_request((uint64_t)shots);
  shot_add_word(request, QV_RESULT_EXPVAL, "XY");
  shot_add_word(request, QV_RESULT_VARIANCE, "XY");
  qv_table table = shot_same_rows(ROWS);
  shot_results results = shot_run(program, request, table, 4);
  double exact = -sin(table.data[0]) * sin(table.data[1]), variance = 1 - exact * exact;
  double sum = 0, squares = 0, neighbours = 0, before = 0;
  for (size_t row = 0; row < ROWS; row++) {
    double mean = shot_real(&results, 0, row, 0), ones = round((1 - mean) * shots / 2);
    CHECK(mean == (shots - 2 * ones) / shots, "%.17g is no mean of %g signs", mean, shots);
    CHECK(fabs(shot_real(&results, 1, row, 0) - (1 - mean * mean)) < 1e-15,
          "the variance is not of the mean's shots");
    double z = (mean - exact) / sqrt(variance / shots);
    sum += z;
    squares += z * z;
    neighbours += z * before;
    before = z;
  }
  double excess_kurtosis = (4 / variance - 6) / shots;
  CHECK_NORMAL(sum / sqrt(ROWS), "the mean");
  CHECK_NORMAL((squares - ROWS) / sqrt(ROWS * (2 + excess_kurtosis)), "the variance");
  CHECK_NORMAL(neighbours / sqrt(ROWS), "the correlation of neighbouring rows");
  shot_results_destroy(&results);
}

/* X + Z takes two bases. Were their shots drawn from the same numbers, the variance would double.
 */
static void bases_have_shots_of_their_own(int index) {
  enum { ROWS = 3000 };
  double shots = index ? 5000 : 3;
  qv_program *program;
  CHECK_OK(qv_program_create(1, 0, 0, &program));
  CHECK_OK(test_rotate(program, QV_GATE_RY, 0, test_constant(program, M_PI_4), (qv_location){0}));
  qv_request *request = shot_request((uint64_t)shots);
  shot_add_word(request, QV_RESULT_EXPVAL, "X+Z");
  shot_results results = shot_run(program, request, (qv_table){.rows = ROWS}, 5);
  double squares = 0;
  for (size_t row = 0; row < ROWS; row++)
    squares += pow(shot_real(&results, 0, row, 0) - M_SQRT2, 2) * shots;
  CHECK_NORMAL((squares - ROWS) / sqrt(ROWS * (2 + 1 / shots)), "the variance");
  shot_results_destroy(&results);
}

static void check_pairs(const uint64_t *a, const uint64_t *b, size_t step, size_t count,
                        const double *exact, const char *what) {
  double counts[64] = {0}, products[64];
  for (size_t i = 0; i < 64; i++) products[i] = exact[i / 8] * exact[i % 8];
  for (size_t i = 0; i < count; i += step) counts[8 * a[i] + b[i]]++;
  CHECK_NORMAL(shot_chi_square(counts, products, 64), what);
}

static void shots_rows_and_seeds_are_independent(int index) {
  enum { SHOTS = 16384 };
  (void)index;
  test_circuit circuit = test_layered_circuit(3, 2);
  double *exact = reference_probabilities(&circuit, shot_same_rows(1).data);
  shot_results runs[2];
  for (uint64_t seed = 0; seed < 2; seed++) {
    qv_request *request = shot_request(SHOTS);
    CHECK_OK(qv_request_add_samples(request, NULL, 0));
    runs[seed] = shot_run(test_program(&circuit), request, shot_same_rows(2), seed);
  }
  const uint64_t *first = shot_samples(&runs[0], 0, 0);
  check_pairs(first, first + 1, 2, SHOTS, exact, "a pair of shots");
  check_pairs(first, first + 16, 32, SHOTS, exact, "shots 16 apart");
  check_pairs(first, first + SHOTS / 2, 1, SHOTS / 2, exact, "a row's two halves");
  check_pairs(first, shot_samples(&runs[0], 0, 1), 1, SHOTS, exact, "two rows");
  check_pairs(first, shot_samples(&runs[1], 0, 0), 1, SHOTS, exact, "two seeds");
  check_pairs(shot_samples(&runs[0], 0, 1), shot_samples(&runs[1], 0, 0), 1, SHOTS, exact,
              "the next row and the next seed");
  shot_results_destroy(&runs[0]);
  shot_results_destroy(&runs[1]);
  free(exact);
  test_circuit_destroy(&circuit);
}

const test_case shot_statistics[] = {
    TEST_CASE(samples_fit_each_rows_own_distribution, 6),
    TEST_CASE(frequencies_fit_any_request_of_probabilities, 36),
    TEST_CASE(estimates_of_very_many_shots_are_the_exact_values, 40),
    TEST_CASE(a_words_estimate_is_a_mean_of_signs, 5),
    TEST_CASE(bases_have_shots_of_their_own, 2),
    TEST_CASE(shots_rows_and_seeds_are_independent, 1),
    {0}};
