#include "base/heap.h"
#include "input/spool.h"
#include "input/text_stream.h"
#include "tests/suites.h"
#include "tests/support.h"

#include <stdlib.h>
#include <string.h>

#define PLAIN_ROWS "0.5 -1.25|2 0.001"

static const char *const spellings[] = {
    "gamma,beta\n0.5,-1.25\n2,0.001\n",
    "gamma,beta\n0.5,-1.25\n2,0.001",
    "beta,gamma\n-1.25,0.5\n0.001,2\n",
    "\xef\xbb\xbfgamma,beta\r\n0.5,-1.25\r\n2,0.001\r\n",
    "gamma,beta\r0.5,-1.25\r2,0.001\r",
    "gamma,beta\r\r\n0.5,-1.25\r\r\n2,0.001\r\r\n\x1a",
    "\"gamma\",\"beta\"\n\"0.5\",\"-1.25\"\n\"2\",\"0.001\"\n",
    "gamma;beta\n0,5;-1,25\n2;1,00E-03\n",
    "gamma;beta\n0.5;-1.25\n2;0.001\n",
    "gamma,beta\n\"0,5\",\"-1,25\"\n2,\"0,001\"\n",
    "gamma\tbeta\n0,5\t-1,250\n2\t0,001\n",
    "gamma|beta\n0.5|-1.25\n2|0.001\n",
    "sep=:\ngamma:beta\n0.5:-1.25\n2:0.001\n",
    " gamma , beta \n 0.5 ,\t-1.25\xc2\xa0\n  \"2\" , 0.001\n",
    "\n\ngamma,beta\n\n0.5,-1.25\n \n2,0.001\n,\n\"\",\"\"\n,,,\n",
    "gamma,beta,\n0.5,-1.25,\n2,0.001\n",
    "gamma,beta\n0.5,-1.25,,\n2,0.001,\n",
    "# gamma beta\n5.000000000000000000e-01 -1.250000000000000000e+00\n2 1e-3\n",
    "# beta,gamma\n-1.25 0.5\n0.001 2\n",
    "# beta gamma\n-1.25,0.5\n0.001,2\n",
    "# run 7, \"second try\n# beta, gamma\n-1.25,0.5\n# a remark\n#9,9\n0.001,2\n",
    "gamma   beta\n  0.5  -1.25 \n  2\t0.001\n",
    "gamma,beta\n+.5,−1.25\n2.,1D-3\n",
    "Sweep of gamma and beta\nExported 2025-01-02,\nseed,42\n\nbeta,gamma\n-1.25,0.5\n0.001,2\n",
    "gamma\nbeta,gamma\n-1.25,0.5\n0.001,2\n",
    "0.5,-1.25\n2,0.001\n",
    "0.5,-1.25,\n2,0.001,\n",
    "0.5, -1.25\n2, 0.001\n",
    "0,5;-1,25\n2;0,001\n",
    "0,5 -1,25\n2 0,001\n",
    "0.5\t-1.25\n2\t0.001\n",
    "# written by a script of mine\n0.5 -1.25\n2 0.001\n",
    ",0,1\n0,0.5,-1.25\n1,2,0.001\n",
};

START_TEST(every_spelling_of_a_table_gives_the_same_rows) {
  expect_loaded(load_table("gamma beta", spellings[_i], 0), PLAIN_ROWS, NULL);
}
END_TEST

