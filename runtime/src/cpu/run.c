/* Shares a run among threads: whole batches where a state is one tile, and else the tiles, as
 * share.c does. Neither changes what is computed, or in which order it is summed. */
#include "base/error.h"
#include "cpu/job.h"

#include <math.h>
#include <string.h>

/* In operations on a vector, each about a cycle. */
#define WORTH_A_SPINNING_THREAD 1.8e4
#define WORTH_A_SLEEPING_THREAD 5e4
#define SHORTEST_CLAIM 1e4
#define LONGEST_CLAIM 4e5
#define WORTH_A_REPORT 3e7

/* Between runs, in seconds. It is well below the time that a thread spins. */
#define SHORT_PAUSE 2e-4

static double sum_operations(const qv_pass *passes, size_t count) {
  double sum = 0;
  for (size_t i = 0; i < count; i++) sum += qv_pass_operations(&passes[i]);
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

void qv_job_report(qv_job *job, double operations, double batches_done) {
  job->unreported += operations;
  if (!job->run->progress || job->unreported < WORTH_A_REPORT) return;
  job->unreported = 0;
  if (job->end_pass == job->runner->plan->pass_count)
    job->reported_fraction = fmax(job->reported_fraction, batches_done / (double)job->batches);
  qv_leave_kernel_mode(job->caller_mode);
  job->cancelled = !job->run->progress(job->run->progress_user, job->reported_fraction);
  qv_enter_kernel_mode();
  if (job->cancelled) qv_job_stop(job);
}

static double passes_done(const qv_job *job, double pass) {
  return (pass - (double)job->first_pass) / (double)(job->end_turn - job->first_pass);
}

static void run_batch(qv_job *job, size_t number, size_t batch) {
  qv_worker *worker = &job->runner->workers[number];
  qv_seat *seat = &job->runner->seats[number];
  if (!qv_job_seat_batch(job, seat, batch)) qv_job_stop(job);
  for (qv_turn turn = qv_job_first_turn(job); turn.pass; qv_job_next_turn(job, &turn)) {
    if (qv_job_is_stopped(job)) return;
    qv_job_bind(job, worker, seat, &turn);
    if (!qv_job_run_tasks(job, worker, seat, &turn, (qv_tasks){.end = qv_task_count(turn.pass)})) {
      qv_job_stop(job);
      return;
    }
    qv_job_finish_pass(job, seat, &turn);
    if (number == 0 && job->run->progress)
      qv_job_report(job, qv_pass_operations(turn.pass),
                    (double)batch + passes_done(job, (double)turn.number + 1));
  }
}

static void assist_to_the_end(qv_job *job, size_t number) {
  for (;;) {
    unsigned seen = atomic_load(&job->news.value);
    if (qv_job_is_stopped(job) || atomic_load(&job->open_tasks) == 0) return;
    if (!qv_pool_yield_core(number) && !qv_job_assist(job, number))
      qv_beacon_wait(&job->news, seen, qv_pool_spin(job->runner->device->pool));
  }
}

/* Claims shrink towards the end: long ones are seldom contested, and short ones even it out. */
static void claim_batches(qv_job *job, size_t number) {
  size_t least = (size_t)(SHORTEST_CLAIM / job->batch_operations);
  size_t most = (size_t)(LONGEST_CLAIM / job->batch_operations);
  for (size_t first = atomic_load(&job->next); first < job->batches && !qv_job_is_stopped(job);) {
    size_t left = job->batches - first, fair = QV_MIN(left / (3 * job->workers), most);
    size_t end = first + QV_MIN(QV_MAX(fair, least) + 1, left);
    if (!atomic_compare_exchange_weak(&job->next, &first, end)) continue;
    size_t count = end - first;
    for (; first < end; first++) run_batch(job, number, first);
    if (job->has_assistants && atomic_fetch_sub(&job->open_tasks, count) == count)
      qv_beacon_signal(&job->news, SIZE_MAX);
  }
}

static void work_on_batches(void *argument, size_t number) {
  qv_job *job = argument;
  /* The caller is in that mode already, and a second change is a fifth of the shortest run. */
  unsigned mode = number > 0 ? qv_enter_kernel_mode() : 0;
  if (number < job->workers) claim_batches(job, number);
  if (job->has_assistants) assist_to_the_end(job, number);
  if (number > 0) qv_leave_kernel_mode(mode);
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

/* To wake a thread takes longer than a short run gains by it, unless more runs follow while it
 * spins. A run larger than all before it takes what they might, so that they allocate nothing. */
static double worthwhile_threads(const qv_cpu_runner *runner, size_t rows, double operations) {
  if (operations < WORTH_A_SPINNING_THREAD) return 1;
  bool is_brisk = rows > runner->most_rows || qv_trace_now() < runner->last_end + SHORT_PAUSE;
  return operations / (is_brisk ? WORTH_A_SPINNING_THREAD : WORTH_A_SLEEPING_THREAD) + 1;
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
  double worthwhile =
      worthwhile_threads(runner, run->inputs.rows, job.batch_operations * (double)batches);
  job.workers =
      (size_t)fmin((double)QV_MIN(runner->max_workers, seats * runner->tiles), worthwhile);
  bool shares_tiles = runner->tiles > 1 && end_pass > 0;
  seats = QV_MIN(seats, job.workers);
  if (!shares_tiles) job.workers = seats;
  qv_job_call_assistants(&job, worthwhile);
  job.open_tasks = shares_tiles ? seats : batches;
  qv_cpu_count_work(runner, job.batch_operations * (double)batches);
  QV_TRY(qv_cpu_reserve(runner, seats, job.workers, end_pass > 0 && !writes));
  job.clears = writes && clear_ahead(runner, run);

  job.caller_mode = qv_enter_kernel_mode();
  if (shares_tiles)
    qv_job_share_tiles(&job, seats);
  else
    qv_pool_run(runner->device->pool, job.threads, work_on_batches, &job);
  qv_status status = job.cancelled ? qv_status_create(QV_CODE_CANCELLED, "the run was cancelled")
                     : qv_job_is_stopped(&job) ? qv_job_blame(&job, &runner->seats[0])
                                               : QV_OK;
  qv_leave_kernel_mode(job.caller_mode);
  if (worthwhile > 1) runner->last_end = qv_trace_now();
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
  /* A small start is kept for later runs too. */
  bool repays_start = batches > 1 || !qv_cpu_fetches(runner, 2);
  if (runner->may_keep_start && !runner->has_start && repays_start) {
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
  if (status == QV_OK) runner->most_rows = QV_MAX(runner->most_rows, run->inputs.rows);
  qv_tier_end_run(tier, qv_tier_kernels(tier) != NULL);
  return status;
}
