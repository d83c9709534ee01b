#include "cpu/beacon.h"

#include "base/array.h"
#include "qvmap/trace.h"

#include <limits.h>
#include <linux/futex.h>
#include <sched.h>
#include <stdbool.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

/* In seconds. The short spin is about what waking costs. The long one outlasts a tile, and the gap
 * between a loop's calls, but only a thread with a core to itself can afford it. */
#define SHORT_SPIN 30e-6
#define LONG_SPIN 500e-6
#define CROWDED_TIME 20e-3

static bool changes_by(qv_beacon *beacon, unsigned seen, double deadline) {
  enum { LOOKS = 32 }; /* between two at the clock */
  do {
    for (int look = 0; look < LOOKS; look++) {
      if (atomic_load(&beacon->value) != seen) return true;
#if defined(__x86_64__)
      __builtin_ia32_pause();
#endif
    }
  } while (qv_trace_now() < deadline);
  return false;
}

/* Whether another thread, of any process, has lately taken this one's core. */
static bool is_crowded(double now) {
  static _Thread_local long preemptions;
  static _Thread_local double until;
  struct rusage usage;
  if (getrusage(RUSAGE_THREAD, &usage) != 0) return true;
  if (usage.ru_nivcsw != preemptions) until = now + CROWDED_TIME;
  preemptions = usage.ru_nivcsw;
  return now < until;
}

/* A thread that becomes ready on this core need not preempt, so the long spin gives way to it. */
static void spin_for(qv_beacon *beacon, unsigned seen, qv_spin spin) {
  double start = qv_trace_now();
  for (double now = start; !changes_by(beacon, seen, now + SHORT_SPIN);) {
    if (spin != QV_SPIN_LONG || is_crowded(now)) return;
    sched_yield();
    now = qv_trace_now();
    if (now > start + LONG_SPIN) return;
  }
}

void qv_beacon_wait(qv_beacon *beacon, unsigned seen, qv_spin spin) {
  if (spin != QV_SPIN_NEVER && atomic_load(&beacon->value) == seen) spin_for(beacon, seen, spin);
  while (atomic_load(&beacon->value) == seen) {
    atomic_fetch_add(&beacon->sleepers, 1);
    syscall(SYS_futex, &beacon->value, FUTEX_WAIT_PRIVATE, seen, NULL, NULL, 0);
    atomic_fetch_sub(&beacon->sleepers, 1);
  }
}

void qv_beacon_wake(qv_beacon *beacon, size_t count) {
  if (atomic_load(&beacon->sleepers))
    syscall(SYS_futex, &beacon->value, FUTEX_WAKE_PRIVATE, (int)QV_MIN(count, INT_MAX), NULL, NULL,
            0);
}
