/* The eigenvectors of unitaries, also of those with repeated eigenvalues. */
#include "circuit/schur.h"
#include "tests/suites.h"

#include <complex.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { LARGEST = 64 };

/* A cyclic shift by `stride`, in a basis that `turns` random plane rotations have mixed. */
static void make_unitary(size_t n, size_t stride, size_t turns, double complex *matrix) {
  unsigned short seed[3] = {1, (unsigned short)n, (unsigned short)stride};
  for (size_t i = 0; i < n * n; i++) matrix[i] = (i / n + stride) % n == i % n;
  for (size_t turn = 0; turn < turns; turn++) {
    size_t p = (size_t)nrand48(seed) % n, q = (p + 1 + (size_t)nrand48(seed) % (n - 1)) % n;
    double angle = 3 * erand48(seed);
    double complex c = cos(angle), s = sin(angle) * cexp(6 * I * erand48(seed));
    for (size_t j = 0; j < n; j++) {
      double complex x = matrix[p * n + j], y = matrix[q * n + j];
      matrix[p * n + j] = c * x + s * y;
      matrix[q * n + j] = c * y - conj(s) * x;
    }
    for (size_t i = 0; i < n; i++) {
      double complex x = matrix[i * n + p], y = matrix[i * n + q];
      matrix[i * n + p] = c * x + conj(s) * y;
      matrix[i * n + q] = c * y - s * x;
    }
  }
}

static void expect_decomposition(size_t n, size_t stride, size_t turns) {
  static double complex original[LARGEST * LARGEST], form[LARGEST * LARGEST],
      vectors[LARGEST * LARGEST];
  make_unitary(n, stride, turns, original);
  memcpy(form, original, sizeof form);
  ck_assert(qv_qasm_schur(n, form, vectors));
  double worst = 0;
  for (size_t i = 0; i < n * n; i++) {
    double complex rebuilt = 0, overlap = 0;
    for (size_t k = 0; k < n; k++) {
      double complex product = vectors[i / n * n + k] * conj(vectors[i % n * n + k]);
      rebuilt += product * form[k * n + k];
      overlap += product;
    }
    worst = fmax(worst, cabs(rebuilt - original[i]) + cabs(overlap - (i / n == i % n)));
  }
  ck_assert_double_lt(worst, 1e-12);
}

START_TEST(eigenvalues_and_vectors_rebuild_the_matrix) {
  size_t n = (size_t)1 << _i;
  for (size_t stride = 1; stride <= n; stride *= 2) {
    expect_decomposition(n, stride, 0);
    expect_decomposition(n, stride, 8 * n);
  }
}
END_TEST

TCase *schur_tests(void) {
  TCase *tests = tcase_create("schur");
  tcase_add_loop_test(tests, eigenvalues_and_vectors_rebuild_the_matrix, 1, 7);
  return tests;
}
