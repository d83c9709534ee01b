/* A number that threads wait to see change. */
#ifndef QV_CPU_BEACON_H
#define QV_CPU_BEACON_H

#include <stdatomic.h>
#include <stddef.h>

typedef struct qv_beacon {
  atomic_uint value, sleepers;
} qv_beacon;

/* How long a thread may spin before it sleeps. */
typedef enum qv_spin { QV_SPIN_NEVER, QV_SPIN_SHORT, QV_SPIN_LONG } qv_spin;

/* Returns once the value is not `seen`. */
void qv_beacon_wait(qv_beacon *beacon, unsigned seen, qv_spin spin);

/* After a change of the value: wakes up to `count` of those that sleep. */
void qv_beacon_wake(qv_beacon *beacon, size_t count);

static inline void qv_beacon_signal(qv_beacon *beacon, size_t count) {
  atomic_fetch_add(&beacon->value, 1);
  qv_beacon_wake(beacon, count);
}

#endif
