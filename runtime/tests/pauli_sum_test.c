/* Observables as text. */
#include "base/array.h"
#include "support.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* "0.5 Z0 Z1; -1 X2", or "line:column: message". */
static const char *show(const char *text, uint32_t qubit_count, const uint32_t *numbers) {
  static char shown[512];
  FILE *stream = fmemopen(shown, sizeof shown, "w");
  qv_pauli_sum *sum;
  qv_status status = qv_pauli_sum_parse(text, strlen(text), "h", qubit_count, numbers, &sum);
  qv_location place = qv_status_location(status);
  if (status) fprintf(stream, "%u:%u: %s", place.line, place.column, qv_status_message(status));
  qv_observable observable = sum ? qv_pauli_sum_observable(sum) : (qv_observable){0};
  for (size_t i = 0; i < observable.term_count; i++) {
    const qv_observable_term *term = &observable.terms[i];
    fprintf(stream, "%s%g", i ? "; " : "", term->coefficient.constant);
    for (size_t p = 0; p < term->pauli_count; p++)
      fprintf(stream, " %c%u", term->paulis[p].letter, term->paulis[p].qubit);
  }
  fclose(stream);
  qv_pauli_sum_destroy(sum);
  qv_status_destroy(status);
  return shown;
}

static const char *const spellings[] = {
    "0.5*Z0 Z1 - X2 + 3",
    "0.5 Z1Z0-X2+3",
    ".5*z0*z1 + -1*X_2 + 3*I",
    "Z0 Z1/2 − X[2] + 30e-1 I0",
    "\xef\xbb\xbf# title\r\n0.5 Z0 \\\r\n Z1 // pair\r\n\r\n- X2 +\r\n3\r\n",
    "0.5 Z0 Z1\r-X2\r3",
    "QubitOperator:\n(0.5+0j) [Z0 Z1] +\n-1.0 [X2] +\n(3-1e-17j) []",
    "0.5 * IZZ\n- 1.0 * XII\n+ 3 * III",
    "(0.5+0j) IZZ\n(-1+0j) XII\n3+0j III",
    "IZZ 0.5\nXII -1\nIII +3",
    "IZZ 0.5+0j\nXII\t-1-0j\nIII (3+0j)",
    "IZZ,0.5\nXII,-1\n\"III\",\"3\"\n",
    "0.5,Z0 Z1\n-1;X2\n3,I",
    "SparsePauliOp(['IZZ', 'XII', 'III'],\n     coeffs=[ 0.5+0.j, -1. +0.j,\n  3.e+00-0.j])",
    "[('IZZ', (0.5+0j)), ('XII', (-1+0j)), ('III', (3+0j))]",
    "[('IZZ', np.complex128(0.5+0j)), ('XII', np.float64(-1.0)), ('III', 3),]",
    "[('ZZ', [0, 1], (0.5+0j)), ('X', [2], -1), ('', [], 3)]",
    "SparsePauliOp.from_list([('IZZ', 0.5), ('XII', -1), ('III', 3)])",
    "<SparseObservable with 3 terms on 3 qubits: (0.5+0j)(Z_1 Z_0) + (-1+0j)(X_2) + (3+0j)()>\n",
    "0.5 Z0 Z1-\nX2 + 3",
    "{'IZZ': 0.5, 'XII': -1, 'III': 3}",
    "[[\"IZZ\", 0.5], [\"XII\", -1], [\"III\", 3]]",
    "(\n    0.5 * (Z(0) @ Z(1))\n  + -1.0 * PauliX(2)\n  + 3 * I()\n)",
    "(Z0 Z1 - 2 X2 + 6)/2",
    "0.25 Z0 Z1 - X2 + 3 + 0.25 Z1 Z0",
    "0.5 Z0 X1 Z1 X1 * -1 + 1j Y2 Z2 + 3 Y0 Y0",
};

START_TEST(each_spelling_gives_the_same_sum) {
  ck_assert_str_eq(show(spellings[_i], 3, NULL), "0.5 Z0 Z1; -1 X2; 3");
}
END_TEST

START_TEST(products_of_sums_are_multiplied_out) {
  ck_assert_str_eq(show("(1 - Z0)(1 - Z1)/4", 2, NULL), "0.25; -0.25 Z1; -0.25 Z0; 0.25 Z0 Z1");
  ck_assert_str_eq(show("(X0 + Z0)*(X0 + Z0)", 1, NULL), "2; 0 Y0");
  ck_assert_str_eq(show("-2+1j X0 * -2-1j", 1, NULL), "5 X0");
  ck_assert_str_eq(show("Z0 - 1", 1, NULL), "1 Z0; -1");
  ck_assert_str_eq(show("Z0-1", 1, NULL), "1 Z0; -1");
}
END_TEST

