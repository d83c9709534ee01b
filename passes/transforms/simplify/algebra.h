/* Facts about single gates, all drawn from the runtime's gate table. */
#ifndef QV_PASSES_TRANSFORMS_SIMPLIFY_ALGEBRA_H
#define QV_PASSES_TRANSFORMS_SIMPLIFY_ALGEBRA_H

#include "transforms/simplify/angles.h"

/* Which kinds are P(a) or a global phase, and the `a` of those that take none: Z, S, T and so on.
 */
typedef struct qv_phases {
  bool is_phase[QV_GATE_KIND_COUNT];
  double fixed_angle[QV_GATE_KIND_COUNT];
} qv_phases;

qv_phases qv_phases_find(void);

/* The kind without an operand that is P(angle), or else QV_GATE_P. */
qv_gate_kind qv_phases_name(const qv_phases *phases, double angle);

/* Whether an additive gate is the identity, but for the rounding of numbers up to `magnitude`. */
bool qv_rotation_is_identity(qv_gate_kind kind, double angle, double magnitude);

bool qv_gate_is_identity(const qv_angles *angles, const qv_circuit_gate *gate);

/* Whether `b` undoes `a`, if both act on the same qubits in the same roles. */
bool qv_gates_are_inverse(const qv_angles *angles, MlirOperation a, qv_gate_kind a_kind,
                          MlirOperation b, qv_gate_kind b_kind);

#endif