static const struct {
  const char *inputs;
  const char *text;
  const char *rows;
  const char *said;
} cases[] = {
    {"a b", ",a,b\n0,0.5,1\n1,2.5,3\n", "0.5 1|2.5 3", "1:1: warning: unused column: column 1 has"},
    {"a b", "a,b,\n1,2,x\n", "1 2", "2:5: warning: unused column: column 3 has no name"},
    {"a b", "a,note,b\n0.5,\"x,\n\"\"y\"\"\",2\n3,5\" disk,4\n5,,6\n", "0.5 2|3 4|5 6", "'note'"},
    {"a b", "id,a,b\n#1,0.5,2\n#2,3,4\n# x,5,6\n", "0.5 2|3 4",
     "2:1: warning: this line is read as"},
    {"a b", "#,a,b\n1,0.5,2\n", "0.5 2", "column 1 has no name"},
    {"a b", "My angles\n1,2\n", "1 2", "1:1: warning: this line is not a header"},
    {"a b", "# b and a\n1 2\n", "1 2", "bind in declaration order"},
    {"a b", "# b a\n1 2\n# b a\n3 4\n# a rises\n5 6\n", "2 1|4 3|6 5", NULL},
    {"a b", "# seed=1, run=2\n1,2\n", "1 2", "bind in declaration order"},
    {"a b", "B,A\n1,2\n", "2 1", "1:1: warning: ignoring letter case in this header, so 'B' binds"},
    {"a", "A,a\n1,2\n", "2", "unused column: 'A'"},
    {"a", "id,a\nx,0.5\nTotal,0.5\n\n", "0.5|0.5", "3:1: warning: the row labelled 'Total'"},
    {"a b", "0,1\n0.5,2.0\n", "0 1|0.5 2", "1:1: warning: this line is run as a row; if pandas"},
    {"a b", "0,1\n0.5,2\n", "0 1|0.5 2", NULL},
    {"a b", "a,b\n", "", "the table has no rows"},
    {"a b", "a,b\npi/2,-2π\n", "1.5707963267948966 -6.283185307179586", NULL},
    {"a", "a\n1e-400\n0.1\n\n", "0|0.1", NULL},
    {"a b", "a,b\n0.5,2\n,\n3,4\n", "0.5 2|3 4", "3:1: warning: this row is empty"},
    {"a b", "a\tb\n\t\n3\t4\n", "3 4", "2:1: warning: this row is empty"},
    {"a", "a\r\n1\r\n\r\n2\r\n", "1|2", "3:1: warning: this row is empty"},
    {"a", "a\r1\r\r2\r", "1|2", "3:1: warning: this row is empty"},
    {"a", "a\r\r\n1\r\r\n2\r\r\n", "1|2", NULL},
    {"a", "sep=;\na\n0,5\n1,234\n", "0.5|1.234", NULL},
    {"n on", "n,on\n-3,TRUE\n4.0,false\n5,1\n", "-3 1|4 0|5 1", NULL},
    {"_θ_0_ w[0][1]", "θ[0],\"w[0, 1]\"\n1,2\n", "1 2", NULL},
    {"é μ", "e\xcc\x81,\xb5\n1,2\n", "1 2", NULL},

    {"a b", "a,b\n0.5,2\n3,\n", NULL, "3:3: error: 'b' is empty; each row needs a and b"},
    {"a b", "a,b\n,2\n", NULL, "2:1: error: 'a' is empty"},
    {"a b", "1,\n3,4\n", NULL, "1:3: error: 'b' is empty"},
    {"a", "a\n1\n\"\"\n", NULL, "3:1: error: 'a' is empty"},
    {"a b", "a\tb\n0.5\t1\n\t2\n", NULL, "3:1: error: 'a' is empty"},
    {"a b", "a,b\n0.5,2\n3\n", NULL, "3:2: error: this row has 1 cell, but the header has 2; 'b'"},
    {"a b", "a;b\n0,5\n1,5\n", NULL, "2:4: error: this row has 1 cell, but the header has 2"},
    {"a b", "a,b\n3\n1,2\n", NULL, "2:2: error: this row has 1 cell"},
    {"a b", "0.5,2\n3,4.5,5\n", NULL,
     "2:7: error: this row has 3 cells, but the first row has 2\n"},
    {"a", "a\n0,5\n", NULL, "if its commas are decimal marks"},
    {"a b", "a,b\n0.5,2\n3,nan\n", NULL, "3:3: error: 'b' is nan; it must be a finite number"},
    {"a b", "a,b\n0.5,2\n1e999,3\n", NULL, "3:1: error: 'a' is 1e999; it must be a finite"},
    {"a b", "1,x\n3,4\n", NULL, "1:3: error: 'b' is 'x', which is not a number"},
    {"a b", "a,b\n0.5,2\n1.5x,2\n", NULL, "3:1: error: 'a' is '1.5x'"},
    {"a b", "a,b\n1,2\n#DIV/0!,3\n", NULL, "3:1: error: 'a' is '#DIV/0!'"},
    {"a b", "a,b\n1,2\n#N/A,3\n", NULL, "3:1: error: 'a' is '#N/A'"},
    {"a b", "#DIV/0!,2\n3,4\n", NULL, "1:1: error: 'a' is '#DIV/0!'"},
    {"a", "#N/A\n3\n", NULL, "1:1: error: 'a' is '#N/A'"},
    {"a b", "a,b\n90°,2\n", NULL, "angles are in radians"},
    {"a b", "a,b\n2025-01-02,2\n", NULL, "which is not a number"},
    {"a b", "a,b\n0x10,2\n", NULL, "which is not a number"},
    {"a b", "a,b\ntrue,2\n", NULL, "which is not a number"},
    {"a b", "a,b\n\"1,234.5\",2\n", NULL, "without thousands separators"},
    {"a b", "a,b\n\"1,234\",2\n", NULL, "2:1: error: the comma in '1,234' may be"},
    {"a b", "a;b\n1.234;2\n3;4\n0,5;1\n", NULL,
     "4:1: error: '0,5' has a comma, but '1.234' on line 2"},
    {"a b", "a,b,c\n1,2,\"x\n3,4,y\n", NULL, "2:5: error: this quote is never closed"},
    {"a b", "a,b,c\n1,2,\"x\n3,4,\"y\n", NULL, "2:5: error: this quote is never closed"},
    {"a b", "a,c,b\n1,\"x\ny\",z\n", NULL, "3:4: error: 'b' is 'z'"},
    {"a θ", "a,c,θ\n1,θθ,z\n", NULL, "2:6: error:"},
    {"n", "n\n1.0\n1.5\n", NULL, "3:1: error: 'n' is 1.5; it must be a whole number"},
    {"n", "n\n9007199254740993\n", NULL, "below 2^53"},
    {"u", "u\n-1\n", NULL, "from 0 up"},
    {"on", "on\n2\n", NULL, "since it is a bool"},
    {"gamma beta", "gama,bta\n1,2\n", NULL,
     "1:1: warning: unused column: 'gama' is not an input; did"},
    {"gamma beta", "# gama bta\n1 2\n", NULL, "did you mean 'beta'?"},
    {"a b", "x,y\n1,2\n", NULL, "2 inputs are not bound: a and b"},
    {"a b", "# y,x\n1,2\n", NULL, "2 inputs are not bound: a and b"},
    {"a b", "# ['b', 'a']\n1 2\n", NULL, "2 inputs are not bound: a and b"},
    {"a b", "# b a\n1 2\n# a b\n3 4\n", NULL, "3:1: error: this header names other columns"},
    {"a b", "1,2\n# b a\n3,4\n", NULL, "2:1: error: this header names other columns"},
    {"a b", "# a,t,b\n1,2,3\n# t,a,b\n4,5,6\n", NULL, "3:1: error: this header names other"},
    {"a b", "a,b,a\n1,2,3\n", NULL, "1:5: error: 'a' is bound twice, by column 1"},
    {"a b", "1,2\na,b\n3,4\n", NULL, "2:1: error: 'a' is 'a'"},
    {"a b", "1,2,3\n", NULL, "the table has 3 columns, but the circuit has 2 inputs: a and b"},
    {"a b", "hello\n", NULL, "found neither a header"},
    {"a b", "{\"inputs\":[\"x\",\"a\",\"b\"]}\n", NULL, "this is JSON; save the table as CSV"},
    {"a b", "PK\x03\x04", NULL, "a zip archive"},
};