START_TEST(physical_qubits_go_by_their_numbers) {
  const uint32_t numbers[] = {1, 4};
  ck_assert_str_eq(show("Z4 X$1", 2, numbers), "1 X0 Z1");
  ck_assert_str_eq(show("ZX", 2, numbers), "1 X0 Z1");
  ck_assert_str_eq(show("IZIIXI", 2, numbers), "1 X0 Z1");
  ck_assert_str_eq(show("Z0", 2, numbers), "1:1: the circuit has no qubit $0");
  ck_assert_str_eq(show("IZXIII", 2, numbers), "1:3: the circuit has no qubit $3");
}
END_TEST

static const char *const mistakes[][2] = {
    {" # nothing\n", "1:1: the observable is empty"},
    {"Z0\r\n−2 Z3", "2:4: there is no qubit 3: the circuit has 3"},
    {"Z99999999999", "1:2: no qubit has so large"},
    {"Z0.5", "1:2: a qubit's number is an integer"},
    {"Z1 + (0.5+0.1j) Z0", "1:7: this term's coefficient comes to an imaginary part of 0.1"},
    {"X0 Y0", "1:1: this term's coefficient comes to an imaginary part of 1"},
    {"0.5 ZZ", "1:5: this label has 2 letters, and the circuit has 3 qubits"},
    {"Z0 +\n", "2:1: expected a number or a Pauli word before the end"},
    {"0.5 Z0 0.3 Z1", "1:8: expected '+', '-' or '*'"},
    {"Z0 0.3 Z1", "1:8: expected '+', '-' or '*'"},
    {"(1+0j) Z0 (2+0j) Z1", "1:11: expected '+', '-' or '*'"},
    {"IZZ XXI", "1:5: expected '+', '-' or '*'"},
    {"Z0, Z1", "1:3: terms are joined by"},
    {"0,5 Z0", "1:2: terms are joined by"},
    {"[X0, Y1]", "1:4: expected '+', '-' or ']'"},
    {"IZZ -0.5\n", "1:5: this could be a coefficient or a constant"},
    {"IZZ,0.5-\nXII,1", "1:8: this minus could be of the number before it"},
    {"Z0>", "1:3: '>' has no meaning"},
    {"0.5 [X0", "1:5: this '[' is never closed"},
    {"X0)", "1:3: expected '+', '-' or the end"},
    {"nan Z0", "1:1: 'nan' is not a number or a Pauli word"},
    {"1e999 Z0", "1:1: this number is too large"},
    {"1e200*1e200 Z0", "1:1: this term's coefficient is not finite"},
    {"Z0/0", "1:4: a divisor must be"},
    {"1/Z0", "1:3: a divisor must be"},
    {"0.5 [1^ 0]", "1:7: '^' has no meaning"},
    {"SparsePauliOp(['IZZ', ...], coeffs=[1])", "1:23: terms were left out"},
    {"SparsePauliOp(['IZZ', 'XII'], coeffs=[1])", "1:40: expected a coefficient for each label"},
    {"('ZZ', [0], 1)", "1:10: expected a qubit for each letter"},
    {"((((((((((((((((((((((((((((((((((1", "1:33: brackets nest"},
};

START_TEST(a_mistake_is_named_and_located) {
  const char *shown = show(mistakes[_i][0], 3, NULL), *expected = mistakes[_i][1];
  ck_assert_msg(strncmp(shown, expected, strlen(expected)) == 0, "%s: %s", mistakes[_i][0], shown);
}
END_TEST

START_TEST(a_product_that_explodes_is_refused) {
  char text[512] = "", *end = text;
  for (int i = 0; i < 40; i++) end += sprintf(end, "(1+Z%d)", i);
  ck_assert_ptr_nonnull(strstr(show(text, 40, NULL), "too many terms"));
}
END_TEST

START_TEST(a_long_sum_keeps_every_term_in_order) {
  enum { SIDE = 317, COUNT = SIDE * SIDE };
  char *text = test_allocate(COUNT, 32), *end = text;
  for (int i = 0; i < COUNT; i++)
    end += sprintf(end, "%d [X%d Y%d] +\n", i, i / SIDE, SIDE + (i % SIDE));
  qv_pauli_sum *sum;
  CHECK_OK(qv_pauli_sum_parse(text, (size_t)(end - text) - 2, NULL, 2 * SIDE, NULL, &sum));
  qv_observable observable = qv_pauli_sum_observable(sum);
  ck_assert_uint_eq(observable.term_count, COUNT);
  for (uint32_t i = 0; i < COUNT; i++) {
    const qv_observable_term *term = &observable.terms[i];
    CHECK(term->coefficient.constant == i && term->paulis[0].qubit == i / SIDE, "term %u", i);
  }
  qv_pauli_sum_destroy(sum);
  free(text);
}
END_TEST

void test_register(TCase *tests) {
  tcase_add_loop_test(tests, each_spelling_gives_the_same_sum, 0, QV_LENGTH(spellings));
  tcase_add_test(tests, products_of_sums_are_multiplied_out);
  tcase_add_test(tests, physical_qubits_go_by_their_numbers);
  tcase_add_loop_test(tests, a_mistake_is_named_and_located, 0, QV_LENGTH(mistakes));
  tcase_add_test(tests, a_product_that_explodes_is_refused);
  tcase_add_test(tests, a_long_sum_keeps_every_term_in_order);
}
