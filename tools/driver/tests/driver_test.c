#include "driver/driver.h"
#include "workshop_test.h"

#include <check.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char path[4096];
static char *printed;
static size_t printed_length;
static FILE *stream;

static void set_up(void) { stream = open_memstream(&printed, &printed_length); }

static void tear_down(void) {
  fclose(stream);
  free(printed);
  if (*path) unlink(path);
}

static void write_source(const char *extension, const char *text) {
  const char *folder = getenv("TMPDIR");
  snprintf(path, sizeof path, "%s/qvmap-XXXXXX%s", folder ? folder : P_tmpdir, extension);
  int file = mkstemps(path, (int)strlen(extension));
  ck_assert_int_eq(write(file, text, strlen(text)), (ssize_t)strlen(text));
  close(file);
}

static void print(void *user, const qv_diagnostic *diagnostic) {
  (void)user;
  qv_diagnostic_print(stream, diagnostic);
  fflush(stream);
}

static qv_compiled *compile(const char *extension, const char *text) {
  write_source(extension, text);
  return qv_driver_compile_file(path, (qv_diagnostic_sink){print, NULL});
}

START_TEST(openqasm_compiles_to_a_simplified_program_with_its_names) {
  qv_compiled *compiled = compile(".qasm", "include \"stdgates.inc\";\n"
                                           "input int steps;\n"
                                           "qubit[70] q;\n"
                                           "bit c;\n"
                                           "h q[0]; rx(steps) q[69]; h q[0];\n"
                                           "c = measure q[69];\n");
  ck_assert_ptr_nonnull(compiled);
  ck_assert_uint_eq(qv_program_gate_count(compiled->circuit->program), 1);
  ck_assert_int_eq(qv_program_bit_source(compiled->circuit->program, 0), 69);
  ck_assert_uint_eq(compiled->circuit->input_count, 1);
  ck_assert_str_eq(compiled->circuit->inputs[0].name, "steps");
  ck_assert_int_eq(compiled->circuit->inputs[0].type, QV_INPUT_INT);
  ck_assert_str_eq(compiled->circuit->inputs[0].location.file, path);
  ck_assert_uint_eq(compiled->circuit->inputs[0].location.line, 2);
  ck_assert_uint_eq(compiled->circuit->qubit_registers[0].size, 70);
  ck_assert(!compiled->circuit->bit_registers[0].indexed);
  ck_assert_uint_eq(compiled->compiles, 1);
  qv_compiled_destroy(compiled);
}
END_TEST

START_TEST(a_name_that_ends_in_mlir_is_read_as_mlir) {
  qv_compiled *compiled = compile(
      ".mlir", "func.func @c(%row: tensor<0xf64>) -> tensor<2xf64> attributes {qv.circuit} {\n"
               "  \"qv.physical_qubit\"() {number = 5} : () -> ()\n"
               "  %p = \"qv.probs\"() : () -> tensor<2xf64>\n"
               "  return %p : tensor<2xf64>\n"
               "}\n"
               "!out = tensor<3x2xf64>\n"
               "func.func @main(%t: tensor<3x0xf64>) -> !out {\n"
               "  %e = tensor.empty() : !out\n"
               "  %all = \"qv.batch\"(%t, %e) {callee = @c} : (tensor<3x0xf64>, !out) -> !out\n"
               "  return %all : !out\n"
               "}\n");
  ck_assert_ptr_nonnull(compiled);
  ck_assert_str_eq(compiled->circuit->qubit_registers[0].name, "$5");
  ck_assert_str_eq(compiled->circuit->qubit_registers[0].location.file, path);
  ck_assert_uint_eq(compiled->circuit->qubit_registers[0].location.line, 2);
  qv_compiled_destroy(compiled);
}
END_TEST

START_TEST(a_module_that_cannot_run_is_an_error_at_its_place) {
  ck_assert_ptr_null(compile(".mlir", "\n func.func @main(%a: f80) { return }\r\n"));
  ck_assert_str_eq(printed + strlen(path),
                   ":2:2: error: cannot run 'func.func': a value is neither a memref nor a NumPy "
                   "scalar (f80)\n"
                   " func.func @main(%a: f80) { return }\n"
                   " ^\n");
}
END_TEST

