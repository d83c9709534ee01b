/* Every library gate against its matrix, written out here. */
#include "tests/harness.h"
#include "tests/suites.h"

#include <math.h>

static const char qelib1[] = "include \"qelib1.inc\";", stdgates[] = "include \"stdgates.inc\";";

/* The gate is `target` on its last `targets` qubits where all the others are 1. */
static void expect_in(const char *library, const char *body, size_t qubits, size_t targets,
                      const double complex *target) {
  double complex actual[MOST_ENTRIES], expected[MOST_ENTRIES];
  size_t size = (size_t)1 << qubits, shift = qubits - targets, mask = ((size_t)1 << shift) - 1;
  for (size_t i = 0; i < size; i++)
    for (size_t j = 0; j < size; j++)
      expected[i * size + j] =
          (i & j & mask) == mask ? target[(i >> shift << targets) + (j >> shift)] : i == j;
  measure_unitary(library, body, qubits, 0.7, 0, actual);
  assert_same_matrix(body, qubits, actual, expected);
}

#define ONE(body, qubits, ...) expect_in(qelib1, body, qubits, 1, (double complex[]){__VA_ARGS__})
#define TWO(body, qubits, ...) expect_in(qelib1, body, qubits, 2, (double complex[]){__VA_ARGS__})

START_TEST(fixed_gates_have_their_matrices) {
  const double complex plus = (1 + I) / 2, minus = (1 - I) / 2;
  ONE("id a; u0(3) a;", 1, 1, 0, 0, 1);
  ONE("x a;", 1, 0, 1, 1, 0);
  ONE("y a;", 1, 0, -I, I, 0);
  ONE("z a;", 1, 1, 0, 0, -1);
  ONE("h a;", 1, M_SQRT1_2, M_SQRT1_2, M_SQRT1_2, -M_SQRT1_2);
  ONE("s a;", 1, 1, 0, 0, I);
  ONE("sdg a;", 1, 1, 0, 0, -I);
  ONE("t a;", 1, 1, 0, 0, M_SQRT2 * plus);
  ONE("tdg a;", 1, 1, 0, 0, M_SQRT2 * minus);
  ONE("sx a;", 1, plus, minus, minus, plus);
  ONE("sxdg a;", 1, minus, plus, plus, minus);
  ONE("CX a, b;", 2, 0, 1, 1, 0);
  ONE("cx a, b;", 2, 0, 1, 1, 0);
  ONE("cnot a, b;", 2, 0, 1, 1, 0);
  ONE("cy a, b;", 2, 0, -I, I, 0);
  ONE("cz a, b;", 2, 1, 0, 0, -1);
  ONE("ch a, b;", 2, M_SQRT1_2, M_SQRT1_2, M_SQRT1_2, -M_SQRT1_2);
  ONE("cs a, b;", 2, 1, 0, 0, I);
  ONE("csdg a, b;", 2, 1, 0, 0, -I);
  ONE("csx a, b;", 2, plus, minus, minus, plus);
  ONE("ccx a, b, c;", 3, 0, 1, 1, 0);
  ONE("ccz a, b, c;", 3, 1, 0, 0, -1);
  ONE("c3x a, b, c, d;", 4, 0, 1, 1, 0);
  ONE("c3sqrtx a, b, c, d;", 4, plus, minus, minus, plus);
  ONE("c3sx a, b, c, d;", 4, plus, minus, minus, plus);
  ONE("c4x a, b, c, d, e;", 5, 0, 1, 1, 0);
}
END_TEST

START_TEST(fixed_gates_on_two_targets_have_their_matrices) {
  const double r = M_SQRT1_2;
  TWO("swap a, b;", 2, 1, 0, 0, 0, 0, 0, 1, 0, 0, 1, 0, 0, 0, 0, 0, 1);
  TWO("cswap a, b, c;", 3, 1, 0, 0, 0, 0, 0, 1, 0, 0, 1, 0, 0, 0, 0, 0, 1);
  TWO("iswap a, b;", 2, 1, 0, 0, 0, 0, 0, I, 0, 0, I, 0, 0, 0, 0, 0, 1);
  TWO("dcx a, b;", 2, 1, 0, 0, 0, 0, 0, 0, 1, 0, 1, 0, 0, 0, 0, 1, 0);
  TWO("ecr a, b;", 2, 0, r, 0, I * r, r, 0, -I * r, 0, 0, I * r, 0, r, -I * r, 0, r, 0);
  TWO("rccx a, b, c;", 3, 1, 0, 0, 0, 0, 0, 0, -I, 0, 0, -1, 0, 0, I, 0, 0);
  TWO("rc3x a, b, c, d;", 4, I, 0, 0, 0, 0, 0, 0, 1, 0, 0, -I, 0, 0, -1, 0, 0);
  TWO("rcccx a, b, c, d;", 4, I, 0, 0, 0, 0, 0, 0, 1, 0, 0, -I, 0, 0, -1, 0, 0);
}
END_TEST

