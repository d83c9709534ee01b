/* The gate table. Controls are not kinds: CX is X with one control, and any gate takes any. */
#ifndef QVMAP_GATE_H
#define QVMAP_GATE_H

#include "qvmap/status.h"

/* The matrices are Qiskit's, global phase included. New kinds go at the end. */
typedef enum qv_gate_kind {
  QV_GATE_GPHASE, /* (a): e^{ia}, on no target */
  QV_GATE_X,
  QV_GATE_Y,
  QV_GATE_Z,
  QV_GATE_H,
  QV_GATE_S,
  QV_GATE_SDG,
  QV_GATE_T,
  QV_GATE_TDG,
  QV_GATE_SX,
  QV_GATE_SXDG,
  QV_GATE_P,  /* (a): diag(1, e^{ia}) */
  QV_GATE_RX, /* (a): exp(-iaX/2) */
  QV_GATE_RY,
  QV_GATE_RZ,
  QV_GATE_U, /* (theta, phi, lambda): P(phi) RY(theta) P(lambda) */
  QV_GATE_SWAP,
  QV_GATE_RXX, /* (a): exp(-iaXX/2) */
  QV_GATE_RYY,
  QV_GATE_RZZ,
  QV_GATE_RZX, /* (a): Z on the first target, X on the second */
  /* A unitary on 1 to QV_MATRIX_MAX_TARGETS targets. Its operands are the entries, row by row, each
   * as a real and an imaginary part. The first target is the least significant bit of an index. */
  QV_GATE_MATRIX,
  QV_GATE_KIND_COUNT
} qv_gate_kind;

#define QV_MATRIX_MAX_TARGETS 8

typedef enum qv_gate_trait {
  QV_GATE_IS_DIAGONAL = 1 << 0,
  /* One angle, and G(a) G(b) = G(a + b) exactly. */
  QV_GATE_IS_ADDITIVE = 1 << 1,
  /* The order of its targets does not matter. */
  QV_GATE_IS_SYMMETRIC = 1 << 2,
} qv_gate_trait;

typedef struct qv_gate_info {
  const char *name; /* lower case, as in OpenQASM */
  /* Both are 0 for QV_GATE_MATRIX, whose counts vary. */
  uint32_t target_count;
  uint32_t operand_count;
  uint32_t traits;
  /* The inverse is this kind with every angle negated; U also trades phi and lambda. A matrix's is
   * its conjugate transpose. */
  qv_gate_kind inverse;
  /* For each target, the Pauli ('x', 'y' or 'z') that commutes with the gate there, or '-'. Two
   * gates commute if they have the same letter on every qubit they share; a control has 'z'. */
  const char *axes;
} qv_gate_info;

/* NULL for a number that names no kind. */
QV_API const qv_gate_info *qv_gate_describe(qv_gate_kind kind);

/* False if no kind has that name. `name` need not end in a NUL. */
QV_API bool qv_gate_find(const char *name, size_t length, qv_gate_kind *out_kind);

/* Writes the gate's matrix, laid out as QV_GATE_MATRIX's operands: 2 * 4^targets doubles. Fails for
 * QV_GATE_MATRIX itself. */
QV_API QV_MUST_USE qv_status qv_gate_matrix(qv_gate_kind kind, const double *angles,
                                            double *out_matrix);

#endif
