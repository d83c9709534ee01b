/* Compressed intermediates through the public calls: their error, its estimate, and the profile. */
#include "circuit.h"
#include "qaoa.h"
#include "support.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { SEEDS = 12, MAX_COLUMNS = 4 };

typedef struct outcome {
  double values[MAX_COLUMNS], estimate;
  qv_profile profile;
} outcome;

static outcome run(const qv_program *program, qv_request *request, double bound,
                   const double *row) {
  outcome out = {0};
  qv_context *context = test_context(2, 0);
  qv_executable *executable;
  CHECK_OK(qv_request_set_compression(request, bound));
  CHECK_OK(qv_request_set_search_time(request, 0.002));
  CHECK_OK(qv_executable_create(context, program, request, &executable));
  qv_executable_info info = qv_executable_describe(executable);
  CHECK_OK(qv_executable_probs(executable, (qv_table){row, 1, info.parameter_count, 0, 1},
                               (qv_slice){out.values, 1, info.columns, 0}));
  out.estimate = qv_executable_describe(executable).error_estimate;
  out.profile = qv_context_profile(context);
  qv_executable_destroy(executable);
  qv_context_destroy(context);
  return out;
}

/* Even seeds are QAOA at random angles, and odd ones have gates of every kind. */
static qv_program *random_program(uint64_t seed, uint32_t *out_qubits) {
  enum { NODES = 30, LAYERS = 3, QUBITS = 14, GATES = 150 };
  *out_qubits = seed % 2 ? QUBITS : NODES;
  if (seed % 2 == 0) {
    cubic_graph graph = cubic_at_random(NODES, seed + 1);
    return qaoa_program(&graph, LAYERS);
  }
  test_circuit circuit = test_random_circuit(&seed, QUBITS, GATES / 3);
  while (circuit.gate_count < GATES + 4 * QUBITS) {
    test_add_layer(&circuit, &seed);
    for (int i = 0; i < QUBITS; i++) test_add_random(&circuit, &seed, QV_GATE_RXX, 0, 0);
  }
  qv_program *program = test_program(&circuit);
  test_circuit_destroy(&circuit);
  return program;
}

START_TEST(the_estimate_covers_the_error_of_random_circuits_and_is_near_it) {
  static const double bounds[] = {1e-3, 1e-4, 3e-2, 1e-6, 1e-2};
  const char *wanted = getenv("QVMAP_TEST_SEEDS");
  uint64_t seeds = wanted ? strtoull(wanted, NULL, 10) : SEEDS, packed = 0;
  double log_margins = 0, least_margin = INFINITY;
  for (uint64_t i = 0; i < seeds; i++) {
    uint32_t qubits;
    qv_program *program = random_program(i, &qubits);
    qv_request *request = qaoa_amplitude(&(cubic_graph){.nodes = qubits}, QV_METHOD_TENSOR);
    if (i % 4 == 3) {
      qv_request_destroy(request);
      request = request_by(QV_METHOD_TENSOR);
      CHECK_OK(qv_request_add_probs(request, (const uint32_t[]){0, 5}, 2));
    }
    double row[TEST_PARAMETERS], error = 0;
    uint64_t seed = i + 100;
    for (size_t k = 0; k < sizeof row / sizeof *row; k++) row[k] = test_uniform(&seed, 0, 1.5);
    outcome exact = run(program, request, 0, row),
            rough = run(program, request, bounds[i % 5], row);
    for (size_t k = 0; k < MAX_COLUMNS; k++)
      error = fmax(error, fabs(rough.values[k] - exact.values[k]));
    ck_assert(exact.estimate == 0);
    if (rough.profile.compress.calls) {
      CHECK(error > 0 && error <= rough.estimate, "seed %d is off by %g, and the estimate is %g",
            (int)i, error, rough.estimate);
      packed++;
      least_margin = fmin(least_margin, rough.estimate / error);
      log_margins += log(rough.estimate / error);
    }
    qv_request_destroy(request);
    qv_program_destroy(program);
  }
  ck_assert_uint_ge(packed, seeds * 3 / 4);
  double mean_margin = exp(log_margins / (double)packed);
  ck_assert_double_lt(mean_margin, 100);
  if (wanted)
    printf("estimate over error: least %.1f, geometric mean %.1f\n", least_margin, mean_margin);
}
END_TEST

START_TEST(compression_quarters_the_peak_and_the_profile_says_so) {
  cubic_graph graph = cubic_at_random(40, 3);
  qv_program *program = qaoa_program(&graph, 3);
  qv_request *request = qaoa_amplitude(&graph, QV_METHOD_TENSOR);
  const double row[] = {0.42, 0.61, 0.8, 0.46, 0.94, 0.24};
  qv_profile exact = run(program, request, 0, row).profile,
             rough = run(program, request, 1e-3, row).profile;
  ck_assert(exact.contract.ratio == 1 && exact.compress.calls == 0 && exact.estimate_seconds == 0);
  ck_assert_uint_eq(exact.peak_stored_bytes, exact.peak_uncompressed_bytes);
  ck_assert_uint_eq(rough.peak_uncompressed_bytes, exact.peak_stored_bytes);
  ck_assert_uint_le(4 * rough.peak_stored_bytes, exact.peak_stored_bytes);
  ck_assert_double_eq_tol(rough.compress.ratio, 64 / 10.5, 1e-9);
  ck_assert_uint_eq(rough.decompress.array_bytes, rough.compress.array_bytes);
  ck_assert(rough.contract.ratio > 1 && rough.estimate_seconds > 0);
  qv_request_destroy(request);
  qv_program_destroy(program);
}
END_TEST

void test_register(TCase *tests) {
  tcase_add_test(tests, the_estimate_covers_the_error_of_random_circuits_and_is_near_it);
  tcase_add_test(tests, compression_quarters_the_peak_and_the_profile_says_so);
}
