/* Shares a run among threads: whole batches where states are small, and else each pass's tiles.
 * Neither changes what is computed, or in which order it is summed. */
#include "base/error.h"
#include "cpu/job.h"

#include <math.h>
#include <string.h>

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

/* In operations on a vector, each about a cycle. */
#define WORTH_A_THREAD 5e4
#define WORTH_A_CLAIM 1e5
#define WORTH_A_REPORT 3e7

/* Denormals are far below any precision here, and some processors take a hundred cycles on one. */
static unsigned enter_kernel_mode(void) {
#if defined(__x86_64__)
  unsigned mode = _mm_getcsr();
  _mm_setcsr(_MM_MASK_MASK | _MM_FLUSH_ZERO_ON);
  return mode;
#else
  return 0;
#endif
}

static void leave_kernel_mode(unsigned mode) {
  qv_finish_streaming();
#if defined(__x86_64__)
  _mm_setcsr(mode);
#else
  (void)mode;
#endif
}

/* Loads and stores count as four operations, and a formula as ten. */
static double pass_operations(const qv_pass *pass) {
  return (pass->operations + 4) * (double)QV_BIT(pass->state_bits) +
         10 * (double)pass->formula_count;
}

static double sum_operations(const qv_pass *passes, size_t count) {
  double sum = 0;
  for (size_t i = 0; i < count; i++) sum += pass_operations(&passes[i]);
  return sum;
}

/* Adds the turns of the derivatives to a job, and their work. */
static void add_rounds(qv_job *job, const qv_gradient *gradient) {
  double backward = sum_operations(gradient->passes, gradient->pass_count);
  for (const qv_seed *seed = gradient->seeds; seed < gradient->seeds + gradient->seed_count;
       seed++) {
    if (seed->term_count == 0) continue;
    job->end_turn += seed->round_count * (seed->pass_count + gradient->pass_count);
    job->batch_operations +=
        (double)seed->round_count * (sum_operations(seed->passes, qv_seed_passes(seed)) + backward);
  }
}

static void stop(qv_job *job) { atomic_store(&job->stopped, true); }
static bool is_stopped(qv_job *job) {
  return atomic_load_explicit(&job->stopped, memory_order_relaxed);
}

/* The caller's thread has done more work, and the run is about `batches_done` far. */
static void report(qv_job *job, double operations, double batches_done) {
  job->unreported += operations;
  if (!job->run->progress || job->unreported < WORTH_A_REPORT) return;
  job->unreported = 0;
  if (job->end_pass == job->runner->plan->pass_count)
    job->reported_fraction = fmax(job->reported_fraction, batches_done / (double)job->batches);
  leave_kernel_mode(job->caller_mode);
  job->cancelled = !job->run->progress(job->run->progress_user, job->reported_fraction);
  enter_kernel_mode();
  if (job->cancelled) stop(job);
}

static double passes_done(const qv_job *job, double pass) {
  return (pass - (double)job->first_pass) / (double)(job->end_turn - job->first_pass);
}

static void run_batch(qv_job *job, size_t number, size_t batch) {
  qv_worker *worker = &job->runner->workers[number];
  qv_seat *seat = &job->runner->seats[number];
  if (!qv_job_seat_batch(job, seat, batch)) stop(job);
  for (qv_turn turn = qv_job_first_turn(job); turn.pass; qv_job_next_turn(job, &turn)) {
    if (is_stopped(job)) return;
    qv_job_bind(job, worker, seat, &turn);
    if (!qv_job_run_tasks(job, worker, seat, &turn, 0, qv_task_count(turn.pass))) {
      stop(job);
      return;
    }
    qv_job_finish_pass(job, seat, &turn);
    if (number == 0 && job->run->progress)
      report(job, pass_operations(turn.pass),
             (double)batch + passes_done(job, (double)turn.number + 1));
  }
}

static void work_on_batches(void *argument, size_t number) {
  qv_job *job = argument;
  unsigned mode = enter_kernel_mode();
  size_t fair = job->batches / (4 * job->workers);
  size_t claim = QV_MIN((size_t)(WORTH_A_CLAIM / job->batch_operations), fair) + 1;
  for (size_t first;
       !is_stopped(job) && (first = atomic_fetch_add(&job->next, claim)) < job->batches;)
    for (size_t batch = first; batch < QV_MIN(first + claim, job->batches); batch++)
      run_batch(job, number, batch);
  leave_kernel_mode(mode);
}

