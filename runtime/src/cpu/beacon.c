#include "cpu/beacon.h"

#include "base/array.h"
#include "qvmap/trace.h"

#include <limits.h>
#include <linux/futex.h>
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

static void spin(qv_beacon *beacon, unsigned seen) {
  double start = qv_trace_now();
  if (!changes_by(beacon, seen, start + SHORT_SPIN) && !is_crowded(start))
    changes_by(beacon, seen, start + LONG_SPIN);
}

void qv_beacon_wait(qv_beacon *beacon, unsigned seen, bool may_spin) {
  if (may_spin && atomic_load(&beacon->value) == seen) spin(beacon, seen);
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
