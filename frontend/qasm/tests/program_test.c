/* Whole programs whose outcome is certain: which qubits a statement reaches, and which bits result.
 */
#include "tests/harness.h"
#include "tests/suites.h"

#include <stdlib.h>

#define V2 "OPENQASM 2.0; include \"qelib1.inc\"; "
#define V3 "OPENQASM 3.0; include \"stdgates.inc\"; "

static const struct {
  const char *text;
  size_t bits, outcome;
} cases[] = {
    {V3 "qubit[6] q; x q[1:2:5]; x q[-2];", 6, 0x3A},
    {V3 "qubit[6] q; x q[:1]; x q[4:]; x q[{0, 3}];", 6, 0x3A},
    {V3 "qubit[3] a; qubit[3] b; x a[0]; cx a, b[2:-1:0];", 6, 0x21},
    {V3 "qubit k; qubit[3] b; x k; cx k, b;", 4, 0xF},
    {V3 "qubit[2] a; qubit[3] b; let c = b[1:] ++ a; let d = c[1:2]; x d;", 5, 0x11},
    {V3 "qubit a; qubit[2] b; let c = {b[1], a}; x c[0];", 3, 0x4},
    {V3 "bit a; bit b; let c = {b, a}; qubit[2] q; x q[0]; c = measure q;", 2, 0x2},
    {V3 "qubit[2] a; qubit b; x a[0]; negctrl @ x a, b;", 3, 0x5},
    {V3 "def flip(qubit[2] r, int i) { x r[i]; } qubit[4] q; flip(q[{3, 0}], 0);", 4, 0x8},
    {V3 "qubit[2] q; x q[0]; end; x q[1];", 2, 0x1},
    {V3 "qubit[2] q; reset q; barrier; box[1us] { delay[10dt] q; x[20ns] q[1]; } nop q[0];", 2,
     0x2},
    {V3 "x $90; barrier $3; id $07; x $7;", 3, 0x6},
    {V3 "qubit[3] q; x q[0]; bit[3] c = measure q;", 3, 0x1},
    {V3 "qubit[3] q; bit[4] c; x q[0]; c[3] = measure q[0]; measure q[2] -> c[1];", 2, 0x2},
    {V3 "qubit[3] q; bit[3] c; x q[0]; c[2:-1:0] = measure q;", 3, 0x4},
    {V3 "qubit[2] q; bit c; x q[1]; c = measure q[0]; c = measure q[1];", 1, 0x1},
    {V3 "qubit[2] q; bit[3] c; x q[0]; c[0:1] = measure q; c[2] = c[0];", 3, 0x5},
    {V3 "qubit[2] q; bit[2] c; x q[0]; c = measure q; c = rotl(c, 1);", 2, 0x2},
    {V3
     "def m(qubit[2] r) -> bit[2] { x r[1]; return measure r; } qubit[3] q; bit[2] c = m(q[1:2]);",
     2, 0x2},
    {V3 "def m(qubit r) -> bit { bit b; measure r -> b; return b; } qubit[2] q; bit[2] c; x q[1]; "
        "for int i in [0:1] c[i] = m(q[i]);",
     2, 0x2},
    {V3 "qubit[2] q; bit[2] c; c[0] = measure q[0]; if (!c[1]) x q[1]; c[1] = measure q[1];", 2,
     0x2},
    {V2 "qreg q[2]; creg c[100]; x q[1]; measure q[1] -> c[99]; measure q[0] -> c[70];", 2, 0x2},
    {V2
     "qreg q[2]; creg c[100]; if (c == 0) x q[0]; if (c == 633825300114114700748351602688) x q[1];",
     2, 0x1},
    {V2 "qreg q[1]; ry(1/2*pi) q; ry(pi*2^-1) q;", 1, 0x1},
    {V2 "qreg q[1]; ry(pi*(-2^2 + 2^3^2/512 + 4)) q;", 1, 0x1},
    {V2 "gate inv(angle) in { rx(angle) in; } qreg input[1]; creg output[1]; inv(pi) input; "
        "measure input -> output;",
     1, 0x1},
    {V2 "qreg q[1]; creg c[1]; delay(8) q; reset q; x q; measure q -> c; delay(8) q; id q;", 1,
     0x1},
    {V2 "gate initialize a, b { reset a; reset b; x b; } qreg q[2]; initialize q[0], q[1];", 2,
     0x2},
    {V2 "opaque delay_140631660389648(t) a; qreg q[1]; delay_140631660389648(1.0) q; x q;", 1, 0x1},
    {V3 "gate pauli(word) a, b { z a; x b; } qubit[2] q; pauli(XZ) q[0], q[1];", 2, 0x2},
    {V2 "opaque delay(t) a; qreg q[1]; delay(10.0) q[0]; x q;", 1, 0x1},
    {V2 "gate first a, b { swap a, b; } gate swap a, b { x b; } qreg q[2]; swap q[0], q[1]; first "
        "q[0], q[1];",
     2, 0x1},
    {"OPENQASM 2.0; gate z a { U(pi, 0, 0) a; } include \"qelib1.inc\"; qreg q[1]; z q;", 1, 0x1},
    {V2
     "gate prepare(u, v) a { x a; } qreg none[0]; qreg q[1]; creg c[0]; prepare(0j, 0.6+0.8j) q;",
     1, 0x1},
    /* Without an include, as Amazon Braket writes it. */
    {"OPENQASM 3.0;\nqubit[2] q;\nx q[0];\ncnot q[0], q[1];", 2, 0x3},
    {"OPENQASM 3.0;\nbit[1] b;\nqubit[2] q;\nx q[1];\nb[0] = measure q[1];", 1, 0x1},
    {"OPENQASM 3.0;\n#pragma braket verbatim\nbox{\nrx(pi) $4;\n}", 1, 0x1},
    /* Without a version line. */
    {"include \"qelib1.inc\"; qreg q[1]; ry(1/2*pi*2^1) q;", 1, 0x1},
    {"include \"stdgates.inc\"; qreg q[1]; ry(1/2*pi*2) q;", 1, 0x0},
    {"include \"qelib1.inc\"; qubit q; ry(1/2*pi*2) q;", 1, 0x0},
};

START_TEST(a_program_has_its_outcome) {
  size_t columns;
  double *probabilities = run(cases[_i].text, NULL, 1, &columns);
  ck_assert_uint_eq(columns, (size_t)1 << cases[_i].bits);
  ck_assert_double_eq_tol(probabilities[cases[_i].outcome], 1, 1e-12);
  free(probabilities);
}
END_TEST

START_TEST(a_formal_shadows_an_input) {
  size_t columns;
  double *probabilities = run(V3 "input float t; gate g(t) a { ry(t) a; } qubit q; g(pi) q;",
                              (double[]){0.3}, 1, &columns);
  ck_assert_double_eq_tol(probabilities[1], 1, 1e-12);
  free(probabilities);
}
END_TEST

TCase *program_tests(void) {
  TCase *tests = tcase_create("program");
  tcase_add_loop_test(tests, a_program_has_its_outcome, 0, COUNT(cases));
  tcase_add_test(tests, a_formal_shadows_an_input);
  return tests;
}
