/* Runs a conformance trial on the CPU, with the instruction set that its label names. */
#ifndef QV_TESTS_CPU_TRIAL_H
#define QV_TESTS_CPU_TRIAL_H

#include "conformance.h"

/* The results of the rows from `first_row` on, which the caller frees. NULL if this processor lacks
 * the instruction set. */
unsigned char *run_on_cpu(const setup *s, qv_context_options options, bool least_memory,
                          size_t first_row);

#endif
