#include "tests/suites.h"

int main(void) {
  Suite *suite = suite_create("qasm");
  suite_add_tcase(suite, classical_tests());
  suite_add_tcase(suite, dynamic_tests());
  suite_add_tcase(suite, library_tests());
  suite_add_tcase(suite, limit_tests());
  suite_add_tcase(suite, modifier_tests());
  suite_add_tcase(suite, program_tests());
  suite_add_tcase(suite, schur_tests());
  suite_add_tcase(suite, text_tests());
  SRunner *runner = srunner_create(suite);
  srunner_run_all(runner, CK_ENV);
  int failed = srunner_ntests_failed(runner);
  srunner_free(runner);
  return failed != 0;
}
