/* The parts of the verifier. Each returns false only after it has reported an error. */
#ifndef QV_PASSES_DIALECT_VERIFIER_H
#define QV_PASSES_DIALECT_VERIFIER_H

#include "dialect/ops.h"

/* An op's attributes, and the counts and sorts of its operands and results where those are fixed.
 * The checks below rely on this one. */
bool qv_verify_signature(const qv_ops *ops, MlirOperation op, qv_op_kind kind);

/* What holds for any op that is not ours. */
bool qv_verify_foreign(MlirOperation op);

bool qv_verify_circuit(qv_ops *ops, MlirOperation function);

/* `circuit` is verified. */
bool qv_verify_batch(MlirOperation batch, MlirOperation circuit);

bool qv_verify_tape_op(MlirOperation op, qv_op_class op_class);

/* A qv.jacobian or a qv.vjp, after the ops of the circuit's `count` values. */
bool qv_verify_circuit_derivative(MlirOperation op, const MlirOperation *values, size_t count);

bool qv_verify_differentiation(MlirOperation op, qv_op_class op_class);

/* The operands from `first` on are destinations, which an op on tensors returns filled. */
bool qv_verify_destinations(MlirOperation op, size_t first);

/* A string of 'X', 'Y' and 'Z'. */
bool qv_verify_paulis(MlirOperation op, size_t *out_count);

/* A ranked tensor, or a memref. */
static inline bool qv_is_array_type(MlirType type) {
  return mlirTypeIsARankedTensor(type) || mlirTypeIsAMemRef(type);
}

static inline bool qv_is_complex128(MlirType type) {
  return mlirTypeIsAComplex(type) && mlirTypeIsAF64(mlirComplexTypeGetElementType(type));
}

#endif
