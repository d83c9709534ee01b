/* The engine's kernels, compiled for the host. */
#include "cuda/engine/emulator/builtins.h"

#define KERNEL(name, most_threads) MODULE_KERNEL(name, qv_gpu_call, most_threads, 1)

#include "cuda/engine/kernels/kernels.cu"