#define TEN "0123456789"
#define FIFTY TEN TEN TEN TEN TEN
#define BLANK "          "

static const struct {
  const char *line;
  uint32_t column;
  const char *shown;
} lines[] = {
    {"h q;", 3, "h q;\n  ^\n"},
    {"h q", 9, "h q\n   ^\n"},
    {"h q;", 0, "h q;\n"},
    {"\th\tq;", 4, "    h   q;\n        ^\n"},
    {"θ量e\xcc\x81 q", 6, "θ量e\xcc\x81 q\n     ^\n"},
    {"\xef\xbb\xbfh q", 3, "h q\n  ^\n"},
    {"\x1b[2J\xc2\x9b q", 7, "<U+001B>[2J<U+009B> q\n" BLANK BLANK "^\n"},
    {"\xff\xc0\x80q\xe9", 4, "<FF><C0><80>q<E9>\n" BLANK "  ^\n"},
    {FIFTY FIFTY FIFTY, 1, FIFTY FIFTY "...\n^\n"},
    {FIFTY FIFTY FIFTY FIFTY, 101,
     "..." FIFTY FIFTY "...\n   " BLANK BLANK BLANK BLANK BLANK BLANK "^\n"},
};

START_TEST(the_caret_stands_under_its_code_point) {
  print(NULL, &(qv_diagnostic){.location = {"f", 1, lines[_i].column},
                               .message = "cause",
                               .source_line = lines[_i].line,
                               .source_line_length = strlen(lines[_i].line)});
  ck_assert_str_eq(strchr(printed, '\n') + 1, lines[_i].shown);
}
END_TEST

START_TEST(a_place_shows_as_much_as_is_known) {
  print(NULL, &(qv_diagnostic){.message = "a\nb"});
  print(NULL, &(qv_diagnostic){QV_SEVERITY_WARNING, {"no-such\x07", 0, 0}, "c", NULL, 0});
  print(NULL, &(qv_diagnostic){QV_SEVERITY_NOTE, {"no-such", 2, 0}, "d", NULL, 0});
  ck_assert_str_eq(printed, "error: a<U+000A>b\nno-such<U+0007>: warning: c\nno-such:2: note: d\n");
}
END_TEST

START_TEST(a_missing_source_line_comes_from_the_file) {
  write_source(".csv", "a,b\r\n1,\r\n");
  print(NULL, &(qv_diagnostic){.location = {path, 2, 3}, .message = "empty"});
  ck_assert_str_eq(printed + strlen(path), ":2:3: error: empty\n1,\n  ^\n");
  size_t before = printed_length;
  print(NULL, &(qv_diagnostic){.location = {path, 9, 1}, .message = "past the end"});
  ck_assert_str_eq(printed + before + strlen(path), ":9:1: error: past the end\n");
}
END_TEST

int main(void) {
  TCase *tests = tcase_create("driver");
  tcase_add_checked_fixture(tests, set_up, tear_down);
  tcase_add_test(tests, openqasm_compiles_to_a_simplified_program_with_its_names);
  tcase_add_test(tests, a_name_that_ends_in_mlir_is_read_as_mlir);
  tcase_add_test(tests, a_module_that_cannot_run_is_an_error_at_its_place);
  tcase_add_loop_test(tests, the_caret_stands_under_its_code_point, 0,
                      sizeof lines / sizeof *lines);
  tcase_add_test(tests, a_place_shows_as_much_as_is_known);
  tcase_add_test(tests, a_missing_source_line_comes_from_the_file);
  Suite *suite = suite_create("driver");
  suite_add_tcase(suite, tests);
  suite_add_tcase(suite, workshop_tests());
  SRunner *runner = srunner_create(suite);
  srunner_run_all(runner, CK_ENV);
  int failed = srunner_ntests_failed(runner);
  srunner_free(runner);
  return failed != 0;
}
