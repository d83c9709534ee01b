/* Chooses the kernels for this processor, and tells the planner of its caches. */
#include "base/error.h"
#include "cpu/cpu.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct instruction_set {
  const char *name;
  bool (*is_present)(void);
  const qv_kernels *f64, *f32;
} instruction_set;

#if defined(__x86_64__)
static bool has_avx2(void) {
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
         __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2");
}

static bool has_avx512(void) {
  return has_avx2() && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
         __builtin_cpu_supports("avx512vl");
}
#endif

/* The best comes first. */
static const instruction_set instruction_sets[] = {
#if defined(__x86_64__)
    {"avx512", has_avx512, &qv_kernels_avx512_f64, &qv_kernels_avx512_f32},
    {"avx2", has_avx2, &qv_kernels_avx2_f64, &qv_kernels_avx2_f32},
#else
    {"avx512", NULL, NULL, NULL},
    {"avx2", NULL, NULL, NULL},
#endif
    {"portable", NULL, &qv_kernels_portable_f64, &qv_kernels_portable_f32},
};

static bool runs_here(const instruction_set *set) {
  return set->f64 && (!set->is_present || set->is_present());
}

static qv_status choose_instruction_set(const char *option, const instruction_set **out_set) {
  const char *name = option ? option : getenv("QVMAP_ISA");
  const char *source = option ? "the instruction set" : "QVMAP_ISA";
  bool any = !name || !*name;
  for (size_t i = 0; i < QV_LENGTH(instruction_sets); i++) {
    *out_set = &instruction_sets[i];
    if (!any && strcmp(name, instruction_sets[i].name) != 0) continue;
    if (runs_here(*out_set)) return QV_OK;
    if (!any)
      return qv_status_create(QV_CODE_UNAVAILABLE, "%s is '%s', which this processor lacks", source,
                              name);
  }
  return qv_status_create(QV_CODE_INVALID_ARGUMENT, "%s is '%s'; use avx512, avx2 or portable",
                          source, name);
}

const char *qv_cpu_best_instruction_set(void) {
  const instruction_set *set = instruction_sets, *portable = set + QV_LENGTH(instruction_sets) - 1;
  while (set < portable && !runs_here(set)) set++;
  return set->name;
}

static size_t second_cache_bytes(void) {
  long bytes = 0;
#ifdef _SC_LEVEL2_CACHE_SIZE
  bytes = sysconf(_SC_LEVEL2_CACHE_SIZE);
#endif
  return bytes <= 0 ? (size_t)1 << 19 : (size_t)QV_MIN(QV_MAX(bytes, 1L << 18), 1L << 21);
}

static qv_status open_device(qv_context *context, void **out_device) {
  qv_context_options *options = &context->options;
  const instruction_set *set;
  QV_TRY(choose_instruction_set(options->instruction_set, &set));
  qv_cpu_device *device = malloc(sizeof *device);
  qv_pool *pool = qv_pool_create(options->threads);
  if (!device || !pool) {
    free(device);
    qv_pool_destroy(pool);
    return qv_status_out_of_memory();
  }
  *device = (qv_cpu_device){
      .kernels = {[QV_PRECISION_F64] = set->f64, [QV_PRECISION_F32] = set->f32},
      .threads = options->threads,
      .second_cache_bytes = second_cache_bytes(),
      .pool = pool,
      .context = context,
  };
  options->instruction_set = set->name;
  *out_device = device;
  return QV_OK;
}

static void close_device(void *device) {
  qv_pool_destroy(((qv_cpu_device *)device)->pool);
  free(device);
}

static qv_geometry geometry(const void *opaque, qv_precision precision) {
  enum { FIRST_CACHE_BITS = 15, WAY_BITS = 3, RUN_BYTE_BITS = 9 };
  const qv_cpu_device *device = opaque;
  const qv_kernels *kernels = device->kernels[precision];
  int vector = kernels->vector_byte_bits;
  int first = FIRST_CACHE_BITS - vector;
  int second = 63 - __builtin_clzll(device->second_cache_bytes) - vector;
  return (qv_geometry){
      .lane_bits = kernels->lane_bits,
      .vector_byte_bits = vector,
      .register_bits = kernels->register_bits,
      /* It leaves room beside it: for coefficients, and for the next tile on its way in. */
      .tile_bits = second - 2,
      .whole_bits = second - 1,
      /* For two states. */
      .backward_tile_bits = second - 3,
      .backward_whole_bits = second - 2,
      .run_bits = RUN_BYTE_BITS - vector,
      .first_set_bits = first - WAY_BITS,
      .second_set_bits = second - WAY_BITS,
      /* Below this, one row's state is too small to repay computing its coefficients alone. */
      .max_row_qubits = 11,
      .slots_per_pass = 2048,
      .pass_operations = 1000,
  };
}

const qv_backend qv_cpu_backend = {
    .device = QV_DEVICE_CPU,
    .open_device = open_device,
    .close_device = close_device,
    .geometry = geometry,
    .create_runner = qv_cpu_create_runner,
    .destroy_runner = qv_cpu_destroy_runner,
    .limit_memory = qv_cpu_limit_memory,
    .run = qv_cpu_run,
};
