/* One run in progress. steps.c does its pieces, and run.c and share.c divide them among threads. */
#ifndef QV_CPU_JOB_H
#define QV_CPU_JOB_H

#include "cpu/cpu.h"

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

/* More than this would leave the caches before it is read, so its stores pass them. */
enum { QV_STREAMING_BYTES = 16 << 20 };

/* Such stores are not ordered with a thread's others until this. */
static inline void qv_finish_streaming(void) {
#if defined(__x86_64__)
  __builtin_ia32_sfence();
#endif
}

/* Denormals are far below any precision here, and some processors take a hundred cycles on one. */
static inline unsigned qv_enter_kernel_mode(void) {
#if defined(__x86_64__)
  unsigned mode = _mm_getcsr();
  _mm_setcsr(_MM_MASK_MASK | _MM_FLUSH_ZERO_ON);
  return mode;
#else
  return 0;
#endif
}

static inline void qv_leave_kernel_mode(unsigned mode) {
  qv_finish_streaming();
#if defined(__x86_64__)
  _mm_setcsr(mode);
#else
  (void)mode;
#endif
}

enum { QV_FORMULA_OPERATIONS = 10 };

/* Loads and stores count as four operations. Constant slots are kept, or are few beside those. */
static inline double qv_pass_operations(const qv_pass *pass) {
  return (pass->operations + 4) * (double)QV_BIT(pass->state_bits) +
         QV_FORMULA_OPERATIONS * (double)(pass->formula_count - pass->shared_formula_count);
}

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): each atomic has a line to itself. */
typedef struct qv_job {
  qv_cpu_runner *runner;
  const qv_run *run;
  size_t batches;
  size_t threads, workers; /* only the first `workers` threads have memory, and take tasks */
  bool has_assistants;     /* a thread without a task stays, and takes shards of others' tiles */
  size_t first_pass, end_pass; /* a first pass above 0 starts from the kept state */
  size_t end_turn;
  bool streams;
  bool clears; /* each batch writes its own zeros */
  /* The caller's floating-point mode, and the work that it has done since it last reported. */
  unsigned caller_mode;
  double unreported, reported_fraction;
  double batch_operations;
  bool cancelled;
  _Alignas(64) atomic_size_t next;
  _Alignas(64) atomic_bool stopped;
  /* Batches of one tile that are not done, or else such tasks of the passes that have begun. */
  _Alignas(64) atomic_size_t open_tasks;
  _Alignas(64) qv_beacon news; /* changes when there is more to take, or never will be */
} qv_job;

static inline void qv_job_stop(qv_job *job) {
  atomic_store(&job->stopped, true);
  qv_beacon_signal(&job->news, SIZE_MAX);
}

static inline bool qv_job_is_stopped(qv_job *job) {
  return atomic_load_explicit(&job->stopped, memory_order_relaxed);
}

/* run.c: the caller's thread has done more work, and the run is about `batches_done` far. */
void qv_job_report(qv_job *job, double operations, double batches_done);

/* share.c: runs all batches through so many seats, which are no more than the workers. */
void qv_job_share_tiles(qv_job *job, size_t seats);

/* Gives a seat a batch and its values. False if one that is in use is not finite. */
bool qv_job_evaluate(const qv_job *job, qv_seat *seat, size_t batch);

/* The same, and all else that comes before the batch's first pass. */
bool qv_job_seat_batch(const qv_job *job, qv_seat *seat, size_t batch);

/* blame.c: the error for the first row of the table that has a non-finite number. */
qv_status qv_job_blame(const qv_job *job, qv_seat *seat);

/* Computes a pass's coefficients for a seat. Tasks of that pass and seat may follow. */
void qv_job_bind(const qv_job *job, qv_worker *worker, const qv_seat *seat, const qv_turn *turn);

typedef struct qv_tasks {
  uint64_t first, end;
  bool continues; /* task `end` is likely the worker's next, and worth fetching ahead */
} qv_tasks;

/* A tile of a forward pass, from filling it to all copies and results that sum nothing. */
typedef struct qv_tile_turn {
  qv_tile_work work;
  bool copies_start;
  const qv_seat *seat;
  const qv_norms *norms;
} qv_tile_turn;

void qv_job_run_tile(const qv_job *job, const qv_tile_turn *turn);

/* assist.c: sets `threads`, to no more than are worthwhile, and `has_assistants`. */
void qv_job_call_assistants(qv_job *job, double worthwhile);
/* As qv_job_run_tile, with the help of idle threads. */
void qv_job_offer_tile(qv_job *job, qv_worker *worker, const qv_tile_turn *whole);
/* Gives that help. False if nobody asks for it. */
bool qv_job_assist(qv_job *job, size_t number);

/* False if a prepared amplitude is not finite. */
bool qv_job_run_tasks(qv_job *job, qv_worker *worker, qv_seat *seat, const qv_turn *turn,
                      qv_tasks tasks);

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
                         qv_tasks tasks);
void qv_job_finish_backward(const qv_job *job, qv_seat *seat, const qv_turn *turn);

#endif
