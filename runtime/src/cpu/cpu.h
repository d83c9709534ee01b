/* The CPU back end's own types. */
#ifndef QV_CPU_CPU_H
#define QV_CPU_CPU_H

#include "backend.h"
#include "cpu/kernels.h"
#include "cpu/pool.h"

typedef struct qv_cpu_device {
  const qv_kernels *kernels[2]; /* by precision */
  size_t threads;
  size_t second_cache_bytes;
  qv_pool *pool;
} qv_cpu_device;

/* A state in flight. */
typedef struct qv_seat {
  qv_norms norms[2]; /* before a pass, by the parity of its number */
  qv_batch batch;
  char *state; /* one allocation with the two below */
  double *values;
  double *parts; /* the totals of each part of each section, where a section has several */
} qv_seat;

/* What one thread works with. */
typedef struct qv_worker {
  qv_norms norms; /* after the pass that is bound */
  char *slots;    /* one allocation with the two below */
  double *totals;
  qv_cursor *cursors;
  const qv_pass *bound_pass;
} qv_worker;

typedef struct qv_cpu_runner {
  /* The state after the passes that all rows share, once a run has kept it. */
  qv_norms start_norms;
  char *start;
  bool has_start;

  const qv_cpu_device *device;
  const qv_plan *plan;
  const qv_kernels *kernels;
  size_t element_size, state_bytes, totals_bytes;
  size_t batch_rows;
  uint64_t tiles; /* in a pass with tiles of the usual size */

  /* What the memory limit allows. */
  size_t max_seats, max_workers;
  bool may_keep_start, pads_to_huge_pages;

  qv_seat *seats; /* as many as threads; so are the workers */
  qv_worker *workers;
} qv_cpu_runner;

/* workspace.c: a runner's memory. */
qv_status qv_cpu_create_runner(void *opaque, const qv_plan *plan, qv_precision precision,
                               void **out_runner);
void qv_cpu_destroy_runner(void *opaque);
qv_status qv_cpu_limit_memory(void *opaque, uint64_t bytes, qv_executable_info *info);
qv_status qv_cpu_reserve(qv_cpu_runner *runner, size_t seats, size_t workers, bool start);

/* Whether each thread is better off with a state of its own than with a share of one. */
bool qv_cpu_prefers_own_states(const qv_cpu_runner *runner);

/* run.c: sharing a run among threads. */
qv_status qv_cpu_probs(void *opaque, const qv_run *run);

/* results.c: what a straight readout does not cover. */
void qv_cpu_clear_results(const qv_cpu_runner *runner, const qv_destination *to);
void qv_cpu_write_section(const qv_cpu_runner *runner, uint64_t section, const double *totals,
                          const qv_destination *to);
/* Adds each section's parts, in order, and writes it. */
void qv_cpu_write_parts(const qv_cpu_runner *runner, double *parts, const qv_destination *to);

/* The last pass's tasks: a part of a section each. */
static inline uint64_t qv_readout_tasks(const qv_plan *plan) {
  int tile_number_bits = plan->vector_bits - plan->passes[plan->pass_count - 1].tile_bits;
  return QV_BIT(tile_number_bits - plan->readout.summed_tile_bits + plan->readout.part_bits);
}

#endif
