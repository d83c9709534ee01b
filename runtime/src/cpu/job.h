/* One run in progress. steps.c does its pieces, and run.c shares them among threads. */
#ifndef QV_CPU_JOB_H
#define QV_CPU_JOB_H

#include "cpu/cpu.h"

#include <stdatomic.h>

/* More than this would leave the caches before it is read, so its stores pass them. */
enum { QV_STREAMING_BYTES = 16 << 20 };

/* Such stores are not ordered with a thread's others until this. */
static inline void qv_finish_streaming(void) {
#if defined(__x86_64__)
  __builtin_ia32_sfence();
#endif
}

/* One pass of a batch. The forward passes come first. Each round of a derivative then has its
 * seed's passes and the backward ones. */
typedef struct qv_turn {
  const qv_pass *pass; /* NULL after the last */
  size_t number;       /* through all of them */
  const qv_seed *seed; /* NULL for a forward pass */
  size_t round, step;  /* within the seed, and within the round */
} qv_turn;

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): each atomic has a line to itself. */
typedef struct qv_job {
  qv_cpu_runner *runner;
  const qv_run *run;
  size_t batches, workers;
  size_t first_pass, end_pass; /* a first pass above 0 starts from the kept state */
  size_t end_turn;
  bool streams;
  bool clears; /* each batch writes its own zeros */
  /* For threads that share states: the seats in use, and the pass that they are in. */
  size_t seats, first_batch;
  qv_turn turn;
  /* The caller's floating-point mode, and the work that it has done since it last reported. */
  unsigned caller_mode;
  double unreported, reported_fraction;
  double batch_operations;
  bool cancelled;
  _Alignas(64) atomic_size_t next;
  _Alignas(64) atomic_bool stopped;
} qv_job;

/* Gives a seat a batch and its values. False if one that is in use is not finite. */
bool qv_job_evaluate(const qv_job *job, qv_seat *seat, size_t batch);

/* The same, and all else that comes before the batch's first pass. */
bool qv_job_seat_batch(const qv_job *job, qv_seat *seat, size_t batch);

/* blame.c: the error for the first row of the table that has a non-finite number. */
qv_status qv_job_blame(const qv_job *job, qv_seat *seat);

/* Computes a pass's coefficients for a seat. Tasks of that pass and seat may follow. */
void qv_job_bind(const qv_job *job, qv_worker *worker, const qv_seat *seat, const qv_turn *turn);

/* False if a prepared amplitude is not finite. */
bool qv_job_run_tasks(const qv_job *job, qv_worker *worker, qv_seat *seat, const qv_turn *turn,
                      uint64_t first, uint64_t end);

/* After all of a pass's tasks. */
void qv_job_finish_pass(const qv_job *job, qv_seat *seat, const qv_turn *turn);

qv_turn qv_job_first_turn(const qv_job *job);
void qv_job_next_turn(const qv_job *job, qv_turn *turn);

qv_destination qv_job_destination(const qv_job *job, const qv_seat *seat, size_t result);

/* gradient.c: what follows the last forward pass, and then the three steps above for later turns.
 */
void qv_job_start_backward(const qv_job *job, qv_seat *seat);
void qv_job_bind_backward(const qv_job *job, qv_worker *worker, const qv_seat *seat,
                          const qv_turn *turn);
void qv_job_run_backward(const qv_job *job, qv_worker *worker, qv_seat *seat, const qv_turn *turn,
                         uint64_t first, uint64_t end);
void qv_job_finish_backward(const qv_job *job, qv_seat *seat, const qv_turn *turn);

#endif
