#include "dynamic/team.h"

#include "base/error.h"
#include "cpu/cpu.h"

#include <time.h>

/* In operations on an amplitude. */
#define WORTH_A_THREAD 2e5

enum {
  /* Up to here the passes over one state gain nothing from threads. So no time is lost where every
   * stretch of a row's shots repeats the segments before its first fork. */
  NARROW_WIDTH = 14,
  NANOSECONDS_A_REPORT = 20 * 1000 * 1000,
};

/* One run. A unit is a row, or one of the `stretches` of its shots. */
typedef struct shift {
  qv_team *team;
  const qv_run *run;
  size_t threads, stretches, units, least_claim;
  pthread_mutex_t lock; /* over all below */
  pthread_cond_t is_idle;
  size_t next, working;
  size_t end;       /* of the units that still count */
  qv_status status; /* of the first unit that failed, which is `end` */
  double rows_done;
} shift;

typedef struct claim {
  shift *shift;
  bool is_callers; /* thread */
  size_t first, rows;
  double fraction;
} claim;

/* It has the lock. */
static void fail(shift *self, size_t unit, qv_status status) {
  if (unit >= self->end) {
    qv_status_destroy(status);
    return;
  }
  qv_status_destroy(self->status);
  self->status = status;
  self->end = unit;
}

/* It has the lock, and is on the caller's thread. */
static void tell_caller(shift *self) {
  const qv_run *run = self->run;
  if (!run->progress || self->end == 0) return;
  double fraction = fmin(self->rows_done / (double)run->inputs.rows, 1);
  pthread_mutex_unlock(&self->lock);
  bool goes_on = run->progress(run->progress_user, fraction);
  pthread_mutex_lock(&self->lock);
  if (!goes_on) fail(self, 0, qv_status_create(QV_CODE_CANCELLED, "the run was cancelled"));
}

static bool report(void *opaque, double fraction) {
  claim *own = opaque;
  shift *self = own->shift;
  pthread_mutex_lock(&self->lock);
  self->rows_done += (fraction - own->fraction) * (double)own->rows;
  own->fraction = fraction;
  if (own->is_callers) tell_caller(self);
  bool counts = own->first < self->end;
  pthread_mutex_unlock(&self->lock);
  return counts;
}

static uint64_t first_shot_of(const shift *self, size_t stretch) {
  return (uint64_t)((unsigned __int128)self->team->lead->shots * stretch / self->stretches);
}

static qv_status walk(claim *own, size_t number, double *out_done) {
  const shift *self = own->shift;
  qv_walker *walker;
  QV_TRY(qv_team_walker(self->team, number, &walker));
  qv_run run = *self->run;
  run.stream = NULL;
  run.progress = report;
  run.progress_user = own;
  size_t row = own->first / self->stretches, stretch = own->first % self->stretches;
  qv_status status = self->stretches == 1
                         ? qv_walk_rows(walker, &run, row, row + own->rows)
                         : qv_walk_stretch(walker, &run, self->team->lead, row,
                                           (qv_stretch){first_shot_of(self, stretch),
                                                        first_shot_of(self, stretch + 1)});
  *out_done = fmax(walker->done, own->fraction);
  return status;
}

/* The caller may want to cancel while only other threads have work. It has the lock. */
static void watch_the_others(shift *self) {
  while (self->working) {
    struct timespec until;
    clock_gettime(CLOCK_MONOTONIC, &until);
    until.tv_nsec += NANOSECONDS_A_REPORT;
    until.tv_sec += until.tv_nsec / 1000000000;
    until.tv_nsec %= 1000000000;
    if (pthread_cond_clockwait(&self->is_idle, &self->lock, CLOCK_MONOTONIC, &until))
      tell_caller(self);
  }
}

/* Claims shrink towards the end: long ones fill batches, and short ones even it out. */
static void work(void *argument, size_t number) {
  shift *self = argument;
  pthread_mutex_lock(&self->lock);
  self->working++;
  while (self->next < self->end) {
    size_t left = self->end - self->next;
    size_t rows = self->stretches > 1 ? 1 : QV_MAX(left / (2 * self->threads), self->least_claim);
    claim own = {self, number == 0, self->next, .rows = QV_MIN(rows, left)};
    self->next += own.rows;
    pthread_mutex_unlock(&self->lock);
    double done = 0;
    qv_status status = walk(&own, number, &done);
    pthread_mutex_lock(&self->lock);
    self->rows_done += (done - own.fraction) * (double)own.rows;
    if (status) fail(self, own.first, status);
  }
  if (--self->working == 0) pthread_cond_signal(&self->is_idle);
  if (number == 0 && self->run->progress) watch_the_others(self);
  pthread_mutex_unlock(&self->lock);
}

static qv_status work_shift(shift *self) {
  qv_context *context = self->team->lead->context;
  qv_trace_span span = qv_trace_begin(context->options.trace, "compute");
  self->end = self->units;
  qv_pool_run(((const qv_cpu_device *)context->device)->pool, self->threads, work, self);
  double seconds = qv_trace_end(span);
  bool is_warm = self->team->lead->counts.shifts++ > 0;
  qv_profile *profile = &context->profile;
  profile->compute_seconds += seconds;
  *(is_warm ? &profile->warm_seconds : &profile->cold_seconds) += seconds;
  ++*(is_warm ? &profile->warm_runs : &profile->cold_runs);
  if (!self->status) profile->cpu_rows += self->run->inputs.rows;
  qv_team_collect(self->team);
  pthread_cond_destroy(&self->is_idle);
  pthread_mutex_destroy(&self->lock);
  return self->status;
}

/* Counts are whole numbers and samples have places, so no order of the leaves changes them. */
static bool can_divide_shots(const qv_team *team, size_t rows) {
  const qv_walker *lead = team->lead;
  for (size_t i = 0; i < lead->tree->results.count; i++)
    if (!qv_is_of_outcomes(lead->tree->results.data[i].kind)) return false;
  return lead->shots > 1 && team->width <= NARROW_WIDTH && lead->tree->segments.count > 1 &&
         rows <= lead->capacities[0];
}

qv_status qv_team_run(qv_team *team, const qv_run *run) {
  qv_walker *lead = team->lead;
  size_t rows = run->inputs.rows;
  if (team->size == 0 || run->has_gpu_buffers) return qv_walk_rows(lead, run, 0, rows);
  double rows_a_thread = lead->tuning.always_shares ? 0 : WORTH_A_THREAD / team->row_cost;
  shift self = {.team = team,
                .run = run,
                .threads = (size_t)fmin((double)team->size, (double)rows / rows_a_thread),
                .stretches = 1,
                .least_claim = (size_t)rows_a_thread + 1,
                .lock = PTHREAD_MUTEX_INITIALIZER,
                .is_idle = PTHREAD_COND_INITIALIZER};
  if (rows < self.threads && can_divide_shots(team, rows))
    self.stretches = (size_t)QV_MIN(self.threads / rows, lead->shots);
  self.units = rows * self.stretches;
  /* The lead's batches of wider states keep more threads busy than a few rows would. */
  bool has_few_units = team->width > NARROW_WIDTH && self.units < self.threads;
  self.threads = QV_MIN(self.threads, self.units);
  if (self.threads < 2 || has_few_units) return qv_walk_rows(lead, run, 0, rows);
  if (self.stretches == 1) return work_shift(&self);
  QV_TRY(qv_open_round(lead, run));
  QV_TRY(work_shift(&self));
  return qv_close_round(lead);
}
