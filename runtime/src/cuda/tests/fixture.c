#include "fixture.h"

#include <stdlib.h>
#include <time.h>

static void start(void) {
  setenv("QVMAP_CUDA_DRIVER", MOCK_PATH, 1);
  unsetenv("QVMAP_MOCK_GPUS");
  mock_reset();
}

int64_t fixture_leaks(void) {
  for (int tries = 0; tries < 10000 && mock_count().live; tries++)
    nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
  return mock_count().live;
}

static void finish(void) {
  ck_assert_int_eq(fixture_leaks(), 0);
  ck_assert_uint_eq(mock_count().pageable_copies, 0);
}

void fixture_install(TCase *tests) { tcase_add_checked_fixture(tests, start, finish); }

qv_context *fixture_context(qv_context_options options) {
  qv_context *context;
  options.device = QV_DEVICE_CUDA;
  CHECK_OK(qv_context_create(&options, &context));
  return context;
}

uint64_t fixture_launches(void) {
  mock_counts counts = mock_count();
  uint64_t sum = 0;
  for (size_t i = 0; i < MOCK_MAX_GPUS; i++) sum += counts.launches[i];
  return sum;
}

void fixture_destroy(batch *b) {
  batch_destroy(b);
  qv_context_destroy(b->context);
}
