/* The methods for a power that is not written out. Each replaces the tail and returns true, or
 * leaves it and returns false. */
#ifndef QV_QASM_POWER_H
#define QV_QASM_POWER_H

#include "circuit/circuit.h"

/* The logarithm jumps at -1. A phase that rounding has left this close to -pi counts as pi. */
#define QV_QASM_BRANCH_TOLERANCE 1e-11

typedef struct qv_qasm_power {
  qv_qasm_circuit *circuit;
  size_t first;
  qv_qasm_real exponent;
  bool is_whole; /* then every branch of the logarithm gives the same */
} qv_qasm_power;

/* One gate of the table that turns about an axis, under any controls. */
bool qv_qasm_raise_rotation(const qv_qasm_power *power);
/* Any gates on one qubit, with any angles. */
bool qv_qasm_raise_one_qubit_gate(const qv_qasm_power *power);
/* Any gates with constant angles on a few qubits, by diagonalising their product. */
bool qv_qasm_raise_constant_gate(const qv_qasm_power *power);

/* What a tail acts on. */
typedef struct qv_qasm_support {
  /* How many leading controls all its gates share. They commute with the power. */
  uint32_t shared_controls;
  uint32_t qubit_count; /* of the others */
  uint32_t qubits[QV_QASM_MAX_POWER_QUBITS];
  bool is_constant;
} qv_qasm_support;

/* False if there are more qubits than fit. */
bool qv_qasm_find_support(const qv_qasm_power *power, qv_qasm_support *out_support);

/* Removes the tail, and makes its shared controls the circuit's. Returns how many there were
 * before, for the caller to restore once it has added the replacement. */
size_t qv_qasm_remove_tail(const qv_qasm_power *power, uint32_t shared_controls);

/* The matrix of a gate with constant angles, without its controls, in the scratch arena. */
double _Complex *qv_qasm_primitive_matrix(qv_qasm_circuit *circuit, const qv_qasm_primitive *gate);

#endif
