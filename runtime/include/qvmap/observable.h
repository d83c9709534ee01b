/* A Hermitian operator to measure: a sum of products of Pauli operators and matrices. */
#ifndef QVMAP_OBSERVABLE_H
#define QVMAP_OBSERVABLE_H

#include "qvmap/program.h"

/* `constant`, or with `varies` a value of the program that the request is used with. */
typedef struct qv_real {
  double constant;
  bool varies;
  qv_value value;
} qv_real;

typedef struct qv_pauli {
  uint32_t qubit;
  char letter; /* 'X', 'Y' or 'Z' */
} qv_pauli;

/* A matrix on 1 to QV_MATRIX_MAX_TARGETS qubits, laid out as QV_GATE_MATRIX's operands. Only its
 * constant entries are checked for being Hermitian. */
typedef struct qv_hermitian {
  const uint32_t *qubits;
  size_t qubit_count;
  const qv_real *entries;
} qv_hermitian;

/* A coefficient times factors on distinct qubits. With no factor it is a constant. */
typedef struct qv_observable_term {
  qv_real coefficient;
  const qv_pauli *paulis;
  size_t pauli_count;
  const qv_hermitian *matrices;
  size_t matrix_count;
} qv_observable_term;

typedef struct qv_observable {
  const qv_observable_term *terms;
  size_t term_count;
} qv_observable;

#endif
