/* Runs a conformance trial on the GPU. It also demands the same bits from buffers in each kind of
 * memory, in other places in the table, and in chunks of a few rows. */
#include "backend.h"
#include "batch.h"
#include "harness.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Amplitudes times gates: some hundredths of a second under the emulator. */
#define QUICK_WORK 4e6

bool device_takes(const trial *t) {
  double work = (double)(t->circuit->gate_count + 10) * (double)t->rows;
  bool takes = !harness.is_quick || ldexp(work, (int)t->circuit->qubit_count) <= QUICK_WORK;
  harness.left_out += !takes;
  return takes;
}

static int between(uint64_t *seed, int low, int high) {
  return low + (int)test_random(seed, (uint64_t)(high - low) + 1);
}

static void shrink(qv_geometry *g, uint64_t seed) {
  g->run_bits = between(&seed, 0, QV_MIN(g->run_bits, 2));
  int least = g->run_bits + g->register_bits;
  g->tile_bits = between(&seed, least, QV_MIN(g->tile_bits, least + 3));
  g->whole_bits = between(&seed, g->tile_bits, QV_MIN(g->whole_bits, g->tile_bits + 1));
  if (test_random(&seed, 4)) g->pass_operations = -1e4;
  g->min_stage_bits = g->register_bits;
  size_t slots = (size_t)8 << test_random(&seed, 8);
  g->slots_per_pass = QV_MIN(g->slots_per_pass, slots);
}

static qv_executable *plan(const setup *s, qv_context *context) {
  qv_geometry geometry = context->backend->geometry(context->device, s->precision);
  if (s->trial->small_geometry) shrink(&geometry, s->trial->seed);
  qv_executable *executable;
  CHECK_OK(qv_executable_create_with(context, s->program, s->request, &geometry, &executable));
  return executable;
}

/* Runs the rows from `first_row` on, and returns their results with a row of guards. */
static unsigned char *run(setup s, qv_context *context, qv_executable *executable, place tables,
                          place results, size_t first_row) {
  size_t count = s.trial->rows * count_columns(s.trial);
  const table_set *own = s.inputs;
  table_set moved = *own;
  moved.by_row = test_copy_to(context, tables, own->by_row, count * sizeof(double));
  moved.by_column = test_copy_to(context, tables, own->by_column, count * sizeof(double));
  for (qv_table *table = moved.tables; table < moved.tables + TEST_TABLES; table++) {
    size_t offset = ((uintptr_t)table->data - (uintptr_t)own->by_row) / sizeof(double);
    table->data =
        offset <= count ? moved.by_row + offset : moved.by_column + (table->data - own->by_column);
  }
  s.inputs = &moved;
  size_t bytes = (s.trial->rows - first_row + 1) * s.stride * s.element_size;
  unsigned char *out = memset(test_allocate(bytes, 1), TEST_GUARD, bytes);
  unsigned char *there = test_copy_to(context, results, out, bytes);
  run_setup(&s, executable, first_row, there);
  CHECK_OK(qv_memory_copy(context, out, there, bytes, NULL));
  if (results != ORDINARY) qv_memory_free(context, there);
  if (tables != ORDINARY) {
    qv_memory_free(context, moved.by_row);
    qv_memory_free(context, moved.by_column);
  }
  return out;
}

static void check_same(const setup *s, const unsigned char *first, unsigned char *other,
                       size_t skipped, const char *change) {
  size_t row_bytes = s->stride * s->element_size;
  CHECK(memcmp(first + skipped * row_bytes, other, (s->trial->rows + 1 - skipped) * row_bytes) == 0,
        "%zu-byte reals, %u qubits: %s the result", s->element_size, s->trial->circuit->qubit_count,
        change);
  free(other);
}

static void check_in_chunks(const setup *s, const unsigned char *first, uint64_t seed) {
  qv_context *context = harness_context(true);
  context->options.gpu_memory_limit = UINT64_MAX;
  qv_executable *executable = plan(s, context);
  size_t row_bytes = count_columns(s->trial) * sizeof(double) + s->stride * s->element_size;
  size_t padding = 256 * (1 + TEST_TABLES + s->trial->question->result_count);
  context->options.gpu_memory_limit = qv_executable_describe(executable).min_gpu_bytes +
                                      (1 + test_random(&seed, 4)) * (row_bytes + padding);
  place tables = (place)test_random(&seed, 3), results = test_random(&seed, 2) ? PINNED : ORDINARY;
  check_same(s, first, run(*s, context, executable, tables, results, 0), 0, "chunks change");
  qv_executable_destroy(executable);
  context->options.gpu_memory_limit = UINT64_MAX; /* Later cases share the context. */
}

static void check_first_tier(const setup *s, const unsigned char *first) {
  qv_context *context = harness_context(false);
  context->options.jit = QV_JIT_OFF;
  qv_executable *executable = plan(s, context);
  unsigned char *other = run(*s, context, executable, ORDINARY, ORDINARY, 0);
  context->options.jit = QV_JIT_ON;
  qv_executable_destroy(executable);
  check_same(s, first, other, 0, "the tier changes");
}

void check_on_device(setup s) {
  s.label = "cuda";
  qv_context *context = harness_context(false);
  qv_executable *executable = plan(&s, context);
  unsigned char *first = run(s, context, executable, ORDINARY, ORDINARY, 0);
  compare_with_reference(&s, first);
  uint64_t seed = s.trial->seed + s.precision, extra = test_random(&seed, 4);
  size_t skipped = s.trial->rows > 1;
  if (!harness.is_quick || extra == 0)
    check_same(&s, first, run(s, context, executable, ON_DEVICE, ON_DEVICE, skipped), skipped,
               "device memory or a row's place changes");
  qv_executable_destroy(executable);
  if (harness.jit == QV_JIT_ON)
    check_first_tier(&s, first);
  else if (!harness.is_quick || extra == 1)
    check_in_chunks(&s, first, seed);
  free(first);
}
