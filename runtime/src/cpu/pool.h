/* Threads that wait for work. They start when they are first needed. */
#ifndef QV_CPU_POOL_H
#define QV_CPU_POOL_H

#include "cpu/beacon.h"

#include <stdbool.h>
#include <stddef.h>

typedef struct qv_pool qv_pool;

/* NULL without memory. `size` counts the caller. */
qv_pool *qv_pool_create(size_t size);
void qv_pool_destroy(qv_pool *pool);

/* Calls `work` on up to `count` threads at once, each with a number of its own below `count`, and
 * waits. The caller is 0. Others may be missing or late, so `work` claims its tasks as it goes. */
void qv_pool_run(qv_pool *pool, size_t count, void (*work)(void *argument, size_t number),
                 void *argument);

/* Never, once it has started more threads than the process has cores. Short where a quota sets
 * that number: the process then pays for time on cores that nobody else wants. */
qv_spin qv_pool_spin(const qv_pool *pool);
qv_spin qv_affordable_spin(size_t threads, const char *root);

/* Threads that meet every few microseconds need a core each. Whoever has waited so many seconds for
 * one that lost its core says so. If that recurs, the pool is out of step for a while. */
void qv_pool_note_stall(qv_pool *pool, double now, double seconds);
bool qv_pool_keeps_step(const qv_pool *pool, double time);

/* A thread of no pool, such as a compiler's, borrows one of the process's `cores` for its work.
 * Meanwhile the helpers that would have none are late. */
void qv_pool_borrow_core(size_t cores);
void qv_pool_return_core(void);

/* For long work: naps and returns true if the thread of this number has lost its core since. */
bool qv_pool_yield_core(size_t number);

#endif
