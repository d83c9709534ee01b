/* The plain, slow simulator that every fast path is compared with. It shares no code with them. */
#ifndef QV_TESTS_REFERENCE_H
#define QV_TESTS_REFERENCE_H

#include "observable.h"

/* A table gate's matrix, row by row, from its textbook form. */
void reference_matrix(qv_gate_kind kind, const double *angles, double complex *m);

/* The amplitudes for one row. The caller frees them. */
double complex *reference_state(const test_circuit *circuit, const double *row);

void reference_apply(test_gate gate, const double *row, double complex *state, size_t amplitudes);

/* The observable times a state. The caller frees it. */
double complex *reference_observe(const test_observable *observable, const double *row,
                                  const double complex *state, size_t amplitudes);

#endif
