/* What libFuzzer calls with each input. */
#ifndef QV_QRUN_FUZZ_ENTRY_H
#define QV_QRUN_FUZZ_ENTRY_H

#include <stddef.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#endif
