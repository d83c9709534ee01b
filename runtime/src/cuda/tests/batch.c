#include "batch.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { LAYERS = 2 };

void *test_copy_to(qv_context *context, place where, void *data, size_t bytes) {
  if (where == ORDINARY) return data;
  void *copy;
  CHECK_OK(qv_memory_allocate(context, (qv_memory_kind)where, bytes, &copy));
  CHECK_OK(qv_memory_copy(context, copy, data, bytes, NULL));
  return copy;
}

batch batch_create(qv_context *context, uint32_t qubits, size_t rows, place table, place results) {
  size_t columns = (size_t)1 << qubits;
  batch b = {.context = context,
             .executable = test_executable(context, test_layered_program(qubits, LAYERS), NULL),
             .rows = rows,
             .columns = columns,
             .table_bytes = rows * TEST_PARAMETERS * sizeof(double),
             .result_bytes = rows * columns * sizeof(double),
             .rows_on_host = test_table(rows),
             .expected = test_allocate(rows * columns, sizeof(double)),
             .table_place = table,
             .result_place = results};
  double *zeros = test_allocate(rows * columns, sizeof(double));
  b.table = (qv_table){test_copy_to(context, table, b.rows_on_host, b.table_bytes), rows,
                       TEST_PARAMETERS, TEST_PARAMETERS, 1};
  b.out = (qv_slice){test_copy_to(context, results, zeros, b.result_bytes), rows, columns,
                     (ptrdiff_t)columns};
  if (results != ORDINARY) free(zeros);

  qv_context *cpu = test_context(0, 0);
  qv_executable *on_cpu = test_executable(cpu, test_layered_program(qubits, LAYERS), NULL);
  CHECK_OK(test_run(on_cpu, b.rows_on_host, rows, b.expected));
  qv_executable_destroy(on_cpu);
  qv_context_destroy(cpu);
  return b;
}

void batch_destroy(batch *b) {
  qv_executable_destroy(b->executable);
  if (b->table_place != ORDINARY) qv_memory_free(b->context, (void *)b->table.data);
  if (b->result_place == ORDINARY)
    free(b->out.data);
  else
    qv_memory_free(b->context, b->out.data);
  free(b->rows_on_host);
  free(b->expected);
}

uint64_t batch_limit(uint32_t qubits, uint64_t room) {
  qv_context *context;
  CHECK_OK(qv_context_create(&(qv_context_options){.device = QV_DEVICE_CUDA}, &context));
  qv_executable *executable = test_executable(context, test_layered_program(qubits, LAYERS), NULL);
  uint64_t least = qv_executable_describe(executable).min_gpu_bytes;
  qv_executable_destroy(executable);
  qv_context_destroy(context);
  return least + room;
}

qv_status batch_run(const batch *b) { return qv_executable_probs(b->executable, b->table, b->out); }

qv_status batch_submit(const batch *b, qv_stream *stream) {
  return qv_executable_submit(b->executable, &b->table, 1, &b->out, 1,
                              &(qv_submit_options){.stream = stream});
}

void batch_check(const batch *b) {
  bool is_on_host = b->result_place != ON_DEVICE;
  double *got = is_on_host ? b->out.data : test_allocate(b->result_bytes, 1);
  if (!is_on_host) CHECK_OK(qv_memory_copy(b->context, got, b->out.data, b->result_bytes, NULL));
  for (size_t i = 0; i < b->rows * b->columns; i++)
    CHECK(fabs(got[i] - b->expected[i]) < 1e-12, "row %zu, column %zu: %g, and not %g",
          i / b->columns, i % b->columns, got[i], b->expected[i]);
  memset(got, 0, b->result_bytes);
  if (is_on_host) return;
  CHECK_OK(qv_memory_copy(b->context, b->out.data, got, b->result_bytes, NULL));
  free(got);
}

void batch_set(const batch *b, size_t row, double value) {
  CHECK_OK(qv_memory_copy(b->context, (double *)b->table.data + row * TEST_PARAMETERS, &value,
                          sizeof value, NULL));
}
