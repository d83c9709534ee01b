/* Runs the kernels on the host, for tests on machines without a GPU. A device address is then a
 * host pointer. */
#ifndef QV_CUDA_ENGINE_EMULATOR_H
#define QV_CUDA_ENGINE_EMULATOR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The number of the kernel with this name in any fatbin, or -1. */
int qv_emulator_find(const char *name);

/* The size of a kernel's one parameter. */
size_t qv_emulator_argument_bytes(int kernel);

/* Returns when the kernel has finished; false if a GPU would refuse the launch. Any thread may call
 * it. Shared memory starts as NaNs. */
bool qv_emulator_launch(int kernel, uint32_t blocks, uint32_t layers, uint32_t threads,
                        uint32_t shared_bytes, const void *argument);

#ifdef __cplusplus
}
#endif

#endif
