/* The kernels' own source, compiled for the host with stand-ins for CUDA's built-in names. */
#include "cuda/engine/emulator.h"
#include "cuda/engine/emulator/fibers.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define DEVICE static inline
#define OUTLINED static
#define UNROLL
#define ROLLED
#define KERNEL(name, most_threads)                                                                 \
  enum { name##_most_threads = most_threads };                                                     \
  static void name(const qv_gpu_call &call)

static __thread struct {
  uint32_t x, z;
} threadIdx, blockIdx, blockDim, gridDim;
static __thread char *shared_memory;

struct double2 {
  double x, y;
};
struct float2 {
  float x, y;
};

template <class To, class From> static To with_bits_of(From from) {
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}

static uint32_t hardware_thread() { return threadIdx.x; }
static uint32_t early(uint32_t number) { return number; }
static void __syncthreads() { qv_fibers_wait(); }
static void __syncwarp() { qv_fibers_wait_for_warp(); }
static uint32_t __popc(uint32_t bits) { return (uint32_t)__builtin_popcount(bits); }
static double rsqrt(double x) { return 1 / sqrt(x); }
template <class T> static T __ldcg(const T *from) { return *from; }
template <class T> static void __stcs(T *to, T value) { *to = value; }
static uint32_t __float_as_uint(float x) { return with_bits_of<uint32_t>(x); }
static float __uint_as_float(uint32_t bits) { return with_bits_of<float>(bits); }
static int __double2hiint(double x) { return (int)(with_bits_of<uint64_t>(x) >> 32); }
static int __double2loint(double x) { return (int)with_bits_of<uint64_t>(x); }
static double __hiloint2double(int high, int low) {
  return with_bits_of<double>((uint64_t)(uint32_t)high << 32 | (uint32_t)low);
}

template <class T> static T __shfl_xor_sync(uint32_t, T value, int lanes) {
  static __thread T values[32];
  values[threadIdx.x % 32] = value;
  __syncwarp();
  value = values[threadIdx.x % 32 ^ (uint32_t)lanes];
  __syncwarp();
  return value;
}

static void atomicMin(unsigned long long *word, unsigned long long value) {
  unsigned long long old = __atomic_load_n(word, __ATOMIC_RELAXED);
  while (value < old && !__atomic_compare_exchange_n(word, &old, value, true, __ATOMIC_RELAXED,
                                                     __ATOMIC_RELAXED)) {
  }
}

#include "cuda/engine/kernels/kernels.cu"

#define ROW(number, name) {#name, name, name##_most_threads},
static const struct {
  const char *name;
  void (*function)(const qv_gpu_call &);
  uint32_t most_threads;
} kernels[] = {QV_GPU_KERNELS(ROW)};

static __thread int current_kernel;
static __thread qv_gpu_call current_call;

static void run_thread() { kernels[current_kernel].function(current_call); }

int qv_emulator_find(const char *name) {
  for (int i = 0; i < QV_KERNEL_COUNT; i++)
    if (strcmp(kernels[i].name, name) == 0) return i;
  return -1;
}

size_t qv_emulator_argument_bytes(int) { return sizeof(qv_gpu_call); }

bool qv_emulator_launch(int kernel, uint32_t blocks, uint32_t layers, uint32_t threads,
                        uint32_t shared_bytes, const void *argument) {
  enum { GUARD_BYTES = 256 };
  if (kernel < 0 || kernel >= QV_KERNEL_COUNT || blocks == 0 || blocks > INT32_MAX ||
      threads == 0 || threads > kernels[kernel].most_threads)
    return false;
  current_kernel = kernel;
  memcpy(&current_call, argument, sizeof current_call);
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