START_TEST(rotations_have_their_matrices) {
  const double c = cos(0.35), s = sin(0.35);
  const double complex e = cexp(0.35 * I), f = cexp(0.4 * I);
  ONE("gphase(t);", 1, e * e, 0, 0, e * e);
  ONE("p(t) a;", 1, 1, 0, 0, e * e);
  ONE("phase(t) a;", 1, 1, 0, 0, e * e);
  ONE("u1(t) a;", 1, 1, 0, 0, e * e);
  ONE("cp(t) a, b;", 2, 1, 0, 0, e * e);
  ONE("cphase(t) a, b;", 2, 1, 0, 0, e * e);
  ONE("cu1(t) a, b;", 2, 1, 0, 0, e * e);
  ONE("rx(t) a;", 1, c, -I * s, -I * s, c);
  ONE("crx(t) a, b;", 2, c, -I * s, -I * s, c);
  ONE("ry(t) a;", 1, c, -s, s, c);
  ONE("cry(t) a, b;", 2, c, -s, s, c);
  ONE("rz(t) a;", 1, 1 / e, 0, 0, e);
  ONE("crz(t) a, b;", 2, 1 / e, 0, 0, e);
  ONE("r(t, 0.4) a;", 1, c, -I * s / f, -I * s * f, c);
  TWO("rxx(t) a, b;", 2, c, 0, 0, -I * s, 0, c, -I * s, 0, 0, -I * s, c, 0, -I * s, 0, 0, c);
  TWO("ryy(t) a, b;", 2, c, 0, 0, I * s, 0, c, -I * s, 0, 0, -I * s, c, 0, I * s, 0, 0, c);
  TWO("rzz(t) a, b;", 2, 1 / e, 0, 0, 0, 0, e, 0, 0, 0, 0, e, 0, 0, 0, 0, 1 / e);
  TWO("rzx(t) a, b;", 2, c, 0, -I * s, 0, 0, c, 0, I * s, -I * s, 0, c, 0, 0, I * s, 0, c);
  TWO("xx_plus_yy(t, 0.4) a, b;", 2, 1, 0, 0, 0, 0, c, -I * s / f, 0, 0, -I * s * f, c, 0, 0, 0, 0,
      1);
  TWO("xx_minus_yy(t, 0.4) a, b;", 2, c, 0, 0, -I * s / f, 0, 1, 0, 0, 0, 0, 1, 0, -I * s * f, 0, 0,
      c);
}
END_TEST

#define BRAKET(body, qubits, targets, ...)                                                         \
  expect_in("include \"braket_gates.inc\";", body, qubits, targets, (double complex[]){__VA_ARGS__})

START_TEST(the_gates_of_braket_have_their_matrices) {
  const double c = cos(0.35), s = sin(0.35), r = M_SQRT1_2;
  const double complex e = cexp(0.7 * I), f = cexp(0.4 * I), plus = (1 + I) / 2,
                       minus = (1 - I) / 2;
  BRAKET("i a;", 1, 1, 1, 0, 0, 1);
  BRAKET("si a;", 1, 1, 1, 0, 0, -I);
  BRAKET("ti a;", 1, 1, 1, 0, 0, M_SQRT2 * minus);
  BRAKET("v a;", 1, 1, plus, minus, minus, plus);
  BRAKET("vi a;", 1, 1, minus, plus, plus, minus);
  BRAKET("phaseshift(t) a;", 1, 1, 1, 0, 0, e);
  BRAKET("prx(t, 0.4) a;", 1, 1, c, -I * s / f, -I * s * f, c);
  BRAKET("gpi(t) a;", 1, 1, 0, 1 / e, e, 0);
  BRAKET("gpi2(t) a;", 1, 1, r, -I * r / e, -I * r * e, r);
  BRAKET("cv a, b;", 2, 1, plus, minus, minus, plus);
  BRAKET("ccnot a, b, c;", 3, 1, 0, 1, 1, 0);
  BRAKET("cphaseshift(t) a, b;", 2, 1, 1, 0, 0, e);
  BRAKET("cphaseshift00(t) a, b;", 2, 2, e, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1);
  BRAKET("cphaseshift01(t) b, a;", 2, 1, e, 0, 0, 1);
  BRAKET("cphaseshift10(t) a, b;", 2, 1, e, 0, 0, 1);
  BRAKET("pswap(t) a, b;", 2, 2, 1, 0, 0, 0, 0, 0, e, 0, 0, e, 0, 0, 0, 0, 0, 1);
  BRAKET("xy(t) a, b;", 2, 2, 1, 0, 0, 0, 0, c, I * s, 0, 0, I * s, c, 0, 0, 0, 0, 1);
  BRAKET("xx(t) a, b;", 2, 2, c, 0, 0, -I * s, 0, c, -I * s, 0, 0, -I * s, c, 0, -I * s, 0, 0, c);
  BRAKET("yy(t) a, b;", 2, 2, c, 0, 0, I * s, 0, c, -I * s, 0, 0, -I * s, c, 0, I * s, 0, 0, c);
  BRAKET("zz(2 * t) a, b;", 2, 2, 1 / e, 0, 0, 0, 0, e, 0, 0, 0, 0, e, 0, 0, 0, 0, 1 / e);
  BRAKET("ms(0.4, t, t) b, a;", 2, 2, c, 0, 0, -I * s / (f * e), 0, c, -I * s * e / f, 0, 0,
         -I * s * f / e, c, 0, -I * s * f * e, 0, 0, c);
}
END_TEST

