#ifndef QV_QRUN_TESTS_SUITES_H
#define QV_QRUN_TESTS_SUITES_H

#include <check.h>

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof *(array)))

TCase *binding_tests(void);
TCase *budget_tests(void);
TCase *csv_tests(void);
TCase *dealing_tests(void);
TCase *flags_tests(void);
TCase *journal_tests(void);
TCase *npy_tests(void);
TCase *number_tests(void);
TCase *output_tests(void);

#endif
