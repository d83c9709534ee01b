/* The value of classical code, both folded at compile time and computed from a row's inputs. */
#include "tests/harness.h"
#include "tests/suites.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A value between -1000 and 1000 is read back from the probability that it sets. */
static void expect_value(const char *before, const char *expression, const double *inputs,
                         double expected) {
  char text[2048];
  (void)snprintf(text, sizeof text,
                 "%s qubit out; U(2 * arcsin(sqrt(0.5 + real(%s) / 2000)), 0, 0) out;", before,
                 expression);
  size_t columns;
  double *probabilities = run(text, inputs, 1, &columns);
  double value = (probabilities[1] - 0.5) * 2000;
  free(probabilities);
  ck_assert_msg(fabs(value - expected) < 1e-9, "%s %s is %.12g, not %.12g", before, expression,
                value, expected);
}

static const struct {
  const char *type;
  double a, b;
  const char *expression;
  double expected;
} operations[] = {
    {"float", 3, 2, "a / b - a * b + a ** b", 4.5},
    {"float", 3, 2, "-a ** b + b ** -a + b ** a ** b / 512", -7.875},
    {"float", 7.5, 2, "a % b + mod(a, b) + pow(b, 3)", 11},
    {"float", -2.5, 2, "floor(a) + 10 * ceiling(a) + 100 * sign(a) + abs(conj(a))", -120.5},
    {"float", 0.5, 2, "arcsin(a) + acos(a) + atan(tan(a)) + log(exp(b))", M_PI_2 + 2.5},
    {"float", 0.5, 2, "sin(a) ** 2 + cos(a) ** 2 + sqrt(b)", 1 + M_SQRT2},
    {"float", -2.7, 300.5, "int(a) + uint[8](b) + bool(a)", 43},
    {"float", 1, 2,
     "(a < b) + 2 * (a <= a) + 4 * (a > b) + 8 * (b >= a) + 16 * (a == b) + 32 * (a != b)", 43},
    {"int", -7, 2, "10 * (a / b) + a % b", -31},
    {"int", 2, -2, "a ** b + a ** 3 / 3", 2.25},
    {"int", -7, 2, "(a >> b) + (a << b)", -30},
    {"int", 12, -3, "(a & b) + 10 * (a | b) + 100 * ((a ^ b) + 14) + ~a", -131},
    {"int", -1, 0, "uint[4](a) + a[40]", 16},
    {"int[4]", -8, 7, "a + int[4](b + 1)", -16},
    {"uint[4]", 15, 0, "a + uint[4](b - 2)", 29},
    {"uint", 7, 18, "a ** b % 15", 4},
    {"uint[4]", 4, 9, "a + 100 * b[0] + b[1] + 10 * b[-1]", 114},
    {"uint[4]", 5, 9, "~a + (b << 1) + (a ^ b) + (a - b)", 20},
    {"uint[6]", 37, 3, "rotl(a, 3) + 100 * popcount(a) + rotr(a, 1)", 394},
    {"uint[8]", 0xB4, 0, "uint(a[2:5]) + 20 * uint(a[{7, 0}]) + 100 * int[4](a[4:7])", -467},
    {"uint", 3, 2, "a ** b / 2", 4},
    {"bool", 1, 0, "(a && b) + 2 * (a || b) + 4 * !b + 8 * (a ^ b) + 16 * ~a", 14},
    {"bit", 1, 0, "a + 2 * b + 4 * (a & ~b) + 8 * (a == b)", 5},
    {"angle", -1, 7, "a", 2 * M_PI - 1},
    {"angle", 4, 7, "float(a + a) + float(-b) + float(a / 2) + a * 2.0", 11 + 2 * M_PI},
    {"angle[4]", 7 * M_PI / 8, M_PI / 8, "float(b - a) + 10 * float(a / 2) + a / b", 5 * M_PI + 7},
    {"angle[4]", 9 * M_PI / 8, 0, "float(a << 2) + 10 * float(a >> 2) + a[3]", 3 * M_PI + 1},
    {"angle", 1, 2, "(a < 2 * pi) + 2 * (a > -1) + 4 * (7 <= b) + 8 * (a < b)", 11},
    {"angle[2]", M_PI / 4, 3 * M_PI / 4, "float(a) + float(b) + (b == pi)", M_PI + 1},
};

START_TEST(an_operation_is_the_same_on_constants_and_on_inputs) {
  char before[256];
  const char *type = operations[_i].type;
  double inputs[] = {operations[_i].a, operations[_i].b};
  (void)snprintf(before, sizeof before, "input %s a; input %s b;", type, type);
  expect_value(before, operations[_i].expression, inputs, operations[_i].expected);
  (void)snprintf(before, sizeof before, "const %s a = %.17g; const %s b = %.17g;", type, inputs[0],
                 type, inputs[1]);
  expect_value(before, operations[_i].expression, NULL, operations[_i].expected);
}
END_TEST

