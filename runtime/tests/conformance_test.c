/* The CPU back end against the reference simulator, on every instruction set. It also demands the
 * same bits for other thread counts, memory limits and places in the table. TEST_CASES names
 * the list to run, and TEST_STEP says which of each case's trials. */
#include "cpu_trial.h"

#include "base/array.h"
#include "support.h"

#include <stdlib.h>
#include <string.h>

#ifndef TEST_STEP
#define TEST_STEP 1
#endif

static unsigned char *run(const setup *s, uint32_t threads, bool least_memory, size_t first_row) {
  return run_on_cpu(s, (qv_context_options){.threads = threads}, least_memory, first_row);
}

static uint32_t count_threads(uint64_t choice) {
  return 2 + (uint32_t)(choice / 8 % (choice % 8 ? 4 : 15));
}

static void check_setup(const setup *s) {
  unsigned char *first = run(s, 1, false, 0);
  if (!first) return;
  compare_with_reference(s, first);
  size_t row_bytes = s->stride * s->element_size, skipped = s->trial->rows > 1;
  unsigned char *threaded = run(s, count_threads(s->trial->seed >> 40), false, 0);
  CHECK(memcmp(first, threaded, s->trial->rows * row_bytes) == 0, "%s: threads change the result",
        s->label);
  unsigned char *moved = run(s, 2, true, skipped);
  CHECK(memcmp(first + skipped * row_bytes, moved, (s->trial->rows - skipped) * row_bytes) == 0,
        "%s: a row's place or the memory limit changes its result", s->label);
  free(first);
  free(threaded);
  free(moved);
}

bool device_takes(const trial *t) {
  (void)t;
  return true;
}

void check_on_device(setup s) {
  static const char *const instruction_sets[] = {"portable", "avx2", "avx512"};
  for (size_t i = 0; i < QV_LENGTH(instruction_sets); i++) {
    s.label = instruction_sets[i];
    check_setup(&s);
  }
}

void test_register(TCase *tests) {
  enum { MAX_CASES = 64 };
  static TTest wrapped[MAX_CASES];
  int step = TEST_STEP;
  if (getenv("QVMAP_TEST_SEEDS")) step = 1;
  for (size_t i = 0; i < MAX_CASES && TEST_CASES[i].run; i++) {
    const test_case *test = &TEST_CASES[i];
    wrapped[i] = (TTest){test->name, test->run, __FILE__, __LINE__};
    for (int index = 0; index < test_case_count(test); index += step)
      tcase_add_loop_test(tests, &wrapped[i], index, index + 1);
  }
}
