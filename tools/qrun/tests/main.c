#include "tests/suites.h"

int main(void) {
  TCase *(*const cases[])(void) = {binding_tests, budget_tests, csv_tests,
                                   dealing_tests, flags_tests,  journal_tests,
                                   npy_tests,     number_tests, output_tests};
  Suite *suite = suite_create("qrun");
  for (int i = 0; i < COUNT_OF(cases); i++) suite_add_tcase(suite, cases[i]());
  SRunner *runner = srunner_create(suite);
  srunner_run_all(runner, CK_ENV);
  int failures = srunner_ntests_failed(runner);
  srunner_free(runner);
  return failures != 0;
}