static const struct {
  const char *before, *expression;
  double expected;
} programs[] = {
    {"", "0x1F + 0b1_01 + 0o17 + 1_00 + 007", 158},
    {"", "1.5e1 + .5 + 2. + 25E-2 + 1_0.2_5", 28},
    {"", "π + τ + ℇ - pi - tau + euler", 2 * M_E},
    {"", "1 + 2 * 3 << 1 | 1 == 1", 15},
    {"", "2 ** 100 / 2 ** 97 + uint[64](-1) % 1000", 623},
    {"", "(1 + 2im) * (3 - 1 im) + imag(sqrt(-4 + 0im)) + abs(3 + 4im)", 12},
    {"", "(1us + 500ns) / (0.1 µs) + 2ms / 1s", 15.002},
    {"", "false && 1 / 0 == 1 || true", 1},
    {"const float tau = 2; const int größe = 3; const int 角度 = 4;", "tau * größe * 角度", 24},
    {"int i = 7; i += 3; i *= 4; i -= 2; i /= 3; i %= 7; i **= 2; i <<= 2; i |= 3; i ^= 1; i &= "
     "62; i >>= 1;",
     "i", 19},
    {"uint[4] i = 15; i += 3;", "i", 2},
    {"int[32] i = 15; i[4:7] = \"1010\"; i[0] = 0;", "i", 0xAE},
    {"bit[4] c = \"0011\"; c[3] = 1; c[0:1] = c[1:2];", "uint(c)", 9},
    {"bit[4] c = \"0001\"; c = c[3:-1:0];", "uint(c)", 8},
    {"bit[8] c = \"1000_1111\";", "uint(c << 1) + uint(rotl(c, 2)) + 100 * popcount(~c)", 392},
    {"bit[2] c; bit[2] d; let both = c ++ d; both[2] = 1;", "uint(d) + 10 * uint(both)", 41},
    {"bit[200] c; bit[200] d; c[150] = 1;", "(c == d) + 2 * (d == 0) + 4 * bool(c) + 8 * (c != d)",
     14},
    {"const array[int, 2, 3] m = {{1, 2, 3}, {4, 5, 6}};",
     "m[1, 0] + 10 * m[0][-1] + 100 * sizeof(m, 1) + sizeof(m)", 336},
    {"array[int, 2, 2] m = {{1, 2}, {3, 4}}; m[:, 0] = m[0]; m[0, 1][2] = 1;",
     "m[1, 0] + 10 * m[0, 1]", 62},
    {"array[int, 2] v = {1, 2}; v = {v[1], v[0]}; array[int, 3] w = v ++ v[0:0];",
     "100 * w[0] + 10 * w[1] + w[2]", 212},
    {"int s = 0; for int i in [10:-3:1] s += i; for int i in [1:0] s = 0;", "s", 22},
    {"float s = 0; for float v in {0.5, 2} s += v; array[int, 2] w = {3, 4}; for int v in w s *= "
     "v;",
     "s", 30},
    {"int s = 0; for bit b in \"0110\" s = 2 * s + b; for i in [0:2] { i = 5; s += i; }", "s", 21},
    {"int s = 0; int i = 0; while (true) { i += 1; if (i == 2) continue; if (i > 4) break; s += i; "
     "}",
     "s", 8},
    {"int s = 0; for int i in [0:1000000000000] { if (i == 3) break; s += 1; }", "s", 3},
    {"int s = 1; if (s == 0) s = 5; else if (s == 1) { int s = 9; } else s = 7;", "s", 1},
    {"int s = 0; for int i in [0:3] switch (i) { case 0, 2 { s += 1; } case 1 { s += 10; } default "
     "{ s += 100; } }",
     "s", 112},
    {"def f(int n) -> int { if (n < 2) return 1; return n * f(n - 1); }", "f(5)", 120},
    {"const int n = 1; def f() -> int { return n; } def g(int n) -> int { n += 1; return n + f(); "
     "}",
     "g(10) + n", 13},
    {"def f(int n) -> bit[3] { for int i in [0:9] { bit[3] r = i; if (i == n) return r; } }",
     "uint(f(6) ^ f(3))", 5},
    {"def twice(mutable array[int, #dim = 1] v) { for int i in [0:sizeof(v) - 1] v[i] *= 2; } "
     "array[int, 3] v = {1, 2, 3}; twice(v[1:2]);",
     "v[0] + v[1] + v[2]", 11},
    {"def f() -> float { return sin(pi / 2); } def sin(int a, int b) -> int { return a + b; } "
     "const int pi = 3;",
     "f() + sin(pi, 1)", 5},
};

START_TEST(a_program_computes_its_value) {
  expect_value(programs[_i].before, programs[_i].expression, NULL, programs[_i].expected);
}
END_TEST

START_TEST(arrays_of_inputs_bind_row_by_row) {
  expect_value("input array[float, 2, 2] m; input bit[3] c; float s = 0; for float v in m[1] s = "
               "10 * s + v;",
               "s + 100 * uint(c) + m[0, 1] / 10", (double[]){1, 2, 3, 4, 0, 1, 1}, 634.2);
}
END_TEST

static const struct {
  const char *type, *angle;
  double input;
} inexact[] = {
    {"int[4]", "n", 8},          {"int[4]", "n", -9},   {"uint[2]", "n", 4},
    {"uint", "7 ** n % 15", 25}, {"uint", "~n & 3", 1}, {"int", "uint[8](3 ** n)", 40},
    {"uint", "(3 ** n)[0]", 40}, {"int", "1 << n", -1},
};

START_TEST(an_integer_that_would_be_wrong_stops_the_run) {
  char text[128];
  (void)snprintf(text, sizeof text, "input %s n; U(%s, 0, 0) $0;", inexact[_i].type,
                 inexact[_i].angle);
  ck_assert(!can_run(text, &inexact[_i].input));
  ck_assert(strchr(inexact[_i].angle, '~') || can_run(text, (double[]){2}));
}
END_TEST

TCase *classical_tests(void) {
  TCase *tests = tcase_create("classical");
  tcase_add_loop_test(tests, an_operation_is_the_same_on_constants_and_on_inputs, 0,
                      COUNT(operations));
  tcase_add_loop_test(tests, a_program_computes_its_value, 0, COUNT(programs));
  tcase_add_test(tests, arrays_of_inputs_bind_row_by_row);
  tcase_add_loop_test(tests, an_integer_that_would_be_wrong_stops_the_run, 0, COUNT(inexact));
  return tests;
}
