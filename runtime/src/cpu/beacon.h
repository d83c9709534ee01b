/* A number that threads wait to see change. */
#ifndef QV_CPU_BEACON_H
#define QV_CPU_BEACON_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

typedef struct qv_beacon {
  atomic_uint value, sleepers;
} qv_beacon;

/* Returns once the value is not `seen`. It sleeps, after a bounded spin if it may. */
void qv_beacon_wait(qv_beacon *beacon, unsigned seen, bool may_spin);

/* After a change of the value: wakes up to `count` of those that sleep. */
void qv_beacon_wake(qv_beacon *beacon, size_t count);

#endif
