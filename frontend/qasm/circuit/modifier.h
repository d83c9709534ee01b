/* inv and pow. Each rewrites the circuit's tail, from gate `first` on, where the modified gate has
 * just been expanded. Controls commute with both, so the tail already has the enclosing ones. */
#ifndef QV_QASM_MODIFIER_H
#define QV_QASM_MODIFIER_H

#include "circuit/circuit.h"

void qv_qasm_invert_tail(qv_qasm_circuit *circuit, size_t first);

/* exp(exponent log G), with the eigenvalues' phases in (-pi, pi]. `is_whole` says that an exponent
 * which depends on inputs is an integer. What has no exact form is an error at the circuit's place.
 */
void qv_qasm_raise_tail(qv_qasm_circuit *circuit, size_t first, qv_qasm_real exponent,
                        bool is_whole);

#endif