/* Claims shrink towards the end: long ones let a thread fetch ahead, and short ones even it out. */
static bool claim_tasks(qv_job *job, size_t per_seat, size_t *out_first, size_t *out_end) {
  enum { MAX_CLAIM = 64 };
  size_t total = per_seat * job->seats;
  *out_first = atomic_load(&job->next);
  do {
    if (*out_first >= total || is_stopped(job)) return false;
    size_t claim = QV_MIN((total - *out_first) / (2 * job->workers) + 1, MAX_CLAIM);
    *out_end = *out_first + QV_MIN(claim, per_seat - *out_first % per_seat);
  } while (!atomic_compare_exchange_weak(&job->next, out_first, *out_end));
  return true;
}

static void work_on_tiles(void *argument, size_t number) {
  qv_job *job = argument;
  qv_worker *worker = &job->runner->workers[number];
  unsigned mode = enter_kernel_mode();
  size_t per_seat = qv_task_count(job->turn.pass), first, end;
  for (const qv_seat *bound = NULL; claim_tasks(job, per_seat, &first, &end);) {
    qv_seat *seat = &job->runner->seats[first / per_seat];
    if (seat != bound) qv_job_bind(job, worker, seat, &job->turn);
    bound = seat;
    if (!qv_job_run_tasks(job, worker, seat, &job->turn, first % per_seat,
                          (end - 1) % per_seat + 1))
      stop(job);
    if (number > 0) continue;
    double pass = (double)job->turn.number + (double)end / (double)(per_seat * job->seats);
    report(job, pass_operations(job->turn.pass) * (double)(end - first) / (double)per_seat,
           (double)job->first_batch + (double)job->seats * passes_done(job, pass));
  }
  leave_kernel_mode(mode);
}

static void run_on_shared_states(qv_job *job, size_t seats) {
  qv_cpu_runner *runner = job->runner;
  for (job->first_batch = 0; job->first_batch < job->batches; job->first_batch += seats) {
    job->seats = QV_MIN(seats, job->batches - job->first_batch);
    for (size_t i = 0; i < job->seats; i++)
      if (!qv_job_seat_batch(job, &runner->seats[i], job->first_batch + i)) stop(job);
    for (job->turn = qv_job_first_turn(job); job->turn.pass && !is_stopped(job);
         qv_job_next_turn(job, &job->turn)) {
      atomic_store(&job->next, 0);
      qv_pool_run(runner->device->pool, job->workers, work_on_tiles, job);
      for (size_t i = 0; i < job->seats && !is_stopped(job); i++)
        qv_job_finish_pass(job, &runner->seats[i], &job->turn);
    }
    if (is_stopped(job)) return;
  }
}

/* Zeros are written first, by all threads, if a batch's rows outgrow the cache or other results
 * reach few of their lines. Else each batch writes its own, and then finds those lines in the
 * cache. Returns whether that is left to do. */
static bool clear_ahead(const qv_cpu_runner *runner, const qv_run *run) {
  enum { SPARSE_BYTES = 512 }; /* of a row, for each amplitude */
  const qv_plan *plan = runner->plan;
  size_t row_bytes = plan->columns * runner->element_size;
  if (!runner->has_zeros || (row_bytes * runner->batch_rows < runner->device->second_cache_bytes &&
                             row_bytes >> plan->live_qubits < SPARSE_BYTES))
    return runner->has_zeros;
  for (size_t i = 0; i < plan->result_count; i++) {
    qv_slice out = run->results[i];
    out.rows = run->inputs.rows;
    if (plan->results[i].has_zeros) qv_cpu_clear_all(runner, &out);
  }
  return false;
}

