/* Shares the tiles of large states among threads. Each seat goes through its passes at its own
 * pace: whoever ends one pass holds all tasks of the next, and idle threads steal half of a hold.
 * So a thread walks neighbouring tiles, which it can fetch ahead, and no row waits for another. */
#include "cpu/job.h"

/* Tasks that nobody has begun. Seat i's are numbered from i times the runner's `tiles`. A pass
 * cannot end before its tasks, so a hold says all about its work whenever it is read. */
typedef struct hold {
  uint64_t first, count;
} hold;

static uint64_t pack(hold h) { return h.count ? h.first << 32 | h.count : 0; }
static hold unpack(uint64_t word) { return (hold){word >> 32, word & UINT32_MAX}; }

typedef struct sharing {
  qv_job *job;
  size_t seats, turns_a_batch;
  atomic_size_t turns_left; /* that have not been opened, in all batches */
} sharing;

/* After a seat's last task: gives the worker its next pass, or the first of another batch. */
static void advance(sharing *s, qv_worker *worker, size_t place) {
  qv_job *job = s->job;
  qv_seat *seat = &job->runner->seats[place];
  if (seat->turn.pass) {
    qv_job_finish_pass(job, seat, &seat->turn);
    qv_job_next_turn(job, &seat->turn);
  }
  if (!seat->turn.pass) {
    size_t batch = atomic_fetch_add(&job->next, 1);
    if (batch >= job->batches) return;
    if (!qv_job_seat_batch(job, seat, batch)) qv_job_stop(job);
    if (qv_job_is_stopped(job)) return;
    seat->turn = qv_job_first_turn(job);
  }
  uint64_t tasks = qv_task_count(seat->turn.pass);
  atomic_store(&seat->unfinished, tasks);
  atomic_fetch_add(&job->open_tasks, tasks);
  atomic_store(&worker->held, pack((hold){place * job->runner->tiles, tasks}));
  if (atomic_fetch_sub(&s->turns_left, 1) == 1)
    qv_beacon_signal(&job->news, SIZE_MAX);
  else if (tasks > 1) /* The sleeper that wakes first may be one that only assists. */
    qv_beacon_signal(&job->news, tasks - 1 + job->threads - job->workers);
}

/* Takes a hold's first task. Returns the hold as it was. */
static hold take_first(qv_worker *worker) {
  uint64_t word = atomic_load(&worker->held);
  hold h = unpack(word);
  while (word && !atomic_compare_exchange_weak(&worker->held, &word,
                                               pack((hold){h.first + 1, h.count - 1})))
    h = unpack(word);
  return h;
}

/* The far half of the longest hold becomes the thief's. False if all are empty. */
static bool steal(const qv_job *job, size_t thief) {
  qv_worker *workers = job->runner->workers;
  for (;;) {
    qv_worker *victim = NULL;
    uint64_t longest = 0;
    for (size_t i = 1; i < job->workers; i++) {
      qv_worker *other = &workers[(thief + i) % job->workers];
      uint64_t word = atomic_load(&other->held);
      if (unpack(word).count > unpack(longest).count) victim = other, longest = word;
    }
    if (!victim) return false;
    hold h = unpack(longest), kept = {h.first, h.count / 2};
    if (!atomic_compare_exchange_strong(&victim->held, &longest, pack(kept))) continue;
    atomic_store(&workers[thief].held, pack((hold){h.first + kept.count, h.count - kept.count}));
    return true;
  }
}

/* Every seat is taken to be as far through its pass as the caller is through its hold. */
static void report(sharing *s, const qv_pass *pass, double part) {
  qv_job *job = s->job;
  double turns_left = (double)atomic_load(&s->turns_left) + (double)s->seats * (1 - part);
  qv_job_report(job, qv_pass_operations(pass) / (double)qv_task_count(pass),
                (double)job->batches - turns_left / (double)s->turns_a_batch);
}

/* Works until the hold is empty. Only its owner fills a hold, so all of it is of one pass. */
static void work_through_hold(sharing *s, size_t number) {
  qv_job *job = s->job;
  qv_worker *worker = &job->runner->workers[number];
  hold h = take_first(worker);
  if (h.count == 0) return;
  size_t place = h.first / job->runner->tiles, done = 0;
  qv_seat *seat = &job->runner->seats[place];
  const qv_turn *turn = &seat->turn;
  if (turn->pass) qv_job_bind(job, worker, seat, turn);
  for (; h.count; h = take_first(worker)) {
    done++;
    if (!turn->pass) continue;
    uint64_t task = h.first % job->runner->tiles;
    if (!qv_job_run_tasks(job, worker, seat, turn, (qv_tasks){task, task + 1, h.count > 1}))
      qv_job_stop(job);
    if (number == 0) report(s, turn->pass, (double)done / (double)(done + h.count - 1));
    if (qv_job_is_stopped(job)) return;
  }
  qv_finish_streaming();
  if (atomic_fetch_sub(&seat->unfinished, done) == done) advance(s, worker, place);
  if (atomic_fetch_sub(&job->open_tasks, done) == done) qv_beacon_signal(&job->news, SIZE_MAX);
}

static void work_on_tiles(void *argument, size_t number) {
  sharing *s = argument;
  qv_job *job = s->job;
  const qv_worker *worker = &job->runner->workers[number];
  unsigned mode = qv_enter_kernel_mode();
  for (;;) {
    unsigned seen = atomic_load(&job->news.value);
    if (qv_job_is_stopped(job)) break;
    bool is_ending = atomic_load(job->has_assistants ? &job->open_tasks : &s->turns_left) == 0;
    bool is_worker = number < job->workers, has_tasks = is_worker && atomic_load(&worker->held);
    if (!has_tasks && !is_ending && qv_pool_yield_core(number)) continue;
    if (has_tasks || (is_worker && steal(job, number)))
      work_through_hold(s, number);
    else if (is_ending)
      break;
    else if (!qv_job_assist(job, number))
      qv_beacon_wait(&job->news, seen, qv_pool_spin(job->runner->device->pool));
  }
  qv_leave_kernel_mode(mode);
}

void qv_job_share_tiles(qv_job *job, size_t seats) {
  qv_cpu_runner *runner = job->runner;
  size_t turns = job->end_turn - job->first_pass;
  sharing s = {
      .job = job, .seats = seats, .turns_a_batch = turns, .turns_left = job->batches * turns};
  /* An empty seat has one task, with no pass: it only leads to the seat's first batch. */
  for (size_t i = 0; i < seats; i++) {
    runner->seats[i].turn = (qv_turn){0};
    atomic_store(&runner->seats[i].unfinished, 1);
  }
  for (size_t i = 0; i < job->workers; i++)
    atomic_store(&runner->workers[i].held, pack((hold){i * runner->tiles, i < seats}));
  qv_pool_run(runner->device->pool, job->threads, work_on_tiles, &s);
}
