#include "cpu/pool.h"

#include "base/limits.h"
#include "base/thread.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

enum { NAP_MICROSECONDS = 500 };

/* Stalls may take this share of the time, and so many seconds beyond it. Then follows a pause. */
#define STALLED_SHARE 0.25
#define STALL_ALLOWANCE 5e-3
#define PAUSE_SECONDS 0.2

/* A helper's state. The caller offers work and takes back an offer that nobody took in time. */
enum { IDLE, OFFERED, WORKING, STOPPED };

typedef struct helper {
  _Alignas(64) qv_beacon state;
  pthread_t thread;
  qv_pool *pool;
} helper;

struct qv_pool {
  size_t size, started;
  _Atomic qv_spin spin;
  _Atomic double stalls_repaid, back_in_step; /* times; an update that is lost does no harm */
  pid_t process;
  helper *helpers;
  void (*work)(void *argument, size_t number);
  void *argument;
};

static void set_state(helper *h, unsigned state) {
  atomic_store(&h->state.value, state);
  qv_beacon_wake(&h->state, 2);
}

static struct {
  atomic_size_t count, cores;
  _Atomic pid_t process; /* a forked child has none of its parent's borrowers */
} borrowers;

void qv_pool_borrow_core(size_t cores) {
  pid_t before = atomic_exchange(&borrowers.process, getpid());
  if (before && before != getpid()) borrowers.count = 0;
  borrowers.cores = cores;
  borrowers.count++;
}

void qv_pool_return_core(void) { borrowers.count--; }

bool qv_pool_yield_core(size_t number) {
  size_t count = borrowers.count;
  bool lacks_core =
      number && count && number + count >= borrowers.cores && borrowers.process == getpid();
  if (lacks_core) usleep(NAP_MICROSECONDS);
  return lacks_core;
}

qv_spin qv_pool_spin(const qv_pool *pool) { return pool->spin; }

qv_spin qv_affordable_spin(size_t threads, const char *root) {
  uint32_t cpus = qv_allowed_cpus(), quota = qv_core_quota(root);
  if (threads > cpus || (quota && threads > quota)) return QV_SPIN_NEVER;
  return quota && quota < cpus ? QV_SPIN_SHORT : QV_SPIN_LONG;
}

void qv_pool_note_stall(qv_pool *pool, double now, double seconds) {
  double repaid = fmax(pool->stalls_repaid, now - seconds) + seconds / STALLED_SHARE;
  bool pauses = (repaid - now) * STALLED_SHARE > STALL_ALLOWANCE;
  if (pauses) pool->back_in_step = now + PAUSE_SECONDS;
  pool->stalls_repaid = pauses ? now : repaid;
}

bool qv_pool_keeps_step(const qv_pool *pool, double time) {
  return pool->spin != QV_SPIN_NEVER && time >= pool->back_in_step;
}

static void *help(void *argument) {
  helper *h = argument;
  size_t number = (size_t)(h - h->pool->helpers) + 1;
  for (;;) {
    qv_beacon_wait(&h->state, IDLE, qv_pool_spin(h->pool));
    while (atomic_load(&h->state.value) != STOPPED && qv_pool_yield_core(number)) {
    }
    unsigned state = OFFERED;
    if (atomic_compare_exchange_strong(&h->state.value, &state, WORKING)) {
      h->pool->work(h->pool->argument, number);
      set_state(h, IDLE);
    } else if (state == STOPPED) {
      return NULL;
    }
  }
}

/* A forked child has none of its parent's threads, and starts its own. */
static void forget_lost_helpers(qv_pool *pool) {
  pid_t process = getpid();
  if (process != pool->process) pool->started = 0;
  pool->process = process;
}

static void start_helpers(qv_pool *pool, size_t count) {
  pool->spin = qv_affordable_spin(count + 1, "");
  for (; pool->started < count; pool->started++) {
    helper *h = &pool->helpers[pool->started];
    *h = (helper){.pool = pool};
    if (qv_thread_start(&h->thread, help, h) != 0) break;
  }
}

qv_pool *qv_pool_create(size_t size) {
  qv_pool *pool = calloc(1, sizeof *pool);
  if (!pool) return NULL;
  pool->size = size;
  pool->spin = QV_SPIN_SHORT;
  pool->helpers = aligned_alloc(_Alignof(helper), size * sizeof(helper));
  if (pool->helpers) return pool;
  free(pool);
  return NULL;
}

void qv_pool_destroy(qv_pool *pool) {
  if (!pool) return;
  forget_lost_helpers(pool);
  for (size_t i = 0; i < pool->started; i++) set_state(&pool->helpers[i], STOPPED);
  for (size_t i = 0; i < pool->started; i++) pthread_join(pool->helpers[i].thread, NULL);
  free(pool->helpers);
  free(pool);
}

void qv_pool_run(qv_pool *pool, size_t count, void (*work)(void *argument, size_t number),
                 void *argument) {
  size_t helpers = (count < pool->size ? count : pool->size) - 1;
  if (helpers > 0) {
    forget_lost_helpers(pool);
    if (pool->started < helpers) start_helpers(pool, helpers);
    if (pool->started < helpers) helpers = pool->started;
    pool->work = work;
    pool->argument = argument;
  }
  for (size_t i = 0; i < helpers; i++) set_state(&pool->helpers[i], OFFERED);
  work(argument, 0);
  for (size_t i = 0; i < helpers; i++) {
    unsigned offered = OFFERED;
    if (!atomic_compare_exchange_strong(&pool->helpers[i].state.value, &offered, IDLE))
      qv_beacon_wait(&pool->helpers[i].state, WORKING, qv_pool_spin(pool));
  }
}
