/* QV_DEVICE_AUTO on a machine that may have a GPU. An executable is planned for the CPU, and moves
 * to the GPU for rows that it would finish first. The choice reads no clock, so the same calls make
 * the same choices. */
#ifndef QV_AUTO_AUTO_H
#define QV_AUTO_AUTO_H

#include "executable.h"

/* choice.c. The first is called instead of qv_binding_create; the others need the turn. */
qv_status qv_auto_create(qv_executable *executable, const qv_binding_order *order);
void qv_auto_destroy(qv_choice *choice);
void qv_auto_expect(qv_executable *executable, uint64_t rows);
qv_status qv_auto_run(qv_executable *executable, const qv_run *run);
/* For other methods: whether a GPU is there for a run that it shortens by `gain` seconds. It starts
 * one when such gains have paid for that. */
bool qv_auto_gpu_repays(qv_context *context, double gain);

/* buffers.c. The first is false where the context does not probe. The others need the turn. They
 * start the GPU that a buffer beyond the host lies on, or say why the context cannot use it. */
bool qv_is_beyond_host(const qv_context *context, const void *data);
qv_status qv_auto_reach(qv_context *context, const void *data, const char *name);
qv_status qv_auto_find_buffers(qv_context *context, size_t result_count, qv_run *run);

/* host_memory.c. True for the main program's variables, the heap below the break, and the frames of
 * this thread's callers. */
bool qv_is_plainly_on_host(const void *data);

/* Whether a run on any kind of context would take that address for a GPU's. */
bool qv_context_finds_on_gpu(qv_context *context, const void *data);

/* estimate.c: seconds for rows in ordinary memory, from the CPU's plan. Each is good to a factor of
 * two to four. The GPU's leaves out the plan's constants, which lie ready in its image. */
double qv_estimate_on_cpu(const qv_binding *cpu, uint32_t threads, double rows);
double qv_estimate_on_gpu(const qv_binding *cpu, size_t constants, qv_gpu_traits gpu, double rows);

/* One row among many, on the binding's device. */
double qv_estimate_row(const qv_binding *binding, const qv_context *context);

/* copy.c. On a failure, the caller destroys what was made. */
qv_status qv_request_copy(const qv_request *request, qv_request **out_copy);

#endif
