/* Observables as users write them. */
#ifndef QVMAP_PAULI_SUM_H
#define QVMAP_PAULI_SUM_H

#include "qvmap/observable.h"

typedef struct qv_pauli_sum qv_pauli_sum;

/* Reads a sum of Pauli words for a program of `qubit_count` qubits: "0.5*Z0 Z1 - X2 + 3",
 * OpenFermion's "0.5 [X0 Y1]", or Qiskit's "(0.39+0j) IZ", where qubit 0 is rightmost. Lines add
 * up. `physical_numbers`, unless it is NULL, gives the number that the text calls each qubit by. An
 * error's place is in `file`, which may be any name for the text. */
QV_API QV_MUST_USE qv_status qv_pauli_sum_parse(const char *text, size_t length, const char *file,
                                                uint32_t qubit_count,
                                                const uint32_t *physical_numbers,
                                                qv_pauli_sum **out_sum);

/* Accepts NULL. */
QV_API void qv_pauli_sum_destroy(qv_pauli_sum *sum);

/* Its lists live as long as the sum. */
QV_API qv_observable qv_pauli_sum_observable(const qv_pauli_sum *sum);

#endif
