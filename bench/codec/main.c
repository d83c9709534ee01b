/* qvmap-bench-codec: the codec's speed on normal noise, beside a plain copy on the same device. */
#include "qvmap/qvmap.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { PATTERN_BYTES = 1 << 20, LEAST_REPEATS = 3 };

#define SECONDS_A_FIGURE 0.03

static const char usage[] = "usage: qvmap-bench-codec cpu|cuda MEBIBYTES [THREADS]\n";

static void must(qv_status status) {
  if (status == QV_OK) return;
  (void)fprintf(stderr, "error: %s\n", qv_status_message(status));
  exit(EXIT_FAILURE);
}

typedef struct bench {
  qv_context *context;
  qv_dense_type type;
  qv_compress_options options;
  size_t bytes, capacity, compressed_bytes;
  void *array, *compressed, *restored;
} bench;

static void copy(bench *b) {
  must(qv_memory_copy(b->context, b->restored, b->array, b->bytes, NULL));
}

static void compress(bench *b) {
  must(qv_compress(b->context, &b->type, b->array, &b->options, b->compressed, b->capacity,
                   &b->compressed_bytes));
}

static void decompress(bench *b) {
  must(qv_decompress(b->context, b->compressed, b->compressed_bytes, b->type.dtype, 0,
                     (size_t)b->type.shape[0], b->restored, NULL));
}

/* Of the fastest warm call, by the caller's clock. */
static double gigabytes_per_second(bench *b, void (*call)(bench *)) {
  call(b);
  double least = INFINITY, end = qv_trace_now() + SECONDS_A_FIGURE;
  for (int i = 0; i < LEAST_REPEATS || qv_trace_now() < end; i++) {
    double start = qv_trace_now();
    call(b);
    least = fmin(least, qv_trace_now() - start);
  }
  return 1e-9 * (double)b->bytes / least;
}

static double real_at(const void *reals, bool is_f32, size_t i) {
  return is_f32 ? ((const float *)reals)[i] : ((const double *)reals)[i];
}

static void fill(bench *b, bool is_f32, void *pattern) {
  unsigned short seed[3] = {1, 2, 3};
  for (size_t i = 0; i < PATTERN_BYTES / qv_dtype_size(b->type.dtype); i++) {
    double x = sqrt(-2 * log(1 - erand48(seed))) * cos(2 * M_PI * erand48(seed));
    if (is_f32)
      ((float *)pattern)[i] = (float)x;
    else
      ((double *)pattern)[i] = x;
  }
  must(qv_memory_copy(b->context, b->array, pattern, PATTERN_BYTES, NULL));
  for (size_t done = PATTERN_BYTES; done < b->bytes; done *= 2)
    must(qv_memory_copy(b->context, (char *)b->array + done, b->array,
                        done < b->bytes - done ? done : b->bytes - done, NULL));
}

/* Of the array's last mebibyte. */
static void check(const bench *b, bool is_f32, const void *pattern) {
  static double last[PATTERN_BYTES / sizeof(double)];
  must(qv_memory_copy(b->context, last, (char *)b->restored + b->bytes - sizeof last, sizeof last,
                      NULL));
  for (size_t i = 0; i < sizeof last / qv_dtype_size(b->type.dtype); i++)
    if (!(fabs(real_at(last, is_f32, i) - real_at(pattern, is_f32, i)) <= b->options.bound))
      must(qv_status_create(QV_CODE_DEVICE, "an element is beyond the bound"));
}

static void measure(bench *b, qv_dtype dtype, const double *bounds) {
  static double pattern[PATTERN_BYTES / sizeof(double)];
  bool is_f32 = dtype == QV_DTYPE_FLOAT32;
  b->type = (qv_dense_type){dtype, 1, {(int64_t)(b->bytes / qv_dtype_size(dtype))}};
  fill(b, is_f32, pattern);
  double copying = gigabytes_per_second(b, copy);
  for (; *bounds; bounds++) {
    b->options = (qv_compress_options){.bound = *bounds / 10, .bound_kind = QV_BOUND_RELATIVE};
    double relative = gigabytes_per_second(b, compress);
    b->options = (qv_compress_options){.bound = *bounds};
    double absolute = gigabytes_per_second(b, compress), back = gigabytes_per_second(b, decompress);
    check(b, is_f32, pattern);
    printf("| %s | %g | %.1f | %.1f | %.1f | %.1f | %.1f |\n", qv_dtype_name(dtype), *bounds,
           (double)b->bytes / (double)b->compressed_bytes, absolute, relative, back, copying);
  }
}

int main(int argc, char **argv) {
  long mebibytes = argc > 2 ? strtol(argv[2], NULL, 10) : 0,
       threads = argc > 3 ? strtol(argv[3], NULL, 10) : 1;
  if (argc > 4 || mebibytes < 1 || mebibytes > 1 << 17 || threads < 1 ||
      (strcmp(argv[1], "cpu") != 0 && strcmp(argv[1], "cuda") != 0)) {
    (void)fputs(usage, stderr);
    return 2;
  }
  bench b = {.bytes = (size_t)mebibytes << 20};
  qv_device device = strcmp(argv[1], "cuda") == 0 ? QV_DEVICE_CUDA : QV_DEVICE_CPU;
  must(qv_context_create(&(qv_context_options){.device = device, .threads = (uint32_t)threads},
                         &b.context));
  b.capacity = qv_compress_capacity(&(qv_dense_type){QV_DTYPE_FLOAT32, 1, {(int64_t)b.bytes / 4}});
  must(qv_memory_allocate(b.context, QV_MEMORY_DEVICE, b.bytes, &b.array));
  must(qv_memory_allocate(b.context, QV_MEMORY_DEVICE, b.bytes, &b.restored));
  must(qv_memory_allocate(b.context, QV_MEMORY_DEVICE, b.capacity, &b.compressed));
  qv_gpu_info gpu;
  if (qv_context_describe_gpu(b.context, 0, &gpu))
    printf("GB/s of %ld MiB on %s\n\n", mebibytes, gpu.name);
  else
    printf("GB/s of %ld MiB with %s, threads: %ld\n\n", mebibytes,
           qv_context_describe(b.context).instruction_set, threads);
  puts("| Type | Bound / σ | Ratio | Compress | With a relative bound | Decompress | Copy |\n"
       "| --- | --: | --: | --: | --: | --: | --: |");
  measure(&b, QV_DTYPE_FLOAT64, (double[]){0.1, 1e-3, 1e-6, 1e-11, 0});
  measure(&b, QV_DTYPE_FLOAT32, (double[]){0.1, 1e-3, 1e-5, 0});
  qv_context_destroy(b.context);
  return EXIT_SUCCESS;
}
