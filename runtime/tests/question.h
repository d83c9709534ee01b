/* A request in the tests' own terms: it becomes one for the runtime, and the reference answers it.
 */
#ifndef QV_TESTS_QUESTION_H
#define QV_TESTS_QUESTION_H

#include "reference.h"

enum { TEST_MAX_OUTCOMES = 9, TEST_MAX_RESULTS = 2 * TEST_MAX_QUBITS };

typedef struct asked_result {
  qv_result_kind kind;
  uint32_t qubits[TEST_MAX_QUBITS];
  size_t bit_count, columns;
  bool names_qubits; /* or else the program's measurements do */
  test_observable observable;
  uint32_t *parameters; /* of a derivative; NULL for all */
  size_t parameter_count;
} asked_result;

typedef struct question {
  bool is_list; /* of added results, and not a request's one result of probabilities */
  bool reversed;
  asked_result results[TEST_MAX_RESULTS];
  size_t result_count, columns;
  size_t outcomes[TEST_MAX_OUTCOMES], outcome_count;
  /* Derivatives are the last results, and take the rows' cotangents after the circuit's columns. */
  size_t derivative_count, cotangents;
  bool omits_values; /* they stay in `results`, and take no columns */
} question;

/* All probabilities, or with `at_random` a marginal, measurement, bit order or set of outcomes. It
 * may add measurements to the program. */
void question_of_probs(question *out, uint64_t *seed, qv_program *program, bool at_random);

/* Adds a random result of that kind to a list. An observable gets up to `terms` terms. */
asked_result *question_add(question *q, uint64_t *seed, uint32_t qubits, qv_result_kind kind,
                           size_t terms);
/* A few random amplitudes, which may repeat. */
void question_of_amplitudes(question *out, uint64_t *seed, uint32_t qubits);
/* Adds a Jacobian or a VJP of all values, by all of the circuit's columns, or by a random few. */
void question_differentiate(question *q, uint64_t *seed, const test_circuit *circuit,
                            qv_result_kind kind, bool by_all);
void question_omit_values(question *q);
void question_destroy(question *q);

/* The first result that is written. */
static inline size_t question_first_result(const question *q) {
  return q->omits_values ? q->result_count - q->derivative_count : 0;
}

/* It adds the observables' values to the program. */
qv_request *question_request(const question *q, qv_program *program);

/* Writes the results side by side, and for each the size of an error that counts as 1. */
void question_answer(const question *q, const test_circuit *circuit, const double *row, double *out,
                     double *out_scales);

/* The same for the values alone, omitted or not. */
void question_answer_values(const question *q, const test_circuit *circuit, const double *row,
                            double *out, double *out_scales);

#endif
