/* The test cases that main.c runs. */
#ifndef QV_QASM_TESTS_SUITES_H
#define QV_QASM_TESTS_SUITES_H

#include <check.h>

#define COUNT(array) ((int)(sizeof(array) / sizeof *(array)))

TCase *classical_tests(void);
TCase *dynamic_tests(void);
TCase *library_tests(void);
TCase *limit_tests(void);
TCase *modifier_tests(void);
TCase *program_tests(void);
TCase *schur_tests(void);
TCase *text_tests(void);

#endif
