/* Stand-ins for CUDA's built-in names, with which a kernel's source compiles for the host. C++. */
#ifndef QV_CUDA_ENGINE_EMULATOR_BUILTINS_H
#define QV_CUDA_ENGINE_EMULATOR_BUILTINS_H

#include "cuda/engine/emulator/fibers.h"

#include <math.h>
#include <string.h>

#define DEVICE static inline
#define OUTLINED static
#define UNROLL
#define ROLLED
#define MODULE_KERNEL(name, type, most_threads, least_blocks)                                      \
  static void name(const type &call);                                                              \
  static const bool name##_is_known = qv_emulator_add(                                             \
      {#name, [](const void *call) { name(*(const type *)call); }, sizeof(type), most_threads});   \
  static void name(const type &call)

struct qv_emulated_kernel {
  const char *name;
  void (*function)(const void *call);
  size_t argument_bytes;
  uint32_t most_threads;
};

bool qv_emulator_add(qv_emulated_kernel kernel);

struct qv_emulated_index {
  uint32_t x, z;
};
extern __thread qv_emulated_index threadIdx, blockIdx, blockDim, gridDim;
extern __thread char *shared_memory;

struct double2 {
  double x, y;
};
struct uint4 {
  uint32_t x, y, z, w;
};
struct float2 {
  float x, y;
};

template <class To, class From> DEVICE To with_bits_of(From from) {
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}

DEVICE uint32_t hardware_thread() { return threadIdx.x; }
DEVICE uint32_t block_number() { return blockIdx.x; }
DEVICE uint32_t early(uint32_t number) { return number; }
/* In two steps, like the ops: without the instruction, an exact one takes far longer. */
template <class T> DEVICE T fused(T a, T b, T c) { return a * b + c; }
DEVICE void __syncthreads() { qv_fibers_wait(); }
DEVICE void __syncwarp() { qv_fibers_wait_for_warp(); }
DEVICE uint32_t __popc(uint32_t bits) { return (uint32_t)__builtin_popcount(bits); }
DEVICE double rough_reciprocal(double x) { return (float)(1 / x); }
DEVICE double rsqrt(double x) { return 1 / sqrt(x); }
template <class T> DEVICE T __ldcg(const T *from) { return *from; }
template <class T> DEVICE void __stcs(T *to, T value) { *to = value; }
DEVICE uint32_t __float_as_uint(float x) { return with_bits_of<uint32_t>(x); }
DEVICE float __uint_as_float(uint32_t bits) { return with_bits_of<float>(bits); }
DEVICE int __double2hiint(double x) { return (int)(with_bits_of<uint64_t>(x) >> 32); }
DEVICE int __double2loint(double x) { return (int)with_bits_of<uint64_t>(x); }
DEVICE double __hiloint2double(int high, int low) {
  return with_bits_of<double>((uint64_t)(uint32_t)high << 32 | (uint32_t)low);
}

DEVICE int64_t __double_as_longlong(double x) { return with_bits_of<int64_t>(x); }
DEVICE double __longlong_as_double(int64_t bits) { return with_bits_of<double>(bits); }
DEVICE int __clz(uint32_t bits) { return bits ? __builtin_clz(bits) : 32; }
DEVICE int __ffs(uint32_t bits) { return __builtin_ffs((int)bits); }
DEVICE void __threadfence() {}
template <class T> DEVICE T __ldg(const T *from) { return *from; }
template <class T> DEVICE T __ldcs(const T *from) { return *from; }

DEVICE uint32_t __byte_perm(uint32_t low, uint32_t high, uint32_t choice) {
  uint64_t bytes = (uint64_t)high << 32 | low;
  uint32_t result = 0;
  for (int i = 0; i < 4; i++)
    result |= (uint32_t)(bytes >> 8 * (choice >> 4 * i & 7) & 255) << 8 * i;
  return result;
}

/* Gives `read` the values of all the warp's lanes. */
template <class T, class Read> DEVICE T across_warp(T value, Read read) {
  static __thread T values[32];
  values[threadIdx.x % 32] = value;
  __syncwarp();
  value = read(values, threadIdx.x % 32);
  __syncwarp();
  return value;
}

template <class T> DEVICE T __shfl_sync(uint32_t, T value, int from) {
  return across_warp(value, [=](const T *all, uint32_t) { return all[from & 31]; });
}
template <class T> DEVICE T __shfl_xor_sync(uint32_t, T value, int lanes) {
  return across_warp(value,
                     [=](const T *all, uint32_t lane) { return all[lane ^ (uint32_t)lanes]; });
}
template <class T> DEVICE T __shfl_up_sync(uint32_t, T value, uint32_t by) {
  return across_warp(
      value, [=](const T *all, uint32_t lane) { return all[lane < by ? lane : lane - by]; });
}

template <class Join> DEVICE uint32_t join_lanes(uint32_t value, Join join) {
  return across_warp(value, [=](const uint32_t *all, uint32_t) {
    uint32_t joined = all[0];
    for (int lane = 1; lane < 32; lane++) joined = join(joined, all[lane]);
    return joined;
  });
}

DEVICE uint32_t __reduce_add_sync(uint32_t, uint32_t value) {
  return join_lanes(value, [](uint32_t a, uint32_t b) { return a + b; });
}
DEVICE uint32_t __reduce_max_sync(uint32_t, uint32_t value) {
  return join_lanes(value, [](uint32_t a, uint32_t b) { return a > b ? a : b; });
}
DEVICE uint32_t __ballot_sync(uint32_t mask, bool holds) {
  return __reduce_add_sync(mask, (uint32_t)holds << threadIdx.x % 32);
}

/* One kernel's threads take turns, and the mock driver runs one kernel at a time. */
template <class T> DEVICE T atomicAdd(T *word, T value) {
  T old = *word;
  *word = old + value;
  return old;
}
template <class T> DEVICE void atomicMin(T *word, decltype(+T()) value) {
  if (value < *word) *word = value;
}
template <class T> DEVICE void atomicMax(T *word, decltype(+T()) value) {
  if (value > *word) *word = value;
}

#endif
