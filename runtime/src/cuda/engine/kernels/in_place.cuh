/* Arithmetic that leaves each result in its operand's register. All ops meet at the top of one
 * loop, and a compiler that renames their values cannot fit them into the registers there. */
#ifndef QV_CUDA_ENGINE_KERNELS_IN_PLACE_CUH
#define QV_CUDA_ENGINE_KERNELS_IN_PLACE_CUH

#include "cuda/engine/kernels/device.cuh"

/* turn: (a, b) becomes (a - t b, b + t a). rotate: the same, by a cosine and a sine.
 * shear: that too, by the tangent of half the angle and the sine.
 * The constants of set_to_one would otherwise be written ahead of the branch, in every group. */
#ifdef __CUDACC__
#define IN_PLACE(T, type, bits, r)                                                                 \
  DEVICE void turn(T &a, T &b, T t) {                                                              \
    asm volatile("{ .reg " type " old, minus; mov" type " old, %0; neg" type " minus, %2;"         \
                 "fma.rn" type " %0, minus, %1, %0; fma.rn" type " %1, %2, old, %1; }"             \
                 : "+" r(a), "+" r(b)                                                              \
                 : r(t));                                                                          \
  }                                                                                                \
  DEVICE void rotate(T &a, T &b, T cosine, T sine) {                                               \
    asm volatile("{ .reg " type " part, minus; mul.rn" type " part, %3, %0; neg" type              \
                 " minus, %3;"                                                                     \
                 "mul.rn" type " %0, %2, %0; fma.rn" type " %0, minus, %1, %0;"                    \
                 "fma.rn" type " %1, %2, %1, part; }"                                              \
                 : "+" r(a), "+" r(b)                                                              \
                 : r(cosine), r(sine));                                                            \
  }                                                                                                \
  DEVICE void shear(T &a, T &b, T tangent, T sine) {                                               \
    asm volatile("{ .reg " type " minus; neg" type " minus, %2; fma.rn" type " %0, minus, %1, %0;" \
                 "fma.rn" type " %1, %3, %0, %1; fma.rn" type " %0, minus, %1, %0; }"              \
                 : "+" r(a), "+" r(b)                                                              \
                 : r(tangent), r(sine));                                                           \
  }                                                                                                \
  DEVICE void set_to_zero(complex<T> &z) {                                                         \
    asm volatile("mov" type " %0, 0.0; mov" type " %1, 0.0;" : "=" r(z.re), "=" r(z.im));          \
  }                                                                                                \
  DEVICE void set_to_one(complex<T> &z) {                                                          \
    asm volatile("mov" type " %0, 1.0; mov" type " %1, 0.0;" : "=" r(z.re), "=" r(z.im));          \
  }                                                                                                \
  DEVICE void scale(T &a, T factor) {                                                              \
    asm volatile("mul.rn" type " %0, %0, %1;" : "+" r(a) : r(factor));                             \
  }                                                                                                \
  DEVICE void read_slot(T &out, uint32_t address) {                                                \
    asm volatile("ld.shared" type " %0, [%1];" : "=" r(out) : "r"(address));                       \
  }                                                                                                \
  DEVICE void read_slot(complex<T> &out, uint32_t address) {                                       \
    asm volatile("ld.shared.v2" type " {%0, %1}, [%2];"                                            \
                 : "=" r(out.re), "=" r(out.im)                                                    \
                 : "r"(address));                                                                  \
  }                                                                                                \
  DEVICE void swap(T &a, T &b) {                                                                   \
    asm volatile("xor" bits " %0, %0, %1; xor" bits " %1, %1, %0; xor" bits " %0, %0, %1;"         \
                 : "+" r(a), "+" r(b));                                                            \
  }
IN_PLACE(double, ".f64", ".b64", "d")
IN_PLACE(float, ".f32", ".b32", "f")

/* An address for read_slot. The compiler cannot see through it, so it keeps it in one register. */
DEVICE uint32_t slot_address(uint32_t offset) {
  uint32_t address = (uint32_t)__cvta_generic_to_shared(shared_memory) + offset;
  asm volatile("xor.b32 %0, %0, %1;" : "+r"(address) : "r"(blockIdx.y));
  return address;
}

/* A copy that the compiler cannot make earlier, where it would wait for the fetch. */
DEVICE uint32_t copy_here(const qv_gpu_call &call, uint32_t number) {
  asm volatile("xor.b32 %0, %0, %1;" : "+r"(number) : "r"((uint32_t)(uint64_t)call.memory));
  return number;
}

/* A use without an effect, which neither compiler removes. */
DEVICE void keep_alive(uint32_t number) {
  if (number == QV_GPU_NONE) __nanosleep(0);
}

/* Each op has its own copy of this. With one for all, the compiler spills what it fetches. */
template <int CODE> DEVICE void fetch_next(qv_gpu_op &op, const qv_gpu_op *&list) {
  asm volatile("add.u64 %4, %4, 16; ld.global.nc.v4.u32 {%0, %1, %2, %3}, [%4]; // op %5"
               : "=r"(op.code), "=r"(op.slots), "=r"(op.a), "=r"(op.b), "+l"(list)
               : "n"(CODE));
}
#else
template <int> DEVICE void fetch_next(qv_gpu_op &op, const qv_gpu_op *&list) { op = *++list; }
DEVICE uint32_t copy_here(const qv_gpu_call &, uint32_t number) { return number; }
DEVICE uint32_t slot_address(uint32_t offset) { return offset; }
DEVICE void keep_alive(uint32_t) {}
template <class T> DEVICE void read_slot(T &out, uint32_t address) { out = in_shared<T>(address); }
template <class T> DEVICE void set_to_one(complex<T> &z) { z = {1, 0}; }
template <class T> DEVICE void set_to_zero(complex<T> &z) { z = {}; }
template <class T> DEVICE void scale(T &a, T factor) { a *= factor; }

template <class T> DEVICE void turn(T &a, T &b, T t) {
  T old_a = a;
  a -= t * b;
  b += t * old_a;
}

template <class T> DEVICE void rotate(T &a, T &b, T cosine, T sine) {
  T part = sine * a;
  a = cosine * a - sine * b;
  b = cosine * b + part;
}

template <class T> DEVICE void shear(T &a, T &b, T tangent, T sine) {
  a -= tangent * b;
  b += sine * a;
  a -= tangent * b;
}

template <class T> DEVICE void swap(T &a, T &b) {
  T old_a = a;
  a = b;
  b = old_a;
}
#endif

#endif
