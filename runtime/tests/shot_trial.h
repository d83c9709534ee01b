/* What the tests of shots share. They run on any device, and do without Check. */
#ifndef QV_TESTS_SHOT_TRIAL_H
#define QV_TESTS_SHOT_TRIAL_H

#include "conformance.h"
#include "helpers.h"

/* Each back end's test defines this. The two contexts last, and divide work in different ways. */
qv_context *shot_context(bool is_other);

extern const test_case shot_cases[], shot_statistics[];

/* A run's results, each packed in a buffer of its own. */
typedef struct shot_results {
  size_t count, rows;
  size_t columns[TEST_MAX_RESULTS], sizes[TEST_MAX_RESULTS];
  char *data[TEST_MAX_RESULTS];
} shot_results;

qv_request *shot_request(uint64_t shots);
void shot_add_word(qv_request *request, qv_result_kind kind, const char *letters);
qv_executable *shot_executable(bool is_other, const qv_program *program, const qv_request *request);

shot_results shot_results_for(const qv_executable *executable, size_t rows);
void shot_results_destroy(shot_results *results);
double shot_real(const shot_results *results, size_t result, size_t row, size_t column);
const uint64_t *shot_samples(const shot_results *results, size_t result, size_t row);

/* The rows from `first` to `end` of the table, under their own numbers. */
qv_status shot_run_rows(qv_executable *executable, qv_table table, uint64_t seed, size_t first,
                        size_t end, shot_results *results);

/* All rows on the first context. It destroys the program and the request. */
shot_results shot_run(qv_program *program, qv_request *request, qv_table table, uint64_t seed);

/* One row of TEST_PARAMETERS, repeated. */
qv_table shot_same_rows(size_t rows);

/* Pearson's statistic, as standard deviations from its mean. Rare outcomes are pooled. A count
 * where the probability is 0 fails. */
double shot_chi_square(const double *counts, const double *probabilities, size_t outcomes);

/* A right sampler passes this many standard deviations once in two million times. */
#define SHOT_SIGMAS 5.0

#define CHECK_NORMAL(z, what)                                                                      \
  do {                                                                                             \
    double z_ = (z);                                                                               \
    CHECK(fabs(z_) < SHOT_SIGMAS, "%s is off by %.2f standard deviations", what, z_);              \
  } while (0)

#endif
