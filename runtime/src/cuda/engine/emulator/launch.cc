/* The emulated kernels of all modules, which add themselves as the program loads. */
#include "cuda/engine/emulator.h"
#include "cuda/engine/emulator/builtins.h"

#include <stdlib.h>

enum { MAX_KERNELS = 256 };

__thread qv_emulated_index threadIdx, blockIdx, blockDim, gridDim;
__thread char *shared_memory;

static qv_emulated_kernel kernels[MAX_KERNELS];
static int kernel_count;

static __thread int current_kernel;
static __thread const void *current_call;

static void run_thread() { kernels[current_kernel].function(current_call); }

bool qv_emulator_add(qv_emulated_kernel kernel) {
  if (kernel_count == MAX_KERNELS) abort();
  kernels[kernel_count++] = kernel;
  return true;
}

int qv_emulator_find(const char *name) {
  for (int i = 0; i < kernel_count; i++)
    if (strcmp(kernels[i].name, name) == 0) return i;
  return -1;
}

size_t qv_emulator_argument_bytes(int kernel) { return kernels[kernel].argument_bytes; }

bool qv_emulator_launch(int kernel, uint32_t blocks, uint32_t layers, uint32_t threads,
                        uint32_t shared_bytes, const void *argument) {
  enum { GUARD_BYTES = 256 };
  if (kernel < 0 || kernel >= kernel_count || blocks == 0 || blocks > INT32_MAX || threads == 0 ||
      threads > kernels[kernel].most_threads)
    return false;
  current_kernel = kernel;
  current_call = argument;
  gridDim.x = blocks;
  blockDim.x = threads;
  shared_memory = (char *)malloc(shared_bytes + GUARD_BYTES);
  qv_fibers *fibers = qv_fibers_create(threads);
  bool is_sound = shared_memory && fibers;
  for (uint64_t block = 0; is_sound && block < (uint64_t)blocks * layers; block++) {
    blockIdx = {(uint32_t)(block % blocks), (uint32_t)(block / blocks)};
    memset(shared_memory, 0xff, shared_bytes + GUARD_BYTES);
    is_sound = qv_fibers_run(fibers, run_thread, &threadIdx.x, blockIdx.x % 2);
    for (uint32_t i = 0; i < GUARD_BYTES; i++)
      is_sound &= shared_memory[shared_bytes + i] == '\xff';
  }
  qv_fibers_destroy(fibers);
  free(shared_memory);
  return is_sound;
}
