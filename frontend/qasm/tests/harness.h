/* Compiles a text, and runs what comes out. */
#ifndef QV_QASM_TESTS_HARNESS_H
#define QV_QASM_TESTS_HARNESS_H

#include "import.h"
#include "passes/lower.h"

#include <complex.h>

typedef struct outcome {
  qv_lowered *lowered; /* NULL after an error; the caller destroys it */
  size_t warnings;
  char error[1024];
  uint32_t line, column;
} outcome;

outcome compile_with(const char *text, size_t length, qv_qasm_options options);
outcome compile(const char *text);

/* The probabilities of `rows` rows of inputs. The text must compile, and the caller frees them. */
double *run(const char *text, const double *inputs, size_t rows, size_t *out_columns);

/* Whether one row of inputs gives a result. The text must compile. */
bool can_run(const char *text, const double *inputs);

enum { MOST_QUBITS = 5, MOST_ENTRIES = 1 << 2 * MOST_QUBITS };

/* The matrix, global phase included, of a gate body on the qubits a, b, c, d and e, of which a is
 * the least significant. The body may use the inputs `t` and `k`, the integer input `n`, which is k
 * rounded, and what `preamble` defines. */
void measure_unitary(const char *preamble, const char *body, size_t qubits, double t, double k,
                     double complex *out_matrix);

void assert_same_matrix(const char *what, size_t qubits, const double complex *actual,
                        const double complex *expected);

#endif
