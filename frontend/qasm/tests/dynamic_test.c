/* Programs whose course measurements and inputs decide. */
#include "tests/harness.h"
#include "tests/suites.h"

#include <stdlib.h>

#define V2 "OPENQASM 2.0; include \"qelib1.inc\"; "
#define V3 "OPENQASM 3.0; include \"stdgates.inc\"; "
/* A fair coin in the result's first bit, and an answer `r` to fill. */
#define COIN V3 "qubit[3] q; bit c; bit r; h q[0]; c = measure q[0]; "
/* 2^69 + 1 or 2^69, in a variable that is no part of the result. */
#define WIDE(test)                                                                                 \
  COIN "x q[1]; { bit one = measure q[1]; bit zero = measure q[2]; bit[70] w; "                    \
       "for int i in [1:68] w[i] = zero; w[0] = c; w[69] = one; r = " test "; }"

static const struct {
  const char *text;
  double expected[4];
} cases[] = {
    {V2 "qreg q[1]; creg c[2]; h q; measure q[0] -> c[0]; h q; measure q[0] -> c[1];",
     {.25, .25, .25, .25}},
    {V2 "qreg q[2]; creg c[2]; h q[0]; cx q[0], q[1]; reset q[0]; measure q -> c;", {.5, 0, .5, 0}},
    {V2 "gate one a { reset a; x a; } qreg q[2]; h q; one q; one q;", {0, 0, 0, 1}},
    {V2 "qreg q[2]; creg c[2]; h q[0]; x q[1]; measure q[0] -> c[0]; "
        "if (c == 1) measure q[1] -> c[1];",
     {.5, 0, 0, .5}},
    /* 2^60 + 1, which a float would round to 2^60. */
    {V2 "qreg q[2]; creg c[61]; h q[0]; x q[1]; measure q[0] -> c[0]; measure q[1] -> c[60]; "
        "if (c == 1152921504606846977) x q[1]; measure q[1] -> c[60];",
     {0, .5, .5, 0}},
    /* 2^200 + 1. */
    {V2 "qreg q[2]; creg c[201]; h q[0]; x q[1]; measure q[0] -> c[0]; measure q[1] -> c[200]; "
        "if (c == 1606938044258990275541962092341162602522202993782792835301377) x q[1]; "
        "measure q[1] -> c[200];",
     {0, .5, .5, 0}},
    {WIDE("w == 2**69 + 1"), {.5, 0, 0, .5}},
    {WIDE("2**69 < w"), {.5, 0, 0, .5}},
    {WIDE("w <= 2**69"), {0, .5, .5, 0}},
    {WIDE("w > -1 && w != int(c)"), {0, 0, .5, .5}},
    {WIDE("uint[8](w) == 1"), {.5, 0, 0, .5}},
    {WIDE("(w >> 69 - int(c)) == 2"), {.5, 0, 0, .5}},
    {COIN "rx(pi * c) q[1]; r = measure q[1];", {.5, 0, 0, .5}},
    {COIN "r = c; c = 0;", {.5, 0, .5, 0}},
    {COIN "if (!c) r = 1;", {0, .5, .5, 0}},
    {COIN "x q[1 + c]; r = measure q[2];", {.5, 0, 0, .5}},
    {COIN "x q[0]; cx q[2 * c], q[1 - c]; r = measure q[1];", {0, .5, .5, 0}},
    {COIN "array[float, 2] turns = {pi, 0}; rx(turns[-c]) q[1]; r = measure q[1];", {0, .5, .5, 0}},
    {COIN "def decode(bit b) -> int { int k = 1; if (b) k += 1; return k; } x q[decode(c)]; "
          "r = measure q[2];",
     {.5, 0, 0, .5}},
    /* As the specification's iterative phase estimation gathers its digits. */
    {COIN "angle[3] a = 0; measure q[0] -> a[0]; a <<= 2; rx(a) q[1]; r = measure q[1];",
     {.5, 0, 0, .5}},
    {COIN "int n; if (c) n = 3; r = c && n == 3;", {.5, 0, 0, .5}},
    {COIN "def flip(qubit a) -> bool { x a; return true; } bool b = c || flip(q[1]); "
          "r = measure q[1];",
     {0, .5, .5, 0}},
    {COIN "gate g(a) t { if (a > 0) sx t; } pow(-2) @ g(c) q[1]; r = measure q[1];",
     {.5, 0, 0, .5}},
    {V3 "qubit q; h q; bit c = measure q; if (c) end; x q; bit late = measure q;", {0, .5, .5, 0}},
    {COIN "def stop() -> int { end; } if (c) r = 1 / stop(); r = !c;", {0, .5, .5, 0}},
    /* The bit `r` says that the coin took more than two tosses, of at most four. */
    {COIN "int tosses = 1; while (!c && tosses < 4) { reset q[0]; h q[0]; c = measure q[0]; "
          "tosses += 1; } r = tosses > 2;",
     {0, .75, .0625, .1875}},
    {COIN "int i = 0; while (true) { if (c || i == 2) break; i += 1; x q[i]; } r = measure q[2];",
     {0, .5, .5, 0}},
    {COIN "def first(bit[2] b) -> int { for int i in [0:1] if (b[i]) return i; return -1; } "
          "r = first(r ++ c) == 1;",
     {.5, 0, 0, .5}},
    /* As Qiskit writes a switch, in both its forms. */
    {COIN "int switch_dummy; switch_dummy = c; "
          "switch (switch_dummy) { case 0, 2 { } default { x q[1]; } } r = measure q[1];",
     {.5, 0, 0, .5}},
    {COIN "switch (c) { case 2: case 0: { x q[1]; } break; case 3: default: { } break; } "
          "r = measure q[1];",
     {0, .5, .5, 0}},
};

