#include "tests/suites.h"
#include "tests/support.h"

#define FLAG(text) {.flag = (text)}
#define TABLE(text) {.bytes = (text)}

static const struct {
  const char *inputs;
  source sources[4];
  const char *rows;
  const char *said;
} cases[] = {
    {"a b", {FLAG("--sweep a=0:1:2"), FLAG("--sweep b=1:3:3")}, "0 1|0 2|0 3|1 1|1 2|1 3", NULL},
    {"a b", {FLAG("--sweep b=1:3:3"), FLAG("--sweep a=0:1:2")}, "0 1|1 1|0 2|1 2|0 3|1 3", NULL},
    {"a b c",
     {TABLE("c\n7\n8\n"), FLAG("--set b=5"), FLAG("--sweep a=1:0:2")},
     "1 5 7|0 5 7|1 5 8|0 5 8",
     NULL},
    {"a b", {TABLE("1\n2\n"), TABLE("3\n4\n")}, "1 3|1 4|2 3|2 4", NULL},
    {"a b c", {TABLE("1,2\n"), FLAG("--set b=9")}, "1 9 2", NULL},
    {"a b c", {TABLE("1\n"), TABLE("c,a\n2,3\n")}, "3 1 2", NULL},
    {"d c b a", {TABLE("A,B,C,D\n1,2,3,4\n")}, "4 3 2 1", "ignoring letter case"},
    {"ab cd", {TABLE("Ab,AB,cd\n1,2,3\n")}, "1 3", "unused column: 'AB'"},
    {"ab AB", {TABLE("Ab,aB\n1,2\n")}, NULL, "2 inputs are not bound"},
    {"t10 t2", {TABLE("1,2\n")}, "1 2", NULL},
    {"a", {FLAG("--sweep a=2:2:1")}, "2", NULL},
    {"a", {FLAG("--sweep a=2:3:1")}, "2", "a COUNT of 1 gives only START"},
    {"a b", {TABLE("a\n"), FLAG("--sweep b=0:1:3")}, "", "the table has no rows"},
    {"w[0] w[1]", {FLAG("--set w=[1, 2]")}, "1 2", NULL},
    {"m[0][0] m[0][1] m[1][0] m[1][1]", {FLAG("--set m=1,2,3,4")}, "1 2 3 4", NULL},
    {"m[0][0] m[0][1] m[1][0] m[1][1]",
     {FLAG("--set m[1]=1,2"), FLAG("--set m[0]=3,4")},
     "3 4 1 2",
     NULL},
    {"m[0][0] m[1][0]", {FLAG("--sweep m=0:1:2")}, NULL, "sweep one element, such as 'm[0][0]'"},
    {"_θ_0_ _θ_1_", {FLAG("--set θ=1,2")}, "1 2", NULL},
    {"_θ_0_ _θ_1_", {FLAG("--set θ[1]=1"), FLAG("--set _θ_0_=2")}, "2 1", NULL},
    {"_θ_0_ θ[0]", {FLAG("--set θ[0]=1"), FLAG("--set _θ_0_=2")}, "2 1", NULL},
    {"φ ϕ", {FLAG("--set ϕ=1"), FLAG("--set φ=2")}, "2 1", NULL},
    {"n on", {FLAG("--sweep n=-2:2:3"), FLAG("--set on=true")}, "-2 1|0 1|2 1", NULL},
    {"a", {TABLE("a,p,q,r,s\n1,2,3,4,5\n")}, "1", "4 unused columns: p, q, r and s are not inputs"},

    {"gamma", {FLAG("--set gamam=1")}, NULL, "unknown input 'gamam'; did you mean 'gamma'?"},
    {"a b", {FLAG("--set zeta=1")}, NULL, "unknown input 'zeta'; the circuit has a and b"},
    {"", {FLAG("--set a=1")}, NULL, "the circuit has none"},
    {"a", {FLAG("--set a=0,5")}, NULL, "'a' takes one value"},
    {"w[0] w[1]", {FLAG("--set w=1")}, NULL, "'w' is an array of 2"},
    {"w[0] w[1]", {FLAG("--sweep w=0:1:2")}, NULL, "sweep one element"},
    {"a", {FLAG("--set a=1"), FLAG("--sweep a=0:1:2")}, NULL, "twice, by --set a=1 and by --sweep"},
    {"a", {TABLE("a\n1\n"), FLAG("--set a=1")}, NULL, "1:1: error: 'a' is bound twice"},
    {"a b", {TABLE("1,2\n"), FLAG("--set a=1")}, NULL, "the others would be bound twice"},
    {"a b", {FLAG("--set a=1")}, NULL, "input 'b' is not bound"},
    {"a", {FLAG("--set a=1/0")}, NULL, "'a' would be inf; it must be a finite number"},
    {"a", {FLAG("--set a=true")}, NULL, "typed as a number"},
    {"a", {FLAG("--sweep a=-1e308:1e308:3")}, NULL, "it must be a finite number"},
    {"n", {FLAG("--sweep n=0:1:3")}, NULL, "'n' would be 0.5; it must be a whole number"},
    {"u", {FLAG("--sweep u=1:-1:3")}, NULL, "from 0 up"},
    {"a b", {FLAG("--sweep a=0:1:1e10"), FLAG("--sweep b=0:1:1e10")}, NULL, "more than 2^63 rows"},
};

START_TEST(sources_make_the_same_grid_in_chunks_of_any_size) {
  for (size_t chunk_rows = 1; chunk_rows <= 6; chunk_rows++)
    expect_loaded(load_sources(cases[_i].inputs, cases[_i].sources, chunk_rows), cases[_i].rows,
                  cases[_i].said);
}
END_TEST

START_TEST(a_short_text_table_is_taken_for_few_rows_before_it_is_read) {
  loaded result =
      load_sources("a b", (source[]){{.bytes = "a\n0.25\n"}, {.flag = "--sweep b=0:1:3"}, {0}}, 1);
  ck_assert(result.ok);
  ck_assert_uint_eq(result.guessed_rows, 3);
  loaded_destroy(&result);
}
END_TEST

START_TEST(a_circuit_without_inputs_has_one_row) {
  loaded result = load_sources("", (source[]){{0}}, 1);
  ck_assert(result.ok);
  ck_assert_uint_eq(result.rows, 1);
  loaded_destroy(&result);
}
END_TEST

TCase *binding_tests(void) {
  TCase *tests = tcase_create("binding");
  tcase_add_loop_test(tests, sources_make_the_same_grid_in_chunks_of_any_size, 0, COUNT_OF(cases));
  tcase_add_test(tests, a_short_text_table_is_taken_for_few_rows_before_it_is_read);
  tcase_add_test(tests, a_circuit_without_inputs_has_one_row);
  return tests;
}
