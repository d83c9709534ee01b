/* Arithmetic on the small unitaries that the rewrites take apart. */
#ifndef QV_PLAN_REWRITE_MATRICES_H
#define QV_PLAN_REWRITE_MATRICES_H

#include <complex.h>
#include <math.h>
#include <stdbool.h>

/* In an entry. It lets a product's rounding through, and no matrix that is only roughly unitary. */
#define QV_ENTRY_TOLERANCE 2e-14

/* By rows. On two qubits, the first is the low bit; on one, the top left corner holds it. */
typedef struct qv_unitary {
  double complex at[4][4];
} qv_unitary;

/* exp(i global) P(after) RY(turn) P(before). */
typedef struct qv_euler {
  double global, before, turn, after;
} qv_euler;

/* False unless the angles give the matrix on one qubit to within the tolerance. */
bool qv_find_euler(const qv_unitary *u, qv_euler *out);

static inline double qv_squared_size(double complex z) {
  return creal(z) * creal(z) + cimag(z) * cimag(z);
}

static inline bool qv_entries_agree(double complex a, double complex b) {
  return qv_squared_size(a - b) < QV_ENTRY_TOLERANCE * QV_ENTRY_TOLERANCE;
}

static inline double complex qv_cis(double angle) { return cos(angle) + I * sin(angle); }

static inline qv_unitary qv_unitary_product(qv_unitary a, qv_unitary b) {
  qv_unitary c = {0};
  for (int i = 0; i < 16; i++)
    for (int k = 0; k < 4; k++) c.at[i / 4][i % 4] += a.at[i / 4][k] * b.at[k][i % 4];
  return c;
}

static inline qv_unitary qv_transposed(qv_unitary a, bool conjugates) {
  qv_unitary t;
  for (int i = 0; i < 16; i++)
    t.at[i % 4][i / 4] = conjugates ? conj(a.at[i / 4][i % 4]) : a.at[i / 4][i % 4];
  return t;
}

/* One gate on each of two qubits. */
static inline qv_unitary qv_side_by_side(const qv_unitary *low, const qv_unitary *high) {
  qv_unitary u;
  for (int i = 0; i < 16; i++)
    u.at[i / 4][i % 4] = high->at[i / 8][i % 4 / 2] * low->at[i / 4 % 2][i % 2];
  return u;
}

#endif
