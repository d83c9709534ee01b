/* The calls of libqvmap that pass structs, in plain arguments, so that library.py need not know a
 * struct's layout. It makes the other calls itself. */
#ifndef QV_BENCH_GPU_ADAPTER_H
#define QV_BENCH_GPU_ADAPTER_H

#include "qvmap/qvmap.h"

/* `device` is "cuda" or "cpu". */
QV_API qv_status adapter_create_context(const char *device, qv_jit jit, qv_context **out_context);

/* A gate on one target. `controls` has a bit for each. The angle is `factor` times a column, or
 * just `factor` if `column` is negative; the factor of a gate without an angle is NaN. */
QV_API qv_status adapter_add_gate(qv_program *program, const char *name, uint32_t target,
                                  uint64_t controls, int32_t column, double factor);

/* Plans for all probabilities. */
QV_API qv_status adapter_plan(qv_context *context, const qv_program *program, bool f32,
                              qv_executable **out_executable);

/* Both buffers are dense, a row after a row, in any kind of memory. It waits for the results. */
QV_API qv_status adapter_run(qv_executable *executable, const double *table, size_t rows,
                             void *out_probs);

/* Plans for the sum of Z on each of `qubits`, and with `differentiates` for its gradient too. */
QV_API qv_status adapter_plan_sum(qv_context *context, const qv_program *program, bool f32,
                                  uint32_t qubits, bool differentiates,
                                  qv_executable **out_executable);
QV_API qv_status adapter_differentiate(qv_executable *executable, const double *table, size_t rows,
                                       void *out_values, void *out_gradients);

QV_API double adapter_operations_per_amplitude(const qv_executable *executable);
QV_API size_t adapter_passes(const qv_executable *executable);

/* Since the context was made. */
QV_API uint64_t adapter_chunks(qv_context *context);
QV_API uint64_t adapter_jit_runs(qv_context *context);
QV_API double adapter_jit_seconds(qv_context *context);

#endif
