/* Interprets a generated kernel, a fiber for each thread. Its parts are their own source. */
#include "cuda/engine/emulator/builtins.h"
#include "cuda/engine/emulator/ptx.h"

#include <stdlib.h>

#define PART static
#define KERNEL(name, most_threads) MODULE_KERNEL(name, qv_gpu_call, most_threads, 1)

#include "cuda/engine/kernels/parts.cu"

#define ROWS(number, name)                                                                         \
  {"qv_part_" #name "_f64", qv_part_##name##_f64}, {"qv_part_" #name "_f32", qv_part_##name##_f32},
static const struct {
  const char *name;
  void (*function)(const qv_gpu_call &, uint32_t);
} parts[] = {QV_GPU_PARTS(ROWS)};

static __thread const qv_ptx_program *chosen;
static __thread uint32_t own_bytes;

void qv_emulator_choose_ptx(const qv_ptx_program *program, uint32_t shared_bytes) {
  chosen = program;
  own_bytes = shared_bytes;
}

int qv_emulator_find_part(const char *name) {
  for (int i = 0; i < 2 * QV_PART_COUNT; i++)
    if (strcmp(parts[i].name, name) == 0) return i;
  return -1;
}

template <class T> static T real_of(uint64_t bits) { return with_bits_of<T>(bits); }
static uint64_t bits_of(double x) { return with_bits_of<uint64_t>(x); }
static uint64_t bits_of(float x) { return with_bits_of<uint32_t>(x); }

template <class T> static bool holds(char relation, T a, T b) {
  return relation == 'e' ? a == b : relation == 'n' ? a != b : relation == 'l' ? a < b : a > b;
}

template <class T> static uint64_t on_reals(const qv_ptx_instruction &in, const uint64_t *v) {
  T a = real_of<T>(v[in.of[1]]), b = real_of<T>(v[in.of[2]]);
  switch (in.verb) {
  case PTX_FMA:
    return bits_of(fused(a, b, real_of<T>(v[in.of[3]])));
  case PTX_ADD:
    return bits_of(a + b);
  case PTX_SUB:
    return bits_of(a - b);
  case PTX_MUL:
    return bits_of(a * b);
  case PTX_DIV:
    return bits_of(a / b);
  case PTX_NEG:
    return bits_of(-a);
  case PTX_ABS:
    return bits_of((T)fabs(a));
  case PTX_MIN:
    return bits_of((T)fmin(a, b));
  case PTX_MAX:
    return bits_of((T)fmax(a, b));
  case PTX_COPYSIGN:
    return bits_of((T)copysign(b, a));
  case PTX_RCP:
    return bits_of((T)rough_reciprocal(a));
  case PTX_RSQRT:
    return bits_of((T)rsqrt(a));
  case PTX_CVT:
    return sizeof(T) == sizeof(float) ? bits_of((double)a) : bits_of((float)a);
  case PTX_SETP:
    return holds(in.relation, a, b);
  case PTX_TESTP:
    return isfinite(a);
  default:
    abort();
  }
}

static uint64_t on_integers(const qv_ptx_instruction &in, const uint64_t *v) {
  uint64_t a = v[in.of[1]], b = v[in.of[2]];
  switch (in.verb) {
  case PTX_CVT:
  case PTX_CVTA:
    return a;
  case PTX_ADD:
    return a + b;
  case PTX_SUB:
    return a - b;
  case PTX_MUL:
    return a * b;
  case PTX_MAD:
    return a * b + v[in.of[3]];
  case PTX_AND:
    return a & b;
  case PTX_OR:
    return a | b;
  case PTX_XOR:
    return a ^ b;
  case PTX_NOT:
    return !a;
  case PTX_SHL:
    return a << b;
  case PTX_SHR:
    return a >> b;
  case PTX_MIN:
    return a < b ? a : b;
  case PTX_POPC:
    return __popc((uint32_t)a);
  case PTX_SETP:
    return holds(in.relation, a, b);
  case PTX_SHFL: /* The other kind has lane 0, and a value that all lanes share. */
    return __shfl_xor_sync(~0U, a, (int)b);
  default:
    abort();
  }
}

/* A GPU faults on an access that is not aligned to its whole width. */
static char *locate(const qv_ptx_instruction &in, const uint64_t *v, uint32_t first) {
  uint64_t address = v[in.of[first]] + v[in.of[first + 1]];
  if (address % ((in.count - 2) * in.bytes)) abort();
  return in.is_shared ? shared_memory + address : (char *)address;
}

/* With three operands it joins two halves into the first, or splits the last. */
static void move(const qv_ptx_instruction &in, uint64_t *v) {
  if (in.count == 2) {
    v[in.of[0]] = v[in.of[1]];
  } else if (in.is_wide) {
    v[in.of[0]] = v[in.of[1]] | v[in.of[2]] << 32;
  } else {
    v[in.of[0]] = (uint32_t)v[in.of[2]];
    v[in.of[1]] = v[in.of[2]] >> 32;
  }
}

static void perform(const qv_gpu_call &call, const qv_ptx_instruction &in, uint64_t *v) {
  if (in.verb == PTX_MOV) {
    move(in, v);
  } else if (in.verb == PTX_SELP) {
    v[in.of[0]] = v[in.of[v[in.of[3]] ? 1 : 2]];
  } else if (in.verb == PTX_LD) {
    const char *from = locate(in, v, in.count - 2);
    for (uint32_t i = 0; i < in.count - 2; i++)
      memcpy(&(v[in.of[i]] = 0), from + i * in.bytes, in.bytes);
  } else if (in.verb == PTX_ST) {
    char *to = locate(in, v, 0);
    for (uint32_t i = 0; i < in.count - 2; i++)
      memcpy(to + i * in.bytes, &v[in.of[2 + i]], in.bytes);
  } else if (in.verb == PTX_BAR) {
    (in.is_of_warp ? __syncwarp : __syncthreads)();
  } else if (in.verb == PTX_CALL && in.of[0] == PTX_CIS) {
    *(cell *)v[PTX_CIS] = qv_part_cis(real_of<double>(v[in.of[1]]));
  } else if (in.verb == PTX_CALL) {
    parts[in.target].function(call, (uint32_t)v[in.of[1]]);
  } else if (in.is_real) {
    v[in.of[0]] = in.bytes == sizeof(float) ? on_reals<float>(in, v) : on_reals<double>(in, v);
  } else {
    uint64_t result = on_integers(in, v);
    v[in.of[0]] = in.bytes == sizeof(uint32_t) && !in.is_wide ? (uint32_t)result : result;
  }
}

KERNEL(qv_special, 1024) {
  const qv_ptx_program &program = *chosen;
  size_t bytes = program.value_count * sizeof(uint64_t);
  uint64_t *v = (uint64_t *)malloc(bytes);
  if (!v || blockDim.x != program.threads) abort();
  memcpy(v, program.values, bytes);
  cell cis;
  v[PTX_THREAD] = threadIdx.x;
  v[PTX_BLOCK] = blockIdx.x / program.joined;
  v[PTX_Y] = blockIdx.x % program.joined;
  v[PTX_SHARED] = (uint32_t)(0 - v[PTX_Y] * own_bytes);
  v[PTX_ROUND] = blockIdx.z;
  v[PTX_CALL_ADDRESS] = (uintptr_t)&call;
  v[PTX_CIS] = (uintptr_t)&cis;
  for (const qv_ptx_instruction *next = program.instructions; next->verb != PTX_RET;) {
    const qv_ptx_instruction &in = *next++;
    if (!v[in.guard] != in.is_negated) continue;
    if (in.verb == PTX_EXIT) break;
    if (in.verb == PTX_BRA)
      next = program.instructions + in.target;
    else
      perform(call, in, v);
  }
  free(v);
}
