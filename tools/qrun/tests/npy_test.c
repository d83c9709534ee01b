/* Headers that NumPy itself would not write today. lit-tests/qrun reads those that it does. */
#include "tests/suites.h"
#include "tests/support.h"

#include <string.h>

#define HEADER(descr, order, shape)                                                                \
  "{'descr': '" descr "', 'fortran_order': " order ", 'shape': " shape ", }\n"

static const struct {
  const char *inputs;
  const char *header;
  size_t data_size; /* of the bytes 1, 2, 3... */
  const char *rows;
  const char *said;
} cases[] = {
    {"a b", HEADER("|u1", "False", "(3, 2)"), 6, "1 2|3 4|5 6", NULL},
    {"a b", HEADER("|i1", "True", "(3, 2)"), 6, "1 4|2 5|3 6", NULL},
    {"a b", HEADER(">u2", "False", "(1L, 2L)"), 4, "258 772", NULL},
    {"a b", "{\"shape\":(1,2),\"fortran_order\":False,\"descr\":\"u1\"}", 2, "1 2", NULL},
    {"a", HEADER("<f2", "False", "()"), 2, "3.057718276977539e-05", NULL},
    {"a", HEADER("|u1", "False", "(3,)"), 3, "1|2|3", NULL},
    {"a b c", HEADER("|u1", "False", "(3,)"), 3, "1 2 3", NULL},
    {"a", HEADER("|u1", "False", "(1, 1)"), 3, "1", "ignoring 2 bytes after the array"},
    {"a b", HEADER("|u1", "False", "(4,)"), 4, NULL, "the array has one dimension, of 4 values"},
    {"a b", HEADER("|u1", "False", "(3, 2)"), 5, NULL, "needs 6 bytes of data, and it has 5 bytes"},
    {"on", HEADER("|u1", "False", "(2, 1)"), 2, NULL, "'on' is 2 in row 2 (index 1); it must be 0"},
    {"a", HEADER("<f8", "False", "(4611686018427387904, 4)"), 0, NULL, "header is damaged"},
    {"a", HEADER("<f8", "False", "(0, 4611686018427387904)"), 0, NULL,
     "but the circuit has 1 input"},
    {"a", HEADER("<f8", "False", "(-1, 1)"), 0, NULL, "header is damaged"},
    {"a", HEADER("<f3", "False", "(1, 1)"), 3, NULL, "a type that qrun cannot read (dtype '<f3')"},
    {"a", "{'descr': '<f8', 'shape': (1, 1)}", 8, NULL, "header is damaged"},
};

static size_t make_npy(unsigned char *out, int version, const char *header, size_t data_size) {
  unsigned char *at = mempcpy(out, "\x93NUMPY", 6);
  *at++ = (unsigned char)version;
  *at++ = 0;
  for (int i = 0; i < (version == 1 ? 2 : 4); i++)
    *at++ = (unsigned char)(strlen(header) >> (8 * i));
  at = mempcpy(at, header, strlen(header));
  for (size_t i = 0; i < data_size; i++) *at++ = (unsigned char)(i + 1);
  return (size_t)(at - out);
}

START_TEST(an_array_gives_its_rows_or_names_its_fault) {
  for (int version = 1; version <= 3; version++) {
    unsigned char bytes[256];
    size_t size = make_npy(bytes, version, cases[_i].header, cases[_i].data_size);
    loaded result = load_table(cases[_i].inputs, bytes, size);
    if (result.ok) ck_assert_uint_eq(result.guessed_rows, result.rows);
    expect_loaded(result, cases[_i].rows, cases[_i].said);
  }
}
END_TEST

START_TEST(a_file_cut_anywhere_is_truncated) {
  unsigned char bytes[256];
  size_t size = make_npy(bytes, 1, HEADER("<i4", "False", "(2, 1)"), 8);
  while (--size >= 6) expect_loaded(load_table("a", bytes, size), NULL, "the file is truncated");
}
END_TEST

START_TEST(a_later_version_is_refused) {
  unsigned char bytes[256];
  size_t size = make_npy(bytes, 4, HEADER("<f8", "False", "(1, 1)"), 8);
  expect_loaded(load_table("a", bytes, size), NULL, "this is .npy version 4.0");
}
END_TEST

TCase *npy_tests(void) {
  TCase *tests = tcase_create("npy");
  tcase_add_loop_test(tests, an_array_gives_its_rows_or_names_its_fault, 0, COUNT_OF(cases));
  tcase_add_test(tests, a_file_cut_anywhere_is_truncated);
  tcase_add_test(tests, a_later_version_is_refused);
  return tests;
}
