/* The whole unitary of a small circuit, the slow and plain way. */
#ifndef QV_PASSES_TESTS_UNITARY_H
#define QV_PASSES_TESTS_UNITARY_H

#include "passes/dialect.h"

#include <complex.h>

enum { UNITARY_QUBITS = 4, UNITARY_SIDE = 1 << UNITARY_QUBITS };

typedef struct unitary {
  double complex columns[UNITARY_SIDE][UNITARY_SIDE];
} unitary;

unitary unitary_identity(void);

/* `operands` are the numbers that the gate's values stand for. */
void unitary_apply(unitary *product, const qv_circuit_gate *gate, const double *operands);

/* Runs the module's first function on one row, whose inputs are named a, b, c and so on. */
unitary unitary_of_module(MlirModule module, const double *row, size_t *out_gate_count);

/* The largest difference of two entries; NaN if any is. */
double unitary_distance(const unitary *a, const unitary *b);

#endif
