/* What all kernels use: complex numbers, the image, the caller's buffers, and a thread's seat. */
#ifndef QV_CUDA_ENGINE_KERNELS_DEVICE_CUH
#define QV_CUDA_ENGINE_KERNELS_DEVICE_CUH

#include "cuda/engine/image.h"

enum { SHARED_ALIGNMENT = 512 }; /* a slot of each of a block's rows */

/* The emulator defines these for the host. */
#ifdef __CUDACC__
#define DEVICE static __device__ __forceinline__
#define OUTLINED static __device__ __noinline__
#define PART extern "C" __device__
#define UNROLL _Pragma("unroll")
#define ROLLED _Pragma("unroll 1")
#define KERNEL(name, most_threads)                                                                 \
  extern "C" __global__ void __launch_bounds__(most_threads, 1)                                    \
      name(const __grid_constant__ qv_gpu_call call)
extern __shared__ __align__(SHARED_ALIGNMENT)
char shared_memory[];

#ifdef QV_JOINS_BLOCKS
/* Each y of a generated kernel's block stands for a block of its own. */
DEVICE uint32_t block_number() { return blockIdx.x * blockDim.y + threadIdx.y; }
DEVICE char *own_shared_memory() {
  uint32_t bytes;
  asm("mov.u32 %0, %%dynamic_smem_size;" : "=r"(bytes));
  return shared_memory + bytes / blockDim.y * threadIdx.y;
}
#define shared_memory own_shared_memory()
#else
DEVICE uint32_t block_number() { return blockIdx.x; }
#endif

/* Read anew each time, so that what follows from it is not kept in registers that amplitudes need.
 */
DEVICE uint32_t hardware_thread() {
  uint32_t number;
  asm volatile("mov.u32 %0, %%tid.x;" : "=r"(number));
  return number;
}

/* Keeps a load where it is written, and not in the branch that uses it. */
DEVICE uint32_t early(uint32_t number) {
  asm volatile("" : "+r"(number));
  return number;
}

/* The compiler fuses nothing by itself, so that both tiers round alike. */
template <class T> DEVICE T fused(T a, T b, T c) { return fma(a, b, c); }

/* To 20 bits. */
DEVICE double rough_reciprocal(double x) {
  asm("rcp.approx.ftz.f64 %0, %0;" : "+d"(x));
  return x;
}
#endif

enum { BITS = QV_GPU_REGISTER_BITS, REGISTERS = QV_GPU_REGISTERS };

template <class T> struct alignas(2 * sizeof(T)) complex {
  T re, im;
};
typedef complex<double> cell;

template <class T> DEVICE complex<T> multiply(complex<T> a, complex<T> b) {
  return {fused(a.re, b.re, -(a.im * b.im)), fused(a.re, b.im, a.im * b.re)};
}

template <class To, class From> DEVICE complex<To> convert(complex<From> z) {
  return {(To)z.re, (To)z.im};
}

DEVICE uint32_t parity(uint32_t bits) { return __popc(bits) & 1; }

/* By the sign bit, which leaves the floating-point units free. */
DEVICE double negate_if(uint32_t bit, double x) {
  return __hiloint2double(__double2hiint(x) ^ (int)(bit << 31), __double2loint(x));
}
DEVICE float negate_if(uint32_t bit, float x) {
  return __uint_as_float(__float_as_uint(x) ^ bit << 31);
}

/* In a Gray code, step i is at register gray(i), and the next differs in bit changed_bit(i). */
DEVICE constexpr int gray(int i) { return i ^ i >> 1; }
DEVICE constexpr int changed_bit(int i) { return !(i & 1) ? 0 : !(i & 2) ? 1 : !(i & 4) ? 2 : 3; }

template <class T> DEVICE T *in_memory(const qv_gpu_call &call, uint64_t address) {
  return (T *)(call.memory + address);
}

template <class T> DEVICE const T *in_image(const qv_gpu_call &call, uint32_t offset) {
  return (const T *)(call.image + offset);
}

template <class T> DEVICE T &in_shared(uint32_t offset) { return *(T *)(shared_memory + offset); }

template <class T> DEVICE T look_up(const T *tables, uint32_t nibbles, uint32_t place) {
  T sum = tables[place & 15] ^ tables[16 + (place >> 4 & 15)];
  ROLLED for (uint32_t i = 2; i < nibbles; i += 2) sum ^=
      tables[16 * i + (place >> 4 * i & 15)] ^ tables[16 * i + 16 + (place >> (4 * i + 4) & 15)];
  return sum;
}

DEVICE uint64_t map_place(const qv_gpu_call &call, const qv_gpu_map *map, uint32_t place) {
  return look_up((const uint64_t *)(map + 1), call.shape.nibbles, place);
}

DEVICE qv_gpu_buffer buffer_at(const qv_gpu_call &call, uint32_t number) {
  if (call.buffer_list) return in_memory<const qv_gpu_buffer>(call, call.buffer_list)[number];
  return call.buffers[number];
}

