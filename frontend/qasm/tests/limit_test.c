/* Large programs are read, and runaway ones end in an error rather than a crash. */
#include "support/bounds.h"
#include "tests/harness.h"
#include "tests/suites.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* head, opener * count, middle, closer * count, tail */
typedef struct pattern {
  const char *head, *opener, *middle, *closer, *tail;
} pattern;

static outcome compile_pattern(pattern shape, size_t count, qv_qasm_options options) {
  char *text = NULL;
  size_t length = 0;
  FILE *stream = open_memstream(&text, &length);
  ck_assert_ptr_nonnull(stream);
  (void)fprintf(stream, "qubit q; %s", shape.head);
  for (size_t i = 0; i < count; i++) (void)fputs(shape.opener, stream);
  (void)fputs(shape.middle, stream);
  for (size_t i = 0; i < count; i++) (void)fputs(shape.closer, stream);
  (void)fputs(shape.tail, stream);
  ck_assert_int_eq(fclose(stream), 0);
  outcome result = compile_with(text, length, options);
  free(text);
  return result;
}

static const pattern nested[] = {
    {"gphase(", "(", "1", ")", ");"},
    {"gphase(", "(", "1", " + 1)", ");"},
    {"gphase(", "-", "1", "", ");"},
    {"gphase(", "1 ** ", "1", "", ");"},
    {"gphase(", "sin(", "1", ")", ");"},
    {"gphase(", "float(", "1", ")", ");"},
    {"gphase(", "int[", "8", "](8)", ");"},
    {"array[int, 1] v = {0}; gphase(", "v[", "0", "]", ");"},
    {"bit[1] c; gphase(c", "[:]", "", "", ");"},
    {"def f(int a) -> int { return a; } gphase(", "f(", "1", ")", ");"},
    {"", "{", "", "}", ""},
    {"", "if (true) ", "gphase(1);", "", ""},
    {"", "for int i in [0:0] ", "gphase(1);", "", ""},
    {"", "switch (1) { default { ", "gphase(1);", "}}", ""},
    {"", "duration d = durationof({", "", "});", ""},
};

START_TEST(deep_nesting_is_read_up_to_the_limit) {
  outcome result =
      compile_pattern(nested[_i], QV_QASM_MAX_DEPTH / 2 - 10, qv_qasm_default_options());
  ck_assert_str_eq(result.error, "");
  qv_lowered_destroy(result.lowered);
  result = compile_pattern(nested[_i], 100000, qv_qasm_default_options());
  ck_assert_ptr_nonnull(strstr(result.error, "nest more than"));
}
END_TEST

static const pattern flat[] = {
    {"input float a; U(0", " + a * 2", "", "", ", 0, 0) q;"},
    {"", "if (false) {} else ", "U(1, 0, 0) q;", "", ""},
    {"", "inv @ ", "U(1, 0, 0) q;", "", ""},
    {"", "@note\n", "U(1, 0, 0) q;", "", ""},
    {"", "U(1, 0, 0) q;", "", "", ""},
};

START_TEST(length_costs_neither_depth_nor_the_budget) {
  qv_qasm_options options = qv_qasm_default_options();
  options.steps = 0;
  outcome result = compile_pattern(flat[_i], (size_t)3 * QV_QASM_MAX_DEPTH, options);
  ck_assert_str_eq(result.error, "");
  ck_assert_uint_gt(qv_program_gate_count(result.lowered->program), 0);
  qv_lowered_destroy(result.lowered);
}
END_TEST

static const char *const runaways[] = {
    "qubit q; while (true) {}",
    "qubit q; for int i in [0:999] for int j in [0:999] {}",
    "qubit q; def f(int n) { if (n > 0) { f(n - 1); f(n - 1); } } f(60);",
    "qubit[1000] q; while (true) reset q;",
    "qubit q; input float a; float s = a; while (true) s = s * s;",
    "qubit q; while (true) { bit[10000] c; }",
    "qubit[2] q; gate g a, b { CX a, b; CX b, a; } while (true) pow(0.5) @ g q[0], q[1];",
};

START_TEST(every_kind_of_work_spends_the_budget) {
  qv_qasm_options options = qv_qasm_default_options();
  options.steps = 100000;
  outcome result = compile_with(runaways[_i], strlen(runaways[_i]), options);
  ck_assert_msg(strstr(result.error, "steps"), "%s", result.error);
}
END_TEST

START_TEST(a_circuit_that_is_counted_first_is_still_built_whole) {
  static const char text[] =
      "input float t; qubit[2] q; gate g(v) a, b { CX a, b; U(v, 0, 0) a; }\n"
      "for int i in [1:200] inv @ g(t * i + 1 / 2) q[0], q[1];";
  outcome direct = compile(text);
  qv_qasm_options options = qv_qasm_default_options();
  size_t readings = 0;
  options.trusted_bytes = 100;
  options.readings = &readings;
  outcome counted = compile_with(text, strlen(text), options);
  ck_assert_uint_eq(readings, 2);
  ck_assert_uint_ge(qv_program_gate_count(direct.lowered->program), 400);
  ck_assert_uint_eq(qv_program_gate_count(counted.lowered->program),
                    qv_program_gate_count(direct.lowered->program));
  ck_assert_uint_eq(counted.warnings, 1);
  qv_lowered_destroy(direct.lowered);
  qv_lowered_destroy(counted.lowered);
}
END_TEST

START_TEST(a_circuit_that_is_written_out_is_read_once) {
  static const pattern written = {"qubit[2] r; input float t;\n",
                                  "CX r[0], r[1];\nU(0.25 * t, 0, 0) r[0];\n", "", "", ""};
  qv_qasm_options options = qv_qasm_default_options();
  size_t readings = 0;
  options.trusted_bytes = 0;
  options.readings = &readings;
  outcome result = compile_pattern(written, 500, options);
  ck_assert_uint_ge(qv_program_gate_count(result.lowered->program), 1000);
  ck_assert_uint_eq(readings, 1);
  qv_lowered_destroy(result.lowered);
}
END_TEST

START_TEST(includes_can_be_turned_off) {
  static const char text[] = "include \"stdgates.inc\"; include \"other.inc\";";
  qv_qasm_options options = qv_qasm_default_options();
  options.reads_files = false;
  outcome result = compile_with(text, strlen(text), options);
  ck_assert_str_eq(result.error, "cannot include 'other.inc': reading files is turned off");
}
END_TEST

TCase *limit_tests(void) {
  TCase *tests = tcase_create("limit");
  tcase_add_loop_test(tests, deep_nesting_is_read_up_to_the_limit, 0, COUNT(nested));
  tcase_add_loop_test(tests, length_costs_neither_depth_nor_the_budget, 0, COUNT(flat));
  tcase_add_loop_test(tests, every_kind_of_work_spends_the_budget, 0, COUNT(runaways));
  tcase_add_test(tests, a_circuit_that_is_counted_first_is_still_built_whole);
  tcase_add_test(tests, a_circuit_that_is_written_out_is_read_once);
  tcase_add_test(tests, includes_can_be_turned_off);
  return tests;
}
