/* A block's threads as fibers on the calling thread, which take turns from barrier to barrier. */
#ifndef QV_CUDA_ENGINE_EMULATOR_FIBERS_H
#define QV_CUDA_ENGINE_EMULATOR_FIBERS_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct qv_fibers qv_fibers;

/* NULL if there is no memory. */
qv_fibers *qv_fibers_create(uint32_t count);
void qv_fibers_destroy(qv_fibers *fibers);

/* Runs `body` on each fiber, with its number in `*number`. Their order is reversed at each barrier,
 * and at first if `backwards`, so that a missing barrier shows. False if some fibers end while
 * others wait at a barrier, or if only some of a warp wait for it. */
bool qv_fibers_run(qv_fibers *fibers, void (*body)(void), uint32_t *number, bool backwards);

/* The barriers of the block and of a warp, for a fiber to call. */
void qv_fibers_wait(void);
void qv_fibers_wait_for_warp(void);

#ifdef __cplusplus
}
#endif

#endif