template <class T> DEVICE T *result_row(const qv_gpu_call &call, uint32_t result, uint64_t row) {
  qv_gpu_buffer buffer = buffer_at(call, result);
  return in_memory<T>(call, buffer.data) + (int64_t)(call.first_row + row) * buffer.row_stride;
}

DEVICE void write_result(const qv_gpu_call &call, uint32_t result, uint64_t row, uint64_t column,
                         double value) {
  if (call.is_f32)
    result_row<float>(call, result, row)[column] = (float)value;
  else
    result_row<double>(call, result, row)[column] = value;
}

DEVICE qv_gpu_buffer find_table(const qv_gpu_call &call, uint64_t column) {
  uint32_t low = call.result_count;
  ROLLED for (uint32_t count = call.table_count; count > 1; count -= count / 2) {
    if (buffer_at(call, low + count / 2 - 1).end_column <= column) low += count / 2;
  }
  return buffer_at(call, low);
}

/* A table's `data` is where column 0 of all the tables would be. */
DEVICE const double *find_parameter(const qv_gpu_call &call, uint64_t row, uint64_t column) {
  qv_gpu_buffer table = find_table(call, column);
  int64_t element =
      (int64_t)(call.first_row + row) * table.row_stride + (int64_t)column * table.column_stride;
  return in_memory<const double>(call, table.data + sizeof(double) * (uint64_t)element);
}

/* Each suspect has two numbers: for an infinity, and then for a NaN. */
DEVICE void check_finite(const qv_gpu_call &call, uint64_t row, uint64_t suspect, double value) {
  if (isfinite(value)) return;
  uint64_t fault = call.first_fault + (call.first_row + row) * call.faults_per_row + 2 * suspect;
  atomicMin(in_memory<unsigned long long>(call, call.fault), fault + (isnan(value) ? 1 : 0));
}

/* Small stages and a row's norm take only the first warps. Each block numbers its warps
 * differently, so that this work does not always fall to the same scheduler. */
DEVICE uint32_t thread_number() {
  return hardware_thread() ^ ((block_number() * 0x9e3779b1U >> 28 << 5) & (blockDim.x - 1));
}

/* Where a thread works. Teams past the last row repeat it, and write the same again. */
struct seat {
  uint32_t lane_row; /* among the block's rows */
  uint32_t member;   /* of its team */
  uint32_t tile, place;
  uint32_t row;
};

DEVICE seat find_seat(const qv_gpu_call &call) {
  const qv_gpu_shape &shape = call.shape;
  seat at;
  uint32_t thread = thread_number();
  at.lane_row = thread & ((1U << shape.row_bits) - 1);
  at.member = thread >> shape.row_bits;
  at.tile = block_number() & ((1U << shape.tile_number_bits) - 1);
  at.place = QV_GPU_ONE | at.tile << shape.team_bits | at.member;
  uint32_t row = (block_number() >> shape.tile_number_bits << shape.row_bits) + at.lane_row;
  at.row = row < call.rows ? row : (uint32_t)call.rows - 1;
  return at;
}

template <class T> DEVICE T *in_record(const qv_gpu_call &call, uint64_t row, uint64_t offset) {
  return in_memory<T>(call, call.records + row * call.record_bytes + offset);
}

template <class T>
DEVICE char *find_state(const qv_gpu_call &call, const qv_gpu_states &states, uint32_t row) {
  return in_memory<char>(call, states.first + (row & ~states.woven) * states.stride +
                                   (row & states.woven) * (uint32_t)sizeof(complex<T>));
}

DEVICE cell read_cell(const qv_gpu_call &call, const seat &at, uint32_t number) {
  if (!call.binds_in_place) return in_record<cell>(call, at.row, call.cell_offset)[number];
  return in_shared<cell>(((number << call.shape.row_bits) + at.lane_row) * sizeof(cell));
}

/* The thread's first amplitude, from the tile's start. A block's rows interleave. */
template <class T>
DEVICE uint32_t tile_byte(const qv_gpu_call &call, const qv_gpu_step *step, const seat &at) {
  return look_up((const uint32_t *)(step + 1), call.shape.nibbles, at.place) +
         at.lane_row * (uint32_t)sizeof(complex<T>);
}

template <class T> DEVICE complex<T> &in_tile(const qv_gpu_call &call, uint32_t byte) {
  return in_shared<complex<T>>(call.shape.tile_offset + byte);
}

/* Adds over the lowest `bits` of a member's number, in a fixed order. All threads must call it, and
 * those with 0 in these bits get the sum. */
DEVICE double team_sum(const qv_gpu_call &call, uint32_t bits, double value) {
  double *tally = &in_shared<double>(call.shape.tally_offset) + thread_number();
  uint32_t member = thread_number() >> call.shape.row_bits;
  ROLLED for (uint32_t done = 0; done < bits; done += 4) {
    uint32_t terms = 1U << (bits - done < 4 ? bits - done : 4);
    __syncthreads();
    *tally = value;
    __syncthreads();
    if (member & ((terms << done) - 1)) continue;
    for (uint32_t i = 1; i < terms; i++) value += tally[i << (done + call.shape.row_bits)];
  }
  return value;
}

#endif