START_TEST(a_dynamic_program_has_its_distribution) {
  size_t columns;
  double *probabilities = run(cases[_i].text, NULL, 1, &columns);
  ck_assert_uint_eq(columns, 4);
  for (size_t i = 0; i < columns; i++)
    ck_assert_double_eq_tol(probabilities[i], cases[_i].expected[i], 1e-12);
  free(probabilities);
}
END_TEST

START_TEST(each_row_takes_its_own_branch) {
  size_t columns;
  double *probabilities = run(V3 "input int n; qubit[2] q; if (n < 0) x q; else if (n < 2) x q[n];",
                              (double[]){-1, 0, 1, 2}, 4, &columns);
  static const size_t outcomes[] = {3, 1, 2, 0};
  for (size_t row = 0; row < 4; row++)
    ck_assert_double_eq_tol(probabilities[row * columns + outcomes[row]], 1, 1e-12);
  free(probabilities);
}
END_TEST

static const struct {
  const char *text;
  double right, wrong;
} faults[] = {
    {V3 "input int n; qubit[2] q; x q[n];", -2, 2},
    {V3 "input int n; qubit[1] q; x q[n];", 0, 1},
    {V3 "input int n; qubit[2] q; cx q[n], q[0];", 1, 0},
    {V3 "input int n; qubit q; array[float, 2] a = {0, 1}; float t = a[n]; rx(t) q;", 1, -3},
    {V3 "input int n; qubit q; float t; if (n > 0) t = 1; rx(t) q;", 1, 0},
    {V3 "input float t; qubit q; if (sqrt(t) > 1) x q;", 4, -1},
    {V3 "input float t; qubit q; float a = 0; if (sqrt(t) > 1) a = 1; rx(a) q;", 4, -1},
    {V3 "input float t; qubit q; if (t > -2) rx(sqrt(t)) q;", -3, -1},
    {V3 "input int n; qubit q; int k = 1; if (n > 0) k = 2**60 + 1; rx(k - 2**60) q;", 0, 1},
};

START_TEST(a_fault_stops_only_a_row_that_meets_it) {
  ck_assert(can_run(faults[_i].text, &faults[_i].right));
  ck_assert(!can_run(faults[_i].text, &faults[_i].wrong));
}
END_TEST

TCase *dynamic_tests(void) {
  TCase *tests = tcase_create("dynamic");
  tcase_add_loop_test(tests, a_dynamic_program_has_its_distribution, 0, COUNT(cases));
  tcase_add_test(tests, each_row_takes_its_own_branch);
  tcase_add_loop_test(tests, a_fault_stops_only_a_row_that_meets_it, 0, COUNT(faults));
  return tests;
}
