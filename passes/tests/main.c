#include "tests/suites.h"

int main(void) {
  Suite *suite = suite_create("passes");
  suite_add_tcase(suite, builder_tests());
  suite_add_tcase(suite, dynamic_tests());
  suite_add_tcase(suite, map_tests());
  suite_add_tcase(suite, places_tests());
  suite_add_tcase(suite, simplify_tests());
  SRunner *runner = srunner_create(suite);
  srunner_run_all(runner, CK_ENV);
  int failed = srunner_ntests_failed(runner);
  srunner_free(runner);
  return failed != 0;
}
