/* Encodings, line ends and the places that errors name. */
#include "tests/harness.h"
#include "tests/suites.h"

#include <string.h>
#include <uchar.h>

/* _i: bit 0 chooses UTF-32, bit 1 big-endian, and bit 2 leaves out the byte order mark. */
START_TEST(utf16_and_utf32_are_read) {
  static const char16_t narrow[] = u"\uFEFFinput float θ\U0001D465;\r\nqubit q;";
  static const char32_t wide[] = U"\uFEFFinput float θ\U0001D465;\r\nqubit q;";
  size_t unit = _i & 1 ? 4 : 2, count = (size_t)(_i & 1 ? COUNT(wide) : COUNT(narrow)) - 1,
         length = 0;
  char text[sizeof wide];
  for (size_t i = _i & 4 ? 1 : 0; i < count; i++)
    for (size_t byte = 0; byte < unit; byte++)
      text[length++] =
          (char)((_i & 1 ? wide[i] : narrow[i]) >> 8 * (_i & 2 ? unit - 1 - byte : byte));
  outcome result = compile_with(text, length, qv_qasm_default_options());
  ck_assert_str_eq(result.error, "");
  ck_assert_str_eq(result.lowered->inputs[0].name, "θ\U0001D465");
  qv_lowered_destroy(result.lowered);
}
END_TEST

static const struct {
  const char *text;
  uint32_t line, column;
  const char *cause;
} faults[] = {
    {"\xEF\xBB\xBFqubit q; ?", 1, 10, "unexpected character '?'"},
    {"qubit q;\r\n\r\n  ?", 3, 3, "unexpected character"},
    {"qubit q;\r// comment\r  ?", 3, 3, "unexpected character"},
    {"qubit\xC2\xA0θ; /* é\n é */ ?", 2, 7, "unexpected character"},
    {"qubit q; // caf\xE9\nqubit \xE9;", 2, 7, "the byte 0xE9 is not UTF-8"},
    {"qubit \xCE", 1, 7, "is not UTF-8"},
    {"qubit q\x01;", 1, 8, "control character U+0001"},
    {"qubit q;\nU(0, 0, 0) q\n\n", 2, 13, "expected ';'"},
    {"qubit q;\nU(0, 0,\n\n", 2, 8, "but the file ends"},
    {"", 0, 0, "no qubits"},
};

START_TEST(an_error_has_its_line_and_column) {
  outcome result = compile(faults[_i].text);
  ck_assert_msg(strstr(result.error, faults[_i].cause), "%s", result.error);
  ck_assert_uint_eq(result.line, faults[_i].line);
  ck_assert_uint_eq(result.column, faults[_i].column);
}
END_TEST

START_TEST(a_place_warns_once) {
  outcome result = compile("qubit q; for int i in [1:100] { U(1 / 2, i / 3, 4 / 2) q; }");
  ck_assert_uint_eq(result.warnings, 2);
  qv_lowered_destroy(result.lowered);
}
END_TEST

TCase *text_tests(void) {
  TCase *tests = tcase_create("text");
  tcase_add_loop_test(tests, utf16_and_utf32_are_read, 0, 8);
  tcase_add_loop_test(tests, an_error_has_its_line_and_column, 0, COUNT(faults));
  tcase_add_test(tests, a_place_warns_once);
  return tests;
}