/* Without passes, it only checks the rows' values. */
static qv_status run_passes(qv_cpu_runner *runner, const qv_run *run, size_t batches,
                            size_t first_pass, size_t end_pass) {
  const qv_plan *plan = runner->plan;
  bool writes = end_pass == plan->pass_count;
  double row_bytes = writes ? (double)(plan->columns * runner->element_size) : 0;
  qv_job job = {.runner = runner,
                .run = run,
                .batches = batches,
                .first_pass = first_pass,
                .end_pass = end_pass,
                .end_turn = end_pass,
                .streams = row_bytes * (double)run->inputs.rows > QV_STREAMING_BYTES,
                .batch_operations =
                    row_bytes * (double)runner->batch_rows / 16 + (double)(plan->value_count + 1)};
  job.batch_operations += sum_operations(plan->passes + first_pass, end_pass - first_pass);
  if (writes && plan->gradient) add_rounds(&job, plan->gradient);
  size_t seats = QV_MIN(runner->max_seats, batches);
  double worthwhile = job.batch_operations * (double)batches / WORTH_A_THREAD + 1;
  job.workers =
      (size_t)fmin((double)QV_MIN(runner->max_workers, seats * runner->tiles), worthwhile);
  bool own_states = qv_cpu_prefers_own_states(runner) && seats >= job.workers;
  if (own_states) seats = job.workers;
  QV_TRY(qv_cpu_reserve(runner, seats, job.workers, end_pass > 0 && !writes));
  job.clears = writes && clear_ahead(runner, run);

  job.caller_mode = enter_kernel_mode();
  if (own_states)
    qv_pool_run(runner->device->pool, job.workers, work_on_batches, &job);
  else
    run_on_shared_states(&job, seats);
  qv_status status = job.cancelled ? qv_status_create(QV_CODE_CANCELLED, "the run was cancelled")
                     : is_stopped(&job) ? qv_job_blame(&job, &runner->seats[0])
                                        : QV_OK;
  leave_kernel_mode(job.caller_mode);
  return status;
}

static size_t count_batches(const qv_cpu_runner *runner, const qv_run *run) {
  return (run->inputs.rows - 1) / runner->batch_rows + 1;
}

/* Where all rows agree, a copy beats another simulation, unless a row is nearly all zeros: those
 * are written without reading anything. */
static bool prefers_copies(const qv_cpu_runner *runner) {
  enum { BYTES_AN_OPERATION = 1024 };
  const qv_plan *plan = runner->plan;
  if (!plan->rows_agree) return false;
  return sum_operations(plan->passes, plan->pass_count) * BYTES_AN_OPERATION >
         (double)(plan->columns * runner->element_size * runner->batch_rows);
}

static qv_status run_one_row_for_all(qv_cpu_runner *runner, const qv_run *run) {
  const qv_plan *plan = runner->plan;
  if (plan->input_count) QV_TRY(run_passes(runner, run, count_batches(runner, run), 0, 0));
  qv_run first_row = *run;
  first_row.inputs.rows = 1;
  QV_TRY(run_passes(runner, &first_row, 1, 0, plan->pass_count));
  for (size_t i = 0; i < plan->result_count; i++) qv_cpu_repeat_first_row(runner, &run->results[i]);
  return QV_OK;
}

static qv_status run_rows(qv_cpu_runner *runner, const qv_run *run) {
  size_t shared = runner->plan->shared_pass_count, batches = count_batches(runner, run);
  if (batches > 1 && prefers_copies(runner)) return run_one_row_for_all(runner, run);
  if (runner->may_keep_start && !runner->has_start && batches > 1) {
    QV_TRY(run_passes(runner, run, 1, 0, shared));
    memcpy(runner->start, runner->seats[0].state, runner->state_bytes);
    runner->start_norms = runner->seats[0].norms[shared % 2];
    runner->has_start = true;
  }
  return run_passes(runner, run, batches, runner->has_start ? shared : 0, runner->plan->pass_count);
}

qv_status qv_cpu_run(void *opaque, const qv_run *run) {
  qv_cpu_runner *runner = opaque;
  qv_tier *tier = &runner->special.tier;
  QV_TRY(qv_special_begin_run(runner, run));
  qv_status status = run_rows(runner, run);
  qv_tier_end_run(tier, qv_tier_kernels(tier) != NULL);
  return status;
}
