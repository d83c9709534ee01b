/* The suites share one executable, since each link with MLIR takes a while. */
#ifndef QV_PASSES_TESTS_SUITES_H
#define QV_PASSES_TESTS_SUITES_H

#include <check.h>

TCase *builder_tests(void);
TCase *dynamic_tests(void);
TCase *map_tests(void);
TCase *places_tests(void);
TCase *simplify_tests(void);

#endif
