/* The entries of the leaves: from a row's parameters to its values, and from those to matrices. */
#include "base/error.h"
#include "cpu/cpu.h"
#include "cpu/inputs.h"
#include "tensor/runner.h"

#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>

enum { ENTRIES_A_CLAIM = 1 << 12 };

qv_status qv_tensor_find_constants(qv_tensor_runner *runner) {
  const qv_tensor_plan *plan = runner->plan;
  runner->constants = calloc(2 * plan->stock.entry_counts[false] + 1, sizeof(double));
  if (!runner->constants || !QV_RESIZE(runner->values, plan->base.value_count) ||
      !QV_RESIZE(runner->matrices, plan->stock.matrix_reals))
    return qv_status_out_of_memory();
  qv_find_values(&plan->base, NULL, 0, runner->values.data);
  qv_stock_evaluate(&plan->stock,
                    (qv_row_source){.values = runner->values.data, .matrix = runner->matrices.data},
                    runner->constants);
  return QV_OK;
}

typedef struct job {
  qv_tensor_runner *runner;
  qv_inputs inputs;
  size_t claim;
  atomic_size_t next;
} job;

static void work(void *argument, size_t thread) {
  job *j = argument;
  const qv_tensor_runner *runner = j->runner;
  const qv_tensor_plan *plan = runner->plan;
  double *matrix = runner->matrices.data + thread * plan->stock.matrix_reals;
  for (size_t first; (first = atomic_fetch_add(&j->next, j->claim)) < j->inputs.rows;)
    for (size_t row = first; row < QV_MIN(first + j->claim, j->inputs.rows); row++) {
      double *values = runner->values.data + row * plan->base.value_count;
      qv_find_values(&plan->base, &j->inputs, row, values);
      qv_stock_evaluate(&plan->stock, (qv_row_source){&j->inputs, row, values, matrix},
                        runner->entries.data + 2 * row * plan->stock.entry_counts[true]);
    }
}

static qv_status check_row(const job *j, size_t row) {
  const qv_plan *base = &j->runner->plan->base;
  if (base->source) QV_TRY(qv_check_amplitudes(base->source, &j->inputs, row));
  return qv_check_values(base, j->runner->values.data + row * base->value_count, 1, row);
}

qv_status qv_tensor_find_entries(const qv_tensor_chunk *chunk) {
  qv_tensor_runner *runner = chunk->runner;
  const qv_context *context = runner->executable->context;
  const qv_tensor_plan *plan = runner->plan;
  size_t entries = plan->stock.entry_counts[true];
  job j = {
      runner, {runner->tables.data, chunk->rows}, .claim = ENTRIES_A_CLAIM / (entries + 8) + 1};
  size_t threads = QV_MIN(context->options.threads, chunk->rows / (2 * j.claim) + 1);
  if (!QV_RESIZE(runner->values, chunk->rows * plan->base.value_count) ||
      !QV_RESIZE(runner->entries, 2 * chunk->rows * entries) ||
      !QV_RESIZE(runner->matrices, threads * plan->stock.matrix_reals))
    return qv_status_out_of_memory();
  qv_pool_run(runner->own_pool ? runner->own_pool : ((qv_cpu_device *)context->device)->pool,
              threads, work, &j);
  for (size_t row = 0; row < chunk->rows; row++) {
    qv_status status = check_row(&j, row);
    if (status != QV_OK)
      return qv_status_locate(status, qv_status_location(status),
                              (int64_t)(chunk->first_row + row));
  }
  return QV_OK;
}
