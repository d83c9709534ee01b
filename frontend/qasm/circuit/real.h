/* Short names for arithmetic on reals, so that a formula reads as one. */
#ifndef QV_QASM_REAL_H
#define QV_QASM_REAL_H

#include "circuit/circuit.h"

#include <math.h>

static inline qv_qasm_real qv_qasm_add(qv_qasm_circuit *c, qv_qasm_real a, qv_qasm_real b) {
  return qv_qasm_compute(c, QV_OPERATOR_ADD, a, b);
}
static inline qv_qasm_real qv_qasm_sub(qv_qasm_circuit *c, qv_qasm_real a, qv_qasm_real b) {
  return qv_qasm_compute(c, QV_OPERATOR_SUB, a, b);
}
static inline qv_qasm_real qv_qasm_mul(qv_qasm_circuit *c, qv_qasm_real a, qv_qasm_real b) {
  return qv_qasm_compute(c, QV_OPERATOR_MUL, a, b);
}
static inline qv_qasm_real qv_qasm_div(qv_qasm_circuit *c, qv_qasm_real a, qv_qasm_real b) {
  return qv_qasm_compute(c, QV_OPERATOR_DIV, a, b);
}
static inline qv_qasm_real qv_qasm_map(qv_qasm_circuit *c, qv_operator op, qv_qasm_real a) {
  return qv_qasm_compute(c, op, a, a);
}
static inline qv_qasm_real qv_qasm_neg(qv_qasm_circuit *c, qv_qasm_real a) {
  return qv_qasm_map(c, QV_OPERATOR_NEG, a);
}
static inline qv_qasm_real qv_qasm_floor(qv_qasm_circuit *c, qv_qasm_real a) {
  return qv_qasm_map(c, QV_OPERATOR_FLOOR, a);
}
static inline qv_qasm_real qv_qasm_scale(qv_qasm_circuit *c, qv_qasm_real a, double factor) {
  return qv_qasm_mul(c, a, qv_qasm_constant(factor));
}
static inline qv_qasm_real qv_qasm_offset(qv_qasm_circuit *c, qv_qasm_real a, double term) {
  return qv_qasm_add(c, a, qv_qasm_constant(term));
}

/* Truth is 0 or 1. */
static inline qv_qasm_real qv_qasm_not(qv_qasm_circuit *c, qv_qasm_real truth) {
  return qv_qasm_sub(c, qv_qasm_constant(1), truth);
}
static inline qv_qasm_real qv_qasm_nonzero(qv_qasm_circuit *c, qv_qasm_real a) {
  return qv_qasm_map(c, QV_OPERATOR_ABS, qv_qasm_map(c, QV_OPERATOR_SIGN, a));
}

/* `a` where `truth` holds, and elsewhere 0 even if `a` is NaN. It is NaN where `truth` is. */
static inline qv_qasm_real qv_qasm_only_if(qv_qasm_circuit *c, qv_qasm_real a, qv_qasm_real truth) {
  if (qv_qasm_is_constant(truth, 1)) return a;
  if (qv_qasm_is_constant(truth, 0) || qv_qasm_is_constant(a, 0)) return qv_qasm_constant(0);
  if (a.node || !isfinite(a.constant)) a = qv_qasm_compute(c, QV_OPERATOR_KEEP, a, truth);
  return qv_qasm_mul(c, a, truth);
}
static inline qv_qasm_real qv_qasm_select(qv_qasm_circuit *c, qv_qasm_real truth, qv_qasm_real a,
                                          qv_qasm_real otherwise) {
  qv_qasm_real first = qv_qasm_only_if(c, a, truth);
  return qv_qasm_add(c, first, qv_qasm_only_if(c, otherwise, qv_qasm_not(c, truth)));
}

/* `a` if it is from `least` to `most`. Otherwise NaN, which stops a run at the gate that it
 * reaches.
 */
static inline qv_qasm_real qv_qasm_within(qv_qasm_circuit *c, qv_qasm_real a, double least,
                                          double most) {
  qv_qasm_real room = qv_qasm_compute(c, QV_OPERATOR_MIN, qv_qasm_offset(c, a, -least),
                                      qv_qasm_sub(c, qv_qasm_constant(most), a));
  return qv_qasm_add(c, a, qv_qasm_scale(c, qv_qasm_map(c, QV_OPERATOR_SQRT, room), 0));
}

/* `a` moved by whole periods into [least, least + period). */
static inline qv_qasm_real qv_qasm_wrap(qv_qasm_circuit *c, qv_qasm_real a, double least,
                                        double period) {
  qv_qasm_real periods =
      qv_qasm_floor(c, qv_qasm_div(c, qv_qasm_offset(c, a, -least), qv_qasm_constant(period)));
  return qv_qasm_sub(c, a, qv_qasm_scale(c, periods, period));
}

#endif
