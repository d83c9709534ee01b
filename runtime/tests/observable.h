/* A plain observable for tests: it joins a request, and the reference applies it as is. */
#ifndef QV_TESTS_OBSERVABLE_H
#define QV_TESTS_OBSERVABLE_H

#include "circuit.h"

/* Its factors are a circuit of X, Y, Z and matrix gates on distinct qubits. A matrix is Hermitian,
 * and the last entry of its first row and the first of its last row are times angles[0]. */
typedef struct test_term {
  test_angle coefficient;
  test_circuit factors;
} test_term;

typedef struct test_observable {
  test_term *terms;
  size_t term_count;
} test_observable;

test_term *test_add_term(test_observable *observable, test_angle coefficient);
void test_add_hermitian(test_term *term, uint64_t *seed, const uint32_t *qubits, size_t count);

/* Each seed has its own mix: all diagonal, a few flips that recur, long words, or matrices. */
test_observable test_random_observable(uint64_t *seed, uint32_t qubits, size_t terms);
void test_observable_destroy(test_observable *observable);

/* `kind` is an expectation value or a variance. The program gets the values that vary. */
void test_request_observable(qv_request *request, qv_program *program, qv_result_kind kind,
                             const test_observable *observable);

#endif
