#include "cpu_trial.h"

#include "backend.h"
#include "cpu/cpu.h"
#include "helpers.h"

#include <string.h>

static void shrink(qv_geometry *g, uint64_t seed) {
  int least = g->register_bits + (int)test_random(&seed, 3);
  g->tile_bits = least + (int)test_random(&seed, 3);
  g->whole_bits = g->tile_bits + (int)test_random(&seed, 2);
  g->run_bits = (int)test_random(&seed, (uint64_t)g->register_bits);
  g->first_set_bits = 1 + (int)test_random(&seed, 2);
  g->second_set_bits = g->first_set_bits + (int)test_random(&seed, 3);
  g->max_row_qubits = (int)test_random(&seed, 8);
  g->pass_operations = test_random(&seed, 4) ? -1e4 : 0;
  g->slots_per_pass = (size_t)8 << test_random(&seed, 8);
  g->backward_tile_bits = least + (int)test_random(&seed, 3);
  g->backward_whole_bits = g->backward_tile_bits + (int)test_random(&seed, 2);
}

unsigned char *run_on_cpu(const setup *s, qv_context_options options, bool least_memory,
                          size_t first_row) {
  qv_context *context;
  options.device = QV_DEVICE_CPU;
  options.instruction_set = s->label;
  qv_status status = qv_context_create(&options, &context);
  if (qv_status_code(status) == QV_CODE_UNAVAILABLE && strcmp(s->label, "portable") != 0) {
    qv_status_destroy(status);
    return NULL;
  }
  CHECK_OK(status);
  qv_cpu_device *device = context->device;
  device->always_shards = (s->trial->seed >> 24) % 2;
  /* From 256 KiB to 2 MiB, whatever this processor has. */
  device->second_cache_bytes = (size_t)1 << (18 + (s->trial->seed >> 28) % 4);
  qv_geometry geometry = context->backend->geometry(context->device, s->precision);
  if (s->trial->small_geometry) shrink(&geometry, s->trial->seed);
  /* Some trials take the plan for a few rows, whatever theirs are. */
  geometry.batch_rows = (s->trial->seed >> 20) % 3 == 0;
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
