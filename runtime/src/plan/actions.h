/* A pass as a plain list, for a device that chooses its own registers and addresses. */
#ifndef QV_PLAN_ACTIONS_H
#define QV_PLAN_ACTIONS_H

#include "plan/span.h"
#include "program/gate_table.h"

/* An amplitude's index is its qubits' values at the end of the circuit. Earlier, a qubit's value is
 * a form: the parity of the index's bits in the form, inverted if it has QV_FORM_NOT. */
typedef uint64_t qv_form;
#define QV_FORM_NOT QV_BIT(63)

/* A primitive, where all of its conditions are 1. Or else, with `table`, a phase whose slot is
 * table[e], where bit i of e is the value of forms[i]; these count as its conditions. */
typedef struct qv_action {
  qv_primitive primitive;
  bool starts_group; /* the flips of a group fit the registers, unless it has a matrix */
  uint32_t condition_count, target_count;
  const qv_form *forms; /* the conditions, then each target's value */
  const uint64_t *flips;
  /* A rotation without conditions has its tangent here, and leaves its cosine out. Other rotations
   * and phases have exp(i angle). */
  uint32_t slot;
  /* A Y rotation with one condition, which turns all amplitudes and leaves its cosines out. Its
   * tangent is the slot's imaginary part where the condition holds, and else the real part. */
  bool forks;
  const uint32_t *table;
  const uint32_t *entries; /* a matrix's values, by rows, each real part before its imaginary one */
} qv_action;

#endif
