/* What libFuzzer calls with each input. */
#ifndef QV_QRUN_FUZZ_ENTRY_H
#define QV_QRUN_FUZZ_ENTRY_H

#include "passes/diagnostic.h"

#include <stddef.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* A sink whose `user` is an int. */
static inline void qv_fuzz_count_errors(void *user, const qv_diagnostic *diagnostic) {
  *(int *)user += diagnostic->severity == QV_SEVERITY_ERROR;
}

#endif
