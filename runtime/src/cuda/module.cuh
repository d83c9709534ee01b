/* What a module's source starts with. It compiles for the GPU, and for the emulator.
 *
 * Shared memory is the dynamic array `shared_memory` alone. The emulator runs blocks one after
 * another, in order, and needs every thread of a block or warp to reach each of its barriers and
 * shuffles. No thread may end while another has a barrier of the block to come. */
#ifndef QV_CUDA_MODULE_CUH
#define QV_CUDA_MODULE_CUH

#include <stdint.h>

#ifdef __CUDACC__
#define DEVICE static __device__ __forceinline__
#define OUTLINED static __device__ __noinline__
#define UNROLL _Pragma("unroll")
#define ROLLED _Pragma("unroll 1")
/* Its parameter is `call`. `least_blocks` are to fit on a multiprocessor. */
#define MODULE_KERNEL(name, type, most_threads, least_blocks)                                      \
  extern "C" __global__ void __launch_bounds__(most_threads, least_blocks)                         \
      name(const __grid_constant__ type call)
extern __shared__ __align__(16) char shared_memory[];
#else
#include "cuda/engine/emulator/builtins.h"
#endif

#define ALL_LANES 0xffffffffU

#endif
