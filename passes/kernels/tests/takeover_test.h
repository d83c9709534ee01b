/* What the two files of the kernels' test share. */
#ifndef QV_PASSES_KERNELS_TESTS_TAKEOVER_TEST_H
#define QV_PASSES_KERNELS_TESTS_TAKEOVER_TEST_H

#include <check.h>
#include <stdbool.h>

bool has_instruction_set(const char *name);
void register_takeover_tests(TCase *tests);

#endif
