/* The shifted QR iteration on the Hessenberg form, all by plane rotations. */
#include "circuit/schur.h"

#include <complex.h>
#include <float.h>
#include <math.h>

enum { MOST_SWEEPS = 300, SWEEPS_BEFORE_A_KICK = 10 };

typedef struct problem {
  size_t n;
  double complex *a, *v;
} problem;

static double complex entry(problem p, size_t row, size_t column) {
  return p.a[row * p.n + column];
}

static void mix(double complex *x, double complex *y, double complex c, double complex s) {
  double complex first = c * *x + s * *y;
  *y = conj(c) * *y - conj(s) * *x;
  *x = first;
}

/* The similarity in the plane (k, k + 1) that takes the column (x, y) to (length, 0). */
static void rotate(problem p, size_t k, double complex x, double complex y) {
  /* Too small to matter, and dividing by it could lose digits to underflow. */
  if (cabs(y) < DBL_EPSILON * DBL_EPSILON) return;
  double length = hypot(cabs(x), cabs(y));
  double complex c = x / length, s = y / length;
  size_t n = p.n;
  for (size_t j = 0; j < n; j++) mix(&p.a[k * n + j], &p.a[(k + 1) * n + j], conj(c), conj(s));
  for (size_t i = 0; i < n; i++) {
    mix(&p.a[i * n + k], &p.a[i * n + k + 1], c, s);
    mix(&p.v[i * n + k], &p.v[i * n + k + 1], c, s);
  }
}

/* Wilkinson's: the eigenvalue of the last 2 by 2 block that is nearer to its last entry. */
static double complex choose_shift(problem p, size_t last, int sweep) {
  double complex corner = entry(p, last, last);
  /* A cyclic permutation gives that shift nothing to prefer. */
  if (sweep % SWEEPS_BEFORE_A_KICK == SWEEPS_BEFORE_A_KICK - 1)
    return corner + cabs(entry(p, last, last - 1)) * cexp(I * (double)sweep);
  double complex half = (entry(p, last - 1, last - 1) - corner) / 2;
  double complex root = csqrt(half * half + entry(p, last, last - 1) * entry(p, last - 1, last));
  return corner + (cabs(half + root) < cabs(half - root) ? half + root : half - root);
}

bool qv_qasm_schur(size_t n, double complex *matrix, double complex *out_vectors) {
  problem p = {n, matrix, out_vectors};
  for (size_t i = 0; i < n * n; i++) out_vectors[i] = i / n == i % n;
  for (size_t column = 0; column + 2 < n; column++)
    for (size_t row = n - 2; row > column; row--)
      rotate(p, row, entry(p, row, column), entry(p, row + 1, column));

  for (size_t last = n - 1; last > 0; last--) {
    for (int sweep = 0;; sweep++) {
      /* The matrix is unitary, so an absolute bound is a relative one. */
      size_t first = last;
      while (first > 0 && cabs(entry(p, first, first - 1)) > 8 * DBL_EPSILON) first--;
      if (first > 0) matrix[first * n + first - 1] = 0;
      if (first == last) break;
      if (sweep == MOST_SWEEPS) return false;
      rotate(p, first, entry(p, first, first) - choose_shift(p, last, sweep),
             entry(p, first + 1, first));
      for (size_t k = first + 1; k < last; k++)
        rotate(p, k, entry(p, k, k - 1), entry(p, k + 1, k - 1));
    }
  }
  return true;
}
