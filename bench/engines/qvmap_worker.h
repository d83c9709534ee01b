/* The driver and the runtime behind a few calls that qvmap.py can make. Errors go to stderr. */
#ifndef QV_BENCH_QVMAP_WORKER_H
#define QV_BENCH_QVMAP_WORKER_H

#include "qvmap/context.h"

typedef struct worker worker;

QV_API const char *worker_version(void);

/* The name lives until the next call. Empty if no context can be made. */
QV_API const char *worker_default_instruction_set(void);

/* NULL on failure. It lasts as long as the process, as the Python package's contexts do. */
QV_API qv_context *worker_open_context(uint32_t threads, const char *instruction_set, qv_jit jit);

/* NULL on failure. With `gradients`, a row's results are the mean of the sum of Z on all qubits and
 * then its derivatives, in f64. */
QV_API worker *worker_create(qv_context *context, const char *qasm, size_t rows, bool f32,
                             bool gradients);

/* The plan's, on an amplitude of all the circuit's qubits. */
QV_API double worker_operations(const worker *self);

/* Both buffers are dense, a row after a row. */
QV_API bool worker_run(const worker *self, const double *table, size_t rows, void *out);

QV_API void worker_destroy(worker *self);

#endif