START_TEST(a_table_gives_its_rows_or_names_its_fault) {
  expect_loaded(load_table(cases[_i].inputs, cases[_i].text, 0), cases[_i].rows, cases[_i].said);
}
END_TEST

static const struct {
  size_t unit;
  bool big_endian;
  bool has_mark;
} encodings[] = {{2, false, true}, {2, true, true},  {2, false, false},
                 {2, true, false}, {4, false, true}, {4, true, true}};

static unsigned char *put_unit(unsigned char *out, uint32_t unit, int encoding) {
  size_t size = encodings[encoding].unit;
  for (size_t i = 0; i < size; i++)
    *out++ = (unsigned char)(unit >> (8 * (encodings[encoding].big_endian ? size - 1 - i : i)));
  return out;
}

START_TEST(utf16_and_utf32_are_decoded) {
  static const uint32_t text[] = U"\ufeffb\t\U0001d703\r\n2\t\u22121.5\r\n";
  unsigned char bytes[sizeof text];
  unsigned char *out = bytes;
  for (const uint32_t *code = text + !encodings[_i].has_mark; *code; code++) {
    if (*code < 0x10000 || encodings[_i].unit == 4) {
      out = put_unit(out, *code, _i);
    } else {
      out = put_unit(out, 0xd800 + ((*code - 0x10000) >> 10), _i);
      out = put_unit(out, 0xdc00 + (*code & 0x3ff), _i);
    }
  }
  expect_loaded(load_table("𝜃 b", bytes, (size_t)(out - bytes)), "-1.5 2", NULL);
}
END_TEST

