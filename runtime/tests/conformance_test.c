/* The CPU back end against the reference simulator, on every instruction set. It also demands the
 * same bits for other thread counts, memory limits and places in the table. TEST_CASES names
 * the list to run. */
#include "conformance.h"

#include "backend.h"
#include "support.h"

#include <stdlib.h>
#include <string.h>

static void shrink(qv_geometry *g, uint64_t seed) {
  g->block_bits = g->register_bits + (int)test_random(&seed, 3);
  g->tile_bits = g->block_bits + (int)test_random(&seed, 3);
  g->whole_bits = g->tile_bits + (int)test_random(&seed, 2);
  g->run_bits = (int)test_random(&seed, (uint64_t)g->register_bits);
  g->block_set_bits = 1 + (int)test_random(&seed, 2);
  g->tile_set_bits = g->block_set_bits + (int)test_random(&seed, 3);
  g->max_row_qubits = (int)test_random(&seed, 8);
  g->pass_operations = test_random(&seed, 4) ? -1e4 : 0;
  g->slots_per_pass = (size_t)8 << test_random(&seed, 8);
  g->backward_tile_bits = g->block_bits + (int)test_random(&seed, 3);
  g->backward_whole_bits = g->backward_tile_bits + (int)test_random(&seed, 2);
}

/* Runs the rows from `first_row` on. NULL if this processor lacks the instruction set. */
static unsigned char *run(const setup *s, uint32_t threads, bool least_memory, size_t first_row) {
  qv_context *context;
  qv_status status = qv_context_create(&(qv_context_options){.device = QV_DEVICE_CPU,
                                                             .threads = threads,
                                                             .instruction_set = s->label},
                                       &context);
  if (qv_status_code(status) == QV_CODE_UNAVAILABLE && strcmp(s->label, "portable") != 0) {
    qv_status_destroy(status);
    return NULL;
  }
  CHECK_OK(status);
  qv_geometry geometry = context->backend->geometry(context->device, s->precision);
  if (s->trial->small_geometry) shrink(&geometry, s->trial->seed);
  qv_executable *executable;
  CHECK_OK(qv_executable_create_with(context, s->program, s->request, &geometry, &executable));
  if (least_memory)
    CHECK_OK(qv_executable_limit_memory(executable,
                                        qv_executable_describe(executable).min_workspace_bytes));
  size_t rows = s->trial->rows - first_row, row_bytes = s->stride * s->element_size;
  unsigned char *out = test_allocate(rows, row_bytes);
  memset(out, TEST_GUARD, (rows + 1) * row_bytes);
  run_setup(s, executable, first_row, out);
  qv_executable_destroy(executable);
  qv_context_destroy(context);
  return out;
}

static void check_setup(const setup *s) {
  unsigned char *first = run(s, 1, false, 0);
  if (!first) return;
  compare_with_reference(s, first);
  size_t row_bytes = s->stride * s->element_size, skipped = s->trial->rows > 1;
  unsigned char *threaded = run(s, 2 + (uint32_t)(s->trial->seed >> 40) % 4, false, 0);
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
  for (size_t i = 0; i < MAX_CASES && TEST_CASES[i].run; i++) {
    const test_case *test = &TEST_CASES[i];
    wrapped[i] = (TTest){test->name, test->run, __FILE__, __LINE__};
    tcase_add_loop_test(tests, &wrapped[i], 0, test_case_count(test));
  }
}
