#include "shot_trial.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

qv_request *shot_request(uint64_t shots) {
  qv_request *request;
  CHECK_OK(qv_request_create(&request));
  CHECK_OK(qv_request_set_shots(request, shots));
  return request;
}

/* "XZ+IY" is X0 Z1 + Y1. */
void shot_add_word(qv_request *request, qv_result_kind kind, const char *letters) {
  size_t length = strlen(letters), term_count = 1;
  qv_pauli *paulis = test_allocate(length + 1, sizeof *paulis);
  qv_observable_term *terms = test_allocate(length + 1, sizeof *terms);
  terms[0] = (qv_observable_term){.coefficient.constant = 1, .paulis = paulis};
  for (uint32_t i = 0, qubit = 0, used = 0; i < length; i++, qubit++) {
    if (letters[i] == '+') {
      terms[term_count++] =
          (qv_observable_term){.coefficient.constant = 1, .paulis = paulis + used};
      qubit = UINT32_MAX;
    } else if (letters[i] != 'I') {
      paulis[used++] = (qv_pauli){qubit, letters[i]};
      terms[term_count - 1].pauli_count++;
    }
  }
  qv_observable observable = {terms, term_count};
  CHECK_OK(kind == QV_RESULT_EXPVAL ? qv_request_add_expval(request, observable)
                                    : qv_request_add_variance(request, observable));
  free(paulis);
  free(terms);
}

qv_executable *shot_executable(bool is_other, const qv_program *program,
                               const qv_request *request) {
  qv_executable *executable;
  CHECK_OK(qv_executable_create(shot_context(is_other), program, request, &executable));
  return executable;
}

shot_results shot_results_for(const qv_executable *executable, size_t rows) {
  shot_results results = {.count = qv_executable_describe(executable).result_count, .rows = rows};
  for (size_t i = 0; i < results.count; i++) {
    results.columns[i] = qv_executable_result_columns(executable, i);
    results.sizes[i] = qv_executable_result_element_size(executable, i);
    results.data[i] = test_allocate(rows * results.columns[i], results.sizes[i]);
    memset(results.data[i], TEST_GUARD, rows * results.columns[i] * results.sizes[i]);
  }
  return results;
}

void shot_results_destroy(shot_results *results) {
  for (size_t i = 0; i < results->count; i++) free(results->data[i]);
}

static void *row_of(const shot_results *results, size_t result, size_t row) {
  return results->data[result] + row * results->columns[result] * results->sizes[result];
}

double shot_real(const shot_results *results, size_t result, size_t row, size_t column) {
  const void *data = row_of(results, result, row);
  return results->sizes[result] == sizeof(float) ? ((const float *)data)[column]
                                                 : ((const double *)data)[column];
}

const uint64_t *shot_samples(const shot_results *results, size_t result, size_t row) {
  return row_of(results, result, row);
}

qv_status shot_run_rows(qv_executable *executable, qv_table table, uint64_t seed, size_t first,
                        size_t end, shot_results *results) {
  qv_slice slices[TEST_MAX_RESULTS];
  for (size_t i = 0; i < results->count; i++)
    slices[i] = (qv_slice){row_of(results, i, first), end - first, results->columns[i],
                           (ptrdiff_t)results->columns[i]};
  if (table.columns) table.data += (ptrdiff_t)first * table.row_stride;
  table.rows = end - first;
  qv_submit_options options = {.synchronous = true, .randomness = {seed, first}};
  return qv_executable_submit(executable, &table, 1, slices, results->count, &options);
}

shot_results shot_run(qv_program *program, qv_request *request, qv_table table, uint64_t seed) {
  qv_executable *executable = shot_executable(false, program, request);
  shot_results results = shot_results_for(executable, table.rows);
  CHECK_OK(shot_run_rows(executable, table, seed, 0, table.rows, &results));
  qv_executable_destroy(executable);
  qv_request_destroy(request);
  qv_program_destroy(program);
  return results;
}

qv_table shot_same_rows(size_t rows) {
  static const double row[TEST_PARAMETERS] = {0.7, -1.9, 2.3, 0.4, 1.2, -2.6};
  return (qv_table){row, rows, TEST_PARAMETERS, 0, 1};
}

double shot_chi_square(const double *counts, const double *probabilities, size_t outcomes) {
  enum { LEAST_EXPECTED = 20 };
  double shots = 0, total = 0, statistic = 0, bins = 0, seen = 0, expected = 0, left;
  for (size_t i = 0; i < outcomes; i++) {
    shots += counts[i];
    total += probabilities[i];
  }
  left = shots;
  for (size_t i = 0; i < outcomes; i++) {
    CHECK(counts[i] == 0 || probabilities[i] > 1e-25 * total, "outcome %zu cannot occur", i);
    seen += counts[i];
    expected += shots * probabilities[i] / total;
    if (i + 1 < outcomes && (expected < LEAST_EXPECTED || left - expected < LEAST_EXPECTED))
      continue;
    statistic += (seen - expected) * (seen - expected) / expected;
    bins++;
    left -= expected;
    seen = expected = 0;
  }
  /* Wilson and Hilferty's cube root. With few bins, a perfect fit is no surprise. */
  double freedom = bins - 1, variance = 2 / (9 * freedom);
  return freedom ? (cbrt(statistic / freedom) - 1 + variance) / sqrt(variance) *
                       (freedom > 30 || statistic > freedom)
                 : 0;
}