START_TEST(the_gates_of_hqslib1_equal_their_standard_forms) {
  static const char *const pairs[][2] = {
      {"Rz(t) a; U1q(t, 0.4) b;", "rz(t) a; r(t, 0.4) b;"},
      {"ZZ() a, b;", "rzz(pi / 2) a, b;"},
      {"RZZ(t) a, b;", "rzz(t) a, b;"},
      {"Rxxyyzz(t, 0.4, 1.3) a, b;", "rzz(1.3) a, b; ryy(0.4) a, b; rxx(t) a, b;"},
  };
  for (size_t i = 0; i < COUNT(pairs); i++) {
    double complex native[MOST_ENTRIES], standard[MOST_ENTRIES];
    measure_unitary("include \"hqslib1.inc\";", pairs[i][0], 2, 0.7, 0, native);
    measure_unitary(qelib1, pairs[i][1], 2, 0.7, 0, standard);
    assert_same_matrix(pairs[i][0], 2, native, standard);
  }
}
END_TEST

/* Qiskit's U(theta, 0.4, 1.3), times e^{i phase}. */
static void expect_u(const char *library, const char *body, size_t qubits, double theta,
                     double phase) {
  double complex c = cos(theta / 2) * cexp(I * phase), s = sin(theta / 2) * cexp(I * phase);
  expect_in(library, body, qubits, 1,
            (double complex[]){c, -s * cexp(1.3 * I), s * cexp(0.4 * I), c * cexp(1.7 * I)});
}

START_TEST(each_u_has_the_phase_of_its_source) {
  expect_u(stdgates, "U(t, 0.4, 1.3) a;", 1, 0.7, 0.35);
  expect_u(stdgates, "u3(t, 0.4, 1.3) a;", 1, 0.7, -0.85);
  expect_u(stdgates, "u2(0.4, 1.3) a;", 1, M_PI_2, -0.85);
  expect_u(stdgates, "cu(t, 0.4, 1.3, 0.2) a, b;", 2, 0.7, 0.2);
  expect_u(qelib1, "u(t, 0.4, 1.3) a;", 1, 0.7, 0);
  expect_u(qelib1, "u3(t, 0.4, 1.3) a;", 1, 0.7, 0);
  expect_u(qelib1, "u2(0.4, 1.3) a;", 1, M_PI_2, 0);
  expect_u(qelib1, "cu3(t, 0.4, 1.3) a, b;", 2, 0.7, 0);
  expect_in(stdgates, "CX a, b;", 2, 1, (double complex[]){0, 1, 1, 0});
}
END_TEST

TCase *library_tests(void) {
  TCase *tests = tcase_create("library");
  tcase_add_test(tests, fixed_gates_have_their_matrices);
  tcase_add_test(tests, fixed_gates_on_two_targets_have_their_matrices);
  tcase_add_test(tests, rotations_have_their_matrices);
  tcase_add_test(tests, each_u_has_the_phase_of_its_source);
  tcase_add_test(tests, the_gates_of_braket_have_their_matrices);
  tcase_add_test(tests, the_gates_of_hqslib1_equal_their_standard_forms);
  return tests;
}
