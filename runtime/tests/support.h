/* What the runtime's tests use under Check. */
#ifndef QV_TESTS_SUPPORT_H
#define QV_TESTS_SUPPORT_H

#include "helpers.h"

#include <check.h>

/* Each test file defines this; support.c has main. */
void test_register(TCase *tests);

#endif
