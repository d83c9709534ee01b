#ifndef QV_DRIVER_TESTS_WORKSHOP_TEST_H
#define QV_DRIVER_TESTS_WORKSHOP_TEST_H

#include <check.h>

TCase *workshop_tests(void);

#endif