/* The padding moves each byte of a row in turn to where one read ends and the next begins. */
START_TEST(a_row_may_straddle_two_reads) {
  qv_prose text = {0};
  qv_prose_add(&text, "a,note,b\r\n0.5,x,1\r\n0.5,x,1\r\n0.5,x,1\r\n0.5,");
  qv_prose_add(&text, "%*s,1\r\n", (int)(QV_TEXT_STREAM_READ_BYTES - text.length - 4) - _i, "");
  qv_prose_add(&text, "1.25,x,22\r\n3,\"y\"\"\r\nz\",4\r\n");
  expect_loaded(load_table("a b", text.text, 0), "0.5 1|0.5 1|0.5 1|0.5 1|1.25 22|3 4", "'note'");
  qv_prose_add(&text, "5,x,\r\n");
  expect_loaded(load_table("a b", text.text, 0), NULL, "9:5: error: 'b' is empty");
  free(text.text);
}
END_TEST

START_TEST(a_table_larger_than_the_spools_memory_is_read_twice_in_a_grid) {
  size_t rows = QV_SPOOL_MEMORY_BYTES / (2 * sizeof(double)) + 1234;
  qv_prose text = {0};
  qv_prose_add(&text, "b\n");
  for (size_t r = 0; r < rows; r++) qv_prose_add(&text, "%zu.5\n", r);
  loaded result =
      load_sources("a b", (source[]){{.flag = "--sweep a=0:1:2"}, {.bytes = text.text}, {0}}, 7777);
  ck_assert(result.ok);
  ck_assert_uint_eq(result.rows, 2 * rows);
  size_t wrong = 0;
  for (size_t r = 0; r < 2 * rows; r++)
    wrong +=
        result.values[2 * r] != (r >= rows) || result.values[2 * r + 1] != (double)(r % rows) + 0.5;
  ck_assert_uint_eq(wrong, 0);
  loaded_destroy(&result);
  free(text.text);
}
END_TEST

START_TEST(an_endless_row_is_refused) {
  size_t size = (size_t)17 << 20;
  char *text = qv_heap_zeroed(size + 1, 1);
  memset(text, 'x', size);
  expect_loaded(load_table("a b", text, 0), NULL, "error: the first line is longer than 16 MiB");
  *stpcpy(text, "a,b\n1,2\n1,2\n1,2\n3,\"") = 'x';
  expect_loaded(load_table("a b", text, 0), NULL, "5:1: error: this row is longer than 16 MiB");
  free(text);
}
END_TEST

static void add_cells(qv_prose *text, const char *start, const char *cell, size_t count) {
  qv_prose_add(text, "%s", start);
  while (count--) qv_prose_add(text, "%s", cell);
}

START_TEST(the_probabilities_of_a_wide_result_are_only_counted) {
  enum { COLUMNS = 1 << 16 };
  const char *label = ",p(01010101010101010101)";
  qv_prose text = {0};
  add_cells(&text, "b,\"x,y\",a", label, COLUMNS);
  size_t header = text.length;
  add_cells(&text, "\r\n0.5,\"u,\r\nv\",2", ",0.125", COLUMNS);
  add_cells(&text, "\r\n\r\n3,,4", ",1e-300", COLUMNS);
  expect_loaded(load_table("a b", text.text, 0), "2 0.5|4 3", "unused column: 'p(0101");
  add_cells(&text, "\r\n5,6", ",0.125", COLUMNS);
  expect_loaded(load_table("a b", text.text, 0), NULL,
                "6:1: error: this row has 65538 cells, but the header has 65539");
  text.length = header;
  qv_prose_add(&text, ",c\n");
  expect_loaded(load_table("a b c", text.text, 0), NULL, "column 65540 stands after the");
  free(text.text);
}
END_TEST

TCase *csv_tests(void) {
  TCase *tests = tcase_create("csv");
  tcase_add_loop_test(tests, every_spelling_of_a_table_gives_the_same_rows, 0, COUNT_OF(spellings));
  tcase_add_loop_test(tests, a_table_gives_its_rows_or_names_its_fault, 0, COUNT_OF(cases));
  tcase_add_loop_test(tests, utf16_and_utf32_are_decoded, 0, COUNT_OF(encodings));
  tcase_add_loop_test(tests, a_row_may_straddle_two_reads, 0, 32);
  tcase_add_test(tests, a_table_larger_than_the_spools_memory_is_read_twice_in_a_grid);
  tcase_add_test(tests, the_probabilities_of_a_wide_result_are_only_counted);
  tcase_add_test(tests, an_endless_row_is_refused);
  return tests;
}
