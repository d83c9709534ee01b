/* The eigenbasis of a Hermitian matrix, by Jacobi's rotations, for C and for the GPU's kernels.
 * Matrices are laid out as QV_GATE_MATRIX's operands. */
#ifndef QV_SHOTS_EIGEN_H
#define QV_SHOTS_EIGEN_H

#include "shots/random.h"

#include <math.h>

/* Rows p and q become c p - s q and conj(s) p + c q. */
QV_EVERYWHERE void qv_rotate_rows(double *p, double *q, uint64_t size, double c, double s_re,
                                  double s_im) {
  for (uint64_t i = 0; i < 2 * size; i += 2) {
    double p_re = p[i], p_im = p[i + 1], q_re = q[i], q_im = q[i + 1];
    p[i] = c * p_re - s_re * q_re + s_im * q_im;
    p[i + 1] = c * p_im - s_re * q_im - s_im * q_re;
    q[i] = c * q_re + s_re * p_re + s_im * p_im;
    q[i + 1] = c * q_im + s_re * p_im - s_im * p_re;
  }
}

/* Makes entry (p, q) zero, if it is above `least`. The diagonal is kept in `values`. */
QV_EVERYWHERE int qv_annul_entry(double *matrix, double *gate, double *values, uint64_t size,
                                 uint64_t p, uint64_t q, double least) {
  double *row_p = matrix + 2 * size * p, *row_q = matrix + 2 * size * q;
  double re = row_p[2 * q], im = row_p[2 * q + 1], length = sqrt(re * re + im * im);
  if (!(length > least)) return 0;
  double tau = (values[q] - values[p]) / (2 * length);
  /* Equal entries that differ by rounding turn the same way. */
  double t = (tau < -1e-9 ? -1 : 1) / (fabs(tau) + sqrt(1 + tau * tau));
  if (tau < 0 && t > 0) t = 1 / t;
  double c = 1 / sqrt(1 + t * t), s = t * c / length;
  qv_rotate_rows(row_p, row_q, size, c, s * re, s * im);
  qv_rotate_rows(gate + 2 * size * p, gate + 2 * size * q, size, c, s * re, s * im);
  values[p] -= t * length;
  values[q] += t * length;
  row_p[2 * q] = row_p[2 * q + 1] = row_q[2 * p] = row_q[2 * p + 1] = 0;
  for (uint64_t i = 0; i < size; i++) {
    double *row = matrix + 2 * size * i;
    row[2 * p] = row_p[2 * i];
    row[2 * p + 1] = -row_p[2 * i + 1];
    row[2 * q] = row_q[2 * i];
    row[2 * q + 1] = -row_q[2 * i + 1];
  }
  return 1;
}

/* Replaces a matrix by its Hermitian part over a power of two near its largest entry, and returns
 * that power. */
QV_EVERYWHERE double qv_balance_matrix(double *matrix, uint64_t size) {
  double scale = 0;
  for (uint64_t i = 0; i < 2 * size * size; i++) scale = fmax(scale, fabs(matrix[i]));
  if (scale == 0) return 0;
  scale = ldexp(1.0, ilogb(scale));
  for (uint64_t p = 0; p < size; p++)
    for (uint64_t q = p; q < size; q++) {
      double *own = matrix + 2 * (size * p + q), *mirror = matrix + 2 * (size * q + p);
      double re = (own[0] / scale + mirror[0] / scale) / 2;
      double im = (own[1] / scale - mirror[1] / scale) / 2;
      own[0] = mirror[0] = re;
      own[1] = im;
      mirror[1] = -im;
    }
  return scale;
}

/* After `out_gate`, outcome i stands for the eigenvalue out_values[i]. It destroys `matrix`. The
 * gate is finite, whatever the matrix. */
QV_EVERYWHERE void qv_diagonalize(double *matrix, uint64_t size, double *out_gate,
                                  double *out_values) {
  enum { MAX_SWEEPS = 60 };
  double scale = qv_balance_matrix(matrix, size);
  int turned = 1;
  for (uint64_t i = 0; i < 2 * size * size; i++) {
    out_gate[i] = 0;
    turned &= !isnan(matrix[i]);
  }
  for (uint64_t i = 0; i < size; i++) {
    out_gate[(2 * size + 2) * i] = 1;
    out_values[i] = matrix[(2 * size + 2) * i];
  }
  for (int sweep = 0; turned && sweep < MAX_SWEEPS; sweep++) {
    turned = 0;
    for (uint64_t p = 0; p < size; p++)
      for (uint64_t q = p + 1; q < size; q++)
        turned |= qv_annul_entry(matrix, out_gate, out_values, size, p, q, 0x1p-50);
  }
  for (uint64_t i = 0; i < size; i++) out_values[i] *= scale;
}

#endif
