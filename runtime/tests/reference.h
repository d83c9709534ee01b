/* The plain, slow simulator that every fast path is compared with. It shares no code with them. */
#ifndef QV_TESTS_REFERENCE_H
#define QV_TESTS_REFERENCE_H

#include "circuit.h"

/* A table gate's matrix, row by row, from its textbook form. */
void reference_matrix(qv_gate_kind kind, const double *angles, double complex *m);

/* The probability of each value of all qubits, for one row. The caller frees them. */
double *reference_probs(const test_circuit *circuit, const double *row);

#endif
