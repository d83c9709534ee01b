/* Each modifier against gates that do the same without it. */
#include "tests/harness.h"
#include "tests/suites.h"

#include <math.h>

static const char preamble[] =
    "include \"stdgates.inc\";\n"
    "gate pair(v) a, b { h a; cx a, b; U(v, 0.3, 1.1) b; rzx(0.8) b, a; t a; }\n"
    "gate single(v) a { h a; rx(v) a; gphase(2 * v); ry(0.4) a; ctrl @ gphase(v) a; rz(v) a; sx a; "
    "negctrl @ gphase(1) a; }\n"
    "gate tilted(u, v) a { h a; ry(0.3) a; gphase(u); p(v - u) a; ry(-0.3) a; h a; }\n"
    "gate spectrum(u, v, w) a, b { pair(1) a, b; cp(u) a, b; negctrl @ p(v) a, b; negctrl @ p(w) "
    "b, a; inv @ pair(1) a, b; }\n"
    "gate cycle a, b, c { ccx a, b, c; cx a, b; x a; }\n"
    "gate phased(v) a { gphase(v); }\n"
    "gate nothing a { }\n";

static const struct {
  size_t qubits;
  double t, k;
  const char *modified, *plain;
} cases[] = {
    {2, 0.7, 0, "ctrl @ rx(t) a, b;", "crx(t) a, b;"},
    {2, 0.7, 0, "negctrl @ y a, b;", "x a; cy a, b; x a;"},
    {4, 0.7, 0, "negctrl(2) @ ctrl @ x a, b, c, d;", "x a; x b; c3x a, b, c, d; x a; x b;"},
    {1, 0.7, 0, "ctrl @ gphase(t) a;", "p(t) a;"},
    {2, 0.7, 0, "ctrl @ gphase(t) a, b;", "p(t) a;"},
    {2, 0.7, 0, "ctrl @ phased(t) b, a;", "p(t) b;"},
    {2, 0.7, 0, "ctrl @ U(t, 0.5, 1.3) a, b;", "cu(t, 0.5, 1.3, t / 2) a, b;"},
    {1, 0.7, 0, "inv @ U(t, 0.5, 1.3) a;", "U(-t, -1.3, -0.5) a;"},
    {1, 0.7, 0, "inv @ s a; inv @ sx a; inv @ tdg a;", "sdg a; sxdg a; t a;"},
    {2, 0.7, 0, "pair(t) a, b; inv @ pair(t) a, b;", ""},
    {2, 0.7, 0, "inv @ inv @ pair(t) a, b;", "pair(t) a, b;"},
    {3, 0.7, 0, "inv @ ctrl @ pair(t) c, a, b; ctrl @ pair(t) c, a, b;", ""},
    /* Whole powers. */
    {2, 0.7, 0, "pow(0) @ pair(t) a, b; pow(0.3) @ nothing a;", ""},
    {2, 0.7, 0, "pow(3) @ pair(t) a, b;", "for int i in [1:3] pair(t) a, b;"},
    {2, 0.7, 0, "pow(-2) @ pair(t) a, b;", "for int i in [1:2] inv @ pair(t) a, b;"},
    {2, 0.7, 0, "inv @ pow(2) @ pair(t) a, b;", "for int i in [1:2] inv @ pair(t) a, b;"},
    {1, 0.7, 0, "pow(2 ** 40 + 5) @ t a; pow(-7) @ h a;", "z a; t a; h a;"},
    {1, 5.0, 0, "pow(3) @ rx(t) a;", "rx(3 * t) a;"},
    {3, 0.7, 0, "pow(8 * 1000 + 1) @ cycle a, b, c;", "cycle a, b, c;"},
    {1, 0.7, 0, "pow(5000) @ tilted(t, 2) a;", "tilted(5000 * t, 10000) a;"},
    {1, 5.0, -3, "pow(n) @ ry(t) a;", "ry(-3 * t) a;"},
    {1, 0.7, 3, "pow(n) @ single(t) a;", "for int i in [1:3] single(t) a;"},
    {2, 0.7, -1, "pow(n) @ pair(2) a, b;", "inv @ pair(2) a, b;"},
    /* Fractional powers, where an eigenvalue of -1 has the phase +pi. */
    {1, 0, 0, "pow(0.5) @ x a;", "sx a;"},
    {1, 0, 0, "pow(-0.25) @ z a; pow(0.5) @ y a;", "tdg a; gphase(pi / 4); ry(pi / 2) a;"},
    {1, 0, 0, "pow(0.5) @ inv @ z a;", "s a;"},
    {1, 0, 0, "inv @ pow(0.5) @ z a;", "sdg a;"},
    {1, 0, 0, "pow(0.5) @ pow(2) @ z a;", ""},
    {1, 0, 0, "pow(0.5) @ p(-pi) a;", "s a;"},
    {1, 0, 0, "pow(0.5) @ h a;", "ry(-pi / 4) a; s a; ry(pi / 4) a;"},
    {2, 0, 0, "pow(0.5) @ swap a, b;", "cx b, a; csx a, b; cx b, a;"},
    {2, 0, 0, "pow(0.5) @ cx a, b;", "csx a, b;"},
    {3, 0, 0, "negctrl @ pow(0.5) @ ch a, b, c;",
     "ry(-pi / 4) c; negctrl @ cs a, b, c; ry(pi / 4) c;"},
    {2, 0, 0, "pow(0.3) @ spectrum(4, -pi, 1) a, b;",
     "spectrum(0.3 * (4 - tau), 0.3 * pi, 0.3) a, b;"},
    {2, 0, 0, "inv @ pow(0.3) @ spectrum(2, 2, 0) a, b;", "spectrum(-0.6, -0.6, 0) a, b;"},
    {3, 0, 0, "pow(3) @ pow(1.0 / 3) @ cycle a, b, c;", "cycle a, b, c;"},
    {2, 0, 0, "pow(0.5) @ pow(0.5) @ spectrum(1, 2, 3) a, b;", "spectrum(0.25, 0.5, 0.75) a, b;"},
    /* Angles and exponents that depend on inputs. */
    {1, 4.0, 0.3, "pow(k) @ p(t) a;", "p(k * (t - tau)) a;"},
    {1, -M_PI, 0.3, "pow(k) @ gphase(t);", "gphase(k * pi);"},
    {1, 5.0, 0.3, "pow(k) @ rx(t) a;", "rx(k * t) a;"},
    {2, 7.0, 0.3, "pow(k) @ rzz(t) a, b;", "rzz(k * (t - 2 * tau)) a, b;"},
    {2, -7.0, 0, "pow(0.5) @ crz(t) a, b;", "crz(0.5 * (t + 2 * tau)) a, b;"},
    {1, 2 * M_PI, 0.3, "pow(k) @ ry(t) a;", "gphase(k * pi);"},
    {1, 0, 0.3, "pow(k) @ x a;", "h a; p(k * pi) a; h a;"},
    {1, 0, 0.3, "pow(k) @ h a;", "ry(-pi / 4) a; p(k * pi) a; ry(pi / 4) a;"},
    {2, 0, 0.3, "pow(k) @ spectrum(4, -pi, 1) a, b;", "spectrum(k * (4 - tau), k * pi, k) a, b;"},
    {1, 4.0, 0.3, "pow(k) @ tilted(t, -2) a;", "tilted(k * (t - tau), -2 * k) a;"},
    {1, M_PI, 0.3, "pow(k) @ tilted(t, -t) a;", "gphase(k * pi);"},
    {1, 0, 0.3, "pow(k) @ tilted(t, t) a;", ""},
    {1, 2.1, 0.3, "pow(k) @ single(t) a;", "pow(0.3) @ single(2.1) a;"},
    {2, 2.1, 0.3, "pow(k) @ cu(t, 1, 2, 3) a, b;", "pow(0.3) @ cu(2.1, 1, 2, 3) a, b;"},
    {1, 4.0, 0.3, "pow(k) @ phased(t) a;", "gphase(k * (t - tau));"},
};

START_TEST(a_modified_gate_equals_its_plain_form) {
  double complex modified[MOST_ENTRIES], plain[MOST_ENTRIES];
  measure_unitary(preamble, cases[_i].modified, cases[_i].qubits, cases[_i].t, cases[_i].k,
                  modified);
  measure_unitary(preamble, cases[_i].plain, cases[_i].qubits, cases[_i].t, cases[_i].k, plain);
  assert_same_matrix(cases[_i].modified, cases[_i].qubits, modified, plain);
}
END_TEST

TCase *modifier_tests(void) {
  TCase *tests = tcase_create("modifier");
  tcase_add_loop_test(tests, a_modified_gate_equals_its_plain_form, 0, COUNT(cases));
  return tests;
}
