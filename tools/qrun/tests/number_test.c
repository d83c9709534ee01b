#include "base/decimal.h"
#include "base/formula.h"
#include "base/prose.h"
#include "tests/suites.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static uint64_t next_random(uint64_t *state) {
  *state ^= *state << 13;
  *state ^= *state >> 7;
  *state ^= *state << 17;
  return *state;
}

START_TEST(any_double_reads_back_exactly_here_and_in_the_c_library) {
  uint64_t state = 1;
  size_t wrong = 0;
  for (int i = 0; i < 100000; i++) {
    uint64_t bits = next_random(&state);
    double value = 0;
    memcpy(&value, &bits, sizeof value);
    if (!isfinite(value)) continue;
    char text[QV_DECIMAL_MAX + 1] = {0};
    char *end = qv_decimal_write(text, value);
    double back = 0;
    wrong +=
        qv_decimal_read(text, end, &back) != end || back != value || strtod(text, NULL) != value;
  }
  ck_assert_uint_eq(wrong, 0);
}
END_TEST

START_TEST(reading_tells_apart_no_number_and_one_out_of_range) {
  static const struct {
    const char *text;
    double value;
  } numbers[] = {{"1e999", INFINITY},
                 {"-1e999", -INFINITY},
                 {"1e-999", 0},
                 {"5e-324", DBL_TRUE_MIN},
                 {"9007199254740993", 0x1p53}};
  double value = 0;
  for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) {
    const char *end = strchr(numbers[i].text, '\0');
    ck_assert_ptr_eq(qv_decimal_read(numbers[i].text, end, &value), end);
    ck_assert(value == numbers[i].value);
  }
  const char *text = "x125";
  ck_assert_ptr_null(qv_decimal_read(text, text + 4, &value));
  ck_assert_ptr_eq(qv_decimal_read(text + 1, text + 3, &value), text + 3);
  ck_assert_double_eq(value, 12);
}
END_TEST

static void expect_text(double value, const char *text) {
  qv_phrase written = qv_phrase_number(value);
  ck_assert_str_eq(written.text, text);
}

START_TEST(numbers_are_written_short_and_integers_in_full) {
  expect_text(0.1, "0.1");
  expect_text(100000, "100000");
  expect_text(-0.0, "-0");
  expect_text(1e300, "1e+300");
  expect_text(-DBL_MIN, "-2.2250738585072014e-308");
}
END_TEST

static const struct {
  const char *text;
  double value;
} formulas[] = {{"0.25", 0.25},
                {"pi/2", M_PI / 2},
                {"2*pi", 2 * M_PI},
                {"-2π", -2 * M_PI},
                {" 3 pi / 4 ", 3 * M_PI / 4},
                {"TAU", 2 * M_PI},
                {"1-2-3", -4},
                {"8/4/2", 1},
                {"1+2*3", 7},
                {"-(1+2)*−3", 9},
                {"+1e-3", 1e-3},
                {"1/2", 0.5}};

START_TEST(a_formula_has_its_value) {
  qv_formula formula;
  ck_assert(qv_formula_evaluate(formulas[_i].text, strlen(formulas[_i].text), &formula));
  ck_assert_double_eq(formula.value, formulas[_i].value);
}
END_TEST

static const char *const non_formulas[] = {"",    "pie",  "1/2pi", "(1", "1)",
                                           "1 2", "2**3", "1e",    "0x1"};

START_TEST(other_text_is_no_formula) {
  qv_formula formula;
  ck_assert(!qv_formula_evaluate(non_formulas[_i], strlen(non_formulas[_i]), &formula));
}
END_TEST

START_TEST(deep_nesting_is_refused_before_the_stack_ends) {
  static char text[1 << 20];
  memset(text, '(', sizeof text);
  qv_formula formula;
  ck_assert(!qv_formula_evaluate(text, sizeof text, &formula));
}
END_TEST

TCase *number_tests(void) {
  TCase *tests = tcase_create("number");
  tcase_add_test(tests, any_double_reads_back_exactly_here_and_in_the_c_library);
  tcase_add_test(tests, reading_tells_apart_no_number_and_one_out_of_range);
  tcase_add_test(tests, numbers_are_written_short_and_integers_in_full);
  tcase_add_loop_test(tests, a_formula_has_its_value, 0, COUNT_OF(formulas));
  tcase_add_loop_test(tests, other_text_is_no_formula, 0, COUNT_OF(non_formulas));
  tcase_add_test(tests, deep_nesting_is_refused_before_the_stack_ends);
  return tests;
}
