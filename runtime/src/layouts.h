/* A small state has two plans on the CPU: one with rows in the lanes, and for batches that would
 * leave those idle, one with qubits. They round differently, so only the size of the whole batch
 * chooses between them. The second is made when a batch first needs it. If it cannot keep the
 * memory limit, the one in use stands in. */
#ifndef QV_LAYOUTS_H
#define QV_LAYOUTS_H

#include "qvmap/executable.h"

typedef struct qv_layouts qv_layouts;
struct qv_run;

/* Called once the executable is bound. It keeps what the other plan will need, if there is one. */
qv_status qv_layouts_create(qv_executable *executable, const qv_program *program,
                            const qv_request *request);

/* As the request's setter, for a caller that learns its rows after planning. Only once. No plan
 * stands in then, so the caller must compare min_workspace_bytes with its limit. */
qv_status qv_executable_set_batch_rows(qv_executable *executable, uint64_t rows);

/* These need the turn. */
void qv_layouts_destroy(qv_layouts *layouts);
/* Frees the states of the plan that is not in use. */
void qv_layouts_release(qv_layouts *layouts);
/* For the info's plan_digest. */
uint64_t qv_layouts_digest(const qv_layouts *layouts);
/* Runs on the executable's device, and on the CPU by the plan for the run's batch. */
qv_status qv_layouts_run(qv_executable *executable, const struct qv_run *run);

#endif
