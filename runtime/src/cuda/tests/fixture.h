/* What the tests on the mock driver share. */
#ifndef QV_CUDA_TESTS_FIXTURE_H
#define QV_CUDA_TESTS_FIXTURE_H

#include "batch.h"
#include "mock/mock.h"
#include "support.h"

/* Each test starts with a fresh mock, and must leave nothing on it and make no pageable copy. */
void fixture_install(TCase *tests);

/* With QV_DEVICE_CUDA. */
qv_context *fixture_context(qv_context_options options);

uint64_t fixture_launches(void);

/* What is left on the mock. It gives a thread that was compiling the time to end. */
int64_t fixture_leaks(void);

/* Destroys the batch and its context. */
void fixture_destroy(batch *b);

#endif
