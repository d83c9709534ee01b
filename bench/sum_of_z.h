/* The observable of the benchmark's gradients. */
#ifndef QV_BENCH_SUM_OF_Z_H
#define QV_BENCH_SUM_OF_Z_H

#include "qvmap/qvmap.h"

static inline qv_status ask_sum_of_z(qv_request *request, uint32_t qubits, bool differentiates) {
  enum { MAX_QUBITS = 64 };
  if (qubits > MAX_QUBITS)
    return qv_status_create(QV_CODE_INVALID_ARGUMENT, "%u qubits are too many", qubits);
  qv_pauli paulis[MAX_QUBITS];
  qv_observable_term terms[MAX_QUBITS];
  for (uint32_t i = 0; i < qubits; i++) {
    paulis[i] = (qv_pauli){i, 'Z'};
    terms[i] =
        (qv_observable_term){.coefficient.constant = 1, .paulis = &paulis[i], .pauli_count = 1};
  }
  qv_status status = qv_request_add_expval(request, (qv_observable){terms, qubits});
  if (status == QV_OK && differentiates) status = qv_request_add_jacobian(request, NULL, 0);
  return status;
}

#endif
